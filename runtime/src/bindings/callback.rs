//! A call from generated code back into Rust, for an `extern function`.

use alloc::vec::Vec;
use core::mem::ManuallyDrop;
use core::ops::{Deref, DerefMut};
use core::ptr;

use super::transfer::{self, Memory, Way, transfer};
use super::value::Coded;
use super::{Raw, Value};
use crate::abi::Array;
use crate::memory::{lent, lent_mut, lent_str};
use crate::{Context, Error, FailureKind};

/// Where a function that returns nothing returns it.
pub const NOWHERE: *mut Raw = ptr::dangling_mut();

/// What the Rust function for an `extern function` may return.
#[diagnostic::on_unimplemented(
    message = "the Rust function for this `extern function` returns `{Self}`",
    label = "it must return `{T}` or `Result<{T}, chuchu_runtime::Error>`"
)]
pub trait Answer<T> {
    fn into_result(self) -> Result<T, Error>;
}

impl<T> Answer<T> for T {
    #[inline]
    fn into_result(self) -> Result<T, Error> {
        Ok(self)
    }
}

impl<T> Answer<T> for Result<T, Error> {
    #[inline]
    fn into_result(self) -> Self {
        self
    }
}

/// Runs `body`, writes its value to `out`, and gives the status for generated code. No panic unwinds into that code.
///
/// # Safety
/// `context` must be that of a call from the bindings, and `out` must have room for a `T::Raw`.
#[inline]
pub unsafe fn answer<T: Value>(
    context: *mut Context,
    out: *mut Raw,
    body: impl FnOnce(&Callback) -> Result<T, Error>,
) -> u32 {
    let callback = Callback(Memory::default());
    // Whatever a panic leaves half-changed, it is resumed before the caller can look.
    #[cfg(feature = "std")]
    let outcome = std::panic::catch_unwind(core::panic::AssertUnwindSafe(|| body(&callback))).unwrap_or_else(|panic| {
        // SAFETY: the caller's promise.
        *unsafe { (*context).panic() } = Some(panic);
        Err(FailureKind::Extern.into())
    });
    // Here a panic cannot be caught, and ends the program as its handler sees fit.
    #[cfg(not(feature = "std"))]
    let outcome = body(&callback);
    // SAFETY: the caller's promise. The value is given away once, and released if the module is not to have it.
    unsafe {
        match outcome {
            Ok(value) => transfer::<T>(&mut *ManuallyDrop::new(value), out.cast(), 1, Way::Give, &callback.0),
            Err(error) => return (*context).raise(error),
        }
        callback.ready().err().map_or(0, |error| {
            transfer::<T>(ptr::null_mut(), out.cast(), 1, Way::Release, &callback.0);
            (*context).raise(error)
        })
    }
}

/// As [`answer`], for a function that returns a `result<T>`.
///
/// # Safety
/// As for [`answer`].
#[inline]
pub unsafe fn answer_with_result<T: Value>(
    context: *mut Context,
    out: *mut Raw,
    body: impl FnOnce(&Callback) -> Result<T, Error>,
) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { answer(context, out, |callback| Coded::new(body(callback))) }
}

/// # Safety
/// These must be the bytes of a string that is lent for `'a`.
#[inline]
pub unsafe fn text<'a>(start: *const u8, length: usize) -> &'a str {
    // SAFETY: the caller's promise.
    unsafe { lent_str(start, length) }
}

/// Converts the arguments of one call of an `extern function`.
pub struct Callback(Memory);

impl Callback {
    /// Whether there was memory for every conversion so far. If not, the views are incomplete.
    #[inline]
    pub fn ready(&self) -> Result<(), Error> {
        if self.0.is_exhausted() { Err(FailureKind::OutOfMemory.into()) } else { Ok(()) }
    }

    /// # Safety
    /// These must be raw values that are lent for as long as the view lives, and it must only be read.
    #[inline]
    pub unsafe fn view<T: Value>(&self, start: *const T::Raw, length: usize) -> View<'_, T> {
        // SAFETY: the caller's promise.
        unsafe { self.convert(start.cast_mut(), length, Way::Copy) }
    }

    /// # Safety
    /// These must be raw values that are lent as `inout` for as long as the view lives, and it must be dropped.
    #[inline]
    pub unsafe fn view_mut<T: Value>(&self, start: *mut T::Raw, length: usize) -> View<'_, T> {
        // SAFETY: the caller's promise.
        unsafe { self.convert(start, length, Way::Take) }
    }

    #[inline]
    unsafe fn convert<T: Value>(&self, raw: *mut T::Raw, length: usize, way: Way) -> View<'_, T> {
        let array = Array { data: raw.cast(), length, owner: ptr::null_mut() };
        // SAFETY: the callers' promises.
        let converted = if T::SHARED { None } else { unsafe { transfer::gather(array, way, &self.0) } };
        View { raw, length, converted: converted.unwrap_or_default(), way, memory: &self.0 }
    }
}

/// Generated code's values as a Rust slice: in place if they are shared, and otherwise converted.
pub struct View<'a, T: Value> {
    raw: *mut T::Raw,
    length: usize,
    converted: Vec<T>,
    way: Way,
    memory: &'a Memory,
}

impl<T: Value> Deref for View<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the values are lent, and a shared type is its own raw twin.
        if T::SHARED { unsafe { lent(self.raw.cast(), self.length) } } else { &self.converted }
    }
}

impl<T: Value> DerefMut for View<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: likewise, and only a view of an `inout` argument is written.
        if T::SHARED { unsafe { lent_mut(self.raw.cast(), self.length) } } else { &mut self.converted }
    }
}

impl<T: Value> Drop for View<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if !T::SHARED && self.way == Way::Take {
            let taken = self.converted.len();
            // SAFETY: just the values that were taken go back, also in a panic, and the vector forgets them.
            unsafe {
                self.converted.set_len(0);
                transfer(self.converted.as_mut_ptr(), self.raw, taken, Way::Give, self.memory);
            }
        }
    }
}
