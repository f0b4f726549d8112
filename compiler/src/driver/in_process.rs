//! Running a program inside this process, with no linker and no prebuilt runtime.

use std::path::Path;

use chuchu_runtime::entry;
use chuchu_runtime::platform::Platform;

use super::{Input, Report, front, lower, on_large_stack};
use crate::diagnostic::Diagnostic;
use crate::ir::Entry;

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
        let (checked, warnings, _) = front(Input::file(input))?;
        let sources = warnings.sources();
        let program = lower(&checked, Entry::Main, sources)?;
        if program.entry_points().any(|name| entry::find(name).is_none()) {
            let error = Diagnostic::general("a program that uses std.sdl must be built as an executable");
            return Err(error.help("run it with neither --interpret nor --jit").into());
        }
        warn(&warnings);
        match executor {
            #[cfg(feature = "interpret")]
            Executor::Interpreter => Ok(crate::interpret::run(&program, sources, 0, &platform())),
            #[cfg(feature = "jit")]
            Executor::Jit(level) => jit(program, sources, level, &platform()),
        }
    })
}

#[cfg(feature = "jit")]
fn jit(
    mut program: crate::ir::Program,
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
