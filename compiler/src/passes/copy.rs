//! Copies a loop, for the passes that specialise one.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::*;

/// A loop's counter, and the scalars that live only within an iteration. `everywhere` counts the function's reads.
pub(super) fn own_scalars(
    function: &Function,
    counted: &For,
    everywhere: &BTreeMap<LocalId, u32>,
) -> BTreeSet<LocalId> {
    let (inside, exposed) = (reads(&counted.body), exposed_reads(&counted.body));
    let is_scalar = |it: &LocalId| function.local(*it).role == Role::Value && function.local(*it).ty.scalar().is_some();
    let is_own = |it: &LocalId| !exposed.contains(it) && everywhere.get(it) == inside.get(it);
    assigned(&counted.body).into_iter().filter(is_scalar).filter(is_own).chain([counted.counter]).collect()
}

/// Gives a loop that holds no other a new label, and a new local for each of `own` that it assigns. Those join `own`.
pub(super) fn renamed(function: &mut Function, mut counted: For, own: &mut BTreeSet<LocalId>) -> For {
    let old = assigned(&counted.body).into_iter().chain([counted.counter]).filter(|it| own.contains(it));
    let names: BTreeMap<_, _> = old.map(|local| (local, function.add_like(local))).collect();
    let rename = |local: &mut LocalId| *local = names.get(local).copied().unwrap_or(*local);
    let label = function.add_label();
    walk_mut(&mut counted.body, &mut |statement| {
        use Statement::*;
        statement.visit_reads(&mut |read| {
            if let Read::Operand(Operand::Local(local)) = read {
                rename(local);
            }
        });
        if let Set { to, .. } | Compute { to, .. } | Load { to, .. } | Length { to, .. } | Call { to: Some(to), .. } =
            statement
        {
            rename(to);
        } else if let Break(left) | Continue(left) = statement
            && *left == counted.label
        {
            *left = label;
        }
    });
    rename(&mut counted.counter);
    own.extend(names.values());
    For { label, ..counted }
}
