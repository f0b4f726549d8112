//! Keeps masks as integers of all ones or all zeros, on a processor that has no registers for them.
//!
//! LLVM sees a mask as a vector of single bits. Where one outlives its basic block, as in a masked loop, it packs those
//! into the narrowest lanes that it can, and unpacks them at each use. That is often half of a loop's instructions.

use inkwell::IntPredicate::SLT;

use super::super::emit::Val;
use super::super::flow::returned;
use super::step::Translator;
use crate::model::{Op, Scalar};
use crate::vector::plan::{Expr, Operand, Plan, Step, ValueId, ValueType, each_step};

/// The width that most of a plan's comparisons and selections have, if masks pass around an inner loop.
pub(super) fn usual_width(plan: &Plan) -> Option<u32> {
    let mut uses = [0; 4];
    each_step(&plan.compute, &mut |step| {
        if let Step::Let(_, Expr::Op(Op::Compare(_) | Op::Select, operands)) = step
            && let ValueType { scalar, lanes: Some(_) } = plan.type_of(operands[1])
            && scalar != Scalar::Bool
        {
            uses[scalar.bytes().ilog2() as usize] += 1;
        }
    });
    let usual = (0..4).max_by_key(|&size| uses[size]).map(|size| 8 << size);
    let has_variable = plan.variables.iter().any(|variable| is_mask(variable.ty) && !variable.is_accumulator);
    usual.filter(|_| has_variable && plan.schedule.lanes.is_power_of_two() && plan.schedule.lanes >= 4)
}

pub(super) fn is_mask(ty: ValueType) -> bool {
    ty.scalar == Scalar::Bool && ty.is_vector()
}

impl<'c> Translator<'_, '_, 'c, '_> {
    /// Translates an expression that makes or uses a mask, if masks are kept wide. Says whether it did.
    pub(super) fn with_masks(&mut self, value: ValueId, expr: &Expr) -> bool {
        let (e, ty) = (self.frame.unit, self.plan.values[value.0]);
        let Some(usual) = self.mask_bits.filter(|_| ty.lanes == Some(self.plan.schedule.lanes)) else { return false };
        let result = if let Expr::Op(Op::Select, operands) = expr
            && is_mask(self.plan.type_of(operands[0]))
            && !is_mask(ty)
        {
            self.blend(operands[0], [operands[1], operands[2]], ty.scalar)
        } else if !is_mask(ty) {
            return false;
        } else if let Expr::Get(variable) = expr {
            e.get(self.current.variables[variable.0].expect("it is set before it is read"))
        } else if let Expr::Op(op, operands) = expr
            && let Some(mask) = self.logic(*op, operands, usual)
        {
            mask
        } else if let Expr::Op(Op::Compare(_), sides) = expr
            && self.plan.type_of(sides[0]).scalar != Scalar::Bool
        {
            let bits = self.expression(expr, ty);
            self.spread(bits, self.plan.type_of(sides[0]).scalar.bits())
        } else {
            return false;
        };
        self.current.values[value.0] = Some(result);
        true
    }

    fn logic(&self, op: Op, operands: &[Operand], usual: u32) -> Option<Val<'c>> {
        let e = self.frame.unit;
        let mut widths = operands.iter().filter_map(|&operand| self.width(operand));
        let bits = widths.next().filter(|&first| widths.all(|other| other == first)).unwrap_or(usual);
        let mask = |position: usize| self.wide_mask(operands[position], bits);
        if op == Op::Not {
            Some(e.not(mask(0)))
        } else if op == Op::Select {
            Some(e.or(e.and(mask(0), mask(1)), e.and(e.not(mask(0)), mask(2))))
        } else if op == Op::And {
            Some(e.and(mask(0), mask(1)))
        } else if op == Op::Or {
            Some(e.or(mask(0), mask(1)))
        } else {
            (op == Op::Xor).then(|| e.xor(mask(0), mask(1)))
        }
    }

    fn blend(&self, mask: Operand, sides: [Operand; 2], ty: Scalar) -> Val<'c> {
        let (e, [a, b], lanes) = (self.frame.unit, sides.map(|side| self.lanes(side)), self.plan.schedule.lanes);
        if self.width(mask).is_none() {
            return e.select(self.lanes(mask), a, b);
        }
        let (mask, is_zero) =
            (self.wide_mask(mask, ty.bits()), |side: Operand| side.number().is_some_and(|it| it.bits() == 0));
        let only = |mask, side| e.reinterpret(e.and(mask, e.reinterpret(side, Val::get_type(&mask))), a.get_type());
        if is_zero(sides[1]) {
            only(mask, a)
        } else if is_zero(sides[0]) {
            only(e.not(mask), b)
        } else if ty.bits() == 16 {
            // No instruction selects 16 bits by their sign.
            let [mask, x, y] = [mask, a, b].map(|it| e.reinterpret(it, e.vector(e.integer(8), 2 * lanes)));
            e.reinterpret(e.select(e.test(SLT, mask, 0), x, y), a.get_type())
        } else {
            e.select(e.test(SLT, mask, 0), a, b)
        }
    }

    /// The bits in each lane of a mask that is held wide.
    pub(super) fn width(&self, mask: Operand) -> Option<u32> {
        let (e, Operand::Value(value)) = (self.frame.unit, mask) else { return None };
        let held = self.current.values[value.0].filter(|_| is_mask(self.plan.values[value.0]))?;
        Some(e.element(held.get_type()).into_int_type().get_bit_width()).filter(|&bits| bits > 1)
    }

    /// A mask in lanes of this many bits.
    pub(super) fn wide_mask(&self, mask: Operand, bits: u32) -> Val<'c> {
        let e = self.frame.unit;
        match (self.width(mask), mask) {
            (Some(own), Operand::Value(value)) if own == bits => self.current.values[value.0].expect("it has a width"),
            (Some(own), Operand::Value(value)) if own < bits => {
                e.resize(self.current.values[value.0].expect("it has a width"), Scalar::I64.with_bits(own), bits)
            }
            (_, Operand::Value(_)) => self.spread(self.lanes(mask), bits),
            (_, Operand::Constant(number)) => {
                e.int(e.vector(e.integer(bits), self.plan.schedule.lanes), -number.as_integer())
            }
        }
    }

    /// Makes a mask wide, behind a fence that costs no instruction and keeps LLVM from making it narrow again.
    fn spread(&self, mask: Val<'c>, bits: u32) -> Val<'c> {
        let e = self.frame.unit;
        let wide =
            e.select(mask, e.int(e.shaped(e.integer(bits), mask), -1), e.int(e.shaped(e.integer(bits), mask), 0));
        if e.lanes(mask) * bits < 128 {
            return wide;
        }
        let floats = e.reinterpret(wide, e.vector(e.scalar(Scalar::F32), e.lanes(mask) * bits / 32));
        e.reinterpret(returned(e.call_intrinsic("arithmetic.fence", &[floats.get_type()], &[floats])), wide.get_type())
    }
}
