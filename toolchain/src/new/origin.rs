//! Where a new project gets the chuchu crates from: unless it is told, the same place as this command.

use std::fs;
use std::path::{Path, PathBuf};

use chuchu::link::Error;
use toml::{Table, Value};

pub enum Origin {
    Registry,
    Git { url: String, revision: Option<String> },
    Checkout(String),
}

impl Origin {
    pub fn choose(git: Option<&str>, path: Option<&Path>) -> Result<Self, Error> {
        if let Some(url) = git {
            return Ok(Self::Git { url: url.to_owned(), revision: None });
        }
        if let Some(path) = path {
            return Self::checkout(path);
        }
        // A package that was unpacked by itself has no other crates beside it.
        let built_in = || Self::checkout(Path::new(env!("CARGO_MANIFEST_DIR")).parent()?).ok();
        Ok(Self::installed_from_git().or_else(built_in).unwrap_or(Self::Registry))
    }

    fn checkout(path: &Path) -> Result<Self, Error> {
        let root = dunce::canonicalize(path).map_err(Error::io("use", path))?;
        if !root.join("chuchu-build/Cargo.toml").is_file() {
            let error = Error::new(format!("{} is not a checkout of chuchu", path.display()));
            return Err(error.help("give the folder that holds chuchu-build and runtime"));
        }
        let root = root.into_os_string().into_string();
        root.map(Self::Checkout)
            .map_err(|_| Error::new(format!("Cargo cannot use {}: it is not UTF-8", path.display())))
    }

    /// `cargo install` keeps a list above its `bin` folder, with keys such as `NAME VERSION (git+URL?QUERY#REVISION)`.
    fn installed_from_git() -> Option<Self> {
        let executable = std::env::current_exe().ok()?;
        let list: Table = fs::read_to_string(executable.parent()?.parent()?.join(".crates.toml")).ok()?.parse().ok()?;
        let start = concat!(env!("CARGO_PKG_NAME"), " ", env!("CARGO_PKG_VERSION"), " (");
        let source = list.get("v1")?.as_table()?.keys().find_map(|key| key.strip_prefix(start)?.strip_suffix(')'))?;
        Self::of_git_source(source)
    }

    /// From Cargo's name for a source, if that is `git+URL?QUERY#REVISION`.
    pub fn of_git_source(source: &str) -> Option<Self> {
        let (url, revision) = source.strip_prefix("git+")?.rsplit_once('#')?;
        Some(Self::Git { url: url.split('?').next()?.to_owned(), revision: Some(revision.to_owned()) })
    }

    /// What a container must be able to see, beyond the project and Cargo's own folder.
    pub(super) fn checkout_folder(&self) -> Option<PathBuf> {
        if let Self::Checkout(root) = self { Some(root.into()) } else { None }
    }

    /// The TOML for a dependency on the crate in this folder of the repository. It always has a version, without which
    /// the new package could not be published.
    pub(super) fn dependency(&self, folder: &str, features: &[&str]) -> String {
        let version = Value::from(env!("CARGO_PKG_VERSION"));
        let key = |name: &str, text: &str| format!(", {name} = {}", Value::from(text));
        let source = match self {
            Self::Registry if features.is_empty() => return version.to_string(),
            Self::Registry => String::new(),
            Self::Git { url, revision } => {
                key("git", url) + &revision.as_ref().map_or_else(String::new, |it| key("rev", it))
            }
            Self::Checkout(root) => key("path", &format!("{root}/{folder}")),
        };
        let features = if features.is_empty() { String::new() } else { format!(", features = {features:?}") };
        format!("{{ version = {version}{source}{features} }}")
    }
}
