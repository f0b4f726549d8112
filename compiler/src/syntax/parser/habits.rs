//! Older spellings, and habits from other languages. Each is an error that shows the line as it should be, after which
//! the parser carries on as if that had been written.

use super::Parser;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{Expr, ExprKind, StatementKind};
use crate::syntax::token::{Kind, Operator};

impl Parser<'_> {
    /// Reports that `span` should be `replacement`. All the habits on one line make one error.
    pub(super) fn habit(&mut self, span: Span, replacement: &str, message: impl Into<String>) {
        self.habit_at(span, span, replacement, message);
    }

    fn habit_at(&mut self, caret: Span, replaced: Span, replacement: &str, message: impl Into<String>) {
        if self.lost {
            return;
        }
        match self.errors.last_mut() {
            Some(error) if self.habit_line == Some(self.line_start) && error.edits.len() < 16 => {
                error.edits.push((replaced, replacement.into()));
                error.edits.sort_by_key(|edit| edit.0);
            }
            _ => self.report(Diagnostic::error(caret, message).help("write it like this").edit(replaced, replacement)),
        }
        self.habit_line = Some(self.line_start);
    }

    /// Consumes the next token as if it were `word`.
    pub(super) fn respell(&mut self, word: &str, purpose: &str) {
        let before = self.previous;
        let span = self.bump();
        let space_if_touching = |gap: bool| if gap || !word.ends_with(char::is_alphabetic) { "" } else { " " };
        let lead = space_if_touching(before.end < span.start || before.start == before.end);
        let trail = space_if_touching(span.end < self.tokens[self.at].span.start || self.kind(0) == Kind::Newline);
        let message = format!("chuchu writes `{word}`, not `{}`, {purpose}", self.slice(span));
        self.habit(span, &format!("{lead}{word}{trail}"), message);
    }

    /// Skips `word` if it stands before a name.
    pub(super) fn drop_word(&mut self, word: &str, reason: &str) {
        if self.word(0) == word && self.kind(1) == Kind::Name {
            let span = self.bump();
            self.habit_at(span, span.to(self.peek().span.at_start()), "", format!("there is no `{word}`: {reason}"));
        }
    }

    /// Skips a `;`, and says whether more follows it on the line.
    pub(super) fn drop_semicolon(&mut self) -> bool {
        if self.kind(0) != Kind::Semicolon {
            return false;
        }
        let mut span = self.bump();
        while self.kind(0) == Kind::Semicolon {
            span = span.to(self.bump());
        }
        let more_follows = !matches!(self.kind(0), Kind::Newline | Kind::CloseBrace | Kind::End);
        if more_follows {
            let error = Diagnostic::error(span, "`;` does not separate statements");
            self.report(error.help("put each on a line of its own"));
        } else {
            self.habit(span, "", "chuchu has no `;` at the end of a line");
        }
        more_follows
    }

    /// Skips a newline before a `{`.
    pub(super) fn join_brace(&mut self) {
        if self.kind(0) == Kind::Newline && self.kind(1) == Kind::OpenBrace {
            let end = self.previous.at_end();
            self.bump();
            self.habit(end.to(self.peek().span), " {", "a block's `{` stays on the line that it belongs to");
        }
    }

    /// The `as` before a value.
    pub(super) fn expect_as(&mut self) {
        let starts_value = |kind| {
            use Kind::{Bang, Err, If, OpenBracket, OpenParen, Tilde};
            Kind::is_atom(kind)
                || matches!(kind, If | Err | Bang | Tilde | OpenParen | OpenBracket | Kind::Binary(Operator::Subtract))
        };
        if self.kind(0) == Kind::As {
            self.bump();
        } else if matches!(self.kind(0), Kind::Equals | Kind::Be)
            || self.kind(0) == Kind::Name && self.word(0) == "to" && starts_value(self.kind(1))
        {
            self.respell("as", "before a value")
        } else if starts_value(self.kind(0)) {
            self.habit_at(self.peek().span, self.previous.at_end(), " as", "`as` is missing before this value");
        } else {
            self.expected("`as`")
        }
        self.eat(Kind::Newline);
    }

    pub(super) fn field_colon(&mut self) {
        if matches!(self.kind(0), Kind::Equals | Kind::As) {
            let (name, sign) = (self.previous, self.bump());
            self.habit_at(sign, name.at_end().to(sign), ":", "a field's name is followed by `:`");
        } else {
            self.expect(Kind::Colon, "`:`");
        }
    }

    /// `let x = 1` or `let x: int`.
    pub(super) fn let_statement(&mut self) -> StatementKind {
        let word = self.bump();
        if self.word(0) == "mut" && self.kind(1) == Kind::Name {
            self.bump();
        }
        let replaced = self.since(word);
        let name = self.name("a name");
        let ty = self.annotation();
        let has_value = !matches!(self.kind(0), Kind::Newline | Kind::Semicolon | Kind::CloseBrace | Kind::End);
        let keyword = if has_value { "assign" } else { "declare" };
        let message = format!("chuchu writes `{keyword}`, not `{}`, to introduce a variable", self.slice(word));
        self.habit_at(word, replaced, keyword, message);
        self.implied_variables.insert(self.slice(name));
        if !has_value {
            return StatementKind::Declare(name, ty);
        }
        self.expect_as();
        StatementKind::Assign(name, ty, self.whole_value())
    }

    /// `set x to 1`, given the word `set`, or `x = 1` or `x += 1`. The place has been parsed.
    pub(super) fn bare_store(&mut self, set: Option<Span>, place: Expr) -> StatementKind {
        let new_name = if let ExprKind::Name(name) = place.kind
            && !matches!(self.kind(0), Kind::Update(_))
            && !self.was_introduced(name)
        {
            Some(name)
        } else {
            None
        };
        let (keyword, purpose) = match new_name {
            Some(_) => ("assign", "introduced"),
            None => ("reassign", "changed"),
        };
        let message = format!("a variable is {purpose} with `{keyword}`");
        match set {
            Some(word) => self.habit(word, keyword, format!("{message}, not `set`")),
            None => self.habit_at(self.peek().span, place.span.at_start(), &format!("{keyword} "), message),
        }
        let Some(name) = new_name else { return self.store(place) };
        self.implied_variables.insert(self.slice(name));
        self.expect_as();
        StatementKind::Assign(name, None, self.whole_value())
    }

    /// Whether a variable of this name seems to be introduced earlier. It only chooses between two corrections.
    fn was_introduced(&self, name: Span) -> bool {
        let text = self.slice(name);
        self.implied_variables.contains(text)
            || self.tokens[..self.at].windows(3).any(|three| {
                let introduces = matches!(three[0].kind, Kind::Assign | Kind::Declare)
                    || three[2].kind == Kind::Colon
                    || matches!(self.slice(three[0].span), "for" | "const");
                introduces && three[1].kind == Kind::Name && self.slice(three[1].span) == text
            })
    }

    /// The operator that the next token would be in another language, if it stands between two operands.
    pub(super) fn foreign_operator(&self) -> Option<(Operator, &'static str)> {
        match self.word(0) {
            "and" => Some((Operator::And, "&&")),
            "or" => Some((Operator::Or, "||")),
            _ => None,
        }
    }

    /// Adds to an error at the next token what its writer is likely to have meant.
    pub(super) fn with_foreign_hint(&self, error: Diagnostic) -> Diagnostic {
        let (span, next) = (self.peek().span, self.tokens[self.index(1)].span);
        let previous = self.slice(self.previous);
        match (self.kind(0), self.kind(1)) {
            (Kind::As, Kind::Name) => {
                error.help(format!("a conversion is written as a call: `{}(x)`", self.slice(next)))
            }
            (Kind::Colon, Kind::Colon) if self.kind(2) == super::types::LESS => {
                error.help("`<` follows the name directly").edit(span.to(next), "")
            }
            (Kind::Colon, Kind::Colon) => {
                error.help("an item of a module or an enum is named with `.`").edit(span.to(next), ".")
            }
            (Kind::Character, _) if previous == "b" => {
                error.help("a character is already a number, of the type that is wanted").edit(self.previous, "")
            }
            (Kind::Name, _) if previous == "let" => error.help("look inside a value with `match`"),
            (Kind::Dot, Kind::Number) => error.help("a number starts with a digit").edit(span, "0."),
            (Kind::Equals, _) if previous == ".." => error.help("a range stops before its end: write `a..b + 1`"),
            (Kind::Equals, _) => error.help("compare with `==`, and change a variable with `reassign`"),
            (Kind::Bang, Kind::OpenParen | Kind::OpenBracket) => {
                error.help("there are no macros: print with `show`, test with `assert`, and write arrays as `[a, b]`")
            }
            (Kind::Binary(Operator::BitAnd), _) => error.help(
                "there are no references: nothing is copied needlessly, and `inout` lets a function change a value",
            ),
            (Kind::Binary(Operator::Multiply), _) if previous == "*" => error.help("a power is `pow` in `std.math`"),
            (Kind::Binary(Operator::Add), _) if previous == "+" => error.help("count with `reassign n += 1`"),
            (Kind::Binary(_), _) if self.at_line_start() => {
                error.help("to continue an expression, put the operator at the end of the line before")
            }
            (Kind::DotDot, _) => error.help("a range stands only in a `for` or a slice"),
            _ => error,
        }
    }
}
