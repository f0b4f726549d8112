//! Whether the target can run what was linked for it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use chuchu::link::elf::{Instructions, Needs};
use chuchu::link::process::{self, Scratch};
use chuchu::link::{Error, Rust};
use chuchu::target::{Architecture, Glibc, Target};
use serde::{Deserialize, Serialize};

use super::engine::Engine;
use super::job::Job;
use super::{flags, zig};
use crate::terminal;

/// The most that a file may need.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Limits {
    instructions: Option<Instructions>,
    /// Zig marks whatever it assembles as using the float and vector units that are usual for its generation.
    generation_only: bool,
    glibc: Option<String>,
}

/// What a file needs beyond the limits.
pub(super) enum Excess {
    Instructions(String),
    Glibc { needed: Glibc, allowed: Glibc },
}

impl Limits {
    /// # Errors
    /// If the user's `flags` for rustc already go beyond them.
    pub fn new(target: &Target, engine: Engine, flags: &[String], checks_instructions: bool) -> Result<Self, Error> {
        let (own, all) = (flags::of_target(target), flags::for_processor(flags));
        let is_checked = checks_instructions && target.architecture == Architecture::Arm;
        let instructions = is_checked.then(|| instructions_with(target, &own)).transpose()?;
        // LLVM's linker keeps the attributes of its first object only, so the linked file may not show this.
        if let Some(allowed) = instructions.filter(|_| all != own)
            && let Some(excess) = instructions_with(target, &all)?.beyond(allowed)
        {
            let message = format!("with `{}`, programs need {excess}, which {} lacks", all.join(" "), target.name);
            return Err(Error::new(message).help(
                "remove it from your rustflags or, if the board has it, set `cpu` and `features` in chuchu.yaml",
            ));
        }
        let glibc = if engine == Engine::Zig { zig::glibc(target) } else { target.glibc };
        Ok(Self { instructions, generation_only: engine == Engine::Zig, glibc: glibc.map(|it| it.to_string()) })
    }

    pub fn excess(&self, file: &Path) -> Result<Option<Excess>, Error> {
        let needs = Needs::read(file)?;
        let used = if self.generation_only {
            needs.instructions.generation_only().with(needs.compiled)
        } else {
            needs.instructions
        };
        if let Some(excess) = self.instructions.and_then(|allowed| used.beyond(allowed)) {
            return Ok(Some(Excess::Instructions(excess)));
        }
        let versions = needs.glibc.zip(self.glibc.as_deref().and_then(Glibc::parse));
        Ok(versions
            .filter(|(needed, allowed)| needed > allowed)
            .map(|(needed, allowed)| Excess::Glibc { needed, allowed }))
    }
}

/// Checks the `libraries` that build scripts had linked, and then the `linked` files.
pub(super) fn check(job: &Job, libraries: &[PathBuf], linked: &[PathBuf]) -> Result<(), Error> {
    const UNLESS: &str = "if it is chosen at run time, pass `--no-instruction-check`";
    let name = &job.target.name;
    for file in libraries.iter().chain(linked) {
        let Some(excess) = job.limits.excess(file)? else { continue };
        let other_linker = match job.engine {
            _ if libraries.contains(file) => "build that library for the target".into(),
            Engine::Local => {
                format!("use `--engine zig` ({}), or name the board's `linker` in chuchu.yaml", zig::INSTALL)
            }
            Engine::Cross => "use `--engine zig`, or name an `image` for the board in chuchu.yaml".into(),
            Engine::Zig => "look for a library that was built for another board".into(),
        };
        let file = terminal::short(file);
        return Err(match excess {
            Excess::Instructions(excess) => Error::new(format!("{file} needs {excess}, which {name} lacks"))
                .help(format!("{other_linker}; {UNLESS}")),
            Excess::Glibc { needed, allowed } => {
                Error::new(format!("{file} needs glibc {needed}, but {name} has {allowed}"))
                    .help(format!("{other_linker}; or, if the board has it, write `glibc: {needed}` there"))
            }
        });
    }
    Ok(())
}

/// The instructions that rustc may use for an ARM target, given `flags`.
pub(super) fn instructions_with(target: &Target, flags: &[String]) -> Result<Instructions, Error> {
    let scratch = Scratch::temporary()?;
    let (source, object) = (scratch.path().join("empty.rs"), scratch.path().join("empty.o"));
    // With no `core`, so that it does not matter where the target's is.
    fs::write(&source, "#![feature(no_core)]\n#![no_core]\n").map_err(Error::io("write", &source))?;
    let mut rustc = Command::new(Rust::find()?.program("rustc"));
    rustc.args(["--crate-type=lib", "--emit=obj", "--target", &target.triple]).args(flags).env("RUSTC_BOOTSTRAP", "1");
    process::capture(rustc.arg(source).arg("-o").arg(&object))?;
    Ok(Needs::read(&object)?.instructions)
}
