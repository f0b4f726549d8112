//! Places, and what changes them: `reassign` and `inout`.

use super::checker::{Checker, Outcome, Reported};
use super::items::Namespace;
use super::operand::{Operand, leaf, rank};
use super::scope::Role;
use super::tree::{Access, Argument, Builtin, Expr, ExprKind, Place, StatementKind, Step, VariableId};
use crate::diagnostic::Diagnostic;
use crate::interface::Passing;
use crate::model::Type;
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind as Syntax};
use crate::syntax::token::Operator;

impl Checker<'_> {
    /// The variable that `name` means, which is about to be changed or freed.
    pub(super) fn changeable(&mut self, name: Span, participle: &str) -> Outcome<VariableId> {
        let text = self.text(name);
        let (noun, defined) = match self.variable(name) {
            Some(id) if self.body.local(id).passing != Passing::Value => {
                return Err(self.refuse_borrowed(self.passing_of(name), name));
            }
            Some(id) if self.body.local(id).role != Role::Loop => return Ok(id),
            Some(id) => ("loop variable", self.body.local(id).name),
            None => match self
                .generic(name)
                .map(|it| it.0)
                .or_else(|| Some(self.refer(name.file, Namespace::Constant, name)?.item.name))
            {
                Some(defined) => ("constant", defined),
                None => return Err(self.unknown_variable(name)),
            },
        };
        let error = Diagnostic::error(name, format!("the {noun} `{text}` cannot be {participle}"))
            .related(defined, "defined here");
        Err(self.error(error.help("copy it to a variable with `assign`")))
    }

    /// A place whose variable has a value already.
    pub(super) fn place(&mut self, expr: &ast::Expr) -> Outcome<Place> {
        let span = expr.span;
        let base = if let Some(place) = self.borrowed_place(expr) {
            return place;
        } else if let &Syntax::Name(name) = &expr.kind {
            let variable = self.changeable(name, "changed")?;
            // Changing a part of a variable does not use it, but the caller sees what happens to an `inout`.
            let was_read = self.body.local(variable).is_read || self.body.local(variable).role == Role::Inout;
            let ty = self.read(variable, name);
            self.body.local(variable).is_read = was_read;
            return Ok(Place { variable, steps: Vec::new(), ty: ty?, span });
        } else if let Syntax::Field(base, _)
        | Syntax::Index(base, _)
        | Syntax::Slice(base, ..)
        | Syntax::Cells(base, _) = &expr.kind
        {
            base
        } else {
            self.expression(expr)?;
            let error = Diagnostic::error(span, "this is not a place that can be changed");
            return Err(
                self.error(error.note("a place is a variable, then any fields and indices, and perhaps a slice"))
            );
        };
        if let (&Syntax::Name(owner), Syntax::Field(..)) = (&base.kind, &expr.kind)
            && !self.is_value(owner)
        {
            self.expression(expr)?;
            return Err(
                self.error(Diagnostic::error(span, format!("the constant `{}` cannot be changed", self.text(span))))
            );
        }
        let place = self.place(base);
        let (access, ty) = self.access(place.as_ref().map(|place| &place.ty).map_err(|&reported| reported), expr)?;
        let place = place?;
        if is_slice(&place) {
            let error = Diagnostic::error(span, "a slice can only be the last step of a place");
            return Err(self.error(error.help("index the whole array instead")));
        }
        Ok(place.then(access, ty, span))
    }

    /// A place that is lent to a callee, which may read it.
    pub(super) fn lent_place(&mut self, expr: &ast::Expr) -> Outcome<Place> {
        let place = self.place(expr)?;
        self.body.local(place.variable).is_read = true;
        Ok(place)
    }

    pub(super) fn reassign(&mut self, target: &ast::Expr, written: &ast::Expr) -> Outcome<StatementKind> {
        let value = self.value(written);
        let Syntax::Name(name) = target.kind else {
            let place = self.place(target)?;
            let value = self.stored(&place, value?)?;
            return Ok(StatementKind::Reassign(place, value));
        };
        let variable = self.changeable(name, "changed")?;
        let mut place = Place { variable, steps: Vec::new(), ty: Type::Nothing, span: name };
        let local = self.body.local(variable);
        local.is_read |= local.role == Role::Inout;
        let (declared, ty) = (local.name, local.ty.clone());
        let value = match ty {
            Some(ty) => ty.and_then(|ty| {
                place.ty = ty;
                self.because(declared, "its type is fixed here", |checker| checker.stored(&place, value?))
            }),
            None => {
                let value = value.and_then(|value| self.settle(value));
                let ty = value.as_ref().map(|value| value.ty.clone()).map_err(|&reported| reported);
                place.ty = ty.clone().unwrap_or(Type::Nothing);
                self.body.local(variable).ty = Some(ty);
                value
            }
        };
        // Even after an error the variable has been given a value, as far as later reads go.
        Ok(StatementKind::Reassign(place, value.unwrap_or_else(|Reported| super::statement::placeholder(written.span))))
    }

    /// `value` as it is stored into `place`.
    fn stored(&mut self, place: &Place, value: Operand) -> Outcome<Expr> {
        if let (
            Type::Array(element, Some(_)),
            Operand::Typed(Expr { kind: ExprKind::Builtin(Builtin::Append, arguments), span, .. }),
        ) = (&place.ty, &value)
            && let Some(Argument::Value(array)) = arguments.first()
            && let [a, b] = [array.span, place.span].map(|span| self.text(span).split_whitespace().collect::<String>())
            && a == b
        {
            let [fixed, growing] = [&place.ty, &Type::Array(element.clone(), None)].map(|ty| self.type_name(ty, *span));
            let error =
                Diagnostic::error(*span, format!("`{a}` cannot grow, because its type `{fixed}` has a fixed length"));
            let (error, declared) =
                (error.help(format!("give it the type `{growing}`")), self.body.local(place.variable).name);
            let is_annotated = self.sources.text(declared.file)[declared.end as usize..].trim_start().starts_with(':');
            return Err(self.error(match place.steps.is_empty() && !is_annotated {
                true => error.edit(declared.at_end(), format!(": {growing}")),
                false => error,
            }));
        }
        let fills = is_slice(place) && {
            let found = self.guess(&value)?.ty;
            rank(&found) < rank(&place.ty) && *leaf(&found) != Type::Nothing
        };
        self.coerce(value, place.ty.element().filter(|_| fills).unwrap_or(&place.ty))
    }

    /// `reassign PLACE += VALUE` and its like.
    pub(super) fn update(
        &mut self,
        target: &ast::Expr,
        operator: Operator,
        sign: Span,
        value: &ast::Expr,
    ) -> Outcome<StatementKind> {
        let (place, right) = (self.place(target), self.value(value));
        let (place, span) = (place?, target.span.to(value.span));
        let current = Operand::new(ExprKind::Current, place.ty.clone(), place.span);
        let result = self.binary(current, operator, sign, right?, span)?;
        let result = self.settle(result)?;
        if leaf(&result.ty) != leaf(&place.ty) {
            // It is the right side that should be converted, not the whole.
            let (found, wanted) = (self.describe(&result.ty, span), self.describe(&place.ty, span));
            let message = format!("`{}` gives {found} here, which cannot be stored in {wanted}", self.text(sign));
            let error = self.mismatch(leaf(&result.ty), leaf(&place.ty), value.span);
            return Err(self.error(Diagnostic { message, ..error }.label(format!("this makes it {found}"))));
        }
        let result = self.convert(result, &place.ty)?;
        Ok(StatementKind::Update(place, result))
    }

    /// Reports any two `inout` arguments of one call of which one is sure to hold the other. Lowering tests any others.
    pub(super) fn check_disjoint(&mut self, arguments: &[Argument]) -> Outcome<()> {
        let route = |place: &Place| {
            let number = |step: &Step| match &step.access {
                Access::Field(field) => Some(*field as i128),
                Access::Index(index) => index.integer(),
                Access::Slice(..) => None,
            };
            let route: Vec<_> = place.steps.iter().map_while(number).collect();
            (place.variable, route.clone(), route.len() < place.steps.len(), place.span)
        };
        let places = arguments
            .iter()
            .filter_map(|argument| if let Argument::Inout(place) = argument { Some(place) } else { None });
        let mut routes: Vec<_> = places.map(route).collect();
        // Once they are sorted, a route that leads into any other leads into the next.
        routes.sort();
        let mut pairs = routes.iter().zip(routes.iter().skip(1));
        if let Some(crowded) = routes
            .chunk_by(|a, b| a.0 == b.0)
            .find(|parts| parts.iter().filter(|it| it.2).count() > crate::limits::NESTING)
        {
            let message = format!(
                "this call passes more than the limit of {} parts of one array as `inout`",
                crate::limits::NESTING
            );
            return Err(self.error(Diagnostic::error(crowded[0].3, message)));
        }
        let Some((a, b)) = pairs.find(|(a, b)| a.0 == b.0 && !a.2 && b.1.starts_with(&a.1)) else { return Ok(()) };
        let error = Diagnostic::error(a.3.max(b.3), "these two `inout` arguments overlap")
            .related(a.3.min(b.3), "also passed as `inout`")
            .note("they must be different variables, fields, elements or slices")
            .help("pass the whole value once, or copy one of them to a variable");
        Err(self.error(error))
    }
}

fn is_slice(place: &Place) -> bool {
    matches!(place.steps.last(), Some(Step { access: Access::Slice(..), .. }))
}
