//! Estimates what an iteration costs, in the plain loop and on vectors.

use super::*;
use crate::passes::interval::outcome;

/// What an inner loop is taken to multiply its body by.
pub(crate) const INNER_ITERATIONS: f64 = 8.0;

/// What a masked loop's vectors cost besides, since they wait for their last lane and for each iteration's result.
pub(crate) const DIVERGENCE: f64 = 2.5;
/// A branch that goes the wrong way, in instructions.
const MISPREDICTION: f64 = 20.0;

/// What an iteration takes, in instructions of one cycle or so.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    /// In the plain loop.
    pub plain: f64,
    /// In the kernel, times the bits of a vector.
    pub bits: f64,
    /// In the kernel, where lanes are done one at a time.
    pub single: f64,
}

/// The width of the lanes that hold a node's values.
pub(crate) fn narrow_bits(node: &Node) -> u32 {
    if matches!(node.shape, Shape::Strided(_)) { 16 } else { narrowest(node.ty, node.range).bits().max(8) }
}

impl Kernel {
    /// About how many vector operations it takes to write down.
    pub(super) fn code_size(&self) -> usize {
        let size = |node: &Node| match node.kind {
            Kind::Op(Op::Divide | Op::Remainder, _) if node.ty.is_integer() => 8,
            Kind::Previous { .. } | Kind::Running { .. } => 4,
            Kind::Op(Op::Multiply, _) if node.is_checked && node.ty.bits() == 64 => 2,
            Kind::Op(Op::Convert(_), _) | Kind::Constant(_) | Kind::Outer(_) | Kind::Iteration | Kind::Length(_) => 0,
            Kind::Op(Op::Not, _) if node.ty == Scalar::Bool => 0,
            Kind::Op(..) | Kind::Load(_) | Kind::Lookup(_) | Kind::Looped => 1,
        };
        self.varying().map(size).sum()
    }

    /// What a [`Kind::Running`] would be within in a block, if it never wrapped around.
    pub(super) fn travel(&self, start: NodeId, step: NodeId) -> Interval {
        let moved = self[step].range.corners(Interval::new(0, self.block), i128::saturating_mul);
        self[start].range.corners(moved, i128::saturating_add)
    }

    /// Whether a vector of iterations tests anything.
    pub(crate) fn has_flags(&self) -> bool {
        self.has_fallback() || self.varying().any(|node| node.is_checked || node.bound.is_some())
    }

    /// Whether an operation can fail on operands within their ranges.
    pub(crate) fn can_fail(&self, node: &Node) -> bool {
        let Kind::Op(op, operands) = &node.kind else { return false };
        let divisor = self[operands[operands.len() - 1]].kind.number();
        let is_safe_division =
            *op == Op::Divide && node.ty.is_float() && divisor.is_some_and(|divisor| divisor.as_float() != 0.0);
        !is_safe_division
            && outcome(
                *op,
                self[operands[0]].ty,
                &operands.iter().map(|&operand| self[operand].range).collect::<Vec<_>>(),
            )
            .can_fail
    }

    /// How far an iteration can move a sum down and up.
    pub(crate) fn reach(&self, reduction: &Reduction) -> Interval {
        reduction.terms.iter().fold(Interval::new(0, 0), |reach, &(term, sign)| {
            let moved = self[term].range.corners(Interval::new(0, 1), |term, taken| sign * term * taken);
            reach.corners(moved, |a, b| a + b)
        })
    }

    /// Whether a whole block moves a sum so little that its terms need no test.
    pub(crate) fn has_small_terms(&self, reduction: &Reduction) -> bool {
        self.reach(reduction).magnitude() * SUM_BLOCK <= 1 << self[reduction.total].ty.bits().saturating_sub(2)
    }

    pub(crate) fn cost(&self) -> Cost {
        fn add(kernel: &Kernel, items: &[Item], times: f64, total: &mut Cost) {
            for item in items {
                match item {
                    Item::Node(node) if kernel[*node].is_live => {
                        let cost = kernel.node_cost(&kernel[*node]);
                        total.plain += times * cost.plain;
                        total.bits += times * cost.bits;
                        total.single += times * cost.single;
                    }
                    Item::Inner(inner) => {
                        let before = total.bits;
                        add(kernel, &inner.body, times * INNER_ITERATIONS, total);
                        // The mask is kept up, and tested with the flags.
                        total.bits += times * INNER_ITERATIONS * 4.0 * f64::from(kernel.least_bits);
                        total.bits += if inner.is_masked { (DIVERGENCE - 1.0) * (total.bits - before) } else { 0.0 };
                        // The plain loop mispredicts where it ends.
                        total.plain += if inner.is_masked { times * MISPREDICTION } else { 0.0 };
                    }
                    Item::Node(_) | Item::Guard(..) | Item::InBounds(..) | Item::Unshared(_) => {}
                    Item::Check(..) | Item::Fallback(_) => {}
                }
            }
        }
        let mut total = Cost { plain: 1.0, ..Cost::default() };
        add(self, &self.body, 1.0, &mut total);
        for (location, value) in &self.stores {
            total.plain += 1.0;
            total.bits += self.access_weight(location) * f64::from(self[*value].ty.bits().max(8));
        }
        let mut has_order = false;
        for reduction in &self.reductions {
            let tests = if self.has_small_terms(reduction) { 0 } else { 2 * reduction.terms.len() };
            let added = &self[reduction.contribution];
            // The plain loop does its other work while it waits for each addition.
            let waits = std::mem::replace(&mut has_order, reduction.op == Op::Add);
            total.single += if reduction.op != Op::Add {
                0.0
            } else if waits {
                2.0
            } else {
                5.0
            };
            total.plain += if reduction.packing.is_some() { 4.0 } else { 2.0 };
            total.bits +=
                (1 + tests) as f64 * f64::from(if tests > 0 { added.ty.bits() } else { 2 * narrow_bits(added) });
        }
        for cursor in &self.cursors {
            total.plain += if cursor.mask.is_some() { MISPREDICTION / 4.0 } else { 2.0 };
            total.single += if cursor.mask.is_some() { 0.75 * cursor.cells().count() as f64 } else { 0.0 };
            cursor.cells().for_each(|&(_, value)| total.bits += 2.0 * f64::from(self[value].ty.bits().max(8)));
        }
        for checksum in &self.checksums {
            total.plain += 5.0 * checksum.sums().count() as f64;
            total.bits += 4.0 * (checksum.sums().count() as u32 * narrow_bits(&self[checksum.term])) as f64;
        }
        for choice in &self.choices {
            total.plain += 2.0 + choice.offers.len() as f64;
            choice.offers.iter().for_each(|&(_, offer)| total.bits += 2.0 * f64::from(narrow_bits(&self[offer])));
        }
        total
    }

    fn access_weight(&self, location: &Location) -> f64 {
        match location.moving(&self.nodes) {
            Some((position, _, stride)) if stride != 1 || position + 1 < location.path.len() => 2.0,
            _ => 1.0,
        }
    }

    fn node_cost(&self, node: &Node) -> Cost {
        let bits = f64::from(lane_type(self, node).bits().max(8));
        let check = if node.is_checked { 1.0 } else { 0.0 };
        let (plain, weight, single) = match &node.kind {
            Kind::Op(..) if matches!(node.shape, Shape::Strided(stride) if stride != 0) => (0.5, 0.0, 0.0),
            _ if node.shape != Shape::Varying => (0.0, 0.0, 0.0),
            _ if node.ty == Scalar::Bool && node.range.single().is_some() => (0.0, 0.0, 0.0),
            Kind::Op(Op::Not, _) if node.ty == Scalar::Bool => (0.0, 0.0, 0.0),
            Kind::Load(location) | Kind::Lookup(location) => {
                (1.0, self.access_weight(location) + if node.bound.is_some() { 1.5 } else { 0.0 }, 0.0)
            }
            Kind::Op(Op::Divide | Op::Remainder, operands) if node.ty.is_integer() => {
                match self[operands[1]].kind.number() {
                    Some(divisor) if divisor.bits().is_power_of_two() => (2.0, 2.0, 0.0),
                    _ if divisor_for_floats(self, node).is_some() => (5.0, 7.0, 0.0),
                    Some(_) if bits > 32.0 => (5.0, 0.0, 7.0),
                    Some(_) => (5.0, 6.0, 0.0),
                    None => (14.0, 64.0 * if bits > 32.0 { 24.0 } else { 16.0 } / bits, 0.0),
                }
            }
            Kind::Op(Op::Multiply, _) if node.ty.is_integer() => (2.0, 1.5 + 6.0 * check, 0.0),
            Kind::Op(Op::Convert(to) | Op::Wrap(to), _) if to.is_integer() => (0.5, 0.5 + 2.0 * check, 0.0),
            Kind::Op(Op::Divide | Op::Sqrt, _) => (8.0, 8.0, 0.0),
            Kind::Op(Op::Select, _) => (2.0, 1.0, 0.0),
            Kind::Previous { .. } => (0.5, 1.0, 0.0),
            Kind::Running { .. } => (0.5, 6.0, 0.0),
            Kind::Op(..) => (1.0 + check, 1.0 + 2.0 * check, 0.0),
            Kind::Constant(_) | Kind::Outer(_) | Kind::Iteration | Kind::Length(_) | Kind::Looped => (0.0, 0.0, 0.0),
        };
        Cost { plain, bits: weight * bits, single }
    }
}
