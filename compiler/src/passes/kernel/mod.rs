//! Plans how a `for` loop can run many rounds at once, with its checks taken out of the way.
//!
//! A *kernel* is one round of the loop as a graph with no branches. It never reports a failure. It runs a *block* of
//! rounds only if guards pass on the block's first and last round, and each *chunk* of that block (a vector's worth)
//! stores nothing until its own tests have passed. Whatever it declines is left to the plain loop, from the first round
//! not done, so the failure found is the plain loop's.

mod bounds;
mod build;
mod carried;
mod graph;
mod handed;
mod inner;
mod lanes;
mod memory;
mod overlap;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use self::carried::identity;
use self::handed::Handed;
pub(crate) use self::lanes::{divisor_for_floats, lane, work_type};
use super::interval::Interval;
use crate::ir::{self, For, LocalId, Statement};
use crate::model::{Comparison, Number, Op, Scalar, Type, Value};

/// The most rounds in a block of a kernel that sums, so that the sum has a useful bound.
pub(crate) const SUM_BLOCK: i128 = 4096;
/// The most rounds in any other block.
const BLOCK: i128 = 1 << 24;
/// The largest [`Kernel::code_size`]. LLVM compiles each operation twice for every processor, on several registers.
const MOST_CODE: usize = 128;
/// How often a loop is built again with what the last try has shown.
const MOST_TRIES: usize = 12;

#[derive(Debug)]
pub(crate) struct Kernel {
    pub nodes: Vec<Node>,
    pub body: Vec<Item>,
    /// The loop counter's step.
    pub step: i128,
    pub block: i128,
    pub stores: Vec<(Location, NodeId)>,
    pub reductions: Vec<Reduction>,
    /// The locals that are read after the loop, or by the next round, with what a round leaves in them.
    pub finals: Vec<(LocalId, NodeId)>,
    pub overlaps: Vec<Overlap>,
    /// Whether running a round twice does no harm.
    pub is_repeatable: bool,
    /// Whether it is a `lane_sum`, whose vectors are the accumulators.
    pub is_cyclic: bool,
    /// Whether the loop may be left long before its last round, as a search is.
    pub ends_early: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct NodeId(pub usize);

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub ty: Scalar,
    pub shape: Shape,
    /// For an integer: a sum of multiples of other nodes that it equals.
    pub form: graph::Form,
    /// Where it is used, it is within this.
    pub range: Interval,
    /// What is assumed of it, and so must be tested.
    pub bound: Option<Interval>,
    /// Whether its operation has a check that has not been proved away.
    pub is_checked: bool,
    pub is_live: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Constant(Number),
    /// A local's value at the start of the block.
    Outer(LocalId),
    /// The rounds since the start of the block.
    Round,
    Op(Op, Vec<NodeId>),
    Length(Location),
    /// What memory held before the chunk.
    Load(Location),
    /// Given its value by an [`Inner`] loop.
    Looped,
    /// What `value` was a round earlier, and `start` in a block's first round.
    Previous {
        start: NodeId,
        value: NodeId,
    },
    /// `start` plus the `step` of each earlier round of the block, wrapping round.
    Running {
        start: NodeId,
        step: NodeId,
    },
}

/// How a value changes from one round to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// By this much. What is tested at both ends of a block then holds throughout.
    Strided(i128),
    /// By a steady amount that is known only at run time.
    Affine,
    Varying,
}

pub(crate) const UNIFORM: Shape = Shape::Strided(0);

/// A place. At most one index is not uniform, and that one is strided.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Location {
    pub root: Root,
    pub path: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Root {
    Local(LocalId),
    Constant(Type, Value),
    /// A small value that lives within a round, and never reaches memory.
    Scratch(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Field(usize),
    Index(NodeId),
    /// The accumulator of a `lane_sum` that belongs to the round.
    Lane,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Item {
    Node(NodeId),
    /// Tested on a block's first and last round. Neither side is varying.
    Guard(Comparison, NodeId, NodeId),
    /// A guard that an index is from zero up to a length.
    InBounds(NodeId, NodeId),
    /// Tested once a block.
    Unshared(Location),
    /// The check of a varying operation, in the lanes where the mask is true.
    Check(NodeId, Option<NodeId>),
    /// The chunk is declined if this is true in any lane.
    Decline(NodeId),
    Inner(Box<Inner>),
}

/// A loop within a round, whose length is uniform.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Inner {
    /// How far its counter has come, as an `int`.
    pub offset: NodeId,
    pub step: i128,
    /// It runs while the offset's magnitude is less than this.
    pub distance: NodeId,
    pub carried: Vec<Carried>,
    pub body: Vec<Item>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Carried {
    pub start: NodeId,
    pub current: NodeId,
    pub next: NodeId,
    pub result: NodeId,
}

/// A value to which every round contributes, in an order that does not matter unless it overflows.
#[derive(Debug)]
pub(crate) struct Reduction {
    /// An [`Kind::Outer`] or a uniform [`Kind::Load`].
    pub total: NodeId,
    /// `WrappingAdd` stands for any sum.
    pub op: Op,
    pub contribution: NodeId,
    /// What checked operations add (1) or subtract (-1) in a round.
    pub terms: Vec<(NodeId, i128)>,
}

/// Two accesses that may touch the same memory in one block, which is tested by their addresses.
#[derive(Debug)]
pub(crate) struct Overlap {
    pub store: Location,
    pub other: Location,
    pub order: Order,
}

/// What the other access of an [`Overlap`] is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Order {
    EarlierLoad,
    LaterLoad,
    Store,
}

/// Why a loop has no kernel, in words for its author.
pub(crate) type Refusal = &'static str;

/// Plans the loops of one function.
pub(crate) struct Planner<'a> {
    program: &'a ir::Program,
    function: &'a ir::Function,
    /// How often each local is read.
    reads: BTreeMap<LocalId, u32>,
    /// The views that may look into the target of their array expression.
    detached: BTreeSet<LocalId>,
}

/// What earlier tries at a loop have shown.
#[derive(Default)]
struct Hints {
    /// Assume that an index is not clamped or wrapped round, as it is only near the edges.
    away_from_edges: bool,
    keeps_loops: bool,
    /// The locals that grow by a constant in every round.
    inductions: Vec<(LocalId, i128)>,
    /// The locals that are assigned seldom, as a running maximum is. The plain loop does those rounds.
    seldom: BTreeSet<LocalId>,
    /// The locals that differ from lane to lane when a round starts.
    handed: BTreeMap<LocalId, Handed>,
}

impl Hints {
    fn locals(&self) -> usize {
        self.inductions.len() + self.seldom.len() + self.handed.len()
    }
}

const SCATTERED: Refusal = "an index does not advance by a constant from round to round";
const INNER_STORE: Refusal = "an inner loop writes to many elements";
const TOO_LARGE: Refusal = "its body is too large";
const RETRY: Refusal = "a value is worked out from what it was a round earlier";

impl<'a> Planner<'a> {
    pub(crate) fn new(program: &'a ir::Program, function: &'a ir::Function) -> Self {
        let body = function.body.as_deref().unwrap_or_default();
        let mut detached = BTreeSet::new();
        ir::walk(body, &mut |statement| {
            if let Statement::Detach { view, .. } = statement {
                detached.insert(*view);
            }
        });
        Self { program, function, reads: ir::reads(body), detached }
    }

    pub(crate) fn function(&self) -> &'a ir::Function {
        self.function
    }

    /// The locals whose values matter where one round ends: the next round, or what follows the loop, may read them.
    /// That includes the branches which a kernel leaves to the plain loop.
    fn live_between_rounds(&self, counted: &For) -> BTreeSet<LocalId> {
        let inside = ir::reads(&counted.body);
        let is_read_outside = |local: &LocalId| self.reads.get(local) > inside.get(local);
        let mut live = ir::exposed_reads(&counted.body);
        live.extend(ir::assigned(&counted.body).into_iter().filter(is_read_outside));
        live
    }

    /// The checks of the `settled` statements are taken to have been made.
    pub(crate) fn plan(&self, counted: &For, settled: &[&Statement]) -> Result<Kernel, Refusal> {
        let mut hints = Hints::default();
        for _ in 0..MOST_TRIES {
            let known = hints.locals();
            match build::run(self, counted, settled, &hints)
                .and_then(|round| carried::finish(self, counted, round, &mut hints))
            {
                Ok(kernel) if kernel.code_size() > MOST_CODE && !hints.keeps_loops => hints.keeps_loops = true,
                Ok(kernel) if kernel.code_size() > MOST_CODE => return Err(TOO_LARGE),
                Ok(mut kernel) => {
                    bounds::choose(&mut kernel, counted.counter);
                    return handed::confirm(kernel, &hints);
                }
                Err(SCATTERED) if !hints.away_from_edges => hints.away_from_edges = true,
                Err(TOO_LARGE) if !hints.keeps_loops => hints.keeps_loops = true,
                Err(RETRY) if hints.locals() > known => {}
                Err(refusal) => return Err(refusal),
            }
        }
        Err(TOO_LARGE)
    }
}

impl std::ops::Index<NodeId> for Kernel {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl Location {
    pub(crate) fn indices(&self) -> impl Iterator<Item = NodeId> {
        self.path.iter().filter_map(|step| if let Step::Index(index) = step { Some(*index) } else { None })
    }

    /// The position in the path of the index that changes from round to round, with that index and its stride.
    pub(crate) fn moving(&self, nodes: &[Node]) -> Option<(usize, NodeId, i128)> {
        self.path.iter().enumerate().find_map(|(position, step)| match step {
            Step::Index(index) => match nodes[index.0].shape {
                Shape::Strided(stride) if stride != 0 => Some((position, *index, stride)),
                _ => None,
            },
            Step::Field(_) | Step::Lane => None,
        })
    }
}

impl Kind {
    pub(crate) fn operands(&self) -> Vec<NodeId> {
        match self {
            Self::Op(_, operands) => operands.clone(),
            Self::Length(location) | Self::Load(location) => location.indices().collect(),
            Self::Previous { start, value } | Self::Running { start, step: value } => vec![*start, *value],
            Self::Constant(_) | Self::Outer(_) | Self::Round | Self::Looped => Vec::new(),
        }
    }
}

/// Visits every item, each inner loop before its body.
pub(crate) fn each_item<'a>(items: &'a [Item], visit: &mut dyn FnMut(&'a Item)) {
    for item in items {
        visit(item);
        if let Item::Inner(inner) = item {
            each_item(&inner.body, visit);
        }
    }
}
