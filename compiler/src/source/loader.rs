//! The compiler's one way to read a source file.

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::limits;

/// Where source files come from.
pub trait Loader {
    /// The file's bytes. A loader may stop once it has more than [`limits::FILE_SIZE`].
    ///
    /// # Errors
    /// If the file is missing or cannot be read.
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>>;

    /// Whether there is such a file. A program's own `std/math.chuchu` is looked for in this way, and is seldom there, so
    /// a build must not be rerun for it as it would be for a failed read.
    fn exists(&self, path: &Path) -> bool {
        self.identity(path).is_file()
    }

    /// A name that all the paths to one file share, so that it is loaded once.
    fn identity(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }
}

/// Reads from the file system, and remembers what it was asked for.
#[derive(Debug, Default)]
pub struct DiskLoader {
    requested: Vec<PathBuf>,
}

impl DiskLoader {
    /// Every path asked for, in order. Those that could not be read count too: creating one changes the result.
    pub fn requested(&self) -> &[PathBuf] {
        &self.requested
    }
}

impl Loader for DiskLoader {
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.requested.push(path.to_owned());
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(limits::FILE_SIZE as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| path.to_owned())
    }
}

/// Holds its files in memory.
#[derive(Clone, Debug, Default)]
pub struct MemoryLoader {
    files: HashMap<PathBuf, Vec<u8>>,
}

impl MemoryLoader {
    /// Adds a file, or replaces it.
    #[must_use]
    pub fn with(mut self, path: impl Into<PathBuf>, contents: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path.into(), contents.into());
        self
    }
}

impl Loader for MemoryLoader {
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn exists(&self, path: &Path) -> bool {
        self.files.contains_key(path)
    }
}
