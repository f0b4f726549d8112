//! A function's body as a list of steps with jumps, so that running it needs none of the interpreter's own stack.

use crate::ir::{Argument, Block, Element, Elementwise, For, Function, FunctionId, Input, Label, LocalId, Operand};
use crate::ir::{Sink, Stage, Statement};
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
    Drain(&'a Elementwise),
    Jump(usize),
    JumpUnless(Operand, usize),
    /// Starts the counter, or jumps past a loop that has no rounds.
    FirstRound(&'a For, usize),
    /// Steps the counter and jumps back, if there is another round.
    NextRound(&'a For, usize),
    Call {
        to: Option<LocalId>,
        function: FunctionId,
        arguments: &'a [Argument],
    },
    TailCall(&'a [Argument]),
    Return(Option<&'a Input>),
}

/// Each step of a function, with where a failure of it is reported.
pub(super) fn flatten(function: &Function) -> Vec<(Step<'_>, Span)> {
    let mut flattener = Flattener { steps: Vec::new(), line: function.span, owned: Vec::new(), loops: Vec::new() };
    if let Some(body) = &function.body {
        flattener.block(body);
    }
    flattener.push(Step::Return(None), None);
    flattener.steps
}

struct Flattener<'a> {
    steps: Vec<(Step<'a>, Span)>,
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
        self.steps.push((step, site.unwrap_or(self.line)));
        self.steps.len() - 1
    }

    /// Points a jump at the next step.
    fn land(&mut self, jump: usize) {
        let here = self.steps.len();
        if let Step::Jump(target) | Step::JumpUnless(_, target) | Step::FirstRound(_, target) = &mut self.steps[jump].0
        {
            *target = here;
        }
    }

    fn forget(&mut self, kept: usize) {
        self.steps.extend(self.owned[kept..].iter().map(|&local| (Step::Forget(local), self.line)));
    }

    fn block(&mut self, block: &'a Block) {
        let outside = self.owned.len();
        block.iter().for_each(|statement| self.statement(statement));
        self.forget(outside);
        self.owned.truncate(outside);
    }

    /// A loop's body, then the step that `again` makes of where the body starts.
    fn rounds(&mut self, label: Label, body: &'a Block, again: impl FnOnce(usize) -> Step<'a>) {
        let top = self.steps.len();
        self.loops.push(Loop { label, owned_outside: self.owned.len(), breaks: Vec::new(), continues: Vec::new() });
        self.block(body);
        let Loop { breaks, continues, .. } = self.loops.pop().expect("it was just pushed");
        continues.into_iter().for_each(|jump| self.land(jump));
        self.push(again(top), None);
        breaks.into_iter().for_each(|jump| self.land(jump));
    }

    fn leave_round(&mut self, label: Label, jumps: fn(&mut Loop) -> &mut Vec<usize>) {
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
            }
        }
        let check = if let Sink::Sum { check, .. } = expression.sink { check } else { None };
        self.push(Step::Drain(expression), check.or(Some(expression.span)));
        self.forget(outside);
        self.owned.truncate(outside);
    }

    fn statement(&mut self, statement: &'a Statement) {
        let (step, site) = match statement {
            Statement::Line(span) => return self.line = *span,
            Statement::Scope(block) => return self.block(block),
            Statement::Elementwise(expression) => return self.elementwise(expression),
            Statement::Break(label) => return self.leave_round(*label, |open| &mut open.breaks),
            Statement::Continue(label) => return self.leave_round(*label, |open| &mut open.continues),
            Statement::Loop { label, body } => return self.rounds(*label, body, Step::Jump),
            Statement::For(counted) => {
                let first = self.push(Step::FirstRound(counted, 0), None);
                self.rounds(counted.label, &counted.body, |top| Step::NextRound(counted, top));
                return self.land(first);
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
            &Statement::Call { to, function, ref arguments, site } => {
                (Step::Call { to, function, arguments }, Some(site))
            }
            Statement::TailCall { arguments, site } => (Step::TailCall(arguments), Some(*site)),
            Statement::Return { value, site } => (Step::Return(value.as_ref()), Some(*site)),
            Statement::Own(local) => {
                self.owned.push(*local);
                (Step::Do(statement), None)
            }
            Statement::Compute { check, .. } => (Step::Do(statement), *check),
            Statement::Require { site, .. }
            | Statement::Copy { site, .. }
            | Statement::Unshare { site, .. }
            | Statement::Allocate { site, .. }
            | Statement::Grow { site, .. }
            | Statement::Trim { site, .. }
            | Statement::Show { site, .. }
            | Statement::ToString { site, .. }
            | Statement::Ok { site, .. }
            | Statement::Fail { site, .. } => (Step::Do(statement), Some(*site)),
            _ => (Step::Do(statement), None),
        };
        self.push(step, site);
    }
}
