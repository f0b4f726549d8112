//! Places as Rust expressions, and the copying of what they hold.

use super::frame::Frame;
use super::support::Support;
use super::types::number;
use crate::ir::*;
use crate::model::Type;
use crate::source::Span;

/// A place's expression and its type.
pub(super) struct Typed<'p>(pub String, pub &'p Type);

impl<'p> Frame<'_, 'p> {
    pub(super) fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Constant(constant) => number(constant),
            Operand::Local(local) => self.name(local),
        }
    }

    pub(super) fn whole(&self, local: LocalId) -> Typed<'p> {
        let (name, ty) = (self.name(local), &self.function.local(local).ty);
        Typed(if self.is_pointer(local) { format!("(*{name})") } else { name }, ty)
    }

    /// One step into a place. `index` is used only if the step is one.
    pub(super) fn project<'t>(&self, Typed(place, ty): Typed<'t>, projection: Projection, index: &str) -> Typed<'t>
    where
        'p: 't,
    {
        let inner = match (projection, ty) {
            (Projection::Field(field), Type::Record(record)) => format!("{place}.{}", self.unit.field(*record, field)),
            (Projection::Index(_), Type::Array(_, None)) => format!("(*{place}.at({index}))"),
            (Projection::Index(_), _) => format!("(*nth({}, {index}))", address_of(&place)),
            (Projection::Payload | Projection::Field(_), _) => format!("{place}.payload"),
        };
        Typed(inner, projection.apply(ty, &self.unit.program.records))
    }

    pub(super) fn place(&self, place: &Place) -> Typed<'p> {
        place.path.iter().fold(self.whole(place.local), |outer, &projection| {
            let index = if let Projection::Index(index) = projection { self.operand(index) } else { String::new() };
            self.project(outer, projection, &index)
        })
    }

    pub(super) fn address(&self, place: &Place) -> String {
        address_of(&self.place(place).0)
    }

    /// The elements of any array, or of a string.
    pub(super) fn buffer(&self, part: &Part) -> String {
        let whole = self.place(&part.place).elements();
        let Some(Range { from, to }) = part.range else { return whole };
        format!("{whole}.slice({}, {})", self.operand(from), self.operand(to))
    }

    pub(super) fn borrow(&mut self, view: LocalId, from: &Part) {
        let ty = &self.function.local(view).ty;
        let value = match ty {
            Type::String | Type::Array(_, None) => self.buffer(from),
            Type::Array(..) => format!("{}.data.cast::<{}>()", self.buffer(from), self.unit.ty(ty)),
            Type::Nothing | Type::Scalar(_) | Type::Record(_) | Type::Result(_) => self.address(&from.place),
        };
        self.assign(view, &value);
    }

    pub(super) fn is_movable(&self, source: &Source) -> bool {
        source.last_use && self.function.local(source.part.place.local).role != Role::View
    }

    /// Empties a place whose value has been taken over or released.
    pub(super) fn forget(&mut self, place: &Place) {
        if self.unit.owns_memory(self.place(place).1) {
            self.out.push(format!("forget({});", self.address(place)));
        }
    }

    /// Writes a value at an address that holds none.
    pub(super) fn give(&mut self, to: &str, input: &Input, site: Span) {
        match input {
            Input::Scalar(operand) => self.out.push(format!("*{to} = {};", self.operand(*operand))),
            Input::Source(source) => self.copy(to, false, source, site),
        }
    }

    /// `replaces` says whether the address holds a value.
    pub(super) fn copy(&mut self, to: &str, replaces: bool, from: &Source, site: Span) {
        let (ty, place) = (self.function.part_type(&from.part, &self.unit.program.records), &from.part.place);
        let (is_moved, owns, source) = (self.is_movable(from), self.unit.owns_memory(&ty), self.fresh("source"));
        if !owns {
            return self.out.push(format!("ptr::copy({}, {to}, 1);", self.address(place)));
        }
        let target = self.fresh("target");
        self.out.push(format!("let {target} = {to};"));
        if ty.is_buffer() {
            let mut buffer = self.buffer(&from.part) + if is_moved { "" } else { ".shared()" };
            let is_lent =
                self.function.local(place.local).role != Role::Value || self.function.is_parameter(place.local);
            if from.part.range.is_some() || is_lent && place.path.is_empty() {
                buffer = self.allocated(&format!("{buffer}.kept(cx)"), site);
            }
            self.out.push(format!("let {source} = {buffer};"));
        } else {
            self.out.push(format!("let {source} = {};", self.address(place)));
            if !is_moved {
                self.out.push(format!("Counted::retain({source});"));
            }
        }
        if replaces {
            self.out.push(format!("Counted::release({target}, cx);"));
        }
        self.out.push(if ty.is_buffer() {
            format!("*{target} = {source};")
        } else {
            format!("ptr::copy({source}, {target}, 1);")
        });
        if is_moved {
            self.forget(place);
        }
    }

    /// Adds a value to the context's text.
    pub(super) fn show(&mut self, value: &Input, exact: bool) {
        self.unit.uses(Support::Show);
        self.out.push(match value {
            Input::Scalar(operand) => format!("show(cx, {}, {exact});", self.operand(*operand)),
            Input::Source(Source { part, .. }) if self.place(&part.place).has_elements() => {
                format!("show_elements(cx, {}, {exact}, false);", self.buffer(part))
            }
            Input::Source(Source { part, .. }) => format!("Show::show({}, cx, {exact});", self.address(&part.place)),
        });
    }
}

impl Typed<'_> {
    pub(super) fn has_elements(&self) -> bool {
        matches!(self.1, Type::String | Type::Array(..))
    }

    pub(super) fn elements(self) -> String {
        if self.1.is_buffer() { self.0 } else { format!("Array::fixed({})", address_of(&self.0)) }
    }
}

/// The address of a place, in a form that needs no brackets around it.
pub(super) fn address_of(place: &str) -> String {
    let pointer = place.strip_prefix("(*").and_then(|rest| rest.strip_suffix(')'));
    pointer.map_or_else(|| format!("(&raw mut {place})"), str::to_owned)
}
