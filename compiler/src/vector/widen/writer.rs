//! Writes the steps of a plan. It folds constants, and computes each expression once.

use std::collections::HashMap;

use crate::model::{Comparison, Number, Op, Scalar};
use crate::passes::interval::Interval;
use crate::vector::plan::*;

#[derive(Default)]
pub(in crate::vector) struct Writer {
    /// Of the schedule.
    pub lanes: u32,
    pub values: Vec<ValueType>,
    pub variables: Vec<Variable>,
    /// The steps of the part, or the loop, that is being written.
    pub steps: Block,
    /// The expressions whose values are visible here.
    pub known: HashMap<Expr, ValueId>,
}

pub(super) fn integer(ty: Scalar, value: i128) -> Operand {
    Operand::Constant(Number::wrapped(ty, value))
}

impl Writer {
    pub(super) fn scalar(&self, operand: Operand) -> Scalar {
        operand.ty(&self.values).scalar
    }

    /// A scalar, or a vector with the schedule's lanes.
    pub(super) fn ty(&self, scalar: Scalar, is_vector: bool) -> ValueType {
        ValueType { scalar, lanes: is_vector.then_some(self.lanes) }
    }

    pub(super) fn declare(&mut self, ty: ValueType) -> ValueId {
        self.values.push(ty);
        ValueId(self.values.len() - 1)
    }

    pub(super) fn define(&mut self, scalar: Scalar, is_vector: bool, expr: Expr) -> Operand {
        self.define_as(self.ty(scalar, is_vector), expr)
    }

    pub(super) fn define_as(&mut self, ty: ValueType, expr: Expr) -> Operand {
        if let Some(&value) = self.known.get(&expr).filter(|value| self.values[value.0] == ty) {
            return Operand::Value(value);
        }
        let value = self.declare(ty);
        // These can change within the plan.
        if !matches!(expr, Expr::Get(_) | Expr::Local(_) | Expr::Read(_)) {
            self.known.insert(expr.clone(), value);
        }
        self.steps.push(Step::Let(value, expr));
        Operand::Value(value)
    }

    fn apply(&mut self, op: Op, operands: &[Operand], expr: fn(Op, Vec<Operand>) -> Expr) -> Operand {
        let numbers: Option<Vec<_>> = operands.iter().map(|operand| operand.number()).collect();
        if let Some(Ok(result)) = numbers.map(|numbers| op.evaluate(&numbers)) {
            return Operand::Constant(result);
        }
        let scalar = op.result(self.scalar(operands[usize::from(op == Op::Select)]));
        let lanes = operands.iter().find_map(|operand| operand.ty(&self.values).lanes);
        self.define_as(ValueType { scalar, lanes }, expr(op, operands.to_vec()))
    }

    /// An operation that fails in no lane.
    pub(super) fn op(&mut self, op: Op, operands: &[Operand]) -> Operand {
        let last = operands[operands.len() - 1].number().filter(|number| !number.ty().is_float());
        match (op, last.map(Number::as_integer)) {
            (Op::Add | Op::WrappingAdd | Op::WrappingSubtract, Some(0)) | (Op::WrappingMultiply, Some(1)) => {
                operands[0]
            }
            (Op::ShiftRight, Some(0)) | (Op::Divide, Some(1)) => operands[0],
            (Op::And, Some(1)) if self.scalar(operands[0]) == Scalar::Bool => operands[0],
            (Op::WrappingMultiply, Some(0)) => operands[1],
            _ => self.apply(op, operands, Expr::Op),
        }
    }

    /// An operation that gives any value where it fails.
    pub(super) fn attempt(&mut self, op: Op, operands: &[Operand]) -> Operand {
        self.apply(op, operands, Expr::Try)
    }

    /// An operation whose second operand is a constant of the first one's type.
    pub(super) fn with(&mut self, op: Op, a: Operand, b: i128) -> Operand {
        self.op(op, &[a, integer(self.scalar(a), b)])
    }

    pub(super) fn is(&mut self, a: Operand, comparison: Comparison, b: i128) -> Operand {
        self.with(Op::Compare(comparison), a, b)
    }

    pub(super) fn negate(&mut self, a: Operand) -> Operand {
        self.op(Op::WrappingSubtract, &[integer(self.scalar(a), 0), a])
    }

    /// An integer's low bits as a `to`, extended by its own sign. Any other number is a `to` already.
    pub(super) fn resize(&mut self, value: Operand, to: Scalar) -> Operand {
        if self.scalar(value) == to { value } else { self.op(Op::Wrap(to), &[value]) }
    }

    /// The same bits, as an unsigned integer.
    pub(super) fn unsigned(&mut self, value: Operand) -> Operand {
        self.resize(value, Scalar::unsigned(self.scalar(value).bits()))
    }

    /// Whether an integer is outside a range that lies within its type's.
    pub(super) fn is_beyond(&mut self, value: Operand, range: Interval) -> Operand {
        let above = self.with(Op::WrappingSubtract, value, range.least);
        let above = self.unsigned(above);
        self.is(above, Comparison::Greater, range.greatest - range.least)
    }

    pub(super) fn splat(&mut self, value: Operand) -> Operand {
        if value.number().is_some() { value } else { self.define(self.scalar(value), true, Expr::Splat(value)) }
    }

    pub(super) fn guard(&mut self, test: Test, subject: Subject) {
        self.steps.push(Step::Guard(test, subject));
    }

    pub(super) fn variable(&mut self, start: Operand, variable: Variable) -> VariableId {
        self.variables.push(variable);
        let id = VariableId(self.variables.len() - 1);
        self.steps.push(Step::Set(id, start));
        id
    }

    /// A vector, even of a constant.
    pub(super) fn broadcast(&mut self, value: Operand) -> Operand {
        if value.ty(&self.values).is_vector() {
            value
        } else {
            self.define(self.scalar(value), true, Expr::Splat(value))
        }
    }

    pub(super) fn reduce(&mut self, op: Op, lanes: Operand) -> Operand {
        self.define(self.scalar(lanes), false, Expr::Reduce(op, lanes))
    }

    /// Combines a variable with a value.
    pub(super) fn combine(&mut self, variable: VariableId, op: Op, value: Operand) {
        let so_far = self.get(variable);
        let combined = self.op(op, &[so_far, value]);
        self.steps.push(Step::Set(variable, combined));
    }

    pub(super) fn get(&mut self, variable: VariableId) -> Operand {
        self.define_as(self.variables[variable.0].ty, Expr::Get(variable))
    }
}

/// Removes the values that nothing uses, and the loops that then do nothing.
pub(super) fn prune(block: &mut Block, used: &mut [bool]) {
    for mut step in std::mem::take(block).into_iter().rev() {
        if let Step::Loop(inner) = &mut step {
            if let Some(Operand::Value(lanes)) = inner.goes_on {
                used[lanes.0] = true;
            }
            prune(&mut inner.body, used);
        }
        let is_idle = matches!(&step, Step::Let(value, _) if !used[value.0])
            || matches!(&step, Step::Loop(inner) if inner.body.is_empty());
        if !is_idle {
            for operand in step.operands() {
                if let Operand::Value(value) = operand {
                    used[value.0] = true;
                }
            }
            block.push(step);
        }
    }
    block.reverse();
}
