//! Expressions and calls.

use super::array::Joined;
use super::changes::Change;
use super::place::Unchecked;
use super::*;
use crate::check::tree::{Access, Builtin, Expr, ExprKind};
use crate::model::{Number, Value};

impl Lowering<'_> {
    pub(super) fn lower(&mut self, expr: &Expr) -> Lowered {
        // A temporary that shares an array would make the rest of the statement copy that array to write to it.
        if expr.ty.scalar().is_some() && !self.passed_inout.is_empty() {
            return self.scope(|this| this.lower_toward(expr, None));
        }
        self.lower_toward(expr, None)
    }

    /// Gives a new local, which `expr` cannot mention, its first value.
    pub(super) fn initialise(&mut self, local: LocalId, expr: &Expr) {
        let value = self.lower_toward(expr, Some(local));
        self.write(local.into(), value, expr.span);
    }

    /// Where a new value is built: in `home` if there is one, to save a move.
    pub(super) fn fresh(&mut self, ty: &Type, home: Option<LocalId>) -> LocalId {
        match (ty.scalar(), home) {
            (Some(scalar), _) => self.function.add_scalar(scalar),
            (None, Some(home)) => home,
            (None, None) => self.temporary(ty),
        }
    }

    fn lower_toward(&mut self, expr: &Expr, home: Option<LocalId>) -> Lowered {
        let first = self.function.locals.len();
        let lowered = self.lower_kind(expr, home);
        for made in &mut self.function.locals[first..] {
            made.expression.get_or_insert(expr.span);
        }
        lowered
    }

    fn lower_kind(&mut self, expr: &Expr, home: Option<LocalId>) -> Lowered {
        if let Some(value) = constant(expr, self.records) {
            if let Value::Number(number) = value {
                return Lowered::Scalar(number.into());
            }
            let to = self.function.add_local(expr.ty.clone(), Role::View);
            self.emit(Statement::Constant { to, value });
            return Lowered::Part(to.into());
        }
        let site = expr.span;
        let built = match &expr.kind {
            ExprKind::Constant(_) => unreachable!("constants have been handled"),
            ExprKind::Block(..) => unreachable!("its statement has been unfolded"),
            ExprKind::Variable(variable) => local_of(*variable),
            ExprKind::Current => return self.read(self.current.clone().expect("only an update has a current value")),
            ExprKind::Access(base, access) => return self.access(base, access, site),
            ExprKind::Op(..) | ExprKind::Builtin(Builtin::Clamp | Builtin::Each(_), _)
                if expr.ty.element().is_some() =>
            {
                self.new_array(expr, home)
            }
            ExprKind::Op(op, operands) => {
                let operands = operands.iter().map(|operand| self.lower(operand).operand()).collect();
                return Lowered::Scalar(self.compute(*op, operands, Some(site)));
            }
            ExprKind::And(left, right) => self.short_circuit(left, right, false),
            ExprKind::Or(left, right) => self.short_circuit(left, right, true),
            ExprKind::Compare(comparison, left, right) => {
                let [left, right] = self.lower_pair(left, right);
                return Lowered::Scalar(self.compare(*comparison, left, right));
            }
            ExprKind::If(arms, otherwise) => {
                let to = self.fresh(&expr.ty, home);
                self.choose(arms, &mut |this, value| this.initialise(to, value), otherwise);
                to
            }
            ExprKind::Reshape(value) => {
                let part = self.lower(value).part();
                return Lowered::Part(self.reshape(part, &expr.ty, site));
            }
            ExprKind::Array(elements) => {
                let index = |index| Projection::Index(Operand::int(index as i64));
                self.assemble(&expr.ty, home, elements.iter().enumerate().map(|(at, value)| (index(at), value)))
            }
            ExprKind::Record(fields) => {
                self.assemble(&expr.ty, home, fields.iter().map(|(field, value)| (Projection::Field(*field), value)))
            }
            ExprKind::Repeat(value, count) => self.repeat(value, count, expr, home),
            ExprKind::Call(callee, arguments) => {
                let to = self.fresh(&expr.ty, home);
                self.call(Some(to), *callee, arguments, site);
                to
            }
            ExprKind::Builtin(builtin, arguments) => return self.builtin(*builtin, arguments, expr, home),
        };
        self.read(built.into())
    }

    pub(super) fn lower_pair(&mut self, first: &Expr, second: &Expr) -> [Lowered; 2] {
        let value = self.lower(first);
        [self.hold(value, [second], first.span), self.lower(second)]
    }

    pub(super) fn compare(&mut self, comparison: Comparison, left: Lowered, right: Lowered) -> Operand {
        if let Lowered::Scalar(left) = left {
            return self.compute(Op::Compare(comparison), vec![left, right.operand()], None);
        }
        let to = self.function.add_scalar(Scalar::Bool);
        self.emit(Statement::Compare { to, comparison, left: left.part(), right: right.part() });
        to.into()
    }

    fn access(&mut self, base: &Expr, access: &Access, site: Span) -> Lowered {
        let value = self.lower(base);
        let part = value.clone().part();
        if let (Access::Index(index), Some(Change::Growth)) = (access, self.change(&part, access.operands())) {
            // The elements that the array has now will still be there.
            let (length, index) = (self.length(&part), self.index(index));
            let element = self.element_below(part.place, index, length, site);
            return self.read(element);
        }
        let base = self.hold(value, access.operands(), base.span).part();
        let selector = self.selector(access);
        let part = self.select(base, selector, site);
        self.read(part)
    }

    /// `&&` or `||`, by the value of the left side that `settles` it.
    fn short_circuit(&mut self, left: &Expr, right: &Expr, settles: bool) -> LocalId {
        let to = self.function.add_scalar(Scalar::Bool);
        let condition = self.lower(left).operand();
        let settled = vec![Statement::Set { to, value: Number::bool(settles).into() }];
        let open = self.collect(|this| this.initialise(to, right));
        let (then, otherwise) = if settles { (settled, open) } else { (open, settled) };
        self.emit(Statement::If { condition, then, otherwise });
        to
    }

    /// An `if` with its `else if` arms, whatever they hold.
    pub(super) fn choose<T>(&mut self, arms: &[(Expr, T)], build: &mut dyn FnMut(&mut Self, &T), last: &T) {
        let Some(((condition, arm), rest)) = arms.split_first() else { return build(self, last) };
        let passed_inout = self.passed_inout.clone();
        let condition = self.scope(|this| this.lower(condition).operand());
        let then = self.collect(|this| build(this, arm));
        self.passed_inout = passed_inout;
        let otherwise = self.collect(|this| {
            rest.first().inspect(|(condition, _)| this.emit(Statement::Line(condition.span.at_start())));
            this.choose(rest, build, last);
        });
        self.emit(Statement::If { condition, then, otherwise });
    }

    fn assemble<'e>(
        &mut self,
        ty: &Type,
        home: Option<LocalId>,
        parts: impl Iterator<Item = (Projection, &'e Expr)>,
    ) -> LocalId {
        let to = self.fresh(ty, home);
        let mut joins = Vec::new();
        for (projection, expr) in parts {
            // Joining comes last, so that it can take over an array which a later field only looks at.
            if matches!(ty, Type::Record(_)) && self.passed_inout.is_empty() && Joined::of(expr).adds_anything() {
                joins.push((projection, expr, self.operands_of_join(expr)));
                continue;
            }
            self.scope(|this| {
                let value = this.lower(expr);
                this.write(Place::from(to).join(projection), value, expr.span);
            });
        }
        for (projection, expr, operands) in joins {
            let joined = self.finish_join(expr, operands, None);
            self.write(Place::from(to).join(projection), Lowered::Part(joined.into()), expr.span);
        }
        to
    }

    pub(super) fn call(&mut self, to: Option<LocalId>, callee: tree::FunctionId, given: &[tree::Argument], site: Span) {
        let arguments = self.arguments(given, site);
        let function = self.reached.id(callee);
        self.emit(Statement::Call { to, function, arguments, site });
    }

    pub(super) fn arguments(&mut self, given: &[tree::Argument], site: Span) -> Vec<Argument> {
        enum Evaluated {
            Value(Lowered),
            Inout(Unchecked),
            Checked(Part),
        }
        let mut evaluated = Vec::new();
        for (position, argument) in given.iter().enumerate() {
            evaluated.push(match argument {
                tree::Argument::Value(expr) => {
                    let value = self.lower(expr);
                    let later = given[position + 1..].iter().flat_map(tree::Argument::expressions);
                    Evaluated::Value(self.hold(value, later, expr.span))
                }
                tree::Argument::Inout(place) => Evaluated::Inout(self.evaluate_place(place)),
            });
        }
        let mut lent = Vec::new();
        for argument in &mut evaluated {
            if let Evaluated::Inout(place) = argument {
                let part = self.check_place(place);
                lent.push(part.clone());
                *argument = Evaluated::Checked(part);
            }
        }
        let changed: Vec<_> = lent.iter().map(|part| part.place.clone()).collect();
        // The checker has compared the others.
        lent.retain(|part| part.range.is_some() || !part.place.has_only_fields());
        for (position, part) in lent.iter().enumerate() {
            lent[..position].iter().for_each(|earlier| self.require_apart(earlier, part, site));
        }
        let is_overwritten = |argument: &tree::Argument| matches!(argument, tree::Argument::Value(expr) if self.overwritten == Some(std::ptr::from_ref(expr)));
        let taken = given.iter().position(is_overwritten).and_then(|position| match &evaluated[position] {
            Evaluated::Value(Lowered::Part(part)) => Some((position, part.clone())),
            Evaluated::Value(Lowered::Scalar(_)) | Evaluated::Inout(_) | Evaluated::Checked(_) => None,
        });
        let mut apart = changed.clone();
        let taken = taken.map(|(position, part)| {
            let held = self.temporary(&self.part_type(&part));
            evaluated[position] = Evaluated::Value(Lowered::Part(held.into()));
            // Unsharing the arrays around it may move any other element of theirs.
            let holder = part.place.leading_fields().into_iter().map(Projection::Field).collect();
            apart.push(Place { local: part.place.local, path: holder });
            (held, part)
        });
        let finish = |argument| match argument {
            Evaluated::Value(value) => {
                Argument::Value(apart.iter().fold(value, |value, place| self.hold_apart(value, place, site)).input())
            }
            Evaluated::Checked(part) => Argument::Inout(part),
            Evaluated::Inout(_) => unreachable!("every place has been checked"),
        };
        let arguments = evaluated.into_iter().map(finish).collect();
        // Holding a value may share its buffer, so these come last.
        if let Some((held, part)) = taken {
            self.unshare_around(&part.place, site);
            self.emit(Statement::Copy { to: held.into(), from: Source { part, last_use: true }, site });
        }
        changed.iter().for_each(|place| self.unshare_within(place, site));
        arguments
    }
}

/// The value of a literal, of a constant, or of an array or a record made of them.
fn constant(expr: &Expr, records: &[Record]) -> Option<Value> {
    let constant = |expr| constant(expr, records);
    match &expr.kind {
        ExprKind::Constant(value) => Some(value.clone()),
        ExprKind::Array(elements) => {
            Some(Value::Array(elements.iter().map(constant).collect::<Option<Vec<_>>>()?.into()))
        }
        // An enum's other payloads are left as they start.
        ExprKind::Record(fields) if matches!(expr.ty, Type::Record(id) if records[id.0 as usize].fields.len() > fields.len()) => {
            None
        }
        ExprKind::Record(fields) => {
            let mut fields =
                fields.iter().map(|(at, field)| Some((at, constant(field)?))).collect::<Option<Vec<_>>>()?;
            fields.sort_by_key(|(at, _)| **at);
            Some(Value::Record(fields.into_iter().map(|(_, value)| value).collect::<Vec<_>>().into()))
        }
        ExprKind::Reshape(value) if always_fits(&value.ty, &expr.ty) => constant(value),
        ExprKind::Variable(_) | ExprKind::Current | ExprKind::Access(..) | ExprKind::Op(..) | ExprKind::And(..) => None,
        ExprKind::Or(..) | ExprKind::Compare(..) | ExprKind::If(..) | ExprKind::Reshape(_) => None,
        ExprKind::Repeat(..) | ExprKind::Call(..) | ExprKind::Builtin(..) | ExprKind::Block(..) => None,
    }
}

fn always_fits(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Array(from, had), Type::Array(to, wanted)) => {
            (wanted.is_none() || had == wanted) && always_fits(from, to)
        }
        _ => from == to,
    }
}
