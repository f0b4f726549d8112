//! How each node of a kernel changes from one iteration to the next. Guards on a block's two ends settle only what
//! changes linearly.

use std::collections::BTreeMap;

use crate::model::Op;
use crate::vector::kernel::{Item, Kernel, Kind, NodeId, Selector, each_item};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    Fixed,
    Linear,
    Irregular,
}

impl Change {
    /// Of the result of an operation on integers that does not overflow.
    pub(super) fn through(op: Op, operands: impl Iterator<Item = Self>) -> Self {
        let moving: Vec<_> = operands.filter(|&change| change != Self::Fixed).collect();
        let keeps = is_sum(op) || op == Op::Multiply && moving.len() == 1;
        moving.into_iter().max().map_or(Self::Fixed, |most| if keeps { most } else { Self::Irregular })
    }
}

fn is_sum(op: Op) -> bool {
    matches!(op, Op::Add | Op::Subtract | Op::Negate) || matches!(op, Op::Convert(to) if to.is_integer())
}

/// Multiples of nodes. The key `None` has the constant.
type Sum = BTreeMap<Option<NodeId>, i128>;

pub(super) struct Linear<'a> {
    kernel: &'a Kernel,
    sums: Vec<Sum>,
    changes: Vec<Change>,
}

fn constant(sum: &Sum) -> Option<i128> {
    sum.keys().all(Option::is_none).then(|| sum.values().sum())
}

impl<'a> Linear<'a> {
    pub(super) fn of(kernel: &'a Kernel) -> Self {
        let mut this = Self { kernel, sums: Vec::new(), changes: vec![Change::Fixed; kernel.nodes.len()] };
        for (id, node) in kernel.ids().zip(&kernel.nodes) {
            let number = node.kind.number().filter(|_| node.ty.is_integer()).map(|it| [(None, it.as_integer())].into());
            let sum = if let Kind::Op(op, operands) = &node.kind { this.sum(*op, operands) } else { number };
            this.sums.push(sum.unwrap_or_else(|| [(Some(id), 1)].into()));
        }
        let mut sources = vec![Vec::new(); kernel.nodes.len()];
        each_item(&kernel.body, &mut |item| {
            let Item::Inner(inner) = item else { return };
            for carried in &inner.carried {
                [carried.current, carried.result]
                    .into_iter()
                    .for_each(|it| sources[it.0] = vec![carried.start, carried.next]);
            }
        });
        let mut settle = || {
            let before = this.changes.clone();
            kernel.ids().for_each(|id| this.changes[id.0] = this.derive(id, &sources[id.0]));
            before == this.changes
        };
        while !settle() {}
        this
    }

    /// The operation as a sum of other nodes, if it is one.
    fn sum(&self, op: Op, operands: &[NodeId]) -> Option<Sum> {
        let (a, b) = (&self.sums[operands[0].0], &self.sums[operands[operands.len() - 1].0]);
        let parts = if !self.kernel[operands[0]].ty.is_integer() {
            return None;
        } else if op == Op::Multiply {
            vec![constant(a).map(|factor| (factor, b)).or(constant(b).map(|factor| (factor, a)))?]
        } else if is_sum(op) {
            let signs = [if op == Op::Negate { -1 } else { 1 }, if op == Op::Subtract { -1 } else { 1 }];
            signs.into_iter().zip([a, b]).take(operands.len()).collect()
        } else {
            return None;
        };
        let mut sum = Sum::new();
        for (factor, part) in parts {
            for (&term, multiple) in part {
                let entry = sum.entry(term).or_default();
                *entry = entry.checked_add(multiple.checked_mul(factor)?)?;
            }
        }
        sum.retain(|_, multiple| *multiple != 0);
        Some(sum)
    }

    /// Whether a node is a sum with a multiple of `term`.
    pub(super) fn has_term(&self, node: NodeId, term: NodeId) -> bool {
        self.sums[node.0].contains_key(&Some(term))
    }

    /// The result of an operation whose variable terms cancel.
    pub(super) fn constant_result(&self, op: Op, operands: &[NodeId]) -> Option<i128> {
        constant(&self.sum(op, operands)?)
    }

    /// `sources` give a value to the variable of an inner loop.
    fn derive(&self, id: NodeId, sources: &[NodeId]) -> Change {
        let (node, sum) = (&self.kernel[id], &self.sums[id.0]);
        if !sum.contains_key(&Some(id)) {
            return self.of_all(sum.keys().flatten().copied());
        }
        let operands = node.kind.operands();
        let irregular_if = |moves| if moves { Change::Irregular } else { Change::Fixed };
        match &node.kind {
            Kind::Constant(_) | Kind::Outer(_) => Change::Fixed,
            Kind::Iteration => Change::Linear,
            Kind::Op(op, _) if self.kernel[operands[0]].ty.is_integer() => {
                Change::through(*op, operands.iter().map(|it| self.changes[it.0]))
            }
            Kind::Op(..) => irregular_if(self.of_all(operands) != Change::Fixed),
            Kind::Length(place) | Kind::Load(place) => {
                irregular_if(place.path.contains(&Selector::Lane) || self.of_all(operands) != Change::Fixed)
            }
            Kind::Looped => self.of_all(sources.iter().copied()),
            Kind::Previous { .. } | Kind::Running { .. } | Kind::Lookup(_) => Change::Irregular,
        }
    }

    /// The greatest change of any of the nodes.
    pub(super) fn of_all(&self, nodes: impl IntoIterator<Item = NodeId>) -> Change {
        nodes.into_iter().map(|node| self.changes[node.0]).max().unwrap_or(Change::Fixed)
    }
}
