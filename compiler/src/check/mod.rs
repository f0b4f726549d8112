//! Modules, names and types: from syntax trees to one typed tree.

mod arguments;
mod builtin_call;
pub(crate) mod builtins;
mod call;
mod checker;
mod choice;
mod coerce;
mod computed;
mod constant;
mod construct;
mod evaluate;
mod exports;
mod expression;
mod flow;
mod generics;
mod inference;
mod items;
mod lacking;
pub(crate) mod modules;
mod operand;
mod operator;
mod parallel;
mod place;
mod records;
mod scope;
mod statement;
pub(crate) mod symbols;
pub(crate) mod tree;
pub(crate) mod types;
mod unfold;
mod views;
pub(crate) mod walk;
mod wrappers;

use std::path::Path;
use std::time::{Duration, Instant};

pub use tree::Program;

use self::checker::Checker;
use self::modules::Loaded;
use crate::diagnostic::{Diagnostic, Severity};
use crate::limits;
use crate::source::{Loader, Sources};

/// What checking found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Checked {
    pub sources: Sources,
    /// The errors and then the warnings, each in the order of the source.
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
    let Loaded { sources, modules, mut diagnostics, mut times } = modules::load(entry, root, loader);
    let started = Instant::now();
    let program = Checker::new(&sources, &modules, &mut diagnostics, None).and_then(Checker::program);
    times.types = started.elapsed();
    Checked { sources, diagnostics: arrange(diagnostics), program, times }
}

/// As [`check`], for the diagnostics and any `symbols` alone. Keeping no typed tree takes half the memory.
#[cfg(any(feature = "standalone", feature = "editor"))]
pub(crate) fn diagnose(
    entry: &Path,
    root: &Path,
    loader: &mut dyn Loader,
    symbols: Option<&mut symbols::Symbols>,
) -> Loaded {
    let mut loaded = modules::load(entry, root, loader);
    if let Some(mut checker) = Checker::new(&loaded.sources, &loaded.modules, &mut loaded.diagnostics, symbols) {
        checker.check_everything(false);
    }
    Loaded { diagnostics: arrange(loaded.diagnostics), ..loaded }
}

/// Sorts the diagnostics, and cuts them to the limit.
fn arrange(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by_key(|diagnostic| (diagnostic.severity, diagnostic.span.map(|span| (span.file, span.start))));
    diagnostics.dedup();
    let mut warnings = diagnostics.split_off(diagnostics.partition_point(Diagnostic::is_error));
    for (list, severity, plural) in
        [(&mut diagnostics, Severity::Error, "errors"), (&mut warnings, Severity::Warning, "warnings")]
    {
        if list.len() > limits::DIAGNOSTICS {
            list.truncate(limits::DIAGNOSTICS);
            let message = format!("only the first {} {plural} are shown", limits::DIAGNOSTICS);
            list.push(Diagnostic { severity, ..Diagnostic::general(message) });
        }
    }
    diagnostics.append(&mut warnings);
    diagnostics
}
