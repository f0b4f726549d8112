//! The test that is made before a nest of loops, on which the plans within it rely.

use crate::ir::Operand;
use crate::model::{Number, Scalar};
use crate::vector::hoist::{Hoisted, Node};

impl Hoisted<'_> {
    /// `value` gives an operand's value.
    pub(crate) fn passes(&self, value: impl Fn(Operand) -> Number) -> bool {
        self.bounds(value).is_some_and(|all| {
            self.indices.iter().all(|&[index, length]| {
                all[index][0].as_integer() >= 0 && all[index][1].as_integer() < all[length][0].as_integer()
            })
        })
    }

    /// The least and the greatest value of each node, unless an operation fails or a loop is empty.
    fn bounds(&self, value: impl Fn(Operand) -> Number) -> Option<Vec<[Number; 2]>> {
        let mut all: Vec<[Number; 2]> = Vec::new();
        for node in &self.nodes {
            let mut extremes = match node {
                None => vec![Number::int(0)],
                Some(Node::Operand(operand)) => vec![value(*operand)],
                Some(Node::Op(op, _, operands)) => {
                    let at = |corner: usize| {
                        operands.iter().enumerate().map(|(bit, &it)| all[it][corner >> bit & 1]).collect::<Vec<_>>()
                    };
                    (0..1 << operands.len()).map(|corner| op.evaluate(&at(corner)).ok()).collect::<Option<_>>()?
                }
                Some(Node::Counter { bounds, step, .. }) => {
                    let [from, to] = bounds.map(|bound| all[bound][0].as_integer());
                    let span = Some((to - from) * step.signum() - 1).filter(|span| *span >= 0)?;
                    [from, from + span / step.abs() * step].map(|it| Number::wrapped(Scalar::I64, it)).into()
                }
            };
            extremes.sort_by_key(|number| number.as_integer());
            all.push([extremes[0], extremes[extremes.len() - 1]]);
        }
        Some(all)
    }
}
