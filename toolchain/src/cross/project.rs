//! The Cargo project around a folder, as `cargo metadata` describes it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::{Metadata, MetadataCommand};
use chuchu::link::{Error, Rust, process};
use chuchu::target::Manifest;

use crate::Result;

#[derive(Debug)]
pub struct Project {
    /// Where Cargo is started.
    pub folder: PathBuf,
    /// Of the workspace's own packages.
    pub metadata: Metadata,
    pub manifest: Manifest,
}

impl Project {
    /// The folder of the nearest Cargo.toml.
    pub fn package_around(folder: &Path) -> Option<&Path> {
        folder.ancestors().find(|folder| folder.join("Cargo.toml").is_file())
    }

    pub fn around(folder: &Path) -> Result<Self> {
        let Some(package) = Self::package_around(folder) else {
            let help = "for a standalone program, use `chuchu-toolchain build FILE --target TARGET`";
            return Err(Error::new(format!("there is no Cargo.toml in or above {}", folder.display()))
                .help(help)
                .into());
        };
        let metadata = metadata(folder, &["--no-deps"])?;
        let manifest = Manifest::find([package, metadata.workspace_root.as_std_path()])?;
        Ok(Self { folder: folder.to_owned(), metadata, manifest })
    }

    pub fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    /// With every dependency, each of which this downloads.
    pub fn resolved(&self) -> Result<Metadata> {
        metadata(&self.folder, &[])
    }

    /// The other workspaces that path dependencies belong to.
    ///
    /// `cross` mounts only a dependency's own folder, which is not enough for one that inherits from its workspace.
    pub fn outside_workspaces(&self, metadata: &Metadata) -> Result<BTreeSet<PathBuf>> {
        let by_path = metadata.packages.iter().filter(|package| package.source.is_none());
        let dependencies =
            by_path.flat_map(|package| &package.dependencies).filter_map(|dependency| dependency.path.as_ref());
        let folders = dependencies.map(|folder| folder.as_std_path());
        let outside: BTreeSet<_> =
            folders.filter(|folder| !folder.starts_with(self.root()) && folder.is_dir()).collect();
        let mut roots = BTreeSet::new();
        for folder in &outside {
            let mut cargo = cargo()?;
            cargo.args(["locate-project", "--workspace", "--message-format=plain"]).current_dir(folder);
            let manifest = PathBuf::from(process::capture(&mut cargo)?.trim_end_matches('\n'));
            roots.extend(manifest.parent().filter(|root| !outside.contains(root)).map(Path::to_owned));
        }
        Ok(roots)
    }
}

fn metadata(folder: &Path, options: &[&str]) -> Result<Metadata> {
    let mut cargo = cargo()?;
    let json = process::capture(cargo.current_dir(folder).args(["metadata", "--format-version=1"]).args(options))?;
    Ok(MetadataCommand::parse(json).map_err(|error| Error::new(error.to_string()))?)
}

/// Cargo, with the Rust that was checked for what the target needs.
pub fn cargo() -> std::result::Result<Command, Error> {
    let rust = Rust::find()?;
    let mut cargo = Command::new(rust.program("cargo"));
    cargo.env("RUSTC", rust.program("rustc"));
    Ok(cargo)
}
