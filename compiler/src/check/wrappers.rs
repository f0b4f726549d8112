//! Looking inside a result or an `optional`: `?`, `unwrap` and `is_ok`.

use chuchu_runtime::FailureKind;

use super::checker::{Checker, Outcome};
use super::construct::Wrapper;
use super::operand::Operand;
use super::scope::BodyKind;
use super::tree::{Access, Builtin, Expr, ExprKind, Statement, StatementKind};
use crate::diagnostic::Diagnostic;
use crate::model::{Comparison, GenericArgument, Op, RecordId, Type};
use crate::source::Span;
use crate::syntax::ast;

impl Checker<'_> {
    /// Whether a value of an enum is of this variant.
    pub(super) fn has_variant(&self, value: Expr, id: RecordId, variant: usize, span: Span) -> Expr {
        let wanted = super::construct::tag(self.checked_fields(id).variants.len(), variant, span);
        let found = value.then(Access::Field(0), wanted.ty.clone(), span);
        Expr::op(Op::Compare(Comparison::Equal), vec![found, wanted], span)
    }

    /// The payload at a position of this variant, if there is one.
    pub(super) fn payload(
        &self,
        value: Expr,
        id: RecordId,
        (variant, position): (usize, usize),
        span: Span,
    ) -> Option<Outcome<Expr>> {
        let fields = self.checked_fields(id);
        let &field = fields.variants[variant].get(position)?;
        Some(fields.types[field].clone().map(|ty| value.then(Access::Field(field), ty, span)))
    }

    pub(super) fn unwrapped(&mut self, value: Expr, (wrapper, id): (Wrapper, RecordId), span: Span) -> Outcome<Expr> {
        let mut steps = Vec::new();
        let value = self.steady(value, &mut steps);
        let kind = if wrapper == Wrapper::Optional { FailureKind::UnwrapNone } else { FailureKind::UnwrapTypedError };
        steps.push(self.has_variant(value.clone(), id, wrapper.success(), span).or_fail(kind, span));
        Ok(block(steps, self.payload(value, id, (wrapper.success(), 0), span).transpose()?, span))
    }

    /// A `result<T>` as the enum of `ok(T)` and `err(int)`. Any other value stays as it is.
    pub(super) fn status_as_enum(&mut self, value: Expr, steps: &mut Vec<Statement>) -> Outcome<Expr> {
        let (Type::Result(payload), span) = (value.ty.clone(), value.span) else { return Ok(value) };
        let [succeeds, code, payload] = status_parts(&self.steady(value, steps), &payload, span);
        let types = [payload.ty.clone(), Type::INT].map(GenericArgument::Type);
        let ty = self.record_instance(self.wrapper(Wrapper::Result), types.into(), span)?;
        let [success, failure] =
            [(Wrapper::Result.success(), payload), (Wrapper::Result.failure(), code)].map(|(variant, part)| {
                self.coerce(self.wrap(Wrapper::Result, variant, Some(Operand::Typed(part)), span), &ty)
            });
        Ok(Expr { kind: ExprKind::If(vec![(succeeds, success?)], Box::new(failure?)), ty, span })
    }

    /// `value?`.
    pub(super) fn passed_on(&mut self, value: &ast::Expr, span: Span) -> Outcome<Operand> {
        let (value, mut steps) = (self.alone(value)?, Vec::new());
        let value = self.steady(value, &mut steps);
        let (succeeds, error, payload) = if let Some((wrapper, id)) = self.as_wrapper(&value.ty) {
            let part = |variant| self.payload(value.clone(), id, (variant, 0), span).transpose();
            (
                self.has_variant(value.clone(), id, wrapper.success(), span),
                part(wrapper.failure())?,
                part(wrapper.success())?,
            )
        } else if let Type::Result(payload) = &value.ty {
            let [succeeds, code, payload] = status_parts(&value, payload, span);
            (succeeds, Some(code), Some(payload))
        } else {
            let error = Diagnostic::error(
                span,
                format!("`?` takes a result or an `optional`, not {}", self.describe(&value.ty, span)),
            );
            return Err(self.error(error.help("remove it").edit(value.span.at_end().to(span), "")));
        };
        let returns = self.returned_for(&value, error.as_ref().map(|error| &error.ty), span)?;
        let wrapper = if error.is_some() { Wrapper::Result } else { Wrapper::Optional };
        let error = self.wrap(wrapper, wrapper.failure(), error.map(Operand::Typed), span);
        let leave = StatementKind::Return(Some(self.coerce(error, &returns)?)).at(span);
        steps
            .push(StatementKind::If(vec![(Expr::op(Op::Not, vec![succeeds], span), vec![leave])], Vec::new()).at(span));
        Ok(Operand::Typed(block(steps, payload, span)))
    }

    /// The function's return type, if it can hold the error of `value`, which has the type `error`.
    fn returned_for(&mut self, value: &Expr, error: Option<&Type>, span: Span) -> Outcome<Type> {
        let returns = self.body.returns.clone()?;
        let is_status = |ty: &Type| matches!(ty, Type::Result(_));
        let fits = match self.as_wrapper(&returns) {
            Some((wrapper, id)) => {
                let own = self.payload(value.clone(), id, (wrapper.failure(), 0), span).transpose()?;
                !is_status(&value.ty) && own.as_ref().map(|own| &own.ty) == error
            }
            None => is_status(&returns) && is_status(&value.ty),
        };
        if fits {
            return Ok(returns);
        }
        let wanted = match error {
            None => "an `optional`".to_owned(),
            Some(_) if is_status(&value.ty) => "a `result<T>`".to_owned(),
            Some(error) => format!("a `result<T, {}>`", self.type_name(error, span)),
        };
        let error = Diagnostic::error(span, format!("this `?` needs a function that returns {wanted}"));
        let error = error.help("handle it here with `match`, or fail on it with `unwrap`");
        let error = if let BodyKind::Function(function) = self.body.kind {
            let place = function.returns.as_ref().map_or(function.item.name, |ty| ty.span);
            let returned = if returns == Type::Nothing { "nothing".into() } else { self.describe(&returns, span) };
            error.related(place, format!("this function returns {returned}"))
        } else {
            error.edit(span.at_start(), "unwrap(").edit(Span { start: span.end - 1, ..span }, ")")
        };
        Err(self.error(error))
    }
}

/// Whether a `result<T>` is a success, its code, and its payload.
fn status_parts(value: &Expr, payload: &Type, span: Span) -> [Expr; 3] {
    let code = Expr::builtin(Builtin::ErrorCode, [value.clone()], Type::INT, span);
    let succeeds = Expr::op(Op::Compare(Comparison::Equal), vec![code.clone(), Expr::int(0, span)], span);
    [succeeds, code, Expr::builtin(Builtin::Unwrap, [value.clone()], payload.clone(), span)]
}

fn block(steps: Vec<Statement>, value: Option<Expr>, span: Span) -> Expr {
    let ty = value.as_ref().map_or(Type::Nothing, |value| value.ty.clone());
    Expr { kind: ExprKind::Block(steps, value.map(Box::new)), ty, span }
}
