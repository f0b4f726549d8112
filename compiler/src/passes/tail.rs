//! Turns a function's tail calls of itself into a loop.

use super::ownership::Roots;
use crate::ir::*;
use crate::model::Type;
use crate::source::Span;

pub(super) fn run(function: &mut Function, body: &mut Block) {
    let mut calls = Vec::new();
    walk(body, &mut |statement| {
        if let Statement::TailCall { arguments, .. } = statement {
            calls.push(arguments);
        }
    });
    if calls.is_empty() {
        return;
    }
    // A parameter can stay a view only while what it is given outlives every iteration.
    let roots = Roots::of(function, body);
    while let Some(parameter) = function.parameters().find(|&parameter| {
        let is_short_lived = |arguments: &&Vec<Argument>| {
            if let Argument::Value(Input::Source(source)) = &arguments[parameter.0 as usize] {
                function.local(roots.root(source.part.place.local)).role != Role::View
            } else {
                false
            }
        };
        function.local(parameter).role == Role::View && calls.iter().any(is_short_lived)
    }) {
        function.locals[parameter.0 as usize].role = Role::Value;
    }
    let label = function.add_label();
    walk_mut(body, &mut |statement| {
        if let Statement::TailCall { arguments, site } = statement {
            let mut block = pass_arguments(function, std::mem::take(arguments), *site);
            block.push(Statement::Continue(label));
            *statement = Statement::Scope(block);
        }
    });
    if function.returns == Type::Nothing {
        body.push(Statement::Break(label));
    }
    *body = vec![Statement::Loop { label, body: std::mem::take(body) }];
}

/// Reads every argument, and only then changes any parameter.
fn pass_arguments(function: &mut Function, arguments: Vec<Argument>, site: Span) -> Block {
    let (mut reads, mut trims, mut writes) = (Vec::new(), Vec::new(), Vec::new());
    for (to, argument) in function.parameters().zip(arguments) {
        let Argument::Value(input) = argument else { continue };
        let Local { ty, role, .. } = function.local(to).clone();
        let held = function.add_local(ty, role);
        match input {
            Input::Scalar(value) if value == to.into() => {}
            Input::Scalar(value) => {
                reads.push(Statement::Set { to: held, value });
                writes.push(Statement::Set { to, value: held.into() });
            }
            Input::Source(source) if source.part == to.into() => {}
            Input::Source(source) if role == Role::View => {
                reads.push(Statement::Borrow { to: held, from: source.part });
                writes.push(Statement::Borrow { to, from: held.into() });
            }
            Input::Source(Source { part: Part { place, range: Some(range) }, .. }) if place == to.into() => {
                trims.push(Statement::Trim { array: place, range, site });
            }
            Input::Source(from) => {
                reads.extend([Statement::Own(held), Statement::Copy { to: held.into(), from, site }]);
                writes.push(Statement::Copy { to: to.into(), from: held.into(), site });
            }
        }
    }
    [reads, trims, writes].concat()
}
