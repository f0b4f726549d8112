//! The accumulators that pass from one vector to the next: reductions, recurrences and final values.

use super::Widener;
use super::operation::Flag;
use super::writer::integer;
use crate::model::{Comparison, Number, Op, Scalar};
use crate::passes::interval::Interval;
use crate::vector::kernel::{Kind, NodeId, Reduction, Shape, identity, narrowest};
use crate::vector::plan::*;
use crate::vector::schedule::Tail;

/// A reduction. It has one accumulator a lane during a block, which changes the order of its operations. So a checked
/// sum needs guards and flags which show that adding in order could not have overflowed.
pub(super) struct Total<'a> {
    index: usize,
    reduction: &'a Reduction,
    before: Operand,
    /// A power of two that the size of each term must stay below, unless the terms' ranges suffice.
    limit: Option<Operand>,
    lanes: Option<VariableId>,
}

impl<'a> Total<'a> {
    /// Guards that a whole block cannot take the total past its type's limits.
    pub(super) fn guard(this: &mut Widener<'a>, index: usize) -> Self {
        let (kernel, reduction) = (this.nodes.kernel, &this.nodes.kernel.reductions[index]);
        this.evaluate(reduction.total, integer(Scalar::I64, 0));
        let (ty, before, count) =
            (kernel[reduction.total].ty, this.nodes.get(reduction.total), this.count(Input::Count));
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
        Self { index, reduction, before, limit, lanes: None }
    }

    /// The narrowest type for what this many iterations contribute together.
    fn type_for(&self, this: &Widener, iterations: i128) -> Scalar {
        let (kernel, reduction) = (this.nodes.kernel, self.reduction);
        let times = if reduction.op == Op::WrappingAdd { Interval::new(0, iterations) } else { Interval::new(1, 1) };
        narrowest(kernel[reduction.total].ty, kernel[reduction.contribution].range.corners(times, i128::saturating_mul))
    }

    pub(super) fn start(&mut self, this: &mut Widener) {
        let ty = self.type_for(this, i128::from(this.schedule.max_block / this.schedule.lanes) + 1);
        self.lanes = Some(this.out.accumulator(Operand::Constant(identity(self.reduction.op, ty))));
    }

    pub(super) fn flag_large_terms(&self, this: &mut Widener) {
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

    pub(super) fn update(&self, this: &mut Widener) {
        let (variable, op) = (self.lanes.expect("it was started"), self.reduction.op);
        let so_far = this.out.get(variable);
        let ty = this.out.scalar(so_far);
        let added = this.vector(self.reduction.contribution, ty);
        let added = this.where_active(added, identity(op, ty));
        let sum = this.out.op(op, &[so_far, added]);
        this.out.steps.push(Step::Set(variable, sum));
    }

    /// Folds the lanes into the total.
    pub(super) fn finish(&self, this: &mut Widener) {
        let (op, total) = (self.reduction.op, &this.nodes.kernel[self.reduction.total]);
        let whole = self.type_for(this, i128::from(this.schedule.max_block + 2 * this.schedule.lanes));
        let lanes = this.out.get(self.lanes.expect("it was started"));
        let lanes = this.out.resize(lanes, whole);
        let all = this.out.define(whole, false, Expr::Reduce(op, lanes));
        let all = this.out.resize(all, total.ty);
        let value = this.out.op(op, &[self.before, all]);
        this.out.steps.push(if let Kind::Load(location) = &total.kind {
            Step::Write(this.place(location), value)
        } else if let Kind::Outer(local) = total.kind {
            Step::Assign(local, value)
        } else {
            unreachable!("{:?} holds no total", total.kind)
        });
    }
}

/// Lanes that the latest vector computed, kept for the next vector or for after the block.
#[derive(Clone, Copy)]
pub(super) struct Kept {
    node: NodeId,
    purpose: Purpose,
    lanes: VariableId,
    ty: Scalar,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// The node is a final value that is not strided, and is itself kept.
    Final,
    /// The node is a [`Kind::Previous`] of this value, which is kept.
    Previous(NodeId),
    /// The node is a [`Kind::Running`] with this step. The total so far is kept, in every lane.
    Running(NodeId),
}

impl Kept {
    pub(super) fn start_all(this: &mut Widener) -> Vec<Self> {
        let kernel = this.nodes.kernel;
        let finals = kernel.finals.iter().filter(|&&(_, node)| !matches!(kernel[node].shape, Shape::Strided(_)));
        let mut wanted: Vec<_> = finals.map(|&(_, node)| (node, Purpose::Final, None)).collect();
        for node in kernel.ids().filter(|&node| kernel[node].is_live) {
            if let Kind::Previous { start, value } = kernel[node].kind {
                wanted.push((node, Purpose::Previous(value), Some(start)));
            } else if let Kind::Running { start, step } = kernel[node].kind {
                wanted.push((node, Purpose::Running(step), Some(start)));
            }
        }
        let start = |(node, purpose, start): (NodeId, _, Option<NodeId>)| {
            let ty = narrowest(kernel[node].ty, kernel[node].range);
            let start = start.map_or(Operand::Constant(Number::from_bits(ty, 0)), |start| {
                this.out.resize(this.nodes.get(start), ty)
            });
            Self { node, purpose, lanes: this.out.accumulator(start), ty }
        };
        wanted.into_iter().map(start).collect()
    }

    pub(super) fn update(&self, this: &mut Widener) {
        let kept = match self.purpose {
            Purpose::Final => this.vector(self.node, self.ty),
            Purpose::Previous(value) => this.vector(value, self.ty),
            Purpose::Running(step) => {
                let [sums, _] = this.partial_sums(step);
                let all = this.last_lane(sums);
                let all = this.out.resize(all, self.ty);
                let operands = [this.out.get(self.lanes), this.out.splat(all)];
                this.out.op(Op::WrappingAdd, &operands)
            }
        };
        this.out.steps.push(Step::Set(self.lanes, kept));
    }

    /// The lanes of a [`Kind::Previous`] or a [`Kind::Running`].
    pub(super) fn recurrence(this: &mut Widener, node: NodeId) -> Operand {
        let kept =
            *this.kept.iter().find(|it| it.node == node && it.purpose != Purpose::Final).expect("it was started");
        let before = this.out.get(kept.lanes);
        match kept.purpose {
            Purpose::Running(step) => {
                let sums_and_steps = this.partial_sums(step);
                let earlier = this.out.op(Op::WrappingSubtract, &sums_and_steps);
                let earlier = this.out.resize(earlier, kept.ty);
                this.out.op(Op::WrappingAdd, &[before, earlier])
            }
            Purpose::Previous(value) if this.schedule.lanes > 1 => {
                let now = this.vector(value, kept.ty);
                let previous = this.out.define(kept.ty, true, Expr::Slide(before, now));
                let Some(active) = this.active().filter(|_| this.schedule.tail == Tail::Shifted) else {
                    return previous;
                };
                // The first lane that counts may not be the first.
                let follows_active = this.out.define(Scalar::Bool, true, Expr::Slide(integer(Scalar::Bool, 1), active));
                let last = this.last_lane(before);
                let last = this.out.splat(last);
                this.out.op(Op::Select, &[follows_active, previous, last])
            }
            Purpose::Previous(_) | Purpose::Final => before,
        }
    }
}

impl Widener<'_> {
    fn where_active(&mut self, lanes: Operand, otherwise: Number) -> Operand {
        self.active().map_or(lanes, |active| self.out.op(Op::Select, &[active, lanes, Operand::Constant(otherwise)]))
    }

    fn last_lane(&mut self, lanes: Operand) -> Operand {
        let last = integer(self.candidate.processor.word(), i128::from(self.schedule.lanes) - 1);
        self.out.define(self.out.scalar(lanes), false, Expr::Lane(lanes, last))
    }

    /// The sum of the steps up to and with each lane, and those steps, in lanes that are just wide enough.
    fn partial_sums(&mut self, step: NodeId) -> [Operand; 2] {
        let node = &self.nodes.kernel[step];
        let ty =
            narrowest(node.ty, node.range.corners(Interval::new(0, self.schedule.lanes.into()), i128::saturating_mul));
        let steps = self.vector(step, ty);
        let steps = self.where_active(steps, Number::wrapped(ty, 0));
        [self.out.define(ty, true, Expr::Scan(steps)), steps]
    }

    /// Gives each live local what the last iteration that was done left in it.
    pub(super) fn assign_finals(&mut self) {
        let (kernel, done) = (self.nodes.kernel, self.count(Input::Done));
        let last = self.out.with(Op::WrappingSubtract, done, 1);
        for &(local, node) in &kernel.finals {
            let value = if let Shape::Strided(stride) = kernel[node].shape {
                self.advanced(node, stride, last)
            } else {
                let kept = *self
                    .kept
                    .iter()
                    .find(|it| it.node == node && it.purpose == Purpose::Final)
                    .expect("it was started");
                let lanes = self.out.get(kept.lanes);
                let value = if self.schedule.tail == Tail::Masked {
                    let lane = self.out.with(Op::And, last, i128::from(self.schedule.lanes) - 1);
                    self.out.define(kept.ty, false, Expr::Lane(lanes, lane))
                } else {
                    self.last_lane(lanes)
                };
                self.out.resize(value, kernel[node].ty)
            };
            self.out.steps.push(Step::Assign(local, value));
        }
    }
}
