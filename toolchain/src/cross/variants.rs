//! `cross test` runs the tests once for the baseline loops, and once for each vector variant.

use std::{env, fs};

use chuchu::link::{Error, qemu};
use chuchu::llvm::Variant;
use chuchu::target::{Architecture, Target};

use super::Verb;
use super::job::Job;

pub(super) const VARIABLE: &str = "CHUCHU_VARIANT";

/// Which loops one run of Cargo has the programs use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pass {
    /// The best that the processor has, or those that the user named.
    Usual,
    Baseline,
    Vector(Variant),
}

impl Pass {
    /// The pass that builds. Only after it are the variants known.
    pub fn first(job: &Job) -> Result<Self, Error> {
        let named = env::var_os(VARIABLE).filter(|name| !name.is_empty());
        let tests = job.arguments.verb == Verb::Test && !job.arguments.passes_on("--no-run");
        let known: Vec<_> =
            ["baseline"].into_iter().chain(job.target.architecture.variants().iter().map(|it| it.name())).collect();
        match named {
            Some(name) if tests && known.iter().all(|known| name != *known) => {
                let error =
                    Error::new(format!("{VARIABLE} is `{}`, which {} does not have", name.display(), job.target.name));
                Err(error.help(format!("unset it to test every variant, or name one of {}", known.join(", "))))
            }
            None if tests => Ok(Self::Baseline),
            _ => Ok(Self::Usual),
        }
    }

    /// The value of [`VARIABLE`].
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Usual => None,
            Self::Baseline => Some("baseline"),
            Self::Vector(variant) => Some(variant.name()),
        }
    }

    /// `target` with an emulated processor that has what the pass needs.
    pub fn apply(self, target: &Target) -> Target {
        let name = self.name().map(String::from).or_else(|| env::var(VARIABLE).ok());
        let mut changed = target.clone();
        if target.architecture == Architecture::Arm && name.as_deref() == Some(Variant::Neon.name()) {
            target.emulated_cpu().map(qemu::with_neon).inspect(|cpu| changed.emulate(cpu));
        }
        changed
    }
}

/// Whether the processor that runs the job's programs has `variant`, as far as can be known.
pub(super) fn is_available(job: &Job, variant: Variant) -> bool {
    let features = match job.board {
        Some(board) => board.features.clone(),
        None if job.target.is_emulated() => return variant != Variant::Avx512,
        None if job.target.is_native() && cfg!(not(target_os = "linux")) => {
            return chuchu_runtime::variant::choose(0, None) > u32::from(variant == Variant::Avx512);
        }
        None if job.target.is_native() => fs::read_to_string("/proc/cpuinfo").unwrap_or_default(),
        None => return true,
    };
    let has = |name: &str| features.split_whitespace().any(|feature| feature == name);
    match variant {
        // A 64-bit kernel has another name for it.
        Variant::Neon => has("neon") || has("asimd"),
        Variant::Avx512 => ["avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"].into_iter().all(has),
        other => has(other.name()),
    }
}
