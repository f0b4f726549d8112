//! Lookups in a table that is kept in registers. Wider entries are looked up one byte at a time.

use inkwell::IntPredicate::{SLT, ULT};

use super::super::emit::{Memory, Opcode, Val};
use super::super::flow::returned;
use super::step::Translator;
use crate::model::{Scalar, Type};
use crate::vector::Vectors;
use crate::vector::plan::{Operand, Place};

impl<'c> Translator<'_, '_, 'c, '_> {
    /// The first elements of an array. One that is too short is read from a longer copy.
    pub(super) fn table(&mut self, array: &Place, scalar: Scalar, entries: u32) -> Val<'c> {
        let (e, (address, ty)) = (self.frame.unit, self.locate(array));
        let (elements, element) = (e.elements(&ty, address), Type::Scalar(scalar));
        let (whole, data) = (e.vector(e.layout(&element), entries), e.variable(elements.data));
        e.when_rare(e.test(ULT, elements.length, entries.into()), || {
            let copy = e.slot(whole);
            e.zero_values(&element, copy, e.size(entries.into()));
            e.copy_values(&element, copy, elements.data, elements.length);
            e.set(data, copy);
        });
        let table = e.load(whole, e.get(data), Memory::Mixed(scalar));
        if scalar == Scalar::Bool { e.resize(table, scalar, 1) } else { table }
    }

    pub(super) fn permute(&self, table: Operand, index: Operand) -> Val<'c> {
        let (e, scalar, index) = (self.frame.unit, self.plan.type_of(table).scalar, self.lanes(index));
        let size = scalar.bytes() as u32;
        let numbers =
            e.resize(e.cast(Opcode::BitCast, self.operand(table), e.integer(scalar.bits())), Scalar::U8, 8 * size);
        let plane = |byte: u32| {
            let bytes = e.resize(e.binary(Opcode::LShr, numbers, e.like(numbers, (8 * byte).into())), Scalar::U8, 8);
            self.pick_bytes(bytes, index)
        };
        let found = e.regroup(e.weave((0..size).map(plane).collect()), 8, 8 * size);
        e.cast(Opcode::BitCast, e.resize(found, Scalar::U8, scalar.bits()), e.scalar(scalar))
    }

    pub(super) fn pick_bytes(&self, table: Val<'c>, index: Val<'c>) -> Val<'c> {
        let e = self.frame.unit;
        // These give zero for an index beyond their part of the table.
        let in_parts = |register: u32, most: u32, pick: &dyn Fn(&[Val<'c>], Val<'c>) -> Val<'c>| {
            let registers = e.pieces(table, register);
            e.by_register(&[index], register, |index| {
                let part = |(number, part): (u32, _)| {
                    pick(part, e.sub(index[0], e.like(index[0], (number * most * register).into())))
                };
                (0..).zip(registers.chunks(most as usize)).map(part).reduce(|a, b| e.or(a, b)).expect("it has entries")
            })
        };
        match self.vectors() {
            Vectors::Avx2 => self.pick_with_avx2(table, index),
            Vectors::Avx512 => e.by_register(&[index], 64, |index| {
                let pair = |low, high| e.instruction("x86.avx512.vpermi2var.qi.512", &[low, index[0], high]);
                match e.pieces(table, 64)[..] {
                    [only] => e.instruction("x86.avx512.permvar.qi.512", &[only, index[0]]),
                    [a, b] => pair(a, b),
                    ref all => {
                        e.select(e.test(SLT, index[0], 0), pair(all[2], all[all.len() - 1]), pair(all[0], all[1]))
                    }
                }
            }),
            Vectors::Neon64 { .. } => in_parts(16, 4, &|part, index| {
                let name = format!("aarch64.neon.tbl{}", part.len());
                returned(e.call_intrinsic(&name, &[index.get_type()], &[part, &[index]].concat()))
            }),
            Vectors::Neon32 => in_parts(8, 4, &|part, index| {
                e.instruction(&format!("arm.neon.vtbl{}", part.len()), &[part, &[index]].concat())
            }),
            Vectors::Wasm => in_parts(16, 1, &|part, index| e.instruction("wasm.swizzle", &[part[0], index])),
            Vectors::None | Vectors::Loops | Vectors::Sse2 => unreachable!("no plan permutes without shuffles"),
        }
    }

    /// `pshufb` looks at an index's low four bits, and gives zero if it is negative. So each part of 16 entries is held as
    /// its difference from the part before, and is asked by an index that is negative in the lanes that lie before it.
    fn pick_with_avx2(&self, table: Val<'c>, index: Val<'c>) -> Val<'c> {
        let (e, parts) = (self.frame.unit, self.frame.unit.pieces(table, 16));
        let (size, name) = if e.lanes(index) > 16 { (32, "x86.avx2.pshuf.b") } else { (16, "x86.ssse3.pshuf.b.128") };
        e.by_register(&[index], size, |index| {
            let mut found = e.like(index[0], 0);
            for (number, &part) in parts.iter().enumerate() {
                let change = if number % 8 == 0 { part } else { e.xor(part, parts[number - 1]) };
                if change != change.get_type().const_zero() {
                    let half = e.xor(index[0], e.like(index[0], if number < 8 { 0 } else { 128 }));
                    let before = e.like(half, number as i128 % 8 * 16);
                    let picks =
                        if parts.len() > 8 { e.intrinsic("ssub.sat", &[half, before]) } else { e.sub(half, before) };
                    found = e.xor(found, e.instruction(name, &[e.piece(change, 0, size), picks]));
                }
            }
            found
        })
    }
}
