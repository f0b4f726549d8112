//! The range of `p * w + q * (total - w)`. Taken apart, its two terms would seem able to be at their greatest together.

use super::{Kernel, Kind, Node, NodeId};
use crate::model::Op;
use crate::passes::interval::Interval;

impl Kernel {
    /// What a node can be, if it adds two values by weights that have a fixed sum and are not negative.
    pub(super) fn blend(&self, sum: &Node) -> Option<Interval> {
        let [first, second] = sides(sum, Op::Add)?.map(|term| sides(&self[self.unconverted(term)], Op::Multiply));
        let orders = |[a, b]: [NodeId; 2]| [(a, b), (b, a)];
        let (first, second) = (orders(first?), orders(second?));
        let mut pairs = first.into_iter().flat_map(|a| second.into_iter().flat_map(move |b| [(a, b), (b, a)]));
        pairs.find_map(|((p, weight), (q, rest))| {
            let [total, taken] = sides(&self[self.unconverted(rest)], Op::Subtract)?;
            let are_weights = self.unconverted(taken) == self.unconverted(weight)
                && [weight, rest].iter().all(|&it| self[it].range.least >= 0);
            are_weights.then(|| self[p].range.join(self[q].range).corners(self[total].range, i128::saturating_mul))
        })
    }

    fn unconverted(&self, id: NodeId) -> NodeId {
        if let Kind::Op(Op::Convert(to), inner) = &self[id].kind
            && to.is_integer()
            && self[inner[0]].ty.is_integer()
        {
            return self.unconverted(inner[0]);
        }
        id
    }
}

fn sides(node: &Node, wanted: Op) -> Option<[NodeId; 2]> {
    let Kind::Op(op, sides) = &node.kind else { return None };
    (*op == wanted && node.ty.is_integer()).then(|| [sides[0], sides[1]])
}
