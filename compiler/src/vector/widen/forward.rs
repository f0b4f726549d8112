//! A load that is served by what the vector before stored.

use super::{Carry, Widener};
use crate::model::{Number, Op};
use crate::vector::kernel::{Forward, NodeId};
use crate::vector::plan::*;

/// The accumulator holds the last elements that were stored, as many as the distance, over and over.
#[derive(Clone, Copy)]
pub(super) struct Forwarder {
    forward: Forward,
    scan: Option<(Op, NodeId)>,
    stored: VariableId,
}

impl Widener<'_> {
    fn shuffle(&mut self, a: Operand, b: Operand, pick: impl Fn(u32) -> u32) -> Operand {
        self.out.define(self.out.scalar(a), true, Expr::Shuffle(a, b, (0..self.schedule.lanes).map(pick).collect()))
    }
}

impl Forwarder {
    pub(super) fn start(this: &mut Widener, forward: Forward) -> Self {
        let (kernel, distance) = (this.nodes.kernel, forward.distance);
        let (load, lanes) = (&kernel[forward.load], Some(distance.max(2)));
        let place = this.place(load.kind.source().expect("it is a load"));
        let before = this.out.define_as(ValueType { scalar: load.ty, lanes }, Expr::Gather(place));
        let before = this.shuffle(before, before, |lane| lane % distance);
        let scan = forward.as_scan(kernel).filter(|_| this.schedule.lanes > distance);
        Self { forward, scan, stored: this.accumulator(this.out.ty(load.ty, true), before) }
    }

    /// The lanes of the load and, where the vector is longer than the distance, those of the value that is stored.
    pub(super) fn lanes(&self, this: &mut Widener, id: NodeId) -> Option<Operand> {
        if id == self.forward.load {
            return Some(this.out.get(self.stored));
        }
        let (op, sums) = (id == self.forward.value).then(|| self.sums(this))??;
        let before = this.out.get(self.stored);
        Some(this.out.op(op, &[before, sums]))
    }

    /// The scan's operation, and in each lane the total of the vector's terms in that lane's channel so far.
    fn sums(&self, this: &mut Widener) -> Option<(Op, Operand)> {
        let (Forward { load, distance, .. }, lanes) = (self.forward, this.schedule.lanes);
        let ((op, term), ty) = (self.scan?, this.nodes.kernel[load].ty);
        let (mut sums, zero) = (this.vector(term, ty), Operand::Constant(Number::from_bits(ty, 0)));
        for back in (0..).map(|level| distance << level).take_while(|&back| back < lanes) {
            let earlier = this.shuffle(zero, sums, |lane| lanes + lane - back);
            sums = this.out.op(op, &[sums, earlier]);
        }
        Some((op, sums))
    }
}

impl Carry for Forwarder {
    fn commit(&mut self, this: &mut Widener) {
        let (Forward { load, value, distance }, lanes) = (self.forward, this.schedule.lanes);
        let ends = |this: &mut Widener, all| this.shuffle(all, all, |lane| lanes - distance + lane % distance);
        let last = match self.sums(this) {
            // This way the next vector waits for one operation only.
            Some((op, sums)) => {
                let before = this.out.get(self.stored);
                let sides = [if lanes % distance == 0 { before } else { ends(this, before) }, ends(this, sums)];
                this.out.op(op, &sides)
            }
            None => this.vector(value, this.nodes.kernel[load].ty),
        };
        this.out.steps.push(Step::Set(self.stored, last));
    }

    fn finish(&mut self, _: &mut Widener) {}
}
