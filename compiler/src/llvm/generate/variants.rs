//! Decides what is compiled for each processor: a small function whole, and of a large one only its vector loops.
//!
//! Such a loop becomes a function of its own, a *nest*. The locals that it shares are copied in and out, bit for bit.
//! LLVM's time grows faster than a function does, so of a large main, which runs once, only the loops are optimised.

use std::collections::BTreeMap;

use inkwell::values::FunctionValue;

use super::emit::{Memory, Ty, Val};
use super::flow::returned;
use super::frame::{Frame, Home};
use super::{Job, Unit, Version};
use crate::ir::*;
use crate::model::Op;

/// The statements in the largest function, or nest, that is copied for each processor.
const LARGE: usize = 300;
/// The statements in the largest function that is copied for its callees' sake.
const SMALL_CALLER: usize = 120;

pub(super) struct Nest<'p> {
    statement: &'p Statement,
    shared: Vec<LocalId>,
    /// How many of the processors it is compiled for.
    processors: usize,
}

/// How often each local is read or defined.
fn mentions(block: &[Statement]) -> BTreeMap<LocalId, u32> {
    let mut counts = reads(block);
    walk(block, &mut |statement| {
        statement.defined().into_iter().for_each(|local| *counts.entry(local).or_default() += 1)
    });
    counts
}

impl<'c, 'p> Unit<'c, 'p> {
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

    /// Whether any variant runs a loop of the block on vectors.
    fn gains(&self, function: FunctionId, block: &[Statement]) -> bool {
        let mut gains = false;
        walk(block, &mut |statement| {
            gains |= matches!(statement, Statement::For(counted) if self.loop_gains(function, counted))
        });
        gains
    }

    /// Whether the block has an `fma` that is an instruction in a variant, and a call in the baseline.
    pub(super) fn gains_fma(&self, block: &[Statement]) -> bool {
        let mut uses_fma = false;
        walk(block, &mut |statement| uses_fma |= matches!(statement, Statement::Compute { op: Op::Fma, .. }));
        uses_fma && self.is_tuned() && !self.processors[0].has_fma && self.processors.iter().any(|it| it.has_fma)
    }

    pub(super) fn loop_gains(&self, function: FunctionId, counted: &For) -> bool {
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
                    self.add_nest((id, counted.label), statement, self.processors.len(), everywhere);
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
                    self.add_nest((id, *label), statement, 1, everywhere);
                }
            } else {
                statement.hot_blocks().for_each(|inner| self.nest_loops(id, inner, everywhere))
            }
        }
    }

    fn add_nest(
        &mut self,
        key: (FunctionId, Label),
        statement: &'p Statement,
        processors: usize,
        everywhere: &BTreeMap<LocalId, u32>,
    ) {
        let function = self.program.function(key.0);
        let is_shared = |(local, count): &(LocalId, u32)| function.is_parameter(*local) || everywhere[local] > *count;
        let shared =
            mentions(std::slice::from_ref(statement)).into_iter().filter(is_shared).map(|(local, _)| local).collect();
        self.nests.insert(key, Nest { statement, shared, processors });
    }

    pub(super) fn write_nest(&self, declared: FunctionValue<'c>, version: Version, label: Label) {
        let (nest, given) = (&self.nests[&(version.function, label)], self.begin(declared));
        let mut frame = Frame::new(self, version, given[0]);
        frame.nest = Some(label);
        let layout = frame.shared_layout(nest);
        for (index, &local) in nest.shared.iter().enumerate() {
            let field = self.field(layout, given[1], index);
            if frame.is_passed_by_address(local) {
                frame.settle(local, self.load(self.pointer(), field, Memory::Slot));
            }
        }
        frame.exchange(nest, given[1], Way::FromShared);
        frame.block(std::slice::from_ref(nest.statement));
        frame.leave(self.i32(0));
        self.enter(frame.exit);
        frame.exchange(nest, given[1], Way::ToShared);
        self.give(&[self.get(frame.status)]);
    }
}

#[derive(Clone, Copy)]
enum Way {
    ToShared,
    FromShared,
}

impl<'c> Frame<'_, 'c, '_> {
    /// Runs the loop as a call, if it is a nest. Says whether it was.
    pub(super) fn call_nest(&mut self, label: Label) -> bool {
        let (e, id) = (self.unit, self.version.function);
        let Some(nest) = e.nests.get(&(id, label)).filter(|_| self.nest != Some(label)) else { return false };
        let layout = self.shared_layout(nest);
        let shared = e.slot(layout);
        for (index, &local) in nest.shared.iter().enumerate() {
            if self.is_passed_by_address(local) {
                e.store(e.field(layout, shared, index), self.address(&local.into()), Memory::Slot);
            }
        }
        self.exchange(nest, shared, Way::ToShared);
        let (status, done) = (e.variable(e.i32(0)), e.block());
        let target = |processor| {
            e.function_for(Job::Nest(Version { processor, ..self.version }, label), || {
                let name = format!("{}.loop{}{}", self.function.symbol(), label.0, e.processors[processor].suffix());
                let declared = e.declare(&name, &[e.pointer(); 2], Some(e.integer(32)));
                e.compile_for(declared, processor);
                e.mark_as_piece(declared);
                declared
            })
        };
        let then = |call| {
            e.set(status, returned(call));
            e.jump(done);
        };
        if nest.processors > 1 {
            e.choose_variant(&[self.cx, shared], target, &then)
        } else {
            then(e.call(target(0), &[self.cx, shared]))
        }
        e.enter(done);
        self.exchange(nest, shared, Way::FromShared);
        self.pass_on(e.get(status), None);
        true
    }

    fn is_passed_by_address(&self, local: LocalId) -> bool {
        let Local { ty, role, .. } = self.function.local(local);
        let is_copied = ty.is_buffer() || ty.scalar().is_some();
        !is_copied || *role == Role::Inout && ty.element().is_none()
    }

    fn shared_layout(&self, nest: &Nest) -> Ty<'c> {
        let e = self.unit;
        let field = |&local: &LocalId| {
            if self.is_passed_by_address(local) { e.pointer() } else { e.layout(&self.function.local(local).ty) }
        };
        e.context.struct_type(&nest.shared.iter().map(field).collect::<Vec<_>>(), false).into()
    }

    fn exchange(&mut self, nest: &Nest, shared: Val<'c>, way: Way) {
        let (e, layout) = (self.unit, self.shared_layout(nest));
        for (index, &local) in
            nest.shared.iter().enumerate().filter(|(_, local)| !self.is_passed_by_address(**local)).collect::<Vec<_>>()
        {
            let Home::Direct(own) = self.home(local) else { unreachable!("scalars and buffers live in the frame") };
            let (to, from) = match way {
                Way::ToShared => (e.field(layout, shared, index), own),
                Way::FromShared => (own, e.field(layout, shared, index)),
            };
            match self.function.local(local).ty.scalar() {
                Some(ty) => e.store_scalar(ty, to, e.load_scalar(ty, from)),
                None => e.store_buffer(to, e.load_buffer(from)),
            }
        }
    }
}
