//! A fault of the machine rather than of the program: a missing tool, a file that cannot be written.

use std::path::Path;
use std::{fmt, io};

use crate::diagnostic::Diagnostic;

/// What went wrong outside the program, and how to mend it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    pub message: String,
    /// The last lines that a failed tool printed.
    pub output: Vec<String>,
    pub help: Option<String>,
}

impl Error {
    /// An error with no help.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), output: Vec::new(), help: None }
    }

    /// Says how to mend it.
    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// For `map_err`: "cannot `verb` `path`", and the system's reason.
    pub fn io(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| {
            // `tempfile` adds a random path of its own, which means nothing to the reader.
            let reason = error.to_string();
            let reason = reason.split(" at path ").next().unwrap_or_default();
            Self::new(format!("cannot {verb} {}: {reason}", path.display()))
        }
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        Self { notes: error.output, help: error.help, ..Self::general(error.message) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)?;
        self.output.iter().try_for_each(|line| write!(formatter, "\n  {line}"))?;
        self.help.iter().try_for_each(|help| write!(formatter, "\nhelp: {help}"))
    }
}

impl std::error::Error for Error {}
