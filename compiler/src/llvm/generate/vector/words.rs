//! Loads and stores whole [numbers in arrays of bytes](crate::vector::words). Every target of this back end is little-endian.

use super::step::Translator;
use crate::model::Scalar;
use crate::vector::plan::{Operand, Place, ValueId, Window};
use crate::vector::words::{Byte, Stored};

impl Translator<'_, '_, '_, '_> {
    pub(super) fn load_word(&mut self, value: ValueId) -> Option<()> {
        let word = self.words.loaded(value)?;
        let lanes = self.load(&word.window, word.place, word.offset, Scalar::U8);
        let lanes = if word.is_big_endian { self.frame.unit.intrinsic("bswap", &[lanes]) } else { lanes };
        self.current.values[value.0] = Some(lanes);
        Some(())
    }

    pub(super) fn store_words(&mut self, window: &Window, stored: &[(Place, Operand)]) -> Option<()> {
        let (e, (words, runs)) = (self.frame.unit, self.words.stored(window, stored)?);
        let (size, lanes) = (words.scalar.bytes() as u32, self.plan.schedule.lanes);
        let word = |Stored { source, bytes }: &Stored| {
            let own = e.regroup(e.resize(self.lanes(Operand::Value(*source)), Scalar::U64, 8 * size), 8 * size, 8);
            let byte = |at: u32| bytes[(at % size) as usize];
            let known = |at| e.int(e.integer(8), if let Byte::Known(known) = byte(at) { known.into() } else { 0 });
            let pick =
                |at| if let Byte::Of(_, number) = byte(at) { at / size * size + number } else { lanes * size + at };
            let constants = e.constant_vector(&Vec::from_iter((0..lanes * size).map(known)));
            e.regroup(e.shuffle(own, constants, (0..lanes * size).map(pick)), 8, 8 * size)
        };
        let values: Vec<_> = runs.iter().map(word).collect();
        self.store_lanes(&words, &stored[0].0, &values, window.scalar);
        Some(())
    }
}
