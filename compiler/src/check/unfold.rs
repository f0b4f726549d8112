//! Takes the blocks out of a statement's expressions, so that no later stage meets a statement inside an expression.
//!
//! A block's statements move ahead of the statement that held it. Whatever was evaluated before them moves too, into a
//! variable, which keeps the order of effects and failures.

use std::mem;

use super::checker::Checker;
use super::statement::placeholder;
use super::tree::{Expr, ExprKind, Place, Statement, StatementKind, VariableId};
use super::walk::find_changed;
use crate::model::{Number, Op, Type};

/// Where a value goes.
#[derive(Clone, Copy)]
enum Sink {
    Return,
    Store(VariableId),
}

fn has_block(expr: &Expr) -> bool {
    let mut found = false;
    expr.walk(&mut |part| found |= matches!(part.kind, ExprKind::Block(..)));
    found
}

fn take(expr: &mut Expr) -> Expr {
    mem::replace(expr, placeholder(expr.span))
}

impl Checker<'_> {
    /// An expression for the same value that can be evaluated any number of times, as long as no variable changes.
    pub(super) fn steady(&mut self, value: Expr, steps: &mut Vec<Statement>) -> Expr {
        if matches!(value.kind, ExprKind::Constant(_)) || value.as_fields().is_some() {
            value
        } else {
            self.kept(value, steps)
        }
    }

    /// A new variable that holds a value.
    pub(super) fn kept(&mut self, value: Expr, steps: &mut Vec<Statement>) -> Expr {
        let (ty, span) = (value.ty.clone(), value.span);
        let variable = self.hidden_variable(String::new(), ty.clone(), span);
        steps.push(StatementKind::Assign(variable, value).at(span));
        Expr::variable(variable, ty, span)
    }

    /// Adds a statement to `out`. Those within it have been unfolded already.
    pub(super) fn unfold(&mut self, statement: Statement, out: &mut Vec<Statement>) {
        if !statement.expressions().into_iter().any(has_block) {
            return out.push(statement);
        }
        let (span, is_declaration, mut steps) =
            (statement.span, matches!(statement.kind, StatementKind::Assign(..)), Vec::new());
        self.unfold_statement(statement, &mut steps);
        if is_declaration { out.append(&mut steps) } else { out.push(StatementKind::Scope(steps).at(span)) }
    }

    fn unfold_statement(&mut self, mut statement: Statement, out: &mut Vec<Statement>) {
        let span = statement.span;
        if let StatementKind::Return(Some(value)) = statement.kind {
            return self.deliver(value, Sink::Return, out);
        } else if let StatementKind::Reassign(place, value) = &mut statement.kind
            && place.steps.is_empty()
        {
            return self.deliver(take(value), Sink::Store(place.variable), out);
        } else if let StatementKind::If(arms, otherwise) = statement.kind {
            return self.unfold_if(arms, otherwise, out);
        } else if let StatementKind::While(mut condition, body) = statement.kind {
            let mut test = Vec::new();
            self.unfold_expression(&mut condition, &mut test);
            let leave = (Expr::op(Op::Not, vec![condition], span), vec![StatementKind::Break.at(span)]);
            test.push(StatementKind::If(vec![leave], Vec::new()).at(span));
            let body = [StatementKind::Scope(test).at(span)].into_iter().chain(body).collect();
            return out.push(StatementKind::While(Expr::number(Number::bool(true), span), body).at(span));
        } else if let StatementKind::Update(mut place, mut value) = statement.kind {
            // The place is read before the value is evaluated, and is found again afterwards.
            self.unfold_operands(place.indices_mut().collect(), out);
            place.indices_mut().for_each(|index| *index = self.kept(take(index), out));
            let ty = self.body.local(place.variable).ty.clone().and_then(Result::ok).unwrap_or(Type::Nothing);
            let mut current = &mut value;
            while !matches!(current.kind, ExprKind::Current) {
                current = current.operands_mut().swap_remove(0);
            }
            *current = place.read(ty);
            self.unfold_expression(&mut value, out);
            return out.push(StatementKind::Reassign(place, value).at(span));
        } else if let StatementKind::Call(Expr { kind: ExprKind::Block(steps, _), .. }) = statement.kind {
            // It is a `?` or an `unwrap`, whose payload is not wanted.
            return steps.into_iter().for_each(|step| self.unfold(step, out));
        }
        self.unfold_operands(statement.expressions_mut(), out);
        out.push(statement);
    }

    /// A condition's statements run only if the conditions before it are false.
    fn unfold_if(
        &mut self,
        mut arms: Vec<(Expr, Vec<Statement>)>,
        mut otherwise: Vec<Statement>,
        out: &mut Vec<Statement>,
    ) {
        while let Some(position) = arms.iter().rposition(|arm| has_block(&arm.0)).or((!arms.is_empty()).then_some(0)) {
            let (mut rest, mut steps) = (arms.split_off(position), Vec::new());
            let span = rest[0].0.span;
            self.unfold_expression(&mut rest[0].0, &mut steps);
            steps.push(StatementKind::If(rest, otherwise).at(span));
            otherwise = steps;
        }
        out.append(&mut otherwise);
    }

    fn deliver(&mut self, mut value: Expr, sink: Sink, out: &mut Vec<Statement>) {
        if let ExprKind::Block(steps, value) = value.kind {
            steps.into_iter().for_each(|step| self.unfold(step, out));
            return value.into_iter().for_each(|value| self.deliver(*value, sink, out));
        } else if has_block(&value)
            && let ExprKind::If(arms, last) = &mut value.kind
        {
            let mut branch = |value: &mut Expr| {
                let mut steps = Vec::new();
                self.deliver(take(value), sink, &mut steps);
                steps
            };
            let (arms, last) =
                (arms.iter_mut().map(|arm| (take(&mut arm.0), branch(&mut arm.1))).collect(), branch(last));
            return self.unfold_if(arms, last, out);
        }
        self.unfold_expression(&mut value, out);
        let span = value.span;
        out.push(match sink {
            Sink::Return => StatementKind::Return(Some(value)).at(span),
            Sink::Store(variable) => {
                StatementKind::Reassign(Place::whole(variable, value.ty.clone(), span), value).at(span)
            }
        });
    }

    fn unfold_expression(&mut self, expr: &mut Expr, out: &mut Vec<Statement>) {
        let (ty, span) = (expr.ty.clone(), expr.span);
        if let ExprKind::Block(steps, Some(value)) = &mut expr.kind {
            mem::take(steps).into_iter().for_each(|step| self.unfold(step, out));
            *expr = take(value);
            return self.unfold_expression(expr, out);
        }
        let settles = matches!(expr.kind, ExprKind::Or(..));
        if let ExprKind::And(left, right) | ExprKind::Or(left, right) = &mut expr.kind
            && has_block(right)
        {
            let (settled, open) = (Expr::number(Number::bool(settles), span), take(right));
            let (then, otherwise) = if settles { (settled, open) } else { (open, settled) };
            expr.kind = ExprKind::If(vec![(take(left), then)], Box::new(otherwise));
        }
        if !(matches!(expr.kind, ExprKind::If(..) | ExprKind::Block(..)) && has_block(expr)) {
            return self.unfold_operands(expr.operands_mut(), out);
        }
        let variable = self.hidden_variable(String::new(), ty.clone(), span);
        out.push(StatementKind::Declare(variable).at(span));
        self.deliver(mem::replace(expr, Expr::variable(variable, ty, span)), Sink::Store(variable), out);
    }

    /// Expressions that are evaluated in order, each of them always.
    fn unfold_operands(&mut self, mut operands: Vec<&mut Expr>, out: &mut Vec<Statement>) {
        let mut own = vec![Vec::new(); operands.len()];
        operands.iter_mut().zip(&mut own).for_each(|(operand, steps)| self.unfold_expression(operand, steps));
        let Some(last) = own.iter().rposition(|steps| !steps.is_empty()) else { return };
        let mut changed = Vec::new();
        own[1..].iter().for_each(|steps| find_changed(steps, &mut changed));
        operands[..last].iter().for_each(|operand| operand.find_changed(&mut changed));
        for (position, (operand, mut steps)) in operands.into_iter().zip(own).enumerate() {
            out.append(&mut steps);
            let stays = matches!(operand.kind, ExprKind::Constant(_))
                || operand.as_fields().is_some_and(|it| !changed.contains(&it.0));
            if position < last && !stays {
                *operand = self.kept(take(operand), out);
            }
        }
    }
}
