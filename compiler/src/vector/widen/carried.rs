//! The lanes that pass from one vector to the next, for recurrences and final values.

use super::Widener;
use super::writer::integer;
use crate::model::{Number, Op, Scalar};
use crate::passes::interval::Interval;
use crate::vector::Vectors;
use crate::vector::kernel::{Kind, NodeId, Shape, identity, narrowest};
use crate::vector::plan::*;
use crate::vector::schedule::Tail;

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
    /// The node is a [`Kind::Running`] with this step. The total so far is kept, in every lane, and as a key if it is a float.
    Running(Op, NodeId),
}

impl Kept {
    pub(super) fn start_all(this: &mut Widener) -> Vec<Self> {
        let kernel = this.nodes.kernel;
        let finals = kernel.finals.iter().filter(|&&(_, node)| !matches!(kernel[node].shape, Shape::Strided(_)));
        let mut wanted: Vec<_> = finals.map(|&(_, node)| (node, Purpose::Final, None)).collect();
        for node in kernel.ids().filter(|&node| kernel[node].is_live) {
            if let Kind::Previous { start, value } = kernel[node].kind {
                wanted.push((node, Purpose::Previous(value), Some(start)));
            } else if let Kind::Running { op, start, step } = kernel[node].kind {
                wanted.push((node, Purpose::Running(op, step), Some(start)));
            }
        }
        let start = |(node, purpose, start): (NodeId, _, Option<NodeId>)| {
            let ty = narrowest(kernel[node].ty, kernel[node].range);
            let start = start.map_or(Operand::Constant(Number::from_bits(ty, 0)), |start| {
                this.out.resize(this.nodes.get(start), ty)
            });
            let start = if let Purpose::Running(op, _) = purpose { this.key(op, start) } else { start };
            let ty = this.out.scalar(start);
            let is_scalar = this.is_for_rustc() && matches!(purpose, Purpose::Running(..));
            Self { node, purpose, lanes: this.accumulator(this.out.ty(ty, !is_scalar), start), ty }
        };
        wanted.into_iter().map(start).collect()
    }

    pub(super) fn update(&self, this: &mut Widener) {
        let kept = match self.purpose {
            Purpose::Final => this.vector(self.node, self.ty),
            Purpose::Previous(value) => this.vector(value, self.ty),
            Purpose::Running(op, step) => {
                let [sums, _] = self.partial_sums(this, op, step);
                let all = this.last_lane(sums);
                let all = this.out.resize(all, self.ty);
                let operands = [this.out.get(self.lanes), if this.is_for_rustc() { all } else { this.out.splat(all) }];
                this.out.op(op, &operands)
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
            Purpose::Running(op @ Op::WrappingAdd, step) => {
                let sums_and_steps = kept.partial_sums(this, op, step);
                let earlier = this.out.op(Op::WrappingSubtract, &sums_and_steps);
                let earlier = this.out.resize(earlier, kept.ty);
                this.out.op(Op::WrappingAdd, &[before, earlier])
            }
            Purpose::Running(op, step) => {
                let totals = kept.with_own_step(this, op, step);
                let earlier = this.out.define(kept.ty, true, Expr::Slide(before, totals));
                this.unkey(earlier, this.nodes.kernel[node].ty)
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

    /// The total of the steps up to and with each lane, and those steps. A sum's are in lanes that are just wide enough.
    fn partial_sums(&self, this: &mut Widener, op: Op, step: NodeId) -> [Operand; 2] {
        let (node, times) = (&this.nodes.kernel[step], Interval::new(0, this.schedule.lanes.into()));
        let is_sum = op == Op::WrappingAdd;
        let ty = if is_sum { narrowest(node.ty, node.range.corners(times, i128::saturating_mul)) } else { self.ty };
        let steps = this.vector(step, if node.ty.is_float() { node.ty } else { ty });
        let steps = this.key(op, steps);
        let steps = this.where_active(steps, identity(op, ty));
        [this.out.define(ty, true, Expr::Scan(op, steps)), steps]
    }

    fn with_own_step(&self, this: &mut Widener, op: Op, step: NodeId) -> Operand {
        let [sums, _] = self.partial_sums(this, op, step);
        let operands = [this.out.get(self.lanes), this.out.resize(sums, self.ty)];
        this.out.op(op, &operands)
    }

    /// The lanes of a node that combines a running `min` or `max` with its own step, which the scan has done already.
    pub(super) fn running_extreme(this: &mut Widener, node: NodeId) -> Option<Operand> {
        let Kind::Op(op @ (Op::Min | Op::Max), sides) = &this.nodes.kernel[node].kind else { return None };
        let is_it =
            |kept: &Self, [total, step]: [NodeId; 2]| kept.node == total && kept.purpose == Purpose::Running(*op, step);
        let mut orders = [[sides[0], sides[1]], [sides[1], sides[0]]].into_iter();
        let (kept, step) =
            orders.find_map(|sides| Some((*this.kept.iter().find(|kept| is_it(kept, sides))?, sides[1])))?;
        let totals = kept.with_own_step(this, *op, step);
        Some(this.unkey(totals, this.nodes.kernel[node].ty))
    }
}

impl Widener<'_> {
    /// Whether the lanes become a loop, in which a vector variable is memory and only a scalar stays in a register.
    pub(super) fn is_for_rustc(&self) -> bool {
        self.candidate.processor.vectors == Vectors::Loops
    }

    /// For a float, an integer in the same order. A NaN gets the one that `op` ignores.
    pub(super) fn key(&mut self, op: Op, value: Operand) -> Operand {
        let (ty, out) = (self.out.scalar(value), &mut self.out);
        if !ty.is_float() {
            return value;
        }
        let (bits, is_nan) =
            (out.op(Op::Reinterpret(Scalar::I64.with_bits(ty.bits())), &[value]), out.op(Op::IsNan, &[value]));
        let ordered = self.turn_negatives(bits);
        self.out.op(Op::Select, &[is_nan, Operand::Constant(identity(op, self.out.scalar(bits))), ordered])
    }

    pub(super) fn unkey(&mut self, key: Operand, ty: Scalar) -> Operand {
        if !ty.is_float() {
            return key;
        }
        let bits = self.turn_negatives(key);
        self.out.op(Op::Reinterpret(ty), &[bits])
    }

    /// Reverses the order of the negative numbers.
    fn turn_negatives(&mut self, bits: Operand) -> Operand {
        let ty = self.out.scalar(bits);
        let signs = self.out.with(Op::ShiftRight, bits, i128::from(ty.bits()) - 1);
        let flips = self.out.with(Op::And, signs, ty.greatest());
        self.out.op(Op::Xor, &[bits, flips])
    }

    pub(super) fn where_active(&mut self, lanes: Operand, otherwise: Number) -> Operand {
        self.active().map_or(lanes, |active| self.out.op(Op::Select, &[active, lanes, Operand::Constant(otherwise)]))
    }

    fn last_lane(&mut self, lanes: Operand) -> Operand {
        let last = integer(self.candidate.processor.word(), i128::from(self.schedule.lanes) - 1);
        self.out.define(self.out.scalar(lanes), false, Expr::Lane(lanes, last))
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
