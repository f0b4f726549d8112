//! Finds the loop counters that fit in one register of a 32-bit processor, where every length does.

use std::collections::HashMap;

use crate::ir::*;
use crate::model::Scalar;
use crate::passes::interval::{Interval, outcome};

/// For each such counter, a 32-bit type that holds it and both its bounds.
pub(super) fn counters(function: &Function, pointer_bits: u32) -> HashMap<LocalId, Scalar> {
    let body = function.body.as_deref().filter(|_| pointer_bits == 32).unwrap_or_default();
    let mut writes = vec![0; function.locals.len()];
    function.parameters().for_each(|parameter| writes[parameter.0 as usize] = 1);
    walk(body, &mut |statement| {
        let changed = statement.changed().into_iter().map(|place| place.local);
        changed.chain(statement.defined()).for_each(|local| writes[local.0 as usize] += 1);
    });
    let (mut known, mut counters) = (HashMap::new(), HashMap::new());
    walk(body, &mut |statement| {
        let get = |operand: &Operand| match *operand {
            Operand::Constant(number) => Interval::exactly(number),
            Operand::Local(local) => known.get(&local).copied().unwrap_or(Interval::of(function.scalar(local))),
        };
        let Some(local) = statement.defined().filter(|local| writes[local.0 as usize] == 1) else { return };
        let interval = match statement {
            Statement::Length { .. } => Interval::new(0, i32::MAX.into()),
            Statement::Compute { op, operands, .. } => {
                let exact =
                    outcome(*op, function.scalar(operands[0]), &operands.iter().map(get).collect::<Vec<_>>()).exact;
                exact.clamp(Interval::of(function.scalar(local)))
            }
            Statement::For(For { from, to, step, .. }) => {
                let ends = get(from).join(get(to));
                let narrow = [Scalar::I32, Scalar::U32].into_iter().find(|&ty| ends.is_within(Interval::of(ty)));
                let is_wide = function.scalar(local) == Scalar::I64 && matches!(step.integer(), Some(1 | -1));
                counters.extend(narrow.filter(|_| is_wide).map(|ty| (local, ty)));
                ends
            }
            editing_statement!() | jump_statement!() | Statement::Line(_) | Statement::Set { .. } => return,
            Statement::Require { .. } | Statement::Load { .. } | Statement::Own(_) | Statement::Release(_) => return,
            Statement::Borrow { .. } | Statement::Constant { .. } | Statement::Copy { .. } => return,
            Statement::Unshare { .. } | Statement::Allocate { .. } | Statement::Elementwise(_) => return,
            Statement::Compare { .. } | Statement::CodePoints { .. } | Statement::Show { .. } => return,
            Statement::ToString { .. } | Statement::Ok { .. } | Statement::Err { .. } => return,
            Statement::ErrorCode { .. } | Statement::Call { .. } | Statement::Scope(_) | Statement::If { .. } => return,
            Statement::Loop { .. } | Statement::Attempt { .. } | Statement::Detach { .. } => return,
        };
        known.insert(local, interval);
    });
    counters
}
