//! The Rust types that stand for chuchu's, each with its raw twin.

use core::mem::MaybeUninit;
use core::ptr;

use crate::bindings::Memory;
use crate::{Error, FailureKind};

/// What becomes of a Rust value and its raw twin. The one that is written need not be initialised, and is not dropped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    /// The raw value borrows from the Rust one, and from the [`Memory`].
    Lend,
    /// The raw value takes the Rust one's buffers, and leaves empty ones there.
    Give,
    /// The Rust value is a copy of the raw one.
    Copy,
    /// The Rust value takes the raw one's buffers.
    Take,
    /// The raw value is dropped. There is no Rust one, and its address is not used.
    Release,
}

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

/// Carries `count` values across.
///
/// # Safety
/// Both addresses must have room for that many, unless there are none. Those that `way` reads must be valid, and must
/// not be used again if it takes or releases them.
pub unsafe fn transfer<T: Value>(rust: *mut T, raw: *mut T::Raw, count: usize, way: Way, memory: &Memory) {
    // SAFETY: the caller's promise. A shared type is plain bytes, the same on both sides.
    unsafe {
        match way {
            _ if count == 0 || size_of::<T>() == 0 => {}
            _ if !T::SHARED => (0..count).for_each(|i| T::convert(rust.wrapping_add(i), raw.add(i), way, memory)),
            Way::Lend | Way::Give => raw.cast::<T>().copy_from_nonoverlapping(rust, count),
            Way::Copy | Way::Take => rust.copy_from_nonoverlapping(raw.cast(), count),
            Way::Release => {}
        }
    }
}

/// The Rust value that a raw one becomes.
///
/// # Safety
/// As for [`transfer()`], and `way` must be one that writes Rust values.
#[inline]
pub unsafe fn fetch<T: Value>(raw: *mut T::Raw, way: Way, memory: &Memory) -> T {
    let mut value = MaybeUninit::uninit();
    // SAFETY: the caller's promise.
    unsafe {
        transfer(value.as_mut_ptr(), raw, 1, way, memory);
        value.assume_init()
    }
}

/// The raw twin of a value that owns no memory.
#[inline]
pub fn twin<T: Value + Copy>(value: &T) -> MaybeUninit<T::Raw> {
    let mut raw = MaybeUninit::uninit();
    // SAFETY: lending only reads the value, and one that is `Copy` borrows nothing from the memory.
    unsafe { transfer(ptr::from_ref(value).cast_mut(), raw.as_mut_ptr(), 1, Way::Lend, &Memory::default()) };
    raw
}

/// Between a `usize` and an `int`, for the export at this position.
#[inline]
pub fn resize<A, B: TryFrom<A>>(value: A, (file, line, column): (&'static str, u32, u32)) -> Result<B, Error> {
    B::try_from(value).map_err(|_| Error::from(FailureKind::ValueOutOfRange).at(file, line, column))
}

/// Gives a value of a generic export the type of one of its instances, or the other way round.
///
/// # Safety
/// `A` and `B` must be the same type.
#[inline(always)]
pub unsafe fn same<A, B>(value: A) -> B {
    // SAFETY: the caller's promise.
    unsafe { core::mem::transmute_copy(&core::mem::ManuallyDrop::new(value)) }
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

/// Lets an enum cross. It lists the record's fields after the first, and for each variant the field of each payload.
#[doc(hidden)]
#[macro_export]
macro_rules! __choice {
    (
        [$($generic:ident),*] $ty:ty, $shape:literal, $shared:literal, $tag:ty { $($slot:ident: $held:ty),* }
        $(, $number:literal => $variant:ident { $($payload:tt: $field:ident),* })*
    ) => {
        const _: () = {
            use $crate::bindings::{Memory, Record, Value, Way};

            #[repr(C)]
            pub struct Fields<$($generic: Value),*> {
                tag: $tag,
                $($slot: <$held as Value>::Raw,)*
            }

            // SAFETY: an enum is a `repr(C)` struct of its tag and its raw fields, which are zero where they are not used.
            unsafe impl<$($generic: Value),*> Value for $ty {
                type Raw = Fields<$($generic),*>;
                const SHARED: bool = $shared;

                #[inline]
                unsafe fn convert(rust: *mut Self, raw: *mut Self::Raw, way: Way, _memory: &Memory) {
                    // SAFETY: the caller's promise, for each payload. Generated code makes only the tags of variants.
                    unsafe {
                        if let Way::Lend | Way::Give = way {
                            raw.write_bytes(0, 1);
                        }
                        match way {
                            Way::Lend => match &*rust {$(Self::$variant { $($payload: $field),* } => {
                                (*raw).tag = $number;
                                $($crate::bindings::transfer(::core::ptr::from_ref($field).cast_mut(), &raw mut (*raw).$field, 1, way, _memory);)*
                            })*},
                            Way::Give => match &mut *rust {$(Self::$variant { $($payload: $field),* } => {
                                (*raw).tag = $number;
                                $($crate::bindings::transfer(::core::ptr::from_mut($field), &raw mut (*raw).$field, 1, way, _memory);)*
                            })*},
                            Way::Copy | Way::Take => rust.write(match u32::from((*raw).tag) {
                                $($number => Self::$variant { $($payload: $crate::bindings::fetch(&raw mut (*raw).$field, way, _memory)),* },)*
                                _ => ::core::hint::unreachable_unchecked(),
                            }),
                            Way::Release => {
                                $($crate::bindings::transfer::<$held>(::core::ptr::null_mut(), &raw mut (*raw).$slot, 1, way, _memory);)*
                            }
                        }
                    }
                }
            }

            impl<$($generic: Value),*> Record for $ty {
                const SHAPE: u64 = $shape;
            }
        };
    };
}

__choice!([T] Option<T>, 0, false, u8 { value: T }, 0 => None {}, 1 => Some { 0: value });
__choice!([T, E] Result<T, E>, 0, false, u8 { value: T, error: E }, 0 => Ok { 0: value }, 1 => Err { 0: error });
