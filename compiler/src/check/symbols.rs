//! What each name in the source means, for an editor. It is gathered in spite of errors.

use super::builtins::Entry;
use crate::model::Scalar;
use crate::source::{FileId, Span};

#[derive(Default)]
pub(crate) struct Symbols {
    pub definitions: Vec<Definition>,
    /// Each use of a name, and the name in its definition.
    pub references: Vec<(Span, Span)>,
    pub builtins: Vec<(Span, &'static Entry)>,
    /// The name after each `.`, which may be empty, with what it belongs to.
    pub members: Vec<(Span, Owner)>,
}

#[cfg_attr(not(feature = "editor"), expect(dead_code))]
pub(crate) struct Definition {
    pub name: Span,
    pub kind: Kind,
    pub owner: Owner,
    pub exported: bool,
    /// Its first line, with types filled in.
    pub signature: String,
    /// All of its text.
    pub extent: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Variable,
    Constant,
    Function,
    Record,
    Field,
    Enum,
    Variant,
    /// A generic parameter that is a type.
    Generic,
    /// An import, and its file.
    Module(Option<FileId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    /// The text in which a variable is visible.
    Scope(Span),
    File(FileId),
    /// By its name.
    Record(Span),
    Scalar(Scalar),
}
