//! What a twin in C or ISPC returns, as it follows from what the Rust twin does.

use std::ffi::c_void;
use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::slice;

use chuchu_bench_twins::release::extremes::Range;
use chuchu_bench_twins::release::integer::Summary;

pub trait Returned {
    /// `Debug` writes this as it writes `Self`.
    type InC: Debug;
}

macro_rules! as_it_is {
    ($($result:ty),*) => {$(
        impl Returned for $result {
            type InC = Self;
        }
    )*};
}

as_it_is!((), bool, u16, u32, i32, i64, f32, Range, Summary);

impl<T: Debug> Returned for Vec<T> {
    type InC = Allocated<T>;
}

impl Returned for String {
    type InC = Text;
}

/// Names the C type of a Rust twin's result. The twin is not called.
pub fn like<R: Returned>(_twin: impl FnOnce() -> R) -> Type<R::InC> {
    Type(PhantomData)
}

pub struct Type<T>(PhantomData<T>);

impl<T> Type<T> {
    pub fn is(self, value: T) -> T {
        value
    }
}

/// The `Allocated` of c/kernels.h.
#[repr(C)]
pub struct Allocated<T> {
    elements: *mut T,
    length: usize,
}

impl<T> Allocated<T> {
    fn elements(&self) -> &[T] {
        if self.length == 0 {
            return &[];
        }
        // SAFETY: Only a twin makes one of these, from `length` elements that it has written.
        unsafe { slice::from_raw_parts(self.elements, self.length) }
    }
}

impl<T> Drop for Allocated<T> {
    fn drop(&mut self) {
        unsafe extern "C" {
            fn free(memory: *mut c_void);
        }
        // SAFETY: The twin had the memory from `malloc`, and gave it up.
        unsafe { free(self.elements.cast()) }
    }
}

impl<T: Debug> Debug for Allocated<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.elements().fmt(formatter)
    }
}

#[repr(transparent)]
pub struct Text(Allocated<u8>);

impl Debug for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        String::from_utf8_lossy(self.0.elements()).fmt(formatter)
    }
}
