//! Calls: finding what is called, and passing arguments to a function.

use std::sync::Arc;

use super::builtins::{self, Entry, Rule};
use super::checker::{Checker, Outcome, Reported, all, counted};
use super::items::Namespace;
use super::operand::Operand;
use super::scope::BodyKind;
use super::symbols::Owner;
use super::tree::{Argument, Builtin, Expr, ExprKind, FunctionId, Origin};
use super::types::{SCALARS, scalar_named};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::model::{Op, Scalar, Type, Value};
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
    pub(super) fn call(&mut self, path: ast::Path, arguments: &[ast::Argument], span: Span) -> Outcome<Operand> {
        let callee = self.callee(path).and_then(|callee| self.check_pure(callee, path.span()).map(|()| callee));
        match callee {
            Ok(Callee::Function(id)) => self.function_call(id, path, arguments, span),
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
            return match scalar_named(self.text(owner)) {
                Some(ty) => Ok(Callee::Builtin(self.type_member(ty, name)?, Some(ty))),
                None if self.is_value(owner) => Err(self.refuse_method(owner, name)),
                None => Err(self.unknown_module(owner)),
            };
        }
        let found = (self.refer(name.file, Namespace::Function, name).map(|named| function(named.index)))
            .or_else(|| builtins::find(text).map(|entry| Callee::Builtin(entry, None)))
            .or_else(|| scalar_named(text).map(|ty| Callee::Builtin(builtins::CONVERSION, Some(ty))))
            .or_else(|| supplied(self, name.file))
            .or_else(|| {
                let prelude = self.standard_module("prelude").filter(|_| text != builtins::STATUS_MESSAGE)?;
                self.refer(prelude, Namespace::Function, name).map(|named| function(named.index))
            });
        found.ok_or_else(|| self.unknown_function(name))
    }

    fn standard_module(&self, name: &str) -> Option<FileId> {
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
            self.unknown(name, name.file, |checker| {
                let error = Diagnostic::error(name, format!("the type `{}` has no `{text}`", ty.name()));
                match [Scalar::I64, Scalar::F64]
                    .map(|other| builtins::named(builtins::members_of(other), text).is_some())
                {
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
                    checker.suggest(
                        error,
                        name,
                        functions.filter(|&name| name != builtins::STATUS_MESSAGE).chain(builtins),
                    )
                }
            }
        })
    }

    /// Reports a call that a constant cannot make.
    fn check_pure(&mut self, callee: Callee, name: Span) -> Outcome<()> {
        use Builtin::{Assert, AssertEqual, Fail, Sort, Swap};
        let is_pure = |checker: &Self| match callee {
            Callee::Function(id) => {
                ["parse_int", "parse_float"].iter().any(|name| checker.standard_function("prelude", name) == Some(id))
            }
            Callee::Builtin(entry, _) => {
                !matches!(entry.rule, Rule::Builtin(Assert | AssertEqual | Fail | Sort | Swap))
            }
            Callee::Supplied(_) => false,
        };
        if !matches!(self.body.kind, BodyKind::Constant) || is_pure(self) {
            return Ok(());
        }
        let error = Diagnostic::error(name, format!("a constant cannot call `{}`", self.text(name)))
            .note("a constant is built from literals, other constants, operators and pure builtins")
            .help("compute it at run time, with `assign`");
        Err(self.error(error))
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

    fn function_call(
        &mut self,
        id: FunctionId,
        path: ast::Path,
        arguments: &[ast::Argument],
        span: Span,
    ) -> Outcome<Operand> {
        let (syntax, signature) = (self.functions[id.0 as usize].syntax, self.signature(id));
        let prompts = self.module(syntax.item.name.file).is_prelude() && self.text(path.name).ends_with("input");
        if syntax.damaged {
            return Err(self.survey_arguments(arguments));
        }
        let checked = if prompts && arguments.is_empty() {
            Ok(vec![Argument::Value(Expr {
                kind: ExprKind::Constant(Value::String(Arc::default())),
                ty: Type::String,
                span,
            })])
        } else if let [n @ ast::Argument { inout: None, .. }, digits] = arguments
            && self.standard_function("text", "hex") == Some(id)
        {
            all([self.bit_pattern(&n.value), self.argument(digits, &syntax.parameters[1], &signature.parameters[1])])
        } else if arguments.len() == syntax.parameters.len() {
            let parameters = syntax.parameters.iter().zip(&signature.parameters);
            all(arguments
                .iter()
                .zip(parameters)
                .map(|(argument, (parameter, ty))| self.argument(argument, parameter, ty)))
        } else {
            let heading = (self.errors <= limits::DIAGNOSTICS).then(|| self.function_heading(syntax));
            Err(self.wrong_count(path.span(), syntax.parameters.len(), heading, arguments, span))
        };
        let checked = checked?;
        self.check_disjoint(&checked)?;
        Ok(Operand::new(ExprKind::Call(id, checked), signature.returns.clone()?, span))
    }

    /// The `int` that `text.hex` takes, which may also be given as the `u64` with the same bits.
    fn bit_pattern(&mut self, n: &ast::Expr) -> Outcome<Argument> {
        let (operand, unsigned) = (self.value(n)?.or_unsigned(), Type::Scalar(Scalar::U64));
        if self.guess(&operand)?.ty != unsigned {
            return self.coerce(operand, &Type::INT).map(Argument::Value);
        }
        let bits = self.coerce(operand, &unsigned)?;
        let span = bits.span;
        Ok(Argument::Value(Expr { kind: ExprKind::Op(Op::Wrap(Scalar::I64), vec![bits]), ty: Type::INT, span }))
    }

    fn argument(
        &mut self,
        argument: &ast::Argument,
        parameter: &ast::Parameter,
        ty: &Outcome<Type>,
    ) -> Outcome<Argument> {
        let (ty, declared) = (ty.as_ref().map_err(|&reported| reported), parameter.name.to(parameter.ty.span));
        self.because(declared, "the parameter", |checker| checker.check_inout(argument, parameter.inout)).inspect_err(
            |_| {
                self.survey([&argument.value]);
            },
        )?;
        if !parameter.inout {
            return self.expect_as_written(&argument.value, ty, declared).map(Argument::Value);
        }
        let (place, ty) = (self.lent_place(&argument.value)?, ty?);
        if place.ty == *ty || matches!((&place.ty, ty), (Type::Array(a, _), Type::Array(b, None)) if a == b) {
            return Ok(Argument::Inout(place));
        }
        let [found, wanted] = [&place.ty, ty].map(|ty| self.describe(ty, place.span));
        let mut error = Diagnostic::error(place.span, format!("expected a place of type {wanted}, found {found}"));
        if self.module(declared.file).origin() == Origin::User {
            error = error.related(declared, "the parameter");
        }
        Err(self.error(error.note("an `inout` argument is not converted, because the callee changes it where it is")))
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
