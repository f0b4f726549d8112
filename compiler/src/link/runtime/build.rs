//! Building a runtime with Cargo from the embedded sources, untouched by the user's own flags and profiles.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::Flavor;
use crate::link::{Error, Rust, process};

// `FILES`, the workspace of the runtimes, and `SOURCES`, its digest.
include!(concat!(env!("OUT_DIR"), "/runtimes.rs"));

const PROFILE: [&str; 9] = [
    "inherits='release'",
    "opt-level=3",
    "lto='fat'",
    "codegen-units=1",
    "panic='abort'",
    "debug=false",
    "debug-assertions=false",
    "overflow-checks=false",
    "incremental=false",
];

/// The variables that say where crates come from. Cargo's others could change what is built.
const KEPT_VARIABLES: [&str; 4] = ["CARGO_HOME", "CARGO_NET_", "CARGO_HTTP_", "CARGO_REGISTR"];

/// The text of a file of the runtimes' workspace, such as `runtime/src/abi.rs`.
pub fn runtime_source(path: &str) -> Option<&'static str> {
    FILES.iter().find(|file| file.0 == path).map(|file| file.1)
}

/// Cargo's arguments, which are part of the cache's key.
pub(super) fn arguments(flavor: &Flavor) -> Vec<String> {
    let fixed = ["rustc", "--quiet", "--locked", "--lib", "--crate-type=staticlib", "--profile=standalone"];
    let mut arguments = fixed.map(String::from).to_vec();
    arguments.push(format!("--package=chuchu-runtime-{}", flavor.runtime.name()));
    arguments.push(format!("--target={}", flavor.triple));
    arguments.extend(flavor.sdl.then(|| "--features=sdl".into()));
    arguments.extend(PROFILE.map(|setting| format!("--config=profile.standalone.{setting}")));
    arguments.extend(["--".into(), "--cfg=standalone".into()]);
    arguments
}

/// Writes the sources in `scratch`, and gives a Cargo that builds there.
pub(super) fn cargo(rust: &Rust, scratch: &Path) -> Result<Command, Error> {
    for (name, text) in FILES {
        let path = scratch.join(name);
        let written = fs::create_dir_all(path.parent().unwrap_or(scratch)).and_then(|()| fs::write(&path, text));
        written.map_err(Error::io("write", &path))?;
    }
    let mut cargo = Command::new(rust.program("cargo"));
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_") && !KEPT_VARIABLES.iter().any(|kept| text.starts_with(kept)) {
            cargo.env_remove(&name);
        }
    }
    cargo.current_dir(scratch);
    cargo.env("CARGO_TARGET_DIR", "target").env("CARGO_ENCODED_RUSTFLAGS", rust.remapping().join("\x1f"));
    cargo.env("RUSTC", rust.program("rustc")).env("RUSTC_WRAPPER", "").env("RUSTC_WORKSPACE_WRAPPER", "");
    Ok(cargo)
}

pub(super) fn cannot_build(flavor: &Flavor) -> impl FnOnce(Error) -> Error {
    move |error| Error { message: format!("cannot build the runtime {flavor}: {}", error.message), ..error }
}

/// Builds in `scratch`, and gives the library's path there.
pub(super) fn static_library(flavor: &Flavor, rust: &Rust, scratch: &Path) -> Result<PathBuf, Error> {
    process::capture(cargo(rust, scratch)?.args(arguments(flavor))).map_err(cannot_build(flavor))?;
    let name = format!("libchuchu_runtime_{}.a", flavor.runtime.name());
    Ok(scratch.join("target").join(&flavor.triple).join("standalone").join(name))
}
