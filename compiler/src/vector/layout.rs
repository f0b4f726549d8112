//! Where values lie in memory, as in C, and so how far apart the lanes of an access are.

use std::cell::RefCell;
use std::collections::HashMap;

use super::Processor;
use super::kernel::{Kernel, Location, Root, Selector};
use crate::ir::{self, Function, Operand};
use crate::model::{Record, RecordId, Scalar, Type};

pub(crate) struct Layout<'p> {
    pub(super) records: &'p [Record],
    processor: Processor,
    known: RefCell<HashMap<RecordId, Measure>>,
}

/// In bytes.
#[derive(Clone, Copy)]
struct Measure {
    size: u64,
    alignment: u64,
}

/// Where an access falls, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Geometry {
    /// From one iteration to the next.
    pub stride: i128,
    /// From the accesses that differ from it only in constants, if the rest of its path is constant.
    pub offset: Option<i128>,
}

impl<'p> Layout<'p> {
    pub(crate) fn new(records: &'p [Record], processor: Processor) -> Self {
        Self { records, processor, known: RefCell::default() }
    }

    pub(crate) fn size(&self, ty: &Type) -> u64 {
        self.measure(ty).size
    }

    fn measure(&self, ty: &Type) -> Measure {
        let word = u64::from(self.processor.pointer_bits / 8);
        match ty {
            Type::Nothing => Measure { size: 0, alignment: 1 },
            Type::Scalar(scalar) => {
                Measure { size: scalar.bytes(), alignment: scalar.bytes().min(self.processor.wide_alignment) }
            }
            Type::String | Type::Array(_, None) => Measure { size: 3 * word, alignment: word },
            Type::Array(element, Some(length)) => {
                let one = self.measure(element);
                Measure { size: one.size * length, ..one }
            }
            Type::Result(payload) => self.pack([&Type::Scalar(Scalar::U32), payload].into_iter()).1,
            Type::Record(id) => {
                let known = self.known.borrow().get(id).copied();
                let measure = known.unwrap_or_else(|| self.pack(self.fields(*id)).1);
                *self.known.borrow_mut().entry(*id).or_insert(measure)
            }
        }
    }

    fn fields(&self, record: RecordId) -> impl Iterator<Item = &'p Type> + use<'p> {
        self.records[record.0 as usize].fields.iter().map(|field| &field.ty)
    }

    /// The offset of the last of these fields, and the measure of a struct of them all.
    fn pack<'t>(&self, fields: impl Iterator<Item = &'t Type>) -> (u64, Measure) {
        let (mut last, mut whole) = (0, Measure { size: 0, alignment: 1 });
        for field in fields.map(|ty| self.measure(ty)) {
            last = whole.size.next_multiple_of(field.alignment);
            whole = Measure { size: last + field.size, alignment: whole.alignment.max(field.alignment) };
        }
        (last, Measure { size: whole.size.next_multiple_of(whole.alignment), ..whole })
    }

    /// The type of a record's field, and its offset.
    pub(crate) fn field<'t>(&'t self, record: &'t Type, field: usize) -> (&'t Type, u64) {
        let Type::Record(id) = record else { unreachable!("{record:?} has no fields") };
        (ir::Projection::Field(field).apply(record, self.records), self.pack(self.fields(*id).take(field + 1)).0)
    }

    /// The type of an array's elements, and their size.
    pub(crate) fn element<'t>(&'t self, array: &'t Type) -> (&'t Type, u64) {
        let element = ir::Projection::Index(Operand::int(0)).apply(array, self.records);
        (element, self.size(element))
    }

    /// The type of the scalar at a location, and where that lies.
    pub(super) fn geometry(&self, function: &Function, kernel: &Kernel, location: &Location) -> (Scalar, Geometry) {
        let (mut ty, moving) = (location.root.ty(function), location.moving(&kernel.nodes));
        let mut geometry = Geometry { stride: 0, offset: None };
        for (position, step) in location.path.iter().enumerate() {
            let (inner, bytes) =
                if let Selector::Field(field) = step { self.field(ty, *field) } else { self.element(ty) };
            let (bytes, so_far) = (i128::from(bytes), geometry.offset);
            match (*step, moving) {
                (Selector::Field(_), _) => geometry.offset = so_far.map(|offset| offset + bytes),
                (Selector::Lane, _) => geometry = Geometry { stride: bytes, offset: None },
                (Selector::Index(index), Some((at, _, stride))) if at == position => {
                    geometry = Geometry {
                        stride: stride.saturating_mul(bytes),
                        offset: Some(kernel[index].form.constant * bytes),
                    };
                }
                (Selector::Index(index), _) => {
                    let form = &kernel[index].form;
                    geometry.offset =
                        so_far.filter(|_| form.terms.is_empty()).map(|offset| offset + form.constant * bytes);
                }
            }
            ty = inner;
        }
        (ty.scalar().expect("only scalars are accessed"), geometry)
    }
}

impl Root {
    pub(crate) fn ty<'a>(&'a self, function: &'a Function) -> &'a Type {
        match self {
            Self::Local(local) => &function.local(*local).ty,
            Self::Constant(ty, _) => ty,
            Self::Scratch(_) => unreachable!("scratch values never reach memory"),
        }
    }
}
