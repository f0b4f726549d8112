//! Counted loops, and the driver that alternates between a plan's blocks and the plain loop.

use super::frame::{Catch, Frame};
use super::support::Support;
use super::types::scalar;
use super::{Unit, vector};
use crate::ir::*;
use crate::vector::plan::Plan;

impl Unit<'_> {
    pub(super) fn plan_of(&self, function: FunctionId, label: Label) -> Option<&Plan> {
        self.plans.of(function, label)?.plan(0)
    }
}

impl<'u> Frame<'u, '_> {
    fn plan_of(&self, label: Label) -> Option<&'u Plan> {
        self.unit.plan_of(self.id, label)
    }

    /// The label that ends a loop.
    pub(super) fn exit_of(&self, label: Label) -> String {
        format!("'{}{}", if self.plan_of(label).is_some() { "run" } else { "next" }, label.0)
    }

    pub(super) fn counted_loop(&mut self, counted: &For) {
        let (Label(label), is_ranked) = (counted.label, ranks_failures(counted));
        let [from, to, step] = [counted.from, counted.to, counted.step].map(|it| self.operand(it));
        let steps = format!("Steps::new({from} as i128, {to} as i128, {step} as i128)");
        if is_ranked {
            self.out.push(format!("let mut earliest{label}: Fallible = Ok(());"));
            self.catches.push(Catch::Rank(counted.label));
        }
        if let Some(plan) = self.plan_of(counted.label) {
            self.drive(counted, plan, &steps);
        } else if counted.step.integer() == Some(1) {
            self.braced(format!("'next{label}: for {} in {from}..{to} {{", self.name(counted.counter)), &counted.body);
        } else {
            self.iterations(counted, &steps);
        }
        if is_ranked {
            self.catches.pop();
            self.out.push(format!("if let Err(status) = earliest{label} {{ {} }}", self.leave("status")));
        }
    }

    fn iterations(&mut self, counted: &For, steps: &str) {
        let (counter, ty) = (self.name(counted.counter), scalar(self.function.scalar(counted.counter)));
        self.out.push(format!("'next{}: for {counter} in {steps} {{", counted.label.0));
        self.braced(format!("let {counter} = {counter} as {ty};"), &counted.body);
    }

    fn drive(&mut self, counted: &For, plan: &Plan, steps: &str) {
        let (run, schedule) = (format!("run{}", counted.label.0), plan.schedule);
        self.unit.uses(Support::Vectors);
        self.needs.reads_variant = self.unit.options.has_variants;
        self.out.push(format!(
            "let mut {run} = Run {{ steps: {steps}, group: {}, shortest: {}, longest: {}, pause: {}, is_paused: {} }};",
            schedule.group,
            schedule.min_block,
            schedule.max_block,
            schedule.lead.max(1),
            schedule.lead > 0,
        ));
        self.out.push(format!("'{run}: loop {{"));
        self.out.push(format!("while let Some(count) = {run}.block() {{"));
        self.out.push(format!(
            "let {} = {run}.steps.next as {};",
            self.name(counted.counter),
            scalar(self.function.scalar(counted.counter))
        ));
        vector::write_block(self, plan);
        self.out.push(format!("{run}.advance(count, done, {}, {});", schedule.pause, schedule.shrinks));
        self.out.push("}");
        self.out.push(format!("let Some(plain) = {run}.pause() else {{ break }};"));
        self.iterations(counted, "plain");
        self.out.push(format!("if {run}.steps.left == 0 {{ break }}"));
        self.out.push("}");
    }
}
