//! Types as DWARF describes them. Strings and `T[]` pass for Rust's `&str` and slices, whose contents gdb prints.

use inkwell::AddressSpace;
use inkwell::debug_info::{AsDIScope, DIFlags, DIFlagsConstants, DIType};

use super::Debug;
use crate::llvm::generate::Unit;
use crate::llvm::generate::layout::element_of;
use crate::model::{Scalar, Type, integer_scalar};

const DW_ATE_BOOLEAN: u32 = 0x02;
const DW_ATE_FLOAT: u32 = 0x04;
const DW_ATE_SIGNED: u32 = 0x05;
const DW_ATE_UNSIGNED: u32 = 0x07;

impl<'c> Debug<'c> {
    pub(super) fn describe_type(&self, unit: &Unit<'c, '_>, ty: &Type) -> DIType<'c> {
        if let Some(&known) = self.types.borrow().get(ty) {
            return known;
        }
        let records = &unit.program.records;
        let part = |ty: &Type| self.describe_type(unit, ty);
        let described = match ty {
            Type::Scalar(scalar) => self.number(scalar.name(), unit.size_of(ty) * 8, encoding(*scalar)),
            Type::Array(element, Some(length)) => {
                let (bits, alignment, indices) = (unit.size_of(ty) * 8, unit.alignment_of(ty) * 8, 0..*length as i64);
                self.builder.create_array_type(part(element), bits, alignment, &[indices]).as_type()
            }
            // gdb knows these by their names and their two fields, so the owner is left out.
            Type::String | Type::Array(_, None) => {
                let (element, bits) = (element_of(ty), unit.pointer_bits);
                let data =
                    self.builder.create_pointer_type("", part(element), bits.into(), bits, AddressSpace::default());
                let fields =
                    [("data_ptr", data.as_type()), ("length", self.number("usize", bits.into(), DW_ATE_UNSIGNED))];
                let name =
                    if *ty == Type::String { "&str".to_owned() } else { format!("&[{}]", element.name(records)) };
                self.structure(unit, ty, &name, &fields)
            }
            Type::Record(id) => {
                let record = &records[id.0 as usize];
                let fields: Vec<_> = record.fields.iter().map(|field| (&*field.name, part(&field.ty))).collect();
                self.structure(unit, ty, &record.name, &fields)
            }
            Type::Result(payload) => {
                let fields = [("code", part(&Type::Scalar(Scalar::U32))), ("payload", part(payload))];
                self.structure(unit, ty, &ty.name(records), &fields)
            }
            Type::Nothing => unreachable!("no variable has this type"),
        };
        self.types.borrow_mut().insert(ty.clone(), described);
        described
    }

    fn number(&self, name: &str, bits: u64, encoding: u32) -> DIType<'c> {
        self.builder.create_basic_type(name, bits, encoding, DIFlags::ZERO).expect("the name is not empty").as_type()
    }

    /// The first fields of a type whose layout is a struct.
    fn structure(&self, unit: &Unit<'c, '_>, ty: &Type, name: &str, fields: &[(&str, DIType<'c>)]) -> DIType<'c> {
        let file = self.file(unit.sources, unit.sources.files().next().expect("a program has an entry file"));
        let (scope, layout, flags) = (file.as_debug_info_scope(), unit.layout(ty).into_struct_type(), DIFlags::ZERO);
        let members = (0..).zip(fields).map(|(index, &(name, field))| {
            let offset = unit.data.offset_of_element(&layout, index).expect("the layout has this field") * 8;
            self.builder.create_member_type(scope, name, file, 0, field.get_size_in_bits(), 0, offset, flags, field)
        });
        let members: Vec<_> = members.map(|member| member.as_type()).collect();
        let (bits, alignment) = (unit.size_of(ty) * 8, unit.alignment_of(ty) * 8);
        self.builder
            .create_struct_type(scope, name, file, 0, bits, alignment, flags, None, &members, 0, None, "")
            .as_type()
    }
}

fn encoding(scalar: Scalar) -> u32 {
    match scalar {
        Scalar::Bool => DW_ATE_BOOLEAN,
        Scalar::F32 | Scalar::F64 => DW_ATE_FLOAT,
        integer_scalar!() if scalar.is_signed() => DW_ATE_SIGNED,
        integer_scalar!() => DW_ATE_UNSIGNED,
    }
}
