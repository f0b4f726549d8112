//! Runs loops by their plans, as native code would, and notes the loops in which vector code does iterations.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::Machine;
use super::memory::{Memory, Seen};
use crate::ir::{self, For, FunctionId, Label, LocalId, Operand, Place};
use crate::model::{Number, Value};
use crate::source::Span;
use crate::vector::Plans;
use crate::vector::kernel::Root;
use crate::vector::layout::Layout;
use crate::vector::run::{self, Host};

/// The plans of one processor, and how their loops are going.
pub(super) struct Vectors<'a> {
    plans: &'a Plans<'a>,
    processor: usize,
    layout: Layout<'a>,
    /// By the base of the call's locals.
    loops: HashMap<(usize, Label), Progress>,
    pub vectorised: BTreeSet<Span>,
}

#[derive(Clone, Copy)]
struct Progress {
    /// Whether the hoisted checks that its plan relies on have passed.
    is_allowed: bool,
    /// The iterations that the plain loop is still to do, and how many it gets next time.
    wait: u32,
    pause: u32,
}

impl<'a> Vectors<'a> {
    pub(super) fn new(program: &'a ir::Program, plans: &'a Plans<'a>, processor: usize) -> Self {
        let layout = Layout::new(&program.records, plans.processors[processor]);
        Self { plans, processor, layout, loops: HashMap::new(), vectorised: BTreeSet::new() }
    }
}

impl Machine<'_> {
    pub(super) fn enter_loop(&mut self, function: FunctionId, counted: &For) {
        let (memory, Some(vectors)) = (&self.memory, &mut self.vectors) else { return };
        let Some(planned) = vectors.plans.of(function, counted.label) else { return };
        let is_allowed = match &planned.hoisted {
            Some(hoisted) => hoisted.passes(|operand| memory.number(operand)),
            None => planned.relies_on.is_none_or(|outer| vectors.loops[&(memory.base, outer)].is_allowed),
        };
        let wait = planned.plan(vectors.processor).map_or(0, |plan| plan.schedule.lead);
        vectors.loops.insert((memory.base, counted.label), Progress { is_allowed, wait, pause: 1 });
    }

    /// Runs blocks from the iteration that the counter is at, and gives the counter's value after them. Any sequence of
    /// blocks is as right as another, so it tries them more often than native code does.
    pub(super) fn run_blocks(&mut self, function: FunctionId, counted: &For) -> i128 {
        let [mut counter, end, step] =
            [counted.counter.into(), counted.to, counted.step].map(|it| self.memory.number(it).as_integer());
        let Some(vectors) = &mut self.vectors else { return counter };
        let plan = vectors.plans.of(function, counted.label).and_then(|planned| planned.plan(vectors.processor));
        let Some((plan, progress)) = plan.zip(vectors.loops.get_mut(&(self.memory.base, counted.label))) else {
            return counter;
        };
        let group = i128::from(plan.schedule.group);
        while progress.is_allowed && progress.wait == 0 && counter % group == 0 {
            let left = u64::try_from((end - counter + step - step.signum()) / step / group).unwrap_or(0);
            self.memory.set_number(counted.counter, Number::wrapped(self.function.scalar(counted.counter), counter));
            let done = run::block(plan, self.function, &vectors.layout, &mut self.memory, left);
            (progress.wait, progress.pause) =
                if done == 0 { (progress.pause, progress.pause.saturating_mul(2)) } else { (0, 1) };
            counter += i128::from(done) * step * group;
            vectors.vectorised.extend((done > 0 && plan.schedule.lanes > 1).then_some(counted.span));
        }
        progress.wait = progress.wait.saturating_sub(1);
        counter
    }
}

fn place(root: &Root, path: &[usize]) -> Place {
    let Root::Local(local) = *root else { unreachable!("{root:?} is never written") };
    Place { local, path: path.iter().map(|&index| ir::Projection::Index(Operand::int(index as i64))).collect() }
}

impl Memory {
    fn find<'a>(&'a self, root: &'a Root, path: &[usize]) -> Seen<'a> {
        let whole = match root {
            Root::Local(local) => self.read_local(*local),
            Root::Constant(_, value) => Seen::whole(value),
            Root::Scratch(_) => unreachable!("scratch values never reach memory"),
        };
        path.iter().fold(whole, |seen, &index| Seen::whole(&seen.children()[index]))
    }
}

impl Host for Memory {
    fn local(&self, local: LocalId) -> Number {
        self.number(local.into())
    }

    fn assign(&mut self, local: LocalId, value: Number) {
        self.set_number(local, value);
    }

    fn read(&self, root: &Root, path: &[usize]) -> Number {
        self.find(root, path).container().number()
    }

    fn write(&mut self, root: &Root, path: &[usize], value: Number) {
        let old = std::mem::replace(self.write(&place(root, path)), Value::Number(value));
        assert_eq!(old.number().ty(), value.ty());
    }

    fn length(&self, root: &Root, path: &[usize]) -> usize {
        self.find(root, path).range().len()
    }

    fn append(&mut self, root: &Root, path: &[usize], value: Number) {
        let Value::Array(elements) = self.write(&place(root, path)) else { unreachable!("only an array grows") };
        Arc::make_mut(elements).push(Value::Number(value));
    }

    fn is_unshared(&self, root: &Root, path: &[usize]) -> bool {
        matches!(self.find(root, path).container(), Value::Array(elements) if Arc::strong_count(elements) == 1)
    }
}
