//! Records what one run of a program does, in the same form for the interpreter and for native code.

use std::cell::RefCell;
use std::ffi::CStr;

use chuchu_runtime::platform::{Fault, Kernel, Mode, Platform, Process};

/// Ends each transcript in the runner's output. No chuchu string holds it.
pub const END: char = '\0';

/// Gives `run` a world with these arguments, no input and no files. The result is all that it wrote to either stream,
/// and then its exit status.
pub fn transcript(arguments: &str, run: impl FnOnce(&dyn Platform) -> i32) -> String {
    let written = RefCell::default();
    let status = run(&Process::new(Recorder { arguments, written: &written }));
    format!("{}exit {status}\n", String::from_utf8_lossy(&written.into_inner()))
}

struct Recorder<'a> {
    /// Separated by spaces.
    arguments: &'a str,
    written: &'a RefCell<Vec<u8>>,
}

impl Kernel for Recorder<'_> {
    fn read(&self, _: i32, _: &mut [u8]) -> Result<usize, Fault> {
        Ok(0)
    }

    fn write(&self, _: i32, bytes: &[u8]) -> Result<usize, Fault> {
        self.written.borrow_mut().extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn open(&self, _: &CStr, _: Mode) -> Result<i32, Fault> {
        Err(Fault::Denied)
    }

    fn close(&self, _: i32) -> Result<(), Fault> {
        Ok(())
    }

    fn is_terminal(&self, _: i32) -> bool {
        false
    }

    fn argument(&self, index: usize) -> Option<&[u8]> {
        self.arguments.split(' ').nth(index).map(str::as_bytes)
    }

    fn now(&self) -> i64 {
        0
    }

    fn sleep(&self, _: u32, _: u32) {}
}
