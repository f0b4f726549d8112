//! A failure as a Rust value.

use alloc::string::String;
use core::fmt;

use crate::failure::{FailureKind, status_message};

/// Why a call into a chuchu module failed, and where.
///
/// An `extern` function can make one of its own, which then takes the position of the call in the module:
///
/// ```
/// use chuchu_runtime::{Error, FailureKind};
///
/// fn sensor(channel: i64) -> Result<f64, Error> {
///     if channel == 0 { Ok(21.5) } else { Err(Error::new(format!("no channel {channel}"))) }
/// }
///
/// let error = sensor(3).unwrap_err();
/// assert_eq!(error.kind(), FailureKind::Extern);
/// assert_eq!(error.to_string(), "no channel 3");
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    pub(crate) kind: FailureKind,
    pub(crate) detail: String,
    pub(crate) code: Option<i32>,
    pub(crate) file: &'static str,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

impl Error {
    /// An error for an `extern` function to return.
    pub fn new(message: impl Into<String>) -> Self {
        Self { detail: message.into(), ..FailureKind::Extern.into() }
    }

    /// The error of a failed `result` with this status.
    pub fn from_code(code: i32) -> Self {
        Self { code: Some(code), ..FailureKind::ErrorResult.into() }
    }

    /// The same error, with this position if it has none yet.
    #[doc(hidden)]
    #[must_use]
    pub fn at(self, file: &'static str, line: u32, column: u32) -> Self {
        if self.line == 0 { Self { file, line, column, ..self } } else { self }
    }

    /// What went wrong.
    pub fn kind(&self) -> FailureKind {
        self.kind
    }

    /// The source file, relative to the crate's root. It is empty if the error has no position.
    pub fn file(&self) -> &'static str {
        self.file
    }

    /// The line, from 1. It is 0 if the error has no position.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The column, in bytes from 1. It is 0 if the error has no position.
    pub fn column(&self) -> u32 {
        self.column
    }

    /// The status of a failed `result`, or the one given to `sys.exit`.
    pub fn code(&self) -> Option<i32> {
        self.code
    }
}

impl From<FailureKind> for Error {
    fn from(kind: FailureKind) -> Self {
        Self { kind, detail: String::new(), code: None, file: "", line: 0, column: 0 }
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::new(message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self::new(message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.code {
            Some(code) if self.kind == FailureKind::Exit => write!(f, "exit with status {code}")?,
            Some(code) => write!(f, "{} (error code {code})", status_message(code.into()))?,
            None => self.kind.describe(&self.detail).iter().try_for_each(|piece| f.write_str(piece))?,
        }
        if self.line != 0 {
            write!(f, " at {}:{}:{}", self.file, self.line, self.column)?;
        }
        Ok(())
    }
}

// `unwrap` and a `main` that returns an error both print this, so it reads as the message does.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({self})", self.kind)
    }
}

impl core::error::Error for Error {}
