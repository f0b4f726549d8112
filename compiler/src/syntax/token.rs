//! The words and signs of the language.

use crate::model::{Comparison, Op};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token {
    pub kind: Kind,
    pub role: Role,
    pub span: Span,
}

/// What the parser found an ambiguous token to be. The formatter spaces tokens by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,

    /// A unary operator.
    Prefix,
    /// The bracket that opens arguments, parameters, an index or a length.
    Postfix,
    /// The `{` of a block of statements.
    Block,
    /// The `<` or `>` around types.
    Angle,
    /// The `else` of a `match`.
    Arm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Name,
    Number,
    Character,
    String,
    /// `b"..."`.
    Bytes,
    /// One or more line endings.
    Newline,
    /// Text for which the lexer has already reported an error.
    Invalid,
    End,

    As,
    Assign,
    Be,
    Declare,
    Else,
    Err,
    Export,
    False,
    Function,
    If,
    Module,
    Reassign,
    Record,
    Return,
    Show,
    True,
    Use,
    While,

    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Comma,
    Colon,
    Semicolon,
    Dot,
    DotDot,
    Bang,
    Tilde,
    Question,
    Binary(Operator),
    /// `+=` and its like.
    Update(Operator),
    /// `=`, `->` and `=>` mean nothing, but are known so that the errors can say what to write.
    Equals,
    Arrow,
}

/// The words that can stand nowhere but at the start of a statement or an item.
macro_rules! statement_word {
    () => {
        Kind::Assign
            | Kind::Declare
            | Kind::Export
            | Kind::Function
            | Kind::Reassign
            | Kind::Record
            | Kind::Return
            | Kind::Show
            | Kind::Use
            | Kind::While
    };
}

/// The operators and punctuation, without the brackets.
macro_rules! sign {
    () => {
        Kind::Comma
            | Kind::Colon
            | Kind::Semicolon
            | Kind::Dot
            | Kind::DotDot
            | Kind::Bang
            | Kind::Tilde
            | Kind::Question
            | Kind::Binary(_)
            | Kind::Update(_)
            | Kind::Equals
            | Kind::Arrow
    };
}

pub(crate) use {sign, statement_word};

/// Each keyword and its token. Those that are a [`Kind::Name`] are not reserved: they are special only in their place.
pub(crate) const KEYWORDS: [(&str, Kind); 31] = [
    ("as", Kind::As),
    ("assign", Kind::Assign),
    ("be", Kind::Be),
    ("declare", Kind::Declare),
    ("else", Kind::Else),
    ("err", Kind::Err),
    ("export", Kind::Export),
    ("false", Kind::False),
    ("function", Kind::Function),
    ("if", Kind::If),
    ("module", Kind::Module),
    ("reassign", Kind::Reassign),
    ("record", Kind::Record),
    ("return", Kind::Return),
    ("show", Kind::Show),
    ("true", Kind::True),
    ("use", Kind::Use),
    ("while", Kind::While),
    ("break", Kind::Name),
    ("const", Kind::Name),
    ("continue", Kind::Name),
    ("enum", Kind::Name),
    ("extern", Kind::Name),
    ("for", Kind::Name),
    ("free", Kind::Name),
    ("in", Kind::Name),
    ("inout", Kind::Name),
    ("match", Kind::Name),
    ("parallel", Kind::Name),
    ("step", Kind::Name),
    ("test", Kind::Name),
];

impl Kind {
    pub(crate) fn is_reserved(self) -> bool {
        self != Self::Name && KEYWORDS.iter().any(|&(_, kind)| kind == self)
    }

    /// Whether this word can stand nowhere but at the start of a statement or an item.
    pub(crate) fn only_starts_statements(self) -> bool {
        matches!(self, statement_word!())
    }

    /// Whether a token of this kind is a whole operand.
    pub(crate) fn is_atom(self) -> bool {
        matches!(
            self,
            Self::Name | Self::Number | Self::Character | Self::String | Self::Bytes | Self::True | Self::False
        )
    }

    pub(crate) fn opens(self) -> bool {
        matches!(self, Self::OpenParen | Self::OpenBracket | Self::OpenBrace)
    }

    pub(crate) fn closes(self) -> bool {
        matches!(self, Self::CloseParen | Self::CloseBracket | Self::CloseBrace)
    }
}

/// A binary operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitXor,
    BitOr,
    Compare(Comparison),
    And,
    Or,
}

impl Operator {
    /// Higher binds tighter.
    pub(crate) fn precedence(self) -> u8 {
        match self {
            Self::Multiply | Self::Divide | Self::Remainder => 9,
            Self::Add | Self::Subtract => 8,
            Self::ShiftLeft | Self::ShiftRight => 7,
            Self::BitAnd => 6,
            Self::BitXor => 5,
            Self::BitOr => 4,
            Self::Compare(_) => 3,
            Self::And => 2,
            Self::Or => 1,
        }
    }

    /// The operation of an arithmetic or bit operator.
    pub(crate) fn arithmetic(self) -> Option<Op> {
        Some(match self {
            Self::Add => Op::Add,
            Self::Subtract => Op::Subtract,
            Self::Multiply => Op::Multiply,
            Self::Divide => Op::Divide,
            Self::Remainder => Op::Remainder,
            Self::ShiftLeft => Op::ShiftLeft,
            Self::ShiftRight => Op::ShiftRight,
            Self::BitAnd => Op::And,
            Self::BitXor => Op::Xor,
            Self::BitOr => Op::Or,
            Self::Compare(_) | Self::And | Self::Or => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::KEYWORDS;

    #[test]
    fn the_editor_grammar_has_the_same_keywords() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../editors/vscode/syntaxes/chuchu.tmLanguage.json");
        let grammar: serde_json::Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
        let marks_keywords = |rule: &&serde_json::Value| {
            ["keyword.", "storage.", "constant.language."].iter().any(|scope| rule.to_string().contains(scope))
        };
        let rules = grammar["patterns"].as_array().unwrap().iter().filter(marks_keywords);
        let patterns: Vec<_> = rules.map(|rule| rule["match"].as_str().unwrap().replace(r"\b", " ")).collect();
        let words = patterns.iter().flat_map(|pattern| pattern.split(|letter: char| !letter.is_ascii_lowercase()));
        // A single letter is part of an escape or a class, such as `\w` or `[a-z]`.
        let words: BTreeSet<_> = words.filter(|word| word.len() > 1).collect();
        assert_eq!(words, KEYWORDS.iter().map(|keyword| keyword.0).collect());
    }
}
