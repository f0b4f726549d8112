//! What stands between `<` and `>`, and telling that from comparisons.

use std::collections::HashSet;

use super::types::LESS;
use super::{Parser, Records};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::syntax::ast::{ExprKind, Generic, Path, Type, TypeKind};
use crate::syntax::lexer::punctuation;
use crate::syntax::token::{Kind, Operator, Role, Token};

/// The names of a file's generic functions, records and enums.
pub(super) fn declared<'a>(text: &'a str, tokens: &[Token]) -> HashSet<&'a str> {
    let declares = |word: &Token| matches!(&text[word.span.range()], "function" | "record" | "enum");
    let headings = tokens.windows(3).filter(|three| three[2].kind == LESS && declares(&three[0]));
    headings.map(|three| &text[three[1].span.range()]).collect()
}

impl Parser<'_> {
    /// An optional `<T, const N: 1 | 3>`.
    pub(super) fn generic_parameters(&mut self) -> Vec<Generic> {
        self.angled_list(|parser| {
            let is_constant = parser.kind(1) == Kind::Name && parser.eat_word("const");
            let (name, mut choices) = (parser.name("the name of a type or a constant"), Vec::new());
            if is_constant && parser.kind(0) == Kind::Colon && matches!(parser.word(1), "usize" | "int") {
                let ty = parser.bump().to(parser.bump());
                parser.habit(ty, "", "a generic constant is an integer, and has no type");
            }
            let mut separator = Kind::Colon;
            while parser.eat(separator) {
                choices.push(parser.generic_argument());
                separator = Kind::Binary(Operator::BitOr);
            }
            if parser.kind(0) == Kind::Binary(Operator::Add) {
                let error = Diagnostic::error(parser.peek().span, "there are no traits");
                parser.fail(error.help("write only the name, or list the types that it may be, as in `T: u8 | f32`"));
            }
            Generic { name, is_constant, choices }
        })
    }

    /// An optional `<u8, 3>`.
    pub(super) fn generic_arguments(&mut self) -> Vec<Type> {
        self.angled_list(Self::generic_argument)
    }

    fn generic_argument(&mut self) -> Type {
        if !matches!(self.kind(0), Kind::Number | Kind::Character) {
            return self.ty();
        }
        let number = self.unary();
        let kind = if let ExprKind::Integer(value) = number.kind {
            TypeKind::Number(value)
        } else {
            self.report(Diagnostic::error(number.span, "a generic constant is an integer"));
            TypeKind::Error
        };
        Type { kind, span: number.span }
    }

    fn angled_list<T>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        if self.kind(0) != LESS {
            return Vec::new();
        }
        self.angled(|parser| {
            let mut items = vec![item(parser)];
            while parser.eat(Kind::Comma) {
                items.push(item(parser));
            }
            items
        })
    }

    /// Parses what stands between the next token, a `<`, and its `>`.
    pub(super) fn angled<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.bump_as(Role::Angle);
        let parsed = self.nested(self.newlines, Records::Forbidden, parse);
        let token = self.peek();
        match self.slice(token.span).strip_prefix('>').filter(|_| !self.lost).map(|rest| punctuation(rest.as_bytes())) {
            Some(None) => drop(self.bump_as(Role::Angle)),
            // Of `>>`, only the first half closes this list.
            Some(Some((rest, _))) => {
                let index = self.index(0);
                self.previous = crate::source::Span { end: token.span.start + 1, ..token.span };
                (self.tokens[index].kind, self.tokens[index].span.start) = (rest, token.span.start + 1);
            }
            None => self.expected("`>`"),
        }
        parsed
    }

    /// Whether `path`, which ends before the token `ahead`, has generic arguments and then a `(`, a `{` or a `.`.
    ///
    /// As comparisons, `a < b > (c)` would have no type. But `f(a < b, c > (d))` has, so there `a` must be generic.
    pub(super) fn opens_generics(&mut self, path: Path, ahead: usize) -> bool {
        if self.kind(ahead) != LESS {
            return false;
        }
        let (mut angles, mut brackets, mut has_comma) = (0, 0, false);
        let tokens = &self.tokens[self.index(ahead)..];
        let end = tokens.iter().take(limits::NESTING).position(|token| {
            match self.slice(token.span) {
                "<" => angles += 1,
                ">" => angles -= 1,
                ">>" => angles -= 2,
                "[" => brackets += 1,
                "]" => brackets -= 1,
                "," => has_comma = true,
                _ if matches!(token.kind, Kind::Name | Kind::Number | Kind::Character | Kind::Dot) => {}
                _ => angles = -1,
            }
            angles <= 0 || brackets < 0
        });
        let Some(next) = end.filter(|_| (angles, brackets) == (0, 0)).map(|end| tokens[end + 1].kind) else {
            return false;
        };
        if next != Kind::OpenParen || !has_comma {
            return matches!(next, Kind::OpenParen | Kind::OpenBrace | Kind::Dot);
        }
        let Some(module) = path.qualifier else { return self.generic_items.contains(self.slice(path.name)) };
        let mut imports = self.file.imports.iter().filter_map(|import| import.path.last());
        let is_guess = tokens[0].span.start == path.name.end
            && imports.any(|&name| self.slice(name) == self.slice(module))
            && !self.wrong_guesses.contains(&path.name);
        self.file.guesses.extend(is_guess.then_some(path));
        is_guess
    }
}
