//! The least or the greatest of floats. `min` and `max` ignore a NaN and order the two zeros, which no one instruction does.

use super::writer::integer;
use super::{Carry, Widener};
use crate::model::{Comparison, Number, Op, Scalar};
use crate::vector::kernel::{Kind, Reduction, identity};
use crate::vector::plan::*;

/// Each lane keeps its best by plain comparisons. The bits of all the numbers, merged, then give the result's sign.
pub(super) struct Extreme<'a> {
    reduction: &'a Reduction,
    before: Operand,
    best: VariableId,
    /// None for magnitudes, whose sign is known.
    bits: Option<VariableId>,
}

impl<'a> Extreme<'a> {
    pub(super) fn start(this: &mut Widener<'a>, reduction: &'a Reduction) -> Self {
        let (kernel, before) = (this.nodes.kernel, this.before(reduction.total));
        let (ty, [_, worst, nothing]) = (kernel[reduction.total].ty, Self::constants(this, reduction));
        let has_signs = reduction.op == Op::Min || !matches!(kernel[reduction.contribution].kind, Kind::Op(Op::Abs, _));
        let bits = has_signs.then(|| this.accumulator(this.out.ty(Scalar::unsigned(ty.bits()), true), nothing));
        Self { reduction, before, best: this.accumulator(this.out.ty(ty, true), worst), bits }
    }

    /// NaN, the number that any other beats, and the bits that merging ignores.
    fn constants(this: &Widener, reduction: &Reduction) -> [Operand; 3] {
        let ty = this.nodes.kernel[reduction.total].ty;
        let (worst, nothing) = if reduction.op == Op::Max { (f64::NEG_INFINITY, -1) } else { (f64::INFINITY, 0) };
        let [nan, worst] = [f64::NAN, worst].map(|value| Operand::Constant(Number::float(ty, value)));
        [nan, worst, integer(Scalar::unsigned(ty.bits()), nothing)]
    }

    fn merge(&self) -> Op {
        if self.reduction.op == Op::Max { Op::And } else { Op::Or }
    }
}

impl Carry for Extreme<'_> {
    fn commit(&mut self, this: &mut Widener) {
        let ([nan, _, nothing], ty) = (Self::constants(this, self.reduction), this.out.scalar(self.before));
        let offered = this.vector(self.reduction.contribution, ty);
        let offered = this.where_active(offered, nan.number().expect("it is a constant"));
        let (out, order) =
            (&mut this.out, if self.reduction.op == Op::Max { Comparison::Greater } else { Comparison::Less });
        let best = out.get(self.best);
        let is_better = out.op(Op::Compare(order), &[offered, best]);
        let best = out.op(Op::Select, &[is_better, offered, best]);
        out.steps.push(Step::Set(self.best, best));
        if let Some(merged) = self.bits {
            let sides =
                [out.op(Op::IsNan, &[offered]), nothing, out.op(Op::Reinterpret(out.scalar(nothing)), &[offered])];
            let bits = out.op(Op::Select, &sides);
            out.combine(merged, self.merge(), bits);
        }
    }

    fn finish(&mut self, this: &mut Widener) {
        let ([nan, worst, nothing], op, out) =
            (Self::constants(this, self.reduction), self.reduction.op, &mut this.out);
        let lanes = out.get(self.best);
        let mut best = out.define(out.scalar(lanes), false, Expr::Best(op, lanes));
        let mut is_nan = out.op(Op::Compare(Comparison::Equal), &[best, worst]);
        if let Some(merged) = self.bits {
            let (lanes, ty) = (out.get(merged), out.scalar(nothing));
            let (bits, sign) = (out.reduce(self.merge(), lanes), 1 << (ty.bits() - 1));
            let is_untouched = out.op(Op::Compare(Comparison::Equal), &[bits, nothing]);
            is_nan = out.op(Op::And, &[is_nan, is_untouched]);
            let size = out.op(Op::Reinterpret(ty), &[best]);
            let sides = [out.with(Op::And, size, sign - 1), out.with(Op::And, bits, sign)];
            let signed = out.op(Op::Or, &sides);
            best = out.op(Op::Reinterpret(out.scalar(best)), &[signed]);
        } else {
            best = out.op(Op::Abs, &[best]);
        }
        let best = out.op(Op::Select, &[is_nan, nan, best]);
        let value = out.op(op, &[self.before, best]);
        this.assign(self.reduction.total, value);
    }
}

/// The same as one scalar: the best of the floats' keys. That is the only form that rustc vectorises.
pub(super) struct KeyedExtreme<'a> {
    reduction: &'a Reduction,
    before: Operand,
    best: VariableId,
}

impl<'a> KeyedExtreme<'a> {
    pub(super) fn start(this: &mut Widener<'a>, reduction: &'a Reduction) -> Self {
        let before = this.before(reduction.total);
        let ty = Scalar::I64.with_bits(this.out.scalar(before).bits());
        let best = this.accumulator(this.out.ty(ty, false), Operand::Constant(identity(reduction.op, ty)));
        Self { reduction, before, best }
    }
}

impl Carry for KeyedExtreme<'_> {
    fn commit(&mut self, this: &mut Widener) {
        let (op, offered) = (self.reduction.op, this.vector(self.reduction.contribution, this.out.scalar(self.before)));
        let keys = this.key(op, offered);
        let keys = this.where_active(keys, identity(op, this.out.scalar(keys)));
        let keys = this.out.broadcast(keys);
        let best = this.out.reduce(op, keys);
        this.out.combine(self.best, op, best);
    }

    /// The key that it starts with is that of a NaN, which the operation ignores.
    fn finish(&mut self, this: &mut Widener) {
        let best = this.out.get(self.best);
        let best = this.unkey(best, this.out.scalar(self.before));
        let value = this.out.op(self.reduction.op, &[self.before, best]);
        this.assign(self.reduction.total, value);
    }
}
