//! The library's front door: every stage in order, from a source file to an executable on disk.

#[cfg(any(feature = "interpret", feature = "jit"))]
mod in_process;
mod input;
mod loops;
mod object;
mod options;
mod output;
mod report;

use std::path::{Component, Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs};

#[cfg(feature = "interpret")]
#[doc(hidden)]
pub use in_process::InterpretedTests;
#[cfg(any(feature = "interpret", feature = "jit"))]
#[doc(hidden)]
pub use in_process::{Executor, run_file};
#[doc(hidden)]
pub use object::Object;
pub use options::{BuildOptions, Emit, Output};
#[doc(hidden)]
pub use output::{spare_other_files, write_file};
pub use report::Report;

use crate::check::{self, Checked};
use crate::diagnostic::Diagnostic;
use crate::ir::Entry;
use crate::link::{self, Flavor, Linker, Rustc};
use crate::llvm::{self, Artifact, Linkage};
use crate::source::Sources;
use crate::target::{Manifest, Runtime, Target};
use crate::{Backend, ir, limits, rust};
use input::Input;
use loops::Loops;
use output::Staged;

/// A build that succeeded.
#[derive(Debug)]
#[non_exhaustive]
pub struct Built {
    pub warnings: Report,
    pub times: StageTimes,
    /// What was built for. It has `sdl` set exactly if the program uses `std.sdl`.
    pub target: Target,
    /// With [`BuildOptions::tests`], their titles. The executable runs the one whose index is in `CHUCHU_TEST`.
    pub tests: Vec<String>,
    /// With [`BuildOptions::remarks`], what became of each loop.
    pub remarks: Vec<llvm::Remark>,
}

/// How long each stage took.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct StageTimes {
    pub lex: Duration,
    pub parse: Duration,
    pub types: Duration,
    /// Making chuchu's IR, and LLVM's from it.
    pub ir: Duration,
    /// Loading LLVM, and finding the linker and the runtime.
    pub target_setup: Duration,
    /// The passes of both.
    pub optimization: Duration,
    pub object: Duration,
    pub link: Duration,
    pub total: Duration,
}

impl StageTimes {
    /// Each with a short name, in order.
    pub fn named(&self) -> [(&'static str, Duration); 9] {
        [
            ("lex", self.lex),
            ("parse", self.parse),
            ("type", self.types),
            ("ir", self.ir),
            ("target_setup", self.target_setup),
            ("optimization", self.optimization),
            ("object", self.object),
            ("link", self.link),
            ("total", self.total),
        ]
    }
}

/// Builds an optimised executable for this machine from the program that starts in the file `input`. The path `-`
/// names standard input.
///
/// # Errors
/// If the program has errors, a tool is missing or the output cannot be written. An existing output is then as it was.
pub fn compile_file(input: impl AsRef<Path>, output: impl AsRef<Path>) -> Result<Built, Report> {
    compile_file_with_options(input, output, &BuildOptions::default())
}

/// As [`compile_file`]. The target is looked up in the nearest `chuchu.yaml` in or above the folder of `input`.
///
/// # Errors
/// As [`compile_file`].
pub fn compile_file_with_options(
    input: impl AsRef<Path>,
    output: impl AsRef<Path>,
    options: &BuildOptions,
) -> Result<Built, Report> {
    let (input, output) = (input.as_ref(), output.as_ref());
    on_large_stack(|| compile(Input::file(input), output, options))
}

/// As [`compile_file`], for the text of a file `main.chuchu` in the current folder.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("answer");
/// chuchu::compile_source("show 6 * 7", &path)?;
/// assert_eq!(std::process::Command::new(&path).output()?.stdout, b"42\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As [`compile_file`].
pub fn compile_source(source: &str, output: impl AsRef<Path>) -> Result<Built, Report> {
    compile_source_with_options(source, output, &BuildOptions::default())
}

/// As [`compile_source`].
///
/// # Errors
/// As [`compile_file`].
pub fn compile_source_with_options(
    source: &str,
    output: impl AsRef<Path>,
    options: &BuildOptions,
) -> Result<Built, Report> {
    let output = output.as_ref();
    on_large_stack(|| compile(Input::text(source), output, options))
}

/// Checks the program that starts in `input`, and gives its warnings.
///
/// # Errors
/// If it has errors.
#[doc(hidden)]
pub fn check_file(input: impl AsRef<Path>) -> Result<Report, Report> {
    let mut input = Input::file(input.as_ref());
    on_large_stack(|| {
        let found = check::diagnose(input.path, folder_of(input.path), &mut input, None);
        let report = Report::new(found.diagnostics, found.sources);
        if report.diagnostics().iter().any(Diagnostic::is_error) { Err(report) } else { Ok(report) }
    })
}

/// Checks `text` in place of the file at `path`. Call it on a large stack.
#[doc(hidden)]
pub fn check_text(path: &Path, text: &str) -> Result<(check::Program, Sources), Report> {
    front(Input::text_at(path, text)).map(|(program, warnings, _)| (program, warnings.sources().clone()))
}

/// Builds the tests of these indices, with `text` in place of the file at `path`. Call it on a large stack.
#[doc(hidden)]
pub fn compile_tests(
    path: &Path,
    text: &str,
    tests: &[usize],
    output: &Path,
    options: &BuildOptions,
) -> Result<Built, Report> {
    let mut input = Input::text_at(path, text);
    input.tests = Some(tests);
    compile(input, output, &BuildOptions { tests: true, ..options.clone() })
}

fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T, Report> + Send) -> Result<T, Report> {
    limits::on_large_stack(work).map_err(|error| Diagnostic::general(format!("cannot start a thread: {error}")))?
}

fn compile(source: Input, output: &Path, options: &BuildOptions) -> Result<Built, Report> {
    let (start, input) = (Instant::now(), source.path);
    let manifest = Manifest::nearest(folder_of(input))?;
    let asked = manifest.target(&options.target)?;
    let (checked, warnings, mut times) = front(source)?;
    let sources = warnings.sources();
    let outputs: Vec<_> = [Output::new(options.emit, output)].into_iter().chain(options.also.clone()).collect();
    let modules = outputs.iter().filter(|output| output.emit == Emit::Executable && asked.runtime == Runtime::Wasm);
    let loaders: Vec<_> = modules
        .filter(|it| !output::is_device(&it.path))
        .map(|it| (link::loader::path(&it.path), link::loader::text(&it.path)))
        .collect();
    let paths = outputs.iter().map(|output| &output.path).chain(loaders.iter().map(|(path, _)| path));
    output::check_destinations(paths, sources, manifest.path())?;
    loaders.iter().try_for_each(|(path, _)| link::loader::check_replaceable(path))?;
    let wants = |emit| outputs.iter().any(|output| output.emit == emit);

    // A module has no main to look at, so its text forms show its exports.
    let shows_exports = checked.is_module() && !wants(Emit::Executable) && !wants(Emit::Object);
    let entry = if options.tests {
        Entry::Tests
    } else if shows_exports {
        Entry::Exports
    } else {
        Entry::Main
    };
    let mut program = timed(&mut times.ir, || lower(&checked, entry, sources))?;
    let uses_sdl = program.entry_points().any(|name| name.starts_with("sdl_"));
    if uses_sdl && asked.runtime == Runtime::Wasm {
        let error = Diagnostic::general(format!("the program uses `std.sdl`, but {} has no SDL", asked.name));
        return Err(error.help("build it for a Linux target").into());
    }
    let mut target = if uses_sdl { manifest.with_sdl(asked) } else { asked.clone() };
    target.sdl = uses_sdl;
    timed(&mut times.optimization, || crate::passes::optimize(&mut program, options.level));

    let mut settings = settings(&target, input, &outputs, options)?;
    if entry == Entry::Exports {
        settings.linkage = Linkage::Hosted("chuchu".into());
    }
    let wants_loops = options.remarks || wants(Emit::Plan);
    let backend = timed(&mut times.target_setup, || choose_backend(options, &settings, &outputs))?;
    let loops = if wants_loops { Loops::of(&checked, sources, options, &settings, backend)? } else { Loops::default() };
    let announce = |flavor: &Flavor| options.announce_runtime.iter().for_each(|announce| announce(flavor));
    let (mut generated, mut linker, mut written) = (Vec::new(), None, None);
    if backend == Backend::Rust && wants(Emit::Executable) {
        let rustc = timed(&mut times.target_setup, || Rustc::find(&target, &announce))?;
        let settings = rust::Options {
            vectorize: options.vectorize,
            has_ranges: true,
            has_avx512: true,
            ..rust::Options::new(options.level)
        };
        written = Some((rustc, timed(&mut times.ir, || rust::generate_program(&program, sources, settings))));
    } else if !settings.artifacts.is_empty() {
        timed(&mut times.target_setup, llvm::library::load)?;
        if wants(Emit::Executable) {
            linker = Some(timed(&mut times.target_setup, || Linker::find(&target, &announce))?);
        }
        let code = crate::llvm::generate_program(&program, sources, &settings)?;
        times.target_setup += code.setup_time;
        times.ir += code.ir_time;
        times.optimization += code.optimization_time;
        times.object += code.emission_time;
        generated = code.artifacts;
    }

    let mut artifacts = generated.into_iter();
    let mut staged = Vec::new();
    for Output { emit, path } in &outputs {
        let stage = Staged::beside(path)?;
        if let Some((rustc, code)) = written.as_ref().filter(|_| *emit == Emit::Executable) {
            let built =
                timed(&mut times.object, || rustc.build(code, options.level, options.debug_info(), &stage.path()));
            built.map_err(cannot_link(path))?;
            staged.push(stage);
            continue;
        }
        let bytes = match emit.artifact() {
            Some(_) => artifacts.next().expect("one was asked for with each output"),
            None if *emit == Emit::Plan => loops.plans.clone().into_bytes(),
            None => program.to_string().into_bytes(),
        };
        match linker.as_ref().filter(|_| *emit == Emit::Executable) {
            None => stage.write(&bytes)?,
            Some(linker) => {
                let object = stage.path().with_extension("o");
                fs::write(&object, bytes).map_err(link::Error::io("write", path))?;
                let linked = timed(&mut times.link, || linker.link(&object, &stage.path(), options.debug_info()));
                linked.map_err(cannot_link(path))?;
            }
        }
        staged.push(stage);
    }
    for (path, text) in &loaders {
        let stage = Staged::beside(path)?;
        stage.write(text.as_bytes())?;
        staged.push(stage);
    }
    if options.output_is_implied {
        spare_other_files(output)?;
    }
    staged.into_iter().try_for_each(Staged::commit)?;

    let titles = checked.tests.iter().filter(|_| options.tests);
    let tests = titles.map(|id| checked.functions[id.0 as usize].name.clone()).collect();
    times.total = start.elapsed();
    Ok(Built { warnings, times, target, tests, remarks: loops.remarks })
}

/// Only LLVM writes objects, assembly and its own IR.
fn choose_backend(options: &BuildOptions, settings: &llvm::Options, outputs: &[Output]) -> Result<Backend, Report> {
    let asked =
        options.backend.map_or_else(Backend::from_environment, |it| Ok(Some(it))).map_err(Diagnostic::general)?;
    let needs_llvm = outputs.iter().any(|output| output.emit != Emit::Executable && output.emit.artifact().is_some());
    let is_unused = settings.artifacts.is_empty() && !options.remarks && outputs.iter().all(|it| it.emit != Emit::Plan);
    match asked {
        Some(Backend::Rust) if needs_llvm => {
            let error = Diagnostic::general("the Rust back end writes no object, assembly or LLVM IR");
            Err(error.help("`chuchu-toolchain generate` shows the Rust that it writes").into())
        }
        Some(backend) => Ok(backend),
        None if needs_llvm || is_unused => Ok(Backend::Llvm),
        None => Ok(Backend::for_machine(&settings.machine)),
    }
}

fn cannot_link(output: &Path) -> impl FnOnce(link::Error) -> link::Error {
    move |error| link::Error { message: format!("cannot link {}: {}", output.display(), error.message), ..error }
}

fn front(mut input: Input) -> Result<(check::Program, Report, StageTimes), Report> {
    let Checked { sources, diagnostics, program, times } = check::check(input.path, folder_of(input.path), &mut input);
    let report = Report::new(diagnostics, sources);
    let Some(program) = program else { return Err(report) };
    let program = if let Some(tests) = input.tests { program.with_tests(tests) } else { program };
    Ok((
        program,
        report,
        StageTimes { lex: times.lex, parse: times.parse, types: times.types, ..StageTimes::default() },
    ))
}

/// The IR of a program, which has no host to call unless it is a module's exports.
fn lower(checked: &check::Program, entry: Entry, sources: &Sources) -> Result<ir::Program, Report> {
    let program = crate::ir::lower(checked, entry);
    let errors: Vec<_> = program
        .externs()
        .filter(|_| entry != Entry::Exports)
        .map(|(name, span)| {
            Diagnostic::error(span, format!("a standalone program cannot call the `extern` function `{name}`"))
                .help("give it a body, or build this file with chuchu-build and write the function in Rust")
        })
        .collect();
    if errors.is_empty() { Ok(program) } else { Err(Report::new(errors, sources.clone())) }
}

fn settings(
    target: &Target,
    input: &Path,
    outputs: &[Output],
    options: &BuildOptions,
) -> Result<llvm::Options, Report> {
    let mut machine = target.machine();
    if options.native_cpu {
        if !target.is_native() {
            return Err(Diagnostic::general(format!("this machine's CPU is not one of {}", target.name)).into());
        }
        machine.cpu = "native".into();
    }
    let artifacts: Vec<Artifact> = outputs.iter().filter_map(|output| output.emit.artifact()).collect();
    Ok(llvm::Options {
        level: options.level,
        vectorize: options.vectorize,
        debug_root: options.debug.then(|| debug_root(folder_of(input))),
        artifacts,
        ..llvm::Options::new(machine, Linkage::Standalone)
    })
}

/// The way from the current folder to the sources. An absolute path would make the bytes depend on where they are.
fn debug_root(folder: &Path) -> PathBuf {
    let current = env::current_dir().unwrap_or_default();
    let relative = if folder.is_absolute() { folder.strip_prefix(current).unwrap_or(Path::new("")) } else { folder };
    [Component::CurDir].into_iter().chain(relative.components()).collect()
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
