//! Exported constants as Rust constants.

use chuchu::interface::Constant;
use chuchu::model::{Number, Scalar, Type, Value};

use super::names::camel_case;
use super::records::{variant_names, with_payloads};
use super::types::{Site, Types, primitive};
use super::{Context, docs, indent};

const ELEMENTS_PER_LINE: usize = 8;

/// How strings and run-time arrays are written.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// As `&str` and `&[T]`.
    Borrowed,
    /// As `String` and `Vec<T>`, which is what a struct holds.
    Owned,
}

pub(super) fn write(context: &Context, constant: &Constant, name: &str) -> String {
    let Constant { ty, value, .. } = constant;
    let types = &context.types;
    let doc = docs::rustdoc(&constant.doc, || format!("The constant `{}`.", constant.name));
    match borrowed_type(types, ty) {
        Some(rust) => format!("{doc}pub const {name}: {rust} = {};\n", literal(types, ty, value, Form::Borrowed)),
        // Rust cannot allocate in a constant.
        None => {
            let (rust, body) = (types.owned(ty, Site::Public), indent(&literal(types, ty, value, Form::Owned)));
            format!("{doc}#[must_use]\npub fn {name}() -> {rust} {{\n{body}}}\n")
        }
    }
}

fn borrowed_type(types: &Types, ty: &Type) -> Option<String> {
    match ty {
        Type::String => Some(format!("&{}", types.built_in("str", Site::Public))),
        Type::Array(element, Some(length)) => Some(format!("[{}; {length}]", borrowed_type(types, element)?)),
        Type::Array(element, None) => Some(format!("&[{}]", borrowed_type(types, element)?)),
        _ => types.is_copy(ty).then(|| types.owned(ty, Site::Public)),
    }
}

fn literal(types: &Types, ty: &Type, value: &Value, form: Form) -> String {
    let owned = |name, literal| format!("{}::from({literal})", types.built_in(name, Site::Public));
    match (value, ty) {
        (Value::Number(number), _) => number_literal(types, *number),
        (Value::String(text), _) if form == Form::Owned => owned("String", format!("{text:?}")),
        (Value::String(text), _) => format!("{text:?}"),
        (Value::Array(elements), Type::Array(element, length)) => {
            let elements: Vec<_> = elements.iter().map(|value| literal(types, element, value, form)).collect();
            let per_line = if matches!(**element, Type::Scalar(_)) { ELEMENTS_PER_LINE } else { 1 };
            let list = if elements.len() <= per_line {
                format!("[{}]", elements.join(", "))
            } else {
                let lines: String = elements.chunks(per_line).map(|line| line.join(", ") + ",\n").collect();
                format!("[\n{}]", indent(&lines))
            };
            match (length, form) {
                (Some(_), _) => list,
                (None, Form::Borrowed) => format!("&{list}"),
                (None, Form::Owned) => owned("Vec", list),
            }
        }
        (Value::Record(values), Type::Record(id)) => {
            let structure = types.structure(*id);
            if let (Some(Value::Number(tag)), record) =
                (values.first().filter(|_| structure.record.is_enum()), structure.record)
            {
                let (number, variant) = (tag.as_integer() as usize, &record.variants[tag.as_integer() as usize]);
                let name = match record.is_built_in {
                    true => camel_case(&variant.name),
                    false => format!("{}::{}", structure.name, variant_names(&record.variants)[number]),
                };
                let payloads = variant
                    .payloads
                    .iter()
                    .map(|&(_, field)| literal(types, &record.fields[field].ty, &values[field], form));
                return if name == "Ok" && variant.payloads.is_empty() {
                    "Ok(())".into()
                } else {
                    with_payloads(&name, variant, payloads)
                };
            }
            let fields = structure.fields.iter().zip(&structure.record.fields).zip(values.iter());
            let fields =
                fields.map(|((name, field), value)| format!("{name}: {}", literal(types, &field.ty, value, form)));
            format!("{} {{ {} }}", structure.name, fields.collect::<Vec<_>>().join(", "))
        }
        _ => unreachable!("a constant has its own type, and the interface has no `result` in it"),
    }
}

fn number_literal(types: &Types, number: Number) -> String {
    let named = |name| format!("{}::{name}", types.built_in(primitive(number.ty()), Site::Public));
    match (number.ty(), number.as_float()) {
        (Scalar::Bool, _) => (number.as_integer() != 0).to_string(),
        (Scalar::F32 | Scalar::F64, float) if float.is_nan() => named("NAN"),
        (Scalar::F32 | Scalar::F64, f64::INFINITY) => named("INFINITY"),
        (Scalar::F32 | Scalar::F64, f64::NEG_INFINITY) => named("NEG_INFINITY"),
        (Scalar::F32, float) => format!("{:?}", float as f32),
        (Scalar::F64, float) => format!("{float:?}"),
        _ => number.as_integer().to_string(),
    }
}
