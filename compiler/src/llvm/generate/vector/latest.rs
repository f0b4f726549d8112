//! What the latest chunk worked out, kept for the next chunk or for after the block.

use super::super::emit::{Val, Variable};
use super::super::frame::Frame;
use super::chunk::{Chunk, Lanes};
use super::scalars::Scalars;
use crate::model::Scalar;
use crate::passes::interval::Interval;
use crate::passes::kernel::{Kind, NodeId, Shape, lane};

pub(super) struct Latest<'c> {
    node: NodeId,
    purpose: Purpose,
    ty: Scalar,
    lanes: Variable<'c>,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// The node is a final value that is not strided, and is itself kept.
    Final,
    /// The node is a [`Kind::Previous`] of this value, which is kept.
    Previous(NodeId),
    /// The node is a [`Kind::Running`] with this step. The total so far is kept, in every lane.
    Running(NodeId),
}

impl<'c> Latest<'c> {
    pub(super) fn start(frame: &Frame<'_, 'c, '_>, first: &Scalars<'_, 'c>) -> Vec<Self> {
        let (e, plan, kernel) = (frame.unit, first.plan, first.plan.kernel);
        let new = |node: NodeId, purpose, start: Option<NodeId>| {
            let (declared, ty) = (kernel[node].ty, lane(kernel[node].ty, kernel[node].range));
            let start = match start.map(|start| first.get(start)) {
                Some(start) if ty == declared => start,
                Some(start) => e.resize(start, declared, ty.bits()),
                None => e.scalar(ty).const_zero(),
            };
            Self { node, purpose, ty, lanes: e.variable(e.splat(start, plan.lanes)) }
        };
        let finals = kernel.finals.iter().filter(|&&(_, node)| !matches!(kernel[node].shape, Shape::Strided(_)));
        let live = (0..kernel.nodes.len()).map(NodeId).filter(|&node| kernel[node].is_live);
        let handed = live.filter_map(|node| match kernel[node].kind {
            Kind::Previous { start, value } => Some(new(node, Purpose::Previous(value), Some(start))),
            Kind::Running { start, step } => Some(new(node, Purpose::Running(step), Some(start))),
            _ => None,
        });
        finals.map(|&(_, node)| new(node, Purpose::Final, None)).chain(handed).collect()
    }

    /// Once the chunk has passed its tests.
    pub(super) fn keep(&self, chunk: &Chunk<'_, '_, 'c, '_>) {
        let (e, lanes) = (chunk.unit, chunk.scalars.plan.lanes);
        let kept = match self.purpose {
            Purpose::Final => chunk.vector(self.node, self.ty),
            Purpose::Previous(value) => chunk.vector(value, self.ty),
            Purpose::Running(step) => {
                let ([sums, _], ty) = self.partial_sums(chunk, step);
                e.add(e.get(self.lanes), e.splat(e.resize(e.lane(sums, lanes - 1), ty, self.ty.bits()), lanes))
            }
        };
        e.set(self.lanes, kept);
    }

    /// The lanes of a [`Kind::Previous`] or a [`Kind::Running`].
    pub(super) fn handed(all: &[Self], chunk: &Chunk<'_, '_, 'c, '_>, node: NodeId) -> Lanes<'c> {
        let this = all.iter().find(|it| it.node == node && it.purpose != Purpose::Final).expect("it was started");
        let (e, lanes, before) = (chunk.unit, chunk.scalars.plan.lanes, chunk.unit.get(this.lanes));
        let handed = match this.purpose {
            Purpose::Running(step) => {
                let ([sums, steps], ty) = this.partial_sums(chunk, step);
                e.add(before, e.resize(e.sub(sums, steps), ty, this.ty.bits()))
            }
            Purpose::Previous(value) if lanes > 1 => {
                let shift = |before, now| e.shuffle(before, now, lanes - 1..2 * lanes - 1);
                let shifted = shift(before, chunk.vector(value, this.ty));
                // The first lane that counts may not be the first.
                chunk.rounds.active.map_or(shifted, |active| {
                    e.select(
                        shift(active.get_type().const_zero(), active),
                        shifted,
                        e.splat(e.lane(before, lanes - 1), lanes),
                    )
                })
            }
            _ => before,
        };
        (handed, this.ty)
    }

    /// The sum of the steps up to and with each lane, and those steps, in lanes that are just wide enough.
    fn partial_sums(&self, chunk: &Chunk<'_, '_, 'c, '_>, step: NodeId) -> ([Val<'c>; 2], Scalar) {
        let (e, plan) = (chunk.unit, chunk.scalars.plan);
        let reach = plan.kernel[step].range.corners(Interval::new(0, plan.lanes.into()), i128::saturating_mul);
        let ty = lane(plan.kernel[step].ty, reach);
        let (steps, zero) = (chunk.vector(step, ty), e.splat(e.scalar(ty).const_zero(), plan.lanes));
        let steps = chunk.rounds.active.map_or(steps, |active| e.select(active, steps, zero));
        let add_earlier = |sums, level: u32| {
            let distance = 1 << level;
            e.add(sums, e.shuffle(zero, sums, plan.lanes - distance..2 * plan.lanes - distance))
        };
        ([(0..plan.lanes.ilog2()).fold(steps, add_earlier), steps], ty)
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
        let this = all.iter().find(|it| it.node == node && it.purpose == Purpose::Final).expect("it was started");
        let value = match e.get(this.lanes) {
            only if plan.lanes == 1 => only,
            lanes if plan.processor.masks => e.lane_at(lanes, e.and(last, e.like(last, i128::from(plan.lanes) - 1))),
            lanes => e.lane(lanes, plan.lanes - 1),
        };
        if this.ty == declared { value } else { e.resize(value, this.ty, declared.bits()) }
    }
}
