//! Totals: one accumulator a lane during a block, and the proof that adding in order could not have overflowed.

use inkwell::IntPredicate::{EQ, UGT};
use inkwell::basic_block::BasicBlock;

use super::super::arithmetic::sign;
use super::super::emit::{Opcode, Val, Variable};
use super::super::frame::Frame;
use super::scalars::Scalars;
use crate::model::{Op, Scalar};
use crate::passes::interval::Interval;
use crate::passes::kernel::{Kind, identity, lane};

pub(super) struct Total<'c> {
    /// An index into the kernel's reductions.
    pub reduction: usize,
    pub lanes: Variable<'c>,
    pub lane_type: Scalar,
    /// A power of two that the size of each term must stay below, unless the terms' ranges suffice.
    pub limit: Option<Val<'c>>,
    before: Val<'c>,
}

impl<'c> Total<'c> {
    pub(super) fn start(
        frame: &mut Frame<'_, 'c, '_>,
        first: &Scalars<'_, 'c>,
        index: usize,
        rounds: Val<'c>,
        failed: BasicBlock<'c>,
    ) -> Self {
        let (e, plan) = (frame.unit, first.plan);
        let (kernel, reduction) = (plan.kernel, &plan.kernel.reductions[index]);
        let ty = kernel[reduction.total].ty;
        let before = match &kernel[reduction.total].kind {
            Kind::Outer(local) => frame.operand((*local).into()),
            Kind::Load(location) => e.load_scalar(ty, first.locate(frame, location).0),
            other => unreachable!("{other:?} holds no total"),
        };
        // How far the total may go each way, and how far one round can take it.
        let (reach, rounds) = (kernel.reach(reduction), e.widen(rounds));
        let ways = [(reach.greatest, ty.greatest(), true), (-reach.least, ty.least(), false)]
            .into_iter()
            .filter(|(reach, ..)| *reach > 0);
        let ways = ways.map(|(reach, end, is_up)| {
            let end = e.like(before, end);
            (reach, e.widen(if is_up { e.sub(end, before) } else { e.sub(before, end) }))
        });
        let limit = if kernel.has_small_terms(reduction) {
            ways.for_each(|(reach, room)| e.escape_if(e.compare(UGT, e.mul(rounds, e.i64(reach)), room), failed));
            None
        } else {
            ways.map(|(_, room)| room).reduce(|a, b| e.intrinsic("umin", &[a, b])).map(|room| {
                let zeros = |value| e.intrinsic("ctlz", &[value, e.int(e.integer(1), 0)]);
                let terms = e.mul(rounds, e.i64(reduction.terms.len() as i128));
                let each = e.binary(Opcode::LShr, room, e.sub(e.i64(64), zeros(e.sub(terms, e.i64(1)))));
                e.escape_if(e.test(EQ, each, 0), failed);
                e.resize(e.binary(Opcode::LShr, e.i64(1 << 63), zeros(each)), Scalar::U64, ty.bits())
            })
        };
        let lane_type = lane(ty, spread(first, index, kernel.block / i128::from(plan.lanes) + 1));
        let lanes = e.variable(e.splat(e.number(identity(reduction.op, lane_type)), plan.lanes));
        Self { reduction: index, lanes, lane_type, limit, before }
    }

    /// Folds the lanes into the total, once at least one round is done.
    pub(super) fn finish(&self, frame: &mut Frame<'_, 'c, '_>, first: &Scalars<'_, 'c>) {
        let (e, kernel, arithmetic) = (frame.unit, first.plan.kernel, frame.arithmetic());
        let (reduction, mut lanes) = (&kernel.reductions[self.reduction], e.get(self.lanes));
        let (op, ty) = (reduction.op, kernel[reduction.total].ty);
        let all = if ty.is_float() {
            while e.lanes(lanes) > 2 {
                let half = e.lanes(lanes) / 2;
                lanes =
                    arithmetic.plain(op, ty, &[0..half, half..2 * half].map(|picks| e.shuffle(lanes, lanes, picks)));
            }
            if e.lanes(lanes) == 1 {
                lanes
            } else {
                arithmetic.plain(op, ty, &[0, 1].map(|index| e.lane(lanes, index)))
            }
        } else {
            let whole = lane(ty, spread(first, self.reduction, kernel.block + 2 * i128::from(first.plan.lanes)));
            let name = match op {
                Op::WrappingAdd => "add".to_owned(),
                Op::Min | Op::Max => format!("{}{op:?}", sign(whole)).to_lowercase(),
                _ => format!("{op:?}").to_lowercase(),
            };
            lanes = e.resize(lanes, self.lane_type, whole.bits());
            e.resize(
                if e.lanes(lanes) == 1 { lanes } else { e.intrinsic(&format!("vector.reduce.{name}"), &[lanes]) },
                whole,
                ty.bits(),
            )
        };
        let total = arithmetic.plain(op, ty, &[self.before, all]);
        match &kernel[reduction.total].kind {
            Kind::Outer(local) => frame.assign(*local, total),
            Kind::Load(location) => e.store_scalar(ty, first.locate(frame, location).0, total),
            other => unreachable!("{other:?} holds no total"),
        }
    }
}

/// The range of what this many rounds contribute together.
fn spread(first: &Scalars, reduction: usize, rounds: i128) -> Interval {
    let reduction = &first.plan.kernel.reductions[reduction];
    let range = first.plan.kernel[reduction.contribution].range;
    if reduction.op == Op::WrappingAdd { range.corners(Interval::new(0, rounds), i128::saturating_mul) } else { range }
}
