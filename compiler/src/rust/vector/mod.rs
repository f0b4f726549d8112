//! Translates a plan. Each run of steps that work lane by lane becomes a loop with no branches, which rustc vectorises.
//!
//! A plan's vector here has hundreds of lanes, of which the first `n` are active, and may be many registers.

mod access;
mod passes;
mod step;

use std::collections::{BTreeSet, HashSet};

use self::passes::Translator;
use super::copies::Copies;
use super::frame::Frame;
use crate::vector::loops::{FEW_LANES, FEWEST_LANES, SEARCH_LANES};
use crate::vector::plan::{Plan, Step, each_step};
use crate::vector::schedule::Tail;

/// Writes the statements that run a block of at most `count` iterations, and leave in `done` how many it did.
pub(super) fn write_block(frame: &mut Frame, plan: &Plan) {
    let mut assigned = BTreeSet::new();
    each_step(&plan.finish, &mut |step| {
        assigned.extend(if let Step::Assign(local, _) = step { Some(*local) } else { None })
    });
    let locals: String = assigned.into_iter().map(|local| format!(" {},", frame.name(local))).collect();

    // The first translation only finds the values that must be kept from one loop to another.
    let mut kept = HashSet::new();
    let (out, stack, roots) = loop {
        let mut translator = Translator::new(frame, plan, kept.clone());
        translator.block(&locals);
        if translator.kept == kept {
            break (translator.out, translator.stack, translator.roots.take());
        }
        kept = translator.kept;
    };
    frame.needs.stack += stack;
    frame.out.push("let done;");
    // The block gets a copy of each array that it does not resize. Otherwise rustc would keep the original in memory.
    let resizes = plan.parts().into_iter().flat_map(|(_, part)| part).any(|it| matches!(it, Step::Extend(..)));
    for local in roots.into_iter().filter(|_| !resizes) {
        if frame.is_pointer(local) && frame.function.local(local).ty.is_buffer() {
            frame.out.push(format!("let mut {0} = *{0}; let {0} = &raw mut {0};", frame.name(local)));
        }
    }
    let run = if frame.copies == Copies::ForVariants { "on_same(variant" } else { "on_vectors(cx" };
    frame.out.push(format!("(done,{locals}) = {run}, #[inline(always)] move |variant| {{"));
    frame.out.append(out);
    frame.out.push("});");
}

impl Translator<'_, '_, '_> {
    /// `locals` are those that are given back, each with a comma.
    fn block(&mut self, locals: &str) {
        let (plan, schedule) = (self.plan, self.plan.schedule);
        let has_last_guards = plan.last.iter().any(|step| !matches!(step, Step::Let(..)));
        self.out.push(format!("let n = {}_usize;", schedule.lanes));
        self.escape = format!("return (0,{locals})");
        self.part(&plan.first);
        if has_last_guards {
            self.out.push("let (mut count, mut cut) = (count, 1);");
            self.out.push("loop {");
            self.out.push("'last: {");
            self.escape = "break 'last".to_owned();
        }
        self.part(&plan.last);
        for (number, &(ty, length)) in plan.buffers.iter().enumerate() {
            self.declare_lanes(&format!("buffer{number}"), ty, length);
        }
        for (number, variable) in plan.variables.iter().enumerate().filter(|(_, variable)| variable.is_accumulator) {
            self.declare_variable(number, variable.ty);
        }
        self.part(&plan.setup);
        self.vectors();
        if !plan.finish.is_empty() {
            self.out.push("if position > 0 {");
            self.part(&plan.finish);
            self.out.push("}");
        }
        self.out.push(format!("return (position,{locals});"));
        if has_last_guards {
            self.out.push("}");
            self.out.push(format!("if count < cut + {} {{ return (0,{locals}) }}", schedule.min_block));
            self.out.push("(count, cut) = (count - cut, 4 * cut);");
            self.out.push("}");
        }
    }

    fn vectors(&mut self) {
        let (plan, kernel, lanes) = (self.plan, &self.plan.kernel, self.plan.schedule.lanes);
        let is_search = kernel.has_fallback() && kernel.only_tests() && plan.schedule.tail == Tail::Masked;
        self.out.push("let mut position = 0_u64;");
        let before = std::mem::take(&mut self.out);
        self.escape = match is_search {
            true => format!(
                "if n <= {SEARCH_LANES} {{ break 'vectors }} (width, widest) = ({SEARCH_LANES}, {SEARCH_LANES}); continue 'vectors"
            ),
            false => "break 'vectors".to_owned(),
        };
        self.out.push("let mut raised = false;");
        self.steps(&plan.compute);
        self.test_flags();
        // What a flagged vector has stored does no harm if the plain loop then stores over it all, or fails.
        let can_undo = kernel.is_repeatable && !kernel.has_fallback() && kernel.overlaps.is_empty();
        let is_lasting = |step: &Step| {
            matches!(step, Step::Store(..) | Step::Scatter(..)) && !can_undo
                || matches!(step, Step::Set(variable, _) if plan.variables[variable.0].ty.is_vector())
        };
        if self.has_flags && plan.commit.iter().any(is_lasting) {
            self.close();
        }
        self.part(&plan.commit);
        self.out.push("position += n as u64;");
        let body = std::mem::replace(&mut self.out, before);

        // Where the number of lanes is a constant, rustc keeps what passes from one loop to another in registers.
        let constant = |lanes| (format!("while position + {lanes} <= count {{"), format!("let n = {lanes}_usize;"));
        let rest = |most: &str| {
            ("while position < count {".to_owned(), format!("let n = (count - position).min({most}) as usize;"))
        };
        let mut stages = Vec::new();
        if is_search {
            self.out.push(format!("let (mut width, mut widest) = ({SEARCH_LANES}, {lanes});"));
            let (head, count) = rest("width");
            self.out.push(format!("'vectors: {head}"));
            self.out.push(count);
            self.out.append(body);
            self.out.push("width = (2 * width).min(widest);");
            return self.out.push("}");
        } else if plan.schedule.tail != Tail::Masked || lanes <= FEW_LANES {
            stages.push(constant(lanes));
        }
        // `finish` may count on every vector but the last being whole.
        let has_short_vectors = kernel.has_inner_loop() && !kernel.has_masked_loop() && plan.finish.is_empty();
        stages.extend(has_short_vectors.then(|| constant(FEWEST_LANES)));
        stages.extend((plan.schedule.tail == Tail::Masked).then(|| rest(&lanes.to_string())));
        self.out.push("'vectors: {");
        for (head, count) in stages {
            [head, count].into_iter().for_each(|line| self.out.push(line));
            self.out.append(body.clone());
            self.out.push("}");
        }
        self.out.push("}");
    }
}
