//! From an object to an executable, with the prebuilt runtime and the tools that this takes.

#[doc(hidden)]
pub mod elf;
mod error;
pub(crate) mod loader;
#[doc(hidden)]
pub mod process;
#[doc(hidden)]
pub mod qemu;
mod runtime;
mod rust;
mod rustc;
#[doc(hidden)]
pub mod system;
#[doc(hidden)]
pub mod tools;
#[doc(hidden)]
pub mod trial;

use std::path::{Path, PathBuf};
use std::process::Command;

pub use error::Error;
pub(crate) use runtime::cache_folder;
pub use runtime::{Flavor, Prebuilt, runtime_source, sha256};
pub use rust::Rust;
pub(crate) use rustc::Rustc;

use self::elf::Needs;
use crate::target::{Glibc, Runtime, Target};

/// All that linking for one target needs. Finding it comes first, so that a missing tool is reported before any work.
#[derive(Debug)]
pub(crate) struct Linker {
    program: PathBuf,
    runtime: Runtime,
    sdl: Option<PathBuf>,
    library: PathBuf,
    glibc: Option<Glibc>,
}

/// Whether an executable keeps its debug information.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub(crate) enum DebugInfo {
    Keep,
    Strip,
}

impl Linker {
    /// Finds the tools, and builds the runtime if it is not yet in the cache. `announce` is told before such a build.
    ///
    /// # Errors
    /// If something is missing, with the command that installs it.
    pub fn find(target: &Target, announce: &dyn Fn(&Flavor)) -> Result<Self, Error> {
        let flavor = Flavor::of(target);
        let program = match flavor.runtime() {
            Runtime::Arm32 | Runtime::Wasm => tools::lld()?,
            Runtime::Host => tools::linker(target)?,
        };
        let sdl = target.sdl.then(|| tools::sdl(target)).transpose()?;
        let library = flavor.get(announce)?.library();
        Ok(Self { program, runtime: flavor.runtime(), sdl, library, glibc: target.glibc })
    }

    /// Links an object that was generated with [`Linkage::Standalone`](crate::llvm::Linkage::Standalone).
    ///
    /// # Errors
    /// If the linker fails, or adds what the target cannot run. `output` may then be half written.
    pub fn link(&self, object: &Path, output: &Path, debug: DebugInfo) -> Result<(), Error> {
        process::capture(&mut self.command(object, output, debug))?;
        if self.runtime != Runtime::Host {
            return Ok(());
        }
        let (wanted, linked) = (Needs::read(object)?.instructions, Needs::read(output)?);
        let glibc = linked.glibc.filter(|&needed| self.glibc.is_some_and(|allowed| needed > allowed));
        let excess = linked.instructions.generation_only().beyond(wanted);
        match excess.or(glibc.map(|needed| format!("glibc {needed}"))) {
            None => Ok(()),
            Some(excess) => Err(Error::new(format!("it would need {excess}, which the target lacks"))
                .help(format!("`{}` adds that: name the board's own `linker` in chuchu.yaml", self.program.display()))),
        }
    }

    /// The command that [`Self::link`] runs.
    pub fn command(&self, object: &Path, output: &Path, debug: DebugInfo) -> Command {
        let mut command = Command::new(&self.program);
        match self.runtime {
            Runtime::Arm32 => {
                command.args(["-flavor", "gnu", "-static", "--gc-sections", "--threads=1", "-u", "_start"]);
                command.args((debug == DebugInfo::Strip).then_some("--strip-all")).arg(object).arg(&self.library);
            }
            Runtime::Wasm => {
                command.args([
                    "-flavor",
                    "wasm",
                    "--threads=1",
                    "--no-entry",
                    "--export=chuchu_start",
                    "--fatal-warnings",
                ]);
                // As much as Linux gives, and where running past its end is a trap.
                command.args(["--stack-first", "-z", "stack-size=8388608"]);
                command.args((debug == DebugInfo::Strip).then_some("--strip-all")).arg(object).arg(&self.library);
            }
            Runtime::Host => {
                command.args(["-Wl,--gc-sections,--as-needed,-z,noexecstack", "-u", "main"]);
                command.args((debug == DebugInfo::Strip).then_some("-Wl,--strip-debug")).arg(object).arg(&self.library);
                if let Some(sdl) = &self.sdl {
                    // By its path, so that no folder is searched. What SDL itself loads is found when the program starts.
                    command.arg(sdl).arg("-Wl,--allow-shlib-undefined");
                }
                // The parts that glibc had before 2.34.
                command.args(["-lpthread", "-ldl", "-lm"]);
            }
        }
        command.arg("-o").arg(output);
        command
    }
}
