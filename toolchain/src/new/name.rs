//! The names that Cargo allows a new package.

use chuchu::interface::{NEVER_RUST_NAMES, needs_raw_form};
use chuchu::link::Error;

use super::Template;

/// Cargo keeps folders of these names where it puts a program.
const OUTPUT_FOLDERS: [&str; 4] = ["build", "deps", "examples", "incremental"];
/// The package would hide a crate that it uses.
const CRATES: [&str; 8] = ["alloc", "core", "proc_macro", "std", "test", "chuchu", "chuchu_build", "chuchu_runtime"];

pub(super) fn check(name: &str, template: Template) -> Result<(), Error> {
    let problem = if !name.starts_with(|first| unicode_ident::is_xid_start(first) || first == '_') {
        "it must start with a letter or `_`".to_owned()
    } else if let Some(letter) = name.chars().find(|&letter| !unicode_ident::is_xid_continue(letter) && letter != '-') {
        format!("it holds {letter:?}, and may hold only letters, digits, `-` and `_`")
    } else if NEVER_RUST_NAMES.contains(&name) || needs_raw_form(name) {
        "it is a Rust keyword".to_owned()
    } else if template.is_package() && CRATES.contains(&&*name.replace('-', "_")) {
        "the package uses a crate of that name".to_owned()
    } else if template != Template::Lib && OUTPUT_FOLDERS.contains(&name) {
        "Cargo has a folder of that name beside the programs that it builds".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::new(format!("`{name}` cannot be a package's name: {problem}")).help("choose one such as `my-filters`"))
}
