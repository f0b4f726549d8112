//! Runs the vectors of one block: several at a time while that many are left, and then one at a time.

use inkwell::IntPredicate::{SLT, ULE, ULT};
use inkwell::basic_block::BasicBlock;

use super::super::emit::{Opcode, Val, Variable};
use super::flags::Merged;
use super::step::Translator;
use crate::model::Scalar;
use crate::vector::schedule::Tail;

impl<'c> Translator<'_, '_, 'c, '_> {
    /// Runs vectors until `count` iterations are done or one is flagged. Gives how many were done, and whether one was.
    pub(super) fn block(&mut self, count: Val<'c>) -> (Val<'c>, Val<'c>) {
        let (e, schedule) = (self.frame.unit, self.plan.schedule);
        let (lanes, no) = (e.like(count, schedule.lanes.into()), e.int(e.integer(1), 0));
        let (finished, is_flagged) = (e.variable(e.like(count, 0)), e.variable(no));
        let [single, body, end] = [(); 3].map(|()| e.block());
        let flagged = e.aside(|| {
            e.set(is_flagged, e.not(no));
            e.jump(end);
        });
        let has_whole = schedule.unroll > 1 || matches!(schedule.tail, Tail::Masked | Tail::Shifted);
        let repeats = schedule.unroll > 1 || !has_whole || schedule.skips_to_flag;
        if has_whole {
            // After a flag in one of several vectors, the loop below finds which.
            self.whole_vectors(count, finished, single, if repeats { single } else { flagged });
        }

        e.go_on(single);
        let at = e.get(finished);
        let (left, last_whole) = (e.sub(count, at), e.sub(count, lanes));
        let fits = if schedule.tail == Tail::Plain { e.compare(ULE, lanes, left) } else { e.compare(ULT, at, count) };
        e.branch(fits, body, end);
        e.enter(body);
        let (taken, earlier) = (e.intrinsic("umin", &[left, lanes]), e.intrinsic("umin", &[at, last_whole]));
        let (position, active) = match schedule.tail {
            Tail::Plain => (at, None),
            Tail::Repeated => (earlier, None),
            Tail::Masked => {
                let bits = e.binary(Opcode::LShr, e.i64(-1), e.sub(e.i64(64), e.widen(taken)));
                let mask = e.vector(e.integer(1), schedule.lanes);
                (at, Some(e.reinterpret(e.resize(bits, Scalar::U64, schedule.lanes), mask)))
            }
            Tail::Shifted => {
                let after: Vec<_> = (0..schedule.lanes).rev().map(|lane| e.int(e.integer(8), lane.into())).collect();
                let taken = e.splat(e.resize(taken, Scalar::U64, 8), schedule.lanes);
                (earlier, Some(e.compare(SLT, e.constant_vector(&after), taken)))
            }
        };
        self.inputs.active = active;
        let found = e.block();
        self.vectors_at(&[position], found);
        e.set(finished, e.add(at, if schedule.tail == Tail::Plain { lanes } else { taken }));
        if repeats {
            self.repeat(single)
        } else {
            e.jump(end)
        }
        e.enter(found);
        if schedule.skips_to_flag {
            let skipped = e.intrinsic("cttz", &[e.bits(self.raised_lanes()), no]);
            e.set(finished, e.add(position, e.resize(skipped, Scalar::U64, self.processor().word_bits)));
        }
        e.jump(flagged);
        e.enter(end);
        (e.get(finished), e.get(is_flagged))
    }

    /// The loop in which all lanes are active.
    fn whole_vectors(&mut self, count: Val<'c>, finished: Variable<'c>, end: BasicBlock<'c>, flagged: BasicBlock<'c>) {
        let (e, schedule) = (self.frame.unit, self.plan.schedule);
        let (size, [head, body]) =
            (e.like(count, (schedule.lanes * schedule.unroll).into()), [(); 2].map(|()| e.block()));
        let whole = e.sub(count, e.binary(Opcode::URem, count, size));
        e.go_on(head);
        let at = e.get(finished);
        e.branch(e.compare(ULT, at, whole), body, end);
        e.enter(body);
        self.inputs.active = None;
        let positions = (0..schedule.unroll).map(|copy| e.add(at, e.like(at, (copy * schedule.lanes).into())));
        self.vectors_at(&positions.collect::<Vec<_>>(), flagged);
        e.set(finished, e.add(at, size));
        self.repeat(head);
    }

    /// The plan is as wide as pays. Unrolling it further would only lengthen the way into a short row.
    fn repeat(&self, head: BasicBlock<'c>) {
        let (e, last) = (self.frame.unit, self.frame.unit.current());
        e.jump(head);
        if let Some(latch) = last.get_terminator().filter(|_| self.plan.schedule.lanes > 1) {
            e.hint_loop(latch, &[("unroll.runtime.disable", None)]);
        }
    }

    /// Computes a vector at each position, tests their flags once, and only then commits.
    fn vectors_at(&mut self, positions: &[Val<'c>], flagged: BasicBlock<'c>) {
        let (e, plan) = (self.frame.unit, self.plan);
        let (start, body) = (e.current(), e.block());
        (self.flags, self.escape) = (Merged::cleared_in(start), flagged);
        e.enter(body);
        let mut compute = |&position| {
            self.inputs.position = Some(position);
            self.steps(&plan.compute);
            (position, self.values.clone())
        };
        let computed: Vec<_> = positions.iter().map(&mut compute).collect();
        self.test_flags();
        for (position, values) in computed {
            (self.inputs.position, self.values) = (Some(position), values);
            self.steps(&plan.commit);
        }
        let end = e.current();
        e.enter(start);
        e.jump(body);
        e.enter(end);
    }
}
