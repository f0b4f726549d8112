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

/// The longest step with which a count of iterations that saturates is still more than any program does.
const LONGEST_STEP: i64 = 1 << 16;

/// `while variable < limit { ...; reassign variable += step }`, or the same with another ordering or with an offset.
struct Count {
    variable: LocalId,
    step: i64,
    /// What is compared with the limit: the variable, or a sum or a difference of it and something steady.
    compared: LocalId,
    /// The position of the statement that computes that, if it is not the variable.
    offset: Option<usize>,
    comparison: Comparison,
    limit: Operand,
    /// The position of the comparison. What else precedes it gives the same values in every iteration.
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
    let with_side = |side: usize| {
        let (Operand::Local(compared), limit) = (operands[side], operands[1 - side]) else { return None };
        let comparison = if side == 0 { *comparison } else { comparison.mirrored() };
        let offset = header.iter().position(|statement| statement.defined() == Some(compared));
        let (variable, sign) = match offset.map(|offset| &header[offset]) {
            None => (compared, 1),
            Some(Statement::Compute { op: op @ (Op::Add | Op::Subtract), operands, .. }) => {
                let side = (0..2).find(|&side| is_steady(&operands[1 - side]))?;
                let Operand::Local(variable) = operands[side] else { return None };
                (variable, if *op == Op::Subtract && side == 1 { -1 } else { 1 })
            }
            Some(_) => return None,
        };
        let (_, step) = find_step(function, rest, variable)?;
        let count = Count { variable, step, compared, offset, comparison, limit, test: header.len(), span: *span };
        let approaches = match comparison {
            Comparison::Less | Comparison::LessOrEqual => step.signum() == sign,
            Comparison::Greater | Comparison::GreaterOrEqual => step.signum() == -sign,
            Comparison::Equal | Comparison::NotEqual => false,
        };
        let fits = count.is_a_range()
            || function.scalar(variable) == Scalar::I64 && step.unsigned_abs() <= LONGEST_STEP as u64;
        // The offset is computed once, so nothing else may need it.
        let is_private = offset.is_none() || reads(body)[&compared] == 1;
        let is_rest_invariant = header.iter().enumerate().all(|(at, it)| Some(at) == offset || is_invariant(it));
        (approaches && fits && is_private && is_steady(&limit) && is_rest_invariant).then_some(count)
    };
    if continues { None } else { with_side(0).or_else(|| with_side(1)) }
}

/// The position of the statement that steps a variable by a constant in every iteration, and that constant, if nothing
/// else assigns it.
fn find_step(function: &Function, body: &[Statement], variable: LocalId) -> Option<(usize, i64)> {
    let position = body.iter().position(|statement| statement.defined() == Some(variable))?;
    let (upto, later) = body.split_at(position + 1);
    let [earlier @ .., Statement::Compute { to: next, op, operands, .. }, Statement::Set { value, .. }] = upto else {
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
    let steps = *value == (*next).into() && operands[0] == variable.into() && function.scalar(variable).is_integer();
    (steps && !assigned(earlier).contains(&variable) && !assigned(later).contains(&variable))
        .then_some((position, step))
}

impl Count {
    /// Whether the variable's own values are those of a `for` loop.
    fn is_a_range(&self) -> bool {
        self.offset.is_none() && matches!(self.comparison, Comparison::Less | Comparison::Greater)
    }

    /// The body still steps the variable, which so keeps its check and its last value, but reads the loop's own count.
    fn rewrite(self, function: &mut Function, label: Label, mut block: Block) -> Statement {
        let ty = function.scalar(self.variable);
        let (start, mut counter) = (function.add_scalar(ty), function.add_scalar(ty));
        let mut body = block.split_off(self.test + 2);
        block.truncate(self.test);
        block.push(Statement::Set { to: start, value: self.variable.into() });
        let (stepping, _) = find_step(function, &body, self.variable).expect("it was recognised");
        // The condition is evaluated after each iteration, and may overflow there.
        if let Some(Statement::Compute { op, operands, check, .. }) = self.offset.map(|offset| block[offset].clone()) {
            body.push(Statement::Compute { to: function.add_scalar(ty), op, operands, check });
        }
        walk_mut(&mut body[..stepping], &mut |statement| {
            statement.visit_reads(&mut |read| {
                if let Read::Operand(operand) = read
                    && *operand == self.variable.into()
                {
                    *operand = counter.into();
                }
            });
        });
        let (mut from, mut to, mut step) = (start.into(), self.limit, Operand::int(self.step));
        if !self.is_a_range() {
            // The value at which the variable stops may not exist, so the distance to the limit is counted off.
            let [distance, iterations, iteration] = [(); 3].map(|()| function.add_scalar(ty));
            let rises = matches!(self.comparison, Comparison::Less | Comparison::LessOrEqual);
            let ends = if rises { [to, self.compared.into()] } else { [self.compared.into(), to] };
            let is_inclusive = matches!(self.comparison, Comparison::LessOrEqual | Comparison::GreaterOrEqual);
            let op = if self.step > 0 { Op::Add } else { Op::Subtract };
            let compute =
                |to, op, operands: [Operand; 2]| Statement::Compute { to, op, operands: operands.into(), check: None };
            block.push(compute(distance, Op::SaturatingSubtract, ends));
            block.push(compute(iterations, Op::SaturatingAdd, [distance.into(), Operand::int(is_inclusive.into())]));
            body.insert(0, compute(counter, op, [from, iteration.into()]));
            (counter, from, to, step) = (iteration, Operand::int(0), iterations.into(), Operand::int(self.step.abs()));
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
