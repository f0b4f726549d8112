//! Writing outputs whole or not at all: each is made beside its destination, and renamed into place.

use std::fs::{self, File};
use std::io;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::link::Error;
use crate::link::process::Scratch;
use crate::link::system::identity;
use crate::source::Sources;

/// A file on its way to `destination`. Dropping it leaves no trace.
pub(super) struct Staged<'a> {
    destination: &'a Path,
    scratch: Scratch,
}

impl<'a> Staged<'a> {
    pub fn beside(destination: &'a Path) -> Result<Self, Error> {
        let scratch = if is_device(destination) {
            Scratch::temporary()?
        } else {
            let real = real_path(destination).map_err(Error::io("write", destination))?;
            Scratch::new(real.parent().unwrap_or(&real), ".chuchu-").map_err(Error::io("write", destination))?
        };
        Ok(Self { destination, scratch })
    }

    /// Where to make the file. Others may be made beside it.
    pub fn path(&self) -> PathBuf {
        self.scratch.path().join("program")
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), Error> {
        fs::write(self.path(), bytes).map_err(Error::io("write", self.destination))
    }

    pub fn commit(self) -> Result<(), Error> {
        let moved = if is_device(self.destination) {
            let device = File::options().append(true).open(self.destination);
            device.and_then(|mut device| io::copy(&mut File::open(self.path())?, &mut device)).map(drop)
        } else {
            real_path(self.destination).and_then(|real| fs::rename(self.path(), real))
        };
        moved.map_err(Error::io("write", self.destination))
    }
}

/// Replaces the file at `path` in one step.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let staged = Staged::beside(path)?;
    staged.write(bytes)?;
    staged.commit()
}

/// Refuses an output that would destroy an input, or another output.
pub(super) fn check_destinations<'a, 'b>(
    outputs: impl Iterator<Item = &'a PathBuf>,
    sources: &'b Sources,
    other_inputs: impl IntoIterator<Item = &'b Path>,
) -> Result<(), Error> {
    let inputs: Vec<_> =
        sources.files().filter_map(|file| sources.location(file)).chain(other_inputs).filter_map(identity).collect();
    let mut seen = Vec::new();
    for path in outputs.filter(|path| !is_device(path)) {
        let real = real_path(path).map_err(Error::io("write", path))?;
        let problem = if real.is_dir() {
            "is a folder"
        } else if identity(path).is_some_and(|file| inputs.contains(&file))
            || real.extension().is_some_and(|end| end == "chuchu")
        {
            "is a source file"
        } else if seen.contains(&real) {
            "is named twice"
        } else {
            seen.push(real);
            continue;
        };
        return Err(Error::new(format!("the output {} {problem}", path.display())).help("choose another path for it"));
    }
    Ok(())
}

/// A rename would replace `/dev/null` or a pipe with a plain file, and the file behind `/dev/stdout` is in use.
pub(super) fn is_device(path: &Path) -> bool {
    let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|stream| path.starts_with(stream));
    is_stream || path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir())
}

/// With links followed, for a file that may not exist yet.
fn real_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let absolute = std::path::absolute(path)?;
        match (absolute.parent(), absolute.file_name()) {
            (Some(folder), Some(name)) if !path.as_os_str().as_encoded_bytes().ends_with(b"/") => {
                Ok(folder.canonicalize()?.join(name))
            }
            _ => Err(error),
        }
    })
}

/// An output that nobody named may replace only an earlier build.
///
/// # Errors
/// If any other file, or a link to nothing, is there.
pub fn spare_other_files(output: &Path) -> Result<(), Error> {
    let mut magic = Vec::new();
    if output.is_file() {
        let file = fs::File::open(output);
        file.and_then(|file| file.take(4).read_to_end(&mut magic)).map_err(Error::io("read", output))?;
    }
    let is_dangling = output.is_symlink() && !output.exists();
    if matches!(&magic[..], b"" | b"\x7fELF" | b"\0asm" | b"MZ\x90\0" | b"MZx\0" | b"\xcf\xfa\xed\xfe") && !is_dangling
    {
        return Ok(());
    }
    let error = Error::new(format!("{} is in the way, and is not a compiled program", output.display()));
    Err(error.help("move it, or name the output with -o"))
}
