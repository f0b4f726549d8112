//! The reference interpreter: runs the unoptimised IR on plain values, so that native code has something to agree with.
//!
//! It shares only the meaning of scalar operations and the runtime's entry points with the rest of the compiler. Given
//! plans, it runs the optimised IR instead, and its loops by those plans.

mod arrays;
mod control;
mod memory;
#[cfg(feature = "interpret")]
mod planned;
mod runtime;
#[cfg(feature = "interpret")]
mod start;
mod statements;
mod steps;

use std::collections::HashMap;
use std::ptr;

use chuchu_runtime::abi::Position;
use chuchu_runtime::{Context, FailureKind};

use self::memory::Memory;
#[cfg(feature = "interpret")]
pub use self::start::{Outcome, Settings, run, run_with};
use crate::ir::{Function, FunctionId, Part, Program};
use crate::model::{Type, Value};
use crate::source::Span;

/// Why a constant has no value.
pub(crate) enum Stopped {
    Failure(String, Span),
    Budget,
}

/// What a program's main returns. It may do no input or output. Its steps are taken from `budget`.
pub(crate) fn value(program: &Program, budget: &mut u64) -> Result<Value, Stopped> {
    let mut machine = Machine::new(program, program.starts[0], Context::new(ptr::null()), Some(*budget));
    let outcome = machine.run(program.starts[0]);
    *budget = machine.budget.unwrap_or_default();
    let failure = match outcome {
        Err(failure) if *budget > 0 => failure,
        outcome => return outcome.ok().flatten().ok_or(Stopped::Budget),
    };
    machine.context.head.position.write(Position {
        file: "".as_ptr(),
        file_length: 0,
        line: 0,
        column: 0,
        start: 0,
        end: 0,
    });
    // SAFETY: a position was just written.
    Err(Stopped::Failure(unsafe { machine.context.error(failure.kind as u32) }.to_string(), failure.site))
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
    #[cfg(feature = "interpret")]
    vectors: Option<planned::Vectors<'a>>,
    /// What is left. At zero, the run is given up.
    budget: Option<u64>,
}

impl<'a> Machine<'a> {
    fn new(program: &'a Program, first: FunctionId, context: Context<'a>, budget: Option<u64>) -> Self {
        Self {
            program,
            function: program.function(first),
            memory: Memory::default(),
            zeros: HashMap::new(),
            context,
            #[cfg(feature = "interpret")]
            vectors: None,
            budget,
        }
    }

    /// Pays for reading all of a value, which can be far more than its memory since parts are shared.
    fn spend_on(&mut self, part: &Part) -> Fallible {
        let Some(mut left) = self.budget else { return Ok(()) };
        let seen = self.memory.read_part(part).to_value();
        let mut pending = vec![&seen];
        while let Some(value) = pending.pop().filter(|_| left > 0) {
            let parts = if let Value::Array(parts) | Value::Record(parts) = value { &parts[..] } else { &[] };
            let bytes = if let Value::String(text) = value { text.len() } else { 0 };
            left = left.saturating_sub((parts.len() + bytes / 16) as u64);
            pending.extend(parts.iter().filter(|part| !matches!(part, Value::Number(_))));
        }
        self.budget = Some(left);
        self.spend(0)
    }

    fn spend(&mut self, amount: usize) -> Fallible {
        self.budget = self.budget.map(|budget| budget.saturating_sub(amount as u64));
        if self.budget == Some(0) { Err(FailureKind::OutOfMemory) } else { Ok(()) }
    }
}
