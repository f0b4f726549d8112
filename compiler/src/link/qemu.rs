//! An ARMv7 processor without NEON, which no one option gives in every version of QEMU.
//!
//! From 8.1 on, QEMU takes `neon=off` only with `vfp-d32=off`, which earlier versions do not know. That option leaves
//! 16 float registers, but Rust's code for ARMv7 uses 32, in its prebuilt library too. So there the processor keeps its
//! NEON, and programs are told to choose their baseline loops.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex, PoisonError};

use super::process::Scratch;
use super::trial;
use crate::target::Architecture;

const NO_NEON: &str = "neon=off";
const NO_D32: &str = "vfp-d32=off";

/// What QEMU is told.
#[derive(Clone, Debug)]
pub struct Processor {
    pub cpu: String,
    /// A setting for the program's environment.
    pub variable: Option<&'static str>,
}

/// What comes nearest to the processor `cpu` in a QEMU that `accepts` only some.
pub fn nearest(cpu: &str, accepts: impl Fn(&str) -> bool) -> Processor {
    let without_neon = without(cpu, &[NO_D32]);
    if !cpu.split(',').any(|option| option == NO_NEON) || accepts(cpu) {
        Processor { cpu: cpu.into(), variable: None }
    } else if without_neon != cpu && accepts(&without_neon) {
        Processor { cpu: without_neon, variable: None }
    } else {
        Processor { cpu: with_neon(cpu), variable: Some("CHUCHU_VARIANT=baseline") }
    }
}

/// The processor with its NEON on, or the first that had NEON if it is older.
pub fn with_neon(cpu: &str) -> String {
    if cpu.starts_with("arm") { "cortex-a9".into() } else { without(cpu, &[NO_NEON, NO_D32]) }
}

fn without(cpu: &str, options: &[&str]) -> String {
    cpu.split(',').filter(|option| !options.contains(option)).collect::<Vec<_>>().join(",")
}

/// Whether this machine's `qemu` runs a program on `cpu`.
pub(super) fn accepts(qemu: &Path, cpu: &str) -> bool {
    static KNOWN: LazyLock<Mutex<HashMap<(PathBuf, String), bool>>> = LazyLock::new(Mutex::default);
    let ask = || {
        let scratch = Scratch::temporary()?;
        trial::run(Command::new(qemu).args(["-cpu", cpu]).arg(trial::write(Architecture::Arm, scratch.path())?))
    };
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    *known.entry((qemu.into(), cpu.into())).or_insert_with(|| ask().is_ok())
}
