//! Makes a kernel's nodes: each once, simplified, and with its shape.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};

use super::*;

/// A constant plus multiples of nodes. Guards against overflow make it exact.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Form {
    pub terms: BTreeMap<NodeId, i128>,
    pub constant: i128,
}

impl Form {
    /// `self + factor * other`, while the numbers stay small enough to mean anything.
    fn plus(&self, factor: i128, other: &Self) -> Option<Self> {
        let add =
            |sum: i128, value: i128| sum.checked_add(value.checked_mul(factor)?).filter(|sum| sum.abs() < 1 << 66);
        let mut sum = Self { terms: self.terms.clone(), constant: add(self.constant, other.constant)? };
        for (&node, &multiple) in &other.terms {
            let entry = sum.terms.entry(node).or_default();
            *entry = add(*entry, multiple)?;
        }
        sum.terms.retain(|_, multiple| *multiple != 0);
        Some(sum)
    }
}

#[derive(Clone)]
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    /// Of the innermost loop that is being built.
    pub items: Vec<Item>,
    pub known: HashMap<Kind, NodeId>,
    pub away_from_edges: bool,
    pub has_fallback: bool,
    /// How many iterations would have to be taken together for the latest irregular quotient to move steadily.
    pub period: i128,
    pub trace: Trace,
    /// The statement that is being built, and its expression.
    pub statement: StatementId,
    pub span: Span,
}

impl std::ops::Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl Graph {
    pub(super) fn new(span: Span, away_from_edges: bool) -> Self {
        let (nodes, items, known, trace, statement) = Default::default();
        Self { nodes, items, known, away_from_edges, has_fallback: false, period: 1, trace, statement, span }
    }

    pub(super) fn record(&mut self, event: Event) {
        self.trace.push((self.statement, event));
    }

    /// Refuses the loop because of the expression that is being built.
    pub(super) fn refuse<T>(&self, cause: Cause) -> Built<T> {
        Err(cause.at(self.span))
    }

    pub(super) fn add(&mut self, kind: Kind, ty: Scalar, shape: Shape) -> NodeId {
        if let Some(&id) = self.known.get(&kind) {
            return id;
        }
        let id = NodeId(self.nodes.len());
        if kind != Kind::Looped {
            self.known.insert(kind.clone(), id);
            self.items.push(Item::Node(id));
        }
        let form = match kind.number().filter(|_| ty.is_integer()) {
            Some(number) => Form { terms: BTreeMap::new(), constant: number.as_integer() },
            None => Form { terms: [(id, 1)].into(), constant: 0 },
        };
        self.nodes.push(Node {
            kind,
            ty,
            shape,
            form,
            range: Interval::of(ty),
            bound: None,
            is_checked: false,
            is_live: false,
            span: self.span,
        });
        id
    }

    /// There can be several, since a node that is first made in an inner loop is not known after it.
    pub(super) fn all(&self, kind: &Kind) -> Vec<NodeId> {
        (0..self.nodes.len()).map(NodeId).filter(|&node| self[node].kind == *kind).collect()
    }

    pub(super) fn push(&mut self, item: Item) {
        self.has_fallback |= matches!(item, Item::Fallback(_));
        if !self.items.contains(&item) {
            self.items.push(item);
        }
    }

    pub(super) fn constant(&mut self, number: Number) -> NodeId {
        self.add(Kind::Constant(number), number.ty(), UNIFORM)
    }

    pub(super) fn integer(&mut self, ty: Scalar, value: i128) -> NodeId {
        self.constant(Number::wrapped(ty, value))
    }

    pub(super) fn number(&self, node: NodeId) -> Option<Number> {
        self[node].kind.number()
    }

    pub(super) fn not(&mut self, condition: NodeId) -> NodeId {
        self.op(Op::Not, &[condition])
    }

    /// A mask narrowed by a condition. No mask stands for all lanes.
    pub(super) fn within(&mut self, mask: Option<NodeId>, condition: NodeId) -> NodeId {
        mask.map_or(condition, |mask| self.op(Op::And, &[mask, condition]))
    }

    /// An operation whose check applies where the mask is true. One that is not varying is guarded whatever the mask.
    pub(super) fn checked(&mut self, op: Op, operands: &[NodeId], mask: Option<NodeId>) -> NodeId {
        let node = self.op(op, operands);
        if matches!(&self[node].kind, Kind::Op(op, operands) if op.can_fail(self[operands[0]].ty)) {
            self.nodes[node.0].is_checked = true;
            if self[node].shape == Shape::Varying {
                self.push(Item::Check(node, mask));
            }
        }
        node
    }

    /// Requires a comparison to hold where the mask is true.
    pub(super) fn require(&mut self, comparison: Comparison, a: NodeId, b: NodeId, mask: Option<NodeId>) {
        let holds = self.op(Op::Compare(comparison), &[a, b]);
        let requirement = if self.number(holds) == Some(Number::bool(true)) {
            Requirement::Constant
        } else if self.is_guardable(comparison, a, b) {
            self.push(Item::Guard(comparison, a, b));
            Requirement::Guard
        } else {
            let fails = self.not(holds);
            let fails = self.within(mask, fails);
            self.push(Item::Fallback(fails));
            Requirement::Fallback(fails)
        };
        self.record(Event::Requires(comparison, a, b, requirement));
    }

    /// Whether a comparison that holds at both ends of a block holds in between.
    fn is_guardable(&self, comparison: Comparison, a: NodeId, b: NodeId) -> bool {
        let shapes = [self[a].shape, self[b].shape];
        shapes == [UNIFORM; 2] || !shapes.contains(&Shape::Varying) && comparison != Comparison::NotEqual
    }

    pub(super) fn op(&mut self, op: Op, operands: &[NodeId]) -> NodeId {
        let simpler = self.simplify(op, operands).or_else(|| self.divide_stride(op, operands));
        if let Some(simpler) = simpler.or_else(|| self.assume_interior(op, operands)) {
            return simpler;
        }
        let ty = op.result(self[operands[usize::from(op == Op::Select)]].ty);
        let form = self.form(op, operands).filter(|_| ty.is_integer() && self[operands[0]].ty.is_integer());
        let shapes: Vec<_> = operands.iter().map(|&operand| self[operand].shape).collect();
        let shape = match &form {
            _ if shapes.iter().all(|&shape| shape == UNIFORM) => UNIFORM,
            _ if shapes.contains(&Shape::Varying) => Shape::Varying,
            Some(form) => form.terms.iter().fold(UNIFORM, |shape, (&node, multiple)| match (shape, self[node].shape) {
                (Shape::Strided(sum), Shape::Strided(stride)) => {
                    Shape::Strided(sum.wrapping_add(multiple.wrapping_mul(stride)))
                }
                _ => Shape::Affine,
            }),
            None if op == Op::Multiply && shapes.contains(&UNIFORM) => Shape::Affine,
            None => Shape::Varying,
        };
        let form = form.filter(|_| shape != Shape::Varying);
        if let Some(constant) =
            form.as_ref().filter(|form| form.terms.is_empty()).and_then(|form| Number::integer(ty, form.constant))
        {
            return self.constant(constant);
        }
        let node = self.add(Kind::Op(op, operands.to_vec()), ty, shape);
        if let Some(form) = form {
            self.nodes[node.0].form = form;
        }
        node
    }

    fn form(&self, op: Op, operands: &[NodeId]) -> Option<Form> {
        let (a, b) = (&self[operands[0]].form, &self[operands[operands.len() - 1]].form);
        match (op, a.terms.is_empty(), b.terms.is_empty()) {
            (Op::Add, ..) => a.plus(1, b),
            (Op::Subtract, ..) => a.plus(-1, b),
            (Op::Negate, ..) => Form::default().plus(-1, a),
            (Op::Multiply, true, _) => Form::default().plus(a.constant, b),
            (Op::Multiply, _, true) => Form::default().plus(b.constant, a),
            (Op::Convert(_), ..) => Some(a.clone()),
            _ => None,
        }
    }

    fn simplify(&mut self, op: Op, operands: &[NodeId]) -> Option<NodeId> {
        if let Some(numbers) = operands.iter().map(|&operand| self.number(operand)).collect::<Option<Vec<_>>>() {
            return op.evaluate(&numbers).ok().map(|number| self.constant(number));
        }
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let value = |node| self.number(node).filter(|number| !number.ty().is_float()).map(Number::as_integer);
        match (op, value(first), value(last)) {
            (Op::Add | Op::Subtract, _, Some(0)) | (Op::Multiply, _, Some(1)) => Some(first),
            (Op::Add, Some(0), _) | (Op::Multiply, Some(1), _) => Some(last),
            (Op::Convert(to), ..) if to == self[first].ty => Some(first),
            (Op::Not, ..) => {
                if let Kind::Op(Op::Not, inner) = &self[first].kind {
                    Some(inner[0])
                } else {
                    None
                }
            }
            // An index that is doubled by a shift is as regular as one that is multiplied.
            (Op::ShiftLeft, _, Some(count @ 0..=3)) if self[first].ty == Scalar::I64 && self.moves_steadily(first) => {
                let factor = self.integer(Scalar::I64, 1 << count);
                Some(self.checked(Op::Multiply, &[first, factor], None))
            }
            (Op::Select, Some(condition), _) => Some(operands[2 - condition as usize]),
            (Op::Select, ..) => self.simplify_select(first, operands[1], last),
            _ => None,
        }
    }

    fn simplify_select(&mut self, condition: NodeId, yes: NodeId, no: NodeId) -> Option<NodeId> {
        let truth = |node| self.number(node).filter(|number| number.ty() == Scalar::Bool).map(Number::is_true);
        match (self[condition].kind.clone(), truth(yes), truth(no)) {
            _ if yes == no => Some(yes),
            (_, Some(true), Some(false)) => Some(condition),
            (_, Some(true), _) => Some(self.op(Op::Or, &[condition, no])),
            (_, _, Some(false)) => Some(self.op(Op::And, &[condition, yes])),
            (Kind::Op(Op::Not, inner), ..) => Some(self.op(Op::Select, &[inner[0], no, yes])),
            (_, Some(false), Some(true)) => Some(self.not(condition)),
            (_, Some(false), _) | (_, _, Some(true)) => {
                let opposite = self.not(condition);
                Some(if self.number(yes).is_some() {
                    self.op(Op::And, &[opposite, no])
                } else {
                    self.op(Op::Or, &[opposite, yes])
                })
            }
            (Kind::Op(Op::Compare(comparison), mut sides), ..) if self[yes].ty.is_integer() => {
                // A value that is already limited on one side passes a limit on the other just when it did before.
                if let Kind::Op(op @ (Op::Min | Op::Max), limited) = &self[no].kind
                    && sides[1] == yes
                    && let Some(limit) = limited.iter().find_map(|&side| self.number(side))
                    && limited.contains(&sides[0])
                    && self.number(sides[0]).is_none()
                    && self.number(yes).and_then(|other| limit.compare(other))
                        == Some(if *op == Op::Max { Ordering::Less } else { Ordering::Greater })
                {
                    sides[0] = no;
                }
                let comparison = [([yes, no], comparison), ([no, yes], comparison.mirrored())]
                    .into_iter()
                    .find(|(pair, _)| *pair == *sides)?
                    .1;
                match comparison {
                    Comparison::Less | Comparison::LessOrEqual => Some(self.op(Op::Min, &[yes, no])),
                    Comparison::Greater | Comparison::GreaterOrEqual => Some(self.op(Op::Max, &[yes, no])),
                    Comparison::Equal | Comparison::NotEqual => None,
                }
            }
            _ => None,
        }
    }

    /// Whether a node is worked out from anything that differs from lane to lane, besides the counter.
    pub(super) fn depends_on_data(&self, node: NodeId) -> bool {
        let (mut pending, mut seen) = (vec![node], BTreeSet::new());
        while let Some(node) = pending.pop() {
            if self[node].shape == Shape::Varying && seen.insert(node) {
                let Kind::Op(_, operands) = &self[node].kind else { return true };
                pending.extend(operands);
            }
        }
        false
    }

    fn moves_steadily(&self, node: NodeId) -> bool {
        matches!(self[node].shape, Shape::Strided(stride) if stride != 0)
    }

    /// Away from an array's edges, clamping an index or wrapping it around leaves it strided. Guards keep blocks there.
    fn assume_interior(&mut self, op: Op, operands: &[NodeId]) -> Option<NodeId> {
        let &[.., a, b] = operands else { return None };
        let (moving, other) = if self.moves_steadily(a) { (a, b) } else { (b, a) };
        if !self.away_from_edges || !self.moves_steadily(moving) || self[other].shape == Shape::Varying {
            return None;
        }
        match (op, self[other].shape) {
            (Op::Select, _) => self.assume(operands[0], moving == a).then_some(moving),
            (Op::Min | Op::Max, UNIFORM) => {
                let comparison = if op == Op::Min { Comparison::LessOrEqual } else { Comparison::GreaterOrEqual };
                self.push(Item::Guard(comparison, moving, other));
                Some(moving)
            }
            (Op::Remainder, UNIFORM) if other == b && self[a].ty == Scalar::I64 => {
                let Shape::Strided(stride) = self[a].shape else { return None };
                let (iteration, stride) =
                    (self.add(Kind::Iteration, Scalar::I64, Shape::Strided(1)), Number::integer(Scalar::I64, stride)?);
                let (stride, zero) = (self.constant(stride), self.integer(Scalar::I64, 0));
                let advance = self.checked(Op::Multiply, &[iteration, stride], None);
                let start = self.checked(Op::Subtract, &[a, advance], None);
                let offset = self.checked(Op::Remainder, &[start, b], None);
                let result = self.checked(Op::Add, &[offset, advance], None);
                self.push(Item::Guard(Comparison::GreaterOrEqual, a, zero));
                self.push(Item::Guard(Comparison::GreaterOrEqual, result, zero));
                self.push(Item::Guard(Comparison::Less, result, b));
                Some(result)
            }
            _ => None,
        }
    }

    /// Guards that a condition has this value throughout the block, if guards can.
    fn assume(&mut self, condition: NodeId, value: bool) -> bool {
        let Kind::Op(op, sides) = self[condition].kind.clone() else { return false };
        match (op, value) {
            (Op::Not, _) => self.assume(sides[0], !value),
            (Op::And, true) | (Op::Or, false) => sides.iter().all(|&side| self.assume(side, value)),
            (Op::Compare(comparison), _) if self[condition].shape != UNIFORM => {
                let comparison = if value { comparison } else { comparison.negated() };
                let can = self.is_guardable(comparison, sides[0], sides[1]);
                can.then(|| self.push(Item::Guard(comparison, sides[0], sides[1]))).is_some()
            }
            _ => false,
        }
    }
}
