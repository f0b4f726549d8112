//! Cuts vectors into the registers that one processor's intrinsics take, and joins the results.

use inkwell::intrinsics::Intrinsic;

use super::super::emit::{Emitter, Val};
use super::super::flow::returned;

impl<'c> Emitter<'c> {
    /// `count` lanes from `from` on. Past the vector's end they start again.
    pub(super) fn piece(&self, vector: Val<'c>, from: u32, count: u32) -> Val<'c> {
        let lanes = self.lanes(vector);
        if (from, count) == (0, lanes) {
            vector
        } else if count == 1 {
            self.lane(vector, from)
        } else {
            self.shuffle(vector, vector, (from..from + count).map(|it| it % lanes))
        }
    }

    pub(super) fn pieces(&self, vector: Val<'c>, size: u32) -> Vec<Val<'c>> {
        (0..self.lanes(vector)).step_by(size as usize).map(|from| self.piece(vector, from, size)).collect()
    }

    /// Equal vectors, one after another. If their number is no power of two, some more lanes follow.
    pub(super) fn concatenate(&self, mut parts: Vec<Val<'c>>) -> Val<'c> {
        while parts.len() > 1 {
            let join = |pair: &[Val<'c>]| self.shuffle(pair[0], pair[pair.len() - 1], 0..2 * self.lanes(pair[0]));
            parts = parts.chunks(2).map(join).collect();
        }
        parts[0]
    }

    /// The first lane of each vector, then the second of each, and so on.
    pub(super) fn weave(&self, mut parts: Vec<Val<'c>>) -> Val<'c> {
        let (count, lanes) = (parts.len() as u32, self.lanes(parts[0]));
        if count == 1 {
            return parts[0];
        }
        // LLVM knows this form, with two operands, as an interleaved store.
        let second = parts.split_off(count.next_power_of_two() as usize / 2);
        let (first, second) = (self.concatenate(parts), self.concatenate(second));
        self.shuffle(
            first,
            self.piece(second, 0, self.lanes(first)),
            (0..count * lanes).map(|it| it % count * lanes + it / count),
        )
    }

    /// Applies an instruction on `size` lanes to vectors of any length.
    pub(super) fn by_register(
        &self,
        operands: &[Val<'c>],
        size: u32,
        apply: impl Fn(&[Val<'c>]) -> Val<'c>,
    ) -> Val<'c> {
        let lanes = self.lanes(operands[0]);
        let at = |from| apply(&operands.iter().map(|&it| self.piece(it, from, size)).collect::<Vec<_>>());
        let results: Vec<_> = (0..lanes).step_by(size as usize).map(at).collect();
        let wanted = (lanes * self.lanes(results[0])).div_ceil(size);
        self.piece(self.concatenate(results), 0, wanted)
    }

    /// An intrinsic that is not overloaded. The types that some take for the same bits differ between versions of LLVM.
    pub(super) fn instruction(&self, name: &str, operands: &[Val<'c>]) -> Val<'c> {
        let found = Intrinsic::find(&format!("llvm.{name}")).and_then(|it| it.get_declaration(&self.module, &[]));
        let function = found.unwrap_or_else(|| unreachable!("LLVM has no intrinsic {name}"));
        let typed =
            operands.iter().zip(function.get_params()).map(|(&it, wanted)| self.reinterpret(it, wanted.get_type()));
        returned(self.call(function, &typed.collect::<Vec<_>>()))
    }

    /// The same bits, in integer lanes of this width.
    pub(super) fn regroup(&self, vector: Val<'c>, from: u32, to: u32) -> Val<'c> {
        self.reinterpret(vector, self.vector(self.integer(to), self.lanes(vector) * from / to))
    }

    /// A bit for each lane of a vector of bools.
    pub(super) fn bits(&self, mask: Val<'c>) -> Val<'c> {
        self.reinterpret(mask, self.integer(self.lanes(mask)))
    }
}
