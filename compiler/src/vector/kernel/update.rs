//! Takes apart the selections that branches put around a new value.

use super::graph::Graph;
use super::*;

/// A value that replaces another where all the conditions hold.
pub(super) struct Update {
    pub conditions: BTreeSet<NodeId>,
    pub value: NodeId,
}

impl Graph {
    /// How `after` replaces `before`, unless it is `before`.
    pub(super) fn update(&mut self, before: NodeId, after: NodeId) -> Option<Update> {
        let (mask, value) = self.replaced(before, after, &mut BTreeMap::new());
        Some(Update { conditions: self.conjuncts(mask), value: value? })
    }

    fn replaced(
        &mut self,
        before: NodeId,
        after: NodeId,
        known: &mut BTreeMap<NodeId, (NodeId, Option<NodeId>)>,
    ) -> (NodeId, Option<NodeId>) {
        if let Some(&found) = known.get(&after) {
            return found;
        }
        let mut found = (self.constant(Number::bool(after != before)), (after != before).then_some(after));
        if let Kind::Op(Op::Select, operands) = self[after].kind.clone() {
            let [(yes, first), (no, second)] = [1, 2].map(|side| self.replaced(before, operands[side], known));
            let both = first.zip(second).map(|(a, b)| self.op(Op::Select, &[operands[0], a, b]));
            found = (self.op(Op::Select, &[operands[0], yes, no]), both.or(first).or(second));
        }
        *known.entry(after).or_insert(found)
    }

    /// The conditions that together make a mask.
    pub(super) fn conjuncts(&self, mask: NodeId) -> BTreeSet<NodeId> {
        let (mut pending, mut found) = (vec![mask], BTreeSet::new());
        while let Some(node) = pending.pop() {
            if let Kind::Op(Op::And, sides) = &self[node].kind {
                pending.extend(sides);
            } else if self.number(node) != Some(Number::bool(true)) {
                found.insert(node);
            }
        }
        found
    }

    /// The mask in which all the conditions hold. None stands for all lanes.
    pub(super) fn conjunction(&mut self, conditions: &BTreeSet<NodeId>) -> Option<NodeId> {
        conditions.iter().fold(None, |mask, &condition| Some(self.within(mask, condition)))
    }

    /// The condition, if an integer is 1 where that holds and 0 elsewhere.
    pub(super) fn as_condition(&self, node: NodeId) -> Option<NodeId> {
        let Kind::Op(op, operands) = &self[node].kind else { return None };
        let integer = |at: usize| self.number(operands[at]).filter(|it| it.ty().is_integer()).map(Number::as_integer);
        if matches!(op, Op::Convert(to) if to.is_integer()) {
            if self[operands[0]].ty == Scalar::Bool { Some(operands[0]) } else { self.as_condition(operands[0]) }
        } else {
            (*op == Op::Select && [integer(1), integer(2)] == [Some(1), Some(0)]).then(|| operands[0])
        }
    }

    /// Which nodes use `source`, however indirectly. What comes from an inner loop or an earlier iteration may be missed,
    /// and liveness then decides.
    pub(super) fn users(&self, source: NodeId) -> Vec<bool> {
        let mut uses = Vec::new();
        for (index, node) in self.nodes.iter().enumerate() {
            uses.push(index == source.0 || node.kind.operands().iter().any(|it| uses.get(it.0) == Some(&true)));
        }
        uses
    }

    /// The local whose value at the start of the block a node is.
    pub(super) fn local(&self, node: NodeId) -> Option<LocalId> {
        if let Kind::Outer(local) = self[node].kind { Some(local) } else { None }
    }
}
