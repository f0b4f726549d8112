//! Checks that a chuchu program has one meaning: in the interpreter, at every level, in every vector variant and on ARM.
//!
//! `docs/reliability.md` says how to use it.

mod bindings;
mod compile;
mod enumerate;
mod execute;
mod generate;
mod hunt;
mod idioms;
mod program;
mod shrink;
mod types;
mod webassembly;

pub use bindings::compare_bindings;
pub use enumerate::{SHAPES, TERMS, enumerate, enumerate_terms};
pub use execute::{Build, Executed, Mode, Module, Run};
pub use generate::generate;
pub use hunt::{Finding, INPUT_COUNT, Tally, hunt, source, without_position};
pub use idioms::{idiom, idiom_names};
pub use program::{Family, Program};
pub use shrink::shrink;
pub use types::Scalar;
