//! Filters: stores at a position that advances only in some iterations. It is a variable, or the length of an array that
//! the loop appends to.

use super::graph::Graph;
use super::*;

/// The most elements that one iteration adds to an array.
const MOST_ELEMENTS: i128 = 8;

#[derive(Clone, Debug)]
pub(crate) struct Cursor {
    /// A [`Kind::Outer`] or a [`Kind::Length`].
    pub start: NodeId,
    /// The iterations in which it advances, and by how much. None stands for all.
    pub mask: Option<NodeId>,
    pub step: i128,
    pub outputs: Vec<Output>,
}

/// One array that is written at a cursor.
#[derive(Clone, Debug)]
pub(crate) struct Output {
    /// What an iteration stores, in the order of the elements, with the places that it would at the block's start.
    pub cells: Vec<(Location, NodeId)>,
    /// Whether an iteration stores even if the cursor does not advance.
    pub is_always: bool,
}

impl Cursor {
    pub(crate) fn cells(&self) -> impl Iterator<Item = &(Location, NodeId)> {
        self.outputs.iter().flat_map(|output| &output.cells)
    }

    /// How much a node grows when the cursor advances.
    pub(crate) fn growth(&self, node: &Node) -> i128 {
        node.form.terms.get(&self.start).map_or(0, |multiple| multiple * self.step)
    }
}

/// The cursor, if `before` is one. `cells` are the stores whose places seem not to move, and it takes its own.
pub(super) fn extract(
    graph: &mut Graph,
    (before, after): (NodeId, NodeId),
    cells: &mut Vec<(Location, NodeId)>,
) -> Option<Cursor> {
    let (conditions, step) = advance(graph, before, after)?;
    let mut cursor = Cursor { start: before, mask: graph.conjunction(&conditions), step, outputs: Vec::new() };
    let uses = graph.users(before);
    let is_own = |(location, _): &(Location, NodeId)| location.indices().any(|index| uses[index.0]);
    let mut own = Vec::new();
    for (location, value) in cells.iter().filter(|cell| is_own(cell)).cloned() {
        let Some(&Selector::Index(index)) = location.path.last() else { return None };
        let old = graph.known.get(&Kind::Load(location.clone())).copied();
        let update =
            old.map(|old| graph.update(old, value)).unwrap_or(Some(update::Update { conditions: [].into(), value }))?;
        (update.conditions == conditions || update.conditions.is_empty()).then_some(())?;
        own.push((graph[index].form.clone(), location, update.value, update.conditions != conditions));
    }
    own.sort_by_key(|(form, ..)| form.constant);
    while let Some((form, location, _, is_always)) = own.first().cloned() {
        let array = &location.path[..location.path.len() - 1];
        let is_alike = |(other, place, _, always): &mut (graph::Form, Location, _, bool)| {
            place.root == location.root
                && place.path[..place.path.len() - 1] == *array
                && other.terms == form.terms
                && *always == is_always
        };
        let members: Vec<_> = own.extract_if(.., is_alike).collect();
        let count = form.terms.get(&before)? * step;
        let offsets = members.iter().map(|(it, ..)| it.constant - form.constant);
        let is_steady = |step: &Selector| !matches!(step, Selector::Index(row) if uses[row.0]);
        ((1..=MOST_ELEMENTS).contains(&count) && offsets.eq(0..count) && array.iter().all(is_steady)).then_some(())?;
        cursor.outputs.push(Output {
            cells: members.into_iter().map(|(_, place, value, _)| (place, value)).collect(),
            is_always,
        });
    }
    let is_append = graph.local(before).is_none();
    let is_whole =
        !is_append || matches!(&cursor.outputs[..], [only] if !only.is_always && only.cells.len() as i128 == step);
    (is_whole && !cursor.outputs.is_empty() && (is_append || cursor.mask.is_some())).then_some(())?;
    cells.retain(|cell| !is_own(cell));
    // The room for the cursor covers this check.
    graph.nodes[after.0].is_checked &= graph[after].shape == UNIFORM;
    Some(cursor)
}

/// The conditions on which a variable grows by a positive constant, and that constant.
fn advance(graph: &mut Graph, before: NodeId, after: NodeId) -> Option<(BTreeSet<NodeId>, i128)> {
    if let Kind::Op(Op::Add, sides) = &graph[after].kind
        && sides.contains(&before)
        && let Some(condition) = sides.iter().find_map(|&side| graph.as_condition(side))
    {
        return Some((graph.conjuncts(condition), 1));
    }
    let update = graph.update(before, after)?;
    let form = &graph[update.value].form;
    let grows = graph[before].ty.is_integer() && form.terms == graph[before].form.terms && form.constant > 0;
    (grows && form.constant <= MOST_ELEMENTS).then_some((update.conditions, form.constant))
}

/// A copy of the graph without the tests that the room for a cursor covers. Nothing else may need the cursor.
pub(super) fn without_room(graph: &Graph, cursors: &[Cursor]) -> Graph {
    let mut rest = graph.clone();
    let grows = |node: NodeId| cursors.iter().filter(move |cursor| cursor.growth(&graph[node]) != 0);
    let is_covered = |node| {
        graph[node].shape == UNIFORM
            && matches!(grows(node).collect::<Vec<_>>()[..], [only] if only.growth(&graph[node]) > 0)
    };
    // A sum's other terms, and an index's length, must still be free of the cursor.
    let mut needed = Vec::new();
    let mut need = |node: NodeId| {
        needed.extend(graph[node].form.terms.keys().filter(|&&it| cursors.iter().all(|cursor| cursor.start != it)))
    };
    rest.items.retain(|item| {
        if let Item::Node(node) = *item
            && is_covered(node)
        {
            need(node);
            false
        } else if let Item::InBounds(index, length) = *item
            && is_covered(index)
        {
            let keeps_pace = graph[index].form.terms == graph[length].form.terms;
            need(index);
            need(length);
            !keeps_pace && grows(length).next().is_some()
        } else {
            true
        }
    });
    rest.items.extend(needed.into_iter().map(|&node| Item::Guard(Comparison::Equal, node, node)));
    rest
}

/// Leaves only the overlaps that a cursor's deferred stores allow: with loads that run ahead of it.
pub(super) fn trail(nodes: &[Node], cursors: &[Cursor], overlaps: &mut [Overlap]) -> Built {
    let owner = |place: &Location| cursors.iter().find(|cursor| cursor.cells().any(|(cell, _)| cell == place));
    for overlap in overlaps {
        let Some(cursor) = owner(&overlap.store).or(owner(&overlap.other)) else { continue };
        let last = overlap.store.path.len() - 1;
        let is_ahead = overlap.other.moving(nodes).is_some_and(|(position, _, stride)| {
            position == last && overlap.store.indices().all(|index| stride >= cursor.growth(&nodes[index.0]))
        });
        let is_variable = matches!(nodes[cursor.start.0].kind, Kind::Outer(_));
        if !is_ahead || !is_variable || overlap.order == Order::Store {
            return Err(Cause::CarriedIndex.at(overlap.span));
        }
        overlap.trails = true;
    }
    Ok(())
}
