//! An entry file whose text does not come from the disk.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::limits;
use crate::source::{DiskLoader, Loader};

/// The name that messages give to the text passed to [`compile_source`](super::compile_source).
const SOURCE_NAME: &str = "main.chuchu";
const STDIN_NAME: &str = "<stdin>";

/// Reads a program's entry file, and what it imports from the disk.
pub(super) struct Input<'a> {
    pub path: &'a Path,
    /// The indices of the only tests to keep.
    pub tests: Option<&'a [usize]>,
    origin: Origin<'a>,
    disk: DiskLoader,
}

enum Origin<'a> {
    Disk,
    Stdin,
    Text(&'a str),
}

impl<'a> Input<'a> {
    /// The file at `path`, where `-` is standard input.
    pub fn file(path: &'a Path) -> Self {
        let (path, origin) =
            if path.as_os_str() == "-" { (STDIN_NAME.as_ref(), Origin::Stdin) } else { (path, Origin::Disk) };
        Self { path, tests: None, origin, disk: DiskLoader::default() }
    }

    pub fn text(text: &'a str) -> Self {
        Self::text_at(SOURCE_NAME.as_ref(), text)
    }

    pub fn text_at(path: &'a Path, text: &'a str) -> Self {
        Self { path, tests: None, origin: Origin::Text(text), disk: DiskLoader::default() }
    }
}

impl Loader for Input<'_> {
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        match self.origin {
            Origin::Stdin if path == self.path => {
                let mut bytes = Vec::new();
                io::stdin().take(limits::FILE_SIZE as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
            }
            Origin::Text(text) if path == self.path => Ok(text.into()),
            Origin::Disk | Origin::Stdin | Origin::Text(_) => self.disk.read(path),
        }
    }

    fn identity(&self, path: &Path) -> PathBuf {
        self.disk.identity(path)
    }
}
