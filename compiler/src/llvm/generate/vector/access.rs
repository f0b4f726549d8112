//! The places of a plan, and the loads and stores of its windows.

use inkwell::intrinsics::Intrinsic;
use inkwell::values::CallSiteValue;

use super::super::emit::{Memory, Opcode, Ty, Val};
use super::super::flow::returned;
use super::super::layout::element_of;
use super::interleave::Network;
use super::step::Translator;
use crate::ir;
use crate::model::{Scalar, Type};
use crate::vector::Vectors;
use crate::vector::kernel::Root;
use crate::vector::plan::{Operand, Place, Projection, Window};

/// The elements from one lane to the next.
fn spacing(window: &Window) -> u32 {
    window.stride.unsigned_abs() as u32
}

impl<'u, 'c, 'p> Translator<'_, 'u, 'c, 'p> {
    /// The address of a place, in lane 0, and its type.
    pub(super) fn locate(&mut self, place: &Place) -> (Val<'c>, Type) {
        self.locate_lane(place, 0)
    }

    pub(super) fn locate_lane(&mut self, place: &Place, lane: u32) -> (Val<'c>, Type) {
        let e = self.frame.unit;
        let address = match &place.root {
            Root::Local(local) => self.frame.address(&(*local).into()),
            Root::Constant(ty, value) => e.global(e.constant(ty, value)),
            Root::Scratch(_) => unreachable!("scratch values never reach memory"),
        };
        self.follow(address, place.root.ty(self.frame.function), &place.path, lane)
    }

    pub(super) fn follow(&self, mut address: Val<'c>, ty: &Type, path: &[Projection], lane: u32) -> (Val<'c>, Type) {
        let (e, mut ty) = (self.frame.unit, ty);
        for step in path {
            (address, ty) = match *step {
                Projection::Field(field) => {
                    (e.field(e.layout(ty), address, field), ir::Projection::Field(field).apply(ty, &e.program.records))
                }
                Projection::Index(index, stride) => {
                    let first = e.nth(element_of(ty), e.elements(ty, address).data, self.operand(index));
                    let further = || e.nth(element_of(ty), first, e.mul(self.operand(stride), e.i64(lane.into())));
                    (if lane == 0 { first } else { further() }, element_of(ty))
                }
                Projection::Lanes(_) => unreachable!("only a gather has an index for each lane"),
            };
        }
        (address, ty.clone())
    }

    fn has_masks(&self) -> bool {
        self.vectors().has_masks()
    }

    /// Whether each channel may be [a part of its window](crate::vector::symmetry) as it lies.
    fn needs_no_shuffles(&self) -> bool {
        self.is_symmetric && self.inputs.active.is_none()
    }

    /// The window's address and type, given the place of the access that is at `offset` in it. The memory has `elements`.
    fn window(&mut self, window: &Window, place: &Place, offset: u32, elements: Scalar) -> (Val<'c>, Ty<'c>, Memory) {
        let (e, lanes, step) = (self.frame.unit, self.plan.schedule.lanes, spacing(window));
        let element = e.layout(&Type::Scalar(window.scalar));
        // Without masks, it stops at the last element that is wanted, which may be the array's last.
        let length = if self.has_masks() {
            lanes * step
        } else {
            (lanes - 1) * step + window.offsets[window.offsets.len() - 1] + 1
        };
        let start = window.stride.min(0) * i128::from(lanes - 1) - i128::from(offset);
        let address = e.offset(element, self.locate(place).0, e.i64(start));
        let has_gaps = window.offsets.len() < step as usize;
        (address, e.vector(element, length), if has_gaps { Memory::Mixed(elements) } else { Memory::Scalar(elements) })
    }

    /// The lane that a group of the window's elements belongs to. It is also the reverse.
    fn turned(&self, window: &Window, lane: u32) -> u32 {
        if window.stride < 0 { self.plan.schedule.lanes - 1 - lane } else { lane }
    }

    /// Which elements of the window count, if not all do.
    fn wanted(&self, window: &Window, ty: Ty<'c>) -> Option<Val<'c>> {
        let (e, lanes, step) = (self.frame.unit, self.plan.schedule.lanes, spacing(window));
        if self.inputs.active.is_none() && window.offsets.len() == step as usize {
            return None;
        }
        let none = e.int(e.vector(e.integer(1), lanes), 0);
        let pick = |element| {
            if window.offsets.contains(&(element % step)) { self.turned(window, element / step) } else { lanes }
        };
        Some(e.shuffle(
            self.inputs.active.unwrap_or(e.not(none)),
            none,
            (0..ty.into_vector_type().get_size()).map(pick),
        ))
    }

    /// Calls `masked.load` or its like, which took an alignment until LLVM 22.
    pub(super) fn masked(
        &self,
        name: &str,
        types: [Ty<'c>; 2],
        before: &[Val<'c>],
        after: &[Val<'c>],
    ) -> CallSiteValue<'c> {
        let e = self.frame.unit;
        let found = Intrinsic::find(&format!("llvm.masked.{name}"));
        let function = found.and_then(|it| it.get_declaration(&e.module, &types)).expect("LLVM has masked accesses");
        let takes_alignment = function.count_params() as usize > before.len() + after.len();
        e.call(function, &[before, takes_alignment.then(|| e.i32(1)).as_slice(), after].concat())
    }

    /// The shuffles for a window, unless LLVM is better left to find its own.
    fn network(&self, window: &Window, is_whole: bool) -> Option<Network<'u, 'c, 'p>> {
        let (elements, lanes) = (16 / window.scalar.bytes() as u32, self.plan.schedule.lanes);
        let has_instruction =
            matches!(self.vectors(), Vectors::Neon32 | Vectors::Neon64 { .. }) && spacing(window) <= 4 && is_whole;
        let halves = (lanes / elements).min(self.vectors().bits() / 128);
        (spacing(window) > 1 && halves > 0 && !has_instruction && !self.has_masks()).then_some(Network {
            unit: self.frame.unit,
            elements,
            halves,
        })
    }

    /// A window that is loaded again is left for LLVM to merge.
    pub(super) fn load(&mut self, window: &Window, place: &Place, offset: u32, elements: Scalar) -> Val<'c> {
        let (e, (address, ty, memory)) = (self.frame.unit, self.window(window, place, offset, elements));
        let (lanes, step, length) = (self.plan.schedule.lanes, spacing(window), e.lanes(ty.const_zero()));
        let all = || match self.wanted(window, ty).filter(|_| self.has_masks()) {
            Some(wanted) => returned(self.masked("load", [ty, e.pointer()], &[address], &[wanted, ty.const_zero()])),
            None => e.load(ty, address, memory),
        };
        let bits = 8 * window.scalar.bytes() as u32;
        let channel = |elements, at: u32| {
            let words = e.regroup(elements, bits, bits * step);
            e.binary(Opcode::LShr, words, e.like(words, (bits * at).into()))
        };
        let forward = if self.needs_no_shuffles() {
            let from = e.offset(e.element(ty), address, e.size((offset * lanes).into()));
            e.load(e.vector(e.element(ty), lanes), from, memory)
        } else if window.is_by_words && length == lanes * step {
            e.resize(channel(all(), offset), Scalar::U64, bits)
        } else if window.is_by_words && lanes * step * bits >= 2 * self.vectors().bits() {
            // The last word would go beyond the window, so the second half starts a little earlier.
            let (half, gap) = (lanes * step / 2, lanes * step - length);
            let part = |(start, at): (u32, u32)| {
                let from = e.offset(e.element(ty), address, e.size(start.into()));
                channel(e.load(e.vector(e.element(ty), half), from, memory), at)
            };
            e.resize(e.concatenate([(0, offset), (half - gap, offset + gap)].map(part).into()), Scalar::U64, bits)
        } else if let Some(network) = self.network(window, length == lanes * step) {
            let Network { elements, halves, .. } = network;
            // The last part may not go beyond the window, so it is loaded from further back.
            let part = |number: u32| {
                let start = (number * elements).min(length - elements);
                let part = e.load(
                    e.vector(e.element(ty), elements),
                    e.offset(e.element(ty), address, e.size(start.into())),
                    memory,
                );
                e.piece(part, (number * elements - start) % elements, elements)
            };
            let channel = |first: u32| {
                let register =
                    |at: u32| e.concatenate((0..halves).map(|half| part((first + half) * step + at)).collect());
                network.split(&(0..step).map(register).collect::<Vec<_>>())[offset as usize]
            };
            e.concatenate((0..lanes / elements).step_by(halves as usize).map(channel).collect())
        } else if step == 1 {
            all()
        } else {
            let all = all();
            e.shuffle(all, all, (0..lanes).map(|lane| lane * step + offset))
        };
        let lanes = self.in_order(window, forward);
        if window.scalar == Scalar::Bool { e.resize(lanes, Scalar::Bool, 1) } else { lanes }
    }

    /// Turns lanes into the order of memory, or back.
    fn in_order(&self, window: &Window, lanes: Val<'c>) -> Val<'c> {
        if window.stride < 0 {
            self.frame.unit.shuffle(lanes, lanes, (0..self.plan.schedule.lanes).rev())
        } else {
            lanes
        }
    }

    pub(super) fn store(&mut self, window: &Window, stored: &[(Place, Operand)]) {
        if self.needs_no_shuffles() || self.store_words(window, stored).is_none() {
            let values: Vec<_> = stored.iter().map(|it| self.lanes(it.1)).collect();
            self.store_lanes(window, &stored[0].0, &values, window.scalar);
        }
    }

    /// `values` has the lanes for each of the window's offsets, and `place` is that of the first.
    pub(super) fn store_lanes(&mut self, window: &Window, place: &Place, values: &[Val<'c>], elements: Scalar) {
        let (e, step) = (self.frame.unit, spacing(window));
        let (address, ty, memory) = self.window(window, place, 0, elements);
        let channel = |offset: u32| {
            let lanes = values[window.offsets.iter().position(|&it| it == offset).unwrap_or(0)];
            self.in_order(window, if window.scalar == Scalar::Bool { e.resize(lanes, Scalar::Bool, 8) } else { lanes })
        };
        let channels: Vec<_> = (0..step).map(channel).collect();
        let woven = match self.network(window, window.offsets.len() == step as usize) {
            _ if self.needs_no_shuffles() => e.concatenate(channels),
            // LLVM 22 may never finish with a shuffle that leaves every second byte undefined.
            None if self.has_masks() && (step, values.len(), window.scalar.bytes()) == (2, 1, 1) => {
                e.regroup(e.resize(channels[0], Scalar::U8, 16), 16, 8)
            }
            Some(network @ Network { elements, halves, .. }) => {
                let parts = |first: u32| {
                    let registers = network
                        .weave(&Vec::from_iter(channels.iter().map(|&it| e.piece(it, first, halves * elements))));
                    (0..halves * step)
                        .map(move |at| e.piece(registers[(at % step) as usize], at / step * elements, elements))
                };
                e.concatenate(
                    (0..self.plan.schedule.lanes).step_by((halves * elements) as usize).flat_map(parts).collect(),
                )
            }
            None => e.weave(channels),
        };
        let all = e.piece(woven, 0, e.lanes(ty.const_zero()));
        match self.wanted(window, ty) {
            Some(wanted) if self.has_masks() => _ = self.masked("store", [ty, e.pointer()], &[all, address], &[wanted]),
            // No one else can see the array, so what is not wanted can be written back as it is.
            Some(wanted) => e.store(address, e.select(wanted, all, e.load(ty, address, memory)), memory),
            None => e.store(address, all, memory),
        }
    }
}
