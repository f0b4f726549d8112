//! Modules, names and types: from syntax trees to one typed tree.

pub(crate) mod tree;

use std::path::Path;
use std::time::Duration;

pub use tree::Program;

use crate::diagnostic::Diagnostic;
use crate::source::{Loader, Sources};

/// What checking found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Checked {
    pub sources: Sources,
    /// Errors and warnings, in the order of the source.
    pub diagnostics: Vec<Diagnostic>,
    /// Present exactly when there is no error.
    pub program: Option<Program>,
    pub times: Times,
}

/// How long each part of checking took, over all files.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Times {
    pub lex: Duration,
    pub parse: Duration,
    pub types: Duration,
}

/// Reads the file `entry` and all that it imports through `loader`, and checks them.
///
/// Messages name files by the paths that the loader is given, which start as `entry` does. Failures at run time name
/// them relative to `root`: the crate's root under Cargo, else the entry file's folder. Both paths are absolute, or both
/// relative to the same folder.
///
/// Call this, and the later stages, inside [`on_large_stack`](crate::limits::on_large_stack).
pub fn check(entry: &Path, root: &Path, loader: &mut dyn Loader) -> Checked {
    let _ = (entry, root, loader);
    let diagnostics = vec![Diagnostic::general("this build has no checker")];
    Checked { sources: Sources::default(), diagnostics, program: None, times: Times::default() }
}
