//! From the files and folders that a build script lists to modules with distinct names.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::cargo::Cargo;
use crate::module::Module;
use crate::settings::Settings;
use crate::{Error, bindings};

#[derive(Clone, Debug)]
pub(crate) enum Input {
    /// With the module's name, if it is not the file's.
    File(PathBuf, Option<String>),
    Folder(PathBuf),
}

pub(crate) fn resolve(inputs: &[Input], settings: &Settings, cargo: &mut Cargo) -> Result<Vec<Module>, Error> {
    // All the builds of one script share a folder, and the names that `include_module!` takes.
    static TAKEN: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());
    if inputs.is_empty() {
        return Err(Error::new("there is nothing to compile").help("call `file` or `dir` before `compile`"));
    }
    let mut modules = BTreeMap::new();
    for input in inputs {
        let files = match input {
            Input::File(file, name) => vec![(tidy(file, settings), name.clone())],
            Input::Folder(folder) => {
                let folder = tidy(folder, settings);
                cargo.watch_folder(&folder, &settings.root, &settings.out_dir);
                sources_in(&folder, &settings.root)?.into_iter().map(|file| (file, None)).collect()
            }
        };
        for (file, name) in files {
            let name = module_name(&file, name)?;
            let mut taken = TAKEN.lock().unwrap_or_else(PoisonError::into_inner);
            let first = taken.entry(name.clone()).or_insert_with(|| file.clone());
            if *first != file {
                let (first, second) = (first.display(), file.display());
                let error = Error::new(format_args!("{first} and {second} would both be the module `{name}`"));
                return Err(error.help(format_args!("name one of them yourself: `.file_as({file:?}, \"{name}2\")`")));
            }
            modules.insert(name.clone(), Module { name, file });
        }
    }
    Ok(modules.into_values().collect())
}

/// One spelling for a path, which for the package's own files does not depend on where the package is.
fn tidy(path: &Path, settings: &Settings) -> PathBuf {
    let within = path.strip_prefix(&settings.root).ok().filter(|_| !path.starts_with(&settings.out_dir));
    within.unwrap_or(path).components().filter(|part| *part != Component::CurDir).collect()
}

fn sources_in(folder: &Path, root: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for entry in root.join(folder).read_dir().map_err(Error::io("read the folder", folder))? {
        let name = entry.map_err(Error::io("read the folder", folder))?.file_name();
        // Editors keep locks and backups under hidden names.
        let is_source = name.as_encoded_bytes().ends_with(b".chuchu") && !name.as_encoded_bytes().starts_with(b".");
        if is_source && !root.join(folder).join(&name).is_dir() {
            files.push(folder.join(name));
        }
    }
    files.sort();
    Ok(files)
}

/// The name as `include_module!` is given it, but without `r#`.
fn module_name(file: &Path, chosen: Option<String>) -> Result<String, Error> {
    let name = chosen.unwrap_or_else(|| file.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_"));
    if bindings::can_name_a_module(&name) {
        return Ok(name);
    }
    let error = Error::new(format_args!("`{name}` cannot be the name of the Rust module for {}", file.display()));
    Err(error.help(format_args!("give it a name of letters, digits and `_`: `.file_as({file:?}, \"kernels\")`")))
}
