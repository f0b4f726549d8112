//! The locals of every running call, and finding a place among them.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use crate::ir::{LocalId, Operand, Part, Place, Projection};
use crate::model::{Number, Value};

#[derive(Default)]
pub(super) struct Memory {
    pub slots: Vec<Slot>,
    /// Where the running call's locals start.
    pub base: usize,
    /// Spare room for a path, so that a store allocates nothing.
    path: Vec<usize>,
}

#[derive(Clone)]
pub(super) enum Slot {
    Value(Value),
    Reference(Box<Reference>),
}

/// A view or an `inout` parameter. It holds no share of what it looks at, so it never makes a write copy.
#[derive(Clone)]
pub(super) struct Reference {
    root: Root,
    path: Vec<usize>,
    window: Window,
}

#[derive(Clone)]
enum Root {
    Slot(usize),
    Constant(Value),
}

/// Which elements, or bytes, of a value are meant, if not all.
type Window = Option<Range<usize>>;

/// A part, for reading.
pub(super) struct Seen<'a> {
    value: &'a Value,
    window: Window,
}

impl Slot {
    pub(super) fn empty() -> Self {
        Self::Value(Value::Number(Number::int(0)))
    }

    pub(super) fn constant(value: Value) -> Self {
        Self::Reference(Box::new(Reference { root: Root::Constant(value), path: Vec::new(), window: None }))
    }

    /// Whether it refers to a slot from `base` up.
    pub(super) fn reaches(&self, base: usize) -> bool {
        matches!(self, Self::Reference(reference) if matches!(reference.root, Root::Slot(slot) if slot >= base))
    }
}

impl Memory {
    pub(super) fn slot(&mut self, local: LocalId) -> &mut Slot {
        &mut self.slots[self.base + local.0 as usize]
    }

    pub(super) fn set(&mut self, local: LocalId, value: Value) {
        *self.slot(local) = Slot::Value(value);
    }

    pub(super) fn set_number(&mut self, local: LocalId, number: Number) {
        match self.slot(local) {
            Slot::Value(Value::Number(old)) => *old = number,
            slot @ (Slot::Value(_) | Slot::Reference(_)) => *slot = Slot::Value(Value::Number(number)),
        }
    }

    pub(super) fn number(&self, operand: Operand) -> Number {
        match operand {
            Operand::Constant(number) => number,
            Operand::Local(local) => {
                if let Slot::Value(Value::Number(number)) = self.slots[self.base + local.0 as usize] {
                    number
                } else {
                    unreachable!("an operand is a scalar")
                }
            }
        }
    }

    /// An index or a length. One that is too large for memory saturates.
    pub(super) fn size(&self, operand: Operand) -> usize {
        usize::try_from(self.number(operand).bits()).unwrap_or(usize::MAX)
    }

    /// Which child a projection selects. That uses up the window.
    fn child(&self, projection: Projection, window: &mut Window) -> usize {
        let start = window.take().map_or(0, |window| window.start);
        match projection {
            Projection::Field(field) => field,
            Projection::Index(index) => start + self.size(index),
            Projection::Payload => 0,
        }
    }

    fn narrow(&self, window: Window, part: &Part) -> Window {
        let Some(range) = part.range else { return window };
        let start = window.map_or(0, |window| window.start);
        Some(start + self.size(range.from)..start + self.size(range.to))
    }

    fn open<'a>(&'a self, slot: &'a Slot) -> Seen<'a> {
        match slot {
            Slot::Value(value) => Seen { value, window: None },
            Slot::Reference(reference) => {
                let root = match &reference.root {
                    Root::Slot(slot) => self.open(&self.slots[*slot]).value,
                    Root::Constant(value) => value,
                };
                let value = reference.path.iter().fold(root, |value, &index| child(value, index));
                Seen { value, window: reference.window.clone() }
            }
        }
    }

    pub(super) fn read_local(&self, local: LocalId) -> Seen<'_> {
        self.open(&self.slots[self.base + local.0 as usize])
    }

    pub(super) fn read(&self, place: &Place) -> Seen<'_> {
        let mut seen = self.read_local(place.local);
        for &projection in &place.path {
            seen.value = child(seen.value, self.child(projection, &mut seen.window));
        }
        seen
    }

    pub(super) fn read_part(&self, part: &Part) -> Seen<'_> {
        let Seen { value, window } = self.read(&part.place);
        Seen { value, window: self.narrow(window, part) }
    }

    fn locate(&self, place: &Place, path: &mut Vec<usize>) -> (Root, Window) {
        let slot = self.base + place.local.0 as usize;
        let (root, mut window) = match &self.slots[slot] {
            Slot::Value(_) => (Root::Slot(slot), None),
            Slot::Reference(reference) => {
                path.extend_from_slice(&reference.path);
                (reference.root.clone(), reference.window.clone())
            }
        };
        for &projection in &place.path {
            path.push(self.child(projection, &mut window));
        }
        (root, window)
    }

    pub(super) fn refer(&self, part: &Part) -> Slot {
        let mut path = Vec::new();
        let (root, window) = self.locate(&part.place, &mut path);
        Slot::Reference(Box::new(Reference { root, path, window: self.narrow(window, part) }))
    }

    /// Points a view at a copy of its elements, if it starts before the target in the same array.
    pub(super) fn detach(&mut self, view: LocalId, target: &Part) {
        let [from, to] = [&view.into(), target].map(|part| {
            let Slot::Reference(reference) = self.refer(part) else { unreachable!("it makes a reference") };
            let slot = if let Root::Slot(slot) = reference.root { Some(slot) } else { None };
            ((slot, reference.path), self.read_part(part).range().start)
        });
        if from.0 == to.0 && from.1 < to.1 {
            *self.slot(view) = Slot::constant(self.read_local(view).to_value());
        }
    }

    /// A place, for writing. Whatever holds it stops being shared.
    pub(super) fn write(&mut self, place: &Place) -> &mut Value {
        let mut path = mem::take(&mut self.path);
        path.clear();
        let (root, _) = self.locate(place, &mut path);
        self.path = path;
        let Root::Slot(root) = root else { unreachable!("a constant is never written") };
        let Slot::Value(root) = &mut self.slots[root] else { unreachable!("a root holds its own value") };
        self.path.iter().fold(root, |value, &index| &mut Arc::make_mut(shared_children(value))[index])
    }

    /// The elements of an array, or of a range of one, for writing.
    pub(super) fn write_elements(&mut self, part: &Part) -> &mut [Value] {
        let range = self.read_part(part).range();
        &mut Arc::make_mut(shared_children(self.write(&part.place)))[range]
    }
}

impl<'a> Seen<'a> {
    pub(super) fn whole(value: &'a Value) -> Self {
        Self { value, window: None }
    }

    /// The value that this is all of, or a range of.
    pub(super) fn container(&self) -> &'a Value {
        self.value
    }

    /// Which elements of an array it is, or bytes of a string.
    pub(super) fn range(&self) -> Range<usize> {
        self.window.clone().unwrap_or_else(|| match self.value {
            Value::String(text) => 0..text.len(),
            Value::Array(parts) | Value::Record(parts) => 0..parts.len(),
            Value::Number(_) | Value::Result(_) => unreachable!("the value has parts"),
        })
    }

    /// Elements, or fields.
    pub(super) fn children(&self) -> &'a [Value] {
        &self.value.parts()[self.range()]
    }

    pub(super) fn text(&self) -> &'a str {
        let Value::String(text) = self.value else { unreachable!("the part is a string") };
        &text[self.range()]
    }

    pub(super) fn to_value(&self) -> Value {
        match (self.value, &self.window) {
            (value, None) => value.clone(),
            (Value::String(_), Some(_)) => Value::String(Arc::new(self.text().into())),
            (_, Some(_)) => Value::Array(Arc::new(self.children().into())),
        }
    }
}

pub(super) fn shared_children(value: &mut Value) -> &mut Arc<Vec<Value>> {
    let (Value::Array(children) | Value::Record(children)) = value else { unreachable!("the value has parts") };
    children
}

fn child(value: &Value, index: usize) -> &Value {
    if let Value::Result(Ok(payload)) = value { payload } else { &value.parts()[index] }
}
