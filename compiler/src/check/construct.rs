//! Values of records and enums. A generic one takes its arguments from its context, or else from its parts.

use std::collections::HashMap;

use super::checker::{Checker, Outcome, Reported, all, counted};
use super::expression::listed;
use super::generics::Template;
use super::inference::Inference;
use super::items::Namespace;
use super::operand::{Form, Guess, Operand};
use super::symbols::Owner;
use super::tree::{Builtin, Expr, ExprKind};
use crate::diagnostic::Diagnostic;
use crate::model::{Number, Record, RecordId, Type};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind as Syntax};

/// A record literal or a variant, before its parts have their types.
pub(super) struct Construction {
    /// The index of its declaration.
    pub record: usize,
    pub variant: Option<usize>,
    /// Each value, with the position of its field or its payload.
    pub parts: Vec<(usize, Operand)>,
}

/// The enums of the prelude. Each has a variant that holds its value, and another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wrapper {
    Optional,
    Result,
}

impl Wrapper {
    pub(super) fn success(self) -> usize {
        usize::from(self == Self::Optional)
    }

    pub(super) fn failure(self) -> usize {
        1 - self.success()
    }
}

impl<'a> Checker<'a> {
    pub(super) fn wrapper(&self, wrapper: Wrapper) -> Template<'a> {
        let name = if wrapper == Wrapper::Optional { "optional" } else { "result" };
        let named = self.standard_module("prelude").and_then(|file| self.find(file, Namespace::Record, name));
        self.template(Namespace::Record, named.expect("the prelude defines it").index)
    }

    /// The index of the declaration of a record or an enum.
    fn declaration(&self, id: RecordId) -> usize {
        self.records[id.0 as usize].instance.as_ref().map_or(id.0 as usize, |instance| instance.template.index)
    }

    pub(super) fn as_wrapper(&self, ty: &Type) -> Option<(Wrapper, RecordId)> {
        let &Type::Record(id) = ty else { return None };
        [Wrapper::Optional, Wrapper::Result]
            .into_iter()
            .find(|&it| self.wrapper(it).index == self.declaration(id))
            .zip(Some(id))
    }

    pub(super) fn wrap(&self, wrapper: Wrapper, variant: usize, payload: Option<Operand>, span: Span) -> Operand {
        let (record, parts) = (self.wrapper(wrapper).index, Vec::from_iter(payload.map(|it| (0, it))));
        Operand::Open(Form::Construction(Box::new(Construction { record, variant: Some(variant), parts })), span)
    }

    /// The enum that a path names, unless it is something else too.
    pub(super) fn enum_at(&mut self, path: ast::Path) -> Option<Outcome<usize>> {
        let (first, text) = (path.qualifier.unwrap_or(path.name), self.text(path.name));
        let import = self.find(first.file, Namespace::Module, self.text(first));
        let file = match path.qualifier {
            Some(_) => self.module(first.file).imports[import?.index]?,
            None => Some(first.file).filter(|_| import.is_none())?,
        };
        self.records[self.find(file, Namespace::Record, text)?.index].syntax.variants.as_ref()?;
        Some(self.record_at(path))
    }

    /// The enum that stands before a `.`.
    pub(super) fn enum_before(&mut self, base: &ast::Expr) -> Option<Outcome<usize>> {
        let path = base.as_path().filter(|path| !self.is_value(path.qualifier.unwrap_or(path.name)))?;
        self.enum_at(path)
    }

    /// The error for an unknown name that is one of its file's enums, or a variant of one.
    pub(super) fn suggest_enum(&self, name: Span) -> Option<Diagnostic> {
        let text = self.text(name);
        let error = Diagnostic::error(name, format!("cannot find `{text}` in this scope"));
        self.module(name.file).syntax.records.iter().find_map(|record| {
            let (owner, mut variants) =
                (self.text(record.item.name), record.variants.as_ref()?.iter().map(|it| self.text(it.name)));
            if owner == text {
                return Some(
                    error
                        .clone()
                        .help(format!("`{text}` is an enum: name a variant, as in `{text}.{}`", variants.next()?)),
                );
            }
            let error =
                variants.any(|it| it == text).then(|| error.clone().help("a variant is named after its enum"))?;
            Some(error.edit(name.at_start(), format!("{owner}.")))
        })
    }

    /// The number of the variant `name` of a declaration.
    pub(super) fn variant_number(&mut self, record: usize, name: Span) -> Outcome<usize> {
        let (syntax, text) = (self.records[record].syntax, self.text(name));
        let variants = syntax.variants.as_deref().unwrap_or_default();
        self.note_member(name, Owner::Record(syntax.item.name));
        if let Some(number) = variants.iter().position(|variant| self.text(variant.name) == text) {
            self.note_reference(name, variants[number].name);
            return Ok(number);
        }
        Err(self.lacks(name, syntax.item.name.file, |checker| {
            let error =
                Diagnostic::error(name, format!("`{}` has no variant `{text}`", checker.text(syntax.item.name)));
            let names = variants.iter().map(|variant| checker.text(variant.name));
            match names.clone().find(|it| it.eq_ignore_ascii_case(text)) {
                Some(meant) => error.help(format!("chuchu writes `{meant}`")).edit(name, meant),
                None => checker.suggest(error, name, names.clone()).note(format!("its variants are {}", listed(names))),
            }
        }))
    }

    /// The instance of a record or an enum whose generic arguments are written out, if they are.
    pub(super) fn stated_instance(&mut self, record: usize, named: &ast::Applied) -> Outcome<Option<usize>> {
        if named.arguments.is_empty() {
            return Ok(None);
        }
        let is_enum = self.records[record].syntax.variants.is_some();
        let name = named.path.qualifier.filter(|_| is_enum).unwrap_or(named.path.span());
        let template = self.template(Namespace::Record, record);
        let arguments = self.generic_arguments(template, &named.arguments, name)?;
        self.instance(template, arguments, name).map(Some)
    }

    /// `Enum.name`, with any arguments.
    pub(super) fn variant(
        &mut self,
        record: Outcome<usize>,
        instance: Outcome<Option<usize>>,
        name: Span,
        arguments: &[ast::Argument],
        span: Span,
    ) -> Outcome<Operand> {
        let variant = record.and_then(|record| self.variant_number(record, name));
        let values = all(arguments.iter().map(|it| self.check_inout(it, false).and_then(|()| self.value(&it.value))));
        self.construct(
            Construction { record: record?, variant: Some(variant?), parts: (0..).zip(values?).collect() },
            instance?,
            span,
        )
    }

    /// `module.Enum.Variant(...)`.
    pub(super) fn qualified_variant(
        &mut self,
        whole: &ast::Expr,
        arguments: &[ast::Argument],
        span: Span,
    ) -> Outcome<Operand> {
        let Syntax::Field(base, name) = &whole.kind else { unreachable!("the parser has found a `.`") };
        let record = self.enum_before(base).unwrap_or_else(|| {
            self.expression(base)?;
            Err(self.error(crate::syntax::no_methods(*name, self.text(*name))))
        });
        self.variant(record, Ok(None), *name, arguments, span)
    }

    pub(super) fn record_literal(
        &mut self,
        named: &ast::Applied,
        written: &[(Span, ast::Expr)],
        span: Span,
    ) -> Outcome<Operand> {
        let values: Vec<_> = written.iter().map(|(_, value)| self.value(value)).collect();
        if let Some(record) = named.path.qualifier.and_then(|name| self.enum_at(ast::Path { qualifier: None, name })) {
            return Err(self.refuse_braced_variant(record?, named.path.name, written, span));
        }
        let (record, name) = (self.record_at(named.path)?, named.path.span());
        let syntax = self.records[record].syntax;
        if syntax.variants.is_some() {
            let error = Diagnostic::error(name, format!("`{}` is an enum, not a record", self.text(name)));
            return Err(self.error(error.help(format!("name one of its variants: `{}.Variant(...)`", self.text(name)))));
        }
        let numbers: HashMap<_, _> =
            syntax.fields.iter().enumerate().rev().map(|(at, it)| (self.text(it.0), at)).collect();
        let (mut given, mut has_stray) = (HashMap::with_capacity(written.len()), syntax.damaged);
        let parts = all(written.iter().zip(values).map(|(&(name, _), value)| {
            let number =
                self.field_number(RecordId(record as u32), &numbers, name).inspect_err(|_| has_stray = true)?;
            if let Some(first) = given.insert(number, name) {
                has_stray = true;
                let error = Diagnostic::error(name, format!("the field `{}` is given twice", self.text(name)));
                return Err(self.error(error.related(first, "first given here")));
            }
            Ok((number, value))
        }));
        let lacks_fields = given.len() < numbers.len();
        if lacks_fields && !has_stray {
            let missing =
                syntax.fields.iter().map(|field| self.text(field.0)).filter(|name| !given.contains_key(&numbers[name]));
            let noun = if numbers.len() - given.len() == 1 { "field" } else { "fields" };
            let message = format!(
                "this {} lacks the {noun} {}",
                self.describe(&Type::Record(RecordId(record as u32)), span),
                listed(missing)
            );
            self.error(Diagnostic::error(name, message).help("a record literal gives every field"));
        }
        let instance = self.stated_instance(record, named);
        // The values that have no error are still checked against their fields.
        let parts = parts?;
        let is_whole = !lacks_fields && parts.iter().all(|(_, value)| value.is_ok());
        let parts = parts.into_iter().filter_map(|(number, value)| Some((number, value.ok()?))).collect();
        let value = self.construct(Construction { record, variant: None, parts }, instance?, span);
        if is_whole { value } else { Err(Reported) }
    }

    /// Reports `Enum.Variant { name: value }`. The fix follows the order of the payloads, so it needs all their names.
    fn refuse_braced_variant(
        &mut self,
        record: usize,
        name: Span,
        written: &[(Span, ast::Expr)],
        span: Span,
    ) -> Reported {
        let mut variants = self.records[record].syntax.variants.iter().flatten();
        let payloads = variants.find(|it| self.text(it.name) == self.text(name)).map(|it| &it.payloads);
        let value = |label: Option<Span>| {
            let is_it = |given: Span| label.map_or(written.len() == 1, |label| self.text(label) == self.text(given));
            written.iter().find(|it| is_it(it.0)).map(|it| self.text(it.1.span))
        };
        let values: Option<Vec<_>> =
            payloads.filter(|it| it.len() == written.len()).and_then(|it| it.iter().map(|it| value(it.0)).collect());
        let error = Diagnostic::error(span, "a variant's payloads are given in order, in parentheses");
        self.error(match values {
            Some(values) => {
                error.help("write it like this").edit(name.at_end().to(span), format!("({})", values.join(", ")))
            }
            None => error.help(format!("write `{}(...)`", self.text(name))),
        })
    }

    fn construct(&mut self, construction: Construction, instance: Option<usize>, span: Span) -> Outcome<Operand> {
        match instance.or(Some(construction.record).filter(|&it| !self.records[it].is_template())) {
            Some(index) => self.build(construction, RecordId(index as u32), span).map(Operand::Typed),
            None => Ok(Operand::Open(Form::Construction(Box::new(construction)), span)),
        }
    }

    /// The type that a generic record or variant has by its parts alone.
    pub(super) fn guess_construction(&mut self, construction: &Construction, span: Span) -> Outcome<Guess> {
        let (syntax, template) =
            (self.records[construction.record].syntax, self.template(Namespace::Record, construction.record));
        let mut inference = Inference::new(template);
        for (position, operand) in &construction.parts {
            let guess = self.guess(operand)?;
            syntax
                .part(construction.variant, *position)
                .inspect(|written| inference.learn(self, written, &guess, true));
        }
        match inference.finish() {
            Ok(arguments) if self.unlisted(template, &arguments)?.is_none() => {
                Ok(Guess::UNKNOWN.with_type(self.record_instance(template, arguments, span)?))
            }
            _ => Ok(Guess::UNKNOWN),
        }
    }

    pub(super) fn coerce_construction(
        &mut self,
        mut construction: Construction,
        wanted: &Type,
        span: Span,
    ) -> Outcome<Expr> {
        let is_error = (construction.record, construction.variant) == (self.wrapper(Wrapper::Result).index, Some(1));
        if let &Type::Record(id) = wanted
            && self.declaration(id) == construction.record
        {
            return self.build(construction, id, span);
        } else if let (Type::Result(_), true) = (wanted, is_error)
            && let Some((_, code)) = construction.parts.pop()
        {
            return Ok(Expr::builtin(Builtin::Err, [self.coerce(code, &Type::INT)?], wanted.clone(), span));
        }
        let found = self.guess_construction(&construction, span)?.ty;
        if found != Type::Nothing {
            return Err(self.error(self.mismatch(&found, wanted, span)));
        }
        let found = self.generic_heading(self.template(Namespace::Record, construction.record));
        Err(self.error(Diagnostic::error(span, format!("expected {}, found `{found}`", self.describe(wanted, span)))))
    }

    fn build(&mut self, Construction { variant, parts, .. }: Construction, id: RecordId, span: Span) -> Outcome<Expr> {
        let (syntax, fields) = (self.records[id.0 as usize].syntax, self.fields(id, span)?);
        let slots = variant.map(|variant| &fields.variants[variant]);
        if let (Some(slots), Some(variant)) = (slots, variant)
            && slots.len() != parts.len()
        {
            let name = self.text(syntax.variants.as_deref().unwrap_or_default()[variant].name);
            let message =
                format!("`{name}` has {}, but is given {}", counted(slots.len() as u64, "payload"), parts.len());
            let types = slots.iter().filter_map(|&slot| Some(self.type_name(fields.types[slot].as_ref().ok()?, span)));
            let note = format!("it is `{name}({})`", types.collect::<Vec<_>>().join(", "));
            return Err(self.error(Diagnostic::error(span, message).note(note)));
        }
        let values = all(parts.into_iter().map(|(position, operand)| {
            let field = slots.map_or(position, |slots| slots[position]);
            let (ty, reason) = (fields.types[field].clone()?, syntax.part(variant, position).ok_or(Reported)?.span);
            Ok((field, self.because(reason, "wanted because of this", |checker| checker.coerce(operand, &ty))?))
        }))?;
        let tag = variant.map(|variant| (0, tag(fields.variants.len(), variant, span)));
        Ok(Expr { kind: ExprKind::Record(tag.into_iter().chain(values).collect()), ty: Type::Record(id), span })
    }
}

/// The first field of an enum that has `count` variants.
pub(super) fn tag(count: usize, variant: usize, span: Span) -> Expr {
    Expr::number(Number::wrapped(Record::tag(count), variant as i128), span)
}
