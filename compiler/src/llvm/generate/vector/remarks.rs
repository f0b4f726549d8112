//! Says what became of each loop.

use std::collections::BTreeMap;

use super::super::Unit;
use crate::check::tree::Origin;
use crate::ir::{Block, FunctionId, Statement, Test, walk};
use crate::llvm::Remark;
use crate::model::Op;
use crate::passes::hoist::is_among;
use crate::passes::kernel::{Item, Kernel, Kind, each_item};
use crate::source::Span;

fn describe(op: Op) -> &'static str {
    match op {
        Op::Divide | Op::Remainder => "division",
        Op::ShiftLeft | Op::ShiftRight => "shift",
        Op::Convert(_) => "conversion",
        _ => "overflow",
    }
}

/// Such as "2 overflow, 1 index".
fn tally(checks: Vec<&str>) -> String {
    let mut counts = BTreeMap::new();
    checks.into_iter().for_each(|check| *counts.entry(check).or_insert(0) += 1);
    let counts: Vec<_> = counts.iter().map(|(check, count)| format!("{count} {check}")).collect();
    if counts.is_empty() { "none".to_owned() } else { counts.join(", ") }
}

fn kernel_checks(kernel: &Kernel) -> String {
    let mut checks = Vec::new();
    for node in kernel.varying() {
        match node.kind {
            Kind::Op(op, _) if node.is_checked => checks.push(describe(op)),
            _ => checks.extend(node.bound.map(|_| "bound on a loaded value")),
        }
    }
    each_item(&kernel.body, &mut |item| checks.extend(matches!(item, Item::Decline(_)).then_some("condition")));
    checks.extend(
        kernel
            .reductions
            .iter()
            .filter(|reduction| !kernel.has_small_terms(reduction))
            .map(|_| "bound on a sum's terms"),
    );
    tally(checks)
}

fn plain_checks(body: &Block, settled: &[&Statement]) -> String {
    let mut checks = Vec::new();
    walk(body, &mut |statement| match statement {
        _ if is_among(statement, settled) => {}
        Statement::Compute { op, check: Some(_), .. } => checks.push(describe(*op)),
        Statement::Require { test: Test::Index { .. }, .. } => checks.push("index"),
        Statement::Require { .. } => checks.push("other"),
        _ => {}
    });
    tally(checks)
}

impl Unit<'_, '_> {
    pub(in super::super) fn remarks(&self) -> Vec<Remark> {
        let mut remarks = Vec::new();
        for (index, function) in
            self.program.functions.iter().enumerate().filter(|(_, function)| function.origin == Origin::User)
        {
            function
                .body
                .iter()
                .for_each(|body| self.remark_on(FunctionId(index as u32), body, false, &[], &mut remarks));
        }
        remarks.sort();
        remarks.dedup();
        remarks
    }

    fn remark_on(
        &self,
        function: FunctionId,
        block: &Block,
        is_in_kernel: bool,
        settled: &[&Statement],
        remarks: &mut Vec<Remark>,
    ) {
        for statement in block {
            let planned =
                if let Statement::For(counted) = statement { self.loops.get(&(function, counted.label)) } else { None };
            let settled =
                planned.and_then(|planned| planned.hoisted.as_ref()).map_or(settled, |hoisted| &hoisted.settled);
            let plain = |why: &str, body| {
                format!("not vectorised: {why}; checks in each round: {}", plain_checks(body, settled))
            };
            let mut is_vectorised = false;
            let remark: Option<(Span, String)> = match statement {
                Statement::For(counted) => {
                    let best = planned.map(|planned| (planned.kernel.as_ref(), planned.lanes[planned.lanes.len() - 1]));
                    let text = match best {
                        _ if is_in_kernel => "vectorised as part of the loop around it".to_owned(),
                        Some((Ok(kernel), Ok(1))) => format!(
                            "not vectorised, but run by blocks; checks in each round: {}",
                            kernel_checks(kernel)
                        ),
                        Some((Ok(kernel), Ok(lanes))) => {
                            is_vectorised = true;
                            format!(
                                "vectorised, up to {lanes} rounds at once; checks on each vector: {}",
                                kernel_checks(kernel)
                            )
                        }
                        Some((_, lanes)) => plain(lanes.err().unwrap_or_default(), &counted.body),
                        None => plain("vectors are off at this level", &counted.body),
                    };
                    Some((counted.span, text))
                }
                Statement::Loop { body, .. } => match body.first() {
                    Some(Statement::Line(span)) => Some((*span, plain("it does not simply count", body))),
                    _ => None,
                },
                _ => None,
            };
            remarks.extend(remark.map(|(span, text)| {
                let (line, column) = self.sources.line_column(span.file, span.start);
                Remark { path: self.sources.path(span.file).to_owned(), line, column, text }
            }));
            statement
                .hot_blocks()
                .for_each(|inner| self.remark_on(function, inner, is_in_kernel || is_vectorised, settled, remarks));
        }
    }
}
