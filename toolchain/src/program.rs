//! `check`, `build`, `link` and `run`: standalone programs.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};

use chuchu::diagnostic::{Diagnostic, Style};
use chuchu::link::process::{self, Reach, Scratch};
use chuchu::link::{Error, system, tools};
use chuchu::llvm::OptLevel;
use chuchu::source::Sources;
use chuchu::target::{Manifest, Runtime};
use chuchu::{BuildOptions, Built, Emit, Executor, Object};
use chuchu_runtime::platform::{Kernel, Process};
use clap::{Args, ValueEnum};

use crate::kernel::System;
use crate::{Result, exit_code, terminal};

/// Its number on Linux and macOS.
const SIGPIPE: i32 = 13;

#[derive(Debug, Args)]
pub struct Check {
    /// Entry files, or modules; `-` is stdin
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// `json` writes one object a line to stdout
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT")]
    message_format: Format,
}

#[derive(Debug, Args)]
pub struct Build {
    /// The entry file, or `-` for stdin
    file: PathBuf,
    /// Where to write it, or `-` for stdout [default: FILE's stem in this folder; stdout for text]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value = "exe", value_name = "FORM")]
    emit: Form,
    /// With `--emit plan`, the one variant to show, such as `avx2` or `baseline`
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// Print how long each stage took
    #[arg(long)]
    timings: bool,
    /// Say for each loop whether it was vectorised and which checks remain, or why not
    #[arg(long)]
    remarks: bool,
    /// `json` writes errors and warnings to stdout, one object a line
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT")]
    message_format: Format,
    #[command(flatten)]
    code: Code,
}

#[derive(Debug, Args)]
pub struct Link {
    /// What `build --emit obj` wrote, or an assembler made of `--emit asm`
    object: PathBuf,
    /// Where to write the executable [default: OBJECT's stem in this folder]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The target that it was built for
    #[arg(long, default_value = "host")]
    target: String,
    /// Keep the debug information
    #[arg(short = 'g')]
    debug: bool,
    /// Print the linker's command line for a shell, and link nothing
    #[arg(long)]
    print: bool,
}

#[derive(Debug, Args)]
pub struct Run {
    /// The entry file, or `-` for stdin
    file: PathBuf,
    /// Run it in the reference interpreter, which needs no LLVM and no linker
    #[arg(long, conflicts_with = "target")]
    interpret: bool,
    /// Compile it into memory and call it there, with no linker and no prebuilt runtime
    #[arg(long, conflicts_with_all = ["target", "interpret", "debug", "frames", "screenshot"])]
    jit: bool,
    /// Run an SDL program with no display, on a simulated clock, for this many frames
    #[arg(long, value_name = "N", conflicts_with = "interpret")]
    frames: Option<NonZeroU64>,
    /// Run an SDL program with no display, and save its last frame as a PNG file
    #[arg(long, value_name = "FILE", conflicts_with = "interpret")]
    screenshot: Option<PathBuf>,
    #[command(flatten)]
    code: Code,
    /// The program's own arguments, after `--` if any starts with a dash
    #[arg(value_name = "ARGS")]
    arguments: Vec<OsString>,
}

/// The flags that shape generated code.
#[derive(Debug, Args)]
pub struct Code {
    /// A target in the manifest: see `targets`
    #[arg(long, default_value = "host")]
    target: String,
    /// The optimisation level
    #[arg(short = 'O', value_enum, default_value = "2", overrides_with = "level")]
    level: Level,
    /// Write debug information
    #[arg(short = 'g')]
    debug: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Form {
    Exe,
    Obj,
    Asm,
    LlvmIr,
    Ir,
    Plan,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Level {
    #[value(name = "0")]
    Zero,
    #[value(name = "1")]
    One,
    #[value(name = "2")]
    Two,
    #[value(name = "3")]
    Three,
}

impl Code {
    pub fn options(&self) -> BuildOptions {
        let mut options = BuildOptions::default();
        options.target.clone_from(&self.target);
        options.debug = self.debug;
        options.announce_runtime = Some(terminal::announce_runtime);
        options.level = [OptLevel::O0, OptLevel::O1, OptLevel::O2, OptLevel::O3][self.level as usize];
        options
    }
}

/// A message, and the file and offset that it is about.
type Said = (Option<(PathBuf, u32)>, String);

/// An executable that lasts as long as this does.
pub struct Temporary {
    pub built: Built,
    pub path: PathBuf,
    _scratch: Scratch,
}

impl Temporary {
    /// Builds one to be run, so it fails first if there is nothing to run it with.
    pub fn build(file: &Path, options: &BuildOptions) -> Result<Self> {
        tools::runner(Manifest::nearest(file.parent().unwrap_or(file))?.target(&options.target)?)?;
        let scratch = Scratch::temporary()?;
        let path = scratch.path().join(stem(file)).with_extension("");
        let built = chuchu::compile_file_with_options(file, &path, options)?;
        Ok(Self { built, path, _scratch: scratch })
    }
}

pub fn check(arguments: &Check) -> Result {
    let mut printed = HashSet::new();
    let mut passed = true;
    for file in &arguments.files {
        let checked = chuchu::check_file(file);
        passed &= checked.is_ok();
        let (Ok(report) | Err(report)) = checked;
        show(report.diagnostics(), report.sources(), arguments.message_format, &mut printed)?;
    }
    Ok(exit_code(passed))
}

/// Prints the messages that are not among those `printed`: files that import one module would each repeat its errors.
fn show(diagnostics: &[Diagnostic], sources: &Sources, format: Format, printed: &mut HashSet<Said>) -> Result<()> {
    let earlier = printed.clone();
    for diagnostic in diagnostics {
        let place =
            diagnostic.span.and_then(|span| Some((sources.location(span.file)?.canonicalize().ok()?, span.start)));
        let said = (place, diagnostic.message.clone());
        let gap = if printed.is_empty() { "" } else { "\n" };
        match format {
            _ if earlier.contains(&said) => {}
            Format::Human => terminal::eprint(&format!("{gap}{}\n", diagnostic.render(sources, Style::Colored))),
            Format::Json => terminal::print(&format!("{}\n", diagnostic.to_json(sources)))?,
        }
        printed.insert(said);
    }
    Ok(())
}

pub fn build(arguments: &Build) -> Result {
    let mut options = arguments.code.options();
    let (emit, default) = match arguments.emit {
        Form::Exe => (Emit::Executable, default_executable(&arguments.file, &options.target)),
        Form::Obj => (Emit::Object, Path::new(stem(&arguments.file)).with_added_extension("o")),
        Form::Asm => (Emit::Assembly, "-".into()),
        Form::LlvmIr => (Emit::LlvmIr, "-".into()),
        Form::Ir => (Emit::Ir, "-".into()),
        Form::Plan => (Emit::Plan, "-".into()),
    };
    if arguments.variant.is_some() && emit != Emit::Plan {
        let error = Error::new("--variant chooses the plans that `--emit plan` shows");
        return Err(error.help("a build has every variant; to run just one, set CHUCHU_VARIANT").into());
    }
    options.variant.clone_from(&arguments.variant);
    options.emit = emit;
    options.remarks = arguments.remarks;
    options.output_is_implied = arguments.output.is_none();
    let output = arguments.output.clone().unwrap_or(default);
    let scratch = (output == Path::new("-")).then(Scratch::temporary).transpose()?;
    let path = scratch.as_ref().map_or(output, |scratch| scratch.path().join("output"));

    let built = chuchu::compile_file_with_options(&arguments.file, &path, &options);
    let report = built.as_ref().map_or_else(|errors| errors, |built| &built.warnings);
    let mut printed = HashSet::new();
    show(report.diagnostics(), report.sources(), arguments.message_format, &mut printed)?;
    let Ok(built) = built else { return Ok(ExitCode::FAILURE) };
    if let Some(scratch) = scratch {
        let bytes = fs::read(&path).map_err(Error::io("read", &path))?;
        drop(scratch);
        terminal::write(&bytes)?;
    }
    let remarks: Vec<_> = built.remarks.iter().map(|remark| remark.diagnostic.clone()).collect();
    show(&remarks, built.warnings.sources(), arguments.message_format, &mut printed)?;
    if arguments.timings {
        let rows =
            built.times.named().map(|(stage, time)| [stage.into(), format!("{:9.2} ms", time.as_secs_f64() * 1e3)]);
        terminal::eprint(&terminal::table(&rows));
    }
    Ok(ExitCode::SUCCESS)
}

/// What outputs are named after.
fn stem(file: &Path) -> &OsStr {
    file.file_stem().filter(|_| file.as_os_str() != "-").unwrap_or("main".as_ref())
}

/// The executable that is written unless another is named.
fn default_executable(file: &Path, target: &str) -> PathBuf {
    // The build itself reports a bad manifest or target, in the format that was asked for.
    let manifest = Manifest::nearest(file.parent().unwrap_or(file));
    let extension = match manifest.as_ref().ok().and_then(|it| it.get(target)) {
        Some(target) if target.runtime == Runtime::Wasm => "wasm",
        Some(target) if target.triple.contains("-windows-") => "exe",
        _ => "",
    };
    Path::new(stem(file)).with_added_extension(extension)
}

pub fn link(arguments: &Link) -> Result {
    let Link { object, output, target, debug, print } = arguments;
    let options = Code { target: target.clone(), level: Level::Two, debug: *debug }.options();
    if [Some(object), output.as_ref()].contains(&Some(&"-".into())) {
        return Err(Error::new("`link` works on files, and not on standard input or output")
            .help("write `./-` for a file of that name")
            .into());
    }
    let output = output.clone().unwrap_or_else(|| default_executable(object, target));
    // A linker would take a name that starts with a dash for an option.
    let object = Path::new(".").join(object);
    let object = Object::open(&object, &options)?;
    if *print {
        let command = object.command(&output);
        let line = crate::shell::line([command.get_program()].into_iter().chain(command.get_args()));
        terminal::write(&[&line, &b"\n"[..]].concat())?;
    } else {
        if arguments.output.is_none() {
            chuchu::spare_other_files(&output)?;
        }
        object.link(&output)?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn run(arguments: &Run) -> Result {
    if arguments.interpret {
        return run_in_process(arguments, Executor::Interpreter);
    } else if arguments.jit {
        return run_in_process(arguments, Executor::Jit(arguments.code.options().level));
    }
    let program = Temporary::build(&arguments.file, &arguments.code.options())?;
    terminal::report_to_a_person(&program.built.warnings);
    let mut command = tools::start(&program.built.target, &program.path)?;
    if (arguments.frames.is_some() || arguments.screenshot.is_some()) && !program.built.target.sdl {
        let error = Error::new(format!("{} does not use std.sdl, so it has no frames", arguments.file.display()));
        return Err(error.help("leave out --frames and --screenshot").into());
    }
    command.envs(arguments.frames.map(|frames| ("CHUCHU_FRAMES", frames.to_string())));
    command.envs(arguments.screenshot.as_ref().map(|path| ("CHUCHU_SCREENSHOT", path)));
    let status = process::supervise(command.args(&arguments.arguments), Reach::Child, |mut child| child.wait())?;
    if system::signal(status) == Some(SIGPIPE) {
        drop(program);
        System::new(&[]).raise_sigpipe();
    } else if status.code().is_none() && !process::interrupted() {
        terminal::report(&Error::new(format!("the program {}", process::describe(status))).into());
    }
    Ok(passed_on(status))
}

fn run_in_process(arguments: &Run, executor: Executor) -> Result {
    let words: Vec<_> = arguments.arguments.iter().map(|word| word.as_encoded_bytes()).collect();
    let status = chuchu::run_file(
        &arguments.file,
        executor,
        || Process::new(System::new(&words)),
        terminal::report_to_a_person,
    )?;
    Ok(ExitCode::from(status as u8))
}

/// A child's status as a shell would give it.
pub fn passed_on(status: ExitStatus) -> ExitCode {
    let code = status.code().unwrap_or(128 + system::signal(status).unwrap_or(0));
    // Windows has larger ones, which must not turn into success.
    ExitCode::from(u8::try_from(code).unwrap_or(u8::MAX))
}
