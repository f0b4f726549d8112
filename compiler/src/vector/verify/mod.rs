//! Checks each plan against the loop that it came from. It runs in every build.
//!
//! It uses no analysis of the planner's. What a kernel says of itself, such as a node's range, is a claim that is
//! checked here by other code. From the IR and those claims come the *duties* of any plan for the loop:
//!
//! - Each variable that the loop assigns, and that is live where the plain loop takes over, is assigned.
//! - Each check is proved, guarded or flagged, and so is each branch that vector code does not take.
//! - Each access that the plain loop might not make is guarded.
//! - Nothing is stored before the flags are tested.
//!
//! It sees that a test is there, for the right thing and in the right part. That a test computes what it should is
//! for the plan interpreter to show.

mod checks;
mod linear;
mod liveness;

mod ranges;
mod reach;
mod structure;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;

use self::liveness::Liveness;
use self::reach::Reach;
use super::kernel::Kernel;
use super::plan::{Block, Plan, Step, Subject, each_step};
use crate::ir::{For, Function, LocalId, Program, Statement};

/// What is wrong with a plan.
type Fault = String;

/// Verifies the plans of one function.
pub(super) struct Verifier<'p> {
    program: &'p Program,
    function: &'p Function,
    liveness: OnceCell<Liveness>,
}

/// What every plan for one loop must do.
pub(super) struct Duties<'p> {
    function: &'p Function,
    duties: Vec<Duty>,
    /// The most iterations in a block for which the ranges hold.
    longest_block: i128,
}

enum Duty {
    Assign(LocalId),
    /// Store to this many places, and write this many totals.
    Store(usize),
    /// Put the elements of this many filters in their arrays.
    Place(usize),
    /// Do one of these.
    Test(Vec<Proof>),
}

#[derive(Clone, Copy, Debug)]
enum Proof {
    /// Of something that is the same in every iteration.
    GuardOnce(Subject),
    /// Of something that changes linearly.
    GuardBothEnds(Subject),
    Flag(Subject),
}

impl<'p> Verifier<'p> {
    pub(super) fn new(program: &'p Program, function: &'p Function) -> Self {
        Self { program, function, liveness: OnceCell::new() }
    }

    /// The checks of the `hoisted` statements have been made before the loop.
    pub(super) fn duties(&self, counted: &For, hoisted: &[&Statement], kernel: &Kernel) -> Result<Duties<'p>, Fault> {
        let reach = Reach::of(self.program, counted, kernel)?;
        let live = self.liveness.get_or_init(|| Liveness::of(self.function)).between_iterations(counted.label);
        let mut duties: Vec<_> =
            reach.assigned(kernel).into_iter().filter(|local| live.contains(local)).map(Duty::Assign).collect();
        duties.extend(checks::duties(kernel, &reach, hoisted)?);
        Ok(Duties { function: self.function, duties, longest_block: kernel.block })
    }
}

fn steps(block: &Block) -> Vec<&Step> {
    let mut steps = Vec::new();
    each_step(block, &mut |step| steps.push(step));
    steps
}

impl Duties<'_> {
    pub(super) fn check(&self, plan: &Plan) -> Result<(), Fault> {
        structure::check(plan, self.longest_block)?;
        let [first, last, compute] = [&plan.first, &plan.last, &plan.compute]
            .map(|part| steps(part).into_iter().filter_map(Step::subject).collect::<Vec<_>>());
        let is_given = |proof: &Proof| match proof {
            Proof::GuardOnce(subject) => first.contains(subject) || last.contains(subject),
            Proof::GuardBothEnds(subject) => first.contains(subject) && last.contains(subject),
            Proof::Flag(subject) => compute.contains(subject),
        };
        let stores = |step: &Step| {
            if let Step::Store(_, stored) = step {
                stored.len()
            } else if let Step::Pack { values, .. } = step {
                values.len()
            } else {
                usize::from(matches!(step, Step::Write(..) | Step::Scatter(..)))
            }
        };
        self.duties.iter().try_for_each(|duty| match duty {
            Duty::Assign(local)
                if !plan.finish.iter().any(|step| matches!(step, Step::Assign(to, _) if to == local)) =>
            {
                let name = self.function.local(*local).name.as_ref().map_or("a temporary", |(name, _)| name);
                Err(format!("`{name}` has no value where the plain loop takes over"))
            }
            Duty::Store(count) if plan.commit.iter().chain(&plan.finish).map(stores).sum::<usize>() != *count => {
                Err("a store is missing".into())
            }
            Duty::Place(count)
                if plan.finish.iter().filter(|step| matches!(step, Step::Extend(..) | Step::Flush(..))).count()
                    != *count =>
            {
                Err("what a filter keeps is not put in place".into())
            }
            Duty::Test(proofs) if !proofs.iter().any(is_given) => Err(format!("a test is missing: {proofs:?}")),
            Duty::Assign(_) | Duty::Store(_) | Duty::Place(_) | Duty::Test(_) => Ok(()),
        })
    }
}
