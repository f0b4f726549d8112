//! Small loops, by enumeration: each kind of carried variable, by each exit, by each place that reads the variable, by
//! each type, on terms with boundary constants.
//!
//! Any [`SHAPES`] programs in a row hold each combination of those once. The terms and constants vary along with them.

use crate::program::{Block, Family, Program, Statement};
use crate::types::Scalar;

/// How many programs it takes to have each shape of loop.
pub const SHAPES: u64 = (TYPES.len() * CARRIED.len() * EXITS.len() * READS.len()) as u64;
/// How many it takes to have each operation, with each constant, on each type.
pub const TERMS: u64 = (TYPES.len() * OPERATIONS.len() * 7) as u64;
/// A prime, which is so coprime to the number of programs. Stepping by it spreads any run of indices over all of them.
const STRIDE: u128 = 1_000_000_000_039;

const TYPES: [Scalar; 10] = {
    use Scalar::*;
    [Int, I32, I16, I8, U64, U32, U16, U8, F32, Float]
};

/// How an iteration updates `v` from its term `y`: for integers, and for floats. `w` is a second variable.
const CARRIED: [[&str; 2]; 17] = [
    ["reassign out[i] as y"; 2],
    ["reassign v as y"; 2],
    ["if y > 1 { reassign v as y }"; 2],
    ["reassign v as w\nreassign w as y"; 2],
    ["reassign v += 1", "reassign v as T(i)"],
    ["if y > 0 { reassign v += 1 }", "if y > 0 { reassign count += 1 }"],
    ["reassign v += y"; 2],
    ["reassign v -= y", "if y < v { reassign v as y }"],
    ["reassign v as wrapping_add(v, y)", "reassign count as wrapping_add(count, u32(y > 0))"],
    ["reassign total += int(y)", "reassign total += int.saturate(y) & 255"],
    ["reassign v as max(v, y)"; 2],
    ["reassign v as min(v, y)"; 2],
    ["reassign v ^= y", "reassign count ^= u32(y != 0)"],
    ["if y > 1 { reassign flag as true }"; 2],
    ["if y > v {\nreassign v as y\nreassign total as i\n}"; 2],
    ["reassign total as (total + int(u8.saturate(y))) % 251"; 2],
    ["reassign cells[1] += y", "reassign cells[1] as max(cells[1], y)"],
];

/// What the exit's branch ends with. It is taken at an element that is 7.
const EXITS: [Option<&str>; 6] = [
    None,
    Some("break"),
    Some("continue"),
    Some("return STATE"),
    Some("fail(to_string(STATE))"),
    Some("reassign seen as [STATE][i]"),
];

#[derive(Clone, Copy, PartialEq)]
enum Read {
    AfterTheLoop,
    BeforeTheUpdate,
    AfterTheUpdate,
    InTheExit,
    InTheExitAndAfterTheLoop,
    InTheCondition,
    InAnInnerLoop,
}

const READS: [Read; 7] = {
    use Read::*;
    [AfterTheLoop, BeforeTheUpdate, AfterTheUpdate, InTheExit, InTheExitAndAfterTheLoop, InTheCondition, InAnInnerLoop]
};

/// Operations on `X`, for integers and for floats. `C` is a constant, and `c` is one that is known only at run time.
const OPERATIONS: [[&str; 2]; 16] = [
    ["X + C"; 2],
    ["X - C"; 2],
    ["X * C"; 2],
    ["X / C"; 2],
    ["X % C", "T(i16.saturate(X))"],
    ["X * c"; 2],
    ["X % c", "X / c"],
    ["X * x"; 2],
    ["min(X, C)"; 2],
    ["max(X, C)"; 2],
    ["if X > C { X } else { 1 }"; 2],
    ["X | C", "if X == C { 2 } else { X }"],
    ["abs(X)"; 2],
    ["X << (x & 3)", "-X"],
    ["saturating_add(X, C)", "clamp(X, -1, 1)"],
    ["wrapping_mul(X, C) >> 1", "sqrt(X)"],
];

const HEADERS: [&str; 4] = ["for i in 0..n", "for i in 1..n", "for i in n - 1..-1 step -1", "for i in 0..n step 2"];

/// The values at a type's edges.
pub(crate) fn boundaries(ty: Scalar) -> [String; 7] {
    let bits = |patterns: [u64; 3]| patterns.map(|pattern| format!("{ty}.from_bits({pattern})"));
    let [a, b, c] = match ty {
        Scalar::F32 => bits([1, 0x7FC0_0000, 0x7F7F_FFFF]),
        Scalar::Float => bits([1, 0x7FF8 << 48, 0x7FEF_FFFF_FFFF_FFFF]),
        _ => [format!("{ty}.min"), format!("{ty}.max"), "3".into()],
    };
    let negative = if ty.is_float() || ty.is_signed() { "-1".into() } else { format!("{ty}.max / 2 + 1") };
    ["0".into(), "1".into(), negative, if ty.is_float() { "-0.0" } else { "2" }.into(), a, b, c]
}

/// An index in mixed radix, of which each choice takes a digit.
struct Digits(u128);

impl Digits {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        let digit = self.0 % choices.len() as u128;
        self.0 /= choices.len() as u128;
        choices[digit as usize].clone()
    }
}

fn lines(text: &str) -> Block {
    text.lines().map(|line| Statement::new(line, [])).collect()
}

/// All but a loop's type and its term.
struct Shape {
    carried: [&'static str; 2],
    exit: Option<&'static str>,
    read: Read,
    header: &'static str,
    exits_first: bool,
    /// How many operations make the term.
    operations: usize,
}

/// The loop of an index.
pub fn enumerate(index: u64) -> Program {
    let mut digits = Digits(u128::from(index) * STRIDE);
    let (ty, carried, exit, read) =
        (digits.pick(&TYPES), digits.pick(&CARRIED), digits.pick(&EXITS), digits.pick(&READS));
    let (header, exits_first, operations) =
        (digits.pick(&HEADERS), digits.pick(&[true, false]), digits.pick(&[0, 1, 1, 2]));
    program(index, Family::Enumerated, ty, Shape { carried, exit, read, header, exits_first, operations }, digits)
}

/// A loop that only stores its term. The first [`TERMS`] have each operation on each constant, and the rest have pairs.
pub fn enumerate_terms(index: u64) -> Program {
    let (mut digits, operations) = (Digits(u128::from(index) * STRIDE), if index < TERMS { 1 } else { 2 });
    let shape = Shape {
        carried: CARRIED[0],
        exit: None,
        read: Read::AfterTheLoop,
        header: HEADERS[0],
        exits_first: false,
        operations,
    };
    program(index, Family::Terms, digits.pick(&TYPES), shape, digits)
}

fn program(index: u64, family: Family, ty: Scalar, shape: Shape, mut digits: Digits) -> Program {
    let (Shape { carried, exit, read, header, exits_first, operations }, side) = (shape, usize::from(ty.is_float()));
    let (mut items, mut term) = (Vec::new(), lines("assign x as a[i]\nassign y as x"));
    for number in 0..2 {
        let name = format!("C{number}_{index}");
        let (operation, value) = (digits.pick(&OPERATIONS)[side], digits.pick(&boundaries(ty)));
        items.push(Statement::new(format!("const {name}: {ty} as {value}"), []));
        let operation = operation.replace('C', &name).replace('X', "y");
        term.extend(
            (number < operations)
                .then(|| Statement::new(format!("reassign y as {}", operation.replace('T', &ty.to_string())), [])),
        );
    }

    let update = carried[side].replace("T(", &format!("{ty}("));
    // The variable that the update is about, as a `float`.
    let mut names = ["total", "count", "cells[1]", "int(flag)"].into_iter();
    let state = format!(
        "float({})",
        names.find(|name| update.contains(name.trim_start_matches("int(").trim_end_matches(')'))).unwrap_or("v")
    );
    let or_zero = |reads: &[Read]| if reads.contains(&read) { &state[..] } else { "0.0" };
    let in_the_exit = or_zero(&[Read::InTheExit, Read::InTheExitAndAfterTheLoop]);
    let condition = if read == Read::InTheCondition { format!("x == 7 && {state} != 3") } else { "x == 7".into() };
    let branch = |last: &str| lines(&format!("reassign seen as {in_the_exit}\n{}", last.replace("STATE", in_the_exit)));
    let mut exit = exit.map(|last| Statement::new(format!("if {condition} {{\n#\n}}"), []).with(branch(last)));
    let shown = |wanted| (read == wanted).then(|| Statement::new(format!("reassign states[i] as {state}"), []));
    let inner = format!("assign t as 0.0\nfor j in 0..k {{ reassign t += {state} * j }}\nreassign states[i] as t");

    let mut body = term;
    body.extend(exit.take_if(|_| exits_first).into_iter().chain(shown(Read::BeforeTheUpdate)));
    body.push(Statement::new(update, []));
    body.extend(shown(Read::AfterTheUpdate).into_iter().chain(exit));
    body.extend((read == Read::InAnInnerLoop).then(|| Statement::new(inner, [])));
    let function = format!(
        "function loop_{index}(a: {ty}[], c: {ty}, k: int, inout out: {ty}[], inout cells: {ty}[], inout states: float[]) be float {{\n\
         assign n as length(a)\nassign v: {ty} as 1\nassign w: {ty} as 2\nassign total as 0\nassign count: u32 as 0\n\
         assign flag as false\nassign seen as 0.0\n{header} {{\n#\n}}\nreturn seen + {}\n}}",
        or_zero(&[Read::AfterTheLoop, Read::InTheExitAndAfterTheLoop]),
    );
    let test = format!(
        "test \"loop {index}\" {{\nassign from as inputs({index})\nassign a as planted_{ty}(inout from)\n\
         assign out: {ty}[] as [0; length(a)]\nassign cells: {ty}[] as [0, 1]\nassign states as [0.0; length(a)]\n\
         show loop_{index}(a, if from.n < 0 {{ 5 }} else {{ C0_{index} }}, from.k, inout out, inout cells, inout states)\n\
         show cells\n{}{}}}",
        if body.iter().any(|it| it.template.contains("out[")) { "show out\n" } else { "" },
        if body.iter().any(|it| it.template.contains("states[")) { "show states\n" } else { "" },
    );
    items.extend([Statement::new(function, []).with(body), Statement::new(test, [])]);
    Program { seed: index, family, items }
}
