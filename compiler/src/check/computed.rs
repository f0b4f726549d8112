//! Constants that call functions or have statements. The interpreter runs them.

use std::collections::BTreeSet;

use super::checker::{Checker, Outcome, Reported};
use super::items::Lazy;
use super::scope::{Body, BodyKind};
use super::tree::{Builtin, Expr, ExprKind, Function, FunctionId, Origin, Program, StatementKind};
use super::walk::walk_expressions;
use crate::diagnostic::Diagnostic;
use crate::interpret::{self, Stopped};
use crate::model::Value;
use crate::source::Span;
use crate::{ir, limits};

/// Why a function cannot run while compiling, or on several threads.
pub(super) struct Effect {
    /// In that function: the effect, or the call that leads to it.
    start: Span,
    span: Span,
    what: String,
}

impl Effect {
    pub(super) fn refusal(self, subject: &str) -> Diagnostic {
        let error = Diagnostic::error(self.start, format!("{subject} cannot {}", self.what));
        if self.span == self.start { error } else { error.related(self.span, "the call leads to this") }
    }
}

/// Whether an entry point of the runtime only computes its value.
fn is_pure(name: &str) -> bool {
    ["text_", "parse_", "status_"].iter().any(|group| name.starts_with(group))
}

impl Checker<'_> {
    /// Adds to `quiet` the functions that `start` can reach, which are checked first if need be.
    pub(super) fn reach(&mut self, start: FunctionId, quiet: &mut BTreeSet<FunctionId>) -> Result<(), Effect> {
        // Each function, with the call in `start` and the last call in the user's code that lead to it.
        let mut pending = vec![(start, None::<(Span, Span)>)];
        while let Some((id, calls)) = pending.pop() {
            if !quiet.insert(id) {
                continue;
            }
            self.check_function(id);
            let effect = |(start, span): (Span, Span), what| Effect { start, span, what };
            let called =
                |span: Span| self.text(span).trim_start_matches('(').split(['(', '<']).next().unwrap_or_default();
            let Some(function) = self.tree(id) else {
                return calls.map_or(Ok(()), |calls| {
                    Err(effect(calls, format!("call `{}`, which depends on it", called(calls.1))))
                });
            };
            if let Some(calls) = calls.filter(|_| {
                function.body.is_none() && !(function.origin == Origin::Standard && is_pure(&function.name))
            }) {
                return Err(effect(calls, format!("call `{}`", called(calls.1))));
            }
            let mut shown = None;
            walk_expressions(function.body.as_deref().unwrap_or_default(), &mut |expr| {
                let here = (calls.map_or(expr.span, |calls| calls.0), expr.span);
                let here = calls.filter(|_| function.origin == Origin::Standard).unwrap_or(here);
                if let ExprKind::Call(callee, _) | ExprKind::Builtin(Builtin::Each(callee), _) = expr.kind {
                    pending.push((callee, Some(here)));
                } else if let ExprKind::Builtin(Builtin::Show, _) = expr.kind {
                    shown = shown.or(Some(here));
                }
            });
            shown.map_or(Ok(()), |calls| Err(effect(calls, "use `show`".into())))?;
        }
        Ok(())
    }

    /// The value of the constant that is being checked.
    pub(super) fn compute(&mut self, value: Expr) -> Outcome<Value> {
        let (span, mut body) = (value.span, std::mem::replace(&mut self.body, Body::constant()));
        (body.kind, body.returns) = (BodyKind::Constant, Ok(value.ty.clone()));
        let function = self.checked_body(body, "constant", span, span, |checker| {
            let mut statements = Vec::new();
            checker.unfold(StatementKind::Return(Some(value)).at(span), &mut statements);
            Some(statements)
        });
        let (main, mut reached) = (self.add_function(function), BTreeSet::new());
        if let Err(effect) = self.reach(main, &mut reached) {
            let error =
                effect.refusal("a constant").note("a constant is computed while compiling, with no input or output");
            return Err(self.error(error.help("compute it at run time, with `assign`")));
        } else if self.errors > 0 {
            return Err(Reported);
        }
        let absent = Function::empty("", span, Origin::Standard);
        let function = |id| self.tree(id).filter(|_| reached.contains(&id)).unwrap_or(&absent).clone();
        let functions: Vec<_> = (0..self.functions.len() as u32).map(FunctionId).map(function).collect();
        let program =
            Program::around(main, functions, self.records.iter().map(|it| self.finished_record(it)).collect());
        self.constant_steps =
            self.constant_steps.saturating_sub(4 * (program.functions.len() + program.records.len()) as u64);
        let outcome = interpret::value(&ir::lower(&program, ir::Entry::Main), &mut self.constant_steps);
        self.functions[main.0 as usize].state = Lazy::Done(Some(absent));
        let error = match outcome {
            Ok(value) if super::evaluate::weight(&value) <= limits::CONSTANT_SIZE => return Ok(value),
            Ok(_) => super::constant::too_large(span),
            Err(Stopped::Failure(message, site))
                if span.file == site.file && span.range().contains(&(site.start as usize)) =>
            {
                Diagnostic::error(site, format!("this constant fails: {message}"))
            }
            Err(Stopped::Failure(message, site)) => {
                Diagnostic::error(span, format!("this constant fails: {message}")).related(site, "it fails here")
            }
            Err(Stopped::Budget) => {
                let message =
                    format!("the constants together take more than the limit of {} steps", limits::CONSTANT_STEPS);
                Diagnostic::error(span, message).help("compute it at run time, with `assign`")
            }
        };
        Err(self.error(error))
    }
}
