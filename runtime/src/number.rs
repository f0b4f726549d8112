//! Numbers to text and back, exactly and in the same way on every target.

use core::fmt::{self, Write};

use crate::failure::Status;
use crate::text::{Text, trim};

/// No `f64` has a digit other than 0 further after the point than this.
const EXACT_DECIMALS: u64 = 1074;

/// Writes `value` at the end of `buffer`. It avoids `core::fmt`, which would double the size of a small program.
#[inline(never)]
pub(crate) fn decimal(mut value: u64, buffer: &mut [u8; 20]) -> &[u8] {
    let mut start = buffer.len();
    for digits in buffer.rchunks_exact_mut(2) {
        // ARM32 divides 64 bits in software, so it does that only while it must.
        let rest = u32::try_from(value).map_or_else(|_| value / 100, |small| (small / 100).into());
        let pair = (value - rest * 100) as u8;
        (digits[0], digits[1]) = (b'0' + pair / 10, b'0' + pair % 10);
        start -= 2;
        value = rest;
        if value == 0 {
            start += usize::from(pair < 10);
            break;
        }
    }
    &buffer[start..]
}

pub(crate) fn put_unsigned(text: &mut Text, value: u64) {
    text.push(decimal(value, &mut [0; 20]));
}

pub(crate) fn put_signed(text: &mut Text, value: i64) {
    if value < 0 {
        text.push(b"-");
    }
    put_unsigned(text, value.unsigned_abs());
}

/// Writes a float's sign, and gives its magnitude. One that is not finite is written whole.
fn put_sign(text: &mut Text, value: f64) -> Option<f64> {
    if value.is_nan() {
        text.push(b"nan");
        return None;
    }
    if value.is_sign_negative() {
        text.push(b"-");
    }
    if value.is_infinite() {
        text.push(b"inf");
        return None;
    }
    Some(value.abs())
}

/// C's `%.*g`, for 1 to 17 digits.
pub(crate) fn put_general(text: &mut Text, value: f64, digits: u32) {
    let Some(magnitude) = put_sign(text, value) else { return };
    let count = digits.clamp(1, 17) as usize;
    let scientific = Scientific::by_scaling(magnitude, count).unwrap_or_else(|| {
        let mut scientific = Scientific::default();
        // Neither `Scientific` nor a float's formatting can fail.
        let _ = write!(scientific, "{magnitude:.*e}", count - 1);
        scientific
    });
    let exponent = scientific.exponent();
    let significant = scientific.digits.iter().rposition(|&digit| digit > b'0').map_or(1, |last| last + 1);
    let digits = &scientific.digits[..significant];

    let put_with_point = |text: &mut Text, whole: usize| {
        let (before, after) = digits.split_at(whole.min(significant));
        text.push(before);
        text.repeat(b'0', (whole - before.len()) as u64);
        if !after.is_empty() {
            text.push(b".");
            text.push(after);
        }
    };
    if exponent < -4 || exponent >= count as i32 {
        put_with_point(text, 1);
        text.push(if exponent < 0 { b"e-" } else { b"e+" });
        text.repeat(b'0', (exponent.abs() < 10).into());
        put_unsigned(text, exponent.unsigned_abs().into());
    } else if exponent < 0 {
        text.push(b"0.");
        text.repeat(b'0', (-1 - exponent) as u64);
        text.push(digits);
    } else {
        put_with_point(text, exponent as usize + 1);
    }
}

/// `magnitude` times ten to the power `decimals`, exactly rounded with ties to even, if 128 bits are enough to find it.
/// They are for everyday numbers, and that is several times as fast as the general method.
fn scaled(magnitude: f64, decimals: u64) -> Option<u64> {
    let bits = magnitude.to_bits();
    let halvings = 1075u64.checked_sub(bits >> 52).filter(|halvings| (1..128).contains(halvings))?;
    let power = 10u128.pow(u32::try_from(decimals).ok().filter(|&decimals| decimals <= 22)?);
    let product = u128::from(bits & ((1 << 52) - 1) | 1 << 52) * power;
    let just_under_half = (1 << (halvings - 1)) - 1;
    u64::try_from((product + just_under_half + (product >> halvings & 1)) >> halvings).ok()
}

/// The leading digits of a float with no sign, and its exponent. Writing Rust's `{:e}` to it fills it in.
#[derive(Default)]
struct Scientific {
    digits: [u8; 17],
    count: usize,
    in_exponent: bool,
    negative_exponent: bool,
    exponent: i32,
}

impl Scientific {
    fn by_scaling(magnitude: f64, count: usize) -> Option<Self> {
        // The binary exponent times log10(2), which is the decimal exponent or one less.
        let least = (((magnitude.to_bits() >> 52) as i32 - 1023) * 78913) >> 18;
        for exponent in [least, least + 1] {
            let whole = scaled(magnitude, u64::try_from(count as i32 - 1 - exponent).ok()?)?;
            let mut buffer = [0; 20];
            let digits = decimal(whole, &mut buffer);
            if digits.len() == count {
                let mut found = Self { negative_exponent: exponent < 0, exponent: exponent.abs(), ..Self::default() };
                found.digits[..count].copy_from_slice(digits);
                return Some(found);
            }
        }
        None
    }

    fn exponent(&self) -> i32 {
        if self.negative_exponent { -self.exponent } else { self.exponent }
    }
}

impl Write for Scientific {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        for byte in piece.bytes() {
            match byte {
                b'.' => {}
                b'e' => self.in_exponent = true,
                b'-' => self.negative_exponent = true,
                _ if self.in_exponent => self.exponent = self.exponent * 10 + i32::from(byte - b'0'),
                _ => {
                    self.digits[self.count] = byte;
                    self.count += 1;
                }
            }
        }
        Ok(())
    }
}

/// C's `%.*f`, where a negative precision means 6.
pub(crate) fn put_fixed(text: &mut Text, value: f64, decimals: i64) {
    let Some(magnitude) = put_sign(text, value) else { return };
    let decimals = u64::try_from(decimals).unwrap_or(6);
    if let Some(whole) = scaled(magnitude, decimals) {
        let mut buffer = [0; 20];
        let digits = decimal(whole, &mut buffer);
        let (before, after) = digits.split_at(digits.len().saturating_sub(decimals as usize));
        text.push(if before.is_empty() { b"0" } else { before });
        text.repeat(b'.', (decimals > 0).into());
        text.repeat(b'0', decimals - after.len() as u64);
        return text.push(after);
    }
    let exact = decimals.min(EXACT_DECIMALS);
    // A text remembers its own failure.
    let _ = write!(text, "{magnitude:.*}", exact as usize);
    text.repeat(b'0', decimals - exact);
}

fn without_sign(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

pub(crate) fn parse_int(text: &str) -> Result<i64, Status> {
    let text = trim(text);
    let digits = without_sign(text);
    // Checked first, as bad syntax after too many digits is still bad syntax.
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Status::InvalidNumber);
    }
    text.parse().map_err(|_| Status::OutOfRange)
}

pub(crate) fn parse_float(text: &str) -> Result<f64, Status> {
    let text = trim(text);
    // Rust's grammar is ours, but for `inf` and `nan`.
    if !without_sign(text).starts_with(|c: char| c == '.' || c.is_ascii_digit()) {
        return Err(Status::InvalidNumber);
    }
    let value: f64 = text.parse().map_err(|_| Status::InvalidNumber)?;
    let is_zero = || !text.bytes().take_while(|byte| !b"eE".contains(byte)).any(|byte| matches!(byte, b'1'..=b'9'));
    if value.is_normal() || is_zero() { Ok(value) } else { Err(Status::OutOfRange) }
}
