//! Reading places, and the statements that copy, grow and shrink values.

use chuchu_runtime::abi::FailureKind;
use inkwell::IntPredicate::{EQ, NE, UGE, ULE};

use super::emit::{Memory, Val};
use super::frame::{Frame, Home};
use super::inspect::Held;
use super::layout::{Buffer, element_of};
use super::memory::Counting;
use crate::ir::*;
use crate::model::{Type, Value};
use crate::source::Span;

/// What the destination of a copy holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Previous {
    Nothing,
    Value,
}

impl<'c, 'p> Frame<'_, 'c, 'p> {
    pub(super) fn type_of(&self, place: &Place) -> &'p Type {
        self.function.place_type(place, &self.unit.program.records)
    }

    pub(super) fn operand(&mut self, operand: Operand) -> Val<'c> {
        match operand {
            Operand::Constant(number) => self.unit.number(number),
            Operand::Local(local) => self.unit.load_scalar(self.function.scalar(local), self.address(&local.into())),
        }
    }

    pub(super) fn assign(&mut self, local: LocalId, value: Val<'c>) {
        self.unit.store_scalar(self.function.scalar(local), self.address(&local.into()), value);
    }

    pub(super) fn address(&mut self, place: &Place) -> Val<'c> {
        let e = self.unit;
        let mut address = match self.home(place.local) {
            Home::Direct(slot) => slot,
            Home::Indirect(slot) => e.load(e.pointer(), slot, Memory::Slot),
        };
        let mut ty = &self.function.local(place.local).ty;
        for &projection in &place.path {
            address = match projection {
                Projection::Field(field) => e.field(e.layout(ty), address, field),
                Projection::Payload => e.field(e.layout(ty), address, 1),
                Projection::Index(index) => e.nth(element_of(ty), e.elements(ty, address).data, self.operand(index)),
            };
            ty = projection.apply(ty, &e.program.records);
        }
        address
    }

    /// The elements of any array, or of a string.
    pub(super) fn buffer(&mut self, part: &Part) -> Buffer<'c> {
        let (e, ty) = (self.unit, self.type_of(&part.place));
        let whole = e.elements(ty, self.address(&part.place));
        part.range.map_or(whole, |range| {
            e.slice(element_of(ty), whole, e.narrow(self.operand(range.from)), e.narrow(self.operand(range.to)))
        })
    }

    pub(super) fn hold(&mut self, input: &Input) -> (Type, Held<'c>) {
        match input {
            Input::Scalar(operand) => {
                let ty = self.function.scalar(*operand);
                (Type::Scalar(ty), Held::Scalar(ty, self.operand(*operand)))
            }
            Input::Source(source) => self.hold_part(&source.part),
        }
    }

    pub(super) fn hold_part(&mut self, part: &Part) -> (Type, Held<'c>) {
        let ty = self.type_of(&part.place);
        let held = if part.range.is_some() {
            Held::Elements(self.buffer(part))
        } else {
            self.unit.hold(ty, self.address(&part.place))
        };
        (ty.clone(), held)
    }

    pub(super) fn borrow(&mut self, view: LocalId, from: &Part) {
        match &self.function.local(view).ty {
            ty if ty.is_buffer() => self.unit.store_buffer(self.address(&view.into()), self.buffer(from)),
            Type::Array(..) => {
                let data = self.buffer(from).data;
                self.point(view, data);
            }
            Type::Nothing | Type::Scalar(_) | Type::String | Type::Record(_) | Type::Result(_) => {
                let address = self.address(&from.place);
                self.point(view, address);
            }
        }
    }

    pub(super) fn constant(&mut self, view: LocalId, value: &Value) {
        let (e, ty) = (self.unit, &self.function.local(view).ty);
        let constant = e.constant(ty, value);
        if ty.is_buffer() {
            let [data, length, owner] = [0, 1, 2].map(|word| e.extract(constant, word));
            e.store_buffer(self.address(&view.into()), Buffer { data, length, owner });
        } else {
            self.point(view, e.global(constant));
        }
    }

    pub(super) fn is_movable(&self, source: &Source) -> bool {
        source.last_use && self.function.local(source.part.place.local).role != Role::View
    }

    pub(super) fn give_input(&mut self, to: Val<'c>, input: &Input, site: Span) {
        match input {
            Input::Scalar(operand) => {
                self.unit.store_scalar(self.function.scalar(*operand), to, self.operand(*operand))
            }
            Input::Source(source) => self.copy(to, Previous::Nothing, source, site),
        }
    }

    pub(super) fn copy(&mut self, to: Val<'c>, previous: Previous, from: &Source, site: Span) {
        let (e, cx, local) = (self.unit, self.cx, from.part.place.local);
        let (ty, is_moved) = (self.function.part_type(&from.part, &e.program.records), self.is_movable(from));
        let release = || (previous == Previous::Value).then(|| e.count(Counting::Release, cx, &ty, to));
        if ty.is_buffer() {
            let mut buffer = self.buffer(&from.part);
            if !is_moved {
                e.count_buffer(Counting::Retain, cx, &ty, buffer);
            }
            let is_lent = self.function.local(local).role != Role::Value || self.function.is_parameter(local);
            if from.part.range.is_some() || is_lent && from.part.place.path.is_empty() {
                buffer = self.reallocate_if(e.is_transient(buffer), &ty, buffer, e.i64(0), site);
            }
            release();
            e.store_buffer(to, buffer);
        } else {
            let address = self.address(&from.part.place);
            if !is_moved {
                e.count(Counting::Retain, cx, &ty, address);
            }
            release();
            e.copy_values(&ty, to, address, e.size(1));
        }
        if is_moved {
            self.forget(&from.part.place);
        }
    }

    /// The buffer, or if the condition holds, an unshared one in its place with room for `extra` more elements.
    fn reallocate_if(
        &mut self,
        condition: Val<'c>,
        ty: &Type,
        buffer: Buffer<'c>,
        extra: Val<'c>,
        site: Span,
    ) -> Buffer<'c> {
        let e = self.unit;
        let (data, owner) = (e.variable(buffer.data), e.variable(buffer.owner));
        e.when_rare(condition, || {
            let new = e.reallocate(self.cx, element_of(ty), buffer, extra);
            self.fail_if(e.is_null(new), FailureKind::OutOfMemory, site);
            e.set(data, e.buffer_of(new, buffer.length).data);
            e.set(owner, new);
        });
        Buffer { data: e.get(data), length: buffer.length, owner: e.get(owner) }
    }

    pub(super) fn copy_elements(&mut self, to: &Part, from: &Part) {
        let (e, element) = (self.unit, element_of(self.type_of(&to.place)));
        let (to, from) = (self.buffer(to), self.buffer(from));
        e.count_elements(Counting::Retain, self.cx, element, from);
        e.count_elements(Counting::Release, self.cx, element, to);
        e.copy_values(element, to.data, from.data, from.length);
    }

    pub(super) fn unshare(&mut self, array: &Place, site: Span) {
        let (e, ty, address) = (self.unit, self.type_of(array), self.address(array));
        let buffer = e.load_buffer(address);
        e.when_rare(e.not(e.is_unshared(buffer)), || {
            e.store_buffer(address, self.reallocate_if(e.test(NE, buffer.length, 0), ty, buffer, e.i64(0), site));
        });
    }

    pub(super) fn allocate(&mut self, to: &Place, length: Operand, contents: Contents, site: Span) {
        let (e, ty, address) = (self.unit, self.type_of(to), self.address(to));
        let (old, length, element) = (e.load_buffer(address), self.operand(length), element_of(ty));
        let is_zeroed = contents == Contents::Zeros || e.owns_memory(element);
        // The old buffer will do, if it is about to be overwritten and has the right size.
        let fits = e.and(e.is_unshared(old), e.compare(EQ, e.widen(old.length), length));
        e.when(if is_zeroed { e.like(fits, 1) } else { e.not(fits) }, || {
            let owner = e.allocate(self.cx, if is_zeroed { "allocate_zeroed" } else { "allocate" }, element, length);
            self.fail_if(e.is_null(owner), FailureKind::OutOfMemory, site);
            e.count_buffer(Counting::Release, self.cx, ty, old);
            e.store_buffer(address, e.buffer_of(owner, e.narrow(length)));
        });
        e.store_word(address, 1, e.narrow(length));
    }

    pub(super) fn grow(&mut self, array: &Place, extra: Operand, site: Span) {
        let (e, ty, address) = (self.unit, self.type_of(array), self.address(array));
        let (old, extra, element) = (e.load_buffer(address), self.operand(extra), element_of(ty));
        let must_move = e.or(e.not(e.is_unshared(old)), e.is_too_small(element, old, extra));
        let new = self.reallocate_if(must_move, ty, old, extra, site);
        if e.owns_memory(element) {
            e.zero_values(element, e.nth(element, new.data, old.length), e.narrow(extra));
        }
        e.store_buffer(address, Buffer { length: e.add(old.length, e.narrow(extra)), ..new });
    }

    pub(super) fn trim(&mut self, array: &Place, range: Range, site: Span) {
        let (e, ty, address) = (self.unit, self.type_of(array), self.address(array));
        let (old, element) = (e.load_buffer(address), element_of(ty));
        let [from, to] = [range.from, range.to].map(|bound| e.narrow(self.operand(bound)));
        let (kept, is_unshared) = (e.slice(element, old, from, to), e.is_unshared(old));
        let is_shared = e.and(e.is_on_heap(old), e.not(is_unshared));
        let new = self.reallocate_if(is_shared, ty, kept, e.i64(0), site);
        e.when(is_shared, || e.count_buffer(Counting::Release, self.cx, ty, old));
        e.when(is_unshared, || {
            for (from, to) in [(e.size(0), from), (to, old.length)] {
                e.count_elements(Counting::Release, self.cx, element, e.slice(element, old, from, to));
            }
        });
        e.store_buffer(address, Buffer { owner: e.select(is_shared, new.owner, old.owner), ..new });
    }

    pub(super) fn swap(&mut self, array: &Part, indices: [Operand; 2]) {
        let (e, element, data) = (self.unit, element_of(self.type_of(&array.place)), self.buffer(array).data);
        let places = indices.map(|index| e.nth(element, data, self.operand(index)));
        if let Some(ty) = element.scalar() {
            let [first, second] = places.map(|place| e.load_scalar(ty, place));
            e.store_scalar(ty, places[0], second);
            return e.store_scalar(ty, places[1], first);
        }
        // Word by word, as an element may be too large for the stack.
        let alignment = e.alignment_of(element).min(e.pointer_bits / 8);
        let word = e.integer(8 * alignment);
        e.repeat(e.size(e.size_of(element) / u64::from(alignment)), |index| {
            let words = places.map(|place| e.offset(word, place, index));
            let [first, second] = words.map(|address| e.load(word, address, Memory::Slot));
            e.store(words[0], second, Memory::Slot);
            e.store(words[1], first, Memory::Slot);
        });
    }

    pub(super) fn detach(&mut self, view: LocalId, target: &Part, spare: LocalId, site: Span) {
        let (e, element) = (self.unit, element_of(self.type_of(&target.place)));
        let (read, written) = (self.buffer(&view.into()), self.buffer(target));
        let (start, end) = (e.address_of(read.data), e.address_of(e.nth(element, read.data, read.length)));
        let first_written = e.address_of(written.data);
        e.when_rare(e.not(e.or(e.compare(UGE, start, first_written), e.compare(ULE, end, first_written))), || {
            let (address, lent) = (self.address(&spare.into()), Buffer { owner: e.transient(), ..read });
            let copy = self.reallocate_if(e.is_transient(lent), &self.function.local(spare).ty, lent, e.i64(0), site);
            e.store_buffer(address, copy);
            e.store_buffer(self.address(&view.into()), copy);
        });
    }
}
