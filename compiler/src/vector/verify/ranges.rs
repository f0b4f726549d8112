//! Checks the range that a kernel claims for each node, given those that it claims for the node's operands.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use crate::model::{Comparison, Op, Scalar, Value, float_only_op};
use crate::vector::kernel::{Inner, Item, Kernel, Kind, NodeId, Root, each_item};

/// It is empty where an operation always fails.
pub(super) type Range = RangeInclusive<i128>;

fn hull(values: impl IntoIterator<Item = i128>) -> Range {
    let (least, greatest) =
        values.into_iter().fold((i128::MAX, i128::MIN), |(least, greatest), it| (it.min(least), it.max(greatest)));
    least..=greatest
}

fn ends(range: &Range) -> impl Iterator<Item = i128> + use<> {
    [*range.start(), *range.end()].into_iter().take(if range.is_empty() { 0 } else { 2 })
}

fn union(a: &Range, b: &Range) -> Range {
    hull(ends(a).chain(ends(b)))
}

pub(super) fn intersection(a: &Range, b: &Range) -> Range {
    *a.start().max(b.start())..=*a.end().min(b.end())
}

pub(super) fn is_subset(inner: &Range, outer: &Range) -> bool {
    ends(inner).all(|end| outer.contains(&end))
}

pub(super) fn whole(ty: Scalar) -> Range {
    ty.least()..=ty.greatest()
}

/// The results of a function that changes direction only around zero.
fn sample(a: &Range, b: &Range, apply: impl Fn(i128, i128) -> Option<i128>) -> Range {
    let points = |range: &Range| ends(range).chain((-1..=1).filter(|it| range.contains(it))).collect::<Vec<_>>();
    let (a, b) = (points(a), points(b));
    hull(a.iter().flat_map(|&a| b.iter().filter_map(|&b| apply(a, b)).collect::<Vec<_>>()))
}

fn plus(a: &Range, b: &Range) -> Range {
    sample(a, b, |a, b| Some(a.saturating_add(b)))
}

fn times(a: &Range, b: &Range) -> Range {
    sample(a, b, |a, b| Some(a.saturating_mul(b)))
}

pub(super) struct Ranges<'a> {
    kernel: &'a Kernel,
    loops: Vec<&'a Inner>,
}

impl<'a> Ranges<'a> {
    pub(super) fn of(kernel: &'a Kernel) -> Self {
        let mut loops = Vec::new();
        each_item(&kernel.body, &mut |item| {
            loops.extend(if let Item::Inner(inner) = item { Some(&**inner) } else { None })
        });
        Self { kernel, loops }
    }

    pub(super) fn claimed(&self, id: NodeId) -> Range {
        let node = &self.kernel[id];
        node.kind.number().map_or(node.range.least..=node.range.greatest, |it| it.as_integer()..=it.as_integer())
    }

    /// What an integer or a `bool` can be, with nothing assumed of it.
    pub(super) fn derived(&self, id: NodeId) -> Range {
        let (node, all) = (&self.kernel[id], whole(self.kernel[id].ty));
        let range = match &node.kind {
            Kind::Constant(_) => self.claimed(id),
            Kind::Iteration => 0..=self.kernel.block - 1,
            Kind::Length(_) => 0..=(1 << 56) - 1,
            Kind::Load(place) | Kind::Lookup(place) => {
                if let Root::Constant(_, table) = &place.root {
                    numbers_in(table, node.ty)
                } else {
                    all.clone()
                }
            }
            Kind::Op(Op::Add, terms) => {
                self.blends(terms).iter().fold(self.exact(Op::Add, terms), |a, b| intersection(&a, b))
            }
            Kind::Op(op, operands) => self.exact(*op, operands),
            Kind::Previous { start, value } => union(&self.claimed(*start), &self.claimed(*value)),
            Kind::Running { op: Op::Min | Op::Max, start, step } => union(&self.claimed(*start), &self.claimed(*step)),
            Kind::Running { op: Op::WrappingAdd, start, step } => {
                let reach = plus(&self.claimed(*start), &times(&self.claimed(*step), &(0..=self.kernel.block)));
                if is_subset(&reach, &all) { reach } else { all.clone() }
            }
            Kind::Outer(_) | Kind::Running { .. } => all.clone(),
            Kind::Looped => self.looped(id).unwrap_or(all.clone()),
        };
        intersection(&range, &all)
    }

    /// For each way to read a sum as `p * w + q * (k - w)`, with no negative weight. That is extreme where a weight is 0.
    fn blends(&self, terms: &[NodeId]) -> Vec<Range> {
        let bare = |mut id: NodeId| {
            while let Kind::Op(Op::Convert(_), inner) = &self.kernel[id].kind
                && [id, inner[0]].iter().all(|&it| self.kernel[it].ty.is_integer())
            {
                id = inner[0];
            }
            id
        };
        let sides = |id, wanted| {
            let Kind::Op(op, sides) = &self.kernel[bare(id)].kind else { return None };
            (*op == wanted && self.kernel[id].ty.is_integer()).then(|| [sides[0], sides[1]])
        };
        let blend = |choice: usize| {
            let factors = |term: usize| {
                let [a, b] = sides(terms[term ^ (choice / 4)], Op::Multiply)?;
                Some(if choice & (1 << term) == 0 { [a, b] } else { [b, a] })
            };
            let ([p, weight], [q, rest]) = (factors(0)?, factors(1)?);
            let [total, _] = sides(rest, Op::Subtract).filter(|it| bare(it[1]) == bare(weight))?;
            let are_natural = [weight, rest].iter().all(|&it| *self.claimed(it).start() >= 0);
            are_natural.then(|| times(&union(&self.claimed(p), &self.claimed(q)), &self.claimed(total)))
        };
        (0..8).filter_map(blend).collect()
    }

    /// The result as in mathematics, where there is one.
    fn exact(&self, op: Op, operands: &[NodeId]) -> Range {
        let (a, b) = (self.claimed(operands[0]), self.claimed(operands[operands.len() - 1]));
        let ty = self.kernel[operands[usize::from(op == Op::Select)]].ty;
        let all = whole(op.result(ty));
        if ty.is_float() {
            return all;
        }
        let unless_it_wraps = |range: Range| if is_subset(&range, &all) { range } else { all.clone() };
        let saturated = |range: Range| hull(ends(&range).map(|it| it.clamp(*all.start(), *all.end())));
        let (negated, counts) = (-b.end()..=-b.start(), intersection(&b, &(0..=i128::from(ty.bits()) - 1)));
        match op {
            Op::Add => plus(&a, &b),
            Op::Subtract => plus(&a, &negated),
            Op::Multiply => times(&a, &b),
            Op::Negate => negated,
            Op::WrappingAdd => unless_it_wraps(plus(&a, &b)),
            Op::WrappingSubtract => unless_it_wraps(plus(&a, &negated)),
            Op::WrappingMultiply => unless_it_wraps(times(&a, &b)),
            Op::SaturatingAdd => saturated(plus(&a, &b)),
            Op::SaturatingSubtract => saturated(plus(&a, &negated)),
            Op::Divide => sample(&a, &b, i128::checked_div),
            Op::Remainder => {
                let most = ends(&b).map(i128::abs).max().unwrap_or(0) - 1;
                intersection(&union(&a, &(0..=0)), &(-most..=most))
            }
            Op::Abs => sample(&a, &a, |a, _| Some(a.abs())),
            Op::Min => sample(&a, &b, |a, b| Some(a.min(b))),
            Op::Max => sample(&a, &b, |a, b| Some(a.max(b))),
            Op::Not => plus(&negated, &hull([all.start() + all.end()])),
            Op::And if *a.start() >= 0 || *b.start() >= 0 => {
                0..=[a, b].iter().filter(|side| *side.start() >= 0).map(|side| *side.end()).min().unwrap_or(0)
            }
            Op::And | Op::Or | Op::Xor => {
                let both = union(&a, &b);
                let widths = (0..=64).map(|bits| (if *both.start() < 0 { -(1 << bits) } else { 0 })..=(1 << bits) - 1);
                widths.into_iter().find(|width| is_subset(&both, width)).unwrap_or(all)
            }
            Op::ShiftLeft => unless_it_wraps(sample(&a, &counts, |a, count| Some(a.saturating_mul(1 << count)))),
            Op::ShiftRight => sample(&a, &counts, |a, count| Some(a >> count)),
            Op::CountOnes | Op::LeadingZeros | Op::TrailingZeros => 0..=ty.bits().into(),
            Op::Compare(comparison) => {
                let signs = sample(&plus(&a, &negated), &(0..=0), |difference, _| Some(difference.signum()));
                hull(signs.map(|sign| Comparison::accepts(comparison, Some(sign.cmp(&0))).into()))
            }
            Op::Convert(_) => a,
            Op::Saturate(_) => saturated(a),
            Op::Wrap(_) => unless_it_wraps(a),
            Op::Select => hull(a.flat_map(|condition| ends(&self.claimed(operands[2 - condition as usize])))),
            Op::RotateLeft | Op::RotateRight | Op::Reinterpret(_) | float_only_op!() => all,
        }
    }

    pub(super) fn can_fail(&self, op: Op, operands: &[NodeId]) -> bool {
        let (ty, last) = (self.kernel[operands[0]].ty, operands[operands.len() - 1]);
        let numbers: Option<Vec<_>> = operands.iter().map(|&it| self.kernel[it].kind.number()).collect();
        let divides = matches!(op, Op::Divide | Op::Remainder);
        if let Some(numbers) = numbers {
            op.evaluate(&numbers).is_err()
        } else if !op.can_fail(ty) {
            false
        } else if ty.is_float() {
            !divides || self.kernel[last].kind.number().is_none_or(|divisor| divisor.as_float() == 0.0)
        } else if matches!(op, Op::ShiftLeft | Op::ShiftRight) {
            !is_subset(&self.claimed(last), &(0..=i128::from(ty.bits()) - 1))
        } else {
            divides && self.claimed(last).contains(&0) || !is_subset(&self.exact(op, operands), &whole(op.result(ty)))
        }
    }

    /// From none up to as many iterations as an inner loop can have.
    fn iterations(&self, inner: &Inner) -> Range {
        0..=(self.claimed(inner.distance).end().max(&0) + inner.step.abs() - 1) / inner.step.abs()
    }

    fn looped(&self, id: NodeId) -> Option<Range> {
        self.loops.iter().find_map(|inner| {
            let earlier = 0..=self.iterations(inner).end() - 1;
            if inner.offset == id {
                return Some(times(&earlier, &hull([inner.step])));
            }
            let carried = inner.carried.iter().find(|it| it.current == id || it.result == id)?;
            let either = union(&self.claimed(carried.start), &self.claimed(carried.next));
            let drift =
                self.drift(carried.next, carried.current, &mut HashMap::new()).filter(|_| carried.current == id);
            Some(drift.map_or(either.clone(), |drift| {
                intersection(&either, &plus(&self.claimed(carried.start), &times(&drift, &earlier)))
            }))
        })
    }

    /// What `node` less `origin` can be, where one is the other plus terms.
    fn drift(&self, node: NodeId, origin: NodeId, known: &mut HashMap<NodeId, Option<Range>>) -> Option<Range> {
        if node <= origin {
            return (node == origin).then_some(0..=0);
        } else if let Some(drift) = known.get(&node) {
            return drift.clone();
        }
        let mut from = |base: NodeId, term: Range| Some(plus(&self.drift(base, origin, known)?, &term));
        let nested =
            self.loops.iter().find_map(|inner| Some((inner, inner.carried.iter().find(|it| it.result == node)?)));
        let drift = match (&self.kernel[node].kind, nested) {
            (Kind::Op(Op::Add, sides), _) => {
                from(sides[0], self.claimed(sides[1])).or_else(|| from(sides[1], self.claimed(sides[0])))
            }
            (Kind::Op(Op::Subtract, sides), _) => from(sides[0], times(&self.claimed(sides[1]), &(-1..=-1))),
            (Kind::Op(Op::Select, sides), _) => {
                from(sides[1], 0..=0).zip(from(sides[2], 0..=0)).map(|(yes, no)| union(&yes, &no))
            }
            (_, Some((inner, carried))) => {
                let each = self.drift(carried.next, carried.current, &mut HashMap::new());
                each.and_then(|each| from(carried.start, times(&each, &self.iterations(inner))))
            }
            (_, None) => None,
        };
        known.insert(node, drift.clone());
        drift
    }
}

fn numbers_in(value: &Value, ty: Scalar) -> Range {
    match value {
        Value::Number(number) if number.ty() == ty => hull([number.as_integer()]),
        Value::Array(parts) | Value::Record(parts) => hull(parts.iter().flat_map(|part| ends(&numbers_in(part, ty)))),
        Value::Number(_) | Value::String(_) | Value::Result(_) => whole(ty),
    }
}
