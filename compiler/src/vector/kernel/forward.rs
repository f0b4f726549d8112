//! A load of what a store wrote a few iterations before, such as the same channel of the pixel to the left. The value
//! passes from one vector to the next in a register.

use super::memory::Memory;
use super::*;

/// The longest such distance, in iterations.
const FARTHEST: i128 = 8;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Forward {
    pub load: NodeId,
    /// What is stored.
    pub value: NodeId,
    pub distance: u32,
}

/// Takes the load out of `memory`, so that it counts as no overlap.
pub(super) fn find(graph: &graph::Graph, memory: &mut Memory, stores: &[(Location, NodeId)]) -> Option<Forward> {
    let (load, store, value, distance) = stores.iter().find_map(|(store, value)| {
        let behind = |id: NodeId| {
            let Kind::Load(location) = &graph[id].kind else { return None };
            let (at, index, stride) =
                store.moving(&graph.nodes).filter(|(at, _, stride)| at + 1 == store.path.len() && *stride == 1)?;
            let (_, other, _) = location.moving(&graph.nodes)?;
            let is_alike =
                location.root == store.root && location.path.len() == at + 1 && location.path[..at] == store.path[..at];
            let distance = overlap::distance(&graph.nodes, other, index).filter(|_| is_alike)? / stride;
            (1..=FARTHEST).contains(&distance).then_some((id, store, *value, distance as u32))
        };
        graph.items.iter().find_map(|item| if let Item::Node(id) = item { behind(*id) } else { None })
    })?;
    let source = graph[load].kind.source()?;
    let is_alone =
        memory.cells.iter().all(|(cell, ..)| cell == store || !overlap::may_overlap(&graph.nodes, cell, source));
    (is_alone && graph.all(&graph[load].kind).len() == 1).then_some(())?;
    memory.loads.retain(|(location, ..)| location != source);
    Some(Forward { load, value, distance })
}

impl Forward {
    /// The operation and the term, if what is stored is only the load combined with a term, so that a scan gives it.
    pub(crate) fn as_scan(&self, kernel: &Kernel) -> Option<(Op, NodeId)> {
        let (ty, mut chain) = (kernel[self.load].ty, vec![self.value]);
        let keeps_bits = |node: &Node| {
            let Kind::Op(op, sides) = &node.kind else { return None };
            let by = || kernel[sides[1]].range.single().filter(|_| kernel[sides[0]].range.least >= 0);
            let keeps = matches!(op, Op::Convert(_) | Op::Wrap(_))
                || *op == Op::And && by() == Some((1 << ty.bits()) - 1)
                || *op == Op::Remainder && by() == Some(1 << ty.bits());
            (keeps && node.ty.is_integer() && node.ty.bits() >= ty.bits()).then(|| sides[0])
        };
        let peel = |chain: &mut Vec<NodeId>| {
            while let Some(inner) = keeps_bits(&kernel[chain[chain.len() - 1]]) {
                chain.push(inner);
            }
            chain[chain.len() - 1]
        };
        let Kind::Op(op @ (Op::Add | Op::WrappingAdd | Op::Xor), sides) = &kernel[peel(&mut chain)].kind else {
            return None;
        };
        let side = sides.iter().position(|&side| peel(&mut vec![side]) == self.load)?;
        chain.push(sides[side]);
        peel(&mut chain);
        // Nothing else may see the load, or anything between it and the store.
        let uses = |id: NodeId| {
            kernel.nodes.iter().filter(|it| it.is_live).flat_map(|it| it.kind.operands()).filter(|&it| it == id).count()
        };
        let is_result =
            |id: NodeId| kernel.stores.iter().any(|it| it.1 == id) || kernel.finals.iter().any(|it| it.1 == id);
        let is_private = chain[1..].iter().all(|&id| uses(id) == 1 && !is_result(id));
        let is_plain = chain.iter().all(|&id| !kernel[id].is_checked && kernel[id].bound.is_none());
        (ty.is_integer() && is_private && is_plain).then(|| (op.wrapping().unwrap_or(*op), sides[1 - side]))
    }
}
