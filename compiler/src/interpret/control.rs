//! The loop that runs steps: jumps, calls and returns.

use std::cell::OnceCell;
use std::collections::HashMap;

use chuchu_runtime::FailureKind;

use super::memory::Slot;
use super::steps::{Placed, Step, flatten};
use super::{Fallible, Machine};
use crate::check::tree::Origin;
use crate::ir::{Argument, For, Function, FunctionId, Input, LocalId, Role};
use crate::model::{Number, Value};
use crate::source::Span;

/// Past either of these, a call is a stack overflow. Native code on the usual 8 MB stack overflows sooner.
const MOST_CALLS: usize = 1 << 19;
const MOST_SLOTS: usize = 1 << 23;

#[derive(Clone, Copy)]
pub(super) struct Failure {
    pub kind: FailureKind,
    pub site: Span,
}

/// One call.
#[derive(Clone, Copy)]
struct Frame<'a, 's> {
    id: FunctionId,
    steps: &'s [Placed<'a>],
    next: usize,
    base: usize,
    /// The caller's local that gets its value.
    receiver: Option<LocalId>,
}

impl<'a, 's> Frame<'a, 's> {
    fn new(id: FunctionId, steps: &'s [Placed<'a>], receiver: Option<LocalId>) -> Self {
        Self { id, steps, next: 0, base: 0, receiver }
    }

    /// The step that is running, or that has called.
    fn current(&self) -> &Placed<'a> {
        &self.steps[self.next - 1]
    }

    fn jump_if(&mut self, condition: bool, target: usize) -> Fallible {
        if condition {
            self.next = target;
        }
        Ok(())
    }
}

impl<'a> Machine<'a> {
    /// Gives what the function returns. That is nothing if the budget runs out.
    pub(super) fn run(&mut self, start: FunctionId) -> Result<Option<Value>, Failure> {
        let program = self.program;
        let flattened: Vec<_> = program.functions.iter().map(|_| OnceCell::new()).collect();
        let steps_of = |id: FunctionId| &flattened[id.0 as usize].get_or_init(|| flatten(program.function(id)))[..];
        let (mut callers, mut frame) = (Vec::new(), Frame::new(start, steps_of(start), None));
        // For each call's base and handler, the failure of the earliest step that has come to it.
        let mut caught: HashMap<(usize, usize), (usize, Failure)> = HashMap::new();
        self.memory.slots.resize(self.function.locals.len(), Slot::empty());

        while self.spend(1).is_ok() {
            let step = &frame.steps[frame.next].step;
            frame.next += 1;
            let mut rethrown = None;
            let outcome = match *step {
                Step::Call { to, function: id, arguments } if program.function(id).body.is_some() => {
                    self.enter(Frame::new(id, steps_of(id), to), arguments, &mut frame, &mut callers)
                }
                Step::StartEach(each) => self.start_each(each),
                Step::CallEach(each, end) => match self.next_arguments(each) {
                    Some(arguments) => {
                        let callee = Frame::new(each.function, steps_of(each.function), Some(each.returned));
                        self.enter(callee, &arguments, &mut frame, &mut callers)
                    }
                    None => frame.jump_if(true, end),
                },
                Step::Collect(each) => {
                    self.collect(each);
                    continue;
                }
                Step::Return(value) => match (value.map(|value| self.input(value)).transpose(), callers.last()) {
                    (Err(kind), _) => Err(kind),
                    (Ok(value), None) => return Ok(value),
                    (Ok(value), Some(_)) => {
                        let receiver = frame.receiver;
                        self.leave(&mut frame, &mut callers);
                        receiver.zip(value).into_iter().for_each(|(receiver, value)| self.memory.set(receiver, value));
                        Ok(())
                    }
                },
                Step::Rethrow(handler) => {
                    rethrown = caught.remove(&(frame.base, handler)).map(|(_, failure)| failure);
                    rethrown.map_or(Ok(()), |failure| Err(failure.kind))
                }
                Step::Call { to, function, arguments } => self.call_runtime(to, program.function(function), arguments),
                Step::TailCall(arguments) => self.restart(arguments).map(|()| frame.next = 0),
                Step::Do(statement) => self.execute(statement),
                Step::Apply { to, op, operands, length } => self.apply(to, op, operands, length),
                Step::Drain(expression) => self.drain(expression),
                Step::Forget(local) => {
                    *self.memory.slot(local) = Slot::empty();
                    continue;
                }
                Step::Jump(target) => frame.jump_if(true, target),
                Step::JumpUnless(condition, target) => frame.jump_if(!self.memory.number(condition).is_true(), target),
                Step::FirstIteration(counted, end) => {
                    #[cfg(feature = "interpret")]
                    self.enter_loop(frame.id, counted);
                    frame.jump_if(!self.start_iteration(counted, self.memory.number(counted.from).as_integer()), end)
                }
                #[cfg(feature = "interpret")]
                Step::Blocks(counted, end) if self.vectors.is_some() => {
                    let counter = self.run_blocks(frame.id, counted);
                    frame.jump_if(!self.start_iteration(counted, counter), end)
                }
                Step::Blocks(..) => continue,
                Step::NextIteration(counted, top) => {
                    let [counter, step] = [counted.counter.into(), counted.step].map(|n| self.memory.number(n));
                    frame.jump_if(self.start_iteration(counted, counter.as_integer() + step.as_integer()), top)
                }
            };
            let Err(kind) = outcome else { continue };

            let failure = rethrown.unwrap_or_else(|| {
                let user = callers.iter().chain([&frame]).rfind(|it| program.function(it.id).origin == Origin::User);
                Failure { kind, site: user.unwrap_or(&frame).current().site }
            });
            while frame.current().handler.is_none() && !callers.is_empty() {
                self.leave(&mut frame, &mut callers);
            }
            let handler = frame.current().handler.ok_or(failure)?;
            let earliest = caught.entry((frame.base, handler)).or_insert((frame.next, failure));
            if frame.next < earliest.0 {
                *earliest = (frame.next, failure);
            }
            frame.next = handler;
        }
        Ok(None)
    }

    fn resume(&mut self, frame: &Frame) {
        (self.function, self.memory.base) = (self.program.function(frame.id), frame.base);
    }

    /// Makes `callee` the running call, with its slots after all the others.
    fn enter<'s>(
        &mut self,
        callee: Frame<'a, 's>,
        arguments: &[Argument],
        frame: &mut Frame<'a, 's>,
        callers: &mut Vec<Frame<'a, 's>>,
    ) -> Fallible {
        let (function, base) = (self.program.function(callee.id), self.memory.slots.len());
        if callers.len() >= MOST_CALLS || base > MOST_SLOTS {
            return Err(FailureKind::StackOverflow);
        }
        self.push_arguments(function, arguments)?;
        self.memory.slots.resize(base + function.locals.len(), Slot::empty());
        callers.push(std::mem::replace(frame, Frame { base, ..callee }));
        self.resume(frame);
        Ok(())
    }

    fn leave<'s>(&mut self, frame: &mut Frame<'a, 's>, callers: &mut Vec<Frame<'a, 's>>) {
        self.memory.slots.truncate(frame.base);
        *frame = callers.pop().expect("it has a caller");
        self.resume(frame);
    }

    /// Sets a loop's counter, unless the value is past the loop's end.
    fn start_iteration(&mut self, counted: &For, value: i128) -> bool {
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
