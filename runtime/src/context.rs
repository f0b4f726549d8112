//! What one outermost call into generated code carries with it.

use alloc::string::String;
use alloc::vec::Vec;
use core::mem::{MaybeUninit, offset_of};

use crate::abi::{ContextHead, Position};
use crate::platform::{Host, Platform};
use crate::text::Text;
use crate::{Error, FailureKind, stack, variant};

/// The first argument of every generated function, and of most entry points.
///
/// Making one is five stores and dropping it is one test: whatever else a call needs is set up when it is first used.
#[repr(C)]
pub struct Context<'a> {
    pub head: ContextHead,
    platform: Option<&'a dyn Platform>,
    has_state: bool,
    state: MaybeUninit<State>,
}

/// The fields that a new [`Context`] must have written, for bindings that make one in place.
#[repr(C)]
pub struct BlankContext<'a> {
    pub head: ContextHead,
    pub platform: Option<&'a dyn Platform>,
    pub has_state: bool,
}

const _: () = assert!(offset_of!(BlankContext, has_state) == offset_of!(Context, has_state));

#[cfg(feature = "std")]
pub(crate) type Panic = alloc::boxed::Box<dyn core::any::Any + Send>;

#[derive(Default)]
struct State {
    text: Text,
    /// What `sys.exit` was given, or what an `extern` function returned.
    raised: Option<Error>,
    #[cfg(feature = "std")]
    panic: Option<Panic>,
}

impl<'a> Context<'a> {
    /// A context for a call from Rust, with no stack limit and the baseline variant.
    #[inline(always)]
    pub fn new(table: *const *const ()) -> Self {
        let head = ContextHead { table, stack_limit: 0, variant: 0, position: MaybeUninit::uninit() };
        Self { head, platform: None, has_state: false, state: MaybeUninit::uninit() }
    }

    /// A context whose input and output go to `platform`, and not through Rust's standard library.
    pub fn on(platform: &'a dyn Platform, table: *const *const ()) -> Self {
        let mut context = Self::new(table);
        context.platform = Some(platform);
        context
    }

    /// Sets the stack limit for a call that takes up to `frames` bytes between two tests of it, and says whether there
    /// is room to start that call. An export that reads the limit must not be called without it.
    #[inline(always)]
    #[must_use]
    pub fn limit_stack(&mut self, frames: usize) -> bool {
        stack::limit(frames).map(|limit| self.head.stack_limit = limit).is_some()
    }

    /// Sets the variant to the best that this processor has.
    #[inline(always)]
    pub fn choose_variant(&mut self) {
        self.head.variant = variant::chosen();
    }

    /// Keeps an error for [`error`](Self::error), and gives the status to return in its place.
    pub fn raise(&mut self, error: Error) -> u32 {
        let kind = error.kind;
        self.state().raised = Some(error);
        kind as u32
    }

    /// The error for a status that is not 0.
    ///
    /// # Safety
    /// Generated code that is part of this program must have just returned `status`, having been given this context.
    #[cold]
    pub unsafe fn error(&mut self, status: u32) -> Error {
        // SAFETY: the outermost generated function writes the position before it returns a failure.
        let position = unsafe { self.head.position.assume_init() };
        // SAFETY: the path is in the constant data of an object that is linked into the program.
        let file = unsafe { position.file() };
        self.take_error(status).at(file, position.line, position.column)
    }

    /// The error for a status that is not 0, with no position unless it was raised with one.
    pub(crate) fn take_error(&mut self, status: u32) -> Error {
        let state = self.state();
        if let Some(error) = state.raised.take() {
            return error;
        }
        let Some(detail) = state.text.take() else { return FailureKind::OutOfMemory.into() };
        match FailureKind::from_status(status) {
            // The text may be half of something else.
            FailureKind::OutOfMemory => FailureKind::OutOfMemory.into(),
            kind => Error { detail: into_string(detail), ..kind.into() },
        }
    }

    /// Takes over the details of a failure on another thread.
    #[cfg(feature = "rayon")]
    pub(crate) fn adopt_failure(&mut self, other: &mut Context) {
        core::mem::swap(self.text(), other.text());
    }

    /// The scratch text. It is empty between uses, and holds a failure's details.
    pub(crate) fn text(&mut self) -> &mut Text {
        &mut self.state().text
    }

    /// What an `extern` function panicked with.
    #[cfg(feature = "std")]
    pub(crate) fn panic(&mut self) -> &mut Option<Panic> {
        &mut self.state().panic
    }

    pub(crate) fn platform(&self) -> &'a dyn Platform {
        self.platform.unwrap_or(&Host)
    }

    /// Fails with a message that goes on with these pieces.
    pub(crate) fn fail(&mut self, kind: FailureKind, detail: &[&str]) -> FailureKind {
        let text = self.text();
        text.clear();
        detail.iter().for_each(|piece| text.push_str(piece));
        kind
    }

    #[inline(never)]
    fn state(&mut self) -> &mut State {
        if !core::mem::replace(&mut self.has_state, true) {
            self.state.write(State::default());
        }
        // SAFETY: it has been written.
        unsafe { self.state.assume_init_mut() }
    }

    #[cold]
    #[inline(never)]
    fn release(&mut self) {
        *self.state() = State::default();
    }
}

impl Drop for Context<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.has_state {
            self.release();
        }
    }
}

impl Position {
    /// # Safety
    /// The path must live for `'a`.
    pub(crate) unsafe fn file<'a>(&self) -> &'a str {
        // SAFETY: the caller's promise, and the compiler writes paths in UTF-8.
        unsafe { crate::memory::lent_str(self.file, self.file_length as usize) }
    }
}

fn into_string(detail: Vec<u8>) -> String {
    // SAFETY: a failure's details are made of whole strings and numbers only.
    unsafe { String::from_utf8_unchecked(detail) }
}
