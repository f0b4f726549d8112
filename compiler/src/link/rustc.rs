//! From what the Rust back end has written to an executable, with rustc alone.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::process::{self, Scratch};
use super::{DebugInfo, Error, Flavor, Rust, tools};
use crate::llvm::Import;
use crate::passes::OptLevel;
use crate::rust::{Generated, LINTS};
use crate::target::{Runtime, Target};

/// All that building for one target needs.
#[derive(Debug)]
pub(crate) struct Rustc {
    rust: &'static Rust,
    triple: String,
    /// For another machine's Linux.
    linker: Option<PathBuf>,
    crates: PathBuf,
}

impl Rustc {
    /// # Errors
    /// If something is missing, with the command that installs it.
    pub fn find(target: &Target, announce: &dyn Fn(&Flavor)) -> Result<Self, Error> {
        if target.sdl || target.runtime == Runtime::Wasm {
            let what = if target.sdl { "uses `std.sdl`" } else { "runs under JavaScript" };
            return Err(Error::new(format!("a standalone program that {what} needs the LLVM back end"))
                .help("build it on Linux, or call it from a Cargo project"));
        }
        let rust = Rust::find()?;
        let is_foreign_linux = target.triple != rust.host && target.triple.contains("-linux-gnu");
        let linker = is_foreign_linux.then(|| tools::linker(target)).transpose()?;
        Ok(Self { rust, triple: target.triple.clone(), linker, crates: Flavor::of(target).crates(announce)? })
    }

    /// # Errors
    /// If rustc fails. `output` may then be half written.
    pub fn build(&self, code: &Generated, level: OptLevel, debug: DebugInfo, output: &Path) -> Result<(), Error> {
        let scratch = Scratch::temporary()?;
        let (source, built) = (scratch.path().join("main.rs"), scratch.path().join("program.exe"));
        fs::write(&source, main(code)).map_err(Error::io("write", &source))?;
        let mut rustc = Command::new(self.rust.program("rustc"));
        rustc.current_dir(scratch.path()).args([
            "main.rs",
            "--edition=2024",
            "--target",
            &self.triple,
            "-o",
            "program.exe",
        ]);
        rustc.arg(format!("--extern=chuchu_runtime={}", self.crates.join("libchuchu_runtime.rlib").display()));
        rustc.arg("-L").arg(&self.crates).args(self.rust.remapping());
        rustc.arg(format!("-Copt-level={}", level.as_rustc())).args(["-Ccodegen-units=1", "-Cpanic=abort"]);
        rustc.arg(if debug == DebugInfo::Keep { "-Cdebuginfo=2" } else { "-Cstrip=symbols" });
        rustc.args(self.linker.iter().map(|linker| format!("-Clinker={}", linker.display())));
        process::capture(&mut rustc)?;
        fs::copy(&built, output).map(drop).map_err(Error::io("write", output))
    }
}

fn main(Generated { code, imports, exports, .. }: &Generated) -> String {
    let slot = |import: &Import| {
        let (Import::Runtime(name) | Import::Extern(name)) = import;
        format!("chuchu_runtime::entry::{name} as *const (), ")
    };
    let table: String = imports.iter().map(slot).collect();
    let starts: String = exports.iter().map(|export| format!("code::{}, ", export.symbol)).collect();
    let frames = exports.iter().map(|export| export.frames).max().unwrap_or(0);
    format!(
        "#![allow({LINTS})]\nfn main() {{\n    unsafe {{ chuchu_runtime::standalone::main(&[{table}], &[{starts}], {frames}) }}\n}}\n\nmod code {{\n{code}}}\n"
    )
}
