//! How many lanes a plan gets where rustc is left to vectorise a loop over them, for a target that is not known yet.

use super::Processor;
use super::kernel::{Kind, Shape};
use super::layout::Layout;
use super::method::Method;
use super::refusal::{Cause, Refusal};
use super::schedule::{Candidate, constant_iterations};
use crate::model::builtins::SUM_LANES;

/// The shortest block that repays the call of its variant.
pub(super) const FEWEST_LANES: u32 = 16;
/// The lanes with which a search starts, and to which it goes back to find where a flag was raised.
pub(crate) const SEARCH_LANES: u32 = 32;

impl Candidate<'_> {
    /// Each loop has a cost of its own, so lanes are many unless something in the kernel limits them.
    pub(super) fn lanes_of_a_loop(&self) -> Result<u32, Refusal> {
        let kernel = self.kernel;
        let runs = kernel.varying().find(|node| matches!(node.kind, Kind::Running { .. }));
        let spread = self.methods().into_iter().find(|(method, _)| matches!(method, Method::Spread));
        let slow = runs.or(kernel.forward.map(|forward| &kernel[forward.load])).or(spread.map(|(_, node)| node));
        if constant_iterations(self.counted).unwrap_or(self.counted.longest.into()) < FEWEST_LANES.into() {
            return Err(Cause::FewIterations.at(self.counted.span));
        } else if let Some(refusal) = slow.map(|node| Cause::NeedsLlvm.at(node.span)).or_else(|| self.loss()) {
            return Err(refusal);
        } else if let Some(span) = self.overlap_by_layout() {
            return Err(Cause::NeedsLlvm.at(span));
        }

        let has_bits = !kernel.cursors.is_empty() || kernel.reductions.iter().any(|it| it.packing.is_some());
        let keeps_lanes = !kernel.choices.is_empty()
            || kernel.results().any(|node| node.ty.is_float()) && !kernel.reductions.is_empty()
            || kernel.finals.iter().any(|&(_, node)| kernel[node].shape == Shape::Varying);
        Ok(if kernel.is_lane_sum {
            SUM_LANES as u32
        } else if kernel.has_masked_loop() {
            32
        } else if has_bits || kernel.has_inner_loop() || !kernel.overlaps.is_empty() {
            64
        } else if keeps_lanes {
            128
        } else if !kernel.checksums.is_empty() || kernel.has_fallback() && !kernel.only_tests() {
            256
        } else {
            1024
        })
    }

    /// An access whose test for overlap has a stride that is not the same on every target.
    fn overlap_by_layout(&self) -> Option<crate::source::Span> {
        let narrow = Processor { pointer_bits: 32, wide_alignment: 4, ..self.processor };
        let other = Layout::new(self.layout.records, narrow);
        let differs = |location| {
            let [here, there] =
                [self.layout, &other].map(|it| it.geometry(self.function, self.kernel, location).1.stride);
            here != there
        };
        self.kernel.overlaps.iter().find(|it| differs(&it.store) || differs(&it.other)).map(|it| it.span)
    }
}
