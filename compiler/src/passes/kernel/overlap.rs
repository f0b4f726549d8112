//! Finds the accesses that a chunk, which loads everything before it stores anything, could put in the wrong order.

use super::build::Built;
use super::memory::Memory;
use super::*;

const DEPENDS: Refusal = "a round reads or overwrites what a nearby round wrote";
/// A dependence over fewer rounds than this leaves no vector worth having.
const NEAR: i128 = 16;

pub(super) fn may_overlap(nodes: &[Node], a: &Location, b: &Location) -> bool {
    let differs = |pair| match pair {
        (&Step::Field(a), &Step::Field(b)) => a != b,
        (&Step::Index(a), &Step::Index(b)) => {
            nodes[a.0].shape == UNIFORM && distance(nodes, a, b).is_some_and(|distance| distance != 0)
        }
        _ => false,
    };
    a.root == b.root && !matches!(a.root, Root::Scratch(_)) && !a.path.iter().zip(&b.path).any(differs)
}

fn distance(nodes: &[Node], from: NodeId, to: NodeId) -> Option<i128> {
    let (from, to) = (&nodes[from.0].form, &nodes[to.0].form);
    (from.terms == to.terms).then(|| to.constant - from.constant)
}

pub(super) fn find(nodes: &[Node], memory: &Memory) -> Built<Vec<Overlap>> {
    let mut overlaps: Vec<Overlap> = Vec::new();
    for (position, (store, _, stored)) in memory.cells.iter().enumerate() {
        let load_order =
            |time: &Option<usize>| time.map(|time| if time < *stored { Order::EarlierLoad } else { Order::LaterLoad });
        let loads = memory.loads.iter().map(|(location, time)| (location, load_order(time)));
        let stores = memory.cells[..position].iter().map(|(location, ..)| (location, Some(Order::Store)));
        for (other, order) in
            loads.chain(stores).filter(|(other, _)| *other != store && may_overlap(nodes, store, other))
        {
            let order = order.ok_or("an inner loop reads an array that the loop writes")?;
            let is_known =
                overlaps.iter().any(|known| (&known.store, &known.other, known.order) == (store, other, order));
            if !is_known && !is_safe(nodes, store, other, order)? {
                overlaps.push(Overlap { store: store.clone(), other: other.clone(), order });
            }
        }
    }
    if overlaps.len() > 64 { Err(DEPENDS) } else { Ok(overlaps) }
}

/// Whether the order is known to be kept. It is an error if it is known not to be.
fn is_safe(nodes: &[Node], store: &Location, other: &Location, order: Order) -> Built<bool> {
    let Some(((position, index, stride), (at, other_index, _))) = store.moving(nodes).zip(other.moving(nodes)) else {
        return Ok(false);
    };
    let is_same_array =
        position == at && store.path[..at] == other.path[..at] && store.path[at + 1..] == other.path[at + 1..];
    let Some(distance) = distance(nodes, index, other_index).filter(|_| is_same_array) else { return Ok(false) };
    // The other access touches what the store does this many rounds later.
    let rounds = distance / stride;
    match order {
        _ if distance % stride != 0 => Ok(true),
        Order::EarlierLoad if rounds >= 0 => Ok(true),
        Order::LaterLoad if rounds > 0 => Ok(true),
        _ if rounds.abs() < NEAR => Err(DEPENDS),
        _ => Ok(false),
    }
}
