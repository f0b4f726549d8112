//! Transformations of the IR. None changes what a program prints, or which failure it reports.

mod carry;
mod copy;
mod counted;
mod dead;
mod digits;
mod distances;
pub(crate) mod fold;
mod fuse;
mod handover;
pub(crate) mod interval;
mod last_use;
mod ownership;
mod polynomial;
pub(crate) mod ranges;
mod reorder;
mod small;
mod strip;
mod tail;
mod unshare;
mod unswitch;
mod verify;

use crate::ir::{Block, Function, Program};
use crate::model::Record;

/// How hard to optimise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptLevel {
    O0,
    O1,
    #[default]
    O2,
    O3,
    /// Cargo's `"s"` and `"z"`.
    Size,
}

impl OptLevel {
    /// The value of rustc's `-Copt-level`.
    #[doc(hidden)]
    pub fn as_rustc(self) -> &'static str {
        match self {
            Self::O0 => "0",
            Self::O1 => "1",
            Self::O2 => "2",
            Self::O3 => "3",
            Self::Size => "s",
        }
    }

    /// Whether speed is worth more code: vector loops, their variants and aligned loops.
    #[doc(hidden)]
    pub fn is_tuned(self) -> bool {
        matches!(self, Self::O2 | Self::O3)
    }
}

/// Prepares a program for code generation, which needs it at every level.
pub fn optimize(program: &mut Program, level: OptLevel) {
    each_function(program, fuse::run);
    each_function(program, |function, body, _| tail::run(function, body));
    if level != OptLevel::O0 {
        each_function(program, |function, body, _| {
            while fold::run(function, body) | dead::run(function, body) {}
            while small::run(function, body) {
                while fold::run(function, body) | dead::run(function, body) {}
            }
            counted::run(function, body);
            if level.is_tuned() {
                unswitch::run(function, body);
                distances::run(function, body);
            }
            while ranges::run(function, body) | fold::run(function, body) | dead::run(function, body) {}
            digits::run(function, body);
            if level.is_tuned() {
                strip::run(function, body);
            }
        });
        each_function(program, |function, body, records| unshare::run(function, body, records));
    }
    if level.is_tuned() {
        each_function(program, |function, body, _| {
            reorder::run(function, body);
            carry::run(function, body);
        });
    }
    ownership::run(program);
}

fn each_function(program: &mut Program, pass: impl Fn(&mut Function, &mut Block, &[Record])) {
    for function in &mut program.functions {
        if let Some(mut body) = function.body.take() {
            pass(function, &mut body, &program.records);
            function.body = Some(body);
        }
    }
    // Build scripts run with debug assertions on, so only the project's own tests pay for this.
    if cfg!(feature = "interpret") {
        debug_assert_eq!(verify::run(program), Ok(()));
    }
}
