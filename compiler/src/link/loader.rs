//! The ES module that goes beside a WebAssembly program.

use std::path::{Path, PathBuf};

/// Where the loader of `program` is.
pub(crate) fn path(program: &Path) -> PathBuf {
    if program.extension().is_some_and(|end| end == "wasm") {
        program.with_extension("mjs")
    } else {
        program.with_added_extension("mjs")
    }
}

/// The loader, which finds the program by a relative URL.
pub(crate) fn text(program: &Path) -> String {
    let name = program.file_name().unwrap_or_default().as_encoded_bytes().iter();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._".contains(byte);
    let url: String =
        name.map(|byte| if is_plain(byte) { char::from(*byte).into() } else { format!("%{byte:02X}") }).collect();
    include_str!("loader.mjs").replace("@WASM@", &url)
}
