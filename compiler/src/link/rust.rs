//! The Rust installation that builds the runtimes and supplies `rust-lld`.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use super::{Error, process, tools};

/// The active Rust toolchain.
#[derive(Debug)]
#[non_exhaustive]
pub struct Rust {
    pub sysroot: PathBuf,
    /// The first line of `rustc -vV`.
    pub version: String,
    pub host: String,
    commit: String,
}

impl Rust {
    /// The one that `RUSTC`, or else `rustc` on PATH, belongs to.
    pub fn find() -> Result<&'static Self, Error> {
        static FOUND: OnceLock<Result<Rust, Error>> = OnceLock::new();
        let found = FOUND
            .get_or_init(|| Self::ask().map_err(|error| error.help("install Rust with rustup: see https://rustup.rs")));
        found.as_ref().map_err(Clone::clone)
    }

    fn ask() -> Result<Self, Error> {
        let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        let sysroot = PathBuf::from(process::capture(Command::new(&rustc).args(["--print", "sysroot"]))?.trim_end());
        // Past rustup's proxy, which takes longer than rustc does.
        let direct = tools::on_path(sysroot.join("bin").join("rustc"));
        let details = process::capture(Command::new(direct.unwrap_or(rustc.into())).arg("-vV"))?;
        let field = |key| details.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default().to_owned();
        Ok(Self { sysroot, version: field(""), host: field("host: "), commit: field("commit-hash: ") })
    }

    /// One of its programs. Unlike rustup's proxy, it is the same in whichever folder it is started.
    pub fn program(&self, name: &str) -> PathBuf {
        tools::on_path(self.sysroot.join("bin").join(name)).unwrap_or_else(|| name.into())
    }

    /// Checks that the standard library for `triple` is installed.
    pub fn require_target(&self, triple: &str) -> Result<(), Error> {
        let libraries = self.sysroot.join("lib/rustlib").join(triple).join("lib").read_dir().into_iter().flatten();
        if libraries.flatten().any(|entry| entry.file_name().as_encoded_bytes().starts_with(b"libcore-")) {
            return Ok(());
        }
        Err(Error::new(format!("Rust's library for {triple} is not installed"))
            .help(format!("run `rustup target add {triple}`")))
    }

    /// Cargo's folder of downloaded crates.
    pub(crate) fn cargo_home() -> PathBuf {
        env::var_os("CARGO_HOME").map_or_else(|| env::home_dir().unwrap_or_default().join(".cargo"), PathBuf::from)
    }

    /// The flags that keep this machine's paths to crates and to the standard library out of what rustc writes.
    pub fn remapping(&self) -> [String; 2] {
        let sources = self.sysroot.join("lib/rustlib/src/rust");
        [
            format!("--remap-path-prefix={}=/cargo", Self::cargo_home().display()),
            format!("--remap-path-prefix={}=/rustc/{}", sources.display(), self.commit),
        ]
    }
}
