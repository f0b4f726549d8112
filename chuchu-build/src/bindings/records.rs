//! The struct or the enum for each record, and what lets it cross.

use chuchu::model::{GenericArgument, RecordId, Type, Variant};
use chuchu::source::Sources;

use super::names::{Scope, sentence_case};
use super::types::{Site, Struct, Types};
use super::{docs, indent};

/// The Rust names of an enum's variants.
pub(super) fn variant_names(variants: &[Variant]) -> Vec<String> {
    Scope::default().claim_all(variants.iter().map(|variant| &*variant.name))
}

/// The Rust names of a variant's payloads, which are their positions if they have no names.
pub(super) fn payload_names(variant: &Variant) -> Vec<String> {
    let names = Scope::default().claim_all(variant.payloads.iter().filter_map(|payload| payload.0.as_deref()));
    if names.is_empty() { (0..variant.payloads.len()).map(|position| position.to_string()).collect() } else { names }
}

/// A variant as it is declared, built or matched, with `parts` for its payloads.
pub(super) fn with_payloads(name: &str, variant: &Variant, parts: impl Iterator<Item = String>) -> String {
    match variant.payloads.first() {
        None => name.to_owned(),
        Some((None, _)) => format!("{name}({})", parts.collect::<Vec<_>>().join(", ")),
        Some(_) => {
            let parts = payload_names(variant).into_iter().zip(parts).map(|(name, part)| format!("{name}: {part}"));
            format!("{name} {{ {} }}", parts.collect::<Vec<_>>().join(", "))
        }
    }
}

impl Types<'_> {
    /// A generic record is defined once for all its instances.
    pub(super) fn definitions(&self, sources: &Sources, errors: &[RecordId]) -> Vec<String> {
        let mut items = Vec::new();
        for (&id, it) in self.structs().filter(|(_, it)| !it.record.is_built_in) {
            let mut instances = self.structs().filter(|(_, other)| other.record.span == it.record.span);
            if let Some(home) = &it.home {
                items.push(format!("pub use {home} as {};\n", it.name));
                continue;
            } else if it.record.generics.is_empty() || instances.clone().next().is_some_and(|first| *first.0 == id) {
                let is_copy =
                    it.layout.is_copy || !it.record.generics.is_empty() && instances.any(|it| it.1.layout.is_copy);
                items.push(self.definition(it, is_copy, sources));
            }
            if errors.contains(&id) {
                let ty = self.owned(&Type::Record(id), Site::Public);
                items.extend([self.display(it, &ty), format!("impl ::core::error::Error for {ty} {{}}\n")]);
            }
        }
        items
    }

    fn definition(
        &self,
        Struct { record, name, fields, layout, .. }: &Struct,
        is_copy: bool,
        sources: &Sources,
    ) -> String {
        let (file, noun) =
            (docs::code(sources.path(record.span.file)), if record.is_enum() { "enum" } else { "record" });
        let doc = docs::rustdoc(&record.doc, || format!("The {noun} `{}` of {file}.", record.name));
        let parameters = record.generics.iter().map(|(name, argument)| match argument {
            GenericArgument::Type(_) => self.generic_name(name),
            GenericArgument::Number(_) => {
                format!("const {}: {}", self.generic_name(name), self.built_in("usize", Site::Public))
            }
        });
        let name = chuchu::model::angled(name, parameters);
        let derived = if is_copy { "Clone, Copy, Debug, PartialEq" } else { "Clone, Debug, PartialEq" };
        let ty = |field: usize| self.written(&record.fields[field].ty, &record.fields[field].written, Site::Public);
        if !record.is_enum() {
            let layout = if layout.is_shared || !record.generics.is_empty() { "#[repr(C)]\n" } else { "" };
            let fields = record.fields.iter().zip(fields).enumerate().map(|(number, (field, name))| {
                format!(
                    "{}pub {name}: {},\n",
                    docs::rustdoc(&field.doc, || format!("Its `{}`.", field.name)),
                    ty(number)
                )
            });
            return format!(
                "{doc}#[derive({derived})]\n{layout}pub struct {name} {{\n{}}}\n",
                indent(&fields.collect::<String>())
            );
        }
        let variants = record.variants.iter().zip(variant_names(&record.variants)).map(|(variant, name)| {
            let doc = docs::rustdoc(&variant.doc, || format!("The variant `{}`.", variant.name));
            let types = variant.payloads.iter().map(|payload| ty(payload.1));
            if variant.payloads.first().is_none_or(|first| first.0.is_none()) {
                return format!("{doc}{},\n", with_payloads(&name, variant, types));
            }
            let payloads = payload_names(variant)
                .into_iter()
                .zip(types)
                .map(|(name, ty)| format!("/// Its `{name}`.\n{name}: {ty},\n"));
            format!("{doc}{name} {{\n{}}},\n", indent(&payloads.collect::<String>()))
        });
        let more = if layout.is_shared { ", Eq, Hash" } else { "" };
        format!(
            "{doc}#[derive({derived}{more})]\n#[repr({})]\npub enum {name} {{\n{}}}\n",
            ty(0),
            indent(&variants.collect::<String>())
        )
    }

    /// An error prints as the words of its name, and then its payloads: "bad filter (row: 3, found: 9)".
    fn display(&self, Struct { record, fields, .. }: &Struct, ty: &str) -> String {
        let arm = |pattern: String, name: &str, labels: Vec<Option<&str>>| {
            let words = sentence_case(name);
            let parts = labels
                .iter()
                .enumerate()
                .map(|(at, label)| format!("{}{{part{at}:?}}", label.map(|it| format!("{it}: ")).unwrap_or_default()));
            let details =
                if labels.is_empty() { String::new() } else { format!(" ({})", parts.collect::<Vec<_>>().join(", ")) };
            format!("{pattern} => ::core::write!(out, \"{words}{details}\"),\n")
        };
        let parts = || (0..).map(|position| format!("part{position}"));
        let mut arms: String = (record.variants.iter().zip(variant_names(&record.variants)))
            .map(|(it, name)| {
                let pattern = with_payloads(&format!("Self::{name}"), it, parts().take(it.payloads.len()));
                arm(pattern, &it.name, it.payloads.iter().map(|payload| payload.0.as_deref()).collect())
            })
            .collect();
        if !record.is_enum() {
            let pattern: Vec<_> = fields.iter().zip(parts()).map(|(field, part)| format!("{field}: {part}")).collect();
            arms = arm(
                format!("Self {{ {} }}", pattern.join(", ")),
                &record.name,
                record.fields.iter().map(|it| Some(&*it.name)).collect(),
            );
        }
        let body = indent(&format!("match self {{\n{}}}", indent(&arms)));
        let method = format!("fn fmt(&self, out: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {{\n{body}}}");
        format!("impl ::core::fmt::Display for {ty} {{\n{}}}\n", indent(&method))
    }

    /// For a private module: what lets each struct and enum cross.
    pub(super) fn conversions(&self) -> String {
        let conversion = |(&id, Struct { record, fields, layout, home, .. }): (_, &Struct)| {
            let (ty, shape) = (self.owned(&Type::Record(id), Site::Private), &layout.shape);
            let types = record.fields.iter().map(|field| self.owned(&field.ty, Site::Private));
            let listed: Vec<_> = fields.iter().zip(types).map(|(name, ty)| format!("{name}: {ty}")).collect();
            if home.is_some() {
                return format!("const _: () = rt::expect_shape::<{ty}>(0x{shape});\n");
            } else if !record.is_enum() {
                return format!("rt::record!({ty} {{ {} }}, 0x{shape});\n", listed.join(", "));
            }
            let variants = record.variants.iter().zip(variant_names(&record.variants)).enumerate().map(
                |(number, (variant, name))| {
                    let payloads = payload_names(variant)
                        .into_iter()
                        .zip(&variant.payloads)
                        .map(|(name, it)| format!("{name}: {}", fields[it.1]));
                    format!(",\n    {number} => {name} {{ {} }}", payloads.collect::<Vec<_>>().join(", "))
                },
            );
            let (tag, is_shared) = (self.owned(&record.fields[0].ty, Site::Private), layout.is_shared);
            format!(
                "rt::choice!([] {ty}, 0x{shape}, {is_shared}, {tag} {{ {} }}{});\n",
                listed[1..].join(", "),
                variants.collect::<String>()
            )
        };
        self.structs().filter(|(_, it)| !it.record.is_built_in).map(conversion).collect()
    }
}
