//! Copies a loop such as `row[i] += row[i - n]` for the values of `n` that are the sizes of pixels.
//!
//! Vectors can carry a recurrence only if they know its distance.

use std::collections::BTreeMap;

use super::copy::{own_scalars, renamed};
use super::polynomial::{Forms, Polynomial};
use crate::ir::*;
use crate::model::{Comparison, Op, Scalar};

const DISTANCES: [i64; 2] = [3, 4];
/// The statements in the largest loop that is copied.
const LARGEST: usize = 120;

pub(super) fn run(function: &mut Function, block: &mut Block) {
    let everywhere = reads(block);
    specialise(function, block, &everywhere);
}

fn specialise(function: &mut Function, block: &mut Block, everywhere: &BTreeMap<LocalId, u32>) {
    for statement in block {
        statement.blocks_mut().into_iter().for_each(|inner| specialise(function, inner, everywhere));
        let Statement::For(counted) = statement else { continue };
        let Some(distance) = distance(function, counted) else { continue };
        let counted = counted.clone();
        for value in DISTANCES.map(Operand::int) {
            let (to, op) = (function.add_scalar(Scalar::Bool), Op::Compare(Comparison::Equal));
            let test = Statement::Compute { to, op, operands: vec![distance.into(), value], check: None };
            let (then, otherwise) =
                (vec![copy(function, &counted, (distance, value), everywhere)], vec![statement.clone()]);
            *statement = Statement::Scope(vec![test, Statement::If { condition: to.into(), then, otherwise }]);
        }
    }
}

/// The local by which a load lags behind a store, in a loop that can be copied.
fn distance(function: &Function, counted: &For) -> Option<LocalId> {
    let is_plain =
        counted.kind == LoopKind::Plain && counted.step.integer() == Some(1) && size(&counted.body) <= LARGEST;
    let forms = is_plain.then(|| Forms::of(function, counted))?;
    let (mut loads, mut stores, mut is_simple) = (Vec::new(), Vec::new(), true);
    walk(&counted.body, &mut |statement| {
        if let Statement::Load { from, .. } = statement {
            loads.extend(forms.element(from));
        } else if let Statement::Store { to, .. } = statement {
            stores.extend(forms.element(to));
        } else if let Statement::Call { to, .. } = statement {
            is_simple &= to.is_some_and(|to| function.local(to).ty.scalar().is_some());
        } else {
            is_simple &= matches!(statement, Statement::Line(_) | Statement::Set { .. } | Statement::Compute { .. })
                || matches!(
                    statement,
                    Statement::Require { .. } | Statement::Length { .. } | Statement::Unshare { .. }
                )
                || matches!(statement, Statement::If { .. } | Statement::Scope(_));
        }
    });
    let [(array, store)] = &stores[..] else { return None };
    let lag = |(_, load): &(Place, Polynomial)| {
        let lag = Polynomial::apply(Op::Subtract, store, load)?;
        lag.locals().next().filter(|&local| local != counted.counter && lag == Polynomial::of(local.into()))
    };
    let is_along = is_simple && store.stride(counted.counter)?.constant() == Some(1);
    loads.iter().filter(|(source, _)| is_along && source == array).find_map(lag)
}

/// The loop with a constant for one local, and with temporaries of its own.
fn copy(
    function: &mut Function,
    counted: &For,
    known: (LocalId, Operand),
    everywhere: &BTreeMap<LocalId, u32>,
) -> Statement {
    let mut own = own_scalars(function, counted, everywhere);
    let mut whole = [Statement::For(renamed(function, counted.clone(), &mut own))];
    walk_mut(&mut whole, &mut |statement| {
        statement.visit_reads(&mut |read| {
            if let Read::Operand(operand) = read
                && *operand == known.0.into()
            {
                *operand = known.1;
            }
        });
    });
    let [copy] = whole;
    copy
}
