//! Dependences through memory. A vector of iterations loads everything before it stores anything, which must not change
//! what any iteration reads, or which store comes last.

use super::memory::Memory;
use super::*;

/// The most pairs of addresses that a block compares.
const MOST_OVERLAPS: usize = 64;
/// A dependence over fewer iterations than this leaves no vector worth having.
const NEAR: i128 = 16;

pub(super) fn may_overlap(nodes: &[Node], a: &Location, b: &Location) -> bool {
    let differs = |pair| match pair {
        (&Selector::Field(a), &Selector::Field(b)) => a != b,
        (&Selector::Index(a), &Selector::Index(b)) => {
            nodes[a.0].shape == UNIFORM && distance(nodes, a, b).is_some_and(|distance| distance != 0)
        }
        _ => false,
    };
    a.root == b.root && !matches!(a.root, Root::Scratch(_)) && !a.path.iter().zip(&b.path).any(differs)
}

pub(super) fn distance(nodes: &[Node], from: NodeId, to: NodeId) -> Option<i128> {
    let (from, to) = (&nodes[from.0].form, &nodes[to.0].form);
    (from.terms == to.terms).then(|| to.constant - from.constant)
}

pub(super) fn find(nodes: &[Node], memory: &Memory) -> Built<Vec<Overlap>> {
    let mut overlaps: Vec<Overlap> = Vec::new();
    for (position, (store, _, stored, _)) in memory.cells.iter().enumerate() {
        let load_order =
            |time: &Option<usize>| time.map(|time| if time < *stored { Order::EarlierLoad } else { Order::LaterLoad });
        let loads = memory.loads.iter().map(|(location, time, span)| (location, load_order(time), *span));
        let stores = memory.cells[..position].iter().map(|(location, .., span)| (location, Some(Order::Store), *span));
        for (other, order, span) in
            loads.chain(stores).filter(|(other, ..)| *other != store && may_overlap(nodes, store, other))
        {
            if other.scattered(nodes).is_some() {
                return Err(Cause::WrittenTable.at(span));
            }
            let order = order.ok_or(Cause::InnerReadsWritten.at(span))?;
            let is_known =
                overlaps.iter().any(|known| (&known.store, &known.other, known.order) == (store, other, order));
            if !is_known && !is_safe(nodes, store, other, order).map_err(|cause| cause.at(span))? {
                overlaps.push(Overlap { store: store.clone(), other: other.clone(), order, span, trails: false });
            }
            if overlaps.len() > MOST_OVERLAPS {
                return Err(Cause::TooLarge.at(span));
            }
        }
    }
    Ok(overlaps)
}

/// Whether the order is known to be kept. It is an error if it is known not to be.
fn is_safe(nodes: &[Node], store: &Location, other: &Location, order: Order) -> Result<bool, Cause> {
    let Some(((position, index, stride), (at, other_index, _))) = store.moving(nodes).zip(other.moving(nodes)) else {
        return Ok(false);
    };
    let is_same_array =
        position == at && store.path[..at] == other.path[..at] && store.path[at + 1..] == other.path[at + 1..];
    let Some(distance) = distance(nodes, index, other_index).filter(|_| is_same_array) else { return Ok(false) };
    // The other access touches what the store does this many iterations later.
    let iterations = distance / stride;
    match order {
        _ if distance % stride != 0 => Ok(true),
        Order::EarlierLoad if iterations >= 0 => Ok(true),
        Order::LaterLoad if iterations > 0 => Ok(true),
        _ if iterations.abs() < NEAR => Err(Cause::Dependence(iterations.unsigned_abs())),
        Order::EarlierLoad | Order::LaterLoad | Order::Store => Ok(false),
    }
}
