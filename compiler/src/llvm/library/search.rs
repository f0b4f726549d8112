//! The places where LLVM is looked for, in order.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::{OLDEST_VERSION, VARIABLE, linux};
use crate::llvm::error::{Attempt, Error, Place, Problem};

/// The first library that `open` accepts. `shortcut` is a link to the one that rustc named last, which saves asking again.
pub(super) fn first_usable<T>(open: impl Fn(&Path) -> Result<T, Problem>, shortcut: Option<&Path>) -> Result<T, Error> {
    if let Some(path) = env::var_os(VARIABLE).filter(|value| !value.is_empty()).map(PathBuf::from) {
        let found = if path.is_dir() { newest_in(vec![path.join("lib"), path], &open) } else { open(&path) };
        return found.map_err(|problem| Error::NoLibrary(vec![Attempt { place: Place::Variable, problem }]));
    }
    let mut attempts = Vec::new();
    for place in [Place::BesideExecutable, Place::Sysroot, Place::Rustc, Place::System] {
        let shortcut = shortcut.filter(|_| matches!(place, Place::Sysroot | Place::Rustc));
        if let Some(library) = shortcut.and_then(|link| open(&link.read_link().ok()?).ok()) {
            return Ok(library);
        }
        let open = |path: &Path| open(path).inspect(|_| shortcut.into_iter().for_each(|link| remember(link, path)));
        match library_in(place, open) {
            Ok(library) => return Ok(library),
            Err(problem) => attempts.push(Attempt { place, problem }),
        }
    }
    Err(Error::NoLibrary(attempts))
}

/// If the link cannot be made, the next search is only slower.
fn remember(link: &Path, library: &Path) {
    let _ = link.parent().map(fs::create_dir_all);
    if link.is_symlink() {
        let _ = fs::remove_file(link);
    }
    let _ = std::os::unix::fs::symlink(library, link);
}

fn library_in<T>(place: Place, open: impl Fn(&Path) -> Result<T, Problem>) -> Result<T, Problem> {
    let rustc = PathBuf::from(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    let folders = match place {
        Place::Variable => Vec::new(),
        Place::BesideExecutable => {
            let executable =
                env::current_exe().map_err(|error| Problem::Unknown(format!("cannot tell where it is: {error}")))?;
            let mut above = executable.ancestors().skip(1);
            above.next().map(Path::to_owned).into_iter().chain(above.next().map(|root| root.join("lib"))).collect()
        }
        Place::Sysroot => {
            let failed =
                |reason: &str| Problem::Unknown(format!("`{} --print sysroot` failed: {reason}", rustc.display()));
            let output = Command::new(&rustc).args(["--print", "sysroot"]).output();
            let output = output.map_err(|error| failed(&error.to_string()))?;
            if !output.status.success() {
                return Err(failed(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default()));
            }
            vec![Path::new(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n')).join("lib")]
        }
        Place::Rustc => {
            let loaded = linux::llvm_loaded_by(&mut Command::new(&rustc));
            let loaded = loaded.map_err(|error| Problem::Unknown(format!("cannot run it: {error}")))?;
            return open(&loaded.ok_or_else(|| Problem::Unknown("it loads no shared LLVM".into()))?);
        }
        Place::System => linux::system_folders(),
    };
    newest_in(folders, open)
}

fn newest_in<T>(folders: Vec<PathBuf>, open: impl Fn(&Path) -> Result<T, Problem>) -> Result<T, Problem> {
    let files = folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let newest = files.map(|file| file.path()).filter_map(|path| Some((linux::llvm_version_of(&path)?, path))).max();
    match newest {
        None => Err(Problem::NothingIn(folders)),
        // A library is never closed, so one whose name rules it out is not opened.
        Some((Some(major), path)) if major < OLDEST_VERSION => Err(Problem::TooOld(path, major)),
        Some((_, path)) => open(&path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_library_wins_and_linker_scripts_are_passed_over() {
        let folder = tempfile::tempdir().unwrap();
        let add = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
        let newest = || newest_in(vec![folder.path().to_owned()], |path| Ok(path.to_owned()));
        add("libLLVM-99-rust.so", b"INPUT(libLLVM.so.99.1)");
        add("libLLVMSPIRVLib.so.99", b"\x7fELF");
        assert_eq!(newest(), Err(Problem::NothingIn(vec![folder.path().to_owned()])));
        add("libLLVM-9.so.1", b"\x7fELF");
        add("libLLVM-14.so.1", b"\x7fELF");
        assert_eq!(newest(), Err(Problem::TooOld(folder.path().join("libLLVM-14.so.1"), 14)));
        add("libLLVM.so.22.1-rust-1.95.0-stable", b"\x7fELF");
        assert_eq!(newest(), Ok(folder.path().join("libLLVM.so.22.1-rust-1.95.0-stable")));
    }
}
