//! Rust types for chuchu's.

use std::collections::{BTreeMap, HashMap};

use chuchu::interface::{Interface, Parameter, Passing};
use chuchu::model::{GenericArgument, Record, RecordId, Scalar, Type, Written, angled};
use chuchu::source::{FileId, Sources};

use super::names::{RUNTIME, Scope, camel_case};
use crate::module::fingerprint;

/// The types that the runtime hands on, so that the bindings need neither `std` nor its prelude.
pub(super) const LIBRARY_TYPES: [&str; 5] = ["Error", "Option", "Result", "String", "Vec"];
const PRIMITIVES: [&str; 13] =
    ["usize", "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64", "str"];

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
    pub layout: Layout,
    /// The path of the struct, if another module defines it.
    pub home: Option<String>,
}

#[derive(Clone)]
pub(super) struct Layout {
    /// Whether Rust and chuchu can use the same bytes.
    pub is_shared: bool,
    /// Whether it holds no string and no `T[]`.
    pub is_copy: bool,
    /// Its bytes, without padding and with 64-bit words.
    size: u64,
    /// The same exactly for types with the same parts.
    pub shape: String,
}

impl<'a> Types<'a> {
    pub(super) fn new(
        interface: &'a Interface,
        sources: &Sources,
        entry: FileId,
        scope: &mut Scope,
        home_of: &dyn Fn(FileId) -> Option<String>,
    ) -> Self {
        // The instances of a generic record have one name.
        let declared: BTreeMap<_, _> =
            interface.records.values().filter(|it| !it.is_built_in).map(|it| (it.span, &it.name)).collect();
        let (own, imported): (Vec<_>, Vec<_>) = declared.into_iter().partition(|it| it.0.file == entry);
        let mut names: HashMap<_, _> =
            own.iter().map(|it| it.0).zip(scope.claim_all(own.iter().map(|it| &**it.1))).collect();
        for (span, name) in imported {
            let prefix = if scope.is_free(name) { String::new() } else { camel_case(stem(sources, span.file)) };
            names.insert(span, scope.claim(&(prefix + name)));
        }
        let mut layouts = HashMap::new();
        let structs = interface.records.iter().map(|(&id, record)| {
            let fields = Scope::default().claim_all(record.fields.iter().map(|field| &*field.name));
            let (name, layout) = (
                names.get(&record.span).cloned().unwrap_or_default(),
                layout(&Type::Record(id), interface, &mut layouts),
            );
            let module =
                Some(record.span.file).filter(|&file| file != entry && record.generics.is_empty()).and_then(home_of);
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
        let library =
            format!("{}<{}<{}<{}>>, {}>", name("Result"), name("Option"), name("Vec"), name("String"), name("Error"));
        let renamed = PRIMITIVES.into_iter().map(name).filter(|name| !PRIMITIVES.contains(name));
        let structs = self.structs.keys().map(|&id| self.owned(&Type::Record(id), Site::Public));
        [library].into_iter().chain(renamed.map(String::from)).chain(structs)
    }

    pub(super) fn structure(&self, id: RecordId) -> &Struct<'a> {
        &self.structs[&id]
    }

    pub(super) fn structs(&self) -> impl Iterator<Item = (&RecordId, &Struct<'a>)> + Clone {
        self.structs.iter()
    }

    /// What Rust calls a generic parameter.
    pub(super) fn generic_name(&self, name: &str) -> String {
        Scope::reserving(self.built_in.values().map(String::as_str).chain([RUNTIME, "Fields", "rt"])).claim(name)
    }

    /// The path of one instance of a function.
    pub(super) fn instance(&self, name: &str, arguments: &[GenericArgument]) -> String {
        let argument = |argument: &GenericArgument| match argument {
            GenericArgument::Type(ty) => self.owned(ty, Site::Public),
            GenericArgument::Number(number) => number.to_string(),
        };
        angled(name, arguments.iter().map(argument)).replacen('<', "::<", 1)
    }

    pub(super) fn is_copy(&self, ty: &Type) -> bool {
        match ty {
            Type::Nothing | Type::Scalar(_) => true,
            Type::Array(element, Some(_)) => self.is_copy(element),
            Type::Record(id) => self.structs[id].layout.is_copy,
            _ => false,
        }
    }

    /// Whether Rust takes the argument itself, and no reference to it.
    pub(super) fn is_by_value(&self, Parameter { ty, inout, .. }: &Parameter) -> bool {
        let is_enum = matches!(ty, Type::Record(id) if self.structs[id].record.is_enum() && self.is_copy(ty));
        !inout && (is_enum || matches!(ty, Type::Scalar(_)))
    }

    /// Whether the argument needs converting, but that can be done on the stack.
    pub(super) fn has_twin(&self, Parameter { ty, inout, .. }: &Parameter) -> bool {
        !inout && self.is_copy(ty) && !self.is_shared(ty) && self.size(ty) <= 1024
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
        self.written(ty, &Written::Plain, site)
    }

    /// As [`Self::owned`], but with the generic parameters and the `usize`s that the source has.
    pub(super) fn written(&self, ty: &Type, written: &Written, site: Site) -> String {
        let part = |ty| self.written(ty, written.part(0), site);
        let number = |number: u64, index| match written.part(index) {
            Written::Parameter(name) => self.generic_name(name),
            _ => number.to_string(),
        };
        match (ty, written) {
            (_, Written::Parameter(name)) => self.generic_name(name),
            (_, Written::Usize) => self.built_in("usize", site).to_owned(),
            (Type::Nothing, _) => "()".to_owned(),
            (Type::Scalar(scalar), _) => self.built_in(primitive(*scalar), site).to_owned(),
            (Type::String, _) => self.built_in("String", site).to_owned(),
            (Type::Array(element, Some(length)), _) => format!("[{}; {}]", part(element), number(*length, 1)),
            (Type::Array(element, None), _) => format!("{}<{}>", self.built_in("Vec", site), part(element)),
            (Type::Record(id), _) => {
                let Struct { record, name, .. } = &self.structs[id];
                let name = match (record.is_built_in, site) {
                    (true, _) => {
                        self.built_in(if record.generics.len() == 1 { "Option" } else { "Result" }, site).to_owned()
                    }
                    (false, Site::Public) => name.clone(),
                    (false, Site::Private) => format!("super::{name}"),
                };
                let arguments = record.generics.iter().enumerate().map(|(index, (_, argument))| match argument {
                    GenericArgument::Type(ty) => self.written(ty, written.part(index), site),
                    GenericArgument::Number(value) => number((*value).into(), index),
                });
                angled(&name, arguments)
            }
            (Type::Result(payload), _) => part(payload),
            _ => unreachable!("chuchu-build depends on one exact version of the compiler"),
        }
    }

    /// The type of a plain function's parameter. A view's array is a slice there.
    pub(super) fn parameter(&self, parameter: &Parameter, site: Site) -> String {
        let mut plain = parameter.clone();
        plain.passing = if parameter.passing == Passing::View { Passing::Value } else { parameter.passing };
        self.written_parameter(&plain, &Written::Plain, site)
    }

    pub(super) fn written_parameter(&self, parameter: &Parameter, written: &Written, site: Site) -> String {
        let reference = if parameter.inout { "&mut " } else { "&" };
        match (&parameter.ty, parameter.passing) {
            (Type::Array(element, _), Passing::View) if parameter.inout => {
                format!("&mut {RUNTIME}::ViewMut<'_, {}>", self.written(element, written, site))
            }
            (Type::Array(element, _), Passing::View) => {
                format!("{RUNTIME}::View<'_, {}>", self.written(element, written, site))
            }
            (Type::Array(row, _), Passing::Slices) => {
                let Type::Array(element, _) = &**row else { unreachable!("a list of slices has rows") };
                format!("{reference}[{reference}[{}]]", self.written(element, written, site))
            }
            (ty, _) if self.is_by_value(parameter) => self.written(ty, written, site),
            (Type::String, _) if !parameter.inout => format!("&{}", self.built_in("str", site)),
            (Type::Array(element, None), _) => format!("{reference}[{}]", self.written(element, written.part(0), site)),
            (ty, _) => format!("{reference}{}", self.written(ty, written, site)),
        }
    }

    pub(super) fn fallible(&self, returns: &Type, site: Site) -> String {
        format!("{}<{}, {}>", self.built_in("Result", site), self.owned(returns, site), self.built_in("Error", site))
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
            let Layout { is_shared, is_copy, shape, .. } = layout(element, interface, known);
            Layout {
                is_shared: is_shared && length.is_some(),
                is_copy: is_copy && length.is_some(),
                size: size(known),
                shape: fingerprint((shape, length)),
            }
        }
        Type::Record(id) if known.contains_key(id) => known[id].clone(),
        Type::Record(id) => {
            let (record, fields) = (&interface.records[id], interface.records[id].fields.iter());
            let variants: Vec<_> = record.variants.iter().map(|variant| (&variant.name, &variant.payloads)).collect();
            let fields: Vec<_> = fields.map(|field| (&field.name, layout(&field.ty, interface, known))).collect();
            let whole = Layout {
                is_shared: if record.is_enum() {
                    fields.len() == 1
                } else {
                    fields.iter().all(|(_, layout)| layout.is_shared)
                },
                is_copy: fields.iter().all(|(_, layout)| layout.is_copy),
                size: fields.iter().map(|(_, layout)| layout.size).sum(),
                shape: fingerprint((
                    fields.iter().map(|(name, layout)| (name, &layout.shape)).collect::<Vec<_>>(),
                    variants,
                )),
            };
            known.entry(*id).or_insert(whole).clone()
        }
        other => {
            let is_shared = matches!(other, Type::Scalar(_));
            Layout { is_shared, is_copy: is_shared, size: size(known), shape: fingerprint(other) }
        }
    }
}
