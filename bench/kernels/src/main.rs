//! Times kernels in chuchu beside the same Rust built three ways. docs/performance.md has the method.

mod arm;
mod chart;
mod inputs;
mod kernel;
mod report;
mod suite;
mod timing;

use std::error::Error;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use lexopt::prelude::*;

use crate::inputs::Mode;
use crate::kernel::Kernel;
use crate::suite::KERNELS;

const USAGE: &str = "\
Usage: cargo run --release -p chuchu-bench-kernels -- [OPTIONS] [FILTER]...

A filter is a class (integer, float, scalar) or part of a kernel's name.

  --inputs typical|short|large   only these inputs; may be repeated
  --chart FILE                   also write the means as an SVG picture
  --arm                          count instructions on ARMv7 under QEMU, in place of timing
  --compare                      only check that the builds give equal results";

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
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("inputs") => modes.push(parser.value()?.parse_with(|name| {
                Mode::ALL.into_iter().find(|mode| mode.name() == name).ok_or("expected typical, short or large")
            })?),
            Long("chart") => tasks.push(Task::Time { chart: Some(parser.value()?.into()) }),
            Long("arm") => tasks.push(Task::CountOnArm),
            Long("compare") => tasks.push(Task::Compare),
            Long("marked") => tasks.push(Task::CallBetweenMarks),
            Long("help") | Short('h') => {
                println!("{USAGE}");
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
        Task::Time { chart } => time(&kernels, &modes, chart)?,
        Task::CountOnArm => {
            let program = arm::build()?;
            for mode in modes {
                report::print_counts(mode, &arm::count(&program, &filters, &kernels, mode)?);
            }
        }
        Task::Compare => compare(&kernels, &modes),
        Task::CallBetweenMarks => modes.into_iter().for_each(|mode| arm::call_between_marks(&kernels, mode)),
    }
    Ok(())
}

fn time(kernels: &[&'static Kernel], modes: &[Mode], chart: Option<PathBuf>) -> Result<(), String> {
    if cfg!(debug_assertions) {
        return Err("the times of a debug build mean nothing: add --release".into());
    }
    if chart.is_some() && modes[0] != Mode::Typical {
        return Err("the chart is of typical inputs, so those must come first".into());
    }
    let runs: Vec<_> = modes.iter().map(|&mode| (mode, timing::measure(kernels, mode))).collect();
    report::print_kernels(&runs);
    report::print_means(&runs);
    let machine = report::machine();
    println!("\n{machine}");
    let Some(path) = chart else { return Ok(()) };
    fs::write(&path, chart::svg(&runs[0].1, &machine))
        .map_err(|error| format!("cannot write {}: {error}", path.display()))
}

fn compare(kernels: &[&Kernel], modes: &[Mode]) {
    for kernel in kernels {
        for &mode in modes {
            kernel.agreed_calls(mode);
        }
    }
}

fn select(filters: &[String]) -> Result<Vec<&'static Kernel>, String> {
    let matches = |kernel: &Kernel, filter: &String| kernel.class.name() == filter || kernel.name.contains(filter);
    if let Some(filter) = filters.iter().find(|filter| !KERNELS.iter().any(|kernel| matches(kernel, filter))) {
        return Err(format!("no class is `{filter}`, and no kernel has it in its name"));
    }
    let is_wanted = |kernel: &&Kernel| filters.is_empty() || filters.iter().any(|filter| matches(kernel, filter));
    Ok(KERNELS.iter().filter(is_wanted).collect())
}

#[test]
fn every_build_gives_the_same_results() {
    compare(&Vec::from_iter(KERNELS), &Mode::ALL);
}
