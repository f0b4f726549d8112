//! Variables that each round hands to the next, and that the lanes of a chunk can work out for each other.

use super::build::{Built, Key, Round};
use super::carried::contribution;
use super::graph::Graph;
use super::*;

#[derive(Clone, Copy)]
pub(super) enum Handed {
    /// A round replaces it with something that does not come from it, as with the last sample.
    Previous,
    /// A sum that the rounds also use.
    Running,
    /// A sum that each round takes modulo this. With no negative term, it is the remainder of the whole sum.
    Modular(Number),
}

/// The sum and the modulus, if a node is the remainder by a positive constant.
pub(super) fn as_modular(graph: &Graph, node: NodeId) -> Option<(NodeId, Number)> {
    let Kind::Op(Op::Remainder, sides) = &graph[node].kind else { return None };
    let modulus = graph.number(sides[1]).filter(|modulus| modulus.ty().is_integer() && modulus.as_integer() > 1)?;
    Some((sides[0], modulus))
}

impl Round<'_> {
    /// Gives a local its value at the start of a round, by a node that [`Self::hand_on`] completes.
    pub(super) fn receive(&mut self, local: LocalId, how: Handed) -> [NodeId; 2] {
        let start = self.outer(local);
        let node = self.graph.add(Kind::Previous { start, value: start }, self.graph[start].ty, Shape::Varying);
        let mut before = node;
        if let Handed::Modular(modulus) = how {
            self.graph.nodes[start.0].bound = Some(Interval::new(0, modulus.as_integer() - 1));
            let modulus = self.graph.constant(modulus);
            before = self.graph.op(Op::Remainder, &[node, modulus]);
        }
        self.put(Key::Local(0, local), before);
        [node, before]
    }

    pub(super) fn hand_on(&mut self, local: LocalId, how: Handed, [node, before]: [NodeId; 2]) -> Built {
        let (start, value) = (self.outer(local), self.get(Key::Local(0, local)).ok_or(RETRY)?);
        let sum = match how {
            Handed::Previous => None,
            Handed::Running => Some(value),
            Handed::Modular(modulus) => {
                Some(as_modular(&self.graph, value).filter(|it| it.1 == modulus).ok_or(RETRY)?.0)
            }
        };
        self.graph.nodes[node.0].kind = match sum {
            Some(sum) => Kind::Running { start, step: contribution(&mut self.graph, before, sum).ok_or(RETRY)? },
            None => Kind::Previous { start, value },
        };
        Ok(())
    }
}

/// Once ranges are known, refuses a modular sum that could fall, or wrap round within a block.
pub(super) fn confirm(kernel: Kernel, hints: &Hints) -> Built<Kernel> {
    let is_sound = |node: &Node| match node.kind {
        Kind::Running { start, step } => {
            let is_modular =
                matches!(kernel[start].kind, Kind::Outer(local) if matches!(hints.handed[&local], Handed::Modular(_)));
            !is_modular || kernel[step].range.least >= 0 && kernel.travel(start, step).is_within(Interval::of(node.ty))
        }
        _ => true,
    };
    if kernel.varying().all(is_sound) {
        Ok(kernel)
    } else {
        Err("the terms of a sum with a modulus may be negative or large")
    }
}

/// Puts each varying node after its operands. That is impossible where a value is worked out from its own past.
pub(super) fn order(graph: &mut Graph) -> Built {
    let (mut items, mut varying, mut tests) = (Vec::new(), Vec::new(), Vec::new());
    for item in std::mem::take(&mut graph.items) {
        match item {
            Item::Inner(_) => return Err(RETRY),
            Item::Node(node) if graph[node].shape == Shape::Varying => varying.push(node),
            Item::Check(..) | Item::Decline(_) => tests.push(item),
            _ => items.push(item),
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
            return Err(RETRY);
        }
    }
    graph.items = [items, tests].concat();
    Ok(())
}
