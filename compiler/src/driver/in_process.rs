//! Running a program inside this process, with no linker and no prebuilt runtime.

use std::path::Path;

use chuchu_runtime::entry;
use chuchu_runtime::platform::Platform;

use super::{Input, Report, front, lower, on_large_stack};
use crate::check;
use crate::diagnostic::Diagnostic;
use crate::ir::{self, Entry};

/// What runs the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Executor {
    /// The reference interpreter, which needs no LLVM.
    #[cfg(feature = "interpret")]
    Interpreter,
    /// Code for this machine, generated into memory.
    #[cfg(feature = "jit")]
    Jit(crate::llvm::OptLevel),
}

/// Runs the program that starts in `input`, and gives its exit status. `warn` is given the warnings first.
///
/// # Errors
/// If it has errors. A failure at run time is written to the platform's stderr, as an executable does.
pub fn run_file<P: Platform>(
    input: impl AsRef<Path>,
    executor: Executor,
    platform: impl FnOnce() -> P + Send,
    warn: impl FnOnce(&Report) + Send,
) -> Result<i32, Report> {
    let input = input.as_ref();
    on_large_stack(|| {
        let (_, program, warnings) = load(input, Entry::Main)?;
        let sources = warnings.sources();
        warn(&warnings);
        match executor {
            #[cfg(feature = "interpret")]
            Executor::Interpreter => Ok(crate::interpret::run(&program, sources, 0, &platform())),
            #[cfg(feature = "jit")]
            Executor::Jit(level) => jit(program, sources, level, &platform()),
        }
    })
}

fn load(input: &Path, start: Entry) -> Result<(check::Program, ir::Program, Report), Report> {
    let (checked, warnings, _) = front(Input::file(input))?;
    let program = lower(&checked, start, warnings.sources())?;
    if program.entry_points().any(|name| entry::find(name).is_none()) {
        let error = Diagnostic::general("a program that uses std.sdl must be built as an executable");
        return Err(error.help("run it with neither --interpret nor --jit").into());
    }
    Ok((checked, program, warnings))
}

/// A file's `test` blocks, ready for the interpreter.
#[cfg(feature = "interpret")]
#[doc(hidden)]
pub struct InterpretedTests<'a> {
    pub titles: Vec<String>,
    pub warnings: &'a Report,
    program: &'a ir::Program,
}

#[cfg(feature = "interpret")]
impl InterpretedTests<'_> {
    /// Gives the tests of `input` to `work`, on a stack that is large enough to run them.
    ///
    /// # Errors
    /// If the file has errors, or `work` fails.
    pub fn with<T: Send>(
        input: &Path,
        work: impl FnOnce(&InterpretedTests) -> Result<T, Report> + Send,
    ) -> Result<T, Report> {
        on_large_stack(|| {
            let (checked, program, warnings) = load(input, Entry::Tests)?;
            let titles = checked.tests.iter().map(|id| checked.functions[id.0 as usize].name.clone()).collect();
            work(&InterpretedTests { titles, warnings: &warnings, program: &program })
        })
    }

    /// Runs one, and gives the exit status that the executable would have.
    pub fn run(&self, index: usize, platform: &dyn Platform) -> i32 {
        crate::interpret::run(self.program, self.warnings.sources(), index, platform)
    }
}

#[cfg(feature = "jit")]
fn jit(
    mut program: ir::Program,
    sources: &crate::source::Sources,
    level: crate::llvm::OptLevel,
    platform: &dyn Platform,
) -> Result<i32, Report> {
    use chuchu_runtime::{abi, stack, standalone};

    use crate::llvm::{self, Import, Linkage};

    crate::passes::optimize(&mut program, level);
    // Asking rustup where LLVM is would take as long as all the rest.
    llvm::library::load_by(crate::link::cache_folder().ok().map(|cache| cache.join("llvm")).as_deref())?;
    let variant = std::env::var_os("CHUCHU_VARIANT");
    let variant = variant.as_ref().map(|name| name.as_encoded_bytes());
    let machine = crate::target::Manifest::built_in().target("host")?.machine();
    let machine = machine.only_variant(chuchu_runtime::variant::choose(0, variant));
    let options = llvm::Options { level, ..llvm::Options::new(machine, Linkage::Hosted("chuchu".into())) };
    let code = llvm::generate_program(&program, sources, &options)?;
    let loaded = llvm::jit::Loaded::new(&code.artifacts[0], &options.machine)?;
    let main = loaded.address(&code.exports[0].symbol)?;

    let address = |(Import::Runtime(name) | Import::Extern(name)): &Import| {
        entry::find(name).expect("a program that calls anything else has been refused").address
    };
    let table: Vec<_> = code.imports.iter().map(address).collect();
    let (starts, frames) = ((&raw const main).cast(), code.exports[0].frames.to_le_bytes());
    let described = abi::Program { version: abi::VERSION, table: table.as_ptr(), starts, start_count: 1, frames };
    let bounds = stack::thread_bounds().ok_or_else(|| Diagnostic::general("cannot find the thread's stack"))?;
    let start = standalone::Start { stack_limit: stack::limit_within(bounds), hardware: 0, variant, test: None };
    // SAFETY: `main` is generated code that `loaded` keeps in memory, the table is the one that it asked for, and the
    // limit is this thread's.
    Ok(unsafe { standalone::run(&described, platform, &start) })
}
