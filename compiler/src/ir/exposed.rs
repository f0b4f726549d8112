//! Finds the locals whose values from before a block the block may read.

use std::collections::BTreeSet;

use super::*;

/// The locals that some path through the block reads before it assigns them.
pub(crate) fn exposed_reads(block: &[Statement]) -> BTreeSet<LocalId> {
    summarise(block).exposed
}

#[derive(Default)]
struct Summary {
    exposed: BTreeSet<LocalId>,
    /// What every path to the end has assigned.
    assigned: BTreeSet<LocalId>,
    never_ends: bool,
}

fn summarise(block: &[Statement]) -> Summary {
    let mut all = Summary::default();
    for statement in block {
        let mut inner: Vec<_> = statement.blocks().into_iter().map(|inner| summarise(inner)).collect();
        if let Statement::For(counted) = statement {
            inner[0].exposed.remove(&counted.counter);
        }
        let reads = statement.locals_read().into_iter().chain(inner.iter().flat_map(|it| it.exposed.iter().copied()));
        all.exposed.extend(reads.filter(|local| !all.assigned.contains(local)));
        all.never_ends |= statement.is_jump();
        // A loop may not run at all, so what it assigns does not count.
        if matches!(statement, Statement::If { .. } | Statement::Scope(_)) {
            let ends = inner.into_iter().filter(|branch| !branch.never_ends).map(|branch| branch.assigned);
            match ends.reduce(|a, b| &a & &b) {
                Some(assigned) => all.assigned.extend(assigned),
                None => all.never_ends = true,
            }
        } else if let Statement::Attempt { .. } = statement {
            all.assigned.append(&mut inner[0].assigned);
        } else if inner.is_empty() {
            all.assigned.extend(statement.defined());
        }
    }
    all
}
