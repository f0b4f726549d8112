//! The reference interpreter: runs the unoptimised IR on plain values, so that native code has something to agree with.
//!
//! It shares only the meaning of scalar operations and the runtime's entry points with the rest of the compiler. Given
//! plans, it runs the optimised IR instead, and its loops by those plans.

mod arrays;
mod control;
mod memory;
mod planned;
mod runtime;
mod statements;
mod steps;

use std::collections::{BTreeSet, HashMap};
use std::ptr;

use chuchu_runtime::abi::Position;
use chuchu_runtime::platform::Platform;
use chuchu_runtime::{Context, FailureKind, standalone};

use self::control::Failure;
use self::memory::Memory;
use self::planned::Vectors;
use crate::ir::{Function, Program};
use crate::model::{Type, Value};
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
    let mut machine = Machine {
        program,
        function: program.function(first),
        memory: Memory::default(),
        zeros: HashMap::new(),
        context: Context::on(platform, ptr::null()),
        vectors: settings.plans.map(|(plans, processor)| Vectors::new(program, plans, processor)),
        budget: settings.budget,
    };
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

type Fallible<T = ()> = Result<T, FailureKind>;

struct Machine<'a> {
    program: &'a Program,
    /// The one that is running.
    function: &'a Function,
    memory: Memory,
    /// The all-zero value of each type that has needed one.
    zeros: HashMap<Type, Value>,
    context: Context<'a>,
    vectors: Option<Vectors<'a>>,
    /// What is left. At zero, the run is given up.
    budget: Option<u64>,
}

impl Machine<'_> {
    fn spend(&mut self, amount: usize) -> Fallible {
        self.budget = self.budget.map(|budget| budget.saturating_sub(amount as u64));
        if self.budget == Some(0) { Err(FailureKind::OutOfMemory) } else { Ok(()) }
    }
}
