//! Classifies each loop-carried variable as a counter, a reduction, a cursor, a checksum, a choice, a rare update or a
//! recurrence, and so completes the kernel.

use super::build::{Builder, Key};
use super::graph::Graph;
use super::memory::Memory;
use super::reduction::{Extraction, contribution, ordered_sum};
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
    cursors: Vec<Cursor>,
    checksums: Vec<Checksum>,
    choices: Vec<Choice>,
}

/// Adds to `hints` what it learns. After that, a refusal means only that the loop must be built again.
pub(super) fn finish(counted: &For, builder: Builder, hints: &mut Hints) -> Built<Kernel> {
    let Builder { kernels, mut graph, mut memory, path, .. } = builder;
    graph.away_from_edges = false;
    let mut values = path.map(|path| path.values).unwrap_or_default();
    values.remove(&Key::Local(0, counted.counter));
    let mut effects = Effects::of(&mut graph, &memory, values, &kernels.live_between_iterations(counted), hints);
    let reductions = classify(kernels, &mut graph, &mut effects, hints)?;
    let mut roots = effects.offered();
    let Effects { stores, finals, cursors, checksums, choices, .. } = effects;

    // Such a kernel may have three lanes, which no accumulator allows.
    let stands_alone = reductions.is_empty() && roots.is_empty() && hints.recurrences.is_empty();
    let forward = stands_alone.then(|| forward::find(&graph, &mut memory, &stores)).flatten();
    let mut overlaps = overlap::find(&graph.nodes, &memory)?;
    cursor::trail(&graph.nodes, &cursors, &mut overlaps)?;
    roots.extend(stores.iter().flat_map(|(location, value)| location.indices().chain([*value])));
    roots.extend(finals.iter().map(|&(_, value)| value));
    roots.extend(overlaps.iter().flat_map(|overlap| overlap.other.indices()));
    for reduction in &reductions {
        roots.extend(reduction.packing.map(|packing| packing.count));
        roots.extend(graph[reduction.total].kind.operands());
        roots.extend(reduction.terms.iter().map(|&(term, _)| term).chain([reduction.contribution]));
    }
    let is_lane_sum = stores.iter().any(|(location, _)| location.path.contains(&Selector::Lane));
    if is_lane_sum {
        start_at_first_lane(&mut graph, counted.counter);
    }
    if !cursors.is_empty() {
        let mut rest = cursor::without_room(&graph, &cursors);
        let rows = cursors.iter().flat_map(Cursor::cells).flat_map(|(location, _)| location.indices());
        let terms = rows.flat_map(|index| graph[index].form.terms.keys().copied());
        let others = terms.filter(|&term| cursors.iter().all(|cursor| cursor.start != term));
        mark_live(&mut rest, others.chain(roots.iter().copied()).collect(), &[]);
        if let Some(used) = cursors.iter().find(|cursor| rest[cursor.start].is_live) {
            return Err(Cause::UsesCursor(name_of(kernels, &graph, used.start)).at(graph[used.start].span));
        }
    }
    roots.extend(cursors.iter().flat_map(Cursor::cells).flat_map(|(location, _)| location.indices()));
    roots.extend(overlaps.iter().flat_map(|overlap| overlap.store.indices()));
    mark_live(&mut graph, roots, &[]);
    hints.reads_checksums |= checksums.iter().flat_map(Checksum::sums).any(|sum| graph[sum.before].is_live);
    hints.reads_choices |= choices.iter().flat_map(|choice| &choice.offers).any(|&(before, _)| graph[before].is_live);
    if hints.reads_checksums && !checksums.is_empty() || hints.reads_choices && !choices.is_empty() {
        return Err(Cause::UsesTotal(None).at(counted.span));
    }
    if let Some(used) = reductions.iter().find(|reduction| graph[reduction.total].is_live) {
        let local = graph.local(used.total);
        if used.op == Op::Add {
            return Err(Cause::RunningFloat(name_of(kernels, &graph, used.total)).at(graph[used.contribution].span));
        }
        hints.recurrences.extend(local.map(|local| (local, Recurrence::Running(used.op))));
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
    let accumulates = !(cursors.is_empty() && checksums.is_empty() && choices.is_empty());
    let kept_bytes: u64 = cursors.iter().flat_map(Cursor::cells).map(|(_, value)| graph[*value].ty.bytes()).sum();
    let block = if sums || accumulates { SUM_BLOCK } else { BLOCK };
    Ok(Kernel {
        least_bits: 0,
        step: counted.step.integer().expect("the iteration was built") * hints.group,
        group: hints.group,
        block: block.min(KEPT_BYTES.checked_div(kept_bytes.into()).map_or(block, |most| 1 << most.max(64).ilog2())),
        is_repeatable: forward.is_none()
            && !accumulates
            && reductions.is_empty()
            && overlaps.is_empty()
            && !rereads
            && hints.recurrences.is_empty(),
        cursors,
        checksums,
        choices,
        forward,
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
        graph: &mut Graph,
        memory: &Memory,
        values: BTreeMap<Key, NodeId>,
        live: &BTreeSet<LocalId>,
        hints: &Hints,
    ) -> Self {
        let (mut effects, mut cells) = (Self::default(), Vec::new());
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
                    let location = memory.cells[cell].0.clone();
                    if location.is_uniform(&graph.nodes) { &mut cells } else { &mut effects.stores }
                        .push((location, value));
                }
                Key::Length(array) => {
                    let before = graph.all(&Kind::Length(memory.grown[array].clone()));
                    effects.carried.extend(before.into_iter().map(|before| (before, value)));
                }
                Key::Local(..) | Key::Returned(_) => {}
            }
        }
        effects.carried.retain(|&pair| {
            let cursor = cursor::extract(graph, pair, &mut cells);
            cursor.map(|cursor| effects.cursors.push(cursor)).is_none()
        });
        for (location, value) in cells {
            let load = Kind::Load(location.clone());
            if graph.known.contains_key(&load) {
                effects.carried.extend(graph.all(&load).into_iter().map(|before| (before, value)));
            } else if !matches!(location.root, Root::Scratch(_)) {
                // An index that seems not to move may yet turn out to be a counter.
                let span = memory.cells.iter().find(|cell| cell.0 == location).expect("it is written").3;
                effects.overwritten.push((span, location.indices().chain([value]).collect()));
            }
        }
        let cursors: Vec<_> = effects.cursors.iter().map(|cursor| graph.local(cursor.start)).collect();
        effects.finals.retain(|&(local, _)| !cursors.contains(&Some(local)));
        effects
    }

    /// What the iterations give to cursors, checksums and choices.
    fn offered(&self) -> Vec<NodeId> {
        let kept = self.cursors.iter().flat_map(|cursor| cursor.cells().map(|&(_, value)| value).chain(cursor.mask));
        let chosen = self.choices.iter().flat_map(|choice| choice.offers.iter().map(|&(_, it)| it).chain(choice.mask));
        kept.chain(chosen).chain(self.checksums.iter().map(|checksum| checksum.term)).collect()
    }

    /// The nodes whose values are seen outside the iteration.
    fn roots(&self, graph: &Graph) -> Vec<NodeId> {
        let stored = self.stores.iter().flat_map(|(location, value)| location.indices().chain([*value]));
        let cells = self.carried.iter().map(|&(before, _)| before).filter(|&before| graph.local(before).is_none());
        let overwritten = self.overwritten.iter().flat_map(|(_, nodes)| nodes.iter().copied());
        stored
            .chain(cells)
            .chain(overwritten)
            .chain(self.offered())
            .chain(self.finals.iter().map(|&(_, value)| value))
            .collect()
    }
}

/// Gives the reductions, if nothing else is carried. Any other kind of variable goes into `hints`.
fn classify(kernels: &Kernels, graph: &mut Graph, effects: &mut Effects, hints: &mut Hints) -> Built<Vec<Reduction>> {
    mark_live(graph, effects.roots(graph), &effects.carried);
    effects.carried.retain(|&(before, _)| graph[before].is_live);
    let (mut reductions, all) = (Vec::new(), effects.carried.clone());
    if !hints.reads_checksums {
        effects.checksums = checksum::extract(graph, &mut effects.carried);
    }
    if !hints.reads_choices {
        effects.choices = choice::extract(graph, &mut effects.carried);
    }
    effects.finals.retain(|&(last, _)| all.iter().all(|&(before, _)| graph.local(before) != Some(last)));
    let mut refusal = effects.overwritten.first().map(|(span, nodes)| {
        let moves_with =
            |&(before, _): &(NodeId, NodeId)| nodes[..nodes.len() - 1].iter().any(|index| graph.users(before)[index.0]);
        if effects.carried.iter().any(moves_with) { Cause::CarriedIndex } else { Cause::SamePlace }.at(*span)
    });
    for &(before, after) in &effects.carried {
        let local = graph.local(before);
        if matches!(graph[before].kind, Kind::Length(_)) {
            refusal = Some(Cause::Resizes.at(graph[update_of(graph, before, after)].span));
            continue;
        }
        let form = &graph[after].form;
        if let Some(local) = local.filter(|_| form.terms == graph[before].form.terms && graph[after].shape == UNIFORM) {
            hints.inductions.insert(local, form.constant);
        } else if let Some(reduction) =
            Extraction::run(graph, before, after).or_else(|| ordered_sum(graph, before, after))
        {
            reductions.push(reduction);
            continue;
        } else if let Some(local) = local.filter(|_| is_rare_update(graph, before, after)) {
            hints.rare.insert(local);
        } else if let Some(local) = local.filter(|_| !graph.users(before)[after.0]) {
            hints.recurrences.insert(local, Recurrence::Previous);
        } else if let Some((local, (sum, modulus))) = local.zip(recurrence::as_modular(graph, after))
            && contribution(graph, Op::WrappingAdd, before, sum).is_some()
        {
            hints.recurrences.insert(local, Recurrence::Modular(modulus));
        }
        let (name, update) = (name_of(kernels, graph, before), &graph[update_of(graph, before, after)]);
        let is_carried = |node: NodeId| effects.carried.iter().any(|&(before, _)| graph.users(before)[node.0]);
        let cause = match (local, &update.kind) {
            _ if is_float_sum(graph, before) => Cause::FloatSum(name),
            (None, _) if graph[before].kind.operands().iter().any(|index| is_carried(*index)) => Cause::CarriedIndex,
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
    let holder = if let Kind::Load(Location { root: Root::Local(local), .. })
    | Kind::Length(Location { root: Root::Local(local), .. }) = graph[before].kind
    {
        Some(local)
    } else {
        None
    };
    kernels.name(holder.or(graph.local(before))?)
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
    let mut uses = graph.nodes.iter().zip(graph.users(total)).filter(|(node, uses)| *uses && node.is_live).skip(1);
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
            pending.extend(inner.active().map(|active| active.current));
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

/// Whether a variable is replaced by something else under a condition, as the best so far is.
fn is_rare_update(graph: &Graph, before: NodeId, after: NodeId) -> bool {
    let uses = graph.users(before);
    // For each node in turn, whether it is the variable, or selects between that and what does not use it.
    let mut keeps: Vec<bool> = Vec::new();
    for (index, node) in graph.nodes[..=after.0].iter().enumerate() {
        let selects = matches!(&node.kind, Kind::Op(Op::Select, operands)
            if operands[1..].iter().all(|side| keeps[side.0] || !uses[side.0]) && operands[1..].iter().any(|side| keeps[side.0]));
        keeps.push(index == before.0 || selects);
    }
    after != before && keeps[after.0]
}
