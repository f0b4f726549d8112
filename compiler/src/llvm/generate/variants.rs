//! Decides what is compiled for each processor: a small function whole, and of a large one only its vector loops.
//!
//! Such a loop becomes a function of its own, a [`Nest`].
//! LLVM's time grows faster than a function does, so of a large main, which runs once, only the loops are optimised.

use std::collections::BTreeMap;

use super::Unit;
use super::nest::{Nest, mentions};
use crate::ir::*;
use crate::model::Op;

/// The statements in the largest function, or nest, that is copied for each processor.
const LARGE: usize = 300;
/// The statements in the largest function that is copied for its callees' sake.
const SMALL_CALLER: usize = 120;

/// The statements in the smallest loop that is dearer to copy for each processor than to call.
const WORTH_A_CALL: usize = 32;

impl<'p> Unit<'_, 'p> {
    pub(super) fn choose_variants(&mut self) {
        let functions = &self.program.functions;
        for (id, function) in (0..).map(FunctionId).zip(functions) {
            let body = function.body.as_deref().unwrap_or_default();
            // A debugger looks for a loop's variables in its own function.
            let is_large = size(body) > LARGE && self.is_tuned() && self.options.debug_root.is_none();
            let everywhere = if is_large { mentions(body) } else { BTreeMap::new() };
            let is_whole = !is_large || !self.find_nests(id, body, &everywhere);
            if is_large && is_whole {
                self.nests.retain(|(owner, _), _| *owner != id);
            }
            self.has_variants.push(is_whole && self.gains(id, body) || !is_large && self.gains_fma(body));
            if !is_whole && self.program.entry == Entry::Main && self.program.starts == [id] {
                self.nest_loops(id, body, &everywhere);
                self.unoptimised = Some(id);
            }
        }
        // A small function that calls one with variants over and over gets them too, so that the call can be inlined.
        for (index, function) in functions.iter().enumerate().rev() {
            let (body, mut repeats_a_call) = (function.body.as_deref().unwrap_or_default(), false);
            walk(if size(body) <= SMALL_CALLER { body } else { &[] }, &mut |statement| {
                if let Statement::Loop { body, .. } | Statement::For(For { body, .. }) = statement {
                    walk(body, &mut |inner| {
                        repeats_a_call |=
                            matches!(inner, Statement::Call { function, .. } if self.has_variants[function.0 as usize]);
                    });
                }
            });
            self.has_variants[index] |= repeats_a_call;
        }
    }

    /// Whether the variants call one plain loop, for the iterations that their plans leave.
    pub(super) fn shares_plain_loop(&self, id: FunctionId, counted: &For) -> bool {
        let is_large = work(&counted.body) >= WORTH_A_CALL;
        is_large && self.loop_gains(id, counted) && !self.gains(id, &counted.body) && !self.gains_fma(&counted.body)
    }

    /// Finds the plain loops that are compiled apart: those, and the copies that run when a hoisted test does not pass.
    pub(super) fn choose_shared_loops(&mut self) {
        for (id, function) in (0..).map(FunctionId).zip(&self.program.functions) {
            let is_whole = self.parts[id.0 as usize].is_none() && self.options.debug_root.is_none();
            let Some(body) = function.body.as_deref().filter(|_| is_whole && self.is_tuned()) else { continue };
            let everywhere = mentions(body);
            walk(body, &mut |statement| {
                let Statement::For(counted) = statement else { return };
                let is_hoisted = self.plans.of(id, counted.label).is_some_and(|planned| planned.hoisted.is_some());
                let is_wanted = is_hoisted || self.shares_plain_loop(id, counted);
                let nest = is_wanted.then(|| Nest::plain(function, statement, &everywhere)).flatten();
                self.shared_loops.extend(nest.map(|nest| ((id, counted.label), nest)));
            });
        }
    }

    /// Whether any variant runs a loop of the block on vectors.
    fn gains(&self, function: FunctionId, block: &[Statement]) -> bool {
        let mut gains = false;
        walk(block, &mut |statement| {
            gains |= matches!(statement, Statement::For(counted) if self.loop_gains(function, counted))
        });
        gains
    }

    /// Whether the block has an `fma` that is an instruction in a variant, and a call in the baseline.
    fn gains_fma(&self, block: &[Statement]) -> bool {
        let mut uses_fma = false;
        walk(block, &mut |statement| uses_fma |= matches!(statement, Statement::Compute { op: Op::Fma, .. }));
        uses_fma && self.is_tuned() && !self.processors[0].has_fma && self.processors.iter().any(|it| it.has_fma)
    }

    fn loop_gains(&self, function: FunctionId, counted: &For) -> bool {
        self.plans.of(function, counted.label).is_some_and(|planned| planned.gains_by_variants())
    }

    /// Says whether every loop that gains is now in a nest.
    fn find_nests(&mut self, id: FunctionId, block: &'p [Statement], everywhere: &BTreeMap<LocalId, u32>) -> bool {
        block.iter().all(|statement| {
            let whole = std::slice::from_ref(statement);
            if let Statement::For(counted) = statement {
                if !self.gains(id, whole) {
                    return true;
                }
                if is_closed(whole) && (self.loop_gains(id, counted) || size(whole) <= LARGE) {
                    let nest = Nest::new(self.program.function(id), statement, self.processors.len(), everywhere);
                    self.nests.insert((id, counted.label), nest);
                    return true;
                }
                if self.loop_gains(id, counted) {
                    return false;
                }
            }
            statement.blocks().into_iter().all(|inner| self.find_nests(id, inner, everywhere))
        })
    }

    /// Makes a nest of each outermost loop that is none yet.
    fn nest_loops(&mut self, id: FunctionId, block: &'p [Statement], everywhere: &BTreeMap<LocalId, u32>) {
        for statement in block {
            if let Statement::Loop { label, .. } | Statement::For(For { label, .. }) = statement {
                if !self.nests.contains_key(&(id, *label)) && is_closed(std::slice::from_ref(statement)) {
                    self.nests.insert((id, *label), Nest::new(self.program.function(id), statement, 1, everywhere));
                }
            } else {
                statement.hot_blocks().for_each(|inner| self.nest_loops(id, inner, everywhere))
            }
        }
    }
}

/// The statements of a block, with those of an inner loop or a call counted as many.
fn work(block: &[Statement]) -> usize {
    let mut work = 0;
    walk(block, &mut |statement| {
        let is_long = matches!(statement, Statement::For(_) | Statement::Loop { .. } | Statement::Call { .. });
        work += if is_long { WORTH_A_CALL / 2 } else { usize::from(!matches!(statement, Statement::Line(_))) };
    });
    work
}
