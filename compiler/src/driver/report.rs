//! Errors or warnings, together with the text that they point into.

use std::fmt;

use crate::diagnostic::{self, Diagnostic, Style};
use crate::source::Sources;
use crate::{link, llvm, target};

/// The messages of one build. It displays them as the commands print them, `error:` included.
#[derive(Clone, Default)]
pub struct Report {
    diagnostics: Vec<Diagnostic>,
    sources: Sources,
}

impl Report {
    #[doc(hidden)]
    pub fn new(diagnostics: Vec<Diagnostic>, sources: Sources) -> Self {
        Self { diagnostics, sources }
    }

    /// The messages as data.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The files that their spans are in.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// All the messages. Unless there are none, the text ends with a newline.
    pub fn render(&self, style: Style) -> String {
        diagnostic::render(&self.diagnostics, &self.sources, style)
    }
}

#[cfg(feature = "editor")]
impl From<crate::editor::Unparsed> for Report {
    fn from(unparsed: crate::editor::Unparsed) -> Self {
        Self::new(unparsed.diagnostics, unparsed.sources)
    }
}

impl From<Diagnostic> for Report {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::new(vec![diagnostic], Sources::default())
    }
}

impl From<link::Error> for Report {
    fn from(error: link::Error) -> Self {
        Diagnostic::from(error).into()
    }
}

impl From<target::Error> for Report {
    fn from(error: target::Error) -> Self {
        let (diagnostic, sources) = error.diagnostic();
        Self::new(vec![diagnostic.clone()], sources.clone())
    }
}

impl From<llvm::Error> for Report {
    fn from(error: llvm::Error) -> Self {
        link::Error::from(error).into()
    }
}

impl From<llvm::Error> for link::Error {
    fn from(error: llvm::Error) -> Self {
        let text = error.to_string();
        let (facts, help) =
            text.split_once("\nhelp: ").map_or((&*text, None), |(facts, help)| (facts, Some(help.into())));
        let mut lines = facts.lines().map(|line| line.trim().to_owned());
        Self { message: lines.next().unwrap_or_default(), output: lines.collect(), help }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.render(Style::Plain).trim_end())
    }
}

// `unwrap` and `main` print this, and the derived form would hold every source file.
impl fmt::Debug for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Report {}
