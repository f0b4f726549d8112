//! Proves checks away, by the interval that each integer is in and by the bounds of loop counters.

use std::collections::{BTreeMap, HashMap};

use super::interval::{Interval, outcome};
use crate::ir::*;
use crate::model::{Comparison, Number, Op, Scalar, Type};

/// Trials multiply with each loop around them, so only the innermost few get any.
const HOPEFUL_DEPTH: usize = 3;
const MOST_TRIALS: usize = 3;

/// Says whether a comparison became a constant.
pub(super) fn run(function: &Function, body: &mut Block) -> bool {
    let mut analysis = Analysis::new(function, Interval::LENGTH);
    analysis.block(body);
    analysis.changed
}

/// The `int` counters that fit in one register of a 32-bit processor, where every length does. For each, it gives a
/// 32-bit type that holds the counter and both its bounds.
///
/// This is a query and no part of [`run`], because the passes do not know the target, and level 0 needs it too.
pub(crate) fn narrow_counters(function: &Function) -> HashMap<LocalId, Scalar> {
    let mut analysis = Analysis::new(function, Interval::new(0, i32::MAX.into()));
    analysis.bounds = Some(HashMap::new());
    // The analysis rewrites as it goes, so it gets a copy.
    analysis.block(&mut function.body.clone().unwrap_or_default());
    let narrow = |(counter, bounds): (LocalId, Interval)| {
        let ty = [Scalar::I32, Scalar::U32].into_iter().find(|&ty| bounds.is_within(Interval::of(ty)))?;
        (function.scalar(counter) == Scalar::I64).then_some((counter, ty))
    };
    analysis.bounds.into_iter().flatten().filter_map(narrow).collect()
}

struct Analysis<'a> {
    function: &'a Function,
    /// What a length can be.
    length: Interval,
    /// If they are wanted, an interval for each counter that holds its loop's bounds. Unless the step is 1 or -1,
    /// it is that of any `int`.
    bounds: Option<HashMap<LocalId, Interval>>,
    intervals: Vec<Interval>,
    /// The intervals that have been replaced, so that a branch can be undone at the cost of what it changed.
    trail: Vec<(LocalId, Interval)>,
    /// Each enclosing loop's counter, with an operand that it is less than.
    below: Vec<(Operand, Operand)>,
    /// For each enclosing loop, the intervals that its variables are hoped to keep, widened where an iteration has left them.
    hopes: Vec<(Label, Changes)>,
    /// Whether those hopes are still being tried, so that nothing may be rewritten.
    is_trial: bool,
    changed: bool,
}

type Changes = BTreeMap<LocalId, Interval>;

impl<'a> Analysis<'a> {
    fn new(function: &'a Function, length: Interval) -> Self {
        Self {
            function,
            length,
            bounds: None,
            intervals: function.locals.iter().map(|local| local.ty.scalar().map_or(length, Interval::of)).collect(),
            trail: Vec::new(),
            below: Vec::new(),
            hopes: Vec::new(),
            is_trial: false,
            changed: false,
        }
    }

    fn get(&self, operand: Operand) -> Interval {
        match operand {
            Operand::Constant(number) => Interval::exactly(number),
            Operand::Local(local) => self.intervals[local.0 as usize],
        }
    }

    fn set(&mut self, local: LocalId, interval: Interval) {
        self.trail.push((local, std::mem::replace(&mut self.intervals[local.0 as usize], interval)));
    }

    fn forget(&mut self, locals: impl IntoIterator<Item = LocalId>) {
        for local in locals {
            if let Some(ty) = self.function.local(local).ty.scalar() {
                self.set(local, Interval::of(ty));
            }
        }
    }

    fn assume(&mut self, comparison: Comparison, a: Operand, b: Operand) {
        for (this, comparison, other) in [(a, comparison, b), (b, comparison.mirrored(), a)] {
            if let Operand::Local(local) = this
                && !self.function.scalar(local).is_float()
            {
                self.set(local, self.get(this).refine(comparison, self.get(other)));
            }
        }
    }

    /// Runs `analyse`, undoes it, and gives the intervals that it ended with.
    fn branch(&mut self, analyse: impl FnOnce(&mut Self)) -> Changes {
        let mark = self.trail.len();
        analyse(self);
        let mut changes = Changes::new();
        for (local, earlier) in self.trail.drain(mark..).rev() {
            changes.entry(local).or_insert(std::mem::replace(&mut self.intervals[local.0 as usize], earlier));
        }
        changes
    }

    fn block(&mut self, block: &mut [Statement]) {
        // A condition tells about its operands only while they cannot have changed: in the very next statement.
        let mut tested = None;
        for statement in block {
            self.statement(statement, tested);
            tested = if let Statement::Compute { to, op: Op::Compare(comparison), operands, .. } = statement
                && !operands.contains(&(*to).into())
            {
                Some((Operand::from(*to), *comparison, operands[0], operands[1]))
            } else {
                None
            };
        }
    }

    fn statement(&mut self, statement: &mut Statement, tested: Option<(Operand, Comparison, Operand, Operand)>) {
        match statement {
            Statement::Set { to, value } => self.set(*to, self.get(*value)),
            Statement::Length { to, .. } | Statement::CodePoints { to, .. } => self.set(*to, self.length),
            Statement::Compute { to, op, operands, check } => {
                let ty = self.function.scalar(operands[0]);
                let intervals: Vec<_> = operands.iter().map(|&operand| self.get(operand)).collect();
                let outcome = outcome(*op, ty, &intervals);
                let divides_by_a_constant = matches!(op, Op::Divide | Op::Remainder)
                    && matches!(operands[1], Operand::Constant(divisor) if ty.is_float() && divisor.as_float() != 0.0);
                if !self.is_trial && (!outcome.can_fail || divides_by_a_constant) {
                    *check = None;
                }
                let result = self.function.scalar(*to);
                let interval = outcome.exact.clamp(Interval::of(result));
                self.set(*to, interval);
                let power =
                    operands[operands.len() - 1].integer().filter(|&divisor| divisor > 0 && divisor.count_ones() == 1);
                if self.is_trial {
                } else if let (Op::Divide | Op::Remainder, Some(power), 0..) = (*op, power, intervals[0].least) {
                    let (shifting, by) =
                        if *op == Op::Divide { (Op::ShiftRight, power.ilog2().into()) } else { (Op::And, power - 1) };
                    (*op, operands[1]) = (shifting, Number::wrapped(ty, by).into());
                } else if let (Op::Compare(_), Some(answer)) = (op, interval.single()) {
                    *statement = Statement::Set { to: *to, value: Number::wrapped(result, answer).into() };
                    self.changed = true;
                }
            }
            Statement::Require { test, .. } => {
                if let Test::Index { index, is_natural, .. } = test {
                    *is_natural |= !self.is_trial && self.get(*index).least >= 0;
                }
                let parts = match *test {
                    Test::Compare(comparison, a, b) => vec![(comparison, a, b)],
                    Test::Index { index, length, .. } => {
                        vec![(Comparison::GreaterOrEqual, index, Operand::int(0)), (Comparison::Less, index, length)]
                    }
                };
                let is_known = |&(comparison, a, b): &(Comparison, Operand, Operand)| {
                    self.get(a).decide(comparison, self.get(b)) == Some(true)
                        || matches!(comparison, Comparison::Less | Comparison::LessOrEqual)
                            && self.below.contains(&(a, b))
                };
                if !self.is_trial && parts.iter().all(is_known) {
                    *statement = Statement::Scope(Vec::new());
                }
                parts.into_iter().for_each(|(comparison, a, b)| self.assume(comparison, a, b));
            }
            Statement::Scope(body) => self.block(body),
            Statement::Attempt { body, replay } => {
                // A replay can start at any point of the body. It keeps its checks, and is entered only for its loops' bounds.
                if self.bounds.is_some() {
                    self.branch(|this| {
                        this.forget(assigned(body));
                        this.block(replay);
                    });
                }
                self.block(body);
            }
            Statement::If { condition, then, otherwise } => {
                let tested = tested.filter(|(result, ..)| result == condition);
                let [then, otherwise] = [(then, true), (otherwise, false)].map(|(block, taken)| {
                    let changes = self.branch(|this| {
                        if let Some((_, comparison, a, b)) = tested {
                            this.assume(if taken { comparison } else { comparison.negated() }, a, b);
                        }
                        this.block(block);
                    });
                    (!block.last().is_some_and(Statement::is_jump)).then_some(changes)
                });
                self.merge(then, otherwise);
            }
            Statement::Loop { label, body } => self.iterations(*label, body, None),
            Statement::For(For { label, counter, from, to, step, body, longest, .. }) => {
                let is_unit_step = matches!(step.integer(), Some(1 | -1));
                let (start, end, step) = (self.get(*from), self.get(*to), self.get(*step));
                let outer = self.below.len();
                let mut counts = start.join(end);
                if let Some(bounds) = self.bounds.as_mut().filter(|_| !self.is_trial) {
                    let these = if is_unit_step { counts } else { Interval::of(Scalar::I64) };
                    bounds.entry(*counter).and_modify(|all| *all = all.join(these)).or_insert(these);
                }
                if step.least >= 0 {
                    counts = Interval::new(start.least, counts.greatest).refine(Comparison::Less, end);
                    self.below.push(((*counter).into(), *to));
                } else if step.greatest <= 0 {
                    counts = Interval::new(counts.least, start.greatest).refine(Comparison::Greater, end);
                }
                if !self.is_trial {
                    *longest = u64::try_from(counts.greatest - counts.least + 1).unwrap_or(u64::MAX);
                }
                self.iterations(*label, body, Some((*counter, counts)));
                self.below.truncate(outer);
            }
            Statement::Break(label) | Statement::Continue(label) => self.end_iteration(*label),
            editing_statement!()
            | Statement::Line(_)
            | Statement::Load { .. }
            | Statement::Own(_)
            | Statement::Release(_)
            | Statement::Borrow { .. }
            | Statement::Constant { .. }
            | Statement::Copy { .. }
            | Statement::Unshare { .. }
            | Statement::Allocate { .. }
            | Statement::Elementwise(_)
            | Statement::Compare { .. }
            | Statement::Show { .. }
            | Statement::ToString { .. }
            | Statement::Ok { .. }
            | Statement::Err { .. }
            | Statement::ErrorCode { .. }
            | Statement::Call { .. }
            | Statement::TailCall { .. }
            | Statement::Return { .. }
            | Statement::Fail { .. }
            | Statement::Detach { .. } => {
                self.forget(statement.changed().iter().map(|place| place.local).chain(statement.defined()))
            }
        }
    }

    /// A loop. Each `int` that it assigns is hoped to stay as an index would, and what no iteration upsets is then known.
    fn iterations(&mut self, label: Label, body: &mut [Statement], counter: Option<(LocalId, Interval)>) {
        let assigned = assigned(body);
        let is_hopeful = loop_depth(body) < HOPEFUL_DEPTH;
        let hope = |&local: &LocalId| {
            let hope = self.get(local.into()).join(self.length);
            (is_hopeful && self.function.local(local).ty == Type::INT && hope != Interval::of(Scalar::I64))
                .then_some((local, hope))
        };
        let mut hopes: Changes = assigned.iter().filter_map(hope).collect();
        self.forget(assigned);
        let mut iteration = |this: &mut Self, hopes: &Changes| {
            this.hopes.push((label, hopes.clone()));
            this.branch(|this| {
                hopes
                    .iter()
                    .map(|(&local, &hope)| (local, hope))
                    .chain(counter)
                    .for_each(|(local, interval)| this.set(local, interval));
                this.block(body);
                this.end_iteration(label);
            });
            this.hopes.pop().expect("it was pushed above").1
        };
        let was_trial = std::mem::replace(&mut self.is_trial, true);
        for attempt in 1.. {
            let kept = if hopes.is_empty() { Changes::new() } else { iteration(self, &hopes) };
            if kept == hopes {
                break;
            }
            hopes = if attempt < MOST_TRIALS { kept } else { Changes::new() };
        }
        self.is_trial = was_trial;
        // A trial of an outer loop has seen this one's jumps by now, unless there was nothing to try.
        if !was_trial || hopes.is_empty() {
            iteration(self, &hopes);
        }
        hopes.into_iter().for_each(|(local, interval)| self.set(local, interval));
    }

    fn end_iteration(&mut self, label: Label) {
        let (intervals, all) = (&self.intervals, Interval::of(Scalar::I64));
        for (local, hope) in self.hopes.iter_mut().filter(|(open, _)| *open == label).flat_map(|(_, hopes)| hopes) {
            let now = intervals[local.0 as usize];
            hope.least = if now.least < hope.least { all.least } else { hope.least };
            hope.greatest = if now.greatest > hope.greatest { all.greatest } else { hope.greatest };
        }
    }

    /// Continues after an `if`, from the branches that reach its end.
    fn merge(&mut self, then: Option<Changes>, otherwise: Option<Changes>) {
        let merged = match (then, otherwise) {
            (Some(then), Some(otherwise)) => {
                let at_end =
                    |changes: &Changes, local: LocalId| changes.get(&local).copied().unwrap_or(self.get(local.into()));
                then.keys()
                    .chain(otherwise.keys())
                    .map(|&local| (local, at_end(&then, local).join(at_end(&otherwise, local))))
                    .collect()
            }
            (only, None) | (None, only) => only.unwrap_or_default(),
        };
        for (local, interval) in merged {
            if interval != self.get(local.into()) {
                self.set(local, interval);
            }
        }
    }
}

fn loop_depth(block: &[Statement]) -> usize {
    let depth = |statement: &Statement| {
        let inner = statement.blocks().into_iter().map(|inner| loop_depth(inner)).max().unwrap_or(0);
        inner + usize::from(matches!(statement, Statement::Loop { .. } | Statement::For(_)))
    };
    block.iter().map(depth).max().unwrap_or(0)
}

#[cfg(all(test, feature = "standalone"))]
mod tests {
    use super::*;
    use crate::passes::{OptLevel, optimize};

    #[test]
    fn a_counter_is_narrow_when_its_bounds_are_and_it_steps_by_one() {
        for (range, wanted) in [
            ("0..length(a)", Some(Scalar::I32)),
            ("length(a) - 1..-1 step -1", Some(Scalar::I32)),
            ("0..length(a) + 1", Some(Scalar::U32)),
            ("0..length(a) step 2", None),
            ("0..n", None),
        ] {
            let text = format!("export function f(a: int[], n: int) {{\n    for i in {range} {{ show i }}\n}}\n");
            let (checked, _) = crate::check_text("test.chuchu".as_ref(), &text).unwrap();
            for level in [OptLevel::O0, OptLevel::O2] {
                let mut program = lower(&checked, Entry::Exports);
                optimize(&mut program, level);
                let found: Vec<_> = program.functions.iter().flat_map(|f| narrow_counters(f).into_values()).collect();
                assert_eq!(found, Vec::from_iter(wanted), "{range} at {level:?}");
            }
        }
    }
}
