//! Gives an array its own buffer once before a loop, instead of at every store within it.

use super::ownership::Roots;
use crate::ir::*;
use crate::model::Record;

pub(super) fn run(function: &Function, body: &mut Block, records: &[Record]) {
    Hoisting { function, records, roots: Roots::of(function, body) }.block(body);
}

struct Hoisting<'a> {
    function: &'a Function,
    records: &'a [Record],
    roots: Roots,
}

impl Hoisting<'_> {
    fn block(&self, block: &mut Block) {
        for mut statement in std::mem::take(block) {
            if let Statement::Loop { body, .. } | Statement::For(For { body, .. }) = &mut statement {
                let mut arrays = Vec::new();
                walk(body, &mut |inner| {
                    if let Statement::Unshare { array, site } = inner
                        && is_fixed(array)
                        && !arrays.iter().any(|(seen, _)| seen == array)
                    {
                        arrays.push((array.clone(), *site));
                    }
                });
                walk(body, &mut |inner| arrays.retain(|(array, _)| !self.can_share(inner, array)));
                remove(
                    body,
                    &|inner| matches!(inner, Statement::Unshare { array, .. } if arrays.iter().any(|(hoisted, _)| hoisted == array)),
                );
                block.extend(arrays.into_iter().map(|(array, site)| Statement::Unshare { array, site }));
            }
            statement.blocks_mut().into_iter().for_each(|inner| self.block(inner));
            block.push(statement);
        }
    }

    /// Whether `array` may have a shared buffer after the statement, having had its own before.
    fn can_share(&self, statement: &Statement, array: &Place) -> bool {
        let holds_it = |place: &Place| place.local == array.local && array.path.starts_with(&place.path);
        let keeps = |source: &Source| {
            let Part { place, range } = &source.part;
            let through_a_view = place.local != array.local && self.roots.root(place.local) == array.local;
            range.is_none() && is_fixed(place) && (holds_it(place) || through_a_view)
        };
        let owns = |place: &Place| self.function.place_type(place, self.records).owns_memory(self.records);
        statement.defined() == Some(array.local)
            || match statement {
                Statement::Copy { to, from, .. } => holds_it(to) || keeps(from),
                Statement::Ok { payload: Input::Source(source), .. } => keeps(source),
                Statement::Trim { array: place, .. } => holds_it(place),
                Statement::Call { to, arguments, .. } => {
                    let given = |argument: &Argument| matches!(argument, Argument::Value(Input::Source(source)) if keeps(source));
                    let changed = statement.changed();
                    changed.iter().any(|&place| holds_it(place) && place != array)
                        || arguments.iter().any(given)
                            && (to.is_some_and(|to| owns(&to.into())) || changed.into_iter().any(owns))
                }
                scalar_statement!() | nesting_statement!() | jump_statement!() | Statement::Line(_) => false,
                Statement::Require { .. } | Statement::Store { .. } | Statement::Own(_) => false,
                Statement::Release(_) | Statement::Borrow { .. } | Statement::Constant { .. } => false,
                Statement::CopyElements { .. } | Statement::Unshare { .. } | Statement::Allocate { .. } => false,
                Statement::Grow { .. } | Statement::Swap { .. } | Statement::Sort(_) | Statement::Show { .. } => false,
                Statement::ToString { .. } | Statement::Ok { .. } | Statement::Err { .. } => false,
                Statement::Detach { .. } => false,
            }
    }
}

/// Whether the place is the same in every iteration.
fn is_fixed(place: &Place) -> bool {
    !place.path.iter().any(|projection| matches!(projection, Projection::Index(_)))
}
