//! Every message of the parser and the checker, as the user sees it.
//!
//! `messages/TOPIC.txt` holds small programs, each after a line `=== TITLE`, with any other file after a line `--- PATH`.
//! `messages/TOPIC.snap` holds what they print. Run with `UPDATE_EXPECT=1` to rewrite it, and read the difference.

use std::path::Path;

use chuchu::check::{Checked, check};
use chuchu::diagnostic::{Style, render};
use chuchu::source::MemoryLoader;

const ENTRY: &str = "main.chuchu";

fn check_files(text: &str, save: impl Fn(&str) -> String) -> Checked {
    let mut loader = MemoryLoader::default();
    for file in format!("{ENTRY}\n{text}").split("\n--- ") {
        let (path, text) = file.split_once('\n').unwrap();
        loader = loader.with(path, save(&format!("{}\n", text.trim_end())));
    }
    check(Path::new(ENTRY), Path::new(""), &mut loader)
}

fn printed(checked: &Checked) -> String {
    render(&checked.diagnostics, &checked.sources, Style::Plain)
}

/// The message and the position of each diagnostic.
fn summary(checked: &Checked) -> Vec<(String, Option<(u32, u32)>)> {
    let position = |span: chuchu::source::Span| checked.sources.line_column(span.file, span.start);
    checked.diagnostics.iter().map(|diagnostic| (diagnostic.message.clone(), diagnostic.span.map(position))).collect()
}

fn topic(name: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/messages");
    let mut snapshot = String::new();
    for example in
        format!("\n{}", std::fs::read_to_string(folder.join(format!("{name}.txt"))).unwrap()).split("\n=== ").skip(1)
    {
        let (title, text) = example.split_once('\n').unwrap();
        let checked = check_files(text, str::to_owned);
        assert!(!checked.diagnostics.is_empty(), "`{title}` prints nothing");
        assert_eq!(checked.program.is_some(), name == "warnings", "{title}");
        snapshot += &format!("=== {title}\n{}\n", printed(&checked));

        let saves: [fn(&str) -> String; 3] = [
            |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
            |text| text.replace('\n', "\r"),
            |text| text.trim_end().into(),
        ];
        for save in saves {
            let resaved = check_files(text, save);
            assert_eq!(summary(&resaved), summary(&checked), "`{title}`, saved as {:?}", save(text));
            assert!(!printed(&resaved).contains(['\r', '\u{240d}']), "{}", printed(&resaved));
        }
        if name == "habits" {
            assert_mended(title, text, &checked);
        }
    }
    expect_test::expect_file![folder.join(format!("{name}.snap"))].assert_eq(&snapshot);
}

/// The suggested edits must give a program with no errors.
fn assert_mended(title: &str, text: &str, checked: &Checked) {
    let errors = checked.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    let mut mended = text.to_owned();
    for (span, replacement) in errors.flat_map(|error| &error.edits).rev() {
        mended.replace_range(span.range(), replacement);
    }
    let again = check_files(&mended, str::to_owned);
    assert!(again.program.is_some(), "`{title}` is not mended:\n{}", printed(&again));
}

macro_rules! topics {
    ($($name:ident),*) => { $( #[test] fn $name() { topic(stringify!($name)); } )* };
}

topics!(
    text, syntax, habits, masks, names, modules, types, calls, statements, constants, generics, enums, views, parallel,
    warnings
);

#[test]
fn other_encodings_are_named() {
    let utf16 = |order: fn(u16) -> [u8; 2], text: &str| text.encode_utf16().flat_map(order).collect::<Vec<_>>();
    for (bytes, message, position) in [
        (utf16(u16::to_le_bytes, "\u{feff}show 1\n"), "this file is UTF-16, not UTF-8", (1, 1)),
        (utf16(u16::to_be_bytes, "\u{feff}show 1\n"), "this file is UTF-16, not UTF-8", (1, 1)),
        (utf16(u16::to_le_bytes, "show 1\n"), "this file is UTF-16, not UTF-8", (1, 1)),
        (b"\xFF\xFE\0\0s\0\0\0".to_vec(), "this file is UTF-32, not UTF-8", (1, 1)),
        (b"show 1\r\nshow \"caf\xE9\"\r\n".to_vec(), "this file is not valid UTF-8", (2, 10)),
    ] {
        let checked = check(Path::new(ENTRY), Path::new(""), &mut MemoryLoader::default().with(ENTRY, bytes));
        assert_eq!(summary(&checked), [(message.to_owned(), Some(position))]);
        assert!(printed(&checked).contains("save the file as UTF-8"));
    }
}

#[test]
fn a_missing_entry_file_is_named() {
    let checked = check(Path::new("gone.chuchu"), Path::new(""), &mut MemoryLoader::default());
    assert_eq!(printed(&checked), "error: cannot read `gone.chuchu`: no such file\n");
}

#[test]
fn columns_count_characters_and_carets_allow_for_tabs() {
    let checked = check_files("\u{feff}\tshow \"é\" + missing", str::to_owned);
    let expected = " --> main.chuchu:1:13\n  |\n1 |     show \"é\" + missing\n  |                ^^^^^^^\n";
    assert!(printed(&checked).contains(expected), "{}", printed(&checked));
}

#[test]
fn colour_is_only_added_on_request() {
    let checked = check_files("show missing", str::to_owned);
    assert!(render(&checked.diagnostics, &checked.sources, Style::Colored).contains('\x1b'));
    assert!(!printed(&checked).contains('\x1b'));
}

#[test]
fn json_holds_the_place_and_the_edits() {
    let checked = check_files("assign total as \"\\\\é\"\nshow \"é\" + totl", str::to_owned);
    let json: serde_json::Value = serde_json::from_str(&checked.diagnostics[0].to_json(&checked.sources)).unwrap();
    let place = serde_json::json!({"file": ENTRY, "line": 2, "column": 12, "end_line": 2, "end_column": 16, "start": 35, "end": 39});
    for (key, value) in place.as_object().unwrap() {
        assert_eq!((&json[key], &json["edits"][0][key]), (value, value), "{key}");
    }
    assert_eq!((&json["severity"], &json["edits"][0]["replacement"]), (&"error".into(), &"total".into()));
    assert_eq!(json["rendered"].as_str().unwrap(), printed(&checked).trim_end());
}
