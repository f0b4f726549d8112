//! A loop that is compiled as a function of its own. The locals that it shares are copied in and out, bit for bit.

use std::collections::BTreeMap;

use inkwell::attributes::AttributeLoc;
use inkwell::values::FunctionValue;

use super::emit::{Memory, Ty, Val};
use super::flow::returned;
use super::frame::{Frame, Home};
use super::{Job, Unit, Version};
use crate::ir::*;

pub(super) struct Nest<'p> {
    statement: &'p Statement,
    shared: Vec<LocalId>,
    /// Those of them that are copied back.
    changed: Vec<LocalId>,
    /// How many of the processors it is compiled for.
    processors: usize,
}

/// How often each local is read or defined.
pub(super) type Mentions = BTreeMap<LocalId, u32>;

pub(super) fn mentions(block: &[Statement]) -> Mentions {
    let mut counts = reads(block);
    walk(block, &mut |statement| {
        statement.defined().into_iter().for_each(|local| *counts.entry(local).or_default() += 1)
    });
    counts
}

impl<'p> Nest<'p> {
    pub(super) fn new(function: &Function, statement: &'p Statement, processors: usize, everywhere: &Mentions) -> Self {
        let is_shared = |(local, count): &(LocalId, u32)| function.is_parameter(*local) || everywhere[local] > *count;
        let shared: Vec<_> =
            mentions(std::slice::from_ref(statement)).into_iter().filter(is_shared).map(|(local, _)| local).collect();
        Self { statement, changed: shared.clone(), shared, processors }
    }

    fn counted(&self) -> &'p For {
        let Statement::For(counted) = self.statement else { unreachable!("only a `for` is shared") };
        counted
    }

    /// For running any range of a `for` loop's iterations. Gives nothing if the call would slow the code around it, which
    /// must keep its arrays' addresses and its small values in registers.
    pub(super) fn plain(function: &Function, statement: &'p Statement, everywhere: &Mentions) -> Option<Self> {
        let Statement::For(counted) = statement else { return None };
        let (mut nest, mut is_simple) = (Self::new(function, statement, 1, everywhere), true);
        walk(&counted.body, &mut |statement| {
            let is_shared_array = |local| function.local(local).ty.scalar().is_none() && nest.shared.contains(&local);
            let is_scalar = |argument: &Argument| matches!(argument, Argument::Value(Input::Scalar(_)));
            is_simple &= !statement.defined().is_some_and(is_shared_array)
                && (matches!(statement, Statement::Call { arguments, .. } if arguments.iter().all(is_scalar))
                    || matches!(statement, scalar_statement!() | nesting_statement!() | jump_statement!())
                    || matches!(statement, Statement::Line(_) | Statement::Require { .. } | Statement::Store { .. })
                    || matches!(statement, Statement::Borrow { .. } | Statement::Constant { .. }));
        });
        let is_in_frame =
            |&local: &LocalId| is_passed_by_address(function.local(local)) && function.local(local).role == Role::Value;
        let assigned = assigned(&counted.body);
        nest.changed.retain(|local| assigned.contains(local) && function.local(*local).ty.scalar().is_some());
        let is_apart = is_simple && !ends_early(counted) && !ranks_failures(counted);
        (is_apart && !nest.shared.iter().any(is_in_frame)).then_some(nest)
    }
}

fn is_passed_by_address(Local { ty, role, .. }: &Local) -> bool {
    let is_copied = ty.is_buffer() || ty.scalar().is_some();
    !is_copied || *role == Role::Inout && ty.element().is_none()
}

impl<'c, 'p> Unit<'c, 'p> {
    pub(super) fn write_nest(&self, declared: FunctionValue<'c>, version: Version, label: Label) {
        let nest = &self.nests[&(version.function, label)];
        self.write_apart(declared, version, nest, |frame, _| {
            frame.nest = Some(label);
            frame.block(std::slice::from_ref(nest.statement));
        });
    }

    pub(super) fn write_shared_loop(&self, declared: FunctionValue<'c>, version: Version, label: Label) {
        let nest = &self.shared_loops[&(version.function, label)];
        // A loop with a plan is called from its driver, and so only after the test of the nest around it.
        let outer = self.plans.of(version.function, label).and_then(|it| it.relies_on).filter(|&outer| outer != label);
        let hoisted = outer.and_then(|outer| self.plans.of(version.function, outer)?.hoisted.as_ref());
        self.write_apart(declared, version, nest, |frame, bounds| {
            frame.hoisted = hoisted.map_or(&[], |hoisted| &hoisted.checks);
            frame.plain_loop(nest.counted(), [bounds[0], bounds[1]]);
        });
    }

    /// `body` gets the arguments that follow the context and the shared locals.
    fn write_apart<'u>(
        &'u self,
        declared: FunctionValue<'c>,
        version: Version,
        nest: &Nest,
        body: impl FnOnce(&mut Frame<'u, 'c, 'p>, &[Val<'c>]),
    ) {
        let given = self.begin(declared);
        let mut frame = Frame::new(self, version, given[0]);
        let layout = frame.shared_layout(nest);
        for (index, &local) in nest.shared.iter().enumerate() {
            if is_passed_by_address(frame.function.local(local)) {
                frame.settle(local, self.load(self.pointer(), self.field(layout, given[1], index), Memory::Slot));
            }
        }
        frame.exchange(nest, &nest.shared, given[1], Way::FromShared);
        body(&mut frame, &given[2..]);
        frame.leave(self.i32(0));
        self.enter(frame.exit);
        frame.exchange(nest, &nest.changed, given[1], Way::ToShared);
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
        let (e, version, function, cx) = (self.unit, self.version, self.function, self.cx);
        let Some(nest) = e.nests.get(&(version.function, label)).filter(|_| self.nest != Some(label)) else {
            return false;
        };
        let target = |processor| {
            e.function_for(Job::Nest(Version { processor, ..version }, label), || {
                let name = format!("{}.loop{}{}", function.symbol(), label.0, e.processors[processor].suffix());
                let declared = e.declare(&name, &[e.pointer(); 2], Some(e.integer(32)));
                e.compile_for(declared, processor);
                e.mark_as_piece(declared);
                declared
            })
        };
        self.call_apart(nest, |shared| {
            if nest.processors == 1 {
                return returned(e.call(target(0), &[cx, shared]));
            }
            let (status, done) = (e.variable(e.i32(0)), e.block());
            e.choose_variant(&[cx, shared], target, &|call| {
                e.set(status, returned(call));
                e.jump(done);
            });
            e.enter(done);
            e.get(status)
        });
        true
    }

    /// Runs these iterations of a plain loop as a call, if the variants share it. Says whether they do.
    pub(super) fn call_shared_loop(&mut self, label: Label, [from, to]: [Val<'c>; 2]) -> bool {
        let (e, cx, version) = (self.unit, self.cx, Version { processor: 0, ..self.version });
        let Some(nest) = e.shared_loops.get(&(version.function, label)) else { return false };
        let target = e.function_for(Job::SharedLoop(version, label), || {
            let name = format!("{}.plain{}", self.function.symbol(), label.0);
            let parameters = [e.pointer(), e.pointer(), from.get_type(), to.get_type()];
            let declared = e.declare(&name, &parameters, Some(e.integer(32)));
            let is_cold = !e.shares_plain_loop(version.function, nest.counted());
            e.mark(
                declared,
                AttributeLoc::Function,
                if is_cold { &["noinline", "cold", "optsize"] } else { &["noinline"] },
            );
            e.mark_as_piece(declared);
            declared
        });
        self.call_apart(nest, |shared| returned(e.call(target, &[cx, shared, from, to])));
        true
    }

    /// `call` gets the address of the shared locals, and gives a status.
    fn call_apart(&mut self, nest: &Nest, call: impl FnOnce(Val<'c>) -> Val<'c>) {
        let (e, layout) = (self.unit, self.shared_layout(nest));
        let shared = e.slot(layout);
        for (index, &local) in nest.shared.iter().enumerate() {
            if is_passed_by_address(self.function.local(local)) {
                e.store(e.field(layout, shared, index), self.address(&local.into()), Memory::Slot);
            }
        }
        self.exchange(nest, &nest.shared, shared, Way::ToShared);
        let status = call(shared);
        self.exchange(nest, &nest.changed, shared, Way::FromShared);
        self.pass_on(status, None);
    }

    fn shared_layout(&self, nest: &Nest) -> Ty<'c> {
        let e = self.unit;
        let field = |local: &Local| if is_passed_by_address(local) { e.pointer() } else { e.layout(&local.ty) };
        let fields: Vec<_> = nest.shared.iter().map(|&local| field(self.function.local(local))).collect();
        e.context.struct_type(&fields, false).into()
    }

    fn exchange(&mut self, nest: &Nest, locals: &[LocalId], shared: Val<'c>, way: Way) {
        let (e, layout, function) = (self.unit, self.shared_layout(nest), self.function);
        for &local in locals.iter().filter(|&&local| !is_passed_by_address(function.local(local))) {
            let Home::Direct(own) = self.home(local) else { unreachable!("scalars and buffers live in the frame") };
            let field = e.field(layout, shared, nest.shared.binary_search(&local).expect("it is shared"));
            let (to, from) = match way {
                Way::ToShared => (field, own),
                Way::FromShared => (own, field),
            };
            match function.local(local).ty.scalar() {
                Some(ty) => e.store_scalar(ty, to, e.load_scalar(ty, from)),
                None => e.store_buffer(to, e.load_buffer(from)),
            }
        }
    }
}
