//! What the latest chunk worked out, kept for the next chunk or for after the block.

use super::super::emit::{Val, Variable};
use super::super::frame::Frame;
use super::chunk::{Chunk, Lanes};
use super::scalars::Scalars;
use crate::model::Scalar;
use crate::passes::kernel::{Kind, NodeId, Shape, lane};

pub(super) struct Latest<'c> {
    /// A final value that is not strided, or a [`Kind::Previous`].
    node: NodeId,
    /// What is kept: the final value itself, or what the next round's previous value is.
    kept: NodeId,
    ty: Scalar,
    lanes: Variable<'c>,
}

impl<'c> Latest<'c> {
    pub(super) fn start(frame: &Frame<'_, 'c, '_>, first: &Scalars<'_, 'c>) -> Vec<Self> {
        let (e, plan, kernel) = (frame.unit, first.plan, first.plan.kernel);
        let new = |node: NodeId, kept, start: Option<NodeId>| {
            let (declared, ty) = (kernel[node].ty, lane(kernel[node].ty, kernel[node].range));
            let start = match start.map(|start| first.get(start)) {
                Some(start) if ty == declared => start,
                Some(start) => e.resize(start, declared, ty.bits()),
                None => e.scalar(ty).const_zero(),
            };
            Self { node, kept, ty, lanes: e.variable(e.splat(start, plan.lanes)) }
        };
        let finals = kernel.finals.iter().filter(|&&(_, node)| !matches!(kernel[node].shape, Shape::Strided(_)));
        let previous = (0..kernel.nodes.len()).map(NodeId).filter_map(|node| match kernel[node].kind {
            Kind::Previous { start, value } if kernel[node].is_live => Some(new(node, value, Some(start))),
            _ => None,
        });
        finals.map(|&(_, node)| new(node, node, None)).chain(previous).collect()
    }

    /// Once the chunk has passed its tests.
    pub(super) fn keep(&self, chunk: &Chunk<'_, '_, 'c, '_>) {
        chunk.unit.set(self.lanes, chunk.vector(self.kept, self.ty));
    }

    /// The lanes of a [`Kind::Previous`].
    pub(super) fn shifted(all: &[Self], chunk: &Chunk<'_, '_, 'c, '_>, node: NodeId) -> Lanes<'c> {
        let this = all.iter().find(|it| it.node == node && it.kept != node).expect("every live one was started");
        let (e, lanes, before) = (chunk.unit, chunk.scalars.plan.lanes, chunk.unit.get(this.lanes));
        if lanes == 1 {
            return (before, this.ty);
        }
        let shift = |before, now| e.shuffle(before, now, lanes - 1..2 * lanes - 1);
        let shifted = shift(before, chunk.vector(this.kept, this.ty));
        // The first lane that counts may not be the first.
        let partly = |active: Val<'c>| {
            e.select(shift(active.get_type().const_zero(), active), shifted, e.splat(e.lane(before, lanes - 1), lanes))
        };
        (chunk.rounds.active.map_or(shifted, partly), this.ty)
    }

    /// A final value, from the round `last` of the block.
    pub(super) fn finish(
        all: &[Self],
        frame: &Frame<'_, 'c, '_>,
        first: &Scalars<'_, 'c>,
        node: NodeId,
        last: Val<'c>,
    ) -> Val<'c> {
        let (e, plan, declared) = (frame.unit, first.plan, first.plan.kernel[node].ty);
        if let Shape::Strided(stride) = plan.kernel[node].shape {
            return first.advanced(frame, node, stride, last);
        }
        let this = all.iter().find(|it| it.node == node && it.kept == node).expect("every final value was started");
        let value = match e.get(this.lanes) {
            only if plan.lanes == 1 => only,
            lanes if plan.processor.masks => e.lane_at(lanes, e.and(last, e.like(last, i128::from(plan.lanes) - 1))),
            lanes => e.lane(lanes, plan.lanes - 1),
        };
        if this.ty == declared { value } else { e.resize(value, this.ty, declared.bits()) }
    }
}
