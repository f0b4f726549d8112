//! Decides whether a kernel pays on a processor, how many lanes it gets, and how its blocks start and end.

use super::kernel::{Cursor, Forward, Kernel, Kind, Node, lane_type, narrow_bits};
use super::layout::Layout;
use super::loops;
use super::method::Method;
use super::refusal::{Cause, Refusal};
use super::{Processor, Vectors};
use crate::ir::{For, Function};
use crate::model::Op;
use crate::model::builtins::SUM_LANES;

/// A loop that is known to have fewer iterations is left for the back end to unroll.
const FEWEST_ITERATIONS: u64 = 8;
/// The exception: the back end can put a loop of this length in one vector only if it has no checks.
const SMALL_VECTOR: i128 = 4;
/// The least cost of an iteration for which a vector as short as a forwarded load's distance pays.
const WORTH_A_PIXEL: f64 = 16.0;
/// The plain loop's work that takes as long as a block's guards and one vector.
const WORTH_A_BLOCK: f64 = 80.0;
/// The lanes of a plan for loops that are too short for the usual one.
const NARROW_LANES: u32 = 8;
/// The iterations that the plain loop does first where it may end early, so that a short search starts no block.
const LEAD: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    /// A power of two, unless it is the distance of a forwarded load. With one, the gain is only in the checks and in narrower arithmetic.
    pub lanes: u32,
    /// How many vectors are computed before one test of all their flags, while that many are left.
    pub unroll: u32,
    /// How many of the loop's iterations a lane does. Everything else here counts such groups.
    pub group: u32,
    /// The step of the loop's counter.
    pub step: i128,
    /// The fewest iterations that are worth a block. With fewer left, the plain loop does them.
    pub min_block: u32,
    pub max_block: u32,
    pub tail: Tail,
    /// Whether the loop is always one block, of just the vectors that are computed together.
    pub is_whole_loop: bool,
    /// Whether the lanes before the first one with a flag count as done. The plan then commits nothing.
    pub skips_to_flag: bool,
    /// The iterations that the plain loop does before the first block, and at least after each flag.
    pub lead: u32,
    pub pause: u32,
    /// Whether a shorter block allows larger values, so that blocks should shrink after a flag.
    pub shrinks: bool,
}

impl Schedule {
    /// How many of the loop's iterations run at once.
    pub(super) fn iterations(&self) -> u32 {
        self.lanes * self.unroll * self.group
    }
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

/// How many iterations run side by side.
#[derive(Clone, Copy)]
pub(super) struct Width {
    pub lanes: u32,
    pub unroll: u32,
}

impl Width {
    pub(super) fn single(lanes: u32) -> Self {
        Self { lanes, unroll: 1 }
    }
}

/// How many iterations a loop has, if its bounds are constants.
pub(super) fn constant_iterations(counted: &For) -> Option<i128> {
    let step = counted.step.integer().filter(|&step| step != 0)?;
    Some((counted.to.integer()? - counted.from.integer()? + step - step.signum()) / step)
}

pub(super) fn check_length(counted: &For) -> Result<(), Refusal> {
    let longest = constant_iterations(counted).map_or(counted.longest.into(), |iterations| iterations);
    let is_short = longest < FEWEST_ITERATIONS.into() && constant_iterations(counted) != Some(SMALL_VECTOR);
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
    pub(super) fn width(&self) -> Result<Width, Refusal> {
        if self.processor.vectors == Vectors::Loops {
            return self.lanes_of_a_loop().map(Width::single);
        }
        let is_contiguous = self.methods().iter().all(|(method, _)| matches!(method, Method::Window { stride: 1 }));
        let is_simple = is_contiguous && !self.kernel.has_inner_loop();
        if constant_iterations(self.counted) == Some(SMALL_VECTOR) {
            let has_checks = self.kernel.varying().any(|node| node.is_checked || node.bound.is_some());
            let is_map = self.kernel.unrolls() && self.kernel.results().count() == self.kernel.stores.len();
            let pays = is_simple
                && is_map
                && has_checks
                && self.kernel.group == 1
                && self.obstacle().or(self.loss()).is_none();
            return if pays {
                Ok(Width::single(SMALL_VECTOR as u32))
            } else {
                Err(Cause::FewIterations.at(self.counted.span))
            };
        }
        match self.obstacle().or_else(|| self.loss()) {
            // With 32-bit words, narrower arithmetic and fewer checks pay even in scalar code.
            Some(_) if self.processor.word_bits < 64 && self.kernel.suits_one_lane() => Ok(Width::single(1)),
            Some(refusal) => Err(refusal),
            None if self.kernel.is_lane_sum => Ok(Width::single(SUM_LANES as u32)),
            None => {
                self.kernel.forward.map_or(Ok(self.vector_width()), |forward| self.forwarded_width(forward, is_simple))
            }
        }
    }

    /// One vector spans the distance, unless a scan can go beyond it.
    fn forwarded_width(&self, forward: Forward, is_simple: bool) -> Result<Width, Refusal> {
        let (kernel, load) = (self.kernel, &self.kernel[forward.load]);
        match forward.as_scan(kernel) {
            Some(_) if is_simple => {
                Ok(Width::single((128 / load.ty.bits()).max((2 * forward.distance).next_power_of_two())))
            }
            None if is_simple && forward.distance > 2 && kernel.cost().plain >= WORTH_A_PIXEL => {
                Ok(Width::single(forward.distance))
            }
            Some(_) | None => Err(Cause::Dependence(forward.distance.into()).at(load.span)),
        }
    }

    /// What keeps the kernel off this processor's vector unit.
    pub(super) fn obstacle(&self) -> Option<Refusal> {
        let (kernel, vectors) = (self.kernel, self.processor.vectors);
        let divides = |node: &Node| matches!(&node.kind, Kind::Op(Op::Divide | Op::Remainder, sides) if kernel[sides[1]].kind.number().is_none());
        let mut nodes = kernel.varying().chain(kernel.results());
        let float = nodes.find(|node| node.ty.is_float() || lane_type(kernel, node).is_float() || divides(node));
        if vectors.bits() == 0 {
            Some(Cause::NoVectorUnit.at(self.counted.span))
        } else {
            float.filter(|_| !vectors.has_floats()).map(|float| Cause::NoFloatVectors.at(float.span))
        }
    }

    /// Why vectors would be no faster, if they would not.
    pub(super) fn loss(&self) -> Option<Refusal> {
        let (cost, (accesses, dearest)) = (self.kernel.cost(), self.access_cost());
        let vector = cost.bits / f64::from(self.processor.vectors.bits()) + cost.single + accesses;
        // Where an `int` takes two registers, the plain loop is about that much dearer.
        let is_sure = self.processor.word_bits < 64 && self.kernel.suits_one_lane() && dearest.is_none();
        let share = if self.processor.word_bits < 64 { 0.9 } else { 0.6 };
        let ordered = self.kernel.reductions.iter().find(|reduction| reduction.op == Op::Add).map(|sum| {
            let name = if let Kind::Outer(local) = self.kernel[sum.total].kind {
                self.function.local(local).name.clone()
            } else {
                None
            };
            Cause::FloatSum(name.map(|(name, _)| name)).at(self.kernel[sum.contribution].span)
        });
        (!is_sure && vector > share * cost.plain)
            .then(|| ordered.or(dearest).unwrap_or(Cause::Unprofitable.at(self.counted.span)))
    }

    fn vector_width(&self) -> Width {
        let (kernel, vectors) = (self.kernel, self.processor.vectors);
        let (accesses, register) = (self.methods(), vectors.bits());
        let widths = kernel.varying().map(|node| lane_type(kernel, node).bits());
        let totals = kernel.results().map(narrow_bits);
        let stored = kernel.stores.iter().chain(kernel.cursors.iter().flat_map(Cursor::cells));
        let stored: Vec<_> = stored.map(|(_, value)| kernel[*value].ty.bits().max(8)).collect();
        let widest = widths.chain(stored.clone()).chain(totals).fold(8, u32::max);

        // Several registers at a time share one test and hide latency, until the body runs out of them.
        let operations = kernel.varying().count();
        let accumulates = !(kernel.reductions.is_empty() && kernel.checksums.is_empty() && kernel.choices.is_empty());
        let stands_alone = !kernel.has_inner_loop() && !accumulates && !kernel.has_flags();
        let is_shuffled = accesses.iter().any(|(method, _)| !matches!(method, Method::Window { stride: 1 }));
        let registers = if kernel.has_masked_loop() {
            2
        } else if kernel.cursors.iter().any(|cursor| cursor.mask.is_some()) {
            1
        } else if is_shuffled {
            1 + u32::from(register == 128)
        } else if self.skips_to_flag() {
            4
        } else if stands_alone || kernel.ends_early {
            // The plain loop goes over the vector in which it ends.
            2 - u32::from(vectors.has_masks())
        } else if kernel.has_inner_loop() && operations <= 16
            || operations <= 8 && (vectors.has_masks() || accesses.len() + kernel.reductions.len() <= 2 || widest < 32)
        {
            4
        } else {
            2
        };
        // A store or a shuffle of half a register is about as dear as one of a whole.
        let permutes = accesses.iter().filter(|(method, _)| matches!(method, Method::Permute { .. })).map(|_| 8);
        let picks = accesses.iter().filter(|_| !kernel.cursors.is_empty()).map(|(_, node)| node.ty.bits());
        let narrowest = stored.into_iter().chain(permutes).min().unwrap_or(widest).max(widest / 4);
        let narrowest = picks.fold(narrowest, u32::min).max(8);
        let mut all = (registers * register / widest).max(register / narrowest).max(4);
        if let Some(known) = constant_iterations(self.counted).map(|it| (it / kernel.group).clamp(4, 256) as u32) {
            all = all.min(if self.can_mask() { known.next_power_of_two() } else { 1 << known.ilog2() });
        }

        let loaded = accesses.iter().map(|(_, node)| node.ty.bits()).fold(narrowest, u32::min).max(8);
        let lanes = all.min(if kernel.unrolls() { (register / loaded).max(4) } else { register / 8 });
        Width { lanes, unroll: if kernel.unrolls() { all / lanes } else { 1 } }
    }

    fn skips_to_flag(&self) -> bool {
        self.kernel.has_fallback() && self.kernel.only_tests() && self.processor.vectors != Vectors::Loops
    }

    fn can_mask(&self) -> bool {
        let mut outputs = self.kernel.cursors.iter().flat_map(|cursor| &cursor.outputs);
        (self.processor.vectors.has_masks() || self.processor.vectors == Vectors::Loops)
            && outputs.all(|output| !output.is_always)
            && self.methods().iter().all(|(method, _)| !matches!(method, Method::Spread))
    }

    /// For loops that are too short for a block of `usual`, if many of those are long enough to gain.
    pub(super) fn narrower(&self, usual: Schedule) -> Option<Schedule> {
        let narrow = self.schedule(Width::single(NARROW_LANES), false);
        let is_free = !self.kernel.is_lane_sum && self.kernel.forward.is_none() && usual.lead == 0;
        let is_wanted = constant_iterations(self.counted).is_none() && 3 * narrow.min_block <= 2 * usual.min_block;
        (is_free && is_wanted).then_some(narrow)
    }

    /// `seldom_runs` is for the baseline of a loop that has a better variant. That is kept small.
    pub(super) fn schedule(&self, Width { lanes, unroll }: Width, seldom_runs: bool) -> Schedule {
        let (kernel, skips_to_flag) = (self.kernel, self.skips_to_flag() && lanes > 1);
        // Guards on constants cost nothing.
        let is_known = constant_iterations(self.counted).is_some();
        let unroll = if seldom_runs && !is_known { 1 } else { unroll };
        let worthwhile = if is_known { 0 } else { (WORTH_A_BLOCK / kernel.cost().plain) as u32 };
        let (min_block, tail) = match lanes {
            1 => (4, Tail::Plain),
            _ if kernel.forward.is_some() => (lanes.max(16), Tail::Plain),
            _ if self.processor.vectors == Vectors::Loops => {
                if self.can_mask() {
                    (loops::FEWEST_LANES, Tail::Masked)
                } else {
                    (lanes, Tail::Plain)
                }
            }
            _ if self.can_mask() && kernel.has_inner_loop() => ((lanes / 4).max(4), Tail::Masked),
            _ if self.can_mask() => (worthwhile.clamp(4, 24), Tail::Masked),
            _ if kernel.is_repeatable => (lanes.max(worthwhile.min(24)), Tail::Repeated),
            _ if kernel.is_lane_sum || seldom_runs => (lanes.max(worthwhile.min(24)), Tail::Plain),
            _ => (lanes.max(worthwhile.min(24)), Tail::Shifted),
        };
        Schedule {
            lanes,
            unroll,
            group: kernel.group as u32,
            step: kernel.step,
            min_block,
            max_block: kernel.block as u32,
            tail,
            is_whole_loop: constant_iterations(self.counted) == Some(i128::from(lanes * unroll) * kernel.group),
            skips_to_flag,
            lead: match (kernel.ends_early, skips_to_flag) {
                (true, false) => LEAD,
                // A search that goes on from some place, as one for the end of a word does, is often very short.
                (true, true) if self.counted.from.integer().is_none() => LEAD / 4,
                _ => 0,
            },
            // A value that is too large tends to have company. A rare branch is followed by iterations that do not take it.
            pause: match (skips_to_flag, kernel.has_fallback()) {
                (true, _) => 1,
                (false, true) if kernel.only_tests() => lanes.min(loops::SEARCH_LANES),
                (false, true) => lanes,
                (false, false) if self.processor.vectors == Vectors::Loops => lanes,
                (false, false) => 8 * lanes * unroll,
            },
            shrinks: kernel.reductions.iter().any(|reduction| !kernel.has_small_terms(reduction)),
        }
    }
}
