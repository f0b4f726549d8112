//! Places within an iteration. A store only changes what later loads of that place see, until the iteration ends.

use super::build::{Builder, Key};
use super::*;
use crate::check::tree::Origin;
use crate::ir::{LoopKind, Part, Place, Projection, Role};
use crate::model::builtins::SUM_LANES;

/// The most scalars in a record or an array that is taken apart.
const MOST_PARTS: usize = 16;

/// A place, or a range of the array at it.
#[derive(Clone)]
pub(super) struct View {
    pub location: Location,
    ty: Type,
    /// The range's start and length.
    window: Option<(NodeId, NodeId)>,
}

#[derive(Clone, Default)]
pub(super) struct Memory {
    /// What is written, with its type, and the time and the statement of the first store.
    pub cells: Vec<(Location, Scalar, usize, Span)>,
    /// Each load from memory, with its time, which is none within an inner loop, and its expression.
    pub loads: Vec<(Location, Option<usize>, Span)>,
    /// For each scratch value, the depth of inner loops at which it lives.
    scratch: Vec<usize>,
    /// The cells that every enclosing inner loop carries, as it would a variable.
    pub carried: BTreeSet<usize>,
    /// The arrays that are appended to.
    pub grown: Vec<Location>,
    clock: usize,
}

impl Builder<'_> {
    fn bind(&mut self, local: LocalId, root: Root) {
        let ty = self.call.function.local(local).ty.clone();
        self.call.views.insert(local, View { location: Location { root, path: Vec::new() }, ty, window: None });
    }

    pub(super) fn bind_constant(&mut self, local: LocalId, value: &Value) {
        self.bind(local, Root::Constant(self.call.function.local(local).ty.clone(), value.clone()));
    }

    pub(super) fn bind_scratch(&mut self, local: LocalId) -> Built {
        if self.call.function.local(local).ty.owns_memory(&self.kernels.program.records) {
            let span = self.call.function.span_of(local.into()).filter(|_| self.call.function.origin == Origin::User);
            return Err(Cause::Allocates.at(span.unwrap_or(self.graph.span)));
        }
        self.memory.scratch.push(self.depth);
        self.bind(local, Root::Scratch(self.memory.scratch.len() - 1));
        Ok(())
    }

    pub(super) fn place(&mut self, place: &Place) -> Built<View> {
        let local = self.call.function.local(place.local);
        if local.ty.scalar().is_some() && local.role != Role::Inout {
            return self.graph.refuse(Cause::InoutVariable);
        }
        if !self.call.views.contains_key(&place.local) {
            self.bind(place.local, Root::Local(place.local));
        }
        place.path.iter().try_fold(self.call.views[&place.local].clone(), |view, &projection| match projection {
            Projection::Field(field) => Ok(self.descend(view, Selector::Field(field))),
            Projection::Index(index) => self.operand(index).and_then(|index| self.element(view, index)),
            Projection::Payload => self.graph.refuse(Cause::Results),
        })
    }

    pub(super) fn part(&mut self, part: &Part) -> Built<View> {
        let mut view = self.place(&part.place)?;
        if let Some(range) = part.range {
            let (mut from, to) = (self.operand(range.from)?, self.operand(range.to)?);
            let (length, whole, zero) = (
                self.graph.checked(Op::Subtract, &[to, from], None),
                self.length(&view)?,
                self.graph.integer(Scalar::I64, 0),
            );
            if self.is_speculative() {
                self.graph.require(Comparison::GreaterOrEqual, from, zero, None);
                self.graph.require(Comparison::LessOrEqual, from, to, None);
                self.graph.require(Comparison::LessOrEqual, to, whole, None);
            }
            if let Some((start, _)) = view.window {
                from = self.graph.checked(Op::Add, &[start, from], None);
            }
            view.window = Some((from, length));
        }
        Ok(view)
    }

    fn descend(&self, mut view: View, step: Selector) -> View {
        let projection = if let Selector::Field(field) = step {
            Projection::Field(field)
        } else {
            Projection::Index(ir::Operand::int(0))
        };
        view.location.path.push(step);
        View { ty: projection.apply(&view.ty, &self.kernels.program.records).clone(), window: None, ..view }
    }

    fn element(&mut self, view: View, index: NodeId) -> Built<View> {
        let is_lane = matches!(&self.graph[index].kind, Kind::Op(Op::And, _))
            && matches!(view.ty, Type::Array(_, Some(SUM_LANES)));
        if is_lane && self.kind == LoopKind::Fused {
            return Ok(self.descend(view, Selector::Lane));
        }
        // A lookup is safe whatever its index.
        if self.is_speculative() && self.graph[index].shape != Shape::Varying {
            let length = self.length(&view)?;
            self.require_index(index, length);
        }
        let absolute = view.window.map_or(index, |(start, _)| self.graph.checked(Op::Add, &[start, index], None));
        self.graph.record(Event::Element { index, absolute });
        let already_moves = !view.location.is_uniform(&self.graph.nodes);
        let is_small = matches!(view.ty, Type::Array(_, Some(..=256)));
        let cause = match self.graph[absolute].shape {
            _ if matches!(view.location.root, Root::Scratch(_)) && self.graph.number(absolute).is_none() => {
                Cause::Lookup
            }
            _ if already_moves && view.ty.is_buffer() => Cause::Rows,
            shape if already_moves && shape != UNIFORM => Cause::Rows,
            Shape::Affine if !self.gathers => Cause::VariableStride,
            Shape::Varying if !self.gathers && !is_small && !self.graph.depends_on_data(absolute) => {
                Cause::IrregularIndex
            }
            Shape::Strided(_) | Shape::Affine | Shape::Varying => {
                return Ok(self.descend(view, Selector::Index(absolute)));
            }
        };
        self.graph.refuse(cause)
    }

    pub(super) fn require_index(&mut self, index: NodeId, length: NodeId) {
        let is_constant = [index, length].iter().all(|&node| self.graph.number(node).is_some());
        if !is_constant && self.graph[index].shape != Shape::Varying && self.graph[length].shape != Shape::Varying {
            self.graph.record(Event::InBounds(index, length));
            return self.graph.push(Item::InBounds(index, length));
        }
        let (zero, mask) = (self.graph.integer(Scalar::I64, 0), self.mask());
        self.graph.require(Comparison::GreaterOrEqual, index, zero, mask);
        self.graph.require(Comparison::Less, index, length, mask);
    }

    pub(super) fn length(&mut self, view: &View) -> Built<NodeId> {
        let array = self.memory.grown.iter().position(|grown| *grown == view.location);
        let known = view.window.map(|(_, length)| length).or(array.and_then(|array| self.get(Key::Length(array))));
        match (known, &view.ty, self.constant_at(&view.location)) {
            (Some(length), ..) => Ok(length),
            (_, Type::Array(_, Some(length)), _) => Ok(self.graph.integer(Scalar::I64, (*length).into())),
            (.., Some(Value::Array(elements))) => Ok(self.graph.integer(Scalar::I64, elements.len() as i128)),
            _ if !view.location.is_uniform(&self.graph.nodes) => self.graph.refuse(Cause::Rows),
            _ => Ok(self.graph.add(Kind::Length(view.location.clone()), Scalar::I64, UNIFORM)),
        }
    }

    fn constant_at(&self, location: &Location) -> Option<Value> {
        let Root::Constant(_, value) = &location.root else { return None };
        let projection = |step: &Selector| match *step {
            Selector::Field(field) => Some(Projection::Field(field)),
            Selector::Index(index) => Some(Projection::Index(self.graph.number(index)?.into())),
            Selector::Lane => None,
        };
        crate::passes::fold::select(value, &location.path.iter().map(projection).collect::<Option<Vec<_>>>()?).cloned()
    }

    fn tick(&mut self) -> usize {
        self.memory.clock += 1;
        self.memory.clock
    }

    pub(super) fn load(&mut self, view: &View) -> Built<NodeId> {
        let location = &view.location;
        if let Some(Value::Number(number)) = self.constant_at(location) {
            return Ok(self.graph.constant(number));
        }
        let time = Some(self.tick()).filter(|_| self.depth == 0);
        self.memory.loads.push((location.clone(), time, self.graph.span));
        let cell = self.memory.cells.iter().position(|(written, ..)| written == location);
        match cell.and_then(|cell| self.get(Key::Cell(cell))) {
            Some(value) => Ok(value),
            None => self
                .read_memory(location, view.ty.scalar().expect("only scalars are loaded"))
                .ok_or(Cause::WholeValue.at(self.graph.span)),
        }
    }

    pub(super) fn stored_before(&mut self, cell: usize) -> Option<NodeId> {
        let (location, ty, ..) = self.memory.cells[cell].clone();
        self.read_memory(&location, ty)
    }

    fn read_memory(&mut self, location: &Location, ty: Scalar) -> Option<NodeId> {
        let shape = if location.is_uniform(&self.graph.nodes) { UNIFORM } else { Shape::Varying };
        let kind = if location.scattered(&self.graph.nodes).is_some() { Kind::Lookup } else { Kind::Load };
        (!matches!(location.root, Root::Scratch(_))).then(|| self.graph.add(kind(location.clone()), ty, shape))
    }

    pub(super) fn store(&mut self, view: &View, value: NodeId) -> Built {
        let lives_at = if let Root::Scratch(number) = view.location.root { self.memory.scratch[number] } else { 0 };
        if view.location.scattered(&self.graph.nodes).is_some() {
            return self.graph.refuse(Cause::Scatter);
        }

        let time = self.tick();
        let cells = &mut self.memory.cells;
        let cell = cells.iter().position(|(written, ..)| *written == view.location).unwrap_or_else(|| {
            cells.push((view.location.clone(), self.graph[value].ty, time, self.graph.span));
            cells.len() - 1
        });
        if lives_at != self.depth && !self.memory.carried.contains(&cell) {
            return self.graph.refuse(Cause::InnerStore);
        }
        self.graph.record(Event::Writes(view.location.clone()));
        self.put(Key::Cell(cell), value);
        Ok(())
    }

    pub(super) fn grow(&mut self, array: View, extra: NodeId) -> Built {
        let is_list = matches!(&array.ty, Type::Array(element, None) if element.scalar().is_some());
        // Two paths with indices might lead to one array.
        let is_named = array.location.indices().next().is_none();
        if !is_list || !is_named || self.depth > 0 || self.graph.number(extra).is_none() {
            return self.graph.refuse(Cause::Resizes);
        }
        let before = self.length(&array)?;
        let (after, grown) = (self.graph.op(Op::Add, &[before, extra]), &mut self.memory.grown);
        let number = grown.iter().position(|known| *known == array.location).unwrap_or(grown.len());
        grown.extend((number == grown.len()).then(|| array.location.clone()));
        self.graph.record(Event::Grows(array.location));
        self.put(Key::Length(number), after);
        Ok(())
    }

    pub(super) fn unshare(&mut self, array: View) -> Built {
        if !array.location.is_uniform(&self.graph.nodes) {
            return self.graph.refuse(Cause::Rows);
        }
        self.graph.push(Item::Unshared(array.location));
        Ok(())
    }

    pub(super) fn copy(&mut self, to: &View, from: &View) -> Built {
        let mut pairs = Vec::new();
        self.pair_parts(to, from, &mut pairs)?;
        self.copy_pairs(&pairs)
    }

    pub(super) fn copy_elements(&mut self, to: &View, from: &View) -> Built {
        let (length, mut pairs) = (self.length(from)?, Vec::new());
        let length = self.graph.number(length).map(Number::as_integer).filter(|_| to.ty.element().is_some());
        let Some(length) = length.filter(|&it| it <= MOST_PARTS as i128) else {
            return self.graph.refuse(Cause::WholeValue);
        };
        self.pair_elements(to, from, length, &mut pairs)?;
        self.copy_pairs(&pairs)
    }

    fn pair_elements(&mut self, to: &View, from: &View, length: i128, pairs: &mut Vec<(View, View)>) -> Built {
        (0..length).try_for_each(|index| {
            let index = self.graph.integer(Scalar::I64, index);
            let (to, from) = (self.element(to.clone(), index)?, self.element(from.clone(), index)?);
            self.pair_parts(&to, &from, pairs)
        })
    }

    pub(super) fn swap(&mut self, array: &View, indices: [NodeId; 2]) -> Built {
        let (first, second) = (self.element(array.clone(), indices[0])?, self.element(array.clone(), indices[1])?);
        let mut pairs = Vec::new();
        self.pair_parts(&first, &second, &mut pairs)?;
        self.pair_parts(&second, &first, &mut pairs)?;
        self.copy_pairs(&pairs)
    }

    fn copy_pairs(&mut self, pairs: &[(View, View)]) -> Built {
        let values = pairs.iter().map(|(_, from)| self.load(from)).collect::<Built<Vec<_>>>()?;
        pairs.iter().zip(values).try_for_each(|((to, _), value)| self.store(to, value))
    }

    fn pair_parts(&mut self, to: &View, from: &View, pairs: &mut Vec<(View, View)>) -> Built {
        match &to.ty {
            Type::Scalar(_) if pairs.len() < MOST_PARTS => {
                pairs.push((to.clone(), from.clone()));
                Ok(())
            }
            Type::Record(record) => {
                (0..self.kernels.program.records[record.0 as usize].fields.len()).try_for_each(|field| {
                    let [to, from] = [to, from].map(|view| self.descend(view.clone(), Selector::Field(field)));
                    self.pair_parts(&to, &from, pairs)
                })
            }
            Type::Array(_, Some(length)) if *length <= MOST_PARTS as u64 => {
                self.pair_elements(to, from, (*length).into(), pairs)
            }
            Type::Nothing | Type::Scalar(_) | Type::String | Type::Array(..) | Type::Result(_) => {
                self.graph.refuse(Cause::WholeValue)
            }
        }
    }
}
