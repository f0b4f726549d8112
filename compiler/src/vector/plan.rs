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
    /// A plan with fewer lanes, for a loop that is too short for a block of this one.
    pub narrow: Option<Box<Plan>>,
    pub values: Vec<ValueType>,
    pub variables: Vec<Variable>,
    /// The type and the length of each buffer that a block has for itself.
    pub buffers: Vec<(Scalar, u32)>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ValueType {
    pub scalar: Scalar,
    /// None for a scalar. A vector has the schedule's lanes, unless it is a table or holds sums of neighbours.
    pub lanes: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Variable {
    pub ty: ValueType,
    /// Whether it passes from one vector to the next. Any other belongs to an inner loop.
    pub is_accumulator: bool,
    /// If `commit` only combines it with values by this operation. A back end may then keep several, and merge them.
    pub merge: Option<Op>,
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
    /// Writes each active lane by itself.
    Scatter(Place, Operand),
    /// From the element `at` on, writes the values of each lane of the mask in turn. It may write anything in as many
    /// more elements as the other lanes would have taken.
    Pack {
        buffer: Buffer,
        at: Operand,
        mask: Operand,
        values: Vec<Operand>,
    },
    /// Makes this many spare elements a part of their array.
    Extend(Place, Operand),
    /// Copies this many elements from one of the block's buffers to a place and the elements after it.
    Flush(usize, Place, Operand),
    /// Writes a scalar.
    Write(Place, Operand),
    Assign(LocalId, Operand),
    Loop(Loop),
}

/// Where a filter collects its elements. Nothing reads it before `finish`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Buffer {
    /// The room beyond an array's elements.
    Spare(Place),
    Own(usize),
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
    /// The lanes of these numbers, among those of one vector and then of another.
    Shuffle(Operand, Operand, Vec<u32>),
    /// A float plus each lane in turn.
    AddInOrder(Operand, Operand),
    /// In each lane, that lane combined with all before it. Neither this nor `Reduce` takes floats.
    Scan(Op, Operand),
    Reduce(Op, Operand),
    /// The least or the greatest of floats, with either sign if it is zero. If one is NaN, all are.
    Best(Op, Operand),
    /// A `u64` with a bit for each lane. Lane 0 has the lowest of those, unless they are reversed.
    Bits {
        mask: Operand,
        is_reversed: bool,
    },
    /// These three add neighbours, into fewer and wider lanes: the lanes themselves, the magnitudes of their differences,
    /// and their products. A scalar result adds them all. A sum of products in 32 bits wraps around, and any other fits.
    Pairs(Operand),
    Distances(Operand, Operand),
    Dot(Operand, Operand),
    /// `(a * b + 0x4000) >> 15` of two `i16`s. It has any value where that does not fit.
    RoundedProduct(Operand, Operand),
    /// The lane of a vector that has this number.
    Lane(Operand, Operand),
    /// Lane 0 is at the place, which is at this offset in the window. An inactive lane has any value.
    Load(Window, Place, u32),
    /// Reads each lane by itself. One whose own index is out of bounds has any value, but the array may not be empty.
    Gather(Place),
    /// The first elements of an array, as many as its type has lanes. Those that the array lacks have any value.
    Table(Place),
    Constants(Vec<Number>),
    /// For each lane of an index, which is a `u8`, that lane of a table. It has any value if there is no such lane.
    Permute(Operand, Operand),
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
    /// The array has, or can be given, a buffer of its own with this many spare elements.
    Reserve(Place, Operand),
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
    /// The checksum, or the cursor, of this number.
    Checksum(usize),
    Room(usize),
    /// The operands of a division, which is done in floats and must be exact there.
    Exactness(NodeId),
    /// The length of an inner loop, which must fit a word.
    InnerLength(NodeId),
    /// The array of this lookup, which may not be empty.
    Table(NodeId),
}

/// An inner loop. Its offset, an `int`, goes from 0 by `step` while its magnitude is less than `distance`.
#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub offset: ValueId,
    pub distance: Operand,
    pub step: i128,
    /// Whether only its first and its last iteration run.
    pub ends_only: bool,
    /// A value of the body. The loop also ends once that is false in every lane, or a flag is raised.
    pub goes_on: Option<Operand>,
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
    Index(Operand, Operand),
    /// An integer for each lane, in a gather.
    Lanes(Operand),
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
    /// Whether a load does best to take a lane's elements as one wider integer, since they are widened that far anyway.
    pub is_by_words: bool,
    /// It tells apart the windows that are loaded, if they have more than one access.
    pub number: usize,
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

impl ValueType {
    pub(crate) fn is_vector(self) -> bool {
        self.lanes.is_some()
    }
}

impl Operand {
    pub(crate) fn ty(self, values: &[ValueType]) -> ValueType {
        match self {
            Self::Constant(number) => ValueType { scalar: number.ty(), lanes: None },
            Self::Value(value) => values[value.0],
        }
    }

    pub(crate) fn number(self) -> Option<Number> {
        if let Self::Constant(number) = self { Some(number) } else { None }
    }
}

impl Place {
    pub(crate) fn indices(&self) -> impl Iterator<Item = Operand> {
        self.path.iter().flat_map(|step| match *step {
            Projection::Field(_) => Vec::new(),
            Projection::Index(index, stride) => vec![index, stride],
            Projection::Lanes(index) => vec![index],
        })
    }
}

impl Expr {
    pub(crate) fn operands(&self) -> Vec<Operand> {
        match self {
            Self::Op(_, operands) | Self::Try(_, operands) => operands.clone(),
            Self::Overflows(_, [a, b]) | Self::Slide(a, b) | Self::Lane(a, b) | Self::Permute(a, b) => vec![*a, *b],
            Self::Shuffle(a, b, _) | Self::AddInOrder(a, b) => vec![*a, *b],
            Self::Distances(a, b) | Self::Dot(a, b) | Self::RoundedProduct(a, b) => vec![*a, *b],
            Self::Splat(only) | Self::Scan(_, only) | Self::Reduce(_, only) | Self::Best(_, only) => vec![*only],
            Self::Bits { mask: only, .. } | Self::Pairs(only) => vec![*only],
            Self::Load(_, place, _) | Self::Read(place) | Self::Length(place) | Self::Address(place) => {
                place.indices().collect()
            }
            Self::Gather(place) | Self::Table(place) => place.indices().collect(),
            Self::Constants(_) | Self::Ramp(_) | Self::Local(_) | Self::Get(_) | Self::Input(_) => Vec::new(),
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
            Self::Write(place, value) | Self::Scatter(place, value) => place.indices().chain([*value]).collect(),
            Self::Guard(Test::Reserve(place, count), _) | Self::Extend(place, count) | Self::Flush(_, place, count) => {
                place.indices().chain([*count]).collect()
            }
            Self::Pack { at, mask, values, .. } => values.iter().chain([at, mask]).copied().collect(),
            Self::Loop(inner) => vec![inner.distance],
        }
    }

    pub(crate) fn subject(&self) -> Option<Subject> {
        match self {
            Self::Checked { subject, .. } | Self::Guard(_, subject) | Self::Flag { subject, .. } => Some(*subject),
            Self::Pack { .. } | Self::Extend(..) | Self::Flush(..) => None,
            Self::Let(..)
            | Self::Set(..)
            | Self::Store(..)
            | Self::Scatter(..)
            | Self::Write(..)
            | Self::Assign(..)
            | Self::Loop(_) => None,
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
