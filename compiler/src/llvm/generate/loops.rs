//! Loops, one iteration at a time.

use inkwell::IntPredicate::{NE, SLT, UGT, ULT};
use inkwell::basic_block::BasicBlock;
use inkwell::values::InstructionValue;

use super::emit::{Opcode, Val, Variable};
use super::frame::{Cleanup, Frame, LoopTargets};
use crate::ir::*;
use crate::model::{Comparison, Scalar};

/// The statements in the longest loop that may fit one cache line.
const TIGHT_LOOP: usize = 20;
/// The status that stands for no failure in a fused loop: it comes after every site.
const NO_FAILURE: u32 = u32::MAX;

impl<'c> Frame<'_, 'c, '_> {
    fn iteration(&mut self, label: Label, body: &[Statement], next: BasicBlock<'c>, done: BasicBlock<'c>) {
        self.loops.insert(label, LoopTargets { next, done, depth: self.cleanups.len() });
        self.block(body);
        self.loops.remove(&label);
        self.unit.jump(next);
        self.resume_statement();
    }

    /// The hint to align a tight loop, which can take twice as long where it straddles two cache lines.
    fn alignment(&self, body: &[Statement]) -> Option<(&'static str, Option<u32>)> {
        let mut is_tight = body.len() <= TIGHT_LOOP && self.unit.is_tuned() && self.unit.pointer_bits == 64;
        walk(if is_tight { body } else { &[] }, &mut |statement| {
            is_tight &= !matches!(statement, Statement::For(_) | Statement::Loop { .. } | Statement::Call { .. });
        });
        (is_tight && !self.is_cold).then_some(("align", Some(64)))
    }

    pub(super) fn endless_loop(&mut self, label: Label, body: &[Statement]) {
        let e = self.unit;
        let [head, next, done] = [(); 3].map(|()| e.block());
        e.go_on(head);
        self.iteration(label, body, next, done);
        e.enter(next);
        e.jump(head);
        next.get_terminator()
            .zip(self.alignment(body))
            .into_iter()
            .for_each(|(latch, hint)| e.hint_loop(latch, &[hint]));
        e.enter(done);
    }

    pub(super) fn replay(&mut self, block: &[Statement]) {
        let outer = std::mem::replace(&mut self.is_cold, true);
        self.block(block);
        self.is_cold = outer;
    }

    pub(super) fn counted_loop(&mut self, counted: &For) {
        let e = self.unit;
        let alignment = self.alignment(&counted.body);
        let earliest = ranks_failures(counted).then(|| e.variable(e.i32(NO_FAILURE)));
        let [from, to] = [counted.from, counted.to].map(|bound| self.operand(bound));
        let done = e.block();
        let planned = e.plans.of(self.version.function, counted.label);
        let plan = planned.and_then(|planned| planned.plan(self.version.processor));
        let is_shared = e.shares_plain_loop(self.version.function, counted);
        match plan.filter(|_| !self.is_cold) {
            Some(plan) => self.drive(plan, counted.counter, [from, to], &mut |this, start, end| {
                if is_shared && plan.schedule.lanes > 1 && this.call_shared_loop(counted.label, [start, end]) {
                    return;
                }
                let latch = this.iterations(counted, start, end, earliest, done);
                // The plan has done what vectors can.
                let hints = [("isvectorized", Some(1)), ("unroll.runtime.disable", None)];
                e.hint_loop(latch, &hints.into_iter().chain(alignment).collect::<Vec<_>>());
            }),
            None => {
                let latch = self.iterations(counted, from, to, earliest, done);
                alignment.into_iter().for_each(|hint| e.hint_loop(latch, &[hint]));
            }
        }
        e.go_on(done);
        if let Some(earliest) = earliest {
            let status = e.get(earliest);
            self.leave_if(e.test(NE, status, NO_FAILURE.into()), || status);
        }
    }

    /// These iterations, with every check and no plan.
    pub(super) fn plain_loop(&mut self, counted: &For, [from, to]: [Val<'c>; 2]) {
        let (e, done) = (self.unit, self.unit.block());
        self.is_cold = true;
        e.hint_loop(self.iterations(counted, from, to, None, done), &[("isvectorized", Some(1))]);
        e.go_on(done);
    }

    /// The iterations from `from` to `to`. A `break` goes to `done`. With `earliest`, a failure only ends its iteration.
    /// Gives the branch that goes around again.
    fn iterations(
        &mut self,
        counted: &For,
        from: Val<'c>,
        to: Val<'c>,
        earliest: Option<Variable<'c>>,
        done: BasicBlock<'c>,
    ) -> InstructionValue<'c> {
        let (e, arithmetic) = (self.unit, self.arithmetic());
        let (declared, step_type) = (self.function.scalar(counted.counter), self.function.scalar(counted.step));
        let proved = e.narrow_counters[self.version.function.0 as usize].get(&counted.counter).copied();
        let ty = proved.or(self.narrow.contains(&counted.counter).then_some(Scalar::I32)).unwrap_or(declared);
        let [from, to] = [from, to].map(|bound| e.resize(bound, declared, ty.bits()));
        let step = e.resize(self.operand(counted.step), step_type, 64);
        let descends = if step_type.is_signed() { e.test(SLT, step, 0) } else { e.int(e.integer(1), 0) };
        let (low, high) = (e.select(descends, to, from), e.select(descends, from, to));
        let (counter, left) = (e.variable(from), e.variable(e.resize(e.sub(high, low), Scalar::U64, 64)));
        let (head, next, after) = (e.block(), e.block(), e.block());
        e.branch(arithmetic.compare(Comparison::Less, ty, low, high), head, after);

        e.enter(head);
        let current = e.get(counter);
        self.assign(counted.counter, e.resize(current, ty, declared.bits()));
        if let Some(earliest) = earliest {
            self.cleanups.push(Cleanup::Catch(e.aside(|| {
                let (status, best) = (e.get(self.status), e.get(earliest));
                e.set(earliest, e.select(e.compare(ULT, e.or(status, e.i32(0xFF)), best), status, best));
                e.jump(next);
            })));
            self.ranks_failures = true;
        }
        self.iteration(counted.label, &counted.body, next, done);
        if earliest.is_some() {
            self.cleanups.pop();
            self.ranks_failures = false;
        }

        e.enter(next);
        let latch = if let Some(unit_step @ (1 | -1)) = counted.step.integer() {
            let following =
                e.exact(if unit_step > 0 { Opcode::Add } else { Opcode::Sub }, ty, current, e.like(current, 1));
            let before_the_end = if unit_step > 0 { Comparison::Less } else { Comparison::Greater };
            e.set(counter, following);
            e.branch(arithmetic.compare(before_the_end, ty, following, to), head, after)
        } else {
            // The distance that is left tells the last iteration, as one step past it might overflow.
            let (distance, stride) = (e.get(left), e.select(descends, e.sub(e.i64(0), step), step));
            e.set(left, e.sub(distance, stride));
            e.set(counter, e.add(current, e.resize(step, step_type, ty.bits())));
            e.branch(e.compare(UGT, distance, stride), head, after)
        };
        e.enter(after);
        latch
    }
}
