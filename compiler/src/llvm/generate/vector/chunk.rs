//! One vector's worth of rounds: compute everything, test once, and only then store.

use inkwell::IntPredicate::{EQ, NE};
use inkwell::basic_block::BasicBlock;

use super::super::Unit;
use super::super::emit::{Val, Variable};
use super::super::flow::returned;
use super::super::frame::Frame;
use super::latest::Latest;
use super::reduce::Total;
use super::scalars::{Scalars, write_inner};
use crate::model::{Op, Scalar};
use crate::passes::kernel::{Inner, Item, Kind, NodeId, Shape, identity, lane};

#[derive(Clone, Copy)]
pub(super) struct Rounds<'c> {
    /// The round of lane 0, counted from the block's start.
    pub first: Val<'c>,
    /// The lanes that count, if not all do. The others compute nonsense, which must do no harm.
    pub active: Option<Val<'c>>,
}

/// A vector, with the type of its lanes.
pub(super) type Lanes<'c> = (Val<'c>, Scalar);

/// Lanes that say a check has failed: by being true, or by having one of some bits set.
#[derive(Clone, Copy)]
pub(super) struct Alarm<'c> {
    pub lanes: Val<'c>,
    pub bits: Option<Val<'c>>,
}

pub(super) struct Chunk<'a, 'u, 'c, 'p> {
    pub unit: &'u Unit<'c, 'p>,
    pub scalars: Scalars<'a, 'c>,
    pub rounds: Rounds<'c>,
    pub vectors: Vec<Option<Lanes<'c>>>,
    latest: &'a [Latest<'c>],
    /// For each node, what its check found.
    checks: Vec<Vec<Alarm<'c>>>,
    /// The alarms so far, merged by their width and bits.
    alarms: Vec<(Alarm<'c>, Variable<'c>)>,
    /// Where the merged alarms are cleared.
    start: BasicBlock<'c>,
    decline: BasicBlock<'c>,
}

pub(super) fn write<'c>(
    frame: &mut Frame<'_, 'c, '_>,
    first: &Scalars<'_, 'c>,
    totals: &[Total<'c>],
    latest: &[Latest<'c>],
    rounds: Rounds<'c>,
    decline: BasicBlock<'c>,
) {
    let (e, kernel) = (frame.unit, first.plan.kernel);
    let (start, body, count) = (e.current(), e.block(), kernel.nodes.len());
    let mut chunk = Chunk {
        unit: e,
        scalars: first.clone(),
        rounds,
        vectors: vec![None; count],
        latest,
        checks: vec![Vec::new(); count],
        alarms: Vec::new(),
        start,
        decline,
    };
    e.enter(body);
    chunk.items(frame, &kernel.body, 0);
    totals.iter().for_each(|total| chunk.test_terms(total));
    let stored: Vec<_> = kernel
        .stores
        .iter()
        .map(|(location, value)| (location, chunk.vector(*value, kernel[*value].ty), kernel[*value].ty))
        .collect();
    let alarms: Vec<_> = chunk.alarms.iter().map(|&(alarm, lanes)| Alarm { lanes: e.get(lanes), ..alarm }).collect();
    chunk.decline_on(&alarms);
    chunk.store(frame, &stored);
    latest.iter().for_each(|latest| latest.keep(&chunk));
    for total in totals {
        let reduction = &kernel.reductions[total.reduction];
        let nothing = e.splat(e.number(identity(reduction.op, total.lane_type)), first.plan.lanes);
        let added = chunk.vector(reduction.contribution, total.lane_type);
        let added = rounds.active.map_or(added, |active| e.select(active, added, nothing));
        e.set(total.lanes, frame.arithmetic().plain(reduction.op, total.lane_type, &[e.get(total.lanes), added]));
    }
    let end = e.current();
    e.enter(start);
    e.jump(body);
    e.enter(end);
}

impl<'c> AsMut<[Option<Val<'c>>]> for Chunk<'_, '_, 'c, '_> {
    fn as_mut(&mut self) -> &mut [Option<Val<'c>>] {
        self.scalars.as_mut()
    }
}

impl<'c> Chunk<'_, '_, 'c, '_> {
    fn items(&mut self, frame: &mut Frame<'_, 'c, '_>, items: &[Item], depth: usize) {
        let (e, kernel) = (self.unit, self.scalars.plan.kernel);
        for item in items {
            match *item {
                Item::Node(id) if !kernel[id].is_live => {}
                Item::Node(id) => match (kernel[id].shape, &kernel[id].kind) {
                    (Shape::Strided(stride), _) if depth == 0 => {
                        self.scalars.values[id.0] = Some(self.scalars.advanced(frame, id, stride, self.rounds.first));
                    }
                    (Shape::Strided(_) | Shape::Affine, _) => self.scalars.evaluate(frame, id, self.rounds.first),
                    (Shape::Varying, Kind::Op(op, operands)) => {
                        let mut alarms = Vec::new();
                        self.vectors[id.0] =
                            Some(self.operate(frame.arithmetic(), &kernel[id], *op, operands, &mut alarms));
                        self.checks[id.0] = alarms;
                    }
                    (Shape::Varying, Kind::Previous { .. } | Kind::Running { .. }) => {
                        self.vectors[id.0] = Some(Latest::handed(self.latest, self, id));
                    }
                    (Shape::Varying, _) => {
                        let loaded = self.load(frame, id, items);
                        self.vectors[id.0] = Some((loaded, kernel[id].ty));
                        if let Some(bound) = kernel[id].bound {
                            let bits = e.int(e.scalar(kernel[id].ty), !(bound.greatest - bound.least));
                            self.sound(Alarm { lanes: e.sub(loaded, e.like(loaded, bound.least)), bits: Some(bits) });
                        }
                    }
                },
                Item::Check(id, mask) => {
                    for alarm in self.checks[id.0].clone() {
                        let heeded = |mask| {
                            e.select(self.vector(mask, Scalar::Bool), alarm.lanes, alarm.lanes.get_type().const_zero())
                        };
                        self.sound(Alarm { lanes: mask.map_or(alarm.lanes, heeded), ..alarm });
                    }
                }
                Item::Decline(condition) => {
                    self.sound(Alarm { lanes: self.vector(condition, Scalar::Bool), bits: None })
                }
                Item::Inner(ref inner) => self.inner(frame, inner, depth),
                Item::Guard(..) | Item::InBounds(..) | Item::Unshared(_) => {}
            }
        }
    }

    fn inner(&mut self, frame: &mut Frame<'_, 'c, '_>, inner: &Inner, depth: usize) {
        let (e, kernel) = (self.unit, self.scalars.plan.kernel);
        let varying = inner
            .carried
            .iter()
            .filter(|carried| kernel[carried.current].is_live && kernel[carried.current].shape == Shape::Varying);
        let start = |carried: &crate::passes::kernel::Carried| {
            let ty = lane(kernel[carried.result].ty, kernel[carried.result].range);
            (*carried, e.variable(self.vector(carried.start, ty)), ty)
        };
        let (varying, carried) = (varying.map(start).collect::<Vec<_>>(), self.scalars.carry(frame, inner));
        write_inner(frame, self, (inner, carried, false), |frame, this| {
            varying.iter().for_each(|&(carried, lanes, ty)| this.vectors[carried.current.0] = Some((e.get(lanes), ty)));
            this.items(frame, &inner.body, depth + 1);
            varying.iter().for_each(|&(carried, lanes, ty)| e.set(lanes, this.vector(carried.next, ty)));
        });
        varying.iter().for_each(|&(carried, lanes, ty)| self.vectors[carried.result.0] = Some((e.get(lanes), ty)));
    }

    /// A node's value in every lane, as a `ty`. An integer that does not fit keeps its low bits.
    pub(super) fn vector(&self, id: NodeId, ty: Scalar) -> Val<'c> {
        let (e, plan) = (self.unit, self.scalars.plan);
        let node = &plan.kernel[id];
        let resized = |value, from: Scalar| if ty.is_float() { value } else { e.resize(value, from, ty.bits()) };
        // Going through the narrowest type tells LLVM that the upper bits are only its sign.
        let narrowed = |value, from: Scalar| match lane(node.ty, node.range) {
            narrow if narrow.bits() == 32 && from.bits() == 64 => resized(e.resize(value, from, 32), narrow),
            _ => resized(value, from),
        };
        match (node.shape, &node.kind) {
            (Shape::Varying, _) => {
                self.vectors[id.0].map(|(lanes, from)| resized(lanes, from)).expect("a node comes after its operands")
            }
            _ if plan.lanes == 1 => narrowed(self.scalars.get(id), node.ty),
            (Shape::Strided(0), _) => e.splat(resized(self.scalars.get(id), node.ty), plan.lanes),
            (Shape::Strided(stride), _) => {
                let steps: Vec<_> =
                    (0..plan.lanes).map(|lane| e.int(e.scalar(ty), stride.wrapping_mul(lane.into()))).collect();
                e.add(e.splat(resized(self.scalars.get(id), node.ty), plan.lanes), e.constant_vector(&steps))
            }
            (Shape::Affine, Kind::Op(op, operands)) => {
                let (a, b) = (self.vector(operands[0], ty), self.vector(operands[operands.len() - 1], ty));
                match op {
                    Op::Add => e.add(a, b),
                    Op::Subtract => e.sub(a, b),
                    Op::Multiply => e.mul(a, b),
                    Op::Negate => e.sub(e.like(a, 0), a),
                    _ => a,
                }
            }
            (Shape::Affine, kind) => unreachable!("{kind:?} cannot be affine"),
        }
    }

    fn test_terms(&mut self, total: &Total<'c>) {
        let (e, kernel) = (self.unit, self.scalars.plan.kernel);
        let Some(limit) = total.limit else { return };
        for &(term, _) in &kernel.reductions[total.reduction].terms {
            let lanes = self.vector(term, kernel[term].ty);
            let (lanes, span) = match kernel[term].range.least {
                0.. => (lanes, limit),
                _ => (e.add(lanes, e.splat(limit, e.lanes(lanes))), e.add(limit, limit)),
            };
            self.sound(Alarm { lanes, bits: Some(e.sub(e.like(span, 0), span)) });
        }
    }

    pub(super) fn sound(&mut self, alarm: Alarm<'c>) {
        let e = self.unit;
        if self.scalars.plan.lanes == 1 {
            return self.decline_on(&[alarm]);
        }
        let is_alike =
            |(known, _): &&(Alarm<'c>, _)| known.bits == alarm.bits && known.lanes.get_type() == alarm.lanes.get_type();
        let merged = self.alarms.iter().find(is_alike).map(|&(_, merged)| merged).unwrap_or_else(|| {
            let here = e.current();
            e.enter(self.start);
            self.alarms.push((alarm, e.variable(alarm.lanes.get_type().const_zero())));
            e.enter(here);
            self.alarms[self.alarms.len() - 1].1
        });
        e.set(merged, e.or(e.get(merged), alarm.lanes));
    }

    /// Declines the chunk if an alarm has sounded in any lane that counts.
    fn decline_on(&self, alarms: &[Alarm<'c>]) {
        let (e, vector_bits) = (self.unit, self.scalars.plan.processor.vector_bits);
        let (mut tests, mut registers) = (Vec::new(), Vec::new());
        for &Alarm { mut lanes, bits } in alarms {
            if let Some(active) = self.rounds.active {
                lanes = e.select(active, lanes, lanes.get_type().const_zero());
            }
            if let Some(bits) = bits {
                let width = bits.get_type().into_int_type().get_bit_width();
                while e.lanes(lanes) > 2 && e.lanes(lanes) * width > vector_bits {
                    let half = e.lanes(lanes) / 2;
                    lanes = e.or(e.shuffle(lanes, lanes, 0..half), e.shuffle(lanes, lanes, half..2 * half));
                }
                let bits = e.splat(bits, e.lanes(lanes));
                if vector_bits == 256 && e.lanes(lanes) * width == 256 {
                    registers.push([lanes, bits].map(|side| e.reinterpret(side, e.vector(e.integer(64), 4))));
                    continue;
                }
                lanes = e.test(NE, e.and(lanes, bits), 0);
            }
            tests.push(if e.lanes(lanes) == 1 { lanes } else { e.intrinsic("vector.reduce.or", &[lanes]) });
        }
        // Left to itself, LLVM makes each an unsigned comparison, which AVX2 lacks. One `ptest` serves them all.
        let merge =
            |[a, a_bits]: [Val<'c>; 2], [b, b_bits]: [Val<'c>; 2]| [e.or(e.and(a, a_bits), e.and(b, b_bits)); 2];
        let ptest = |sides: [Val<'c>; 2]| e.test(EQ, returned(e.call_intrinsic("x86.avx.ptestz.256", &[], &sides)), 0);
        tests.extend(registers.into_iter().reduce(merge).map(ptest));
        if let Some(has_sounded) = tests.into_iter().reduce(|a, b| e.or(a, b)) {
            e.escape_if(has_sounded, self.decline);
        }
    }
}
