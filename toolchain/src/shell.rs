//! Text for `sh`: quoted words, and the scripts that stand in for other programs.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use chuchu::link::{Error, system};

/// The words as one line, from which a shell reads them back as they are.
pub fn line(words: impl IntoIterator<Item: AsRef<OsStr>>) -> Vec<u8> {
    let words: Vec<_> = words.into_iter().collect();
    let words = words.iter().map(|word| word.as_ref().as_encoded_bytes());
    shlex::bytes::try_join(words).expect("no argument, path or variable holds a NUL")
}

/// Writes an executable script, and gives its path.
pub fn write_script(folder: &Path, name: &str, text: &str) -> Result<PathBuf, Error> {
    let path = folder.join(name);
    fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    chuchu::write_file(&path, text.as_bytes())?;
    system::make_executable(&path).map_err(Error::io("write", &path))?;
    Ok(path)
}
