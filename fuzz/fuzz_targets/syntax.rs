//! The lexer, the parser and the formatter.
#![no_main]

use std::path::Path;

use chuchu::diagnostic::{Style, render};
use chuchu::editor::format;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = Path::new("main.chuchu");
    match format(path, bytes.to_vec()) {
        Ok(formatted) => {
            let ink = |text: &str| text.split_whitespace().collect::<String>();
            assert_eq!(ink(&formatted), ink(&String::from_utf8_lossy(bytes)));
            assert_eq!(format(path, formatted.clone().into()).expect("formatted text parses"), formatted);
        }
        Err(unparsed) => assert!(render(&unparsed.diagnostics, &unparsed.sources, Style::Plain).starts_with("error")),
    }
});
