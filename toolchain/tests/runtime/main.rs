//! What standalone programs do with memory, streams and SDL, beyond what a case's output can show.

mod console;
mod manual;
mod memory;
mod process;
mod sdl;
#[path = "../support/mod.rs"]
mod support;
mod vector_units;
mod wasm;
mod window;

use std::path::Path;
use std::process::Command;

use chuchu::BuildOptions;
use chuchu::link::tools;
use chuchu::llvm::OptLevel;
use libtest_mimic::Arguments;
use support::Sandbox;

fn main() {
    let trials = [
        console::trials(),
        manual::trials(),
        memory::trials(),
        process::trials(),
        sdl::trials(),
        vector_units::trials(),
        wasm::trials(),
        window::trials(),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials.into_iter().flatten().collect()).exit();
}

/// An executable, in a folder of its own.
struct Program {
    sandbox: Sandbox,
    target: chuchu::target::Target,
}

impl Program {
    fn from_file(file: &Path, target: &str, level: OptLevel) -> Self {
        let sandbox = Sandbox::new();
        let mut options = BuildOptions::default();
        (options.target, options.level) = (target.into(), level);
        let target = chuchu::compile_file_with_options(file, sandbox.path("program"), &options).unwrap().target;
        Self { sandbox, target }
    }

    fn at_level(source: &str, target: &str, level: OptLevel) -> Self {
        Self::from_file(&Sandbox::with("main.chuchu", source).path("main.chuchu"), target, level)
    }

    fn new(source: &str, target: &str) -> Self {
        Self::at_level(source, target, OptLevel::O2)
    }

    fn command(&self) -> Command {
        let mut command = tools::start(&self.target, &self.sandbox.path("program")).unwrap();
        command.current_dir(self.sandbox.path(""));
        command
    }

    /// The program as `"$@"` in a shell's command line.
    fn in_shell(&self, line: &str) -> Command {
        let start = self.command();
        let mut shell = self.sandbox.command("sh", "-c");
        shell.args([line, "sh"]).arg(start.get_program()).args(start.get_args());
        shell.envs(start.get_envs().filter_map(|(name, value)| Some((name, value?))));
        shell
    }
}
