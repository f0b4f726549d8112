//! The folder for what can be made again: runtimes, sysroots, and links that save work.

use std::env;
use std::path::PathBuf;

/// `CHUCHU_CACHE_DIR`, or else `chuchu` in the user's cache folder, if the user has one.
pub fn folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let shared = || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    variable("CHUCHU_CACHE_DIR").or_else(|| Some(shared()?.join("chuchu")))
}
