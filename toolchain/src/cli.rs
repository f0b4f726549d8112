//! The subcommands, each with its line of help and an example. Their arguments are declared where they are carried out.

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use crate::{ci, cross, dist, doctor, fmt, generate, new, program, runtime, sysroot, targets, test, verify};

/// Builds, tests and cross-compiles chuchu programs, and the Cargo projects that use them
#[derive(Debug, Parser)]
#[command(version, after_help = example("run hello.chuchu"))]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Make a project from a template
    #[command(after_help = example("new my-filters --template lib"))]
    New(new::Arguments),
    /// Report the errors and warnings in programs, without building them
    #[command(after_help = example("check main.chuchu --message-format json"))]
    Check(program::Check),
    /// Build a standalone program
    #[command(after_help = example("build main.chuchu -O3 --target armv7-unknown-linux-gnueabihf -o blink"))]
    Build(program::Build),
    /// Make an executable of an object that `build` wrote, or print the command that does
    #[command(after_help = example("link main.o -o main"))]
    Link(program::Link),
    /// Build a standalone program and run it, under QEMU if it is for another processor
    #[command(after_help = example("run main.chuchu -- input.txt"))]
    Run(program::Run),
    /// Run the `test` blocks of programs
    #[command(after_help = example("test main.chuchu --target armv7-unknown-linux-gnueabihf"))]
    Test(test::Arguments),
    /// Check that every variant agrees with the interpreter, on a file's tests and on generated calls of its exports
    #[command(after_help = example("verify src/filters.chuchu --target armv7-unknown-linux-gnueabihf"))]
    Verify(verify::Arguments),
    /// Write a module as Rust into a library's sources, so that the library does not depend on chuchu
    #[command(after_help = example("generate src/kernels.chuchu --check"))]
    Generate(generate::Arguments),
    /// Build, test or run the Cargo project around this folder for other targets
    #[command(after_help = example("cross test --target armv7-unknown-linux-gnueabihf --release"))]
    Cross(cross::Arguments),
    /// The runner that `cross` gives Cargo
    #[command(hide = true)]
    Launch {
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
    /// List the targets, and what is ready for each on this machine
    #[command(after_help = example("targets --json"))]
    Targets(targets::Arguments),
    /// Check the tools, and print the command that installs each missing one
    #[command(after_help = example("doctor --target armv7-unknown-linux-gnueabihf"))]
    Doctor(doctor::Arguments),
    /// Manage the prebuilt runtimes that standalone programs link
    #[command(subcommand, after_help = example("runtime build --all"))]
    Runtime(runtime::Action),
    /// Download SDL for another processor, from Debian's packages
    #[command(after_help = example("sysroot --target armv7-unknown-linux-gnueabihf-sdl"))]
    Sysroot(sysroot::Arguments),
    /// Pack this toolchain into an archive that works with no Rust installed
    #[command(after_help = example("dist --target armv7-unknown-linux-gnueabihf -o out"))]
    Dist(dist::Arguments),
    /// Write a GitHub Actions workflow and Cross.toml for the project around this folder
    #[command(after_help = example("ci --check"))]
    Ci(ci::Arguments),
    /// Format source files in place
    #[command(after_help = example("fmt --check src"))]
    Fmt(fmt::Arguments),
    /// Serve an editor, over the Language Server Protocol on stdin and stdout
    #[command(after_help = example("lsp"))]
    Lsp {
        /// Many editors pass this. It is the only transport.
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print a completion script for a shell
    #[command(after_help = example("completions bash > ~/.local/share/bash-completion/completions/chuchu-toolchain"))]
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
}

pub fn example(arguments: &str) -> String {
    format!("Example:\n  chuchu-toolchain {arguments}")
}

/// Ends as clap does for a mistake on the command line.
pub fn usage_error(message: &str) -> ! {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
}
