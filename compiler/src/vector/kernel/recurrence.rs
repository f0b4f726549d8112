//! Recurrences: variables that each iteration reads from the one before, and that a vector can still compute at once.

use super::build::{Builder, Key};
use super::graph::Graph;
use super::reduction::contribution;
use super::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Recurrence {
    /// An iteration replaces it with something that does not come from it, as with the last sample.
    Previous,
    /// A total by this operation, which the iterations also use.
    Running(Op),
    /// A sum that each iteration takes modulo this. With no negative term, it is the remainder of the whole sum.
    Modular(Number),
}

/// The sum and the modulus, if a node is the remainder by a positive constant.
pub(super) fn as_modular(graph: &Graph, node: NodeId) -> Option<(NodeId, Number)> {
    let Kind::Op(Op::Remainder, sides) = &graph[node].kind else { return None };
    let modulus = graph.number(sides[1]).filter(|modulus| modulus.ty().is_integer() && modulus.as_integer() > 1)?;
    Some((sides[0], modulus))
}

impl Builder<'_> {
    /// Gives a local its value at the start of an iteration, by a node that [`Self::close_recurrence`] completes.
    pub(super) fn open_recurrence(&mut self, local: LocalId, how: Recurrence) -> [NodeId; 2] {
        let start = self.outer(local);
        let node = self.graph.add(Kind::Previous { start, value: start }, self.graph[start].ty, Shape::Varying);
        let mut before = node;
        if let Recurrence::Modular(modulus) = how {
            self.graph.nodes[start.0].bound = Some(Interval::new(0, modulus.as_integer() - 1));
            let modulus = self.graph.constant(modulus);
            before = self.graph.op(Op::Remainder, &[node, modulus]);
        }
        self.put(Key::Local(0, local), before);
        [node, before]
    }

    pub(super) fn close_recurrence(&mut self, local: LocalId, how: Recurrence, [node, before]: [NodeId; 2]) -> Built {
        let (start, value) = (self.outer(local), self.get(Key::Local(0, local)).unwrap_or(before));
        let refusal = Cause::Recurrence(self.kernels.name(local)).at(self.graph[value].span);
        let sum = match how {
            Recurrence::Previous => None,
            Recurrence::Running(op) => Some((op, value)),
            Recurrence::Modular(modulus) => {
                let (sum, _) = as_modular(&self.graph, value).filter(|it| it.1 == modulus).ok_or(refusal.clone())?;
                Some((Op::WrappingAdd, sum))
            }
        };
        self.graph.nodes[node.0].span = refusal.span;
        self.graph.nodes[node.0].kind = match sum {
            Some((op, sum)) => {
                Kind::Running { op, start, step: contribution(&mut self.graph, op, before, sum).ok_or(refusal)? }
            }
            None => Kind::Previous { start, value },
        };
        Ok(())
    }
}

/// Once ranges are known, refuses a modular sum that could fall, or wrap around within a block.
pub(super) fn confirm(kernel: Kernel, hints: &Hints) -> Built<Kernel> {
    let is_unsound = |node: &&Node| {
        let Kind::Running { start, step, .. } = node.kind else { return false };
        matches!(kernel[start].kind, Kind::Outer(local) if matches!(hints.recurrences[&local], Recurrence::Modular(_)))
            && (kernel[step].range.least < 0 || !kernel.travel(start, step).is_within(Interval::of(node.ty)))
    };
    let refusal = kernel.varying().find(is_unsound).map(|node| Cause::ModularTerms.at(node.span));
    refusal.map_or(Ok(kernel), Err)
}

/// Puts each varying node after its operands. That is impossible where a value is worked out from its own past.
pub(super) fn order(graph: &mut Graph, kernels: &Kernels) -> Built {
    let refusal = |graph: &Graph, among: &[NodeId]| {
        let recurrence = |&node: &NodeId| {
            let (Kind::Previous { start, .. } | Kind::Running { start, .. }) = graph[node].kind else { return None };
            let Kind::Outer(local) = graph[start].kind else { return None };
            Some(Cause::Recurrence(kernels.name(local)).at(graph[node].span))
        };
        among.iter().find_map(recurrence).unwrap_or(Cause::Recurrence(None).at(graph.span))
    };
    let (mut items, mut varying, mut tests) = (Vec::new(), Vec::new(), Vec::new());
    for item in std::mem::take(&mut graph.items) {
        match item {
            Item::Inner(_) => return Err(refusal(graph, &varying)),
            Item::Node(node) if graph[node].shape == Shape::Varying => varying.push(node),
            Item::Check(..) | Item::Fallback(_) => tests.push(item),
            Item::Node(_) | Item::Guard(..) | Item::InBounds(..) | Item::Unshared(_) => items.push(item),
        }
    }
    let mut is_ready: Vec<_> = graph.nodes.iter().map(|node| node.shape != Shape::Varying).collect();
    varying.retain(|&node| graph[node].is_live);
    while !varying.is_empty() {
        let waiting = varying.len();
        varying.retain(|&node| {
            is_ready[node.0] = graph[node].kind.operands().iter().all(|operand| is_ready[operand.0]);
            items.extend(is_ready[node.0].then_some(Item::Node(node)));
            !is_ready[node.0]
        });
        if varying.len() == waiting {
            return Err(refusal(graph, &varying));
        }
    }
    graph.items = [items, tests].concat();
    Ok(())
}
