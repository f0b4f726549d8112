//! The loops within an iteration.

use std::mem::take;

use super::Widener;
use crate::model::Scalar;
use crate::vector::kernel::{Inner, Node, NodeId, Shape};
use crate::vector::plan::*;

/// Which of an inner loop's variables a copy of it keeps.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Carries {
    Scalars,
    Everything,
}

impl Carries {
    pub(super) fn includes(self, current: &Node) -> bool {
        current.is_live && (self == Self::Everything || current.shape != Shape::Varying)
    }
}

impl Widener<'_> {
    pub(super) fn inner_loop(
        &mut self,
        inner: &Inner,
        carries: Carries,
        ends_only: bool,
        write_body: impl FnOnce(&mut Self),
    ) {
        let (kernel, active) = (self.nodes.kernel, inner.active().filter(|_| carries == Carries::Everything));
        let mut carried = Vec::new();
        for one in inner.carried.iter().filter(|one| carries.includes(&kernel[one.current])) {
            let (result, is_vector) = (&kernel[one.result], kernel[one.current].shape == Shape::Varying);
            let ty =
                self.out.ty(if is_vector { kernel.lanes_for(result.ty, result.range) } else { result.ty }, is_vector);
            let start =
                if Some(one) == active { self.active_within(Some(one.start)) } else { self.value(one.start, ty) };
            carried.push((one, self.out.variable(start, Variable { ty, is_accumulator: false, merge: None }), ty));
        }

        let (before, known, outer_lanes) = (take(&mut self.out.steps), self.out.known.clone(), self.looping);
        let offset = self.out.declare(self.out.ty(Scalar::I64, false));
        self.nodes.set(inner.offset, Operand::Value(offset));
        carried.iter().for_each(|&(one, variable, _)| self.nodes.set(one.current, self.out.get(variable)));
        self.looping = active.map(|active| self.nodes.get(active.current)).or(outer_lanes);
        write_body(self);
        for &(one, variable, ty) in &carried {
            let next = self.value(one.next, ty);
            self.out.steps.push(Step::Set(variable, next));
        }
        let goes_on = active.map(|active| self.vector(active.next, Scalar::Bool));
        let body = std::mem::replace(&mut self.out.steps, before);
        (self.out.known, self.looping) = (known, outer_lanes);
        let distance = self.nodes.get(inner.distance);
        self.out.steps.push(Step::Loop(Loop { offset, distance, step: inner.step, ends_only, goes_on, body }));
        carried.iter().for_each(|&(one, variable, _)| self.nodes.set(one.result, self.out.get(variable)));
    }

    fn value(&mut self, node: NodeId, ty: ValueType) -> Operand {
        if ty.is_vector() { self.vector(node, ty.scalar) } else { self.nodes.get(node) }
    }
}
