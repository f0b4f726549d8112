//! Statements, and the bodies that they make up.

use super::checker::{Checker, Outcome, Reported, all};
use super::construct::Wrapper;
use super::flow;
use super::items::{Lazy, Namespace};
use super::scope::{Body, BodyKind, Role};
use super::tree::{Argument, Builtin, Expr, ExprKind, Function, FunctionId, Statement, StatementKind};
use crate::diagnostic::Diagnostic;
use crate::interface::Passing;
use crate::model::{Number, Type, Value};
use crate::source::{FileId, Span};
use crate::syntax::ast::{self, Sequence, StatementKind as Syntax};

impl<'a> Checker<'a> {
    /// Checks a function, unless it is generic or that has been begun.
    pub(super) fn check_function(&mut self, id: FunctionId) {
        let item = &mut self.functions[id.0 as usize];
        if !matches!(item.state, Lazy::Waiting) || item.is_template() {
            return;
        }
        item.state = Lazy::Checking;
        let (syntax, instance) = (item.declared(), item.instance.clone());
        let function = self.detour(syntax.item.name, None, |checker| {
            let (signature, name, mut parameter_count) = (checker.signature(id), checker.function_name(id), 0);
            let scope = syntax.body.as_ref().map_or(syntax.item.span, |block| syntax.item.span.to(block.span));
            let mut body = Body::new(BodyKind::Function(syntax), signature.returns.clone());
            body.instance = instance;
            let function = checker.checked_body(body, &name, syntax.item.name, scope, |checker| {
                for (parameter, ty) in syntax.parameters.iter().zip(&signature.parameters) {
                    let role = if parameter.inout { Role::Inout } else { Role::Parameter };
                    checker.introduce_passed(
                        parameter.name,
                        role,
                        checker.passing(&parameter.ty).0,
                        ty.clone(),
                        parameter.name,
                    );
                }
                parameter_count = checker.body.locals.len();
                syntax.body.as_ref().map(|block| checker.statements(&block.statements))
            });
            Function { doc: checker.doc(syntax.item.span), parameter_count, ..function }
        });
        self.functions[id.0 as usize].state = Lazy::Done(function.ok());
    }

    /// An instance's name has its arguments.
    fn function_name(&mut self, id: FunctionId) -> String {
        let (item, name) = (&self.functions[id.0 as usize], self.functions[id.0 as usize].declared().item.name);
        let Some(instance) = &item.instance else { return self.text(name).into() };
        let words = self.instance_name(instance, name).replace(", ", "_").replace('<', "_");
        let mut words: String =
            words.chars().filter(|&letter| letter.is_ascii_alphanumeric() || letter == '_').collect();
        while self.find(name.file, Namespace::Function, &words).is_some() || !self.instance_names.insert(words.clone())
        {
            words += &format!("_{}", id.0);
        }
        words
    }

    pub(super) fn test(&mut self, test: &ast::Test) -> FunctionId {
        let body = Body::new(BodyKind::Test, Ok(Type::Nothing));
        let function = self.checked_body(body, &test.title, test.title_span, test.body.span, |checker| {
            Some(checker.statements(&test.body.statements))
        });
        self.add_function(function)
    }

    pub(super) fn main(&mut self, statements: &[ast::Statement]) -> FunctionId {
        let start = Span { file: FileId(0), start: 0, end: 0 };
        let (body, name) = (
            Body::new(BodyKind::Main, Ok(Type::Nothing)),
            statements.first().map_or(start, |first| first.span.at_start()),
        );
        let function = self
            .checked_body(body, "main", name, self.whole_file(start), |checker| Some(checker.statements(statements)));
        self.add_function(function)
    }

    /// A function that has yet to be given its parameters.
    pub(super) fn checked_body(
        &mut self,
        body: Body<'a>,
        title: &str,
        name: Span,
        scope: Span,
        check: impl FnOnce(&mut Self) -> Option<Vec<Statement>>,
    ) -> Function {
        self.body = body;
        // An error in a function may be a failed use of a top-level variable.
        let errors_before = if matches!(self.body.kind, BodyKind::Main) { 0 } else { self.errors };
        let mut statements = self.scoped(scope, check);
        let module = self.module(name.file);
        let has_errors = self.errors > errors_before
            || module.syntax.has_errors
            || self.body.locals.iter().any(|local| matches!(local.ty, Some(Err(Reported))));
        if let Some(statements) = &mut statements {
            let findings = flow::analyse(statements, &self.body.locals, self.sources, self.exit_function());
            for error in findings.errors {
                self.error(error);
            }
            for warning in findings.warnings.into_iter().filter(|_| !has_errors) {
                self.warn(warning);
            }
            if findings.can_finish {
                self.check_nothing_is_returned();
            }
        }
        let (mut variables, returns) =
            (self.finish_variables(has_errors), self.body.returns.clone().unwrap_or(Type::Nothing));
        // A type that had an error elsewhere leaves placeholders here.
        if module.syntax.has_parallel_loops && self.errors == self.parallel_errors && !self.is_trial {
            statements.iter_mut().for_each(|block| self.outline_parallel_loops(block, &mut variables, title));
            self.parallel_errors = self.errors;
        }
        Function { variables, returns, body: statements, ..Function::empty(title, name, module.origin()) }
    }

    fn check_nothing_is_returned(&mut self) {
        if let (BodyKind::Function(function), Ok(_)) = (self.body.kind, &self.body.returns)
            && let (Some(returns), Some(body)) = (&function.returns, &function.body)
        {
            let message = format!("`{}` can end without returning a value", self.text(function.item.name));
            let error =
                Diagnostic::error(returns.span, message).label(format!("it must return `{}`", self.text(returns.span)));
            let end = Span { start: body.span.end - 1, ..body.span };
            self.error(error.related(end, "this can be reached").help("end every path with `return` or `fail`"));
        }
    }

    pub(super) fn block(&mut self, block: &ast::Block) -> Vec<Statement> {
        self.scoped(block.span, |checker| checker.statements(&block.statements))
    }

    fn loop_body(&mut self, block: &ast::Block) -> Vec<Statement> {
        self.body.loops += 1;
        let statements = self.block(block);
        self.body.loops -= 1;
        statements
    }

    /// A statement with an error is left out, or stands with placeholders if it bears on which variables have values.
    pub(super) fn statements(&mut self, statements: &[ast::Statement]) -> Vec<Statement> {
        let mut checked = Vec::with_capacity(statements.len());
        for statement in statements {
            if let Ok(kind) = self.statement(statement) {
                self.unfold(kind.at(statement.span), &mut checked);
            }
        }
        checked
    }

    /// The `break` or the `continue` at `span`.
    pub(super) fn jump(&mut self, span: Span) -> Outcome<StatementKind> {
        if self.body.loops == 0 {
            return Err(self.error(Diagnostic::error(span, format!("`{}` is outside any loop", self.text(span)))));
        }
        Ok(if self.text(span) == "break" { StatementKind::Break } else { StatementKind::Continue })
    }

    fn statement(&mut self, statement: &ast::Statement) -> Outcome<StatementKind> {
        let span = statement.span;
        Ok(match &statement.kind {
            Syntax::Assign(name, annotation, value)
                if self.is_view(value) || annotation.as_ref().is_some_and(|ty| self.passing(ty).0 == Passing::View) =>
            {
                self.assign_view(*name, annotation.as_ref(), value, span)
            }
            Syntax::Assign(name, annotation, value) => {
                let (ty, value) = self.initial_value(annotation.as_ref(), value);
                StatementKind::Assign(
                    self.introduce(*name, Role::Variable, Some(ty), span),
                    value.unwrap_or(placeholder(span)),
                )
            }
            Syntax::Declare(name, annotation) => {
                let ty = annotation.as_ref().map(|annotation| self.resolve_type(annotation));
                StatementKind::Declare(self.introduce(*name, Role::Variable, ty, span))
            }
            Syntax::Reassign(place, value) => self.reassign(place, value)?,
            Syntax::Update(place, operator, sign, value) => self.update(place, *operator, *sign, value)?,
            Syntax::Free(name) => self.free(*name)?,
            Syntax::Show(value) => {
                let value = self.showable(value)?;
                let kind = ExprKind::Builtin(Builtin::Show, vec![Argument::Value(value)]);
                StatementKind::Call(Expr { kind, ty: Type::Nothing, span })
            }
            Syntax::Call(call) => self.call_statement(call)?,
            Syntax::Return(value) => StatementKind::Return(self.returned(value.as_ref(), span).unwrap_or(None)),
            Syntax::If(arms, otherwise) => {
                let arms =
                    arms.iter().map(|(condition, block)| (self.condition(condition), self.block(block))).collect();
                StatementKind::If(arms, otherwise.as_ref().map(|block| self.block(block)).unwrap_or_default())
            }
            Syntax::While(condition, block) => {
                // The condition is in neither this loop nor the one around it.
                let loops = std::mem::take(&mut self.body.loops);
                let condition = self.condition(condition);
                self.body.loops = loops;
                StatementKind::While(condition, self.loop_body(block))
            }
            Syntax::For(name, sequence, block) => self.for_statement(*name, sequence, block),
            Syntax::ParallelFor(name, sequence, block) => {
                let mut checked = self.for_statement(*name, sequence, block);
                if let StatementKind::ForRange {
                    is_parallel, from: Expr { ty: Type::INT | Type::Nothing, .. }, ..
                } = &mut checked
                {
                    *is_parallel = true;
                } else {
                    let error = Diagnostic::error(*name, "a `parallel for` runs over a range of `int`s");
                    self.error(error.help("write it as in `parallel for i in 0..length(values)`, with `int(n)` for a bound of another type"));
                }
                checked
            }
            Syntax::Match(choice) => self.match_statement(choice, span),
            Syntax::Break | Syntax::Continue => self.jump(span)?,
            Syntax::Error(partial) => {
                self.survey(partial);
                // It may have been meant to return, or to give any variable its value.
                StatementKind::Return(None)
            }
        })
    }

    pub(super) fn initial_value(
        &mut self,
        annotation: Option<&ast::Type>,
        value: &ast::Expr,
    ) -> (Outcome<Type>, Outcome<Expr>) {
        match annotation {
            Some(annotation) => {
                let ty = self.resolve_type(annotation);
                let value = self.expect_as_written(value, ty.as_ref().map_err(|&reported| reported), annotation.span);
                (ty, value)
            }
            None => {
                let value = self.alone(value);
                (value.as_ref().map(|value| value.ty.clone()).map_err(|&reported| reported), value)
            }
        }
    }

    fn condition(&mut self, condition: &ast::Expr) -> Expr {
        self.expect(condition, Ok(&Type::BOOL)).unwrap_or(placeholder(condition.span))
    }

    /// A value for `show` or `to_string`.
    pub(super) fn showable(&mut self, value: &ast::Expr) -> Outcome<Expr> {
        let value = self.alone(value)?;
        if self.measure(&value.ty).holds_result {
            Err(self.refuse_result("shown", &value.ty, value.span))
        } else {
            Ok(value)
        }
    }

    fn free(&mut self, name: Span) -> Outcome<StatementKind> {
        let id = self.changeable(name, "freed")?;
        let local = self.body.local(id);
        if local.role == Role::Inout {
            let declared = local.name;
            let error = Diagnostic::error(name, format!("the `inout` parameter `{}` cannot be freed", self.text(name)));
            return Err(self.error(error.related(declared, "defined here").note("its value belongs to the caller")));
        }
        Ok(StatementKind::Free(id))
    }

    fn call_statement(&mut self, call: &ast::Expr) -> Outcome<StatementKind> {
        let Ok(checked) = self.expression(call).and_then(|operand| self.settle(operand)) else {
            let would_stop = matches!(&call.kind, ast::ExprKind::Call(named, _) if matches!(self.text(named.path.name), "fail" | "exit" | "panic"));
            return if would_stop { Ok(StatementKind::Return(None)) } else { Err(Reported) };
        };
        if matches!(checked.ty, Type::Result(_))
            || self.as_wrapper(&checked.ty).is_some_and(|it| it.0 == Wrapper::Result)
        {
            let warning = Diagnostic::warning(call.span, "this `result` is ignored, and may be an error");
            let help = "test it with `is_ok`, or fail on an error with `unwrap`";
            self.warn(warning.help(help).edit(call.span.at_start(), "unwrap(").edit(call.span.at_end(), ")"));
        }
        Ok(StatementKind::Call(checked))
    }

    fn returned(&mut self, value: Option<&ast::Expr>, span: Span) -> Outcome<Option<Expr>> {
        let returns = self.body.returns.clone();
        let error = match (self.body.kind, value) {
            (BodyKind::Main | BodyKind::Constant, _) => {
                self.survey(value);
                Diagnostic::error(span, "`return` is outside any function")
                    .help("to end the program early, use `exit` from `std.sys`")
            }
            (BodyKind::Function(ast::Function { returns: Some(written), .. }), Some(value)) => {
                return self
                    .expect_as_written(value, returns.as_ref().map_err(|&reported| reported), written.span)
                    .map(Some);
            }
            (BodyKind::Function(ast::Function { returns: Some(written), .. }), None) => {
                returns?;
                Diagnostic::error(span, "this `return` needs a value")
                    .related(written.span, "the function returns this")
            }
            (BodyKind::Function(_) | BodyKind::Test, None) => return Ok(None),
            (BodyKind::Test, Some(value)) => {
                self.survey([value]);
                Diagnostic::error(value.span, "a test returns no value")
                    .help("check it with `assert` or `assert_equal`")
            }
            (BodyKind::Function(function), Some(value)) => {
                let found = self.expression(value).and_then(|operand| self.guess(&operand))?.ty;
                returns?;
                let error =
                    Diagnostic::error(value.span, format!("`{}` returns nothing", self.text(function.item.name)));
                match (&function.body, found) {
                    (None, _) | (_, Type::Nothing) => {
                        error.help("put the call on a line of its own, before a bare `return`")
                    }
                    (Some(body), found) => {
                        let brace = Span { end: body.span.start + 1, ..body.span };
                        let error = error.help("give it a return type");
                        if self.text(brace) == "{" {
                            error.edit(brace.at_start(), format!("be {} ", self.type_name(&found, span)))
                        } else {
                            error
                        }
                    }
                }
            }
        };
        Err(self.error(error))
    }

    fn for_statement(&mut self, name: Span, sequence: &Sequence, block: &ast::Block) -> StatementKind {
        let body = |checker: &mut Self, ty| {
            checker.scoped(block.span, |checker| {
                (checker.introduce(name, Role::Loop, Some(ty), block.span.at_start()), checker.loop_body(block))
            })
        };
        match sequence {
            Sequence::Range { from, to, step } => {
                let bounds = self.bounds(from, to);
                let step = step.as_ref().and_then(|step| self.any_integer(step, "a step").ok());
                let (variable, body) =
                    body(self, bounds.as_ref().map(|bounds| bounds.0.ty.clone()).map_err(|&reported| reported));
                let (from, to) = bounds.unwrap_or((placeholder(name), placeholder(name)));
                StatementKind::ForRange { variable, from, to, step, is_parallel: false, body }
            }
            Sequence::Array(array) => {
                let array = self.alone(array);
                let element = array.as_ref().map_err(|&reported| reported).and_then(|array| self.element_of(array));
                let (variable, body) = body(self, element);
                StatementKind::ForEach { variable, array: array.unwrap_or(placeholder(name)), body }
            }
        }
    }

    fn bounds(&mut self, from: &ast::Expr, to: &ast::Expr) -> Outcome<(Expr, Expr)> {
        let bounds = all([from, to].map(|bound| {
            let operand = self.value(bound)?;
            let guess = self.guess(&operand)?;
            self.require_integer(&guess.ty, "a bound", bound.span).map(|()| operand)
        }))?;
        let ty = self.common_guess(&bounds, "bounds")?.ty;
        let mut bounds = all(bounds.into_iter().map(|bound| self.coerce(bound, &ty)))?.into_iter();
        bounds.next().zip(bounds.next()).ok_or(Reported)
    }

    fn element_of(&mut self, array: &Expr) -> Outcome<Type> {
        array.ty.element().cloned().ok_or_else(|| {
            let message = format!("`for` runs over a range or an array, not {}", self.describe(&array.ty, array.span));
            let error = Diagnostic::error(array.span, message);
            self.error(match array.ty {
                Type::String => error.help("take it apart with `split(s, \"\")` or `bytes(s)` from `std.text`"),
                Type::Scalar(scalar) if scalar.is_integer() => {
                    error.help("count up to it").edit(array.span.at_start(), "0..")
                }
                Type::Nothing | Type::Scalar(_) | Type::Array(..) | Type::Record(_) | Type::Result(_) => error,
            })
        })
    }
}

/// Stands for an expression with an error, in a tree that will only be searched for more errors.
pub(super) fn placeholder(span: Span) -> Expr {
    Expr { kind: ExprKind::Constant(Value::Number(Number::bool(false))), ty: Type::Nothing, span }
}
