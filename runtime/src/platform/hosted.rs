//! The platform of a Rust program: the standard library's streams, shared with the rest of the program.

use alloc::vec::Vec;
use core::cell::Cell;
use core::fmt;
use core::time::Duration;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, ErrorKind, Read, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::slots::Slots;
use super::{Descriptor, Fault, Mode, Platform, first_line};
use crate::text::Text;

/// Where there is no system, the standard library's clock and `sleep` panic.
const HAS_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

pub(crate) struct Host;

impl Platform for Host {
    fn read(&self, from: Descriptor, buffer: &mut [u8]) -> Result<usize, Fault> {
        match from {
            Descriptor::Input => {
                // The next write to the output reports its fault.
                let _ = self.flush();
                retry(|| io::stdin().read(buffer))
            }
            Descriptor::File(number) => file(number).and_then(|mut file| retry(|| file.read(buffer))),
            Descriptor::Output | Descriptor::Errors => Err(Fault::Other),
        }
    }

    fn read_line(&self, line: &mut Text) -> Result<(), Fault> {
        let mut input = io::stdin().lock();
        loop {
            let (length, ended) = retry(|| {
                let available = input.fill_buf()?;
                let (length, ended) = first_line(available);
                line.push(&available[..length]);
                Ok((length, ended))
            })?;
            input.consume(length);
            if ended {
                return Ok(());
            }
        }
    }

    fn write(&self, to: Descriptor, bytes: &[u8]) -> Result<(), Fault> {
        // Only what goes through the printing macros is captured by `cargo test`.
        match (to, core::str::from_utf8(bytes)) {
            (Descriptor::Output, Ok(text)) => Unfailing::print(text, |text| std::print!("{text}")),
            (Descriptor::Errors, Ok(text)) => Unfailing::print(text, |text| std::eprint!("{text}")),
            (Descriptor::Output, Err(_)) => Ok(io::stdout().write_all(bytes)?),
            (Descriptor::Errors, Err(_)) => Ok(io::stderr().write_all(bytes)?),
            (Descriptor::File(number), _) => Ok(file(number)?.write_all(bytes)?),
            (Descriptor::Input, _) => Err(Fault::Other),
        }
    }

    fn flush(&self) -> Result<(), Fault> {
        Ok(io::stdout().flush()?)
    }

    fn open(&self, path: &str, mode: Mode) -> Result<usize, Fault> {
        let file = mode.open(path)?;
        let mut files = files();
        let (number, slot) = files.vacant()?;
        *slot = Some(file);
        Ok(number)
    }

    fn close(&self, file: usize) -> Result<(), Fault> {
        let closed = files().remove(file);
        closed.map(drop)
    }

    fn argument(&self, index: usize) -> Option<&[u8]> {
        static ARGUMENTS: LazyLock<Vec<OsString>> = LazyLock::new(|| std::env::args_os().skip(1).collect());
        ARGUMENTS.get(index).map(|argument| argument.as_encoded_bytes())
    }

    fn now(&self) -> i64 {
        static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
        if HAS_CLOCK { ORIGIN.elapsed().as_nanos() as i64 } else { 0 }
    }

    fn sleep(&self, milliseconds: u64) {
        if HAS_CLOCK {
            std::thread::sleep(Duration::from_millis(milliseconds));
        }
    }
}

impl Mode {
    /// Opens a file with the standard library.
    pub fn open(self, path: &str) -> Result<File, Fault> {
        let opened = match self {
            Self::Read => File::open(path),
            Self::Write => File::create(path),
            Self::Append => File::options().append(true).create(true).open(path),
        };
        opened.map_err(|error| match error.into() {
            // Windows has no error of its own for this.
            Fault::Denied if cfg!(windows) && std::path::Path::new(path).is_dir() => Fault::IsDirectory,
            fault => fault,
        })
    }
}

fn files() -> MutexGuard<'static, Slots<File>> {
    static FILES: Mutex<Slots<File>> = Mutex::new(Slots::new());
    FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A second handle, so that a thread that waits for a file holds no lock, and another may close it meanwhile.
fn file(number: usize) -> Result<File, Fault> {
    Ok(files().get(number)?.try_clone()?)
}

fn retry<T>(mut operation: impl FnMut() -> io::Result<T>) -> Result<T, Fault> {
    loop {
        match operation().map_err(Fault::from) {
            Err(Fault::Interrupted) => {}
            outcome => return outcome,
        }
    }
}

/// A text that keeps a failed write from `print!`, which would panic.
struct Unfailing<'a> {
    text: &'a str,
    outcome: Cell<Result<(), Fault>>,
}

impl<'a> Unfailing<'a> {
    fn print(text: &'a str, print: impl FnOnce(&Self)) -> Result<(), Fault> {
        let unfailing = Self { text, outcome: Cell::new(Ok(())) };
        print(&unfailing);
        unfailing.outcome.get()
    }
}

impl fmt::Display for Unfailing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.write_str(self.text).is_err() {
            self.outcome.set(Err(io::Error::last_os_error().into()));
        }
        Ok(())
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self::NotFound,
            ErrorKind::PermissionDenied => Self::Denied,
            ErrorKind::IsADirectory => Self::IsDirectory,
            ErrorKind::NotADirectory => Self::NotDirectory,
            ErrorKind::StorageFull => Self::StorageFull,
            ErrorKind::ReadOnlyFilesystem => Self::ReadOnly,
            ErrorKind::BrokenPipe => Self::BrokenPipe,
            ErrorKind::Interrupted => Self::Interrupted,
            ErrorKind::OutOfMemory => Self::OutOfMemory,
            ErrorKind::Unsupported => Self::Unsupported,
            _ => Self::Other,
        }
    }
}
