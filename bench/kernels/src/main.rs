//! Times kernels in chuchu beside the same Rust built three ways. docs/performance.md has the method.

mod inputs;
mod kernel;
mod report;
mod suite;
mod timing;

use std::error::Error;
use std::process::ExitCode;

use lexopt::prelude::*;

use crate::inputs::Mode;
use crate::kernel::Kernel;
use crate::suite::KERNELS;

const USAGE: &str = "\
Usage: cargo run --release -p chuchu-bench-kernels -- [OPTIONS] [FILTER]...

A filter is a class (integer, float, scalar) or part of a kernel's name.

  --inputs typical|short|large   only these inputs; may be repeated";

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let (mut modes, mut filters) = (Vec::new(), Vec::new());
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("inputs") => modes.push(parser.value()?.parse_with(|name| {
                Mode::ALL.into_iter().find(|mode| mode.name() == name).ok_or("expected typical, short or large")
            })?),
            Long("help") | Short('h') => {
                println!("{USAGE}");
                return Ok(());
            }
            Value(filter) => filters.push(filter.string()?),
            _ => return Err(format!("{}\n\n{USAGE}", argument.unexpected()).into()),
        }
    }
    let kernels = select(&filters)?;
    if cfg!(debug_assertions) {
        return Err("the times of a debug build mean nothing: add --release".into());
    }
    if modes.is_empty() {
        modes.extend(Mode::ALL);
    }
    let mut runs = Vec::new();
    for mode in modes {
        let timings = timing::measure(&kernels, mode);
        report::print_kernels(mode, &timings);
        runs.push((mode, timings));
    }
    report::print_means(&runs);
    Ok(())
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
    for kernel in KERNELS {
        for mode in Mode::ALL {
            kernel.agreed_calls(mode);
        }
    }
}
