//! Runs the vectors of one block: several at a time while that many are left, and then one at a time.

use inkwell::IntPredicate::{NE, SLT, ULE, ULT};
use inkwell::basic_block::BasicBlock;

use super::super::emit::{Opcode, Ty, Val, Variable};
use super::flags::Merged;
use super::step::{Translator, Vector};
use crate::model::Scalar;
use crate::vector::kernel::identity;
use crate::vector::plan::{self, Operand};
use crate::vector::schedule::Tail;

impl<'c> Translator<'_, '_, 'c, '_> {
    /// Runs a block of `count` iterations, after its `first` part. Gives how many were done, and whether one was flagged.
    pub(super) fn block(&mut self, count: Val<'c>) -> (Val<'c>, Val<'c>) {
        let (e, plan) = (self.frame.unit, self.plan);
        self.inputs.count = Some(count);
        self.steps(&plan.last);
        self.steps(&plan.setup);
        let (finished, is_flagged) = self.vectors_until(count);
        self.inputs.done = Some(finished);
        e.when(e.test(NE, finished, 0), || self.steps(&plan.finish));
        (finished, is_flagged)
    }

    fn vectors_until(&mut self, count: Val<'c>) -> (Val<'c>, Val<'c>) {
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
        let (taken, goes_back) =
            (e.intrinsic("umin", &[left, lanes]), matches!(schedule.tail, Tail::Repeated | Tail::Shifted));
        let next = e.variable(if goes_back { e.intrinsic("umin", &[at, last_whole]) } else { at });
        e.branch(fits, body, end);
        e.enter(body);
        self.inputs.active = match schedule.tail {
            Tail::Plain | Tail::Repeated => None,
            Tail::Masked => {
                let bits = e.binary(Opcode::LShr, e.i64(-1), e.sub(e.i64(64), e.widen(taken)));
                Some(e.reinterpret(e.resize(bits, Scalar::U64, schedule.lanes), e.vector(e.integer(1), schedule.lanes)))
            }
            Tail::Shifted => {
                let after: Vec<_> = (0..schedule.lanes).rev().map(|lane| e.int(e.integer(8), lane.into())).collect();
                Some(e.compare(
                    SLT,
                    e.constant_vector(&after),
                    e.splat(e.resize(taken, Scalar::U64, 8), schedule.lanes),
                ))
            }
        };
        let (position, found) = (e.get(next), e.block());
        self.vectors_at(position, &mut [self.current.clone()], found);
        let after = if schedule.tail == Tail::Masked { e.add(at, taken) } else { e.add(position, lanes) };
        e.set(finished, after);
        if self.inputs.active.is_none() && !has_whole {
            e.set(next, after);
            e.when(e.compare(ULE, after, last_whole), || self.repeat(body));
        }
        if repeats && (has_whole || goes_back) {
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
        let (e, plan, schedule) = (self.frame.unit, self.plan, self.plan.schedule);
        let size = e.like(count, (schedule.lanes * schedule.unroll).into());
        // Each vector has its own copy of a total, so that it need not wait for the one before.
        let copy = |_| {
            let fresh = |(variable, shared): (&plan::Variable, &Option<_>)| {
                let start = variable
                    .merge
                    .map(|op| self.shaped(Operand::Constant(identity(op, variable.ty.scalar)), variable.ty.lanes));
                start.map(|start| e.variable(start)).or(*shared)
            };
            let variables = plan.variables.iter().zip(&self.current.variables).map(fresh).collect();
            Vector { variables, ..self.current.clone() }
        };
        let mut all: Vec<_> = (1..schedule.unroll).map(copy).chain([self.current.clone()]).collect();
        let (whole, [head, body, done]) =
            (e.sub(count, e.binary(Opcode::URem, count, size)), [(); 3].map(|()| e.block()));
        e.go_on(head);
        let at = e.get(finished);
        e.branch(e.compare(ULT, at, whole), body, done);
        e.enter(body);
        self.inputs.active = None;
        self.vectors_at(at, &mut all, if flagged == end { done } else { flagged });
        e.set(finished, e.add(at, size));
        self.repeat(head);
        e.enter(done);
        for copy in &all[..all.len() - 1] {
            for ((variable, total), &part) in plan.variables.iter().zip(&self.current.variables).zip(&copy.variables) {
                let Some((op, (total, part))) = variable.merge.zip(total.zip(part)) else { continue };
                e.set(total, self.frame.arithmetic().plain(op, variable.ty.scalar, &[e.get(total), e.get(part)]));
            }
        }
        e.jump(end);
    }

    /// All of a loop whose length is that of the vectors. If one is flagged, none is committed.
    pub(super) fn whole_loop(&mut self, word: Ty<'c>) {
        let (e, plan, schedule, escape) = (self.frame.unit, self.plan, self.plan.schedule, self.escape);
        let count = Some(e.int(word, (schedule.lanes * schedule.unroll).into()));
        (self.inputs.count, self.inputs.done) = (count, count);
        [&plan.first, &plan.last, &plan.setup].into_iter().for_each(|part| self.steps(part));
        self.vectors_at(e.int(word, 0), &mut vec![self.current.clone(); schedule.unroll as usize], escape);
        self.steps(&plan.finish);
    }

    /// The plan is as wide as pays. Unrolling it further would only lengthen the way into a short row.
    fn repeat(&self, head: BasicBlock<'c>) {
        let (e, last) = (self.frame.unit, self.frame.unit.current());
        e.jump(head);
        if let Some(latch) = last.get_terminator().filter(|_| self.plan.schedule.lanes > 1) {
            e.hint_loop(latch, &[("unroll.runtime.disable", None)]);
        }
    }

    /// Computes vectors one after another from a position, tests their flags once, and only then commits.
    fn vectors_at(&mut self, position: Val<'c>, all: &mut [Vector<'c>], flagged: BasicBlock<'c>) {
        let (e, plan) = (self.frame.unit, self.plan);
        let (start, body) = (e.current(), e.block());
        (self.flags, self.escape) = (Merged::cleared_in(start), flagged);
        e.enter(body);
        for (copy, vector) in (0..).zip(&mut *all) {
            vector.position = Some(e.add(position, e.like(position, copy * i128::from(plan.schedule.lanes))));
        }
        self.steps_of_all(&plan.compute, all);
        self.test_flags();
        self.steps_of_all(&plan.commit, all);
        let end = e.current();
        e.enter(start);
        e.jump(body);
        e.enter(end);
    }
}
