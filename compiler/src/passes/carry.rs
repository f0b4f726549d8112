//! Keeps in a variable what one iteration of a `for` loop leaves in memory for the next.
//!
//! The vectoriser knows totals, cursors and running sums only as variables.

use super::polynomial::{Forms, Polynomial};
use crate::ir::*;
use crate::model::{Comparison, Number, Op, Scalar};

/// The statements in the largest loop that is looked at.
const LARGEST: usize = 400;

pub(super) fn run(function: &mut Function, block: &mut Block) {
    for statement in block {
        statement.blocks_mut().into_iter().for_each(|inner| run(function, inner));
        let is_closed = is_closed(std::slice::from_ref(statement));
        let Statement::For(counted) = statement else { continue };
        if counted.kind != LoopKind::Plain || size(&counted.body) > LARGEST {
            continue;
        }
        let mut before = previous_element(function, counted).unwrap_or_default();
        let after = if is_closed { fields(function, counted, &mut before) } else { Vec::new() };
        if before.is_empty() {
            continue;
        }
        let whole = std::mem::replace(statement, Statement::Scope(Vec::new()));
        // A caller sees what was stored before a failure.
        before.push(if after.is_empty() {
            whole
        } else {
            Statement::Attempt { body: vec![whole], replay: after.clone() }
        });
        *statement = Statement::Scope([before, after].concat());
    }
}

/// Gives a variable to each field or `inout` number that the loop reads and writes. Adds the statements that load them, and
/// gives those that store them.
fn fields(function: &mut Function, counted: &mut For, before: &mut Block) -> Block {
    let (mut loaded, mut stored, mut others) = (Vec::new(), Vec::new(), Vec::new());
    walk(&counted.body, &mut |statement| {
        if let Statement::Load { to, from } = statement {
            loaded.push((from.clone(), function.scalar(*to)));
        } else if let Statement::Store { to, .. } = statement {
            stored.push(to.clone());
        } else if !matches!(statement, Statement::Length { .. } | Statement::Unshare { .. }) {
            others.extend(statement.locals_read().into_iter().chain(statement.defined()));
        }
    });
    let mut variables: Vec<(Place, LocalId)> = Vec::new();
    for (place, ty) in loaded {
        let is_free = place.has_only_fields() && stored.contains(&place) && !others.contains(&place.local);
        if is_free && variables.iter().all(|(known, _)| *known != place) {
            let to = function.add_scalar(ty);
            function.locals[to.0 as usize].name =
                function.local(place.local).name.clone().filter(|_| place.path.is_empty());
            before.push(Statement::Load { to, from: place.clone() });
            variables.push((place, to));
        }
    }
    let variable = |place: &Place| variables.iter().find(|(known, _)| known == place).map(|&(_, variable)| variable);
    walk_mut(&mut counted.body, &mut |statement| {
        if let Statement::Load { to, from } = statement
            && let Some(value) = variable(from)
        {
            *statement = Statement::Set { to: *to, value: value.into() };
        } else if let Statement::Store { to, value } = statement
            && let Some(to) = variable(to)
        {
            *statement = Statement::Set { to, value: *value };
        }
    });
    variables.into_iter().map(|(to, value)| Statement::Store { to, value: value.into() }).collect()
}

/// Gives a variable to the element that the iteration before has stored, and gives the statements that first load it.
fn previous_element(function: &mut Function, counted: &mut For) -> Option<Block> {
    let step =
        counted.step.integer().filter(|step| step.abs() == 1 && function.scalar(counted.counter) == Scalar::I64)?;
    let position = counted.body.iter().rposition(|statement| matches!(statement, Statement::Store { .. }))?;
    let Statement::Store { to: target, value } = counted.body[position].clone() else { return None };
    let forms = Forms::of(function, counted);
    let (array, index) = forms.element(&target)?;
    let stride = index.stride(counted.counter)?.constant().filter(|&stride| stride != 0)?;
    let previous = Polynomial::apply(Op::Subtract, &index, &Polynomial::of(Operand::int((stride * step) as i64)))?;

    let (mut changes, mut continues) = (0, false);
    walk(&counted.body, &mut |statement| {
        changes += statement.changed().iter().filter(|place| place.may_overlap(&array)).count();
        changes += usize::from(statement.defined() == Some(array.local));
        continues |= matches!(statement, Statement::Continue(label) if *label == counted.label);
    });
    let (wanted, mut variable) = (Some((array.clone(), previous.clone())), None);
    walk_mut(if changes == 1 && !continues { &mut counted.body[..position] } else { &mut [] }, &mut |statement| {
        if let Statement::Load { to, from } = statement
            && forms.element(from) == wanted
        {
            let value = *variable.get_or_insert_with(|| function.add_scalar(function.scalar(*to)));
            *statement = Statement::Set { to: *to, value: value.into() };
        }
    });
    let variable = variable?;
    counted.body.insert(position + 1, Statement::Set { to: variable, value });

    // Where this index wraps around or is out of bounds, the loop fails before it uses the value.
    let (length, zero) = (function.add_scalar(Scalar::I64), Number::from_bits(function.scalar(variable), 0));
    let mut before =
        vec![Statement::Set { to: variable, value: zero.into() }, Statement::Length { to: length, of: array.clone() }];
    let mut compute = |op: Op, operands: [Operand; 2]| {
        let to = function.add_scalar(op.result(function.scalar(operands[0])));
        before.push(Statement::Compute { to, op, operands: operands.into(), check: None });
        Operand::from(to)
    };
    let mut first = Operand::int(0);
    for (product, &factor) in &previous.0 {
        let locals = product.iter().map(|&local| if local == counted.counter { counted.from } else { local.into() });
        let term = locals.fold(Operand::int(factor as i64), |term, local| compute(Op::WrappingMultiply, [term, local]));
        first = compute(Op::WrappingAdd, [first, term]);
    }
    let sides = [(Comparison::GreaterOrEqual, Operand::int(0)), (Comparison::Less, length.into())];
    let sides = sides.map(|(comparison, bound)| compute(Op::Compare(comparison), [first, bound]));
    let (condition, then) = (compute(Op::And, sides), vec![Statement::Load { to: variable, from: array.at(first) }]);
    before.push(Statement::If { condition, then, otherwise: Vec::new() });
    Some(before)
}
