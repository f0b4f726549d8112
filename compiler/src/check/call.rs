//! Calls: finding what is called.

use super::builtins::{self, Entry};
use super::checker::{Checker, Outcome, Reported, counted};
use super::items::Namespace;
use super::operand::Operand;
use super::symbols::Owner;
use super::tree::FunctionId;
use super::types::SCALARS;
use crate::diagnostic::Diagnostic;
use crate::model::Scalar;
use crate::source::{FileId, Span};
use crate::syntax::ast;

#[derive(Clone, Copy)]
enum Callee {
    Function(FunctionId),
    /// With the type that it belongs to, if any.
    Builtin(&'static Entry, Option<Scalar>),
    /// One of `std.math`.
    Supplied(&'static Entry),
}

impl Checker<'_> {
    pub(super) fn call(&mut self, named: &ast::Applied, arguments: &[ast::Argument], span: Span) -> Outcome<Operand> {
        let path = named.path;
        if let Some(record) = path.qualifier.and_then(|name| self.enum_at(ast::Path { qualifier: None, name })) {
            let instance = record.and_then(|record| self.stated_instance(record, named));
            return self.variant(record, instance, path.name, arguments, span);
        }
        match self.callee(path) {
            Ok(Callee::Function(id)) => self.function_call(id.0 as usize, named, arguments, span),
            Ok(_) if !named.arguments.is_empty() => Err(self.not_generic(path.span())),
            Ok(Callee::Builtin(entry, ty)) => self.builtin_call(entry, ty, path, arguments, span),
            Ok(Callee::Supplied(entry)) => self.builtin_call(entry, None, path, arguments, span),
            Err(Reported) => Err(self.survey_arguments(arguments)),
        }
    }

    pub(super) fn survey_arguments(&mut self, arguments: &[ast::Argument]) -> Reported {
        self.survey(arguments.iter().map(|argument| &argument.value));
        Reported
    }

    fn callee(&mut self, path: ast::Path) -> Outcome<Callee> {
        let (name, text) = (path.name, self.text(path.name));
        let supplied = |checker: &Self, file| {
            builtins::named(builtins::supplied_to(checker.module(file)), text).map(Callee::Supplied)
        };
        let function = |index: usize| Callee::Function(FunctionId(index as u32));
        if let Some(owner) = path.qualifier {
            if let Some(file) = self.imported(owner).transpose()? {
                self.note_member(name, Owner::File(file));
                return supplied(self, file)
                    .map_or_else(|| self.exported(owner, file, Namespace::Function, name).map(function), Ok);
            }
            return match self.scalar_at(owner) {
                Some(ty) => Ok(Callee::Builtin(self.type_member(ty, name)?, Some(ty))),
                None if self.is_value(owner) => Err(self.refuse_method(owner, name)),
                None if self.generic(owner).is_some() => Err(self.not_a_number(owner)),
                None => Err(self.unknown_module(owner)),
            };
        }
        if self.generic_type(name).is_some() {
            let ty = self.scalar_at(name).ok_or_else(|| self.not_a_number(name))?;
            return Ok(Callee::Builtin(builtins::CONVERSION, Some(ty)));
        }
        let found = (self.refer(name.file, Namespace::Function, name).map(|named| function(named.index)))
            .or_else(|| builtins::find(text).map(|entry| Callee::Builtin(entry, None)))
            .or_else(|| self.scalar_at(name).map(|ty| Callee::Builtin(builtins::CONVERSION, Some(ty))))
            .or_else(|| supplied(self, name.file))
            .or_else(|| {
                let prelude = self.standard_module("prelude")?;
                self.refer(prelude, Namespace::Function, name)
                    .filter(|named| named.item.exported)
                    .map(|named| function(named.index))
            });
        found.ok_or_else(|| self.unknown_function(name))
    }

    fn not_a_number(&mut self, name: Span) -> Reported {
        self.error(Diagnostic::error(name, format!("`{}` is not a number type here", self.text(name))))
    }

    pub(super) fn standard_module(&self, name: &str) -> Option<FileId> {
        self.standard_modules.iter().find(|module| module.0 == name).map(|module| module.1)
    }

    pub(super) fn standard_function(&self, module: &str, name: &str) -> Option<FunctionId> {
        Some(FunctionId(self.find(self.standard_module(module)?, Namespace::Function, name)?.index as u32))
    }

    pub(super) fn exit_function(&self) -> Option<FunctionId> {
        self.standard_function("sys", "exit")
    }

    /// What `T.name` is.
    pub(super) fn type_member(&mut self, ty: Scalar, name: Span) -> Outcome<&'static Entry> {
        self.note_member(name, Owner::Scalar(ty));
        let (text, members) = (self.text(name), builtins::members_of(ty));
        let entry = builtins::named(members, text).ok_or_else(|| {
            self.lacks(name, name.file, |checker| {
                let error = Diagnostic::error(name, format!("the type `{}` has no `{text}`", ty.name()));
                match [Scalar::I64, Scalar::F64]
                    .map(|other| builtins::named(builtins::members_of(other), text).is_some())
                {
                    _ if text.ends_with("e_bytes") => {
                        let (ty, order) = (ty.name(), if text.contains("_be_") { "be" } else { "le" });
                        error.help(format!(
                            "use `{ty}.read_{order}(bytes, at)` or `{ty}.write_{order}(inout bytes, at, value)`"
                        ))
                    }
                    [true, true] => error.note("only number types have it"),
                    [true, _] => error.note("only integer types have it"),
                    [_, true] => error.note("only `float` and `f32` have it"),
                    _ => checker.suggest(error, name, members.iter().map(Entry::name)),
                }
            })
        })?;
        self.note_builtin(name, entry);
        Ok(entry)
    }

    pub(super) fn note_builtin(&mut self, name: Span, entry: &'static Entry) {
        if let Some(symbols) = &mut self.symbols {
            symbols.builtins.push((name, entry));
        }
    }

    fn refuse_method(&mut self, value: Span, name: Span) -> Reported {
        self.name(value, value).ok();
        let (value_text, name_text) = (self.text(value), self.text(name));
        let error =
            Diagnostic::error(value.to(name), format!("there are no methods, and `{value_text}` is not a module"));
        let error = self.suggest_import(error, value);
        self.error(match name_text {
            _ if error.help.is_some() => error,
            "len" | "length" | "size" => error.help(format!("write `length({value_text})`")),
            "push" | "append" => error.help(format!("write `reassign {value_text} as append({value_text}, element)`")),
            _ => error.help(format!("pass the value as an argument: `{name_text}({value_text}, ...)`")),
        })
    }

    fn unknown_function(&mut self, name: Span) -> Reported {
        self.unknown(name, name.file, |checker| {
            let text = checker.text(name);
            let error = Diagnostic::error(name, format!("cannot find the function `{text}`"));
            let error = checker.suggest_module(error, Namespace::Function, name);
            let instead = |error: Diagnostic, meant: &str| error.help(format!("use `{meant}`")).edit(name, meant);
            match text {
                _ if error.help.is_some() => error,
                "Some" | "Ok" | "Err" => instead(error, &text.to_lowercase()),
                "stride" => error.help("a view's rows are reached as `v[y]`, so its stride is not needed"),
                _ if checker.suggest_enum(name).is_some() => checker.suggest_enum(name).unwrap_or(error),
                _ if checker.find(name.file, Namespace::Record, text).is_some() => {
                    error.help(format!("`{text}` is a record: make one with `{text} {{ field: value }}`"))
                }
                _ if builtins::named(builtins::MATH, text).is_some() => {
                    error.help(format!("add `use module std.math`, and write `math.{text}`"))
                }
                "for" | "free" | "test" | "const" => {
                    error.help(format!("`{text}` starts a statement only when no `(` follows it"))
                }
                "string" | "str" => instead(error, "to_string"),
                "println" | "puts" => instead(error, "show"),
                "panic" => instead(error, "fail"),
                "assert_eq" => instead(error, "assert_equal"),
                _ => {
                    let files = [Some(name.file), checker.standard_module("prelude")].into_iter().flatten();
                    let functions = files.flat_map(|file| checker.item_names(file, Namespace::Function, name.file));
                    let builtins = builtins::GLOBAL
                        .iter()
                        .map(|entry| -> &str { entry.name() })
                        .chain(SCALARS.iter().map(|scalar| scalar.0));
                    checker.suggest(error, name, functions.chain(builtins))
                }
            }
        })
    }

    /// Reports that a call has too few or too many arguments.
    pub(super) fn wrong_count(
        &mut self,
        name: Span,
        wanted: usize,
        heading: Option<String>,
        arguments: &[ast::Argument],
        span: Span,
    ) -> Reported {
        let (text, wanted) = (self.text(name), counted(wanted as u64, "argument"));
        let error = Diagnostic::error(span, format!("`{text}` takes {wanted}, but is given {}", arguments.len()));
        self.error(
            heading.into_iter().fold(error, |error, heading| error.note(format!("its signature is `{heading}`"))),
        );
        self.survey_arguments(arguments)
    }

    /// Reports unless the argument is marked `inout` exactly when it should be.
    pub(super) fn check_inout(&mut self, argument: &ast::Argument, is_inout: bool) -> Outcome<()> {
        let value = argument.value.span;
        Err(self.error(match (argument.inout, is_inout) {
            (Some(_), true) | (None, false) => return Ok(()),
            (Some(word), false) => Diagnostic::error(word, "this argument is not `inout`")
                .help("pass the value")
                .edit(word.to(value.at_start()), ""),
            (None, true) => {
                let error = Diagnostic::error(value, "this argument is changed by the call, so it needs `inout`");
                match self.text(value).starts_with(|first: char| first.is_alphabetic() || first == '_') {
                    true => error.help("say so").edit(value.at_start(), "inout "),
                    false => error.help("put the value in a variable, and pass that"),
                }
            }
        }))
    }
}
