//! Reporting a syntax error, and finding the place to carry on from, so that one mistake gives one error.

use super::Parser;
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::source::Span;
use crate::syntax::token::Kind;

/// Where a statement or an item starts.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub span: Span,
    token: usize,
    line: usize,
}

impl Parser<'_> {
    pub(super) fn start(&self) -> Start {
        Start { span: self.peek().span, token: self.index(0), line: self.line_start }
    }

    /// Reports an error after which the parser still knows where it is.
    pub(super) fn report(&mut self, error: Diagnostic) {
        if !self.lost {
            self.errors.push(error);
            self.habit_line = None;
        }
        if self.errors.len() > limits::DIAGNOSTICS {
            (self.lost, self.file.abandoned) = (true, true);
        }
    }

    /// Reports an error after which the parser is lost.
    pub(super) fn fail(&mut self, error: Diagnostic) {
        self.report(error);
        self.lost = true;
    }

    /// Reports that a limit is passed, and parses no more.
    pub(super) fn abandon(&mut self, error: Diagnostic) {
        self.fail(error);
        self.file.abandoned = true;
    }

    pub(super) fn expected(&mut self, what: &str) {
        self.lost |= self.kind(0) == Kind::Invalid;
        if !self.lost {
            self.fail(self.expectation(what));
        }
    }

    pub(super) fn expectation(&self, what: &str) -> Diagnostic {
        let token = self.peek();
        let (span, found) = if token.kind == Kind::End {
            (self.previous.at_end(), "the end of the file".into())
        } else if token.kind == Kind::Newline || self.at_next_statement() {
            (self.previous.at_end(), "the end of the line".into())
        } else if token.kind == Kind::String {
            (token.span, "a string".into())
        } else {
            (token.span, format!("`{}`", self.slice(token.span)))
        };
        let error =
            Diagnostic::error(span, format!("expected {what}, found {found}")).label(format!("expected {what}"));
        self.with_foreign_hint(error)
    }

    /// Whether the next token opens a line and can only be the start of a statement.
    pub(super) fn at_next_statement(&self) -> bool {
        let index = self.index(0);
        let token = self.tokens[index];
        index > 0
            && self.tokens[index - 1].kind == Kind::Newline
            && token.kind.only_starts_statements()
            && self.kind(1) != Kind::Colon
    }

    /// Consumes the partner of the bracket `opening`.
    pub(super) fn close(&mut self, opening: Span, closing: Kind) {
        if self.eat(closing) || self.lost {
            return;
        }
        let sign = if closing == Kind::CloseParen {
            ")"
        } else if closing == Kind::CloseBracket {
            "]"
        } else {
            "}"
        };
        let on_later_line = self.tokens[self.index(0) - 1].kind == Kind::Newline;
        if on_later_line || matches!(self.kind(0), Kind::End | Kind::OpenBrace | Kind::Semicolon) {
            let error = Diagnostic::error(opening, format!("this `{}` is never closed", self.slice(opening)));
            self.fail(error.help(format!("close it with `{sign}`")).edit(self.previous.at_end(), sign));
        } else if self.kind(0) != Kind::Invalid {
            self.fail(self.expectation(&format!("`{sign}`")).related(opening, "to close this"));
        }
        self.lost = true;
    }

    /// Ends a statement or an item, and skips whatever is left of it after an error.
    pub(super) fn finish(&mut self, start: Start) {
        let separated = self.drop_semicolon();
        // A block that was never closed has already consumed the newline.
        if !separated && !self.at_line_start() && !matches!(self.kind(0), Kind::Newline | Kind::CloseBrace | Kind::End)
        {
            self.expected("the end of the line");
        }
        if self.lost {
            let end = self.end_of_statement(start);
            self.resume(start, end);
        }
    }

    /// Skips to the `{` that ends the damaged header at `start`, and says whether there is one.
    pub(super) fn resume_at_block(&mut self, start: Start) -> bool {
        let end = self.end_of_statement(start);
        let tokens = &self.tokens[..end];
        let opens_block = |&at: &usize| {
            let after = |ahead: usize| tokens.get(at + ahead).map(|token| token.kind);
            tokens[at].kind == Kind::OpenBrace && (after(1), after(2)) != (Some(Kind::Name), Some(Kind::Colon))
        };
        let brace = (self.after_previous(start)..end).find(opens_block);
        self.resume(start, brace.unwrap_or(end));
        brace.is_some() && !self.lost
    }

    /// Whether the block of the statement at `start` must have ended here, going by the indentation. Indentation only
    /// counts in a file that is known to lack a `}`.
    pub(super) fn block_lacks_its_end(&self, start: Start, first: usize) -> bool {
        if self.unclosed_braces <= 0 || !self.at_line_start() {
            return false;
        }
        let (own, here) = (self.indent(start.line), self.indent(self.at));
        if self.kind(0) == Kind::CloseBrace {
            return here < own;
        }
        let is_indented = self.tokens[first - 1].kind != Kind::Newline || self.indent(first) > own;
        here <= own && (is_indented || matches!(self.kind(0), Kind::Function | Kind::Record | Kind::Export))
    }

    /// The first token that the statement at `start` has not used, apart from newlines.
    fn after_previous(&self, start: Start) -> usize {
        let skipped_newline = self.at > start.token && self.tokens[self.at - 1].kind == Kind::Newline;
        self.at - usize::from(skipped_newline)
    }

    /// The token after the damaged statement at `start`. Brackets hold it together only as far as it is indented.
    fn end_of_statement(&self, start: Start) -> usize {
        if self.file.abandoned {
            return self.tokens.len() - 1;
        }
        let (from, indent) = (self.after_previous(start), self.indent(start.line));
        let (mut brackets, mut braces) = (0_usize, 0_usize);
        for (at, token) in self.tokens.iter().enumerate().skip(start.token) {
            if matches!(token.kind, Kind::OpenParen | Kind::OpenBracket) {
                brackets += 1;
            } else if matches!(token.kind, Kind::CloseParen | Kind::CloseBracket) {
                brackets = brackets.saturating_sub(1);
            } else if token.kind == Kind::OpenBrace {
                braces += 1;
            } else if token.kind == Kind::CloseBrace && braces == 0 && at >= from && at > start.token {
                return at;
            } else if token.kind == Kind::CloseBrace {
                braces = braces.saturating_sub(1);
            } else if token.kind == Kind::Newline && at >= from {
                let (before, next, next_indent) =
                    (self.tokens[at - 1].kind, self.tokens[at + 1].kind, self.indent(at + 1));
                let is_open = brackets > 0 || matches!(before, Kind::Binary(_) | Kind::As);
                let continues = match (braces, is_open) {
                    (0, false) => next == Kind::Else,
                    (0, true) if next.only_starts_statements() => false,
                    _ => next_indent > indent || (next_indent == indent && next.closes()),
                };
                if !continues {
                    return at;
                }
            }
        }
        self.tokens.len() - 1
    }

    fn resume(&mut self, start: Start, at: usize) {
        if self.file.abandoned {
            return;
        }
        let skipped = &self.tokens[start.token..at];
        let last = skipped.iter().rfind(|token| token.kind != Kind::Newline);
        self.previous = last.map_or(self.previous, |last| last.span);
        let newline = skipped.iter().rposition(|token| token.kind == Kind::Newline);
        self.line_start = newline.map_or(start.line, |newline| start.token + newline + 1);
        self.file.damaged.retain(|inner| inner.start < start.span.start);
        self.file.damaged.push(self.since(start.span));
        (self.at, self.lost) = (at, false);
    }

    /// The width of the white space before the first token of a line, up to more than any real nesting needs.
    fn indent(&self, token: usize) -> usize {
        let before =
            self.text.as_bytes()[..self.tokens[token].span.start as usize].iter().rev().take(8 * limits::NESTING);
        before
            .map_while(|&byte| [(b' ', 1), (b'\t', 4)].iter().find(|blank| blank.0 == byte).map(|blank| blank.1))
            .sum()
    }
}
