//! Each operation on scalars as a Rust expression, with the conditions on which it fails.

use chuchu_runtime::abi::FailureKind;

use super::Unit;
use super::support::Support;
use super::types::{number, scalar};
use crate::model::{Comparison, Number, Op, Scalar, float_only_op, integer_only_op, unchecked_op};

pub(super) fn symbol(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => "==",
        Comparison::NotEqual => "!=",
        Comparison::Less => "<",
        Comparison::LessOrEqual => "<=",
        Comparison::Greater => ">",
        Comparison::GreaterOrEqual => ">=",
    }
}

/// An operation on names or literals. `ty` is the type that it works in.
#[derive(Clone, Copy)]
pub(super) struct Operation<'a> {
    pub op: Op,
    pub ty: Scalar,
    pub operands: &'a [String],
}

impl Unit<'_> {
    /// The result where the operation does not fail. Elsewhere it is any value, but an integer must not be divided by zero.
    /// `variant` is an expression for the one that the code is compiled for.
    pub(super) fn operation(&self, operation: Operation, variant: &str) -> String {
        let Operation { op, ty, operands } = operation;
        let (a, b) = (&operands[0], &operands[operands.len().min(2) - 1]);
        if let Op::Compare(comparison) = op {
            format!("{a} {} {b}", symbol(comparison))
        } else if op == Op::Select {
            format!("if {a} {{ {b} }} else {{ {} }}", operands[2])
        } else if ty.is_float() {
            self.uses(Support::Floats);
            self.on_floats(operation, variant)
        } else {
            on_integers(op, ty, a, b)
        }
    }

    fn on_floats(&self, Operation { op, ty, operands }: Operation, variant: &str) -> String {
        let (a, b, name) = (&operands[0], &operands[operands.len().min(2) - 1], scalar(ty));
        match op {
            Op::Add => format!("{a} + {b}"),
            Op::Subtract => format!("{a} - {b}"),
            Op::Multiply => format!("{a} * {b}"),
            Op::Divide => format!("{a} / {b}"),
            Op::Remainder => format!("{a} % {b}"),
            Op::Negate => format!("-{a}"),
            Op::Abs => format!("{a}.abs()"),
            Op::Min => format!("{a}.least({b})"),
            Op::Max => format!("{a}.greatest({b})"),
            Op::IsNan => format!("{a}.is_nan()"),
            Op::Sqrt | Op::Floor | Op::Ceil | Op::Round | Op::Trunc => {
                self.uses(Support::Rounding);
                format!("{a}.{}()", format!("{op:?}").to_lowercase())
            }
            Op::Fma => {
                [Support::Rounding, Support::Fma].into_iter().for_each(|part| self.uses(part));
                format!("fma_{name}(cx, {variant}, {})", operands.join(", "))
            }
            Op::Math(function) => self.runtime(&format!("{}_{name}", function.name()), operands, &name),
            Op::Convert(to) if to.is_float() => format!("{a} as {}", scalar(to)),
            Op::Convert(to) => format!("ToInteger::<{}>::truncated({a})", scalar(to)),
            Op::Saturate(to) => format!("ToInteger::<{}>::saturated({a})", scalar(to)),
            Op::Reinterpret(to) => format!("{a}.to_bits() as {}", scalar(to)),
            integer_only_op!() | Op::Compare(_) | Op::Select => unreachable!("{op:?} is not for floats alone"),
        }
    }

    /// The conditions on which an operation fails, in the order in which they are tested.
    pub(super) fn failures(&self, Operation { op, ty, operands }: Operation) -> Vec<(String, FailureKind)> {
        let (a, b, name) = (&operands[0], &operands[operands.len() - 1], scalar(ty));
        let overflows = |method: &str| vec![(format!("{a}.overflowing_{method}({b}).1"), FailureKind::IntegerOverflow)];
        match op {
            _ if !op.can_fail(ty) => Vec::new(),
            Op::Add => overflows("add"),
            Op::Subtract => overflows("sub"),
            Op::Multiply => overflows("mul"),
            Op::Negate => vec![(format!("{a}.overflowing_neg().1"), FailureKind::IntegerOverflow)],
            Op::Abs => vec![(format!("{a} == {name}::MIN"), FailureKind::AbsOverflow)],
            Op::Divide | Op::Remainder => {
                let by_zero = (format!("{b} == {}", number(Number::from_bits(ty, 0))), FailureKind::DivisionByZero);
                let overflow = (format!("{a} == {name}::MIN && {b} == -1"), FailureKind::DivisionOverflow);
                [by_zero].into_iter().chain((op == Op::Divide && ty.is_signed()).then_some(overflow)).collect()
            }
            Op::ShiftLeft | Op::ShiftRight => {
                vec![(format!("{b} as u64 >= {}", ty.bits()), FailureKind::ShiftOutOfRange)]
            }
            Op::Convert(to) if ty.is_float() => {
                self.uses(Support::Floats);
                vec![(format!("!ToInteger::<{}>::fits({a})", scalar(to)), FailureKind::ValueOutOfRange)]
            }
            Op::Convert(to) => vec![(format!("{}::try_from({a}).is_err()", scalar(to)), FailureKind::ValueOutOfRange)],
            unchecked_op!() => unreachable!("{op:?} has no check"),
        }
    }

    /// For an operation that has one: an `Option` of its result, and the kind of its failure.
    pub(super) fn checked(Operation { op, ty, operands }: Operation) -> Option<(String, FailureKind)> {
        let methods = [(Op::Add, "add"), (Op::Subtract, "sub"), (Op::Multiply, "mul")];
        let (_, method) = methods.into_iter().find(|&(known, _)| known == op && ty.is_integer())?;
        Some((format!("{}.checked_{method}({})", operands[0], operands[1]), FailureKind::IntegerOverflow))
    }
}

fn on_integers(op: Op, ty: Scalar, a: &str, b: &str) -> String {
    let method = |name: &str| format!("{a}.{name}({b})");
    let with_count = |name: &str| format!("{a}.{name}({b} as u32)");
    match op {
        Op::Add | Op::WrappingAdd => method("wrapping_add"),
        Op::Subtract | Op::WrappingSubtract => method("wrapping_sub"),
        Op::Multiply | Op::WrappingMultiply => method("wrapping_mul"),
        Op::Divide => format!("{a}.wrapping_div(nonzero({b}))"),
        Op::Remainder => format!("{a}.wrapping_rem(nonzero({b}))"),
        Op::Negate => format!("{a}.wrapping_neg()"),
        Op::Abs if ty.is_signed() => format!("{a}.wrapping_abs()"),
        Op::Abs => a.to_owned(),
        Op::Min => method("min"),
        Op::Max => method("max"),
        Op::SaturatingAdd => method("saturating_add"),
        Op::SaturatingSubtract => method("saturating_sub"),
        Op::Not => format!("!{a}"),
        Op::And => format!("{a} & {b}"),
        Op::Or => format!("{a} | {b}"),
        Op::Xor => format!("{a} ^ {b}"),
        Op::ShiftLeft => with_count("wrapping_shl"),
        Op::ShiftRight => with_count("wrapping_shr"),
        Op::RotateLeft => with_count("rotate_left"),
        Op::RotateRight => with_count("rotate_right"),
        Op::CountOnes => format!("{a}.count_ones() as i64"),
        Op::LeadingZeros => format!("{a}.leading_zeros() as i64"),
        Op::TrailingZeros => format!("{a}.trailing_zeros() as i64"),
        Op::Reinterpret(to) if to.is_float() => format!("{}::from_bits({a} as u{})", scalar(to), to.bits()),
        Op::Saturate(to) if ty != Scalar::Bool => {
            let [least, greatest] = [to.least().max(ty.least()), to.greatest().min(ty.greatest())]
                .map(|it| number(Number::wrapped(ty, it)));
            format!("{a}.max({least}).min({greatest}) as {}", scalar(to))
        }
        Op::Convert(Scalar::Bool) | Op::Wrap(Scalar::Bool) => format!("{a} as u8 & 1 != 0"),
        Op::Convert(to) if ty == Scalar::Bool => format!("{a} as u8 as {}", scalar(to)),
        Op::Convert(to) | Op::Wrap(to) | Op::Reinterpret(to) | Op::Saturate(to) => format!("{a} as {}", scalar(to)),
        float_only_op!() | Op::Compare(_) | Op::Select => unreachable!("{op:?} is not for integers alone"),
    }
}
