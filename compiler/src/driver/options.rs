//! What a standalone build is asked for.

use std::path::PathBuf;

use crate::Backend;
use crate::link::{DebugInfo, Flavor};
use crate::llvm::{Artifact, OptLevel};

/// The settings of a standalone build. Start from [`BuildOptions::default`], and set the fields that differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BuildOptions {
    /// A name in the manifest, or `host`.
    pub target: String,
    pub level: OptLevel,
    /// With none, it is the one that `CHUCHU_BACKEND` names, or else LLVM wherever that can be used.
    pub backend: Option<Backend>,
    /// Whether to write debug information.
    pub debug: bool,
    pub vectorize: bool,
    /// Whether to say what became of each loop, in [`Built::remarks`](super::Built::remarks).
    pub remarks: bool,
    /// The one variant whose plans [`Emit::Plan`] gives, such as `avx2` or `baseline`.
    pub variant: Option<String>,
    /// Whether to use all that this machine's CPU has, so that the program may not run on another.
    pub native_cpu: bool,
    /// Whether the executable runs the `test` blocks in place of the top-level statements.
    pub tests: bool,
    /// The form of the main output.
    pub emit: Emit,
    /// Whether the user did not name the main output, so that it may replace only an earlier build.
    #[doc(hidden)]
    pub output_is_implied: bool,
    /// More outputs of the same build.
    pub also: Vec<Output>,
    /// Called before a runtime is built into the cache, which takes some seconds, once.
    pub announce_runtime: Option<fn(&Flavor)>,
}

impl BuildOptions {
    pub(super) fn debug_info(&self) -> DebugInfo {
        if self.debug { DebugInfo::Keep } else { DebugInfo::Strip }
    }
}

impl Default for BuildOptions {
    fn default() -> Self {
        Self {
            target: "host".into(),
            level: OptLevel::default(),
            backend: None,
            debug: false,
            vectorize: true,
            remarks: false,
            variant: None,
            native_cpu: false,
            tests: false,
            emit: Emit::Executable,
            output_is_implied: false,
            also: Vec::new(),
            announce_runtime: None,
        }
    }
}

/// A form that a program can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Emit {
    Executable,
    Object,
    Assembly,
    LlvmIr,
    /// chuchu's own IR, after its passes. This needs no LLVM.
    Ir,
    /// The vectoriser's plan for each loop.
    Plan,
}

impl Emit {
    /// What it takes from LLVM.
    pub(super) fn artifact(self) -> Option<Artifact> {
        match self {
            Self::Executable | Self::Object => Some(Artifact::Object),
            Self::Assembly => Some(Artifact::Assembly),
            Self::LlvmIr => Some(Artifact::LlvmIr),
            Self::Ir | Self::Plan => None,
        }
    }
}

/// A file to write.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    pub emit: Emit,
    pub path: PathBuf,
}

impl Output {
    /// The program as `emit`, at `path`.
    pub fn new(emit: Emit, path: impl Into<PathBuf>) -> Self {
        Self { emit, path: path.into() }
    }
}
