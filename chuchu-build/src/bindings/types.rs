//! Rust types for chuchu's, and the structs for its records.

use std::collections::{BTreeMap, HashMap};

use chuchu::interface::{Interface, Parameter};
use chuchu::model::{Record, RecordId, Scalar, Type};
use chuchu::source::{FileId, Sources};

use super::names::{RUNTIME, Scope, camel_case};
use super::{docs, indent};
use crate::module::fingerprint;

/// The types that the runtime hands on, so that the bindings need neither `std` nor its prelude.
pub(super) const LIBRARY_TYPES: [&str; 4] = ["Error", "Result", "String", "Vec"];
const PRIMITIVES: [&str; 12] = ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64", "str"];

/// Which module a type is written in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Site {
    Public,
    /// A module within it, which has no names of the user's.
    Private,
}

pub(super) struct Types<'a> {
    structs: BTreeMap<RecordId, Struct<'a>>,
    /// The public module's names for the built-in types, as a record may have taken the usual one.
    built_in: HashMap<&'static str, String>,
}

pub(super) struct Struct<'a> {
    pub record: &'a Record,
    pub name: String,
    pub fields: Vec<String>,
    layout: Layout,
    /// The path of the struct, if another module defines it.
    home: Option<String>,
}

#[derive(Clone)]
struct Layout {
    /// Whether Rust and chuchu can use the same bytes.
    is_shared: bool,
    /// Its bytes, without padding and with 64-bit words.
    size: u64,
    /// The same exactly for types with the same parts.
    shape: String,
}

impl<'a> Types<'a> {
    pub(super) fn new(
        interface: &'a Interface,
        sources: &Sources,
        entry: FileId,
        scope: &mut Scope,
        home_of: &dyn Fn(FileId) -> Option<String>,
    ) -> Self {
        let (own, imported): (Vec<_>, Vec<_>) = interface.records.iter().partition(|it| it.1.span.file == entry);
        let mut names = scope.claim_all(own.iter().map(|(_, record)| &*record.name));
        for (_, Record { name, span, .. }) in &imported {
            let prefix = if scope.is_free(name) { String::new() } else { camel_case(stem(sources, span.file)) };
            names.push(scope.claim(&(prefix + name)));
        }
        let mut layouts = HashMap::new();
        let structs = own.into_iter().chain(imported).zip(names).map(|((&id, record), name)| {
            let fields = Scope::default().claim_all(record.fields.iter().map(|field| &*field.name));
            let layout = layout(&Type::Record(id), interface, &mut layouts);
            let module = Some(record.span.file).filter(|&file| file != entry).and_then(home_of);
            let home = module.map(|module| format!("{module}::{}", Scope::default().claim(&record.name)));
            (id, Struct { record, name, fields, layout, home })
        });
        let structs = structs.collect();
        let built_in = LIBRARY_TYPES.into_iter().chain(PRIMITIVES).map(|name| (name, scope.claim(name))).collect();
        Self { structs, built_in }
    }

    pub(super) fn imports(&self, library_types: &[&str]) -> String {
        let import = |name: &str| match self.built_in(name, Site::Public) {
            alias if alias == name => name.to_owned(),
            alias => format!("{name} as {alias}"),
        };
        let hidden = PRIMITIVES.into_iter().filter(|&name| self.built_in[name] != name);
        let hidden: String = hidden.map(|name| format!("use ::core::primitive::{};\n", import(name))).collect();
        format!(
            "use self::{RUNTIME}::{{{}}};\n{hidden}",
            library_types.iter().map(|name| import(name)).collect::<Vec<_>>().join(", ")
        )
    }

    pub(super) fn built_in<'s>(&'s self, name: &'s str, site: Site) -> &'s str {
        if site == Site::Public { &self.built_in[name] } else { name }
    }

    /// Each type that the public module defines or imports.
    pub(super) fn public_names(&self) -> impl Iterator<Item = String> {
        let name = |name| self.built_in(name, Site::Public);
        let library = format!("{}<{}<{}>, {}>", name("Result"), name("Vec"), name("String"), name("Error"));
        let renamed = PRIMITIVES.into_iter().map(name).filter(|name| !PRIMITIVES.contains(name));
        let structs = self.structs.values().map(|it| it.name.clone());
        [library].into_iter().chain(renamed.map(String::from)).chain(structs)
    }

    pub(super) fn structure(&self, id: RecordId) -> &Struct<'a> {
        &self.structs[&id]
    }

    pub(super) fn is_shared(&self, ty: &Type) -> bool {
        match ty {
            Type::Scalar(_) => true,
            Type::Array(element, Some(_)) => self.is_shared(element),
            Type::Record(id) => self.structs[id].layout.is_shared,
            _ => false,
        }
    }

    /// Whether generated code can be given the argument's own address, with nothing to convert or test. A slice of
    /// elements that have no size can be of any length, so its length is tested.
    pub(super) fn is_lent_in_place(&self, parameter: &Parameter) -> bool {
        match &parameter.ty {
            Type::Array(element, None) => self.is_shared(element) && self.size(element) > 0,
            ty => self.is_shared(ty),
        }
    }

    /// About how many bytes a value takes.
    pub(super) fn size(&self, ty: &Type) -> u64 {
        size(ty, &|id| self.structs[&id].layout.size)
    }

    /// The type of a field or a returned value. For a `result`, that of its payload.
    pub(super) fn owned(&self, ty: &Type, site: Site) -> String {
        match ty {
            Type::Nothing => "()".to_owned(),
            Type::Scalar(scalar) => self.built_in(primitive(*scalar), site).to_owned(),
            Type::String => self.built_in("String", site).to_owned(),
            Type::Array(element, Some(length)) => format!("[{}; {length}]", self.owned(element, site)),
            Type::Array(element, None) => format!("{}<{}>", self.built_in("Vec", site), self.owned(element, site)),
            Type::Record(id) if site == Site::Public => self.structs[id].name.clone(),
            Type::Record(id) => format!("super::{}", self.structs[id].name),
            Type::Result(payload) => self.owned(payload, site),
            _ => unreachable!("chuchu-build depends on one exact version of the compiler"),
        }
    }

    pub(super) fn parameter(&self, parameter: &Parameter, site: Site) -> String {
        let reference = if parameter.inout { "&mut " } else { "&" };
        match &parameter.ty {
            Type::Scalar(_) if !parameter.inout => self.owned(&parameter.ty, site),
            Type::String if !parameter.inout => format!("&{}", self.built_in("str", site)),
            Type::Array(element, None) => format!("{reference}[{}]", self.owned(element, site)),
            ty => format!("{reference}{}", self.owned(ty, site)),
        }
    }

    pub(super) fn fallible(&self, returns: &Type, site: Site) -> String {
        format!("{}<{}, {}>", self.built_in("Result", site), self.owned(returns, site), self.built_in("Error", site))
    }

    pub(super) fn definitions(&self, sources: &Sources) -> impl Iterator<Item = String> {
        self.structs.values().map(|Struct { record, name, fields, layout, home }| {
            if let Some(home) = home {
                return format!("pub use {home} as {name};\n");
            }
            let file = docs::code(sources.path(record.span.file));
            let doc = docs::rustdoc(&record.doc, || format!("The record `{}` of {file}.", record.name));
            let attributes = match layout.is_shared {
                true => "#[derive(Clone, Copy, Debug, PartialEq)]\n#[repr(C)]",
                false => "#[derive(Clone, Debug, PartialEq)]",
            };
            let fields = record.fields.iter().zip(fields).map(|(field, name)| {
                let doc = docs::rustdoc(&field.doc, || format!("Its `{}`.", field.name));
                format!("{doc}pub {name}: {},\n", self.owned(&field.ty, Site::Public))
            });
            format!("{doc}{attributes}\npub struct {name} {{\n{}}}\n", indent(&fields.collect::<String>()))
        })
    }

    /// For a private module: what lets each struct cross.
    pub(super) fn conversions(&self) -> String {
        let conversion = |Struct { record, name, fields, layout: Layout { shape, .. }, home }: &Struct| {
            if home.is_some() {
                return format!("const _: () = rt::expect_shape::<super::{name}>(0x{shape});\n");
            }
            let field =
                |(field, name): (&chuchu::model::Field, _)| format!("{name}: {}", self.owned(&field.ty, Site::Private));
            let fields: Vec<_> = record.fields.iter().zip(fields).map(field).collect();
            format!("rt::record!(super::{name} {{ {} }}, 0x{shape});\n", fields.join(", "))
        };
        self.structs.values().map(conversion).collect()
    }
}

/// A file's name without its folder or extension.
pub(super) fn stem(sources: &Sources, file: FileId) -> &str {
    sources.path(file).rsplit('/').next().unwrap_or_default().trim_end_matches(".chuchu")
}

pub(super) fn primitive(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::I64 => "i64",
        Scalar::F64 => "f64",
        other => other.name(),
    }
}

fn size(ty: &Type, of_record: &dyn Fn(RecordId) -> u64) -> u64 {
    match ty {
        Type::Nothing => 0,
        Type::Scalar(scalar) => scalar.bits().div_ceil(8).into(),
        Type::Array(element, Some(length)) => size(element, of_record).saturating_mul(*length),
        Type::Record(id) => of_record(*id),
        Type::Result(payload) => size(payload, of_record),
        _ => size_of::<[u64; 3]>() as u64,
    }
}

fn layout(ty: &Type, interface: &Interface, known: &mut HashMap<RecordId, Layout>) -> Layout {
    let size = |known: &HashMap<RecordId, Layout>| size(ty, &|id| known[&id].size);
    match ty {
        Type::Array(element, length) => {
            let Layout { is_shared, shape, .. } = layout(element, interface, known);
            Layout { is_shared: is_shared && length.is_some(), size: size(known), shape: fingerprint((shape, length)) }
        }
        Type::Record(id) if known.contains_key(id) => known[id].clone(),
        Type::Record(id) => {
            let fields = interface.records[id].fields.iter();
            let fields: Vec<_> = fields.map(|field| (&field.name, layout(&field.ty, interface, known))).collect();
            let whole = Layout {
                is_shared: fields.iter().all(|(_, layout)| layout.is_shared),
                size: fields.iter().map(|(_, layout)| layout.size).sum(),
                shape: fingerprint(fields.iter().map(|(name, layout)| (name, &layout.shape)).collect::<Vec<_>>()),
            };
            known.entry(*id).or_insert(whole).clone()
        }
        other => Layout { is_shared: matches!(other, Type::Scalar(_)), size: size(known), shape: fingerprint(other) },
    }
}
