//! From an object to an executable, with the prebuilt runtime and the tools that this takes.

mod error;
pub(crate) mod loader;
#[doc(hidden)]
pub mod process;
mod runtime;
mod rust;
#[doc(hidden)]
pub mod tools;

use std::path::{Path, PathBuf};
use std::process::Command;

pub use error::Error;
pub use runtime::{Flavor, Prebuilt, cache_folder};
#[doc(hidden)]
pub use {runtime::sha256, rust::Rust};

use crate::target::{Runtime, Target};

/// All that linking for one target needs. Finding it comes first, so that a missing tool is reported before any work.
#[derive(Debug)]
pub struct Linker {
    program: PathBuf,
    runtime: Runtime,
    sdl: Option<PathBuf>,
    library: PathBuf,
}

/// Whether an executable keeps its debug information.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugInfo {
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
        Ok(Self { program, runtime: flavor.runtime(), sdl, library: flavor.get(announce)?.library() })
    }

    /// Links an object that was generated with [`Linkage::Standalone`](crate::llvm::Linkage::Standalone).
    ///
    /// # Errors
    /// If the linker fails. `output` may then be half written.
    pub fn link(&self, object: &Path, output: &Path, debug: DebugInfo) -> Result<(), Error> {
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
        process::capture(command.arg("-o").arg(output)).map(drop)
    }
}
