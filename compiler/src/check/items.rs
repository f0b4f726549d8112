//! The names that each file defines, looking them up, and functions' signatures.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::builtins;
use super::checker::{Checker, Outcome, Reported};
use super::constant::ConstantItem;
use super::generics::Instance;
use super::records::RecordItem;
use super::symbols::{Definition, Kind, Owner};
use super::tree::{self, FunctionId, Origin};
use crate::diagnostic::Diagnostic;
use crate::model::{GenericArgument, Type};
use crate::source::{FileId, Span};
use crate::syntax::ast;

/// The kinds of item, each with names of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Namespace {
    Function,
    Record,
    Constant,
    Module,
}

impl Namespace {
    const ALL: [Self; 4] = [Self::Function, Self::Record, Self::Constant, Self::Module];

    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Record => "record",
            Self::Constant => "constant",
            Self::Module => "module",
        }
    }
}

/// One file's items.
#[derive(Default)]
pub(super) struct Names<'a>([HashMap<&'a str, Named>; 4]);

#[derive(Clone, Copy)]
pub(super) struct Named {
    /// Into the checker's items of this kind, or the file's imports.
    pub index: usize,
    pub item: ast::Item,
    used: bool,
}

pub(super) struct FunctionItem<'a> {
    /// A test has none, nor has a function that the checker adds.
    pub syntax: Option<&'a ast::Function>,
    pub instance: Option<Rc<Instance<'a>>>,
    pub signature: Option<Rc<Signature>>,
    /// It has no tree if it is generic, or once that has been dropped.
    pub state: Lazy<Option<tree::Function>>,
}

impl<'a> FunctionItem<'a> {
    pub(super) fn new(syntax: Option<&'a ast::Function>, instance: Option<Rc<Instance<'a>>>) -> Self {
        Self { syntax, instance, signature: None, state: Lazy::Waiting }
    }

    pub(super) fn declared(&self) -> &'a ast::Function {
        self.syntax.expect("only a declared function has a name")
    }

    pub(super) fn is_template(&self) -> bool {
        self.instance.is_none() && self.syntax.is_some_and(|syntax| !syntax.generics.is_empty())
    }

    /// Nothing calls a generic function itself, so an empty one stands in its place.
    pub(super) fn finished(self) -> tree::Function {
        if let Lazy::Done(Some(function)) = self.state {
            function
        } else {
            tree::Function::empty("", self.declared().item.name, Origin::User)
        }
    }
}

pub(super) struct Signature {
    pub parameters: Vec<Outcome<Type>>,
    pub returns: Outcome<Type>,
}

/// An item that is checked when it is first needed.
pub(super) enum Lazy<T> {
    Waiting,
    Checking,
    Done(T),
}

impl<'a> Checker<'a> {
    pub(super) fn collect_items(&mut self) {
        for module in self.modules {
            self.names.push(Names::default());
            if module.syntax.abandoned {
                continue;
            }
            for (index, (import, &file)) in module.syntax.imports.iter().zip(&module.imports).enumerate() {
                let (name, extent) = (import.path[import.path.len() - 1], import.span);
                self.define(Namespace::Module, index, ast::Item { name, exported: false, span: extent });
                self.note_definition(|checker| {
                    let (owner, signature) = (Owner::File(name.file), checker.text(extent).into());
                    Definition { name, kind: Kind::Module(file), owner, exported: false, signature, extent }
                });
            }
            for syntax in &module.syntax.functions {
                self.check_function_name(syntax, module.origin());
                self.define(Namespace::Function, self.functions.len(), syntax.item);
                self.declare_generics(syntax.item, &syntax.generics);
                self.functions.push(FunctionItem::new(Some(syntax), None));
            }
            for syntax in &module.syntax.records {
                if let name @ ("int" | "float" | "bool" | "string") = self.text(syntax.item.name) {
                    let error = Diagnostic::error(syntax.item.name, format!("`{name}` is a built-in type"));
                    self.error(error.help("choose another name for the record"));
                    continue;
                }
                self.define(Namespace::Record, self.records.len(), syntax.item);
                self.declare_generics(syntax.item, &syntax.generics);
                self.records.push(RecordItem { syntax, instance: None, state: Lazy::Waiting });
            }
            for syntax in &module.syntax.constants {
                self.define(Namespace::Constant, self.constants.len(), syntax.item);
                self.constants.push(ConstantItem { syntax, state: Lazy::Waiting });
            }
        }
    }

    fn check_function_name(&mut self, function: &ast::Function, origin: Origin) {
        let ast::Item { name, exported, .. } = function.item;
        if origin == Origin::User && builtins::is_protected(self.text(name)) {
            let error = Diagnostic::error(name, format!("`{}` is a builtin that cannot be replaced", self.text(name)));
            self.error(error.help("choose another name for the function"));
        }
        if origin == Origin::User && exported && function.body.is_none() {
            let error = Diagnostic::error(name, "an `extern function` cannot be exported");
            self.error(error.help("export a function that calls it"));
        }
        if let Some(first) = function.generics.first().filter(|_| function.body.is_none()) {
            let error = Diagnostic::error(first.name, "an `extern function` cannot be generic");
            self.error(error.help("declare one function for each type"));
        }
    }

    fn define(&mut self, namespace: Namespace, index: usize, item: ast::Item) {
        let name = self.text(item.name);
        match self.find(item.name.file, namespace, name) {
            _ if name.is_empty() => {}
            Some(first) => {
                let verb = if namespace == Namespace::Module { "imported" } else { "defined" };
                let error = Diagnostic::error(item.name, format!("a {} `{name}` is already {verb}", namespace.noun()));
                self.error(error.related(first.item.name, format!("first {verb} here")));
            }
            None => {
                self.names[item.name.file.0 as usize].0[namespace as usize]
                    .insert(name, Named { index, item, used: false });
            }
        }
    }

    /// Looks an item up without using it.
    pub(super) fn find(&self, file: FileId, namespace: Namespace, name: &str) -> Option<Named> {
        self.names[file.0 as usize].0[namespace as usize].get(name).copied()
    }

    /// The item of `file` that `name` is a use of.
    pub(super) fn refer(&mut self, file: FileId, namespace: Namespace, name: Span) -> Option<Named> {
        let text = self.text(name);
        let named = self.names[file.0 as usize].0[namespace as usize].get_mut(text)?;
        let extent = named.item.span;
        // A function that only calls itself is still unused.
        named.used |= extent.file != name.file || !extent.range().contains(&(name.start as usize));
        let named = *named;
        self.note_reference(name, named.item.name);
        Some(named)
    }

    /// The names of a file's items that the file `seen_from` can use.
    pub(super) fn item_names(
        &self,
        file: FileId,
        namespace: Namespace,
        seen_from: FileId,
    ) -> impl Iterator<Item = &'a str> {
        let items = self.names[file.0 as usize].0[namespace as usize].iter();
        items.filter(move |(_, named)| named.item.exported || file == seen_from).map(|(&name, _)| name)
    }

    /// The file that `name` is bound to, if it is an import.
    pub(super) fn imported(&mut self, name: Span) -> Option<Outcome<FileId>> {
        let import = self.refer(name.file, Namespace::Module, name)?;
        Some(self.module(name.file).imports[import.index].ok_or(Reported))
    }

    /// The item `name` of the imported `file`.
    pub(super) fn exported(&mut self, module: Span, file: FileId, namespace: Namespace, name: Span) -> Outcome<usize> {
        self.note_member(name, Owner::File(file));
        let (text, noun) = (self.text(name), namespace.noun());
        match self.refer(file, namespace, name) {
            Some(named) if named.item.exported => return Ok(named.index),
            Some(named) if self.module(file).origin() == Origin::User => {
                let error = Diagnostic::error(name, format!("the {noun} `{text}` is private to its module"));
                return Err(self.error(
                    error.related(named.item.name, "defined here").help("write `export` before its definition"),
                ));
            }
            _ => {}
        }
        self.note_misused_item(file, name);
        Err(self.unknown(name, file, |checker| {
            let error =
                Diagnostic::error(name, format!("the module `{}` has no {noun} `{text}`", checker.text(module)));
            let is_exported =
                |other: &Namespace| checker.find(file, *other, text).is_some_and(|named| named.item.exported);
            let supplied = builtins::supplied_to(checker.module(file)).iter().map(|entry| entry.name());
            match Namespace::ALL.into_iter().find(is_exported) {
                Some(other) => error.help(format!("`{text}` is a {}", other.noun())),
                None if supplied.clone().any(|name| name == text) => error.help(format!("`{text}` is a function")),
                None => checker.suggest(error, name, checker.item_names(file, namespace, name.file).chain(supplied)),
            }
        }))
    }

    /// Lets an editor describe an item whose use is half written, such as a function that has no `(` yet.
    pub(super) fn note_misused_item(&mut self, file: FileId, name: Span) {
        let mut items = Namespace::ALL.into_iter().filter_map(|namespace| self.find(file, namespace, self.text(name)));
        if let Some(named) = items.find(|named| named.item.exported || file == name.file) {
            self.note_reference(name, named.item.name);
        }
    }

    pub(super) fn unknown_module(&mut self, name: Span) -> Reported {
        self.unknown(name, name.file, |checker| {
            let error = Diagnostic::error(name, format!("cannot find the module `{}`", checker.text(name)));
            checker.suggest(
                checker.suggest_import(error, name),
                name,
                checker.item_names(name.file, Namespace::Module, name.file),
            )
        })
    }

    /// Adds the missing import, if `name` is that of a standard module.
    pub(super) fn suggest_import(&self, error: Diagnostic, name: Span) -> Diagnostic {
        let (text, syntax) = (self.text(name), &self.module(name.file).syntax);
        if super::modules::STANDARD.iter().all(|standard| standard.0 != text) {
            return error;
        }
        let line = format!("use module std.{text}");
        let error = error.help(format!("add `{line}`"));
        match syntax.imports.last().map(|import| import.span).or(syntax.label) {
            Some(last) => error.edit(last.at_end(), format!("\n{line}")),
            None => {
                let first = syntax.tokens[0].span;
                let has_interpreter = self.sources.text(name.file).trim_start_matches('\u{feff}').starts_with("#!");
                let top = self.sources.line(name.file, 1 + u32::from(has_interpreter)).unwrap_or(first);
                error.edit(top.at_start(), line + "\n")
            }
        }
    }

    pub(super) fn signature(&mut self, id: FunctionId) -> Rc<Signature> {
        let function = &self.functions[id.0 as usize];
        if let Some(signature) = &function.signature {
            return signature.clone();
        }
        let (syntax, instance) = (function.declared(), function.instance.clone());
        let resolve = |checker: &mut Self, written: &ast::Type, how: fn(&mut Self, &ast::Type) -> Outcome<Type>| {
            checker.detour(written.span, instance.clone(), |checker| {
                let ty = if syntax.body.is_some() { how(checker, written) } else { checker.resolve_type(written) };
                ty.inspect(|ty| checker.check_visible(syntax.item, ty, written.span))
            })?
        };
        let parameters = syntax.parameters.iter().map(|parameter| {
            let is_changed_size = parameter.inout && self.is_usize(&parameter.ty);
            resolve(self, &parameter.ty, if is_changed_size { Self::resolve_type } else { Self::resolve_parameter })
        });
        let parameters = parameters.collect();
        let returns =
            syntax.returns.as_ref().map_or(Ok(Type::Nothing), |written| resolve(self, written, Self::resolve_returned));
        let signature =
            Rc::new(Signature { parameters, returns: if syntax.damaged { Err(Reported) } else { returns } });
        self.functions[id.0 as usize].signature = Some(signature.clone());
        self.note_item(syntax.item, Kind::Function, |checker| checker.function_heading(syntax));
        signature
    }

    /// `name(a: int) be int`.
    pub(super) fn function_heading(&self, function: &ast::Function) -> String {
        let parameters = function.parameters.iter().map(|parameter| {
            let inout = if parameter.inout { "inout " } else { "" };
            format!("{inout}{}: {}", self.text(parameter.name), self.text(parameter.ty.span))
        });
        let returns = function.returns.as_ref().map(|ty| format!(" be {}", self.text(ty.span))).unwrap_or_default();
        let (name, generics) = (self.text(function.item.name), self.generics_heading(&function.generics));
        format!("{name}{generics}({}){returns}", parameters.collect::<Vec<_>>().join(", "))
    }

    /// `<T: u8 | f32, const N>`, or nothing.
    pub(super) fn generics_heading(&self, generics: &[ast::Generic]) -> String {
        let Some((first, last)) = generics.first().zip(generics.last()) else { return String::new() };
        let whole = first.name.to(last.choices.last().map_or(last.name, |choice| choice.span));
        format!("<{}{}>", if first.is_constant { "const " } else { "" }, self.text(whole))
    }

    /// A function's tree, if it has been checked.
    pub(super) fn tree(&self, id: FunctionId) -> Option<&tree::Function> {
        if let Lazy::Done(function) = &self.functions[id.0 as usize].state { function.as_ref() } else { None }
    }

    /// A private record in a type, other than in the generic arguments of what is being checked.
    fn private_record(&self, ty: &Type) -> Option<ast::Item> {
        let Type::Record(id) = super::operand::leaf(ty) else { return None };
        let as_type =
            |argument: &GenericArgument| if let GenericArgument::Type(ty) = argument { Some(ty.clone()) } else { None };
        let arguments = |instance: &Option<Rc<Instance>>| {
            Vec::from_iter(instance.iter().flat_map(|it| it.arguments.iter().filter_map(as_type)))
        };
        let record = &self.records[id.0 as usize];
        if arguments(&self.body.instance).iter().any(|given| super::operand::leaf(given) == super::operand::leaf(ty)) {
            return None;
        }
        Some(record.syntax.item)
            .filter(|item| !item.exported)
            .or_else(|| arguments(&record.instance).iter().find_map(|ty| self.private_record(ty)))
    }

    /// Reports if `item` is exported and `ty`, which it mentions at `span`, holds a private record.
    pub(super) fn check_visible(&mut self, item: ast::Item, ty: &Type, span: Span) {
        if let Some(record) = item.exported.then(|| self.private_record(ty)).flatten() {
            let message = format!(
                "`{}` is exported, but mentions the private record `{}`",
                self.text(item.name),
                self.text(record.name)
            );
            let error = Diagnostic::error(span, message).related(record.name, "defined here");
            self.error(error.help("export the record too").edit(record.span.at_start(), "export "));
        }
    }

    pub(super) fn warn_of_unused_items(&mut self) {
        let mut unused = Vec::new();
        for (names, namespace) in self.names.iter().flat_map(|names| names.0.iter().zip(Namespace::ALL)) {
            let idle =
                names.iter().filter(|(name, named)| !named.used && !named.item.exported && !name.starts_with('_'));
            unused.extend(idle.map(|(&name, named)| (named.item.name, named.item.span, name, namespace)));
        }
        unused.sort_by_key(|unused| unused.0);
        let libraries: HashSet<_> =
            self.sources.files().filter(|&file| self.module(file).syntax.statements.is_empty()).collect();
        for (span, extent, name, namespace) in unused {
            let is_enum = namespace == Namespace::Record && self.text(extent).starts_with("enum");
            let noun = if is_enum { "enum" } else { namespace.noun() };
            let warning = Diagnostic::warning(span, format!("the {noun} `{name}` is never used"));
            self.warn(match namespace {
                Namespace::Module => warning.help("remove the import").edit(extent, ""),
                Namespace::Function if name == "main" => {
                    warning.help("a program is its top-level statements: call `main()` there")
                }
                _ if libraries.contains(&span.file) => warning.help("remove it, or `export` it for use elsewhere"),
                Namespace::Function | Namespace::Record | Namespace::Constant => {
                    warning.help("remove it, or start its name with `_`")
                }
            });
        }
    }
}
