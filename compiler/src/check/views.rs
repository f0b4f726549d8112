//! Views and lists of slices, which are no types of their own.
//!
//! A view is four variables: its width, its height, its stride and an array. Each use becomes an index or a slice of that
//! array. A list of slices is a `T[][]` whose rows are reached only as slices, so that none is shared or resized.

use chuchu_runtime::FailureKind;

use super::checker::{Checker, Outcome, Reported, all};
use super::items::Namespace;
use super::operand::Operand;
use super::scope::Role;
use super::tree::{Access, Argument, Builtin, Expr, ExprKind, Place, Statement, StatementKind, VariableId};
use crate::diagnostic::Diagnostic;
use crate::interface::Passing;
use crate::model::{Op, Scalar, Type};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind as Syntax, Extent, TypeKind};

const SHAPE: [&str; 3] = ["width", "height", "stride"];

/// A view that is passed or named.
pub(super) struct View {
    /// What must run before any other part is evaluated.
    steps: Vec<Statement>,
    /// Its width, its height and its stride.
    shape: [Expr; 3],
    data: Argument,
    pub element: Type,
    pub span: Span,
}

impl View {
    pub(super) fn arguments(self) -> Vec<Argument> {
        let [width, height, stride] = self.shape;
        [width.after(self.steps), height, stride].map(Argument::Value).into_iter().chain([self.data]).collect()
    }

    /// Its width for 0, and its height for 1.
    pub(super) fn side(self, index: usize) -> Expr {
        self.shape[index].clone().after(self.steps)
    }
}

/// The ends of a range, or an index.
#[derive(Clone, Copy)]
enum Part<'e> {
    At(&'e ast::Expr),
    Range(Option<&'e ast::Expr>, Option<&'e ast::Expr>),
}

impl<'e> From<&'e Extent> for Part<'e> {
    fn from(extent: &'e Extent) -> Self {
        match extent {
            Extent::At(index) => Self::At(index),
            Extent::Range(from, to) => Self::Range(from.as_ref(), to.as_ref()),
        }
    }
}

/// The base of `a[i]` or `a[i..j]`, and what is taken of it.
fn indexed(expr: &ast::Expr) -> Option<(&ast::Expr, Part<'_>)> {
    if let Syntax::Slice(base, from, to) = &expr.kind {
        return Some((base, Part::Range(from.as_deref(), to.as_deref())));
    }
    if let Syntax::Index(base, index) = &expr.kind { Some((base, Part::At(index))) } else { None }
}

/// The name in `a[y]`, `a[y][x]` or `a[y, x]`, and what is taken of its rows and its columns.
fn cells(expr: &ast::Expr) -> Option<(Span, Part<'_>, Option<Part<'_>>)> {
    let (base, rows, columns) = if let Syntax::Cells(base, extents) = &expr.kind {
        (&**base, (&extents[0]).into(), Some((&extents[1]).into()))
    } else {
        let (base, last) = indexed(expr)?;
        let inner = indexed(base).filter(|(_, rows)| matches!(rows, Part::At(_)));
        inner.map_or((base, last, None), |(base, rows)| (base, rows, Some(last)))
    };
    if let Syntax::Name(name) = base.kind { Some((name, rows, columns)) } else { None }
}

fn below(index: Expr, limit: &Expr, is_strict: bool, span: Span) -> Expr {
    Expr::builtin(Builtin::Below(is_strict), [index, limit.clone()], Type::INT, span)
}

fn slice(from: Expr, to: Expr) -> Access {
    Access::Slice(Some(Box::new(from)), Some(Box::new(to)))
}

/// An index as an `int`. One too large for that is too large for any array.
pub(super) fn as_int(index: Expr) -> Expr {
    let (op, span) = (if index.ty == Type::Scalar(Scalar::U64) { Op::Saturate } else { Op::Convert }, index.span);
    if index.ty == Type::INT { index } else { Expr::op(op(Scalar::I64), vec![index], span) }
}

impl Checker<'_> {
    /// What kind of parameter a type makes, and the type of its elements if it is a view or a list of slices.
    pub(super) fn passing<'t>(&self, written: &'t ast::Type) -> (Passing, &'t ast::Type) {
        if let TypeKind::Named(ast::Applied { path: ast::Path { qualifier: None, name }, arguments }) = &written.kind
            && let ([element], word @ ("view" | "slices")) = (&arguments[..], self.text(*name))
            && self.find(name.file, Namespace::Record, word).is_none()
        {
            return (if word == "view" { Passing::View } else { Passing::Slices }, element);
        }
        (Passing::Value, written)
    }

    pub(super) fn passing_of(&self, name: Span) -> Passing {
        self.body.lookup(self.text(name)).map_or(Passing::Value, |id| self.body.locals[id.0 as usize].passing)
    }

    /// Introduces a variable, after the three that hold its shape if it is a view.
    pub(super) fn introduce_passed(
        &mut self,
        name: Span,
        role: Role,
        passing: Passing,
        ty: Outcome<Type>,
        declaration: Span,
    ) -> VariableId {
        for part in SHAPE.into_iter().filter(|_| passing == Passing::View) {
            self.hidden_variable(format!("{}_{part}", self.text(name)), Type::INT, name);
        }
        let id = self.introduce(name, role, Some(ty), declaration);
        self.body.local(id).passing = passing;
        id
    }

    fn shape(&self, view: VariableId, span: Span) -> [Expr; 3] {
        [3, 2, 1].map(|back| Expr::variable(VariableId(view.0 - back), Type::INT, span))
    }

    /// Reports a use of all of a view or of a list of slices, where only an ordinary value can stand.
    pub(super) fn refuse_borrowed(&mut self, passing: Passing, span: Span) -> Reported {
        self.error(if passing == Passing::View {
            Diagnostic::error(span, "a view can only be indexed, passed as a `view`, or named with `assign`")
                .help("take a row as `v[y]` for `y` in `0..height(v)`, or an element as `v[y, x]`")
        } else {
            Diagnostic::error(span, "a list of slices can only be indexed, or passed as `slices`")
                .help("take each one as `list[i]` for `i` in `0..length(list)`")
        })
    }

    /// An element, a row or a part of a row of a view or of a list of slices, if `whole` is one of those.
    pub(super) fn borrowed_place(&mut self, whole: &ast::Expr) -> Option<Outcome<Place>> {
        let (name, rows, columns) = cells(whole)?;
        let passing = Some(self.passing_of(name)).filter(|&passing| passing != Passing::Value)?;
        let variable = self.variable(name)?;
        let (span, ty) = (whole.span, self.read(variable, name));
        let Part::At(row) = rows else { return Some(Err(self.refuse_borrowed(passing, span))) };
        let (row, columns) = (self.int_index(row), columns.unwrap_or(Part::Range(None, None)));
        let mut bound = |bound: Option<&ast::Expr>| bound.map(|bound| self.int_index(bound)).transpose();
        let (from, to) = match columns {
            Part::At(column) => (bound(Some(column)), Ok(None)),
            Part::Range(from, to) => (bound(from), bound(to)),
        };
        let place = || {
            let (ty, row, from, to) = (ty?, row?, from?, to?);
            let (whole, element) = (Place::whole(variable, ty.clone(), span), ty.element().cloned().ok_or(Reported)?);
            let index = |index| Access::Index(Box::new(index));
            if passing == Passing::Slices {
                let (list, inner) =
                    (whole.then(index(row), element.clone(), span), element.element().cloned().ok_or(Reported)?);
                return Ok(match (columns, from) {
                    (Part::At(_), Some(column)) => list.then(index(column), inner, span),
                    (_, from) => list.then(Access::Slice(from.map(Box::new), to.map(Box::new)), element, span),
                });
            }
            let [width, height, stride] = self.shape(variable, span);
            let offset = |row, column| {
                Expr::builtin(
                    Builtin::Offset,
                    [below(row, &height, true, span), stride.clone(), column],
                    Type::INT,
                    span,
                )
            };
            if let (Part::At(_), Some(column)) = (columns, &from) {
                return Ok(whole.then(index(offset(row, below(column.clone(), &width, true, span))), element, span));
            }
            let [first, second] = self.twice(row);
            let [from, to] = [from, to].map(|bound| bound.map(|bound| below(bound, &width, false, span)));
            let range = slice(offset(first, from.unwrap_or(Expr::int(0, span))), offset(second, to.unwrap_or(width)));
            Ok(whole.then(range, ty, span))
        };
        Some({ place }())
    }

    fn int_index(&mut self, index: &ast::Expr) -> Outcome<Expr> {
        self.any_integer(index, "an index").map(as_int)
    }

    /// Two expressions for one value. Where it can, it repeats the first, so that an array expression stays in one piece.
    fn twice(&mut self, value: Expr) -> [Expr; 2] {
        let (mut is_plain, mut steps) = (true, Vec::new());
        value.walk(&mut |part| {
            is_plain &=
                !matches!(part.kind, ExprKind::Call(..) | ExprKind::Block(..) | ExprKind::Access(_, Access::Slice(..)));
        });
        let value = if is_plain { value } else { self.kept(value, &mut steps) };
        [value.clone().after(steps), value]
    }

    fn view_call<'e>(&self, expr: &'e ast::Expr) -> Option<&'e [ast::Argument]> {
        let Syntax::Call(named, arguments) = &expr.kind else { return None };
        let ast::Path { qualifier: None, name } = named.path else { return None };
        (self.text(name) == "view" && self.find(name.file, Namespace::Function, "view").is_none()).then_some(arguments)
    }

    pub(super) fn is_view(&self, expr: &ast::Expr) -> bool {
        let rectangle = cells(expr).filter(|(_, rows, _)| matches!(rows, Part::Range(..))).map(|it| it.0);
        let name = if let Syntax::Name(name) = expr.kind { Some(name) } else { rectangle };
        name.is_some_and(|name| self.passing_of(name) == Passing::View) || self.view_call(expr).is_some()
    }

    /// A view, a rectangle of one, or a call of `view`. `wanted` is the type of its array, if that is known.
    pub(super) fn view(&mut self, expr: &ast::Expr, is_inout: bool, wanted: Option<&Type>) -> Outcome<View> {
        let span = expr.span;
        if let Some(arguments) = self.view_call(expr) {
            return self.new_view(arguments, is_inout, wanted, span);
        } else if !self.is_view(expr) {
            let found = self.value(expr).and_then(|value| self.guess(&value))?.ty;
            let error = Diagnostic::error(span, format!("expected a view, found {}", self.describe(&found, span)));
            return Err(self.error(error.help("look at an array in rows with `view(array, width, height)`")));
        }
        let parts = cells(expr);
        let name = parts.map(|it| it.0).or(expr.as_path().map(|path| path.name)).ok_or(Reported)?;
        let variable = self.variable(name).ok_or(Reported)?;
        let (ty, mut shape, mut steps) = (self.read(variable, name)?, self.shape(variable, span), Vec::new());
        let mut place = Place::whole(variable, ty.clone(), span);
        if let Some((_, rows, columns)) = parts {
            let rows = self.span_of_cells(rows, &shape[1], span, &mut steps);
            let columns = self.span_of_cells(columns.unwrap_or(Part::Range(None, None)), &shape[0], span, &mut steps);
            let (rows, columns) = (rows?, columns?);
            let length = Expr::builtin(Builtin::Length, [place.read(ty.clone())], Type::INT, span);
            let operands = [&rows[..], &columns, &[shape[2].clone(), length]].concat();
            let [from, to] =
                [false, true].map(|is_end| Expr::builtin(Builtin::Edge(is_end), operands.clone(), Type::INT, span));
            place = place.then(slice(from, to), ty.clone(), span);
            [shape[0], shape[1]] = [columns, rows].map(|[from, to]| Expr::op(Op::Subtract, vec![to, from], span));
        }
        let element = ty.element().cloned().ok_or(Reported)?;
        Ok(View {
            steps,
            shape,
            data: if is_inout { Argument::Inout(place) } else { Argument::Value(place.read(ty)) },
            element,
            span,
        })
    }

    /// The checked ends of a rectangle's rows or columns.
    fn span_of_cells(
        &mut self,
        part: Part,
        limit: &Expr,
        span: Span,
        steps: &mut Vec<Statement>,
    ) -> Outcome<[Expr; 2]> {
        let (from, to) = match part {
            Part::Range(from, to) => (from, to),
            Part::At(column) => {
                let error = Diagnostic::error(column.span, "a rectangle has a range of columns");
                return Err(self.error(error.help("take one column as `x..x + 1`")));
            }
        };
        let [from, to] = [(from, Expr::int(0, span)), (to, limit.clone())].map(|(bound, end)| {
            bound.map_or(Ok(end), |bound| self.int_index(bound).map(|bound| self.kept(bound, steps)))
        });
        let (from, to) = (from?, to?);
        steps.extend(
            [(&to, limit), (&from, &to)].map(|(a, b)| StatementKind::Call(below(a.clone(), b, false, span)).at(span)),
        );
        Ok([from, to])
    }

    /// `view(array, width, height)`, and perhaps a stride.
    fn new_view(
        &mut self,
        arguments: &[ast::Argument],
        is_inout: bool,
        wanted: Option<&Type>,
        span: Span,
    ) -> Outcome<View> {
        let (name, entry) =
            (Span { end: span.start + "view".len() as u32, ..span }, super::builtins::find("view").ok_or(Reported)?);
        self.note_builtin(name, entry);
        if !matches!(arguments.len(), 3 | 4) {
            return Err(self.wrong_count(
                name,
                arguments.len().clamp(3, 4),
                Some(entry.signature.into()),
                arguments,
                span,
            ));
        } else if let Some(word) = arguments.iter().find_map(|argument| argument.inout) {
            let error = Diagnostic::error(word, "`inout` stands before `view`")
                .help("write `inout view(array, width, height)`");
            return Err(self.error(error));
        }
        let (array, mut steps) = (&arguments[0].value, Vec::new());
        let data = self.viewed_array(array, is_inout, wanted, &mut steps);
        let sides = all(arguments[1..].iter().map(|side| self.any_integer(&side.value, "a view's size").map(as_int)));
        let ((data, read), sides) = (data?, sides?);
        let sides: Vec<_> = sides.into_iter().map(|side| self.kept(side, &mut steps)).collect();
        let shape = [&sides[0], &sides[1], sides.get(2).unwrap_or(&sides[0])].map(Expr::clone);
        let element = read.ty.element().cloned().ok_or(Reported)?;
        let given = shape.iter().cloned().chain([Expr::builtin(Builtin::Length, [read], Type::INT, span)]);
        steps.push(
            self.prelude_call("view_fits", given.collect(), Type::BOOL, span).or_fail(FailureKind::InvalidView, span),
        );
        Ok(View { steps, shape, data, element, span })
    }

    /// The array under a new view, and an expression that reads it.
    fn viewed_array(
        &mut self,
        array: &ast::Expr,
        is_inout: bool,
        wanted: Option<&Type>,
        steps: &mut Vec<Statement>,
    ) -> Outcome<(Argument, Expr)> {
        let (data, read) = if is_inout {
            let mut place = self.lent_place(array)?;
            place.indices_mut().for_each(|index| *index = self.kept(index.clone(), steps));
            let read = place.read(self.read(place.variable, place.span)?);
            (Some(place), read)
        } else {
            let value = self.value(array)?;
            let wanted = wanted.filter(|_| matches!(value, Operand::Open(..)));
            (None, if let Some(wanted) = wanted { self.coerce(value, wanted)? } else { self.settle(value)? })
        };
        let Some(element) = read.ty.element() else {
            let message = format!("a view looks at an array, not at {}", self.describe(&read.ty, array.span));
            return Err(self.error(Diagnostic::error(array.span, message)));
        };
        let ty = Type::array(element.clone(), None);
        let Some(place) = data else {
            // A slice is never shared, so the array can be changed again as soon as the view is last used.
            let span = read.span;
            let value = if read.as_fields().is_some() {
                read.then(Access::Slice(None, None), ty, span)
            } else {
                self.convert(read, &ty)?
            };
            let value = self.kept(value, steps);
            return Ok((Argument::Value(value.clone()), value));
        };
        Ok((Argument::Inout(place), read))
    }

    /// `assign name as VIEW`.
    pub(super) fn assign_view(
        &mut self,
        name: Span,
        annotation: Option<&ast::Type>,
        value: &ast::Expr,
        span: Span,
    ) -> StatementKind {
        let wanted = annotation.map(|annotation| self.resolve_parameter(annotation)).transpose();
        let view = wanted.clone().and_then(|wanted| {
            let view = self.view(value, false, wanted.as_ref())?;
            let passing = annotation.map_or(Passing::View, |annotation| self.passing(annotation).0);
            wanted.map_or(Ok(()), |wanted| self.check_viewed(&view, (passing, &wanted), value.span)).map(|()| view)
        });
        let ty = view.as_ref().map(|view| Type::array(view.element.clone(), None)).map_err(|&reported| reported);
        let variable = self.introduce_passed(name, Role::Variable, Passing::View, ty, span);
        let Ok(View { mut steps, shape, data: Argument::Value(data), .. }) = view else {
            return StatementKind::Assign(variable, super::statement::placeholder(span));
        };
        steps.extend(
            (variable.0 - 3..).zip(shape).map(|(id, side)| StatementKind::Assign(VariableId(id), side).at(span)),
        );
        StatementKind::Assign(variable, data.after(steps))
    }

    /// Reports unless a view can stand where a value with this array is wanted.
    pub(super) fn check_viewed(&mut self, view: &View, (passing, wanted): (Passing, &Type), span: Span) -> Outcome<()> {
        if passing == Passing::View && wanted.element() == Some(&view.element) {
            return Ok(());
        }
        let found = self.passed_name(Passing::View, &Type::array(view.element.clone(), None), span);
        let error =
            Diagnostic::error(span, format!("expected `{}`, found `{found}`", self.passed_name(passing, wanted, span)));
        Err(self.error(error.note("a view's elements are never converted")))
    }

    /// A variable's type as it is written.
    pub(super) fn passed_name(&self, passing: Passing, ty: &Type, place: Span) -> String {
        match (passing, ty.element()) {
            (Passing::View, Some(element)) => format!("view<{}>", self.type_name(element, place)),
            (Passing::Slices, Some(row)) => format!("slices<{}>", self.type_name(row.element().unwrap_or(row), place)),
            _ => self.type_name(ty, place),
        }
    }

    /// All of a list of slices, if `expr` names one.
    pub(super) fn whole_list(&mut self, expr: &ast::Expr) -> Option<Outcome<Place>> {
        let Syntax::Name(name) = expr.kind else { return None };
        let variable =
            Some(name).filter(|&name| self.passing_of(name) == Passing::Slices).and_then(|name| self.variable(name))?;
        Some(self.read(variable, name).map(|ty| Place::whole(variable, ty, expr.span)))
    }
}
