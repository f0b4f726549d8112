//! A call from Rust into generated code. With nothing to convert, it inlines to a few stores and the call itself.

use core::cell::Cell;
use core::marker::PhantomData;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::{ptr, slice};

use super::transfer::{self, Memory, Way, transfer};
use super::value::Coded;
use super::{Raw, Table, Value};
use crate::abi::ContextHead;
use crate::{Context, Error, FailureKind};

#[cfg(feature = "std")]
pub(super) type Panic = alloc::boxed::Box<dyn core::any::Any + Send>;
#[cfg(not(feature = "std"))]
pub(super) type Panic = core::convert::Infallible;

/// What the context of a call from the bindings is the start of.
#[repr(C)]
pub(super) struct Frame {
    pub context: Context<'static>,
    /// From an `extern` function. That fails the call, so a call that succeeds has nothing here to drop.
    pub panic: ManuallyDrop<Option<Panic>>,
}

enum Stop {
    Failed(Error),
    Panicked(Panic),
}

impl Frame {
    /// # Safety
    /// As for [`Context::error`].
    #[cold]
    #[inline(never)]
    unsafe fn stop(&mut self, status: u32) -> Stop {
        // SAFETY: the caller's promise.
        self.panic.take().map_or_else(|| Stop::Failed(unsafe { self.context.error(status) }), Stop::Panicked)
    }
}

/// What a generated function needs in its context, and where it is declared.
#[derive(Clone, Copy)]
pub struct Export {
    table: *const *const (),
    reads_stack_limit: bool,
    reads_variant: bool,
    /// For the errors that have no better position: a failed `result`, and no memory for a conversion.
    position: (&'static str, u32, u32),
}

impl Export {
    #[inline(always)]
    pub fn new<const N: usize>(table: &'static Table<N>, file: &'static str, line: u32, column: u32) -> Self {
        Self { table: table.0.as_ptr(), reads_stack_limit: false, reads_variant: false, position: (file, line, column) }
    }

    #[inline(always)]
    #[must_use]
    pub fn recursive(self) -> Self {
        Self { reads_stack_limit: true, ..self }
    }

    #[inline(always)]
    #[must_use]
    pub fn vectorised(self) -> Self {
        Self { reads_variant: true, ..self }
    }

    /// Has `body` convert the arguments and make the call. A panic in an `extern` function goes on from here, once
    /// the module has cleaned up and the `inout` arguments are back.
    ///
    /// # Safety
    /// `body` must call [`Call::run`] once.
    #[inline(always)]
    pub unsafe fn call<T: Value>(self, body: impl FnOnce(&Call<T>)) -> Result<T, Error> {
        let mut value = MaybeUninit::<T>::uninit();
        let call = Call { export: self, out: value.as_mut_ptr(), memory: Memory::default(), stop: Cell::new(None) };
        body(&call);
        match call.stop.into_inner() {
            // SAFETY: `run` wrote the value, as it did not stop.
            None if !call.memory.is_exhausted() => Ok(unsafe { value.assume_init() }),
            None => {
                // SAFETY: likewise.
                unsafe { value.assume_init_drop() };
                Err(self.locate(FailureKind::OutOfMemory.into()))
            }
            Some(Stop::Failed(error)) => Err(error),
            #[cfg(feature = "std")]
            Some(Stop::Panicked(panic)) => std::panic::resume_unwind(panic),
        }
    }

    /// As [`Self::call`], for a function that returns a `result<T>`.
    ///
    /// # Safety
    /// As for [`Self::call`].
    #[inline(always)]
    pub unsafe fn call_for_result<T: Value>(self, body: impl FnOnce(&Call<Coded<T>>)) -> Result<T, Error> {
        // SAFETY: the caller's promise.
        unsafe { self.call(body) }?.into_result().map_err(|error| self.locate(error))
    }

    #[inline(always)]
    fn locate(self, error: Error) -> Error {
        let (file, line, column) = self.position;
        error.at(file, line, column)
    }
}

/// A call that is under way, and that returns a `T`.
pub struct Call<T> {
    export: Export,
    out: *mut T,
    memory: Memory,
    stop: Cell<Option<Stop>>,
}

impl<T: Value> Call<T> {
    pub fn lend<'a, A: Value>(&'a self, value: &'a A) -> Argument<'a, A> {
        self.lend_all(slice::from_ref(value))
    }

    pub fn lend_all<'a, A: Value>(&'a self, values: &'a [A]) -> Argument<'a, A> {
        let raw = transfer::lend(values, &self.memory).data.cast();
        Argument { raw, length: values.len(), giver: None, memory: &self.memory, borrow: PhantomData }
    }

    /// # Safety
    /// As for [`Self::give_all`].
    pub unsafe fn give<'a, A: Value>(&'a self, value: &'a mut A) -> Argument<'a, A> {
        // SAFETY: the caller's promise.
        unsafe { self.give_all(slice::from_mut(value)) }
    }

    /// Moves `inout` values to generated code, until the argument is dropped.
    ///
    /// # Safety
    /// The argument must be dropped, as the values are not valid until then.
    pub unsafe fn give_all<'a, A: Value>(&'a self, values: &'a mut [A]) -> Argument<'a, A> {
        let (start, length, memory) = (values.as_mut_ptr(), values.len(), &self.memory);
        // SAFETY: both have room for `length` values.
        let raw = memory.loan(length).inspect(|&raw| unsafe { transfer(start, raw, length, Way::Give, memory) });
        Argument { raw: raw.unwrap_or(ptr::null_mut()), length, giver: raw.map(|_| start), memory, borrow: PhantomData }
    }

    /// Makes the call, unless there was no memory for an argument.
    ///
    /// # Safety
    /// `function` must call generated code that is as the [`Export`] describes, and that returns a `T`.
    #[inline(always)]
    pub unsafe fn run(&self, function: impl FnOnce(*mut ContextHead, *mut Raw) -> u32) {
        if self.memory.is_exhausted() {
            return self.stop.set(Some(Stop::Failed(self.export.locate(FailureKind::OutOfMemory.into()))));
        }
        let mut frame = Frame { context: Context::new(self.export.table), panic: ManuallyDrop::new(None) };
        if self.export.reads_stack_limit {
            frame.context.limit_stack();
        }
        if self.export.reads_variant {
            frame.context.choose_variant();
        }
        let mut raw = MaybeUninit::<T::Raw>::uninit();
        let status = function((&raw mut frame).cast(), raw.as_mut_ptr().cast());
        // SAFETY: generated code has returned either a failure or a value, which may borrow from arguments that are
        // still lent, and which `out` has room for.
        unsafe {
            if status != 0 {
                self.stop.set(Some(frame.stop(status)));
            } else {
                transfer(self.out, raw.as_mut_ptr(), 1, Way::Take, &self.memory);
            }
        }
    }
}

/// Values in generated code's layout.
pub struct Argument<'a, T: Value> {
    raw: *mut T::Raw,
    length: usize,
    /// Where they go back to, if they were given.
    giver: Option<*mut T>,
    memory: &'a Memory,
    borrow: PhantomData<&'a mut T>,
}

impl<T: Value> Argument<'_, T> {
    pub fn start(&self) -> *mut Raw {
        self.raw.cast()
    }

    pub fn length(&self) -> usize {
        self.length
    }
}

impl<T: Value> Drop for Argument<'_, T> {
    fn drop(&mut self) {
        if let Some(giver) = self.giver {
            // SAFETY: an `inout` argument keeps its length and holds valid values, also after a failure.
            unsafe { transfer(giver, self.raw, self.length, Way::Take, self.memory) }
        }
    }
}
