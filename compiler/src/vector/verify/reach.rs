//! Finds what vector code answers for: the statements that it runs, and the lanes that it does not leave to the plain loop.

use std::collections::{HashMap, HashSet};

use super::Fault;
use crate::ir::{For, LocalId, Program, Statement};
use crate::model::Op;
use crate::vector::kernel::{Event, Kernel, Kind, NodeId, Requirement, StatementId};

pub(super) struct Reach<'p> {
    /// Each statement that some lane runs, with how many copies of it the kernel has.
    pub ran: Vec<(&'p Statement, usize)>,
    /// The scalar that each statement of the loop's own function assigns.
    assigns: HashMap<StatementId, LocalId>,
    /// The masks whose lanes all raise a flag, so that nothing which is done in them counts.
    flagged: HashSet<NodeId>,
}

impl<'p> Reach<'p> {
    /// It is a fault if the kernel has passed over a statement without a word.
    pub(super) fn of(program: &'p Program, counted: &'p For, kernel: &Kernel) -> Result<Self, Fault> {
        let mut copies = HashMap::new();
        for (statement, event) in &kernel.trace {
            let is_word = matches!(event, Event::Ran(_) | Event::Unreached | Event::Fallback(_));
            if is_word {
                *copies.entry(*statement).or_insert(0) += usize::from(matches!(event, Event::Ran(_)));
            }
        }
        let mut this = Self { ran: Vec::new(), assigns: HashMap::new(), flagged: flagged(kernel) };
        let (mut pending, mut called) = (vec![(&counted.body, true)], HashSet::new());
        while let Some((block, is_own)) = pending.pop() {
            for statement in block {
                let id = StatementId::of(statement);
                let count = *copies.get(&id).ok_or_else(|| format!("a statement is missing: {statement:?}"))?;
                if count == 0 {
                    break;
                }
                this.ran.push((statement, count));
                let is_scalar = matches!(
                    statement,
                    Statement::Set { .. }
                        | Statement::Compute { .. }
                        | Statement::Load { .. }
                        | Statement::Length { .. }
                        | Statement::Call { .. }
                );
                this.assigns.extend(statement.defined().filter(|_| is_own && is_scalar).map(|local| (id, local)));
                pending.extend(statement.hot_blocks().map(|inner| (inner, is_own)));
                if let Statement::Call { function, .. } = statement
                    && called.insert(function)
                {
                    pending
                        .push((program.function(*function).body.as_ref().ok_or("it calls a foreign function")?, false));
                }
            }
        }
        Ok(this)
    }

    /// The events in lanes that vector code can finish.
    pub(super) fn lasting<'k>(&self, kernel: &'k Kernel) -> impl Iterator<Item = &'k (StatementId, Event)> {
        let mut lasts = true;
        kernel.trace.iter().filter(move |(_, event)| {
            if let Event::Ran(mask) = event {
                lasts = mask.is_none_or(|mask| !self.flagged.contains(&mask));
            }
            lasts
        })
    }

    /// The locals that an iteration can leave changed.
    pub(super) fn assigned(&self, kernel: &Kernel) -> std::collections::BTreeSet<LocalId> {
        let ran = self.lasting(kernel).filter(|(_, event)| matches!(event, Event::Ran(_)));
        ran.filter_map(|(statement, _)| self.assigns.get(statement).copied()).collect()
    }
}

/// The conditions of the fallbacks, and every mask that implies one of them.
fn flagged(kernel: &Kernel) -> HashSet<NodeId> {
    let condition = |(_, event): &(_, Event)| {
        if let Event::Fallback(mask) | Event::Requires(.., Requirement::Fallback(mask)) = *event {
            Some(mask)
        } else {
            None
        }
    };
    let mut flagged: HashSet<_> = kernel.trace.iter().filter_map(condition).collect();
    let sides = |id: NodeId, wanted: Op| {
        if let Kind::Op(op, sides) = &kernel[id].kind { (*op == wanted).then_some(&sides[..]) } else { None }
    };
    let mut before = 0;
    while std::mem::replace(&mut before, flagged.len()) < flagged.len() {
        for id in kernel.ids() {
            let has = |side: &NodeId| flagged.contains(side);
            let is_implied = sides(id, Op::And).is_some_and(|it| it.iter().any(has))
                || sides(id, Op::Or).is_some_and(|it| it.iter().all(has));
            let mut found = Vec::from_iter(is_implied.then_some(id));
            if has(&id) {
                found.extend(sides(id, Op::Or).unwrap_or_default());
                // Both ways from a branch are flagged, and so is the way to it.
                if let Some(&[mask, negated]) = sides(id, Op::And)
                    && let Some(&[condition]) = sides(negated, Op::Not)
                {
                    found.extend(
                        flagged.iter().any(|&other| sides(other, Op::And) == Some(&[mask, condition])).then_some(mask),
                    );
                }
            }
            flagged.extend(found);
        }
    }
    flagged
}
