//! Types: resolving what is written, records' fields, the limits on size, and names for messages.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::checker::{Checker, Outcome, Reported};
use super::items::{Lazy, Namespace};
use super::symbols::{Definition, Kind, Owner};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::model::{Field, Record, RecordId, Scalar, Type, Value};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind, TypeKind};

/// The names of the scalar types.
pub(crate) const SCALARS: [(&str, Scalar); 13] = [
    ("int", Scalar::I64),
    ("float", Scalar::F64),
    ("bool", Scalar::Bool),
    ("i8", Scalar::I8),
    ("i16", Scalar::I16),
    ("i32", Scalar::I32),
    ("i64", Scalar::I64),
    ("u8", Scalar::U8),
    ("u16", Scalar::U16),
    ("u32", Scalar::U32),
    ("u64", Scalar::U64),
    ("f32", Scalar::F32),
    ("f64", Scalar::F64),
];

pub(crate) fn scalar_named(name: &str) -> Option<Scalar> {
    SCALARS.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

pub(super) struct RecordItem<'a> {
    pub syntax: &'a ast::Record,
    pub state: Lazy<Rc<Fields<'a>>>,
}

pub(super) struct Fields<'a> {
    pub types: Vec<Outcome<Type>>,
    pub numbers: HashMap<&'a str, usize>,
    measure: Measure,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Measure {
    /// In bytes, or somewhat more. It is never 0, so that it also bounds the count of empty elements.
    size: u64,
    depth: usize,
    pub holds_result: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn resolve_type(&mut self, written: &ast::Type) -> Outcome<Type> {
        let ty = match &written.kind {
            TypeKind::Named(path) => return self.named_type(*path),
            TypeKind::Result(payload) => Type::Result(Arc::new(self.resolve_type(payload)?)),
            TypeKind::Array(element, length) => {
                let (element, length) =
                    (self.resolve_type(element), length.as_ref().map(|length| self.array_length(length)));
                Type::array(element?, length.transpose()?)
            }
            TypeKind::Error => return Err(Reported),
        };
        self.permitted(ty, written.span)
    }

    /// `ty`, whose parts are all permitted, if it is too.
    pub(super) fn permitted(&mut self, ty: Type, span: Span) -> Outcome<Type> {
        if let Some(Type::Result(_)) = ty.element() {
            let error = Diagnostic::error(span, "an array cannot hold a `result`");
            return Err(self.error(error.help("keep the payloads, or the codes from `error_code`")));
        }
        self.within_limits(self.measure(&ty), span).map(|()| ty)
    }

    fn within_limits(&mut self, measure: Measure, span: Span) -> Outcome<()> {
        if measure.size > limits::VALUE_SIZE {
            let message = format!("a value of this type is larger than the limit of {} GiB", limits::VALUE_SIZE >> 30);
            return Err(self.error(Diagnostic::error(span, message).help("use `T[]`, which is limited only by memory")));
        }
        if measure.depth > limits::NESTING {
            let message = format!("this type is nested deeper than the limit of {} levels", limits::NESTING);
            return Err(self.error(Diagnostic::error(span, message)));
        }
        Ok(())
    }

    pub(super) fn measure(&self, ty: &Type) -> Measure {
        const HANDLE: u64 = 24;
        match ty {
            Type::Nothing => Measure::default(),
            Type::Scalar(scalar) => Measure { size: scalar.bits().div_ceil(8).into(), ..Measure::default() },
            Type::String => Measure { size: HANDLE, ..Measure::default() },
            Type::Array(element, length) => {
                let inner = self.measure(element);
                let size = length.map_or(HANDLE, |length| inner.size.saturating_mul(length).max(1));
                Measure { size, depth: inner.depth + 1, ..inner }
            }
            Type::Result(payload) => {
                let inner = self.measure(payload);
                Measure { size: inner.size + 8, depth: inner.depth + 1, holds_result: true }
            }
            Type::Record(id) => self.checked_fields(*id).measure,
        }
    }

    pub(super) fn checked_fields(&self, id: RecordId) -> &Fields<'a> {
        match &self.records[id.0 as usize].state {
            Lazy::Done(fields) => fields,
            Lazy::Waiting | Lazy::Checking => unreachable!("a record is checked before any type mentions it"),
        }
    }

    fn array_length(&mut self, length: &ast::Expr) -> Outcome<u64> {
        let is_allowed = matches!(length.kind, ExprKind::Integer(_) | ExprKind::Name(_) | ExprKind::Error(_))
            || matches!(&length.kind, ExprKind::Field(base, _) if matches!(base.kind, ExprKind::Name(_)));
        let checked = self.value(length).and_then(|operand| self.settle(operand))?;
        let error = Diagnostic::error(length.span, "the length in a type is an integer literal or a constant");
        let error = if let super::tree::ExprKind::Constant(Value::Number(number)) = checked.kind
            && is_allowed
            && number.ty().is_integer()
        {
            match u64::try_from(number.as_integer()) {
                Ok(length) => return Ok(length),
                Err(_) => Diagnostic::error(length.span, "an array's length cannot be negative"),
            }
        } else if checked.ty.scalar().is_some_and(Scalar::is_integer) {
            error.help("name it with `const`, or write `T[]` for a length that is known only at run time")
        } else {
            error.label(format!("this is {}", self.describe(&checked.ty, length.span)))
        };
        Err(self.error(error))
    }

    fn named_type(&mut self, path: ast::Path) -> Outcome<Type> {
        let (name, text) = (path.name, self.text(path.name));
        if path.qualifier.is_some() || self.find(name.file, Namespace::Record, text).is_some() {
            return self.named_record(path).map(|(id, _)| Type::Record(id));
        }
        let built_in = |name| if name == "string" { Some(Type::String) } else { scalar_named(name).map(Type::Scalar) };
        built_in(text).ok_or_else(|| {
            self.unknown(name, name.file, |checker| {
                let error = Diagnostic::error(name, format!("cannot find the type `{text}`"));
                let meant = match text {
                    "usize" | "isize" | "long" | "integer" => "int",
                    "str" => "string",
                    "double" => "float",
                    "byte" | "char" => "u8",
                    "boolean" => "bool",
                    "void" => return error.help("a function that returns nothing has no `be`"),
                    "result" | "Result" => return error.help("write `result<T>`, with the type of the payload"),
                    _ => {
                        let names = SCALARS.iter().map(|entry| entry.0).chain(["string"]);
                        let error = checker.suggest_module(error, Namespace::Record, name);
                        return checker.suggest(
                            error,
                            name,
                            names.chain(checker.item_names(name.file, Namespace::Record, name.file)),
                        );
                    }
                };
                error.help(format!("use `{meant}`")).edit(name, meant)
            })
        })
    }

    /// Adds the import that has an item called `name`, if one does.
    pub(super) fn suggest_module(&self, error: Diagnostic, namespace: Namespace, name: Span) -> Diagnostic {
        if self.errors > limits::DIAGNOSTICS {
            return error;
        }
        let (module, text) = (self.module(name.file), self.text(name));
        let has_it = |&file: &_| {
            self.find(file, namespace, text).is_some_and(|named| named.item.exported)
                || super::builtins::supplied_to(self.module(file)).iter().any(|entry| entry.name() == text)
        };
        let mut imports = module.syntax.imports.iter().zip(&module.imports);
        match imports.find(|(_, file)| file.as_ref().is_some_and(has_it)).and_then(|(import, _)| import.path.last()) {
            Some(&import) => {
                let module = self.text(import);
                error.help(format!("it is in the module `{module}`")).edit(name.at_start(), format!("{module}."))
            }
            None => error,
        }
    }

    pub(super) fn named_record(&mut self, path: ast::Path) -> Outcome<(RecordId, Rc<Fields<'a>>)> {
        let name = path.name;
        let index = match path.qualifier {
            Some(module) => {
                let file = self.imported(module).unwrap_or_else(|| Err(self.unknown_module(module)))?;
                self.exported(module, file, Namespace::Record, name)?
            }
            None => self.refer(name.file, Namespace::Record, name).map(|named| named.index).ok_or_else(|| {
                self.unknown(name, name.file, |checker| {
                    let error = Diagnostic::error(name, format!("cannot find the record `{}`", checker.text(name)));
                    let error = checker.suggest_module(error, Namespace::Record, name);
                    checker.suggest(error, name, checker.item_names(name.file, Namespace::Record, name.file))
                })
            })?,
        };
        let id = RecordId(index as u32);
        Ok((id, self.fields(id, path.span())?))
    }

    pub(super) fn fields(&mut self, id: RecordId, needed_at: Span) -> Outcome<Rc<Fields<'a>>> {
        let RecordItem { syntax, state } = &self.records[id.0 as usize];
        match state {
            Lazy::Done(fields) => Ok(fields.clone()),
            Lazy::Waiting => self.detour(needed_at, |checker| checker.check_record(id)),
            Lazy::Checking => {
                let error = Diagnostic::error(
                    needed_at,
                    format!("the record `{}` contains itself", self.text(syntax.item.name)),
                );
                let error = error.related(syntax.item.name, "defined here");
                Err(self.error(error.help("keep the records in one array, and let them refer to each other by index")))
            }
        }
    }

    pub(super) fn check_record(&mut self, id: RecordId) -> Rc<Fields<'a>> {
        let record = &mut self.records[id.0 as usize];
        if let Lazy::Done(fields) = &record.state {
            return fields.clone();
        }
        record.state = Lazy::Checking;
        let ast::Record { item, fields: written, damaged } = record.syntax;
        let mut fields =
            Fields { types: Vec::new(), numbers: HashMap::new(), measure: Measure { depth: 1, ..Measure::default() } };
        if written.is_empty() && !damaged {
            self.error(Diagnostic::error(item.name, "a record has at least one field"));
        }
        for (number, &(name, ref written_type)) in written.iter().enumerate() {
            let (text, ty) = (self.text(name), self.resolve_type(written_type));
            let first = *fields.numbers.entry(text).or_insert(number);
            if first != number {
                let error = Diagnostic::error(name, format!("the field `{text}` is already defined"));
                self.error(error.related(written[first].0, "first defined here"));
            }
            if let Ok(ty) = &ty {
                self.check_visible(*item, ty, written_type.span);
                let (inner, total) = (self.measure(ty), &mut fields.measure);
                let alignment = 1 << inner.size.trailing_zeros().min(3);
                total.size = total.size.next_multiple_of(alignment) + inner.size;
                total.depth = total.depth.max(inner.depth + 1);
                total.holds_result |= inner.holds_result;
            }
            fields.types.push(ty);
            self.note_definition(|checker| {
                let (signature, extent) =
                    (format!("{text}: {}", checker.text(written_type.span)), name.to(written_type.span));
                Definition {
                    name,
                    kind: Kind::Field,
                    owner: Owner::Record(item.name),
                    exported: true,
                    signature,
                    extent,
                }
            });
        }
        if self.within_limits(fields.measure, item.name).is_err() {
            fields.measure = Measure::default();
        }
        self.note_item(*item, Kind::Record, |checker| {
            let fields =
                written.iter().map(|(name, ty)| format!("    {}: {}\n", checker.text(*name), checker.text(ty.span)));
            format!("{} {{\n{}}}", checker.text(item.name), fields.collect::<String>())
        });
        let fields = Rc::new(fields);
        self.records[id.0 as usize].state = Lazy::Done(fields.clone());
        fields
    }

    pub(super) fn finished_record(&self, record: &RecordItem) -> Option<Record> {
        let (ast::Record { item, fields: written, .. }, Lazy::Done(fields)) = (record.syntax, &record.state) else {
            return None;
        };
        let fields = written.iter().zip(&fields.types).map(|(&(name, _), ty)| {
            Some(Field { name: self.text(name).into(), ty: ty.clone().ok()?, doc: self.doc(name) })
        });
        let (name, doc) = (self.text(item.name).into(), self.doc(item.span));
        Some(Record { name, fields: fields.collect::<Option<_>>()?, doc, span: item.name })
    }

    /// The type as it would be written at `place`.
    pub(super) fn type_name(&self, ty: &Type, place: Span) -> String {
        let (mut element, mut lengths) = (ty, String::new());
        while let Type::Array(inner, length) = element {
            lengths += &length.map_or("[]".into(), |length| format!("[{length}]"));
            element = inner;
        }
        let name = match element {
            Type::Nothing | Type::Array(..) => "_".into(),
            Type::Scalar(scalar) => scalar.name().into(),
            Type::String => "string".into(),
            Type::Result(payload) => format!("result<{}>", self.type_name(payload, place)),
            Type::Record(id) => {
                let name = self.records[id.0 as usize].syntax.item.name;
                let file =
                    self.sources.path(name.file).rsplit('/').next().unwrap_or_default().trim_end_matches(".chuchu");
                if name.file == place.file { self.text(name).into() } else { format!("{file}.{}", self.text(name)) }
            }
        };
        name + &lengths
    }

    /// The type's name in backquotes.
    pub(super) fn describe(&self, ty: &Type, place: Span) -> String {
        format!("`{}`", self.type_name(ty, place))
    }
}
