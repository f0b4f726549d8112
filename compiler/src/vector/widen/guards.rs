//! Tests a block's first and last iteration. What changes steadily between them is then safe in every iteration.

use super::inner::Carries;
use super::writer::integer;
use super::{Depth, Widener};
use crate::model::{Comparison, Op, Scalar};
use crate::vector::kernel::{Inner, Item, Kernel, Kind, Location, NodeId, Order, Overlap, Shape, UNIFORM, each_item};
use crate::vector::plan::*;

#[derive(Clone, Copy)]
enum End {
    First,
    /// With its number in the block.
    Last(Operand),
}

impl End {
    /// Whether the guards of the first iteration have already tested a node.
    fn has_tested(self, kernel: &Kernel, node: NodeId) -> bool {
        matches!(self, Self::Last(_)) && kernel[node].shape == UNIFORM
    }
}

impl Widener<'_> {
    pub(super) fn guard_first_iteration(&mut self) {
        self.guard(&self.nodes.kernel.body, End::First, Depth::Outermost);
    }

    /// Leaves the nodes with their values in the first iteration.
    pub(super) fn guard_last_iteration(&mut self) {
        let (kernel, count) = (self.nodes.kernel, self.count(Input::Count));
        let (first, last) = (self.nodes.values.clone(), self.out.with(Op::WrappingSubtract, count, 1));
        self.guard(&kernel.body, End::Last(last), Depth::Outermost);
        let addresses =
            |this: &mut Self, overlap: &Overlap| [&overlap.store, &overlap.other].map(|it| this.address(it));
        let ends: Vec<_> = kernel.overlaps.iter().map(|overlap| addresses(self, overlap)).collect();
        self.nodes.values = first;
        for (index, (overlap, ends)) in kernel.overlaps.iter().zip(ends).enumerate() {
            let starts = addresses(self, overlap);
            let is_safe = self.keeps_order(overlap, starts, ends);
            self.out.guard(Test::IsTrue(is_safe), Subject::Overlap(index));
        }
    }

    fn guard(&mut self, items: &[Item], end: End, depth: Depth) {
        let kernel = self.nodes.kernel;
        let is_tested = |nodes: &[NodeId]| nodes.iter().all(|&node| end.has_tested(kernel, node));
        for item in items {
            match *item {
                Item::Node(id) if !kernel[id].is_live => {}
                Item::Node(id) if kernel[id].shape == Shape::Varying => {
                    if matches!(end, End::First) {
                        self.guard_table(id);
                    }
                }
                Item::Node(id) if is_tested(&[id]) && depth == Depth::Outermost => {}
                Item::Node(id) => self.guard_node(id, end),
                Item::Guard(comparison, a, b) if !is_tested(&[a, b]) => {
                    let test = Test::Compare(comparison, self.nodes.get(a), self.nodes.get(b));
                    self.out.guard(test, Subject::Comparison(comparison, a, b));
                }
                Item::InBounds(index, length) if !is_tested(&[index, length]) => {
                    self.out.guard(
                        Test::Index(self.nodes.get(index), self.nodes.get(length)),
                        Subject::Index(index, length),
                    );
                }
                Item::Unshared(ref array) if matches!(end, End::First) => {
                    self.out.guard(Test::Unshared(self.place(array)), Subject::Unshared);
                }
                Item::Inner(ref inner) => {
                    if self.candidate.processor.pointer_bits < 64 && matches!(end, End::First) {
                        let fits = Test::Compare(
                            Comparison::LessOrEqual,
                            self.nodes.get(inner.distance),
                            integer(Scalar::I64, i32::MAX.into()),
                        );
                        self.out.guard(fits, Subject::InnerLength(inner.distance));
                    }
                    let carries = inner.carried.iter().any(|one| Carries::Scalars.includes(&kernel[one.current]));
                    let ends_only = !carries && is_linear(kernel, inner, end);
                    self.inner_loop(inner, Carries::Scalars, ends_only, |this| {
                        this.guard(&inner.body, end, Depth::Inner)
                    });
                }
                Item::Guard(..) | Item::InBounds(..) | Item::Unshared(_) | Item::Check(..) | Item::Fallback(_) => {}
            }
        }
    }

    fn guard_node(&mut self, id: NodeId, end: End) {
        let (node, is_tested) = (&self.nodes.kernel[id], end.has_tested(self.nodes.kernel, id));
        if let Kind::Op(op, operands) = &node.kind
            && node.is_checked
            && !is_tested
        {
            let (to, operands) = (
                self.out.declare(self.out.ty(node.ty, false)),
                operands.iter().map(|&it| self.nodes.get(it)).collect(),
            );
            self.out.steps.push(Step::Checked { to, op: *op, operands, subject: Subject::Check(id, None) });
            self.nodes.set(id, Operand::Value(to));
        } else {
            self.evaluate(id, if let End::Last(last) = end { last } else { integer(Scalar::I64, 0) });
        }
        if let Some(bound) = node.bound.filter(|_| !is_tested) {
            self.out.guard(Test::Within(self.nodes.get(id), bound), Subject::Bound(id));
        }
    }

    fn address(&mut self, location: &Location) -> Operand {
        self.out.define(self.candidate.processor.address(), false, Expr::Address(self.place(location)))
    }

    /// Whether loading a whole vector before storing any of it gives what one iteration at a time would. The addresses
    /// are those of the store and of the other access, in the block's first and last iteration.
    fn keeps_order(&mut self, overlap: &Overlap, starts: [Operand; 2], ends: [Operand; 2]) -> Operand {
        let [(store_type, store), (other_type, other)] = [&overlap.store, &overlap.other].map(|it| self.geometry(it));
        let out = &mut self.out;
        if overlap.trails {
            let comparison =
                if overlap.order == Order::EarlierLoad { Comparison::LessOrEqual } else { Comparison::Less };
            return out.op(Op::Compare(comparison), &starts);
        }
        let reasons = if store.stride != 0 && store.stride == other.stride && store.stride.abs() < 1 << 16 {
            // The other access is this many bytes ahead of the store, in the direction that both go.
            let ahead = out.op(Op::WrappingSubtract, &if store.stride > 0 { [starts[1], starts[0]] } else { starts });
            let ahead = out.resize(ahead, Scalar::I64.with_bits(self.candidate.processor.pointer_bits));
            let vector = store.stride.abs() * i128::from(self.schedule.lanes);
            let least = match overlap.order {
                Order::EarlierLoad => 0,
                Order::LaterLoad => 1,
                Order::Store => vector,
            };
            let phase = out.with(Op::Remainder, ahead, store.stride.abs());
            let (is_ahead, is_between) =
                (out.is(ahead, Comparison::GreaterOrEqual, least), out.is(phase, Comparison::NotEqual, 0));
            [out.op(Op::Or, &[is_ahead, is_between]), out.is(ahead, Comparison::LessOrEqual, -vector)]
        } else {
            let [store, other] = [(0, store_type), (1, other_type)].map(|(side, ty)| {
                let [least, greatest] = [Op::Min, Op::Max].map(|op| out.op(op, &[starts[side], ends[side]]));
                [least, out.with(Op::WrappingAdd, greatest, ty.bytes().into())]
            });
            [[store[1], other[0]], [other[1], store[0]]]
                .map(|sides| out.op(Op::Compare(Comparison::LessOrEqual), &sides))
        };
        out.op(Op::Or, &reasons)
    }
}

/// Whether all that must be tested in an inner loop changes steadily with its counter, so that its two ends settle it.
fn is_linear(kernel: &Kernel, inner: &Inner, end: End) -> bool {
    const IRREGULAR: u32 = 2;
    let is_tested = |node: &NodeId| end.has_tested(kernel, *node);
    // The degree of each node in the counter. What comes before the loop has none.
    let mut degrees = vec![0; kernel.nodes.len()];
    degrees[inner.offset.0] = 1;
    let mut linear = true;
    each_item(&inner.body, &mut |item| match item {
        Item::Node(id) if kernel[*id].is_live && kernel[*id].shape != Shape::Varying => {
            let node = &kernel[*id];
            let operands = node.kind.operands().into_iter().map(|operand| degrees[operand.0]);
            let op = if let Kind::Op(op, _) = node.kind { Some(op).filter(|_| node.ty.is_integer()) } else { None };
            degrees[id.0] = match op {
                Some(Op::Add | Op::Subtract | Op::Negate | Op::Convert(_)) => operands.max().unwrap_or(0),
                Some(Op::Multiply) => operands.sum::<u32>().min(IRREGULAR),
                _ => operands.max().unwrap_or(0).min(1) * IRREGULAR,
            };
            linear &= degrees[id.0] < IRREGULAR || is_tested(id) || !node.is_checked && node.bound.is_none();
        }
        Item::Guard(comparison, a, b) if !(is_tested(a) && is_tested(b)) => {
            linear &= degrees[a.0].max(degrees[b.0]) < if *comparison == Comparison::NotEqual { 1 } else { IRREGULAR };
        }
        Item::InBounds(a, b) if !(is_tested(a) && is_tested(b)) => linear &= degrees[a.0].max(degrees[b.0]) < IRREGULAR,
        Item::Unshared(_) => linear = false,
        Item::Inner(nested) => {
            linear &= degrees[nested.distance.0] == 0;
            for carried in &nested.carried {
                [degrees[carried.current.0], degrees[carried.result.0]] = [IRREGULAR; 2];
            }
        }
        Item::Node(_) | Item::Guard(..) | Item::InBounds(..) | Item::Check(..) | Item::Fallback(_) => {}
    });
    linear
}
