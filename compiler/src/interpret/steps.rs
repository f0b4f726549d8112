//! A function's body as a list of steps with jumps, so that running it needs none of the interpreter's own stack.

use crate::ir::{
    Argument, Block, EachCall, Element, Elementwise, For, Function, FunctionId, Input, Label, LocalId, Operand,
    editing_statement, scalar_statement,
};
use crate::ir::{LoopKind, Sink, Stage, Statement};
use crate::model::Op;
use crate::source::Span;

pub(super) enum Step<'a> {
    /// A statement after which control goes on to the next step, unless it fails.
    Do(&'a Statement),
    /// Drops the value of a local whose block has ended.
    Forget(LocalId),
    Apply {
        to: LocalId,
        op: Op,
        operands: &'a [Element],
        length: Operand,
    },
    /// Starts the array of results, with none.
    StartEach(&'a EachCall),
    /// Calls the function for the next element, or jumps if there is none.
    CallEach(&'a EachCall, usize),
    /// Adds what that call returned to the results.
    Collect(&'a EachCall),
    Drain(&'a Elementwise),
    Jump(usize),
    JumpUnless(Operand, usize),
    /// Starts the counter, or jumps past a loop that has no iterations.
    FirstIteration(&'a For, usize),
    /// Runs the loop's plan, if it has one, and jumps past the loop if that has finished it.
    #[cfg_attr(not(feature = "interpret"), expect(dead_code))]
    Blocks(&'a For, usize),
    /// Steps the counter and jumps back, if there is another iteration.
    NextIteration(&'a For, usize),
    Call {
        to: Option<LocalId>,
        function: FunctionId,
        arguments: &'a [Argument],
    },
    TailCall(&'a [Argument]),
    Return(Option<&'a Input>),
    /// Fails as a step did whose handler is this one, if any did.
    Rethrow(usize),
}

pub(super) struct Placed<'a> {
    pub step: Step<'a>,
    /// Where a failure of it is reported.
    pub site: Span,
    /// Where control goes after a failure, which is kept for a [`Step::Rethrow`].
    pub handler: Option<usize>,
}

pub(super) fn flatten(function: &Function) -> Vec<Placed<'_>> {
    let mut flattener = Flattener { steps: Vec::new(), line: function.span, owned: Vec::new(), loops: Vec::new() };
    if let Some(body) = &function.body {
        flattener.block(body);
    }
    flattener.push(Step::Return(None), None);
    flattener.steps
}

struct Flattener<'a> {
    steps: Vec<Placed<'a>>,
    /// The source statement, for running out of memory where native code would not.
    line: Span,
    owned: Vec<LocalId>,
    loops: Vec<Loop>,
}

struct Loop {
    label: Label,
    owned_outside: usize,
    breaks: Vec<usize>,
    continues: Vec<usize>,
}

impl<'a> Flattener<'a> {
    fn push(&mut self, step: Step<'a>, site: Option<Span>) -> usize {
        self.steps.push(Placed { step, site: site.unwrap_or(self.line), handler: None });
        self.steps.len() - 1
    }

    /// Points a jump at the next step.
    fn land(&mut self, jump: usize) {
        let here = self.steps.len();
        if let Step::Jump(target)
        | Step::JumpUnless(_, target)
        | Step::CallEach(_, target)
        | Step::FirstIteration(_, target)
        | Step::Blocks(_, target) = &mut self.steps[jump].step
        {
            *target = here;
        }
    }

    /// Gives a handler to the steps from `first` up to it that have none.
    fn handle(&mut self, first: usize, handler: usize) {
        self.steps[first..handler].iter_mut().for_each(|placed| _ = placed.handler.get_or_insert(handler));
    }

    fn forget(&mut self, kept: usize) {
        self.steps.extend(self.owned[kept..].iter().map(|&local| Placed {
            step: Step::Forget(local),
            site: self.line,
            handler: None,
        }));
    }

    fn block(&mut self, block: &'a Block) {
        let outside = self.owned.len();
        block.iter().for_each(|statement| self.statement(statement));
        self.forget(outside);
        self.owned.truncate(outside);
    }

    /// A loop's body, then the step that `again` makes of where the body starts.
    fn iterations(&mut self, label: Label, body: &'a Block, again: impl FnOnce(usize) -> Step<'a>) {
        let top = self.steps.len();
        self.loops.push(Loop { label, owned_outside: self.owned.len(), breaks: Vec::new(), continues: Vec::new() });
        self.block(body);
        let Loop { breaks, continues, .. } = self.loops.pop().expect("it was just pushed");
        continues.into_iter().for_each(|jump| self.land(jump));
        self.push(again(top), None);
        breaks.into_iter().for_each(|jump| self.land(jump));
    }

    fn leave_iteration(&mut self, label: Label, jumps: fn(&mut Loop) -> &mut Vec<usize>) {
        let index = self.loops.iter().rposition(|open| open.label == label).expect("the loop encloses the statement");
        self.forget(self.loops[index].owned_outside);
        let jump = self.push(Step::Jump(0), None);
        jumps(&mut self.loops[index]).push(jump);
    }

    fn elementwise(&mut self, expression: &'a Elementwise) {
        let outside = self.owned.len();
        for stage in &expression.stages {
            match stage {
                Stage::Setup(block) => self.block(block),
                &Stage::Apply { to, op, ref operands, length, check } => {
                    self.push(Step::Apply { to, op, operands, length }, check.or(Some(expression.span)));
                    self.owned.push(to);
                }
                Stage::Call(each) => {
                    self.push(Step::StartEach(each), Some(expression.span));
                    let call = self.push(Step::CallEach(each, 0), Some(expression.span));
                    self.push(Step::Collect(each), None);
                    self.push(Step::Jump(call), None);
                    self.land(call);
                    self.owned.push(each.to);
                }
            }
        }
        let check = if let Sink::Sum { check, .. } = expression.sink { check } else { None };
        self.push(Step::Drain(expression), check.or(Some(expression.span)));
        self.forget(outside);
        self.owned.truncate(outside);
    }

    fn statement(&mut self, statement: &'a Statement) {
        let step = match statement {
            Statement::Line(span) => return self.line = *span,
            Statement::Scope(block) => return self.block(block),
            Statement::Elementwise(expression) => return self.elementwise(expression),
            Statement::Break(label) => return self.leave_iteration(*label, |open| &mut open.breaks),
            Statement::Continue(label) => return self.leave_iteration(*label, |open| &mut open.continues),
            Statement::Loop { label, body } => return self.iterations(*label, body, Step::Jump),
            Statement::For(counted) => {
                let first = self.push(Step::FirstIteration(counted, 0), None);
                let blocks = self.push(Step::Blocks(counted, 0), None);
                self.iterations(counted.label, &counted.body, |_| Step::NextIteration(counted, blocks));
                [first, blocks].into_iter().for_each(|jump| self.land(jump));
                if counted.kind == LoopKind::Fused {
                    let next = self.steps.len() - 1;
                    self.handle(blocks, next);
                    self.push(Step::Rethrow(next), None);
                }
                return;
            }
            Statement::Attempt { body, replay } => {
                let first = self.steps.len();
                body.iter().for_each(|statement| self.statement(statement));
                let past = self.push(Step::Jump(0), None);
                self.handle(first, past + 1);
                self.block(replay);
                self.push(Step::Rethrow(past + 1), None);
                return self.land(past);
            }
            Statement::If { condition, then, otherwise } => {
                let mut past = self.push(Step::JumpUnless(*condition, 0), None);
                self.block(then);
                if !otherwise.is_empty() {
                    let end = self.push(Step::Jump(0), None);
                    self.land(past);
                    self.block(otherwise);
                    past = end;
                }
                return self.land(past);
            }
            &Statement::Call { to, function, ref arguments, .. } => Step::Call { to, function, arguments },
            Statement::TailCall { arguments, .. } => Step::TailCall(arguments),
            Statement::Return { value, .. } => Step::Return(value.as_ref()),
            Statement::Own(local) => {
                self.owned.push(*local);
                Step::Do(statement)
            }
            scalar_statement!() | editing_statement!() | Statement::Require { .. } => Step::Do(statement),
            Statement::Release(_) | Statement::Borrow { .. } | Statement::Constant { .. } => Step::Do(statement),
            Statement::Copy { .. } | Statement::Unshare { .. } | Statement::Allocate { .. } => Step::Do(statement),
            Statement::Show { .. } | Statement::ToString { .. } | Statement::Ok { .. } => Step::Do(statement),
            Statement::Err { .. } | Statement::Fail { .. } | Statement::Detach { .. } => Step::Do(statement),
        };
        self.push(step, statement.site());
    }
}
