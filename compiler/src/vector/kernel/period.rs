//! Indices such as `i / 2` and `i % 3`. They move steadily from one *group* of iterations to the next, so a kernel can
//! stand for such a group.

use super::graph::Graph;
use super::*;

/// The most iterations in a group.
pub(super) const LONGEST: i128 = 8;

impl Graph {
    /// A quotient or a remainder of a strided `int` by a constant, as a strided or a uniform node.
    pub(super) fn divide_stride(&mut self, op: Op, operands: &[NodeId]) -> Option<NodeId> {
        let &[a, b] = operands else { return None };
        let Shape::Strided(stride) = self[a].shape else { return None };
        let by =
            self.number(b).filter(|by| stride != 0 && self[a].ty == Scalar::I64 && by.ty().is_integer())?.as_integer();
        let divisor = match (op, by) {
            (Op::Divide | Op::Remainder, 2..) => by,
            (Op::ShiftRight, 1..32) => 1 << by,
            (Op::And, 1..) if (by + 1).count_ones() == 1 => by + 1,
            (Op::And, ..-1) if (-by).count_ones() == 1 => -by,
            _ => return None,
        };
        let period = (1..=LONGEST).find(|period| period * stride % divisor == 0)?;
        if period > 1 {
            self.period = period;
            return None;
        }
        let terms = self[a].form.terms.clone();
        let is_exact = |(term, multiple): (&NodeId, &i128)| multiple % divisor == 0 || self[*term].shape == UNIFORM;
        (terms.iter().all(is_exact) && terms.values().all(|it| it.abs() < 1 << 62)).then_some(())?;

        // `a` is `divisor * whole + rest`, and the rest is uniform.
        let [zero, size] = [0, divisor].map(|value| self.integer(Scalar::I64, value));
        let mut whole = zero;
        for (&term, multiple) in terms.iter().filter(|(_, multiple)| *multiple % divisor == 0) {
            let factors =
                [self.checked(Op::Convert(Scalar::I64), &[term], None), self.integer(Scalar::I64, multiple / divisor)];
            let product = self.checked(Op::Multiply, &factors, None);
            whole = self.checked(Op::Add, &[whole, product], None);
        }
        let multiple = self.checked(Op::Multiply, &[whole, size], None);
        let rest = self.checked(Op::Subtract, &[a, multiple], None);
        if matches!(op, Op::Divide | Op::Remainder) {
            self.push(Item::Guard(Comparison::GreaterOrEqual, a, zero));
            if self.number(rest).is_none() {
                self.push(Item::Guard(Comparison::GreaterOrEqual, rest, zero));
            }
        }
        let part = match self.number(rest).map(|rest| rest.as_integer()) {
            Some(rest) if op == Op::Divide => self.integer(Scalar::I64, rest.div_euclid(divisor)),
            Some(rest) if op == Op::Remainder => self.integer(Scalar::I64, rest.rem_euclid(divisor)),
            Some(_) | None => self.op(op, &[rest, b]),
        };
        Some(match (op, by) {
            (Op::Divide | Op::ShiftRight, _) => self.checked(Op::Add, &[whole, part], None),
            (Op::And, ..0) => self.checked(Op::Add, &[multiple, part], None),
            _ => part,
        })
    }

    /// The counter in a group's first iteration, which a guard holds to a multiple of the group's size.
    pub(super) fn grouped_counter(&mut self, start: NodeId, group: i128) -> NodeId {
        let (size, iteration) =
            (self.integer(Scalar::I64, group), self.add(Kind::Iteration, Scalar::I64, Shape::Strided(1)));
        let groups = self.op(Op::Divide, &[start, size]);
        let aligned = self.op(Op::Multiply, &[groups, size]);
        self.push(Item::Guard(Comparison::Equal, aligned, start));
        let distance = self.op(Op::Multiply, &[iteration, size]);
        self.op(Op::Add, &[aligned, distance])
    }
}
