//! A call from Rust into generated code. With nothing to convert, it inlines to a few stores and the call itself.

use core::marker::PhantomData;
use core::{ptr, slice};

use super::rows::Rows;
use super::{Memory, Raw, Value, Way, transfer};
use crate::abi::Outcome;
use crate::{Context, Error, FailureKind};

/// Declares `$context`, the address of a new [`Context`] for `$table`, and `$out`, that of room for a returned value.
///
/// It calls nothing, so in an unoptimised build a debugger steps from a binding straight into the module.
#[doc(hidden)]
#[macro_export]
#[collapse_debuginfo(yes)]
macro_rules! __prepare {
    ($context:ident, $out:ident, $table:path) => {
        let mut $out = const { ::core::mem::MaybeUninit::uninit() };
        let $out = &raw mut $out;
        $crate::__prepare!($context, $table);
    };
    ($context:ident, $table:path) => {
        let mut $context = const { ::core::mem::MaybeUninit::<$crate::bindings::Context>::uninit() };
        let $context = &raw mut $context as *mut $crate::bindings::BlankContext;
        (*$context).head.table = &raw const $table.0 as *const *const ();
        (*$context).head.stack_limit = 0;
        (*$context).head.variant = 0;
        (*$context).platform = ::core::option::Option::None;
        (*$context).has_state = false;
        let $context = $context as *mut $crate::bindings::Context;
    };
}

/// Room for a returned value: as generated code writes it, which comes first, and as Rust has it.
#[repr(C)]
pub struct Returned<R, T> {
    raw: R,
    value: T,
}

type Out<T> = *mut core::mem::MaybeUninit<T>;

/// The conversions of one call.
pub struct Call {
    memory: Memory,
    /// Of the function's name, for the errors that have no better: a failed `result` or conversion, or too little stack.
    position: (&'static str, u32, u32),
}

impl Call {
    #[inline(always)]
    pub fn at(file: &'static str, line: u32, column: u32) -> Self {
        Self { memory: Memory::default(), position: (file, line, column) }
    }

    pub fn lend<'a, T: Value>(&'a self, value: &'a T) -> Argument<'a, T> {
        self.lend_all(slice::from_ref(value))
    }

    pub fn lend_all<'a, T: Value>(&'a self, values: &'a [T]) -> Argument<'a, T> {
        let start = transfer::lend(values, &self.memory).data.cast();
        Argument { start, length: values.len(), giver: None, memory: &self.memory, borrow: PhantomData }
    }

    /// # Safety
    /// As for [`Self::give_all`].
    pub unsafe fn give<'a, T: Value>(&'a self, value: &'a mut T) -> Argument<'a, T> {
        // SAFETY: the caller's promise.
        unsafe { self.give_all(slice::from_mut(value)) }
    }

    /// Moves `inout` values to generated code, until the argument is dropped.
    ///
    /// # Safety
    /// The argument must be dropped, with its fields as they were: the values are not valid until then.
    pub unsafe fn give_all<'a, T: Value>(&'a self, values: &'a mut [T]) -> Argument<'a, T> {
        let (giver, length, memory) = (values.as_mut_ptr(), values.len(), &self.memory);
        // SAFETY: both have room for `length` values.
        let give = |&raw: &_| unsafe { transfer(giver, raw, length, Way::Give, memory) };
        let raw = memory.admits::<T>(length).then(|| memory.loan(length)).flatten().inspect(give);
        let start = raw.unwrap_or(ptr::null_mut()).cast();
        Argument { start, length, giver: raw.map(|_| giver), memory, borrow: PhantomData }
    }

    pub fn lend_rows<'a, 'r, T: Value + Copy>(&'a self, rows: &'a [&'r [T]]) -> Rows<'a, 'r, T> {
        Rows::lend(rows, &self.memory)
    }

    /// # Safety
    /// `T` must be a number or a `bool`, and generated code must be given the rows as a list of slices.
    pub unsafe fn give_rows<'a, 'r, T: Value + Copy>(&'a self, rows: &'a mut [&'r mut [T]]) -> Rows<'a, 'r, T> {
        // SAFETY: the caller's promise.
        unsafe { Rows::give(rows, &self.memory) }
    }

    /// Room on the heap for a returned value that is too large for a second copy on the stack. Ask [`Self::ready`].
    pub fn room<T>(&self) -> Out<T> {
        self.memory.loan(1).unwrap_or(ptr::null_mut())
    }

    /// Whether every conversion so far is complete.
    #[inline(always)]
    pub fn ready(&self) -> Result<(), Error> {
        self.memory.outcome().map_err(|kind| self.locate(kind.into()))
    }

    /// The error of a call that has no room to start.
    #[cold]
    pub fn stack_overflow(&self) -> Error {
        self.locate(FailureKind::StackOverflow.into())
    }

    /// What generated code returned. If an `extern` function panicked, the panic goes on from here.
    ///
    /// # Safety
    /// A function that returns a `T` must have just returned `status`, having been given `context` and `out`, which are
    /// used up. Its arguments must still be lent, as the value may borrow from them. `given` holds the `inout` ones.
    #[inline(always)]
    pub unsafe fn finish<T: Value>(
        &self,
        context: *mut Context,
        status: u32,
        out: Out<Returned<T::Raw, T>>,
        given: impl Sized,
    ) -> Result<T, Error> {
        let out = out.cast::<Returned<T::Raw, T>>();
        // SAFETY: the caller's promise.
        unsafe {
            close(context, status)?;
            self.receive(&raw mut (*out).value, &raw mut (*out).raw, given)
        }
    }

    /// As [`Self::finish`], for a function that returns a `result<T>`.
    ///
    /// # Safety
    /// As for [`Self::finish`].
    #[inline(always)]
    pub unsafe fn finish_result<T: Value>(
        &self,
        context: *mut Context,
        status: u32,
        out: Out<Returned<Outcome<T::Raw>, T>>,
        given: impl Sized,
    ) -> Result<T, Error> {
        let out = out.cast::<Returned<Outcome<T::Raw>, T>>();
        // SAFETY: the caller's promise. There is a payload exactly if the code is 0.
        unsafe {
            close(context, status)?;
            if let code @ 1.. = (*out).raw.code {
                drop(given);
                self.ready()?;
                return Err(self.locate(Error::from_code(code as i32)));
            }
            self.receive(&raw mut (*out).value, &raw mut (*out).raw.payload, given)
        }
    }

    /// Takes `raw` over by way of `value`, and gives the `inout` arguments back. A debug build copies the value here, in
    /// a frame that is not on the stack while the module and its `extern` functions run.
    #[inline]
    unsafe fn receive<T: Value>(&self, value: *mut T, raw: *mut T::Raw, given: impl Sized) -> Result<T, Error> {
        // SAFETY: the callers' promises. A shared type is its own raw twin, and the value is either dropped or read.
        unsafe {
            let value = if T::SHARED { raw.cast() } else { value };
            if !T::SHARED {
                T::convert(value, raw, Way::Take, &self.memory);
            }
            drop(given);
            self.ready().inspect_err(|_| value.drop_in_place())?;
            Ok(value.read())
        }
    }

    #[inline(always)]
    fn locate(&self, error: Error) -> Error {
        let (file, line, column) = self.position;
        error.at(file, line, column)
    }
}

/// As [`Call::finish`], for a value that needs no conversion. Even an unused `Call` costs a few stores.
///
/// # Safety
/// As for [`Call::finish`], and `T` must be shared.
#[inline(always)]
pub unsafe fn finish_shared<T: Value>(context: *mut Context, status: u32, out: Out<T::Raw>) -> Result<T, Error> {
    // SAFETY: the caller's promise. A shared type is its own raw twin.
    unsafe {
        close(context, status)?;
        Ok(out.cast::<T>().read())
    }
}

/// # Safety
/// Generated code must have just returned `status`, having been given `context`, which is used up.
#[inline(always)]
unsafe fn close(context: *mut Context, status: u32) -> Result<(), Error> {
    // SAFETY: the caller's promise.
    unsafe {
        if status != 0 {
            return Err(stop(context, status));
        }
        context.drop_in_place();
    }
    Ok(())
}

/// # Safety
/// As for [`Context::error`], and the context is used up.
#[cold]
#[inline(never)]
unsafe fn stop(context: *mut Context, status: u32) -> Error {
    // SAFETY: the caller's promise.
    let mut context = unsafe { context.read() };
    #[cfg(feature = "std")]
    if let Some(panic) = context.panic().take() {
        std::panic::resume_unwind(panic);
    }
    // SAFETY: the caller's promise.
    unsafe { context.error(status) }
}

/// Values in generated code's layout.
pub struct Argument<'a, T: Value> {
    pub start: *mut Raw,
    pub length: usize,
    /// Where they go back to, if they were given.
    giver: Option<*mut T>,
    memory: &'a Memory,
    borrow: PhantomData<&'a mut T>,
}

impl<T: Value> Drop for Argument<'_, T> {
    fn drop(&mut self) {
        if let Some(giver) = self.giver {
            // SAFETY: an `inout` argument keeps its length and holds valid values, also after a failure.
            unsafe { transfer(giver, self.start.cast(), self.length, Way::Take, self.memory) }
        }
    }
}
