//! Variables: their scopes, and what a bare name means.

use std::collections::HashMap;
use std::rc::Rc;

use super::builtins;
use super::checker::{Checker, Outcome, Reported};
use super::construct::Wrapper;
use super::generics::Instance;
use super::items::Namespace;
use super::operand::Operand;
use super::symbols::{Definition, Kind, Owner};
use super::tree::{ExprKind, Variable, VariableId};
use crate::diagnostic::Diagnostic;
use crate::interface::Passing;
use crate::model::{GenericArgument, Number, Type};
use crate::source::Span;
use crate::syntax::ast;

/// The function, test, program or constant that is being checked.
pub(super) struct Body<'a> {
    pub kind: BodyKind<'a>,
    pub instance: Option<Rc<Instance<'a>>>,
    /// The one type in a signature that may be `usize`.
    pub size_at: Option<Span>,
    pub returns: Outcome<Type>,
    pub locals: Vec<Local>,
    /// How many loops enclose the current statement.
    pub loops: usize,
    visible: HashMap<&'a str, VariableId>,
    /// Each name of the open scopes, with the variable that it hides.
    introduced: Vec<(&'a str, Option<VariableId>)>,
    /// The text of the innermost scope, and its first variable.
    scope: Option<(Span, VariableId)>,
}

#[derive(Clone, Copy)]
pub(super) enum BodyKind<'a> {
    Function(&'a ast::Function),
    Test,
    Main,
    /// A constant, or a type outside any function.
    Constant,
}

pub(super) struct Local {
    pub name: Span,
    pub role: Role,
    /// `None` after a `declare` with no type, until the first `reassign`.
    pub ty: Option<Outcome<Type>>,
    pub is_read: bool,
    pub passing: Passing,
    /// The name of one that the checker has added, which no program can name.
    pub hidden: Option<String>,
    /// The statement that introduces it, or only its name.
    declaration: Span,
    /// The text in which it can be named.
    scope: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Variable,
    Parameter,
    Inout,
    Loop,
}

impl<'a> Body<'a> {
    pub(super) fn new(kind: BodyKind<'a>, returns: Outcome<Type>) -> Self {
        Self {
            kind,
            instance: None,
            size_at: None,
            returns,
            locals: Vec::new(),
            loops: 0,
            visible: HashMap::new(),
            introduced: Vec::new(),
            scope: None,
        }
    }

    pub(super) fn constant() -> Self {
        Self::new(BodyKind::Constant, Ok(Type::Nothing))
    }

    pub(super) fn lookup(&self, name: &str) -> Option<VariableId> {
        self.visible.get(name).copied()
    }

    pub(super) fn local(&mut self, id: VariableId) -> &mut Local {
        &mut self.locals[id.0 as usize]
    }
}

impl<'a> Checker<'a> {
    /// Runs `check` in a new scope that covers `span`.
    pub(super) fn scoped<T>(&mut self, span: Span, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.body.scope.replace((span, VariableId(self.body.locals.len() as u32)));
        let known = self.body.introduced.len();
        let checked = check(self);
        for (name, hidden) in self.body.introduced.drain(known..).rev() {
            match hidden {
                Some(id) => self.body.visible.insert(name, id),
                None => self.body.visible.remove(name),
            };
        }
        self.body.scope = outer;
        checked
    }

    /// Adds a variable to the innermost scope, where it is visible after `declaration`.
    pub(super) fn introduce(
        &mut self,
        name: Span,
        role: Role,
        ty: Option<Outcome<Type>>,
        declaration: Span,
    ) -> VariableId {
        let (text, id) = (self.text(name), VariableId(self.body.locals.len() as u32));
        let (scope, first) = self.body.scope.expect("statements are checked in a scope");
        let hidden = self.body.visible.insert(text, id);
        self.body.introduced.push((text, hidden));
        self.body.locals.push(Local {
            name,
            role,
            ty,
            is_read: false,
            passing: Passing::Value,
            hidden: None,
            declaration,
            scope: declaration.at_end().to(scope),
        });

        let is_top_level = matches!(self.body.kind, BodyKind::Main) && scope == self.whole_file(name);
        let error = |earlier| {
            Diagnostic::error(name, format!("`{text}` is already defined in this scope"))
                .related(earlier, "also defined here")
        };
        if let Some(hidden) = hidden.filter(|&hidden| hidden >= first && !text.is_empty()) {
            let error = error(self.body.local(hidden).name);
            let word = Span { end: declaration.start + "assign".len() as u32, ..declaration };
            let is_plain = self.sources.text(name.file).get(word.range()) == Some("assign")
                && !self.sources.text(name.file)[name.end as usize..].starts_with(':');
            self.error(if is_plain {
                error.help("to change it, use `reassign`").edit(word, "reassign")
            } else {
                error
            });
        } else if let Some(constant) = self.find(name.file, Namespace::Constant, text).filter(|_| is_top_level) {
            self.error(error(constant.item.name));
        }
        id
    }

    pub(super) fn hidden_variable(&mut self, name: String, ty: Type, span: Span) -> VariableId {
        let (role, passing, hidden) = (Role::Variable, Passing::Value, Some(name));
        self.body.locals.push(Local {
            name: span,
            role,
            ty: Some(Ok(ty)),
            is_read: true,
            passing,
            hidden,
            declaration: span,
            scope: span,
        });
        VariableId(self.body.locals.len() as u32 - 1)
    }

    pub(super) fn whole_file(&self, within: Span) -> Span {
        Span { start: 0, end: self.sources.text(within.file).len() as u32, ..within }
    }

    /// The variable that `name` is a use of.
    pub(super) fn variable(&mut self, name: Span) -> Option<VariableId> {
        let id = *self.body.visible.get(self.text(name))?;
        self.note_reference(name, self.body.locals[id.0 as usize].name);
        Some(id)
    }

    /// Whether `name` is a variable or a constant.
    pub(super) fn is_value(&self, name: Span) -> bool {
        self.body.visible.contains_key(self.text(name))
            || matches!(self.generic(name), Some((_, GenericArgument::Number(_))))
            || self.find(name.file, Namespace::Constant, self.text(name)).is_some()
    }

    /// The type of a variable that is read at `span`.
    pub(super) fn read(&mut self, id: VariableId, span: Span) -> Outcome<Type> {
        let local = self.body.local(id);
        local.is_read = true;
        let declared = local.name;
        local.ty.clone().unwrap_or_else(|| {
            let error = Diagnostic::error(span, format!("`{}` is read before it has a value", self.text(declared)));
            Err(self.error(error.related(declared, "declared here").help("give it one with `reassign` first")))
        })
    }

    pub(super) fn name(&mut self, name: Span, span: Span) -> Outcome<Operand> {
        if let Some(id) = self.variable(name) {
            return match (self.read(id, name)?, self.body.local(id).passing) {
                (ty, Passing::Value) => Ok(Operand::new(ExprKind::Variable(id), ty, span)),
                (_, passing) => Err(self.refuse_borrowed(passing, span)),
            };
        } else if let Some((declared, GenericArgument::Number(number))) = self.generic(name) {
            self.note_reference(name, declared);
            return Ok(Operand::literal(Number::int(number.into()), span));
        }
        match self.refer(name.file, Namespace::Constant, name) {
            Some(constant) => self.constant(constant.index, span),
            None if self.text(name) == "none" => {
                Ok(self.wrap(Wrapper::Optional, Wrapper::Optional.failure(), None, span))
            }
            None => Err(self.unknown_variable(name)),
        }
    }

    pub(super) fn unknown_variable(&mut self, name: Span) -> Reported {
        self.note_misused_item(name.file, name);
        self.unknown(name, name.file, |checker| {
            let text = checker.text(name);
            let error = Diagnostic::error(name, format!("cannot find `{text}` in this scope"));
            if checker.errors > crate::limits::DIAGNOSTICS {
                return error;
            }
            let mut introduced =
                checker.module(name.file).syntax.statements.iter().filter_map(ast::Statement::introduces);
            let top_level = introduced.find(|&introduced| checker.text(introduced) == text);
            let ended =
                checker.body.locals.iter().rfind(|local| local.hidden.is_none() && checker.text(local.name) == text);
            let is = |namespace| checker.find(name.file, namespace, text).is_some();
            match (checker.body.kind, top_level, ended) {
                (.., Some(ended)) => error
                    .related(ended.name, "the scope of this one has ended")
                    .help("to use a value after its block, `declare` the name before the block"),
                (BodyKind::Main, Some(later), _) => error.related(later, "it is introduced only here"),
                (BodyKind::Constant, Some(variable), _) => {
                    Diagnostic::error(name, format!("`{text}` is a variable, not a constant"))
                        .related(variable, "defined here")
                        .help("define it with `const`")
                }
                (_, Some(variable), _) => {
                    Diagnostic::error(name, format!("the top-level variable `{text}` cannot be seen from here"))
                        .related(variable, "defined here")
                        .help("pass it as an argument, or make it a `const`")
                }
                _ if is(Namespace::Function)
                    || builtins::find(text).is_some_and(|it| !matches!(it.rule, builtins::Rule::Side(_))) =>
                {
                    error.help(format!("`{text}` is a function, which can only be called: `{text}(...)`"))
                }
                _ if text == "None" => error.help("chuchu writes `none`").edit(name, "none"),
                _ if checker.suggest_enum(name).is_some() => checker.suggest_enum(name).unwrap_or(error),
                _ if is(Namespace::Record) => {
                    error.help(format!("`{text}` is a record: make one with `{text} {{ ... }}`"))
                }
                _ if is(Namespace::Module) => {
                    error.help(format!("`{text}` is a module: name an item of it, as in `{text}.item`"))
                }
                _ => {
                    let names = checker.body.visible.keys().copied().chain(["true", "false"]);
                    let items = [Namespace::Constant, Namespace::Module]
                        .map(|namespace| checker.item_names(name.file, namespace, name.file));
                    let is_qualifier = checker.sources.text(name.file)[name.end as usize..].starts_with('.');
                    let error = match is_qualifier {
                        true => checker.suggest_import(error, name),
                        false => checker.suggest_module(error, Namespace::Constant, name),
                    };
                    let error = checker.suggest(error, name, names.chain(items.into_iter().flatten()));
                    let before = checker.sources.text(name.file)[..name.start as usize].trim_end();
                    match error.help.is_none() && before.ends_with("reassign") {
                        true => error.help("a new variable is introduced with `assign`"),
                        false => error,
                    }
                }
            }
        })
    }

    /// The variables of the body that has just been checked.
    pub(super) fn finish_variables(&mut self, has_errors: bool) -> Vec<Variable> {
        let has_statements = !matches!(self.body.kind, BodyKind::Function(ast::Function { body: None, .. }));
        let locals = std::mem::take(&mut self.body.locals).into_iter();
        let variables = locals.map(|Local { name, role, ty, is_read, passing, hidden, declaration, scope }| {
            let (text, ty) = (self.text(name), ty.and_then(Result::ok));
            if let Some(hidden) = hidden {
                return Variable { name: hidden, ty: ty.unwrap_or(Type::BOOL), inout: false, span: name };
            }
            // Counting is the only way to repeat something, so a loop variable may well go unread.
            if !is_read && role != Role::Loop && has_statements && !has_errors && !text.starts_with('_') {
                let noun = if matches!(role, Role::Parameter | Role::Inout) { "parameter" } else { "variable" };
                let warning = Diagnostic::warning(name, format!("the {noun} `{text}` is never read"));
                self.warn(warning.help(format!("if that is meant, call it `_{text}`")));
            }
            self.note_definition(|checker| {
                let inout = if role == Role::Inout { "inout " } else { "" };
                let signature = format!(
                    "{inout}{text}{}",
                    ty.as_ref().map(|ty| format!(": {}", checker.passed_name(passing, ty, name))).unwrap_or_default()
                );
                Definition {
                    name,
                    kind: Kind::Variable,
                    owner: Owner::Scope(scope),
                    exported: false,
                    signature,
                    extent: if role == Role::Variable { declaration } else { name },
                }
            });
            Variable { name: text.into(), ty: ty.unwrap_or(Type::BOOL), inout: role == Role::Inout, span: name }
        });
        variables.collect()
    }
}
