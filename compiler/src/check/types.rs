//! Types: resolving what is written, the limits on size, and names for messages.

use std::sync::Arc;

use super::checker::{Checker, Outcome, Reported};
use super::construct::Wrapper;
use super::items::Namespace;
use crate::diagnostic::Diagnostic;
use crate::interface::Passing;
use crate::limits;
use crate::model::{GenericArgument, Scalar, Type, Value};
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

#[derive(Clone, Copy, Default)]
pub(super) struct Measure {
    /// In bytes, or somewhat more. It is never 0, so that it also bounds the count of empty elements.
    pub size: u64,
    pub depth: usize,
    pub owns_memory: bool,
    pub holds_result: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn resolve_type(&mut self, written: &ast::Type) -> Outcome<Type> {
        let ty = match &written.kind {
            TypeKind::Named(_) if self.body.size_at == Some(written.span) && self.is_usize(written) => Type::INT,
            TypeKind::Named(named) => return self.named_type(named),
            TypeKind::Result(payload, None) => Type::Result(Arc::new(self.resolve_type(payload)?)),
            TypeKind::Result(payload, Some(error)) => return self.typed_result(payload, error, written.span),
            TypeKind::Number(_) => {
                return Err(self.error(Diagnostic::error(written.span, "expected a type, found a number")));
            }
            TypeKind::Array(element, length) => {
                let (element, length) =
                    (self.resolve_type(element), length.as_ref().map(|length| self.array_length(length)));
                Type::array(element?, length.transpose()?)
            }
            TypeKind::Error => return Err(Reported),
        };
        self.permitted(ty, written.span)
    }

    /// Whether a type is this word, which no record or generic parameter has taken.
    fn is_word(&self, written: &ast::Type, word: &str) -> bool {
        let name = written.span;
        self.text(name) == word
            && self.find(name.file, Namespace::Record, word).is_none()
            && self.generic(name).is_none()
    }

    pub(super) fn is_usize(&self, written: &ast::Type) -> bool {
        self.is_word(written, "usize")
    }

    /// A parameter may also be a `usize`, a view or a list of slices. The last two have the type of their array.
    pub(super) fn resolve_parameter(&mut self, written: &ast::Type) -> Outcome<Type> {
        self.body.size_at = Some(written.span);
        let (passing, inner) = self.passing(written);
        let depth = [Passing::Value, Passing::View, Passing::Slices].iter().position(|&it| it == passing).unwrap_or(0);
        let element = self.resolve_type(inner)?;
        if passing == Passing::Slices && element.scalar().is_none() {
            let message =
                format!("a list of slices holds numbers or bools, not {}", self.describe(&element, inner.span));
            return Err(self.error(Diagnostic::error(inner.span, message).help("use an array of arrays, `T[][]`")));
        }
        (0..depth).try_fold(element, |ty, _| self.permitted(Type::array(ty, None), written.span))
    }

    /// A returned value may also be a `usize`, in a result or an `optional` too.
    pub(super) fn resolve_returned(&mut self, written: &ast::Type) -> Outcome<Type> {
        let payload = match &written.kind {
            TypeKind::Result(payload, _) => Some(&**payload),
            TypeKind::Named(named)
                if self.is_word(&ast::Type { kind: TypeKind::Error, span: named.path.span() }, "optional") =>
            {
                named.arguments.first()
            }
            TypeKind::Named(_) | TypeKind::Array(..) | TypeKind::Number(_) | TypeKind::Error => None,
        };
        self.body.size_at = Some(payload.unwrap_or(written).span);
        self.resolve_type(written)
    }

    fn typed_result(&mut self, payload: &ast::Type, error: &ast::Type, span: Span) -> Outcome<Type> {
        let payload = if self.is_word(payload, "nothing") { Ok(Type::Nothing) } else { self.resolve_type(payload) };
        let ty = self.resolve_type(error)?;
        if !matches!(ty, Type::Record(_)) || self.as_wrapper(&ty).is_some() {
            let refusal = Diagnostic::error(
                error.span,
                format!("a result's error is an enum or a record, not {}", self.describe(&ty, span)),
            );
            return Err(self.error(refusal.help("define one, as in `enum Problem { Empty, TooLong(length: int) }`")));
        }
        self.record_instance(self.wrapper(Wrapper::Result), [payload?, ty].map(GenericArgument::Type).into(), span)
    }

    /// The number type or `bool` that a name means.
    pub(super) fn scalar_at(&mut self, name: Span) -> Option<Scalar> {
        self.generic_type(name).map_or(scalar_named(self.text(name)), |ty| ty.scalar())
    }

    pub(super) fn names_a_type(&self, ast::Path { qualifier, name }: ast::Path) -> bool {
        let text = self.text(name);
        let Some(module) = qualifier else {
            let is_generic = matches!(self.generic(name), Some((_, GenericArgument::Type(_))));
            return !self.is_value(name)
                && (is_generic
                    || scalar_named(text).is_some()
                    || self.find(name.file, Namespace::Record, text).is_some());
        };
        let file = self
            .find(name.file, Namespace::Module, self.text(module))
            .and_then(|it| self.module(name.file).imports[it.index]);
        file.is_some_and(|file| {
            self.find(file, Namespace::Record, text).is_some() && self.find(file, Namespace::Constant, text).is_none()
        })
    }

    /// `ty`, whose parts are all permitted, if it is too.
    pub(super) fn permitted(&mut self, ty: Type, span: Span) -> Outcome<Type> {
        if let Some(Type::Result(_)) = ty.element() {
            let error = Diagnostic::error(span, "an array cannot hold a `result`");
            return Err(self.error(error.help("keep the payloads, or the codes from `error_code`")));
        }
        self.within_limits(self.measure(&ty), span).map(|()| ty)
    }

    pub(super) fn within_limits(&mut self, measure: Measure, span: Span) -> Outcome<()> {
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
            Type::String => Measure { size: HANDLE, owns_memory: true, ..Measure::default() },
            Type::Array(element, length) => {
                let inner = self.measure(element);
                let size = length.map_or(HANDLE, |length| inner.size.saturating_mul(length).max(1));
                Measure { size, depth: inner.depth + 1, owns_memory: inner.owns_memory || length.is_none(), ..inner }
            }
            Type::Result(payload) => {
                let inner = self.measure(payload);
                Measure { size: inner.size + 8, depth: inner.depth + 1, holds_result: true, ..inner }
            }
            Type::Record(id) => self.checked_fields(*id).measure,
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

    fn named_type(&mut self, ast::Applied { path, arguments }: &ast::Applied) -> Outcome<Type> {
        let (name, text) = (path.name, self.text(path.name));
        let generic = path.qualifier.is_none().then(|| self.generic_type(name)).flatten();
        let is_declared = path.qualifier.is_some() || self.find(name.file, Namespace::Record, text).is_some();
        if generic.is_none() && (is_declared || text == "optional") {
            let index = if is_declared { self.record_at(*path)? } else { self.wrapper(Wrapper::Optional).index };
            let template = self.template(Namespace::Record, index);
            let arguments = self.generic_arguments(template, arguments, path.span())?;
            return self.record_instance(template, arguments, path.span());
        }
        let ty = generic.or(if text == "string" { Some(Type::String) } else { scalar_named(text).map(Type::Scalar) });
        if ty.is_some() && !arguments.is_empty() {
            return Err(self.not_generic(name));
        }
        ty.ok_or_else(|| {
            self.unknown(name, name.file, |checker| {
                let error = Diagnostic::error(name, format!("cannot find the type `{text}`"));
                let meant = match text {
                    "usize" => {
                        let message = "`usize` can be only a whole parameter that is not `inout`, or a returned value, of a function with a body";
                        return Diagnostic::error(name, message).help("use `int`").edit(name, "int");
                    }
                    "view" | "slices" => {
                        let error = Diagnostic::error(name, format!("`{text}<T>` can be only a parameter of a function with a body"));
                        return error.help("keep or return the array, with its width and height if it has rows");
                    }
                    "nothing" => return error.help("it stands only in `result<nothing, E>`; a function that returns nothing has no `be`"),
                    "Option" => "optional",
                    "isize" | "long" | "integer" => "int",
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
                let record = &self.records[id.0 as usize];
                let name = record.syntax.item.name;
                let whole = record.instance.as_ref().map_or(self.text(name).into(), |it| self.instance_name(it, place));
                let file =
                    self.sources.path(name.file).rsplit('/').next().unwrap_or_default().trim_end_matches(".chuchu");
                if name.file == place.file || self.module(name.file).is_prelude() {
                    whole
                } else {
                    format!("{file}.{whole}")
                }
            }
        };
        name + &lengths
    }

    /// The type's name in backquotes.
    pub(super) fn describe(&self, ty: &Type, place: Span) -> String {
        format!("`{}`", self.type_name(ty, place))
    }
}
