//! One function's locals, and the paths by which it releases them and returns.

use std::collections::{BTreeMap, HashMap};

use chuchu_runtime::abi::FailureKind;
use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::values::FunctionValue;

use super::arithmetic::Arithmetic;
use super::debug::Lines;
use super::emit::{Memory, Val, Variable};
use super::layout::Buffer;
use super::memory::Counting;
use super::parts::Shared;
use super::{Unit, Version};
use crate::check::tree::Origin;
use crate::ir::*;
use crate::model::Type;
use crate::source::Span;

/// Where a local is.
#[derive(Clone, Copy)]
pub(super) enum Home<'c> {
    Direct(Val<'c>),
    /// The slot holds the value's address.
    Indirect(Val<'c>),
}

/// One step of what happens on the way out of the enclosing blocks.
pub(super) enum Cleanup<'c> {
    /// With each destination that has needed it, and the block that does so and then goes on toward there.
    Release(LocalId, Vec<[BasicBlock<'c>; 2]>),
    /// A failure stops here.
    Catch(BasicBlock<'c>),
}

pub(super) struct LoopTargets<'c> {
    pub next: BasicBlock<'c>,
    pub done: BasicBlock<'c>,
    /// How many clean-ups are outside the loop.
    pub depth: usize,
}

pub(super) struct Frame<'u, 'c, 'p> {
    pub unit: &'u Unit<'c, 'p>,
    pub function: &'p Function,
    pub version: Version,
    pub cx: Val<'c>,
    homes: HashMap<LocalId, Home<'c>>,
    /// What it has in common with the other parts of its function, if that is cut into parts.
    pub shared: Option<Shared<'u, 'c, 'p>>,
    pub cleanups: Vec<Cleanup<'c>>,
    /// The loops around what is being written.
    pub loops: BTreeMap<Label, LoopTargets<'c>>,
    pub status: Variable<'c>,
    /// The address for the return value.
    pub out: Option<Val<'c>>,
    pub exit: BasicBlock<'c>,
    /// A byte of the frame, whose address is compared with the stack's limit.
    pub stack_mark: Option<Val<'c>>,
    /// The statement that is being written.
    pub line: Span,
    pub lines: Option<Lines<'c>>,
    /// Whether sites must be numbered in the order of their statements.
    pub ranks_failures: bool,
    /// Whether what is being written seldom runs, and so uses no plans.
    pub is_cold: bool,
    /// The statements whose checks have been made beforehand.
    pub hoisted: &'u [&'p Statement],
    /// The counters that their test has seen to fit an `i32`.
    pub narrow: Vec<LocalId>,
    /// The loop whose frame it is, if it is not the whole function's.
    pub nest: Option<Label>,
}

pub(super) fn write_function<'c>(unit: &Unit<'c, '_>, declared: FunctionValue<'c>, version: Version) {
    let function = unit.program.function(version.function);
    let mut given = unit.begin(declared).into_iter();
    let mut next = || given.next().expect("the signature has this parameter");
    let mut frame = Frame::new(unit, version, next());
    frame.start_sharing();
    for parameter in function.parameters() {
        frame.receive(parameter, &mut next);
    }
    frame.out = match &function.returns {
        Type::Nothing => None,
        ty @ Type::Scalar(_) => Some(unit.slot(unit.layout(ty))),
        Type::String | Type::Array(..) | Type::Record(_) | Type::Result(_) => Some(next()),
    };
    frame.describe();
    frame.block(function.body.as_deref().unwrap_or_default());
    if unit.is_open() && function.returns == Type::Nothing {
        frame.leave(unit.i32(0));
    } else if unit.is_open() {
        unit.unreachable();
    }
    unit.enter(frame.exit);
    frame.on_no_line(|frame| {
        let value = function.returns.scalar().zip(frame.out).map(|(ty, slot)| unit.load_scalar(ty, slot));
        unit.give(&[unit.get(frame.status)].into_iter().chain(value).collect::<Vec<_>>());
    });
}

impl<'u, 'c, 'p> Frame<'u, 'c, 'p> {
    pub(super) fn new(unit: &'u Unit<'c, 'p>, version: Version, cx: Val<'c>) -> Self {
        let function = unit.program.function(version.function);
        Self {
            unit,
            function,
            version,
            cx,
            homes: HashMap::new(),
            shared: None,
            cleanups: Vec::new(),
            loops: BTreeMap::new(),
            status: unit.variable(unit.i32(0)),
            out: None,
            exit: unit.block(),
            stack_mark: None,
            line: function.span,
            lines: None,
            ranks_failures: false,
            is_cold: false,
            hoisted: &[],
            narrow: Vec::new(),
            nest: None,
        }
    }

    pub(super) fn arithmetic(&self) -> Arithmetic<'u, 'c, 'p> {
        Arithmetic { unit: self.unit, processor: &self.unit.processors[self.version.processor], cx: self.cx }
    }

    fn receive(&mut self, parameter: LocalId, next: &mut dyn FnMut() -> Val<'c>) {
        let (e, local) = (self.unit, self.function.local(parameter));
        match Passing::of(local) {
            Passing::Scalar(_) => self.assign(parameter, next()),
            Passing::Address => self.point(parameter, next()),
            passing @ (Passing::Buffer | Passing::Elements) => {
                let (data, length) = (next(), next());
                let owner = if passing == Passing::Buffer { next() } else { e.transient() };
                e.store_buffer(self.address(&parameter.into()), Buffer { data, length, owner });
            }
        }
        if local.role == Role::Value && e.owns_memory(&local.ty) {
            self.cleanups.push(Cleanup::Release(parameter, Vec::new()));
        }
    }

    fn is_boxed(&self, local: LocalId) -> bool {
        self.unit.boxed[self.version.function.0 as usize].contains(&local)
    }

    pub(super) fn home(&mut self, id: LocalId) -> Home<'c> {
        let (e, local) = (self.unit, self.function.local(id));
        let is_elsewhere = self.is_boxed(id) || local.role != Role::Value || self.function.is_parameter(id);
        if let Some(home) = self.shared_home(id) {
            return home;
        }
        *self.homes.entry(id).or_insert_with(|| match Passing::of(local) {
            Passing::Address if is_elsewhere => Home::Indirect(e.slot(e.pointer())),
            Passing::Scalar(_) | Passing::Buffer | Passing::Elements | Passing::Address => {
                Home::Direct(e.slot(e.layout(&local.ty)))
            }
        })
    }

    /// Gives a nest the address of a value in its function's frame.
    pub(super) fn settle(&mut self, local: LocalId, address: Val<'c>) {
        self.homes.insert(local, Home::Direct(address));
    }

    /// Says where a local that lives elsewhere is.
    pub(super) fn point(&mut self, local: LocalId, address: Val<'c>) {
        let Home::Indirect(slot) = self.home(local) else { unreachable!("{local:?} lives in the frame") };
        self.unit.store(slot, address, Memory::Slot);
    }

    pub(super) fn own(&mut self, local: LocalId) {
        let (e, ty) = (self.unit, &self.function.local(local).ty);
        if self.is_boxed(local) {
            // The word before the value holds its owner.
            let bytes = e.size_of(ty).next_multiple_of(8);
            let owner = e.allocate(self.cx, "allocate", &Type::INT, e.i64((bytes / 8 + 1).into()));
            self.fail_if(e.is_null(owner), FailureKind::OutOfMemory, self.line);
            let start = e.buffer_of(owner, e.size(0)).data;
            e.store(start, owner, Memory::Slot);
            self.point(local, e.offset(e.integer(64), start, e.size(1)));
        } else if let Some(Home::Indirect(_)) = self.shared_home(local) {
            self.point(local, e.slot(e.layout(ty)));
        }
        self.forget(&local.into());
        if !e.owns_memory(ty) && ty.starts_as_zeros(&e.program.records) {
            e.zero_values(ty, self.address(&local.into()), e.size(1));
        }
        if self.is_boxed(local) || e.owns_memory(ty) {
            self.cleanups.push(Cleanup::Release(local, Vec::new()));
        }
    }

    /// Empties a place whose value has been taken over or released.
    pub(super) fn forget(&mut self, place: &Place) {
        let (e, ty) = (self.unit, self.type_of(place));
        if ty.is_buffer() {
            let null = e.pointer().const_zero();
            e.store_buffer(self.address(place), Buffer { data: null, length: e.size(0), owner: null });
        } else if e.owns_memory(ty) {
            e.zero_values(ty, self.address(place), e.size(1));
        }
    }

    fn end_life(&mut self, local: LocalId) {
        let (e, address) = (self.unit, self.address(&local.into()));
        e.count(Counting::Release, self.cx, &self.function.local(local).ty, address);
        if self.is_boxed(local) {
            let owner = e.load(e.pointer(), e.offset(e.integer(64), address, e.i64(-1)), Memory::Slot);
            e.runtime(self.cx, "deallocate", &[owner], None);
        }
    }

    /// Releases, here, what the blocks beyond `depth` own.
    pub(super) fn release_to(&mut self, depth: usize) {
        for index in (depth..self.cleanups.len()).rev() {
            if let Cleanup::Release(local, _) = self.cleanups[index] {
                self.end_life(local);
            }
        }
    }

    /// Goes to `destination` by way of the clean-ups beyond `depth`, last first. All jumps there share those blocks. Only
    /// the way out of the function can be caught.
    pub(super) fn unwind(&mut self, depth: usize, destination: BasicBlock<'c>) {
        let (e, here) = (self.unit, self.unit.current());
        let is_written = |cleanup: &Cleanup<'c>| match cleanup {
            Cleanup::Release(_, ways) => ways.iter().find(|[to, _]| *to == destination).map(|[_, block]| *block),
            Cleanup::Catch(block) => Some(*block).filter(|_| destination == self.exit),
        };
        let written =
            (depth..self.cleanups.len()).rev().find_map(|index| Some((index + 1, is_written(&self.cleanups[index])?)));
        let (first, mut onward) = written.unwrap_or((depth, destination));
        for index in first..self.cleanups.len() {
            let Cleanup::Release(local, ways) = &mut self.cleanups[index] else { continue };
            let (local, block) = (*local, e.block());
            ways.push([destination, block]);
            e.enter(block);
            self.on_no_line(|this| {
                this.end_life(local);
                e.jump(onward);
            });
            onward = block;
        }
        e.enter(here);
        e.jump(onward);
    }

    /// Returns or fails.
    pub(super) fn leave(&mut self, status: Val<'c>) {
        self.unit.set(self.status, status);
        self.unwind(0, self.exit);
    }

    pub(super) fn leave_if(&mut self, condition: Val<'c>, status: impl FnOnce() -> Val<'c>) {
        let e = self.unit;
        e.escape_if(condition, e.aside(|| self.leave(status())));
    }

    /// A site's part of a status. In a standard module it is left to the caller.
    pub(super) fn site(&self, span: Span) -> u32 {
        match self.function.origin {
            _ if self.ranks_failures => self.unit.new_site(span),
            Origin::User => self.unit.site(span),
            Origin::Standard => 0,
        }
    }

    pub(super) fn fail_if(&mut self, condition: Val<'c>, failure: FailureKind, site: Span) {
        let status = self.unit.i32(self.site(site) | failure as u32);
        self.leave_if(condition, || status);
    }

    /// Fails as a callee did, if it did: at `site`, or at its own position.
    pub(super) fn pass_on(&mut self, status: Val<'c>, site: Option<Span>) {
        let (e, site) = (self.unit, site.map(|site| self.site(site)));
        let placed = || site.map_or(status, |site| e.or(e.and(status, e.i32(0xFF)), e.i32(site)));
        self.leave_if(e.test(IntPredicate::NE, status, 0), placed);
    }
}
