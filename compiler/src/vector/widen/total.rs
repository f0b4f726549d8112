//! Reductions of integers. Each lane has an accumulator during a block, which changes the order of the operations. So a
//! checked sum needs guards and flags which show that adding in order could not have overflowed.

use super::operation::Flag;
use super::sum::Sum;
use super::writer::integer;
use super::{Carry, Widener};
use crate::model::{Comparison, Op, Scalar};
use crate::vector::Vectors;
use crate::vector::kernel::{Packing, Reduction, Shape, identity, narrowest};
use crate::vector::plan::*;

pub(super) struct Total<'a> {
    index: usize,
    reduction: &'a Reduction,
    before: Operand,
    /// A power of two that the size of each term must stay below, unless the terms' ranges suffice.
    limit: Option<Operand>,
    so_far: Option<Accumulator>,
}

enum Accumulator {
    Sum(Sum),
    Lanes(VariableId),
    Scalar(VariableId),
}

impl<'a> Total<'a> {
    /// Guards that a whole block cannot take the total past its type's limits.
    pub(super) fn guard(this: &mut Widener<'a>, index: usize) -> Self {
        let (kernel, reduction) = (this.nodes.kernel, &this.nodes.kernel.reductions[index]);
        let (ty, before, count) = (kernel[reduction.total].ty, this.before(reduction.total), this.count(Input::Count));
        let (out, reach, subject) = (&mut this.out, kernel.reach(reduction), Subject::Headroom(index));
        let count = out.resize(count, Scalar::U64);
        // For each way that the total can move: how far one iteration can take it, and how far it may go.
        let mut ways = Vec::new();
        for (reach, is_up) in
            [(reach.greatest, true), (-reach.least, false)].into_iter().filter(|(reach, _)| *reach > 0)
        {
            let sides = if is_up { [integer(ty, ty.greatest()), before] } else { [before, integer(ty, ty.least())] };
            let room = out.op(Op::WrappingSubtract, &sides);
            let room = out.unsigned(room);
            ways.push((reach, out.resize(room, Scalar::U64)));
        }
        let mut limit = None;
        if kernel.has_small_terms(reduction) {
            for (reach, room) in ways {
                let farthest = out.with(Op::WrappingMultiply, count, reach);
                out.guard(Test::Compare(Comparison::LessOrEqual, farthest, room), subject);
            }
        } else if let Some(room) = ways.into_iter().map(|(_, room)| room).reduce(|a, b| out.op(Op::Min, &[a, b])) {
            // Shifts stand in for a division of the room by the number of terms.
            let terms = out.with(Op::WrappingMultiply, count, reduction.terms.len() as i128);
            let terms = out.with(Op::WrappingSubtract, terms, 1);
            let zeros = out.op(Op::LeadingZeros, &[terms]);
            let logarithm = out.op(Op::WrappingSubtract, &[integer(Scalar::I64, 64), zeros]);
            let each = out.op(Op::ShiftRight, &[room, logarithm]);
            out.guard(Test::Compare(Comparison::NotEqual, each, integer(Scalar::U64, 0)), subject);
            let zeros = out.op(Op::LeadingZeros, &[each]);
            let power = out.op(Op::ShiftRight, &[integer(Scalar::U64, 1 << 63), zeros]);
            limit = Some(out.resize(power, ty));
        }
        Self { index, reduction, before, limit, so_far: None }
    }

    /// The bits of one vector, each in its place.
    fn bits(&self, this: &mut Widener, Packing { count, top }: Packing) -> Operand {
        let (kernel, lanes) = (this.nodes.kernel, i128::from(this.schedule.lanes));
        let set = this.active_within(Some(self.reduction.contribution));
        let (out, count, descends) = (&mut this.out, this.nodes.get(count), kernel[count].shape == Shape::Strided(-1));
        let (count, is_reversed) = (out.resize(count, Scalar::U64), descends || top.is_some());
        let mut bits = out.define(Scalar::U64, false, Expr::Bits { mask: set, is_reversed });
        if is_reversed {
            // Lane 0 goes to the highest bit, and from there down to its place.
            bits = out.with(Op::ShiftLeft, bits, 64 - lanes);
            bits = out.with(Op::ShiftRight, bits, top.map_or(0, |top| 63 - top).into());
        }
        let count = if descends { out.op(Op::WrappingSubtract, &[integer(Scalar::U64, 63), count]) } else { count };
        // Where a count is out of range no bit is set, unless a flag is raised too.
        let (distance, back) = (out.with(Op::Min, count, 63), out.negate(count));
        let [forward, backward] =
            if is_reversed { [Op::ShiftRight, Op::ShiftLeft] } else { [Op::ShiftLeft, Op::ShiftRight] };
        let back = out.with(Op::Min, back, 63);
        let is_before = out.is(count, Comparison::Greater, i64::MAX.into());
        let sides = [is_before, out.op(backward, &[bits, back]), out.op(forward, &[bits, distance])];
        let placed = out.op(Op::Select, &sides);
        out.resize(placed, kernel[self.reduction.total].ty)
    }
}

impl Carry for Total<'_> {
    fn compute(&mut self, this: &mut Widener) {
        let Some(limit) = self.limit else { return };
        for &(term, _) in &self.reduction.terms {
            let node = &this.nodes.kernel[term];
            let (mut lanes, mut span) = (this.vector(term, node.ty), limit);
            if node.range.least < 0 {
                let lifted = this.out.splat(limit);
                (lanes, span) =
                    (this.out.op(Op::WrappingAdd, &[lanes, lifted]), this.out.op(Op::WrappingAdd, &[limit, limit]));
            }
            let bits = Some(this.out.negate(span));
            this.raise(Flag { lanes, bits }, Subject::Term(self.index, term));
        }
    }

    fn commit(&mut self, this: &mut Widener) {
        let (kernel, Reduction { op, contribution, total, packing, .. }) = (this.nodes.kernel, self.reduction);
        let (op, ty) = (*op, kernel[*total].ty);
        let (variable, added) = match packing {
            Some(packing) => {
                let variable = this.accumulator(this.out.ty(ty, false), integer(ty, 0));
                self.so_far = Some(Accumulator::Scalar(variable));
                (variable, self.bits(this, *packing))
            }
            None if op == Op::WrappingAdd => {
                let addend = this.addend(*contribution);
                let sum = Sum::add(this, addend, ty);
                this.out.variables[sum.variable.0].merge = Some(op);
                self.so_far = Some(Accumulator::Sum(sum));
                return;
            }
            None => {
                let ty = narrowest(ty, kernel[*contribution].range);
                let has_lanes = this.candidate.processor.vectors != Vectors::Loops;
                let variable = this.accumulator(this.out.ty(ty, has_lanes), Operand::Constant(identity(op, ty)));
                self.so_far =
                    Some(if has_lanes { Accumulator::Lanes(variable) } else { Accumulator::Scalar(variable) });
                let added = this.vector(*contribution, ty);
                let added = this.where_active(added, identity(op, ty));
                (variable, if has_lanes { added } else { this.out.reduce(op, added) })
            }
        };
        this.out.variables[variable.0].merge = Some(op);
        this.out.combine(variable, op, added);
    }

    fn finish(&mut self, this: &mut Widener) {
        let (op, total) = (self.reduction.op, self.reduction.total);
        let all = match self.so_far.as_ref().expect("a vector was committed") {
            Accumulator::Sum(sum) => sum.total(this),
            Accumulator::Lanes(lanes) => {
                let lanes = this.out.get(*lanes);
                this.out.reduce(op, lanes)
            }
            Accumulator::Scalar(so_far) => this.out.get(*so_far),
        };
        let all = this.out.resize(all, this.nodes.kernel[total].ty);
        let value = this.out.op(op, &[self.before, all]);
        this.assign(total, value);
    }
}
