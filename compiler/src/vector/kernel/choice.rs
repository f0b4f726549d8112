//! Variables that keep the values of one iteration: the last in which a condition holds, or the one with the best key.

use super::graph::Graph;
use super::*;

/// Each lane keeps its own choice during a block, and the block's end picks among the lanes.
#[derive(Clone, Debug)]
pub(crate) struct Choice {
    /// The iterations that take part. None stands for all.
    pub mask: Option<NodeId>,
    /// How the first variable's new value must compare with its old one. With none, the last iteration wins.
    pub order: Option<Comparison>,
    /// Each variable's [`Kind::Outer`], and the value that an iteration offers it.
    pub offers: Vec<(NodeId, NodeId)>,
}

/// Takes the variables that are choices out of `carried`, which has the nodes before and after an iteration.
pub(super) fn extract(graph: &mut Graph, carried: &mut Vec<(NodeId, NodeId)>) -> Vec<Choice> {
    let all = carried.clone();
    let mut groups: BTreeMap<BTreeSet<NodeId>, Vec<(NodeId, NodeId)>> = BTreeMap::new();
    for &(before, after) in &all {
        let Some(update) = graph.local(before).and_then(|_| graph.update(before, after)) else { continue };
        if !update.conditions.is_empty() && !graph.users(before)[update.value.0] {
            groups.entry(update.conditions).or_default().push((before, update.value));
        }
    }
    let choices: Vec<_> =
        groups.into_iter().filter_map(|(conditions, offers)| choice(graph, &all, conditions, offers)).collect();
    let chosen: Vec<_> = choices.iter().flat_map(|choice| &choice.offers).map(|&(before, _)| before).collect();
    if chosen.len() > BTreeSet::from_iter(&chosen).len() {
        return Vec::new();
    }
    carried.retain(|(before, _)| !chosen.contains(before));
    choices
}

fn choice(
    graph: &mut Graph,
    carried: &[(NodeId, NodeId)],
    mut conditions: BTreeSet<NodeId>,
    mut offers: Vec<(NodeId, NodeId)>,
) -> Option<Choice> {
    let with_key =
        |&condition: &NodeId| carried.iter().find_map(|&key| Some((condition, key, order(graph, condition, key.0)?)));
    let Some((condition, (key, after), (order, offer))) = conditions.iter().find_map(with_key) else {
        return Some(Choice { mask: graph.conjunction(&conditions), order: None, offers });
    };
    conditions.remove(&condition);
    if !offers.contains(&(key, offer)) {
        // The selection of an integer key has become a `min` or a `max`.
        let op = if matches!(order, Comparison::Less | Comparison::LessOrEqual) { Op::Min } else { Op::Max };
        let update = graph.update(key, after).filter(|it| it.conditions == conditions && graph[key].ty.is_integer())?;
        let is_extreme = |sides: [NodeId; 2]| graph[update.value].kind == Kind::Op(op, sides.into());
        (graph.local(key).is_some() && (is_extreme([key, offer]) || is_extreme([offer, key]))).then_some(())?;
    }
    offers.retain(|&(before, _)| before != key);
    offers.insert(0, (key, offer));
    Some(Choice { mask: graph.conjunction(&conditions), order: Some(order), offers })
}

/// If a condition orders some value against `key`: how, and that value.
fn order(graph: &Graph, condition: NodeId, key: NodeId) -> Option<(Comparison, NodeId)> {
    let Kind::Op(op, sides) = &graph[condition].kind else { return None };
    if *op == Op::Not && graph[key].ty.is_integer() {
        return order(graph, sides[0], key).map(|(comparison, offer)| (comparison.negated(), offer));
    }
    let Op::Compare(comparison) = *op else { return None };
    let mut ways = [(comparison, sides[0], sides[1]), (comparison.mirrored(), sides[1], sides[0])].into_iter();
    let (comparison, offer, _) = ways.find(|&(.., other)| other == key)?;
    (!matches!(comparison, Comparison::Equal | Comparison::NotEqual)).then_some((comparison, offer))
}
