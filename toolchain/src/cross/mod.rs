//! `cross`: Cargo for other targets, with this machine's tools or with the `cross` tool in a container.

mod armv6;
pub mod config;
mod container;
mod job;
pub mod project;
mod record;
mod reproduce;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use chuchu::link::{Error, process};
use chuchu::target::{Runtime, Target};
use clap::{ArgGroup, Args, ValueEnum};

use crate::cli::usage_error;
use crate::needs::Need;
use crate::terminal::{self, Tone, paint};
use crate::{Result, current_folder, exit_code, named};
use job::{Job, Outcome};
use project::Project;

/// Cargo's options that this command sets itself, and what to do instead.
const RESERVED: [(&str, &str); 3] = [
    ("--target", "put it before `--`"),
    ("--target-dir", "set CARGO_TARGET_DIR"),
    ("--manifest-path", "run this in the project's folder"),
];

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("which").required(true))]
pub struct Arguments {
    /// What Cargo is to do
    #[arg(value_enum, default_value_t)]
    verb: Verb,
    /// A target in the manifest; may be repeated
    #[arg(long = "target", value_name = "TARGET", group = "which")]
    targets: Vec<String>,
    /// Every target in chuchu.yaml or, with none there, every built-in Linux one without SDL
    #[arg(long, group = "which")]
    all: bool,
    /// Where to build
    #[arg(long, value_enum, default_value_t)]
    engine: Choice,
    /// Use Cargo's release profile
    #[arg(long, short)]
    release: bool,
    /// Build again in another folder, and fail if an artefact differs
    #[arg(long)]
    verify_reproducible: bool,
    /// Passed on to Cargo
    #[arg(last = true, value_name = "CARGO_ARGS")]
    cargo: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum Verb {
    #[default]
    Build,
    Test,
    Run,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum Choice {
    /// `local` if its tools are installed, else `cross`
    #[default]
    Auto,
    /// With this machine's cross linker and QEMU
    Local,
    /// With the `cross` tool, in a container
    Cross,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Engine {
    Local,
    Cross,
}

/// One target's line in the table.
struct Row {
    target: String,
    result: String,
    artefacts: Vec<PathBuf>,
    time: Duration,
    status: ExitCode,
}

impl Verb {
    fn name(self) -> &'static str {
        match self {
            Self::Build => "build",
            Self::Test => "test",
            Self::Run => "run",
        }
    }
}

impl Engine {
    fn name(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Cross => "cross",
        }
    }
}

impl Arguments {
    /// Whether one of Cargo's own options is among those passed on.
    fn passes_on(&self, option: &str) -> bool {
        let mut own = self.cargo.iter().take_while(|argument| *argument != "--");
        own.any(|argument| argument.split('=').next() == Some(option))
    }
}

pub fn run(arguments: &Arguments) -> Result {
    if arguments.verify_reproducible && arguments.verb != Verb::Build {
        usage_error("--verify-reproducible goes with `build` only");
    }
    if let Some((option, instead)) = RESERVED.iter().find(|(option, _)| arguments.passes_on(option)) {
        usage_error(&format!("`{option}` cannot be passed on to Cargo: {instead}"));
    }
    let project = Project::around(&current_folder()?)?;
    let manifest = &project.manifest;
    let mut targets = if arguments.all { manifest.project_targets() } else { named(manifest, &arguments.targets)? };
    if arguments.all && arguments.verb != Verb::Build && !targets.iter().all(|target| only_builds(target)) {
        targets.retain(|target| !only_builds(target));
    }

    // Every missing tool is reported before the first build starts.
    let engines: Vec<_> = targets.iter().map(|target| choose_engine(arguments, target)).collect();
    let mut rows = Vec::new();
    for (index, (target, engine)) in targets.iter().zip(engines).enumerate() {
        let start = Instant::now();
        let mut row = Row {
            target: target.name.clone(),
            result: paint(Tone::Bad, "missing tools"),
            artefacts: Vec::new(),
            time: Duration::ZERO,
            status: ExitCode::FAILURE,
        };
        if let Some(engine) = engine {
            let count = if targets.len() > 1 { format!("[{}/{}] ", index + 1, targets.len()) } else { String::new() };
            let verb = ["Building", "Testing", "Running"][arguments.verb as usize];
            terminal::status(verb, format_args!("{count}{} with the engine `{}`", target.name, engine.name()));
            let raised = (engine == Engine::Local).then(|| armv6::raised_to_armv7(target)).flatten();
            let job = Job::new(&project, raised.as_ref().unwrap_or(target), engine, arguments);
            if let Err(report) = job.and_then(|job| carry_out(&job, &mut row)) {
                terminal::report(&report);
                (row.result, row.status) = (paint(Tone::Bad, "failed"), ExitCode::FAILURE);
            }
            row.result.extend(raised.map(|_| paint(Tone::Caution, ", as ARMv7")));
        }
        row.time = start.elapsed();
        rows.push(row);
    }

    match (arguments.verb, rows.as_slice()) {
        (Verb::Run, [only]) => return Ok(only.status),
        (Verb::Build | Verb::Test, _) if !arguments.passes_on("--message-format") => terminal::print(&table(&rows))?,
        // The programs, or Cargo's messages, have stdout.
        _ => terminal::eprint(&table(&rows)),
    }
    Ok(exit_code(rows.iter().all(|row| row.status == ExitCode::SUCCESS)))
}

/// Cargo's tests and programs need a system to run on.
pub fn only_builds(target: &Target) -> bool {
    target.runtime == Runtime::Wasm
}

/// The engine to use, or nothing once what is missing has been reported.
fn choose_engine(arguments: &Arguments, target: &Target) -> Option<Engine> {
    if only_builds(target) && arguments.verb != Verb::Build {
        let error = Error::new(format!("Cargo cannot run or test a program for {}", target.name));
        terminal::report(&error.help("run `cross build`, and call the module from JavaScript").into());
        return None;
    }
    let runner = if arguments.verb == Verb::Build { &[][..] } else { &[Need::Runner] };
    let local = || Need::missing(&[Need::LOCAL, runner].concat(), target);
    let container = || Need::missing(Need::CONTAINER, target);
    let (engine, missing) = match arguments.engine {
        Choice::Local => (Engine::Local, local()),
        Choice::Cross => (Engine::Cross, container()),
        Choice::Auto => match local() {
            missing if !missing.is_empty() && container().is_empty() => {
                missing.iter().for_each(|error| terminal::status("Note", &error.message));
                (Engine::Cross, Vec::new())
            }
            missing => (Engine::Local, missing),
        },
    };
    missing.iter().for_each(|error| terminal::report(&error.clone().into()));
    missing.is_empty().then_some(engine)
}

fn carry_out(job: &Job, row: &mut Row) -> Result<()> {
    let Outcome { status, built, artefacts } = job.run()?;
    if built {
        record::write(job, &artefacts)?;
        row.artefacts = artefacts;
    }
    (row.result, row.status) = match job.arguments.verb {
        _ if status.success() => (paint(Tone::Good, "ok"), ExitCode::SUCCESS),
        Verb::Run if built => (paint(Tone::Bad, &process::describe(status)), crate::program::passed_on(status)),
        Verb::Test if built => (paint(Tone::Bad, "tests failed"), ExitCode::FAILURE),
        _ => (paint(Tone::Bad, "build failed"), ExitCode::FAILURE),
    };
    if status.success() && job.arguments.verify_reproducible {
        let differences = reproduce::differences(job, &row.artefacts)?;
        let same = differences.is_empty();
        row.result = if same { paint(Tone::Good, "ok, reproducible") } else { paint(Tone::Bad, "not reproducible") };
        row.status = exit_code(same);
        differences.into_iter().for_each(|difference| terminal::report(&difference.into()));
    }
    Ok(())
}

fn table(rows: &[Row]) -> String {
    let mut lines = vec![["target", "result", "artefact", "size", "time"].map(String::from)];
    for row in rows {
        let size = |path: &PathBuf| path.metadata().map_or("-".into(), |file| terminal::size(file.len()));
        let mut artefacts = row.artefacts.iter().map(|path| (terminal::short(path), size(path)));
        let (first, size) = artefacts.next().unwrap_or(("-".into(), "-".into()));
        lines.push([row.target.clone(), row.result.clone(), first, size, format!("{:.1} s", row.time.as_secs_f64())]);
        lines.extend(artefacts.map(|(path, size)| [String::new(), String::new(), path, size, String::new()]));
    }
    format!("\n{}", terminal::table(&lines))
}
