//! Between the compiler's byte offsets and the protocol's lines and UTF-16 columns.

use chuchu::source::{FileId, Sources, Span};
use ls_types::{Position, Range};

/// A position past the end of its line, or of the file, means that end.
pub fn offset(sources: &Sources, file: FileId, position: Position) -> u32 {
    let Some(line) = sources.line(file, position.line.saturating_add(1)) else {
        return sources.text(file).len() as u32;
    };
    let mut units = 0;
    let before = sources.slice(line).chars().take_while(|character| {
        units += character.len_utf16();
        units <= position.character as usize
    });
    line.start + before.map(char::len_utf8).sum::<usize>() as u32
}

pub fn range(sources: &Sources, span: Span) -> Range {
    let position = |offset: u32| {
        let (line, column) = sources.line_column(span.file, offset);
        let before = sources.slice(Span { start: offset + 1 - column, end: offset, ..span });
        Position { line: line - 1, character: utf16_length(before) }
    };
    Range { start: position(span.start), end: position(span.end) }
}

pub fn utf16_length(text: &str) -> u32 {
    (if text.is_ascii() { text.len() } else { text.encode_utf16().count() }) as u32
}
