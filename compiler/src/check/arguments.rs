//! Passing arguments to a function, and finding from them which instance of a generic one is called.

use std::sync::Arc;

use super::checker::{Checker, Outcome, Reported, all};
use super::inference::Inference;
use super::items::Namespace;
use super::operand::{Guess, Operand};
use super::tree::{Argument, Expr, ExprKind, FunctionId, Origin, Place};
use super::views::View;
use crate::diagnostic::Diagnostic;
use crate::interface::Passing;
use crate::limits;
use crate::model::{Op, Scalar, Type, Value};
use crate::source::Span;
use crate::syntax::ast;

/// An argument, as far as it can be checked without its parameter's type.
enum Given {
    Value(Operand),
    Place(Place),
    View(Box<View>),
}

impl Checker<'_> {
    pub(super) fn function_call(
        &mut self,
        index: usize,
        named: &ast::Applied,
        arguments: &[ast::Argument],
        span: Span,
    ) -> Outcome<Operand> {
        let (syntax, template, name) =
            (self.functions[index].declared(), self.template(Namespace::Function, index), named.path.span());
        let stated = (!named.arguments.is_empty() || syntax.generics.is_empty()).then(|| {
            let generics = self.generic_arguments(template, &named.arguments, name)?;
            self.instance(template, generics, name).map(|index| FunctionId(index as u32))
        });
        let Ok(stated) = stated.transpose().and_then(|id| if syntax.damaged { Err(Reported) } else { Ok(id) }) else {
            return Err(self.survey_arguments(arguments));
        };
        let signature = stated.map(|id| self.signature(id));
        if let Some(id) = stated
            && arguments.is_empty()
            && self.module(syntax.item.name.file).is_prelude()
            && self.text(name).ends_with("input")
        {
            let prompt = Expr { kind: ExprKind::Constant(Value::String(Arc::default())), ty: Type::String, span };
            return Ok(Operand::new(
                ExprKind::Call(id, vec![Argument::Value(prompt)]),
                self.signature(id).returns.clone()?,
                span,
            ));
        } else if arguments.len() != syntax.parameters.len() {
            let heading = (self.errors <= limits::DIAGNOSTICS).then(|| self.function_heading(syntax));
            return Err(self.wrong_count(name, syntax.parameters.len(), heading, arguments, span));
        }
        let given = arguments.iter().zip(&syntax.parameters).enumerate().map(|(position, (argument, parameter))| {
            let given = self.given(
                argument,
                parameter,
                signature.as_ref().and_then(|it| it.parameters[position].as_ref().ok()),
            )?;
            if position == 0 && stated.is_some() && self.standard_function("text", "hex") == stated {
                self.bit_pattern(given)
            } else {
                Ok(given)
            }
        });
        let given: Vec<_> = given.collect();
        let id = stated.map_or_else(|| self.inferred_instance(index, &given, name), Ok)?;
        let signature = self.signature(id);
        let passed = given.into_iter().zip(syntax.parameters.iter().zip(&signature.parameters));
        let passed = all(passed.map(|(given, (parameter, ty))| self.passed(given?, parameter, &ty.clone()?)))?;
        let passed: Vec<_> = passed.into_iter().flatten().collect();
        self.check_disjoint(&passed)?;
        Ok(Operand::new(ExprKind::Call(id, passed), signature.returns.clone()?, span))
    }

    /// A call of one of the prelude's own functions.
    pub(super) fn prelude_call(&self, name: &str, arguments: Vec<Expr>, ty: Type, span: Span) -> Expr {
        let function = self.standard_function("prelude", name).expect("the prelude defines it");
        Expr { kind: ExprKind::Call(function, arguments.into_iter().map(Argument::Value).collect()), ty, span }
    }

    fn given(&mut self, argument: &ast::Argument, parameter: &ast::Parameter, ty: Option<&Type>) -> Outcome<Given> {
        let (value, passing) = (&argument.value, self.passing(&parameter.ty).0);
        self.because(parameter.name.to(parameter.ty.span), "the parameter", |checker| {
            checker.check_inout(argument, parameter.inout)
        })
        .inspect_err(|_| self.survey([value]))?;
        if passing == Passing::View {
            return self.view(value, parameter.inout, ty).map(|view| Given::View(view.into()));
        }
        match ((passing == Passing::Slices).then(|| self.whole_list(value)).flatten().transpose()?, parameter.inout) {
            (Some(list), true) => Ok(Given::Place(list)),
            (Some(list), false) => Ok(Given::Value(Operand::Typed(list.read(list.ty.clone())))),
            (None, true) => self.lent_place(value).map(Given::Place),
            (None, false) => self.value(value).map(Given::Value),
        }
    }

    /// The `int` that `text.hex` takes may also be given as the `u64` with the same bits.
    fn bit_pattern(&mut self, given: Given) -> Outcome<Given> {
        let Given::Value(operand) = given else { return Ok(given) };
        let (operand, unsigned) = (operand.or_unsigned(), Type::Scalar(Scalar::U64));
        if self.guess(&operand)?.ty != unsigned {
            return Ok(Given::Value(operand));
        }
        let (span, bits) = (operand.span(), self.coerce(operand, &unsigned)?);
        Ok(Given::Value(Operand::Typed(Expr::op(Op::Wrap(Scalar::I64), vec![bits], span))))
    }

    fn inferred_instance(&mut self, index: usize, given: &[Outcome<Given>], name: Span) -> Outcome<FunctionId> {
        let template = self.template(Namespace::Function, index);
        let mut inference = Inference::new(template);
        for (given, parameter) in given.iter().zip(&self.functions[index].declared().parameters) {
            let mut guess = match given.as_ref().map_err(|&reported| reported)? {
                Given::Value(operand) => self.guess(operand)?,
                Given::Place(place) => Guess::firm(place.ty.clone()),
                Given::View(view) => Guess::firm(view.element.clone()),
            };
            let (passing, written) = self.passing(&parameter.ty);
            if passing == Passing::Slices {
                guess.ty = guess.ty.element().and_then(Type::element).cloned().unwrap_or(Type::Nothing);
            }
            inference.learn(self, written, &guess, passing == Passing::Value && !parameter.inout);
        }
        let arguments = inference.finish().map_err(|position| inference.refuse(self, position, name))?;
        self.instance(template, arguments, name).map(|index| FunctionId(index as u32))
    }

    fn passed(&mut self, given: Given, parameter: &ast::Parameter, ty: &Type) -> Outcome<Vec<Argument>> {
        let declared = parameter.name.to(parameter.ty.span);
        let place = match given {
            Given::Value(operand) => {
                return Ok(vec![Argument::Value(
                    self.because(declared, "wanted because of this", |checker| checker.coerce(operand, ty))?,
                )]);
            }
            Given::View(view) => {
                self.because(declared, "the parameter", |checker| {
                    checker.check_viewed(&view, (Passing::View, ty), view.span)
                })?;
                return Ok(view.arguments());
            }
            Given::Place(place) => place,
        };
        if place.ty == *ty || matches!((&place.ty, ty), (Type::Array(a, _), Type::Array(b, None)) if a == b) {
            return Ok(vec![Argument::Inout(place)]);
        }
        let [found, wanted] = [&place.ty, ty].map(|ty| self.describe(ty, place.span));
        let mut error = Diagnostic::error(place.span, format!("expected a place of type {wanted}, found {found}"));
        if self.module(declared.file).origin() == Origin::User {
            error = error.related(declared, "the parameter");
        }
        Err(self.error(error.note("an `inout` argument is not converted, because the callee changes it where it is")))
    }
}
