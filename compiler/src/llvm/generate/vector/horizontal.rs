//! The operations that combine lanes with one another.

use inkwell::FloatPredicate::{OGT, OLT};

use super::super::arithmetic::sign;
use super::super::emit::{Opcode, Val};
use super::super::flow::returned;
use super::step::Translator;
use crate::model::{Op, Scalar};
use crate::vector::Vectors;
use crate::vector::kernel::identity;
use crate::vector::plan::{Operand, ValueType};

impl<'c> Translator<'_, '_, 'c, '_> {
    pub(super) fn reduce(&self, op: Op, ty: Scalar, vector: Val<'c>) -> Val<'c> {
        let prefix = if matches!(op, Op::Min | Op::Max) { sign(ty).to_string() } else { String::new() };
        let name = if op == Op::WrappingAdd { "add".to_owned() } else { format!("{prefix}{op:?}").to_lowercase() };
        let e = self.frame.unit;
        if e.lanes(vector) == 1 { vector } else { e.intrinsic(&format!("vector.reduce.{name}"), &[vector]) }
    }

    pub(super) fn best(&self, op: Op, mut vector: Val<'c>) -> Val<'c> {
        let e = self.frame.unit;
        let better =
            |[a, b]: [Val<'c>; 2]| e.select(e.compare_floats(if op == Op::Max { OGT } else { OLT }, a, b), a, b);
        while e.lanes(vector) > 2 {
            let half = e.lanes(vector) / 2;
            vector = better([0, half].map(|from| e.piece(vector, from, half)));
        }
        if e.lanes(vector) == 1 { vector } else { better([0, 1].map(|lane| e.lane(vector, lane))) }
    }

    /// Shifts are cheap only within 128 bits. Beyond those, each upper half takes in the last lane of the half below it.
    pub(super) fn scan(&self, op: Op, ty: Scalar, steps: Val<'c>) -> Val<'c> {
        let (e, lanes, part) = (self.frame.unit, self.plan.schedule.lanes, 128 / ty.bits().max(8));
        let nothing = e.splat(e.number(identity(op, ty)), lanes);
        (0..lanes.ilog2()).fold(steps, |sums, level| {
            let distance = 1 << level;
            let earlier = |lane: u32| match distance < part {
                true if lane % part >= distance => lane - distance,
                false if lane & distance != 0 => lane / distance * distance - 1,
                true | false => lanes + lane,
            };
            self.frame.arithmetic().plain(op, ty, &[sums, e.shuffle(sums, nothing, (0..lanes).map(earlier))])
        })
    }

    pub(super) fn pairs(&self, vector: Operand) -> Val<'c> {
        let (e, ty, lanes) = (self.frame.unit, self.plan.type_of(vector).scalar, self.operand(vector));
        let name = match self.vectors() {
            Vectors::Neon64 { .. } => format!("aarch64.neon.{}addlp", sign(ty)),
            Vectors::Neon32 => format!("arm.neon.vpaddl{}", sign(ty)),
            Vectors::None | Vectors::Loops | Vectors::Sse2 | Vectors::Avx2 | Vectors::Avx512 | Vectors::Wasm => {
                assert!(!ty.is_signed(), "only NEON adds signed pairs");
                let both = e.regroup(lanes, ty.bits(), 2 * ty.bits());
                return e.add(
                    e.and(both, e.like(both, ty.greatest())),
                    e.binary(Opcode::LShr, both, e.like(both, ty.bits().into())),
                );
            }
        };
        let wide = e.vector(e.integer(2 * ty.bits()), 64 / ty.bits());
        e.by_register(&[lanes], 128 / ty.bits(), |it| returned(e.call_intrinsic(&name, &[wide, it[0].get_type()], it)))
    }

    /// The bits of the register for an instruction on these lanes.
    fn register_for(&self, vector: Operand) -> u32 {
        let ty = self.plan.type_of(vector);
        (ty.scalar.bits() * ty.lanes.unwrap_or(1)).clamp(128, self.vectors().bits())
    }

    pub(super) fn distances(&self, a: Operand, b: Operand) -> Val<'c> {
        let (e, bits) = (self.frame.unit, self.register_for(a));
        let name = ["x86.sse2.psad.bw", "x86.avx2.psad.bw", "x86.avx512.psad.bw.512"][bits as usize / 256];
        e.by_register(&[self.operand(a), self.operand(b)], bits / 8, |it| e.instruction(name, it))
    }

    pub(super) fn dot(&self, a: Operand, b: Operand, result: ValueType) -> Val<'c> {
        let (e, ty, bits) = (self.frame.unit, self.plan.type_of(a).scalar, self.register_for(a));
        let (zeros, width) = (e.int(e.vector(e.integer(32), bits / 32), 0), bits as usize / 256);
        e.by_register(&[self.operand(a), self.operand(b)], bits / ty.bits(), |it| {
            match (self.vectors(), ty, result.scalar) {
                (Vectors::Wasm, ..) => e.instruction("wasm.dot", it),
                (Vectors::Neon64 { .. }, ..) => {
                    let name = format!("aarch64.neon.{}dot", sign(ty));
                    returned(e.call_intrinsic(&name, &[zeros.get_type(), it[0].get_type()], &[zeros, it[0], it[1]]))
                }
                (_, Scalar::I16, _) => {
                    e.instruction(["x86.sse2.pmadd.wd", "x86.avx2.pmadd.wd", "x86.avx512.pmaddw.d.512"][width], it)
                }
                (.., Scalar::I16) => e.instruction(["x86.ssse3.pmadd.ub.sw.128", "x86.avx2.pmadd.ub.sw"][width], it),
                _ => e.instruction(&format!("x86.avx512.vpdpbusd.{bits}"), &[zeros, it[0], it[1]]),
            }
        })
    }

    pub(super) fn rounded_product(&self, a: Operand, b: Operand) -> Val<'c> {
        let (e, sides) = (self.frame.unit, [a, b].map(|side| self.lanes(side)));
        let bits = (16 * self.plan.schedule.lanes).clamp(128, self.vectors().bits());
        e.by_register(&sides, bits / 16, |it| match self.vectors() {
            Vectors::Neon64 { .. } => e.intrinsic("aarch64.neon.sqrdmulh", it),
            Vectors::Neon32 => e.intrinsic("arm.neon.vqrdmulh", it),
            Vectors::Wasm => e.instruction("wasm.q15mulr.sat.signed", it),
            Vectors::Avx2 | Vectors::Avx512 => {
                let names = ["x86.ssse3.pmul.hr.sw.128", "x86.avx2.pmul.hr.sw", "x86.avx512.pmul.hr.sw.512"];
                e.instruction(names[bits as usize / 256], it)
            }
            Vectors::None | Vectors::Loops | Vectors::Sse2 => unreachable!("it has no such instruction"),
        })
    }
}
