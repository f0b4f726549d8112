//! Every integer operator and conversion, against Rust's own, on the limits of each type and on random operands.

use chuchu_differential::{Build, Module, Run, Scalar, without_position};
use fastrand::Rng;
use libtest_mimic::Trial;

use crate::{assert_native, trial};

/// How many random operands, or pairs of them, each operator gets besides the limits.
const RANDOM: usize = 40;
/// More than one vector of any type, and not a whole number of them.
const LANES: usize = 70;

const OVERFLOW: &str = "integer overflow";
const BY_ZERO: &str = "division by zero";
const OUT_OF_RANGE: &str = "value out of range";

/// What is shown, or the failure's message.
type Outcome = Result<i128, &'static str>;

struct Operator {
    /// In terms of `a` and `b`.
    text: String,
    operands: Vec<Scalar>,
    /// A float operand is given as its bits.
    oracle: Box<dyn Fn(i128, i128) -> Outcome>,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Numbers,
    Arrays,
}

pub fn trials() -> Vec<Trial> {
    let builds = [(Shape::Numbers, Build::O0), (Shape::Numbers, Build::O3), (Shape::Numbers, Build::Armv7)];
    let builds = builds.into_iter().chain([(Shape::Arrays, Build::O3), (Shape::Arrays, Build::Armv7)]);
    let native = builds.map(|(shape, build)| {
        let name = if shape == Shape::Numbers { "operators::numbers" } else { "operators::arrays" };
        trial(name, build, move || {
            let (module, operators, runs, expected) = prepare(shape);
            assert_native(&module, build, &runs, &expected, without_position, |run| describe(&operators, run));
        })
    });
    let interpreted = Trial::test("operators::numbers::interpreter", || {
        let (module, operators, runs, expected) = prepare(Shape::Numbers);
        for (run, expected) in runs.iter().zip(expected) {
            assert_eq!(without_position(&module.interpret(run)?), expected, "{}", describe(&operators, run));
        }
        Ok(())
    });
    native.chain([interpreted]).collect()
}

fn describe(operators: &[Operator], run: &Run) -> String {
    let Operator { text, operands, .. } = &operators[run.test];
    format!("`{text}` of {operands:?} with the bits {}", run.arguments)
}

fn prepare(shape: Shape) -> (Module, Vec<Operator>, Vec<Run>, Vec<String>) {
    let mut operators = operators();
    // Comparisons do not work element by element.
    operators.retain(|operator| shape == Shape::Numbers || !operator.text.starts_with("int(a "));
    let mut source = "use module std.sys\n".to_owned();
    for ty in Scalar::INTEGERS.into_iter().chain([Scalar::F32, Scalar::Float]) {
        let bits = "unwrap(parse_int(sys.args()[index]))";
        let value = match ty {
            Scalar::F32 | Scalar::Float => format!("{ty}.from_bits(u{}.wrap({bits}))", ty.bits()),
            _ => format!("{ty}.wrap({bits})"),
        };
        source += &match shape {
            Shape::Numbers => format!("function given_{ty}(index: int) be {ty} {{ return {value} }}\n"),
            Shape::Arrays => format!(
                "function given_{ty}(index: int) be {ty}[] {{ return [{value}; {LANES} * length(sys.args()) / 2] }}\n"
            ),
        };
    }
    let (mut random, mut runs, mut expected) = (Rng::with_seed(0), Vec::new(), Vec::new());
    for (test, Operator { text, operands, oracle }) in operators.iter().enumerate() {
        source += &format!("test \"{test}\" {{\n");
        for (index, (name, ty)) in ["a", "b"].iter().zip(operands).enumerate() {
            source += &format!("assign {name} as given_{ty}({index})\n");
        }
        source += &format!("show {text}\n}}\n");
        for (a, b) in samples(operands, &mut random) {
            runs.push(Run { test, arguments: format!("{} {}", a as i64, b as i64) });
            expected.push(match (oracle(a, b), shape) {
                (Ok(value), Shape::Numbers) => format!("{value}\nexit 0\n"),
                (Ok(value), Shape::Arrays) => format!("{:?}\nexit 0\n", [value; LANES]),
                (Err(message), _) => format!("cheeku runtime: {message}"),
            });
        }
    }
    (Module::new(&source).unwrap_or_else(|error| panic!("{error}")), operators, runs, expected)
}

fn samples(operands: &[Scalar], random: &mut Rng) -> Vec<(i128, i128)> {
    let first = operands[0];
    let mut samples: Vec<_> = match operands.get(1) {
        Some(&second) => {
            limits(first).into_iter().flat_map(|a| limits(second).into_iter().map(move |b| (a, b))).collect()
        }
        None => boundaries(first).into_iter().map(|a| (a, 0)).collect(),
    };
    // Of every magnitude, or nearly all products and shifts would fail.
    let mut any = |ty: Scalar| random.i128(ty.least()..=ty.greatest()) >> random.u32(..ty.bits());
    samples.extend((0..RANDOM).map(|_| (any(first), any(operands[operands.len() - 1]))));
    samples
}

fn limits(ty: Scalar) -> Vec<i128> {
    let (least, greatest, bits) = (ty.least(), ty.greatest(), i128::from(ty.bits()));
    let root = 1 << (bits / 2);
    within(ty, [least, least + 1, -root / 2, -1, 0, 1, 2, bits - 1, bits, root, greatest - 1, greatest])
}

/// The values on each side of every integer type's limits.
fn boundaries(ty: Scalar) -> Vec<i128> {
    let edges = Scalar::INTEGERS.into_iter().flat_map(|ty| [ty.least(), ty.greatest()]);
    let around = edges.flat_map(|edge| [edge - 1, edge, edge + 1]);
    let unusual = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, -0.9, 0.9, 255.9, -128.9];
    let floats = around.clone().map(|value| value as f64).chain(unusual);
    match ty {
        Scalar::Float => floats.flat_map(|x| [x.next_down(), x, x.next_up()]).map(|x| x.to_bits().into()).collect(),
        Scalar::F32 => {
            floats.map(|x| x as f32).flat_map(|x| [x.next_down(), x, x.next_up()]).map(|x| x.to_bits().into()).collect()
        }
        // The last would be rounded twice on its way to an `f32` through a `float`.
        _ => within(ty, around.chain([(1 << 24) + 1, (1 << 53) + 1, (1 << 60) + (1 << 36) + 1])),
    }
}

fn within(ty: Scalar, values: impl IntoIterator<Item = i128>) -> Vec<i128> {
    let mut values: Vec<_> = values.into_iter().filter(|value| (ty.least()..=ty.greatest()).contains(value)).collect();
    values.sort_unstable();
    values.dedup();
    values
}

fn operators() -> Vec<Operator> {
    let mut all = Vec::new();
    let mut add = |text: &str, operands: &[Scalar], oracle: Box<dyn Fn(i128, i128) -> Outcome>| {
        all.push(Operator { text: text.into(), operands: operands.into(), oracle });
    };
    macro_rules! each_type {
        ($($rust:ty: $ty:expr),+) => {$({
            let ty: Scalar = $ty;
            type Checked = Result<$rust, &'static str>;
            let same_type: [(&str, fn($rust, $rust) -> Checked); _] = [
                ("a + b", |a, b| a.checked_add(b).ok_or(OVERFLOW)),
                ("a - b", |a, b| a.checked_sub(b).ok_or(OVERFLOW)),
                ("a * b", |a, b| a.checked_mul(b).ok_or(OVERFLOW)),
                ("a / b", |a, b| a.checked_div(b).ok_or(if b == 0 { BY_ZERO } else { "integer division overflow" })),
                ("a % b", |a, b| if b == 0 { Err(BY_ZERO) } else { Ok(a.wrapping_rem(b)) }),
                ("a & b", |a, b| Ok(a & b)),
                ("a | b", |a, b| Ok(a | b)),
                ("a ^ b", |a, b| Ok(a ^ b)),
                ("min(a, b)", |a, b| Ok(a.min(b))),
                ("max(a, b)", |a, b| Ok(a.max(b))),
                ("clamp(a, b, 100)", |a, b| Ok(a.max(b).min(100))),
                ("wrapping_add(a, b)", |a, b| Ok(a.wrapping_add(b))),
                ("wrapping_sub(a, b)", |a, b| Ok(a.wrapping_sub(b))),
                ("wrapping_mul(a, b)", |a, b| Ok(a.wrapping_mul(b))),
                ("saturating_add(a, b)", |a, b| Ok(a.saturating_add(b))),
                ("saturating_sub(a, b)", |a, b| Ok(a.saturating_sub(b))),
                ("int(a == b)", |a, b| Ok((a == b).into())),
                ("int(a != b)", |a, b| Ok((a != b).into())),
                ("int(a < b)", |a, b| Ok((a < b).into())),
                ("int(a <= b)", |a, b| Ok((a <= b).into())),
                ("int(a > b)", |a, b| Ok((a > b).into())),
                ("int(a >= b)", |a, b| Ok((a >= b).into())),
            ];
            for (text, oracle) in same_type {
                add(text, &[ty, ty], Box::new(move |a, b| oracle(a as $rust, b as $rust).map(i128::from)));
            }
            let counted: [(&str, fn($rust, i128) -> Option<$rust>); _] = [
                ("a << b", |a, b| a.checked_shl(b.try_into().ok()?)),
                ("a >> b", |a, b| a.checked_shr(b.try_into().ok()?)),
                ("rotate_left(a, b)", |a, b| Some(a.rotate_left(b as u32))),
                ("rotate_right(a, b)", |a, b| Some(a.rotate_right(b as u32))),
            ];
            // A count that is wider than the value, and one that is narrower.
            for ((text, oracle), count) in counted.into_iter().flat_map(|it| [(it, Scalar::U64), (it, Scalar::I8)]) {
                add(text, &[ty, count], Box::new(move |a, b| oracle(a as $rust, b).map(i128::from).ok_or("shift out of range")));
            }
            let unary: [(&str, fn($rust) -> Outcome); _] = [
                ("-a", |a| a.checked_neg().map(i128::from).ok_or(OVERFLOW)),
                ("~a", |a| Ok((!a).into())),
                ("abs(a)", |a| <$rust>::try_from(a.abs_diff(0)).map(i128::from).or(Err("integer abs overflow"))),
                ("count_ones(a)", |a| Ok(a.count_ones().into())),
                ("leading_zeros(a)", |a| Ok(a.leading_zeros().into())),
                ("trailing_zeros(a)", |a| Ok(a.trailing_zeros().into())),
                ("to_bits(f32(a))", |a| Ok((a as f32).to_bits().into())),
                ("to_bits(float(a))", |a| Ok((a as f64).to_bits().into())),
            ];
            for (text, oracle) in unary {
                add(text, &[ty], Box::new(move |a, _| oracle(a as $rust)));
            }
            let narrow = |a: i128| <$rust>::try_from(a).map(i128::from).or(Err(OUT_OF_RANGE));
            for from in Scalar::INTEGERS.into_iter().filter(|&from| from != ty) {
                add(&format!("{ty}(a)"), &[from], Box::new(move |a, _| narrow(a)));
                add(&format!("{ty}.wrap(a)"), &[from], Box::new(|a, _| Ok((a as $rust).into())));
                add(&format!("{ty}.saturate(a)"), &[from], Box::new(|a, _| Ok(a.clamp(<$rust>::MIN.into(), <$rust>::MAX.into()))));
            }
            for from in [Scalar::F32, Scalar::Float] {
                let float = move |bits| if from == Scalar::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) };
                let checked = move |a, _| if float(a).is_nan() { Err(OUT_OF_RANGE) } else { narrow(float(a) as i128) };
                add(&format!("{ty}(a)"), &[from], Box::new(checked));
                add(&format!("{ty}.saturate(a)"), &[from], Box::new(move |a, _| Ok((float(a) as $rust).into())));
            }
        })+};
    }
    use Scalar::*;
    each_type!(i8: I8, i16: I16, i32: I32, i64: Int, u8: U8, u16: U16, u32: U32, u64: U64);
    all
}
