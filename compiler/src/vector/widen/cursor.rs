//! Filters. Each vector packs the lanes that it keeps into a buffer, and the block's end puts those in place.

use super::operation::Flag;
use super::writer::integer;
use super::{Carry, Widener};
use crate::model::Scalar::{I64, U8, U64};
use crate::model::{Comparison, Op};
use crate::vector::kernel::{Cursor, Item, Kind, UNIFORM};
use crate::vector::plan::*;

pub(super) struct Filter<'a> {
    index: usize,
    cursor: &'a Cursor,
    start: Operand,
    /// For each output.
    buffers: Vec<Buffer>,
    /// How often the cursor may advance.
    room: Operand,
    /// How often it has, and how many iterations' stores still stand.
    kept: VariableId,
    written: VariableId,
    /// The same after the vector that is being computed.
    next: Vec<Operand>,
}

impl<'a> Filter<'a> {
    pub(super) fn guard(this: &mut Widener<'a>, index: usize) -> Self {
        let (kernel, cursor) = (this.nodes.kernel, &this.nodes.kernel.cursors[index]);
        let (start, mut buffers) = (this.before(cursor.start), Vec::new());
        let room = Self::room(this, cursor, start);
        if let Kind::Length(array) = &kernel[cursor.start].kind {
            // A vector may write all its lanes, however few it keeps.
            let (array, count) = (this.place(array), this.count(Input::Count));
            let count = this.out.resize(count, I64);
            let most = this.out.with(Op::WrappingAdd, count, this.schedule.lanes.into());
            let most = this.out.with(Op::WrappingMultiply, most, cursor.step);
            this.out.guard(Test::Reserve(array.clone(), most), Subject::Room(index));
            buffers.push(Buffer::Spare(array));
        } else {
            for output in &cursor.outputs {
                let elements = (this.schedule.max_block + this.schedule.lanes) * output.cells.len() as u32;
                buffers.push(Buffer::Own(this.buffers.len()));
                this.buffers.push((kernel[output.cells[0].1].ty, elements));
            }
        }
        let [kept, written] = [(); 2].map(|()| this.accumulator(this.out.ty(I64, false), integer(I64, 0)));
        Self { index, cursor, start, buffers, room, kept, written, next: Vec::new() }
    }

    /// How often the cursor can advance before an index that follows it is out of bounds, or a sum with it overflows.
    fn room(this: &mut Widener, cursor: &Cursor, start: Operand) -> Operand {
        let kernel = this.nodes.kernel;
        // Each limit, a value that guards have seen to be within it, its growth, and whether it may pass the limit at the end.
        let mut limits =
            vec![(integer(I64, this.out.scalar(start).greatest().min(i64::MAX.into())), start, cursor.step, 0)];
        for item in &kernel.body {
            if let Item::InBounds(index, length) = *item
                && cursor.growth(&kernel[length]) == 0
            {
                limits.push((this.nodes.get(length), this.nodes.get(index), cursor.growth(&kernel[index]), 1));
            } else if let Item::Node(id) = *item
                && kernel[id].is_checked
                && kernel[id].shape == UNIFORM
            {
                let greatest = integer(I64, kernel[id].ty.greatest().min(i64::MAX.into()));
                limits.push((greatest, this.nodes.get(id), cursor.growth(&kernel[id]), 0));
            }
        }
        let out = &mut this.out;
        let mut room = |(limit, value, growth, may_pass): (_, Operand, i128, i128)| {
            let value = out.op(Op::Saturate(I64), &[value]);
            let distance = out.op(Op::SaturatingSubtract, &[limit, value]);
            let distance = out.with(Op::SaturatingAdd, distance, may_pass * (growth - 1));
            out.with(Op::Divide, distance, growth.min(i64::MAX.into()))
        };
        let rooms: Vec<_> = limits.into_iter().filter(|&(.., growth, _)| growth > 0).map(&mut room).collect();
        rooms.into_iter().reduce(|a, b| out.op(Op::Min, &[a, b])).expect("the cursor's type is a limit")
    }

    /// The lanes whose stores stand at the end of a vector. One that is not kept is overwritten by the next.
    fn mask(&self, this: &mut Widener, is_always: bool) -> Operand {
        let kept = this.active_within(self.cursor.mask);
        if !is_always {
            return kept;
        }
        let numbers = this.counting(integer(U8, 0), U8);
        let is_last = this.out.is(numbers, Comparison::Equal, i128::from(this.schedule.lanes) - 1);
        this.out.op(Op::Or, &[kept, is_last])
    }
}

impl Carry for Filter<'_> {
    fn compute(&mut self, this: &mut Widener) {
        let (so_far, has_always) = (this.out.get(self.kept), self.cursor.outputs.iter().any(|output| output.is_always));
        let mut after = |is_always| {
            let mask = self.mask(this, is_always);
            let bits = this.out.define(U64, false, Expr::Bits { mask, is_reversed: false });
            let count = this.out.op(Op::CountOnes, &[bits]);
            this.out.op(Op::WrappingAdd, &[so_far, count])
        };
        self.next = vec![after(false), after(has_always)];
        // An iteration that keeps nothing may still test an index that follows the cursor.
        let is_full = this.out.op(Op::Compare(Comparison::GreaterOrEqual), &[self.next[0], self.room]);
        let lanes = this.out.broadcast(is_full);
        this.raise(Flag { lanes, bits: None }, Subject::Room(self.index));
    }

    fn commit(&mut self, this: &mut Widener) {
        let (kernel, so_far) = (this.nodes.kernel, this.out.get(self.kept));
        for (output, buffer) in self.cursor.outputs.iter().zip(&self.buffers) {
            let values = output.cells.iter().map(|&(_, value)| this.vector(value, kernel[value].ty)).collect();
            let (mask, at) = (
                self.mask(this, output.is_always),
                this.out.with(Op::WrappingMultiply, so_far, output.cells.len() as i128),
            );
            this.out.steps.push(Step::Pack { buffer: buffer.clone(), at, mask, values });
        }
        this.out.steps.extend([Step::Set(self.kept, self.next[0]), Step::Set(self.written, self.next[1])]);
    }

    fn finish(&mut self, this: &mut Widener) {
        let [kept, written] = [self.kept, self.written].map(|variable| this.out.get(variable));
        for (output, buffer) in self.cursor.outputs.iter().zip(&self.buffers) {
            let iterations = if output.is_always { written } else { kept };
            let count = this.out.with(Op::WrappingMultiply, iterations, output.cells.len() as i128);
            this.out.steps.push(match buffer {
                Buffer::Spare(array) => Step::Extend(array.clone(), count),
                Buffer::Own(number) => Step::Flush(*number, this.place(&output.cells[0].0), count),
            });
        }
        if matches!(self.buffers[0], Buffer::Own(_)) {
            let moved = this.out.with(Op::WrappingMultiply, kept, self.cursor.step);
            let moved = this.out.resize(moved, this.out.scalar(self.start));
            let end = this.out.op(Op::WrappingAdd, &[self.start, moved]);
            this.assign(self.cursor.start, end);
        }
    }
}
