//! The one error of this crate: text that is ready for the user.

use std::path::Path;
use std::{fmt, io};

/// Why a build failed. It displays as the compiler's whole messages, with their source lines.
#[derive(Clone)]
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self(format!("error: {message}"))
    }

    /// From text that has its own `error:`.
    pub(crate) fn rendered(text: impl fmt::Display) -> Self {
        Self(text.to_string())
    }

    /// For `map_err`, where `action` completes "cannot … PATH".
    pub(crate) fn io(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::new(format_args!("cannot {action} {}: {error}", path.display()))
    }

    pub(crate) fn help(self, help: impl fmt::Display) -> Self {
        Self(format!("{self}\nhelp: {help}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The same as `Display`, since this is what `unwrap` and a `main` that returns the error print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
