//! Choices. Each lane keeps the best of its own iterations and that iteration's number, and the block's end picks one lane.

use super::writer::integer;
use super::{Carry, Widener};
use crate::model::{Comparison, Number, Op, Scalar};
use crate::vector::kernel::{Choice, NodeId, Shape, identity, narrowest};
use crate::vector::plan::*;

pub(super) struct Chooser<'a> {
    choice: &'a Choice,
    /// The iteration that each lane has chosen, or -1.
    when: VariableId,
    /// For each variable: its value before the block, and what each lane has chosen for it, unless the iteration tells.
    variables: Vec<(Operand, Option<VariableId>)>,
}

fn extreme(order: Comparison) -> Op {
    if matches!(order, Comparison::Less | Comparison::LessOrEqual) { Op::Min } else { Op::Max }
}

impl<'a> Chooser<'a> {
    pub(super) fn start(this: &mut Widener<'a>, choice: &'a Choice) -> Self {
        let kernel = this.nodes.kernel;
        let mut keep = |(position, &(before, offer)): (usize, &(NodeId, NodeId))| {
            let (before, ty) = (this.before(before), narrowest(kernel[offer].ty, kernel[offer].range));
            let start = match choice.order.filter(|_| position == 0) {
                Some(_) if ty == kernel[offer].ty => before,
                Some(order) => Operand::Constant(identity(extreme(order), ty)),
                None if matches!(kernel[offer].shape, Shape::Strided(_)) => return (before, None),
                None => Operand::Constant(Number::from_bits(ty, 0)),
            };
            (before, Some(this.accumulator(this.out.ty(ty, true), start)))
        };
        let variables: Vec<_> = choice.offers.iter().enumerate().map(&mut keep).collect();
        // Masks are cheapest between lanes of one width.
        let bits = variables[0].1.map_or(32, |key| this.out.variables[key.0].ty.scalar.bits().max(16));
        let ty = Scalar::I64.with_bits(bits);
        Self { choice, when: this.accumulator(this.out.ty(ty, true), integer(ty, -1)), variables }
    }
}

impl Carry for Chooser<'_> {
    fn commit(&mut self, this: &mut Widener) {
        let (mut takes, when) = (this.active_within(self.choice.mask), this.out.get(self.when));
        let mut offered = vec![(self.when, when, this.iterations(this.out.scalar(when)))];
        for (&(_, kept), &(_, offer)) in self.variables.iter().zip(&self.choice.offers) {
            let Some(kept) = kept else { continue };
            let old = this.out.get(kept);
            offered.push((kept, old, this.vector(offer, this.out.scalar(old))));
        }
        let out = &mut this.out;
        if let Some(order) = self.choice.order {
            let (_, old, new) = offered[1];
            let mut is_better = out.op(Op::Compare(order), &[new, old]);
            if out.scalar(old) != out.scalar(self.variables[0].0) {
                // These lanes are too narrow to have started with the key itself.
                let is_first = out.is(when, Comparison::Less, 0);
                is_better = out.op(Op::Or, &[is_better, is_first]);
            }
            takes = out.op(Op::And, &[is_better, takes]);
        }
        for (kept, old, new) in offered {
            let value = out.op(Op::Select, &[takes, new, old]);
            out.steps.push(Step::Set(kept, value));
        }
    }

    fn finish(&mut self, this: &mut Widener) {
        let (kernel, out, mut latest) = (this.nodes.kernel, &mut this.out, Op::Max);
        let (when, mut beats) = (out.get(self.when), integer(Scalar::Bool, 1));
        let (ty, mut rivals) = (out.scalar(when), when);
        if let (Some(order), (before, Some(keys))) = (self.choice.order, self.variables[0]) {
            let keys = out.get(keys);
            let best = if out.scalar(keys).is_float() {
                out.define(out.scalar(keys), false, Expr::Best(extreme(order), keys))
            } else {
                out.reduce(extreme(order), keys)
            };
            let (all, best) = (out.splat(best), out.resize(best, out.scalar(before)));
            let is_best = out.op(Op::Compare(Comparison::Equal), &[keys, all]);
            beats = out.op(Op::Compare(order), &[best, before]);
            rivals = out.op(Op::Select, &[is_best, when, integer(ty, -1)]);
            // Of equal keys, a strict comparison keeps the first. As an unsigned number, -1 comes after all.
            if matches!(order, Comparison::Less | Comparison::Greater) {
                (rivals, latest) = (out.unsigned(rivals), Op::Min);
            }
        }
        let winner = out.reduce(latest, rivals);
        let winner = out.resize(winner, ty);
        let (all, is_found) = (out.splat(winner), out.is(winner, Comparison::GreaterOrEqual, 0));
        let (is_winner, is_found) =
            (out.op(Op::Compare(Comparison::Equal), &[when, all]), out.op(Op::And, &[is_found, beats]));
        for (&(before, kept), &(variable, offer)) in self.variables.iter().zip(&self.choice.offers) {
            let value = match (kept, kernel[offer].shape) {
                (Some(kept), _) => this.only_lane(kept, is_winner),
                (None, Shape::Strided(stride)) => this.advanced(offer, stride, winner),
                (None, shape) => unreachable!("a value that is {shape:?} is kept"),
            };
            let value = this.out.resize(value, kernel[offer].ty);
            let value = this.out.op(Op::Select, &[is_found, value, before]);
            this.assign(variable, value);
        }
    }
}

impl Widener<'_> {
    /// What a variable holds in the one lane of a mask.
    fn only_lane(&mut self, variable: VariableId, mask: Operand) -> Operand {
        let (mut lanes, out) = (self.out.variables[variable.0].ty.scalar, &mut self.out);
        let (ty, mut value) = (lanes, out.get(variable));
        if ty.is_float() {
            lanes = Scalar::unsigned(ty.bits());
            value = out.op(Op::Reinterpret(lanes), &[value]);
        }
        let value = out.op(Op::Select, &[mask, value, integer(lanes, 0)]);
        let value = out.reduce(Op::Or, value);
        if ty.is_float() { out.op(Op::Reinterpret(ty), &[value]) } else { value }
    }
}
