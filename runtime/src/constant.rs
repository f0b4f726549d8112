//! What the compiler needs in order to give a constant the value that the same expression has at run time.

use alloc::string::String;

use crate::text::Text;
use crate::{failure, number};

/// C's `%.*g`.
pub fn float_text(value: f64, digits: u32) -> String {
    let mut text = Text::default();
    number::put_general(&mut text, value, digits);
    String::from_utf8_lossy(&text.take().unwrap_or_default()).into_owned()
}

/// The number, or the status of the `result`.
pub fn parse_int(text: &str) -> Result<i64, u32> {
    number::parse_int(text).map_err(|status| status as u32)
}

/// The number, or the status of the `result`.
pub fn parse_float(text: &str) -> Result<f64, u32> {
    number::parse_float(text).map_err(|status| status as u32)
}

/// What `error_message` says of a status.
pub fn status_message(code: i64) -> &'static str {
    failure::status_message(code)
}
