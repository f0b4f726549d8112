//! The error of an export that has one of its own.

use core::fmt;

use crate::Error;

/// The error of an export that returns `result<T, E>`. It prints as whichever it holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ErrorOr<E> {
    /// The function returned `err` with this.
    Returned(E),
    /// A check failed, such as for overflow.
    Failed(Error),
}

impl<E> From<Error> for ErrorOr<E> {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl<E: fmt::Display> fmt::Display for ErrorOr<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Returned(error) => error.fmt(f),
            Self::Failed(error) => error.fmt(f),
        }
    }
}

impl<E: core::error::Error> core::error::Error for ErrorOr<E> {}
