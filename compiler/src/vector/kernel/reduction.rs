//! Reductions: totals to which every iteration contributes, by one operation whose order does not matter.

use super::graph::Graph;
use super::*;

/// What an iteration contributes to a running total, whose own operations keep their checks.
pub(super) fn contribution(graph: &mut Graph, op: Op, before: NodeId, after: NodeId) -> Option<NodeId> {
    let mut extraction = Extraction::new(graph, before);
    extraction.contribution(after)?.filter(|_| extraction.op == Some(op))
}

/// A float to which an iteration adds at most one term.
pub(super) fn ordered_sum(graph: &mut Graph, total: NodeId, after: NodeId) -> Option<Reduction> {
    let update = graph.update(total, after).filter(|_| graph[total].ty.is_float())?;
    let Kind::Op(op, sides) = graph[update.value].kind.clone() else { return None };
    let mut contribution = match (op, &sides[..]) {
        (Op::Add, &[own, term] | &[term, own]) if own == total => term,
        (Op::Subtract, &[own, term]) if own == total => graph.op(Op::Negate, &[term]),
        _ => return None,
    };
    if let Some(mask) = graph.conjunction(&update.conditions) {
        let nothing = graph.constant(identity(Op::Add, graph[total].ty));
        contribution = graph.op(Op::Select, &[mask, contribution, nothing]);
    }
    Some(Reduction { total, op: Op::Add, contribution, terms: Vec::new(), packing: None })
}

/// Separates what an iteration contributes to a total from the total itself.
pub(super) struct Extraction<'a> {
    graph: &'a mut Graph,
    uses_total: Vec<bool>,
    op: Option<Op>,
    terms: Vec<(NodeId, i128)>,
    /// The total and the operations on it, with what has been contributed up to each. None stands for nothing.
    chain: Vec<(NodeId, Option<NodeId>)>,
}

impl<'a> Extraction<'a> {
    fn new(graph: &'a mut Graph, total: NodeId) -> Self {
        Self { uses_total: graph.users(total), graph, op: None, terms: Vec::new(), chain: vec![(total, None)] }
    }

    pub(super) fn run(graph: &mut Graph, total: NodeId, after: NodeId) -> Option<Reduction> {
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
        let mut reduction = Reduction { total, op: op?, contribution, terms, packing: None };
        packing::recognise(graph, &mut reduction);
        Some(reduction)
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
        (Op::Add, true) => Number::float(ty, -0.0),
        (Op::Min, false) => Number::wrapped(ty, ty.greatest()),
        (Op::Max, false) => Number::wrapped(ty, ty.least()),
        (Op::And, false) => Number::wrapped(ty, -1),
        (Op::Or | Op::Xor | Op::WrappingAdd, false) => Number::wrapped(ty, 0),
        _ => unreachable!("{op:?} is no reduction of {ty:?}"),
    }
}
