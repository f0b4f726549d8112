//! The typing rules of the builtins in `builtins`.

use super::builtins::{Entry, Rule};
use super::checker::{Checker, Outcome, Reported, all};
use super::coerce::convert_elements;
use super::construct::Wrapper;
use super::operand::{Form, Guess, Operand, is_mask, leaf, with_leaf};
use super::operator::Domain;
use super::tree::{Argument, Builtin, Expr, ExprKind};
use crate::diagnostic::Diagnostic;
use crate::interface::Passing;
use crate::model::{Comparison, Op, Scalar, Type};
use crate::source::Span;
use crate::syntax::ast;

impl Checker<'_> {
    /// `owner` is the type in `T(x)` or `T.name(x)`.
    pub(super) fn builtin_call(
        &mut self,
        entry: &'static Entry,
        owner: Option<Scalar>,
        path: ast::Path,
        arguments: &[ast::Argument],
        span: Span,
    ) -> Outcome<Operand> {
        self.note_builtin(path.name, entry);
        let name = path.span();
        let rule = match (entry.rule, arguments.len()) {
            (Rule::Limit, _) => {
                self.error(
                    Diagnostic::error(span, format!("`{}` is not a function", self.text(name)))
                        .help("use it as it is")
                        .edit(name.at_end().to(span), ""),
                );
                return Err(self.survey_arguments(arguments));
            }
            (Rule::View, _) => {
                self.survey_arguments(arguments);
                return Err(self.refuse_borrowed(Passing::View, span));
            }
            (Rule::Builtin(Builtin::Ok), 0) => {
                return Ok(self.wrap(Wrapper::Result, Wrapper::Result.success(), None, span));
            }
            (Rule::Extreme(_, of_array), 1) => Rule::Builtin(of_array),
            (rule, count) if count == entry.arity() => rule,
            _ => return Err(self.wrong_count(name, entry.arity(), Some(entry.signature.into()), arguments, span)),
        };
        let changes_first = matches!(rule, Rule::Builtin(Builtin::Swap | Builtin::Sort | Builtin::Write(_)));
        if all(arguments
            .iter()
            .enumerate()
            .map(|(index, argument)| self.check_inout(argument, changes_first && index == 0)))
        .is_err()
        {
            return Err(self.survey_arguments(arguments));
        }

        let values: Vec<_> = arguments.iter().map(|argument| &argument.value).collect();
        let expr = match rule {
            Rule::Elementwise(op, domain) => self.numeric(op, domain, name, &values, span)?,
            Rule::Written(module) => {
                let (operands, ty) = self.in_common_type(Domain::Real, name, &values, span)?;
                let bits = leaf(&ty).scalar().ok_or(Reported)?.bits();
                let function = self.standard_function(module, &format!("{}_f{bits}", entry.name()));
                let builtin = Builtin::Each(function.expect("the module defines it for both types"));
                Expr { kind: ExprKind::Builtin(builtin, operands.into_iter().map(Argument::Value).collect()), ty, span }
            }
            Rule::Extreme(op, _) => self.numeric(op, Domain::Numbers, name, &values, span)?,
            Rule::Builtin(Builtin::Ok) => return Ok(Operand::Open(Form::Ok(Box::new(self.value(values[0])?)), span)),
            Rule::Some => {
                let value = self.value(values[0])?;
                return Ok(self.wrap(Wrapper::Optional, Wrapper::Optional.success(), Some(value), span));
            }
            Rule::Side(side) => Expr { span, ..self.view(values[0], false, None)?.side(side) },
            Rule::Builtin(builtin @ (Builtin::Read(_) | Builtin::Write(_))) => {
                self.on_bytes(builtin, owner.ok_or(Reported)?, &values, span)?
            }
            Rule::Builtin(Builtin::Unwrap) => {
                let value = self.alone(values[0])?;
                match (self.as_wrapper(&value.ty), &value.ty) {
                    (Some(wrapper), _) => self.unwrapped(value, wrapper, span)?,
                    (_, Type::Result(payload)) => {
                        Expr::builtin(Builtin::Unwrap, [value.clone()], Type::clone(payload), span)
                    }
                    (_, other) => {
                        return Err(self.refuse_operand(name, "a `result` or an `optional`", other, value.span));
                    }
                }
            }
            Rule::Builtin(builtin) => {
                let (arguments, ty) = self.builtin(builtin, name, &values, span)?;
                Expr { kind: ExprKind::Builtin(builtin, arguments), ty, span }
            }
            Rule::Select => {
                let operands = all(values.iter().map(|value| self.value(value)))?;
                let operation = self.elementwise(Op::Select, Domain::Scalars, name, operands)?;
                return self.open_if_literal(operation, span);
            }
            Rule::Count => {
                let ones = Argument::Value(convert_elements(self.mask(name, values[0])?, Scalar::I64));
                Expr { kind: ExprKind::Builtin(Builtin::Sum, vec![ones]), ty: Type::INT, span }
            }
            Rule::HasCode(code) => {
                let value = self.alone(values[0])?;
                if let (Some((wrapper @ Wrapper::Result, id)), 0) = (self.as_wrapper(&value.ty), code) {
                    return Ok(Operand::Typed(self.has_variant(value, id, wrapper.success(), span)));
                }
                Expr::op(
                    Op::Compare(Comparison::Equal),
                    vec![self.error_code(name, value, span)?, Expr::int(code, span)],
                    span,
                )
            }
            Rule::ErrorMessage => {
                let code = self.alone(values[0]).and_then(|value| self.error_code(name, value, span))?;
                self.prelude_call("status_message", vec![code], Type::String, span)
            }
            Rule::ToBits => {
                let operand = self.alone(values[0])?;
                let bits = if *leaf(&operand.ty) == Type::Scalar(Scalar::F32) { Scalar::U32 } else { Scalar::U64 };
                self.on_typed(Op::Reinterpret(bits), Domain::Floats, name, operand, span)?
            }
            Rule::Conversion(op, domain) => {
                self.conversion(op(owner.ok_or(Reported)?), domain, name, values[0], span)?
            }
            Rule::FromBits => {
                let (float, operand) = (owner.ok_or(Reported)?, self.value(values[0])?);
                let bits = Type::Scalar(if float == Scalar::F32 { Scalar::U32 } else { Scalar::U64 });
                let wanted = if let Type::Array(_, length) = self.guess(&operand)?.ty {
                    Type::array(bits, length)
                } else {
                    bits
                };
                let operand = self.coerce(operand, &wanted)?;
                self.on_typed(Op::Reinterpret(float), Domain::Integers, name, operand, span)?
            }
            Rule::Limit | Rule::View => return Err(Reported),
        };
        Ok(Operand::Typed(expr))
    }

    fn numeric(&mut self, op: Op, domain: Domain, name: Span, values: &[&ast::Expr], span: Span) -> Outcome<Expr> {
        let operands = all(values.iter().map(|value| self.value(value)))?;
        let operation = self.elementwise(op, domain, name, operands)?;
        self.finish_operation(operation, span)
    }

    /// The operands and the type of something that works element by element and keeps their type, as `min` does.
    fn in_common_type(
        &mut self,
        domain: Domain,
        name: Span,
        values: &[&ast::Expr],
        span: Span,
    ) -> Outcome<(Vec<Expr>, Type)> {
        match self.numeric(Op::Min, domain, name, values, span)? {
            Expr { kind: ExprKind::Op(_, operands), ty, .. } => Ok((operands, ty)),
            _ => unreachable!("a numeric builtin is an operation"),
        }
    }

    fn on_typed(&mut self, op: Op, domain: Domain, name: Span, operand: Expr, span: Span) -> Outcome<Expr> {
        let operation = self.elementwise(op, domain, name, vec![Operand::Typed(operand)])?;
        self.finish_operation(operation, span)
    }

    fn conversion(&mut self, op: Op, domain: Domain, name: Span, value: &ast::Expr, span: Span) -> Outcome<Expr> {
        let operand = self.value(value)?.or_unsigned();
        let operand = self.settle(operand)?;
        let error = match (op, &operand.ty) {
            (Op::Convert(Scalar::Bool), _) => {
                Diagnostic::error(span, "nothing converts to `bool`").help("compare it, as in `x != 0`")
            }
            (Op::Convert(to), ty) if to.is_integer() && Domain::Bools.admits(ty) => {
                return self.on_typed(op, Domain::Bits, name, operand, span);
            }
            (_, Type::String) => Diagnostic::error(span, format!("`{}` converts numbers, not text", self.text(name)))
                .help("read a number from text with `parse_int` or `parse_float`"),
            _ => return self.on_typed(op, domain, name, operand, span),
        };
        Err(self.error(error))
    }

    fn error_code(&mut self, name: Span, value: Expr, span: Span) -> Outcome<Expr> {
        if let Some((wrapper, _)) = self.as_wrapper(&value.ty) {
            let help = if wrapper == Wrapper::Optional {
                "compare it with `none`, or use `match`"
            } else {
                "look at its error with `match`"
            };
            let message =
                format!("`{}` takes a result with a status, not {}", self.text(name), self.describe(&value.ty, span));
            return Err(self.error(Diagnostic::error(value.span, message).help(help)));
        } else if !matches!(value.ty, Type::Result(_)) {
            return Err(self.refuse_operand(name, "a `result`", &value.ty, value.span));
        }
        Ok(Expr::builtin(Builtin::ErrorCode, [value], Type::INT, span))
    }

    /// `T.read_le` and its like.
    fn on_bytes(&mut self, builtin: Builtin, ty: Scalar, values: &[&ast::Expr], span: Span) -> Outcome<Expr> {
        let (byte, ty) = (Type::Scalar(Scalar::U8), Type::Scalar(ty));
        let bytes = Type::array(byte.clone(), None);
        let first = match values.get(2) {
            None => self.expect(values[0], Ok(&bytes)).map(Argument::Value),
            Some(_) => self.lent_place(values[0]).and_then(|place| match place.ty.element() == Some(&byte) {
                true => Ok(Argument::Inout(place)),
                false => Err(self.error(Diagnostic::error(
                    place.span,
                    format!("expected a place of type `u8[]`, found {}", self.describe(&place.ty, span)),
                ))),
            }),
        };
        let at = self.any_integer(values[1], "an index").map(Argument::Value);
        let value = values.get(2).map(|value| self.expect(value, Ok(&ty)).map(Argument::Value));
        let ty = if value.is_some() { Type::Nothing } else { ty };
        Ok(Expr { kind: ExprKind::Builtin(builtin, all([first, at].into_iter().chain(value))?), ty, span })
    }

    /// The arguments and the type of a call.
    fn builtin(
        &mut self,
        builtin: Builtin,
        name: Span,
        values: &[&ast::Expr],
        span: Span,
    ) -> Outcome<(Vec<Argument>, Type)> {
        let (arguments, ty) = match builtin {
            Builtin::Clamp => self.in_common_type(Domain::Numbers, name, values, span)?,
            Builtin::Sum | Builtin::LaneSum | Builtin::Least | Builtin::Greatest => {
                let domain = if builtin == Builtin::LaneSum { Domain::Floats } else { Domain::Numbers };
                let wanted = format!("an array of {}", domain.plural());
                self.sole_argument(name, values[0], &wanted, |ty| ty.element().filter(|_| domain.admits(ty)).cloned())?
            }
            Builtin::Any | Builtin::All => (vec![self.mask(name, values[0])?], Type::BOOL),
            Builtin::Length => match self.whole_list(values[0]).transpose()? {
                Some(list) => (vec![list.read(list.ty.clone())], Type::INT),
                None => self.sole_argument(name, values[0], "an array or a string", |ty| {
                    matches!(ty, Type::Array(..) | Type::String).then_some(Type::INT)
                })?,
            },
            Builtin::ErrorCode => {
                let code = self.alone(values[0]).and_then(|value| self.error_code(name, value, span))?;
                let ExprKind::Builtin(_, arguments) = code.kind else { return Err(Reported) };
                return Ok((arguments, Type::INT));
            }
            Builtin::Append | Builtin::Concat => self.joined(builtin, name, values[0], values[1], span)?,
            Builtin::Swap | Builtin::Sort => return self.rearranged(builtin, name, values),
            Builtin::ToString => (vec![self.showable(values[0])?], Type::String),
            Builtin::Require(_) => (vec![self.expect(values[0], Ok(&Type::BOOL))?], Type::Nothing),
            Builtin::Fail => (vec![self.expect(values[0], Ok(&Type::String))?], Type::Nothing),
            Builtin::AssertEqual => {
                let (left, right) = (self.value(values[0]), self.value(values[1]));
                (self.comparable(left?, right?, span)?.into(), Type::Nothing)
            }
            Builtin::Each(_)
            | Builtin::Show
            | Builtin::Ok
            | Builtin::Err
            | Builtin::Unwrap
            | Builtin::Read(_)
            | Builtin::Write(_)
            | Builtin::Below(_)
            | Builtin::Offset
            | Builtin::Rebased
            | Builtin::Edge(_) => {
                unreachable!("these have syntax or a rule of their own")
            }
        };
        Ok((arguments.into_iter().map(Argument::Value).collect(), ty))
    }

    /// One argument, for which `result` gives the call's type if it is what is `wanted`.
    fn sole_argument(
        &mut self,
        name: Span,
        value: &ast::Expr,
        wanted: &str,
        result: impl Fn(&Type) -> Option<Type>,
    ) -> Outcome<(Vec<Expr>, Type)> {
        let value = self.alone(value)?;
        match result(&value.ty) {
            Some(ty) => Ok((vec![value], ty)),
            None => Err(self.refuse_operand(name, wanted, &value.ty, value.span)),
        }
    }

    /// The argument of `any`, `all` or `count`.
    fn mask(&mut self, name: Span, value: &ast::Expr) -> Outcome<Expr> {
        let value = self.alone(value)?;
        if is_mask(&value.ty) {
            Ok(value)
        } else {
            Err(self.refuse_operand(name, "an array of bools", &value.ty, value.span))
        }
    }

    /// `append` or `concat`.
    fn joined(
        &mut self,
        builtin: Builtin,
        name: Span,
        first: &ast::Expr,
        second: &ast::Expr,
        span: Span,
    ) -> Outcome<(Vec<Expr>, Type)> {
        let (first, second) = (self.value(first), self.value(second));
        let (first, second) = (first?, second?);
        let (a, a_length) = self.array_guess(name, &first)?;
        let (b, b_length) =
            if builtin == Builtin::Concat { self.array_guess(name, &second)? } else { (self.guess(&second)?, None) };
        // An array that has a type keeps it, since arrays do not widen.
        let element = match (&first, &second, a.join(&b)) {
            (Operand::Typed(_), _, _) if builtin == Builtin::Append => a,
            (Operand::Typed(_), _, Some(common)) => common.with_type(with_leaf(&common.ty, leaf(&a.ty).clone())),
            (_, Operand::Typed(_), Some(common)) if builtin == Builtin::Concat => {
                common.with_type(with_leaf(&common.ty, leaf(&b.ty).clone()))
            }
            (_, _, Some(common)) => common,
            (_, _, None) => return Err(self.no_common_type("elements", (first.span(), &a.ty), (second.span(), &b.ty))),
        };
        self.known(&element, span)?;
        let array = |length| Type::array(element.ty.clone(), length);
        let second_type = if builtin == Builtin::Concat { array(b_length) } else { element.ty.clone() };
        let arguments = all([self.coerce(first, &array(a_length)), self.coerce(second, &second_type)])?;
        Ok((arguments, self.permitted(array(None), span)?))
    }

    /// The guess for an array's elements, and its length.
    fn array_guess(&mut self, name: Span, array: &Operand) -> Outcome<(Guess, Option<u64>)> {
        let guess = self.guess(array)?;
        match &guess.ty {
            Type::Array(element, length) => Ok((guess.with_type(Type::clone(element)), *length)),
            Type::String => {
                let error =
                    Diagnostic::error(array.span(), format!("`{}` takes an array, not `string`", self.text(name)));
                Err(self.error(error.help("strings are joined with `+`")))
            }
            other @ (Type::Nothing | Type::Scalar(_) | Type::Record(_) | Type::Result(_)) => {
                Err(self.refuse_operand(name, "an array", other, array.span()))
            }
        }
    }

    /// `swap` or `sort`.
    fn rearranged(&mut self, builtin: Builtin, name: Span, values: &[&ast::Expr]) -> Outcome<(Vec<Argument>, Type)> {
        let place = self.lent_place(values[0]).and_then(|place| match (builtin, place.ty.element()) {
            (Builtin::Swap, Some(_)) | (_, Some(Type::String)) => Ok(Argument::Inout(place)),
            (_, Some(_)) if Domain::Numbers.admits(&place.ty) => Ok(Argument::Inout(place)),
            (Builtin::Swap, _) => Err(self.refuse_operand(name, "an array", &place.ty, place.span)),
            _ => Err(self.refuse_operand(name, "an array of numbers or strings", &place.ty, place.span)),
        });
        let indices = values[1..].iter().map(|index| self.any_integer(index, "an index").map(Argument::Value));
        Ok((all([place].into_iter().chain(indices))?, Type::Nothing))
    }
}
