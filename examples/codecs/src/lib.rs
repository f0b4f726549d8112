#![doc = include_str!("../README.md")]

use std::fmt;

chuchu_runtime::include_module!(mod adler);
chuchu_runtime::include_module!(mod base64);
chuchu_runtime::include_module!(mod hex);

/// Why no kernel fails a check.
const FITS: &str = "the output has room, and no sum overflows";

/// Why text could not be decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// The first byte that may not stand where it does.
    Unexpected { byte: u8, position: usize },
    /// The text ends within a group: two characters of hex, or four of base64.
    Length { length: usize, group: usize },
    /// The last character of base64 has bits that belong to no byte, and no encoder sets those.
    LeftoverBits { position: usize },
}

impl fmt::Display for DecodeError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unexpected { byte, position } => {
                write!(formatter, "unexpected '{}' at byte {position}", byte.escape_ascii())
            }
            Self::Length { length, group } => write!(formatter, "the length, {length}, is not a multiple of {group}"),
            Self::LeftoverBits { position } => {
                write!(formatter, "the character at byte {position} has bits past the end of the data")
            }
        }
    }
}

impl std::error::Error for DecodeError {}

/// Encodes with the standard alphabet of RFC 4648, and with padding.
pub fn base64_encode(data: &[u8]) -> String {
    let mut text = vec![0; data.len().div_ceil(3) * 4];
    base64::encode(&mut text, data).expect(FITS);
    let padding = data.len().next_multiple_of(3) - data.len();
    let letters = text.len() - padding;
    text[letters..].fill(b'=');
    String::from_utf8(text).expect("the alphabet is ASCII")
}

/// Accepts just what [`base64_encode`] gives, so padding is needed and white space is an error.
pub fn base64_decode(text: impl AsRef<[u8]>) -> Result<Vec<u8>, DecodeError> {
    let text = text.as_ref();
    let letters = text.strip_suffix(b"==").or(text.strip_suffix(b"=")).unwrap_or(text);
    let mut data = vec![0; letters.len().div_ceil(4) * 3];
    check_letters(letters, base64::decode(&mut data, letters).expect(FITS))?;
    check_length(text, 4)?;
    let length = data.len() - (text.len() - letters.len());
    if data.drain(length..).any(|leftover| leftover != 0) {
        return Err(DecodeError::LeftoverBits { position: letters.len() - 1 });
    }
    Ok(data)
}

/// Encodes in lower case.
pub fn hex_encode(data: &[u8]) -> String {
    let mut text = vec![0; data.len() * 2];
    hex::encode(&mut text, data).expect(FITS);
    String::from_utf8(text).expect("the digits are ASCII")
}

/// Accepts digits in either case.
pub fn hex_decode(text: impl AsRef<[u8]>) -> Result<Vec<u8>, DecodeError> {
    let text = text.as_ref();
    let mut data = vec![0; text.len() / 2];
    check_letters(text, hex::decode(&mut data, text).expect(FITS))?;
    check_length(text, 2)?;
    Ok(data)
}

/// The checksum of RFC 1950, which zlib uses.
pub fn adler32(data: &[u8]) -> u32 {
    adler::checksum(data).expect(FITS)
}

/// `valid` is how many bytes at the start of `text` a kernel accepted.
fn check_letters(text: &[u8], valid: i64) -> Result<(), DecodeError> {
    let position = valid as usize;
    text.get(position).map_or(Ok(()), |&byte| Err(DecodeError::Unexpected { byte, position }))
}

fn check_length(text: &[u8], group: usize) -> Result<(), DecodeError> {
    if text.len().is_multiple_of(group) { Ok(()) } else { Err(DecodeError::Length { length: text.len(), group }) }
}
