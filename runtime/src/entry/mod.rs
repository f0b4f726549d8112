//! The functions that generated code and the standard modules call, and the one list of them.
//!
//! Each is `entry::NAME` to the bindings, [`find`]`("NAME")` to the interpreter and the JIT, and the symbol
//! `chuchu_rt_NAME` in a standalone runtime. All have the same contract: the arguments are as [`abi`](crate::abi) says.
#![allow(clippy::missing_safety_doc)]

mod format;
mod io;
mod lookup;
mod math;
mod parallel;
#[cfg(feature = "sdl")]
mod sdl;
mod sort;
mod sys;
mod text;

use core::mem::MaybeUninit;

pub use format::*;
pub use io::*;
pub use lookup::{EntryPoint, find};
pub use math::*;
pub use parallel::*;
#[cfg(feature = "sdl")]
pub use sdl::*;
pub use sort::*;
pub use sys::*;
pub use text::*;

use crate::FailureKind;
use crate::abi::Outcome;
use crate::failure::Status;
pub use crate::memory::{allocate, allocate_zeroed, deallocate, grow};

/// The short names of the types in the list.
pub mod types {
    pub use crate::abi::{Array, ContextHead, Outcome, Owner};

    pub type Cx<'a, 'b> = &'a mut crate::Context<'b>;
    pub type Out<'a, T> = &'a mut core::mem::MaybeUninit<T>;
    /// The first byte of a string or a `u8[]`.
    pub type Bytes = *const u8;
}

/// Calls a macro with the signature of every entry point.
#[doc(hidden)]
#[macro_export]
macro_rules! with_entry_points {
    ($($callback:ident)::+) => {
        $crate::with_optional_entry_points! {
            [$($callback)::+]
            allocate(count: u64, size: usize, align: usize) -> *mut Owner;
            allocate_zeroed(count: u64, size: usize, align: usize) -> *mut Owner;
            grow(owner: *mut Owner, data: *mut u8, length: usize, extra: u64, size: usize, align: usize) -> *mut Owner;
            deallocate(owner: *mut Owner) -> ();

            parallel_for(cx: *mut ContextHead, task: *const (), arguments: *const (), from: i64, to: i64, step: i64, size: i64) -> u32;
            parallel_cut(counter: u64, unit: i64, length: usize) -> usize;

            put_text(cx: Cx, s: Bytes, n: usize) -> ();
            put_quoted(cx: Cx, s: Bytes, n: usize) -> ();
            put_signed(cx: Cx, value: i64) -> ();
            put_unsigned(cx: Cx, value: u64) -> ();
            signed_text(room: *mut u8, value: i64) -> usize;
            unsigned_text(room: *mut u8, value: u64) -> usize;
            put_float(cx: Cx, value: f64, digits: u32) -> ();
            show_text(cx: Cx) -> u32;
            take_text(cx: Cx, out: Out<Array>) -> u32;
            parse_int(cx: Cx, s: Bytes, n: usize, out: Out<Outcome<i64>>) -> u32;
            parse_float(cx: Cx, s: Bytes, n: usize, out: Out<Outcome<f64>>) -> u32;
            status_message(cx: Cx, code: i64, out: Out<Array>) -> u32;

            input(cx: Cx, prompt: Bytes, n: usize, out: Out<Array>) -> u32;
            try_input(cx: Cx, prompt: Bytes, n: usize, out: Out<Outcome<Array>>) -> u32;
            read_file(cx: Cx, path: Bytes, n: usize, out: Out<Array>) -> u32;
            try_read_file(cx: Cx, path: Bytes, n: usize, out: Out<Outcome<Array>>) -> u32;
            write_file(cx: Cx, path: Bytes, n: usize, s: Bytes, m: usize, out: Out<i64>) -> u32;
            try_write_file(cx: Cx, path: Bytes, n: usize, s: Bytes, m: usize, out: Out<Outcome<i64>>) -> u32;
            print(cx: Cx, s: Bytes, n: usize) -> u32;
            eprint(cx: Cx, s: Bytes, n: usize) -> u32;

            sort_i8(data: *mut i8, n: usize) -> ();
            sort_i16(data: *mut i16, n: usize) -> ();
            sort_i32(data: *mut i32, n: usize) -> ();
            sort_i64(data: *mut i64, n: usize) -> ();
            sort_u8(data: *mut u8, n: usize) -> ();
            sort_u16(data: *mut u16, n: usize) -> ();
            sort_u32(data: *mut u32, n: usize) -> ();
            sort_u64(data: *mut u64, n: usize) -> ();
            sort_f32(data: *mut f32, n: usize) -> ();
            sort_f64(data: *mut f64, n: usize) -> ();
            sort_string(data: *mut Array, n: usize) -> ();

            tan_f32(x: f32) -> f32;
            tan_f64(x: f64) -> f64;
            asin_f32(x: f32) -> f32;
            asin_f64(x: f64) -> f64;
            acos_f32(x: f32) -> f32;
            acos_f64(x: f64) -> f64;
            atan_f32(x: f32) -> f32;
            atan_f64(x: f64) -> f64;
            atan2_f32(x: f32, y: f32) -> f32;
            atan2_f64(x: f64, y: f64) -> f64;
            hypot_f32(x: f32, y: f32) -> f32;
            hypot_f64(x: f64, y: f64) -> f64;
            remainder_f32(x: f32, y: f32) -> f32;
            remainder_f64(x: f64, y: f64) -> f64;
            fma_f32(a: f32, b: f32, c: f32) -> f32;
            fma_f64(a: f64, b: f64, c: f64) -> f64;

            text_length(s: Bytes, n: usize) -> usize;
            compare_text(a: Bytes, n: usize, b: Bytes, m: usize) -> i32;
            text_bytes(cx: Cx, s: Bytes, n: usize, out: Out<Array>) -> u32;
            text_from_bytes(cx: Cx, bytes: *mut Array, out: Out<Outcome<Array>>) -> u32;
            text_slice(cx: Cx, s: Bytes, n: usize, from: i64, to: i64, out: Out<Array>) -> u32;
            text_find(cx: Cx, s: Bytes, n: usize, part: Bytes, m: usize, out: Out<i64>) -> u32;
            text_split(cx: Cx, s: Bytes, n: usize, separator: Bytes, m: usize, out: Out<Array>) -> u32;
            text_replace(cx: Cx, s: Bytes, n: usize, old: Bytes, m: usize, new: Bytes, k: usize, out: Out<Array>) -> u32;
            text_trim(cx: Cx, s: Bytes, n: usize, out: Out<Array>) -> u32;
            text_upper(cx: Cx, s: Bytes, n: usize, out: Out<Array>) -> u32;
            text_lower(cx: Cx, s: Bytes, n: usize, out: Out<Array>) -> u32;
            text_char(cx: Cx, code: i64, out: Out<Array>) -> u32;
            text_starts_with(cx: Cx, s: Bytes, n: usize, part: Bytes, m: usize, out: Out<bool>) -> u32;
            text_ends_with(cx: Cx, s: Bytes, n: usize, part: Bytes, m: usize, out: Out<bool>) -> u32;
            text_fixed(cx: Cx, x: f64, digits: i64, out: Out<Array>) -> u32;

            sys_args(cx: Cx, out: Out<Array>) -> u32;
            sys_exit(cx: Cx, code: i64) -> u32;
            sys_now(cx: Cx, out: Out<i64>) -> u32;
            sys_sleep(cx: Cx, milliseconds: i64) -> u32;
            sys_open(cx: Cx, path: Bytes, n: usize, mode: Bytes, m: usize, out: Out<Outcome<i64>>) -> u32;
            sys_read(cx: Cx, fd: i64, buffer: *mut u8, n: usize, out: Out<Outcome<i64>>) -> u32;
            sys_write(cx: Cx, fd: i64, data: Bytes, n: usize, out: Out<Outcome<i64>>) -> u32;
            sys_close(cx: Cx, fd: i64) -> u32;
        }
    };
}

#[cfg(feature = "sdl")]
#[doc(hidden)]
#[macro_export]
macro_rules! with_optional_entry_points {
    ([$($callback:ident)::+] $($others:tt)*) => {
        $($callback)::+! {
            $($others)*
            sdl_open(cx: Cx, title: Bytes, n: usize, width: i64, height: i64) -> u32;
            sdl_close(cx: Cx) -> u32;
            sdl_poll(cx: Cx, out: Out<bool>) -> u32;
            sdl_key_down(cx: Cx, name: Bytes, n: usize, out: Out<bool>) -> u32;
            sdl_mouse_x(cx: Cx, out: Out<i64>) -> u32;
            sdl_mouse_y(cx: Cx, out: Out<i64>) -> u32;
            sdl_mouse_down(cx: Cx, button: i64, out: Out<bool>) -> u32;
            sdl_set_color(cx: Cx, r: i64, g: i64, b: i64) -> u32;
            sdl_clear(cx: Cx) -> u32;
            sdl_line(cx: Cx, x1: i64, y1: i64, x2: i64, y2: i64) -> u32;
            sdl_rect(cx: Cx, x: i64, y: i64, w: i64, h: i64) -> u32;
            sdl_fill_rect(cx: Cx, x: i64, y: i64, w: i64, h: i64) -> u32;
            sdl_blit(cx: Cx, pixels: *const u32, n: usize, width: i64, height: i64) -> u32;
            sdl_get_pixel(cx: Cx, x: i64, y: i64, out: Out<u32>) -> u32;
            sdl_present(cx: Cx) -> u32;
            sdl_delay(cx: Cx, milliseconds: i64) -> u32;
            sdl_ticks(cx: Cx, out: Out<i64>) -> u32;
            sdl_open_audio(cx: Cx, rate: i64, channels: i64) -> u32;
            sdl_queue_audio(cx: Cx, samples: *const i16, n: usize) -> u32;
        }
    };
}

#[cfg(not(feature = "sdl"))]
#[doc(hidden)]
#[macro_export]
macro_rules! with_optional_entry_points {
    ([$($callback:ident)::+] $($others:tt)*) => {
        $($callback)::+! { $($others)* }
    };
}

/// The table of a module that uses `std.sdl` or, if the feature is off, one error that names it.
#[cfg(feature = "sdl")]
#[doc(hidden)]
#[macro_export]
macro_rules! require_sdl {
    ($table:expr) => {
        $table
    };
}

#[cfg(not(feature = "sdl"))]
#[doc(hidden)]
#[macro_export]
macro_rules! require_sdl {
    ($table:expr) => {
        ::core::compile_error!(
            "this module uses std.sdl, which needs the `sdl` feature: run `cargo add chuchu-runtime --features sdl`"
        )
    };
}

/// Defines the symbol `chuchu_rt_NAME` for every entry point. Only a standalone runtime may do that.
#[doc(hidden)]
#[macro_export]
macro_rules! export_entry_points {
    () => {
        mod exported_entry_points {
            use $crate::entry::types::*;
            use $crate::export_entry_points;

            $crate::with_entry_points!(export_entry_points);
        }
    };
    ($($name:ident($($parameter:ident: $type:ty),*) -> $returned:ty;)+) => {$(
        #[unsafe(export_name = concat!("chuchu_rt_", stringify!($name)))]
        #[allow(unused_unsafe)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> $returned {
            // SAFETY: the two functions have one contract.
            unsafe { $crate::entry::$name($($parameter),*) }
        }
    )+};
}

/// The status of an entry point that returns nothing.
fn status(outcome: Result<(), FailureKind>) -> u32 {
    outcome.map_or_else(|kind| kind as u32, |()| 0)
}

/// Returns a value, or a failure.
fn give<T>(out: &mut MaybeUninit<T>, value: Result<T, FailureKind>) -> u32 {
    status(value.map(|value| _ = out.write(value)))
}

/// Returns a `result`.
fn give_result<T>(out: &mut MaybeUninit<Outcome<T>>, result: Result<T, Status>) -> u32 {
    match result {
        Ok(payload) => _ = out.write(Outcome { code: 0, payload }),
        Err(status) => {
            *out = MaybeUninit::zeroed();
            // SAFETY: the field is inside `out`.
            unsafe { (&raw mut (*out.as_mut_ptr()).code).write(status as u32) };
        }
    }
    0
}
