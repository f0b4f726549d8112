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
    // The loops have no branches, so they are vectorised.
    if bytes.iter().fold(0, |seen, &byte| seen | byte | byte.wrapping_sub(1)) < 0x80 {
        return Ok(());
    } else if bytes.contains(&0) {
        return Err(Status::ContainsNul);
    }
    let breaks = |bytes: &[u8]| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|start| bytes.get(start..).unwrap_or_default());
        a.iter().zip(b).zip(c).zip(d).fold(false, |seen, (((&a, &b), &c), &d)| seen | breaks_utf8([a, b, c], d))
    };
    // The text is taken to have ASCII before and after it.
    let (kept, mut head, mut tail) = (bytes.len().min(3), [0; 6], [0; 6]);
    head[3..][..kept].copy_from_slice(&bytes[..kept]);
    tail[3 - kept..3].copy_from_slice(&bytes[bytes.len() - kept..]);
    if breaks(&head[..3 + kept]) || breaks(bytes) || breaks(&tail) { Err(Status::InvalidUtf8) } else { Ok(()) }
}

/// Whether `byte` cannot follow these three in UTF-8.
#[inline(always)]
fn breaks_utf8([third, second, last]: [u8; 3], byte: u8) -> bool {
    let is_awaited = (last >= 0xC0) | (second >= 0xE0) | (third >= 0xF0);
    let is_never_valid = (byte & 0xFE == 0xC0) | (byte >= 0xF5);
    let is_overlong = (last == 0xE0) & (byte < 0xA0) | (last == 0xF0) & (byte < 0x90);
    let is_no_character = (last == 0xED) & (byte >= 0xA0) | (last == 0xF4) & (byte >= 0x90);
    (is_awaited != (byte & 0xC0 == 0x80)) | is_never_valid | is_overlong | is_no_character
}

/// Drops C's white space, which unlike Rust's has the vertical tab.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(|c| matches!(c, ' ' | '\t'..='\r'))
}
