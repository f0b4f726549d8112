//! Classifies each loop-carried variable as a counter, a reduction, a rare update or a recurrence, and so completes
//! the kernel.

use super::build::{Builder, Key};
use super::graph::Graph;
use super::memory::Memory;
use super::*;

/// What an iteration leaves behind.
#[derive(Default)]
struct Effects {
    stores: Vec<(Location, NodeId)>,
    finals: Vec<(LocalId, NodeId)>,
    /// What is carried and not yet classified, as the node for its value before the iteration and the one for after it.
    carried: Vec<(NodeId, NodeId)>,
    /// The stores to a place that is the same in every iteration, and is not read. Each has the nodes that it needs.
    overwritten: Vec<(Span, Vec<NodeId>)>,
}

/// Adds to `hints` what it learns. After that, a refusal means only that the loop must be built again.
pub(super) fn finish(counted: &For, builder: Builder, hints: &mut Hints) -> Built<Kernel> {
    let Builder { kernels, mut graph, memory, path, .. } = builder;
    graph.away_from_edges = false;
    let mut values = path.map(|path| path.values).unwrap_or_default();
    values.remove(&Key::Local(0, counted.counter));
    let mut effects = Effects::of(&graph, &memory, values, &kernels.live_between_iterations(counted), hints);
    let reductions = classify(kernels, &mut graph, &mut effects, hints)?;
    let Effects { stores, finals, .. } = effects;

    let overlaps = overlap::find(&graph.nodes, &memory)?;
    let mut roots: Vec<_> = stores.iter().flat_map(|(location, value)| location.indices().chain([*value])).collect();
    roots.extend(finals.iter().map(|&(_, value)| value));
    roots.extend(overlaps.iter().flat_map(|overlap| overlap.store.indices().chain(overlap.other.indices())));
    for reduction in &reductions {
        roots.extend(graph[reduction.total].kind.operands());
        roots.extend(reduction.terms.iter().map(|&(term, _)| term).chain([reduction.contribution]));
    }
    let is_lane_sum = stores.iter().any(|(location, _)| location.path.contains(&Selector::Lane));
    if is_lane_sum {
        start_at_first_lane(&mut graph, counted.counter);
    }
    mark_live(&mut graph, roots, &[]);
    if let Some(used) = reductions.iter().find(|reduction| graph[reduction.total].is_live) {
        let local = local_of(&graph, used.total);
        hints
            .recurrences
            .extend(local.filter(|_| used.op == Op::WrappingAdd).map(|local| (local, Recurrence::Running)));
        let cause = if local.is_some() { Cause::UsesTotal } else { Cause::CarriedInMemory };
        return Err(cause(name_of(kernels, &graph, used.total)).at(graph[used.total].span));
    }
    if !hints.recurrences.is_empty() {
        recurrence::order(&mut graph, kernels)?;
    }
    let is_written = |load: &Location| {
        matches!(load.root, Root::Local(local) if kernels.detached.contains(&local))
            || stores.iter().any(|(store, _)| overlap::may_overlap(&graph.nodes, store, load))
    };
    let rereads =
        graph.nodes.iter().any(|node| matches!(&node.kind, Kind::Load(load) if node.is_live && is_written(load)));
    let sums = reductions.iter().any(|reduction| reduction.op == Op::WrappingAdd)
        || hints.recurrences.values().any(|how| *how != Recurrence::Previous);
    Ok(Kernel {
        step: counted.step.integer().expect("the iteration was built"),
        block: if sums { SUM_BLOCK } else { BLOCK },
        is_repeatable: reductions.is_empty() && overlaps.is_empty() && !rereads && hints.recurrences.is_empty(),
        is_lane_sum,
        ends_early: ir::ends_early(counted),
        nodes: graph.nodes,
        body: graph.items,
        trace: graph.trace,
        stores,
        reductions,
        finals,
        overlaps,
    })
}

impl Effects {
    fn of(
        graph: &Graph,
        memory: &Memory,
        values: BTreeMap<Key, NodeId>,
        live: &BTreeSet<LocalId>,
        hints: &Hints,
    ) -> Self {
        let mut effects = Self::default();
        for (key, value) in values {
            match key {
                Key::Local(0, local) => {
                    let is_classified = hints.inductions.contains_key(&local) || hints.recurrences.contains_key(&local);
                    effects.finals.extend((is_classified || live.contains(&local)).then_some((local, value)));
                    let before =
                        graph.all(&Kind::Outer(local)).into_iter().filter(|&before| !is_classified && before != value);
                    effects.carried.extend(before.map(|before| (before, value)));
                }
                Key::Cell(cell) => {
                    let (location, .., span) = &memory.cells[cell];
                    let load = Kind::Load(location.clone());
                    if location.moving(&graph.nodes).is_some() || location.path.contains(&Selector::Lane) {
                        effects.stores.push((location.clone(), value));
                    } else if graph.known.contains_key(&load) {
                        effects.carried.extend(graph.all(&load).into_iter().map(|before| (before, value)));
                    } else if !matches!(location.root, Root::Scratch(_)) {
                        // An index that seems not to move may yet turn out to be a counter.
                        effects.overwritten.push((*span, location.indices().chain([value]).collect()));
                    }
                }
                Key::Local(..) | Key::Returned(_) => {}
            }
        }
        effects
    }

    /// The nodes whose values are seen outside the iteration.
    fn roots(&self, graph: &Graph) -> Vec<NodeId> {
        let stored = self.stores.iter().flat_map(|(location, value)| location.indices().chain([*value]));
        let cells = self.carried.iter().map(|&(before, _)| before).filter(|&before| local_of(graph, before).is_none());
        let overwritten = self.overwritten.iter().flat_map(|(_, nodes)| nodes.iter().copied());
        stored.chain(cells).chain(overwritten).chain(self.finals.iter().map(|&(_, value)| value)).collect()
    }
}

fn local_of(graph: &Graph, node: NodeId) -> Option<LocalId> {
    if let Kind::Outer(local) = graph[node].kind { Some(local) } else { None }
}

/// Gives the reductions, if nothing else is carried. Any other kind of variable goes into `hints`.
fn classify(kernels: &Kernels, graph: &mut Graph, effects: &mut Effects, hints: &mut Hints) -> Built<Vec<Reduction>> {
    mark_live(graph, effects.roots(graph), &effects.carried);
    effects.carried.retain(|&(before, _)| graph[before].is_live);
    let mut reductions = Vec::new();
    let mut refusal = effects.overwritten.first().map(|(span, nodes)| {
        let moves_with = |&(before, _): &(NodeId, NodeId)| {
            nodes[..nodes.len() - 1].iter().any(|index| users(graph, before)[index.0])
        };
        if effects.carried.iter().any(moves_with) { Cause::CarriedIndex } else { Cause::SamePlace }.at(*span)
    });
    for &(before, after) in &effects.carried {
        let local = local_of(graph, before);
        effects.finals.retain(|&(last, _)| Some(last) != local);
        let form = &graph[after].form;
        if let Some(local) = local.filter(|_| form.terms == graph[before].form.terms && graph[after].shape == UNIFORM) {
            hints.inductions.insert(local, form.constant);
        } else if let Some(reduction) = Extraction::run(graph, before, after) {
            reductions.push(reduction);
            continue;
        } else if let Some(local) = local.filter(|_| is_rare_update(graph, before, after)) {
            hints.rare.insert(local);
        } else if let Some(local) = local.filter(|_| !users(graph, before)[after.0]) {
            hints.recurrences.insert(local, Recurrence::Previous);
        } else if let Some((local, (sum, modulus))) = local.zip(recurrence::as_modular(graph, after))
            && contribution(graph, before, sum).is_some()
        {
            hints.recurrences.insert(local, Recurrence::Modular(modulus));
        }
        let (name, update) = (name_of(kernels, graph, before), &graph[update_of(graph, before, after)]);
        let cause = match (local, &update.kind) {
            _ if is_float_sum(graph, before) => Cause::FloatSum(name),
            (None, _) => Cause::CarriedInMemory(name),
            (_, Kind::Looped) => Cause::CarriedByInnerLoop(name),
            _ => Cause::Recurrence(name),
        };
        refusal = refusal.or(Some(cause.at(update.span)));
    }
    refusal.map_or(Ok(reductions), Err)
}

/// The variable that holds a carried value, or the array or record that it is a part of.
fn name_of(kernels: &Kernels, graph: &Graph, before: NodeId) -> Option<String> {
    let holder =
        if let Kind::Load(Location { root: Root::Local(local), .. }) = graph[before].kind { Some(local) } else { None };
    kernels.name(holder.or(local_of(graph, before))?)
}

/// The node that makes a variable's new value, within the selections that branches put around it.
fn update_of(graph: &Graph, before: NodeId, mut after: NodeId) -> NodeId {
    while let Kind::Op(Op::Select, operands) = &graph[after].kind {
        after = operands[if operands[1] == before { 2 } else { 1 }];
    }
    after
}

/// Whether a float is only ever added to, or subtracted from.
fn is_float_sum(graph: &Graph, total: NodeId) -> bool {
    let mut uses = graph.nodes.iter().zip(users(graph, total)).filter(|(node, uses)| *uses && node.is_live).skip(1);
    graph[total].ty.is_float()
        && uses.all(|(node, _)| matches!(node.kind, Kind::Op(Op::Add | Op::Subtract | Op::Select, _)))
}

/// Guards that a block starts at a multiple of 16, so that each accumulator of a `lane_sum` keeps its lane.
fn start_at_first_lane(graph: &mut Graph, counter: LocalId) {
    let start = graph.add(Kind::Outer(counter), Scalar::I64, UNIFORM);
    let [last, zero] =
        [i128::from(crate::model::builtins::SUM_LANES) - 1, 0].map(|value| graph.integer(Scalar::I64, value));
    let lane = graph.op(Op::And, &[start, last]);
    graph.push(Item::Guard(Comparison::Equal, lane, zero));
}

/// Marks what the roots and the tests need. What an iteration reads from the one before needs that iteration's value.
fn mark_live(graph: &mut Graph, mut pending: Vec<NodeId>, assigned: &[(NodeId, NodeId)]) {
    let mut needs = assigned.to_vec();
    each_item(&graph.items, &mut |item| match item {
        Item::Node(node) => pending.extend(graph[*node].is_checked.then_some(*node)),
        Item::Guard(_, a, b) | Item::InBounds(a, b) => pending.extend([a, b]),
        Item::Unshared(location) => pending.extend(location.indices()),
        Item::Check(node, mask) => pending.extend([*node].into_iter().chain(*mask).filter(|_| graph[*node].is_checked)),
        Item::Fallback(condition) => pending.push(*condition),
        Item::Inner(inner) => {
            pending.extend([inner.distance, inner.offset]);
            for carried in &inner.carried {
                needs.extend([
                    (carried.result, carried.current),
                    (carried.current, carried.start),
                    (carried.current, carried.next),
                ]);
            }
        }
    });
    graph.nodes.iter_mut().for_each(|node| node.is_live = false);
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut graph.nodes[node.0].is_live, true) {
            pending.extend(graph[node].kind.operands());
            pending.extend(needs.iter().filter(|(from, _)| *from == node).map(|(_, to)| to));
        }
    }
}

/// Which nodes use `source`, however indirectly. What comes from an inner loop or an earlier iteration may be missed, and
/// liveness then decides.
fn users(graph: &Graph, source: NodeId) -> Vec<bool> {
    let mut uses = Vec::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        uses.push(index == source.0 || node.kind.operands().iter().any(|operand| uses.get(operand.0) == Some(&true)));
    }
    uses
}

/// Whether a variable is replaced by something else under a condition, as the best so far is.
fn is_rare_update(graph: &Graph, before: NodeId, after: NodeId) -> bool {
    let uses = users(graph, before);
    // For each node in turn, whether it is the variable, or selects between that and what does not use it.
    let mut keeps: Vec<bool> = Vec::new();
    for (index, node) in graph.nodes[..=after.0].iter().enumerate() {
        let selects = matches!(&node.kind, Kind::Op(Op::Select, operands)
            if operands[1..].iter().all(|side| keeps[side.0] || !uses[side.0]) && operands[1..].iter().any(|side| keeps[side.0]));
        keeps.push(index == before.0 || selects);
    }
    after != before && keeps[after.0]
}

/// What an iteration adds to a sum, whose own operations keep their checks.
pub(super) fn contribution(graph: &mut Graph, before: NodeId, after: NodeId) -> Option<NodeId> {
    let mut extraction = Extraction::new(graph, before);
    extraction.contribution(after)?.filter(|_| extraction.op == Some(Op::WrappingAdd))
}

/// Separates what an iteration contributes to a total from the total itself.
struct Extraction<'a> {
    graph: &'a mut Graph,
    uses_total: Vec<bool>,
    op: Option<Op>,
    terms: Vec<(NodeId, i128)>,
    /// The total and the operations on it, with what has been contributed up to each. None stands for nothing.
    chain: Vec<(NodeId, Option<NodeId>)>,
}

impl<'a> Extraction<'a> {
    fn new(graph: &'a mut Graph, total: NodeId) -> Self {
        Self { uses_total: users(graph, total), graph, op: None, terms: Vec::new(), chain: vec![(total, None)] }
    }

    fn run(graph: &mut Graph, total: NodeId, after: NodeId) -> Option<Reduction> {
        let mut extraction = Extraction::new(graph, total);
        let contribution = extraction.contribution(after)??;
        let Extraction { op, terms, chain, .. } = extraction;
        let has = |ops: [Op; 2]| {
            chain.iter().any(|(node, _)| matches!(graph[*node].kind, Kind::Op(op, _) if ops.contains(&op)))
        };
        if has([Op::Add, Op::Subtract]) && has([Op::WrappingAdd, Op::WrappingSubtract]) {
            return None;
        }
        chain.iter().for_each(|(node, _)| graph.nodes[node.0].is_checked = false);
        Some(Reduction { total, op: op?, contribution, terms })
    }

    fn contribution(&mut self, node: NodeId) -> Option<Option<NodeId>> {
        if let Some(&(_, known)) = self.chain.iter().find(|(link, _)| *link == node) {
            return Some(known);
        }
        let Kind::Op(op, operands) = self.graph[node].kind.clone() else { return None };
        let uses: Vec<_> = operands.iter().map(|operand| self.uses_total[operand.0]).collect();
        let ty = self.graph[node].ty;
        let contribution = match (op, &uses[..]) {
            (Op::Select, [false, true, true]) => {
                let sides = [self.contribution(operands[1])?, self.contribution(operands[2])?];
                let nothing = self.graph.constant(identity(self.op?, ty));
                self.graph.op(Op::Select, &[operands[0], sides[0].unwrap_or(nothing), sides[1].unwrap_or(nothing)])
            }
            (_, [true, false] | [false, true]) => {
                let (chained, term) = if uses[0] { (operands[0], operands[1]) } else { (operands[1], operands[0]) };
                let exact = op.wrapping().unwrap_or(op);
                let (kind, combine) = match (exact, ty.is_float()) {
                    (Op::Min | Op::Max, _) | (Op::And | Op::Or | Op::Xor | Op::WrappingAdd, false) => (exact, exact),
                    (Op::WrappingSubtract, false) if uses[0] => (Op::WrappingAdd, exact),
                    _ => return None,
                };
                if *self.op.get_or_insert(kind) != kind {
                    return None;
                }
                self.terms.extend(
                    [(Op::Add, 1), (Op::Subtract, -1)]
                        .iter()
                        .filter(|(checked, _)| *checked == op)
                        .map(|&(_, sign)| (term, sign)),
                );
                match self.contribution(chained)? {
                    None if combine != Op::WrappingSubtract => term,
                    earlier => {
                        let earlier = earlier.unwrap_or_else(|| self.graph.integer(ty, 0));
                        self.graph.op(combine, &[earlier, term])
                    }
                }
            }
            _ => return None,
        };
        self.chain.push((node, Some(contribution)));
        Some(Some(contribution))
    }
}

/// The value that a reduction's operation ignores.
pub(crate) fn identity(op: Op, ty: Scalar) -> Number {
    match (op, ty.is_float()) {
        (Op::Min | Op::Max, true) => Number::float(ty, f64::NAN),
        (Op::Min, false) => Number::wrapped(ty, ty.greatest()),
        (Op::Max, false) => Number::wrapped(ty, ty.least()),
        (Op::And, false) => Number::wrapped(ty, -1),
        (Op::Or | Op::Xor | Op::WrappingAdd, false) => Number::wrapped(ty, 0),
        _ => unreachable!("{op:?} is no reduction of {ty:?}"),
    }
}
