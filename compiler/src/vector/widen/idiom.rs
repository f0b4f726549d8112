//! Operations that ranges allow to be done in a cheaper way than their own.

use super::Widener;
use super::carried::Kept;
use super::operation::Flag;
use super::writer::integer;
use crate::model::{Comparison, Op, Scalar};
use crate::passes::interval::Interval;
use crate::vector::Vectors;
use crate::vector::kernel::{Kind, NodeId, lane_type, narrow_side};
use crate::vector::plan::{Expr, Operand, Subject};

impl Widener<'_> {
    /// The lanes of a varying node, if it has an idiom.
    pub(super) fn idiom(&mut self, id: NodeId) -> Option<Operand> {
        let node = &self.nodes.kernel[id];
        let answer = node.range.single().filter(|_| node.ty == Scalar::Bool && matches!(node.kind, Kind::Op(..)));
        answer
            .map(|answer| integer(Scalar::Bool, answer))
            .or_else(|| self.narrow_comparison(id))
            .or_else(|| self.forwarder.filter(|_| node.kind.source().is_none()).and_then(|it| it.lanes(self, id)))
            .or_else(|| Kept::running_extreme(self, id))
            .or_else(|| self.rounded_product(id))
    }

    /// `(a * b + 0x4000) >> 15`, which multiplies two fractions of 16 bits.
    fn rounded_product(&mut self, id: NodeId) -> Option<Operand> {
        let kernel = self.nodes.kernel;
        let sides = |node: NodeId, wanted| {
            let Kind::Op(op, sides) = &kernel[node].kind else { return None };
            (*op == wanted && !kernel[node].is_checked && kernel[node].ty.is_integer()).then(|| [sides[0], sides[1]])
        };
        let is = |node: NodeId, value| kernel[node].range.single() == Some(value);
        let [sum, _] = sides(id, Op::ShiftRight).filter(|&[_, count]| is(count, 15))?;
        let [a, b] = sides(sum, Op::Add)?;
        let (product, _) = [(a, b), (b, a)].into_iter().find(|&(_, half)| is(half, 0x4000))?;
        let factors = sides(product, Op::Multiply)?;
        let vectors = self.candidate.processor.vectors;
        let is_short = factors.iter().all(|&factor| kernel[factor].range.is_within(Interval::of(Scalar::I16)));
        (is_short && self.schedule.lanes >= 8 && vectors.shuffle().is_some() && vectors != Vectors::Loops)
            .then_some(())?;
        let factors = factors.map(|factor| self.vector(factor, Scalar::I16));
        if !kernel[id].range.is_within(Interval::of(Scalar::I16)) {
            // Only the square of the least value does not fit.
            let greater = self.out.op(Op::Max, &factors);
            let lanes = self.out.is(greater, Comparison::Equal, i16::MIN.into());
            self.raise(Flag { lanes, bits: None }, Subject::Exactness(id));
        }
        Some(self.out.define(Scalar::I16, true, Expr::RoundedProduct(factors[0], factors[1])))
    }

    /// Compares narrow lanes with a wide uniform value. Where that does not fit the lanes, all have the same answer.
    fn narrow_comparison(&mut self, id: NodeId) -> Option<Operand> {
        let (kernel, node) = (self.nodes.kernel, &self.nodes.kernel[id]);
        let (side, Kind::Op(Op::Compare(comparison), sides)) = (narrow_side(kernel, node)?, &node.kind) else {
            return None;
        };
        let comparison = if side == 0 { *comparison } else { comparison.mirrored() };
        let (ty, wide) = (lane_type(kernel, node), self.nodes.get(sides[1 - side]));
        let (lanes, out) = (self.vector(sides[side], ty), &mut self.out);
        let fits = Interval::of(ty).clamp(Interval::of(out.scalar(wide)));
        let clamped = out.with(Op::Max, wide, fits.least);
        let clamped = out.with(Op::Min, clamped, fits.greatest);
        let narrow = out.resize(clamped, ty);
        let narrow = out.splat(narrow);
        let answers = out.op(Op::Compare(comparison), &[lanes, narrow]);
        // Clamping can turn a strict comparison false where it should hold, and any other one true where it should not.
        let is_strict = matches!(comparison, Comparison::Less | Comparison::Greater | Comparison::NotEqual);
        let correction = out.op(Op::Compare(comparison), &[clamped, wide]);
        let correction = out.splat(correction);
        Some(out.op(if is_strict { Op::Or } else { Op::And }, &[answers, correction]))
    }
}
