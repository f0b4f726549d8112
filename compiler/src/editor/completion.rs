//! Help with what is being typed: the names that can stand at a place, and the signature of the call around it.

use std::collections::HashSet;
use std::ops::Range;

use super::{Analysis, Description, Kind};
use crate::check::builtins::{self, Entry, Rule};
use crate::check::modules::STANDARD;
use crate::check::symbols::{self, Definition, Owner};
use crate::check::types::{SCALARS, scalar_named};
use crate::source::Span;
use crate::syntax::token::{KEYWORDS, Kind as TokenKind, Role, Token};

/// A name that can stand at a place.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Completion {
    pub name: String,
    pub kind: Kind,
    pub description: Description,
}

/// The function that is being called.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Signature {
    pub description: Description,
    /// The bytes of each parameter in the description's code.
    pub parameters: Vec<Range<usize>>,
    /// The number of the argument that is being written, from 0.
    pub argument: usize,
}

impl Analysis {
    /// What can stand at `offset`, the nearest definitions first. The editor narrows it to what has been typed.
    pub fn completions(&self, offset: u32) -> Vec<Completion> {
        if self.modules.is_empty() || self.is_in_text(offset) {
            return Vec::new();
        }
        let mut before = self.tokens_before(offset);
        if let [earlier @ .., last] = before
            && last.span.end >= offset
            && (matches!(last.kind, TokenKind::Name | TokenKind::Number) || last.kind.is_reserved())
        {
            before = earlier;
        }
        let line = &before
            [before.iter().rposition(|token| token.kind == TokenKind::Newline).map_or(0, |newline| newline + 1)..];
        let word = |name: &str, kind| Completion { name: name.into(), kind, description: Description::default() };
        match line {
            [Token { kind: TokenKind::Use, .. }] => vec![word("module", Kind::Keyword)],
            [Token { kind: TokenKind::Use, .. }, _] => {
                STANDARD.iter().map(|module| word(&format!("std.{}", module.0), Kind::Module)).collect()
            }
            [Token { kind: TokenKind::Use, .. }, _, folder, _] if self.sources().slice(folder.span) == "std" => {
                STANDARD.iter().map(|module| word(module.0, Kind::Module)).collect()
            }
            [Token { kind: TokenKind::Use, .. }, ..] => Vec::new(),
            [.., owner, Token { kind: TokenKind::Dot, span: dot, .. }] => self.members(*owner, *dot),
            _ => self.record_literal_at(before, offset).map_or_else(
                || {
                    let types = SCALARS
                        .iter()
                        .map(|scalar| scalar.0)
                        .chain(["string", "result", "optional", "view", "slices", "usize", "nothing"])
                        .map(|name| word(name, Kind::Type));
                    let words = KEYWORDS.iter().map(|keyword| keyword.0);
                    self.visible(offset)
                        .into_iter()
                        .chain(types)
                        .chain(words.map(|name| word(name, Kind::Keyword)))
                        .collect()
                },
                |record| self.owned_by(record).collect(),
            ),
        }
    }

    /// The call whose parentheses hold `offset`.
    pub fn signature(&self, offset: u32) -> Option<Signature> {
        let before = self.tokens_before(offset);
        let (mut depth, mut argument) = (0_usize, 0);
        let opening = before.iter().rposition(|token| {
            if token.kind.closes() {
                depth += 1;
            } else if token.kind.opens() && depth > 0 {
                depth -= 1;
            } else if token.kind == TokenKind::OpenParen && token.role == Role::Postfix {
                return true;
            } else if token.kind.opens() {
                // The commas so far were those of an array or a record.
                argument = 0;
            } else if token.kind == TokenKind::Comma && depth == 0 {
                argument += 1;
            }
            token.kind.only_starts_statements() || token.role == Role::Block
        })?;
        let [.., name, Token { kind: TokenKind::OpenParen, .. }] = before[..=opening] else { return None };
        let description = self
            .describe(name.span)
            .filter(|_| self.meaning(name.span).is_none_or(|meaning| meaning.1 != name.span))?;
        let list = description.code.find('(')? + 1..description.code.rfind(')')?;
        let mut start = list.start;
        let parameters = description.code[list].split_terminator(", ").map(|parameter| {
            let range = start..start + parameter.len();
            start = range.end + ", ".len();
            range
        });
        Some(Signature { parameters: parameters.collect(), description, argument })
    }

    fn tokens_before(&self, offset: u32) -> &[Token] {
        let tokens = self.tokens();
        &tokens[..tokens.partition_point(|token| token.span.start < offset)]
    }

    /// Whether `offset` is inside a comment or a string.
    fn is_in_text(&self, offset: u32) -> bool {
        let comments = &self.modules[0].syntax.comments;
        let comment = comments[..comments.partition_point(|comment| comment.start < offset)].last();
        let in_comment = |comment: &Span| {
            offset < comment.end || (offset == comment.end && !self.sources().slice(*comment).starts_with("/*"))
        };
        let in_literal = |token: &Token| {
            if matches!(token.kind, TokenKind::String | TokenKind::Bytes | TokenKind::Character) {
                offset < token.span.end
            } else if matches!(token.kind, TokenKind::Invalid | TokenKind::Number) {
                offset <= token.span.end
            } else {
                false
            }
        };
        comment.is_some_and(in_comment) || self.tokens_before(offset).last().is_some_and(in_literal)
    }

    /// What can follow `owner.`.
    fn members(&self, owner: Token, dot: Span) -> Vec<Completion> {
        let next =
            self.tokens()[self.tokens_before(dot.end).len()..].iter().find(|token| token.kind != TokenKind::Newline);
        let follows =
            |name: &Span| name.file == dot.file && (name.start == dot.end || Some(*name) == next.map(|next| next.span));
        let checked = self.symbols.members.iter().find(|member| follows(&member.0)).map(|member| member.1);
        let text = self.sources().slice(owner.span);
        let is_import = |definition: &&Definition| {
            definition.owner == Owner::File(Self::FILE) && self.sources().slice(definition.name) == text
        };
        let module = self.symbols.definitions.iter().filter(is_import).find_map(|definition| {
            if let symbols::Kind::Module(file) = definition.kind { file.map(Owner::File) } else { None }
        });
        checked
            .or(module)
            .or(scalar_named(text).map(Owner::Scalar))
            .map_or_else(Vec::new, |owner| self.owned_by(owner).collect())
    }

    /// The record whose literal has a field's name at `offset`.
    fn record_literal_at(&self, before: &[Token], offset: u32) -> Option<Owner> {
        if !matches!(before.last()?.kind, TokenKind::OpenBrace | TokenKind::Comma | TokenKind::Newline) {
            return None;
        }
        let mut depth = 0;
        let opening = self.tokens_before(offset).iter().rposition(|token| {
            depth += i32::from(token.kind.closes()) - i32::from(token.kind.opens());
            depth < 0
        })?;
        let [.., name, Token { kind: TokenKind::OpenBrace, role: Role::Plain, .. }] = self.tokens()[..=opening] else {
            return None;
        };
        self.meaning(name.span)
            .filter(|meaning| meaning.0 == Kind::Record && meaning.1 != name.span)
            .map(|meaning| Owner::Record(meaning.1))
    }

    fn owned_by(&self, owner: Owner) -> impl Iterator<Item = Completion> {
        let supplied = match owner {
            Owner::File(file) => builtins::supplied_to(&self.modules[file.0 as usize]),
            Owner::Scalar(scalar) => builtins::members_of(scalar),
            Owner::Record(_) | Owner::Scope(_) => &[],
        };
        let defined =
            self.symbols.definitions.iter().filter(move |definition| definition.owner == owner && definition.exported);
        defined.map(|definition| self.completion(definition)).chain(supplied.iter().map(builtin))
    }

    /// The variables, items and builtins that can be named at `offset`.
    fn visible(&self, offset: u32) -> Vec<Completion> {
        let syntax = &self.modules[0].syntax;
        let bodies = syntax
            .functions
            .iter()
            .filter_map(|function| function.body.as_ref())
            .chain(syntax.tests.iter().map(|test| &test.body));
        let in_function = bodies.map(|body| body.span).any(|body| body.start < offset && offset <= body.end);
        let is_local = |definition: &&Definition| match definition.owner {
            // The program's own variables reach to the end of the file, but not into its functions.
            Owner::Scope(_) if in_function && self.is_top_level(definition.name) => false,
            Owner::Scope(scope) => scope.file == Self::FILE && scope.start <= offset && offset <= scope.end,
            Owner::File(_) | Owner::Record(_) | Owner::Scalar(_) => false,
        };
        let definitions = &self.symbols.definitions;
        let items = definitions.iter().filter(|definition| definition.owner == Owner::File(Self::FILE));
        let prelude = self.sources().files().find(|file| self.modules[file.0 as usize].is_prelude());
        let own = definitions.iter().rev().filter(is_local).chain(items).map(|definition| self.completion(definition));
        let prelude = prelude.into_iter().flat_map(|file| self.owned_by(Owner::File(file)));
        let all =
            own.chain(builtins::GLOBAL.iter().map(builtin)).chain(prelude.filter(|item| item.kind == Kind::Function));

        // Of the names in one namespace, the first hides the rest.
        let mut seen = HashSet::new();
        let namespace = |kind| if kind == Kind::Constant { Kind::Variable as u8 } else { kind as u8 };
        all.filter(|completion| seen.insert((completion.name.clone(), namespace(completion.kind)))).collect()
    }

    fn completion(&self, definition: &Definition) -> Completion {
        let name = self.sources().slice(definition.name).into();
        Completion { name, kind: definition.kind.into(), description: self.description(definition) }
    }
}

fn builtin(entry: &Entry) -> Completion {
    let kind = if matches!(entry.rule, Rule::Limit) { Kind::Constant } else { Kind::Function };
    Completion { name: entry.name().into(), kind, description: entry.into() }
}
