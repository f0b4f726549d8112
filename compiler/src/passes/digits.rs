//! Keeps the text of an integer in the frame when it is only a temporary, as in `out + to_string(n)`.

use std::collections::BTreeMap;

use crate::ir::*;

pub(super) fn run(function: &mut Function, body: &mut Block) {
    // For each local, whether all that defines it is such a `to_string`.
    let mut is_digits = BTreeMap::new();
    walk(body, &mut |statement| {
        let is_of_integer = matches!(statement, Statement::ToString { value: Input::Scalar(value), .. } if function.scalar(*value).is_integer());
        let defined = statement.defined().filter(|_| !matches!(statement, Statement::Own(_)));
        for local in defined.into_iter().chain(statement.changed().iter().map(|place| place.local)) {
            *is_digits.entry(local).or_insert(true) &= is_of_integer && function.local(local).name.is_none();
        }
    });
    is_digits.retain(|_, is_digits| *is_digits);
    is_digits.keys().for_each(|local| function.locals[local.0 as usize].role = Role::View);
    remove(body, &|statement| matches!(statement, Statement::Own(local) if is_digits.contains_key(local)));
}
