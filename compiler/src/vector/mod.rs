//! The vectoriser. It turns a `for` loop into a `Plan` for each processor, which a back end only translates.
//!
//! Vector code never reports a failure. It does the iterations that it can show to be safe, and leaves the others to
//! the plain loop, which then finds exactly the failure that it would have found alone.

pub(crate) mod hoist;
pub(crate) mod kernel;
pub(crate) mod layout;
pub(crate) mod loops;
mod method;
pub(crate) mod plan;
mod print;
mod processor;
mod refusal;
mod remarks;
#[cfg(feature = "interpret")]
pub(crate) mod run;
pub(crate) mod schedule;
pub(crate) mod symmetry;
#[cfg(all(test, feature = "interpret"))]
mod tests;
mod verify;
mod widen;
pub(crate) mod words;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::hoist::Hoisted;
use self::kernel::{Kernel, Kernels};
use self::layout::Layout;
use self::plan::Plan;
pub use self::processor::Processor;
pub(crate) use self::processor::Vectors;
use self::refusal::{Cause, Refusal};
pub use self::remarks::Remark;
use self::schedule::{Candidate, Width};
use self::verify::Verifier;
use crate::ir::{Block, For, Function, FunctionId, Label, Program, Statement};

/// What is planned for every `for` loop of a program that [`optimize`](crate::passes::optimize) has prepared.
pub struct Plans<'p> {
    program: &'p Program,
    /// The baseline first.
    pub(crate) processors: Vec<Processor>,
    loops: BTreeMap<(FunctionId, Label), Planned<'p>>,
}

/// What is planned for one loop.
pub(crate) struct Planned<'p> {
    /// The checks that are made once, before this loop.
    pub hoisted: Option<Hoisted<'p>>,
    /// The loop, perhaps this one, whose hoisted checks must have passed for the plans to be used.
    pub relies_on: Option<Label>,
    /// For each processor.
    plans: Vec<Result<Plan, Refusal>>,
}

impl<'p> Plans<'p> {
    /// Plans every loop for each of a target's processors, of which the first is the baseline.
    pub fn new(program: &'p Program, processors: &[Processor]) -> Self {
        let mut plans = Self::none(program, processors);
        let layouts: Vec<_> = processors.iter().map(|&processor| Layout::new(&program.records, processor)).collect();
        for (id, function) in (0..).map(FunctionId).zip(&program.functions) {
            let Some(body) = &function.body else { continue };
            let (kernels, verifier) = (Kernels::new(program, function), Verifier::new(program, function));
            let mut planner =
                Planner { function, processors, layouts: &layouts, kernels, verifier, planned: Vec::new() };
            planner.block(body, None);
            plans.loops.extend(planner.planned.into_iter().map(|(label, planned)| ((id, label), planned)));
        }
        // A plan that the verifier refuses fails the project's tests. Build scripts lack this feature, and get a remark.
        if cfg!(feature = "interpret") {
            debug_assert_eq!(plans.faults(), [""; 0]);
        }
        plans
    }

    /// For a build in which every loop stays plain.
    pub fn none(program: &'p Program, processors: &[Processor]) -> Self {
        Self { program, processors: processors.to_vec(), loops: BTreeMap::new() }
    }

    pub(crate) fn of(&self, function: FunctionId, label: Label) -> Option<&Planned<'p>> {
        self.loops.get(&(function, label))
    }

    /// What the verifier has refused. Each is a fault of the planner.
    pub fn faults(&self) -> Vec<&str> {
        let refusals = self.loops.values().flat_map(|planned| &planned.plans).filter_map(|plan| plan.as_ref().err());
        refusals.filter_map(|it| if let Cause::Unverified(fault) = &it.cause { Some(&**fault) } else { None }).collect()
    }
}

impl Planned<'_> {
    pub(crate) fn plan(&self, processor: usize) -> Option<&Plan> {
        self.plans[processor].as_ref().ok()
    }

    /// Whether any processor but the baseline runs it on vectors.
    pub(crate) fn gains_by_variants(&self) -> bool {
        let is_tiny = |plan: &Plan| plan.schedule.is_whole_loop && plan.schedule.iterations() == 4;
        self.plans[1..].iter().flatten().any(|plan| plan.schedule.lanes > 1 && !is_tiny(plan))
    }
}

/// Plans the loops of one function.
struct Planner<'a, 'p> {
    function: &'p Function,
    processors: &'a [Processor],
    layouts: &'a [Layout<'p>],
    kernels: Kernels<'p>,
    verifier: Verifier<'p>,
    planned: Vec<(Label, Planned<'p>)>,
}

/// The checks that have been made before an enclosing loop, and that loop.
type Enclosing<'a, 'p> = (&'a [&'p Statement], Option<Label>);

impl<'p> Planner<'_, 'p> {
    /// Within a loop that has hoisted checks or a plan, no more checks are hoisted.
    fn block(&mut self, block: &'p Block, enclosing: Option<Enclosing<'_, 'p>>) {
        for statement in block {
            let Statement::For(counted) = statement else {
                statement.hot_blocks().for_each(|inner| self.block(inner, enclosing));
                continue;
            };
            // The copy of a loop would take rustc longer than its guards take to run.
            let hoists = enclosing.is_none() && self.processors[0].vectors != Vectors::Loops;
            let hoisted = hoists.then(|| hoist::nest(self.function, statement)).flatten();
            let enclosing = enclosing.or(hoisted.as_ref().map(|hoisted| (&hoisted.checks[..], Some(counted.label))));
            let (checks, relies_on) = enclosing.unwrap_or_default();
            let plans = self.plan(counted, checks).unwrap_or_else(|refusal| vec![Err(refusal); self.processors.len()]);
            self.block(&counted.body, enclosing.or(plans.iter().any(Result::is_ok).then_some((&[], None))));
            self.planned.push((counted.label, Planned { hoisted, relies_on, plans }));
        }
    }

    fn has_inner_plan(&self, body: &Block, hoisted: &[&Statement]) -> bool {
        let has_vectors = |plans: Vec<Result<Plan, _>>| plans.iter().flatten().any(|plan| plan.schedule.lanes > 1);
        body.iter().any(|statement| {
            matches!(statement, Statement::For(inner) if self.plan(inner, hoisted).is_ok_and(has_vectors))
                || statement.hot_blocks().any(|inner| self.has_inner_plan(inner, hoisted))
        })
    }

    /// The steps from a loop to its plans, in order.
    fn plan(&self, counted: &For, hoisted: &[&Statement]) -> Result<Vec<Result<Plan, Refusal>>, Refusal> {
        schedule::check_length(counted)?;
        let kernel: Arc<Kernel> = self.kernels.of(counted, hoisted)?.into();
        let candidate =
            |(&processor, layout)| Candidate { function: self.function, counted, kernel: &kernel, processor, layout };
        let candidates: Vec<_> = self.processors.iter().zip(self.layouts).map(candidate).collect();
        let widths: Vec<_> = candidates.iter().map(Candidate::width).collect();
        if let Some(refusal) = candidates.last().and_then(Candidate::scattered_by_inner_loop)
            && self.has_inner_plan(&counted.body, hoisted)
        {
            return Err(refusal);
        }
        let has_variant = widths[1..].iter().flatten().any(|width| width.lanes > 1);

        let unverified = |fault| Cause::Unverified(fault).at(counted.span);
        let duties = self.verifier.duties(counted, hoisted, &kernel).map_err(unverified)?;
        let plan = |(index, (candidate, width)): (usize, (&Candidate, Result<Width, Refusal>))| {
            let verified = |schedule| {
                let plan = widen::run(candidate, kernel.clone(), schedule);
                duties.check(&plan).map(|()| plan).map_err(unverified)
            };
            let seldom_runs = index == 0 && has_variant;
            let plan = verified(candidate.schedule(width?, seldom_runs))?;
            let narrow = candidate.narrower(plan.schedule).filter(|_| !seldom_runs).map(verified).transpose()?;
            Ok(Plan { narrow: narrow.map(Box::new), ..plan })
        };
        Ok(candidates.iter().zip(widths).enumerate().map(plan).collect())
    }
}
