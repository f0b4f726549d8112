//! The operations on numbers, for scalars and vectors alike. None calls the C library, so all targets agree.

use chuchu_runtime::abi::FailureKind;
use inkwell::attributes::AttributeLoc;
use inkwell::{FloatPredicate as F, IntPredicate as I};

use super::Unit;
use super::emit::{Opcode, Val};
use super::flow::returned;
use super::processor::Processor;
use crate::model::{Comparison, Op, Scalar, float_only_op, integer_only_op, unchecked_op};

/// Writes operations for one processor.
#[derive(Clone, Copy)]
pub(super) struct Arithmetic<'u, 'c, 'p> {
    pub unit: &'u Unit<'c, 'p>,
    pub processor: &'u Processor,
    pub cx: Val<'c>,
}

impl<'c> Arithmetic<'_, 'c, '_> {
    /// On scalars, with its checks. `fail_if` must leave the block where its condition holds.
    pub(super) fn checked(
        self,
        op: Op,
        ty: Scalar,
        operands: &[Val<'c>],
        fail_if: &mut dyn FnMut(Val<'c>, FailureKind),
    ) -> Val<'c> {
        let e = self.unit;
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        match op {
            Op::Add | Op::Subtract | Op::Multiply | Op::Negate => {
                let (result, overflowed) = self.overflowing(op, ty, if op == Op::Negate { e.like(a, 0) } else { a }, b);
                fail_if(overflowed, FailureKind::IntegerOverflow);
                return result;
            }
            Op::Abs => fail_if(e.test(I::EQ, a, ty.least()), FailureKind::AbsOverflow),
            Op::Divide | Op::Remainder => {
                fail_if(self.is_zero(ty, b), FailureKind::DivisionByZero);
                if op == Op::Divide && ty.is_signed() {
                    fail_if(e.and(e.test(I::EQ, a, ty.least()), e.test(I::EQ, b, -1)), FailureKind::DivisionOverflow);
                }
            }
            Op::ShiftLeft | Op::ShiftRight => {
                fail_if(e.test(I::UGE, b, ty.bits().into()), FailureKind::ShiftOutOfRange)
            }
            Op::Convert(to) => fail_if(self.is_outside(ty, a, to), FailureKind::ValueOutOfRange),
            unchecked_op!() => unreachable!("{op:?} cannot fail"),
        }
        self.plain(op, ty, operands)
    }

    pub(super) fn overflowing(self, op: Op, ty: Scalar, a: Val<'c>, b: Val<'c>) -> (Val<'c>, Val<'c>) {
        let e = self.unit;
        let name = match op {
            Op::Add => "add",
            Op::Multiply => "mul",
            Op::Subtract | Op::Negate => "sub",
            Op::Divide
            | Op::Remainder
            | Op::Abs
            | Op::ShiftLeft
            | Op::ShiftRight
            | Op::Convert(_)
            | unchecked_op!() => unreachable!("{op:?} has no overflow flag"),
        };
        let general = || e.intrinsic(&format!("{}{name}.with.overflow", sign(ty)), &[a, b]);
        if op != Op::Multiply || !self.processor.splits(ty) {
            let pair = general();
            return (e.extract(pair, 0), e.extract(pair, 1));
        }
        // Two halves multiply in one instruction, and cannot overflow.
        let half = if ty.is_signed() { Scalar::I32 } else { Scalar::U32 };
        let [low_a, low_b] = [a, b].map(|value| e.resize(e.resize(value, ty, 32), half, 64));
        let (result, overflowed) = (e.variable(e.mul(low_a, low_b)), e.variable(e.int(e.integer(1), 0)));
        e.when_rare(e.or(e.compare(I::NE, low_a, a), e.compare(I::NE, low_b, b)), || {
            let pair = general();
            e.set(result, e.extract(pair, 0));
            e.set(overflowed, e.extract(pair, 1));
        });
        (e.get(result), e.get(overflowed))
    }

    pub(super) fn is_zero(self, ty: Scalar, value: Val<'c>) -> Val<'c> {
        self.compare(Comparison::Equal, ty, value, value.get_type().const_zero())
    }

    /// Whether converting to the integer type `to` fails.
    pub(super) fn is_outside(self, ty: Scalar, value: Val<'c>, to: Scalar) -> Val<'c> {
        let e = self.unit;
        if !ty.is_float() {
            return self.is_beyond(value, ty.least().max(to.least()), ty.greatest().min(to.greatest()));
        }
        let [above, below] = ty.convertible_to(to).map(|(test, bound)| self.compare(test, ty, value, e.number(bound)));
        e.not(e.and(above, below))
    }

    /// Whether an integer is outside a range that lies within its type's.
    pub(super) fn is_beyond(self, value: Val<'c>, least: i128, greatest: i128) -> Val<'c> {
        self.unit.test(I::UGT, self.unit.sub(value, self.unit.like(value, least)), greatest - least)
    }

    pub(super) fn compare(self, comparison: Comparison, ty: Scalar, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        let (float, signed, unsigned) = match comparison {
            Comparison::Equal => (F::OEQ, I::EQ, I::EQ),
            Comparison::NotEqual => (F::UNE, I::NE, I::NE),
            Comparison::Less => (F::OLT, I::SLT, I::ULT),
            Comparison::LessOrEqual => (F::OLE, I::SLE, I::ULE),
            Comparison::Greater => (F::OGT, I::SGT, I::UGT),
            Comparison::GreaterOrEqual => (F::OGE, I::SGE, I::UGE),
        };
        if ty.is_float() {
            self.unit.compare_floats(float, a, b)
        } else {
            self.unit.compare(if ty.is_signed() { signed } else { unsigned }, a, b)
        }
    }

    /// Where it is known not to fail.
    pub(super) fn plain(self, op: Op, ty: Scalar, operands: &[Val<'c>]) -> Val<'c> {
        let e = self.unit;
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let named = |name: &str| e.intrinsic(&format!("{}{name}", sign(ty)), &[a, b]);
        let count = || e.resize(b, Scalar::U64, ty.bits());
        let no = e.int(e.integer(1), 0);
        match op {
            Op::Select => e.select(a, operands[1], b),
            Op::Compare(comparison) => self.compare(comparison, ty, a, b),
            Op::Reinterpret(to) => e.cast(Opcode::BitCast, a, e.scalar(to)),
            _ if ty.is_float() => self.on_floats(op, ty, operands),
            Op::Add => e.exact(Opcode::Add, ty, a, b),
            Op::Subtract => e.exact(Opcode::Sub, ty, a, b),
            Op::Multiply => e.exact(Opcode::Mul, ty, a, b),
            Op::Negate => e.sub(e.like(a, 0), a),
            Op::WrappingAdd => e.add(a, b),
            Op::WrappingSubtract => e.sub(a, b),
            Op::WrappingMultiply => e.mul(a, b),
            Op::SaturatingAdd => named("add.sat"),
            Op::SaturatingSubtract => named("sub.sat"),
            Op::Divide | Op::Remainder => self.divide(op, ty, a, b),
            Op::Abs if ty.is_signed() => e.intrinsic("abs", &[a, no]),
            Op::Abs => a,
            Op::Min => named("min"),
            Op::Max => named("max"),
            Op::Not => e.not(a),
            Op::And => e.and(a, b),
            Op::Or => e.or(a, b),
            Op::Xor => e.xor(a, b),
            Op::ShiftLeft => e.binary(Opcode::Shl, a, count()),
            Op::ShiftRight => e.binary(if ty.is_signed() { Opcode::AShr } else { Opcode::LShr }, a, count()),
            Op::RotateLeft => e.intrinsic("fshl", &[a, a, count()]),
            Op::RotateRight => e.intrinsic("fshr", &[a, a, count()]),
            Op::CountOnes => e.widen(e.intrinsic("ctpop", &[a])),
            Op::LeadingZeros => e.widen(e.intrinsic("ctlz", &[a, no])),
            Op::TrailingZeros => e.widen(e.intrinsic("cttz", &[a, no])),
            Op::Convert(to) if to.is_float() => self.to_float(ty, a, to),
            Op::Convert(to) | Op::Wrap(to) => e.resize(a, ty, to.bits()),
            Op::Saturate(to) => {
                let limits = [
                    (Op::Max, to.least(), ty.least() < to.least()),
                    (Op::Min, to.greatest(), ty.greatest() > to.greatest()),
                ];
                let needed = limits.into_iter().filter(|(.., needed)| *needed);
                e.resize(
                    needed.fold(a, |value, (op, limit, _)| self.plain(op, ty, &[value, e.like(a, limit)])),
                    ty,
                    to.bits(),
                )
            }
            float_only_op!() => unreachable!("the checker allows no {op:?} on integers"),
        }
    }

    fn divide(self, op: Op, ty: Scalar, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        let e = self.unit;
        let (signed, unsigned) =
            if op == Op::Divide { (Opcode::SDiv, Opcode::UDiv) } else { (Opcode::SRem, Opcode::URem) };
        let general = || {
            if !ty.is_signed() {
                e.binary(unsigned, a, b)
            } else if op == Op::Remainder {
                // The least value modulo -1 is zero, as anything is modulo 1, but the instruction would trap.
                e.binary(signed, a, e.select(e.test(I::EQ, b, -1), e.like(b, 1), b))
            } else {
                e.binary(signed, a, b)
            }
        };
        let is_shift =
            matches!(b, Val::IntValue(b) if b.get_zero_extended_constant().is_some_and(u64::is_power_of_two));
        if !self.processor.splits(ty) || is_shift || e.lanes(a) > 1 {
            return general();
        }
        let result = e.variable(a);
        let (whole, halves, next) = (e.block(), e.block(), e.block());
        e.branch(e.test(I::UGT, e.or(a, b), u32::MAX.into()), whole, halves);
        e.enter(whole);
        e.set(result, general());
        e.jump(next);
        e.enter(halves);
        e.set(result, e.widen(e.binary(unsigned, e.resize(a, ty, 32), e.resize(b, ty, 32))));
        e.go_on(next);
        e.get(result)
    }

    fn to_float(self, ty: Scalar, value: Val<'c>, to: Scalar) -> Val<'c> {
        let e = self.unit;
        let general = || e.cast(if ty.is_signed() { Opcode::SIToFP } else { Opcode::UIToFP }, value, e.scalar(to));
        if !self.processor.splits(ty) || e.lanes(value) > 1 {
            return general();
        }
        let result = e.variable(e.cast(Opcode::SIToFP, e.resize(value, ty, 32), e.scalar(to)));
        e.when_rare(self.is_outside(ty, value, Scalar::I32), || e.set(result, general()));
        e.get(result)
    }

    fn on_floats(self, op: Op, ty: Scalar, operands: &[Val<'c>]) -> Val<'c> {
        let e = self.unit;
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let constant = |value: f64| e.float(a.get_type(), value);
        let is_nan = |value| e.compare_floats(F::UNO, value, value);
        match op {
            Op::Add => e.binary(Opcode::FAdd, a, b),
            Op::Subtract => e.binary(Opcode::FSub, a, b),
            Op::Multiply => e.binary(Opcode::FMul, a, b),
            Op::Divide => e.binary(Opcode::FDiv, a, b),
            Op::Remainder => self.library("remainder", ty, operands),
            Op::Math(function) => self.library(function.name(), ty, operands),
            Op::Negate => e.negate_float(a),
            Op::Abs => e.intrinsic("fabs", &[a]),
            Op::Sqrt => e.intrinsic("sqrt", &[a]),
            Op::Fma if self.processor.has_fma => e.intrinsic("fma", operands),
            Op::Fma => self.library_by_lanes("fma", ty, operands),
            Op::IsNan => is_nan(a),
            Op::Min | Op::Max => {
                // Equal operands differ at most in the sign of zero, which their bits settle.
                let (better, merge) = if op == Op::Min { (F::OLT, Opcode::Or) } else { (F::OGT, Opcode::And) };
                let [bits_a, bits_b] = [a, b].map(|value| e.cast(Opcode::BitCast, value, e.integer(ty.bits())));
                let tied = e.cast(Opcode::BitCast, e.binary(merge, bits_a, bits_b), e.scalar(ty));
                let plain = e.select(e.compare_floats(better, a, b), a, b);
                e.select(is_nan(b), a, e.select(e.compare_floats(F::OEQ, a, b), tied, plain))
            }
            Op::Floor | Op::Ceil | Op::Round | Op::Trunc => self.round(op, ty, a),
            Op::Convert(to) if to == ty => a,
            Op::Convert(to) if to.is_float() => {
                e.cast(if to == Scalar::F32 { Opcode::FPTrunc } else { Opcode::FPExt }, a, e.scalar(to))
            }
            Op::Convert(to) if to.bits() < 32 => e.resize(e.cast(Opcode::FPToSI, a, e.integer(32)), to, to.bits()),
            Op::Convert(to) => e.cast(if to.is_signed() { Opcode::FPToSI } else { Opcode::FPToUI }, a, e.scalar(to)),
            Op::Saturate(to) if to.bits() <= ty.digits() => {
                let limit = |value, predicate, bound| e.select(e.compare_floats(predicate, value, bound), value, bound);
                let number = if to.is_signed() { e.select(is_nan(a), constant(0.0), a) } else { a };
                let raised = limit(number, F::OGT, constant(to.least() as f64));
                self.on_floats(Op::Convert(to), ty, &[limit(raised, F::OLT, constant(to.greatest() as f64))])
            }
            Op::Saturate(to) => {
                let types = [e.shaped(e.scalar(to), a), a.get_type()];
                returned(e.call_intrinsic(&format!("fpto{}i.sat", sign(to)), &types, &[a]))
            }
            integer_only_op!() | Op::Compare(_) | Op::Reinterpret(_) | Op::Select => {
                unreachable!("the checker allows no {op:?} on floats")
            }
        }
    }

    fn round(self, op: Op, ty: Scalar, value: Val<'c>) -> Val<'c> {
        let e = self.unit;
        if self.processor.has_rounding && op != Op::Round {
            return e.intrinsic(&format!("{op:?}").to_lowercase(), &[value]);
        }
        let constant = |number: f64| e.float(value.get_type(), number);
        let step_if = |condition, from, step| e.select(condition, e.binary(Opcode::FAdd, from, step), from);
        let magnitude = |value| e.intrinsic("fabs", &[value]);
        let whole = if self.processor.has_rounding {
            e.intrinsic("trunc", &[value])
        } else {
            // From this size up, floats are whole, so adding it rounds to the nearest integer.
            let (size, large) = (magnitude(value), constant((1u64 << (ty.digits() - 1)) as f64));
            let nearest = e.binary(Opcode::FSub, e.binary(Opcode::FAdd, size, large), large);
            let below = step_if(e.compare_floats(F::OGT, nearest, size), nearest, constant(-1.0));
            e.select(e.compare_floats(F::OLT, size, large), e.intrinsic("copysign", &[below, value]), value)
        };
        if op == Op::Floor {
            step_if(e.compare_floats(F::OGT, whole, value), whole, constant(-1.0))
        } else if op == Op::Ceil {
            step_if(e.compare_floats(F::OLT, whole, value), whole, constant(1.0))
        } else if op == Op::Round {
            let is_far = e.compare_floats(F::OGE, magnitude(e.binary(Opcode::FSub, value, whole)), constant(0.5));
            step_if(is_far, whole, e.intrinsic("copysign", &[constant(1.0), value]))
        } else {
            assert_eq!(op, Op::Trunc);
            whole
        }
    }

    fn library_by_lanes(self, name: &str, ty: Scalar, operands: &[Val<'c>]) -> Val<'c> {
        let e = self.unit;
        if e.lanes(operands[0]) == 1 {
            return self.library(name, ty, operands);
        }
        (0..e.lanes(operands[0])).fold(operands[0], |results, lane| {
            let scalars: Vec<_> = operands.iter().map(|&operand| e.lane(operand, lane)).collect();
            e.with_lane(results, lane, self.library(name, ty, &scalars))
        })
    }

    fn library(self, name: &str, ty: Scalar, operands: &[Val<'c>]) -> Val<'c> {
        let e = self.unit;
        let call = e.runtime(self.cx, &format!("{name}_f{}", ty.bits()), operands, Some(e.scalar(ty)));
        // A `memory` attribute of zero says that the call touches none.
        ["memory", "willreturn"]
            .iter()
            .for_each(|name| call.add_attribute(AttributeLoc::Function, e.attribute(name, 0)));
        returned(call)
    }
}

pub(super) fn sign(ty: Scalar) -> char {
    if ty.is_signed() { 's' } else { 'u' }
}
