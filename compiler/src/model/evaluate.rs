//! The one meaning of each operation on scalars, for constants, folding and the interpreter.

use std::cmp::Ordering;

use chuchu_runtime::abi::FailureKind;
use chuchu_runtime::entry;

use super::{
    Comparison, MathFunction, Number, Op, Scalar, arithmetic_op, float_only_op, integer_only_op, unchecked_op,
};

impl Op {
    /// The type of the result, where `operand` is that of the first operand (the second, for a select).
    pub(crate) fn result(self, operand: Scalar) -> Scalar {
        match self {
            Self::Compare(_) | Self::IsNan => Scalar::Bool,
            Self::CountOnes | Self::LeadingZeros | Self::TrailingZeros => Scalar::I64,
            Self::Convert(to) | Self::Saturate(to) | Self::Wrap(to) | Self::Reinterpret(to) => to,
            arithmetic_op!() | Self::Not | Self::And | Self::Or | Self::Xor | Self::ShiftLeft => operand,
            Self::ShiftRight | Self::RotateLeft | Self::RotateRight | Self::WrappingAdd => operand,
            Self::WrappingSubtract | Self::WrappingMultiply | Self::SaturatingAdd | Self::SaturatingSubtract => operand,
            Self::Sqrt | Self::Fma | Self::Floor | Self::Ceil | Self::Round | Self::Trunc => operand,
            Self::Math(_) | Self::Select => operand,
        }
    }

    /// The position of the operand whose type it works in.
    pub(crate) fn typed_operand(self) -> usize {
        usize::from(self == Self::Select)
    }

    /// Whether some operands, the first of type `operand`, make it fail.
    pub(crate) fn can_fail(self, operand: Scalar) -> bool {
        match self {
            Self::Add | Self::Subtract | Self::Multiply | Self::Negate => operand.is_integer(),
            Self::Divide | Self::Remainder | Self::ShiftLeft | Self::ShiftRight => true,
            Self::Abs => operand.is_signed(),
            Self::Convert(to) => {
                to.is_integer()
                    && (operand.is_float() || operand.least() < to.least() || operand.greatest() > to.greatest())
            }
            unchecked_op!() => false,
        }
    }

    /// The operation that wraps around where this one overflows.
    pub(crate) fn wrapping(self) -> Option<Self> {
        let pairs = [
            (Self::Add, Self::WrappingAdd),
            (Self::Subtract, Self::WrappingSubtract),
            (Self::Multiply, Self::WrappingMultiply),
        ];
        pairs.into_iter().find_map(|(checked, wrapping)| (checked == self).then_some(wrapping))
    }

    pub(crate) fn evaluate(self, operands: &[Number]) -> Result<Number, FailureKind> {
        let first = operands[0];
        let second = operands.get(1).copied().unwrap_or(first);
        let ty = first.ty();
        match self {
            Self::Select => Ok(if first.is_true() { second } else { operands[2] }),
            Self::Reinterpret(to) => Ok(Number::from_bits(to, first.bits())),
            Self::Compare(comparison) => Ok(Number::bool(comparison.accepts(first.compare(second)))),
            float_only_op!() => self.on_floats(ty, operands),
            arithmetic_op!() | Self::Convert(_) | Self::Saturate(_) if ty.is_float() => self.on_floats(ty, operands),
            arithmetic_op!() | Self::Convert(_) | Self::Saturate(_) | integer_only_op!() => {
                self.on_integers(ty, first.as_integer(), second.as_integer())
            }
        }
    }

    fn on_integers(self, ty: Scalar, a: i128, b: i128) -> Result<Number, FailureKind> {
        let checked = |value, failure| Number::integer(ty, value).ok_or(failure);
        let wrapped = |value| Number::wrapped(ty, value);
        let saturated = |to: Scalar, value: i128| Number::wrapped(to, value.clamp(to.least(), to.greatest()));
        let width = i128::from(ty.bits());
        let pattern = a & ((1 << width) - 1);
        let rotated = |count: i128| wrapped(pattern << count | pattern >> (width - count));
        Ok(match self {
            Self::Add => checked(a + b, FailureKind::IntegerOverflow)?,
            Self::Subtract => checked(a - b, FailureKind::IntegerOverflow)?,
            Self::Multiply => checked(a.saturating_mul(b), FailureKind::IntegerOverflow)?,
            Self::Negate => checked(-a, FailureKind::IntegerOverflow)?,
            Self::Abs => checked(a.abs(), FailureKind::AbsOverflow)?,
            Self::Divide | Self::Remainder if b == 0 => return Err(FailureKind::DivisionByZero),
            Self::Divide => checked(a / b, FailureKind::DivisionOverflow)?,
            Self::Remainder => wrapped(a % b),
            Self::Min => wrapped(a.min(b)),
            Self::Max => wrapped(a.max(b)),
            Self::Not => wrapped(!a),
            Self::And => wrapped(a & b),
            Self::Or => wrapped(a | b),
            Self::Xor => wrapped(a ^ b),
            Self::ShiftLeft | Self::ShiftRight if !(0..width).contains(&b) => return Err(FailureKind::ShiftOutOfRange),
            Self::ShiftLeft => wrapped(a << b),
            Self::ShiftRight => wrapped(a >> b),
            Self::RotateLeft => rotated(b.rem_euclid(width)),
            Self::RotateRight => rotated((-b).rem_euclid(width)),
            Self::WrappingAdd => wrapped(a + b),
            Self::WrappingSubtract => wrapped(a - b),
            Self::WrappingMultiply => wrapped(a.wrapping_mul(b)),
            Self::SaturatingAdd => saturated(ty, a + b),
            Self::SaturatingSubtract => saturated(ty, a - b),
            Self::CountOnes => Number::int(pattern.count_ones().into()),
            Self::LeadingZeros => Number::int((pattern.leading_zeros() + ty.bits() - 128).into()),
            Self::TrailingZeros => Number::int(pattern.trailing_zeros().min(ty.bits()).into()),
            // Going through a `float` would round twice.
            Self::Convert(Scalar::F32) => Number::float(Scalar::F32, (a as f32).into()),
            Self::Convert(Scalar::F64) => Number::float(Scalar::F64, a as f64),
            Self::Convert(to) => Number::integer(to, a).ok_or(FailureKind::ValueOutOfRange)?,
            Self::Saturate(to) => saturated(to, a),
            Self::Wrap(to) => Number::wrapped(to, a),
            float_only_op!() | Self::Compare(_) | Self::Reinterpret(_) | Self::Select => {
                unreachable!("the checker allows no {self:?} on integers")
            }
        })
    }

    /// An `f32` is computed as a `float` and rounded: with over twice the digits, that is exact for `+ - * /` and `sqrt`.
    fn on_floats(self, ty: Scalar, operands: &[Number]) -> Result<Number, FailureKind> {
        let [a, b, c] = [0, 1, 2].map(|at| operands.get(at).map_or(0.0, |operand| operand.as_float()));
        let value = match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide | Self::Remainder if b == 0.0 => return Err(FailureKind::DivisionByZero),
            Self::Divide => a / b,
            Self::Remainder => libm::fmod(a, b),
            Self::Negate => -a,
            Self::Abs => a.abs(),
            Self::Min | Self::Max if a.is_nan() => b,
            Self::Min | Self::Max if b.is_nan() => a,
            Self::Min => std::cmp::min_by(a, b, f64::total_cmp),
            Self::Max => std::cmp::max_by(a, b, f64::total_cmp),
            Self::Sqrt => a.sqrt(),
            Self::Fma if ty == Scalar::F32 => entry::fma_f32(a as f32, b as f32, c as f32).into(),
            Self::Fma => entry::fma_f64(a, b, c),
            Self::Floor => a.floor(),
            Self::Ceil => a.ceil(),
            Self::Round => a.round(),
            Self::Trunc => a.trunc(),
            Self::Math(function) => function.evaluate(ty, a, b),
            Self::IsNan => return Ok(Number::bool(a.is_nan())),
            Self::Convert(to) if to.is_float() => return Ok(Number::float(to, a)),
            Self::Convert(to) => {
                return Number::integer(to, a as i128).filter(|_| !a.is_nan()).ok_or(FailureKind::ValueOutOfRange);
            }
            Self::Saturate(to) => return Ok(Number::wrapped(to, (a as i128).clamp(to.least(), to.greatest()))),
            integer_only_op!() | Self::Compare(_) | Self::Reinterpret(_) | Self::Select => {
                unreachable!("the checker allows no {self:?} on floats")
            }
        };
        Ok(Number::float(ty, value))
    }
}

impl MathFunction {
    fn evaluate(self, ty: Scalar, a: f64, b: f64) -> f64 {
        macro_rules! either {
            ($single:ident, $double:ident, $($operand:ident),+) => {
                if ty == Scalar::F32 { libm::$single($($operand as f32),+).into() } else { libm::$double($($operand),+) }
            };
        }
        match self {
            Self::Tan => either!(tanf, tan, a),
            Self::Asin => either!(asinf, asin, a),
            Self::Acos => either!(acosf, acos, a),
            Self::Atan => either!(atanf, atan, a),
            Self::Atan2 => either!(atan2f, atan2, a, b),
            Self::Hypot => either!(hypotf, hypot, a, b),
        }
    }
}

impl Number {
    /// The order of two numbers of one type, or `None` if one is NaN.
    pub(crate) fn compare(self, other: Self) -> Option<Ordering> {
        if self.ty().is_float() {
            self.as_float().partial_cmp(&other.as_float())
        } else {
            Some(self.as_integer().cmp(&other.as_integer()))
        }
    }
}

impl Comparison {
    /// Whether it holds between two values in this order.
    pub(crate) fn accepts(self, order: Option<Ordering>) -> bool {
        match self {
            Self::Equal => order.is_some_and(Ordering::is_eq),
            Self::NotEqual => !order.is_some_and(Ordering::is_eq),
            Self::Less => order.is_some_and(Ordering::is_lt),
            Self::LessOrEqual => order.is_some_and(Ordering::is_le),
            Self::Greater => order.is_some_and(Ordering::is_gt),
            Self::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
        }
    }

    /// The comparison that holds for integers exactly when this one does not.
    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
        }
    }

    /// The same test, with its operands exchanged.
    pub(crate) fn mirrored(self) -> Self {
        match self {
            Self::Equal | Self::NotEqual => self,
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
        }
    }
}
