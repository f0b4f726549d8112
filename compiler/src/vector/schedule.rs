//! Decides whether a kernel pays on a processor, how many lanes it gets, and how its blocks start and end.

use super::Processor;
use super::kernel::{Kernel, Kind, Node, lane_type};
use super::layout::Layout;
use super::refusal::{Cause, Refusal};
use crate::ir::{For, Function};
use crate::model::Op;
use crate::model::builtins::SUM_LANES;

/// A loop that is known to have fewer iterations is left for the back end to unroll.
const FEWEST_ITERATIONS: i128 = 8;
/// The elements from one lane to the next, beyond which a vector holds too few that are wanted.
const LONGEST_STRIDE: i128 = 8;
/// The plain loop's work that takes as long as a block's guards and one vector.
const WORTH_A_BLOCK: f64 = 80.0;
/// The iterations that the plain loop does first where it may end early, so that a short search starts no block.
const LEAD: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    /// A power of two. With one, the gain is only in the checks and in narrower arithmetic.
    pub lanes: u32,
    /// The step of the loop's counter.
    pub step: i128,
    /// The fewest iterations that are worth a block. With fewer left, the plain loop does them.
    pub min_block: u32,
    pub max_block: u32,
    pub tail: Tail,
    /// The iterations that the plain loop does before the first block, and at least after each flag.
    pub lead: u32,
    pub pause: u32,
    /// Whether a shorter block allows larger values, so that blocks should shrink after a flag.
    pub shrinks: bool,
}

/// What becomes of a block's last iterations, if they do not fill a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tail {
    /// The plain loop does them.
    Plain,
    /// A vector starts with them. Its other lanes are inactive, and touch no memory.
    Masked,
    /// A vector ends with them. Its other lanes are inactive, and lie in iterations that are done.
    Shifted,
    /// A vector ends with them, and does some earlier iterations again.
    Repeated,
}

/// How many iterations a loop has, if its bounds are constants.
pub(super) fn constant_iterations(counted: &For) -> Option<i128> {
    let step = counted.step.integer().filter(|&step| step != 0)?;
    Some((counted.to.integer()? - counted.from.integer()? + step - step.signum()) / step)
}

pub(super) fn check_length(counted: &For) -> Result<(), Refusal> {
    let is_short = constant_iterations(counted).is_some_and(|iterations| iterations < FEWEST_ITERATIONS);
    if is_short { Err(Cause::FewIterations.at(counted.span)) } else { Ok(()) }
}

/// A kernel, as one processor sees it.
pub(super) struct Candidate<'a> {
    pub function: &'a Function,
    pub counted: &'a For,
    pub kernel: &'a Kernel,
    pub processor: Processor,
    pub layout: &'a Layout<'a>,
}

impl Candidate<'_> {
    pub(super) fn lanes(&self) -> Result<u32, Refusal> {
        let Self { kernel, processor, .. } = *self;
        match self.obstacle() {
            // With 32-bit words, narrower arithmetic and fewer checks pay even in scalar code.
            Some(_)
                if processor.word_bits < 64
                    && !kernel.is_lane_sum
                    && !kernel.has_inner_loop()
                    && !kernel.has_running_sum() =>
            {
                Ok(1)
            }
            Some(refusal) => Err(refusal),
            None if !self.is_profitable() => Err(Cause::Unprofitable.at(self.counted.span)),
            None if kernel.is_lane_sum => Ok(SUM_LANES as u32),
            None => Ok(self.vector_lanes()),
        }
    }

    /// For each access, its stride in elements and in bits, and its node.
    fn strides(&self) -> impl Iterator<Item = (Option<i128>, i128, &Node)> {
        self.kernel.accesses().into_iter().map(|(location, node)| {
            let (ty, geometry) = self.layout.geometry(self.function, self.kernel, location);
            let (bytes, size) = (geometry.stride.saturating_abs(), i128::from(ty.bytes()));
            ((bytes % size == 0).then_some(bytes / size), bytes.saturating_mul(8), node)
        })
    }

    /// What keeps the kernel off this processor's vector unit.
    pub(super) fn obstacle(&self) -> Option<Refusal> {
        let Self { kernel, processor, .. } = *self;
        let divides = |node: &Node| matches!(&node.kind, Kind::Op(Op::Divide | Op::Remainder, sides) if kernel[sides[1]].kind.number().is_none());
        let totals = kernel.reductions.iter().map(|reduction| &kernel[reduction.contribution]);
        let mut nodes = kernel.varying().chain(kernel.accesses().into_iter().map(|(_, node)| node)).chain(totals);
        let float = nodes.find(|node| node.ty.is_float() || lane_type(kernel, node).is_float() || divides(node));
        let far = self.strides().find(|&(elements, bits, _)| {
            !elements.is_some_and(|elements| (1..=LONGEST_STRIDE).contains(&elements))
                || bits > processor.vector_bits.into()
        });
        if processor.vector_bits == 0 {
            Some(Cause::NoVectorUnit.at(self.counted.span))
        } else if let Some(float) = float.filter(|_| !processor.float_vectors) {
            Some(Cause::NoFloatVectors.at(float.span))
        } else {
            far.map(|(_, bits, node)| Cause::FarApart(bits.unsigned_abs() / 8).at(node.span))
        }
    }

    fn is_profitable(&self) -> bool {
        let cost = self.kernel.cost();
        let gaps: i128 = self.strides().filter(|(elements, ..)| *elements > Some(1)).map(|(_, bits, _)| bits).sum();
        let vector = (cost.bits + gaps as f64) / f64::from(self.processor.vector_bits) + cost.single;
        self.processor.word_bits < 64 && !self.kernel.has_running_sum() || vector <= 0.6 * cost.plain
    }

    fn vector_lanes(&self) -> u32 {
        let Self { kernel, processor: Processor { vector_bits, masks, .. }, .. } = *self;
        let accesses = kernel.accesses();
        let widths = kernel.varying().map(|node| lane_type(kernel, node).bits());
        let totals = kernel.reductions.iter().map(|reduction| kernel[reduction.contribution].ty.bits().min(32));
        let widest = widths.chain(accesses.iter().map(|(_, node)| node.ty.bits())).chain(totals).fold(8, u32::max);

        // Several registers at a time share one test and hide latency, until the body runs out of them.
        let operations = kernel.varying().count();
        let stands_alone = !kernel.has_inner_loop() && kernel.reductions.is_empty() && !kernel.has_flags();
        let registers = if self.strides().any(|(elements, ..)| elements > Some(1)) {
            1
        } else if stands_alone || kernel.ends_early {
            // In a search, the plain loop goes over the vector in which it ends.
            2 - u32::from(masks)
        } else if kernel.has_inner_loop() && operations <= 16
            || operations <= 8 && (masks || accesses.len() + kernel.reductions.len() <= 2 || widest < 32)
        {
            4
        } else {
            2
        };
        // A store of half a register is about as dear as one of a whole.
        let narrowest = kernel.stores.iter().map(|(_, value)| kernel[*value].ty.bits().max(8)).min().unwrap_or(widest);
        let lanes =
            (registers * vector_bits / widest).max(vector_bits / narrowest.max(widest / 4)).clamp(4, vector_bits / 8);
        let known = constant_iterations(self.counted).map(|iterations| iterations.min(64) as u32);
        known.map_or(lanes, |known| lanes.min(if masks { known.next_power_of_two() } else { 1 << known.ilog2() }))
    }

    /// `seldom_runs` is for the baseline of a loop that has a better variant. That is kept small.
    pub(super) fn schedule(&self, lanes: u32, seldom_runs: bool) -> Schedule {
        let Self { kernel, processor: Processor { masks, .. }, .. } = *self;
        let worthwhile = (WORTH_A_BLOCK / kernel.cost().plain) as u32;
        let (min_block, tail) = match lanes {
            1 => (4, Tail::Plain),
            _ if masks && kernel.has_inner_loop() => ((lanes / 4).max(4), Tail::Masked),
            _ if masks => (worthwhile.clamp(4, 24), Tail::Masked),
            _ if kernel.is_repeatable => (lanes.max(worthwhile.min(24)), Tail::Repeated),
            _ if kernel.is_lane_sum || seldom_runs => (lanes.max(worthwhile.min(24)), Tail::Plain),
            _ => (lanes.max(worthwhile.min(24)), Tail::Shifted),
        };
        Schedule {
            lanes,
            step: kernel.step,
            min_block,
            max_block: kernel.block as u32,
            tail,
            lead: if kernel.ends_early { LEAD } else { 0 },
            // A value that is too large tends to have company. A rare branch is followed by iterations that do not take it.
            pause: lanes * if kernel.has_fallback() { 1 } else { 8 },
            shrinks: kernel.reductions.iter().any(|reduction| !kernel.has_small_terms(reduction)),
        }
    }
}
