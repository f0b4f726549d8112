//! Printing and parsing numbers, against the C library.

use std::ffi::{CStr, CString};
use std::ptr;

use chuchu_runtime::{Context, entry};
use proptest::num::f64::{INFINITE, NEGATIVE, NORMAL, POSITIVE, SUBNORMAL, ZERO};
use proptest::prelude::*;

use crate::{payload, returned, string};

fn put(write: impl FnOnce(&mut Context)) -> String {
    let mut cx = Context::new(ptr::null());
    write(&mut cx);
    string(returned(|out| entry::take_text(&mut cx, out)).unwrap())
}

fn general(value: f64, digits: u32) -> String {
    put(|cx| entry::put_float(cx, value, digits))
}

fn fixed(value: f64, digits: i64) -> String {
    string(returned(|out| entry::text_fixed(&mut Context::new(ptr::null()), value, digits, out)).unwrap())
}

fn parse_float(text: &str) -> Result<f64, u32> {
    // SAFETY: the address and length are a string's.
    let parse =
        |out: &mut _| unsafe { entry::parse_float(&mut Context::new(ptr::null()), text.as_ptr(), text.len(), out) };
    payload(returned(parse).unwrap())
}

fn parse_int(text: &str) -> Result<i64, u32> {
    // SAFETY: the address and length are a string's.
    let parse =
        |out: &mut _| unsafe { entry::parse_int(&mut Context::new(ptr::null()), text.as_ptr(), text.len(), out) };
    payload(returned(parse).unwrap())
}

fn printf(format: &CStr, digits: i32, value: f64) -> String {
    let mut buffer = [0u8; 2048];
    // SAFETY: each format takes a precision and a double, and the buffer's size is given.
    let length = unsafe { libc::snprintf(buffer.as_mut_ptr().cast(), buffer.len(), format.as_ptr(), digits, value) };
    String::from_utf8(buffer[..length as usize].to_vec()).unwrap()
}

/// What `strtod` makes of a text that has only digits, signs, points and exponents.
fn strtod(text: &str) -> Result<f64, u32> {
    let terminated = CString::new(text).unwrap();
    let mut end = ptr::null_mut();
    // SAFETY: the text ends with a NUL, `end` then points into it, and every thread has an `errno`.
    let (value, rest, errno) = unsafe {
        *libc::__errno_location() = 0;
        (libc::strtod(terminated.as_ptr(), &mut end), *end, *libc::__errno_location())
    };
    if text.is_empty() || rest != 0 {
        Err(2)
    } else if value.is_subnormal() || (errno == libc::ERANGE && !value.is_normal()) {
        Err(3)
    } else {
        Ok(value)
    }
}

/// Any bits, everyday decimals, exact ties, and the neighbours of powers of ten, where the notation changes.
fn floats() -> impl Strategy<Value = f64> {
    prop_oneof![
        POSITIVE | NEGATIVE | NORMAL | SUBNORMAL | ZERO | INFINITE,
        (1u64 << 52..1 << 53, -140..12).prop_map(|(mantissa, power)| mantissa as f64 * 2f64.powi(power)),
        any::<f32>().prop_map(f64::from),
        (any::<i32>(), 0..12).prop_map(|(digits, places)| f64::from(digits) / 10f64.powi(places)),
        (-100_000..100_000, 0..20).prop_map(|(count, halvings)| f64::from(count) / 2f64.powi(halvings)),
        (-8..20, -40..40i64)
            .prop_map(|(power, steps)| f64::from_bits(10f64.powi(power).to_bits().wrapping_add_signed(steps))),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: ProptestConfig::default().cases.max(10_000), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn general_is_printf(value in floats(), digits in 1..=17u32) {
        prop_assert_eq!(general(value, digits), printf(c"%.*g", digits as i32, value));
    }

    #[test]
    fn fixed_is_printf(value in floats(), digits in prop_oneof![9 => -1..25, 1 => 1000..1200]) {
        prop_assert_eq!(fixed(value, i64::from(digits)), printf(c"%.*f", digits, value));
    }

    #[test]
    fn parsing_is_strtod(text in r"[+-]?[0-9]{0,25}\.?[0-9]{0,25}([eE][+-]?[0-9]{1,3})?|[-+.eE019]{0,6}") {
        prop_assert_eq!(parse_float(&text).map(f64::to_bits), strtod(&text).map(f64::to_bits));
    }

    #[test]
    fn halfway_cases_parse_as_strtod(mantissa in 1u64 << 52..1 << 53, shift in 0..70, nudge in "|\\.0{1,40}1") {
        let text = format!("{}{nudge}", u128::from(2 * mantissa + 1) << shift);
        prop_assert_eq!(parse_float(&text), strtod(&text));
    }

    #[test]
    fn seventeen_digits_round_trip(value in POSITIVE | NEGATIVE | NORMAL | ZERO) {
        prop_assert_eq!(parse_float(&general(value, 17)).map(f64::to_bits), Ok(value.to_bits()));
    }

    #[test]
    fn integers_round_trip(bits: u64, shift in 0..64) {
        let (signed, unsigned) = (bits as i64 >> shift, bits >> shift);
        prop_assert_eq!(put(|cx| entry::put_unsigned(cx, unsigned)), unsigned.to_string());
        prop_assert_eq!(put(|cx| entry::put_signed(cx, signed)), signed.to_string());
        prop_assert_eq!(parse_int(&signed.to_string()), Ok(signed));
    }
}

#[test]
fn a_nan_has_no_sign() {
    assert_eq!([general(f64::NAN, 15), general(-f64::NAN, 7), fixed(-f64::NAN, 2)], ["nan"; 3]);
}

#[test]
fn only_decimal_numbers_parse() {
    for text in ["", " ", "inf", "-nan", "infinity", "0x10", "1_0", "1 2", "+-1", "\u{a0}1", "١"] {
        assert_eq!((parse_float(text), parse_int(text)), (Err(2), Err(2)), "{text:?}");
    }
    assert_eq!((parse_float("\x0b\t 2 \r\n"), parse_int("\x0c+2\n")), (Ok(2.0), Ok(2)));
}

#[test]
fn limits_are_out_of_range() {
    assert_eq!(parse_int("-9223372036854775808"), Ok(i64::MIN));
    assert_eq!(parse_int("9223372036854775808"), Err(3));
    assert_eq!(parse_int("99999999999999999999x"), Err(2));
    assert_eq!(parse_float("2.2250738585072014e-308"), Ok(f64::MIN_POSITIVE));
    assert_eq!(["1e309", "1e-310", "1e-99999999999999999999"].map(parse_float), [Err(3); 3]);
    assert_eq!(parse_float("0e99999999999999999999"), Ok(0.0));
}
