//! The typed tree: a whole program with no errors, every name resolved and every conversion written out.

use chuchu_runtime::FailureKind;

use crate::interface::Export;
use crate::model::{Comparison, Number, Op, Record, RecordId, Scalar, Type, Value};
use crate::source::Span;

/// A checked program: an entry file and all that it imports.
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) records: Vec<Record>,
    pub(crate) functions: Vec<Function>,
    /// The entry file's top-level statements, as a function.
    pub(crate) main: FunctionId,
    /// The entry file's exported functions, in source order. A generic one has each instance that it lists.
    pub(crate) exports: Vec<FunctionId>,
    /// The same, as they are written.
    pub(crate) written_exports: Vec<Export>,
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
    /// A program that exports nothing.
    pub(super) fn around(main: FunctionId, functions: Vec<Function>, records: Vec<Record>) -> Self {
        let (exports, written_exports, tests, exported_records, exported_constants, doc) = Default::default();
        Self { records, functions, main, exports, written_exports, tests, exported_records, exported_constants, doc }
    }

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

#[derive(Clone, Debug)]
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

#[derive(Clone, Debug)]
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
    /// If it is a `parallel for`, the number of arrays that it writes.
    ///
    /// Its parameters are then the loop's two bounds, its step, and the length of those arrays or, if it may not be split,
    /// -1. Each array follows, after two `int`s: how far the place that is written moves as the counter grows by one, and
    /// the index at which the part that is passed starts. The other parameters are only read, and hold no other buffers.
    pub parallel: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    User,
    /// A standard module, whose failures are reported at the user's call.
    Standard,
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    /// Empty for one that the checker has added.
    pub name: String,
    pub ty: Type,
    pub inout: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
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
        /// Only until its function has been checked. It is then a function of its own.
        is_parallel: bool,
        body: Vec<Statement>,
    },
    ForEach {
        variable: VariableId,
        array: Expr,
        body: Vec<Statement>,
    },
    /// What its variables own is released at its end.
    Scope(Vec<Statement>),
    Break,
    Continue,
}

#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub variable: VariableId,
    /// Only the last can be a slice.
    pub steps: Vec<Step>,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub access: Access,
    /// Of the place up to here.
    pub ty: Type,
    pub span: Span,
}

/// A part of a record or an array. Indices keep their own integer types.
#[derive(Clone, Debug)]
pub(crate) enum Access {
    Field(usize),
    Index(Box<Expr>),
    Slice(Option<Box<Expr>>, Option<Box<Expr>>),
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    /// What a failure reports: the expression and any parentheses directly around it.
    pub span: Span,
}

#[derive(Clone, Debug)]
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
    /// Statements, and then the value, if there is one. `unfold` takes it out of its statement as soon as that is checked.
    Block(Vec<Statement>, Option<Box<Expr>>),
    /// Field numbers and values, in the order written. An enum has just the fields of its variant.
    Record(Vec<(usize, Expr)>),
    /// Each argument has exactly its parameter's type, but an `inout` place may be a `T[N]` for a `T[]`.
    Call(FunctionId, Vec<Argument>),
    Builtin(Builtin, Vec<Argument>),
}

#[derive(Clone, Debug)]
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
    /// Fails unless its argument is true.
    Require(FailureKind),
    /// Its first `int`, which must be from 0 up to its second: below that, or for `Below(false)` not above it.
    Below(bool),
    /// `row * stride + column`, of three `int`s. It is known not to overflow.
    Offset,
    /// The difference of two `int`s, which is known not to overflow.
    Rebased,
    /// Where a rectangle of a view starts in its array or, for `Edge(true)`, ends. It takes the first row and the one after
    /// the last, the columns likewise, the stride and the array's length.
    Edge(bool),
    /// The number whose bytes start at an index of a `u8[]`.
    Read(ByteOrder),
    /// Takes the `inout` bytes, the index and the number.
    Write(ByteOrder),
    /// Both arguments have the same type.
    AssertEqual,
    Fail,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ByteOrder {
    Little,
    Big,
}

impl Function {
    /// One that takes and returns nothing, and has no statements.
    pub(crate) fn empty(name: &str, span: Span, origin: Origin) -> Self {
        let (name, doc, variables, body) = (name.into(), String::new(), Vec::new(), Some(Vec::new()));
        Self { name, span, doc, origin, variables, parameter_count: 0, returns: Type::Nothing, body, parallel: None }
    }
}

impl StatementKind {
    pub(crate) fn at(self, span: Span) -> Statement {
        Statement { kind: self, span }
    }
}

impl Place {
    pub(crate) fn whole(variable: VariableId, ty: Type, span: Span) -> Self {
        Self { variable, steps: Vec::new(), ty, span }
    }

    pub(crate) fn then(mut self, access: Access, ty: Type, span: Span) -> Self {
        self.steps.push(Step { access, ty: ty.clone(), span });
        Self { ty, span, ..self }
    }

    /// An expression that reads it, given its variable's type.
    pub(crate) fn read(&self, ty: Type) -> Expr {
        let whole = Expr::variable(self.variable, ty, self.span);
        self.steps.iter().fold(whole, |base, step| base.then(step.access.clone(), step.ty.clone(), step.span))
    }
}

impl Expr {
    pub(crate) fn number(number: Number, span: Span) -> Self {
        Self { kind: ExprKind::Constant(Value::Number(number)), ty: Type::Scalar(number.ty()), span }
    }

    pub(crate) fn int(value: i64, span: Span) -> Self {
        Self::number(Number::int(value), span)
    }

    /// The value of an integer constant.
    pub(crate) fn integer(&self) -> Option<i128> {
        let ExprKind::Constant(Value::Number(number)) = self.kind else { return None };
        number.ty().is_integer().then(|| number.as_integer())
    }

    pub(crate) fn variable(id: VariableId, ty: Type, span: Span) -> Self {
        Self { kind: ExprKind::Variable(id), ty, span }
    }

    pub(crate) fn then(self, access: Access, ty: Type, span: Span) -> Self {
        Self { kind: ExprKind::Access(Box::new(self), access), ty, span }
    }

    /// An operation on scalars.
    pub(crate) fn op(op: Op, operands: Vec<Self>, span: Span) -> Self {
        let ty = op.result(operands[op.typed_operand()].ty.scalar().unwrap_or(Scalar::I64));
        Self { kind: ExprKind::Op(op, operands), ty: Type::Scalar(ty), span }
    }

    pub(crate) fn builtin(builtin: Builtin, arguments: impl IntoIterator<Item = Self>, ty: Type, span: Span) -> Self {
        Self { kind: ExprKind::Builtin(builtin, arguments.into_iter().map(Argument::Value).collect()), ty, span }
    }

    /// A statement that fails unless this is true.
    pub(crate) fn or_fail(self, kind: FailureKind, span: Span) -> Statement {
        StatementKind::Call(Self::builtin(Builtin::Require(kind), [self], Type::Nothing, span)).at(span)
    }

    /// The same value, once these statements have run.
    pub(crate) fn after(self, statements: Vec<Statement>) -> Self {
        if statements.is_empty() {
            return self;
        }
        Self { ty: self.ty.clone(), span: self.span, kind: ExprKind::Block(statements, Some(Box::new(self))) }
    }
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
            Self::Builtin(Each(_) | Any | All | ToString | Ok | Err | ErrorCode | Unwrap | Require(_), _) => false,
            Self::Builtin(Below(_) | Offset | Rebased | Edge(_) | Read(_) | Write(_), _) | Self::Block(..) => false,
            Self::Constant(_) | Self::Variable(_) | Self::Current | Self::Access(..) | Self::Op(..) => false,
            Self::And(..) | Self::Or(..) | Self::Compare(..) | Self::If(..) | Self::Reshape(_) => false,
            Self::Array(_) | Self::Repeat(..) | Self::Record(_) | Self::Call(..) => false,
        }
    }
}
