//! Values to text, by way of the context's scratch text, and text to numbers.

use super::io::write_output;
use super::types::*;
use super::{give, give_result, status};
use crate::abi::INTEGER_TEXT;
use crate::memory::{constant, lent, lent_str};
use crate::{FailureKind, failure, number};

pub unsafe extern "C" fn put_text(cx: Cx, s: Bytes, n: usize) {
    // SAFETY: generated code lends the string.
    cx.text().push(unsafe { lent(s, n) });
}

/// Adds a string as the literal that would make it.
pub unsafe extern "C" fn put_quoted(cx: Cx, s: Bytes, n: usize) {
    let text = cx.text();
    text.push(b"\"");
    // SAFETY: generated code lends the string.
    for byte in unsafe { lent(s, n) } {
        text.push(match byte {
            b'\n' => b"\\n",
            b'\r' => b"\\r",
            b'\t' => b"\\t",
            b'"' => b"\\\"",
            b'\\' => b"\\\\",
            _ => core::slice::from_ref(byte),
        });
    }
    text.push(b"\"");
}

pub extern "C" fn put_signed(cx: Cx, value: i64) {
    number::put_signed(cx.text(), value);
}

pub extern "C" fn put_unsigned(cx: Cx, value: u64) {
    number::put_unsigned(cx.text(), value);
}

/// Writes an integer at the end of `room`, and gives its length.
pub unsafe extern "C" fn unsigned_text(room: *mut u8, value: u64) -> usize {
    let room = room.cast::<[u8; INTEGER_TEXT]>();
    // SAFETY: generated code lends this many bytes.
    let room = unsafe {
        room.write([0; INTEGER_TEXT]);
        &mut *room
    };
    number::decimal(value, room).len()
}

pub unsafe extern "C" fn signed_text(room: *mut u8, value: i64) -> usize {
    // SAFETY: generated code lends the room, and the digits of an `i64` leave a byte of it free.
    unsafe {
        let digits = unsigned_text(room, value.unsigned_abs());
        room.add(INTEGER_TEXT - 1 - digits).write(b'-');
        digits + usize::from(value < 0)
    }
}

/// Adds a float as C's `%.*g`.
pub extern "C" fn put_float(cx: Cx, value: f64, digits: u32) {
    number::put_general(cx.text(), value, digits);
}

/// Empties the text into one line of the output.
pub extern "C" fn show_text(cx: Cx) -> u32 {
    let mut line = core::mem::take(cx.text());
    line.push(b"\n");
    let written = line.bytes().ok_or(FailureKind::OutOfMemory).and_then(|bytes| write_output(cx, bytes));
    if written.is_ok() {
        line.clear();
        *cx.text() = line;
    }
    status(written)
}

/// Empties the text into a string.
pub extern "C" fn take_text(cx: Cx, out: Out<Array>) -> u32 {
    give(out, cx.text().finish())
}

pub unsafe extern "C" fn parse_int(_: Cx, s: Bytes, n: usize, out: Out<Outcome<i64>>) -> u32 {
    // SAFETY: generated code lends the string.
    give_result(out, number::parse_int(unsafe { lent_str(s, n) }))
}

pub unsafe extern "C" fn parse_float(_: Cx, s: Bytes, n: usize, out: Out<Outcome<f64>>) -> u32 {
    // SAFETY: generated code lends the string.
    give_result(out, number::parse_float(unsafe { lent_str(s, n) }))
}

pub extern "C" fn status_message(_: Cx, code: i64, out: Out<Array>) -> u32 {
    give(out, Ok(constant(failure::status_message(code))))
}
