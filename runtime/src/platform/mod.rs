//! The world outside a module: streams, files, arguments and the clock.

#[cfg(not(feature = "std"))]
mod bare;
#[cfg(feature = "std")]
mod hosted;
mod process;
mod slots;

#[cfg(not(feature = "std"))]
pub(crate) use bare::Host;
#[cfg(feature = "std")]
pub(crate) use hosted::Host;
pub use process::{Kernel, Process};

use crate::text::Text;

/// What the entry points need of the outside. A Rust program has the standard library's, and a standalone program has
/// a [`Process`].
pub trait Platform {
    /// Reads some bytes: none only at the end, or into an empty buffer.
    fn read(&self, from: Descriptor, buffer: &mut [u8]) -> Result<usize, Fault>;

    /// Adds the standard input to `line`, up to and with the next LF.
    fn read_line(&self, line: &mut Text) -> Result<(), Fault>;

    /// Writes all of the bytes. Those for the standard output may wait for [`flush`](Self::flush).
    fn write(&self, to: Descriptor, bytes: &[u8]) -> Result<(), Fault>;

    fn flush(&self) -> Result<(), Fault>;

    /// Writes a prompt, and sees that all the output is visible by the time that a read waits.
    fn prompt(&self, prompt: &[u8]) -> Result<(), Fault> {
        self.write(Descriptor::Output, prompt)?;
        self.flush()
    }

    /// Gives the lowest free number of a [`Descriptor::File`].
    fn open(&self, path: &str, mode: Mode) -> Result<usize, Fault>;

    fn close(&self, file: usize) -> Result<(), Fault>;

    /// Counts from 0, after the program's name.
    fn argument(&self, index: usize) -> Option<&[u8]>;

    /// Monotonic nanoseconds.
    fn now(&self) -> i64;

    fn sleep(&self, milliseconds: u64);

    /// Ends a standalone program as [`Kernel::raise_sigpipe`] does. A Rust program is never ended.
    fn raise_sigpipe(&self) {}
}

/// What a module can read or write. Its numbers are its own, so it cannot reach the other files of its host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descriptor {
    Input,
    Output,
    Errors,
    File(usize),
}

/// What a file is opened for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Read,
    Write,
    Append,
}

/// Why the system refused, in terms that are the same on every target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    NotFound,
    Denied,
    IsDirectory,
    NotDirectory,
    StorageFull,
    ReadOnly,
    BrokenPipe,
    Interrupted,
    WouldBlock,
    OutOfMemory,
    Unsupported,
    Other,
}

impl Fault {
    /// From one of Linux's error numbers.
    pub fn from_errno(errno: i32) -> Self {
        match errno {
            1 | 13 => Self::Denied,
            2 => Self::NotFound,
            4 => Self::Interrupted,
            11 => Self::WouldBlock,
            12 => Self::OutOfMemory,
            20 => Self::NotDirectory,
            21 => Self::IsDirectory,
            28 => Self::StorageFull,
            30 => Self::ReadOnly,
            32 => Self::BrokenPipe,
            38 => Self::Unsupported,
            _ => Self::Other,
        }
    }

    pub(crate) fn message(self) -> &'static str {
        match self {
            Self::NotFound => "No such file or directory",
            Self::Denied => "Permission denied",
            Self::IsDirectory => "Is a directory",
            Self::NotDirectory => "Not a directory",
            Self::StorageFull => "No space left on device",
            Self::ReadOnly => "Read-only file system",
            Self::BrokenPipe => "Broken pipe",
            Self::OutOfMemory => "Memory allocation failed",
            Self::Unsupported => "Not supported on this target",
            Self::Interrupted | Self::WouldBlock | Self::Other => "Input/output error",
        }
    }
}

/// How much of `input` belongs to its first line, and whether that ends there.
fn first_line(input: &[u8]) -> (usize, bool) {
    input.iter().position(|&byte| byte == b'\n').map_or((input.len(), input.is_empty()), |end| (end + 1, true))
}
