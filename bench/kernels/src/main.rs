//! Times kernels in chuchu beside Rust, C, ISPC and specialist crates. docs/performance.md has the method.

mod arm;
mod call;
mod chart;
mod foreign;
mod inputs;
mod kernel;
mod outcome;
mod report;
mod returned;
mod specialists;
mod suite;
mod timing;

use std::error::Error;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use lexopt::prelude::*;

use crate::foreign::Libraries;
use crate::inputs::Mode;
use crate::kernel::{Build, Class, Kernel, Vectors};
use crate::suite::KERNELS;

const USAGE: &str = "\
Usage: cargo run --release -p chuchu-bench-kernels -- [OPTIONS] [FILTER]...

A filter is a class, a kind of loop, or else part of a kernel's name.

  --inputs typical|short|large   only these inputs; may be repeated. The first are timed in every build
  --no-peers                     only chuchu's first drafts, by both back ends, and checked Rust
  --chart FILE                   also write the means as an SVG picture
  --arm                          count instructions on ARMv7 and AArch64 under QEMU, in place of timing
  --compare                      only check that the builds give equal results";

const ESSENTIAL: [Build; 2] = [Build::Chuchu, Build::Checked];

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

enum Task {
    Time {
        chart: Option<PathBuf>,
    },
    CountOnArm,
    Compare,
    /// What [`Task::CountOnArm`] runs under QEMU.
    CallBetweenMarks,
}

fn run() -> Result<(), Box<dyn Error>> {
    let (mut tasks, mut modes, mut filters) = (Vec::new(), Vec::new(), Vec::new());
    let mut builds = Build::all();
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("inputs") => modes.push(parser.value()?.parse_with(|name| {
                Mode::ALL.into_iter().find(|mode| mode.name() == name).ok_or("expected typical, short or large")
            })?),
            Long("no-peers") => builds = [&ESSENTIAL[..], &[Build::ThroughRust]].concat(),
            Long("chart") => tasks.push(Task::Time { chart: Some(parser.value()?.into()) }),
            Long("arm") => tasks.push(Task::CountOnArm),
            Long("compare") => tasks.push(Task::Compare),
            Long("marked") => tasks.push(Task::CallBetweenMarks),
            Long("help") | Short('h') => {
                println!("{USAGE}\n\n{}", groups());
                return Ok(());
            }
            Value(filter) => filters.push(filter.string()?),
            _ => return Err(format!("{}\n\n{USAGE}", argument.unexpected()).into()),
        }
    }
    let task = tasks.pop().unwrap_or(Task::Time { chart: None });
    if !tasks.is_empty() {
        return Err("give only one of --chart, --arm and --compare".into());
    }
    let kernels = select(&filters)?;
    if modes.is_empty() {
        modes = if matches!(task, Task::CountOnArm) { vec![Mode::Typical] } else { Mode::ALL.into() };
    }
    match task {
        Task::Time { chart } => time(&kernels, &builds, &modes, chart)?,
        Task::CountOnArm => {
            let programs = arm::build()?;
            for mode in modes {
                report::print_counts(mode, &kernels, &arm::count(&programs, &filters, &kernels, mode)?);
            }
        }
        Task::Compare => {
            let libraries = Libraries::load(&builds, &kernels)?;
            libraries.notes.iter().for_each(|note| println!("{note}"));
            compare(&kernels, &builds, &libraries, &modes)?;
        }
        Task::CallBetweenMarks => modes.into_iter().for_each(|mode| arm::call_between_marks(&kernels, mode)),
    }
    Ok(())
}

fn time(kernels: &[&'static Kernel], builds: &[Build], modes: &[Mode], chart: Option<PathBuf>) -> Result<(), String> {
    if cfg!(debug_assertions) {
        return Err("the times of a debug build mean nothing: add --release".into());
    }
    if chart.is_some() && modes[0] != Mode::Typical {
        return Err("the chart is of typical inputs, so those must come first".into());
    }
    let libraries = Libraries::load(builds, kernels)?;
    let mut runs = Vec::new();
    for &mode in modes {
        // The report sets all but the first inputs against checked Rust alone.
        let builds = if runs.is_empty() { builds } else { &ESSENTIAL };
        runs.push((mode, timing::measure(kernels, builds, &libraries, mode)?));
    }
    report::print_timings(&runs);
    let machine = report::machine(&libraries.versions);
    println!("{machine}");
    libraries.notes.iter().for_each(|note| println!("{note}"));
    if Vectors::limit().is_some() && builds.contains(&Build::Specialist) {
        println!("The specialist crates choose their own vectors, whatever CHUCHU_VARIANT says.");
    }
    let Some(path) = chart else { return Ok(()) };
    fs::write(&path, chart::svg(&runs[0].1, &machine))
        .map_err(|error| format!("cannot write {}: {error}", path.display()))
}

fn compare(kernels: &[&Kernel], builds: &[Build], libraries: &Libraries, modes: &[Mode]) -> Result<(), String> {
    let cases = kernels.iter().flat_map(|kernel| modes.iter().map(move |&mode| (kernel, mode)));
    let errors: Vec<_> =
        cases.filter_map(|(kernel, mode)| kernel.agreed_calls(builds, libraries, mode).err()).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors.join("\n")) }
}

fn select(filters: &[String]) -> Result<Vec<&'static Kernel>, String> {
    let is_in = |kernel: &Kernel, group: &str| kernel.class.name() == group || kernel.kind == group;
    let matches = |kernel: &Kernel, filter: &String| {
        let is_group = KERNELS.iter().any(|kernel| is_in(kernel, filter));
        if is_group { is_in(kernel, filter) } else { kernel.name.contains(filter) }
    };
    if let Some(filter) = filters.iter().find(|filter| !KERNELS.iter().any(|kernel| matches(kernel, filter))) {
        return Err(format!("no class or kind is `{filter}`, and no kernel has it in its name\n\n{}", groups()));
    }
    let is_wanted = |kernel: &&Kernel| filters.is_empty() || filters.iter().any(|filter| matches(kernel, filter));
    Ok(KERNELS.iter().filter(is_wanted).collect())
}

fn groups() -> String {
    let mut kinds: Vec<_> = KERNELS.iter().map(|kernel| kernel.kind).collect();
    kinds.dedup();
    format!("Classes: {}\nKinds: {}", Class::ALL.map(Class::name).join(", "), kinds.join(", "))
}

/// Leaves out C and ISPC, so that it needs neither compiler. `--compare` has them too.
#[test]
fn chuchu_and_the_crates_agree_with_checked_rust() {
    // In a debug build, the other builds of Rust are the checked one without its checks.
    let builds = [Build::Chuchu, Build::Tuned, Build::ThroughRust, Build::Specialist];
    if let Err(errors) = compare(&Vec::from_iter(KERNELS), &builds, &Libraries::default(), &Mode::ALL) {
        panic!("{errors}");
    }
}

#[test]
fn a_filter_is_a_group_or_else_part_of_a_name() {
    let names = |filter: &str| Vec::from_iter(select(&[filter.into()]).unwrap().iter().map(|kernel| kernel.name));
    assert_eq!(names("checksum"), ["adler32", "fletcher16", "fletcher32"]);
    assert_eq!(names("_checksum"), ["ip_checksum", "weighted_checksum"]);
}
