//! From a file's bytes to its text.

use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::source::{FileId, Span};

/// The text, and the reason if it cannot be compiled. Then the text is only as much as the message shows.
pub(crate) fn decode(file: FileId, bytes: Vec<u8>) -> (String, Option<Diagnostic>) {
    let start = Span { file, start: 0, end: 0 };
    let save_as_utf8 = "save the file as UTF-8";
    if bytes.len() > limits::FILE_SIZE {
        let message = format!("this file is larger than the limit of {} MiB", limits::FILE_SIZE >> 20);
        return (String::new(), Some(Diagnostic::error(start, message).help("split it into modules")));
    }
    let wide_encoding = match bytes[..] {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => Some("UTF-32"),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..=255, 0, 1..=255, 0, ..] | [0, 1..=255, 0, 1..=255, ..] => {
            Some("UTF-16")
        }
        _ => None,
    };
    if let Some(encoding) = wide_encoding {
        let error = Diagnostic::error(start, format!("this file is {encoding}, not UTF-8")).help(save_as_utf8);
        return (String::new(), Some(error));
    }
    match String::from_utf8(bytes) {
        Ok(text) => (text, None),
        Err(error) => {
            let at = error.utf8_error().valid_up_to();
            let bytes = error.as_bytes();
            let line_end = bytes[at..].iter().take(200).take_while(|byte| !b"\r\n".contains(byte)).count();
            let span = Span { file, start: at as u32, end: (at + char::REPLACEMENT_CHARACTER.len_utf8()) as u32 };
            let error = Diagnostic::error(span, "this file is not valid UTF-8")
                .label(format!("the byte 0x{:02X}", bytes[at]))
                .note("it may have been saved as Latin-1 or Windows-1252")
                .help(save_as_utf8);
            (String::from_utf8_lossy(&bytes[..at + line_end]).into_owned(), Some(error))
        }
    }
}
