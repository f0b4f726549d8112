//! Finding an entry point by its name, and calling it with arguments that are known only at run time.

use core::ptr;

use super::types::*;

/// An entry point.
#[derive(Clone, Copy)]
pub struct EntryPoint {
    /// What goes into a context's table.
    pub address: *const (),
    /// Calls it with one word for each parameter: an integer, an exposed address, or the bits of a float.
    /// The words must be arguments that the entry point's contract allows.
    pub call: unsafe fn(&[u64]) -> u64,
}

macro_rules! define_find {
    ($($name:ident($($parameter:ident: $type:ty),*) -> $returned:ty;)+) => {
        /// The entry point of this name.
        #[inline] // So that a program which looks nothing up does not compile them all.
        pub fn find(name: &str) -> Option<EntryPoint> {
            Some(match name {
                $(stringify!($name) => EntryPoint {
                    address: super::$name as *const (),
                    call: |words| {
                        let &[$($parameter),*] = words else { panic!("wrong number of arguments") };
                        // SAFETY: `call` is an unsafe function, whose caller vouches for the words.
                        let returned: $returned = unsafe { super::$name($(<$type>::from_word($parameter)),*) };
                        returned.into_word()
                    },
                },)+
                _ => return None,
            })
        }
    };
}

crate::with_entry_points!(define_find);

trait Parameter {
    /// # Safety
    /// For a reference, the word must be the exposed address of a value that it may borrow.
    unsafe fn from_word(word: u64) -> Self;
}

trait Returned {
    fn into_word(self) -> u64;
}

macro_rules! words {
    ($trait:ident for $($type:ty),*: $method:item) => {
        $(impl $trait for $type { $method })*
    };
}

words!(Parameter for u32, u64, i64, usize: unsafe fn from_word(word: u64) -> Self { word as Self });
words!(Parameter for f32: unsafe fn from_word(word: u64) -> Self { Self::from_bits(word as u32) });
words!(Parameter for f64: unsafe fn from_word(word: u64) -> Self { Self::from_bits(word) });
words!(Returned for u32, i32, usize: fn into_word(self) -> u64 { self as u64 });
words!(Returned for f32: fn into_word(self) -> u64 { self.to_bits().into() });
words!(Returned for f64: fn into_word(self) -> u64 { self.to_bits() });
words!(Returned for *mut Owner: fn into_word(self) -> u64 { self.expose_provenance() as u64 });
words!(Returned for (): fn into_word(self) -> u64 { 0 });

impl<T> Parameter for *const T {
    unsafe fn from_word(word: u64) -> Self {
        ptr::with_exposed_provenance(word as usize)
    }
}

impl<T> Parameter for *mut T {
    unsafe fn from_word(word: u64) -> Self {
        ptr::with_exposed_provenance_mut(word as usize)
    }
}

impl<T> Parameter for &mut T {
    unsafe fn from_word(word: u64) -> Self {
        // SAFETY: the caller's promise.
        unsafe { &mut *<*mut T>::from_word(word) }
    }
}
