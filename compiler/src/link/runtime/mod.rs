//! Prebuilt runtimes: one static library for each triple, with or without SDL, found beside the program or in the cache.

mod build;
mod prebuilt;
mod rlib;

use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

pub use build::runtime_source;
pub use prebuilt::{Prebuilt, sha256};

use super::process::Scratch;
use super::{Error, Rust, tools};
use crate::target::{Architecture, Runtime, Target};

const KEY_DIGITS: usize = 16;

/// Which runtime a target takes. Targets that differ only in CPU and features share one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flavor {
    triple: String,
    runtime: Runtime,
    sdl: bool,
}

/// `CHUCHU_CACHE_DIR`, or else `chuchu` in the user's cache folder.
///
/// # Errors
/// If the user has no home folder.
pub(crate) fn cache_folder() -> Result<PathBuf, Error> {
    let folder =
        crate::cache::folder().ok_or_else(|| Error::new("there is no cache folder").help("set CHUCHU_CACHE_DIR"))?;
    std::path::absolute(&folder).map_err(Error::io("find", &folder))
}

fn cached_runtimes() -> Result<PathBuf, Error> {
    Ok(cache_folder()?.join("runtimes"))
}

fn shipped_runtimes() -> Option<PathBuf> {
    Some(tools::prefix()?.join("lib/chuchu/runtimes"))
}

impl Flavor {
    /// The runtime of `target`. SDL needs a C library, whatever the manifest says.
    #[doc(hidden)]
    pub fn of(target: &Target) -> Self {
        let runtime = if target.sdl { Runtime::Host } else { target.runtime };
        Self { triple: target.triple.clone(), runtime, sdl: target.sdl }
    }

    pub(super) fn runtime(&self) -> Runtime {
        self.runtime
    }

    /// The runtime, if it can be had with no build.
    ///
    /// # Errors
    /// If the one beside the program is for another target or version, or Rust is needed and missing.
    #[doc(hidden)]
    pub fn find(&self) -> Result<Option<Prebuilt>, Error> {
        if self.runtime == Runtime::Host && !self.triple.contains("-linux-") {
            return Err(Error::new(format!(
                "there is no prebuilt runtime for {}, only for Linux and WebAssembly",
                self.triple
            )));
        }
        if let Some(folder) = shipped_runtimes().map(|all| all.join(self.to_string())).filter(|folder| folder.exists())
        {
            return Prebuilt::open(folder, self)
                .map(Some)
                .map_err(|error| error.help("unpack the toolchain's archive again"));
        }
        Ok(Prebuilt::open(self.cache_entry(Rust::find()?)?, self).ok())
    }

    /// The runtime, built into the cache if it is missing or damaged there. `announce` is told before such a build.
    ///
    /// # Errors
    /// As [`Self::find`], and if the build fails.
    #[doc(hidden)]
    pub fn get(&self, announce: &dyn Fn(&Self)) -> Result<Prebuilt, Error> {
        if let Some(found) = self.find()? {
            return Ok(found);
        }
        let rust = Rust::find()?;
        rust.require_target(&self.triple)?;
        let (all, entry) = (cached_runtimes()?, self.cache_entry(rust)?);
        let unwritable =
            |error| Error::io("write in", &all)(error).help("set CHUCHU_CACHE_DIR to a folder that can be written");
        fs::create_dir_all(&all).map_err(unwritable)?;
        let _lock = lock(&all, &self.to_string()).map_err(unwritable)?;
        if let Ok(built_meanwhile) = Prebuilt::open(entry.clone(), self) {
            return Ok(built_meanwhile);
        }

        // With the lock held, these can only be left from a build that was killed.
        let prefix = format!(".{self}.building.");
        for stale in folders(&all).filter(|folder| name(folder).starts_with(&prefix)) {
            let _ = fs::remove_dir_all(stale);
        }
        announce(self);
        let scratch = Scratch::new(&all, &prefix).map_err(unwritable)?;
        let library = build::static_library(self, rust, scratch.path())?;
        let staged = scratch.path().join("entry");
        Prebuilt::create(&staged, self, rust, &library).map_err(unwritable)?;
        let _ = fs::rename(&entry, scratch.path().join("damaged"));
        fs::rename(&staged, &entry).map_err(unwritable)?;
        Prebuilt::open(entry, self)
    }

    fn cache_entry(&self, rust: &Rust) -> Result<PathBuf, Error> {
        let key = sha256(format!("{} {:?} {}", build::SOURCES, build::arguments(self), rust.version).as_bytes());
        Ok(cached_runtimes()?.join(format!("{self}.{}", &key[..KEY_DIGITS])))
    }
}

impl fmt::Display for Flavor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{}", self.triple, if self.sdl { "sdl" } else { self.runtime.name() })
    }
}

impl Prebuilt {
    /// The folder of every runtime beside the program and in the cache, with the runtime if it is whole.
    ///
    /// # Errors
    /// If there is no cache folder.
    pub fn list() -> Result<Vec<(PathBuf, Option<Self>)>, Error> {
        let shipped = shipped_runtimes().into_iter().flat_map(|place| folders(&place));
        let cached = folders(&cached_runtimes()?).filter(|folder| flavor_of_entry(&name(folder)).is_some());
        let all = shipped.chain(cached).filter(|folder| !name(folder).starts_with('.'));
        Ok(all.map(|folder| (folder.clone(), Self::read(folder).ok())).collect())
    }

    /// Empties the cache of runtimes, once any build into it has ended. It gives how many there were.
    ///
    /// # Errors
    /// If one cannot be removed.
    pub fn clean() -> Result<usize, Error> {
        let all = cached_runtimes()?;
        let mut removed = 0;
        for folder in folders(&all) {
            let name = name(&folder);
            let Some(flavor) = flavor_of_entry(&name) else { continue };
            let _lock = lock(&all, flavor).map_err(Error::io("write in", &all))?;
            if folder.exists() {
                fs::remove_dir_all(&folder).map_err(Error::io("remove", &folder))?;
                removed += usize::from(!name.starts_with('.'));
            }
        }
        Ok(removed)
    }
}

/// The flavor in the name of a cache entry, or of a build of one. The cache may be a folder that holds other things.
fn flavor_of_entry(name: &str) -> Option<&str> {
    let is_key = |key: &str| key.len() == KEY_DIGITS && key.bytes().all(|digit| digit.is_ascii_hexdigit());
    let (flavor, _) = match name.strip_prefix('.') {
        Some(unfinished) => unfinished.split_once(".building.")?,
        None => name.split_once('.').filter(|(_, key)| is_key(key))?,
    };
    Architecture::of_triple(flavor).map(|_| flavor)
}

/// The system releases the lock when its holder ends, however that happens.
fn lock(folder: &Path, flavor: &str) -> std::io::Result<File> {
    let file = File::create(folder.join(format!(".{flavor}.lock")))?;
    file.lock()?;
    Ok(file)
}

fn folders(parent: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = parent.read_dir().into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    folders.into_iter()
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
