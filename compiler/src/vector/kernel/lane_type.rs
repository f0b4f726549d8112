//! How narrow each operation's lanes can be. Bytes that are added as `int`s, for one, are added in 16 bits.

use super::*;
use crate::model::float_only_op;

/// The narrowest type that holds the range, which is within that of `ty`.
pub(crate) fn narrowest(ty: Scalar, range: Interval) -> Scalar {
    use Scalar::*;
    let fits = |lane: &Scalar| ty.is_integer() && lane.bits() < ty.bits() && range.is_within(Interval::of(*lane));
    [U8, I8, I16, U16, I32, U32].into_iter().find(fits).unwrap_or(ty)
}

impl Kernel {
    /// The type of the lanes that hold a range of a `ty`.
    pub(crate) fn lanes_for(&self, ty: Scalar, range: Interval) -> Scalar {
        let narrow = narrowest(ty, range);
        if narrow.bits() >= self.least_bits.min(ty.bits()) {
            narrow
        } else if self.least_bits >= ty.bits() {
            ty
        } else {
            Scalar::I64.with_bits(self.least_bits)
        }
    }

    /// Chooses [`Kernel::least_bits`], once the ranges are known.
    pub(super) fn even_lanes(&mut self) {
        let mut widest = 0;
        each_item(&self.body, &mut |item| {
            let Item::Inner(inner) = item else { return };
            each_item(if inner.is_masked { &inner.body } else { &[] }, &mut |item| {
                if let Item::Node(id) = *item
                    && matches!(self[id], Node { kind: Kind::Op(Op::Compare(_), _), shape: Shape::Varying, .. })
                {
                    widest = widest.max(lane_type(self, &self[id]).bits());
                }
            });
        });
        self.least_bits = widest;
    }
}

/// The type that an operation is done in.
pub(crate) fn lane_type(kernel: &Kernel, node: &Node) -> Scalar {
    let (op, operands) = match &node.kind {
        Kind::Op(op, operands) => (op, operands),
        Kind::Previous { .. } | Kind::Running { .. } | Kind::Lookup(_) => return narrowest(node.ty, node.range),
        Kind::Constant(_) | Kind::Outer(_) | Kind::Iteration | Kind::Length(_) | Kind::Load(_) | Kind::Looped => {
            return node.ty;
        }
    };
    let (first, last) = (&kernel[operands[usize::from(*op == Op::Select)]], &kernel[operands[operands.len() - 1]]);
    let ty = first.ty;
    if !ty.is_integer() {
        return ty;
    }
    let spanning =
        |ranges: &[Interval]| kernel.lanes_for(ty, ranges.iter().fold(ranges[0], |all, &range| all.join(range)));
    let longest_shift =
        || Interval::new(0, 1 << last.range.clamp(Interval::new(0, i128::from(ty.bits()) - 1)).greatest);
    match op {
        Op::Convert(_) | Op::Saturate(_) => spanning(&[first.range]),
        Op::Compare(_) | Op::Min | Op::Max => match narrow_side(kernel, node) {
            Some(side) => spanning(&[[first, last][side].range]),
            None => spanning(&[first.range, last.range]),
        },
        Op::Divide | Op::Remainder | Op::Abs => spanning(&[first.range, last.range, node.range]),
        Op::ShiftRight => spanning(&[first.range, longest_shift()]),
        Op::ShiftLeft => spanning(&[node.range, longest_shift()]),
        _ if node.is_checked => ty,
        // The low bits of these results need only the low bits of their operands.
        Op::Add | Op::Subtract | Op::Multiply | Op::Negate | Op::Not | Op::And | Op::Or | Op::Xor | Op::Select => {
            spanning(&[node.range])
        }
        Op::WrappingAdd | Op::WrappingSubtract | Op::WrappingMultiply => spanning(&[node.range]),
        Op::Wrap(to) => narrowest(*to, node.range),
        Op::RotateLeft
        | Op::RotateRight
        | Op::SaturatingAdd
        | Op::SaturatingSubtract
        | Op::CountOnes
        | Op::LeadingZeros
        | Op::TrailingZeros
        | Op::Reinterpret(_)
        | float_only_op!() => ty,
    }
}

/// The side of a comparison that sets the type of its lanes, where the other is uniform and would need wider ones.
pub(crate) fn narrow_side(kernel: &Kernel, node: &Node) -> Option<usize> {
    let Kind::Op(Op::Compare(_), sides) = &node.kind else { return None };
    let side = sides.iter().position(|&side| kernel[side].shape != UNIFORM)?;
    let (this, other) = (&kernel[sides[side]], &kernel[sides[1 - side]]);
    let [own, both] = [this.range, this.range.join(other.range)].map(|range| kernel.lanes_for(this.ty, range));
    (other.shape == UNIFORM && own.bits() < both.bits()).then_some(side)
}

/// The constant divisor of a division too wide for vectors, if its operands are small enough to be done exactly in floats.
pub(crate) fn divisor_for_floats(kernel: &Kernel, node: &Node) -> Option<i128> {
    const MOST: i128 = 1 << 50;
    let Kind::Op(Op::Divide | Op::Remainder, operands) = &node.kind else { return None };
    let Kind::Constant(divisor) = kernel[operands[1]].kind else { return None };
    let is_wide = node.ty.is_integer() && lane_type(kernel, node).bits() == 64;
    let divisor = is_wide.then(|| divisor.as_integer())?;
    ((3..MOST / 2).contains(&divisor) && divisor.count_ones() > 1 && kernel[operands[0]].range.magnitude() <= MOST)
        .then_some(divisor)
}
