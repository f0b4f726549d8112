//! Gives each node its range. For that it chooses bounds to assume of the inputs, so that interval arithmetic proves
//! the checks downstream.
//!
//! A bound on a uniform input is tested once a block, and one on a loaded value costs less than most checks. Each is as
//! loose as the proofs allow, because values beyond it run at the plain loop's speed.

use super::*;
use crate::passes::interval::outcome;

/// No tighter bound is assumed, in bits of magnitude, so that 16-bit samples and weights with 15 bits of fraction pass.
const FLOOR: u32 = 15;
/// The same for an input that has only 16 bits itself, and for an inner loop's length.
const SMALL_FLOOR: u32 = 10;
/// What a uniform input may be held to for the sake of narrower lanes alone. Weights in 16.16 fixed point pass.
const NARROWING: u32 = 18;
/// A counter is taken to fit 32-bit lanes, with room to spare.
const COUNTER: u32 = 30;

pub(super) fn choose(kernel: &mut Kernel, counter: LocalId) {
    let checked: Vec<_> = kernel.nodes.iter().map(|node| node.is_checked).collect();
    let (uniform, loaded) = inputs(kernel);
    let mut lengths = Vec::new();
    each_item(&kernel.body, &mut |item| {
        lengths.extend(if let Item::Inner(inner) = item { Some(inner.distance) } else { None })
    });
    let mut search = Search { kernel, checked, counter, lengths };
    search.bound_counters(&uniform);
    let mut best = (search.cost(), search.bounds());
    let start = best.1.clone();
    // Each further assumption must pay for the values that it turns away.
    for (inputs, narrows) in
        [(uniform.clone(), false), (uniform.clone(), true), ([&uniform[..], &loaded[..]].concat(), false)]
    {
        search.restore(&start);
        search.prove(inputs);
        if narrows {
            search.narrow(&uniform);
        }
        let cost = search.cost();
        if cost < best.0 * if narrows { 0.75 } else { 0.95 } {
            best = (cost, search.bounds());
        }
    }
    search.restore(&best.1);
    search.analyse();
}

/// The integers that come into varying operations from outside: those that guards can test, and those that are loaded.
fn inputs(kernel: &Kernel) -> (Vec<NodeId>, Vec<NodeId>) {
    let mut uniform: BTreeSet<_> = kernel
        .varying()
        .filter(|node| matches!(node.kind, Kind::Op(..) | Kind::Previous { .. } | Kind::Running { .. }))
        .flat_map(|node| node.kind.operands())
        .collect();
    uniform.extend(kernel.reductions.iter().flat_map(|reduction| reduction.terms.iter().map(|&(term, _)| term)));
    each_item(&kernel.body, &mut |item| {
        if let Item::Inner(inner) = item {
            uniform.extend(inner.carried.iter().map(|carried| carried.start).chain([inner.distance]));
        }
    });
    let is_wide = |node: &Node, bits| node.is_live && node.ty.is_integer() && node.ty.bits() >= bits;
    uniform.retain(|&id| {
        is_wide(&kernel[id], 16)
            && kernel[id].bound.is_none()
            && kernel[id].shape != Shape::Varying
            && matches!(kernel[id].kind, Kind::Outer(_) | Kind::Op(..) | Kind::Length(_) | Kind::Load(_))
    });
    let is_loaded = |id: &NodeId| {
        is_wide(&kernel[*id], 32) && kernel[*id].shape == Shape::Varying && kernel[*id].kind.source().is_some()
    };
    (uniform.into_iter().collect(), (0..kernel.nodes.len()).map(NodeId).filter(is_loaded).collect())
}

struct Search<'a> {
    kernel: &'a mut Kernel,
    /// Which nodes have a check to prove.
    checked: Vec<bool>,
    counter: LocalId,
    /// Of the inner loops.
    lengths: Vec<NodeId>,
}

impl Search<'_> {
    fn bounds(&self) -> Vec<Option<Interval>> {
        self.kernel.nodes.iter().map(|node| node.bound).collect()
    }

    fn restore(&mut self, bounds: &[Option<Interval>]) {
        self.kernel.nodes.iter_mut().zip(bounds).for_each(|(node, bound)| node.bound = *bound);
    }

    fn cost(&mut self) -> f64 {
        self.analyse();
        let cost = self.kernel.cost();
        cost.bits + 256.0 * cost.single
    }

    fn set(&mut self, inputs: &[NodeId], bits: u32) {
        for input in inputs {
            let node = &mut self.kernel.nodes[input.0];
            let bits = bits.max(if node.ty.bits() == 16 || self.lengths.contains(input) { SMALL_FLOOR } else { FLOOR });
            // Lanes are tested by their bits. A guard can leave out the least value, which gains a product one bit.
            let (all, most) = (Interval::of(node.ty), (1 << bits) - 1);
            let least = if node.shape == Shape::Varying { !most } else { -most };
            node.bound = Some(Interval::new(least, most).clamp(all)).filter(|bound| bound.greatest < all.greatest);
        }
    }

    /// Bounds the counter, and what it is compared with, where lanes hold them.
    fn bound_counters(&mut self, uniform: &[NodeId]) {
        let kernel = &*self.kernel;
        let is_counter = |id: &NodeId| {
            kernel[*id]
                .form
                .terms
                .iter()
                .any(|(term, multiple)| kernel[*term].kind == Kind::Outer(self.counter) && multiple.abs() == 1)
        };
        let mut counters: Vec<_> = uniform.iter().copied().filter(is_counter).collect();
        for node in kernel.varying() {
            if let Kind::Op(Op::Compare(_), sides) = &node.kind
                && sides.iter().any(is_counter)
            {
                counters.extend(sides.iter().filter(|side| uniform.contains(side)));
            }
        }
        self.set(&counters, COUNTER);
    }

    /// The checks that are not needed, the divisions that fit in floats, and the sums whose terms need no test.
    fn proofs(&mut self) -> Vec<bool> {
        self.analyse();
        let kernel = &*self.kernel;
        let is_proved = |node: &Node| match &node.kind {
            // Testing the value itself is as cheap as testing an input, and turns less away.
            Kind::Op(Op::Convert(_) | Op::ShiftLeft | Op::ShiftRight, _) => true,
            Kind::Op(Op::Divide | Op::Remainder, operands) if node.ty.is_integer() => {
                matches!(kernel[operands[1]].kind, Kind::Constant(divisor) if divisor.bits().is_power_of_two())
                    || lane_type(kernel, node).bits() <= 32
            }
            Kind::Op(..)
            | Kind::Constant(_)
            | Kind::Outer(_)
            | Kind::Iteration
            | Kind::Length(_)
            | Kind::Load(_)
            | Kind::Lookup(_)
            | Kind::Looped
            | Kind::Previous { .. }
            | Kind::Running { .. } => !node.is_checked,
        };
        kernel
            .varying()
            .flat_map(|node| [is_proved(node), is_proved(node) || divisor_for_floats(kernel, node).is_some()])
            .chain(kernel.reductions.iter().map(|reduction| kernel.has_small_terms(reduction)))
            .collect()
    }

    fn keeps(&mut self, wanted: &[bool]) -> bool {
        self.proofs().into_iter().zip(wanted).all(|(proved, &wanted)| proved || !wanted)
    }

    /// Bounds the fewest inputs, as loosely as can be, that prove all that the tightest bounds would.
    fn prove(&mut self, mut inputs: Vec<NodeId>) {
        let before = self.bounds();
        // A counter passes any tight bound too soon.
        inputs.retain(|&input| self.kernel[input].shape == UNIFORM || self.kernel[input].shape == Shape::Varying);
        self.set(&inputs, 0);
        let wanted = self.proofs();
        inputs.retain(|&input| {
            self.kernel.nodes[input.0].bound = before[input.0];
            let is_needed = !self.keeps(&wanted);
            if is_needed {
                self.set(&[input], 0);
            }
            is_needed
        });
        let mut factors = BTreeSet::new();
        for (index, node) in self.kernel.nodes.iter().enumerate().rev() {
            let is_product = matches!(&node.kind, Kind::Op(Op::Multiply, sides) if sides.iter().all(|&side| !matches!(self.kernel[side].kind, Kind::Constant(_))));
            if node.shape == Shape::Varying && (is_product || factors.contains(&NodeId(index))) {
                factors.extend(node.kind.operands());
            }
        }
        // Factors of up to 32 bits multiply in one instruction. They go first, but leave the others as much as they take.
        let (factors, others): (Vec<_>, Vec<_>) = inputs.iter().partition(|input| factors.contains(input));
        self.loosen(&inputs, if factors.is_empty() { 63 } else { 31 }, &wanted);
        self.loosen(&others, 63, &wanted);
    }

    fn loosen(&mut self, inputs: &[NodeId], most: u32, wanted: &[bool]) {
        let (mut good, mut bad) = (0, most + 1);
        while !inputs.is_empty() && bad - good > 1 {
            let middle = (good + bad) / 2;
            self.set(inputs, middle);
            if self.keeps(wanted) { good = middle } else { bad = middle }
        }
        self.set(inputs, good);
    }

    fn narrow(&mut self, uniform: &[NodeId]) {
        let is_loose = |input: &NodeId| {
            // A running total soon outgrows a tight bound.
            let grows = |node: &Node| matches!(node.kind, Kind::Running { start, .. } if start == *input);
            self.kernel[*input].shape == UNIFORM
                && !self.kernel.varying().any(grows)
                && self.kernel[*input].bound.is_some_and(|bound| bound.greatest >= 1 << NARROWING)
        };
        self.set(&uniform.iter().copied().filter(is_loose).collect::<Vec<_>>(), NARROWING);
    }

    /// Gives every node its range, and drops the checks that cannot fail.
    fn analyse(&mut self) {
        let body = std::mem::take(&mut self.kernel.body);
        self.items(&body);
        self.kernel.body = body;
    }

    fn items(&mut self, items: &[Item]) {
        for item in items {
            match item {
                Item::Node(node) => self.node(*node),
                Item::Inner(inner) => self.inner(inner),
                Item::Guard(..) | Item::InBounds(..) | Item::Unshared(_) | Item::Check(..) | Item::Fallback(_) => {}
            }
        }
    }

    fn node(&mut self, id: NodeId) {
        let (kernel, node) = (&*self.kernel, &self.kernel[id]);
        let all = Interval::of(node.ty);
        let range = match &node.kind {
            _ if !node.is_live => all,
            Kind::Constant(number) => Interval::exactly(*number),
            Kind::Iteration => Interval::new(0, kernel.block - 1),
            Kind::Length(_) => Interval::LENGTH,
            Kind::Load(Location { root: Root::Constant(_, value), .. })
            | Kind::Lookup(Location { root: Root::Constant(_, value), .. }) => range_of(value, node.ty).unwrap_or(all),
            Kind::Op(op, operands) => {
                let ranges: Vec<_> = operands.iter().map(|&operand| kernel[operand].range).collect();
                let range = outcome(*op, kernel[operands[0]].ty, &ranges).exact.clamp(all);
                kernel.blend(node).map_or(range, |blend| range.clamp(blend))
            }
            Kind::Previous { start, value } => kernel[*start].range.join(kernel[*value].range),
            Kind::Running { op: Op::Min | Op::Max, start, step } => kernel[*start].range.join(kernel[*step].range),
            Kind::Running { op: Op::WrappingAdd, start, step } => {
                Some(kernel.travel(*start, *step)).filter(|it| it.is_within(all)).unwrap_or(all)
            }
            Kind::Outer(_) | Kind::Load(_) | Kind::Lookup(_) | Kind::Looped | Kind::Running { .. } => all,
        };
        let is_checked = self.checked[id.0] && kernel.can_fail(node);
        let node = &mut self.kernel.nodes[id.0];
        (node.range, node.is_checked) = (node.bound.map_or(range, |bound| range.clamp(bound)), is_checked);
    }

    /// Analyses the body with nothing known of the carried values, and again once that has shown how far they can drift.
    fn inner(&mut self, inner: &Inner) {
        let distance = self.kernel[inner.distance].range.greatest.max(1);
        let iterations = (distance + inner.step.abs() - 1) / inner.step.abs();
        self.kernel.nodes[inner.offset.0].range =
            Interval::new(0, iterations - 1).corners(Interval::new(1, 1), |iteration, _| iteration * inner.step);
        for carried in &inner.carried {
            self.kernel.nodes[carried.current.0].range = Interval::of(self.kernel[carried.current].ty);
        }
        self.items(&inner.body);
        for carried in
            inner.carried.iter().filter(|carried| self.kernel[carried.current].ty.is_integer()).collect::<Vec<_>>()
        {
            let (start, next) = (self.kernel[carried.start].range, self.kernel[carried.next].range);
            let drifted = self.drift(&inner.body, carried.next, carried.current).map(|drift| {
                let moved = drift.corners(Interval::new(0, iterations - 1), i128::saturating_mul);
                start.corners(moved, i128::saturating_add)
            });
            let range = start.join(next);
            self.kernel.nodes[carried.current.0].range = drifted.map_or(range, |drifted| drifted.clamp(range));
        }
        self.items(&inner.body);
        let latched = |carried: &Carried| Some((*carried, self.offered(carried.next, carried.current)?));
        let latches: Vec<_> = inner
            .carried
            .iter()
            .filter(|it| it.is_latch && self.kernel[it.current].is_live)
            .filter_map(latched)
            .collect();
        for (carried, offered) in &latches {
            self.kernel.nodes[carried.current.0].range = self.kernel[carried.start].range.join(*offered);
        }
        if !latches.is_empty() {
            self.items(&inner.body);
        }
        for carried in &inner.carried {
            self.kernel.nodes[carried.result.0].range =
                self.kernel[carried.start].range.join(self.kernel[carried.next].range);
        }
    }

    /// The range of the other values, if `node` only selects between those and `kept`.
    fn offered(&self, node: NodeId, kept: NodeId) -> Option<Interval> {
        let Kind::Op(Op::Select, sides) = &self.kernel[node].kind else { return None };
        let (offered, rest) = if sides[1] == kept { (sides[2], sides[1]) } else { (sides[1], sides[2]) };
        let range = self.kernel[offered].range;
        if rest == kept { Some(range) } else { Some(self.offered(rest, kept)?.join(range)) }
    }

    /// What `node` less `origin` can be, where one is the other plus terms.
    fn drift(&self, items: &[Item], node: NodeId, origin: NodeId) -> Option<Interval> {
        let mut known = BTreeMap::from([(origin, Interval::new(0, 0))]);
        for item in items {
            if let Item::Node(id) = item
                && let Kind::Op(op, sides) = &self.kernel[*id].kind
            {
                let plus = |base: NodeId, term: NodeId, sign: i128| {
                    Some(known.get(&base)?.corners(self.kernel[term].range, |a, b| a.saturating_add(sign * b)))
                };
                let drift = match (op, &sides[..]) {
                    (Op::Add, &[a, b]) => plus(a, b, 1).or_else(|| plus(b, a, 1)),
                    (Op::Subtract, &[a, b]) => plus(a, b, -1),
                    (Op::Select, [_, yes, no]) => known.get(yes).zip(known.get(no)).map(|(yes, no)| yes.join(*no)),
                    _ => None,
                };
                known.extend(drift.map(|drift| (*id, drift)));
            } else if let Item::Inner(inner) = item {
                let iterations = Interval::new(0, self.kernel[inner.distance].range.greatest.max(0));
                for carried in &inner.carried {
                    let Some(&start) = known.get(&carried.start) else { continue };
                    let Some(each) = self.drift(&inner.body, carried.next, carried.current) else { continue };
                    let moved = each.corners(iterations, i128::saturating_mul);
                    known.insert(carried.result, start.corners(moved, i128::saturating_add));
                }
            }
        }
        known.get(&node).copied()
    }
}

/// The range of the numbers of one type in a constant that is short enough to look through again and again.
fn range_of(value: &Value, ty: Scalar) -> Option<Interval> {
    match value {
        Value::Number(number) if number.ty() == ty => Some(Interval::exactly(*number)),
        Value::Array(parts) if parts.len() <= 256 => {
            parts.iter().map(|part| range_of(part, ty)).reduce(|a, b| Some(a?.join(b?)))?
        }
        Value::Number(_) | Value::Array(_) | Value::String(_) | Value::Record(_) | Value::Result(_) => None,
    }
}
