//! The checker's state, its order of work, and how it reports.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::constant::ConstantItem;
use super::generics::Instance;
use super::items::{FunctionItem, Lazy, Names, Namespace};
use super::modules::Module;
use super::records::RecordItem;
use super::scope::Body;
use super::symbols::{Definition, Kind, Owner, Symbols};
use super::tree::{self, FunctionId, Origin, Program};
use crate::diagnostic::{Diagnostic, closest};
use crate::limits;
use crate::model::{GenericArgument, RecordId};
use crate::source::{FileId, Sources, Span};
use crate::syntax::ast;
use crate::syntax::token::Kind as TokenKind;

/// Stands for whatever had an error. Nothing more is said of it, so that one mistake gives one message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Reported;

pub(super) type Outcome<T> = Result<T, Reported>;

/// More are kept than are shown because they are not found in the order of the source.
const KEPT_DIAGNOSTICS: usize = 100 * limits::DIAGNOSTICS;

pub(super) struct Checker<'a> {
    pub sources: &'a Sources,
    pub modules: &'a [Module],
    pub standard_modules: Vec<(&'static str, FileId)>,
    /// Indexed by file.
    pub names: Vec<Names<'a>>,
    pub functions: Vec<FunctionItem<'a>>,
    pub records: Vec<RecordItem<'a>>,
    pub constants: Vec<ConstantItem<'a>>,
    /// The index of each instance, by its template and its arguments.
    pub instances: HashMap<(Namespace, usize, Vec<GenericArgument>), usize>,
    /// The names that instances of functions have been given, since an export's is a part of its symbol.
    pub instance_names: HashSet<String>,
    pub body: Body<'a>,
    /// Whether a generic item is being checked with made-up arguments, so that only unknown names are errors.
    pub is_trial: bool,
    /// What is left of [`limits::CONSTANT_STEPS`].
    pub constant_steps: u64,
    /// How many expressions and definitions are being checked, each inside the last.
    pub depth: usize,
    /// What is left of [`limits::CONSTANT_WORK`].
    pub constant_work: u64,
    /// How many errors there have been, those that were not worth showing included.
    pub errors: usize,
    /// How many of those are in the proofs of parallel loops, and so have left every tree whole.
    pub parallel_errors: usize,
    pub symbols: Option<&'a mut Symbols>,
    diagnostics: &'a mut Vec<Diagnostic>,
    /// The names in text that the parser skipped, any of which may have been defined there.
    doubtful: HashSet<(FileId, &'a str)>,
    /// The places in generic items at which some instance has had an error.
    blamed: HashSet<Span>,
    warnings: usize,
}

impl<'a> Checker<'a> {
    /// `None` if there is no entry file worth checking.
    pub(super) fn new(
        sources: &'a Sources,
        modules: &'a [Module],
        diagnostics: &'a mut Vec<Diagnostic>,
        symbols: Option<&'a mut Symbols>,
    ) -> Option<Self> {
        modules.first().filter(|entry| !entry.syntax.abandoned)?;
        let tokens = modules.iter().filter(|module| !module.syntax.damaged.is_empty()).flat_map(|module| {
            module
                .syntax
                .tokens
                .iter()
                .filter(|token| token.kind == TokenKind::Name && module.syntax.is_damaged(token.span))
        });
        Some(Self {
            sources,
            modules,
            standard_modules: modules
                .iter()
                .zip(sources.files())
                .filter_map(|(module, file)| Some((module.standard?, file)))
                .collect(),
            names: Vec::new(),
            functions: Vec::new(),
            instances: HashMap::new(),
            instance_names: HashSet::new(),
            is_trial: false,
            parallel_errors: 0,
            constant_steps: limits::CONSTANT_STEPS,
            blamed: HashSet::new(),
            records: Vec::new(),
            constants: Vec::new(),
            body: Body::constant(),
            depth: 0,
            constant_work: limits::CONSTANT_WORK,
            errors: diagnostics.len(),
            symbols,
            diagnostics,
            doubtful: tokens.map(|token| (token.span.file, sources.slice(token.span))).collect(),
            warnings: 0,
        })
    }

    /// Gives the tests and the main function. The functions' trees are dropped as soon as they can be, unless it `keeps` them.
    pub(super) fn check_everything(&mut self, keeps: bool) -> (Vec<FunctionId>, FunctionId) {
        let modules = self.modules;
        let has_parallel_loops = modules.iter().any(|module| module.syntax.has_parallel_loops);
        self.collect_items();
        let (declared_functions, declared_records) = (self.functions.len(), self.records.len());
        for index in 0..self.constants.len() {
            self.constant(index, self.constants[index].syntax.item.name).ok();
        }
        for index in 0..declared_records {
            if !self.records[index].is_template() {
                self.fields(RecordId(index as u32), self.records[index].syntax.item.name).ok();
            }
        }
        let mut checked = self.check_functions(0, keeps || has_parallel_loops);
        let tests = modules.iter().filter(|module| !module.syntax.abandoned).flat_map(|module| &module.syntax.tests);
        let tests = tests.map(|test| self.test(test)).collect();
        let main = self.main(&modules[0].syntax.statements);
        self.body = Body::constant();
        // An error names a real use of an instance, where there is one.
        checked = self.check_functions(checked, keeps || has_parallel_loops);
        for index in 0..declared_functions {
            self.listed_instances(self.template(Namespace::Function, index)).ok();
        }
        self.check_functions(checked, keeps || has_parallel_loops);
        if has_parallel_loops && self.errors == 0 {
            self.refuse_parallel_effects();
        }
        self.try_unused_templates();
        if self.errors == 0 {
            self.warn_of_unused_items();
        }
        (tests, main)
    }

    /// Checks the functions from an index on, with the instances that they add, and gives the index after the last.
    fn check_functions(&mut self, mut next: usize, keeps: bool) -> usize {
        while next < self.functions.len() {
            self.check_function(FunctionId(next as u32));
            if !keeps {
                self.functions[next].state = Lazy::Done(None);
            }
            next += 1;
        }
        next
    }

    /// Checks everything, and gives the program if nothing anywhere has an error.
    pub(super) fn program(mut self) -> Option<Program> {
        let (tests, main) = self.check_everything(true);
        if self.errors > 0 {
            return None;
        }

        let entry = FileId(0);
        let is_exported = |item: &ast::Item| item.exported && item.name.file == entry;
        let is_export = |it: &FunctionItem| it.instance.is_none() && it.syntax.is_some_and(|it| is_exported(&it.item));
        let (declared, mut exports) =
            (Vec::from_iter((0..).zip(&self.functions).filter(|it| is_export(it.1)).map(|it| it.0)), Vec::new());
        let written_exports = all(declared.into_iter().map(|index| self.export(index, &mut exports))).ok()?;
        let exported_records =
            (0..).zip(&self.records).filter(|(_, it)| is_exported(&it.syntax.item) && it.syntax.generics.is_empty());
        let constants = self.constants.iter().filter(|constant| is_exported(&constant.syntax.item));
        Some(Program {
            records: self.records.iter().map(|record| self.finished_record(record)).collect(),
            main,
            exports,
            written_exports,
            tests,
            exported_records: exported_records.map(|(index, _)| RecordId(index)).collect(),
            exported_constants: constants.map(|constant| self.finished_constant(constant)).collect::<Option<_>>()?,
            doc: self.modules[0].syntax.doc(self.sources.text(entry)),
            functions: self.functions.into_iter().map(FunctionItem::finished).collect(),
        })
    }

    pub(super) fn add_function(&mut self, function: tree::Function) -> FunctionId {
        self.functions.push(FunctionItem { state: Lazy::Done(Some(function)), ..FunctionItem::new(None, None) });
        FunctionId(self.functions.len() as u32 - 1)
    }

    pub(super) fn text(&self, span: Span) -> &'a str {
        self.sources.slice(span)
    }

    pub(super) fn module(&self, file: FileId) -> &'a Module {
        &self.modules[file.0 as usize]
    }

    pub(super) fn doc(&self, item: Span) -> String {
        self.module(item.file).syntax.doc_above(self.sources.text(item.file), item.start)
    }

    pub(super) fn error(&mut self, mut error: Diagnostic) -> Reported {
        if self.is_trial {
            return Reported;
        }
        self.errors += 1;
        let mut span = error.span.expect("the checker's errors all have a place");
        if self.body.instance.is_some() && self.module(span.file).origin() == Origin::User && !self.blamed.insert(span)
        {
            return Reported;
        }
        for instance in std::iter::successors(self.body.instance.as_deref(), |it| it.within.as_deref()).take(4) {
            if self.module(span.file).origin() == Origin::Standard {
                span = *error.span.insert(instance.used_at);
            } else if instance.used_at != span {
                let verb = if instance.used_at == instance.template.item.name { "listed" } else { "used" };
                error.related.push((
                    instance.used_at,
                    format!("in `{}`, which is {verb} here", self.instance_name(instance, span)),
                ));
            }
        }
        if self.diagnostics.len() - self.warnings < KEPT_DIAGNOSTICS && !self.module(span.file).syntax.is_damaged(span)
        {
            let mut chain =
                std::iter::successors(self.module(span.file).imported_at, |link| self.module(link.file).imported_at);
            error.notes.extend(chain.by_ref().take(4).map(|link| {
                let (line, _) = self.sources.line_column(link.file, link.start);
                format!("imported by {}:{line}", self.sources.path(link.file))
            }));
            self.diagnostics.push(error);
        }
        Reported
    }

    pub(super) fn warn(&mut self, warning: Diagnostic) {
        let is_users = warning.span.is_some_and(|span| self.module(span.file).origin() == Origin::User);
        if is_users && !self.is_trial && self.warnings < KEPT_DIAGNOSTICS {
            self.warnings += 1;
            self.diagnostics.push(warning);
        }
    }

    /// Runs `check`, and points any error from it at the reason why a type was wanted.
    pub(super) fn because<T>(
        &mut self,
        reason: Span,
        label: &str,
        check: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        let before = self.diagnostics.len();
        let outcome = check(self);
        if self.module(reason.file).origin() == Origin::User {
            for error in &mut self.diagnostics[before..] {
                error.related.push((reason, label.into()));
            }
        }
        outcome
    }

    /// Reports that `name` is not found in the file `place`, unless a syntax error may be why.
    pub(super) fn unknown(&mut self, name: Span, place: FileId, error: impl FnOnce(&Self) -> Diagnostic) -> Reported {
        if name.start == name.end || self.doubtful.contains(&(place, self.text(name))) || self.errors > KEPT_DIAGNOSTICS
        {
            self.errors += 1;
            return Reported;
        }
        // It is as unknown in every instance.
        let (error, is_trial, instance) = (error(self), std::mem::take(&mut self.is_trial), self.body.instance.take());
        self.error(error);
        (self.is_trial, self.body.instance) = (is_trial, instance);
        Reported
    }

    /// As [`Self::unknown`], for a name that a type does not have.
    pub(super) fn lacks(&mut self, name: Span, place: FileId, error: impl FnOnce(&Self) -> Diagnostic) -> Reported {
        if self.body.instance.is_some() && name.start < name.end {
            self.error(error(self))
        } else {
            self.unknown(name, place, error)
        }
    }

    /// Adds the candidate that `name` is closest to, if any is close.
    pub(super) fn suggest<'c>(
        &self,
        error: Diagnostic,
        name: Span,
        candidates: impl IntoIterator<Item = &'c str>,
    ) -> Diagnostic {
        // Each search takes time in proportion to the program.
        if self.errors > limits::DIAGNOSTICS || error.help.is_some() {
            return error;
        }
        match closest(self.text(name), candidates) {
            Some(meant) => error.help(format!("did you mean `{meant}`?")).edit(name, meant),
            None => error,
        }
    }

    /// Checks a record or a constant in the middle of whatever first needs it.
    pub(super) fn detour<T>(
        &mut self,
        needed_at: Span,
        instance: Option<Rc<Instance<'a>>>,
        check: impl FnOnce(&mut Self) -> T,
    ) -> Outcome<T> {
        if self.depth > limits::CHAIN {
            let message = format!(
                "this depends on a chain of more than the limit of {} definitions and operations",
                limits::CHAIN
            );
            return Err(self.error(Diagnostic::error(needed_at, message).help("define each one above its first use")));
        }
        let body = std::mem::replace(&mut self.body, Body::constant());
        self.body.instance = instance;
        self.depth += 1;
        let checked = check(self);
        self.depth -= 1;
        self.body = body;
        Ok(checked)
    }

    pub(super) fn note_item(&mut self, item: ast::Item, kind: Kind, signature: impl FnOnce(&Self) -> String) {
        let ast::Item { name, exported, span: extent } = item;
        self.note_definition(|checker| Definition {
            name,
            kind,
            owner: Owner::File(name.file),
            exported,
            signature: signature(checker),
            extent,
        });
    }

    pub(super) fn note_definition(&mut self, definition: impl FnOnce(&Self) -> Definition) {
        if let Some(symbols) = self.symbols.take() {
            symbols.definitions.push(definition(self));
            self.symbols = Some(symbols);
        }
    }

    pub(super) fn note_reference(&mut self, name: Span, definition: Span) {
        if let Some(symbols) = &mut self.symbols {
            symbols.references.push((name, definition));
        }
    }

    pub(super) fn note_member(&mut self, name: Span, owner: Owner) {
        if let Some(symbols) = &mut self.symbols {
            symbols.members.push((name, owner));
        }
    }
}

/// All the values, once every one has been checked for its own errors.
pub(super) fn all<T>(outcomes: impl IntoIterator<Item = Outcome<T>>) -> Outcome<Vec<T>> {
    let outcomes = outcomes.into_iter();
    let (mut values, mut failed) = (Vec::with_capacity(outcomes.size_hint().0), false);
    for outcome in outcomes {
        match outcome {
            Ok(value) => values.push(value),
            Err(Reported) => failed = true,
        }
    }
    if failed { Err(Reported) } else { Ok(values) }
}

/// `1 argument`, `2 arguments`.
pub(super) fn counted(count: impl Into<u64>, noun: &str) -> String {
    let count = count.into();
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
