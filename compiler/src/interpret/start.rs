//! Running a program's main, or one of its tests.

use std::collections::BTreeSet;
use std::ptr;

use chuchu_runtime::abi::Position;
use chuchu_runtime::platform::Platform;
use chuchu_runtime::{Context, standalone};

use super::Machine;
use super::control::Failure;
use super::planned::Vectors;
use crate::ir::Program;
use crate::source::{Sources, Span};
use crate::vector::Plans;

/// How to run a program.
#[derive(Clone, Copy, Default)]
pub struct Settings<'a> {
    /// The index of the test, or 0 for a main.
    pub start: usize,
    /// The plans of the program, which must then be optimised, and the index of the processor whose plans are run.
    pub plans: Option<(&'a Plans<'a>, usize)>,
    /// The most steps that it may take. Each element or byte that it allocates counts as one.
    pub budget: Option<u64>,
}

/// How a run ended.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The exit status that the executable would have, unless the budget ran out.
    pub status: Option<i32>,
    /// The loops in which vector code did iterations.
    pub vectorised: BTreeSet<Span>,
}

/// Runs a program's main, or its test of index `start`, and gives the exit status that the executable would have.
///
/// The program must be as [`lower`](crate::ir::lower) made it. A failure is written to the platform's standard error.
///
/// # Panics
/// If the program has no such start.
pub fn run(program: &Program, sources: &Sources, start: usize, platform: &dyn Platform) -> i32 {
    run_with(program, sources, Settings { start, ..Settings::default() }, platform).status.expect("it has no budget")
}

/// As [`run`].
///
/// # Panics
/// Also if a plan breaks one of its rules.
pub fn run_with(program: &Program, sources: &Sources, settings: Settings, platform: &dyn Platform) -> Outcome {
    let first = program.starts[settings.start];
    let mut machine = Machine::new(program, first, Context::on(platform, ptr::null()), settings.budget);
    machine.vectors = settings.plans.map(|(plans, processor)| Vectors::new(program, plans, processor));
    let (mut status, outcome) = (0, machine.run(first));
    let vectorised = machine.vectors.take().map(|vectors| vectors.vectorised).unwrap_or_default();
    if machine.budget == Some(0) {
        return Outcome { status: None, vectorised };
    } else if let Err(Failure { kind, site, .. }) = outcome {
        let file = sources.path(site.file);
        let (line, column) = sources.line_column(site.file, site.start);
        let (start, end) = (site.start, site.end);
        let position = Position { file: file.as_ptr(), file_length: file.len() as u32, line, column, start, end };
        machine.context.head.position.write(position);
        status = kind as u32;
    }
    // SAFETY: a failure's position was just written, and `sources` outlives the call.
    Outcome { status: Some(unsafe { standalone::finish(&mut machine.context, status) }), vectorised }
}
