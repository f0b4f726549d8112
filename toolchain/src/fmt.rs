//! `fmt`: formats source files in place.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

use chuchu::link::Error;
use chuchu::source::{DiskLoader, Loader};
use chuchu::{editor, limits};

use crate::{Result, exit_code, terminal};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Files, or folders to search for `.chuchu` files; `-` formats stdin to stdout
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// Change nothing, and fail if a file is not formatted
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: &Arguments) -> Result {
    let mut files = Vec::new();
    for path in &arguments.paths {
        if path.is_dir() {
            search(path, &mut files).map_err(Error::io("read", path))?;
        } else {
            files.push(path.clone());
        }
    }
    let all = || {
        let outcomes = files.iter().map(|file| format_file(file, arguments).inspect_err(terminal::report));
        outcomes.filter(|outcome| !matches!(outcome, Ok(true))).count() == 0
    };
    Ok(exit_code(limits::on_large_stack(all).map_err(Error::io("start", Path::new("a thread")))?))
}

/// Adds the source files under `folder`, but none that are hidden or that Cargo or npm put there.
fn search(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    let mut entries = folder.read_dir()?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let path = entry.path();
        if !entry.file_type()?.is_dir() {
            files.extend(Some(path).filter(|path| path.extension().is_some_and(|extension| extension == "chuchu")));
        } else if entry.file_name() != "node_modules" && !path.join("CACHEDIR.TAG").exists() {
            search(&path, files)?;
        }
    }
    Ok(())
}

/// Whether the file ends up formatted.
fn format_file(path: &Path, arguments: &Arguments) -> Result<bool> {
    let is_stdin = path == Path::new("-");
    let path = if is_stdin { Path::new("<stdin>") } else { path.strip_prefix(".").unwrap_or(path) };
    let read = if is_stdin { read_stdin() } else { DiskLoader::default().read(path) };
    let original = read.map_err(Error::io("read", path))?;
    let formatted = editor::format(path, original.clone())?.into_bytes();
    if arguments.check && formatted != original {
        let same = original.iter().zip(&formatted).take_while(|(a, b)| a == b);
        let line = same.filter(|(byte, _)| **byte == b'\n').count() + 1;
        return terminal::print(&format!("{}:{line}: not formatted\n", path.display())).map(|()| false);
    }
    if is_stdin && !arguments.check {
        terminal::write(&formatted)?;
    } else if formatted != original {
        // The file is replaced, not rewritten, so a script's mode has to be put back.
        let permissions = path.metadata().map_err(Error::io("read", path))?.permissions();
        if permissions.readonly() {
            return Err(Error::io("write", path)(io::ErrorKind::PermissionDenied.into()).into());
        }
        chuchu::write_file(path, &formatted)?;
        fs::set_permissions(path, permissions).map_err(Error::io("write", path))?;
    }
    Ok(true)
}

fn read_stdin() -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::stdin().take(limits::FILE_SIZE as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
}
