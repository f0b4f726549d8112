//! From text to tokens. Literals are only delimited here: `literal` gives them their values.

use std::collections::HashSet;

use super::token::{KEYWORDS, Kind, Operator, Role, Token};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::model::Comparison;
use crate::source::{BYTE_ORDER_MARK, FileId, Span};

/// A file's tokens, which end with [`Kind::End`].
pub(crate) struct Lexed {
    pub tokens: Vec<Token>,
    /// In order, and a `#!` line is one.
    pub comments: Vec<Span>,
    pub errors: Vec<Diagnostic>,
    /// Whether the tokens stop short of the text's end.
    pub abandoned: bool,
}

pub(crate) fn lex(file: FileId, text: &str) -> Lexed {
    let out = Lexed {
        tokens: Vec::with_capacity(text.len() / 2),
        comments: Vec::new(),
        errors: Vec::new(),
        abandoned: false,
    };
    let mut lexer = Lexer { file, text, at: 0, foreign_names: HashSet::new(), out };
    if text.starts_with(BYTE_ORDER_MARK) {
        lexer.at = BYTE_ORDER_MARK.len();
    }
    if lexer.rest().starts_with("#!") {
        lexer.line_comment();
    }
    while lexer.at < text.len() && !lexer.out.abandoned {
        lexer.token();
        lexer.out.abandoned |= lexer.out.errors.len() > limits::DIAGNOSTICS;
    }
    lexer.push(Kind::End, lexer.at);
    lexer.out
}

struct Lexer<'a> {
    file: FileId,
    text: &'a str,
    at: usize,
    /// The names with other letters than ASCII that have been reported.
    foreign_names: HashSet<&'a str>,
    out: Lexed,
}

impl<'a> Lexer<'a> {
    fn token(&mut self) {
        let start = self.at;
        match self.text.as_bytes()[start..] {
            [b' ' | b'\t' | 0x0B | 0x0C, ..] => self.at += 1,
            [b'\n' | b'\r', ..] => {
                self.newline();
                self.at += 1;
            }
            [b'/', b'/', ..] => self.line_comment(),
            [b'/', b'*', ..] => self.block_comment(),
            [b'b', b'"', ..] => {
                self.at += 1;
                self.quoted(b'"', start, Kind::Bytes);
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => self.word(),
            [b'0'..=b'9', ..] => self.number(),
            [b'"', ..] => self.quoted(b'"', start, Kind::String),
            [b'\'', ..] => self.quoted(b'\'', start, Kind::Character),
            ref bytes => match punctuation(bytes) {
                Some((kind, length)) => {
                    self.at += length;
                    self.push(kind, start);
                }
                None => self.stray(),
            },
        }
    }

    fn newline(&mut self) {
        if self.out.tokens.last().is_some_and(|last| last.kind != Kind::Newline) {
            self.push(Kind::Newline, self.at);
        }
    }

    fn line_comment(&mut self) {
        let start = self.at;
        self.at += self.rest_of_line().len();
        self.out.comments.push(self.span_from(start));
    }

    fn block_comment(&mut self) {
        let start = self.at;
        self.at += 2;
        let Some(length) = self.rest().find("*/") else {
            let error = Diagnostic::error(self.span_from(start), "this comment is never closed");
            self.out.errors.push(error.help("end it with `*/`"));
            self.out.abandoned = true;
            return;
        };
        if self.rest()[..length].contains(['\n', '\r']) {
            self.at = start;
            self.newline();
        }
        self.at = start + length + 4;
        self.out.comments.push(self.span_from(start));
    }

    fn word(&mut self) {
        let start = self.at;
        self.skip_bytes(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let ascii_end = self.at;
        self.at += self.rest().find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(self.rest().len());
        let (word, span) = (&self.text[start..self.at], self.span_from(start));
        if word.len() > limits::NAME_LENGTH {
            let message = format!("this name is longer than the limit of {} bytes", limits::NAME_LENGTH);
            self.out.errors.push(Diagnostic::error(span, message));
            return self.push(Kind::Invalid, start);
        }
        if self.at > ascii_end && self.foreign_names.insert(word) {
            let error = Diagnostic::error(span, format!("the name `{word}` is not ASCII"));
            self.out.errors.push(error.help("a name is made of `A` to `Z`, `a` to `z`, digits and `_`"));
        }
        self.push(KEYWORDS.iter().find(|entry| entry.0 == word).map_or(Kind::Name, |entry| entry.1), start);
    }

    /// Takes in any letters that follow, so that `1u8` is one bad number and not two good tokens.
    fn number(&mut self) {
        let start = self.at;
        if !matches!(self.rest().as_bytes(), [b'0', b'x' | b'X' | b'b' | b'B', ..]) {
            self.skip_bytes(|byte| byte.is_ascii_digit() || byte == b'_');
            if self.rest().starts_with('.') && !self.rest().starts_with("..") {
                self.at += 1;
                self.skip_bytes(|byte| byte.is_ascii_digit() || byte == b'_');
            }
            if matches!(self.rest().as_bytes(), [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..]) {
                self.at += 2;
            }
        }
        self.skip_bytes(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        self.push(Kind::Number, start);
    }

    fn quoted(&mut self, quote: u8, start: usize, kind: Kind) {
        self.at += 1;
        loop {
            match self.text.as_bytes()[self.at..] {
                [] | [b'\n' | b'\r', ..] => break,
                [b'\\', b'\\' | b'"' | b'\'', ..] => self.at += 2,
                [byte, ..] if byte == quote => {
                    self.at += 1;
                    return self.push(kind, start);
                }
                _ => self.at += 1,
            }
        }
        let what = if quote == b'"' { "string" } else { "character" };
        let error = Diagnostic::error(self.span_from(start), format!("this {what} is never closed"));
        let quote = quote as char;
        self.out.errors.push(if self.text[start..self.at].contains(is_curly_quote) {
            error.help(format!("a curly quote does not close it: write a straight `{quote}`"))
        } else {
            error.help(format!("end it with `{quote}` on the same line, and write a line break as `\\n`"))
        });
        self.push(Kind::Invalid, start);
    }

    /// A character that starts no token.
    fn stray(&mut self) {
        let start = self.at;
        let character = self.rest().chars().next().expect("the text has not ended");
        if character.is_alphabetic() {
            return self.word();
        }
        if is_curly_quote(character) {
            return self.curly_quoted(character);
        }
        self.at += self.rest().len() - self.rest().trim_start_matches(character).len();
        let (span, code) = (self.span_from(start), format!("U+{:04X}", character as u32));
        if let Some((name, replacement)) = blank(character) {
            let error = Diagnostic::error(span, format!("this is {name} ({code})"));
            let help = if replacement.is_empty() { "remove it" } else { "use an ordinary space" };
            let count = self.text[span.range()].chars().count();
            return self.out.errors.push(error.help(help).edit(span, replacement.repeat(count)));
        }
        if character == '#' {
            let error = Diagnostic::error(span, "`#` does not start a comment");
            self.out.errors.push(error.help("write `//`").edit(span, "//"));
            return self.at += self.rest_of_line().len();
        }
        let error = Diagnostic::error(span, format!("unexpected character `{}` ({code})", character.escape_debug()));
        self.out.errors.push(match look_alike(character) {
            Some(ascii) => error.help(format!("it only looks like `{ascii}`")).edit(span, ascii),
            None => error,
        });
        self.push(Kind::Invalid, start);
    }

    fn curly_quoted(&mut self, opening: char) {
        let start = self.at;
        self.at += opening.len_utf8();
        let single = |c: char| matches!(c, '\'' | '‘' | '’');
        let straight = if single(opening) { "'" } else { "\"" };
        let mut error = Diagnostic::error(self.span_from(start), format!("`{opening}` is a curly quote"))
            .help("write straight quotes")
            .edit(self.span_from(start), straight);
        let line = self.rest_of_line();
        let closes = |c: char| if single(opening) { single(c) } else { c == '"' || (is_curly_quote(c) && !single(c)) };
        match line.char_indices().find(|&(_, c)| closes(c)) {
            Some((offset, closing)) => {
                self.at += offset + closing.len_utf8();
                error = error.edit(self.span_from(self.at - closing.len_utf8()), straight);
            }
            None => self.at += line.len(),
        }
        self.out.errors.push(error);
        self.push(Kind::Invalid, start);
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn rest_of_line(&self) -> &'a str {
        self.rest().split(['\n', '\r']).next().unwrap_or_default()
    }

    fn skip_bytes(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.rest().bytes().take_while(|&byte| wanted(byte)).count();
    }

    fn span_from(&self, start: usize) -> Span {
        Span { file: self.file, start: start as u32, end: self.at as u32 }
    }

    fn push(&mut self, kind: Kind, start: usize) {
        self.out.tokens.push(Token { kind, role: Role::Plain, span: self.span_from(start) });
    }
}

/// The sign that `bytes` start with, and its length.
pub(super) fn punctuation(bytes: &[u8]) -> Option<(Kind, usize)> {
    let compare = |comparison| Kind::Binary(Operator::Compare(comparison));
    let arithmetic = |operator, length: usize| match bytes.get(length) {
        Some(b'=') => (Kind::Update(operator), length + 1),
        _ => (Kind::Binary(operator), length),
    };
    Some(match bytes {
        [b'(', ..] => (Kind::OpenParen, 1),
        [b')', ..] => (Kind::CloseParen, 1),
        [b'[', ..] => (Kind::OpenBracket, 1),
        [b']', ..] => (Kind::CloseBracket, 1),
        [b'{', ..] => (Kind::OpenBrace, 1),
        [b'}', ..] => (Kind::CloseBrace, 1),
        [b',', ..] => (Kind::Comma, 1),
        [b':', ..] => (Kind::Colon, 1),
        [b';', ..] => (Kind::Semicolon, 1),
        [b'.', b'.', ..] => (Kind::DotDot, 2),
        [b'.', ..] => (Kind::Dot, 1),
        [b'~', ..] => (Kind::Tilde, 1),
        [b'?', ..] => (Kind::Question, 1),
        [b'-' | b'=', b'>', ..] => (Kind::Arrow, 2),
        [b'&', b'&', ..] => (Kind::Binary(Operator::And), 2),
        [b'|', b'|', ..] => (Kind::Binary(Operator::Or), 2),
        [b'<', b'<', ..] => arithmetic(Operator::ShiftLeft, 2),
        [b'>', b'>', ..] => arithmetic(Operator::ShiftRight, 2),
        [b'=', b'=', ..] => (compare(Comparison::Equal), 2),
        [b'!', b'=', ..] => (compare(Comparison::NotEqual), 2),
        [b'<', b'=', ..] => (compare(Comparison::LessOrEqual), 2),
        [b'>', b'=', ..] => (compare(Comparison::GreaterOrEqual), 2),
        [b'<', ..] => (compare(Comparison::Less), 1),
        [b'>', ..] => (compare(Comparison::Greater), 1),
        [b'=', ..] => (Kind::Equals, 1),
        [b'!', ..] => (Kind::Bang, 1),
        [b'+', ..] => arithmetic(Operator::Add, 1),
        [b'-', ..] => arithmetic(Operator::Subtract, 1),
        [b'*', ..] => arithmetic(Operator::Multiply, 1),
        [b'/', ..] => arithmetic(Operator::Divide, 1),
        [b'%', ..] => arithmetic(Operator::Remainder, 1),
        [b'&', ..] => arithmetic(Operator::BitAnd, 1),
        [b'^', ..] => arithmetic(Operator::BitXor, 1),
        [b'|', ..] => arithmetic(Operator::BitOr, 1),
        _ => return None,
    })
}

fn is_curly_quote(character: char) -> bool {
    matches!(character, '“' | '”' | '„' | '‘' | '’' | '«' | '»')
}

/// What a character that cannot be seen is called, and what should stand for it.
fn blank(character: char) -> Option<(&'static str, &'static str)> {
    Some(match character {
        '\u{A0}' | '\u{2007}' | '\u{202F}' => ("a no-break space", " "),
        '\u{FEFF}' => ("a byte-order mark after the start of the file", ""),
        '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{2069}' => {
            ("an invisible formatting character", "")
        }
        '\0' => ("a NUL byte", ""),
        _ if character.is_whitespace() => ("a Unicode space", " "),
        _ if character.is_control() => ("a control character", ""),
        _ => return None,
    })
}

/// The sign that a word processor or a web page is likely to have replaced.
fn look_alike(character: char) -> Option<String> {
    Some(match character {
        '\u{2010}'..='\u{2015}' | '−' => "-".into(),
        '×' | '∗' => "*".into(),
        '÷' | '∕' => "/".into(),
        '≤' => "<=".into(),
        '≥' => ">=".into(),
        '≠' => "!=".into(),
        '…' => "..".into(),
        // The full-width forms are ASCII at a fixed distance.
        '！'..='～' => char::from_u32(character as u32 - 0xFEE0)?.into(),
        _ => return None,
    })
}
