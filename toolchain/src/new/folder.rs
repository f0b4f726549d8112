//! Fills a project's folder without replacing any file, and takes back just what it made if that fails.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use chuchu::link::Error;

/// The folder that a path means once its missing parts are made. `typo/../mine` is `mine`, whether or not `typo` exists.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        if component == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
            // A drive with no root would mean the current folder on it.
            if resolved.has_root() {
                resolved = dunce::canonicalize(&resolved).unwrap_or(resolved);
            }
        }
    }
    Ok(resolved)
}

/// What has been made so far, which is removed again unless it is kept.
pub struct NewFolder<'a> {
    root: &'a Path,
    folders: Vec<PathBuf>,
    files: Vec<PathBuf>,
}

impl<'a> NewFolder<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, folders: Vec::new(), files: Vec::new() }
    }

    /// Makes a file that must not exist, and the folders above it.
    pub fn add(&mut self, name: &str, text: &str) -> Result<(), Error> {
        let path = self.root.join(name);
        let missing: Vec<_> = path.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
        for folder in missing.into_iter().rev() {
            fs::create_dir(folder).map_err(Error::io("create", folder))?;
            self.folders.push(folder.to_owned());
        }
        File::create_new(&path).map_err(Error::io("write", &path))?;
        self.files.push(path);
        self.append(name, text)
    }

    /// Adds to a file that [`Self::add`] has made.
    pub fn append(&self, name: &str, text: &str) -> Result<(), Error> {
        let path = self.root.join(name);
        let written = File::options().append(true).open(&path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(Error::io("write", &path))
    }

    pub fn keep(mut self) {
        self.files.clear();
        self.folders.clear();
    }
}

impl Drop for NewFolder<'_> {
    fn drop(&mut self) {
        // A folder that someone else has put a file in stays.
        self.files.iter().for_each(|file| _ = fs::remove_file(file));
        self.folders.iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
    }
}
