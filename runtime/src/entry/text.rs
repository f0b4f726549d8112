//! Strings, and the parts of `std.text` that would be slow in chuchu, which cannot index a string.

use super::types::*;
use super::{give, give_result};
use crate::memory::{collect, copy, lent, lent_str};
use crate::text::{trim, validate};
use crate::{FailureKind, number};

pub unsafe extern "C" fn text_length(s: Bytes, n: usize) -> usize {
    // SAFETY: generated code lends the string.
    unsafe { lent_str(s, n) }.chars().count()
}

/// Gives -1, 0 or 1.
pub unsafe extern "C" fn compare_text(a: Bytes, n: usize, b: Bytes, m: usize) -> i32 {
    // SAFETY: generated code lends both strings.
    unsafe { lent(a, n).cmp(lent(b, m)) as i32 }
}

pub unsafe extern "C" fn text_bytes(_: Cx, s: Bytes, n: usize, out: Out<Array>) -> u32 {
    // SAFETY: generated code lends the string.
    give(out, copy(unsafe { lent(s, n) }))
}

/// Takes an array of bytes over as a string, and leaves an empty one. If they are no text, they stay.
pub unsafe extern "C" fn text_from_bytes(_: Cx, bytes: *mut Array, out: Out<Outcome<Array>>) -> u32 {
    // SAFETY: generated code lends the array as `inout`.
    let (bytes, elements) = unsafe { (&mut *bytes, lent((*bytes).data, (*bytes).length)) };
    give_result(out, validate(elements).map(|()| core::mem::replace(bytes, crate::memory::constant(""))))
}

/// What follows the first `count` code points.
fn skip(text: &str, count: i64) -> Option<&str> {
    let count = usize::try_from(count).ok()?;
    if text.as_bytes().get(..count)?.is_ascii() {
        return text.get(count..);
    }
    let mut rest = text.chars();
    rest.nth(count - 1).map(|_| rest.as_str())
}

pub unsafe extern "C" fn text_slice(_: Cx, s: Bytes, n: usize, from: i64, to: i64, out: Out<Array>) -> u32 {
    // SAFETY: generated code lends the string.
    let part = skip(unsafe { lent_str(s, n) }, from).and_then(|rest| {
        let after = skip(rest, to.checked_sub(from)?)?;
        rest.as_bytes().get(..rest.len() - after.len())
    });
    give(out, part.ok_or(FailureKind::IndexOutOfBounds).and_then(copy))
}

pub unsafe extern "C" fn text_find(_: Cx, s: Bytes, n: usize, part: Bytes, m: usize, out: Out<i64>) -> u32 {
    // SAFETY: generated code lends both strings.
    let (text, part) = unsafe { (lent_str(s, n), lent_str(part, m)) };
    give(out, Ok(text.find(part).map_or(-1, |start| text[..start].chars().count() as i64)))
}

pub unsafe extern "C" fn text_split(_: Cx, s: Bytes, n: usize, separator: Bytes, m: usize, out: Out<Array>) -> u32 {
    // SAFETY: generated code lends both strings.
    let (text, separator) = unsafe { (lent_str(s, n), lent_str(separator, m)) };
    // An empty separator also matches at both ends.
    let pieces = text.split(separator).filter(|piece| !(separator.is_empty() && piece.is_empty()));
    give(out, collect(pieces.clone().count(), pieces.map(|piece| copy(piece.as_bytes()))))
}

pub unsafe extern "C" fn text_replace(
    cx: Cx,
    s: Bytes,
    n: usize,
    old: Bytes,
    m: usize,
    new: Bytes,
    k: usize,
    out: Out<Array>,
) -> u32 {
    // SAFETY: generated code lends the three strings.
    let (source, old, new) = unsafe { (lent_str(s, n), lent_str(old, m), lent_str(new, k)) };
    let text = cx.text();
    for (index, piece) in source.split(old).enumerate() {
        if index > 0 {
            text.push_str(new);
        }
        text.push_str(piece);
    }
    give(out, text.finish())
}

pub unsafe extern "C" fn text_trim(_: Cx, s: Bytes, n: usize, out: Out<Array>) -> u32 {
    // SAFETY: generated code lends the string.
    give(out, copy(trim(unsafe { lent_str(s, n) }).as_bytes()))
}

fn change_case(cx: Cx, source: &[u8], change: fn(&mut [u8])) -> Result<Array, FailureKind> {
    let text = cx.text();
    text.push(source);
    text.bytes().map(change);
    text.finish()
}

pub unsafe extern "C" fn text_upper(cx: Cx, s: Bytes, n: usize, out: Out<Array>) -> u32 {
    // SAFETY: generated code lends the string.
    give(out, change_case(cx, unsafe { lent(s, n) }, <[u8]>::make_ascii_uppercase))
}

pub unsafe extern "C" fn text_lower(cx: Cx, s: Bytes, n: usize, out: Out<Array>) -> u32 {
    // SAFETY: generated code lends the string.
    give(out, change_case(cx, unsafe { lent(s, n) }, <[u8]>::make_ascii_lowercase))
}

pub extern "C" fn text_char(_: Cx, code: i64, out: Out<Array>) -> u32 {
    let character = u32::try_from(code).ok().and_then(char::from_u32).filter(|&character| character != '\0');
    give(out, character.ok_or(FailureKind::ValueOutOfRange).and_then(|c| copy(c.encode_utf8(&mut [0; 4]).as_bytes())))
}

pub unsafe extern "C" fn text_starts_with(_: Cx, s: Bytes, n: usize, part: Bytes, m: usize, out: Out<bool>) -> u32 {
    // SAFETY: generated code lends both strings.
    give(out, Ok(unsafe { lent(s, n).starts_with(lent(part, m)) }))
}

pub unsafe extern "C" fn text_ends_with(_: Cx, s: Bytes, n: usize, part: Bytes, m: usize, out: Out<bool>) -> u32 {
    // SAFETY: generated code lends both strings.
    give(out, Ok(unsafe { lent(s, n).ends_with(lent(part, m)) }))
}

pub extern "C" fn text_fixed(cx: Cx, x: f64, digits: i64, out: Out<Array>) -> u32 {
    number::put_fixed(cx.text(), x, digits);
    give(out, cx.text().finish())
}
