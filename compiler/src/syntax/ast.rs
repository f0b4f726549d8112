//! The syntax tree. A name is the span of its text, and is empty where the parser found none.

use std::sync::Arc;

use super::token::{Operator, Token};
use crate::source::Span;

#[derive(Debug, Default)]
pub(crate) struct File {
    /// The name after `module`.
    pub label: Option<Span>,
    pub imports: Vec<Import>,
    pub functions: Vec<Function>,
    pub records: Vec<Record>,
    pub constants: Vec<Constant>,
    pub tests: Vec<Test>,
    pub statements: Vec<Statement>,
    pub tokens: Vec<Token>,
    pub comments: Vec<Span>,
    /// The text that holds syntax errors, in order. Any other error in it would only be an echo.
    pub damaged: Vec<Span>,
    pub has_errors: bool,
    /// Whether the parser gave up, so that the tree is not worth checking.
    pub abandoned: bool,
}

impl File {
    /// Whether `span` starts in text that holds a syntax error.
    pub(crate) fn is_damaged(&self, span: Span) -> bool {
        let after = self.damaged.partition_point(|damaged| damaged.start <= span.start);
        self.damaged[..after].last().is_some_and(|damaged| span.start <= damaged.end)
    }
}

#[derive(Debug)]
pub(crate) struct Import {
    /// Never empty.
    pub path: Vec<Span>,
    pub span: Span,
}

/// What functions, records and constants have in common.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    pub name: Span,
    pub exported: bool,
    /// From `export`, if it is there, to the end.
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub item: Item,
    pub parameters: Vec<Parameter>,
    pub returns: Option<Type>,
    /// `None` for an `extern function`.
    pub body: Option<Block>,
    /// Whether a syntax error may have hidden part of the signature.
    pub damaged: bool,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub name: Span,
    pub inout: bool,
    pub ty: Type,
}

#[derive(Debug)]
pub(crate) struct Record {
    pub item: Item,
    pub fields: Vec<(Span, Type)>,
    /// Whether a syntax error may have hidden a field.
    pub damaged: bool,
}

#[derive(Debug)]
pub(crate) struct Constant {
    pub item: Item,
    pub ty: Option<Type>,
    pub value: Expr,
}

#[derive(Debug)]
pub(crate) struct Test {
    pub title: String,
    pub title_span: Span,
    pub body: Block,
}

/// `name` or `qualifier.name`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Path {
    pub qualifier: Option<Span>,
    pub name: Span,
}

impl Path {
    pub(crate) fn span(self) -> Span {
        self.qualifier.unwrap_or(self.name).to(self.name)
    }
}

#[derive(Debug)]
pub(crate) struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum TypeKind {
    Named(Path),
    Result(Box<Type>),
    Array(Box<Type>, Option<Box<Expr>>),
    Error,
}

#[derive(Debug)]
pub(crate) struct Block {
    pub statements: Vec<Statement>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

impl Statement {
    /// The name in an `assign` or a `declare`.
    pub(crate) fn introduces(&self) -> Option<Span> {
        if let StatementKind::Assign(name, ..) | StatementKind::Declare(name, _) = self.kind {
            Some(name)
        } else {
            None
        }
    }
}

#[derive(Debug)]
pub(crate) enum StatementKind {
    Assign(Span, Option<Type>, Expr),
    Declare(Span, Option<Type>),
    Reassign(Expr, Expr),
    /// The place, the operator and its span, and the value.
    Update(Expr, Operator, Span, Expr),
    Free(Span),
    Show(Expr),
    Call(Expr),
    Return(Option<Expr>),
    If(Vec<(Expr, Block)>, Option<Block>),
    While(Expr, Block),
    For(Span, Box<Sequence>, Block),
    Break,
    Continue,
    /// With as much as could be parsed.
    Error(Option<Expr>),
}

/// What a `for` runs over.
#[derive(Debug)]
pub(crate) enum Sequence {
    Range { from: Expr, to: Expr, step: Option<Expr> },
    Array(Expr),
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    /// With any parentheses directly around it.
    pub span: Span,
    /// The longest way down to a leaf.
    pub height: u32,
}

#[derive(Debug)]
pub(crate) enum ExprKind {
    /// With any minus sign directly before it.
    Integer(i128),
    /// Rounded from the digits to each float type, since rounding twice can differ.
    Float(f64, f32),
    Bool(bool),
    String(String),
    Name(Span),
    Field(Box<Expr>, Span),
    Index(Box<Expr>, Box<Expr>),
    Slice(Box<Expr>, Option<Box<Expr>>, Option<Box<Expr>>),
    Unary(Prefix, Span, Box<Expr>),
    Binary(Box<Expr>, Operator, Span, Box<Expr>),
    Call(Path, Vec<Argument>),
    Err(Box<Type>, Box<Expr>),
    Array(Vec<Expr>),
    /// An array of number literals alone. A table can fill a whole file, so its elements are kept small.
    Numbers(Arc<Vec<(Numeral, Span)>>),
    Repeat(Box<Expr>, Box<Expr>),
    Record(Path, Vec<(Span, Expr)>),
    If(Vec<(Expr, Expr)>, Box<Expr>),
    /// With as much as could be parsed.
    Error(Option<Box<Expr>>),
}

/// An [`ExprKind::Integer`] or an [`ExprKind::Float`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Numeral {
    Signed(i64),
    Unsigned(u64),
    Float(f64, f32),
}

impl Numeral {
    pub(super) fn of(kind: &ExprKind) -> Option<Self> {
        if let ExprKind::Integer(value) = *kind {
            value.try_into().map(Self::Signed).or(value.try_into().map(Self::Unsigned)).ok()
        } else if let ExprKind::Float(double, single) = *kind {
            Some(Self::Float(double, single))
        } else {
            None
        }
    }

    pub(super) fn kind(self) -> ExprKind {
        match self {
            Self::Signed(value) => ExprKind::Integer(value.into()),
            Self::Unsigned(value) => ExprKind::Integer(value.into()),
            Self::Float(double, single) => ExprKind::Float(double, single),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Prefix {
    Negate,
    Not,
    Complement,
}

#[derive(Debug)]
pub(crate) struct Argument {
    /// The word `inout`.
    pub inout: Option<Span>,
    pub value: Expr,
}

impl Expr {
    pub(super) fn new(kind: ExprKind, span: Span) -> Self {
        fn tallest<'a>(parts: impl IntoIterator<Item = &'a Expr>) -> u32 {
            parts.into_iter().map(|part| part.height + 1).max().unwrap_or(0)
        }
        let height = match &kind {
            ExprKind::Integer(_)
            | ExprKind::Float(..)
            | ExprKind::Bool(_)
            | ExprKind::String(_)
            | ExprKind::Name(_) => 0,
            ExprKind::Field(inner, _) | ExprKind::Unary(_, _, inner) | ExprKind::Err(_, inner) => inner.height + 1,
            ExprKind::Index(a, b) | ExprKind::Binary(a, _, _, b) | ExprKind::Repeat(a, b) => tallest([&**a, b]),
            ExprKind::Slice(base, from, to) => {
                tallest([&**base].into_iter().chain(from.as_deref()).chain(to.as_deref()))
            }
            ExprKind::Call(_, arguments) => tallest(arguments.iter().map(|argument| &argument.value)),
            ExprKind::Array(elements) => tallest(elements),
            ExprKind::Numbers(_) => 1,
            ExprKind::Record(_, fields) => tallest(fields.iter().map(|field| &field.1)),
            // Later stages may nest each arm in the one before.
            ExprKind::If(arms, last) => {
                arms.len() as u32 - 1 + tallest(arms.iter().flat_map(|arm| [&arm.0, &arm.1]).chain([&**last]))
            }
            ExprKind::Error(partial) => tallest(partial.as_deref()),
        };
        Self { kind, span, height }
    }
}
