//! The statements that do not move control.

use std::mem;
use std::sync::Arc;

use chuchu_runtime::FailureKind;

use super::arrays::filled;
use super::memory::Slot;
use super::{Fallible, Machine};
use crate::ir::{Input, LocalId, Source, Statement, Test, nesting_statement};
use crate::model::{Number, Type, Value, builtins};

impl Machine<'_> {
    pub(super) fn execute(&mut self, statement: &Statement) -> Fallible {
        let memory = &mut self.memory;
        match statement {
            Statement::Set { to, value } => memory.set_number(*to, memory.number(*value)),
            Statement::Compute { to, op, operands, check } => {
                let result = match operands[..] {
                    [a] => op.evaluate(&[memory.number(a)]),
                    [a, b] => op.evaluate(&[memory.number(a), memory.number(b)]),
                    _ => op.evaluate(&[0, 1, 2].map(|position| memory.number(operands[position]))),
                };
                assert!(check.is_some() || result.is_ok(), "an unchecked {op:?} failed");
                memory.set_number(*to, result?);
            }
            Statement::Require { test, failure, .. } => {
                let holds = match *test {
                    Test::Compare(comparison, a, b) => comparison.accepts(memory.number(a).compare(memory.number(b))),
                    Test::Index { index, length, .. } => memory.number(index).bits() < memory.number(length).bits(),
                };
                if !holds {
                    return Err(*failure);
                }
            }
            Statement::Load { to, from } => memory.set_number(*to, memory.read(from).container().number()),
            Statement::Store { to, value } => *memory.write(to) = Value::Number(memory.number(*value)),
            Statement::Length { to, of } => memory.set_number(*to, Number::int(memory.read(of).range().len() as i64)),

            Statement::Own(local) | Statement::Release(local) => _ = self.take(*local)?,
            Statement::Borrow { to, from } => *memory.slot(*to) = memory.refer(from),
            Statement::Constant { to, value } => *memory.slot(*to) = Slot::constant(value.clone()),
            Statement::Copy { to, from, .. } => *self.memory.write(to) = self.source(from)?,
            Statement::CopyElements { to, from } => {
                self.spend(self.memory.read_part(to).range().len())?;
                self.copy_elements(to, from);
            }
            Statement::Unshare { array, .. } => self.unshare(array)?,
            Statement::Allocate { to, length, .. } => {
                let (length, zero) = (memory.size(*length), self.zero_element(to)?);
                self.spend(length)?;
                *self.memory.write(to) = filled(zero, length)?;
            }
            Statement::Grow { array, extra, .. } => {
                self.spend(self.memory.size(*extra))?;
                self.grow(array, *extra)?;
            }
            Statement::Detach { view, target, .. } => memory.detach(*view, target),
            Statement::Trim { array, range, .. } => self.trim(array, *range),
            Statement::Swap { array, first, second } => {
                let (first, second) = (memory.size(*first), memory.size(*second));
                memory.write_elements(array).swap(first, second);
            }
            Statement::Sort(array) => {
                self.spend(self.memory.read_part(array).range().len())?;
                self.sort(array);
            }

            Statement::Compare { to, comparison, left, right } => {
                self.spend_on(left)?;
                let memory = &mut self.memory;
                let (left, right) = (memory.read_part(left), memory.read_part(right));
                let holds = if let Value::String(_) = left.container() {
                    builtins::compare_strings(*comparison, left.text(), right.text())
                } else {
                    builtins::compare_parts(*comparison, left.children(), right.children())
                };
                memory.set_number(*to, Number::bool(holds));
            }
            Statement::CodePoints { to, of } => {
                memory.set_number(*to, builtins::code_points(memory.read_part(of).text()));
            }
            Statement::Show { value, .. } => self.show(value)?,
            Statement::ToString { to, value, .. } => {
                let text = self.stringify(value)?;
                self.memory.set(*to, text);
            }
            Statement::Ok { to, payload, .. } => {
                let payload = self.input(payload)?;
                self.memory.set(*to, Value::Result(Ok(Arc::new(payload))));
            }
            Statement::Err { to, code } => memory.set(*to, Value::Result(Err(memory.number(*code).bits() as u32))),
            Statement::ErrorCode { to, of } => {
                memory.set_number(*to, builtins::error_code(memory.read(of).container()));
            }
            Statement::Fail { reason, .. } => return Err(self.explain(reason)),
            nesting_statement!()
            | Statement::Line(_)
            | Statement::Call { .. }
            | Statement::TailCall { .. }
            | Statement::Return { .. }
            | Statement::Break(_)
            | Statement::Continue(_) => unreachable!("{statement:?} is a step of its own"),
        }
        Ok(())
    }

    pub(super) fn input(&mut self, input: &Input) -> Fallible<Value> {
        match input {
            Input::Scalar(operand) => Ok(Value::Number(self.memory.number(*operand))),
            Input::Source(source) => self.source(source),
        }
    }

    fn source(&mut self, source: &Source) -> Fallible<Value> {
        if source.last_use {
            let place = &source.part.place;
            let zero = self.zero(self.function.place_type(place, &self.program.records))?;
            return Ok(mem::replace(self.memory.write(place), zero));
        }
        if source.part.range.is_some() {
            self.spend(self.memory.read_part(&source.part).range().len())?;
        }
        Ok(self.memory.read_part(&source.part).to_value())
    }

    /// Leaves a local as it is at the start of its life.
    fn take(&mut self, local: LocalId) -> Fallible<Slot> {
        let zero = self.zero(&self.function.local(local).ty)?;
        Ok(mem::replace(self.memory.slot(local), Slot::Value(zero)))
    }

    /// The value whose bytes would all be zero in native code.
    pub(super) fn zero(&mut self, ty: &Type) -> Fallible<Value> {
        if let Type::Scalar(scalar) = ty {
            return Ok(Value::Number(Number::from_bits(*scalar, 0)));
        }
        if let Some(zero) = self.zeros.get(ty) {
            return Ok(zero.clone());
        }
        let zero = match ty {
            Type::String => Value::String(Arc::default()),
            Type::Array(_, None) => Value::Array(Arc::default()),
            Type::Array(element, Some(length)) => {
                let length = usize::try_from(*length).or(Err(FailureKind::OutOfMemory))?;
                self.spend(length)?;
                filled(self.zero(element)?, length)?
            }
            Type::Record(record) => {
                let fields = &self.program.records[record.0 as usize].fields;
                Value::Record(Arc::new(fields.iter().map(|field| self.zero(&field.ty)).collect::<Fallible<_>>()?))
            }
            Type::Result(payload) => Value::Result(Ok(Arc::new(self.zero(payload)?))),
            Type::Nothing | Type::Scalar(_) => unreachable!("no local owns a {ty:?}"),
        };
        self.zeros.insert(ty.clone(), zero.clone());
        Ok(zero)
    }
}
