//! The loop that runs steps: jumps, calls and returns.

use std::cell::OnceCell;

use chuchu_runtime::FailureKind;

use super::memory::Slot;
use super::steps::{Step, flatten};
use super::{Fallible, Machine};
use crate::check::tree::Origin;
use crate::ir::{Argument, For, Function, FunctionId, Input, LocalId, Role};
use crate::model::Number;
use crate::source::Span;

/// Past either of these, a call is a stack overflow. Native code on the usual 8 MB stack overflows sooner.
const MOST_CALLS: usize = 1 << 19;
const MOST_SLOTS: usize = 1 << 23;

/// A call that is waiting for another.
struct Frame<'a, 's> {
    function: &'a Function,
    steps: &'s [(Step<'a>, Span)],
    /// The step after the call.
    next: usize,
    base: usize,
    receiver: Option<LocalId>,
}

impl<'a> Machine<'a> {
    pub(super) fn run(&mut self, start: FunctionId) -> Result<(), (FailureKind, Span)> {
        let program = self.program;
        let flattened: Vec<_> = program.functions.iter().map(|_| OnceCell::new()).collect();
        let steps_of = |id: FunctionId| &flattened[id.0 as usize].get_or_init(|| flatten(program.function(id)))[..];
        let mut callers: Vec<Frame<'a, '_>> = Vec::new();
        let (mut steps, mut next) = (steps_of(start), 0);
        self.memory.slots.resize(self.function.locals.len(), Slot::empty());

        let kind = loop {
            let step = &steps[next].0;
            next += 1;
            let mut outcome = Ok(());
            match *step {
                Step::Do(statement) => outcome = self.execute(statement),
                Step::Forget(local) => *self.memory.slot(local) = Slot::empty(),
                Step::Apply { to, op, operands, length } => outcome = self.apply(to, op, operands, length),
                Step::Drain(expression) => outcome = self.drain(expression),
                Step::Jump(target) => next = target,
                Step::JumpUnless(condition, target) => {
                    if !self.memory.number(condition).is_true() {
                        next = target;
                    }
                }
                Step::FirstRound(counted, end) => {
                    if !self.start_round(counted, self.memory.number(counted.from).as_integer()) {
                        next = end;
                    }
                }
                Step::NextRound(counted, top) => {
                    let [counter, step] = [counted.counter.into(), counted.step].map(|n| self.memory.number(n));
                    if self.start_round(counted, counter.as_integer() + step.as_integer()) {
                        next = top;
                    }
                }
                Step::Call { to, function: id, arguments } => {
                    let callee = program.function(id);
                    if callee.body.is_none() {
                        outcome = self.call_runtime(to, callee, arguments);
                    } else if callers.len() >= MOST_CALLS || self.memory.slots.len() > MOST_SLOTS {
                        break FailureKind::StackOverflow;
                    } else {
                        let base = self.memory.slots.len();
                        if let Err(kind) = self.push_arguments(callee, arguments) {
                            break kind;
                        }
                        callers.push(Frame {
                            function: self.function,
                            steps,
                            next,
                            base: self.memory.base,
                            receiver: to,
                        });
                        self.memory.slots.resize(base + callee.locals.len(), Slot::empty());
                        (self.function, self.memory.base, steps, next) = (callee, base, steps_of(id), 0);
                    }
                }
                Step::TailCall(arguments) => outcome = self.restart(arguments).map(|()| next = 0),
                Step::Return(value) => {
                    let value = match value.map(|value| self.input(value)).transpose() {
                        Ok(value) => value,
                        Err(kind) => break kind,
                    };
                    let Some(caller) = callers.pop() else { return Ok(()) };
                    self.memory.slots.truncate(self.memory.base);
                    (self.function, self.memory.base) = (caller.function, caller.base);
                    (steps, next) = (caller.steps, caller.next);
                    if let (Some(receiver), Some(value)) = (caller.receiver, value) {
                        self.memory.set(receiver, value);
                    }
                }
            }
            if let Err(kind) = outcome {
                break kind;
            }
        };

        let mut site = steps[next - 1].1;
        if self.function.origin == Origin::Standard
            && let Some(user) = callers.iter().rfind(|frame| frame.function.origin == Origin::User)
        {
            site = user.steps[user.next - 1].1;
        }
        Err((kind, site))
    }

    /// Sets a loop's counter, unless the value is past the loop's end.
    fn start_round(&mut self, counted: &For, value: i128) -> bool {
        let end = self.memory.number(counted.to);
        let upwards = self.memory.number(counted.step).as_integer() > 0;
        let runs = if upwards { value < end.as_integer() } else { value > end.as_integer() };
        if runs {
            self.memory.set_number(counted.counter, Number::wrapped(end.ty(), value));
        }
        runs
    }

    /// Adds a slot for each parameter, after those of the running call.
    fn push_arguments(&mut self, callee: &Function, arguments: &[Argument]) -> Fallible {
        for (parameter, argument) in callee.locals.iter().zip(arguments) {
            let slot = match argument {
                Argument::Inout(part) => self.memory.refer(part),
                Argument::Value(Input::Source(source)) if parameter.role == Role::View => {
                    self.memory.refer(&source.part)
                }
                Argument::Value(input) => Slot::Value(self.input(input)?),
            };
            self.memory.slots.push(slot);
        }
        Ok(())
    }

    /// Replaces the running call's locals by these arguments.
    fn restart(&mut self, arguments: &[Argument]) -> Fallible {
        let (base, end) = (self.memory.base, self.memory.slots.len());
        self.push_arguments(self.function, arguments)?;
        // A view of a local that is about to go keeps its value instead.
        for (slot, argument) in (end..).zip(arguments) {
            if let Argument::Value(Input::Source(source)) = argument
                && self.memory.slots[slot].reaches(base)
            {
                self.memory.slots[slot] = Slot::constant(self.memory.read_part(&source.part).to_value());
            }
        }
        self.memory.slots.drain(base..end);
        self.memory.slots.resize(end, Slot::empty());
        Ok(())
    }
}
