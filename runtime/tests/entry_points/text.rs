//! Making a string of bytes.

use std::ptr;

use chuchu_runtime::abi::Array;
use chuchu_runtime::entry;

use crate::mock::Mock;
use crate::streams::program;
use crate::{payload, returned};

#[test]
fn validation_agrees_with_the_standard_library() {
    // The first and the last byte of each range that UTF-8 tells apart.
    let edges = b"\x00\x01\x7F\x80\x8F\x90\x9F\xA0\xBF\xC0\xC1\xC2\xDF\xE0\xE1\xEC\xED\xEE\xEF\xF0\xF1\xF3\xF4\xF5\xFF";
    let status = program(&Mock::reading(b""), |cx| {
        for number in 0..edges.len().pow(4) {
            let four = [0, 1, 2, 3].map(|place| edges[number / edges.len().pow(place) % edges.len()]);
            let padded = [*b"text", four, *b"text"];
            for bytes in [&four[..number % 7 % 5], &padded.as_flattened()[number % 3..8 + number % 4]] {
                let mut array = Array { data: bytes.as_ptr().cast_mut(), length: bytes.len(), owner: ptr::null_mut() };
                // SAFETY: the array is one that a host could lend.
                let found = payload(returned(|out| unsafe { entry::text_from_bytes(cx, &raw mut array, out) })?);
                let expected = if bytes.contains(&0) { Err(6) } else { std::str::from_utf8(bytes).or(Err(5)) };
                assert_eq!(found.map(|text| text.length), expected.map(str::len), "{bytes:x?}");
            }
        }
        Ok(())
    });
    assert_eq!(status, 0);
}
