//! The twins of chuchu/lookups.chuchu.

const DIGITS: &[u8; 16] = b"0123456789abcdef";
const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

const SEXTETS: [u8; 256] = {
    let (mut table, mut place) = ([255; 256], 0);
    while place < 64 {
        table[ALPHABET[place] as usize] = place as u8;
        place += 1;
    }
    table
};

#[inline(never)]
pub fn hex_encode(out: &mut [u8], data: &[u8]) {
    for (pair, &byte) in out.chunks_exact_mut(2).zip(data) {
        pair[0] = DIGITS[usize::from(byte >> 4)];
        pair[1] = DIGITS[usize::from(byte & 15)];
    }
}

fn nibble(digit: u8) -> Option<u8> {
    match digit {
        b'0'..=b'9' => Some(digit - b'0'),
        b'a'..=b'f' => Some(digit - b'a' + 10),
        b'A'..=b'F' => Some(digit - b'A' + 10),
        _ => None,
    }
}

#[inline(never)]
pub fn hex_decode(out: &mut [u8], text: &[u8]) -> bool {
    for (out, pair) in out.iter_mut().zip(text.chunks_exact(2)) {
        let (Some(high), Some(low)) = (nibble(pair[0]), nibble(pair[1])) else { return false };
        *out = high * 16 + low;
    }
    true
}

#[inline(never)]
pub fn base64_encode(out: &mut [u8], data: &[u8]) {
    for (out, bytes) in out.chunks_exact_mut(4).zip(data.chunks_exact(3)) {
        let group = usize::from(bytes[0]) << 16 | usize::from(bytes[1]) << 8 | usize::from(bytes[2]);
        out[0] = ALPHABET[group >> 18];
        out[1] = ALPHABET[group >> 12 & 63];
        out[2] = ALPHABET[group >> 6 & 63];
        out[3] = ALPHABET[group & 63];
    }
}

#[inline(never)]
pub fn base64_decode(out: &mut [u8], text: &[u8]) -> bool {
    for (out, letters) in out.chunks_exact_mut(3).zip(text.chunks_exact(4)) {
        let sextet = |at: usize| SEXTETS[usize::from(letters[at])];
        let (a, b, c, d) = (sextet(0), sextet(1), sextet(2), sextet(3));
        if a == 255 || b == 255 || c == 255 || d == 255 {
            return false;
        }
        out[0] = a << 2 | b >> 4;
        out[1] = b << 4 | c >> 2;
        out[2] = c << 6 | d;
    }
    true
}

#[inline(never)]
pub fn translate(data: &mut [u8], table: &[u8; 256]) {
    for byte in data {
        *byte = table[usize::from(*byte)];
    }
}

#[inline(never)]
pub fn apply_palette(out: &mut [u32], indices: &[u8], palette: &[u32; 256]) {
    for (out, &index) in out.iter_mut().zip(indices) {
        *out = palette[usize::from(index)];
    }
}
