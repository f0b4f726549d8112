//! Removes branches that are never taken, code that is never reached, and temporaries that are never read.

use crate::ir::*;

/// Says whether anything changed that could help another pass.
pub(super) fn run(function: &Function, body: &mut Block) -> bool {
    let changed = prune(body);
    let mut reads = vec![0u32; function.locals.len()];
    walk_mut(body, &mut |statement| statement.visit_reads(&mut |read| count(&mut reads, &read, 1)));
    sweep(function, body, &mut reads);
    changed
}

fn count(reads: &mut [u32], read: &Read, change: i32) {
    if let Some(local) = read.local() {
        reads[local.0 as usize] = reads[local.0 as usize].wrapping_add_signed(change);
    }
}

fn prune(block: &mut Block) -> bool {
    let mut changed = false;
    for mut statement in std::mem::take(block) {
        if let Statement::If { condition: Operand::Constant(condition), then, otherwise } = &mut statement {
            statement = Statement::Scope(std::mem::take(if condition.is_true() { then } else { otherwise }));
            changed = true;
        } else if let Statement::For(For { from, to, .. }) = &mut statement
            && from == to
        {
            continue;
        } else if let Statement::Attempt { body, .. } = &mut statement
            && body.iter().all(|inner| matches!(inner, Statement::Set { .. }))
        {
            statement = Statement::Scope(std::mem::take(body));
        }
        statement.blocks_mut().into_iter().for_each(|inner| changed |= prune(inner));
        if let Statement::Scope(inner) = &mut statement
            && !inner.iter().any(|inner| matches!(inner, Statement::Own(_)))
        {
            block.append(inner);
        } else {
            block.push(statement);
        }
        if never_ends(block) {
            break;
        }
    }
    changed
}

/// What would follow such a block may read locals that nothing defines any more.
fn never_ends(block: &Block) -> bool {
    block.last().is_some_and(|last| {
        last.is_jump()
            || matches!(last, Statement::Scope(_) | Statement::If { .. }) && last.blocks().into_iter().all(never_ends)
    })
}

/// Goes backward, so that a whole chain of unread temporaries goes at once. Variables stay, for debuggers.
fn sweep(function: &Function, block: &mut Block, reads: &mut [u32]) {
    block.reverse();
    block.retain_mut(|statement| {
        statement.blocks_mut().into_iter().rev().for_each(|inner| sweep(function, inner, reads));
        let is_unused = match statement {
            Statement::Set { to, .. }
            | Statement::Compute { to, check: None, .. }
            | Statement::Load { to, .. }
            | Statement::Length { to, .. }
            | Statement::Borrow { to, .. }
            | Statement::Constant { to, .. } => reads[to.0 as usize] == 0 && function.local(*to).name.is_none(),
            Statement::If { then, otherwise, .. } => then.is_empty() && otherwise.is_empty(),
            editing_statement!() | jump_statement!() | Statement::Line(_) | Statement::Compute { .. } => false,
            Statement::Require { .. } | Statement::Own(_) | Statement::Release(_) | Statement::Copy { .. } => false,
            Statement::Unshare { .. } | Statement::Allocate { .. } | Statement::Elementwise(_) => false,
            Statement::Compare { .. } | Statement::CodePoints { .. } | Statement::Show { .. } => false,
            Statement::ToString { .. } | Statement::Ok { .. } | Statement::Err { .. } => false,
            Statement::ErrorCode { .. } | Statement::Call { .. } | Statement::Scope(_) => false,
            Statement::Loop { .. } | Statement::For(_) | Statement::Attempt { .. } | Statement::Detach { .. } => false,
        };
        if is_unused {
            statement.visit_reads(&mut |read| count(reads, &read, -1));
        }
        !is_unused
    });
    block.reverse();
}
