//! Rust's types and literals for chuchu's, and the items that hold records and constants.

use super::lines::Lines;
use super::support::Support;
use super::{Unit, slot_name};
use crate::model::{Number, RecordId, Scalar, Type, Value};

/// The numbers on one line of a table.
const ROW: usize = 12;

pub(super) fn scalar(ty: Scalar) -> String {
    format!("{ty:?}").to_lowercase()
}

/// A literal that can be the receiver of a method.
pub(super) fn number(number: Number) -> String {
    let (ty, name) = (number.ty(), scalar(number.ty()));
    let digits = if ty == Scalar::Bool {
        return number.is_true().to_string();
    } else if !ty.is_float() {
        number.as_integer().to_string()
    } else if !number.as_float().is_finite() {
        return format!("{name}::from_bits({:#x})", number.bits());
    } else if ty == Scalar::F32 {
        format!("{:?}", number.as_float() as f32)
    } else {
        format!("{:?}", number.as_float())
    };
    if digits.starts_with('-') { format!("({digits}_{name})") } else { format!("{digits}_{name}") }
}

impl Unit<'_> {
    pub(super) fn ty(&self, ty: &Type) -> String {
        match ty {
            Type::Nothing => "()".to_owned(),
            Type::Scalar(ty) => scalar(*ty),
            Type::String | Type::Array(_, None) => format!("Array<{}>", self.element(ty)),
            Type::Array(element, Some(length)) => format!("[{}; {length}]", self.ty(element)),
            Type::Result(payload) => format!("Outcome<{}>", self.ty(payload)),
            Type::Record(id) => {
                let record = &self.program.records[id.0 as usize];
                if self.used.borrow_mut().records.insert(*id) {
                    record.fields.iter().for_each(|field| _ = self.ty(&field.ty));
                }
                format!("{}_{}", record.name, id.0)
            }
        }
    }

    /// Of an array or a string.
    pub(super) fn element(&self, ty: &Type) -> String {
        ty.element().map_or("Utf8".to_owned(), |element| self.ty(element))
    }

    /// The underscore keeps it from being a keyword.
    pub(super) fn field(&self, record: RecordId, field: usize) -> String {
        format!("{}_", self.program.records[record.0 as usize].fields[field].name)
    }

    pub(super) fn owns_memory(&self, ty: &Type) -> bool {
        let owns = ty.owns_memory(&self.program.records);
        if owns {
            self.uses(Support::Heap);
        }
        owns
    }

    /// The address of a static that holds a value.
    pub(super) fn constant(&self, ty: &Type, value: &Value) -> String {
        let key = (ty.clone(), value.clone());
        let known = self.used.borrow().constant_numbers.get(&key).copied();
        let number = known.unwrap_or_else(|| {
            let item = (self.ty(ty), self.literal(ty, value));
            let used = &mut *self.used.borrow_mut();
            used.constants.push(item);
            *used.constant_numbers.entry(key).or_insert(used.constants.len() - 1)
        });
        format!("(&raw const CONSTANT{number}.0).cast_mut()")
    }

    pub(super) fn literal(&self, ty: &Type, value: &Value) -> String {
        match (value, ty) {
            (Value::Number(it), _) => number(*it),
            (Value::String(text), _) => format!("text(b\"{}\")", text.as_bytes().escape_ascii()),
            (Value::Array(elements), Type::Array(element, None)) => {
                let fixed = Type::Array(element.clone(), Some(elements.len() as u64));
                format!(
                    "Array::<{}>::lasting({}.cast(), {})",
                    self.ty(element),
                    self.constant(&fixed, value),
                    elements.len()
                )
            }
            (Value::Array(elements), Type::Array(element, Some(_))) => {
                let literals: Vec<_> = elements.iter().map(|it| self.literal(element, it)).collect();
                let rows: Vec<_> = literals.chunks(ROW).map(|row| row.join(", ")).collect();
                format!("[{}]", rows.join(",\n    "))
            }
            (Value::Record(fields), Type::Record(id)) => {
                let declared = &self.program.records[id.0 as usize].fields;
                let field = |index: usize| {
                    format!("{}: {}", self.field(*id, index), self.literal(&declared[index].ty, &fields[index]))
                };
                format!("{} {{ {} }}", self.ty(ty), (0..fields.len()).map(field).collect::<Vec<_>>().join(", "))
            }
            (Value::Result(Ok(value)), Type::Result(payload)) => {
                format!("Outcome {{ code: 0, payload: {} }}", self.literal(payload, value))
            }
            (Value::Result(Err(code)), _) => {
                format!("Outcome {{ code: {code}, payload: unsafe {{ core::mem::zeroed() }} }}")
            }
            _ => unreachable!("{value:?} is no {ty:?}"),
        }
    }

    /// The records, the constants and the tables of what the functions use.
    pub(super) fn write_data(&self) -> Lines {
        let (mut out, records) = (Lines::default(), self.used.borrow().records.clone());
        records.into_iter().for_each(|id| self.write_record(id, &mut out));
        let used = self.used.borrow();
        for (number, (ty, value)) in used.constants.iter().enumerate() {
            out.push(format!("static CONSTANT{number}: Constant<{ty}> = Constant({value});"));
        }
        used.kinds.iter().for_each(|(number, kind)| out.push(format!("const {kind:?}: u32 = {number};")));
        out.push("\n/// For each check: its file, line and column, and a range of bytes.");
        out.push("static SITES: &[(&str, [u32; 4])] = &[");
        for span in &used.sites {
            let (line, column) = self.sources.line_column(span.file, span.start);
            let [start, end] = if self.options.has_ranges { [span.start, span.end] } else { [0; 2] };
            out.push(format!(
                "    (\"{}\", [{line}, {column}, {start}, {end}]),",
                self.sources.path(span.file).escape_default()
            ));
        }
        out.push("];\n\n/// The places in the context's table.");
        out.push("mod slot {");
        used.imports
            .iter()
            .enumerate()
            .for_each(|(place, it)| out.push(format!("pub const {}: usize = {place};", slot_name(it))));
        out.push("}");
        out
    }

    fn write_record(&self, id: RecordId, out: &mut Lines) {
        let (record, name) = (&self.program.records[id.0 as usize], self.ty(&Type::Record(id)));
        let each = |write: &dyn Fn(usize, String) -> String| {
            (0..record.fields.len()).map(|index| write(index, self.field(id, index))).collect::<Vec<_>>().join(", ")
        };
        let declared = each(&|index, field| format!("{field}: {}", self.ty(&record.fields[index].ty)));
        let spelling = |variant| {
            let (fields, end) = record.spelling(variant);
            let fields: Vec<_> =
                fields.iter().map(|(before, field)| format!("{before:?} {}, ", self.field(id, *field))).collect();
            let test = if record.is_enum() { format!("{} == {variant}, ", self.field(id, 0)) } else { String::new() };
            format!("({test}[{}] {end:?})", fields.concat())
        };
        let shown = (0..record.variants.len().max(1)).map(spelling).collect::<Vec<_>>().join(" ");
        out.push(format!("#[repr(C)]\nstruct {name} {{ {declared} }}"));
        for (support, call) in [
            (Support::Heap, format!("counted!({name} {{ {declared} }});")),
            (Support::Equality, format!("same!({name} {{ {} }});", each(&|_, field| field))),
            (Support::Show, format!("show!({name} {{ {shown} }});")),
        ] {
            if self.used.borrow().support.contains(&support) {
                out.push(call);
            }
        }
        out.push("");
    }
}
