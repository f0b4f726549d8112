//! `sort`, in place and with no allocation.
//!
//! Each sort is a lot of code, so each is `inline`: only a program that uses one compiles it.

use crate::abi::Array;
use crate::memory::{lent, lent_mut};

macro_rules! sorts {
    ($($name:ident: $($type:ty),* => $sort:expr;)*) => {$($(
        #[inline]
        pub unsafe extern "C" fn $name(data: *mut $type, n: usize) {
            // SAFETY: generated code lends the elements.
            $sort(unsafe { lent_mut(data, n) });
        }
    )*)*};
}

sorts! {
    sort_i8: i8 => <[_]>::sort_unstable;
    sort_i16: i16 => <[_]>::sort_unstable;
    sort_i32: i32 => <[_]>::sort_unstable;
    sort_i64: i64 => <[_]>::sort_unstable;
    sort_u8: u8 => <[_]>::sort_unstable;
    sort_u16: u16 => <[_]>::sort_unstable;
    sort_u32: u32 => <[_]>::sort_unstable;
    sort_u64: u64 => <[_]>::sort_unstable;
    sort_f32: f32 => |floats| numbers_first(floats, f32::is_nan).sort_unstable_by(f32::total_cmp);
    sort_f64: f64 => |floats| numbers_first(floats, f64::is_nan).sort_unstable_by(f64::total_cmp);
}

/// Moves the NaNs of either sign to the end, and gives what is before them.
fn numbers_first<T: Copy>(floats: &mut [T], is_nan: impl Fn(T) -> bool) -> &mut [T] {
    let mut count = floats.len();
    for index in (0..count).rev() {
        if is_nan(floats[index]) {
            count -= 1;
            floats.swap(index, count);
        }
    }
    &mut floats[..count]
}

#[inline]
pub unsafe extern "C" fn sort_string(data: *mut Array, n: usize) {
    // SAFETY: generated code lends the elements, and each is a live string.
    unsafe { lent_mut(data, n).sort_unstable_by_key(|string| lent(string.data, string.length)) }
}
