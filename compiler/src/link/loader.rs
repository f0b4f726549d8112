//! The ES module that goes beside a WebAssembly program.

use std::path::{Path, PathBuf};

use super::Error;

const TEXT: &str = include_str!("loader.mjs");

/// Where the loader of `program` is.
pub(crate) fn path(program: &Path) -> PathBuf {
    if program.extension().is_some_and(|end| end == "wasm") {
        program.with_extension("mjs")
    } else {
        program.with_added_extension("mjs")
    }
}

/// Refuses to replace a file of the user's own that has the loader's name.
pub(crate) fn check_replaceable(path: &Path) -> Result<(), Error> {
    let heading = TEXT.split_once("\n\n").expect("it opens with a comment").0.lines().last().unwrap_or_default();
    if !path.is_file()
        || String::from_utf8_lossy(&std::fs::read(path).map_err(Error::io("read", path))?).contains(heading)
    {
        return Ok(());
    }
    let error = Error::new(format!("{} is in the way of the program's loader", path.display()));
    Err(error.help("move it, or give the program another name"))
}

/// The loader, which finds the program by a relative URL.
pub(crate) fn text(program: &Path) -> String {
    let name = program.file_name().unwrap_or_default().as_encoded_bytes().iter();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._".contains(byte);
    let url: String =
        name.map(|byte| if is_plain(byte) { char::from(*byte).into() } else { format!("%{byte:02X}") }).collect();
    TEXT.replace("@WASM@", &url)
}
