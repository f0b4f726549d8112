//! The rules that a plan must keep whatever its loop: what each part may do, and where each value can be used.

use super::linear::Change;
use super::{Fault, steps};
use crate::model::{Comparison, Op};
use crate::vector::plan::{
    Block, Expr, Input, Loop, Operand, Plan, Projection, Step, Subject, Test, ValueId, each_step,
};
use crate::vector::schedule::Tail;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Part {
    First,
    Last,
    Setup,
    Compute,
    Commit,
    Finish,
}

pub(super) fn check(plan: &Plan, longest_block: i128) -> Result<(), Fault> {
    let schedule = plan.schedule;
    let goes_back = matches!(schedule.tail, Tail::Shifted | Tail::Repeated);
    if goes_back && schedule.min_block < schedule.lanes || i128::from(schedule.max_block) > longest_block {
        return Err(format!("a block can have the wrong length: {schedule:?}"));
    }
    let carries = plan.commit.iter().any(|step| matches!(step, Step::Let(_, Expr::Get(_))));
    if schedule.tail == Tail::Repeated && carries {
        return Err("iterations that accumulate are repeated".into());
    }
    let (compute, guards) = (steps(&plan.compute), [steps(&plan.first), steps(&plan.last)].concat());
    let recurs = |step: &&Step| matches!(step, Step::Let(_, Expr::Get(it)) if plan.variables[it.0].is_accumulator);
    let overlaps = |step: &&Step| matches!(step.subject(), Some(Subject::Overlap(_)));
    if schedule.unroll > 1 && (compute.iter().any(recurs) || guards.iter().any(overlaps)) {
        return Err("a vector is computed before what it needs is committed".into());
    } else if schedule.skips_to_flag
        && compute.iter().any(|step| matches!(step, Step::Loop(Loop { goes_on: Some(_), .. })))
    {
        return Err("a loop that stops at a flag can miss an earlier one".into());
    } else if schedule.skips_to_flag && !plan.commit.is_empty() {
        return Err("the lanes before a flag are not committed".into());
    }
    let mut gathers = compute.iter().filter_map(|step| {
        let Step::Let(_, Expr::Gather(place)) = step else { return None };
        Some(place.path.iter().any(|step| matches!(step, Projection::Lanes(_))))
    });
    let tables = guards.iter().filter(|step| matches!(step.subject(), Some(Subject::Table(_)))).count();
    if gathers.clone().filter(|&has_indices| has_indices).count() > tables {
        return Err("a gather may be from an empty array".into());
    } else if schedule.tail == Tail::Masked && gathers.any(|has_indices| !has_indices) {
        return Err("an inactive lane is read".into());
    }
    let mut scope = Scope { plan, is_visible: vec![false; plan.values.len()] };
    for (part, block) in [(Part::First, &plan.first), (Part::Last, &plan.last), (Part::Setup, &plan.setup)] {
        scope.block(block, part)?;
    }
    let outside_vectors = scope.is_visible.clone();
    scope.block(&plan.compute, Part::Compute)?;
    scope.block(&plan.commit, Part::Commit)?;
    scope.is_visible = outside_vectors;
    scope.block(&plan.finish, Part::Finish)
}

struct Scope<'a> {
    plan: &'a Plan,
    is_visible: Vec<bool>,
}

impl Scope<'_> {
    fn block(&mut self, block: &Block, part: Part) -> Result<(), Fault> {
        for step in block {
            let is_visible = |operand: &Operand| !matches!(operand, Operand::Value(value) if !self.is_visible[value.0]);
            if !self.allows(step, part) || !step.operands().iter().all(is_visible) {
                return Err(format!("{step:?} cannot be in {part:?}"));
            }
            if let Step::Let(value, _) | Step::Checked { to: value, .. } = step {
                self.is_visible[value.0] = true;
            } else if let Step::Loop(inner) = step {
                let outside = self.is_visible.clone();
                self.is_visible[inner.offset.0] = true;
                self.block(&inner.body, part)?;
                self.is_visible = outside;
            }
        }
        Ok(())
    }

    fn allows(&self, step: &Step, part: Part) -> bool {
        match step {
            Step::Let(_, Expr::Gather(_)) => matches!(part, Part::Setup | Part::Compute),
            Step::Let(_, Expr::Load(..)) | Step::Flag { .. } => part == Part::Compute,
            Step::Let(_, Expr::Input(Input::Count)) => part > Part::First,
            Step::Let(_, Expr::Input(Input::Position | Input::Active)) => matches!(part, Part::Compute | Part::Commit),
            Step::Let(_, Expr::Input(Input::Done)) | Step::Write(..) | Step::Assign(..) => part == Part::Finish,
            Step::Let(value, Expr::Try(Op::Divide | Op::Remainder, _)) => self.plan.values[value.0].scalar.is_float(),
            Step::Let(..) => true,
            Step::Checked { .. } | Step::Guard(..) => part <= Part::Last,
            Step::Set(variable, _) => {
                !self.plan.variables[variable.0].is_accumulator || matches!(part, Part::Setup | Part::Commit)
            }
            Step::Store(..) | Step::Pack { .. } => part == Part::Commit,
            Step::Extend(..) | Step::Flush(..) => part == Part::Finish,
            Step::Scatter(..) => part == Part::Commit && self.plan.schedule.tail != Tail::Masked,
            Step::Loop(inner) => !inner.ends_only || part <= Part::Last && self.ends_suffice(inner),
        }
    }

    /// Whether all that an inner loop tests changes linearly with its offset.
    fn ends_suffice(&self, inner: &Loop) -> bool {
        let (mut changes, mut suffice) = (vec![Change::Fixed; self.plan.values.len()], true);
        changes[inner.offset.0] = Change::Linear;
        each_step(&inner.body, &mut |step| {
            let of =
                |operand: Operand| if let Operand::Value(value) = operand { changes[value.0] } else { Change::Fixed };
            let operands: Vec<_> = step.operands().into_iter().map(of).collect();
            let most = operands.iter().copied().max().unwrap_or(Change::Fixed);
            let any_change = if most == Change::Fixed { most } else { Change::Irregular };
            let through = |value: &ValueId, op: &Op| {
                if self.plan.values[value.0].scalar.is_integer() {
                    Change::through(*op, operands.iter().copied())
                } else {
                    any_change
                }
            };
            match step {
                Step::Let(value, Expr::Op(op, _)) => changes[value.0] = through(value, op),
                Step::Let(value, Expr::Get(_)) => changes[value.0] = Change::Irregular,
                Step::Let(value, _) => changes[value.0] = any_change,
                Step::Checked { to, op, .. } => {
                    changes[to.0] = through(to, op);
                    suffice &= changes[to.0] != Change::Irregular;
                }
                Step::Guard(Test::Compare(Comparison::NotEqual, ..) | Test::Unshared(_) | Test::IsTrue(_), _)
                | Step::Loop(_) => {
                    suffice &= most == Change::Fixed;
                }
                Step::Guard(..) => suffice &= most != Change::Irregular,
                Step::Flag { .. } | Step::Set(..) | Step::Store(..) | Step::Write(..) | Step::Assign(..) => {}
                Step::Scatter(..) | Step::Pack { .. } | Step::Extend(..) | Step::Flush(..) => {}
            }
        });
        suffice
    }
}
