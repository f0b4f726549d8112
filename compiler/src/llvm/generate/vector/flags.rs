//! Merges a vector's flags, so that one branch tests them all.

use inkwell::IntPredicate::{EQ, NE};
use inkwell::basic_block::BasicBlock;

use super::super::emit::{Val, Variable};
use super::super::flow::returned;
use super::step::Translator;

/// Lanes that are raised by being true, or by having one of some bits set.
#[derive(Clone, Copy)]
pub(super) struct Flag<'c> {
    pub lanes: Val<'c>,
    pub bits: Option<Val<'c>>,
}

/// The flags so far. Those of one width and the same bits share a variable.
pub(super) struct Merged<'c> {
    flags: Vec<(Flag<'c>, Variable<'c>)>,
    start: BasicBlock<'c>,
}

impl<'c> Merged<'c> {
    /// `start` is a block that is still open, and comes before all the flags.
    pub(super) fn cleared_in(start: BasicBlock<'c>) -> Self {
        Self { flags: Vec::new(), start }
    }
}

impl<'c> Translator<'_, '_, 'c, '_> {
    pub(super) fn raise(&mut self, flag: Flag<'c>) {
        let (e, merged) = (self.frame.unit, &mut self.flags);
        if self.plan.schedule.lanes == 1 {
            return self.escape_on(&[flag]);
        }
        let is_alike =
            |(known, _): &&(Flag<'c>, _)| known.bits == flag.bits && known.lanes.get_type() == flag.lanes.get_type();
        let variable = merged.flags.iter().find(is_alike).map(|&(_, variable)| variable).unwrap_or_else(|| {
            let here = e.current();
            e.enter(merged.start);
            let variable = e.variable(flag.lanes.get_type().const_zero());
            e.enter(here);
            merged.flags.push((flag, variable));
            variable
        });
        e.set(variable, e.or(e.get(variable), flag.lanes));
    }

    pub(super) fn test_flags(&self) {
        let latest = |&(flag, variable): &(Flag<'c>, _)| Flag { lanes: self.frame.unit.get(variable), ..flag };
        self.escape_on(&self.flags.flags.iter().map(latest).collect::<Vec<_>>());
    }

    /// The active lanes in which any flag is raised.
    pub(super) fn raised_lanes(&self) -> Val<'c> {
        let (e, count) = (self.frame.unit, self.plan.schedule.lanes);
        let raised = self.flags.flags.iter().map(|&(Flag { bits, .. }, lanes)| {
            bits.map_or(e.get(lanes), |bits| e.test(NE, e.and(e.get(lanes), e.splat(bits, count)), 0))
        });
        let any = raised.fold(e.int(e.vector(e.integer(1), count), 0), |a, b| e.or(a, b));
        self.inputs.active.map_or(any, |active| e.and(active, any))
    }

    /// Leaves the vector if a flag is raised in any active lane.
    fn escape_on(&self, flags: &[Flag<'c>]) {
        let (e, vector_bits) = (self.frame.unit, self.vectors().bits());
        let (mut tests, mut registers) = (Vec::new(), Vec::new());
        for &Flag { mut lanes, bits } in flags {
            if let Some(active) = self.inputs.active {
                lanes = e.select(active, lanes, lanes.get_type().const_zero());
            }
            if let Some(bits) = bits {
                let width = bits.get_type().into_int_type().get_bit_width();
                while e.lanes(lanes) % 4 == 0 && e.lanes(lanes) * width > vector_bits {
                    let half = e.lanes(lanes) / 2;
                    lanes = e.or(e.shuffle(lanes, lanes, 0..half), e.shuffle(lanes, lanes, half..2 * half));
                }
                let bits = e.splat(bits, e.lanes(lanes));
                if vector_bits == 256 && e.lanes(lanes) * width == 256 {
                    registers.push([lanes, bits].map(|side| e.reinterpret(side, e.vector(e.integer(64), 4))));
                    continue;
                }
                lanes = e.test(NE, e.and(lanes, bits), 0);
            }
            tests.push(if e.lanes(lanes) == 1 { lanes } else { e.intrinsic("vector.reduce.or", &[lanes]) });
        }
        // Left to itself, LLVM makes each an unsigned comparison, which AVX2 lacks. One `ptest` serves them all.
        let merge =
            |[a, a_bits]: [Val<'c>; 2], [b, b_bits]: [Val<'c>; 2]| [e.or(e.and(a, a_bits), e.and(b, b_bits)); 2];
        let ptest = |sides: [Val<'c>; 2]| e.test(EQ, returned(e.call_intrinsic("x86.avx.ptestz.256", &[], &sides)), 0);
        tests.extend(registers.into_iter().reduce(merge).map(ptest));
        if let Some(is_raised) = tests.into_iter().reduce(|a, b| e.or(a, b)) {
            e.escape_if(is_raised, self.escape);
        }
    }
}
