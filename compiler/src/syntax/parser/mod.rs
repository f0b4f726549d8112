//! The parser's state, and how it steps through tokens.
//!
//! After an error the parser is *lost*: it reports nothing more and consumes nothing, and each rule returns what it has,
//! until a statement or a block finds its feet again in `recovery`.

mod choice;
mod expression;
mod generics;
mod habits;
mod item;
mod recovery;
mod statement;
mod types;

use std::collections::HashSet;

use super::ast::File;
use super::lexer::Lexed;
use super::token::{Kind, Role, Token};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::source::Span;

/// The tree and all its errors, the lexer's included.
pub(crate) fn parse(text: &str, lexed: Lexed) -> (File, Vec<Diagnostic>) {
    parse_again(text, lexed, HashSet::new())
}

/// As [`parse`], given the names in those of [`File::guesses`] that have turned out wrong.
pub(crate) fn parse_again(text: &str, lexed: Lexed, wrong_guesses: HashSet<Span>) -> (File, Vec<Diagnostic>) {
    let Lexed { tokens, comments, errors, abandoned } = lexed;
    let count = |kind| tokens.iter().filter(|token| token.kind == kind).count() as isize;
    let mut parser = Parser {
        text,
        unclosed_braces: count(Kind::OpenBrace) - count(Kind::CloseBrace),
        previous: tokens[0].span.at_start(),
        generic_items: generics::declared(text, &tokens),
        wrong_guesses,
        tallest: 0,
        in_range: false,
        tokens,
        at: 0,
        line_start: 0,
        newlines: Newlines::Count,
        records: Records::Allowed,
        nesting: 0,
        arms: 0,
        lost: false,
        habit_line: None,
        implied_variables: HashSet::new(),
        errors,
        file: File { comments, abandoned, ..File::default() },
    };
    if !abandoned {
        parser.items();
    }
    (File { tokens: parser.tokens, has_errors: !parser.errors.is_empty(), ..parser.file }, parser.errors)
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    at: usize,
    /// The last token consumed that is no newline.
    previous: Span,
    /// The first token of the current line.
    line_start: usize,
    newlines: Newlines,
    records: Records,
    nesting: usize,
    /// The `else if` arms passed on the way to the current statement.
    arms: usize,
    /// The greatest height of an expression so far in the innermost branch, with the arms that lead to it.
    tallest: u32,
    /// Whether this is the end of a `for`'s range, which `step` may follow.
    in_range: bool,
    generic_items: HashSet<&'a str>,
    wrong_guesses: HashSet<Span>,
    lost: bool,
    /// How many more `{` than `}` the file has that no error has yet explained.
    unclosed_braces: isize,
    /// The line on which the last error is a habit, which later habits on that line join.
    habit_line: Option<usize>,
    /// The variables that a habit such as `x = 1` introduced.
    implied_variables: HashSet<&'a str>,
    errors: Vec<Diagnostic>,
    file: File,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Newlines {
    Count,
    Ignored,
}

/// Whether `Name {` starts a record literal. In a condition, the brace opens the block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Records {
    Allowed,
    Forbidden,
}

impl<'a> Parser<'a> {
    /// The index of the token `ahead` places after the next.
    fn index(&self, ahead: usize) -> usize {
        let last = self.tokens.len() - 1;
        let skip =
            |at: usize| at + usize::from(self.newlines == Newlines::Ignored && self.tokens[at].kind == Kind::Newline);
        (0..ahead).fold(skip(self.at), |at, _| skip((at + 1).min(last)))
    }

    fn peek(&self) -> Token {
        self.tokens[self.index(0)]
    }

    /// The kind of a coming token. While the parser is lost, nothing comes.
    fn kind(&self, ahead: usize) -> Kind {
        if self.lost { Kind::End } else { self.tokens[self.index(ahead)].kind }
    }

    /// The text of a coming token if it is a name, and otherwise nothing.
    fn word(&self, ahead: usize) -> &'a str {
        if self.kind(ahead) == Kind::Name { self.slice(self.tokens[self.index(ahead)].span) } else { "" }
    }

    /// The word that starts this statement, unless it is being called or is a module's name.
    fn statement_word(&self) -> &'a str {
        if matches!(self.kind(1), Kind::OpenParen | Kind::Dot) { "" } else { self.word(0) }
    }

    fn slice(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    fn bump(&mut self) -> Span {
        let index = self.index(0);
        let token = self.tokens[index];
        if index > self.at {
            self.line_start = index;
        }
        self.at = (index + 1).min(self.tokens.len() - 1);
        if token.kind == Kind::Newline {
            self.line_start = self.at;
        } else if token.kind != Kind::End {
            self.previous = token.span;
        }
        token.span
    }

    fn bump_as(&mut self, role: Role) -> Span {
        let index = self.index(0);
        self.tokens[index].role = role;
        self.bump()
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.kind(0) == kind;
        if found {
            self.bump();
        }
        found
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let found = self.word(0) == word;
        if found {
            self.bump();
        }
        found
    }

    fn expect(&mut self, kind: Kind, what: &str) {
        if !self.eat(kind) {
            self.expected(what);
        }
    }

    /// A name, or an empty span after an error.
    fn name(&mut self, what: &str) -> Span {
        if self.kind(0) == Kind::Name {
            return self.bump();
        }
        let span = self.peek().span;
        if self.kind(0).is_reserved() && self.index(0) == self.at && !self.at_line_start() && self.kind(1) != Kind::Name
        {
            let error = Diagnostic::error(span, format!("`{}` is a reserved word", self.slice(span)));
            self.fail(error.label(format!("expected {what}")).help("choose another name"));
        }
        self.expected(what);
        self.previous.at_end()
    }

    /// From `start` to the last token consumed.
    fn since(&self, start: Span) -> Span {
        start.to(self.previous)
    }

    fn at_line_start(&self) -> bool {
        self.at == self.line_start
    }

    /// Parses something that may contain itself, under its own rules for newlines and record literals.
    fn nested<T>(&mut self, newlines: Newlines, records: Records, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.nesting += 1;
        if self.nesting > limits::NESTING {
            let message = format!("this is nested deeper than the limit of {} levels", limits::NESTING);
            self.abandon(
                Diagnostic::error(self.previous, message).help("move the inner part to a function or a variable"),
            );
        }
        let outer = (self.newlines, self.records);
        (self.newlines, self.records) = (newlines, records);
        let parsed = parse(self);
        (self.newlines, self.records) = outer;
        self.nesting -= 1;
        parsed
    }

    /// Parses what stands between the next token, a `(` or `[`, and its partner.
    fn bracketed<T>(&mut self, role: Role, parse: impl FnOnce(&mut Self) -> T) -> T {
        let closing = if self.kind(0) == Kind::OpenParen { Kind::CloseParen } else { Kind::CloseBracket };
        let opening = self.bump_as(role);
        self.nested(Newlines::Ignored, Records::Allowed, |parser| {
            let parsed = parse(parser);
            parser.close(opening, closing);
            parsed
        })
    }

    /// The items of a list in brackets, with commas between them and perhaps after the last.
    fn list<T>(&mut self, mut items: Vec<T>, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        while items.is_empty() || self.eat(Kind::Comma) {
            if self.kind(0).closes() || self.kind(0) == Kind::End {
                break;
            }
            items.push(item(self));
        }
        if self.kind(0).is_atom() && !self.at_next_statement() {
            let error = self.expectation("`,`").help("put a comma between the two");
            self.fail(error.edit(self.previous.at_end(), ","));
        }
        // Most lists are short, and the room to spare would be a large part of the tree.
        items.shrink_to_fit();
        items
    }

    /// `NAME: VALUE` pairs in braces, with newlines or commas between them.
    fn fields<T>(&mut self, mut value: impl FnMut(&mut Self) -> T) -> Vec<(Span, T)> {
        self.braced_list(|parser| {
            parser.drop_word("pub", "the fields of an exported record are all visible");
            let name = parser.name("the name of a field");
            parser.field_colon();
            (name, value(parser))
        })
    }

    /// Items in braces, with newlines or commas between them.
    fn braced_list<T>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let opening = self.bump();
        self.nested(Newlines::Count, Records::Allowed, |parser| {
            let mut items = Vec::new();
            parser.eat(Kind::Newline);
            while !parser.kind(0).closes() && parser.kind(0) != Kind::End && !parser.at_next_statement() {
                items.push(item(parser));
                parser.drop_semicolon();
                if !(parser.eat(Kind::Comma) | parser.eat(Kind::Newline)) && parser.kind(0) != Kind::CloseBrace {
                    parser.expected("`,`, a new line or `}`");
                }
            }
            parser.close(opening, Kind::CloseBrace);
            items
        })
    }
}
