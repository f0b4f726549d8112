//! Statements and blocks.

use super::recovery::Start;
use super::{Newlines, Parser, Records};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::{Block, Expr, ExprKind, Sequence, Statement, StatementKind};
use crate::syntax::token::{Kind, Role, sign};

impl Parser<'_> {
    /// The block that ends the header at `start`.
    pub(super) fn block(&mut self, start: Start) -> Block {
        self.join_brace();
        if self.kind(0) != Kind::OpenBrace {
            self.expected("`{`");
            if !self.resume_at_block(start) {
                // A `}` to spare means that only the `{` was forgotten.
                if self.unclosed_braces >= 0 || self.lost {
                    let span = self.previous.at_end();
                    return Block { statements: vec![Statement { kind: StatementKind::Error(None), span }], span };
                }
                self.unclosed_braces += 1;
            }
        }
        if self.kind(0) == Kind::OpenBrace {
            self.bump_as(Role::Block);
        }
        let opening = self.previous;
        self.nested(Newlines::Count, Records::Allowed, |parser| {
            parser.eat(Kind::Newline);
            let (first, mut statements) = (parser.at, Vec::new());
            while parser.kind(0) != Kind::End && !parser.block_lacks_its_end(start, first) {
                if parser.eat(Kind::CloseBrace) {
                    statements.shrink_to_fit();
                    return Block { statements, span: parser.since(opening) };
                }
                statements.extend(parser.line());
                parser.eat(Kind::Newline);
            }
            parser.unclosed_braces -= 1;
            let error = Diagnostic::error(opening, "this `{` is never closed");
            parser.report(error.related(parser.previous.at_end(), "its `}` seems to belong after this"));
            statements.push(Statement { kind: StatementKind::Error(None), span: parser.previous.at_end() });
            Block { statements, span: opening.to(parser.peek().span.at_start()) }
        })
    }

    /// A statement, or an item, which goes to the file.
    pub(super) fn line(&mut self) -> Option<Statement> {
        let start = self.start();
        let statement =
            (!self.item(start)).then(|| Statement { kind: self.statement(start), span: self.since(start.span) });
        self.finish(start);
        statement
    }

    fn statement(&mut self, start: Start) -> StatementKind {
        match self.kind(0) {
            Kind::Assign => {
                self.bump();
                self.drop_word_before_name();
                let (name, ty) = (self.name("a name"), self.annotation());
                if matches!(self.kind(0), Kind::Dot | Kind::Update(_)) || self.touches_bracket() {
                    let error = Diagnostic::error(start.span, "`assign` only introduces a new name");
                    self.fail(error.help("change a value with `reassign`").edit(start.span, "reassign"));
                    return StatementKind::Error(None);
                }
                self.expect_as();
                StatementKind::Assign(name, ty, self.whole_value())
            }
            Kind::Declare => {
                self.bump();
                let (name, ty) = (self.name("a name"), self.annotation());
                if self.kind(0) != Kind::As {
                    return StatementKind::Declare(name, ty);
                }
                self.habit(start.span, "assign", "a name with a value is introduced with `assign`");
                self.expect_as();
                StatementKind::Assign(name, ty, self.whole_value())
            }
            Kind::Reassign => {
                self.bump();
                let place = self.place();
                self.store(place)
            }
            Kind::Show => {
                self.bump();
                StatementKind::Show(self.whole_value())
            }
            Kind::Return => {
                self.bump();
                let is_bare = matches!(self.kind(0), Kind::Newline | Kind::CloseBrace | Kind::Semicolon | Kind::End);
                StatementKind::Return((!is_bare).then(|| self.whole_value()))
            }
            Kind::If => self.if_statement(start),
            Kind::While => {
                self.bump();
                StatementKind::While(self.condition(), self.block(start))
            }
            Kind::Else => {
                self.fail(Diagnostic::error(start.span, "this `else` has no `if`"));
                StatementKind::Error(None)
            }
            Kind::Name if self.at_match() => StatementKind::Match(self.choice(Self::block)),
            sign!() | Kind::Name | Kind::Number | Kind::Character | Kind::String | Kind::Bytes => {
                self.word_statement(start)
            }
            Kind::Newline | Kind::Invalid | Kind::End | Kind::As | Kind::Be | Kind::Err => self.word_statement(start),
            Kind::Export | Kind::False | Kind::Function | Kind::Module | Kind::Record => self.word_statement(start),
            Kind::True | Kind::Use | Kind::OpenParen | Kind::CloseParen => self.word_statement(start),
            Kind::OpenBracket | Kind::CloseBracket | Kind::OpenBrace | Kind::CloseBrace => self.word_statement(start),
        }
    }

    /// A statement that starts with no reserved word.
    fn word_statement(&mut self, start: Start) -> StatementKind {
        match (self.statement_word(), self.kind(1)) {
            (_, Kind::Equals | Kind::Update(_)) => self.expression_statement(),
            ("for", _) => self.for_statement(start, StatementKind::For),
            ("parallel", Kind::Name) if self.word(1) == "for" => {
                self.bump();
                self.file.has_parallel_loops = true;
                self.for_statement(start, StatementKind::ParallelFor)
            }
            (word @ ("break" | "continue"), _) => {
                self.bump();
                if word == "break" { StatementKind::Break } else { StatementKind::Continue }
            }
            ("free", _) => {
                self.bump();
                StatementKind::Free(self.name("the name of a variable"))
            }
            ("const", _) => {
                self.bump();
                self.habit(start.span, "assign", "a `const` stands only at the top level of a file");
                let (name, ty) = (self.name("a name"), self.annotation());
                self.expect_as();
                StatementKind::Assign(name, ty, self.whole_value())
            }
            ("let" | "var", Kind::Name) => self.let_statement(),
            ("set", Kind::Name) => {
                let (word, place) = (self.bump(), self.place());
                self.bare_store(Some(word), place)
            }
            ("loop", Kind::OpenBrace) => {
                self.respell("while true", "for a loop with no condition");
                StatementKind::While(Expr::new(ExprKind::Bool(true), start.span), self.block(start))
            }
            _ => self.expression_statement(),
        }
    }

    fn expression_statement(&mut self) -> StatementKind {
        let starts_value = self.kind(0).is_atom()
            || matches!(self.kind(0), Kind::Err | Kind::OpenParen | Kind::OpenBracket | Kind::Bang);
        if !starts_value {
            self.expected("a statement");
            return StatementKind::Error(None);
        }
        let value = self.expression();
        match (&value.kind, self.kind(0)) {
            (ExprKind::Call(..) | ExprKind::Try(_), _) if !self.lost => return StatementKind::Call(value),
            (
                ExprKind::Name(_)
                | ExprKind::Field(..)
                | ExprKind::Index(..)
                | ExprKind::Slice(..)
                | ExprKind::Cells(..),
                Kind::Equals | Kind::Update(_),
            ) => {
                return self.bare_store(None, value);
            }
            (_, Kind::Newline | Kind::CloseBrace | Kind::Semicolon | Kind::End) => {
                let is_last = self.kind(usize::from(self.kind(0) == Kind::Newline)) == Kind::CloseBrace;
                let (help, word) =
                    if is_last { ("to return it, say so", "return ") } else { ("to print it, use `show`", "show ") };
                let error = Diagnostic::error(value.span, "a value on its own is not a statement");
                self.fail(error.help(help).edit(value.span.at_start(), word));
            }
            (ExprKind::Name(name), Kind::Name | Kind::Number | Kind::String | Kind::OpenBrace) => {
                self.fail(unknown_statement(self.slice(*name), *name));
            }
            _ => self.expected("`(`"),
        }
        StatementKind::Error(Some(value))
    }

    fn drop_word_before_name(&mut self) {
        if self.word(1) != "to" {
            self.drop_word("mut", "any variable can be changed");
        }
    }

    fn touches_bracket(&self) -> bool {
        self.kind(0) == Kind::OpenBracket && self.peek().span.start == self.previous.end
    }

    fn place(&mut self) -> Expr {
        if self.kind(0) != Kind::Name {
            self.name("the name of a variable");
        }
        self.postfix()
    }

    /// The rest of a `reassign`.
    pub(super) fn store(&mut self, place: Expr) -> StatementKind {
        if let Kind::Update(operator) = self.kind(0) {
            let sign = self.bump();
            self.eat(Kind::Newline);
            return StatementKind::Update(place, operator, sign, self.whole_value());
        }
        self.expect_as();
        StatementKind::Reassign(place, self.whole_value())
    }

    fn if_statement(&mut self, mut start: Start) -> StatementKind {
        let (mut arms, outer_arms) = (Vec::with_capacity(1), self.arms);
        self.bump();
        let otherwise = loop {
            arms.push((self.condition(), self.block(start)));
            start = self.start();
            if matches!(self.word(0), "elif" | "elsif" | "elseif") {
                self.respell("else if", "for another condition");
            } else if !self.eat_else() {
                break None;
            } else {
                start = self.start();
                if !self.eat(Kind::If) {
                    break Some(self.block(start));
                }
            }
            self.pass_arm("`else if` arms");
        };
        self.arms = outer_arms;
        StatementKind::If(arms, otherwise)
    }

    /// Later stages nest each arm in the one before.
    pub(super) fn pass_arm(&mut self, plural: &str) {
        self.arms += 1;
        self.tallest = self.tallest.max(self.arms as u32);
        if self.arms > limits::CHAIN {
            let message = format!("this chain has more than the limit of {} {plural}", limits::CHAIN);
            self.abandon(Diagnostic::error(self.previous, message).help("look the answer up in an array"));
        }
    }

    fn for_statement(&mut self, start: Start, make: fn(Span, Box<Sequence>, Block) -> StatementKind) -> StatementKind {
        self.bump();
        let name = self.name("a name for the loop variable");
        if !self.eat_word("in") {
            self.expected("`in`");
        }
        let from = self.condition();
        let sequence = if self.eat(Kind::DotDot) {
            self.in_range = true;
            let to = self.condition();
            self.in_range = false;
            Sequence::Range { from, to, step: self.eat_word("step").then(|| self.condition()) }
        } else {
            Sequence::Array(from)
        };
        let sequence = match sequence {
            Sequence::Range { to: last, .. } | Sequence::Array(last) if self.lost => {
                Sequence::Array(Expr::new(ExprKind::Error(Some(Box::new(last))), name))
            }
            whole @ (Sequence::Range { .. } | Sequence::Array(_)) => whole,
        };
        make(name, Box::new(sequence), self.block(start))
    }
}

/// The error for a line that starts with `word` and goes on as no statement does.
fn unknown_statement(word: &str, span: Span) -> Diagnostic {
    let error = Diagnostic::error(span, format!("no statement starts with `{word}`"));
    let words = [
        "assign", "reassign", "declare", "show", "if", "while", "for", "return", "function", "record", "const",
        "export", "match", "enum",
    ];
    let meant = match word {
        "print" | "println" | "echo" | "puts" => Some("show"),
        _ => crate::diagnostic::closest(word, words),
    };
    match (meant, word) {
        (Some(meant), _) => error.help(format!("did you mean `{meant}`?")).edit(span, meant),
        (_, "switch") => error.help("choose with `match`").edit(span, "match"),
        (_, "parallel") => error.help("only a `for` can be parallel"),
        _ => {
            error.help("a variable is introduced with `assign NAME as VALUE`, and a function is called as `NAME(...)`")
        }
    }
}
