//! Records and enums: their fields, and how an enum's payloads share them.

use std::collections::HashMap;
use std::rc::Rc;

use super::checker::{Checker, Outcome};
use super::generics::{Instance, Template};
use super::items::{Lazy, Namespace};
use super::symbols::{Definition, Kind, Owner};
use super::types::Measure;
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::model::{Field, GenericArgument, Record, RecordId, Type, Variant, Written};
use crate::source::Span;
use crate::syntax::ast;

pub(super) struct RecordItem<'a> {
    pub syntax: &'a ast::Record,
    pub instance: Option<Rc<Instance<'a>>>,
    pub state: Lazy<Rc<Fields<'a>>>,
}

impl RecordItem<'_> {
    pub(super) fn is_template(&self) -> bool {
        self.instance.is_none() && !self.syntax.generics.is_empty()
    }
}

#[derive(Default)]
pub(super) struct Fields<'a> {
    pub types: Vec<Outcome<Type>>,
    /// Of a record's fields, or an enum's variants.
    pub numbers: HashMap<&'a str, usize>,
    /// For each variant, the field of each payload.
    pub variants: Vec<Vec<usize>>,
    pub measure: Measure,
}

impl<'a> Checker<'a> {
    /// The index of the declaration that a path names.
    pub(super) fn record_at(&mut self, path: ast::Path) -> Outcome<usize> {
        let name = path.name;
        if let Some(module) = path.qualifier {
            let file = self.imported(module).unwrap_or_else(|| Err(self.unknown_module(module)))?;
            return self.exported(module, file, Namespace::Record, name);
        }
        self.refer(name.file, Namespace::Record, name).map(|named| named.index).ok_or_else(|| {
            self.unknown(name, name.file, |checker| {
                let error = Diagnostic::error(name, format!("cannot find the record `{}`", checker.text(name)));
                let error = checker.suggest_module(error, Namespace::Record, name);
                checker.suggest(error, name, checker.item_names(name.file, Namespace::Record, name.file))
            })
        })
    }

    pub(super) fn record_instance(
        &mut self,
        template: Template<'a>,
        arguments: Vec<GenericArgument>,
        span: Span,
    ) -> Outcome<Type> {
        let id = RecordId(self.instance(template, arguments, span)? as u32);
        self.fields(id, span).map(|_| Type::Record(id))
    }

    pub(super) fn checked_fields(&self, id: RecordId) -> &Fields<'a> {
        match &self.records[id.0 as usize].state {
            Lazy::Done(fields) => fields,
            Lazy::Waiting | Lazy::Checking => unreachable!("a record is checked before any type mentions it"),
        }
    }

    pub(super) fn fields(&mut self, id: RecordId, needed_at: Span) -> Outcome<Rc<Fields<'a>>> {
        let RecordItem { syntax, state, instance } = &self.records[id.0 as usize];
        match state {
            Lazy::Done(fields) => Ok(fields.clone()),
            Lazy::Waiting => self.detour(needed_at, instance.clone(), |checker| checker.check_record(id)),
            Lazy::Checking => {
                let noun = if syntax.variants.is_some() { "enum" } else { "record" };
                let error = Diagnostic::error(
                    needed_at,
                    format!("the {noun} `{}` contains itself", self.text(syntax.item.name)),
                );
                let error = error.related(syntax.item.name, "defined here");
                Err(self.error(error.help("keep the records in one array, and let them refer to each other by index")))
            }
        }
    }

    fn check_record(&mut self, id: RecordId) -> Rc<Fields<'a>> {
        self.records[id.0 as usize].state = Lazy::Checking;
        let syntax = self.records[id.0 as usize].syntax;
        let mut fields = Fields { measure: Measure { depth: 1, ..Measure::default() }, ..Fields::default() };
        let mut lines = Vec::new();
        for (number, (name, written)) in syntax.fields.iter().enumerate() {
            lines.push(format!("{}: {}", self.text(*name), self.text(written.span)));
            self.define_member(syntax, &mut fields, (number, *name), name.to(written.span), &lines[number]);
            let ty = self.field_type(syntax, written);
            self.add_field(&mut fields, ty);
        }
        if let Some(variants) = &syntax.variants {
            self.add_field(&mut fields, Ok(Type::Scalar(Record::tag(variants.len()))));
            for (number, variant) in variants.iter().enumerate().take(limits::VARIANTS) {
                lines.push(self.variant_heading(variant));
                self.define_member(syntax, &mut fields, (number, variant.name), variant.name, &lines[number]);
                self.add_variant(syntax, &mut fields, variant);
            }
            fields.variants.resize(variants.len(), Vec::new());
        }
        self.check_declaration(syntax, lines.len());
        if self.within_limits(fields.measure, syntax.item.name).is_err() {
            fields.measure = Measure::default();
        }
        self.note_item(syntax.item, if syntax.variants.is_some() { Kind::Enum } else { Kind::Record }, |checker| {
            let lines: String = lines.iter().map(|line| format!("    {line}\n")).collect();
            format!("{}{} {{\n{lines}}}", checker.text(syntax.item.name), checker.generics_heading(&syntax.generics))
        });
        let fields = Rc::new(fields);
        self.records[id.0 as usize].state = Lazy::Done(fields.clone());
        fields
    }

    fn check_declaration(&mut self, syntax: &ast::Record, members: usize) {
        let (name, variants) = (syntax.item.name, syntax.variants.as_deref());
        if members == 0 && !syntax.damaged {
            let message =
                if variants.is_some() { "an enum has at least one variant" } else { "a record has at least one field" };
            self.error(Diagnostic::error(name, message));
        } else if variants.is_some_and(|variants| variants.len() > limits::VARIANTS) {
            self.error(Diagnostic::error(
                name,
                format!("this enum has more than the limit of {} variants", limits::VARIANTS),
            ));
        }
        fn mentions(written: &Written, name: &str) -> bool {
            matches!(written, Written::Parameter(it) if it == name)
                || matches!(written, Written::Parts(parts) if parts.iter().any(|it| mentions(it, name)))
        }
        let payloads = variants.into_iter().flatten().flat_map(|variant| variant.payloads.iter().map(|it| &it.1));
        let types = syntax.fields.iter().map(|field| &field.1).chain(payloads);
        for parameter in syntax.generics.iter().filter(|it| !it.is_constant && !syntax.damaged) {
            let text = self.text(parameter.name);
            if !types.clone().any(|ty| mentions(&self.written(ty, &syntax.generics), text)) {
                self.error(
                    Diagnostic::error(parameter.name, format!("no field or payload uses `{text}`")).help("remove it"),
                );
            }
        }
    }

    fn variant_heading(&self, variant: &ast::Variant) -> String {
        let ends = variant.payloads.first().zip(variant.payloads.last());
        let payloads =
            ends.map(|(first, last)| format!("({})", self.text(first.0.unwrap_or(first.1.span).to(last.1.span))));
        format!("{}{}", self.text(variant.name), payloads.unwrap_or_default())
    }

    fn define_member(
        &mut self,
        syntax: &ast::Record,
        fields: &mut Fields<'a>,
        (number, name): (usize, Span),
        extent: Span,
        line: &str,
    ) {
        let (text, variants) = (self.text(name), syntax.variants.as_deref());
        let first = *fields.numbers.entry(text).or_insert(number);
        if first != number {
            let (noun, first) = variants
                .map_or_else(|| ("field", syntax.fields[first].0), |variants| ("variant", variants[first].name));
            self.error(
                Diagnostic::error(name, format!("the {noun} `{text}` is already defined"))
                    .related(first, "first defined here"),
            );
        }
        let (kind, owner) =
            (if variants.is_some() { Kind::Variant } else { Kind::Field }, Owner::Record(syntax.item.name));
        self.note_definition(|_| Definition { name, kind, owner, exported: true, signature: line.into(), extent });
    }

    fn field_type(&mut self, syntax: &ast::Record, written: &ast::Type) -> Outcome<Type> {
        self.resolve_type(written).inspect(|ty| self.check_visible(syntax.item, ty, written.span))
    }

    fn add_field(&self, fields: &mut Fields, ty: Outcome<Type>) -> usize {
        if let Ok(ty) = &ty {
            let (inner, total) = (self.measure(ty), &mut fields.measure);
            let alignment = 1 << inner.size.trailing_zeros().min(3);
            total.size = total.size.next_multiple_of(alignment) + inner.size;
            total.depth = total.depth.max(inner.depth + 1);
            total.holds_result |= inner.holds_result;
            total.owns_memory |= inner.owns_memory;
        }
        fields.types.push(ty);
        fields.types.len() - 1
    }

    /// A payload takes an earlier variant's field of its type. Those of a generic enum do not, so that all its instances
    /// have the same fields.
    fn add_variant(&mut self, syntax: &ast::Record, fields: &mut Fields, variant: &ast::Variant) {
        let mut own = Vec::new();
        for (position, (name, written)) in variant.payloads.iter().enumerate() {
            let same = |other: &(Option<Span>, _)| name.zip(other.0).is_some_and(|(a, b)| self.text(a) == self.text(b));
            if name.is_some() != variant.payloads[0].0.is_some()
                || variant.payloads[..position].iter().take(limits::NESTING).any(same)
            {
                let error = Diagnostic::error(
                    name.unwrap_or(written.span),
                    "a variant's payloads each have a name of their own, or none has one",
                );
                self.error(error.help("write `Variant(int, int)` or `Variant(width: int, height: int)`"));
            }
            let ty = self.field_type(syntax, written);
            let mut earlier = (1..fields.types.len()).filter(|_| syntax.generics.is_empty()).take(limits::NESTING);
            if ty != Ok(Type::Nothing) {
                let shared = earlier.find(|field| fields.types[*field] == ty && !own.contains(field));
                own.push(shared.unwrap_or_else(|| self.add_field(fields, ty)));
            }
        }
        fields.variants.push(own);
    }

    /// One that is generic, or has not been checked, has no fields. No type names it.
    pub(super) fn finished_record(&self, RecordItem { syntax, instance, state }: &RecordItem) -> Record {
        let (item, is_built_in) = (syntax.item, self.module(syntax.item.name.file).is_prelude());
        let names = syntax.generics.iter().map(|parameter| self.text(parameter.name).to_owned());
        let generics = names.zip(instance.iter().flat_map(|instance| instance.arguments.iter().cloned())).collect();
        let (name, doc) = (self.text(item.name).to_owned(), self.doc(item.span));
        let mut record =
            Record { name, fields: Vec::new(), variants: Vec::new(), generics, is_built_in, doc, span: item.name };
        let Lazy::Done(checked) = state else { return record };
        let field = |(number, ty): (usize, &Outcome<Type>)| {
            let declared = syntax.fields.get(number);
            Field {
                name: declared.map_or_else(|| format!("field{number}"), |(name, _)| self.text(*name).into()),
                ty: ty.clone().unwrap_or(Type::BOOL),
                written: declared.map_or(Written::Plain, |(_, ty)| self.written(ty, &syntax.generics)),
                doc: declared.map(|(name, _)| self.doc(*name)).unwrap_or_default(),
            }
        };
        record.fields = checked.types.iter().enumerate().map(field).collect();
        for (variant, fields) in syntax.variants.iter().flatten().zip(&checked.variants) {
            let name = self.text(variant.name);
            let payloads = variant.payloads.iter().zip(fields).map(|((name, ty), &field)| {
                record.fields[field].written = self.written(ty, &syntax.generics);
                (name.map(|name| self.text(name).into()), field)
            });
            let payloads = payloads.collect();
            let whole = if is_built_in { name.into() } else { format!("{}.{name}", record.name) };
            let brackets = if variant.payloads.is_empty() { [whole, String::new()] } else { [whole + "(", ")".into()] };
            record.variants.push(Variant { name: name.into(), payloads, brackets, doc: self.doc(variant.name) });
        }
        record
    }
}
