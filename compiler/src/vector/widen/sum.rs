//! Sums of lanes over a block. Only their total matters, so a processor may add neighbours as it widens them.

use super::Widener;
use super::writer::integer;
use crate::model::Op;
use crate::model::Scalar::{self, *};
use crate::passes::interval::Interval;
use crate::vector::Vectors;
use crate::vector::kernel::{Kind, NodeId, narrowest};
use crate::vector::plan::*;

/// Lanes, in any type that holds their range.
#[derive(Clone, Copy)]
pub(super) struct Ranged {
    pub lanes: Operand,
    pub range: Interval,
}

/// What one vector adds. It is zero in the lanes that are not active.
#[derive(Clone, Copy)]
pub(super) enum Addend {
    Lanes(Ranged),
    Product(Ranged, Ranged),
    /// The magnitude of the difference of two bytes.
    Distance(Operand, Operand),
}

/// An accumulator.
pub(super) struct Sum {
    pub variable: VariableId,
    /// What a lane can come to, and the type in which the total wraps around.
    pub reach: Interval,
    pub ty: Scalar,
    /// What each vector adds besides.
    bias: i128,
}

fn times(range: Interval, count: i128) -> Interval {
    range.corners(Interval::new(0, count), i128::saturating_mul)
}

impl Ranged {
    fn fits(self, ty: Scalar) -> bool {
        self.range.is_within(Interval::of(ty))
    }
}

impl Widener<'_> {
    pub(super) fn addend(&mut self, mut id: NodeId) -> Addend {
        let (kernel, whole) = (self.nodes.kernel, id);
        let mut masks = Vec::from_iter(self.active());
        let is_zero = |node: NodeId| kernel[node].range.single() == Some(0);
        let is_small = |node: &NodeId| narrowest(I64, kernel[*node].range).bits() <= 16;
        while let Kind::Op(op, sides) = &kernel[id].kind {
            if matches!(op, Op::Convert(_)) && kernel[sides[0]].ty.is_integer() && !kernel[id].is_checked {
                id = sides[0];
            } else if *op == Op::Select && is_zero(sides[2]) {
                masks.push(self.vector(sides[0], Bool));
                id = sides[1];
            } else if *op == Op::Multiply && sides.iter().all(is_small) {
                return Addend::Product(self.ranged(sides[0], &masks), self.ranged(sides[1], &[]));
            } else if let (Op::Abs, Kind::Op(Op::Subtract, bytes)) = (op, &kernel[sides[0]].kind)
                && bytes.iter().all(|&byte| kernel[byte].range.is_within(Interval::of(U8)))
                && (self.candidate.processor.vectors.is_x86() || self.candidate.processor.vectors == Vectors::Loops)
                && self.schedule.lanes >= 16
            {
                let sides = [0, 1].map(|side| self.ranged(bytes[side], &masks).lanes);
                return Addend::Distance(self.out.resize(sides[0], U8), self.out.resize(sides[1], U8));
            } else {
                break;
            }
        }
        let active = Vec::from_iter(self.active());
        Addend::Lanes(self.ranged(whole, &active))
    }

    /// A node's lanes where all the masks are true, and zero elsewhere.
    pub(super) fn ranged(&mut self, id: NodeId, masks: &[Operand]) -> Ranged {
        let node = &self.nodes.kernel[id];
        let range = node.range.join(Interval::new(0, 0));
        // Lanes that do not fill a register gain nothing by being narrow.
        let (ty, filling) = (narrowest(node.ty, range), self.candidate.processor.vectors.bits() / self.schedule.lanes);
        let ty = ty.with_bits(filling.clamp(ty.bits(), node.ty.bits()));
        let lanes = self.vector(id, ty);
        let lanes = masks.iter().fold(lanes, |lanes, &mask| self.out.op(Op::Select, &[mask, lanes, integer(ty, 0)]));
        Ranged { lanes: self.out.broadcast(lanes), range }
    }

    /// Adds `group` neighbours, by an instruction that gives this type.
    fn grouped(&mut self, of: Ranged, group: u32, scalar: Scalar, expr: Expr) -> Ranged {
        let lanes = of.lanes.ty(&self.out.values).lanes.map(|lanes| lanes / group);
        Ranged { lanes: self.out.define_as(ValueType { scalar, lanes }, expr), range: times(of.range, group.into()) }
    }

    /// Whether there are lanes enough for two groups.
    fn has_groups(&self, of: Ranged, group: u32) -> bool {
        of.lanes.ty(&self.out.values).lanes >= Some(2 * group)
    }

    /// Gives the sums, and what has been added to each of them.
    fn products(&mut self, a: Ranged, b: Ranged, total: Scalar) -> (Ranged, i128) {
        let (vectors, range) = (self.candidate.processor.vectors, a.range.corners(b.range, i128::saturating_mul));
        let is_wide = total.bits() >= 32;
        let mut dots = match vectors {
            Vectors::Avx512 => vec![([U8, I8], 4, I32), ([I16, I16], 2, I32)],
            Vectors::Avx2 if times(range, 2).is_within(Interval::of(I16)) => {
                vec![([U8, I8], 2, I16), ([I16, I16], 2, I32)]
            }
            Vectors::Avx2 | Vectors::Sse2 | Vectors::Wasm => vec![([I16, I16], 2, I32)],
            Vectors::Neon64 { dots: true } => vec![([U8, U8], 4, U32), ([I8, I8], 4, I32)],
            Vectors::Neon64 { dots: false } | Vectors::Neon32 | Vectors::None | Vectors::Loops => Vec::new(),
        };
        dots.retain(|&(_, group, _)| is_wide && self.has_groups(a, group));
        for (types, group, result) in dots {
            let Some(sides) = [[a, b], [b, a]].into_iter().find(|it| it[0].fits(types[0]) && it[1].fits(types[1]))
            else {
                continue;
            };
            let [first, second] = [0, 1].map(|side| self.out.resize(sides[side].lanes, types[side]));
            let sums = self.grouped(Ranged { range, ..a }, group, result, Expr::Dot(first, second));
            if total.bits() == 32 || self.accumulates_in(sums.range, total).bits() <= 32 {
                return (sums, 0);
            }
            // The greatest sum does not fit an `i32`, but each fits a `u32` once the least is taken off.
            let (lanes, bias) = (self.out.unsigned(sums.lanes), -sums.range.least);
            let lanes = self.out.with(Op::WrappingAdd, lanes, bias);
            return (Ranged { lanes, range: Interval::new(0, sums.range.greatest + bias) }, bias);
        }
        let ty = narrowest(total, range);
        let factors = [a, b].map(|factor| self.out.resize(factor.lanes, ty));
        (Ranged { lanes: self.out.op(Op::WrappingMultiply, &factors), range }, 0)
    }

    /// The sum of all lanes as a scalar, for the addends that the Rust back end has a function for.
    fn whole_sum(&mut self, addend: Addend, total: Scalar) -> Option<Operand> {
        let (scalar, expr) = match addend {
            Addend::Lanes(bytes) => {
                let are_narrow = self.candidate.methods().iter().all(|(_, node)| node.ty.bits() <= 8);
                (are_narrow && bytes.fits(U8) && total.bits() > 8).then_some(())?;
                (I32, Expr::Distances(self.out.resize(bytes.lanes, U8), self.out.broadcast(integer(U8, 0))))
            }
            Addend::Distance(a, b) => (I32, Expr::Distances(a, b)),
            Addend::Product(a, b) => {
                let most = times(a.range.corners(b.range, i128::saturating_mul), self.schedule.lanes.into());
                let result = if total.bits() <= 32 || most.is_within(Interval::of(I32)) { I32 } else { I64 };
                let orders = [[U8, I8], [I16, I16]].into_iter().flat_map(|types| [(types, [a, b]), (types, [b, a])]);
                let (types, sides) =
                    orders.into_iter().find(|(types, it)| it[0].fits(types[0]) && it[1].fits(types[1]))?;
                let [first, second] = [0, 1].map(|side| self.out.resize(sides[side].lanes, types[side]));
                (result, Expr::Dot(first, second))
            }
        };
        Some(self.out.define(scalar, false, expr))
    }

    /// The type that a lane needs for a whole block.
    fn accumulates_in(&self, range: Interval, total: Scalar) -> Scalar {
        narrowest(total, times(range, self.most_vectors()))
    }

    pub(super) fn most_vectors(&self) -> i128 {
        self.schedule.max_block.div_ceil(self.schedule.lanes).into()
    }

    /// How many vectors a block has done, as a `u64`.
    pub(super) fn vectors_done(&mut self) -> Operand {
        let (done, lanes) = (self.count(Input::Done), self.schedule.lanes);
        let done = self.out.resize(done, U64);
        let rounded = self.out.with(Op::WrappingAdd, done, (lanes - 1).into());
        self.out.with(Op::ShiftRight, rounded, lanes.ilog2().into())
    }

    /// Wider lanes that have the same total, if an instruction gives them.
    fn widened(&mut self, sums: Ranged, is_biased: bool) -> Option<Ranged> {
        let (vectors, ty) = (self.candidate.processor.vectors, self.out.scalar(sums.lanes));
        let pairs = |this: &mut Self| this.grouped(sums, 2, ty.with_bits(2 * ty.bits()), Expr::Pairs(sums.lanes));
        if !self.has_groups(sums, 2) {
            None
        } else if matches!(vectors, Vectors::Neon32 | Vectors::Neon64 { .. }) || is_biased {
            Some(pairs(self))
        } else if vectors.is_x86() && ty == U8 && self.has_groups(sums, 8) {
            let zeros = self.out.broadcast(integer(U8, 0));
            Some(self.grouped(sums, 8, U64, Expr::Distances(sums.lanes, zeros)))
        } else if vectors.is_x86() && ty.bits() <= 16 && sums.fits(I16) {
            let lanes = self.out.resize(sums.lanes, I16);
            let ones = self.out.define_as(lanes.ty(&self.out.values), Expr::Splat(integer(I16, 1)));
            Some(self.grouped(sums, 2, I32, Expr::Dot(lanes, ones)))
        } else {
            (ty == U16).then(|| pairs(self))
        }
    }
}

impl Sum {
    /// Adds one vector to a new accumulator, whose total wraps around as a `ty`.
    pub(super) fn add(this: &mut Widener, addend: Addend, ty: Scalar) -> Self {
        if this.candidate.processor.vectors == Vectors::Loops {
            return Self::add_as_scalar(this, addend, ty);
        }
        let (mut sums, bias) = Self::lanes_of(this, addend, ty);
        let lanes = sums.lanes.ty(&this.out.values).lanes.map_or(1, i128::from);
        while this.accumulates_in(sums.range, ty).bits() > this.out.scalar(sums.lanes).bits()
            && let Some(wider) = this.widened(sums, bias != 0)
        {
            sums = wider;
        }
        let (needed, had) = (this.accumulates_in(sums.range, ty), this.out.scalar(sums.lanes));
        let added = this.out.resize(sums.lanes, if had.bits() > needed.bits() { had } else { needed });
        let variable = this.accumulator(added.ty(&this.out.values), integer(this.out.scalar(added), 0));
        this.out.combine(variable, Op::WrappingAdd, added);
        Self { variable, reach: times(sums.range, this.most_vectors()), ty, bias: bias * lanes }
    }

    /// The lanes to add, and what has been added to each of them.
    fn lanes_of(this: &mut Widener, addend: Addend, ty: Scalar) -> (Ranged, i128) {
        match addend {
            Addend::Lanes(lanes) => (lanes, 0),
            Addend::Product(a, b) => this.products(a, b, ty),
            Addend::Distance(a, b) => {
                (this.grouped(Ranged { lanes: a, range: Interval::of(U8) }, 8, U64, Expr::Distances(a, b)), 0)
            }
        }
    }

    /// rustc keeps a sum in registers only if it is a scalar of the loop.
    fn add_as_scalar(this: &mut Widener, addend: Addend, ty: Scalar) -> Self {
        let added = this.whole_sum(addend, ty).unwrap_or_else(|| {
            let (sums, _) = Self::lanes_of(this, addend, ty);
            let terms = this.out.resize(sums.lanes, narrowest(ty, times(sums.range, this.schedule.lanes.into())));
            this.out.reduce(Op::WrappingAdd, terms)
        });
        let (added, variable) = (this.out.resize(added, ty), this.accumulator(this.out.ty(ty, false), integer(ty, 0)));
        this.out.combine(variable, Op::WrappingAdd, added);
        Self { variable, reach: Interval::of(ty), ty, bias: 0 }
    }

    /// Adds what this sum holds now to a new accumulator.
    pub(super) fn add_to_another(&self, this: &mut Widener) -> Self {
        let lanes = Ranged { lanes: this.out.get(self.variable), range: self.reach };
        if !lanes.lanes.ty(&this.out.values).is_vector() {
            let variable = this.accumulator(this.out.ty(self.ty, false), integer(self.ty, 0));
            this.out.combine(variable, Op::WrappingAdd, lanes.lanes);
            return Self { variable, ..*self };
        }
        Self::add(this, Addend::Lanes(lanes), self.ty)
    }

    pub(super) fn total(&self, this: &mut Widener) -> Operand {
        let lanes = this.out.get(self.variable);
        let (ty, Some(count)) = (this.out.scalar(lanes), lanes.ty(&this.out.values).lanes.map(i128::from)) else {
            return lanes;
        };
        let whole = narrowest(self.ty, times(self.reach, count));
        let all = if ty == U8 && whole.bits() > 8 && count >= 16 && this.candidate.processor.vectors.is_x86() {
            let bytes = Ranged { lanes, range: self.reach };
            this.widened(bytes, false).expect("it has groups").lanes
        } else {
            this.out.resize(lanes, if whole.bits() > ty.bits() { whole } else { ty })
        };
        let all = this.out.reduce(Op::WrappingAdd, all);
        let all = this.out.resize(all, self.ty);
        let vectors = this.vectors_done();
        let extra = this.out.with(Op::WrappingMultiply, vectors, self.bias);
        let extra = this.out.resize(extra, self.ty);
        this.out.op(Op::WrappingSubtract, &[all, extra])
    }
}
