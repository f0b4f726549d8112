//! The reference interpreter: runs the unoptimised IR on plain values, so that native code has something to agree with.
//!
//! It shares only the meaning of scalar operations and the runtime's entry points with the rest of the compiler.

mod arrays;
mod control;
mod memory;
mod runtime;
mod statements;
mod steps;

use std::collections::HashMap;
use std::ptr;

use chuchu_runtime::abi::Position;
use chuchu_runtime::platform::Platform;
use chuchu_runtime::{Context, FailureKind, standalone};

use self::memory::Memory;
use crate::ir::{Function, Program};
use crate::model::{Type, Value};
use crate::source::Sources;

/// Runs a program's main, or its test of index `start`, and gives the exit status that the executable would have.
///
/// The program must be as [`lower`](crate::ir::lower) made it. A failure is written to the platform's standard error.
///
/// # Panics
/// If the program has no such start.
pub fn run(program: &Program, sources: &Sources, start: usize, platform: &dyn Platform) -> i32 {
    let first = program.starts[start];
    let mut machine = Machine {
        program,
        function: program.function(first),
        memory: Memory::default(),
        zeros: HashMap::new(),
        context: Context::on(platform, ptr::null()),
    };
    let mut status = 0;
    if let Err((kind, site)) = machine.run(first) {
        let file = sources.path(site.file);
        let (line, column) = sources.line_column(site.file, site.start);
        let (start, end) = (site.start, site.end);
        let position = Position { file: file.as_ptr(), file_length: file.len() as u32, line, column, start, end };
        machine.context.head.position.write(position);
        status = kind as u32;
    }
    // SAFETY: a failure's position was just written, and `sources` outlives the call.
    unsafe { standalone::finish(&mut machine.context, status) }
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
}
