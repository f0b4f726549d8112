//! Sharing, copying and releasing buffers.
//!
//! A buffer's owner is null for data that outlives the call, an `abi::Owner` on the heap, or *transient*: the elements
//! are a slice, a `T[N]` or an `inout` array, and whoever keeps them must copy them. Only views and parameters are ever
//! transient, so sharing a record or an element never allocates.

use inkwell::IntPredicate::{EQ, NE, UGT, ULT};

use super::Unit;
use super::emit::{Memory, Val};
use super::flow::returned;
use super::helper::Helper;
use super::layout::{Buffer, element_of};
use crate::model::Type;

const TRANSIENT: i128 = chuchu_runtime::abi::TRANSIENT as i128;

/// Which way a value's reference counts go.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) enum Counting {
    Retain,
    Release,
}

impl<'c> Unit<'c, '_> {
    pub(super) fn transient(&self) -> Val<'c> {
        self.int(self.usize(), TRANSIENT).into_int_value().const_to_pointer(self.pointer().into_pointer_type()).into()
    }

    pub(super) fn is_transient(&self, buffer: Buffer<'c>) -> Val<'c> {
        self.test(EQ, self.address_of(buffer.owner), TRANSIENT)
    }

    pub(super) fn is_null(&self, pointer: Val<'c>) -> Val<'c> {
        self.test(EQ, self.address_of(pointer), 0)
    }

    pub(super) fn is_on_heap(&self, buffer: Buffer<'c>) -> Val<'c> {
        self.test(UGT, self.address_of(buffer.owner), TRANSIENT)
    }

    fn references(&self, buffer: Buffer<'c>) -> Val<'c> {
        self.load(self.usize(), buffer.owner, Memory::References)
    }

    /// Whether the buffer can be written to.
    pub(super) fn is_unshared(&self, buffer: Buffer<'c>) -> Val<'c> {
        let unshared = self.variable(self.int(self.integer(1), 0));
        self.when(self.is_on_heap(buffer), || self.set(unshared, self.test(EQ, self.references(buffer), 1)));
        self.get(unshared)
    }

    /// Whether an unshared buffer lacks the room for `extra` more elements.
    pub(super) fn is_too_small(&self, element: &Type, buffer: Buffer<'c>, extra: Val<'c>) -> Val<'c> {
        let room = self.widen(self.sub(self.address_of(buffer.owner), self.address_of(buffer.data)));
        let [size, _] = self.element_layout(element);
        self.compare(ULT, room, self.mul(self.add(self.widen(buffer.length), extra), self.widen(size)))
    }

    /// The elements `from..to`, which are `usize`s.
    pub(super) fn slice(&self, element: &Type, buffer: Buffer<'c>, from: Val<'c>, to: Val<'c>) -> Buffer<'c> {
        let owner = self.select(self.is_null(buffer.owner), buffer.owner, self.transient());
        Buffer { data: self.nth(element, buffer.data, from), length: self.sub(to, from), owner }
    }

    /// The buffer of a new owner.
    pub(super) fn buffer_of(&self, owner: Val<'c>, length: Val<'c>) -> Buffer<'c> {
        let capacity = self.load(self.usize(), self.offset(self.usize(), owner, self.size(1)), Memory::References);
        Buffer { data: self.offset(self.integer(8), owner, self.sub(self.size(0), capacity)), length, owner }
    }

    /// The size and alignment to allocate by. An empty element still takes room, so that memory bounds every length.
    fn element_layout(&self, element: &Type) -> [Val<'c>; 2] {
        let alignment = self.alignment_of(element).into();
        [self.size(self.size_of(element).max(alignment)), self.size(alignment)]
    }

    /// Calls `allocate` or `allocate_zeroed`, which give null if memory runs out.
    pub(super) fn allocate(&self, cx: Val<'c>, entry: &str, element: &Type, count: Val<'c>) -> Val<'c> {
        let [size, alignment] = self.element_layout(element);
        returned(self.runtime(cx, entry, &[count, size, alignment], Some(self.pointer())))
    }

    /// Moves or copies the elements to an unshared buffer with room for `extra` more, and lets go of the old one. Gives
    /// its owner, or null, with nothing changed, if memory runs out.
    pub(super) fn reallocate(&self, cx: Val<'c>, element: &Type, buffer: Buffer<'c>, extra: Val<'c>) -> Val<'c> {
        returned(self.help(
            Helper::Reallocate,
            element,
            &[cx, buffer.data, buffer.length, buffer.owner, extra],
            Some(self.pointer()),
        ))
    }

    pub(super) fn write_reallocate(&self, cx: Val<'c>, element: &Type, buffer: Buffer<'c>, extra: Val<'c>) {
        self.when(self.is_unshared(buffer), || {
            let [size, alignment] = self.element_layout(element);
            let arguments = [buffer.owner, buffer.data, buffer.length, extra, size, alignment];
            self.give(&[returned(self.runtime(cx, "grow", &arguments, Some(self.pointer())))]);
        });
        let owner = self.allocate(cx, "allocate", element, self.add(self.widen(buffer.length), extra));
        self.when(self.not(self.is_null(owner)), || {
            self.copy_values(element, self.buffer_of(owner, buffer.length).data, buffer.data, buffer.length);
            self.count_elements(Counting::Retain, cx, element, buffer);
            self.when(self.is_on_heap(buffer), || self.add_references(buffer, -1));
        });
        self.give(&[owner]);
    }

    fn add_references(&self, buffer: Buffer<'c>, change: i128) {
        self.store(buffer.owner, self.add(self.references(buffer), self.int(self.usize(), change)), Memory::References);
    }

    pub(super) fn count_buffer(&self, counting: Counting, cx: Val<'c>, ty: &Type, buffer: Buffer<'c>) {
        self.when(self.is_on_heap(buffer), || match counting {
            Counting::Retain => self.add_references(buffer, 1),
            Counting::Release => {
                _ = self.help(Helper::Release, element_of(ty), &[cx, buffer.data, buffer.length, buffer.owner], None)
            }
        });
    }

    pub(super) fn write_release(&self, cx: Val<'c>, element: &Type, buffer: Buffer<'c>) {
        self.when(self.test(NE, self.references(buffer), 1), || {
            self.add_references(buffer, -1);
            self.give(&[]);
        });
        self.count_elements(Counting::Release, cx, element, buffer);
        self.runtime(cx, "deallocate", &[buffer.owner], None);
        self.give(&[]);
    }

    /// Retains or releases what each element owns.
    pub(super) fn count_elements(&self, counting: Counting, cx: Val<'c>, element: &Type, elements: Buffer<'c>) {
        if self.owns_memory(element) {
            self.repeat(elements.length, |index| {
                self.count(counting, cx, element, self.nth(element, elements.data, index))
            });
        }
    }

    /// Retains or releases what the value at `address` owns.
    pub(super) fn count(&self, counting: Counting, cx: Val<'c>, ty: &Type, address: Val<'c>) {
        match ty {
            _ if !self.owns_memory(ty) => {}
            _ if ty.is_buffer() => self.count_buffer(counting, cx, ty, self.load_buffer(address)),
            // A failure's payload is zeros, which own nothing.
            Type::Result(payload) => self.count(counting, cx, payload, self.field(self.layout(ty), address, 1)),
            Type::Nothing | Type::Scalar(_) | Type::String | Type::Array(..) | Type::Record(_) => {
                _ = self.help(Helper::CountParts(counting), ty, &[cx, address], None)
            }
        }
    }

    pub(super) fn write_count_parts(&self, counting: Counting, cx: Val<'c>, ty: &Type, address: Val<'c>) {
        if let Type::Record(record) = ty {
            for (index, field) in self.fields(*record).enumerate() {
                self.count(counting, cx, field, self.field(self.layout(ty), address, index));
            }
        } else {
            self.count_elements(counting, cx, element_of(ty), self.elements(ty, address));
        }
        self.give(&[]);
    }
}
