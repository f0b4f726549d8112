//! How many lanes a plan gets where rustc is left to vectorise a loop over them, for a target that is not known yet.

use super::Processor;
use super::kernel::{Location, Node, NodeId, Shape};
use super::layout::Layout;
use super::method::Method;
use super::refusal::{Cause, Refusal};
use super::schedule::{Candidate, constant_iterations};
use crate::model::builtins::SUM_LANES;

/// The shortest block that repays the call of its variant.
pub(crate) const FEWEST_LANES: u32 = 16;
/// The most lanes of a plan whose whole vectors get code of their own.
pub(crate) const FEW_LANES: u32 = 128;
/// The lanes with which a search starts, and to which it goes back to find where a flag was raised.
pub(crate) const SEARCH_LANES: u32 = 32;

/// The bytes from one lane to the next, beyond which a load of only some of them does not pay.
const FARTHEST: i128 = 16;

impl Candidate<'_> {
    /// Each loop has a cost of its own, so lanes are many unless something in the kernel limits them.
    pub(super) fn lanes_of_a_loop(&self) -> Result<u32, Refusal> {
        let kernel = self.kernel;
        let slow = kernel.forward.map(|forward| &kernel[forward.load]).or_else(|| self.lane_by_lane());
        if constant_iterations(self.counted).unwrap_or(self.counted.longest.into()) < FEWEST_LANES.into() {
            return Err(Cause::FewIterations.at(self.counted.span));
        } else if let Some(refusal) = slow.map(|node| Cause::NeedsLlvm.at(node.span)).or_else(|| self.loss()) {
            return Err(refusal);
        } else if let Some(span) = self.overlap_by_layout() {
            return Err(Cause::NeedsLlvm.at(span));
        }

        let has_bits = !kernel.cursors.is_empty() || kernel.reductions.iter().any(|it| it.packing.is_some());
        let keeps_lanes =
            !kernel.choices.is_empty() || kernel.finals.iter().any(|&(_, node)| kernel[node].shape == Shape::Varying);
        let is_strided = |node: &Node| {
            node.kind.source().is_some_and(|it| matches!(self.method(it, node), Method::Window { stride: 2.. }))
        };
        let permutes =
            self.methods().iter().any(|it| matches!(it.0, Method::Permute { .. })) && !kernel.varying().any(is_strided);
        Ok(if kernel.is_lane_sum {
            SUM_LANES as u32
        } else if kernel.has_masked_loop() {
            32
        } else if has_bits || kernel.has_inner_loop() || !kernel.overlaps.is_empty() || permutes {
            64
        } else if !kernel.checksums.is_empty() {
            FEW_LANES
        } else if keeps_lanes || kernel.has_fallback() && !kernel.only_tests() {
            256
        } else {
            1024
        })
    }

    /// An access that rustc does one lane at a time: one that is far from the next, or leaves gaps between stores.
    fn lane_by_lane(&self) -> Option<&Node> {
        let (kernel, methods) = (self.kernel, self.methods());
        let spread = methods.iter().find(|(method, node)| match *method {
            Method::Window { stride } => {
                stride * i128::from(node.ty.bytes()) > FARTHEST && stride > methods.len() as i128
            }
            Method::Spread => true,
            Method::Permute { .. } | Method::Gather => false,
        });
        let has_gaps = |(location, value): &&(Location, NodeId)| matches!(self.method(location, &kernel[*value]), Method::Window { stride } if stride > kernel.stores.len() as i128);
        spread.map(|(_, node)| *node).or(kernel.stores.iter().find(has_gaps).map(|(_, value)| &kernel[*value]))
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
