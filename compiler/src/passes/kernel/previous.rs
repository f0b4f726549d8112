//! Variables that hold a value of the round before, as the last sample is held. Each lane gets its neighbour's.

use super::build::Built;
use super::graph::Graph;
use super::*;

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
