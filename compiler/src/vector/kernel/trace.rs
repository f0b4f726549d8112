//! The record of what became of each statement of a loop, from which the verifier finds what a plan must test.

use super::{Location, NodeId};
use crate::ir::Statement;
use crate::model::{Comparison, Op};

/// Names one statement of a program that no longer changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct StatementId(usize);

impl StatementId {
    pub(crate) fn of(statement: &Statement) -> Self {
        Self(std::ptr::from_ref(statement).addr())
    }
}

/// The events in the order of the statements. One that is unrolled or inlined has events for each of its copies.
pub(crate) type Trace = Vec<(StatementId, Event)>;

#[derive(Clone, Debug)]
pub(crate) enum Event {
    /// The statement is in the graph, for the lanes of this mask. None stands for all lanes.
    Ran(Option<NodeId>),
    /// No lane comes to it: it follows a jump, or its condition is a constant.
    Unreached,
    /// The lanes that come to it are left to the plain loop, by this condition.
    Fallback(NodeId),
    /// It has an operation with a check.
    Operation {
        op: Op,
        operands: Vec<NodeId>,
        result: NodeId,
    },
    /// It needs a comparison to hold.
    Requires(Comparison, NodeId, NodeId, Requirement),
    /// It needs an index to be from zero up to a length, which is guarded.
    InBounds(NodeId, NodeId),
    /// It selects an element by `index`. In the whole array that is element `absolute`, which differs in a slice.
    Element {
        index: NodeId,
        absolute: NodeId,
    },
    Writes(Location),
    Grows(Location),
}

/// How a comparison is made sure of.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Requirement {
    Constant,
    Guard,
    /// By a fallback on this condition.
    Fallback(NodeId),
}
