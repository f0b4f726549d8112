//! The statements of the IR.
//!
//! Nothing is checked unless a statement says so: an index in a [`Place`] is an `int` that is known to be in bounds.
//! A `site` is where a failure is reported; most statements can only run out of memory.

use chuchu_runtime::abi::FailureKind;

use super::{FunctionId, Label, LocalId};
use crate::model::{Comparison, Number, Op, Value};
use crate::source::Span;

pub(crate) type Block = Vec<Statement>;

#[derive(Clone, Debug)]
pub(crate) enum Statement {
    /// Marks the start of a source statement or, with an empty span, of an `else if`, for debuggers.
    Line(Span),

    Set {
        to: LocalId,
        value: Operand,
    },
    /// With no `check`, the operation is known not to fail.
    Compute {
        to: LocalId,
        op: Op,
        operands: Vec<Operand>,
        check: Option<Span>,
    },
    Require {
        test: Test,
        failure: FailureKind,
        site: Span,
    },
    Load {
        to: LocalId,
        from: Place,
    },
    Store {
        to: Place,
        value: Operand,
    },
    /// Elements of an array, or bytes of a string, as an `int`.
    Length {
        to: LocalId,
        of: Place,
    },

    /// Starts the life of a [`Role::Value`](super::Role) local that is no scalar. It is released when control leaves the
    /// enclosing block, by any path. Lowering gives it a value, whole or part by part, before reading it.
    Own(LocalId),
    /// Releases the value of a local early.
    Release(LocalId),
    /// Points a view at a part, whose type may differ from the view's in whether the outer length is fixed.
    Borrow {
        to: LocalId,
        from: Part,
    },
    /// Points a view at constant data.
    Constant {
        to: LocalId,
        value: Value,
    },
    /// Replaces a value that is no scalar. The types may differ as for `Borrow`, and `from` may lie within `to`.
    Copy {
        to: Place,
        from: Source,
        site: Span,
    },
    /// Copies between two arrays or strings of one length, which may overlap.
    CopyElements {
        to: Part,
        from: Part,
    },
    /// Gives a `T[]` a buffer of its own. It comes before any write to the elements, and changes no value.
    Unshare {
        array: Place,
        site: Span,
    },
    /// Replaces a `T[]` by an unshared one of this length.
    Allocate {
        to: Place,
        length: Operand,
        contents: Contents,
        site: Span,
    },
    /// Unshares a `T[]` or a string, and adds `extra` elements that the next statements write.
    Grow {
        array: Place,
        extra: Operand,
        site: Span,
    },
    /// Keeps only a range of a `T[]`.
    Trim {
        array: Place,
        range: Range,
        site: Span,
    },
    Swap {
        array: Part,
        first: Operand,
        second: Operand,
    },
    Sort(Part),
    Elementwise(Elementwise),

    /// Compares strings, or tests arrays or records for equality.
    Compare {
        to: LocalId,
        comparison: Comparison,
        left: Part,
        right: Part,
    },
    CodePoints {
        to: LocalId,
        of: Part,
    },
    Show {
        value: Input,
        site: Span,
    },
    /// If a pass has made `to` a view, the value is an integer, whose text lasts until this statement runs again.
    ToString {
        to: LocalId,
        value: Input,
        site: Span,
    },
    Ok {
        to: LocalId,
        payload: Input,
        site: Span,
    },
    /// The code is an `int` that is known to be valid.
    Err {
        to: LocalId,
        code: Operand,
    },
    /// As an `int`.
    ErrorCode {
        to: LocalId,
        of: Place,
    },

    /// `to` is a scalar, or a local that has not been given a value since its `Own`.
    Call {
        to: Option<LocalId>,
        function: FunctionId,
        arguments: Vec<Argument>,
        site: Span,
    },
    /// Starts this function again, in constant stack. Each `inout` argument is the parameter in its position.
    TailCall {
        arguments: Vec<Argument>,
        site: Span,
    },
    /// The value's type may differ from the function's as for `Borrow`.
    Return {
        value: Option<Input>,
        site: Span,
    },
    Fail {
        reason: Reason,
        site: Span,
    },
    /// A block of its own, so that what it owns is released at its end.
    Scope(Block),
    If {
        condition: Operand,
        then: Block,
        otherwise: Block,
    },
    Loop {
        label: Label,
        body: Block,
    },
    For(For),
    Break(Label),
    Continue(Label),

    /// Only passes make it. If `body` fails, `replay` runs first, and a failure there is reported instead.
    /// What `body` owns outlives it.
    Attempt {
        body: Block,
        replay: Block,
    },
    /// Only passes make it. Where a pass over `target` in order would overwrite elements before `view` reads them, points
    /// `view` at a copy of them in `spare`. With no `spare`, that is known not to happen, though the two may overlap.
    Detach {
        view: LocalId,
        target: Part,
        spare: Option<LocalId>,
        site: Span,
    },
}

/// A scalar: a constant, or a local that is not `inout`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Constant(Number),
    Local(LocalId),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Test {
    Compare(Comparison, Operand, Operand),
    /// `0 <= index < length`, for two `int`s.
    Index {
        index: Operand,
        length: Operand,
        /// Whether the index is known not to be negative.
        is_natural: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub local: LocalId,
    pub path: Vec<Projection>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Projection {
    Field(usize),
    Index(Operand),
    /// Of a `result` that is known to be a success. It is only read.
    Payload,
}

/// Two `int`s that are known to be in order and in bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub from: Operand,
    pub to: Operand,
}

/// A place, or a range of the elements (or bytes) that it holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Part {
    pub place: Place,
    pub range: Option<Range>,
}

/// A part that is read.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub part: Part,
    /// The part is a whole place that owns its value, which is not read again. So that is taken, and zeros are left.
    pub last_use: bool,
}

/// A value of any type.
#[derive(Clone, Debug)]
pub(crate) enum Input {
    Scalar(Operand),
    Source(Source),
}

/// Its type may differ from the parameter's as for `Borrow`. No other argument overlaps an `inout` one.
#[derive(Clone, Debug)]
pub(crate) enum Argument {
    Value(Input),
    Inout(Part),
}

/// What a new array holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Contents {
    Zeros,
    /// The next statements write every element.
    Unwritten,
}

#[derive(Clone, Debug)]
pub(crate) enum Reason {
    Plain(FailureKind),
    /// `fail`, with its string.
    Message(Part),
    /// `assert_equal`, whose values are written as `show` writes them.
    Unequal(Input, Input),
}

/// A counted loop. The bounds have the counter's type and the step, which is not zero, has any integer type. Neither
/// they nor the counter are assigned in the body.
#[derive(Clone, Debug)]
pub(crate) struct For {
    pub label: Label,
    pub counter: LocalId,
    pub from: Operand,
    pub to: Operand,
    pub step: Operand,
    pub body: Block,
    pub kind: LoopKind,
    /// It is known to have no more iterations than this.
    pub longest: u64,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LoopKind {
    Plain,
    /// Only passes make it, from an array expression. No iteration reads what another writes. A failure ends only its iteration;
    /// after the last, the one reported is that of the earliest statement, in the earliest iteration. It has a `Break` only
    /// if nothing in it can fail.
    Fused,
}

/// An array expression. Its meaning is that each stage runs to its end, over all elements, before the next.
#[derive(Clone, Debug)]
pub(crate) struct Elementwise {
    pub stages: Vec<Stage>,
    /// The array that goes to the sink, and its length.
    pub result: Element,
    pub length: Operand,
    pub sink: Sink,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Stage {
    /// Evaluates operands, tests lengths or prepares the sink. After the first `Apply`, it may fail but has no other
    /// effect that the program can see. It has no `Own` of its own.
    Setup(Block),
    /// One operator. `to` is a scalar local that stands for each element of its result.
    Apply {
        to: LocalId,
        op: Op,
        operands: Vec<Element>,
        length: Operand,
        check: Option<Span>,
    },
    Call(EachCall),
}

/// As [`Stage::Apply`], for a function on scalars that has no effect and never fails.
#[derive(Clone, Debug)]
pub(crate) struct EachCall {
    pub to: LocalId,
    /// A scalar local for the value of one call.
    pub returned: LocalId,
    pub function: FunctionId,
    pub operands: Vec<Element>,
    pub length: Operand,
}

/// An operand of an array operator.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Element {
    /// Serves every element.
    Scalar(Operand),
    /// A view of an array.
    Array(LocalId),
    /// The result of an earlier `Apply` or `Call`.
    Computed(LocalId),
}

#[derive(Clone, Debug)]
pub(crate) enum Sink {
    /// Into an array of the same length. The views in `overlapping`, and no others, may look into it: they keep the
    /// values that they had before the store.
    Store {
        target: Part,
        overlapping: Vec<LocalId>,
    },
    Sum {
        to: LocalId,
        check: Option<Span>,
    },
    LaneSum {
        to: LocalId,
    },
    /// By `Op::Min` or `Op::Max`, of an array that is known not to be empty.
    Extreme {
        to: LocalId,
        op: Op,
    },
    /// `any` or `all`. The result is `decisive` if some element is, and otherwise its opposite.
    Settle {
        to: LocalId,
        decisive: bool,
    },
}

impl Operand {
    pub(crate) fn int(value: i64) -> Self {
        Self::Constant(Number::int(value))
    }

    /// The value of an integer constant.
    pub(crate) fn integer(self) -> Option<i128> {
        match self {
            Self::Constant(number) if !number.ty().is_float() => Some(number.as_integer()),
            Self::Constant(_) | Self::Local(_) => None,
        }
    }
}

impl Place {
    pub(crate) fn join(&self, projection: Projection) -> Self {
        Self { local: self.local, path: [&self.path[..], &[projection]].concat() }
    }

    pub(crate) fn at(&self, index: impl Into<Operand>) -> Self {
        self.join(Projection::Index(index.into()))
    }

    /// Whether the two may share memory, given that they start at one local or at unrelated ones.
    pub(crate) fn may_overlap(&self, other: &Self) -> bool {
        let apart = |pair| matches!(pair, (&Projection::Field(a), &Projection::Field(b)) if a != b);
        self.local == other.local && !self.path.iter().zip(&other.path).any(apart)
    }
}

impl Place {
    /// The fields that its path starts with. The place that they lead to holds all of this one.
    pub(crate) fn leading_fields(&self) -> Vec<usize> {
        let field =
            |projection: &Projection| if let Projection::Field(field) = projection { Some(*field) } else { None };
        self.path.iter().map_while(field).collect()
    }

    /// Whether it is a local, or is reached from one through fields alone.
    pub(crate) fn has_only_fields(&self) -> bool {
        self.path.iter().all(|projection| matches!(projection, Projection::Field(_)))
    }
}

impl Part {
    /// The local, if this is all of one.
    pub(crate) fn whole_local(&self) -> Option<LocalId> {
        (self.range.is_none() && self.place.path.is_empty()).then_some(self.place.local)
    }
}

impl From<LocalId> for Operand {
    fn from(local: LocalId) -> Self {
        Self::Local(local)
    }
}

impl From<Number> for Operand {
    fn from(number: Number) -> Self {
        Self::Constant(number)
    }
}

impl From<LocalId> for Place {
    fn from(local: LocalId) -> Self {
        Self { local, path: Vec::new() }
    }
}

impl<T: Into<Place>> From<T> for Part {
    fn from(place: T) -> Self {
        Self { place: place.into(), range: None }
    }
}

impl<T: Into<Part>> From<T> for Source {
    fn from(part: T) -> Self {
        Self { part: part.into(), last_use: false }
    }
}
