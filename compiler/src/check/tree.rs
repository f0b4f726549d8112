//! The typed tree: a whole program with no errors, every name resolved and every conversion written out.

use crate::model::{Comparison, Op, Record, RecordId, Type, Value};
use crate::source::Span;

/// A checked program: an entry file and all that it imports.
#[derive(Debug)]
pub struct Program {
    pub(crate) records: Vec<Record>,
    pub(crate) functions: Vec<Function>,
    /// The entry file's top-level statements, as a function.
    pub(crate) main: FunctionId,
    /// The entry file's exported functions, in source order.
    pub(crate) exports: Vec<FunctionId>,
    /// The `test` blocks of all the user's files, as functions named by their titles.
    pub(crate) tests: Vec<FunctionId>,
    /// The entry file's exported records, in source order.
    pub(crate) exported_records: Vec<RecordId>,
    /// The entry file's exported constants, in source order.
    pub(crate) exported_constants: Vec<Constant>,
    /// The comment at the top of the entry file.
    pub(crate) doc: String,
}

impl Program {
    /// The same program with only the tests of these indices.
    #[must_use]
    pub fn with_tests(self, chosen: &[usize]) -> Self {
        Self { tests: chosen.iter().map(|&index| self.tests[index]).collect(), ..self }
    }

    /// Whether the entry file exports functions, and has no statements to run.
    pub fn is_module(&self) -> bool {
        !self.exports.is_empty() && self.functions[self.main.0 as usize].body.as_ref().is_none_or(Vec::is_empty)
    }
}

#[derive(Debug)]
pub(crate) struct Constant {
    pub name: String,
    /// Of the name.
    pub span: Span,
    /// The comment above it.
    pub doc: String,
    pub ty: Type,
    pub value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FunctionId(pub u32);

/// An index into a function's variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct VariableId(pub u32);

#[derive(Debug)]
pub(crate) struct Function {
    pub name: String,
    /// Of the name.
    pub span: Span,
    /// The comment above it.
    pub doc: String,
    pub origin: Origin,
    /// The parameters come first. Each declaration has its own variable, so nothing is shadowed.
    pub variables: Vec<Variable>,
    pub parameter_count: usize,
    pub returns: Type,
    /// `None` for an `extern function`. In a standard module, that is the runtime's entry point of the same name.
    pub body: Option<Vec<Statement>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    User,
    /// A standard module, whose failures are reported at the user's call.
    Standard,
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub name: String,
    pub ty: Type,
    pub inout: bool,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum StatementKind {
    Assign(VariableId, Expr),
    /// A `declare` that is never given a value, and so has no type, is left out.
    Declare(VariableId),
    /// The value has the place's type. For a slice it is a `T[]`, or one element to fill it with.
    Reassign(Place, Expr),
    /// `reassign PLACE += v`. The value is the whole operation, converted to the place's type, with
    /// [`ExprKind::Current`] for the place. Its span runs from the start of the place to the end of `v`.
    Update(Place, Expr),
    Free(VariableId),
    /// A call whose value, if any, is dropped.
    Call(Expr),
    Return(Option<Expr>),
    /// An `if` with its `else if` arms, then the `else`.
    If(Vec<(Expr, Vec<Statement>)>, Vec<Statement>),
    While(Expr, Vec<Statement>),
    /// The bounds have the variable's type, and the step has any integer type.
    ForRange {
        variable: VariableId,
        from: Expr,
        to: Expr,
        step: Option<Expr>,
        body: Vec<Statement>,
    },
    ForEach {
        variable: VariableId,
        array: Expr,
        body: Vec<Statement>,
    },
    Break,
    Continue,
}

#[derive(Debug)]
pub(crate) struct Place {
    pub variable: VariableId,
    /// Only the last can be a slice.
    pub steps: Vec<Step>,
    pub ty: Type,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Step {
    pub access: Access,
    /// Of the place up to here.
    pub span: Span,
}

/// A part of a record or an array. Indices keep their own integer types.
#[derive(Debug)]
pub(crate) enum Access {
    Field(usize),
    Index(Box<Expr>),
    Slice(Option<Box<Expr>>, Option<Box<Expr>>),
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    /// What a failure reports: the expression and any parentheses directly around it.
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum ExprKind {
    /// A literal, or the value of a `const`.
    Constant(Value),
    Variable(VariableId),
    /// What the place of the enclosing [`StatementKind::Update`] holds.
    Current,
    Access(Box<Expr>, Access),
    /// On scalars, or element by element if the type is an array: then any operand may be an array or a scalar.
    /// Widening is an [`Op::Convert`] of its own, for arrays too.
    Op(Op, Vec<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    /// Of two strings, or for equality, two arrays or records. Both have the same type.
    Compare(Comparison, Box<Expr>, Box<Expr>),
    /// The conditions with their values, then the value of the `else`.
    If(Vec<(Expr, Expr)>, Box<Expr>),
    /// To a type that differs only in which array lengths are fixed, at any depth, a `result`'s payload included.
    Reshape(Box<Expr>),
    /// The type is always a `T[N]`.
    Array(Vec<Expr>),
    /// `[v; n]`, a `T[]` or a `T[N]`. The count has any integer type.
    Repeat(Box<Expr>, Box<Expr>),
    /// Field numbers and values, in the order written.
    Record(Vec<(usize, Expr)>),
    /// Each argument has exactly its parameter's type, but an `inout` place may be a `T[N]` for a `T[]`.
    Call(FunctionId, Vec<Argument>),
    Builtin(Builtin, Vec<Argument>),
}

#[derive(Debug)]
pub(crate) enum Argument {
    Value(Expr),
    Inout(Place),
}

/// The builtins that are neither an [`Op`] nor a function of the prelude. An array argument is a `T[N]` or a `T[]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    /// `clamp`: three arguments as for an [`ExprKind::Op`], all evaluated before either comparison.
    Clamp,
    /// A standard function on floats that has no effect and never fails. The arguments are as for an [`ExprKind::Op`].
    Each(FunctionId),
    Sum,
    LaneSum,
    /// `min(a)`.
    Least,
    /// `max(a)`.
    Greatest,
    Any,
    All,
    /// Of an array or a string.
    Length,
    /// Gives a `T[]`.
    Append,
    /// `concat`, which gives a `T[]` of its arguments' one element type, and `+` on strings.
    Concat,
    Swap,
    Sort,
    Show,
    ToString,
    Ok,
    /// The code is an `int`.
    Err,
    /// `is_ok` and the others are written in terms of this.
    ErrorCode,
    Unwrap,
    Assert,
    /// Both arguments have the same type.
    AssertEqual,
    Fail,
}

impl ExprKind {
    /// Whether it prints, or leaves a text in the context, apart from what its operands and its callee do. A failure
    /// that is reported instead would inherit that text.
    pub(crate) fn writes_text(&self) -> bool {
        use Builtin::*;
        match self {
            Self::Builtin(Show | Fail | AssertEqual, _) => true,
            Self::Builtin(Clamp | Sum | LaneSum | Least | Greatest | Length | Append | Concat | Swap | Sort, _) => {
                false
            }
            Self::Builtin(Each(_) | Any | All | ToString | Ok | Err | ErrorCode | Unwrap | Assert, _) => false,
            Self::Constant(_) | Self::Variable(_) | Self::Current | Self::Access(..) | Self::Op(..) => false,
            Self::And(..) | Self::Or(..) | Self::Compare(..) | Self::If(..) | Self::Reshape(_) => false,
            Self::Array(_) | Self::Repeat(..) | Self::Record(_) | Self::Call(..) => false,
        }
    }
}
