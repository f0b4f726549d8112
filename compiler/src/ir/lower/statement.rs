//! Statements.

use super::array::Joined;
use super::elementwise::array_operands;
use super::*;
use crate::check::tree::{Access, Expr, ExprKind, StatementKind, VariableId};
use crate::model::Number;

/// Whether the function returns as soon as a statement ends.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Position {
    Last,
    Inner,
}

impl Lowering<'_> {
    pub(super) fn lower_block(&mut self, block: &[tree::Statement], position: Position) -> Block {
        self.collect(|this| this.statements(block, position))
    }

    fn statements(&mut self, block: &[tree::Statement], position: Position) {
        for (index, statement) in block.iter().enumerate() {
            self.emit(Statement::Line(statement.span));
            self.passed_inout.clear();
            statement.expressions().into_iter().for_each(|expr| expr.find_changed(&mut self.passed_inout));
            let position = match block.get(index + 1).map(|next| &next.kind) {
                None => position,
                Some(StatementKind::Return(None)) => Position::Last,
                Some(_) => Position::Inner,
            };
            if let StatementKind::Assign(variable, value) = &statement.kind {
                self.assign(*variable, value);
            } else if let StatementKind::Declare(variable) = statement.kind {
                self.own(local_of(variable));
            } else {
                self.scope(|this| this.statement(statement, position));
            }
        }
    }

    fn statement(&mut self, statement: &tree::Statement, position: Position) {
        let site = statement.span;
        match &statement.kind {
            StatementKind::Assign(..) | StatementKind::Declare(_) => unreachable!("a variable outlives its statement"),
            StatementKind::Reassign(place, value) => {
                let unchecked = self.evaluate_place(place);
                self.reassign(place, &unchecked, value);
            }
            StatementKind::Update(place, value) => {
                let unchecked = self.evaluate_place(place);
                self.current = Some(self.check_place(&unchecked));
                self.reassign(place, &unchecked, value);
            }
            StatementKind::Free(variable) => {
                if self.function.local(local_of(*variable)).ty.scalar().is_none() {
                    self.emit(Statement::Release(local_of(*variable)));
                }
            }
            StatementKind::Call(call) => {
                if let ExprKind::Builtin(builtin, arguments) = &call.kind {
                    self.builtin_statement(*builtin, arguments, call)
                } else if let ExprKind::Call(callee, arguments) = &call.kind
                    && call.ty == Type::Nothing
                {
                    if position != Position::Last || !self.tail_call(call) {
                        self.call(None, *callee, arguments, call.span);
                    }
                } else {
                    drop(self.lower(call))
                }
            }
            StatementKind::Return(None) => self.emit(Statement::Return { value: None, site }),
            StatementKind::Return(Some(value)) => self.give_back(value),
            StatementKind::If(arms, otherwise) => {
                self.choose(arms, &mut |this, block| this.statements(block, position), otherwise);
            }
            StatementKind::Scope(block) => {
                let block = self.lower_block(block, position);
                if block.iter().any(|statement| matches!(statement, Statement::Own(_))) {
                    self.emit(Statement::Scope(block));
                } else {
                    self.block.extend(block);
                }
            }
            StatementKind::While(condition, body) => {
                let label = self.function.add_label();
                let mut test = self.collect(|this| {
                    this.emit(Statement::Line(site));
                    this.break_unless(condition, label);
                });
                test.extend(self.loop_body(label, body));
                self.emit(Statement::Loop { label, body: test });
            }
            StatementKind::ForRange { variable, from, to, step, body, .. } => {
                let mut bound = |expr: &Expr| {
                    let value = self.lower(expr).operand();
                    self.snapshot(value)
                };
                let (from, to, stride) = (bound(from), bound(to), step.as_ref().map_or(Operand::int(1), bound));
                if let Some(step) = step {
                    let zero = Number::wrapped(self.function.scalar(stride), 0).into();
                    self.require(stride, Comparison::NotEqual, zero, FailureKind::ZeroStep, step.span);
                }
                let (label, counter) = (self.function.add_label(), local_of(*variable));
                let (body, kind) = (self.loop_body(label, body), LoopKind::Plain);
                self.emit(Statement::For(For {
                    label,
                    counter,
                    from,
                    to,
                    step: stride,
                    body,
                    kind,
                    span: site,
                    longest: u64::MAX,
                }));
            }
            StatementKind::ForEach { variable, array, body } => self.for_each(*variable, array, body, site),
            StatementKind::Break => self.emit(Statement::Break(self.innermost_loop())),
            StatementKind::Continue => self.emit(Statement::Continue(self.innermost_loop())),
        }
    }

    fn innermost_loop(&self) -> Label {
        *self.loops.last().expect("the checker allows it only in a loop")
    }

    fn loop_body(&mut self, label: Label, body: &[tree::Statement]) -> Block {
        self.loops.push(label);
        let body = self.lower_block(body, Position::Inner);
        self.loops.pop();
        body
    }

    fn own(&mut self, local: LocalId) {
        if self.function.local(local).ty.scalar().is_none() {
            self.emit(Statement::Own(local));
        }
    }

    fn assign(&mut self, variable: VariableId, value: &Expr) {
        let local = local_of(variable);
        if self.can_be_view(variable, value) {
            self.function.locals[local.0 as usize].role = Role::View;
            self.scope(|this| {
                let part = this.lower(value).part();
                this.borrow(local, part);
            });
        } else {
            self.own(local);
            self.scope(|this| this.initialise(local, value));
        }
    }

    /// Whether a variable can look at its initialiser where that already is.
    fn can_be_view(&self, variable: VariableId, value: &Expr) -> bool {
        // Sharing a whole buffer is as cheap, and lets its last user take it over.
        let shares = matches!(value.kind, ExprKind::Variable(_)) && value.ty.owns_memory(self.records);
        value.ty.scalar().is_none() && !shares && !self.survey.is_changed(variable) && self.outlasts(value, variable)
    }

    /// Whether `value` is part of a constant, or of a variable that stays as it is while `reader` is in use.
    fn outlasts(&self, value: &Expr, reader: VariableId) -> bool {
        match &value.kind {
            ExprKind::Constant(_) => true,
            ExprKind::Variable(variable) => {
                let root = self.origin(&local_of(*variable).into()).local;
                self.function.local(root).name.is_none() || !self.survey.changes_during(VariableId(root.0), reader)
            }
            ExprKind::Access(base, _) => self.outlasts(base, reader),
            ExprKind::Reshape(inner) => {
                inner.ty.element().is_some() && inner.ty.element() == value.ty.element() && self.outlasts(inner, reader)
            }
            ExprKind::Current | ExprKind::Op(..) | ExprKind::And(..) | ExprKind::Or(..) => false,
            ExprKind::Compare(..) | ExprKind::If(..) | ExprKind::Array(_) | ExprKind::Repeat(..) => false,
            ExprKind::Record(_) | ExprKind::Call(..) | ExprKind::Builtin(..) | ExprKind::Block(..) => false,
        }
    }

    /// Each side of an `&&` gets an exit of its own, so that the passes see what it tests.
    fn break_unless(&mut self, condition: &Expr, label: Label) {
        if let ExprKind::And(left, right) = &condition.kind {
            return [left, right].into_iter().for_each(|side| self.break_unless(side, label));
        }
        let condition = self.scope(|this| this.lower(condition).operand());
        if condition != Number::bool(true).into() {
            self.emit(Statement::If { condition, then: Vec::new(), otherwise: vec![Statement::Break(label)] });
        }
    }

    fn for_each(&mut self, variable: VariableId, array: &Expr, body: &[tree::Statement], span: Span) {
        let mut value = self.lower(array);
        let root = self.origin(&value.clone().part().place).local;
        if self.function.local(root).name.is_some() && self.survey.changes_during(VariableId(root.0), variable) {
            value = self.copy(value, array.span);
        }
        let elements = Place::from(self.view(&array.ty, value.part()));
        let (length, to) = (self.length(&elements.clone().into()), local_of(variable));
        self.count(Operand::int(0), length, span, |this, index| {
            if this.function.local(to).ty.scalar().is_some() {
                this.emit(Statement::Load { to, from: elements.at(index) });
            } else {
                this.function.locals[to.0 as usize].role = Role::View;
                this.borrow(to, elements.at(index).into());
            }
            this.statements(body, Position::Inner);
        });
    }

    fn give_back(&mut self, value: &Expr) {
        if let ExprKind::If(arms, otherwise) = &value.kind {
            self.choose(arms, &mut |this, value| this.give_back(value), otherwise);
        } else if !self.tail_call(value) {
            let (site, value) = (value.span, self.lower(value).input());
            self.emit(Statement::Return { value: Some(value), site });
        }
    }

    /// Lowers a call of this function as a new start, if it is one that allows it.
    fn tail_call(&mut self, call: &Expr) -> bool {
        let ExprKind::Call(callee, arguments) = &call.kind else { return false };
        let allowed = *callee == self.id && super::mutual::keeps_places(arguments);
        if allowed {
            let arguments = self.arguments(arguments, call.span);
            self.emit(Statement::TailCall { arguments, site: call.span });
        }
        allowed
    }

    fn reassign(&mut self, place: &tree::Place, unchecked: &place::Unchecked, value: &Expr) {
        let site = value.span;
        let is_slice = place.steps.last().is_some_and(|step| matches!(step.access, Access::Slice(..)));
        let fills = is_slice && value.ty != place.ty;
        // A branch that adds to the place can then do so in place.
        if let ExprKind::If(arms, otherwise) = &value.kind
            && place.ty.owns_memory(self.records)
            && !is_slice
            && arms
                .iter()
                .map(|(_, arm)| arm)
                .chain([&**otherwise])
                .any(|arm| place::names(Joined::of(arm).base, place))
            && self.passed_inout.is_empty()
        {
            return self.choose(arms, &mut |this, arm| this.reassign(place, unchecked, arm), otherwise);
        }
        let bare = if let ExprKind::Reshape(inner) = &value.kind
            && inner.ty.element() == value.ty.element()
        {
            inner
        } else {
            value
        };
        if !fills && array_operands(bare).is_some() {
            return self.store_array(place, unchecked, bare, site);
        }
        let is_resizable = if matches!(place.ty, Type::Array(_, None)) {
            !is_slice && (!place.steps.is_empty() || self.is_resizable(&unchecked.local.into()))
        } else {
            place.ty == Type::String
        };
        let joined = Joined::of(value);
        if is_resizable && joined.adds_anything() && place::names(joined.base, place) {
            return self.join_in_place(&joined, unchecked, site);
        }
        // The last use of a whole local is found later, by a pass.
        let is_whole_local = place.steps.is_empty() && self.function.local(unchecked.local).role == Role::Value;
        let is_replaced = is_resizable || !matches!(place.ty, Type::Array(_, None));
        if is_replaced && !is_whole_local && place.ty.owns_memory(self.records) {
            self.overwritten = self.overwritten_argument(value, place).map(std::ptr::from_ref);
        }
        let lowered = self.lower(value);
        self.overwritten = None;
        let trims = matches!(&value.kind, ExprKind::Access(base, Access::Slice(..)) if place::names(base, place))
            && matches!(&lowered, Lowered::Part(part) if part.place.local == unchecked.local);
        let target = self.check_place(unchecked);
        if fills {
            let element = self.hold_apart(lowered, &target.place, site);
            self.unshare_within(&target.place, site);
            self.fill(&target.place, target.range.expect("a slice has a range"), element, site);
        } else if is_resizable && trims {
            self.unshare_around(&target.place, site);
            let range = lowered.part().range.expect("a slice has a range");
            self.emit(Statement::Trim { array: target.place, range, site });
        } else if !is_resizable && matches!(place.ty, Type::Array(_, None)) {
            let from = lowered.part();
            let (length, wanted) = (self.length(&from), self.length(&target));
            self.require_length(length, wanted, site);
            self.unshare_within(&target.place, site);
            self.emit(Statement::CopyElements { to: target, from });
        } else {
            self.unshare_around(&target.place, site);
            self.write(target.place, lowered, site);
        }
    }
}
