//! Types as DWARF describes them. Strings and `T[]` pass for Rust's `&str` and slices, whose contents gdb prints.

use inkwell::AddressSpace;
use inkwell::debug_info::{AsDIScope, DIFlags, DIFlagsConstants, DIType};

use super::Debug;
use crate::llvm::generate::Unit;
use crate::llvm::generate::layout::element_of;
use crate::model::{Record, Scalar, Type, integer_scalar};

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
                let fields = [
                    ("data_ptr", 0, data.as_type()),
                    ("length", 1, self.number("usize", bits.into(), DW_ATE_UNSIGNED)),
                ];
                let name =
                    if *ty == Type::String { "&str".to_owned() } else { format!("&[{}]", element.name(records)) };
                self.structure(unit, ty, &name, &fields)
            }
            Type::Record(id) if records[id.0 as usize].is_enum() => self.enumeration(unit, ty, &records[id.0 as usize]),
            Type::Record(id) => {
                let fields = (0..).zip(&records[id.0 as usize].fields);
                let fields: Vec<_> = fields.map(|(index, field)| (&*field.name, index, part(&field.ty))).collect();
                self.structure(unit, ty, &ty.name(records), &fields)
            }
            Type::Result(payload) => {
                let fields = [("code", 0, part(&Type::Scalar(Scalar::U32))), ("payload", 1, part(payload))];
                self.structure(unit, ty, &ty.name(records), &fields)
            }
            Type::Nothing => unreachable!("no variable has this type"),
        };
        self.types.borrow_mut().insert(ty.clone(), described);
        described
    }

    /// The name of its variant, and then each payload of each variant. One with no payloads is only that name.
    fn enumeration(&self, unit: &Unit<'c, '_>, ty: &Type, record: &Record) -> DIType<'c> {
        let file = self.file(unit.sources, record.span.file);
        let (name, tag) = (ty.name(&unit.program.records), self.describe_type(unit, &record.fields[0].ty));
        let variants: Vec<_> = (0..)
            .zip(&record.variants)
            .map(|(number, it)| self.builder.create_enumerator(&it.name, number, true))
            .collect();
        let (scope, bits) = (file.as_debug_info_scope(), tag.get_size_in_bits());
        let tag = self
            .builder
            .create_enumeration_type(scope, &record.name, file, 0, bits, bits as u32, &variants, tag)
            .as_type();
        let mut payloads = Vec::new();
        for variant in &record.variants {
            for (position, (name, field)) in variant.payloads.iter().enumerate() {
                let name = format!("{}_{}", variant.name, name.clone().unwrap_or(position.to_string()));
                payloads.push((name, *field as u32, self.describe_type(unit, &record.fields[*field].ty)));
            }
        }
        let fields: Vec<_> =
            [("variant", 0, tag)].into_iter().chain(payloads.iter().map(|it| (&*it.0, it.1, it.2))).collect();
        if payloads.is_empty() { tag } else { self.structure(unit, ty, &name, &fields) }
    }

    fn number(&self, name: &str, bits: u64, encoding: u32) -> DIType<'c> {
        self.builder.create_basic_type(name, bits, encoding, DIFlags::ZERO).expect("the name is not empty").as_type()
    }

    /// Some fields of a type whose layout is a struct, each with its index.
    fn structure(&self, unit: &Unit<'c, '_>, ty: &Type, name: &str, fields: &[(&str, u32, DIType<'c>)]) -> DIType<'c> {
        let file = self.file(unit.sources, unit.sources.files().next().expect("a program has an entry file"));
        let (scope, layout, flags) = (file.as_debug_info_scope(), unit.layout(ty).into_struct_type(), DIFlags::ZERO);
        let members = fields.iter().map(|&(name, index, field)| {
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
