//! The expressions of a plan.

use super::super::arithmetic::sign;
use super::super::emit::Val;
use super::step::Translator;
use crate::model::{Op, Scalar};
use crate::vector::plan::{Expr, Input, Operand, ValueType};

impl<'c> Translator<'_, '_, 'c, '_> {
    pub(super) fn expression(&mut self, expr: &Expr, ty: ValueType) -> Val<'c> {
        let (e, lanes) = (self.frame.unit, self.plan.schedule.lanes);
        match expr {
            Expr::Op(op, operands) => self.operation(*op, operands, ty),
            // LLVM gives these no value at all where they fail.
            Expr::Try(op @ (Op::ShiftLeft | Op::ShiftRight | Op::Convert(_)), operands) => {
                e.freeze(self.operation(*op, operands, ty))
            }
            Expr::Try(op, operands) => self.operation(*op, operands, ty),
            Expr::Overflows(op, [a, b]) => {
                self.frame
                    .arithmetic()
                    .overflowing(*op, self.plan.type_of(*a).scalar, self.operand(*a), self.operand(*b))
                    .1
            }
            Expr::Splat(value) => self.lanes(*value),
            Expr::Ramp(stride) => {
                let multiple = |lane: u32| e.int(e.scalar(ty.scalar), stride.as_integer().wrapping_mul(lane.into()));
                e.constant_vector(&(0..lanes).map(multiple).collect::<Vec<_>>())
            }
            Expr::Slide(before, now) => e.shuffle(self.lanes(*before), self.lanes(*now), lanes - 1..2 * lanes - 1),
            Expr::Scan(steps) => (0..lanes.ilog2()).fold(self.lanes(*steps), |sums, level| {
                let distance = 1 << level;
                e.add(sums, e.shuffle(sums.get_type().const_zero(), sums, lanes - distance..2 * lanes - distance))
            }),
            Expr::Reduce(op, vector) => self.reduce(*op, ty.scalar, self.lanes(*vector)),
            Expr::Lane(only, _) if lanes == 1 => self.operand(*only),
            Expr::Lane(vector, lane) => e.lane_at(self.lanes(*vector), self.operand(*lane)),
            Expr::Load(window, place, offset) => self.load(window, place, *offset),
            Expr::Read(place) => e.load_scalar(ty.scalar, self.locate(place).0),
            Expr::Length(array) => {
                let (address, array) = self.locate(array);
                e.widen(e.elements(&array, address).length)
            }
            Expr::Address(place) => e.address_of(self.locate(place).0),
            Expr::Local(local) => self.frame.operand((*local).into()),
            Expr::Get(variable) => e.get(self.variables[variable.0].expect("a variable is set before it is read")),
            Expr::Input(input) => {
                let given = match input {
                    Input::Count => self.inputs.count,
                    Input::Position => self.inputs.position,
                    Input::Active => Some(self.inputs.active.unwrap_or(e.int(e.vector(e.integer(1), lanes), 1))),
                    Input::Done => self.inputs.done,
                };
                given.expect("the driver provides it in this part")
            }
        }
    }

    fn operation(&self, op: Op, operands: &[Operand], ty: ValueType) -> Val<'c> {
        let values: Vec<_> = operands.iter().map(|&operand| self.shaped(operand, ty)).collect();
        self.frame.arithmetic().plain(op, self.plan.type_of(operands[0]).scalar, &values)
    }

    fn reduce(&self, op: Op, ty: Scalar, mut vector: Val<'c>) -> Val<'c> {
        let (e, arithmetic) = (self.frame.unit, self.frame.arithmetic());
        if e.lanes(vector) == 1 {
            return vector;
        } else if ty.is_float() {
            // LLVM's own reductions do not order the two zeros.
            while e.lanes(vector) > 2 {
                let half = e.lanes(vector) / 2;
                vector =
                    arithmetic.plain(op, ty, &[0..half, half..2 * half].map(|picks| e.shuffle(vector, vector, picks)));
            }
            return arithmetic.plain(op, ty, &[0, 1].map(|lane| e.lane(vector, lane)));
        }
        let prefix = if matches!(op, Op::Min | Op::Max) { sign(ty).to_string() } else { String::new() };
        let name = if op == Op::WrappingAdd { "add".to_owned() } else { format!("{prefix}{op:?}").to_lowercase() };
        e.intrinsic(&format!("vector.reduce.{name}"), &[vector])
    }
}
