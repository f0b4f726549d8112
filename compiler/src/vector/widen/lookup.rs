//! Loads that no window serves: from a table in registers, or one lane at a time.

use super::Widener;
use super::writer::integer;
use crate::model::{Comparison, Number, Op, Scalar};
use crate::vector::kernel::{Kind, Location, Node, NodeId, Selector, Shape, narrowest};
use crate::vector::method::Method;
use crate::vector::plan::*;

impl Widener<'_> {
    /// The array that a lookup picks from.
    fn array(&self, location: &Location) -> Place {
        let (position, _) = location.scattered(&self.nodes.kernel.nodes).expect("it is a lookup");
        self.place(&Location { root: location.root.clone(), path: location.path[..position].to_vec() })
    }

    /// Guards that a gather has an element to read in place of one that is out of bounds.
    pub(super) fn guard_table(&mut self, id: NodeId) {
        let node = &self.nodes.kernel[id];
        if let Kind::Lookup(location) = &node.kind
            && matches!(self.candidate.method(location, node), Method::Gather)
        {
            let length = self.out.define(Scalar::I64, false, Expr::Length(self.array(location)));
            self.out.guard(Test::Compare(Comparison::Greater, length, integer(Scalar::I64, 0)), Subject::Table(id));
        }
    }

    /// Loads each table once for the whole block.
    pub(super) fn load_tables(&mut self) {
        for (location, node) in self.nodes.kernel.accesses() {
            if let Method::Permute { entries } = self.candidate.method(location, node) {
                self.table(location, node, entries);
            }
        }
    }

    fn table(&mut self, location: &Location, node: &Node, entries: u32) -> Operand {
        let ty = |scalar| ValueType { scalar, lanes: Some(entries.max(2)) };
        let Some(mut numbers) = self.candidate.constant_table(location) else {
            return self.out.define_as(ty(node.ty), Expr::Table(self.array(location)));
        };
        let narrow = if node.bound.is_some() { node.ty } else { narrowest(node.ty, node.range) };
        numbers.truncate(entries.max(2) as usize);
        let narrowed =
            |number: Number| if narrow == node.ty { number } else { Number::wrapped(narrow, number.as_integer()) };
        self.out.define_as(ty(narrow), Expr::Constants(numbers.into_iter().map(narrowed).collect()))
    }

    pub(super) fn look_up(&mut self, location: &Location, node: &Node) -> Operand {
        let kernel = self.nodes.kernel;
        let Some((position, index)) = location.scattered(&kernel.nodes) else {
            return self.out.define(node.ty, true, Expr::Gather(self.place(location)));
        };
        let projection = match self.candidate.method(location, node) {
            Method::Permute { entries } => {
                let (table, index) = (self.table(location, node, entries), self.vector(index, Scalar::U8));
                return self.out.define(self.out.scalar(table), true, Expr::Permute(table, index));
            }
            Method::Gather => Projection::Lanes(self.vector(index, narrowest(Scalar::I64, kernel[index].range))),
            Method::Spread | Method::Window { .. } => Projection::Index(self.nodes.get(index), self.stride(index)),
        };
        let mut others = location.clone();
        others.path[position] = Selector::Lane;
        let mut place = self.place(&others);
        place.path[position] = projection;
        self.out.define(node.ty, true, Expr::Gather(place))
    }

    /// How much an integer that is not varying grows in each iteration, as an `int`.
    fn stride(&mut self, id: NodeId) -> Operand {
        let kernel = self.nodes.kernel;
        let (op, sides) = match (kernel[id].shape, &kernel[id].kind) {
            (Shape::Strided(stride), _) => return integer(Scalar::I64, stride),
            (Shape::Affine, Kind::Op(op, sides)) => (*op, sides),
            (shape, kind) => unreachable!("{kind:?} is {shape:?}"),
        };
        let is_factor = |side: NodeId| op == Op::Multiply && kernel[side].shape == Shape::Strided(0);
        let mut part = |&side: &NodeId| {
            if is_factor(side) { self.out.resize(self.nodes.get(side), Scalar::I64) } else { self.stride(side) }
        };
        let parts: Vec<_> = sides.iter().map(&mut part).collect();
        match op.wrapping() {
            Some(wrapping) => self.out.op(wrapping, &parts),
            None if op == Op::Negate => self.out.negate(parts[0]),
            None => parts[0],
        }
    }
}
