//! The Rust types that stand for chuchu's, each with its raw twin.

use alloc::string::String;
use alloc::vec::Vec;
use core::mem;

use super::transfer::{self, Memory, Way, transfer};
use crate::abi::Array;

/// A type that can cross to generated code.
///
/// # Safety
/// `Raw` must have the layout that [`abi`](crate::abi) gives the chuchu type, and `convert` must do as [`Way`] says.
pub unsafe trait Value: Sized {
    type Raw;

    /// Whether the two have the same layout and own nothing, so that they need no conversion.
    const SHARED: bool;

    /// # Safety
    /// As for [`transfer()`], of one value.
    unsafe fn convert(_rust: *mut Self, _raw: *mut Self::Raw, _way: Way, _memory: &Memory) {}
}

macro_rules! shared {
    ($($ty:ty)*) => {$(
        // SAFETY: generated code uses this very type.
        unsafe impl Value for $ty {
            type Raw = Self;
            const SHARED: bool = true;
        }
    )*};
}

shared!(() bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64);

// SAFETY: a `T[N]` is its elements, one after another.
unsafe impl<T: Value, const N: usize> Value for [T; N] {
    type Raw = [T::Raw; N];
    const SHARED: bool = T::SHARED;

    unsafe fn convert(rust: *mut Self, raw: *mut Self::Raw, way: Way, memory: &Memory) {
        // SAFETY: the caller's promise.
        unsafe { transfer::<T>(rust.cast(), raw.cast(), N, way, memory) }
    }
}

// SAFETY: a `T[]` is an `Array` of raw elements.
unsafe impl<T: Value> Value for Vec<T> {
    type Raw = Array;
    const SHARED: bool = false;

    #[inline]
    unsafe fn convert(rust: *mut Self, raw: *mut Array, way: Way, memory: &Memory) {
        // SAFETY: the caller's promise.
        unsafe {
            match way {
                Way::Lend => raw.write(transfer::lend(&*rust, memory)),
                Way::Give => raw.write(transfer::give(mem::take(&mut *rust), memory)),
                Way::Copy => rust.write(transfer::copy(*raw, memory)),
                Way::Take => rust.write(transfer::take(*raw, memory)),
                Way::Release => transfer::release::<T>(*raw, memory),
            }
        }
    }
}

// SAFETY: a `string` is an `Array` of bytes.
unsafe impl Value for String {
    type Raw = Array;
    const SHARED: bool = false;

    #[inline]
    unsafe fn convert(rust: *mut Self, raw: *mut Array, way: Way, memory: &Memory) {
        // SAFETY: the caller's promise, and every chuchu string is UTF-8.
        unsafe {
            match way {
                Way::Lend => raw.write(transfer::lend((*rust).as_bytes(), memory)),
                Way::Give => raw.write(transfer::give(mem::take(&mut *rust).into_bytes(), memory)),
                Way::Copy => rust.write(Self::from_utf8_unchecked(transfer::copy(*raw, memory))),
                Way::Take => rust.write(Self::from_utf8_unchecked(transfer::take(*raw, memory))),
                Way::Release => transfer::release::<u8>(*raw, memory),
            }
        }
    }
}

/// The struct for a record.
pub trait Record: Value {
    /// A hash of the names and types of its fields, at every depth.
    const SHAPE: u64;
}

/// Stops the build if another module's struct is not for the record that this module has in mind.
pub const fn expect_shape<T: Record>(shape: u64) {
    assert!(T::SHAPE == shape, "the module given to `share_records` has a different record of this name");
}

/// Lets a struct cross. It must have just these fields, in a record's order, and be `repr(C)` if they are all shared.
#[doc(hidden)]
#[macro_export]
macro_rules! __record {
    ($record:path { $($field:ident: $ty:ty),* }, $shape:literal) => {
        const _: () = {
            use $crate::bindings::{Memory, Record, Value, Way, transfer};

            #[repr(C)]
            pub struct Fields {
                $($field: <$ty as Value>::Raw,)*
            }

            // SAFETY: a record is a `repr(C)` struct of its raw fields, and each of them is carried across.
            unsafe impl Value for $record {
                type Raw = Fields;
                const SHARED: bool = { let shared = true; $(let shared = shared && <$ty as Value>::SHARED;)* shared };

                unsafe fn convert(rust: *mut Self, raw: *mut Fields, way: Way, memory: &Memory) {$(
                    // The Rust address may be null, which only wrapping arithmetic allows.
                    let field = rust.wrapping_byte_add(::core::mem::offset_of!(Self, $field));
                    // SAFETY: the caller's promise, for one field.
                    unsafe { transfer::<$ty>(field.cast(), &raw mut (*raw).$field, 1, way, memory) };
                )*}
            }

            impl Record for $record {
                const SHAPE: u64 = $shape;
            }
        };
    };
}
