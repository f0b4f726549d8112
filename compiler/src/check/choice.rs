//! `match`, which becomes an `if`, and the branches that have statements.

use std::collections::HashMap;

use super::checker::{Checker, Outcome, Reported, all, counted};
use super::expression::listed;
use super::operand::{Form, Operand};
use super::scope::Role;
use super::statement::placeholder;
use super::tree::{Expr, ExprKind, Statement, StatementKind};
use crate::diagnostic::Diagnostic;
use crate::model::{Comparison, Number, Op, RecordId, Scalar, Type, Value};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind as Syntax};

/// What a `match` looks at, and the values that its patterns have named so far. A variant is known by its number.
struct Subject {
    value: Expr,
    enumeration: Option<RecordId>,
    named: HashMap<Value, Span>,
}

/// The statements that come first, the arms with their conditions, and the last arm, which needs none.
type Arms<B> = (Vec<Statement>, Vec<(Expr, B)>, Option<B>);

impl Checker<'_> {
    pub(super) fn match_statement(&mut self, choice: &ast::Match<ast::Block>, span: Span) -> StatementKind {
        let (first, arms, last) = self.arms(
            choice,
            |block| block.span,
            |checker, block, mut names| {
                names.extend(checker.block(block));
                names
            },
        );
        let mut steps = Vec::new();
        first.into_iter().for_each(|step| self.unfold(step, &mut steps));
        steps.push(StatementKind::If(arms, last.unwrap_or(vec![StatementKind::Return(None).at(span)])).at(span));
        StatementKind::Scope(steps)
    }

    pub(super) fn match_value(&mut self, choice: &ast::Match<ast::Expr>, span: Span) -> Outcome<Operand> {
        let (steps, arms, last) = self.arms(
            choice,
            |value| value.span,
            |checker, value, names| Ok(after(names, Some(checker.branch(value)?), value.span)),
        );
        let arms = all(arms.into_iter().map(|(condition, value)| Ok((condition, value?))))?;
        let last = last.ok_or(Reported)??;
        let value = if arms.is_empty() { last } else { Operand::Open(Form::If(arms, Box::new(last)), span) };
        Ok(after(steps, Some(value), span))
    }

    /// A branch that has statements.
    pub(super) fn long_branch(&mut self, branch: &ast::Branch, span: Span) -> Outcome<Operand> {
        self.scoped(span, |checker| {
            let steps = checker.statements(&branch.statements);
            let value = branch.value.as_ref().map(|value| checker.branch(value)).transpose()?;
            let leaves = |last: &ast::Statement| {
                matches!(last.kind, ast::StatementKind::Return(_) | ast::StatementKind::Error(_))
            };
            if value.is_none() && !branch.statements.last().is_some_and(leaves) {
                let error = Diagnostic::error(Span { start: span.end - 1, ..span }, "this branch ends with no value");
                return Err(checker.error(
                    error.help("put the value on its last line, or leave with `return`, `break`, `continue` or `fail`"),
                ));
            }
            Ok(after(steps, value, span))
        })
    }

    /// `body` is given the statements that name an arm's payloads.
    fn arms<T, B>(
        &mut self,
        choice: &ast::Match<T>,
        extent: impl Fn(&T) -> Span,
        mut body: impl FnMut(&mut Self, &T, Vec<Statement>) -> B,
    ) -> Arms<B> {
        let (mut steps, mut arms, errors) = (Vec::new(), Vec::new(), self.errors);
        let mut subject = self.subject(&choice.subject, &mut steps);
        let (mut otherwise, mut is_sound) = (None, self.errors == errors);
        for arm in &choice.arms {
            if let Some(first) = otherwise {
                let error = Diagnostic::error(arm.head, "this arm comes after `else`");
                self.error(error.related(first, "this takes every value that is left").help("put `else` last"));
            }
            otherwise = otherwise.or(arm.patterns.is_empty().then_some(arm.head));
            arms.push(self.scoped(arm.head.to(extent(&arm.body)), |checker| {
                let mut names = Vec::new();
                let tests = all(arm
                    .patterns
                    .iter()
                    .map(|it| checker.pattern(it, arm.patterns.len(), subject.as_mut().ok(), &mut names)));
                is_sound &= tests.is_ok();
                let either =
                    |a, b| Expr { kind: ExprKind::Or(Box::new(a), Box::new(b)), ty: Type::BOOL, span: arm.head };
                let test = tests.ok().and_then(|tests| tests.into_iter().reduce(either));
                (test.unwrap_or(placeholder(arm.head)), body(checker, &arm.body, names))
            }));
        }
        if let (Ok(subject), true) = (&subject, is_sound) {
            self.check_exhaustive(subject, choice.subject.span, otherwise);
        }
        let last = arms.pop().map(|arm| arm.1);
        (steps, arms, last)
    }

    fn subject(&mut self, written: &ast::Expr, steps: &mut Vec<Statement>) -> Outcome<Subject> {
        let value = self.alone(written)?;
        let value = self.status_as_enum(value, steps)?;
        let record = if let Type::Record(id) = value.ty { Some(id) } else { None };
        let enumeration = record.filter(|id| self.records[id.0 as usize].syntax.variants.is_some());
        if enumeration.is_none() && value.ty != Type::String && value.ty.scalar().is_none_or(Scalar::is_float) {
            let message = format!(
                "`match` takes an enum, a result, an integer, a `bool` or a string, not {}",
                self.describe(&value.ty, value.span)
            );
            return Err(self.error(Diagnostic::error(value.span, message).help("test it with `if`")));
        }
        Ok(Subject { value: self.steady(value, steps), enumeration, named: HashMap::new() })
    }

    /// The test for one of an arm's `count` patterns. Its names are introduced even after an error.
    fn pattern(
        &mut self,
        pattern: &ast::Pattern,
        count: usize,
        subject: Option<&mut Subject>,
        steps: &mut Vec<Statement>,
    ) -> Outcome<Expr> {
        let (span, names) = (pattern.value.span, pattern.names.as_deref().unwrap_or_default());
        let found = subject.as_deref().ok_or(Reported).and_then(|subject| match subject.enumeration {
            Some(id) => self.variant_pattern(pattern, id).map(|variant| Value::Number(Number::int(variant as i64))),
            None => self.constant_pattern(pattern, &subject.value.ty),
        });
        let variant = |value: &Value| value.number().as_integer() as usize;
        for (position, &name) in names.iter().enumerate().filter(|(_, name)| self.sources.slice(**name) != "_") {
            let payload = subject.as_deref().zip(found.as_ref().ok()).and_then(|(subject, value)| {
                self.payload(subject.value.clone(), subject.enumeration?, (variant(value), position), name)
            });
            let payload = payload.unwrap_or(Err(Reported)).and_then(|payload| self.named_payload(payload, name, count));
            let variable = self.introduce(name, Role::Variable, Some(payload.clone().map(|it| it.ty)), name);
            steps.push(StatementKind::Assign(variable, payload.unwrap_or(placeholder(name))).at(span));
        }
        let (subject, value) = (subject.ok_or(Reported)?, found?);
        if let Some(first) = subject.named.insert(value.clone(), span) {
            return Err(self.error(
                Diagnostic::error(span, "an earlier pattern has this value").related(first, "it is matched here"),
            ));
        }
        let given = Expr { span, ..subject.value.clone() };
        if let Some(id) = subject.enumeration {
            return Ok(self.has_variant(given, id, variant(&value), span));
        }
        let constant = Expr { kind: ExprKind::Constant(value), ty: given.ty.clone(), span };
        Ok(match given.ty.scalar() {
            Some(_) => Expr::op(Op::Compare(Comparison::Equal), vec![given, constant], span),
            None => Expr {
                kind: ExprKind::Compare(Comparison::Equal, Box::new(given), Box::new(constant)),
                ty: Type::BOOL,
                span,
            },
        })
    }

    fn named_payload(&mut self, payload: Expr, name: Span, patterns: usize) -> Outcome<Expr> {
        let record = if let Type::Record(id) = payload.ty { Some(self.records[id.0 as usize].syntax) } else { None };
        let mut variants = record.into_iter().flat_map(|record| record.variants.iter().flatten());
        let error = if patterns > 1 {
            Diagnostic::error(name, "an arm with several patterns cannot name a payload")
                .help("write `_`, or give each variant an arm")
        } else if variants.any(|variant| self.text(variant.name) == self.text(name)) {
            let error = Diagnostic::error(name, "this would name the payload, and not test its variant");
            error.help("give it another name, and `match` on that inside the arm")
        } else {
            return Ok(payload);
        };
        Err(self.error(error))
    }

    fn variant_pattern(&mut self, pattern: &ast::Pattern, id: RecordId) -> Outcome<usize> {
        let (span, syntax) = (pattern.value.span, self.records[id.0 as usize].syntax);
        let name = if let Syntax::Field(base, name) = &pattern.value.kind {
            let owner = base.as_path().and_then(|path| self.enum_at(path)).transpose()?;
            owner.filter(|&owner| std::ptr::eq(self.records[owner].syntax, syntax)).map(|_| *name)
        } else {
            pattern.value.as_path().map(|path| path.name)
        };
        let Some(name) = name else {
            let message = format!("expected a variant of {}", self.describe(&Type::Record(id), span));
            return Err(self.error(Diagnostic::error(span, message)));
        };
        let variant = self.variant_number(id.0 as usize, name)?;
        let wanted = self.checked_fields(id).variants[variant].len();
        if let Some(names) = pattern.names.as_ref().filter(|names| names.len() != wanted) {
            let message = format!(
                "`{}` has {}, but this names {}",
                self.text(name),
                counted(wanted as u64, "payload"),
                names.len()
            );
            return Err(self.error(
                Diagnostic::error(span, message)
                    .help("name each one, with `_` for any that is not used, or leave the parentheses out"),
            ));
        }
        Ok(variant)
    }

    fn constant_pattern(&mut self, pattern: &ast::Pattern, ty: &Type) -> Outcome<Value> {
        let span = pattern.value.span;
        let checked = pattern.names.is_none().then(|| self.expect(&pattern.value, Ok(ty))).transpose()?;
        let mut is_constant = true;
        checked.iter().for_each(|it| {
            it.walk(&mut |part| is_constant &= matches!(part.kind, ExprKind::Constant(_) | ExprKind::Op(..)))
        });
        match checked.filter(|_| is_constant) {
            Some(constant) => self.evaluate(&constant),
            None => {
                let error = Diagnostic::error(
                    span,
                    format!("a pattern for {} is a literal or a constant", self.describe(ty, span)),
                );
                Err(self.error(error.help("compare with a variable in an `if`")))
            }
        }
    }

    fn check_exhaustive(&mut self, subject: &Subject, span: Span, otherwise: Option<Span>) {
        let lacks = |number| !subject.named.contains_key(&Value::Number(number));
        let missing: Option<Vec<_>> = if let Some(id) = subject.enumeration {
            let variants = (0..).zip(self.records[id.0 as usize].syntax.variants.iter().flatten());
            Some(variants.filter(|it| lacks(Number::int(it.0))).map(|it| self.text(it.1.name)).collect())
        } else {
            let values = [(false, "false"), (true, "true")].into_iter().filter(|it| lacks(Number::bool(it.0)));
            (subject.value.ty == Type::BOOL).then(|| values.map(|it| it.1).collect())
        };
        match (missing, otherwise) {
            (Some(missing), Some(word)) if missing.is_empty() => {
                self.warn(
                    Diagnostic::warning(word, "this can never be reached").help("remove it: every value has an arm"),
                );
            }
            (Some(missing), None) if !missing.is_empty() => {
                let error =
                    Diagnostic::error(span, format!("this `match` has no arm for {}", listed(missing.into_iter())));
                self.error(error.help("add an arm for each, or end with `else { ... }`"));
            }
            (None, None) => {
                let error = Diagnostic::error(
                    span,
                    format!(
                        "this `match` has no arm for the other values of {}",
                        self.describe(&subject.value.ty, span)
                    ),
                );
                self.error(error.help("end it with `else { ... }`"));
            }
            _ => {}
        }
    }
}

/// A value that follows statements. With none, the statements never finish.
pub(super) fn after(steps: Vec<Statement>, value: Option<Operand>, span: Span) -> Operand {
    match value {
        Some(value) if steps.is_empty() => value,
        value => Operand::Open(Form::Block(steps, value.map(Box::new)), span),
    }
}
