//! Giving an operand the type that its context wants, with every conversion written out.

use std::sync::Arc;

use super::checker::{Checker, Outcome, Reported, all};
use super::construct::Wrapper;
use super::operand::{
    Form, Guess, Operand, Operation, is_mask, leaf, rank, same_but_lengths, unequal_lengths, widens, with_leaf,
};
use super::tree::{self, Argument, Builtin, Expr, ExprKind, FunctionId, Origin, Statement, StatementKind, VariableId};
use crate::diagnostic::Diagnostic;
use crate::model::{Number, Op, Scalar, Type, Value, integer_scalar};
use crate::source::Span;
use crate::syntax::ast;

impl Checker<'_> {
    /// Checks an expression where a type is wanted. If that type had an error, only the expression's own are reported.
    pub(super) fn expect(&mut self, expr: &ast::Expr, wanted: Outcome<&Type>) -> Outcome<Expr> {
        let operand = self.value(expr)?;
        self.coerce(operand, wanted?)
    }

    /// As [`Self::expect`], where the type is wanted because it is written at `reason`.
    pub(super) fn expect_as_written(
        &mut self,
        expr: &ast::Expr,
        wanted: Outcome<&Type>,
        reason: Span,
    ) -> Outcome<Expr> {
        let (operand, wanted) = (self.value(expr)?, wanted?);
        self.because(reason, "wanted because of this", |checker| checker.coerce(operand, wanted))
    }

    /// Checks an expression that has no context.
    pub(super) fn alone(&mut self, expr: &ast::Expr) -> Outcome<Expr> {
        let operand = self.value(expr)?;
        self.settle(operand)
    }

    /// Gives an operand that has no context its own type.
    pub(super) fn settle(&mut self, operand: Operand) -> Outcome<Expr> {
        if let Operand::Typed(expr) = operand {
            return Ok(expr);
        }
        let guess = self.guess(&operand)?.widened();
        self.known(&guess, operand.span())?;
        self.coerce(operand, &guess.ty)
    }

    /// Reports if the guess for what stands at `span` is incomplete.
    pub(super) fn known(&mut self, guess: &Guess, span: Span) -> Outcome<()> {
        if *leaf(&guess.ty) != Type::Nothing {
            return Ok(());
        }
        let has = |word| self.text(span).contains(word);
        let (what, example) = if rank(&guess.ty) > 0 && has("[]") {
            ("an empty array", "items: int[] as []")
        } else if has("none") {
            ("this", "found: optional<int> as none")
        } else if has("err(") || has("ok()") {
            ("this", "outcome: result<int, Problem> as ...")
        } else {
            ("this", "name: Name<int> as ...")
        };
        let error = Diagnostic::error(span, format!("cannot tell the type of {what}"));
        Err(self.error(error.help(format!("state it, as in `assign {example}`"))))
    }

    pub(super) fn coerce(&mut self, operand: Operand, wanted: &Type) -> Outcome<Expr> {
        let (form, span) = match operand {
            Operand::Typed(expr) => return self.convert(expr, wanted),
            Operand::Open(form, span) => (form, span),
        };
        let number = |number| (ExprKind::Constant(Value::Number(number)), wanted.clone());
        let (kind, ty) = match (form, wanted) {
            (Form::Integer(value, _), &Type::Scalar(ty)) if ty != Scalar::Bool => {
                number(self.integer(value, ty, span)?)
            }
            (Form::Float(double, _, _), Type::Scalar(Scalar::F64)) => number(Number::float(Scalar::F64, double)),
            (Form::Float(double, single, _), Type::Scalar(Scalar::F32)) => {
                if single.is_infinite() && double.is_finite() {
                    return Err(self.error(Diagnostic::error(span, "this number is too large for `f32`")));
                }
                number(Number::float(Scalar::F32, single.into()))
            }
            (Form::Operation(operation), _) => {
                let expr = self.literal_operation(*operation, leaf(wanted).scalar(), span)?;
                (expr.kind, expr.ty)
            }
            (Form::Array(elements), Type::Array(element, _)) => {
                let ty = Type::Array(element.clone(), Some(elements.len() as u64));
                let elements = all(elements.into_iter().map(|operand| self.coerce(operand, element)))?;
                (ExprKind::Array(elements), self.permitted(ty, span)?)
            }
            (Form::Numbers(numbers), Type::Array(element, _)) => {
                let ty = Type::Array(element.clone(), Some(numbers.len() as u64));
                let values = all(numbers.iter().map(|number| {
                    let ExprKind::Constant(value) = self.coerce(Operand::numeral(number), element)?.kind else {
                        unreachable!("a literal stays a constant in any type")
                    };
                    Ok(value)
                }))?;
                (ExprKind::Constant(Value::Array(Arc::new(values))), self.permitted(ty, span)?)
            }
            (Form::Repeat(value, count), Type::Array(element, _)) => (
                ExprKind::Repeat(Box::new(self.coerce(*value, element)?), count),
                self.permitted(wanted.clone(), span)?,
            ),
            (Form::If(arms, last), _) => {
                let arms = all(arms.into_iter().map(|(condition, value)| Ok((condition, self.coerce(value, wanted)?))));
                let last = self.coerce(*last, wanted);
                (ExprKind::If(arms?, Box::new(last?)), wanted.clone())
            }
            (Form::Ok(payload), Type::Result(ty)) => {
                let payload = Argument::Value(self.coerce(*payload, ty)?);
                (ExprKind::Builtin(Builtin::Ok, vec![payload]), self.permitted(wanted.clone(), span)?)
            }
            (Form::Ok(payload), _) if self.as_wrapper(wanted).is_some_and(|it| it.0 == Wrapper::Result) => {
                return self
                    .coerce(self.wrap(Wrapper::Result, Wrapper::Result.success(), Some(*payload), span), wanted);
            }
            (Form::Construction(construction), _) => return self.coerce_construction(*construction, wanted, span),
            (Form::Block(steps, value), _) => (
                ExprKind::Block(steps, value.map(|value| self.coerce(*value, wanted).map(Box::new)).transpose()?),
                wanted.clone(),
            ),
            (Form::Never(function, argument), _) => {
                let function = self.never_returning(function, &argument.ty, wanted, span);
                (ExprKind::Call(function, vec![Argument::Value(*argument)]), wanted.clone())
            }
            (form, _) => {
                let found = self.guess(&Operand::Open(form, span))?.ty;
                return Err(self.error(self.mismatch(&found, wanted, span)));
            }
        };
        self.convert(Expr { kind, ty, span }, wanted)
    }

    fn integer(&mut self, value: i128, ty: Scalar, span: Span) -> Outcome<Number> {
        match ty {
            Scalar::F32 => Ok(Number::float(ty, (value as f32).into())),
            Scalar::F64 => Ok(Number::float(ty, value as f64)),
            integer_scalar!() | Scalar::Bool => Number::integer(ty, value).ok_or_else(|| {
                let error = Diagnostic::error(span, format!("{value} does not fit in `{}`", ty.name()));
                let error = error.note(format!("`{}` holds {} to {}", ty.name(), ty.least(), ty.greatest()));
                self.error(match Number::integer(Scalar::I64, value) {
                    Some(_) => error.help("a literal takes the type of its context: widen that, as in `int(x)`"),
                    None if value > 0 => error.help("ask for a `u64`, with an annotation or with `u64(...)`"),
                    None => error,
                })
            }),
        }
    }

    /// An operator on literals alone, where a scalar of the type `wanted` or an array of them is wanted.
    fn literal_operation(&mut self, operation: Operation, wanted: Option<Scalar>, span: Span) -> Outcome<Expr> {
        let guess = operation.guess.clone().widened();
        self.known(&guess, span)?;
        let own = leaf(&guess.ty).scalar().ok_or(Reported)?;
        match wanted.filter(|&ty| ty != Scalar::Bool) {
            Some(ty) if ty.is_float() == own.is_float() => self.operation(operation, ty, span),
            Some(ty) if ty.is_float() => {
                let own = if guess.literals_fit(Scalar::I64) { Scalar::I64 } else { own };
                Ok(convert_elements(self.operation(operation, own, span)?, ty))
            }
            _ => self.operation(operation, own, span),
        }
    }

    /// Finishes an operation that works in the type `ty`.
    pub(super) fn operation(&mut self, operation: Operation, ty: Scalar, span: Span) -> Outcome<Expr> {
        let Operation { op, mask, operands, count, guess } = operation;
        let operands = all(operands.into_iter().map(|(operand, guess)| self.with_elements(operand, &guess, ty)))?;
        let operands = mask.into_iter().chain(operands).chain(count).collect();
        Ok(Expr { kind: ExprKind::Op(op, operands), ty: with_leaf(&guess.ty, Type::Scalar(op.result(ty))), span })
    }

    /// A scalar as a `ty`, or an array with each element as one.
    pub(super) fn with_elements(&mut self, operand: Operand, guess: &Guess, ty: Scalar) -> Outcome<Expr> {
        match operand {
            Operand::Typed(expr) => Ok(convert_elements(expr, ty)),
            // Its branches may be arrays, which widen only as operands.
            Operand::Open(Form::If(..) | Form::Block(..), _) if guess.firm && rank(&guess.ty) > 0 => {
                Ok(convert_elements(self.settle(operand)?, ty))
            }
            Operand::Open(..) => self.coerce(operand, &with_leaf(&guess.ty, Type::Scalar(ty))),
        }
    }

    /// The implicit conversions: widening a scalar, and changing which lengths are fixed.
    pub(super) fn convert(&mut self, expr: Expr, wanted: &Type) -> Outcome<Expr> {
        match (&expr.ty, wanted) {
            (found, _) if found == wanted => Ok(expr),
            (&Type::Scalar(from), &Type::Scalar(to)) if widens(from, to) => Ok(convert_elements(expr, to)),
            (found, _) if same_but_lengths(found, wanted) && unequal_lengths(found, wanted).is_none() => {
                Ok(Expr { span: expr.span, ty: wanted.clone(), kind: ExprKind::Reshape(Box::new(expr)) })
            }
            (found, _) => Err(self.error(self.mismatch(found, wanted, expr.span))),
        }
    }

    pub(super) fn mismatch(&self, found: &Type, wanted: &Type, span: Span) -> Diagnostic {
        let (found_name, wanted_name) = (self.describe(found, span), self.describe(wanted, span));
        let error = Diagnostic::error(span, format!("expected {wanted_name}, found {found_name}"))
            .label(format!("this is {found_name}"));
        let wrap = |error: Diagnostic, function: &str| {
            error.edit(span.at_start(), format!("{function}(")).edit(span.at_end(), ")")
        };
        let numbers =
            [found, wanted].map(|ty| ty.element().unwrap_or(ty).scalar().filter(|&scalar| scalar != Scalar::Bool));
        let payload = |ty: &Type| {
            let (wrapper, id) = self.as_wrapper(ty)?;
            let fields = self.checked_fields(id);
            Some((wrapper, fields.types[*fields.variants[wrapper.success()].first()?].clone().ok()?))
        };
        let fits = |a: &Type, b: &Type| {
            same_but_lengths(a, b) || a.scalar().zip(b.scalar()).is_some_and(|(a, b)| a.is_float() == b.is_float())
        };
        if let Some((wrapper, _)) = payload(wanted).filter(|(_, payload)| fits(found, payload)) {
            return wrap(
                error.help("say that there is a value"),
                if wrapper == Wrapper::Result { "ok" } else { "some" },
            );
        } else if payload(found).is_some_and(|(_, payload)| fits(&payload, wanted)) {
            return wrap(
                error.help("look inside it with `match`, pass a failure on with `?`, or fail on one with `unwrap`"),
                "unwrap",
            );
        }
        match (found, wanted, numbers) {
            _ if same_but_lengths(found, wanted) => {
                error.help("the length is part of a fixed array's type: use `T[]` for a length that varies")
            }
            (Type::Scalar(_), Type::Scalar(_), [Some(_), Some(to)]) => {
                let name = to.name();
                let checked =
                    format!("`{name}(x)` fails if the value does not fit, and `{name}.saturate(x)` clamps it");
                let error = if to.is_integer() { error.note(checked) } else { error };
                wrap(error.help("a conversion that can lose something is written out"), name)
            }
            (Type::Array(..), Type::Array(..), [Some(_), Some(to)]) => {
                wrap(error.help("an array's elements are not converted by themselves"), to.name())
            }
            (_, &Type::BOOL, _) if is_mask(found) => {
                error.help("ask whether some element is true with `any(...)`, or every one with `all(...)`")
            }
            (Type::Scalar(_), &Type::BOOL, _) => {
                error.help("nothing becomes a `bool` by itself: compare it, as in `x != 0`")
            }
            (&Type::BOOL, Type::Scalar(to), _) if to.is_integer() => {
                wrap(error.help("convert it to 0 or 1"), to.name())
            }
            (Type::Result(_), &Type::BOOL, _) => wrap(error.help("test it"), "is_ok"),
            (Type::Result(payload), ..) if same_but_lengths(payload, wanted) => {
                wrap(error.help("take the payload, once `is_ok` says that there is one"), "unwrap")
            }
            (_, Type::Result(payload), _) if same_but_lengths(found, payload) => {
                wrap(error.help("make it a result"), "ok")
            }
            (Type::Scalar(_), Type::String, _) => wrap(error.help("convert it to text"), "to_string"),
            (Type::String, Type::Scalar(_), [_, Some(_)]) => {
                error.help("read a number from text with `parse_int` or `parse_float`")
            }
            _ => error,
        }
    }

    /// A function that passes its argument to `fail`, or to `callee`, and so can claim to return anything.
    fn never_returning(
        &mut self,
        callee: Option<FunctionId>,
        parameter: &Type,
        returns: &Type,
        span: Span,
    ) -> FunctionId {
        let arguments =
            vec![Argument::Value(Expr { kind: ExprKind::Variable(VariableId(0)), ty: parameter.clone(), span })];
        let (name, kind) = match callee {
            Some(callee) => ("exit", ExprKind::Call(callee, arguments)),
            None => ("fail", ExprKind::Builtin(Builtin::Fail, arguments)),
        };
        self.add_function(tree::Function {
            variables: vec![tree::Variable { name: "reason".into(), ty: parameter.clone(), inout: false, span }],
            parameter_count: 1,
            returns: returns.clone(),
            body: Some(vec![Statement { kind: StatementKind::Call(Expr { kind, ty: Type::Nothing, span }), span }]),
            ..tree::Function::empty(name, span, Origin::Standard)
        })
    }
}

/// Converts a scalar, or each element of an array.
pub(super) fn convert_elements(expr: Expr, to: Scalar) -> Expr {
    let ty = match &expr.ty {
        ty if *leaf(ty) == Type::Scalar(to) => return expr,
        Type::Array(_, length) => Type::Array(Arc::new(Type::Scalar(to)), *length),
        Type::Nothing | Type::Scalar(_) | Type::String | Type::Record(_) | Type::Result(_) => Type::Scalar(to),
    };
    Expr { span: expr.span, ty, kind: ExprKind::Op(Op::Convert(to), vec![expr]) }
}
