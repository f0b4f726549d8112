//! Splits a loop that stores at an index such as `i / 64` into a loop over those elements, and one over the iterations
//! that share an element. The inner loop then has one place to update, as a total has.

use crate::ir::*;
use crate::model::{Op, Scalar};

/// A shorter run of iterations is left to the vectoriser, which takes it as a group.
const SHIFTS: std::ops::Range<i128> = 4..16;

pub(super) fn run(function: &mut Function, block: &mut Block) {
    for statement in block {
        statement.blocks_mut().into_iter().for_each(|inner| run(function, inner));
        if let Statement::For(counted) = statement
            && let Some(shift) = shift_of_a_store(function, counted)
        {
            *statement = split(function, counted.clone(), shift);
        }
    }
}

/// The local and the count, if a statement shifts the counter right.
fn quotient(statement: &Statement, counter: LocalId) -> Option<(LocalId, i128)> {
    let Statement::Compute { to, op: Op::ShiftRight, operands, .. } = statement else { return None };
    operands[1]
        .integer()
        .filter(|shift| operands[0] == counter.into() && SHIFTS.contains(shift))
        .map(|shift| (*to, shift))
}

fn shift_of_a_store(function: &Function, counted: &For) -> Option<i128> {
    let (mut quotients, mut found) = (Vec::new(), None);
    let is_plain = counted.kind == LoopKind::Plain && counted.step.integer() == Some(1);
    walk(
        if is_plain && function.scalar(counted.counter) == Scalar::I64 { &counted.body } else { &[] },
        &mut |statement| {
            quotients.extend(quotient(statement, counted.counter));
            if let Statement::Store { to, .. } = statement {
                let is_index = |(local, _): &&(LocalId, _)| to.path.contains(&Projection::Index((*local).into()));
                found = found.or(quotients.iter().find(is_index).map(|&(_, shift)| shift));
            }
        },
    );
    found
}

fn split(function: &mut Function, mut inner: For, shift: i128) -> Statement {
    let (label, counter) = (function.add_label(), function.add_scalar(Scalar::I64));
    let (mut before, mut body, [count, size]) =
        (Vec::new(), Vec::new(), [shift, 1 << shift].map(|it| Operand::int(it as i64)));
    let mut compute = |out: &mut Block, op, operands: [Operand; 2]| {
        let to = function.add_scalar(Scalar::I64);
        out.push(Statement::Compute { to, op, operands: operands.into(), check: None });
        Operand::from(to)
    };
    let from = compute(&mut before, Op::ShiftRight, [inner.from, count]);
    let last = compute(&mut before, Op::SaturatingSubtract, [inner.to, Operand::int(1)]);
    let last = compute(&mut before, Op::ShiftRight, [last, count]);
    let to = compute(&mut before, Op::Add, [last, Operand::int(1)]);
    let start = compute(&mut body, Op::ShiftLeft, [counter.into(), count]);
    let end = compute(&mut body, Op::SaturatingAdd, [start, size]);
    (inner.from, inner.to) =
        (compute(&mut body, Op::Max, [inner.from, start]), compute(&mut body, Op::Min, [inner.to, end]));
    walk_mut(&mut inner.body, &mut |statement| {
        if let Some((to, _)) = quotient(statement, inner.counter).filter(|&(_, by)| by == shift) {
            *statement = Statement::Set { to, value: counter.into() };
        } else if let Statement::Compute { op: op @ Op::And, operands, .. } = statement
            && operands[0] == inner.counter.into()
            && operands[1].integer() == Some((1 << shift) - 1)
        {
            (*op, operands[1]) = (Op::Subtract, start);
        } else if matches!(statement, Statement::Break(left) if *left == inner.label) {
            *statement = Statement::Break(label);
        }
    });
    let (step, kind, span) = (inner.step, inner.kind, inner.span);
    body.push(Statement::For(inner));
    before.push(Statement::For(For { label, counter, from, to, step, body, kind, span, longest: u64::MAX }));
    Statement::Scope(before)
}
