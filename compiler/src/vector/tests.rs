//! Each operation on lanes, and each rewrite of a kernel, against [`Op::evaluate`]: on all operands of 8 bits, and on all
//! pairs of boundary values of the wider types.

use super::kernel::{Kernels, Root};
use super::layout::Layout;
use super::plan::{Plan, Step};
use super::run::{Frame, Host};
use super::schedule::{Candidate, Schedule, Tail, Width};
use super::{Processor, Verifier, widen};
use crate::ir::{self, Block, Function, LocalId, Operand, Place, Statement};
use crate::model::Scalar::*;
use crate::model::{Comparison, Number, Op, Scalar};
use crate::source::{MemoryLoader, Span};

const INTEGERS: [Scalar; 8] = [I8, U8, I16, U16, I32, U32, I64, U64];
const COMPARISONS: [Comparison; 6] = {
    use Comparison::*;
    [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual]
};
/// The processors on which an operation has different steps, with a number of lanes.
const UNITS: [(Processor, u32); 3] = [(Processor::AVX2, 32), (Processor::AVX512, 32), (Processor::ARM32, 1)];

#[derive(Clone, Debug)]
enum Term {
    /// An element of the first or the second array.
    Element(usize),
    Constant(Number),
    Op(Op, Vec<Term>),
}

const A: Term = Term::Element(0);
const B: Term = Term::Element(1);

fn apply<const N: usize>(op: Op, operands: [Term; N]) -> Term {
    Term::Op(op, operands.into())
}

impl Term {
    fn evaluate(&self, elements: [Number; 2]) -> Option<Number> {
        match self {
            Self::Element(array) => Some(elements[*array]),
            Self::Constant(number) => Some(*number),
            Self::Op(op, operands) => {
                op.evaluate(&operands.iter().map(|it| it.evaluate(elements)).collect::<Option<Vec<_>>>()?).ok()
            }
        }
    }

    fn lower(
        &self,
        function: &mut Function,
        (ty, counter, site): (Scalar, LocalId, Span),
        body: &mut Block,
    ) -> Operand {
        let statement = match self {
            Self::Constant(number) => return (*number).into(),
            Self::Element(array) => {
                Statement::Load { to: function.add_scalar(ty), from: Place::from(LocalId(*array as u32)).at(counter) }
            }
            Self::Op(op, terms) => {
                let operands: Vec<_> =
                    terms.iter().map(|term| term.lower(function, (ty, counter, site), body)).collect();
                let first = function.scalar(operands[usize::from(*op == Op::Select)]);
                Statement::Compute {
                    to: function.add_scalar(op.result(first)),
                    op: *op,
                    operands,
                    check: op.can_fail(first).then_some(site),
                }
            }
        };
        body.push(statement);
        body[body.len() - 1].defined().expect("it was just made").into()
    }
}

fn boundaries(ty: Scalar) -> Vec<Number> {
    if ty.is_float() {
        let sizes = [
            0.0,
            1e-45,
            5e-324,
            0.5,
            1.0,
            2.5,
            127.5,
            128.0,
            129.0,
            255.5,
            256.0,
            2147483647.5,
            2f64.powi(31),
            2f64.powi(32),
            2f64.powi(63),
            2f64.powi(64),
            f64::INFINITY,
            f64::NAN,
        ];
        return sizes.iter().flat_map(|size| [*size, -size]).map(|value| Number::float(ty, value)).collect();
    }
    let powers = [0, 1, 3, 7, 8, 15, 16, 24, 31, 32, 50, 52, 63, 64].map(|bits| 1i128 << bits);
    let mut values: Vec<_> =
        powers.iter().flat_map(|power| [power - 1, *power, -power, -power - 1]).chain([3, 251]).collect();
    values.sort_unstable();
    values.dedup();
    values.into_iter().filter_map(|value| Number::integer(ty, value)).collect()
}

/// A few constants: those that have rewrites of their own, and the limits.
fn constants(ty: Scalar) -> Vec<Term> {
    let numbers = if ty.is_float() {
        [0.0, -0.0, 1.0, f64::NAN].map(|value| Number::float(ty, value)).into()
    } else {
        Vec::from_iter(
            [0, 1, -1, 7, 8, ty.least(), ty.greatest()].into_iter().filter_map(|value| Number::integer(ty, value)),
        )
    };
    numbers.into_iter().map(Term::Constant).collect()
}

/// The two arrays, each with an element for each lane.
struct Arrays<'a>(&'a [[Number; 2]]);

impl Host for Arrays<'_> {
    fn local(&self, _: LocalId) -> Number {
        Number::int(0)
    }

    fn read(&self, root: &Root, path: &[usize]) -> Number {
        self.0[path[0] % self.0.len()][usize::from(*root == Root::Local(LocalId(1)))]
    }

    fn length(&self, _: &Root, _: &[usize]) -> usize {
        64
    }

    fn assign(&mut self, _: LocalId, _: Number) {}

    fn write(&mut self, _: &Root, _: &[usize], _: Number) {}

    fn append(&mut self, _: &Root, _: &[usize], _: Number) {}

    fn is_unshared(&self, _: &Root, _: &[usize]) -> bool {
        true
    }
}

/// What each lane would store, or nothing where it is flagged.
fn run(plan: &Plan, function: &Function, layout: &Layout, pairs: &[[Number; 2]]) -> Vec<Option<Number>> {
    let (mut arrays, lanes) = (Arrays(pairs), plan.schedule.lanes);
    let mut frame = Frame::new(plan, function, layout, &mut arrays);
    (frame.count, frame.active) = (lanes.into(), 0..lanes as usize);
    if frame.steps(&plan.first).and_then(|()| frame.steps(&plan.last)).is_none() {
        return vec![None; pairs.len()];
    }
    frame.steps(&plan.compute);
    let Some(Step::Store(_, stored)) = plan.commit.first() else { panic!("it stores nothing") };
    let is_flagged = |lane| {
        plan.compute
            .iter()
            .any(|step| matches!(step, Step::Flag { lanes, bits, .. } if frame.is_raised(*lanes, *bits, lane)))
    };
    (0..pairs.len()).map(|lane| (!is_flagged(lane)).then(|| frame.lane(stored[0].1, lane))).collect()
}

/// A function that stores a term for each element of two arrays.
struct Loop {
    program: ir::Program,
    ty: Scalar,
}

impl Loop {
    fn over(ty: Scalar) -> Self {
        let source = format!(
            "export function f(a: {0}[], b: {0}[], inout out: int[], n: int) {{ for i in 0..n {{ }} }}",
            ty.name()
        );
        let checked = crate::check::check(
            "m.chuchu".as_ref(),
            "".as_ref(),
            &mut MemoryLoader::default().with("m.chuchu", source),
        );
        Self { program: ir::lower(&checked.program.expect("it is valid"), ir::Entry::Exports), ty }
    }

    /// A lane that is not flagged must have the right value, and small operands must not be flagged unless they fail.
    fn check(&self, term: &Term, values: &[Number], units: &[(Processor, u32)]) {
        let (mut function, mut counted) = (self.program.functions[0].clone(), None);
        ir::walk(function.body.as_deref().unwrap(), &mut |it| {
            counted = if let Statement::For(it) = it { Some(it.clone()) } else { counted.take() }
        });
        let mut counted = counted.expect("it has a loop");
        let value = term.lower(&mut function, (self.ty, counted.counter, counted.span), &mut counted.body);
        function.locals[2].ty = crate::model::Type::array(crate::model::Type::Scalar(function.scalar(value)), None);
        counted.body.push(Statement::Store { to: Place::from(LocalId(2)).at(counted.counter), value });
        function.body = Some(vec![Statement::For(counted.clone())]);

        let kernel =
            std::sync::Arc::new(Kernels::new(&self.program, &function).of(&counted, &[]).expect("it has a kernel"));
        let duties = Verifier::new(&self.program, &function)
            .duties(&counted, &[], &kernel)
            .unwrap_or_else(|fault| panic!("{term:?}: {fault}"));
        let seconds = if format!("{term:?}").contains("Element(1)") { values } else { &values[..1] };
        let pairs: Vec<_> = values.iter().flat_map(|&a| seconds.iter().map(move |&b| [a, b])).collect();
        for &(processor, lanes) in units {
            let layout = Layout::new(&[], processor);
            let candidate =
                Candidate { function: &function, counted: &counted, kernel: &kernel, processor, layout: &layout };
            let schedule = Schedule { tail: Tail::Plain, ..candidate.schedule(Width::single(lanes), false) };
            let plan = widen::run(&candidate, kernel.clone(), schedule);
            assert_eq!(duties.check(&plan), Ok(()), "{term:?}");
            for pairs in pairs.chunks(lanes as usize) {
                for (&pair, found) in pairs.iter().zip(run(&plan, &function, &layout, pairs)) {
                    let [found, expected] = [found, term.evaluate(pair)].map(|it| it.map(without_payload));
                    let is_small = self.ty.is_integer()
                        && pair.iter().all(|it| it.as_integer().abs() < 4)
                        && !term.has_large_constant();
                    assert!(
                        found == expected || found.is_none() && !is_small,
                        "{term:?} of {pair:?} in {lanes} lanes gave {found:?}, not {expected:?}"
                    );
                }
            }
        }
    }
}

impl Term {
    fn has_large_constant(&self) -> bool {
        match self {
            Self::Element(_) => false,
            Self::Constant(number) => number.as_integer().abs() > 1 << 20,
            Self::Op(_, operands) => operands.iter().any(Self::has_large_constant),
        }
    }
}

fn without_payload(number: Number) -> Number {
    if number.ty().is_float() && number.as_float().is_nan() { Number::float(number.ty(), f64::NAN) } else { number }
}

/// The operations that have a check, whose steps are the planner's own work.
const CHECKED: [Op; 7] =
    [Op::Add, Op::Subtract, Op::Multiply, Op::Divide, Op::Remainder, Op::ShiftLeft, Op::ShiftRight];

fn binary() -> impl Iterator<Item = Op> {
    use Op::*;
    let unchecked = [
        Min,
        Max,
        And,
        Or,
        Xor,
        RotateLeft,
        RotateRight,
        WrappingAdd,
        WrappingSubtract,
        WrappingMultiply,
        SaturatingAdd,
        SaturatingSubtract,
    ];
    CHECKED.into_iter().chain(unchecked).chain(COMPARISONS.map(Compare))
}

fn unary() -> impl Iterator<Item = Op> {
    use Op::*;
    let conversions = INTEGERS.into_iter().flat_map(|to| [Convert(to), Saturate(to), Wrap(to)]);
    [Negate, Abs, Not, CountOnes, LeadingZeros, TrailingZeros, Convert(F32), Convert(F64)]
        .into_iter()
        .chain(conversions)
}

fn every_byte(ty: Scalar) {
    let (each, values) =
        (Loop::over(ty), Vec::from_iter((ty.least()..=ty.greatest()).map(|value| Number::wrapped(ty, value))));
    binary().for_each(|op| each.check(&apply(op, [A, B]), &values, &UNITS[..1]));
    unary().for_each(|op| each.check(&apply(op, [A]), &values, &UNITS));
}

#[test]
fn every_pair_of_signed_bytes() {
    every_byte(I8);
}

#[test]
fn every_pair_of_unsigned_bytes() {
    every_byte(U8);
}

#[test]
fn integers_at_their_boundaries() {
    for ty in INTEGERS {
        let (each, values) = (Loop::over(ty), boundaries(ty));
        unary().for_each(|op| each.check(&apply(op, [A]), &values, &UNITS));
        for op in binary() {
            each.check(&apply(op, [A, B]), &values, if CHECKED.contains(&op) { &UNITS } else { &UNITS[..1] });
            for constant in constants(ty) {
                each.check(&apply(op, [A, constant.clone()]), &values, &UNITS);
                each.check(&apply(op, [constant, A]), &values, &UNITS);
            }
        }
    }
}

/// Operands that have been widened are worked on in lanes that are narrower than their type.
#[test]
fn narrowed_lanes() {
    for (from, to) in [(I8, I16), (U8, U32), (I8, I64), (U16, I32), (I16, I64), (U32, U64), (I32, I64), (U32, I64)] {
        let (each, values, [a, b]) =
            (Loop::over(from), boundaries(from), [A, B].map(|it| apply(Op::Convert(to), [it])));
        unary().for_each(|op| each.check(&apply(op, [a.clone()]), &values, &UNITS));
        for op in binary() {
            each.check(&apply(op, [a.clone(), b.clone()]), &values, &UNITS[..1]);
            for constant in constants(to) {
                let once = apply(op, [a.clone(), constant.clone()]);
                each.check(&once, &values, &UNITS);
                if !matches!(op, Op::Compare(_)) {
                    each.check(&apply(Op::Multiply, [once, constant]), &values, &UNITS[..1]);
                }
            }
        }
    }
}

#[test]
fn floats_at_their_boundaries() {
    use Op::*;
    for ty in [F32, F64] {
        let (each, values) = (Loop::over(ty), boundaries(ty));
        let conversions = INTEGERS.into_iter().flat_map(|to| [Convert(to), Saturate(to)]);
        for op in [Negate, Abs, Sqrt, Floor, Ceil, Round, Trunc, IsNan, Convert(F32), Convert(F64)]
            .into_iter()
            .chain(conversions)
        {
            each.check(&apply(op, [A]), &values, &UNITS);
        }
        each.check(&apply(Fma, [A, B, A]), &values, &UNITS[..1]);
        for op in [Add, Subtract, Multiply, Divide, Min, Max].into_iter().chain(COMPARISONS.map(Compare)) {
            constants(ty)
                .into_iter()
                .chain([B])
                .for_each(|other| each.check(&apply(op, [A, other]), &values, &UNITS[..1]));
        }
    }
}

/// Selections become `min`, `max`, `and` and `or`.
#[test]
fn selections() {
    let [yes, no] = [true, false].map(|truth| Term::Constant(Number::bool(truth)));
    for (ty, comparison) in [I8, U8, I64, F32].into_iter().flat_map(|ty| COMPARISONS.map(|it| (ty, it))) {
        let (each, values) = (Loop::over(ty), boundaries(ty));
        let check =
            |operands: [&Term; 3]| each.check(&apply(Op::Select, operands.map(Term::clone)), &values, &UNITS[..1]);
        let (test, other) = (
            apply(Op::Compare(comparison), [A, B]),
            apply(Op::Compare(Comparison::Less), [B, constants(ty).remove(2)]),
        );
        for test in [apply(Op::Not, [test.clone()]), test] {
            for [first, second] in [
                [&A, &B],
                [&B, &A],
                [&A, &A],
                [&yes, &other],
                [&no, &other],
                [&other, &yes],
                [&other, &no],
                [&no, &yes],
            ] {
                check([&test, first, second]);
            }
        }
        for (low, high, op) in constants(ty).iter().flat_map(|low| {
            constants(ty).into_iter().flat_map(move |high| [Op::Min, Op::Max].map(|op| (low, high.clone(), op)))
        }) {
            check([&apply(Op::Compare(comparison), [A, low.clone()]), low, &apply(op, [A, high])]);
        }
    }
}
