//! Compares the codecs with crates that are written for the same jobs.

use base64_simd::STANDARD;
use codecs::{DecodeError, adler32, base64_decode, base64_encode, hex_decode, hex_encode};

/// Every length up to several vectors, and those around one and two of Adler-32's blocks.
fn lengths() -> impl Iterator<Item = usize> {
    (0..=400).chain(5550..=5554).chain(11_102..=11_106).chain([100_003])
}

fn noise(length: usize) -> Vec<u8> {
    let mut state = length as u64;
    let next = |_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 56) as u8
    };
    (0..length).map(next).collect()
}

fn faster_hex_decode(text: &[u8]) -> Option<Vec<u8>> {
    let mut data = vec![0; text.len() / 2];
    faster_hex::hex_decode(text, &mut data).ok().map(|()| data)
}

/// Calls `check` with every byte in every position of `text`.
fn with_each_change(text: &str, check: impl Fn(&[u8], usize)) {
    for position in 0..text.len() {
        let mut changed = text.as_bytes().to_vec();
        for byte in 0..=255 {
            changed[position] = byte;
            check(&changed, position);
        }
    }
}

#[test]
fn base64_matches_base64_simd() {
    for data in lengths().map(noise) {
        let text = STANDARD.encode_to_string(&data);
        assert_eq!(base64_encode(&data), text);
        assert_eq!(base64_decode(text), Ok(data));
    }
}

#[test]
fn hex_matches_faster_hex() {
    for data in lengths().map(noise) {
        assert_eq!(hex_encode(&data), faster_hex::hex_string(&data));
        assert_eq!(hex_decode(faster_hex::hex_string(&data)).as_ref(), Ok(&data));
        assert_eq!(hex_decode(faster_hex::hex_string_upper(&data)), Ok(data));
    }
}

#[test]
fn adler32_matches_simd_adler32() {
    for data in lengths().flat_map(|length| [noise(length), vec![255; length]]) {
        assert_eq!(adler32(&data), simd_adler32::adler32(&&data[..]), "{} bytes", data.len());
    }
}

#[test]
fn base64_rejects_what_base64_simd_does() {
    for length in [1, 2, 3, 4, 5, 200] {
        with_each_change(&base64_encode(&noise(length)), |text, position| {
            let (ours, byte) = (base64_decode(text), text[position]);
            assert_eq!(ours.clone().ok(), STANDARD.decode_to_vec(text).ok(), "{}", text.escape_ascii());
            let is_foreign = !byte.is_ascii_alphanumeric() && !b"+/=".contains(&byte);
            if is_foreign && !text[..position].contains(&b'=') {
                assert_eq!(ours, Err(DecodeError::Unexpected { byte, position }));
            }
        });
    }
}

#[test]
fn hex_rejects_what_faster_hex_does() {
    for length in [1, 2, 140] {
        with_each_change(&hex_encode(&noise(length)), |text, position| {
            let unexpected = DecodeError::Unexpected { byte: text[position], position };
            assert_eq!(hex_decode(text), faster_hex_decode(text).ok_or(unexpected));
        });
    }
}

#[test]
fn an_error_says_what_is_wrong_and_where() {
    let base64 = |text| base64_decode(text).unwrap_err().to_string();
    assert_eq!(base64("Y2h1\n"), r"unexpected '\n' at byte 4");
    assert_eq!(base64("Y2-1Y_h1"), "unexpected '-' at byte 2");
    assert_eq!(base64("YQ==YQ=="), "unexpected '=' at byte 2");
    assert_eq!(base64("Y==="), "unexpected '=' at byte 1");
    assert_eq!(base64("===="), "unexpected '=' at byte 0");
    assert_eq!(base64("=="), "the length, 2, is not a multiple of 4");
    assert_eq!(base64("YQ"), "the length, 2, is not a multiple of 4");
    assert_eq!(base64("Y2h1Y"), "the length, 5, is not a multiple of 4");
    assert_eq!(base64("YR=="), "the character at byte 1 has bits past the end of the data");

    let hex = |text| hex_decode(text).unwrap_err().to_string();
    assert_eq!(hex("0x1f"), "unexpected 'x' at byte 1");
    assert_eq!(hex("1f\n"), r"unexpected '\n' at byte 2");
    assert_eq!(hex("1fé"), r"unexpected '\xc3' at byte 2");
    assert_eq!(hex("1f2"), "the length, 3, is not a multiple of 2");
}
