//! Finds where a value can be handed over instead of shared: at its last use, and to parameters that keep it.

use std::collections::{BTreeSet, HashMap};

use crate::ir::*;
use crate::model::Type;

pub(super) fn run(program: &mut Program) {
    // Callees mostly come later, so this order settles in an iteration or two.
    while (0..program.functions.len()).rev().fold(false, |changed, index| own_kept_parameters(program, index) | changed)
    {
    }
    for function in &mut program.functions {
        if let Some(mut body) = function.body.take() {
            super::last_use::mark(function, &mut body, &program.records);
            function.body = Some(body);
        }
    }
    super::handover::run(program);
}

/// For each view, the local whose value it looks into.
pub(super) struct Roots(HashMap<LocalId, LocalId>);

impl Roots {
    pub(super) fn of(function: &Function, body: &[Statement]) -> Self {
        let mut roots = Self(HashMap::new());
        walk(body, &mut |statement| {
            if let Statement::Borrow { to, from } = statement
                && !function.is_parameter(*to)
            {
                roots.0.insert(*to, roots.root(from.place.local));
            }
        });
        roots
    }

    pub(super) fn root(&self, local: LocalId) -> LocalId {
        self.0.get(&local).copied().unwrap_or(local)
    }
}

/// Makes a parameter hold its own value if the function returns it, stores it or hands it on, or if it changes one of
/// its fields for a new record of that type. Says whether any changed.
fn own_kept_parameters(program: &mut Program, index: usize) -> bool {
    let function = &program.functions[index];
    // Every thread is given the same arguments, so none can have them.
    if function.parallel.is_some() {
        return false;
    }
    let (mut kept, mut repoints_a_parameter) = (Vec::new(), false);
    let (body, mut written) = (function.body.as_deref().unwrap_or_default(), BTreeSet::new());
    walk(body, &mut |statement| {
        if let Statement::Grow { array, .. } | Statement::Trim { array, .. } | Statement::Unshare { array, .. } =
            statement
        {
            written.insert(array.local);
        }
    });
    let holder = |Source { part, .. }: &Source| {
        let Part { place, range } = part;
        let returned = if let Type::Result(payload) = &function.returns { payload } else { &function.returns };
        let is_rebuilt = function.local(place.local).ty == *returned
            && place.has_only_fields()
            && function.place_type(place, &program.records).owns_memory(&program.records);
        (range.is_none() && (place.path.is_empty() || is_rebuilt)).then_some(place.local)
    };
    walk(body, &mut |statement| match statement {
        Statement::Borrow { to, .. } => repoints_a_parameter |= function.is_parameter(*to),
        Statement::Copy { to, from, .. } if written.contains(&to.local) && to.local != from.part.place.local => {
            kept.extend(holder(from));
        }
        Statement::Copy { from: source, .. }
        | Statement::Ok { payload: Input::Source(source), .. }
        | Statement::Return { value: Some(Input::Source(source)), .. } => kept.extend(source.part.whole_local()),
        Statement::Call { function: callee, arguments, .. } => {
            for (argument, parameter) in arguments.iter().zip(&program.function(*callee).locals) {
                if let (Argument::Value(Input::Source(source)), Role::Value) = (argument, parameter.role) {
                    kept.extend(holder(source));
                }
            }
        }
        scalar_statement!() | editing_statement!() | nesting_statement!() | jump_statement!() | Statement::Line(_) => {}
        Statement::Require { .. } | Statement::Own(_) | Statement::Release(_) | Statement::Constant { .. } => {}
        Statement::Unshare { .. } | Statement::Allocate { .. } | Statement::Show { .. } => {}
        Statement::ToString { .. } | Statement::Ok { .. } | Statement::Err { .. } | Statement::Detach { .. } => {}
    });
    // A parameter that a tail call points elsewhere may look into any other, which must then outlive every iteration.
    kept.retain(|&local| {
        let Local { ty, role, .. } = function.local(local);
        !repoints_a_parameter && function.is_parameter(local) && *role == Role::View && ty.owns_memory(&program.records)
    });
    kept.iter().for_each(|local| program.functions[index].locals[local.0 as usize].role = Role::Value);
    !kept.is_empty()
}
