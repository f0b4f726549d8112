//! The system calls of a program that runs inside this process.

#[cfg(not(target_os = "linux"))]
mod portable;

use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::io::Read;

use chuchu_runtime::platform::{Fault, Kernel, Mode};
#[cfg(target_os = "linux")]
pub use chuchu_runtime_host::Libc as System;

#[cfg(not(target_os = "linux"))]
pub use self::portable::System;

/// This process's files, with the standard streams in memory.
pub struct Recorder<'a> {
    input: Cell<&'a [u8]>,
    written: &'a RefCell<Vec<u8>>,
    files: System<'a>,
}

impl<'a> Recorder<'a> {
    /// Both output streams go to `written`.
    pub fn new(input: &'a [u8], written: &'a RefCell<Vec<u8>>) -> Self {
        Self { input: Cell::new(input), written, files: System::new(&[]) }
    }
}

impl Kernel for Recorder<'_> {
    fn read(&self, fd: i32, buffer: &mut [u8]) -> Result<usize, Fault> {
        if fd != 0 {
            return self.files.read(fd, buffer);
        }
        let mut rest = self.input.get();
        let count = rest.read(buffer).unwrap_or(0);
        self.input.set(rest);
        Ok(count)
    }

    fn write(&self, fd: i32, bytes: &[u8]) -> Result<usize, Fault> {
        if fd > 2 {
            return self.files.write(fd, bytes);
        }
        self.written.borrow_mut().extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn open(&self, path: &CStr, mode: Mode) -> Result<i32, Fault> {
        self.files.open(path, mode)
    }

    fn close(&self, fd: i32) -> Result<(), Fault> {
        self.files.close(fd)
    }

    fn is_terminal(&self, _: i32) -> bool {
        false
    }

    fn argument(&self, _: usize) -> Option<&[u8]> {
        None
    }

    fn now(&self) -> i64 {
        self.files.now()
    }

    fn sleep(&self, seconds: u32, nanoseconds: u32) {
        self.files.sleep(seconds, nanoseconds);
    }
}
