//! Errors and warnings as data, and the two forms in which they are printed.

#[cfg(feature = "json")]
mod json;
mod render;
mod spelling;

pub use render::Style;
#[doc(hidden)]
pub use render::render;
pub(crate) use spelling::closest;

use crate::source::Span;

/// Whether a diagnostic stops the build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    Error,
    Warning,
    /// What became of a loop.
    Remark,
}

/// One error or warning: what is wrong, where, and how to mend it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// Absent where there is no text to point at, as for a missing entry file.
    pub span: Option<Span>,
    /// What stands beside the caret. It may be empty.
    pub label: String,
    /// Other places that explain it.
    pub related: Vec<(Span, String)>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    /// Replacements that carry out the help, in order and all in the file of `span`.
    pub edits: Vec<(Span, String)>,
}

impl Diagnostic {
    /// An error at a place in the source.
    #[doc(hidden)]
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Self { span: Some(span), ..Self::general(message) }
    }

    /// A warning at a place in the source.
    #[doc(hidden)]
    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, message) }
    }

    pub(crate) fn remark(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Remark, ..Self::error(span, message) }
    }

    /// An error with no place in the source.
    #[doc(hidden)]
    pub fn general(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            message: message.into(),
            span: None,
            label: String::new(),
            related: Vec::new(),
            notes: Vec::new(),
            help: None,
            edits: Vec::new(),
        }
    }

    /// Sets what stands beside the caret.
    #[must_use]
    #[doc(hidden)]
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.label = label.into();
        self
    }

    /// Points at another place.
    #[must_use]
    #[doc(hidden)]
    pub fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    /// Adds a line of background.
    #[must_use]
    #[doc(hidden)]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Says how to mend it.
    #[must_use]
    #[doc(hidden)]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Adds a replacement that carries out the help.
    #[must_use]
    pub(crate) fn edit(mut self, span: Span, replacement: impl Into<String>) -> Self {
        self.edits.push((span, replacement.into()));
        self
    }

    /// Whether it stops the build.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
