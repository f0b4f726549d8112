//! Runs a loop's [`Kernel`] on vectors, and hands what it declines to the plain loop.

mod access;
mod chunk;
mod guards;
mod lanes;
mod latest;
mod operation;
mod reduce;
mod remarks;
mod scalars;

use inkwell::IntPredicate::{EQ, UGE, ULT};
use inkwell::basic_block::BasicBlock;

pub(super) use self::lanes::{Plan, Planned};
use self::latest::Latest;
use self::reduce::Total;
use self::scalars::Scalars;
use super::emit::{Opcode, Val, Variable};
use super::frame::Frame;
use crate::model::{Comparison, Scalar};

/// The most rounds that the plain loop does before the kernel is tried again.
const LONGEST_PAUSE: i128 = 1 << 16;
/// The rounds that the plain loop does first where it may end early, so that a short search starts no block.
const LEAD: i128 = 16;
/// Blocks shrink to this when a sum's terms prove too large for a longer one.
const SHORTEST_BLOCK: i128 = 64;

/// Writes the plain loop between two values of the counter.
type PlainRounds<'a, 'u, 'c, 'p> = &'a mut dyn FnMut(&mut Frame<'u, 'c, 'p>, Val<'c>, Val<'c>);

impl<'u, 'c, 'p> Frame<'u, 'c, 'p> {
    /// Alternates between blocks of the kernel and pauses in the plain loop, which grow while the kernel keeps declining.
    pub(super) fn drive(&mut self, plan: Plan, [from, to]: [Val<'c>; 2], plain: PlainRounds<'_, 'u, 'c, 'p>) {
        let (e, kernel, ty) = (self.unit, plan.kernel, self.function.scalar(plan.counter));
        let (low, high) = if kernel.step > 0 { (from, to) } else { (to, from) };
        // Counts of rounds fit a word. Where the loop's own does not, it is not run by blocks at all.
        let word = |value| e.resize(value, Scalar::U64, plan.processor.word_bits);
        let number = |value: i128| word(e.i64(value));
        let least = |a, b| e.intrinsic("umin", &[a, b]);
        let advanced = |position, rounds| {
            e.add(position, e.mul(e.resize(rounds, Scalar::U64, ty.bits()), e.like(position, kernel.step)))
        };
        let span = e.resize(e.sub(high, low), Scalar::U64, 64);
        let all = e.add(e.binary(Opcode::UDiv, e.sub(word(span), number(1)), number(kernel.step.abs())), number(1));
        let is_worthwhile =
            e.and(self.arithmetic().compare(Comparison::Less, ty, low, high), e.compare(EQ, e.widen(word(span)), span));
        let [position, left, pause, block, end] =
            [from, number(0), number(1), number(kernel.block), to].map(|value| e.variable(value));
        let [start, attempt, pausing, slow, done] = [(); 5].map(|()| e.block());
        let short = if plan.has_short_copy { e.block() } else { slow };
        e.branch(e.and(is_worthwhile, e.test(UGE, all, plan.fewest.into())), start, short);
        if plan.has_short_copy {
            e.enter(short);
            plain(self, from, to);
            e.jump(done);
        }

        e.enter(start);
        e.set(left, all);
        if kernel.ends_early {
            e.set(pause, number(LEAD));
        }
        e.jump(if kernel.ends_early { pausing } else { attempt });
        e.enter(attempt);
        self.assign(plan.counter, e.get(position));
        let mut first = Scalars::new(plan);
        first.guard_first_round(self, pausing);
        // Where the block's end is too near an edge, it is drawn in by more and more.
        let (count, cut, retry) = (e.variable(least(e.get(left), e.get(block))), e.variable(number(1)), e.block());
        e.go_on(retry);
        let shorten = e.aside(|| {
            let (rounds, by) = (e.get(count), e.get(cut));
            e.set(count, e.sub(rounds, by));
            e.set(cut, e.mul(by, number(4)));
            e.when(e.compare(UGE, rounds, e.add(by, number(plan.fewest.into()))), || e.jump(retry));
            e.set(pause, e.intrinsic("umax", &[e.get(pause), by]));
            e.jump(pausing);
        });
        let rounds = e.get(count);
        let totals = first.guard_last_round(self, rounds, shorten);
        let latest = Latest::start(self, &first);
        let (finished, is_declined) = self.run_block(&first, rounds, &totals, &latest);

        e.when(e.not(e.test(EQ, finished, 0)), || {
            totals.iter().for_each(|total| total.finish(self, &first));
            for &(local, node) in &kernel.finals {
                self.assign(local, Latest::finish(&latest, self, &first, node, e.sub(finished, number(1))));
            }
        });
        e.set(position, advanced(e.get(position), finished));
        e.set(left, e.sub(e.get(left), finished));
        e.when(e.test(EQ, e.get(left), 0), || e.jump(done));
        e.when(e.test(UGE, finished, 4 * i128::from(plan.lanes.max(8))), || e.set(pause, number(1)));
        e.when(is_declined, || {
            // A value that is too large tends to have company. A round that the kernel does not do is followed by ones it does.
            let least_pause = i128::from(plan.lanes) * if kernel.leaves_rounds() { 1 } else { 8 };
            e.set(pause, e.intrinsic("umax", &[e.get(pause), number(least_pause)]));
            if kernel.reductions.iter().any(|reduction| !kernel.has_small_terms(reduction)) {
                e.set(
                    block,
                    e.intrinsic("umax", &[e.binary(Opcode::LShr, e.get(block), number(3)), number(SHORTEST_BLOCK)]),
                );
            }
            e.jump(pausing);
        });
        e.branch(e.test(ULT, e.get(left), plan.fewest.into()), pausing, attempt);

        e.enter(pausing);
        let (remaining, wanted) = (e.get(left), e.get(pause));
        let is_rest = e.compare(ULT, remaining, e.add(wanted, number(plan.fewest.into())));
        e.set(end, e.select(is_rest, to, advanced(e.get(position), wanted)));
        e.set(left, e.select(is_rest, number(0), e.sub(remaining, wanted)));
        e.set(pause, least(e.mul(wanted, number(4)), number(LONGEST_PAUSE)));
        e.go_on(slow);
        let stop = e.get(end);
        plain(self, e.get(position), stop);
        e.set(position, stop);
        e.branch(e.test(EQ, e.get(left), 0), done, attempt);
        e.enter(done);
    }

    /// Runs chunks until `rounds` are done or one is declined. Gives how many were done, and whether one was.
    fn run_block(
        &mut self,
        first: &Scalars<'_, 'c>,
        rounds: Val<'c>,
        totals: &[Total<'c>],
        latest: &[Latest<'c>],
    ) -> (Val<'c>, Val<'c>) {
        let (e, plan) = (self.unit, first.plan);
        let (lanes, no) = (e.like(rounds, plan.lanes.into()), e.int(e.integer(1), 0));
        let (finished, is_declined) = (e.variable(e.like(rounds, 0)), e.variable(no));
        let [head, body, tail, end] = [(); 4].map(|()| e.block());
        let decline = e.aside(|| {
            e.set(is_declined, e.not(no));
            e.jump(end);
        });
        let chunk = |frame: &mut Self, at, active, then: Val<'c>, next: BasicBlock<'c>, finished: Variable<'c>| {
            chunk::write(frame, first, totals, latest, chunk::Rounds { first: at, active }, decline);
            e.set(finished, then);
            let last = e.current();
            e.jump(next);
            // A chunk is as wide as pays. Unrolling it would only lengthen the way into a short row.
            if let Some(latch) = last.get_terminator().filter(|_| next == head && plan.lanes > 1) {
                e.hint_loop(latch, &[("unroll.runtime.disable", None)]);
            }
        };
        e.go_on(head);
        let at = e.get(finished);
        let last_whole = e.sub(rounds, lanes);
        if plan.kernel.is_repeatable && !plan.processor.masks {
            // The last chunk goes over some rounds again.
            e.branch(e.compare(ULT, at, rounds), body, tail);
            e.enter(body);
            let start = if plan.lanes == 1 { at } else { e.intrinsic("umin", &[at, last_whole]) };
            chunk(self, start, None, e.add(at, lanes), head, finished);
            e.enter(tail);
            e.set(finished, rounds);
        } else {
            e.branch(e.compare(ULT, at, e.and(rounds, e.like(rounds, -i128::from(plan.lanes)))), body, tail);
            e.enter(body);
            chunk(self, at, None, e.add(at, lanes), head, finished);
            e.enter(tail);
            if plan.has_tail {
                e.when(e.compare(ULT, at, rounds), || {
                    let (at, active) = self.partial_chunk(plan, at, rounds);
                    chunk(self, at, Some(active), rounds, end, finished);
                });
            }
        }
        e.go_on(end);
        (e.get(finished), e.get(is_declined))
    }

    /// Where the chunk for a block's last few rounds starts, and its lanes that count. Without masked loads, it starts
    /// early, so as to end with the block.
    fn partial_chunk(&self, plan: Plan, at: Val<'c>, rounds: Val<'c>) -> (Val<'c>, Val<'c>) {
        let (e, lanes) = (self.unit, plan.lanes);
        let left = e.sub(rounds, at);
        if plan.processor.masks {
            let bits = e.not(e.binary(Opcode::Shl, e.i64(-1), e.widen(left)));
            return (at, e.reinterpret(e.resize(bits, Scalar::U64, lanes), e.vector(e.integer(1), lanes)));
        }
        let after =
            e.constant_vector(&(0..lanes).rev().map(|lane| e.int(e.integer(8), lane.into())).collect::<Vec<_>>());
        let active = e.compare(inkwell::IntPredicate::SLT, after, e.splat(e.resize(left, Scalar::U64, 8), lanes));
        (e.sub(rounds, e.like(rounds, lanes.into())), active)
    }
}
