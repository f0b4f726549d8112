//! Source files, and positions in them.

mod loader;

use std::ops::Range;
use std::path::{Path, PathBuf};

#[doc(hidden)]
pub use loader::{DiskLoader, Loader, MemoryLoader};

/// A loaded file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub(crate) u32);

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The bytes, for indexing the file's text.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of `last`.
    pub(crate) fn to(self, last: Self) -> Self {
        Self { end: last.end.max(self.start), ..self }
    }

    pub(crate) fn at_start(self) -> Self {
        Self { end: self.start, ..self }
    }

    pub(crate) fn at_end(self) -> Self {
        Self { start: self.end, ..self }
    }
}

pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The files of one program.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<File>,
}

#[derive(Clone, Debug)]
struct File {
    path: String,
    location: Option<PathBuf>,
    text: String,
    /// The first line starts after any byte-order mark, so that the mark shifts no column.
    line_starts: Vec<u32>,
}

impl Sources {
    pub(crate) fn add(&mut self, path: String, location: Option<PathBuf>, text: String) -> FileId {
        let bytes = text.as_bytes();
        let mut line_starts = vec![if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() as u32 } else { 0 }];
        for (at, &byte) in bytes.iter().enumerate() {
            if byte == b'\n' || (byte == b'\r' && bytes.get(at + 1) != Some(&b'\n')) {
                line_starts.push(at as u32 + 1);
            }
        }
        self.files.push(File { path, location, text, line_starts });
        FileId(self.files.len() as u32 - 1)
    }

    /// Every file, the entry file first.
    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    /// The path that failures print: relative to the program's root, with `/` between its parts.
    pub fn path(&self, file: FileId) -> &str {
        &self.file(file).path
    }

    /// The path that the loader was given, which messages show. A standard module has none.
    pub fn location(&self, file: FileId) -> Option<&Path> {
        self.file(file).location.as_deref()
    }

    /// The whole file, with any byte-order mark.
    pub fn text(&self, file: FileId) -> &str {
        &self.file(file).text
    }

    /// The text that `span` covers.
    pub fn slice(&self, span: Span) -> &str {
        &self.text(span.file)[span.range()]
    }

    /// The line and the column, in bytes, of a byte offset. Both count from 1.
    pub fn line_column(&self, file: FileId, offset: u32) -> (u32, u32) {
        let starts = &self.file(file).line_starts;
        let line = starts.partition_point(|&start| start <= offset).max(1);
        (line as u32, offset.saturating_sub(starts[line - 1]) + 1)
    }

    /// The line with this number, counted from 1, without its line ending.
    pub fn line(&self, file: FileId, line: u32) -> Option<Span> {
        let File { text, line_starts, .. } = self.file(file);
        let start = *line_starts.get((line as usize).checked_sub(1)?)?;
        let next = line_starts.get(line as usize).map_or(text.len(), |&next| next as usize);
        Some(Span { file, start, end: start + text[start as usize..next].trim_end_matches(['\r', '\n']).len() as u32 })
    }

    fn file(&self, file: FileId) -> &File {
        &self.files[file.0 as usize]
    }
}
