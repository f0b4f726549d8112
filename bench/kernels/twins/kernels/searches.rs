//! The twins of chuchu/searches.chuchu.

#[inline(never)]
pub fn find_byte(text: &[u8], wanted: u8) -> i64 {
    text.iter().position(|&letter| letter == wanted).map_or(-1, |i| i as i64)
}

#[inline(never)]
pub fn count_byte(text: &[u8], wanted: u8) -> i64 {
    text.iter().filter(|&&letter| letter == wanted).count() as i64
}

#[inline(never)]
pub fn is_ascii(text: &[u8]) -> bool {
    text.iter().all(|&letter| letter <= 127)
}

#[inline(never)]
pub fn is_utf8(mut text: &[u8]) -> bool {
    loop {
        text = match text {
            [] => return true,
            [..0x80, rest @ ..]
            | [0xC2..=0xDF, 0x80..=0xBF, rest @ ..]
            | [0xE0, 0xA0..=0xBF, 0x80..=0xBF, rest @ ..]
            | [0xE1..=0xEC | 0xEE..=0xEF, 0x80..=0xBF, 0x80..=0xBF, rest @ ..]
            | [0xED, 0x80..=0x9F, 0x80..=0xBF, rest @ ..]
            | [0xF0, 0x90..=0xBF, 0x80..=0xBF, 0x80..=0xBF, rest @ ..]
            | [0xF1..=0xF3, 0x80..=0xBF, 0x80..=0xBF, 0x80..=0xBF, rest @ ..]
            | [0xF4, 0x80..=0x8F, 0x80..=0xBF, 0x80..=0xBF, rest @ ..] => rest,
            _ => return false,
        };
    }
}
