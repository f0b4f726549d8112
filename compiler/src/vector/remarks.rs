//! Says what became of each loop, and what its author can do about it.

use std::collections::{BTreeMap, BTreeSet};

use super::hoist::is_among;
use super::kernel::{Item, Kernel, Kind, Order, each_item};
use super::plan::{Plan, Subject, each_step};
use super::refusal::{Cause, Refusal};
use super::{Planned, Plans};
use crate::diagnostic::Diagnostic;
use crate::ir::{Block, For, FunctionId, LoopKind, Statement, Test, walk};
use crate::model::Op;
use crate::source::{Sources, Span};

const NOT_VECTORISED: &str = "not vectorised";

/// What became of one loop. It prints as `path:line:column: text`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remark {
    /// Where the loop is.
    pub path: String,
    pub line: u32,
    pub column: u32,
    /// Whether it was vectorised and which checks remain, or why it was not.
    pub text: String,
    /// The whole remark, with the expression that is the cause and what to write instead.
    pub diagnostic: Diagnostic,
}

impl std::fmt::Display for Remark {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}:{}: {}", self.path, self.line, self.column, self.text)
    }
}

impl Refusal {
    /// The reason, and what to write instead.
    pub(super) fn explain(&self, sources: &Sources) -> (String, &'static str) {
        let text = sources.slice(self.span);
        let is_quotable = text.len() <= 60 && !text.contains(['\n', '\r']);
        self.cause.explain(&if is_quotable { format!("`{text}`") } else { "this".to_owned() })
    }
}

fn check_name(op: Op) -> &'static str {
    if matches!(op, Op::Divide | Op::Remainder) {
        "division"
    } else if matches!(op, Op::ShiftLeft | Op::ShiftRight) {
        "shift"
    } else if matches!(op, Op::Convert(_)) {
        "conversion"
    } else {
        "overflow"
    }
}

/// What a guard or a flag tests, in a word or two.
pub(super) fn describe(kernel: &Kernel, subject: Subject) -> &'static str {
    match subject {
        Subject::Check(node, _) => {
            let Kind::Op(op, _) = kernel[node].kind else { unreachable!("only an operation has a check") };
            check_name(op)
        }
        Subject::Bound(_) => "assumed bound",
        Subject::Fallback(_) | Subject::Comparison(..) => "condition",
        Subject::Index(..) => "index",
        Subject::Unshared => "own buffer",
        Subject::Overlap(_) => "overlap",
        Subject::Headroom(_) => "room for the sum",
        Subject::Checksum(_) => "room for the checksum",
        Subject::Room(_) => "room for the elements",
        Subject::Term(..) => "term size",
        Subject::Exactness(_) => "operand size",
        Subject::Table(_) => "table",
        Subject::InnerLength(_) => "length of the inner loop",
    }
}

/// Such as "1 index, 2 overflow".
fn tally<'a>(checks: impl IntoIterator<Item = &'a str>) -> String {
    let mut counts = BTreeMap::new();
    checks.into_iter().for_each(|check| *counts.entry(check).or_insert(0) += 1);
    let counts: Vec<_> = counts.iter().map(|(check, count)| format!("{count} {check}")).collect();
    if counts.is_empty() { "none".to_owned() } else { counts.join(", ") }
}

fn flags(plan: &Plan) -> String {
    let mut subjects = Vec::new();
    each_step(&plan.compute, &mut |step| subjects.extend(step.subject().filter(|it| !subjects.contains(it))));
    tally(subjects.into_iter().map(|subject| describe(&plan.kernel, subject)))
}

fn plain_checks(body: &Block, hoisted: &[&Statement]) -> String {
    let mut checks = Vec::new();
    walk(body, &mut |statement| {
        if is_among(statement, hoisted) {
        } else if let Statement::Compute { op, check: Some(_), .. } = statement {
            checks.push(check_name(*op));
        } else if let Statement::Require { test, .. } = statement {
            checks.push(if matches!(test, Test::Index { .. }) { "index" } else { "other" });
        }
    });
    tally(checks)
}

/// The first expression in a loop's own body that allocates memory.
fn allocation(body: &Block) -> Option<Span> {
    body.iter().find_map(|statement| {
        if matches!(statement, Statement::Allocate { .. } | Statement::Grow { .. }) {
            return statement.site();
        }
        let is_loop = matches!(statement, Statement::For(_) | Statement::Loop { .. });
        statement
            .hot_blocks()
            .filter(|inner| !is_loop && !inner.last().is_some_and(Statement::is_jump))
            .find_map(allocation)
    })
}

/// What the loops around a block have settled.
#[derive(Clone, Copy)]
struct Around<'a> {
    function: FunctionId,
    hoisted: &'a [&'a Statement],
}

struct Remarker<'a> {
    plans: &'a Plans<'a>,
    sources: &'a Sources,
    remarks: Vec<(Span, Remark)>,
    /// The `for` and `while` loops that are.
    vectorised: Vec<Span>,
    /// The functions that have such a loop of their own.
    has_vectors: BTreeSet<FunctionId>,
}

impl Plans<'_> {
    /// One for each loop of the user's, in source order. A nest gets one for the loop in it that is vectorised.
    pub fn remarks(&self, sources: &Sources) -> Vec<Remark> {
        let has_vectors = self.user_functions().filter(|(id, function)| {
            let mut found = false;
            walk(function.body.as_deref().unwrap_or_default(), &mut |statement| {
                let Statement::For(counted @ For { kind: LoopKind::Plain, .. }) = statement else { return };
                let mut plans = self.of(*id, counted.label).into_iter().flat_map(|it| it.plans.iter().flatten());
                found |= plans.any(|plan| plan.schedule.lanes > 1) && sources.slice(counted.span).starts_with("for");
            });
            found
        });
        let has_vectors = has_vectors.map(|(id, _)| id).collect();
        let mut remarker = Remarker { plans: self, sources, remarks: Vec::new(), vectorised: Vec::new(), has_vectors };
        for (function, body) in self.user_functions().filter_map(|(id, function)| Some((id, function.body.as_ref()?))) {
            remarker.block(body, Around { function, hoisted: &[] });
        }
        // The passes make several loops of some. What a vectorised one says, it says for them all.
        let Remarker { vectorised, remarks, .. } = &mut remarker;
        let overlaps = |a: Span, b: Span| a.file == b.file && a.start < b.end && b.start < a.end;
        let is_refusal = |remark: &Remark| remark.text.starts_with(NOT_VECTORISED);
        remarks.retain(|(span, remark)| !is_refusal(remark) || !vectorised.iter().any(|&it| overlaps(it, *span)));
        remarks.sort_by_key(|(span, remark)| (*span, remark.diagnostic.help.is_none()));
        remarks.dedup_by(|(a, first), (b, second)| a == b && is_refusal(first) == is_refusal(second));
        remarker.remarks.into_iter().map(|(_, remark)| remark).collect()
    }
}

impl Remarker<'_> {
    /// Says whether any loop in the block is vectorised.
    fn block(&mut self, block: &Block, around: Around) -> bool {
        let mut any = false;
        for statement in block {
            // Lowering makes loops of its own, as to fill an array. They are nothing that an author can change.
            let is_written =
                |counted: &For| counted.kind == LoopKind::Fused || self.keyword(counted.span) != counted.span;
            any |= if let Statement::For(counted) = statement
                && is_written(counted)
            {
                let planned = self.plans.of(around.function, counted.label);
                let hoisted = planned.and_then(|it| it.hoisted.as_ref()).map_or(around.hoisted, |it| &it.checks);
                self.one_loop(
                    counted.span,
                    &counted.body,
                    planned.ok_or(Cause::NotOptimised),
                    Around { hoisted, ..around },
                )
            } else if let Statement::Loop { body, .. } = statement
                && let Some(Statement::Line(span)) = body.first()
                && self.sources.slice(*span).starts_with("while")
            {
                self.one_loop(*span, body, Err(Cause::While), around)
            } else if let &Statement::Call { function, .. } = statement {
                self.has_vectors.contains(&function)
            } else {
                statement.hot_blocks().fold(false, |any, inner| self.block(inner, around) | any)
            };
        }
        any
    }

    fn one_loop(&mut self, span: Span, body: &Block, planned: Result<&Planned, Cause>, around: Around) -> bool {
        let unplanned = planned.clone().err().map(|cause| vec![Err(cause.at(span)); self.plans.processors.len()]);
        let plans = unplanned.as_ref().or(planned.ok().map(|planned| &planned.plans)).expect("it is one or the other");
        let best = plans.iter().flatten().max_by_key(|plan| plan.schedule.iterations());
        let is_vectorised = best.is_some_and(|plan| plan.schedule.lanes > 1);
        let allocation = allocation(body);
        let is_served_within = !is_vectorised && self.block(body, around);

        let mut diagnostic = match (best, &plans[plans.len() - 1]) {
            _ if is_served_within => {
                let Some(allocation) = allocation else { return true };
                let (reason, help) = Cause::Allocates.at(allocation).explain(self.sources);
                Diagnostic::remark(allocation, reason).help(help)
            }
            (Some(plan @ Plan { obstacle: Some(refusal), .. }), _) => {
                let checks = format!("it is guarded by blocks; checks in each iteration: {}", flags(plan));
                self.refused(refusal).note(checks)
            }
            (Some(plan), _) => self.vectorised(span, plan),
            (None, Err(refusal)) => {
                let diagnostic = self
                    .refused(refusal)
                    .note(format!("checks in each iteration: {}", plain_checks(body, around.hoisted)));
                let unsaid = allocation.filter(|_| !matches!(refusal.cause, Cause::Allocates | Cause::Resizes));
                unsaid.into_iter().fold(diagnostic, |it, span| it.related(span, "this allocates memory in the loop"))
            }
            (None, Ok(_)) => unreachable!("there is no plan"),
        };
        if diagnostic.span == Some(span) {
            diagnostic.span = Some(self.keyword(span));
        } else {
            diagnostic = diagnostic.related(self.keyword(span), "in this loop");
        }
        if !is_served_within {
            diagnostic.notes.extend(self.by_processor(plans));
        }
        let (line, column) = self.sources.line_column(span.file, span.start);
        let (path, text) = (self.sources.path(span.file).to_owned(), diagnostic.message.clone());
        self.remarks.push((span, Remark { path, line, column, text, diagnostic }));
        self.vectorised.extend((is_vectorised && self.keyword(span) != span).then_some(span));
        is_vectorised || is_served_within
    }

    /// The first word of a loop. An array expression is marked whole.
    fn keyword(&self, span: Span) -> Span {
        let first =
            self.sources.slice(span).split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').next();
        first
            .filter(|word| ["for", "while"].contains(word))
            .map_or(span, |word| Span { end: span.start + word.len() as u32, ..span })
    }

    fn refused(&self, refusal: &Refusal) -> Diagnostic {
        let (reason, help) = refusal.explain(self.sources);
        Diagnostic::remark(refusal.span, format!("{NOT_VECTORISED}: {reason}")).help(help)
    }

    fn vectorised(&self, span: Span, plan: &Plan) -> Diagnostic {
        let (lanes, kernel) = (plan.schedule.iterations(), &plan.kernel);
        let message = format!("vectorised, up to {lanes} iterations at once; checks on each vector: {}", flags(plan));
        let mut conditions = BTreeSet::new();
        for overlap in &kernel.overlaps {
            let access = if overlap.order == Order::Store { "store" } else { "read" };
            let near =
                format!("the plain loop runs if this {access} depends on a store less than {} iterations away", lanes);
            conditions.insert((overlap.span, near));
        }
        each_item(&kernel.body, &mut |item| {
            let Item::Fallback(mut condition) = *item else { return };
            let is_limit = |node| kernel[node].kind == Kind::Looped;
            if kernel.is_never(condition)
                || is_limit(condition)
                || kernel[condition].kind.operands().into_iter().any(is_limit)
            {
                return;
            }
            while let Kind::Op(Op::And | Op::Not, sides) = &kernel[condition].kind {
                condition = sides[sides.len() - 1];
            }
            conditions.insert((
                kernel[condition].span,
                "where this takes its rare way, the plain loop does the whole vector".into(),
            ));
        });
        for node in kernel.nodes.iter().filter(|node| node.is_live && node.span != span) {
            // A bound that is far beyond what programs meet is not worth a word.
            let bound = node
                .bound
                .filter(|bound| bound.greatest < 1 << if matches!(node.kind, Kind::Load(_)) { 40 } else { 29 });
            let beyond = |bound: crate::passes::interval::Interval| {
                format!("the plain loop runs where a value here is outside {} to {}", bound.least, bound.greatest)
            };
            conditions.extend(bound.map(|bound| (node.span, beyond(bound))));
        }
        let diagnostic = conditions
            .into_iter()
            .take(3)
            .fold(Diagnostic::remark(span, message), |it, (span, text)| it.related(span, text));
        if kernel.overlaps.is_empty() {
            diagnostic
        } else {
            diagnostic.help(
                "if they can be that near, read from another array or, in a recurrence, make the distance a constant",
            )
        }
    }

    /// A note for each outcome, unless all processors have the same.
    fn by_processor(&self, plans: &[Result<Plan, Refusal>]) -> Vec<String> {
        let outcome = |plan: &Result<Plan, Refusal>| match plan {
            Ok(Plan { schedule, obstacle: None, .. }) => format!("{} iterations at once", schedule.iterations()),
            Ok(Plan { obstacle: Some(refusal), .. }) | Err(refusal) => {
                format!("{NOT_VECTORISED}: {}", refusal.explain(self.sources).0)
            }
        };
        let mut outcomes: Vec<(String, Vec<&str>)> = Vec::new();
        for (processor, outcome) in self.plans.processors.iter().zip(plans.iter().map(outcome)) {
            match outcomes.iter_mut().find(|(known, _)| *known == outcome) {
                Some((_, names)) => names.push(processor.name),
                None => outcomes.push((outcome, vec![processor.name])),
            }
        }
        let differ = outcomes.len() > 1;
        outcomes
            .into_iter()
            .filter(|_| differ)
            .map(|(outcome, names)| format!("{}: {outcome}", names.join(", ")))
            .collect()
    }
}
