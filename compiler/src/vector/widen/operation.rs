//! One operation of a kernel, as steps on lanes. A check raises a flag instead of branching, and nothing may trap on
//! any value: a lane whose branch is not taken is computed all the same.

use super::writer::{Writer, integer};
use crate::model::{Comparison, Number, Op, Scalar, float_only_op, unchecked_op};
use crate::passes::interval::Interval;
use crate::vector::Processor;
use crate::vector::kernel::{Kernel, Kind, Node, divisor_for_floats, lane_type, narrowest};
use crate::vector::plan::{Expr, Operand};

/// Lanes that say that something is wrong: by being true, or by having one of some bits set.
#[derive(Clone, Copy)]
pub(in crate::vector) struct Flag {
    pub lanes: Operand,
    pub bits: Option<Operand>,
}

/// The lanes of an operation's result, in any type that holds its range.
pub(in crate::vector) struct Widened {
    pub result: Operand,
    /// Raised wherever the operation fails, and perhaps elsewhere.
    pub failures: Vec<Flag>,
    /// Raised wherever the result is wrong though the operation does not fail.
    pub inexact: Vec<Flag>,
}

/// Gives the lanes of the operand at a position, as a type. An integer that does not fit keeps its low bits.
pub(in crate::vector) type Operands<'a> = &'a mut dyn FnMut(&mut Writer, usize, Scalar) -> Operand;

pub(in crate::vector) struct Operation<'a> {
    pub out: &'a mut Writer,
    pub kernel: &'a Kernel,
    pub node: &'a Node,
    pub processor: Processor,
    pub lanes: u32,
    pub operands: Operands<'a>,
}

fn when(lanes: Operand) -> Flag {
    Flag { lanes, bits: None }
}

/// Raised where a value is outside a range, which must hold a power of two of numbers.
pub(super) fn outside(out: &mut Writer, value: Operand, range: Interval) -> Flag {
    let bits = integer(out.scalar(value), !(range.greatest - range.least));
    Flag { lanes: out.with(Op::WrappingSubtract, value, range.least), bits: Some(bits) }
}

impl Operation<'_> {
    fn operand(&mut self, position: usize, ty: Scalar) -> Operand {
        (self.operands)(self.out, position, ty)
    }

    fn source(&self, position: usize) -> &Node {
        &self.kernel[self.node.kind.operands()[position]]
    }

    pub(in crate::vector) fn widen(mut self) -> Widened {
        let Kind::Op(op, sources) = &self.node.kind else { unreachable!("{:?} is no operation", self.node.kind) };
        let (op, ty) = (*op, lane_type(self.kernel, self.node));
        let type_at = |position| if op == Op::Select && position == 0 { Scalar::Bool } else { ty };
        let operands: Vec<_> = (0..sources.len()).map(|position| self.operand(position, type_at(position))).collect();
        let mut inexact = Vec::new();
        let result = if ty.is_float() {
            self.on_floats(op, &operands)
        } else {
            self.on_integers(op, ty, &operands, &mut inexact)
        };
        let failures = if self.node.is_checked { self.failures(op, ty, &operands, result) } else { Vec::new() };
        Widened { result, failures, inexact }
    }

    fn on_floats(&mut self, op: Op, operands: &[Operand]) -> Operand {
        if op != Op::Select && op.can_fail(self.source(0).ty) {
            self.out.attempt(op, operands)
        } else {
            self.out.op(op, operands)
        }
    }

    fn on_integers(&mut self, op: Op, ty: Scalar, operands: &[Operand], inexact: &mut Vec<Flag>) -> Operand {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        match op {
            Op::Add => self.out.op(Op::WrappingAdd, operands),
            Op::Subtract => self.out.op(Op::WrappingSubtract, operands),
            Op::Negate => self.out.negate(a),
            Op::Multiply => self.multiply(ty, [a, b]),
            Op::Divide | Op::Remainder => self.divide(op, ty, [a, b], inexact),
            // An integer that passes the check is the same number in its old lanes.
            Op::Convert(to) if to.is_integer() => a,
            Op::Wrap(_) => a,
            Op::ShiftLeft | Op::ShiftRight if b.number().is_some() && !self.kernel.can_fail(self.node) => {
                self.out.op(op, operands)
            }
            Op::ShiftLeft | Op::ShiftRight | Op::Abs => self.out.attempt(op, operands),
            Op::Min
            | Op::Max
            | Op::Not
            | Op::And
            | Op::Or
            | Op::Xor
            | Op::RotateLeft
            | Op::RotateRight
            | Op::WrappingAdd
            | Op::WrappingSubtract
            | Op::WrappingMultiply
            | Op::SaturatingAdd
            | Op::SaturatingSubtract
            | Op::CountOnes
            | Op::LeadingZeros
            | Op::TrailingZeros
            | Op::Compare(_)
            | Op::Convert(_)
            | Op::Saturate(_)
            | Op::Reinterpret(_)
            | Op::Select => self.out.op(op, operands),
            float_only_op!() => {
                unreachable!("the checker allows no {op:?} on integers")
            }
        }
    }

    /// The flags of an operation that has a check.
    fn failures(&mut self, op: Op, ty: Scalar, operands: &[Operand], result: Operand) -> Vec<Flag> {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        match op {
            Op::Add | Op::Subtract => vec![self.overflow(op, ty, [a, b], result)],
            Op::Negate => vec![self.overflow(Op::Subtract, ty, [integer(ty, 0), b], result)],
            Op::Multiply => self.product_overflow(ty, [a, b]),
            Op::Abs => vec![when(self.out.is(a, Comparison::Equal, ty.least()))],
            Op::Divide | Op::Remainder => {
                let zero = Operand::Constant(Number::from_bits(ty, 0));
                let mut flags = vec![when(self.out.op(Op::Compare(Comparison::Equal), &[b, zero]))];
                flags.extend((op == Op::Divide && ty.is_signed()).then(|| when(self.is_least_by_minus_one([a, b]))));
                flags
            }
            Op::ShiftLeft | Op::ShiftRight => {
                let count = self.operand(1, self.source(1).ty);
                let count = self.out.unsigned(count);
                vec![when(self.out.is(count, Comparison::GreaterOrEqual, self.node.ty.bits().into()))]
            }
            Op::Convert(to) if ty.is_float() => vec![when(self.is_out_of_range(a, ty, to))],
            Op::Convert(to) => vec![outside(self.out, a, Interval::of(to).clamp(Interval::of(ty)))],
            unchecked_op!() => unreachable!("{op:?} has no check"),
        }
    }

    fn overflow(&mut self, op: Op, ty: Scalar, [a, b]: [Operand; 2], result: Operand) -> Flag {
        if self.lanes == 1 {
            return when(self.out.define(Scalar::Bool, true, Expr::Overflows(op, [a, b])));
        } else if !ty.is_signed() {
            let sides = if op == Op::Add { [result, a] } else { [a, b] };
            return when(self.out.op(Op::Compare(Comparison::Less), &sides));
        }
        // A sum overflows where its sign differs from both operands'. `a` is the sum of a difference and `b`.
        let (sum, parts) = if op == Op::Add { (result, [a, b]) } else { (a, [b, result]) };
        let differences = parts.map(|part| self.out.op(Op::Xor, &[sum, part]));
        Flag { lanes: self.out.op(Op::And, &differences), bits: Some(integer(ty, ty.least())) }
    }

    fn is_least_by_minus_one(&mut self, [a, b]: [Operand; 2]) -> Operand {
        let least = self.out.scalar(a).least();
        let sides = [self.out.is(a, Comparison::Equal, least), self.out.is(b, Comparison::Equal, -1)];
        self.out.op(Op::And, &sides)
    }

    /// Whether a float is NaN, or too large for an integer type.
    fn is_out_of_range(&mut self, value: Operand, ty: Scalar, to: Scalar) -> Operand {
        let sides = ty
            .convertible_to(to)
            .map(|(comparison, bound)| self.out.op(Op::Compare(comparison), &[value, Operand::Constant(bound)]));
        let fits = self.out.op(Op::And, &sides);
        self.out.op(Op::Not, &[fits])
    }

    /// Vectors cannot tell whether a 64-bit product overflows, so each factor is held to a range that is sure not to.
    fn safe_factor(&self, ty: Scalar, side: usize) -> Interval {
        let (this, other) = (self.source(side).range, self.source(1 - side).range);
        match other.single() {
            _ if !self.node.is_checked => this,
            Some(factor) => {
                let most = ty.greatest() / factor.abs().max(1);
                Interval::new((-most).max(ty.least()), most)
            }
            // The other factor is tested against this one.
            None if this.single().is_some() => this,
            None => Interval::of(ty.with_bits(32)),
        }
    }

    fn multiply(&mut self, ty: Scalar, factors: [Operand; 2]) -> Operand {
        if ty.bits() < 64 {
            let product = self.narrow_product(ty, factors);
            return self.out.resize(product, ty);
        }
        // From factors of 32 bits, the product is one instruction.
        let factors = [0, 1].map(|side| {
            let narrow = narrowest(ty, self.safe_factor(ty, side));
            let narrow = self.out.resize(factors[side], if narrow.bits() < 32 { Scalar::I32 } else { narrow });
            self.out.resize(narrow, ty)
        });
        self.out.op(Op::WrappingMultiply, &factors)
    }

    /// A checked product of under 64 bits is taken in twice its width, where it cannot overflow.
    fn narrow_product(&mut self, ty: Scalar, factors: [Operand; 2]) -> Operand {
        let wide = if self.node.is_checked { ty.with_bits(2 * ty.bits()) } else { ty };
        let factors = factors.map(|factor| self.out.resize(factor, wide));
        self.out.op(Op::WrappingMultiply, &factors)
    }

    fn product_overflow(&mut self, ty: Scalar, factors: [Operand; 2]) -> Vec<Flag> {
        if ty.bits() < 64 {
            let product = self.narrow_product(ty, factors);
            return vec![outside(self.out, product, Interval::of(ty))];
        }
        let mut flags = Vec::new();
        for (side, factor) in factors.into_iter().enumerate() {
            let safe = self.safe_factor(ty, side);
            if safe == Interval::of(ty.with_bits(32)) {
                flags.push(outside(self.out, factor, safe));
            } else if !self.source(side).range.is_within(safe) {
                flags.push(when(self.out.is_beyond(factor, safe)));
            }
        }
        flags
    }

    fn divide(&mut self, op: Op, ty: Scalar, [a, b]: [Operand; 2], inexact: &mut Vec<Flag>) -> Operand {
        let by_floats = divisor_for_floats(self.kernel, self.node)
            .filter(|_| self.lanes > 1 && self.processor.vectors.has_floats());
        let quotient = match (b.number().map(Number::as_integer), by_floats) {
            (_, Some(divisor)) => self.multiply_by_reciprocal(a, divisor),
            // By zero, the check fails in every lane that counts.
            (Some(0 | -1), _) => self.out.negate(a),
            (Some(_), _) if self.source(0).range.least >= 0 && self.source(1).range.least >= 0 => {
                // An unsigned division by a constant is the cheaper.
                let operands = [a, b].map(|operand| self.out.unsigned(operand));
                let result = self.out.op(op, &operands);
                return self.out.resize(result, ty);
            }
            (Some(_), _) => return self.out.op(op, &[a, b]),
            (None, _) if self.lanes == 1 => {
                let mut traps = self.out.is(b, Comparison::Equal, 0);
                if ty.is_signed() {
                    let overflows = self.is_least_by_minus_one([a, b]);
                    traps = self.out.op(Op::Or, &[traps, overflows]);
                }
                let divisor = self.out.op(Op::Select, &[traps, integer(ty, 1), b]);
                return self.out.op(op, &[a, divisor]);
            }
            (None, _) => return self.divide_in_floats(op, ty, [a, b], inexact),
        };
        self.quotient_or_remainder(op, [a, b], quotient)
    }

    fn quotient_or_remainder(&mut self, op: Op, [a, b]: [Operand; 2], quotient: Operand) -> Operand {
        if op == Op::Divide {
            return quotient;
        }
        let multiple = self.out.op(Op::WrappingMultiply, &[quotient, b]);
        self.out.op(Op::WrappingSubtract, &[a, multiple])
    }

    /// `|a| / divisor` is `(|a| - (divisor - 1) / 2) / divisor` rounded to the nearest, which a product with the reciprocal
    /// is near enough to give. Adding `SHIFT` rounds a float, and leaves the integer in its low bits.
    fn multiply_by_reciprocal(&mut self, a: Operand, divisor: i128) -> Operand {
        const SHIFT: f64 = (3u64 << 51) as f64;
        let (ty, divisor) = (self.out.scalar(a), divisor as f64);
        let is_negative = (self.source(0).range.least < 0).then(|| self.out.is(a, Comparison::Less, 0));
        let with_sign = |out: &mut Writer, value| {
            let Some(is_negative) = is_negative else { return value };
            let negated = out.negate(value);
            out.op(Op::Select, &[is_negative, negated, value])
        };
        let magnitude = with_sign(self.out, a);
        let shifted = self.out.with(Op::WrappingAdd, magnitude, SHIFT.to_bits().into());
        let mut float = self.out.op(Op::Reinterpret(Scalar::F64), &[shifted]);
        for (op, by) in [
            (Op::Subtract, SHIFT),
            (Op::Subtract, (divisor - 1.0) / 2.0),
            (Op::Multiply, divisor.recip()),
            (Op::Add, SHIFT),
        ] {
            float = self.out.op(op, &[float, Operand::Constant(Number::float(Scalar::F64, by))]);
        }
        let shifted = self.out.op(Op::Reinterpret(ty), &[float]);
        let quotient = self.out.with(Op::WrappingSubtract, shifted, SHIFT.to_bits().into());
        with_sign(self.out, quotient)
    }

    /// A float quotient truncates to the right integer while its operands are exact.
    fn divide_in_floats(&mut self, op: Op, ty: Scalar, [a, mut b]: [Operand; 2], inexact: &mut Vec<Flag>) -> Operand {
        if op == Op::Remainder && self.source(1).range.contains(-1) {
            // The remainder is the same, and the quotient of the least value then fits.
            let is_minus_one = self.out.is(b, Comparison::Equal, -1);
            b = self.out.op(Op::Select, &[is_minus_one, integer(ty, 1), b]);
        }
        let (through, float) = match ty.bits() {
            ..32 => (Scalar::I32, Scalar::F32),
            32 => (ty, Scalar::F64),
            // Only AVX-512 converts between floats and 64-bit integers.
            _ => (if self.processor.vectors.has_masks() { Scalar::I64 } else { Scalar::I32 }, Scalar::F64),
        };
        let most = through.greatest().min(1 << 52);
        let exact = Interval::new(-most, most).clamp(Interval::of(ty));
        let floats = [(0, a), (1, b)].map(|(side, operand)| {
            if ty.bits() == 64 && !self.source(side).range.is_within(exact) {
                inexact.push(when(self.out.is_beyond(operand, exact)));
            }
            let operand = self.out.resize(operand, through);
            self.out.op(Op::Convert(float), &[operand])
        });
        let quotient = self.out.attempt(Op::Divide, &floats);
        let quotient = self.out.attempt(Op::Convert(through), &[quotient]);
        let quotient = self.out.resize(quotient, ty);
        self.quotient_or_remainder(op, [a, b], quotient)
    }
}
