//! `--verify-reproducible`: the same build again, from a copy of the workspace and into an empty target folder.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use chuchu::link::process::Scratch;
use chuchu::link::{Error, sha256};
use toml::{Table, Value};

use super::job::Job;
use super::project::Project;
use super::variants::Pass;
use crate::{Result, terminal};

/// An error for each of the `artefacts` of a finished `job` that comes out differently.
pub(super) fn differences(job: &Job, artefacts: &[PathBuf]) -> Result<Vec<Error>> {
    if artefacts.is_empty() {
        return Err(Error::new("Cargo reported no artefact to compare").into());
    }
    // In the target folder, so that Cargo finds the same configuration files above it.
    let scratch = Scratch::new(&job.folder, "verify-").map_err(Error::io("write in", &job.folder))?;
    let (root, copy) = (job.project.root(), scratch.path().join("workspace"));
    terminal::status("Verifying", format_args!("with a second build in {}", terminal::short(&copy)));
    let target_folder = job.project.metadata.target_directory.as_std_path();
    Copier { root, target_folder }.copy(root, &copy).map_err(Error::io("copy", root))?;

    let project = Project::around(&copy.join(job.project.folder.strip_prefix(root).unwrap_or(Path::new(""))))?;
    let second = Job { project: &project, folder: scratch.path().join("target"), ..job.clone() };
    if !second.run(Pass::Usual)?.0.success() {
        let help = "it has a copy of the workspace alone: look above for a file that is read from outside it";
        return Err(Error::new("the second build failed").help(help).into());
    }

    let mut differences = Vec::new();
    for path in artefacts {
        let twin = second.folder.join(path.strip_prefix(&job.folder).unwrap_or(path));
        let first = fs::read(path).map_err(Error::io("read", path))?;
        let again = fs::read(&twin).map_err(Error::io("read", &twin))?;
        if first != again {
            let kept = path.with_added_extension("second-build");
            chuchu::write_file(&kept, &again)?;
            let mut error = Error::new(format!("{} differs between the two builds", terminal::short(path)));
            let describe =
                |(which, bytes): (&str, &[u8])| format!("{which}: {} bytes, SHA-256 {}", bytes.len(), sha256(bytes));
            error.output = [("first", &*first), ("second", &*again)].map(describe).into();
            differences.push(error.help(format!(
                "compare it with {}: a path or a time in the code is the usual cause",
                terminal::short(&kept)
            )));
        }
    }
    Ok(differences)
}

struct Copier<'a> {
    root: &'a Path,
    target_folder: &'a Path,
}

impl Copier<'_> {
    fn copy(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::create_dir(to)?;
        for entry in from.read_dir()? {
            let entry = entry?;
            let (source, destination, kind) = (entry.path(), to.join(entry.file_name()), entry.file_type()?);
            if kind.is_symlink() {
                let link = source.read_link()?;
                chuchu::link::system::symlink(self.outside(from, &link).unwrap_or(link), destination)?;
            } else if kind.is_dir() {
                let is_output = source == self.target_folder || source.join("CACHEDIR.TAG").exists();
                if !is_output && entry.file_name() != ".git" {
                    self.copy(&source, &destination)?;
                }
            } else if let Some(manifest) = self.moved_manifest(&source) {
                fs::write(destination, manifest.to_string())?;
            } else if kind.is_file() {
                fs::copy(source, destination)?;
            }
        }
        Ok(())
    }

    /// A Cargo.toml as it must be in the copy, if that differs.
    fn moved_manifest(&self, path: &Path) -> Option<Table> {
        let folder = path.parent().filter(|_| path.ends_with("Cargo.toml"))?;
        let original: Table = fs::read_to_string(path).ok()?.parse().ok()?;
        let mut manifest = original.clone();
        self.anchor_paths(&mut manifest, folder);
        if folder == self.root {
            // Or Cargo would look for a workspace above the copy.
            manifest.entry("workspace").or_insert(Table::new().into());
        }
        (manifest != original).then_some(manifest)
    }

    /// Makes absolute each `path` that leaves the workspace.
    fn anchor_paths(&self, table: &mut Table, folder: &Path) {
        for (key, value) in table.iter_mut() {
            match value {
                Value::Table(inner) => self.anchor_paths(inner, folder),
                Value::String(path) if key == "path" => {
                    if let Some(absolute) = self.outside(folder, Path::new(path)) {
                        *path = absolute.to_string_lossy().into_owned();
                    }
                }
                _ => {}
            }
        }
    }

    /// Where `path` leads from `folder`, if it is outside the workspace. As in Cargo, `..` follows no link.
    fn outside(&self, folder: &Path, path: &Path) -> Option<PathBuf> {
        let mut absolute = PathBuf::new();
        for part in folder.join(path).components() {
            if part == Component::ParentDir {
                absolute.pop();
            } else {
                absolute.push(part);
            }
        }
        (!absolute.starts_with(self.root)).then_some(absolute)
    }
}
