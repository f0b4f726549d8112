//! Places: their bounds checks, reading and writing them, and keeping a value while its place changes.

use super::changes::Change;
use super::*;
use crate::check::tree::{Access, Expr, ExprKind};

/// An [`Access`] whose indices have been evaluated, but not checked.
#[derive(Clone, Copy)]
pub(super) enum Selector {
    Field(usize),
    Index(Operand),
    Slice(Option<Operand>, Option<Operand>),
}

/// A place whose indices have been evaluated, but not checked.
pub(super) struct Unchecked {
    pub local: LocalId,
    selectors: Vec<(Selector, Span)>,
}

impl Lowering<'_> {
    pub(super) fn selector(&mut self, access: &Access) -> Selector {
        match access {
            Access::Field(field) => Selector::Field(*field),
            Access::Index(index) => Selector::Index(self.index(index)),
            Access::Slice(from, to) => {
                Selector::Slice(from.as_ref().map(|from| self.index(from)), to.as_ref().map(|to| self.index(to)))
            }
        }
    }

    /// An index or a count as an `int`. One too large for that is too large for any array.
    pub(super) fn index(&mut self, expr: &Expr) -> Operand {
        let value = self.lower(expr).operand();
        match self.function.scalar(value) {
            Scalar::I64 => value,
            Scalar::U64 => self.compute(Op::Saturate(Scalar::I64), vec![value], None),
            Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::U8 | Scalar::U16 | Scalar::U32 => {
                self.compute(Op::Convert(Scalar::I64), vec![value], None)
            }
            Scalar::Bool | Scalar::F32 | Scalar::F64 => unreachable!("the value is an integer"),
        }
    }

    pub(super) fn evaluate_place(&mut self, place: &tree::Place) -> Unchecked {
        let selectors = place.steps.iter().map(|step| (self.selector(&step.access), step.span)).collect();
        Unchecked { local: local_of(place.variable), selectors }
    }

    pub(super) fn check_place(&mut self, place: &Unchecked) -> Part {
        place.selectors.iter().fold(place.local.into(), |part, &(selector, site)| self.select(part, selector, site))
    }

    /// Checks the bounds, and gives that part of `base`.
    pub(super) fn select(&mut self, base: Part, selector: Selector, site: Span) -> Part {
        let base = self.as_place(base);
        let failure = FailureKind::IndexOutOfBounds;
        match selector {
            Selector::Field(field) => base.join(Projection::Field(field)).into(),
            Selector::Index(index) => {
                let length = self.length(&base.clone().into());
                self.element_below(base, index, length, site)
            }
            Selector::Slice(from, to) => {
                let length = self.length(&base.clone().into());
                let range = Range { from: from.unwrap_or(Operand::int(0)), to: to.unwrap_or(length) };
                for pair in [Operand::int(0), range.from, range.to, length].windows(2) {
                    if pair[0] != pair[1] {
                        self.require(pair[0], Comparison::LessOrEqual, pair[1], failure, site);
                    }
                }
                Part { place: base, range: Some(range) }
            }
        }
    }

    pub(super) fn element_below(&mut self, array: Place, index: Operand, length: Operand, site: Span) -> Part {
        let (test, failure) = (Test::Index { index, length, is_natural: false }, FailureKind::IndexOutOfBounds);
        self.emit(Statement::Require { test, failure, site });
        array.at(index).into()
    }

    pub(super) fn as_place(&mut self, part: Part) -> Place {
        if part.range.is_none() { part.place } else { self.view(&self.part_type(&part), part).into() }
    }

    pub(super) fn view(&mut self, ty: &Type, from: Part) -> LocalId {
        let view = self.function.add_local(ty.clone(), Role::View);
        self.borrow(view, from);
        view
    }

    pub(super) fn borrow(&mut self, to: LocalId, from: Part) {
        self.origins.insert(to, self.origin(&from.place));
        self.emit(Statement::Borrow { to, from });
    }

    pub(super) fn origin(&self, place: &Place) -> Place {
        self.origins.get(&place.local).unwrap_or(place).clone()
    }

    pub(super) fn length(&mut self, of: &Part) -> Operand {
        if let Some(range) = of.range {
            return self.compute(Op::Subtract, vec![range.to, range.from], None);
        }
        if let Type::Array(_, Some(length)) = self.function.place_type(&of.place, self.records) {
            return Operand::int(*length as i64);
        }
        let to = self.function.add_scalar(Scalar::I64);
        self.emit(Statement::Length { to, of: of.place.clone() });
        to.into()
    }

    pub(super) fn read(&mut self, part: Part) -> Lowered {
        let Some(ty) = self.part_type(&part).scalar() else { return Lowered::Part(part) };
        if let Some(local) = part.whole_local().filter(|&local| self.function.local(local).role == Role::Value) {
            let can_change = self.passed_inout.contains(&tree::VariableId(local.0));
            return Lowered::Scalar(if can_change { self.snapshot(local.into()) } else { local.into() });
        }
        let to = self.function.add_scalar(ty);
        self.emit(Statement::Load { to, from: part.place });
        Lowered::Scalar(to.into())
    }

    /// Stores into a place whose arrays are already unshared.
    pub(super) fn write(&mut self, to: Place, value: Lowered, site: Span) {
        let statement = match value {
            Lowered::Scalar(value) if to.path.is_empty() && self.function.local(to.local).role == Role::Value => {
                Statement::Set { to: to.local, value }
            }
            Lowered::Scalar(value) => Statement::Store { to, value },
            Lowered::Part(part) if part == to.clone().into() => return,
            Lowered::Part(part) => Statement::Copy { to, from: part.into(), site },
        };
        self.emit(statement);
    }

    /// Unshares the arrays that hold `place`, so that it can be replaced.
    pub(super) fn unshare_around(&mut self, place: &Place, site: Span) {
        for depth in 0..place.path.len() {
            self.unshare(Place { local: place.local, path: place.path[..depth].to_vec() }, site);
        }
    }

    /// Unshares `place` too, so that its elements can be written.
    pub(super) fn unshare_within(&mut self, place: &Place, site: Span) {
        self.unshare_around(place, site);
        self.unshare(place.clone(), site);
    }

    fn unshare(&mut self, array: Place, site: Span) {
        if self.is_resizable(&array) && self.function.place_type(&array, self.records) != &Type::String {
            self.emit(Statement::Unshare { array, site });
        }
    }

    /// Whether the place holds a buffer of its own: an `inout T[]` is only elements of the caller's.
    pub(super) fn is_resizable(&self, place: &Place) -> bool {
        match self.function.place_type(place, self.records) {
            Type::Array(_, None) => !place.path.is_empty() || self.function.local(place.local).role != Role::Inout,
            Type::String => true,
            Type::Nothing | Type::Scalar(_) | Type::Array(_, Some(_)) | Type::Record(_) | Type::Result(_) => false,
        }
    }

    /// Keeps a value as it is now, if evaluating the `later` expressions could change it.
    pub(super) fn hold<'e>(
        &mut self,
        value: Lowered,
        later: impl IntoIterator<Item = &'e Expr>,
        site: Span,
    ) -> Lowered {
        let Lowered::Part(part) = &value else { return value };
        if self.change(part, later).is_some() { self.copy(value, site) } else { value }
    }

    /// The most that evaluating the `later` expressions can do to a part.
    pub(super) fn change<'e>(&self, part: &Part, later: impl IntoIterator<Item = &'e Expr>) -> Option<Change> {
        let origin = self.origin(&part.place);
        let root = Some(tree::VariableId(origin.local.0)).filter(|root| self.passed_inout.contains(root))?;
        let change =
            later.into_iter().filter_map(|expr| self.changes.to(expr, root, &origin.leading_fields())).max()?;
        // Growing may move the elements, which only the array's own place follows.
        Some(if origin == part.place && origin.has_only_fields() && part.range.is_none() {
            change
        } else {
            Change::Any
        })
    }

    /// Keeps a value as it is now, if writing to `target` could change it.
    pub(super) fn hold_apart(&mut self, value: Lowered, target: &Place, site: Span) -> Lowered {
        if let Lowered::Part(part) = &value
            && self.origin(&part.place).may_overlap(target)
        {
            self.copy(value, site)
        } else {
            value
        }
    }

    pub(super) fn copy(&mut self, value: Lowered, site: Span) -> Lowered {
        let Lowered::Part(part) = &value else { return value };
        let copy = self.temporary(&self.part_type(part));
        self.write(copy.into(), value, site);
        Lowered::Part(copy.into())
    }

    /// Whether `expr` reads the very place that the current statement assigns, as it is when that is replaced.
    pub(super) fn is_steady_target(&self, expr: &Expr, target: &tree::Place) -> bool {
        let mut read = vec![target.variable];
        target.indices().for_each(|index| index.find_variables(&mut read));
        !read.iter().any(|variable| self.passed_inout.contains(variable)) && names(expr, target)
    }

    /// The argument of a call within `value` that is `target`, if nothing outside that call mentions its variable.
    /// The callee can take that over, since the statement is about to replace it.
    pub(super) fn overwritten_argument<'e>(&self, value: &'e Expr, target: &tree::Place) -> Option<&'e Expr> {
        let mentions = |expr: &Expr| {
            let mut read = Vec::new();
            expr.find_variables(&mut read);
            read.into_iter().filter(|&variable| variable == target.variable).count()
        };
        let mut found = None;
        value.walk(&mut |call| {
            let ExprKind::Call(_, arguments) = &call.kind else { return };
            let mut values = arguments.iter().filter_map(|argument| match argument {
                tree::Argument::Value(value) => Some(value),
                tree::Argument::Inout(_) => None,
            });
            found =
                found.or(values.find(|value| self.is_steady_target(value, target)).map(|argument| (call, argument)));
        });
        let (call, argument) = found?;
        (mentions(call) == mentions(value)).then_some(argument)
    }
}

/// Whether `expr` is written as `target` is. They are one place, if no variable changes between the two.
pub(super) fn names(expr: &Expr, target: &tree::Place) -> bool {
    fn matches(expr: &Expr, variable: tree::VariableId, steps: &[tree::Step]) -> bool {
        match (&expr.kind, steps.split_last()) {
            (ExprKind::Variable(read), None) => *read == variable,
            (ExprKind::Access(base, access), Some((last, rest))) => {
                same_access(access, &last.access) && matches(base, variable, rest)
            }
            _ => false,
        }
    }
    matches!(expr.kind, ExprKind::Current) || matches(expr, target.variable, &target.steps)
}

fn same_access(a: &Access, b: &Access) -> bool {
    match (a, b) {
        (Access::Field(a), Access::Field(b)) => a == b,
        (Access::Index(a), Access::Index(b)) => same_value(a, b),
        _ => false,
    }
}

/// Whether two expressions are written alike, and give one value as long as no variable changes.
fn same_value(a: &Expr, b: &Expr) -> bool {
    use tree::{Argument::Value, Builtin::Length};
    match (&a.kind, &b.kind) {
        (ExprKind::Constant(a), ExprKind::Constant(b)) => a == b,
        (ExprKind::Variable(a), ExprKind::Variable(b)) => a == b,
        (ExprKind::Access(a, of_a), ExprKind::Access(b, of_b)) => same_access(of_a, of_b) && same_value(a, b),
        (ExprKind::Op(op_a, a), ExprKind::Op(op_b, b)) => {
            op_a == op_b && a.iter().zip(b).all(|(a, b)| same_value(a, b))
        }
        (ExprKind::Builtin(Length, a), ExprKind::Builtin(Length, b)) => {
            matches!((&a[0], &b[0]), (Value(a), Value(b)) if same_value(a, b))
        }
        _ => false,
    }
}
