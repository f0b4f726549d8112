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
    pub has_parallel_loops: bool,
    /// Each `m.f` in `m.f<a, b>(c)` that was taken for a generic function. In a list, that can also be two comparisons.
    pub guesses: Vec<Path>,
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
    pub generics: Vec<Generic>,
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

/// `T` or `const N`, between `<` and `>`.
#[derive(Debug)]
pub(crate) struct Generic {
    pub name: Span,
    pub is_constant: bool,
    /// What it may be. Anything, if none are listed.
    pub choices: Vec<Type>,
}

#[derive(Debug)]
pub(crate) struct Variant {
    pub name: Span,
    /// The type of each payload, and its name if it has one.
    pub payloads: Vec<(Option<Span>, Type)>,
}

/// A record, or an enum.
#[derive(Debug)]
pub(crate) struct Record {
    pub item: Item,
    pub generics: Vec<Generic>,
    pub fields: Vec<(Span, Type)>,
    /// Only an enum has them, and it has no fields.
    pub variants: Option<Vec<Variant>>,
    /// Whether a syntax error may have hidden a field.
    pub damaged: bool,
}

impl Record {
    /// The type of the field, or of the variant's payload, at this position.
    pub(crate) fn part(&self, variant: Option<usize>, position: usize) -> Option<&Type> {
        match self.variants.as_ref().zip(variant) {
            Some((variants, variant)) => variants[variant].payloads.get(position).map(|payload| &payload.1),
            None => self.fields.get(position).map(|field| &field.1),
        }
    }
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

/// A path, and what stands between `<` and `>` after it.
#[derive(Debug)]
pub(crate) struct Applied {
    pub path: Path,
    pub arguments: Vec<Type>,
}

/// A type or, between `<` and `>`, a constant.
#[derive(Debug)]
pub(crate) struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum TypeKind {
    Named(Applied),
    Number(i128),
    /// The payload, and the error if that is not a status.
    Result(Box<Type>, Option<Box<Type>>),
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
    ParallelFor(Span, Box<Sequence>, Block),
    Match(Box<Match<Block>>),
    Break,
    Continue,
    /// With as much as could be parsed.
    Error(Option<Expr>),
}

/// Its arms hold blocks or values.
#[derive(Debug)]
pub(crate) struct Match<T> {
    pub subject: Expr,
    pub arms: Vec<Arm<T>>,
}

#[derive(Debug)]
pub(crate) struct Arm<T> {
    /// None for `else`.
    pub patterns: Vec<Pattern>,
    /// Of the patterns, or of `else`.
    pub head: Span,
    pub body: T,
}

/// A variant with names for its payloads, or a constant.
#[derive(Debug)]
pub(crate) struct Pattern {
    pub value: Expr,
    pub names: Option<Vec<Span>>,
}

/// What is taken of a view's rows or columns.
#[derive(Debug)]
pub(crate) enum Extent {
    At(Expr),
    Range(Option<Expr>, Option<Expr>),
}

impl Extent {
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Expr> {
        let pair = match self {
            Self::At(index) => [Some(index), None],
            Self::Range(from, to) => [from.as_ref(), to.as_ref()],
        };
        pair.into_iter().flatten()
    }
}

/// A branch that has statements. With no value, the last of them leaves it.
#[derive(Debug)]
pub(crate) struct Branch {
    pub statements: Vec<Statement>,
    pub value: Option<Expr>,
    /// The greatest height of an expression in it.
    pub height: u32,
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
    Bytes(Vec<u8>),
    Name(Span),
    Field(Box<Expr>, Span),
    Index(Box<Expr>, Box<Expr>),
    Slice(Box<Expr>, Option<Box<Expr>>, Option<Box<Expr>>),
    /// `view[rows, columns]`.
    Cells(Box<Expr>, Box<[Extent; 2]>),
    /// `value?`.
    Try(Box<Expr>),
    Unary(Prefix, Span, Box<Expr>),
    Binary(Box<Expr>, Operator, Span, Box<Expr>),
    Call(Box<Applied>, Vec<Argument>),
    /// `module.Enum.Variant(...)`, with all that stands before the `(`.
    Construct(Box<Expr>, Vec<Argument>),
    /// With the type of the payload, if the error is a status.
    Err(Option<Box<Type>>, Box<Expr>),
    Array(Vec<Expr>),
    /// An array of number literals alone. A table can fill a whole file, so its elements are kept small.
    Numbers(Arc<Vec<(Numeral, Span)>>),
    Repeat(Box<Expr>, Box<Expr>),
    Record(Box<Applied>, Vec<(Span, Expr)>),
    If(Vec<(Expr, Expr)>, Box<Expr>),
    Match(Box<Match<Expr>>),
    Branch(Box<Branch>),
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
    /// `name` or `qualifier.name`, if it is no more than that.
    pub(crate) fn as_path(&self) -> Option<Path> {
        if let ExprKind::Field(base, name) = &self.kind
            && let ExprKind::Name(qualifier) = base.kind
        {
            return Some(Path { qualifier: Some(qualifier), name: *name });
        }
        if let ExprKind::Name(name) = self.kind { Some(Path { qualifier: None, name }) } else { None }
    }

    pub(super) fn new(kind: ExprKind, span: Span) -> Self {
        fn tallest<'a>(parts: impl IntoIterator<Item = &'a Expr>) -> u32 {
            parts.into_iter().map(|part| part.height + 1).max().unwrap_or(0)
        }
        let height = match &kind {
            ExprKind::Integer(_)
            | ExprKind::Float(..)
            | ExprKind::Bool(_)
            | ExprKind::String(_)
            | ExprKind::Bytes(_)
            | ExprKind::Name(_) => 0,
            ExprKind::Field(inner, _) | ExprKind::Unary(_, _, inner) | ExprKind::Err(_, inner) => inner.height + 1,
            ExprKind::Try(inner) => inner.height + 1,
            ExprKind::Cells(base, extents) => tallest(extents.iter().flat_map(Extent::parts).chain([&**base])),
            ExprKind::Branch(branch) => branch.height + 1,
            ExprKind::Match(choice) => {
                choice.arms.len() as u32 + tallest(choice.arms.iter().map(|arm| &arm.body).chain([&choice.subject]))
            }
            ExprKind::Index(a, b) | ExprKind::Binary(a, _, _, b) | ExprKind::Repeat(a, b) => tallest([&**a, b]),
            ExprKind::Slice(base, from, to) => {
                tallest([&**base].into_iter().chain(from.as_deref()).chain(to.as_deref()))
            }
            ExprKind::Call(_, arguments) | ExprKind::Construct(_, arguments) => {
                tallest(arguments.iter().map(|argument| &argument.value))
            }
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
