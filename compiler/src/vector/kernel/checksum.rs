//! Checksums: a sum with a modulus, or a sum and the sum of its running values, as in Fletcher's and Adler's.
//!
//! If no iteration reads them, a block needs only the sum of its terms, and their sum weighted by position.

use super::graph::Graph;
use super::*;

/// The greatest term, so that a block's weighted sum fits 64 bits with room to spare.
const GREATEST: i128 = u32::MAX as i128;

#[derive(Clone, Debug)]
pub(crate) struct Checksum {
    pub term: NodeId,
    pub first: Accumulated,
    pub second: Option<Accumulated>,
    /// Whether the second sum adds the first as it is after an iteration's term, and not before.
    pub adds_new: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Accumulated {
    /// A [`Kind::Outer`].
    pub before: NodeId,
    pub reduce: Reduce,
    /// The operations that the checksum stands in for.
    pub chain: Vec<NodeId>,
}

/// What keeps a sum within its type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reduce {
    Fail,
    Wrap,
    Remainder(i128),
    /// The modulus is subtracted once, so no term may be greater than it.
    Subtract(i128),
}

impl Reduce {
    pub(crate) fn modulus(self) -> Option<i128> {
        if let Self::Remainder(modulus) | Self::Subtract(modulus) = self { Some(modulus) } else { None }
    }
}

/// Takes the variables that are checksums out of `carried`, which has the nodes before and after an iteration.
pub(super) fn extract(graph: &mut Graph, carried: &mut Vec<(NodeId, NodeId)>) -> Vec<Checksum> {
    let sums: Vec<_> =
        carried.iter().filter_map(|&(before, after)| Some((after, sum(graph, before, after)?))).collect();
    let is_second = |term: NodeId| sums.iter().any(|(after, (first, _))| [*after, first.before].contains(&term));
    let mut checksums = Vec::new();
    for (after, (first, term)) in sums.iter().filter(|(_, (_, term))| !is_second(*term)) {
        let follows = |(second, added): &&(Accumulated, NodeId)| {
            [*after, first.before].contains(added) && [Reduce::Fail, second.reduce].contains(&first.reduce)
        };
        let second = sums.iter().map(|(_, it)| it).find(follows);
        if graph[*term].shape == Shape::Varying && (second.is_some() || first.reduce.modulus().is_some()) {
            let adds_new = second.is_some_and(|(_, added)| added == after);
            checksums.push(Checksum {
                term: *term,
                first: first.clone(),
                second: second.map(|it| it.0.clone()),
                adds_new,
            });
        }
    }
    for sum in checksums.iter().flat_map(Checksum::sums) {
        carried.retain(|&(before, _)| before != sum.before);
        sum.chain.iter().for_each(|node| graph.nodes[node.0].is_checked = false);
    }
    checksums
}

/// How a variable adds one term, and that term.
fn sum(graph: &Graph, before: NodeId, after: NodeId) -> Option<(Accumulated, NodeId)> {
    graph.local(before).filter(|_| graph[before].ty.is_integer())?;
    let sides = |node: NodeId, wanted: Op| {
        let Kind::Op(op, sides) = &graph[node].kind else { return None };
        (*op == wanted).then(|| (sides[0], sides[1]))
    };
    let by = |node, op| sides(node, op).and_then(|(sum, by)| Some((sum, graph.number(by)?.as_integer())));
    let mut chain = vec![after];
    let (sum, reduce) = if let Some((sum, modulus @ 2..)) = by(after, Op::Remainder) {
        (sum, Reduce::Remainder(modulus))
    } else if let Some((sum, mask)) = by(after, Op::And).filter(|(_, mask)| *mask > 0 && (mask + 1).count_ones() == 1) {
        (sum, Reduce::Remainder(mask + 1))
    } else if let Kind::Op(Op::Select, operands) = &graph[after].kind {
        let (sum, modulus) =
            by(operands[1], Op::Subtract).filter(|&(sum, modulus)| sum == operands[2] && modulus > 1)?;
        (by(operands[0], Op::Compare(Comparison::GreaterOrEqual)) == Some((sum, modulus))).then_some(())?;
        chain.push(operands[1]);
        (sum, Reduce::Subtract(modulus))
    } else {
        (after, if sides(after, Op::Add).is_some() { Reduce::Fail } else { Reduce::Wrap })
    };
    let (a, b) = sides(sum, Op::Add).or(sides(sum, Op::WrappingAdd))?;
    chain.push(sum);
    let term = [(a, b), (b, a)].into_iter().find(|&(own, _)| own == before)?.1;
    Some((Accumulated { before, reduce, chain }, term))
}

impl Checksum {
    pub(crate) fn sums(&self) -> impl Iterator<Item = &Accumulated> {
        [&self.first].into_iter().chain(&self.second)
    }

    /// Whether the terms, once their range is known, are small enough for no sum to overflow before it is reduced.
    pub(super) fn is_sound(&self, kernel: &Kernel) -> bool {
        let (range, most) = (kernel[self.term].range, kernel[self.term].ty.greatest());
        let fits = |reduce: Reduce, term: Option<i128>| match reduce {
            Reduce::Fail | Reduce::Wrap => true,
            Reduce::Remainder(modulus) => modulus <= GREATEST && term.is_none_or(|term| modulus - 1 + term <= most),
            Reduce::Subtract(modulus) => {
                modulus <= GREATEST && term.is_some_and(|term| term <= modulus && modulus - 1 + term <= most)
            }
        };
        let first_reach = self.first.reduce.modulus().map(|modulus| modulus - 1);
        range.is_within(Interval::new(0, GREATEST))
            && fits(self.first.reduce, Some(range.greatest))
            && self.second.as_ref().is_none_or(|second| fits(second.reduce, first_reach))
    }
}
