//! The entry point, and the system calls that the loader supplies.

use std::ffi::CStr;

use chuchu_runtime::abi::Program;
use chuchu_runtime::platform::{Fault, Kernel, Mode, Process};
use chuchu_runtime::stack;
use chuchu_runtime::standalone::{self, Start};

// A negative count is one of Linux's error numbers.
#[link(wasm_import_module = "chuchu")]
unsafe extern "C" {
    fn read_input(buffer: *mut u8, length: usize) -> isize;
    fn write_stream(fd: i32, bytes: *const u8, length: usize) -> isize;
    safe fn output_is_watched() -> bool;
    /// Copies the value of `CHUCHU_TEST` and then each argument, with a NUL between them, if they fit. Gives their size.
    fn copy_words(buffer: *mut u8, length: usize) -> usize;
    safe fn milliseconds() -> f64;
    safe fn wait(milliseconds: f64);
}

unsafe extern "C" {
    safe static chuchu_program: Program;
}

chuchu_runtime::export_entry_points!();

struct Loader<'a> {
    arguments: Vec<&'a [u8]>,
}

fn checked(count: isize) -> Result<usize, Fault> {
    usize::try_from(count).map_err(|_| Fault::from_errno(-count as i32))
}

// No file can be opened, so a descriptor is always a standard stream's.
impl Kernel for Loader<'_> {
    fn read(&self, _: i32, buffer: &mut [u8]) -> Result<usize, Fault> {
        // SAFETY: the address and length are a slice's.
        checked(unsafe { read_input(buffer.as_mut_ptr(), buffer.len()) })
    }

    fn write(&self, fd: i32, bytes: &[u8]) -> Result<usize, Fault> {
        // SAFETY: the address and length are a slice's.
        checked(unsafe { write_stream(fd, bytes.as_ptr(), bytes.len()) })
    }

    fn open(&self, _: &CStr, _: Mode) -> Result<i32, Fault> {
        Err(Fault::Unsupported)
    }

    fn close(&self, _: i32) -> Result<(), Fault> {
        Err(Fault::Unsupported)
    }

    fn is_terminal(&self, _: i32) -> bool {
        output_is_watched()
    }

    fn argument(&self, index: usize) -> Option<&[u8]> {
        self.arguments.get(index).copied()
    }

    fn now(&self) -> i64 {
        (milliseconds() * 1e6) as i64
    }

    fn sleep(&self, seconds: u32, nanoseconds: u32) {
        wait(f64::from(seconds) * 1e3 + f64::from(nanoseconds) / 1e6);
    }
}

/// Runs the program, and gives its exit status.
#[unsafe(no_mangle)]
extern "C" fn chuchu_start() -> i32 {
    // SAFETY: nothing fits in no bytes.
    let mut text = vec![0; unsafe { copy_words(std::ptr::null_mut(), 0) }];
    // SAFETY: the address and length are the vector's.
    unsafe { copy_words(text.as_mut_ptr(), text.len()) };
    let mut words = text.split(|&byte| byte == 0);
    let test = words.next().filter(|test| !test.is_empty());

    // The program is linked with its stack first in memory.
    let start = Start { stack_limit: stack::limit_within(0..stack::pointer()), hardware: 0, variant: None, test };
    // SAFETY: the compiler defined the program, and the limit is this stack's.
    unsafe { standalone::run(&chuchu_program, &Process::new(Loader { arguments: words.collect() }), &start) }
}
