//! Talking to Cargo: the variables that it sets, and the instructions that say when to run the script again.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;
use std::{env, fmt, io};

use crate::Error;
use crate::module::fingerprint;

/// The folders whose Rust files Cargo finds by itself.
const SOURCE_FOLDERS: [&str; 4] = ["src", "tests", "examples", "benches"];

/// The files that Cargo puts in a package that it has downloaded or vendored.
const DOWNLOAD_MARKS: [&str; 2] = [".cargo-ok", ".cargo-checksum.json"];

/// The instructions for Cargo, held back until the outcome is known.
#[derive(Default)]
pub(crate) struct Cargo {
    instructions: BTreeSet<String>,
    warnings: Vec<String>,
}

impl Cargo {
    /// A variable that Cargo sets for build scripts, and so watches by itself.
    pub(crate) fn given(name: &str) -> Result<String, Error> {
        env::var(name).map_err(|error| match error {
            env::VarError::NotPresent => {
                Error::new(format_args!("{name} is not set")).help("call chuchu-build from a Cargo build script")
            }
            env::VarError::NotUnicode(_) => Error::new(format_args!("{name} is not UTF-8")),
        })
    }

    /// A variable of the user's, unless it is empty. Changing it runs the script again.
    pub(crate) fn variable(&mut self, name: &str) -> Option<String> {
        self.instructions.insert(format!("rerun-if-env-changed={name}"));
        env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
    }

    /// Runs the script again when a file changes, unless it is one that the script itself wrote in `out_dir`.
    pub(crate) fn watch(&mut self, path: &Path, out_dir: &Path) {
        if !path.starts_with(out_dir) {
            // Cargo's instructions are lines. What is left of a path with a newline is missing, and so always stale.
            let path = path.to_string_lossy();
            self.instructions.insert(format!("rerun-if-changed={}", path.lines().next().unwrap_or_default()));
        }
    }

    /// Runs the script again when a file is added to a folder of the package at `root`.
    pub(crate) fn watch_folder(&mut self, folder: &Path, root: &Path, out_dir: &Path) {
        let whole = root.join(folder).canonicalize().unwrap_or_default();
        let holds = |path: &Path| path.canonicalize().is_ok_and(|path| path.starts_with(&whole));
        if !holds(root) && !holds(out_dir) {
            return self.watch(folder, out_dir);
        }
        // Cargo would watch all that is below, its own output included, and never be done. A new module is of no use
        // until some Rust file includes it, so those are watched in its place.
        for sources in SOURCE_FOLDERS.iter().filter(|name| root.join(name).is_dir()) {
            self.watch(Path::new(sources), out_dir);
        }
    }

    /// Runs the script again when a file appears in a package that can change.
    ///
    /// To Cargo a missing file is always stale. But in a watched folder it passes over a dangling link, and once the
    /// link leads somewhere, counts the link's own time, which is after the start of this run. The link is in the cache,
    /// since one in the target folder would trip whatever copies that.
    pub(crate) fn watch_absent(&mut self, path: &Path) {
        let is_download = |folder: &Path| DOWNLOAD_MARKS.iter().any(|mark| folder.join(mark).exists());
        // A container's cache goes with it, and the missing folder would be stale. Windows lets few users make links.
        if path.ancestors().any(is_download) || is_in_container() || cfg!(not(unix)) {
            return;
        }
        let link = || -> io::Result<PathBuf> {
            let cache = chuchu::cache::folder().filter(|folder| folder.is_absolute()).ok_or(io::ErrorKind::NotFound)?;
            let folder = cache.join("absent").join(fingerprint(path));
            fs::create_dir_all(&folder)?;
            let _ = fs::remove_file(folder.join("link"));
            #[cfg(unix)]
            let made = std::os::unix::fs::symlink(path, folder.join("link"));
            #[cfg(not(unix))]
            let made: io::Result<()> = Err(io::ErrorKind::Unsupported.into());
            File::open(&folder)?.set_modified(SystemTime::UNIX_EPOCH)?;
            // Another build of the package may have made it meanwhile.
            made.or_else(|error| if error.kind() == io::ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })?;
            Ok(folder)
        };
        // With no cache to write in, the file is noticed with the next change to a module.
        self.instructions.extend(link().map(|folder| format!("rerun-if-changed={}", folder.display())));
    }

    /// Sets a variable for `env!` in the package's crates. Cargo's messages have it too.
    pub(crate) fn set_variable(&mut self, name: &str, value: impl fmt::Display) {
        self.instructions.insert(format!("rustc-env={name}={value}"));
    }

    /// The bindings name the libraries themselves: Cargo would give them to only one of a package's crates.
    pub(crate) fn search_for_libraries_in(&mut self, folder: &Path) {
        self.instructions.insert(format!("rustc-link-search=native={}", folder.display()));
    }

    pub(crate) fn warn(&mut self, message: &str) {
        // A script may run several builds whose modules import the same file.
        static SHOWN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        if SHOWN.lock().unwrap_or_else(PoisonError::into_inner).insert(gist(message).collect()) {
            // Cargo starts each line with `warning:` itself.
            self.warnings.extend(message.strip_prefix("warning: ").unwrap_or(message).lines().map(str::to_owned));
        }
    }

    pub(crate) fn send(self) {
        self.instructions.iter().for_each(|instruction| println!("cargo::{instruction}"));
        self.warnings.iter().for_each(|line| println!("cargo::warning={line}"));
    }
}

/// Whether the `cross` tool started this build. It sets this variable in every container.
pub(crate) fn is_in_container() -> bool {
    env::var_os("CROSS_RUNNER").is_some()
}

/// What a message says, and where. The rest may differ with the module that imports the file.
pub(crate) fn gist(message: &str) -> impl Iterator<Item = &str> {
    message.lines().take(2)
}
