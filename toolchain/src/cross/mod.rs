//! `cross`: Cargo for other targets, with this machine's linker, with Zig's, or with the `cross` tool in a container.

mod arguments;
mod board;
pub mod config;
mod container;
pub mod engine;
mod fit;
mod flags;
mod job;
pub mod launch;
mod messages;
pub mod project;
mod record;
mod relay;
mod reproduce;
mod variants;
pub mod zig;

use std::path::PathBuf;
use std::process::{ExitCode, ExitStatus};
use std::time::{Duration, Instant};

use chuchu::link::elf::Needs;
use chuchu::link::process;
use chuchu::target::{Runtime, Target};

use crate::terminal::{self, Tone, paint};
use crate::{Result, current_folder, exit_code, named};
pub use arguments::Arguments;
use arguments::Verb;
use board::Board;
use job::Job;
use messages::Reported;
use project::Project;
use variants::Pass;

/// One target's line in the table.
struct Row {
    target: String,
    result: String,
    artefacts: Vec<PathBuf>,
    time: Duration,
    status: ExitCode,
}

pub fn run(arguments: &Arguments) -> Result {
    arguments.check();
    let project = Project::around(&current_folder()?)?;
    let manifest = &project.manifest;
    let mut targets = if arguments.all { manifest.project_targets() } else { named(manifest, &arguments.targets)? };
    if arguments.all && arguments.verb != Verb::Build && !targets.iter().all(|target| only_builds(target)) {
        targets.retain(|target| !only_builds(target));
    }

    // Every missing tool is reported before the first build starts.
    let report_all =
        |errors: Vec<_>| errors.into_iter().for_each(|error| terminal::report(&chuchu::Report::from(error)));
    let engines: Vec<_> =
        targets.iter().map(|target| engine::choose(arguments, &project, target).map_err(report_all).ok()).collect();
    let host = arguments.board.as_deref().filter(|_| engines.iter().any(Option::is_some));
    let board = host.map(Board::connect).transpose()?;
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
            let job = Job::new(&project, target, engine, arguments, board.as_ref());
            if let Err(report) = job.and_then(|job| carry_out(&job, &mut row)) {
                terminal::report(&report);
                (row.result, row.status) = (paint(Tone::Bad, "failed"), ExitCode::FAILURE);
            }
        }
        row.time = start.elapsed();
        rows.push(row);
    }

    match (arguments.verb, rows.as_slice()) {
        (Verb::Run, [only]) => return Ok(only.status),
        (Verb::Build | Verb::Test, _) if !arguments.wants_json() => terminal::print(&table(&rows))?,
        // The programs, or Cargo's messages, have stdout.
        _ => terminal::eprint(&table(&rows)),
    }
    Ok(exit_code(rows.iter().all(|row| row.status == ExitCode::SUCCESS)))
}

/// Cargo's tests and programs need a system to run on.
pub fn only_builds(target: &Target) -> bool {
    target.runtime == Runtime::Wasm
}

fn carry_out(job: &Job, row: &mut Row) -> Result<()> {
    let first = Pass::first(job)?;
    let (status, reported) = job.run(first)?;
    if reported.built {
        fit::check(job, &reported.libraries, &reported.artefacts)?;
        record::write(job, &reported.artefacts)?;
        row.artefacts.clone_from(&reported.artefacts);
        note_the_glibc(job, &reported)?;
    }
    (row.result, row.status) = match job.arguments.verb {
        _ if reported.built && first == Pass::Baseline && !reported.variants.is_empty() => {
            test_the_variants(job, &reported, status)?
        }
        _ if status.success() => (paint(Tone::Good, "ok"), ExitCode::SUCCESS),
        Verb::Run if reported.built => {
            (paint(Tone::Bad, &process::describe(status)), crate::program::passed_on(status))
        }
        Verb::Test if reported.built => (paint(Tone::Bad, "tests failed"), ExitCode::FAILURE),
        Verb::Build | Verb::Run | Verb::Test => (paint(Tone::Bad, "build failed"), ExitCode::FAILURE),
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

/// Runs the tests again for each variant, after those of the baseline ended with `status`.
fn test_the_variants(job: &Job, reported: &Reported, status: ExitStatus) -> Result<(String, ExitCode)> {
    let mut results = vec![("baseline", status)];
    for &variant in reported.variants.iter().take_while(|_| !process::interrupted()) {
        if variants::is_available(job, variant) {
            results.push((variant.name(), job.run(Pass::Vector(variant))?.0));
        } else {
            terminal::status("Skipping", format_args!("the variant `{}`, which the processor lacks", variant.name()));
        }
    }
    let passed = results.iter().all(|(_, status)| status.success());
    let names: Vec<_> =
        results.iter().filter(|(_, status)| status.success() == passed).map(|(name, _)| *name).collect();
    let (tone, result) = if passed { (Tone::Good, "ok") } else { (Tone::Bad, "tests failed") };
    Ok((paint(tone, &format!("{result} ({})", names.join(", "))), exit_code(passed)))
}

/// Says which glibc a board must have, where the manifest does not and the engine was free to ask for a new one.
fn note_the_glibc(job: &Job, reported: &Reported) -> Result<()> {
    if job.arguments.verb == Verb::Build && job.target.glibc.is_none() && !job.target.is_native() {
        for file in &reported.artefacts {
            if let Some(needed) = Needs::read(file)?.glibc.filter(|&needed| needed > engine::OLD_GLIBC) {
                terminal::status("Note", format_args!("{} needs glibc {needed} on the board", terminal::short(file)));
            }
        }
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
