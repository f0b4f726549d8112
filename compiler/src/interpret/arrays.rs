//! Resizing and ordering arrays, and array expressions, each operator of which makes a whole array.

use std::iter;
use std::sync::Arc;

use chuchu_runtime::FailureKind;

use super::memory::{Memory, shared_children};
use super::{Fallible, Machine};
use crate::ir::{Argument, EachCall, Element, Elementwise, Input, LocalId, Operand, Part, Place, Range, Sink};
use crate::model::builtins::{self, Elements};
use crate::model::{Op, Value};

fn with_capacity(length: usize) -> Fallible<Vec<Value>> {
    let mut elements = Vec::new();
    elements.try_reserve_exact(length).or(Err(FailureKind::OutOfMemory))?;
    Ok(elements)
}

pub(super) fn filled(element: Value, length: usize) -> Fallible<Value> {
    let mut elements = with_capacity(length)?;
    elements.resize(length, element);
    Ok(Value::Array(Arc::new(elements)))
}

fn elements(memory: &Memory, element: Element) -> Elements<'_> {
    match element {
        Element::Scalar(operand) => Elements::Same(memory.number(operand)),
        Element::Array(local) | Element::Computed(local) => Elements::Each(memory.read_local(local).children()),
    }
}

impl Machine<'_> {
    pub(super) fn zero_element(&mut self, array: &Place) -> Fallible<Value> {
        self.zero(self.function.place_type(array, &self.program.records).element().expect("the place is an array"))
    }

    /// Any write would do this too, but could not fail.
    pub(super) fn unshare(&mut self, array: &Place) -> Fallible {
        if let Value::Array(elements) = self.memory.write(array)
            && Arc::strong_count(elements) > 1
        {
            let (length, mut copy) = (elements.len(), with_capacity(elements.len())?);
            copy.extend_from_slice(elements);
            *elements = Arc::new(copy);
            self.spend(length)?;
        }
        Ok(())
    }

    pub(super) fn grow(&mut self, array: &Place, extra: Operand) -> Fallible {
        let extra = self.memory.size(extra);
        if let Value::String(text) = self.memory.write(array) {
            let text = Arc::make_mut(text);
            text.try_reserve(extra).or(Err(FailureKind::OutOfMemory))?;
            text.extend(iter::repeat_n('\0', extra));
            return Ok(());
        }
        self.unshare(array)?;
        let zero = self.zero_element(array)?;
        let elements = Arc::make_mut(shared_children(self.memory.write(array)));
        elements.try_reserve(extra).or(Err(FailureKind::OutOfMemory))?;
        elements.resize(elements.len() + extra, zero);
        Ok(())
    }

    pub(super) fn trim(&mut self, array: &Place, range: Range) {
        let (from, to) = (self.memory.size(range.from), self.memory.size(range.to));
        let shared = shared_children(self.memory.write(array));
        if let Some(elements) = Arc::get_mut(shared) {
            elements.truncate(to);
            elements.drain(..from);
        } else {
            *shared = Arc::new(shared[from..to].to_vec());
        }
    }

    pub(super) fn copy_elements(&mut self, to: &Part, from: &Part) {
        let (range, copy) = (self.memory.read_part(to).range(), self.memory.read_part(from).to_value());
        match (self.memory.write(&to.place), &copy) {
            (Value::String(to), Value::String(from)) => Arc::make_mut(to).replace_range(range, from),
            (Value::Array(to), Value::Array(from)) => Arc::make_mut(to)[range].clone_from_slice(from),
            _ => unreachable!("both parts are strings, or both are arrays"),
        }
    }

    pub(super) fn sort(&mut self, array: &Part) {
        self.memory.write_elements(array).sort_unstable_by(|a, b| match (a, b) {
            (Value::String(a), Value::String(b)) => a.cmp(b),
            (Value::Number(a), Value::Number(b)) if a.ty().is_float() => {
                let (a, b) = (a.as_float(), b.as_float());
                a.is_nan().cmp(&b.is_nan()).then(a.total_cmp(&b))
            }
            _ => a.number().as_integer().cmp(&b.number().as_integer()),
        });
    }

    /// Leaves the whole array of results in `to`.
    pub(super) fn apply(&mut self, to: LocalId, op: Op, operands: &[Element], length: Operand) -> Fallible {
        let length = self.memory.size(length);
        self.spend(length)?;
        let operands: Vec<_> = operands.iter().map(|&operand| elements(&self.memory, operand)).collect();
        let results = builtins::elementwise(&operands, length, |numbers| op.evaluate(numbers))?;
        self.memory.set(to, Value::Array(Arc::new(results)));
        Ok(())
    }

    pub(super) fn start_each(&mut self, each: &EachCall) -> Fallible {
        let results = with_capacity(self.memory.size(each.length))?;
        self.memory.set(each.to, Value::Array(Arc::new(results)));
        Ok(())
    }

    /// The arguments for the first element that has no result yet.
    pub(super) fn next_arguments(&self, each: &EachCall) -> Option<Vec<Argument>> {
        let index = self.memory.read_local(each.to).children().len();
        let argument = |&operand| Argument::Value(Input::Scalar(elements(&self.memory, operand).at(index).into()));
        (index < self.memory.size(each.length)).then(|| each.operands.iter().map(argument).collect())
    }

    pub(super) fn collect(&mut self, each: &EachCall) {
        let result = Value::Number(self.memory.number(each.returned.into()));
        Arc::make_mut(shared_children(self.memory.write(&each.to.into()))).push(result);
    }

    pub(super) fn drain(&mut self, expression: &Elementwise) -> Fallible {
        self.spend(self.memory.size(expression.length))?;
        let result = elements(&self.memory, expression.result);
        let numbers = (0..self.memory.size(expression.length)).map(|index| result.at(index));
        let (to, result) = match expression.sink {
            Sink::Store { ref target, .. } => {
                let mut results = with_capacity(numbers.len())?;
                results.extend(numbers.map(Value::Number));
                self.memory.write_elements(target).swap_with_slice(&mut results);
                return Ok(());
            }
            Sink::Sum { to, .. } => (to, builtins::sum(self.function.scalar(to), numbers)?),
            Sink::LaneSum { to } => (to, builtins::lane_sum(self.function.scalar(to), numbers)?),
            Sink::Settle { to, decisive } => (to, builtins::settle(decisive, numbers)),
            Sink::Extreme { to, op } => (to, builtins::extreme(op, numbers)?),
        };
        self.memory.set_number(to, result);
        Ok(())
    }
}
