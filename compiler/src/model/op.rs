//! The operations on numbers and bools.

use super::Scalar;

/// An operation on scalars. Operands all have one type, which is also the result's, unless a variant says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Negate,
    Abs,
    Min,
    Max,
    /// `~` on an integer, `!` on a bool.
    Not,
    And,
    Or,
    Xor,
    /// The count of a shift or a rotation has any integer type.
    ShiftLeft,
    ShiftRight,
    RotateLeft,
    RotateRight,
    WrappingAdd,
    WrappingSubtract,
    WrappingMultiply,
    SaturatingAdd,
    SaturatingSubtract,
    /// The three bit counts give an `int`.
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    /// Gives a `bool`.
    Compare(Comparison),
    /// `T(x)`, and implicit widening.
    Convert(Scalar),
    /// `T.saturate(x)`.
    Saturate(Scalar),
    /// `T.wrap(x)`.
    Wrap(Scalar),
    /// `to_bits` and `from_bits`.
    Reinterpret(Scalar),
    Sqrt,
    /// `a * b + c`, rounded once.
    Fma,
    Floor,
    Ceil,
    Round,
    Trunc,
    /// Gives a `bool`.
    IsNan,
    Math(MathFunction),
    /// A `bool`, the value for true and the value for false.
    Select,
}

// Patterns for groups of operations. No `match` has a catch-all arm, so a new one must be named there or put in a group.

/// The operations that integers and floats both have, and that keep their type.
macro_rules! arithmetic_op {
    () => {
        Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Remainder | Op::Negate | Op::Abs | Op::Min | Op::Max
    };
}

/// The operations that only floats have.
macro_rules! float_only_op {
    () => {
        Op::Sqrt | Op::Fma | Op::Floor | Op::Ceil | Op::Round | Op::Trunc | Op::IsNan | Op::Math(_)
    };
}

/// The operations that floats do not have.
macro_rules! integer_only_op {
    () => {
        Op::Not
            | Op::And
            | Op::Or
            | Op::Xor
            | Op::ShiftLeft
            | Op::ShiftRight
            | Op::RotateLeft
            | Op::RotateRight
            | Op::WrappingAdd
            | Op::WrappingSubtract
            | Op::WrappingMultiply
            | Op::SaturatingAdd
            | Op::SaturatingSubtract
            | Op::CountOnes
            | Op::LeadingZeros
            | Op::TrailingZeros
            | Op::Wrap(_)
    };
}

/// The operations that have no check, on any type.
macro_rules! unchecked_op {
    () => {
        Op::Min
            | Op::Max
            | Op::Not
            | Op::And
            | Op::Or
            | Op::Xor
            | Op::RotateLeft
            | Op::RotateRight
            | Op::WrappingAdd
            | Op::WrappingSubtract
            | Op::WrappingMultiply
            | Op::SaturatingAdd
            | Op::SaturatingSubtract
            | Op::CountOnes
            | Op::LeadingZeros
            | Op::TrailingZeros
            | Op::Compare(_)
            | Op::Saturate(_)
            | Op::Wrap(_)
            | Op::Reinterpret(_)
            | Op::Sqrt
            | Op::Fma
            | Op::Floor
            | Op::Ceil
            | Op::Round
            | Op::Trunc
            | Op::IsNan
            | Op::Math(_)
            | Op::Select
    };
}

pub(crate) use {arithmetic_op, float_only_op, integer_only_op, unchecked_op};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// A function of `std.math` that the runtime computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MathFunction {
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Hypot,
}

impl MathFunction {
    /// Its name in `std.math`. The runtime's entry points add `_f32` or `_f64`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Tan => "tan",
            Self::Asin => "asin",
            Self::Acos => "acos",
            Self::Atan => "atan",
            Self::Atan2 => "atan2",
            Self::Hypot => "hypot",
        }
    }
}
