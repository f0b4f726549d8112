//! How values lie in memory, as `chuchu_runtime::abi` has it, and constants in that form.

use inkwell::module::Linkage;
use inkwell::types::BasicType;
use inkwell::values::ArrayValue;

use super::Unit;
use super::emit::{Memory, Ty, Val};
use crate::model::{RecordId, Scalar, Type, Value};

/// The three words of a `T[]` or a string.
#[derive(Clone, Copy)]
pub(super) struct Buffer<'c> {
    pub data: Val<'c>,
    pub length: Val<'c>,
    pub owner: Val<'c>,
}

/// The type of a buffer's or a fixed array's elements.
pub(super) fn element_of(ty: &Type) -> &Type {
    ty.element().unwrap_or(&Type::Scalar(Scalar::U8))
}

impl<'c> Unit<'c, '_> {
    pub(super) fn layout(&self, ty: &Type) -> Ty<'c> {
        let record = |fields: &[Ty<'c>]| self.context.struct_type(fields, false).into();
        match ty {
            Type::Nothing => record(&[]),
            Type::Scalar(Scalar::Bool) => self.integer(8),
            Type::Scalar(scalar) => self.scalar(*scalar),
            Type::String | Type::Array(_, None) => record(&[self.pointer(), self.usize(), self.pointer()]),
            Type::Array(element, Some(length)) => self.layout(element).array_type(*length as u32).into(),
            Type::Result(payload) => record(&[self.integer(32), self.layout(payload)]),
            Type::Record(id) => {
                let name = format!("{}.{}", self.program.records[id.0 as usize].name, id.0);
                self.context.get_struct_type(&name).map(Ty::from).unwrap_or_else(|| {
                    let declared = self.context.opaque_struct_type(&name);
                    declared.set_body(&self.fields(*id).map(|field| self.layout(field)).collect::<Vec<_>>(), false);
                    declared.into()
                })
            }
        }
    }

    pub(super) fn fields(&self, record: RecordId) -> impl Iterator<Item = &Type> {
        self.program.records[record.0 as usize].fields.iter().map(|field| &field.ty)
    }

    pub(super) fn size_of(&self, ty: &Type) -> u64 {
        self.data.get_abi_size(&self.layout(ty))
    }

    pub(super) fn alignment_of(&self, ty: &Type) -> u32 {
        self.data.get_abi_alignment(&self.layout(ty))
    }

    pub(super) fn owns_memory(&self, ty: &Type) -> bool {
        ty.owns_memory(&self.program.records)
    }

    pub(super) fn load_scalar(&self, ty: Scalar, address: Val<'c>) -> Val<'c> {
        let stored = self.load(self.layout(&Type::Scalar(ty)), address, Memory::Scalar(ty));
        if ty == Scalar::Bool { self.resize(stored, ty, 1) } else { stored }
    }

    pub(super) fn store_scalar(&self, ty: Scalar, address: Val<'c>, value: Val<'c>) {
        self.store(address, if ty == Scalar::Bool { self.resize(value, ty, 8) } else { value }, Memory::Scalar(ty));
    }

    pub(super) fn load_buffer(&self, address: Val<'c>) -> Buffer<'c> {
        let word =
            |index, ty| self.load(ty, self.field(self.layout(&Type::String), address, index), Memory::Descriptor);
        Buffer { data: word(0, self.pointer()), length: word(1, self.usize()), owner: word(2, self.pointer()) }
    }

    pub(super) fn store_buffer(&self, address: Val<'c>, buffer: Buffer<'c>) {
        for (index, word) in [buffer.data, buffer.length, buffer.owner].into_iter().enumerate() {
            self.store_word(address, index, word);
        }
    }

    pub(super) fn store_word(&self, buffer: Val<'c>, index: usize, word: Val<'c>) {
        self.store(self.field(self.layout(&Type::String), buffer, index), word, Memory::Descriptor);
    }

    /// The elements of the array or string at `address`.
    pub(super) fn elements(&self, ty: &Type, address: Val<'c>) -> Buffer<'c> {
        match ty {
            Type::Array(_, Some(length)) => {
                Buffer { data: address, length: self.size(*length), owner: self.transient() }
            }
            Type::Nothing
            | Type::Scalar(_)
            | Type::String
            | Type::Array(_, None)
            | Type::Record(_)
            | Type::Result(_) => self.load_buffer(address),
        }
    }

    /// The address of an element.
    pub(super) fn nth(&self, element: &Type, data: Val<'c>, index: Val<'c>) -> Val<'c> {
        self.offset(self.layout(element), data, index)
    }

    /// Copies the bits of `count` values.
    pub(super) fn copy_values(&self, ty: &Type, to: Val<'c>, from: Val<'c>, count: Val<'c>) {
        self.copy_bytes(to, from, self.mul(count, self.size(self.size_of(ty))), self.alignment_of(ty));
    }

    pub(super) fn zero_values(&self, ty: &Type, to: Val<'c>, count: Val<'c>) {
        self.zero_bytes(to, self.mul(count, self.size(self.size_of(ty))), self.alignment_of(ty));
    }

    /// Room in the frame for the text of an integer.
    pub(super) fn text_slot(&self) -> Val<'c> {
        self.slot(self.integer(8).array_type(chuchu_runtime::abi::INTEGER_TEXT as u32).into())
    }

    /// The address of constant data.
    pub(super) fn global(&self, value: Val<'c>) -> Val<'c> {
        *self.globals.borrow_mut().entry(value).or_insert_with(|| {
            let global = self.module.add_global(value.get_type(), None, "data");
            global.set_initializer(&value);
            global.set_constant(true);
            global.set_linkage(Linkage::Private);
            global.set_unnamed_addr(true);
            global.as_pointer_value().into()
        })
    }

    /// The address and the length of a constant text.
    pub(super) fn text(&self, text: &str) -> [Val<'c>; 2] {
        [self.global(self.context.const_string(text.as_bytes(), false).into()), self.size(text.len() as u64)]
    }

    pub(super) fn constant_array(&self, element: Ty<'c>, elements: &[Val<'c>]) -> Val<'c> {
        assert!(elements.iter().all(|value| value.get_type() == element));
        // SAFETY: the elements have that type.
        unsafe { ArrayValue::new_const_array(&element, elements) }.into()
    }

    pub(super) fn constant(&self, ty: &Type, value: &Value) -> Val<'c> {
        let record = |fields: &[Val<'c>]| self.layout(ty).into_struct_type().const_named_struct(fields).into();
        let buffer = |[data, length]: [Val<'c>; 2]| record(&[data, length, self.pointer().const_zero()]);
        match (ty, value) {
            (Type::Scalar(Scalar::Bool), Value::Number(number)) => self.int(self.integer(8), number.as_integer()),
            (_, Value::Number(number)) => self.number(*number),
            (_, Value::String(text)) => buffer(self.text(text)),
            (Type::Array(element, fixed), Value::Array(values)) => {
                let elements: Vec<_> = values.iter().map(|value| self.constant(element, value)).collect();
                let array = self.constant_array(self.layout(element), &elements);
                if fixed.is_some() { array } else { buffer([self.global(array), self.size(values.len() as u64)]) }
            }
            (Type::Record(id), Value::Record(values)) => record(
                &self.fields(*id).zip(values.iter()).map(|(ty, value)| self.constant(ty, value)).collect::<Vec<_>>(),
            ),
            (Type::Result(ty), Value::Result(Ok(payload))) => record(&[self.i32(0), self.constant(ty, payload)]),
            (Type::Result(ty), Value::Result(Err(code))) => record(&[self.i32(*code), self.layout(ty).const_zero()]),
            _ => unreachable!("{value:?} is no {ty:?}"),
        }
    }
}
