//! Describes one iteration of a `for` loop as a *kernel*: a graph of operations with no branches.
//!
//! A kernel knows no processor. It says what an iteration computes, which variables pass to the next iteration and
//! how, and what must be tested for the iteration to be safe. Branches that leave the loop are not in the graph: their
//! conditions are *fallbacks*, on which the plain loop takes over.

mod blend;
mod branch;
mod build;
mod carried;
mod checksum;
mod choice;
mod cost;
mod cursor;
mod facts;
mod forward;
mod graph;
mod inner;
mod lane_type;
mod masked;
mod memory;
mod overlap;
mod packing;
mod period;
mod recurrence;
mod reduction;
mod trace;
mod update;

use std::collections::{BTreeMap, BTreeSet};

pub(super) use self::checksum::{Accumulated, Checksum, Reduce};
pub(super) use self::choice::Choice;
pub(super) use self::cost::{DIVERGENCE, INNER_ITERATIONS, narrow_bits};
pub(super) use self::cursor::Cursor;
pub(super) use self::forward::Forward;
pub(super) use self::lane_type::{divisor_for_floats, lane_type, narrow_side, narrowest};
pub(super) use self::packing::Packing;
use self::recurrence::Recurrence;
pub(crate) use self::reduction::identity;
pub(super) use self::trace::{Event, Requirement, StatementId, Trace};
use super::refusal::{Cause, Refusal};
use crate::ir::{self, For, LocalId, Statement};
use crate::model::{Comparison, Number, Op, Scalar, Type, Value};
use crate::passes::interval::Interval;
use crate::source::Span;

/// The most iterations in a block of a kernel that sums, so that the sum has a useful bound.
const SUM_BLOCK: i128 = 4096;
/// The most iterations in any other block.
const BLOCK: i128 = 1 << 24;
/// The most bytes that a block keeps for its cursors, which are on the stack until it ends.
const KEPT_BYTES: i128 = 4096;
/// The largest [`Kernel::code_size`]. LLVM compiles each operation twice for every processor, on several registers.
const MOST_CODE: usize = 320;
/// How often a loop is built again with what the last attempt has shown.
const MOST_ATTEMPTS: usize = 16;

#[derive(Clone, Debug)]
pub(crate) struct Kernel {
    pub nodes: Vec<Node>,
    pub body: Vec<Item>,
    /// Of the loop's counter, over one iteration of the kernel.
    pub step: i128,
    /// How many of the loop's iterations that is.
    pub group: i128,
    /// The most iterations that one set of guards may cover.
    pub block: i128,
    pub stores: Vec<(Location, NodeId)>,
    pub reductions: Vec<Reduction>,
    pub cursors: Vec<Cursor>,
    pub checksums: Vec<Checksum>,
    pub choices: Vec<Choice>,
    pub forward: Option<Forward>,
    /// The other locals that are live between iterations, with what an iteration leaves in them.
    pub finals: Vec<(LocalId, NodeId)>,
    pub overlaps: Vec<Overlap>,
    /// Whether running an iteration twice does no harm.
    pub is_repeatable: bool,
    /// Whether it is a `lane_sum`, whose 16 accumulators are the lanes.
    pub is_lane_sum: bool,
    /// Whether the loop may be left long before its last iteration, as a search is.
    pub ends_early: bool,
    /// No operation is narrowed below this. In a masked loop it is the width of the mask, which costs more to convert than
    /// narrower lanes would save.
    pub least_bits: u32,
    pub trace: Trace,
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
    /// The expression that first needed it.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Constant(Number),
    /// A local's value at the start of the block.
    Outer(LocalId),
    /// The iterations since the start of the block.
    Iteration,
    Op(Op, Vec<NodeId>),
    Length(Location),
    /// What memory held before this vector of iterations.
    Load(Location),
    /// A load by an index that is not strided, from an array that the loop does not write.
    Lookup(Location),
    /// Given its value by an [`Inner`] loop.
    Looped,
    /// What `value` was an iteration earlier, and `start` in a block's first iteration.
    Previous {
        start: NodeId,
        value: NodeId,
    },
    /// `start` combined with the `step` of each earlier iteration of the block, by the operation of a reduction.
    Running {
        op: Op,
        start: NodeId,
        step: NodeId,
    },
}

/// How a value changes from one iteration to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// By this much. What is tested at both ends of a block then holds throughout.
    Strided(i128),
    /// By a steady amount that is known only at run time.
    Affine,
    Varying,
}

/// The shape of a loop invariant.
pub(crate) const UNIFORM: Shape = Shape::Strided(0);

/// A place. At most one index is not uniform.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Location {
    pub root: Root,
    pub path: Vec<Selector>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Root {
    Local(LocalId),
    Constant(Type, Value),
    /// A small value that lives within an iteration, and never reaches memory.
    Scratch(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Selector {
    Field(usize),
    Index(NodeId),
    /// The accumulator of a `lane_sum` that belongs to the iteration.
    Lane,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Item {
    Node(NodeId),
    /// Tested on a block's first and last iteration. Neither side is varying.
    Guard(Comparison, NodeId, NodeId),
    /// A guard that an index is from zero up to a length.
    InBounds(NodeId, NodeId),
    /// A guard that an array has a buffer of its own.
    Unshared(Location),
    /// The check of a varying operation, in the lanes where the mask is true.
    Check(NodeId, Option<NodeId>),
    /// The plain loop takes over if this is true in any lane.
    Fallback(NodeId),
    Inner(Box<Inner>),
}

/// A loop within an iteration.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Inner {
    /// How far its counter has come, as an `int`.
    pub offset: NodeId,
    pub step: i128,
    /// It runs while the offset's magnitude is less than this.
    pub distance: NodeId,
    pub carried: Vec<Carried>,
    pub body: Vec<Item>,
    /// Whether it also ends once its first variable is false in every lane.
    pub is_masked: bool,
}

impl Inner {
    /// The variable that says which lanes are still in the loop, if some can leave early.
    pub(crate) fn active(&self) -> Option<&Carried> {
        self.carried.first().filter(|_| self.is_masked)
    }
}

/// A variable of an inner loop: before it, at the start and the end of its body, and after it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Carried {
    pub start: NodeId,
    pub current: NodeId,
    pub next: NodeId,
    pub result: NodeId,
    /// Whether it only keeps a value with which a lane has left the loop, which the body then does not read.
    pub is_latch: bool,
}

/// A total to which every iteration contributes, in an order that does not matter unless it overflows.
#[derive(Clone, Debug)]
pub(crate) struct Reduction {
    /// A [`Kind::Outer`] or a uniform [`Kind::Load`].
    pub total: NodeId,
    /// `WrappingAdd` stands for any sum of integers. `Add` is a sum of floats, whose order does matter.
    pub op: Op,
    pub contribution: NodeId,
    /// What checked operations add (1) or subtract (-1) in an iteration.
    pub terms: Vec<(NodeId, i128)>,
    pub packing: Option<Packing>,
}

/// Two accesses that may touch the same memory in one block, which is tested by their addresses.
#[derive(Clone, Debug)]
pub(crate) struct Overlap {
    pub store: Location,
    pub other: Location,
    pub order: Order,
    /// Whether the store is at a cursor, and so must stay behind the other access, which is a load.
    pub trails: bool,
    /// Of the other access.
    pub span: Span,
}

/// What the other access of an [`Overlap`] is, beside the store in the same iteration.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Order {
    EarlierLoad,
    LaterLoad,
    Store,
}

type Built<T = ()> = Result<T, Refusal>;

/// Makes the kernels of one function's loops.
pub(super) struct Kernels<'a> {
    program: &'a ir::Program,
    function: &'a ir::Function,
    /// How often each local is read.
    reads: BTreeMap<LocalId, u32>,
    /// The views that may look into the target of their array expression.
    detached: BTreeSet<LocalId>,
}

/// What earlier attempts at a loop have shown.
#[derive(Clone, Default, PartialEq)]
struct Hints {
    /// Assume that an index is not clamped or wrapped around, as it is only near the edges.
    away_from_edges: bool,
    /// Load lane by lane where an index depends on no data, but is not strided.
    gathers: bool,
    /// How many iterations the kernel stands for.
    group: i128,
    /// The iterations read what would otherwise be a checksum, or a choice.
    reads_checksums: bool,
    reads_choices: bool,
    /// Do not unroll short inner loops.
    keeps_loops: bool,
    /// The locals that grow by a constant in every iteration.
    inductions: BTreeMap<LocalId, i128>,
    /// The locals that are updated rarely, as a best so far is. The plain loop does those iterations.
    rare: BTreeSet<LocalId>,
    /// The locals whose values differ from lane to lane when an iteration starts.
    recurrences: BTreeMap<LocalId, Recurrence>,
}

impl<'a> Kernels<'a> {
    pub(super) fn new(program: &'a ir::Program, function: &'a ir::Function) -> Self {
        let body = function.body.as_deref().unwrap_or_default();
        let mut detached = BTreeSet::new();
        ir::walk(body, &mut |statement| {
            if let Statement::Detach { view, .. } = statement {
                detached.insert(*view);
            }
        });
        Self { program, function, reads: ir::reads(body), detached }
    }

    /// The locals whose values matter where one iteration ends: the next one, or what follows the loop, may read them.
    /// That includes the branches which a kernel leaves to the plain loop.
    fn live_between_iterations(&self, counted: &For) -> BTreeSet<LocalId> {
        let inside = ir::reads(&counted.body);
        let is_read_outside = |local: &LocalId| self.reads.get(local) > inside.get(local);
        let mut live = ir::exposed_reads(&counted.body);
        live.extend(ir::assigned(&counted.body).into_iter().filter(is_read_outside));
        live
    }

    /// The checks of the `hoisted` statements are taken to have been made before the loop.
    pub(super) fn of(&self, counted: &For, hoisted: &[&Statement]) -> Built<Kernel> {
        let mut hints = Hints { group: 1, ..Hints::default() };
        for _ in 0..MOST_ATTEMPTS {
            let before = hints.clone();
            let refusal = match self.attempt(counted, hoisted, &mut hints) {
                Ok(mut kernel) => {
                    facts::choose(&mut kernel, counted.counter);
                    kernel.even_lanes();
                    if kernel.checksums.iter().all(|checksum| checksum.is_sound(&kernel)) {
                        return recurrence::confirm(kernel, &hints);
                    }
                    hints.reads_checksums = true;
                    continue;
                }
                Err(refusal) => refusal,
            };
            if refusal.cause.is_about_an_index() && hints.group == before.group {
                (hints.gathers, hints.away_from_edges) = (hints.away_from_edges, true);
            }
            hints.keeps_loops |= refusal.cause == Cause::TooLarge;
            if hints == before {
                return Err(refusal);
            }
        }
        Err(Cause::TooLarge.at(counted.span))
    }

    fn attempt(&self, counted: &For, hoisted: &[&Statement], hints: &mut Hints) -> Built<Kernel> {
        let built = build::run(self, counted, hoisted, hints)?;
        let kernel = carried::finish(counted, built, hints)?;
        if kernel.code_size() > MOST_CODE { Err(Cause::TooLarge.at(counted.span)) } else { Ok(kernel) }
    }

    /// A variable as a remark names it.
    fn name(&self, local: LocalId) -> Option<String> {
        self.function.local(local).name.as_ref().map(|(name, _)| name.clone())
    }
}

impl std::ops::Index<NodeId> for Kernel {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl Kernel {
    pub(crate) fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }

    pub(crate) fn varying(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.is_live && node.shape == Shape::Varying)
    }

    /// Each load that differs from lane to lane and each store, with the type of its scalar and its expression.
    pub(crate) fn accesses(&self) -> Vec<(&Location, &Node)> {
        let loads = self.varying().filter_map(|node| Some((node.kind.source()?, node)));
        loads.chain(self.stores.iter().map(|(location, value)| (location, &self[*value]))).collect()
    }

    /// The values that go into stores, totals, cursors and choices.
    pub(crate) fn results(&self) -> impl Iterator<Item = &Node> {
        let stored = self.stores.iter().chain(self.cursors.iter().flat_map(Cursor::cells)).map(|&(_, value)| value);
        let offered = self.choices.iter().flat_map(|choice| &choice.offers).map(|&(_, offer)| offer);
        stored.chain(offered).chain(self.reductions.iter().map(|reduction| reduction.contribution)).map(|id| &self[id])
    }

    /// Whether a condition of the program's, such as that of a `break`, can send iterations to the plain loop.
    pub(crate) fn has_fallback(&self) -> bool {
        let mut found = false;
        each_item(&self.body, &mut |item| found |= matches!(item, Item::Fallback(it) if !self.is_never(*it)));
        found
    }

    /// Whether ranges show that a condition is false.
    pub(crate) fn is_never(&self, condition: NodeId) -> bool {
        self[condition].range.single() == Some(0)
    }

    /// Whether an iteration leaves nothing behind but counters, as in a search.
    pub(crate) fn only_tests(&self) -> bool {
        let counts = |&(_, value): &(LocalId, NodeId)| matches!(self[value].shape, Shape::Strided(_));
        self.is_repeatable && self.stores.is_empty() && !self.has_masked_loop() && self.finals.iter().all(counts)
    }

    /// Whether a vector can be computed before the one before it is committed, and one accumulator serves them both.
    pub(crate) fn unrolls(&self) -> bool {
        let recurs = self.varying().any(|node| matches!(node.kind, Kind::Previous { .. } | Kind::Running { .. }));
        let has_latency = self.reductions.iter().any(|reduction| self[reduction.total].ty.is_float())
            || self.choices.iter().any(|choice| choice.order.is_some());
        !recurs
            && self.forward.is_none()
            && self.cursors.is_empty()
            && !has_latency
            && !self.is_lane_sum
            && self.overlaps.is_empty()
    }

    /// Whether a plan with one lane can do it, and is likely to beat the plain loop.
    pub(crate) fn suits_one_lane(&self) -> bool {
        let needs_lanes = |node: &Node| matches!(node.kind, Kind::Running { .. } | Kind::Lookup(_));
        let packs = self.reductions.iter().any(|reduction| reduction.packing.is_some() || reduction.op == Op::Add);
        let is_plain =
            self.cursors.is_empty() && self.choices.is_empty() && !packs && self.forward.is_none() && self.group == 1;
        is_plain && !self.is_lane_sum && !self.has_inner_loop() && !self.varying().any(needs_lanes)
    }

    pub(crate) fn has_masked_loop(&self) -> bool {
        let mut found = false;
        each_item(&self.body, &mut |item| found |= matches!(item, Item::Inner(inner) if inner.is_masked));
        found
    }

    pub(crate) fn has_inner_loop(&self) -> bool {
        self.body.iter().any(|item| matches!(item, Item::Inner(_)))
    }
}

impl Location {
    pub(crate) fn indices(&self) -> impl Iterator<Item = NodeId> {
        self.path.iter().filter_map(|step| if let Selector::Index(index) = step { Some(*index) } else { None })
    }

    /// The position in the path of the index that changes from one iteration to the next, with that index and its stride.
    pub(crate) fn moving(&self, nodes: &[Node]) -> Option<(usize, NodeId, i128)> {
        self.path.iter().enumerate().find_map(|(position, step)| {
            let Selector::Index(index) = *step else { return None };
            let Shape::Strided(stride) = nodes[index.0].shape else { return None };
            (stride != 0).then_some((position, index, stride))
        })
    }

    /// The position in the path of the index that is not strided, with that index.
    pub(crate) fn scattered(&self, nodes: &[Node]) -> Option<(usize, NodeId)> {
        self.path.iter().enumerate().find_map(|(position, step)| {
            let Selector::Index(index) = *step else { return None };
            (!matches!(nodes[index.0].shape, Shape::Strided(_))).then_some((position, index))
        })
    }

    /// Whether it is the same place in every iteration.
    fn is_uniform(&self, nodes: &[Node]) -> bool {
        self.indices().all(|index| nodes[index.0].shape == UNIFORM) && !self.path.contains(&Selector::Lane)
    }
}

impl Kind {
    pub(crate) fn operands(&self) -> Vec<NodeId> {
        match self {
            Self::Op(_, operands) => operands.clone(),
            Self::Length(location) | Self::Load(location) | Self::Lookup(location) => location.indices().collect(),
            Self::Previous { start, value } | Self::Running { start, step: value, .. } => vec![*start, *value],
            Self::Constant(_) | Self::Outer(_) | Self::Iteration | Self::Looped => Vec::new(),
        }
    }

    /// The place that it reads.
    pub(crate) fn source(&self) -> Option<&Location> {
        if let Self::Load(location) | Self::Lookup(location) = self { Some(location) } else { None }
    }

    pub(crate) fn number(&self) -> Option<Number> {
        if let Self::Constant(number) = self { Some(*number) } else { None }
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
