//! Packs the lanes that a filter keeps, and puts them in their array.

use inkwell::IntPredicate::EQ;

use super::super::emit::{Memory, Opcode, Val};
use super::super::flow::returned;
use super::super::layout::{self, element_of};
use super::step::Translator;
use crate::model::{Scalar, Type};
use crate::vector::Vectors;
use crate::vector::plan::{Buffer, Operand, Place};

impl<'c> Translator<'_, '_, 'c, '_> {
    /// Gives an array a buffer of its own with room for more elements. Says whether memory ran out.
    pub(super) fn reserve(&mut self, array: &Place, extra: Operand) -> Val<'c> {
        let (e, (address, ty), extra) = (self.frame.unit, self.locate(array), self.operand(extra));
        let (old, element, is_refused) = (e.load_buffer(address), element_of(&ty), e.variable(e.int(e.integer(1), 0)));
        e.when(e.or(e.not(e.is_unshared(old)), e.is_too_small(element, old, extra)), || {
            let owner = e.reallocate(self.frame.cx, element, old, extra);
            e.set(is_refused, e.is_null(owner));
            e.when(e.not(e.is_null(owner)), || e.store_buffer(address, e.buffer_of(owner, old.length)));
        });
        e.get(is_refused)
    }

    pub(super) fn extend(&mut self, array: &Place, count: Operand) {
        let (e, address) = (self.frame.unit, self.locate(array).0);
        let old = e.load_buffer(address);
        e.store_buffer(address, layout::Buffer { length: e.add(old.length, e.narrow(self.operand(count))), ..old });
    }

    pub(super) fn flush(&mut self, buffer: usize, to: &Place, count: Operand) {
        let (e, (address, element)) = (self.frame.unit, self.locate(to));
        e.copy_values(&element, address, self.buffers[buffer], e.narrow(self.operand(count)));
    }

    pub(super) fn pack(&mut self, buffer: &Buffer, at: Operand, mask: Operand, values: &[Operand]) {
        let (e, scalar, lanes) = (self.frame.unit, self.plan.type_of(values[0]).scalar, self.plan.schedule.lanes);
        let element = Type::Scalar(scalar);
        let start = match buffer {
            Buffer::Own(number) => self.buffers[*number],
            Buffer::Spare(array) => {
                let array = e.load_buffer(self.locate(array).0);
                e.nth(&element, array.data, array.length)
            }
        };
        let (bits, count) = (scalar.bits().max(8), values.len() as u32);
        let as_integers = |&value: &Operand| {
            e.resize(e.cast(Opcode::BitCast, self.lanes(value), e.integer(scalar.bits())), Scalar::U8, bits)
        };
        let (mut to, all) =
            (e.nth(&element, start, self.operand(at)), e.weave(values.iter().map(as_integers).collect()));
        let mask = self.lanes(mask);
        if mask == e.like(mask, 1) {
            return e.store(to, all, Memory::Scalar(scalar));
        }
        // Lanes that are picked by much narrower ones, as positions in a text are, tend to be few.
        let done = e.block();
        if lanes * bits >= 4 * self.vectors().bits() {
            e.when(e.test(EQ, e.bits(mask), 0), || e.jump(done));
        }
        let size = self.packed_lanes(bits).min(1 << (lanes * count).trailing_zeros());
        let marks = e.bits(e.shuffle(mask, mask, (0..lanes * count).map(|it| it / count)));
        for (piece, from) in e.pieces(all, size).into_iter().zip((0..).step_by(size as usize)) {
            let marks = e.resize(e.binary(Opcode::LShr, marks, e.like(marks, from)), Scalar::U64, size);
            e.store(to, self.compress(piece, marks, bits), Memory::Scalar(scalar));
            to = e.nth(&element, to, e.intrinsic("ctpop", &[e.widen(marks)]));
        }
        e.go_on(done);
    }

    /// How many lanes one instruction packs. A table of shuffles has an entry for each mask of up to 8 lanes.
    fn packed_lanes(&self, bits: u32) -> u32 {
        match self.vectors() {
            Vectors::Avx512 => 512 / bits,
            Vectors::Avx2 if bits >= 32 => 256 / bits,
            Vectors::Avx2 | Vectors::Neon32 | Vectors::Neon64 { .. } | Vectors::Wasm => (128 / bits).min(8),
            Vectors::None | Vectors::Loops | Vectors::Sse2 => 1,
        }
    }

    /// The lanes whose bits are set, and then any.
    fn compress(&self, vector: Val<'c>, marks: Val<'c>, bits: u32) -> Val<'c> {
        let (e, lanes) = (self.frame.unit, self.frame.unit.lanes(vector));
        if lanes == 1 {
            return vector;
        } else if self.vectors() == Vectors::Avx512 {
            let (wide, size) = (e.piece(vector, 0, lanes.max(128 / bits)), lanes.max(128 / bits));
            let mask = e.reinterpret(e.resize(marks, Scalar::U64, size), e.vector(e.integer(1), size));
            // Merging into the source avoids a false dependence on the destination.
            return e.piece(e.intrinsic("x86.avx512.mask.compress", &[wide, wide, mask]), 0, lanes);
        }
        let unit = if lanes * bits == 256 { 32 } else { 8 };
        let parts = lanes * bits / unit;
        let row = |marks: u32| {
            let kept = (0..parts).filter(|part| marks >> (part * unit / bits) & 1 == 1);
            kept.chain(std::iter::repeat(0)).take(parts as usize).map(|part| part as u8).collect::<Vec<_>>()
        };
        let table = e.global(e.context.const_string(&(0..1 << lanes).flat_map(row).collect::<Vec<_>>(), false).into());
        let ty = e.vector(e.integer(8), parts);
        let picks = e.load(ty, e.offset(ty, table, e.widen(marks)), Memory::Mixed(Scalar::U8));
        let source = e.regroup(vector, bits, unit);
        let packed = if unit == 32 {
            returned(e.call_intrinsic("x86.avx2.permd", &[], &[source, e.resize(picks, Scalar::U8, 32)]))
        } else {
            self.pick_bytes(source, picks)
        };
        e.regroup(packed, unit, bits)
    }
}
