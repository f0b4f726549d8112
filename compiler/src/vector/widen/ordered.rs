//! A sum of floats. Its terms are computed side by side, and then added one at a time, in order.

use super::{Carry, Widener};
use crate::vector::kernel::{Reduction, identity};
use crate::vector::plan::*;

pub(super) struct Ordered<'a> {
    reduction: &'a Reduction,
    total: VariableId,
}

impl<'a> Ordered<'a> {
    pub(super) fn start(this: &mut Widener<'a>, reduction: &'a Reduction) -> Self {
        let before = this.before(reduction.total);
        Self { reduction, total: this.accumulator(this.out.ty(this.out.scalar(before), false), before) }
    }
}

impl Carry for Ordered<'_> {
    fn commit(&mut self, this: &mut Widener) {
        let so_far = this.out.get(self.total);
        let ty = this.out.scalar(so_far);
        let terms = this.vector(self.reduction.contribution, ty);
        let terms = this.where_active(terms, identity(self.reduction.op, ty));
        let total = this.out.define(ty, false, Expr::AddInOrder(so_far, terms));
        this.out.steps.push(Step::Set(self.total, total));
    }

    fn finish(&mut self, this: &mut Widener) {
        let total = this.out.get(self.total);
        this.assign(self.reduction.total, total);
    }
}
