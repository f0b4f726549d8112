//! A growing text that remembers running out of memory, so that only its last user has to check.

use alloc::vec::Vec;
use core::{fmt, mem};

use crate::abi::Array;
use crate::failure::{FailureKind, Status};
use crate::memory;

/// Up to this size a finished text is copied, so that its buffer can be used again.
const COPIED: usize = 4096;

/// Bytes that are meant to become a string.
#[derive(Default)]
pub struct Text {
    bytes: Vec<u8>,
    exhausted: bool,
}

impl Text {
    #[inline(never)]
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        if self.reserve(bytes.len() as u64) {
            self.bytes.extend_from_slice(bytes);
        }
    }

    pub(crate) fn push_str(&mut self, text: &str) {
        self.push(text.as_bytes());
    }

    pub(crate) fn repeat(&mut self, byte: u8, count: u64) {
        if self.reserve(count) {
            self.bytes.resize(self.bytes.len() + count as usize, byte);
        }
    }

    fn reserve(&mut self, extra: u64) -> bool {
        self.exhausted = self.exhausted || !usize::try_from(extra).is_ok_and(|n| self.bytes.try_reserve(n).is_ok());
        !self.exhausted
    }

    /// All that was pushed, if it all fitted.
    pub(crate) fn bytes(&mut self) -> Option<&mut [u8]> {
        (!self.exhausted).then_some(&mut self.bytes)
    }

    pub(crate) fn truncate(&mut self, length: usize) {
        self.bytes.truncate(length);
    }

    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
        self.exhausted = false;
    }

    /// Empties the text, and gives its bytes if they all fitted.
    pub(crate) fn take(&mut self) -> Option<Vec<u8>> {
        let Self { bytes, exhausted } = mem::take(self);
        (!exhausted).then_some(bytes)
    }

    /// Empties the text into a string.
    pub(crate) fn finish(&mut self) -> Result<Array, FailureKind> {
        if self.exhausted || self.bytes.len() > COPIED {
            return self.take().and_then(memory::adopt).ok_or(FailureKind::OutOfMemory);
        }
        let copy = memory::copy(&self.bytes);
        self.clear();
        copy
    }
}

impl fmt::Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text);
        Ok(())
    }
}

/// Checks that bytes from outside can be a string.
pub(crate) fn validate(bytes: &[u8]) -> Result<(), Status> {
    if bytes.contains(&0) {
        return Err(Status::ContainsNul);
    }
    core::str::from_utf8(bytes).map(drop).map_err(|_| Status::InvalidUtf8)
}

/// Drops C's white space, which unlike Rust's has the vertical tab.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(|c| matches!(c, ' ' | '\t'..='\r'))
}
