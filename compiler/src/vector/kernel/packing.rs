//! Totals that collect one bit from each iteration.

use super::graph::Graph;
use super::*;

/// Where an iteration's bit goes. The contribution of its [`Reduction`] is then the condition that sets the bit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Packing {
    /// The count of a shift, whose stride is 1 or -1.
    pub count: NodeId,
    /// The bit that is shifted right by it. With none, bit 0 is shifted left.
    pub top: Option<u32>,
}

pub(super) fn recognise(graph: &mut Graph, reduction: &mut Reduction) -> Option<()> {
    let ty = graph[reduction.total].ty;
    (ty.is_integer() && reduction.terms.is_empty() && matches!(reduction.op, Op::Or | Op::Xor | Op::WrappingAdd))
        .then_some(())?;
    let zero = graph.integer(ty, 0);
    let update::Update { mut conditions, mut value } = graph.update(zero, reduction.contribution)?;
    while let Kind::Op(Op::Convert(_), from) = &graph[value].kind
        && graph[from[0]].ty.is_integer()
    {
        value = from[0];
    }
    let Kind::Op(op, sides) = &graph[value].kind else { return None };
    let &[shifted, count] = &sides[..] else { return None };
    let bit = graph.number(shifted).filter(|it| it.ty().is_integer()).map(Number::as_integer);
    let top = match (op, bit, graph[count].shape) {
        (Op::ShiftLeft, Some(1), Shape::Strided(1 | -1)) => None,
        (Op::ShiftLeft, None, Shape::Strided(1 | -1)) => {
            conditions.insert(graph.as_condition(shifted)?);
            None
        }
        (Op::ShiftRight, Some(bit @ 1..), Shape::Strided(1)) if bit.count_ones() == 1 => Some(bit.ilog2()),
        _ => return None,
    };
    // A narrower sign bit would spread.
    (!graph[value].ty.is_signed() || graph[value].ty.bits() >= ty.bits()).then_some(())?;
    (reduction.contribution, reduction.packing) = (graph.conjunction(&conditions)?, Some(Packing { count, top }));
    Some(())
}
