//! Statements, and the bodies that they make up.

use super::checker::{Checker, Outcome, Reported, all};
use super::flow;
use super::scope::{Body, BodyKind, Role};
use super::tree::{Argument, Builtin, Expr, ExprKind, Function, FunctionId, Statement, StatementKind};
use crate::diagnostic::Diagnostic;
use crate::model::{Number, Type, Value};
use crate::source::{FileId, Span};
use crate::syntax::ast::{self, Sequence, StatementKind as Syntax};

impl<'a> Checker<'a> {
    pub(super) fn function(&mut self, id: FunctionId) -> Function {
        let (syntax, signature) = (self.functions[id.0 as usize].syntax, self.signature(id));
        let scope = syntax.body.as_ref().map_or(syntax.item.span, |block| syntax.item.span.to(block.span));
        let body = Body::new(BodyKind::Function(syntax), signature.returns.clone());
        let function = self.checked_body(body, syntax.item.name, scope, |checker| {
            for (parameter, ty) in syntax.parameters.iter().zip(&signature.parameters) {
                let role = if parameter.inout { Role::Inout } else { Role::Parameter };
                checker.introduce(parameter.name, role, Some(ty.clone()), parameter.name);
            }
            syntax.body.as_ref().map(|block| checker.statements(&block.statements))
        });
        let (name, doc) = (self.text(syntax.item.name).into(), self.doc(syntax.item.span));
        Function { name, doc, parameter_count: syntax.parameters.len(), ..function }
    }

    pub(super) fn test(&mut self, test: &ast::Test) -> FunctionId {
        let body = Body::new(BodyKind::Test, Ok(Type::Nothing));
        let function = self.checked_body(body, test.title_span, test.body.span, |checker| {
            Some(checker.statements(&test.body.statements))
        });
        self.add_function(Function { name: test.title.clone(), ..function })
    }

    pub(super) fn main(&mut self, statements: &[ast::Statement]) -> FunctionId {
        let start = Span { file: FileId(0), start: 0, end: 0 };
        let (body, name) = (
            Body::new(BodyKind::Main, Ok(Type::Nothing)),
            statements.first().map_or(start, |first| first.span.at_start()),
        );
        let function =
            self.checked_body(body, name, self.whole_file(start), |checker| Some(checker.statements(statements)));
        self.add_function(Function { name: "main".into(), ..function })
    }

    /// A function that has yet to be given its name.
    fn checked_body(
        &mut self,
        body: Body<'a>,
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
        let (variables, returns) =
            (self.finish_variables(has_errors), self.body.returns.clone().unwrap_or(Type::Nothing));
        let (doc, origin) = (String::new(), module.origin());
        Function {
            name: String::new(),
            span: name,
            doc,
            origin,
            variables,
            parameter_count: 0,
            returns,
            body: statements,
        }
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

    fn block(&mut self, block: &ast::Block) -> Vec<Statement> {
        self.scoped(block.span, |checker| checker.statements(&block.statements))
    }

    fn loop_body(&mut self, block: &ast::Block) -> Vec<Statement> {
        self.body.loops += 1;
        let statements = self.block(block);
        self.body.loops -= 1;
        statements
    }

    /// A statement with an error is left out, or stands with placeholders if it bears on which variables have values.
    fn statements(&mut self, statements: &[ast::Statement]) -> Vec<Statement> {
        let checked =
            statements.iter().map(|statement| Ok(Statement { kind: self.statement(statement)?, span: statement.span }));
        checked.filter_map(Outcome::ok).collect()
    }

    fn statement(&mut self, statement: &ast::Statement) -> Outcome<StatementKind> {
        let span = statement.span;
        Ok(match &statement.kind {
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
            Syntax::While(condition, block) => StatementKind::While(self.condition(condition), self.loop_body(block)),
            Syntax::For(name, sequence, block) => self.for_statement(*name, sequence, block),
            Syntax::Break | Syntax::Continue if self.body.loops == 0 => {
                return Err(self.error(Diagnostic::error(span, format!("`{}` is outside any loop", self.text(span)))));
            }
            Syntax::Break => StatementKind::Break,
            Syntax::Continue => StatementKind::Continue,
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
            let would_stop = matches!(call.kind, ast::ExprKind::Call(path, _) if matches!(self.text(path.name), "fail" | "exit" | "panic"));
            return if would_stop { Ok(StatementKind::Return(None)) } else { Err(Reported) };
        };
        if let Type::Result(_) = checked.ty {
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
                StatementKind::ForRange { variable, from, to, step, body }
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
