//! Deals with what one round leaves for the next, and so completes the kernel.

use super::build::{Built, Key, Round};
use super::graph::Graph;
use super::*;

pub(super) fn finish(planner: &Planner, counted: &For, round: Round, hints: &mut Hints) -> Built<Kernel> {
    let Round { mut graph, memory, path, .. } = round;
    graph.away_from_edges = false;
    let live = planner.live_between_rounds(counted);
    // What is assigned, as the node for what it held before and the node for what it holds after.
    let (mut stores, mut assigned, mut finals) = (Vec::new(), Vec::new(), Vec::new());
    let mut overwritten = Vec::new();
    for (key, value) in path.map(|path| path.values).unwrap_or_default() {
        match key {
            Key::Local(0, local) if local != counted.counter => {
                let is_known = hints.inductions.iter().any(|(induction, _)| *induction == local)
                    || hints.handed.contains_key(&local);
                let before = graph.all(&Kind::Outer(local));
                finals.extend((is_known || live.contains(&local)).then_some((local, value)));
                assigned.extend(
                    before.into_iter().filter(|&before| !is_known && before != value).map(|before| (before, value)),
                );
            }
            Key::Cell(cell) => {
                let location = &memory.cells[cell].0;
                if location.moving(&graph.nodes).is_some() || location.path.contains(&Step::Lane) {
                    stores.push((location.clone(), value));
                } else if !matches!(location.root, Root::Scratch(_)) {
                    // An index that seems not to move may turn out to be a variable that counts.
                    let load = Kind::Load(location.clone());
                    if graph.known.contains_key(&load) {
                        assigned.extend(graph.all(&load).into_iter().map(|before| (before, value)));
                    } else {
                        overwritten.extend(location.indices().chain([value]));
                    }
                }
            }
            Key::Local(..) | Key::Returned(_) => {}
        }
    }
    let mut roots: Vec<_> = stores.iter().flat_map(|(location, value)| location.indices().chain([*value])).collect();
    let cells =
        assigned.iter().map(|&(before, _)| before).filter(|&before| matches!(graph[before].kind, Kind::Load(_)));
    let needed =
        roots.iter().chain(&overwritten).copied().chain(cells).chain(finals.iter().map(|&(_, value)| value)).collect();
    mark_live(&mut graph, needed, &assigned);
    assigned.retain(|&(before, _)| graph[before].is_live);

    let (mut reductions, mut refusal) =
        (Vec::new(), overwritten.first().map(|_| "every round writes to the same place"));
    for &(before, after) in &assigned {
        let local = if let Kind::Outer(local) = graph[before].kind { Some(local) } else { None };
        finals.retain(|&(last, _)| Some(last) != local);
        let form = &graph[after].form;
        if let Some(local) = local.filter(|_| form.terms == graph[before].form.terms && graph[after].shape == UNIFORM) {
            hints.inductions.push((local, form.constant));
            refusal = Some(RETRY);
        } else if let Some(reduction) = Extraction::run(&mut graph, before, after) {
            reductions.push(reduction);
        } else if let Some(local) = local.filter(|_| is_seldom_assigned(&graph, before, after)) {
            hints.seldom.insert(local);
            refusal = Some(RETRY);
        } else if let Some(local) = local.filter(|_| !users(&graph, before)[after.0]) {
            hints.handed.insert(local, Handed::Previous);
            refusal = Some(RETRY);
        } else if let Some((local, (sum, modulus))) = local.zip(handed::as_modular(&graph, after))
            && contribution(&mut graph, before, sum).is_some()
        {
            hints.handed.insert(local, Handed::Modular(modulus));
            refusal = Some(RETRY);
        } else {
            let is_float_sum = graph[before].ty.is_float();
            refusal = refusal.or(Some(if is_float_sum {
                "floats must be accumulated in order; `lane_sum` adds them by lanes"
            } else {
                RETRY
            }));
        }
    }
    refusal.map_or(Ok(()), Err)?;

    let overlaps = overlap::find(&graph.nodes, &memory)?;
    roots.extend(finals.iter().map(|&(_, value)| value));
    roots.extend(overlaps.iter().flat_map(|overlap| overlap.store.indices().chain(overlap.other.indices())));
    for reduction in &reductions {
        roots.extend(graph[reduction.total].kind.operands());
        roots.extend(reduction.terms.iter().map(|&(term, _)| term).chain([reduction.contribution]));
    }
    mark_live(&mut graph, roots, &[]);
    if let Some(used) = reductions.iter().find(|reduction| graph[reduction.total].is_live) {
        let (&Kind::Outer(local), Op::WrappingAdd) = (&graph[used.total].kind, used.op) else {
            return Err("a round uses the result so far");
        };
        hints.handed.insert(local, Handed::Running);
        return Err(RETRY);
    }
    if !hints.handed.is_empty() {
        handed::order(&mut graph)?;
    }
    let is_written = |load: &Location| {
        matches!(load.root, Root::Local(local) if planner.detached.contains(&local))
            || stores.iter().any(|(store, _)| overlap::may_overlap(&graph.nodes, store, load))
    };
    let rereads =
        graph.nodes.iter().any(|node| matches!(&node.kind, Kind::Load(load) if node.is_live && is_written(load)));
    let is_cyclic = stores.iter().any(|(location, _)| location.path.contains(&Step::Lane));
    if is_cyclic {
        let start = graph.add(Kind::Outer(counted.counter), Scalar::I64, UNIFORM);
        let (lanes, zero) =
            (graph.integer(Scalar::I64, i128::from(crate::passes::fuse::SUM_LANES) - 1), graph.integer(Scalar::I64, 0));
        let lane = graph.op(Op::And, &[start, lanes]);
        graph.push(Item::Guard(Comparison::Equal, lane, zero));
        [start, lanes, zero, lane].iter().for_each(|node| graph.nodes[node.0].is_live = true);
    }
    let sums = reductions.iter().any(|reduction| reduction.op == Op::WrappingAdd)
        || hints.handed.values().any(|how| !matches!(how, Handed::Previous));
    Ok(Kernel {
        step: counted.step.integer().expect("the round was built"),
        block: if sums { SUM_BLOCK } else { BLOCK },
        is_repeatable: reductions.is_empty() && overlaps.is_empty() && !rereads && hints.handed.is_empty(),
        is_cyclic,
        ends_early: ir::ends_early(counted),
        nodes: graph.nodes,
        body: graph.items,
        stores,
        reductions,
        finals,
        overlaps,
    })
}

/// Marks what the roots and the tests need. What a round reads from the one before needs that round's value.
fn mark_live(graph: &mut Graph, mut pending: Vec<NodeId>, assigned: &[(NodeId, NodeId)]) {
    let mut needs = assigned.to_vec();
    each_item(&graph.items, &mut |item| match item {
        Item::Node(node) => pending.extend(graph[*node].is_checked.then_some(*node)),
        Item::Guard(_, a, b) | Item::InBounds(a, b) => pending.extend([a, b]),
        Item::Unshared(location) => pending.extend(location.indices()),
        Item::Check(node, mask) => pending.extend([*node].into_iter().chain(*mask).filter(|_| graph[*node].is_checked)),
        Item::Decline(condition) => pending.push(*condition),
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

/// Which nodes use `source`, however indirectly. What comes from an inner loop or an earlier round may be missed, and
/// liveness then decides.
fn users(graph: &Graph, source: NodeId) -> Vec<bool> {
    let mut uses = Vec::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        uses.push(index == source.0 || node.kind.operands().iter().any(|operand| uses.get(operand.0) == Some(&true)));
    }
    uses
}

/// Whether a variable is replaced by something else under a condition, as the best so far is.
fn is_seldom_assigned(graph: &Graph, before: NodeId, after: NodeId) -> bool {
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

/// What a round adds to a sum, whose own operations keep their checks.
pub(super) fn contribution(graph: &mut Graph, before: NodeId, after: NodeId) -> Option<NodeId> {
    let mut extraction = Extraction::new(graph, before);
    extraction.contribution(after)?.filter(|_| extraction.op == Some(Op::WrappingAdd))
}

/// Separates what a round contributes to a total from the total itself.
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
                let (kind, combine) = match op {
                    Op::Min | Op::Max => (op, op),
                    _ if ty.is_float() => return None,
                    Op::And | Op::Or | Op::Xor => (op, op),
                    Op::Add | Op::WrappingAdd => (Op::WrappingAdd, Op::WrappingAdd),
                    Op::Subtract | Op::WrappingSubtract if uses[0] => (Op::WrappingAdd, Op::WrappingSubtract),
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
    match op {
        _ if ty.is_float() => Number::float(ty, f64::NAN),
        Op::Min => Number::wrapped(ty, ty.greatest()),
        Op::Max => Number::wrapped(ty, ty.least()),
        Op::And => Number::wrapped(ty, -1),
        _ => Number::wrapped(ty, 0),
    }
}
