//! The runtime as a Rust crate, for programs that the Rust back end has written.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::{Flavor, KEY_DIGITS, build, cached_runtimes, lock, sha256};
use crate::link::process::{self, Scratch};
use crate::link::{Error, Rust};

impl Flavor {
    /// A folder with `libchuchu_runtime.rlib` and the crates that it needs, which is built into the cache if it is missing.
    pub(in crate::link) fn crates(&self, announce: &dyn Fn(&Self)) -> Result<PathBuf, Error> {
        let (rust, all) = (Rust::find()?, cached_runtimes()?.join("crates"));
        let key = sha256(format!("{} {}", build::SOURCES, rust.version).as_bytes());
        let entry = all.join(format!("{}.{}", self.triple, &key[..KEY_DIGITS]));
        let unwritable =
            |error| Error::io("write in", &all)(error).help("set CHUCHU_CACHE_DIR to a folder that can be written");
        if entry.is_dir() {
            return Ok(entry);
        }
        rust.require_target(&self.triple)?;
        fs::create_dir_all(&all).map_err(unwritable)?;
        let _lock = lock(&all, &self.triple).map_err(unwritable)?;
        if entry.is_dir() {
            return Ok(entry);
        }

        announce(self);
        let scratch = Scratch::new(&all, ".building.").map_err(unwritable)?;
        let mut cargo = build::cargo(rust, scratch.path())?;
        cargo.args(["build", "--quiet", "--locked", "--release", "--package=chuchu-runtime", "--message-format=json"]);
        let messages =
            process::capture(cargo.arg(format!("--target={}", self.triple))).map_err(build::cannot_build(self))?;
        let messages: Vec<Value> = messages.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let files =
            messages.iter().filter_map(|message| message["filenames"].as_array()).flatten().filter_map(Value::as_str);
        let staged = scratch.path().join("entry");
        fs::create_dir(&staged).map_err(unwritable)?;
        for file in
            files.map(PathBuf::from).filter(|file| file.extension().is_some_and(|end| end == "rlib" || end == "rmeta"))
        {
            fs::copy(&file, staged.join(file.file_name().unwrap_or_default())).map_err(unwritable)?;
        }
        fs::rename(&staged, &entry).map_err(unwritable)?;
        Ok(entry)
    }
}
