//! Expressions other than operators and calls: names, parts, and literals.

use std::collections::HashMap;
use std::sync::Arc;

use super::checker::{Checker, Outcome, Reported, all};
use super::construct::Wrapper;
use super::items::Namespace;
use super::operand::{Form, Operand};
use super::symbols::Owner;
use super::tree::{Access, Argument, Builtin, Expr, ExprKind};
use crate::diagnostic::Diagnostic;
use crate::model::{Number, RecordId, Scalar, Type, Value};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind as Syntax, Prefix};

impl Checker<'_> {
    /// Checks an expression that must give a value.
    pub(super) fn value(&mut self, expr: &ast::Expr) -> Outcome<Operand> {
        let operand = self.expression(expr)?;
        self.refuse_nothing(operand)
    }

    fn refuse_nothing(&mut self, operand: Operand) -> Outcome<Operand> {
        if let Operand::Typed(Expr { ty: Type::Nothing, span, .. }) = operand {
            let error = Diagnostic::error(span, "this call gives no value");
            Err(self.error(error.help("call it as a statement, on a line of its own")))
        } else {
            Ok(operand)
        }
    }

    pub(super) fn expression(&mut self, expr: &ast::Expr) -> Outcome<Operand> {
        self.depth += 1;
        // Only these can be thousands deep, so the others' locals are kept out of this frame.
        let operand = if let Syntax::Binary(left, operator, sign, right) = &expr.kind {
            match (self.value(left), self.value(right)) {
                (Ok(left), Ok(right)) => self.binary(left, *operator, *sign, right, expr.span),
                _ => Err(Reported),
            }
        } else {
            self.other_expression(expr)
        };
        self.depth -= 1;
        operand
    }

    fn other_expression(&mut self, expr: &ast::Expr) -> Outcome<Operand> {
        let span = expr.span;
        let constant = |value, ty| Ok(Operand::new(ExprKind::Constant(value), ty, span));
        let form = match &expr.kind {
            &Syntax::Integer(value) => Form::Integer(value, Scalar::I64),
            &Syntax::Float(double, single) => Form::Float(double, single, Scalar::F64),
            &Syntax::Bool(value) => return constant(Value::Number(Number::bool(value)), Type::BOOL),
            Syntax::String(text) => return constant(Value::String(Arc::new(text.clone())), Type::String),
            Syntax::Bytes(bytes) => {
                let numbers = bytes.iter().map(|&byte| Value::Number(Number::wrapped(Scalar::U8, byte.into())));
                return constant(
                    Value::Array(Arc::new(numbers.collect())),
                    Type::array(Type::Scalar(Scalar::U8), Some(bytes.len() as u64)),
                );
            }
            Syntax::Try(value) => return self.passed_on(value, span),
            Syntax::Match(choice) => return self.match_value(choice, span),
            Syntax::Branch(branch) => return self.long_branch(branch, span),
            Syntax::Construct(whole, arguments) => return self.qualified_variant(whole, arguments, span),
            Syntax::Err(None, error) => {
                let error = self.value(error)?;
                return Ok(self.wrap(Wrapper::Result, Wrapper::Result.failure(), Some(error), span));
            }
            &Syntax::Name(name) => return self.name(name, span),
            Syntax::Field(base, _) | Syntax::Index(base, _) | Syntax::Slice(base, ..) | Syntax::Cells(base, _) => {
                return self.part(base, expr);
            }
            Syntax::Unary(prefix, sign, operand) => match (prefix, &operand.kind, self.value(operand)?) {
                // A constant acts as a literal, so the sign is a part of it too. `-int.min` is left to overflow.
                (Prefix::Negate, Syntax::Name(_) | Syntax::Field(..), Operand::Open(Form::Integer(value, ty), _))
                    if value > 0 && ty.is_signed() =>
                {
                    Form::Integer(-value, ty)
                }
                (.., operand) => return self.unary(*prefix, *sign, operand, span),
            },
            Syntax::Binary(..) => return self.expression(expr),
            Syntax::Call(path, arguments) => return self.call(path, arguments, span),
            Syntax::Err(Some(payload), code) => {
                let (payload, code) = (self.resolve_type(payload), self.expect(code, Ok(&Type::INT)));
                let ty = self.permitted(Type::Result(Arc::new(payload?)), span)?;
                return Ok(Operand::new(ExprKind::Builtin(Builtin::Err, vec![Argument::Value(code?)]), ty, span));
            }
            Syntax::Array(elements) => Form::Array(all(elements.iter().map(|element| self.value(element)))?),
            Syntax::Numbers(numbers) => Form::Numbers(numbers.clone()),
            Syntax::Repeat(value, count) => {
                let (value, count) = (self.value(value), self.any_integer(count, "a length"));
                Form::Repeat(Box::new(value?), Box::new(count?))
            }
            Syntax::Record(path, fields) => return self.record_literal(path, fields, span),
            Syntax::If(arms, last) => {
                let arms = all(arms.iter().map(|(condition, value)| {
                    let (condition, value) = (self.expect(condition, Ok(&Type::BOOL)), self.branch(value));
                    Ok((condition?, value?))
                }));
                let last = self.branch(last);
                Form::If(arms?, Box::new(last?))
            }
            Syntax::Error(partial) => {
                self.survey(partial.as_deref());
                self.errors += 1;
                return Err(Reported);
            }
        };
        Ok(Operand::Open(form, span))
    }

    /// Checks expressions whose place has an error, for their own errors and for what their names mean.
    pub(super) fn survey<'e>(&mut self, exprs: impl IntoIterator<Item = &'e ast::Expr>) {
        for expr in exprs {
            if self.is_view(expr) {
                self.view(expr, false, None).ok();
            } else if self.whole_list(expr).is_none() {
                self.expression(expr).ok();
            }
        }
    }

    pub(super) fn branch(&mut self, expr: &ast::Expr) -> Outcome<Operand> {
        if let Syntax::Name(word) = expr.kind
            && matches!(self.text(word), "break" | "continue")
            && !self.is_value(word)
        {
            return Ok(Operand::Open(Form::Block(vec![self.jump(word)?.at(word)], None), word));
        }
        let (callee, mut arguments, span) = match self.expression(expr)? {
            Operand::Typed(Expr { kind: ExprKind::Builtin(Builtin::Fail, arguments), span, .. }) => {
                (None, arguments, span)
            }
            Operand::Typed(Expr { kind: ExprKind::Call(id, arguments), span, .. })
                if Some(id) == self.exit_function() =>
            {
                (Some(id), arguments, span)
            }
            operand @ (Operand::Typed(_) | Operand::Open(..)) => return self.refuse_nothing(operand),
        };
        let Some(Argument::Value(argument)) = arguments.pop() else { unreachable!("both take one value") };
        Ok(Operand::Open(Form::Never(callee, Box::new(argument)), span))
    }

    /// An expression of any integer type, which is given no context.
    pub(super) fn any_integer(&mut self, expr: &ast::Expr, what: &str) -> Outcome<Expr> {
        let checked = self.alone(expr)?;
        self.require_integer(&checked.ty, what, checked.span).map(|()| checked)
    }

    pub(super) fn require_integer(&mut self, ty: &Type, what: &str, span: Span) -> Outcome<()> {
        if ty.scalar().is_some_and(Scalar::is_integer) {
            return Ok(());
        }
        let message = format!("{what} is an integer, not {}", self.describe(ty, span));
        Err(self.error(Diagnostic { message, ..self.mismatch(ty, &Type::INT, span) }))
    }

    /// A field, an element or a slice of `base`, or a constant of a module or a type.
    fn part(&mut self, base: &ast::Expr, whole: &ast::Expr) -> Outcome<Operand> {
        if let Some(place) = self.borrowed_place(whole).transpose()? {
            return Ok(Operand::Typed(place.read(self.read(place.variable, place.span)?)));
        } else if let Syntax::Field(_, name) = whole.kind
            && let Some(record) = self.enum_before(base)
        {
            return self.variant(record, Ok(None), name, &[], whole.span);
        }
        if let (&Syntax::Name(owner), &Syntax::Field(_, name)) = (&base.kind, &whole.kind)
            && !self.is_value(owner)
        {
            if let Some(file) = self.imported(owner) {
                let index = self.exported(owner, file?, Namespace::Constant, name)?;
                return self.constant(index, whole.span);
            }
            if let Some(scalar) = self.scalar_at(owner) {
                return self.limit(scalar, name, whole.span);
            }
        }
        let base = self.alone(base);
        let (access, ty) = self.access(base.as_ref().map(|base| &base.ty).map_err(|&reported| reported), whole)?;
        Ok(Operand::new(ExprKind::Access(Box::new(base?), access), ty, whole.span))
    }

    /// `T.min` or `T.max`.
    fn limit(&mut self, ty: Scalar, name: Span, span: Span) -> Outcome<Operand> {
        let value = match self.type_member(ty, name)?.name() {
            "min" => ty.least(),
            "max" => ty.greatest(),
            function => {
                let error = Diagnostic::error(span, format!("`{}.{function}` is a function", ty.name()));
                return Err(self.error(error.help("call it with a value in parentheses")));
            }
        };
        Ok(Operand::new(ExprKind::Constant(Value::Number(Number::wrapped(ty, value))), Type::Scalar(ty), span))
    }

    /// The last step of `whole`, which is a field, an element or a slice of something of the type `base`.
    pub(super) fn access(&mut self, base: Outcome<&Type>, whole: &ast::Expr) -> Outcome<(Access, Type)> {
        let mut index = |index: &ast::Expr| self.any_integer(index, "an index").map(Box::new);
        let (base_span, access) = if let Syntax::Field(written, name) = &whole.kind {
            return self.field(base?, written.span, *name);
        } else if let Syntax::Index(written, at) = &whole.kind {
            (written.span, Access::Index(index(at)?))
        } else if let Syntax::Slice(written, from, to) = &whole.kind {
            let [from, to] = [from, to].map(|bound| bound.as_deref().map(&mut index).transpose());
            (written.span, Access::Slice(from?, to?))
        } else {
            let error = Diagnostic::error(
                whole.span,
                format!("only a view has rows and columns, not {}", self.describe(base?, whole.span)),
            );
            return Err(self.error(error.help(
                "index an array of arrays as `a[y][x]`, or make a view with `assign v as view(a, width, height)`",
            )));
        };
        match (base?, &access) {
            (Type::Array(element, _), Access::Index(_)) => Ok((access, Type::clone(element))),
            (Type::Array(element, _), _) => Ok((access, Type::Array(element.clone(), None))),
            (other, _) => {
                let error = Diagnostic::error(
                    base_span,
                    format!("only an array can be indexed, not {}", self.describe(other, base_span)),
                );
                Err(self.error(match other {
                    Type::String => error.help("use `slice` or `bytes` from `std.text`"),
                    Type::Result(_) => error.help("take the payload with `unwrap` first"),
                    Type::Nothing | Type::Scalar(_) | Type::Array(..) | Type::Record(_) => error,
                }))
            }
        }
    }

    fn field(&mut self, base: &Type, base_span: Span, name: Span) -> Outcome<(Access, Type)> {
        let id = if let Type::Record(id) = *base { Some(id) } else { None };
        let Some(id) = id.filter(|id| self.records[id.0 as usize].syntax.variants.is_none()) else {
            return Err(self.lacks(name, name.file, |checker| {
                let text = checker.text(name);
                let error = Diagnostic::error(name, format!("{} has no field `{text}`", checker.describe(base, name)));
                match (base, text) {
                    (Type::Array(..) | Type::String, "length" | "len" | "size") => {
                        let error = error.help("`length` is a function").edit(base_span.at_start(), "length(");
                        error.edit(base_span.at_end().to(name), ")")
                    }
                    (Type::Result(_), _) => {
                        error.help("look inside a result with `is_ok`, `unwrap` and `error_message`")
                    }
                    (Type::Record(_), _) => error.help("look inside an enum with `match`"),
                    _ => error.note("only a record has fields"),
                }
            }));
        };
        let fields = self.fields(id, name)?;
        self.note_member(name, Owner::Record(self.records[id.0 as usize].syntax.item.name));
        let number = self.field_number(id, &fields.numbers, name)?;
        Ok((Access::Field(number), fields.types[number].clone()?))
    }

    pub(super) fn field_number(&mut self, id: RecordId, numbers: &HashMap<&str, usize>, name: Span) -> Outcome<usize> {
        let record = self.records[id.0 as usize].syntax;
        if let Some(&number) = numbers.get(self.text(name)) {
            self.note_reference(name, record.fields[number].0);
            return Ok(number);
        }
        Err(self.lacks(name, record.item.name.file, |checker| {
            let message =
                format!("{} has no field `{}`", checker.describe(&Type::Record(id), name), checker.text(name));
            let names = record.fields.iter().map(|field| checker.text(field.0));
            let error = checker.suggest(Diagnostic::error(name, message), name, names.clone());
            if error.help.is_some() { error } else { error.note(format!("its fields are {}", listed(names))) }
        }))
    }
}

/// The first few names, in backquotes.
pub(super) fn listed<'n>(mut names: impl Iterator<Item = &'n str>) -> String {
    let list = names.by_ref().take(8).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    if names.next().is_some() { list + " and more" } else { list }
}
