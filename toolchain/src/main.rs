//! The `chuchu-toolchain` command.

mod ci;
mod cli;
mod cross;
mod dist;
mod doctor;
mod fmt;
mod generate;
mod kernel;
mod lsp;
mod needs;
mod new;
mod program;
mod runtime;
mod shell;
mod sysroot;
mod targets;
mod terminal;
mod test;
mod verify;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use chuchu::Report;
use chuchu::link::Error;
use chuchu::target::{Manifest, Target};
use clap::{CommandFactory, Parser};

use cli::{Cli, Command};

type Result<T = ExitCode> = std::result::Result<T, Report>;

fn main() -> ExitCode {
    let command = Cli::parse().command;
    chuchu::link::process::handle_signals();
    let result = match command {
        Command::New(arguments) => new::run(&arguments),
        Command::Check(arguments) => program::check(&arguments),
        Command::Build(arguments) => program::build(&arguments),
        Command::Link(arguments) => program::link(&arguments),
        Command::Run(arguments) => program::run(&arguments),
        Command::Test(arguments) => test::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Generate(arguments) => generate::run(&arguments),
        Command::Cross(arguments) => cross::run(&arguments),
        Command::Launch { command } => cross::launch::run(&command),
        Command::Targets(arguments) => targets::run(&arguments),
        Command::Doctor(arguments) => doctor::run(&arguments),
        Command::Runtime(action) => runtime::run(&action),
        Command::Sysroot(arguments) => sysroot::run(&arguments),
        Command::Dist(arguments) => dist::run(&arguments),
        Command::Ci(arguments) => ci::run(&arguments),
        Command::Fmt(arguments) => fmt::run(&arguments),
        Command::Lsp { .. } => lsp::run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
            terminal::print(&String::from_utf8_lossy(&script)).map(|()| ExitCode::SUCCESS)
        }
    };
    result.unwrap_or_else(|report| {
        terminal::report(&report);
        ExitCode::FAILURE
    })
}

fn current_folder() -> Result<PathBuf> {
    Ok(std::env::current_dir().map_err(Error::io("find", Path::new("the current folder")))?)
}

/// The manifest of the project around the current folder.
fn nearest_manifest() -> Result<Manifest> {
    Ok(Manifest::nearest(Path::new(""))?)
}

/// The targets with these names, each once.
fn named<'a>(manifest: &'a Manifest, names: &[String]) -> Result<Vec<&'a Target>> {
    let mut targets = Vec::new();
    for name in names {
        let target = manifest.target(name)?;
        if !targets.contains(&target) {
            targets.push(target);
        }
    }
    Ok(targets)
}

fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
