//! Turns a `while` loop that only counts into a `for` loop, which has a known number of iterations.

use crate::ir::*;
use crate::model::{Comparison, Op, Scalar};
use crate::source::Span;

pub(super) fn run(function: &mut Function, block: &mut Block) {
    for statement in block {
        statement.blocks_mut().into_iter().for_each(|inner| run(function, inner));
        if let Statement::Loop { label, body } = statement
            && let Some(count) = recognise(function, *label, body)
        {
            *statement = count.rewrite(function, *label, std::mem::take(body));
        }
    }
}

/// `while variable < limit { ...; reassign variable += step }`, or the same with another ordering.
struct Count {
    variable: LocalId,
    comparison: Comparison,
    limit: Operand,
    step: i64,
    /// The position of the comparison. What precedes it gives the same values in every iteration.
    test: usize,
    span: Span,
}

fn recognise(function: &Function, label: Label, body: &[Statement]) -> Option<Count> {
    let [Statement::Line(span), ..] = body else { return None };
    let exit = body.iter().position(|statement| matches!(statement, Statement::If { .. }))?;
    let (header, rest) = body.split_at(exit + 1);
    let [
        header @ ..,
        Statement::Compute { to, op: Op::Compare(comparison), operands, .. },
        Statement::If { condition, then, otherwise },
    ] = header
    else {
        return None;
    };
    if *condition != (*to).into()
        || !then.is_empty()
        || !matches!(otherwise[..], [Statement::Break(target)] if target == label)
    {
        return None;
    }
    let (variable, step) = find_step(function, rest)?;
    let (comparison, limit) = match operands[..] {
        [left, right] if left == variable.into() => (*comparison, right),
        [left, right] if right == variable.into() => (comparison.mirrored(), left),
        _ => return None,
    };
    let approaches = match comparison {
        Comparison::Less => step > 0,
        Comparison::Greater => step < 0,
        Comparison::LessOrEqual => step == 1 && function.scalar(variable) == Scalar::I64,
        Comparison::GreaterOrEqual => step == -1 && function.scalar(variable) == Scalar::I64,
        Comparison::Equal | Comparison::NotEqual => false,
    };
    let mut continues = false;
    let mut resized = Vec::new();
    walk(rest, &mut |statement| {
        continues |= matches!(statement, Statement::Continue(target) if *target == label);
        resized.extend(statement.defined());
        if !matches!(statement, Statement::Store { .. }) {
            resized.extend(statement.changed().iter().map(|place| place.local));
        }
    });
    let changing = assigned(rest);
    let is_steady = |operand: &Operand| !matches!(operand, Operand::Local(local) if changing.contains(local));
    let is_steady_path =
        |place: &Place| place.path.iter().all(|step| !matches!(step, Projection::Index(index) if !is_steady(index)));
    let is_invariant = |statement: &Statement| match statement {
        Statement::Line(_) => true,
        Statement::Compute { operands, .. } => operands.iter().all(is_steady),
        Statement::Length { of, .. } => !resized.contains(&of.local) && is_steady_path(of),
        Statement::Load { from, .. } => !changing.contains(&from.local) && is_steady_path(from),
        editing_statement!() | nesting_statement!() | jump_statement!() | Statement::Set { .. } => false,
        Statement::Require { .. } | Statement::Own(_) | Statement::Release(_) | Statement::Borrow { .. } => false,
        Statement::Constant { .. } | Statement::Copy { .. } | Statement::Unshare { .. } => false,
        Statement::Allocate { .. } | Statement::Compare { .. } | Statement::CodePoints { .. } => false,
        Statement::Show { .. } | Statement::ToString { .. } | Statement::Ok { .. } | Statement::Err { .. } => false,
        Statement::ErrorCode { .. } | Statement::Call { .. } | Statement::Detach { .. } => false,
    };
    let count = Count { variable, comparison, limit, step, test: header.len(), span: *span };
    (approaches && !continues && is_steady(&limit) && header.iter().all(is_invariant)).then_some(count)
}

/// The variable that the body's last statement steps by a constant, if nothing else assigns it.
fn find_step(function: &Function, body: &[Statement]) -> Option<(LocalId, i64)> {
    let [earlier @ .., Statement::Compute { to: next, op, operands, .. }, Statement::Set { to, value }] = body else {
        return None;
    };
    let step = i64::try_from(operands.get(1)?.integer()?).ok()?;
    let step = if *op == Op::Add {
        step
    } else if *op == Op::Subtract {
        step.checked_neg()?
    } else {
        return None;
    };
    let steps = *value == (*next).into() && operands[0] == (*to).into() && function.scalar(*to).is_integer();
    (steps && !assigned(earlier).contains(to)).then_some((*to, step))
}

impl Count {
    /// The body still steps the variable, which so keeps its check and its last value, but reads the loop's own count.
    fn rewrite(self, function: &mut Function, label: Label, mut block: Block) -> Statement {
        let ty = function.scalar(self.variable);
        let (start, mut counter) = (function.add_scalar(ty), function.add_scalar(ty));
        let mut body = block.split_off(self.test + 2);
        block.truncate(self.test);
        block.push(Statement::Set { to: start, value: self.variable.into() });
        walk_mut(&mut body, &mut |statement| {
            statement.visit_reads(&mut |read| {
                if let Read::Operand(operand) = read
                    && *operand == self.variable.into()
                {
                    *operand = counter.into();
                }
            });
        });
        let (mut from, mut to, mut step) = (start.into(), self.limit, Operand::int(self.step));
        if matches!(self.comparison, Comparison::LessOrEqual | Comparison::GreaterOrEqual) {
            // One past the limit may not exist, so iterations are counted. No program lasts until that count saturates.
            let [distance, iterations, iteration] = [(); 3].map(|()| function.add_scalar(ty));
            let (ends, op) = if self.step > 0 { ([to, from], Op::Add) } else { ([from, to], Op::Subtract) };
            let compute =
                |to, op, operands: [Operand; 2]| Statement::Compute { to, op, operands: operands.into(), check: None };
            block.push(compute(distance, Op::SaturatingSubtract, ends));
            block.push(compute(iterations, Op::SaturatingAdd, [distance.into(), Operand::int(1)]));
            body.insert(0, compute(counter, op, [from, iteration.into()]));
            (counter, from, to, step) = (iteration, Operand::int(0), iterations.into(), Operand::int(1));
        }
        block.push(Statement::For(For {
            label,
            counter,
            from,
            to,
            step,
            body,
            kind: LoopKind::Plain,
            span: self.span,
            longest: u64::MAX,
        }));
        Statement::Scope(block)
    }
}
