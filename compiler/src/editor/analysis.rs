//! What the names in a program mean: their definitions, uses and descriptions.

use std::path::Path;

use crate::check::builtins::Entry;
use crate::check::diagnose;
use crate::check::modules::{Loaded, Module};
use crate::check::symbols::{self, Definition, Owner, Symbols};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Loader, Sources, Span};
use crate::syntax;
use crate::syntax::token::{Kind as TokenKind, Token};

/// One file and all that it imports, checked as far as their errors allow. Offsets are bytes of that one file.
pub struct Analysis {
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
    pub(super) modules: Vec<Module>,
    /// Its definitions are in the order of their names.
    pub(super) symbols: Symbols,
}

/// What kind of thing a name is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    Variable,
    Constant,
    Function,
    Record,
    Field,
    Enum,
    Variant,
    Module,
    Test,
    Type,
    Keyword,
}

/// What to show for a name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    /// Its definition in short, as code.
    pub code: String,
    /// The comment above it.
    pub doc: String,
}

/// An entry of a file's outline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Symbol {
    pub name: Span,
    pub kind: Kind,
    pub detail: String,
    /// All of its text.
    pub extent: Span,
    pub children: Vec<Symbol>,
}

impl Analysis {
    /// The file that it was made for.
    pub const FILE: FileId = FileId(0);

    /// Checks the file at `path`. Call it inside [`on_large_stack`](crate::limits::on_large_stack).
    pub fn new(path: &Path, loader: &mut dyn Loader) -> Self {
        let mut symbols = Symbols::default();
        let Loaded { sources, diagnostics, modules, .. } =
            diagnose(path, path.parent().unwrap_or(path), loader, Some(&mut symbols));
        symbols.definitions.retain(|definition| definition.name.start < definition.name.end);
        symbols.definitions.sort_by_key(|definition| definition.name);
        // Each instance of a generic item has added its own.
        symbols.definitions.dedup_by_key(|definition| definition.name);
        symbols.references.sort();
        symbols.references.dedup();
        Self { sources, diagnostics, modules, symbols }
    }

    /// The files. There are none if the first could not be read.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// The errors and warnings of all the files.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The name that holds `offset` or ends there.
    pub fn name_at(&self, offset: u32) -> Option<Span> {
        let tokens = self.tokens();
        let from = tokens.partition_point(|token| token.span.end < offset);
        let mut touching = tokens[from..].iter().take_while(|token| token.span.start <= offset);
        touching.find(|token| token.kind == TokenKind::Name).map(|token| token.span)
    }

    /// The kind of what `name` means, and the name in its definition. A builtin has none.
    pub fn meaning(&self, name: Span) -> Option<(Kind, Span)> {
        self.definition(name).map(|definition| (definition.kind.into(), definition.name))
    }

    /// Where to go from `name`: to its definition, or to the start of a module's file.
    pub fn target(&self, name: Span) -> Option<Span> {
        let definition = self.definition(name)?;
        Some(if let symbols::Kind::Module(Some(file)) = definition.kind {
            Span { file, start: 0, end: 0 }
        } else {
            definition.name
        })
    }

    /// Every use, in any of the files, of the definition whose name is `definition`.
    pub fn uses(&self, definition: Span) -> impl Iterator<Item = Span> {
        self.symbols.references.iter().filter(move |reference| reference.1 == definition).map(|reference| reference.0)
    }

    /// What `name` is.
    pub fn describe(&self, name: Span) -> Option<Description> {
        let builtin = || self.symbols.builtins.iter().find(|builtin| builtin.0 == name).map(|builtin| builtin.1.into());
        self.definition(name).map(|definition| self.description(definition)).or_else(builtin)
    }

    /// Whether each name in this file has the same definition as in `other`, which differs only in spelling, and there
    /// are no more errors.
    pub fn means_the_same_as(&self, other: &Self) -> bool {
        let errors = |analysis: &Self| analysis.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
        let bindings = |analysis: &Self| {
            let rank = |name: Span| {
                (
                    name.file,
                    analysis.modules[name.file.0 as usize].syntax.tokens.partition_point(|token| token.span < name),
                )
            };
            analysis
                .symbols
                .references
                .iter()
                .map(|&(name, definition)| (rank(name), rank(definition)))
                .collect::<Vec<_>>()
        };
        errors(self) <= errors(other) && bindings(self) == bindings(other)
    }

    /// The file's items, tests and top-level variables, in order.
    pub fn outline(&self) -> Vec<Symbol> {
        let Some(module) = self.modules.first() else { return Vec::new() };
        let mut outline: Vec<Symbol> = Vec::new();
        for definition in self.symbols.definitions.iter().take_while(|definition| definition.name.file == Self::FILE) {
            let Definition { name, kind, extent, .. } = *definition;
            let detail = definition.signature[self.sources.slice(name).len()..].trim_start_matches([':', ' ']);
            let detail = if matches!(kind, symbols::Kind::Record | symbols::Kind::Enum | symbols::Kind::Module(_)) {
                ""
            } else {
                detail
            };
            let symbol = Symbol { name, kind: kind.into(), detail: detail.into(), extent, children: Vec::new() };
            match (definition.owner, outline.last_mut()) {
                (Owner::Record(record), Some(last)) if last.name == record => last.children.push(symbol),
                (Owner::File(_), _) if symbol.kind != Kind::Module => outline.push(symbol),
                (Owner::Scope(_), _) if self.is_top_level(name) => outline.push(symbol),
                _ => {}
            }
        }
        outline.extend(module.syntax.tests.iter().filter(|test| !test.title.is_empty()).map(|test| {
            let (name, extent) = (test.title_span, test.title_span.to(test.body.span));
            Symbol { name, kind: Kind::Test, detail: "test".into(), extent, children: Vec::new() }
        }));
        outline.sort_by_key(|symbol| symbol.name);
        outline
    }

    /// Whether the variable defined at `name` is one of the program's own, outside any block.
    pub(super) fn is_top_level(&self, name: Span) -> bool {
        let statements = &self.modules[0].syntax.statements;
        let after = statements.partition_point(|statement| statement.span.start <= name.start);
        statements[..after].last().is_some_and(|statement| statement.introduces() == Some(name))
    }

    pub(super) fn tokens(&self) -> &[Token] {
        self.modules.first().map_or(&[], |module| &module.syntax.tokens)
    }

    pub(super) fn definition(&self, name: Span) -> Option<&Definition> {
        let Symbols { definitions, references, .. } = &self.symbols;
        let name =
            references.binary_search_by_key(&name, |reference| reference.0).map_or(name, |found| references[found].1);
        Some(&definitions[definitions.binary_search_by_key(&name, |definition| definition.name).ok()?])
    }

    pub(super) fn description(&self, definition: &Definition) -> Description {
        let syntax = |file: FileId| &self.modules[file.0 as usize].syntax;
        let above = || {
            let Span { file, start, .. } = definition.extent;
            syntax(file).doc_above(self.sources.text(file), start)
        };
        let (keyword, doc) = match definition.kind {
            symbols::Kind::Function => ("function ", above()),
            symbols::Kind::Record => ("record ", above()),
            symbols::Kind::Enum => ("enum ", above()),
            symbols::Kind::Generic => ("", String::new()),
            symbols::Kind::Constant => ("const ", above()),
            symbols::Kind::Variable | symbols::Kind::Field | symbols::Kind::Variant => ("", above()),
            symbols::Kind::Module(file) => {
                ("", file.map(|file| syntax(file).doc(self.sources.text(file))).unwrap_or_default())
            }
        };
        Description { code: format!("{keyword}{}", definition.signature), doc }
    }
}

/// Whether `text` can name a variable or an item.
pub fn is_name(text: &str) -> bool {
    let lexed = syntax::lex(Analysis::FILE, text);
    lexed.errors.is_empty()
        && lexed.tokens[0].kind == TokenKind::Name
        && lexed.tokens[0].span.range() == (0..text.len())
}

impl From<symbols::Kind> for Kind {
    fn from(kind: symbols::Kind) -> Self {
        match kind {
            symbols::Kind::Variable => Self::Variable,
            symbols::Kind::Constant => Self::Constant,
            symbols::Kind::Function => Self::Function,
            symbols::Kind::Record => Self::Record,
            symbols::Kind::Field => Self::Field,
            symbols::Kind::Enum => Self::Enum,
            symbols::Kind::Variant => Self::Variant,
            symbols::Kind::Generic => Self::Type,
            symbols::Kind::Module(_) => Self::Module,
        }
    }
}

impl From<&Entry> for Description {
    fn from(entry: &Entry) -> Self {
        Self { code: entry.signature.into(), doc: entry.doc.into() }
    }
}
