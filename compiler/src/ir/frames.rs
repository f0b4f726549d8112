//! What both back ends know of calls: how parameters are passed, and how the stack is kept small.

use std::collections::BTreeSet;

use super::*;

/// How many copies of its value an `extern` function and its binding hold in a debug build.
const RETURNED_COPIES: u64 = 3;
/// The bytes of large locals along any chain of calls, so that they fit a small thread.
const CHAIN_BUDGET: u64 = chuchu_runtime::abi::SPARE_FRAMES as u64;
const FRAME_BUDGET: u64 = 12 << 10;
const RECURSIVE_FRAME_BUDGET: u64 = 2 << 10;
/// A local of up to this many bytes is never worth an allocation.
const SMALL: u64 = 64;

/// How a parameter is passed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Passing {
    Scalar(Scalar),
    /// An address, a length and an owner.
    Buffer,
    /// An address and a length.
    Elements,
    Address,
}

impl Passing {
    pub(crate) fn of(parameter: &Local) -> Self {
        match (&parameter.ty, parameter.role) {
            (Type::Array(_, None), Role::Inout) => Self::Elements,
            (_, Role::Inout) => Self::Address,
            (Type::Scalar(scalar), _) => Self::Scalar(*scalar),
            (ty, _) if ty.is_buffer() => Self::Buffer,
            _ => Self::Address,
        }
    }

    /// To or from Rust, where everything is only lent.
    pub(crate) fn foreign(self) -> Self {
        if self == Self::Buffer { Self::Elements } else { self }
    }
}

/// For each function, the locals that go on the heap: the largest, until the rest fit.
pub(crate) fn choose_boxes(
    program: &Program,
    graph: &CallGraph,
    size_of: impl Fn(&Type) -> u64,
) -> Vec<BTreeSet<LocalId>> {
    let mut boxed = vec![BTreeSet::new(); program.functions.len()];
    graph.accumulate(|id, below| {
        let function = program.function(id);
        let mut locals = Vec::new();
        walk(function.body.as_deref().unwrap_or_default(), &mut |statement| {
            if let Statement::Own(local) = statement {
                locals.push((size_of(&function.local(*local).ty), *local));
            }
        });
        locals.sort();
        let budget = if graph.is_recursive(id) { RECURSIVE_FRAME_BUDGET } else { FRAME_BUDGET };
        let mut used = below;
        for (size, local) in locals.into_iter().filter(|(size, _)| *size > SMALL) {
            if used + size <= CHAIN_BUDGET.min(below + budget) {
                used += size;
            } else {
                boxed[id.0 as usize].insert(local);
            }
        }
        used
    });
    boxed
}

impl CallGraph {
    /// For each function, whether a call of it can come back to itself. An `extern` function can call an export in turn.
    pub(crate) fn may_recurse(&self, program: &Program) -> Vec<bool> {
        self.reaches(|id| {
            let function = program.function(id);
            self.is_recursive(id) || function.body.is_none() && function.origin == Origin::User
        })
    }

    /// For each function, the stack that the Rust functions below a recursion of it take for the values that they return.
    pub(crate) fn extern_frames(&self, program: &Program, size_of: impl Fn(&Type) -> u64) -> Vec<u64> {
        let returned = self.accumulate(|id, below| {
            let function = program.function(id);
            let is_extern = function.body.is_none() && function.returns != Type::Nothing;
            below.max(if is_extern { RETURNED_COPIES * size_of(&function.returns) } else { 0 })
        });
        self.accumulate(|id, below| if self.is_recursive(id) { returned[id.0 as usize] } else { below })
    }
}
