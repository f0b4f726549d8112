//! Translates a loop's [`Plan`], and drives it: blocks of vectors alternate with the plain loop.
//!
//! Nothing here decides what is safe, or how wide a vector is. The plan says.

mod access;
mod block;
mod expression;
mod filter;
mod flags;
mod gather;
mod horizontal;
mod interleave;
mod masks;
mod registers;
mod step;
mod table;
mod words;

use inkwell::IntPredicate::{EQ, UGE, ULT};

use self::step::Translator;
use super::emit::{Opcode, Val};
use super::frame::Frame;
use crate::ir::LocalId;
use crate::model::{Comparison, Scalar};
use crate::vector::plan::Plan;

/// The most iterations that the plain loop does before a block is tried again.
const LONGEST_PAUSE: i128 = 1 << 16;
/// Blocks shrink to this when a sum's terms prove too large for a longer one.
const SHORTEST_BLOCK: i128 = 64;

/// Writes the plain loop between two values of the counter.
type PlainLoop<'a, 'u, 'c, 'p> = &'a mut dyn FnMut(&mut Frame<'u, 'c, 'p>, Val<'c>, Val<'c>);

impl<'u, 'c, 'p> Frame<'u, 'c, 'p> {
    /// Alternates between blocks and pauses in the plain loop, which grow while blocks keep failing.
    pub(super) fn drive(
        &mut self,
        plan: &Plan,
        counter: LocalId,
        [from, to]: [Val<'c>; 2],
        plain: PlainLoop<'_, 'u, 'c, 'p>,
    ) {
        let (e, schedule, ty) = (self.unit, plan.schedule, self.function.scalar(counter));
        if schedule.is_whole_loop {
            let (slow, done, word) = (e.block(), e.block(), e.integer(self.arithmetic().processor.unit.word_bits));
            self.assign(counter, from);
            Translator::new(self, plan, slow).whole_loop(word);
            e.jump(done);
            e.enter(slow);
            plain(self, from, to);
            return e.go_on(done);
        }
        let (low, high) = if schedule.step > 0 { (from, to) } else { (to, from) };
        // Counts of iterations fit a word. Where the loop's own does not, it is not run by blocks at all.
        let word_bits = self.arithmetic().processor.unit.word_bits;
        let word = |value| e.resize(value, Scalar::U64, word_bits);
        let number = |value: i128| word(e.i64(value));
        let (least, greatest) = (|a, b| e.intrinsic("umin", &[a, b]), |a, b| e.intrinsic("umax", &[a, b]));
        // The driver counts the loop's own iterations, of which the plan's stand for a group each.
        let (group, step) = (number(schedule.group.into()), schedule.step / i128::from(schedule.group));
        let (min_groups, min_block) =
            (number(schedule.min_block.into()), number((schedule.min_block * schedule.group).into()));
        let advanced = |position, iterations| {
            e.add(position, e.mul(e.resize(iterations, Scalar::U64, ty.bits()), e.like(position, step)))
        };
        let span = e.resize(e.sub(high, low), Scalar::U64, 64);
        let all = e.add(e.binary(Opcode::UDiv, e.sub(word(span), number(1)), number(step.abs())), number(1));
        let is_countable =
            e.and(self.arithmetic().compare(Comparison::Less, ty, low, high), e.compare(EQ, e.widen(word(span)), span));
        let [position, left, pause, block, end] =
            [from, number(0), number(schedule.lead.max(1).into()), number(schedule.max_block.into()), to]
                .map(|value| e.variable(value));
        let [start, attempt, pausing, slow, done] = [(); 5].map(|()| e.block());
        let short = e.block();
        e.branch(e.and(is_countable, e.compare(UGE, all, min_block)), start, short);

        e.enter(short);
        if let Some(narrow) = &plan.narrow {
            let count = e.binary(Opcode::UDiv, all, group);
            let is_worthwhile = e.and(is_countable, e.test(UGE, count, narrow.schedule.min_block.into()));
            e.when(e.not(is_worthwhile), || e.jump(slow));
            self.assign(counter, from);
            let mut translator = Translator::new(self, narrow, slow);
            translator.steps(&narrow.first);
            let finished = e.mul(translator.block(count).0, group);
            e.when(e.compare(EQ, finished, all), || e.jump(done));
            e.set(position, advanced(from, finished));
        }
        e.jump(slow);

        e.enter(start);
        e.set(left, all);
        e.jump(if schedule.lead > 0 { pausing } else { attempt });
        e.enter(attempt);
        self.assign(counter, e.get(position));
        let mut translator = Translator::new(self, plan, pausing);
        translator.steps(&plan.first);
        // Where the block's end is too near an edge, it is drawn in by more and more.
        let groups = e.binary(Opcode::UDiv, e.get(left), group);
        let (count, cut, retry) = (e.variable(least(groups, e.get(block))), e.variable(number(1)), e.block());
        e.go_on(retry);
        translator.escape = e.aside(|| {
            let (tried, by) = (e.get(count), e.get(cut));
            e.set(count, e.sub(tried, by));
            e.set(cut, e.mul(by, number(4)));
            e.when(e.compare(UGE, tried, e.add(by, min_groups)), || e.jump(retry));
            e.set(pause, greatest(e.get(pause), by));
            e.jump(pausing);
        });
        let count = e.get(count);
        let (finished, is_flagged) = translator.block(count);

        let finished = e.mul(finished, group);
        e.set(position, advanced(e.get(position), finished));
        e.set(left, e.sub(e.get(left), finished));
        e.when(e.test(EQ, e.get(left), 0), || e.jump(done));
        e.when(e.test(UGE, finished, 4 * i128::from(schedule.lanes.max(8))), || e.set(pause, number(1)));
        e.when(is_flagged, || {
            e.set(pause, greatest(e.get(pause), number(schedule.pause.into())));
            if schedule.shrinks {
                e.set(block, greatest(e.binary(Opcode::LShr, e.get(block), number(3)), number(SHORTEST_BLOCK)));
            }
            e.jump(pausing);
        });
        e.branch(e.compare(ULT, e.get(left), min_block), pausing, attempt);

        e.enter(pausing);
        let (remaining, wanted) = (e.get(left), e.get(pause));
        // A pause ends where a group starts.
        let ahead = e.add(word(e.resize(e.get(position), ty, 64)), e.add(wanted, e.sub(group, number(1))));
        let wanted = e.sub(e.add(wanted, e.sub(group, number(1))), e.binary(Opcode::URem, ahead, group));
        let is_rest = e.compare(ULT, remaining, e.add(wanted, min_block));
        e.set(end, e.select(is_rest, to, advanced(e.get(position), wanted)));
        e.set(left, e.select(is_rest, number(0), e.sub(remaining, wanted)));
        e.set(pause, least(e.mul(wanted, number(16)), number(LONGEST_PAUSE)));
        e.go_on(slow);
        let stop = e.get(end);
        plain(self, e.get(position), stop);
        e.set(position, stop);
        e.branch(e.test(EQ, e.get(left), 0), done, attempt);
        e.enter(done);
    }
}
