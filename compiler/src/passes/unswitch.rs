//! Moves a choice that is the same in every iteration out of its loop, which is copied for each side. A vector loop would
//! otherwise compute both sides.

use std::collections::{BTreeMap, BTreeSet};

use super::copy::{own_scalars, renamed};
use crate::ir::*;

/// The most statements that the copies of one loop may add.
const BUDGET: usize = 200;
/// The fewest operations, on both sides together, that are worth a copy.
const WORTHWHILE: usize = 6;

pub(super) fn run(function: &mut Function, block: &mut Block) {
    let everywhere = reads(block);
    walk_loops(function, block, &everywhere);
}

fn walk_loops(function: &mut Function, block: &mut Block, everywhere: &BTreeMap<LocalId, u32>) {
    for statement in block {
        if let Statement::For(counted) = statement
            && counted.kind == LoopKind::Plain
            && is_simple(&counted.body)
        {
            let own = own_scalars(function, counted, everywhere);
            let mut splitter = Splitter { function, own, budget: BUDGET };
            if let Some(choice) = splitter.split(counted) {
                *statement = choice;
            }
        } else {
            statement.blocks_mut().into_iter().for_each(|inner| walk_loops(function, inner, everywhere));
        }
    }
}

/// Whether a block has no loops, and works only on scalars.
fn is_simple(block: &[Statement]) -> bool {
    use Statement::*;
    let mut is_simple = true;
    walk(block, &mut |it| {
        is_simple &= matches!(it, Line(_) | Set { .. } | Compute { .. } | Require { .. } | Load { .. } | Store { .. })
            || matches!(it, Length { .. } | If { .. } | Scope(_) | Break(_) | Continue(_) | Unshare { .. });
    });
    is_simple
}

struct Splitter<'a> {
    function: &'a mut Function,
    /// The locals that live only within an iteration.
    own: BTreeSet<LocalId>,
    budget: usize,
}

impl Splitter<'_> {
    fn split(&mut self, counted: &For) -> Option<Statement> {
        let (position, fixed) = self.find_choice(counted)?;
        let Statement::If { condition, then, otherwise } = &counted.body[position] else {
            unreachable!("it was found")
        };
        self.budget = self.budget.checked_sub(size(&counted.body) - size(then) - size(otherwise))?;
        let (mut before, mut first) = (Vec::new(), Vec::new());
        for (at, statement) in counted.body[..position].iter().enumerate() {
            if fixed.contains(&at) { &mut before } else { &mut first }.push(statement.clone());
        }
        before.iter().filter_map(Statement::defined).for_each(|local| _ = self.own.remove(&local));
        let [then, otherwise] = [then, otherwise].map(|side| {
            let rest = if side.last().is_some_and(Statement::is_jump) { &[] } else { &counted.body[position + 1..] };
            let copy =
                renamed(self.function, For { body: [&first[..], side, rest].concat(), ..*counted }, &mut self.own);
            vec![self.split(&copy).unwrap_or(Statement::For(copy))]
        });
        before.push(Statement::If { condition: *condition, then, otherwise });
        Some(Statement::Scope(before))
    }

    /// The position of an `if` on what does not change, and of the statements before it that can run before the loop.
    fn find_choice(&self, counted: &For) -> Option<(usize, BTreeSet<usize>)> {
        let (mut changing, mut definitions, mut fixed) = (assigned(&counted.body), BTreeMap::new(), BTreeSet::new());
        changing.insert(counted.counter);
        walk(&counted.body, &mut |it| it.defined().into_iter().for_each(|it| *definitions.entry(it).or_insert(0) += 1));
        for (position, statement) in counted.body.iter().enumerate() {
            if statement.locals_read().iter().any(|local| changing.contains(local)) {
                continue;
            } else if let Statement::If { .. } = statement {
                let mut operations = 0;
                walk(&counted.body[position..=position], &mut |it| {
                    operations += usize::from(matches!(it, Statement::Compute { .. }))
                });
                if operations >= WORTHWHILE {
                    return Some((position, fixed));
                }
            }
            // A check may have been proved by what comes before it in the loop.
            let is_safe = matches!(statement, Statement::Set { .. })
                || matches!(statement, Statement::Load { from: place, .. } | Statement::Length { of: place, .. } if place.has_only_fields())
                || matches!(statement, Statement::Compute { op, operands, .. } if !op.can_fail(self.function.scalar(operands[op.typed_operand()])));
            if let Some(local) =
                statement.defined().filter(|it| is_safe && definitions[it] == 1 && self.own.contains(it))
            {
                changing.remove(&local);
                fixed.insert(position);
            }
        }
        None
    }
}
