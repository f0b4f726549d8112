//! Checksums. A block sums its terms, and for a second sum also weights each by how many iterations come after it.

use super::sum::{Addend, Ranged, Sum};
use super::writer::integer;
use super::{Carry, Widener};
use crate::model::Scalar::{U8, U64};
use crate::model::{Comparison, Op};
use crate::passes::interval::Interval;
use crate::vector::kernel::{Accumulated, Checksum, Reduce};
use crate::vector::plan::*;

/// A checked sum may start with no more than this, so that what a block makes of it fits 64 bits.
const GREATEST_START: [i128; 2] = [1 << 48, 1 << 62];

pub(super) struct Summer<'a> {
    checksum: &'a Checksum,
    /// Each sum's value before the block, as a `u64`.
    before: Vec<Operand>,
    terms: Option<Sum>,
    /// The sum of the terms' sum after each vector, and the sum of each term times its lane's number.
    weighted: Option<[Sum; 2]>,
}

impl<'a> Summer<'a> {
    /// Guards that each sum starts within its modulus, or cannot overflow in a block of the greatest terms.
    pub(super) fn guard(this: &mut Widener<'a>, index: usize) -> Self {
        let (kernel, checksum) = (this.nodes.kernel, &this.nodes.kernel.checksums[index]);
        let (subject, mut before) = (Subject::Checksum(index), Vec::new());
        for (sum, greatest) in checksum.sums().zip(GREATEST_START) {
            let (value, ty) = (this.before(sum.before), kernel[sum.before].ty);
            if sum.reduce != Reduce::Wrap {
                let most = sum.reduce.modulus().map_or(greatest, |modulus| modulus - 1).min(ty.greatest());
                this.out.guard(Test::Within(value, Interval::new(0, most)), subject);
            }
            before.push(this.out.resize(value, U64));
        }
        let this_one = Self { checksum, before, terms: None, weighted: None };
        let (count, most) = (this.count(Input::Count), kernel[checksum.term].range.greatest);
        let count = this.out.resize(count, U64);
        let (terms, next) =
            (this.out.with(Op::WrappingMultiply, count, most), this.out.with(Op::WrappingAdd, count, 1));
        let twice = this.out.op(Op::WrappingMultiply, &[terms, next]);
        let weighted = this.out.with(Op::ShiftRight, twice, 1);
        let reaches = this_one.after(this, count, terms, weighted);
        for (position, (sum, reach)) in checksum.sums().zip(&reaches).enumerate() {
            // A second sum with a modulus adds the first whole, before it is reduced.
            let reach = match sum.reduce {
                Reduce::Fail => *reach,
                Reduce::Remainder(modulus) if position == 1 && checksum.first.reduce == Reduce::Fail => {
                    this.out.with(Op::WrappingAdd, reaches[0], modulus)
                }
                Reduce::Wrap | Reduce::Remainder(_) | Reduce::Subtract(_) => continue,
            };
            let limit = integer(U64, kernel[sum.before].ty.greatest());
            this.out.guard(Test::Compare(Comparison::LessOrEqual, reach, limit), subject);
        }
        this_one
    }

    /// The sums after `count` iterations, before they are reduced. `weighted` is the sum of the terms' running sums.
    fn after(&self, this: &mut Widener, count: Operand, terms: Operand, weighted: Operand) -> Vec<Operand> {
        let out = &mut this.out;
        let second = self.before.get(1).map(|&second| {
            let starts = out.op(Op::WrappingMultiply, &[count, self.before[0]]);
            [starts, weighted].into_iter().fold(second, |sum, part| out.op(Op::WrappingAdd, &[sum, part]))
        });
        [out.op(Op::WrappingAdd, &[self.before[0], terms])].into_iter().chain(second).collect()
    }
}

impl Carry for Summer<'_> {
    fn commit(&mut self, this: &mut Widener) {
        let active = Vec::from_iter(this.active());
        let term = this.ranged(self.checksum.term, &active);
        let terms = Sum::add(this, Addend::Lanes(term), U64);
        if self.checksum.second.is_some() {
            // A shifted vector's lanes count from where a whole one would have started.
            let (last, position) = (i128::from(this.schedule.lanes) - 1, this.count(Input::Position));
            let shift = this.out.with(Op::And, position, last);
            let lanes = this.counting(shift, U8);
            let lanes = Ranged { lanes: this.out.with(Op::And, lanes, last), range: Interval::new(0, last) };
            self.weighted = Some([terms.add_to_another(this), Sum::add(this, Addend::Product(term, lanes), U64)]);
        }
        self.terms = Some(terms);
    }

    fn finish(&mut self, this: &mut Widener) {
        let (terms, done) = (self.terms.as_ref().expect("a vector was committed").total(this), this.count(Input::Done));
        let (done, mut weighted) = (this.out.resize(done, U64), terms);
        if let Some([by_vector, by_lane]) = &self.weighted {
            // A term in lane `l` of vector `v` of `V` is in `done - v * lanes - l` running sums, and `by_vector` has it `V - v` times.
            let (by_vector, by_lane, vectors) = (by_vector.total(this), by_lane.total(this), this.vectors_done());
            let (out, lanes) = (&mut this.out, i128::from(this.schedule.lanes));
            let all_lanes = out.with(Op::WrappingMultiply, vectors, lanes);
            let unused = out.op(Op::WrappingSubtract, &[all_lanes, done]);
            let unused = out.with(Op::WrappingAdd, unused, (!self.checksum.adds_new).into());
            let parts = [out.op(Op::WrappingMultiply, &[unused, terms]), by_lane];
            let whole = out.with(Op::WrappingMultiply, by_vector, lanes);
            weighted = parts.into_iter().fold(whole, |rest, part| out.op(Op::WrappingSubtract, &[rest, part]));
        }
        for (Accumulated { before, reduce, .. }, value) in
            self.checksum.sums().zip(self.after(this, done, terms, weighted))
        {
            let reduced = reduce.modulus().map_or(value, |modulus| this.out.with(Op::Remainder, value, modulus));
            let value = this.out.resize(reduced, this.nodes.kernel[*before].ty);
            this.assign(*before, value);
        }
    }
}
