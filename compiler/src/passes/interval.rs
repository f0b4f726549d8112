//! Interval arithmetic: what an operation on integers can give, and whether it can fail.

use crate::model::{Comparison, Number, Op, Scalar, float_only_op, unchecked_op};

/// The integers from `least` to `greatest`, both included. A `bool` is 0 or 1, and a float has [`Self::UNKNOWN`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub least: i128,
    pub greatest: i128,
}

/// What is known of an operation from its operands' intervals.
pub(crate) struct Outcome {
    /// The result as in mathematics, before it is tested against its type.
    pub exact: Interval,
    pub can_fail: bool,
}

impl Interval {
    const UNKNOWN: Self = Self::new(i128::MIN, i128::MAX);
    /// No array has more elements: that would not fit in any address space.
    pub(crate) const LENGTH: Self = Self::new(0, (1 << 56) - 1);

    pub(crate) const fn new(least: i128, greatest: i128) -> Self {
        Self { least, greatest }
    }

    pub(crate) fn of(ty: Scalar) -> Self {
        if ty.is_float() { Self::UNKNOWN } else { Self::new(ty.least(), ty.greatest()) }
    }

    pub(crate) fn exactly(number: Number) -> Self {
        if number.ty().is_float() { Self::UNKNOWN } else { Self::new(number.as_integer(), number.as_integer()) }
    }

    pub(crate) fn single(self) -> Option<i128> {
        (self.least == self.greatest).then_some(self.least)
    }

    pub(crate) fn contains(self, value: i128) -> bool {
        (self.least..=self.greatest).contains(&value)
    }

    pub(crate) fn is_within(self, other: Self) -> bool {
        other.least <= self.least && self.greatest <= other.greatest
    }

    pub(crate) fn join(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.greatest.max(other.greatest))
    }

    /// What is left of it within `bounds`. If nothing is, the code is never reached, and the nearest bound serves.
    pub(crate) fn clamp(self, bounds: Self) -> Self {
        let clamp = |value: i128| value.max(bounds.least).min(bounds.greatest);
        Self::new(clamp(self.least), clamp(self.greatest))
    }

    pub(crate) fn magnitude(self) -> i128 {
        self.least.saturating_abs().max(self.greatest.saturating_abs())
    }

    /// Of a function that is monotonic in each operand.
    pub(crate) fn corners(self, other: Self, apply: impl Fn(i128, i128) -> i128) -> Self {
        let values = [self.least, self.greatest].map(|a| [other.least, other.greatest].map(|b| apply(a, b)));
        values
            .as_flattened()
            .iter()
            .fold(Self::new(i128::MAX, i128::MIN), |all, &value| all.join(Self::new(value, value)))
    }

    /// The answer, if the comparison gives the same for all values.
    pub(crate) fn decide(self, comparison: Comparison, other: Self) -> Option<bool> {
        let always = |comparison| match comparison {
            Comparison::Equal => self.single().is_some() && self == other,
            Comparison::NotEqual => self.greatest < other.least || other.greatest < self.least,
            Comparison::Less => self.greatest < other.least,
            Comparison::LessOrEqual => self.greatest <= other.least,
            Comparison::Greater => self.least > other.greatest,
            Comparison::GreaterOrEqual => self.least >= other.greatest,
        };
        [(comparison, true), (comparison.negated(), false)]
            .into_iter()
            .find(|&(test, _)| always(test))
            .map(|(_, answer)| answer)
    }

    /// What is left of it where the comparison holds.
    pub(crate) fn refine(self, comparison: Comparison, other: Self) -> Self {
        let Self { least, greatest } = self;
        let allowed = match comparison {
            Comparison::Equal => other,
            Comparison::NotEqual if other.single() == Some(least) => Self::new(least + 1, i128::MAX),
            Comparison::NotEqual if other.single() == Some(greatest) => Self::new(i128::MIN, greatest - 1),
            Comparison::NotEqual => self,
            Comparison::Less => Self::new(i128::MIN, other.greatest.saturating_sub(1)),
            Comparison::LessOrEqual => Self::new(i128::MIN, other.greatest),
            Comparison::Greater => Self::new(other.least.saturating_add(1), i128::MAX),
            Comparison::GreaterOrEqual => Self::new(other.least, i128::MAX),
        };
        allowed.clamp(self)
    }

    /// The least interval around it that bit operations cannot leave.
    fn bit_hull(self) -> Self {
        let mask = (1 << (128 - self.greatest.max(!self.least).max(0).leading_zeros())) - 1;
        Self::new(if self.least < 0 { !mask } else { 0 }, mask)
    }
}

/// `ty` is the first operand's type.
pub(crate) fn outcome(op: Op, ty: Scalar, operands: &[Interval]) -> Outcome {
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    if op == Op::Select {
        let exact = a.single().map_or(operands[1].join(b), |condition| operands[2 - condition as usize]);
        return Outcome { exact, can_fail: false };
    }
    let all = Interval::of(op.result(ty));
    if ty.is_float() || all == Interval::UNKNOWN {
        return Outcome { exact: all, can_fail: op.can_fail(ty) };
    }
    let counts = Interval::new(0, i128::from(ty.bits()) - 1);
    let unless_it_wraps = |exact: Interval| if exact.is_within(all) { exact } else { all };
    let exact = match op {
        Op::Add => a.corners(b, i128::saturating_add),
        Op::Subtract => a.corners(b, i128::saturating_sub),
        Op::Multiply => a.corners(b, i128::saturating_mul),
        Op::Negate => Interval::new(-a.greatest, -a.least),
        Op::Abs => Interval::new(a.least.max(-a.greatest).max(0), a.magnitude()),
        Op::Divide if b.least >= 0 => a.corners(b.clamp(Interval::new(1, i128::MAX)), |a, b| a / b),
        Op::Divide if b.greatest < 0 => a.corners(b, |a, b| a / b),
        Op::Divide => Interval::new(-a.magnitude(), a.magnitude()),
        Op::Remainder => {
            let most = (b.magnitude() - 1).max(0);
            Interval::new(a.least.clamp(-most, 0), a.greatest.clamp(0, most))
        }
        Op::Min => a.corners(b, i128::min),
        Op::Max => a.corners(b, i128::max),
        Op::Not => a.corners(a, |a, _| all.least + all.greatest - a),
        Op::And if a.least >= 0 || b.least >= 0 => {
            Interval::new(0, [a, b].iter().filter(|side| side.least >= 0).map(|side| side.greatest).min().unwrap_or(0))
        }
        Op::And | Op::Or | Op::Xor => a.join(b).bit_hull(),
        Op::ShiftLeft => unless_it_wraps(a.corners(b.clamp(counts), |a, count| a << count)),
        Op::ShiftRight => a.corners(b.clamp(counts), |a, count| a >> count),
        Op::WrappingAdd => unless_it_wraps(a.corners(b, i128::saturating_add)),
        Op::WrappingSubtract => unless_it_wraps(a.corners(b, i128::saturating_sub)),
        Op::WrappingMultiply => unless_it_wraps(a.corners(b, i128::saturating_mul)),
        Op::SaturatingAdd => a.corners(b, i128::saturating_add).clamp(all),
        Op::SaturatingSubtract => a.corners(b, i128::saturating_sub).clamp(all),
        Op::CountOnes | Op::LeadingZeros | Op::TrailingZeros => Interval::new(0, ty.bits().into()),
        Op::Compare(comparison) => {
            a.decide(comparison, b).map_or(all, |answer| Interval::exactly(Number::bool(answer)))
        }
        Op::Convert(_) => a,
        Op::Saturate(_) => a.clamp(all),
        Op::Wrap(_) => unless_it_wraps(a),
        float_only_op!() | Op::RotateLeft | Op::RotateRight | Op::Reinterpret(_) | Op::Select => all,
    };
    let can_fail = match op {
        Op::Divide => b.contains(0) || a.contains(ty.least()) && b.contains(-1),
        Op::Remainder => b.contains(0),
        Op::ShiftLeft | Op::ShiftRight => !b.is_within(counts),
        Op::Add | Op::Subtract | Op::Multiply | Op::Negate | Op::Abs | Op::Convert(_) | unchecked_op!() => {
            !exact.is_within(all)
        }
    };
    Outcome { exact, can_fail }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every pair of a few intervals, against the result of every pair of their values.
    #[test]
    fn outcomes_cover_what_operations_really_give() {
        use Op::*;
        let ops = [
            Add, Subtract, Multiply, Divide, Remainder, Negate, Abs, Min, Max, Not, And, Or, Xor, ShiftLeft, ShiftRight,
        ]
        .into_iter()
        .chain([WrappingAdd, WrappingSubtract, WrappingMultiply, SaturatingAdd, SaturatingSubtract, CountOnes])
        .chain([
            Compare(Comparison::Less),
            Compare(Comparison::Equal),
            Convert(Scalar::U8),
            Saturate(Scalar::U8),
            Wrap(Scalar::I8),
        ]);
        for (op, ty) in ops.flat_map(|op| [(op, Scalar::I8), (op, Scalar::U8)]) {
            let intervals = [(-128, -126), (-9, -2), (-2, 3), (0, 0), (0, 7), (1, 1), (5, 17), (124, 130), (253, 255)]
                .map(|(least, greatest)| Interval::new(least, greatest).clamp(Interval::of(ty)));
            for (a, b) in intervals.iter().flat_map(|&a| intervals.map(|b| (a, b))) {
                let Outcome { exact, can_fail } = outcome(op, ty, &[a, b]);
                for (x, y) in (a.least..=a.greatest).flat_map(|x| (b.least..=b.greatest).map(move |y| (x, y))) {
                    let result = op.evaluate(&[Number::wrapped(ty, x), Number::wrapped(ty, y)]);
                    let covered = result.map_or(can_fail, |value| exact.contains(value.as_integer()));
                    assert!(covered, "{op:?} of {x} and {y} as {ty:?} gave {result:?}, not {exact:?}");
                }
            }
        }
    }
}
