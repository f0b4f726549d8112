//! A plan: the vector code for one loop on one processor, as typed SSA that names nothing of any back end.
//!
//! A back end runs the loop in *blocks* of iterations. For each block it runs the plan's parts in this order:
//!
//! | Part | Runs | May |
//! |---|---|---|
//! | `first` | once | guard the block's first iteration. If a guard fails, the plain loop runs |
//! | `last` | once | guard its last iteration. If a guard fails, a shorter block is tried |
//! | `setup` | once | start the accumulators |
//! | `compute` | for each vector | load, compute, and raise flags. A flag ends the block before this vector |
//! | `commit` | if no flag is raised | store, and update the accumulators |
//! | `finish` | if any iteration is done | assign the locals that the plain loop goes on with |
//!
//! A value is visible in the rest of its part, and in later parts. Those of `compute` and `commit` last for one vector.

use std::sync::Arc;

use super::kernel::{Kernel, NodeId, Root};
use super::refusal::Refusal;
use super::schedule::Schedule;
use crate::ir::LocalId;
use crate::model::{Comparison, Number, Op, Scalar};
use crate::passes::interval::Interval;

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    /// What the plan was made from. Only the verifier and remarks look at it.
    pub kernel: Arc<Kernel>,
    pub schedule: Schedule,
    /// Why it has only one lane, if it has.
    pub obstacle: Option<Refusal>,
    pub values: Vec<ValueType>,
    pub variables: Vec<Variable>,
    pub first: Block,
    pub last: Block,
    pub setup: Block,
    pub compute: Block,
    pub commit: Block,
    pub finish: Block,
}

pub(crate) type Block = Vec<Step>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ValueId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VariableId(pub usize);

/// A scalar, or a vector with a lane for each of the schedule's lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ValueType {
    pub scalar: Scalar,
    pub is_vector: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Variable {
    pub ty: ValueType,
    /// Whether it passes from one vector to the next. Any other belongs to an inner loop.
    pub is_accumulator: bool,
}

/// Where a vector is needed, a scalar stands for itself in every lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Constant(Number),
    Value(ValueId),
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Let(ValueId, Expr),
    /// A guard that an operation on scalars does not fail, with its result.
    Checked {
        to: ValueId,
        op: Op,
        operands: Vec<Operand>,
        subject: Subject,
    },
    Guard(Test, Subject),
    /// Raises the flag if an active lane is true or, with `bits`, has any of those bits set.
    Flag {
        lanes: Operand,
        bits: Option<Operand>,
        subject: Subject,
    },
    Set(VariableId, Operand),
    /// Writes the active lanes of each value to its place. They are in the order of the window's offsets.
    Store(Window, Vec<(Place, Operand)>),
    /// Writes a scalar.
    Write(Place, Operand),
    Assign(LocalId, Operand),
    Loop(Loop),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Expr {
    /// An operation, lane by lane, that does not fail in any lane.
    Op(Op, Vec<Operand>),
    /// An operation that gives any value in a lane where it fails. It is never an integer division, which would trap.
    Try(Op, Vec<Operand>),
    /// Whether an addition or a subtraction overflows. Only a plan with one lane has it.
    Overflows(Op, [Operand; 2]),
    Splat(Operand),
    /// This multiple of each lane's number, wrapping around.
    Ramp(Number),
    /// The last lane of one vector, and then all but the last of another.
    Slide(Operand, Operand),
    /// In each lane, the sum of that lane and all before it, wrapping around.
    Scan(Operand),
    Reduce(Op, Operand),
    /// The lane of a vector that has this number.
    Lane(Operand, Operand),
    /// Lane 0 is at the place, which is at this offset in the window. An inactive lane has any value.
    Load(Window, Place, u32),
    /// Reads a scalar.
    Read(Place),
    Length(Place),
    /// As a word, for comparing with another in the same local.
    Address(Place),
    Local(LocalId),
    Get(VariableId),
    Input(Input),
}

/// What the back end's driver provides. The counts are words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    /// The iterations in the block, from `last` on.
    Count,
    /// The iteration of lane 0, counted from the block's start, in `compute` and `commit`.
    Position,
    /// Which lanes count, in `compute` and `commit`. Only a block's last vector can have inactive ones.
    Active,
    /// The iterations that were done, in `finish`.
    Done,
}

#[derive(Clone, Debug)]
pub(crate) enum Test {
    Compare(Comparison, Operand, Operand),
    /// `0 <= index < length`, for two `int`s.
    Index(Operand, Operand),
    Within(Operand, Interval),
    IsTrue(Operand),
    /// The array has a buffer of its own.
    Unshared(Place),
}

/// What a guard or a flag is there for, in terms of the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    /// The check of an operation, in the lanes of a mask.
    Check(NodeId, Option<NodeId>),
    /// The bound that is assumed of a node.
    Bound(NodeId),
    /// A condition on which the plain loop takes over.
    Fallback(NodeId),
    Comparison(Comparison, NodeId, NodeId),
    Index(NodeId, NodeId),
    Unshared,
    /// The overlap, or the reduction, of this number.
    Overlap(usize),
    Headroom(usize),
    Term(usize, NodeId),
    /// The operands of a division, which is done in floats and must be exact there.
    Exactness(NodeId),
    /// The length of an inner loop, which must fit a word.
    InnerLength(NodeId),
}

/// An inner loop. Its offset, an `int`, goes from 0 by `step` while its magnitude is less than `distance`.
#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub offset: ValueId,
    pub distance: Operand,
    pub step: i128,
    /// Whether only its first and its last iteration run.
    pub ends_only: bool,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub root: Root,
    pub path: Vec<Projection>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Projection {
    Field(usize),
    /// An `int`, and how much it grows from one lane to the next.
    Index(Operand, i128),
}

/// Memory that is loaded or stored as a whole, in units of one scalar. Interleaved accesses, such as the channels of a
/// pixel, share one. It reaches from the least to the greatest element that any of them uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Window {
    pub scalar: Scalar,
    /// From one lane to the next.
    pub stride: i128,
    /// Of each access from the first. They ascend, and are less than the stride's magnitude.
    pub offsets: Vec<u32>,
}

impl Plan {
    pub(crate) fn parts(&self) -> [(&'static str, &Block); 6] {
        let Self { first, last, setup, compute, commit, finish, .. } = self;
        [
            ("first", first),
            ("last", last),
            ("setup", setup),
            ("compute", compute),
            ("commit", commit),
            ("finish", finish),
        ]
    }

    pub(crate) fn type_of(&self, operand: Operand) -> ValueType {
        operand.ty(&self.values)
    }
}

impl Operand {
    pub(crate) fn ty(self, values: &[ValueType]) -> ValueType {
        match self {
            Self::Constant(number) => ValueType { scalar: number.ty(), is_vector: false },
            Self::Value(value) => values[value.0],
        }
    }

    pub(crate) fn number(self) -> Option<Number> {
        if let Self::Constant(number) = self { Some(number) } else { None }
    }
}

impl Place {
    pub(crate) fn indices(&self) -> impl Iterator<Item = Operand> {
        self.path.iter().filter_map(|step| if let Projection::Index(index, _) = step { Some(*index) } else { None })
    }
}

impl Expr {
    pub(crate) fn operands(&self) -> Vec<Operand> {
        match self {
            Self::Op(_, operands) | Self::Try(_, operands) => operands.clone(),
            Self::Overflows(_, [a, b]) | Self::Slide(a, b) | Self::Lane(a, b) => vec![*a, *b],
            Self::Splat(only) | Self::Scan(only) | Self::Reduce(_, only) => vec![*only],
            Self::Load(_, place, _) | Self::Read(place) | Self::Length(place) | Self::Address(place) => {
                place.indices().collect()
            }
            Self::Ramp(_) | Self::Local(_) | Self::Get(_) | Self::Input(_) => Vec::new(),
        }
    }
}

impl Step {
    /// What it reads itself, outside a loop's body.
    pub(crate) fn operands(&self) -> Vec<Operand> {
        match self {
            Self::Let(_, expr) => expr.operands(),
            Self::Checked { operands, .. } => operands.clone(),
            Self::Guard(Test::Compare(_, a, b) | Test::Index(a, b), _) => vec![*a, *b],
            Self::Guard(Test::Within(only, _) | Test::IsTrue(only), _) | Self::Set(_, only) | Self::Assign(_, only) => {
                vec![*only]
            }
            Self::Guard(Test::Unshared(place), _) => place.indices().collect(),
            Self::Flag { lanes, bits, .. } => bits.iter().copied().chain([*lanes]).collect(),
            Self::Store(_, stored) => {
                stored.iter().flat_map(|(place, value)| place.indices().chain([*value])).collect()
            }
            Self::Write(place, value) => place.indices().chain([*value]).collect(),
            Self::Loop(inner) => vec![inner.distance],
        }
    }

    pub(crate) fn subject(&self) -> Option<Subject> {
        match self {
            Self::Checked { subject, .. } | Self::Guard(_, subject) | Self::Flag { subject, .. } => Some(*subject),
            Self::Let(..) | Self::Set(..) | Self::Store(..) | Self::Write(..) | Self::Assign(..) | Self::Loop(_) => {
                None
            }
        }
    }
}

/// Visits every step, each loop before its body.
pub(crate) fn each_step<'a>(block: &'a [Step], visit: &mut dyn FnMut(&'a Step)) {
    for step in block {
        visit(step);
        if let Step::Loop(inner) = step {
            each_step(&inner.body, visit);
        }
    }
}
