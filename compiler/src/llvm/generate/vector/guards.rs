//! Tests a block's first and last round. What changes steadily between them is then safe in every round.

use inkwell::IntPredicate::{EQ, SGE, SGT, SLE, UGE, ULE};
use inkwell::basic_block::BasicBlock;

use super::super::emit::{Opcode, Val};
use super::super::frame::Frame;
use super::reduce::Total;
use super::scalars::{Scalars, write_inner};
use crate::model::{Op, Type};
use crate::passes::kernel::{Inner, Item, Kernel, Kind, NodeId, Order, Overlap, Shape, UNIFORM, each_item};

#[derive(Clone, Copy)]
struct Probe<'c> {
    round: Val<'c>,
    /// On the last round, what is uniform has been tested already.
    is_last: bool,
    failed: BasicBlock<'c>,
}

impl<'c> Scalars<'_, 'c> {
    pub(super) fn guard_first_round(&mut self, frame: &mut Frame<'_, 'c, '_>, failed: BasicBlock<'c>) {
        self.guard(frame, &self.plan.kernel.body, Probe { round: frame.unit.i64(0), is_last: false, failed }, 0);
    }

    /// On the first round's values. Gives the reductions, ready to run.
    pub(super) fn guard_last_round(
        &self,
        frame: &mut Frame<'_, 'c, '_>,
        rounds: Val<'c>,
        failed: BasicBlock<'c>,
    ) -> Vec<Total<'c>> {
        let (e, kernel, mut last) = (frame.unit, self.plan.kernel, self.clone());
        last.guard(frame, &kernel.body, Probe { round: e.sub(rounds, e.like(rounds, 1)), is_last: true, failed }, 0);
        for overlap in &kernel.overlaps {
            let is_safe = self.keeps_order(frame, &last, overlap);
            e.escape_if(e.not(is_safe), failed);
        }
        (0..kernel.reductions.len()).map(|reduction| Total::start(frame, self, reduction, rounds, failed)).collect()
    }

    fn guard(&mut self, frame: &mut Frame<'_, 'c, '_>, items: &[Item], probe: Probe<'c>, depth: usize) {
        let (e, kernel, arithmetic) = (frame.unit, self.plan.kernel, frame.arithmetic());
        let is_tested = |node: NodeId| probe.is_last && kernel[node].shape == UNIFORM;
        for item in items {
            match item {
                Item::Node(id) if !kernel[*id].is_live || kernel[*id].shape == Shape::Varying => {}
                Item::Node(id) if is_tested(*id) && depth == 0 => {}
                Item::Node(id) => {
                    match &kernel[*id].kind {
                        Kind::Op(op, operands) if kernel[*id].is_checked && !is_tested(*id) => {
                            let fail_if = &mut |fails, _| e.escape_if(fails, probe.failed);
                            self.values[id.0] =
                                Some(arithmetic.checked(*op, kernel[operands[0]].ty, &self.all(operands), fail_if));
                        }
                        _ => self.evaluate(frame, *id, probe.round),
                    }
                    if let Some(bound) = kernel[*id].bound.filter(|_| !is_tested(*id)) {
                        e.escape_if(arithmetic.is_beyond(self.get(*id), bound.least, bound.greatest), probe.failed);
                    }
                }
                Item::Guard(comparison, a, b) if !(is_tested(*a) && is_tested(*b)) => {
                    e.escape_if(
                        e.not(arithmetic.compare(*comparison, kernel[*a].ty, self.get(*a), self.get(*b))),
                        probe.failed,
                    );
                }
                Item::InBounds(index, length) if !(is_tested(*index) && is_tested(*length)) => {
                    e.escape_if(e.compare(UGE, self.get(*index), self.get(*length)), probe.failed);
                }
                Item::Unshared(array) if !probe.is_last => {
                    e.escape_if(e.not(e.is_unshared(e.load_buffer(self.locate(frame, array).0))), probe.failed);
                }
                Item::Inner(inner) => {
                    if e.pointer_bits < 64 {
                        e.escape_if(e.test(SGT, self.get(inner.distance), i32::MAX.into()), probe.failed);
                    }
                    let carried = self.carry(frame, inner);
                    let ends_only = carried.iter().all(Option::is_none) && is_linear(kernel, inner, &is_tested);
                    write_inner(frame, self, (inner, carried, ends_only), |frame, this| {
                        this.guard(frame, &inner.body, probe, depth + 1)
                    });
                }
                Item::Guard(..) | Item::InBounds(..) | Item::Unshared(_) | Item::Check(..) | Item::Decline(_) => {}
            }
        }
    }

    /// Whether loading a whole chunk before storing any of it gives what one round at a time would.
    fn keeps_order(&self, frame: &mut Frame<'_, 'c, '_>, last: &Self, overlap: &Overlap) -> Val<'c> {
        let (e, kernel) = (frame.unit, self.plan.kernel);
        let [(store, store_type), (other, other_type)] =
            [&overlap.store, &overlap.other].map(|location| self.locate(frame, location));
        let [store, other] = [store, other].map(|address| e.address_of(address));
        let stride = |location, ty: &Type| {
            let stride =
                e.geometry(frame.function, kernel, location, ty.scalar().expect("only scalars are accessed")).stride;
            stride * i128::from(e.size_of(ty))
        };
        let bytes = stride(&overlap.store, &store_type);
        if bytes != 0 && bytes == stride(&overlap.other, &other_type) && bytes.abs() < 1 << 16 {
            // The other access is this many bytes ahead of the store, in the direction that both go.
            let ahead = e.mul(e.sub(other, store), e.like(store, bytes.signum()));
            let chunk = bytes.abs() * i128::from(self.plan.lanes);
            let is_ahead = match overlap.order {
                Order::EarlierLoad => e.test(SGE, ahead, 0),
                Order::LaterLoad => e.test(SGT, ahead, 0),
                Order::Store => e.test(SGE, ahead, chunk),
            };
            let is_between = e.not(e.test(EQ, e.binary(Opcode::SRem, ahead, e.like(ahead, bytes.abs())), 0));
            return e.or(e.or(is_ahead, is_between), e.test(SLE, ahead, -chunk));
        }
        let mut extent = |location, first| {
            let (address, ty) = last.locate(frame, location);
            let ends = [first, e.address_of(address)];
            (e.intrinsic("umin", &ends), e.add(e.intrinsic("umax", &ends), e.size(e.size_of(&ty))))
        };
        let (store, other) = (extent(&overlap.store, store), extent(&overlap.other, other));
        e.or(e.compare(ULE, store.1, other.0), e.compare(ULE, other.1, store.0))
    }
}

/// Whether all that must be tested in an inner loop changes steadily with its counter, so that its two ends settle it.
fn is_linear(kernel: &Kernel, inner: &Inner, is_tested: &dyn Fn(NodeId) -> bool) -> bool {
    const IRREGULAR: u32 = 2;
    // The degree of each node in the counter. What comes before the loop has none.
    let mut degrees = vec![0; kernel.nodes.len()];
    degrees[inner.offset.0] = 1;
    let mut linear = true;
    each_item(&inner.body, &mut |item| match item {
        Item::Node(id) if kernel[*id].is_live && kernel[*id].shape != Shape::Varying => {
            let node = &kernel[*id];
            let operands = node.kind.operands().into_iter().map(|operand| degrees[operand.0]);
            degrees[id.0] = match node.kind {
                Kind::Op(Op::Add | Op::Subtract | Op::Negate | Op::Convert(_), _) if node.ty.is_integer() => {
                    operands.max().unwrap_or(0)
                }
                Kind::Op(Op::Multiply, _) if node.ty.is_integer() => operands.sum::<u32>().min(IRREGULAR),
                _ => operands.max().unwrap_or(0).min(1) * IRREGULAR,
            };
            linear &= degrees[id.0] < IRREGULAR || is_tested(*id) || !node.is_checked && node.bound.is_none();
        }
        Item::Guard(comparison, a, b) if !(is_tested(*a) && is_tested(*b)) => {
            linear &= degrees[a.0].max(degrees[b.0])
                < if *comparison == crate::model::Comparison::NotEqual { 1 } else { IRREGULAR };
        }
        Item::InBounds(a, b) if !(is_tested(*a) && is_tested(*b)) => {
            linear &= degrees[a.0].max(degrees[b.0]) < IRREGULAR
        }
        Item::Unshared(_) => linear = false,
        Item::Inner(nested) => {
            linear &= degrees[nested.distance.0] == 0;
            nested
                .carried
                .iter()
                .for_each(|carried| [degrees[carried.current.0], degrees[carried.result.0]] = [IRREGULAR; 2]);
        }
        _ => {}
    });
    linear
}
