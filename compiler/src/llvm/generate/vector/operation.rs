//! Operations on lanes. A check raises an alarm instead of branching, and nothing may trap on any value.

use inkwell::IntPredicate::{EQ, SLT, UGE, ULT};

use super::super::arithmetic::Arithmetic;
use super::super::emit::{Opcode, Val};
use super::chunk::{Alarm, Chunk, Lanes};
use crate::model::{Op, Scalar};
use crate::passes::interval::Interval;
use crate::passes::kernel::{Kind, Node, NodeId, divisor_for_floats, lane, work_type};

impl<'c> Chunk<'_, '_, 'c, '_> {
    pub(super) fn operate(
        &mut self,
        arithmetic: Arithmetic<'_, 'c, '_>,
        node: &Node,
        op: Op,
        operands: &[NodeId],
        alarms: &mut Vec<Alarm<'c>>,
    ) -> Lanes<'c> {
        let (e, kernel) = (self.unit, self.scalars.plan.kernel);
        let (ty, last) = (work_type(kernel, node), operands[operands.len() - 1]);
        if op == Op::Select {
            return (
                e.select(self.vector(operands[0], Scalar::Bool), self.vector(operands[1], ty), self.vector(last, ty)),
                ty,
            );
        }
        let (a, b) = (self.vector(operands[0], ty), self.vector(last, ty));
        let mut check = |lanes, bits| alarms.extend(node.is_checked.then_some(Alarm { lanes, bits }));
        let sign = || Some(e.int(e.scalar(ty), ty.least()));
        let result = match op {
            Op::Divide | Op::Remainder => {
                check(arithmetic.is_zero(ty, b), None);
                if op == Op::Divide && ty.is_signed() {
                    check(e.and(e.test(EQ, a, ty.least()), e.test(EQ, b, -1)), None);
                }
                if ty.is_float() {
                    arithmetic.plain(op, ty, &[a, b])
                } else {
                    self.divide(arithmetic, node, op, ty, operands)
                }
            }
            Op::Convert(to) if to.is_integer() => {
                if ty.is_float() {
                    check(arithmetic.is_outside(ty, a, to), None);
                } else if op.can_fail(ty) {
                    let fits = Interval::of(to).clamp(Interval::of(ty));
                    check(e.sub(a, e.like(a, fits.least)), Some(e.int(e.scalar(ty), !(fits.greatest - fits.least))));
                }
                // An integer that passes is the same number in its old lanes.
                return if ty.is_float() { (e.freeze(arithmetic.plain(op, ty, &[a])), to) } else { (a, ty) };
            }
            _ if ty.is_float() => arithmetic.plain(op, ty, &[a, b][..operands.len()]),
            Op::Wrap(_) => return (a, ty),
            Op::Add | Op::Subtract if node.is_checked && e.lanes(a) == 1 => {
                arithmetic.checked(op, ty, &[a, b], &mut |overflowed, _| check(overflowed, None))
            }
            Op::Add => {
                let sum = e.add(a, b);
                if ty.is_signed() {
                    check(e.and(e.xor(sum, a), e.xor(sum, b)), sign())
                } else {
                    check(e.compare(ULT, sum, a), None)
                }
                sum
            }
            Op::Subtract | Op::Negate => {
                let a = if op == Op::Negate { e.like(a, 0) } else { a };
                let difference = e.sub(a, b);
                if ty.is_signed() {
                    check(e.and(e.xor(a, b), e.xor(a, difference)), sign())
                } else {
                    check(e.compare(ULT, a, b), None)
                }
                difference
            }
            Op::Multiply => self.multiply(arithmetic, node, ty, operands, &mut check),
            Op::Abs => {
                check(e.test(EQ, a, ty.least()), None);
                arithmetic.plain(op, ty, &[a])
            }
            Op::ShiftLeft | Op::ShiftRight => {
                check(e.test(UGE, self.vector(last, kernel[last].ty), node.ty.bits().into()), None);
                let shifted = arithmetic.plain(op, ty, &[a, b]);
                if matches!(kernel[last].kind, Kind::Constant(_)) && !node.is_checked {
                    shifted
                } else {
                    e.freeze(shifted)
                }
            }
            _ => arithmetic.plain(op, ty, &[a, b][..operands.len()]),
        };
        (result, op.result(ty))
    }

    fn multiply(
        &self,
        arithmetic: Arithmetic<'_, 'c, '_>,
        node: &Node,
        ty: Scalar,
        operands: &[NodeId],
        check: &mut dyn FnMut(Val<'c>, Option<Val<'c>>),
    ) -> Val<'c> {
        let (e, kernel) = (self.unit, self.scalars.plan.kernel);
        if ty.bits() < 64 {
            let [a, b] = [0, 1].map(|side| self.vector(operands[side], ty));
            if !node.is_checked {
                return e.mul(a, b);
            }
            let product = e.mul(e.resize(a, ty, 2 * ty.bits()), e.resize(b, ty, 2 * ty.bits()));
            let bits = e.int(e.integer(2 * ty.bits()), !(ty.greatest() - ty.least()));
            check(e.sub(product, e.like(product, ty.least())), Some(bits));
            return e.resize(product, ty, ty.bits());
        }
        // Vectors cannot tell whether a 64-bit product overflows, so the factors are held to what is sure not to.
        let half = if ty.is_signed() { Scalar::I32 } else { Scalar::U32 };
        let [a, b] = [[0, 1], [1, 0]].map(|sides| {
            let [this, other] = sides.map(|side| &kernel[operands[side]]);
            let lanes = self.vector(operands[sides[0]], ty);
            let narrow = match other.range.single() {
                _ if !node.is_checked => lane(ty, this.range),
                // The other factor is tested against this one.
                None if this.range.single().is_some() => lane(ty, this.range),
                Some(factor) => {
                    let most = ty.greatest() / factor.abs().max(1);
                    check(arithmetic.is_beyond(lanes, (-most).max(ty.least()), most), None);
                    ty
                }
                None => {
                    check(e.sub(lanes, e.like(lanes, half.least())), Some(e.i64(-1 << 32)));
                    half
                }
            };
            // From 32 bits, the product is one instruction.
            let narrow = if narrow.bits() < 32 { Scalar::I32 } else { narrow };
            e.resize(e.resize(lanes, ty, narrow.bits()), narrow, 64)
        });
        e.mul(a, b)
    }

    /// `|a| / divisor` is `(|a| - (divisor - 1) / 2) / divisor` rounded to the nearest, which a product with the reciprocal
    /// is near enough to give. Adding `SHIFT` rounds a float, and leaves the integer in its low bits.
    fn divide_by_floats(&self, a: Val<'c>, divisor: i128, may_be_negative: bool) -> Val<'c> {
        const SHIFT: f64 = (3u64 << 51) as f64;
        let (e, divisor) = (self.unit, divisor as f64);
        let (floats, shift) = (e.shaped(e.scalar(Scalar::F64), a), e.like(a, SHIFT.to_bits().into()));
        let is_negative = may_be_negative.then(|| e.test(SLT, a, 0));
        let signed = |value| is_negative.map_or(value, |it| e.select(it, e.sub(e.like(a, 0), value), value));
        let steps = [
            (Opcode::FSub, SHIFT),
            (Opcode::FSub, (divisor - 1.0) / 2.0),
            (Opcode::FMul, divisor.recip()),
            (Opcode::FAdd, SHIFT),
        ];
        let start = e.reinterpret(e.add(signed(a), shift), floats);
        let shifted = steps.into_iter().fold(start, |value, (opcode, by)| e.binary(opcode, value, e.float(floats, by)));
        signed(e.sub(e.reinterpret(shifted, a.get_type()), shift))
    }

    fn divide(
        &mut self,
        arithmetic: Arithmetic<'_, 'c, '_>,
        node: &Node,
        op: Op,
        ty: Scalar,
        operands: &[NodeId],
    ) -> Val<'c> {
        let (e, plan) = (self.unit, self.scalars.plan);
        let [a, mut b] = [0, 1].map(|side| self.vector(operands[side], ty));
        if op == Op::Remainder && plan.kernel[operands[1]].range.contains(-1) {
            // The remainder is the same, and the quotient of the least value then fits.
            b = e.select(e.test(EQ, b, -1), e.like(b, 1), b);
        }
        if let Some(divisor) =
            divisor_for_floats(plan.kernel, node).filter(|_| plan.lanes > 1 && plan.processor.float_vectors)
        {
            let quotient = self.divide_by_floats(a, divisor, plan.kernel[operands[0]].range.least < 0);
            return if op == Op::Divide { quotient } else { e.sub(a, e.mul(quotient, b)) };
        }
        if matches!(plan.kernel[operands[1]].kind, Kind::Constant(divisor) if ![0, -1].contains(&divisor.as_integer()))
        {
            // LLVM does better by a dividend that it knows to be positive.
            let unsigned = [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64]
                .into_iter()
                .find(|unsigned| unsigned.bits() == ty.bits());
            let is_positive = operands.iter().all(|&operand| plan.kernel[operand].range.least >= 0);
            return arithmetic.plain(op, unsigned.filter(|_| is_positive).unwrap_or(ty), &[a, b]);
        }
        if plan.lanes == 1 {
            let traps = e.or(e.test(EQ, b, 0), e.and(e.test(EQ, a, ty.least()), e.test(EQ, b, -1)));
            return arithmetic.plain(op, ty, &[a, e.select(traps, e.like(b, 1), b)]);
        }
        // A float quotient truncates to the right integer while its operands are exact.
        let (through, float) = match ty.bits() {
            ..32 => (Scalar::I32, Scalar::F32),
            32 => (ty, Scalar::F64),
            _ => (if plan.processor.masks { Scalar::I64 } else { Scalar::I32 }, Scalar::F64),
        };
        let most = through.greatest().min(1 << 52);
        let exact = Interval::new(-most, most).clamp(Interval::of(ty));
        let [x, y] = [(operands[0], a), (operands[1], b)].map(|(operand, lanes)| {
            if ty.bits() == 64 && !plan.kernel[operand].range.is_within(exact) {
                self.sound(Alarm { lanes: arithmetic.is_beyond(lanes, exact.least, exact.greatest), bits: None });
            }
            arithmetic.plain(Op::Convert(float), through, &[e.resize(lanes, ty, through.bits())])
        });
        let quotient = e.freeze(arithmetic.plain(Op::Convert(through), float, &[e.binary(Opcode::FDiv, x, y)]));
        let quotient = e.resize(quotient, through, ty.bits());
        if op == Op::Divide { quotient } else { e.sub(a, e.mul(quotient, b)) }
    }
}
