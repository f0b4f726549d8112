//! A call from generated code back into Rust, for an `extern function`.

use alloc::vec::Vec;
use core::ops::{Deref, DerefMut};
use core::{mem, ptr};

use super::{Memory, Raw, Value, Way, transfer};
use crate::abi::{Array, Outcome};
use crate::memory::{lent, lent_mut, lent_str};
use crate::{Context, Error, FailureKind, stack};

/// Where a function that returns nothing returns it.
pub const NOWHERE: *mut Raw = ptr::dangling_mut();

/// What the Rust function for an `extern function` may return.
#[diagnostic::on_unimplemented(
    message = "the Rust function for this `extern function` returns `{Self}`",
    label = "it must return `{T}` or `Result<{T}, chuchu_runtime::Error>`"
)]
pub trait Answer<T> {
    fn value(&mut self) -> Result<&mut T, Error>;
}

impl<T> Answer<T> for T {
    #[inline]
    fn value(&mut self) -> Result<&mut T, Error> {
        Ok(self)
    }
}

impl<T> Answer<T> for Result<T, Error> {
    #[inline]
    fn value(&mut self) -> Result<&mut T, Error> {
        self.as_mut().map_err(|error| mem::replace(error, FailureKind::Extern.into()))
    }
}

/// Where the value of one call of an `extern function` goes.
pub struct Reply<'a, T: Value> {
    raw: *mut T::Raw,
    memory: &'a Memory,
}

impl<T: Value> Reply<'_, T> {
    /// Hands over what the Rust function returned.
    #[inline]
    pub fn give(self, answer: &mut impl Answer<T>) -> Result<(), Error> {
        let value = answer.value()?;
        // SAFETY: a reply is made only for an address that has room for the value.
        unsafe { transfer::<T>(value, self.raw, 1, Way::Give, self.memory) };
        Ok(())
    }
}

/// Runs `body`, and gives the status for generated code. No panic unwinds into that code.
///
/// # Safety
/// `context` must be that of a call from the bindings, and `out` must have room for a `T::Raw`. `body` must give its
/// reply exactly if it succeeds.
#[inline]
pub unsafe fn answer<T: Value>(
    context: *mut Context,
    out: *mut Raw,
    body: impl FnOnce(&Callback, Reply<T>) -> Result<(), Error>,
) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { respond(context, out.cast(), body).map_or_else(|error| (*context).raise(error), |()| 0) }
}

/// As [`answer`], for a function that returns a `result<T>`. An error that has a result's code is a failed result, and
/// any other is a failure of the call.
///
/// # Safety
/// As for [`answer`], with room for an [`Outcome`].
#[inline]
pub unsafe fn answer_with_result<T: Value>(
    context: *mut Context,
    out: *mut Raw,
    body: impl FnOnce(&Callback, Reply<T>) -> Result<(), Error>,
) -> u32 {
    let out = out.cast::<Outcome<T::Raw>>();
    // SAFETY: the caller's promise.
    unsafe {
        (*out).code = match respond(context, &raw mut (*out).payload, body) {
            Ok(()) => 0,
            Err(error) => match (error.kind(), error.code()) {
                (FailureKind::ErrorResult, Some(code @ 1..)) => {
                    out.write_bytes(0, 1);
                    code as u32
                }
                (FailureKind::ErrorResult, _) => return (*context).raise(FailureKind::InvalidErrorCode.into()),
                _ => return (*context).raise(error),
            },
        };
    }
    0
}

/// # Safety
/// As for [`answer`].
#[inline]
unsafe fn respond<T: Value>(
    context: *mut Context,
    raw: *mut T::Raw,
    body: impl FnOnce(&Callback, Reply<T>) -> Result<(), Error>,
) -> Result<(), Error> {
    let callback = Callback(Memory::default());
    // SAFETY: the caller's promise.
    let _in_extern = stack::InExtern::enter(unsafe { (*context).head.stack_limit });
    let body = || body(&callback, Reply { raw, memory: &callback.0 });
    // Whatever a panic leaves half-changed, it is resumed before the caller can look.
    #[cfg(feature = "std")]
    let outcome = std::panic::catch_unwind(core::panic::AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        // SAFETY: the caller's promise.
        *unsafe { (*context).panic() } = Some(panic);
        Err(FailureKind::Extern.into())
    });
    // Here a panic cannot be caught, and ends the program as its handler sees fit.
    #[cfg(not(feature = "std"))]
    let outcome = body();
    let converted = callback.ready();
    if outcome.is_ok() && converted.is_err() {
        // SAFETY: the reply was given. Generated code will release this place too, so it must then own nothing.
        unsafe {
            transfer::<T>(ptr::null_mut(), raw, 1, Way::Release, &callback.0);
            raw.write_bytes(0, 1);
        }
    }
    converted.and(outcome)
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
    /// Whether every conversion so far is complete. If not, neither are the views.
    #[inline]
    pub fn ready(&self) -> Result<(), Error> {
        Ok(self.0.outcome()?)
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

impl<T: Value> View<'_, T> {
    /// The value of a complete view of one.
    #[inline]
    pub fn only(&self) -> &T {
        &self[0]
    }

    #[inline]
    pub fn only_mut(&mut self) -> &mut T {
        &mut self[0]
    }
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
            // SAFETY: just the values that were taken go back, also in a panic.
            unsafe { transfer(self.converted.as_mut_ptr(), self.raw, self.converted.len(), Way::Give, self.memory) }
        }
    }
}
