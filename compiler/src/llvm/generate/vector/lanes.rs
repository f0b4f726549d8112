//! Decides, for each loop and processor, whether a kernel pays and how many lanes it gets.

use std::collections::HashMap;

use super::super::processor::Processor;
use super::super::{Form, Unit, Version};
use crate::ir::{Block, For, FunctionId, Label, LocalId, Statement, walk};
use crate::model::Op;
use crate::passes::fuse::SUM_LANES;
use crate::passes::hoist::Hoisted;
use crate::passes::kernel::{Kernel, Kind, Planner, Refusal, work_type};

/// A loop of fewer rounds is left for LLVM to write out.
const FEWEST_ROUNDS: i128 = 8;
/// The elements from one lane to the next, beyond which a vector holds too few that are wanted.
const LONGEST_STRIDE: i128 = 8;
/// The plain loop's work that takes as long as a block's guards and one chunk.
const WORTH_A_BLOCK: f64 = 80.0;

const TOO_SHORT: Refusal = "it has too few rounds";

pub(in super::super) struct Planned<'p> {
    /// The checks that are made once, before this loop. The kernels within it rely on them.
    pub hoisted: Option<Hoisted<'p>>,
    pub kernel: Result<Kernel, Refusal>,
    /// For each processor.
    pub lanes: Vec<Result<u32, Refusal>>,
}

/// A kernel, as one processor runs it.
#[derive(Clone, Copy)]
pub(in super::super) struct Plan<'a> {
    pub kernel: &'a Kernel,
    pub counter: LocalId,
    pub processor: &'a Processor,
    /// A power of two. With one, the gain is only in the checks and in narrower arithmetic.
    pub lanes: u32,
    /// The fewest rounds that are worth a block.
    pub fewest: u32,
    /// Whether a block's last few rounds get a chunk too.
    pub has_tail: bool,
    /// Whether too few rounds for a block get a plain loop of their own, which is free of the driver's state.
    pub has_short_copy: bool,
}

impl<'p> Unit<'_, 'p> {
    pub(in super::super) fn plan_loops(&mut self) {
        let mut loops = HashMap::new();
        for (id, function) in (0..).map(FunctionId).zip(&self.program.functions) {
            let mut planned = Vec::new();
            if let Some(body) = function.body.as_ref().filter(|_| self.is_tuned() && self.options.vectorize) {
                self.plan_block(&Planner::new(self.program, function), body, None, &mut planned);
            }
            loops.extend(planned.into_iter().map(|(label, planned)| ((id, label), planned)));
        }
        self.loops = loops;
    }

    /// With `settled`, the block is in a loop that has hoisted checks or a kernel, and no more are hoisted.
    fn plan_block(
        &self,
        planner: &Planner<'p>,
        block: &'p Block,
        settled: Option<&[&Statement]>,
        planned: &mut Vec<(Label, Planned<'p>)>,
    ) {
        for statement in block {
            let Statement::For(counted) = statement else {
                statement.hot_blocks().for_each(|inner| self.plan_block(planner, inner, settled, planned));
                continue;
            };
            let hoisted =
                if settled.is_none() { super::super::hoisted::find(planner.function(), statement) } else { None };
            let settled = settled.or(hoisted.as_ref().map(|hoisted| &hoisted.settled[..]));
            let rounds = constant_rounds(counted);
            let kernel = if rounds.is_some_and(|rounds| rounds < FEWEST_ROUNDS) {
                Err(TOO_SHORT)
            } else {
                planner.plan(counted, settled.unwrap_or_default())
            };
            let lanes =
                |processor| self.choose_lanes(planner, kernel.as_ref().map_err(|refusal| *refusal)?, processor, rounds);
            let lanes: Vec<_> = self.processors.iter().map(lanes).collect();
            self.plan_block(
                planner,
                &counted.body,
                settled.or(lanes.iter().any(Result::is_ok).then_some(&[])),
                planned,
            );
            planned.push((counted.label, Planned { hoisted, kernel, lanes }));
        }
    }

    fn choose_lanes(
        &self,
        planner: &Planner,
        kernel: &Kernel,
        processor: &Processor,
        rounds: Option<i128>,
    ) -> Result<u32, Refusal> {
        let has_inner_loop = kernel.has_inner_loop();
        let one_lane = |refusal| {
            if processor.word_bits < 64 && !kernel.is_cyclic && !has_inner_loop && !kernel.has_running_total() {
                Ok(1)
            } else {
                Err(refusal)
            }
        };
        let loads = kernel
            .varying()
            .filter_map(|node| if let Kind::Load(location) = &node.kind { Some((location, node.ty)) } else { None });
        let accesses: Vec<_> =
            loads.chain(kernel.stores.iter().map(|(location, value)| (location, kernel[*value].ty))).collect();
        let strides =
            accesses.iter().map(|&(location, ty)| self.geometry(planner.function(), kernel, location, ty).stride.abs());
        let divides = |node: &crate::passes::kernel::Node| matches!(&node.kind, Kind::Op(Op::Divide | Op::Remainder, sides) if !matches!(kernel[sides[1]].kind, Kind::Constant(_)));
        let needs_floats =
            kernel.varying().any(|node| node.ty.is_float() || work_type(kernel, node).is_float() || divides(node))
                || accesses.iter().any(|(_, ty)| ty.is_float())
                || kernel.reductions.iter().any(|reduction| kernel[reduction.total].ty.is_float());
        let (mut cost, vector_bits) = (kernel.cost(), processor.vector_bits);
        let spans: Vec<_> = strides
            .clone()
            .zip(&accesses)
            .map(|(stride, (_, ty))| stride.saturating_mul(ty.bits().max(8).into()))
            .collect();
        cost.bits +=
            strides.clone().zip(&spans).filter(|(stride, _)| *stride > 1).map(|(_, &span)| span as f64).sum::<f64>();
        if vector_bits == 0 || needs_floats && !processor.float_vectors {
            return one_lane("the processor has no vectors for it");
        } else if strides.clone().any(|stride| stride == 0 || stride > LONGEST_STRIDE)
            || spans.iter().any(|&span| span > i128::from(vector_bits))
        {
            return one_lane("its elements are too far apart");
        } else if (processor.word_bits == 64 || kernel.has_running_total())
            && cost.bits / f64::from(vector_bits) + cost.single > 0.6 * cost.plain
        {
            return Err("vectors would not be faster");
        } else if kernel.is_cyclic {
            return Ok(SUM_LANES as u32);
        }
        let widths =
            kernel.varying().map(|node| work_type(kernel, node).bits()).chain(accesses.iter().map(|(_, ty)| ty.bits()));
        let widest = widths
            .chain(kernel.reductions.iter().map(|reduction| kernel[reduction.contribution].ty.bits().min(32)))
            .fold(8, u32::max);
        // Several registers at a time share one test and hide latency, until the body runs out of them.
        let operations = kernel.varying().count();

        let stands_alone = !has_inner_loop && kernel.reductions.is_empty() && !kernel.tests_chunks();
        let registers = match strides.max().unwrap_or(1) {
            2.. => 1,
            _ if stands_alone => 2 - u32::from(processor.masks),
            // The plain loop goes over the chunk in which it ends.
            _ if kernel.ends_early => 2 - u32::from(processor.masks),
            _ if has_inner_loop && operations <= 16 => 4,
            _ if operations <= 8
                && (processor.masks || accesses.len() + kernel.reductions.len() <= 2 || widest < 32) =>
            {
                4
            }
            _ => 2,
        };
        // A store of half a register is about as dear as one of a whole.
        let narrowest = kernel.stores.iter().map(|(_, value)| kernel[*value].ty.bits().max(8)).min().unwrap_or(widest);
        let lanes =
            (registers * vector_bits / widest).max(vector_bits / narrowest.max(widest / 4)).clamp(4, vector_bits / 8);
        let fitting = rounds
            .map(|rounds| rounds.min(64) as u32)
            .map(|rounds| if processor.masks { rounds.next_power_of_two() } else { 1 << rounds.ilog2() });
        Ok(fitting.map_or(lanes, |fitting| lanes.min(fitting)))
    }

    pub(in super::super) fn vector_loop(&self, version: Version, counted: &For) -> Option<Plan<'_>> {
        let planned = self.loops.get(&(version.function, counted.label)).filter(|_| version.form != Form::Brief)?;
        let (kernel, lanes, processor) = (
            planned.kernel.as_ref().ok()?,
            planned.lanes[version.processor].ok()?,
            &self.processors[version.processor],
        );
        // The baseline of a function that has variants seldom runs, so it is kept small.
        let is_stand_by =
            version.processor == 0 && self.processors.len() > 1 && self.loop_gains(version.function, counted);
        let has_tail = lanes > 1 && (processor.masks || !kernel.is_cyclic && !is_stand_by);

        let has_inner_loop = kernel.has_inner_loop();
        let fewest = match lanes {
            1 => 4,
            _ if processor.masks && !has_inner_loop => ((WORTH_A_BLOCK / kernel.cost().plain) as u32).clamp(4, 24),
            _ if processor.masks => (lanes / 4).max(4),
            _ => lanes.max(((WORTH_A_BLOCK / kernel.cost().plain) as u32).min(24)),
        };
        let mut has_short_copy = !is_stand_by && !kernel.ends_early && !self.briefs.contains_key(&version.function);
        has_short_copy &= crate::ir::size(&counted.body) <= 60;
        walk(&counted.body, &mut |statement| {
            has_short_copy &= !matches!(statement, Statement::For(_) | Statement::Loop { .. })
        });
        Some(Plan { kernel, counter: counted.counter, processor, lanes, fewest, has_tail, has_short_copy })
    }
}

fn constant_rounds(counted: &For) -> Option<i128> {
    let step = counted.step.integer().filter(|&step| step != 0)?;
    Some((counted.to.integer()? - counted.from.integer()? + step - step.signum()) / step)
}
