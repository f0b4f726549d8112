//! One built runtime: a folder with the library, and a record of what it was built from and for.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::{Flavor, build};
use crate::link::{Error, Rust};

const LIBRARY: &str = "libchuchu.a";
const RECORD: &str = "record.txt";

/// A runtime whose library matches its checksum.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prebuilt {
    pub folder: PathBuf,
    /// As its [`Flavor`] displays.
    pub name: String,
    /// The toolchain's version, with a digest of the runtime's sources.
    pub version: String,
    pub rustc: String,
    pub size: u64,
}

/// The digest in lower-case hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn current_version() -> String {
    format!("{}+{}", env!("CARGO_PKG_VERSION"), &build::SOURCES[..12])
}

impl Prebuilt {
    /// The static library.
    pub fn library(&self) -> PathBuf {
        self.folder.join(LIBRARY)
    }

    /// Whether this toolchain's code can be linked with it.
    pub fn is_current(&self) -> bool {
        self.version == current_version()
    }

    pub(super) fn create(folder: &Path, flavor: &Flavor, rust: &Rust, library: &Path) -> std::io::Result<()> {
        let (version, checksum) = (current_version(), sha256(&fs::read(library)?));
        fs::create_dir(folder)?;
        fs::rename(library, folder.join(LIBRARY))?;
        fs::write(
            folder.join(RECORD),
            format!("name: {flavor}\nversion: {version}\nrustc: {}\nsha256: {checksum}\n", rust.version),
        )
    }

    /// Reads one, and checks that it is the one wanted.
    pub(super) fn open(folder: PathBuf, wanted: &Flavor) -> Result<Self, Error> {
        let found = Self::read(folder)?;
        let place = found.folder.display();
        if found.name != wanted.to_string() {
            return Err(Error::new(format!("the runtime in {place} is for {}, not {wanted}", found.name)));
        }
        if !found.is_current() {
            return Err(Error::new(format!(
                "the runtime in {place} is version {}, not {}",
                found.version,
                current_version()
            )));
        }
        Ok(found)
    }

    pub(super) fn read(folder: PathBuf) -> Result<Self, Error> {
        let read = |name| fs::read(folder.join(name)).map_err(Error::io("read", &folder.join(name)));
        let (record, library) = (read(RECORD)?, read(LIBRARY)?);
        let record = String::from_utf8_lossy(&record);
        let field = |key| record.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default().to_owned();
        if field("sha256: ") != sha256(&library) {
            let library = folder.join(LIBRARY);
            return Err(Error::new(format!(
                "{} is damaged, or is not the runtime {}",
                library.display(),
                field("name: ")
            )));
        }
        Ok(Self {
            name: field("name: "),
            version: field("version: "),
            rustc: field("rustc: "),
            size: library.len() as u64,
            folder,
        })
    }
}
