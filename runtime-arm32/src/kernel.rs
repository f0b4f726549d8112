//! Files and the clock, on raw system calls.

use core::ffi::{CStr, c_char};

use chuchu_runtime::platform::{Fault, Kernel, Mode};

use crate::signal;
use crate::syscall::{Call, address};

const O_WRONLY: usize = 0o1;
const O_CREAT: usize = 0o100;
const O_TRUNC: usize = 0o1000;
const O_APPEND: usize = 0o2000;
/// Without it, a file cannot pass 2 GB.
const O_LARGEFILE: usize = 0o400_000;
const O_CLOEXEC: usize = 0o2_000_000;
const TCGETS: usize = 0x5401;
const CLOCK_MONOTONIC: usize = 1;

/// The system of this process.
pub(crate) struct Linux {
    /// The strings that the kernel put on the stack, after the program's name.
    pub arguments: &'static [*const c_char],
}

impl Kernel for Linux {
    fn raise_sigpipe(&self) {
        signal::die(signal::SIGPIPE);
    }

    fn read(&self, fd: i32, buffer: &mut [u8]) -> Result<usize, Fault> {
        // SAFETY: the address and length are a slice's.
        unsafe { Call::Read.with([fd as usize, address(buffer.as_mut_ptr()), buffer.len()]) }
    }

    fn write(&self, fd: i32, bytes: &[u8]) -> Result<usize, Fault> {
        // SAFETY: the address and length are a slice's.
        unsafe { Call::Write.with([fd as usize, address(bytes), bytes.len()]) }
    }

    fn open(&self, path: &CStr, mode: Mode) -> Result<i32, Fault> {
        let flags = match mode {
            Mode::Read => 0,
            Mode::Write => O_WRONLY | O_CREAT | O_TRUNC,
            Mode::Append => O_WRONLY | O_CREAT | O_APPEND,
        };
        // SAFETY: the path ends with a NUL.
        unsafe { Call::Open.with([address(path), flags | O_LARGEFILE | O_CLOEXEC, 0o666]) }.map(|fd| fd as i32)
    }

    fn close(&self, fd: i32) -> Result<(), Fault> {
        // SAFETY: it takes a number.
        unsafe { Call::Close.with([fd as usize]) }.map(drop)
    }

    fn is_terminal(&self, fd: i32) -> bool {
        let mut termios = [0u32; 9];
        // SAFETY: the kernel's `termios` is 36 bytes.
        unsafe { Call::Ioctl.with([fd as usize, TCGETS, address(&raw mut termios)]) }.is_ok()
    }

    fn argument(&self, index: usize) -> Option<&[u8]> {
        // SAFETY: the strings end with a NUL, and live as long as the process.
        self.arguments.get(index).map(|&argument| unsafe { CStr::from_ptr(argument) }.to_bytes())
    }

    // Kernels before 5.1 have only 32-bit time, and later ones can be built with only 64-bit time.
    fn now(&self) -> i64 {
        let (mut wide, mut narrow) = ([0i64; 2], [0i32; 2]);
        // SAFETY: each address is of a `timespec` of that call's width.
        unsafe {
            if Call::ClockGettime64.with([CLOCK_MONOTONIC, address(&raw mut wide)]).is_err() {
                let _ = Call::ClockGettime.with([CLOCK_MONOTONIC, address(&raw mut narrow)]);
                wide = narrow.map(i64::from);
            }
        }
        wide[0] * 1_000_000_000 + wide[1]
    }

    #[inline(never)]
    fn sleep(&self, seconds: u32, nanoseconds: u32) {
        let (mut wide, mut narrow) = ([i64::from(seconds), nanoseconds.into()], [seconds, nanoseconds]);
        let (wide, narrow) = (address(&raw mut wide), address(&raw mut narrow));
        // SAFETY: each address is of a `timespec` of that call's width, which is left holding the time still to wait.
        let wait = || unsafe {
            match Call::ClockNanosleep64.with([CLOCK_MONOTONIC, 0, wide, wide]) {
                outcome @ (Ok(_) | Err(Fault::Interrupted)) => outcome,
                Err(_) => Call::Nanosleep.with([narrow, narrow]),
            }
        };
        while wait() == Err(Fault::Interrupted) {}
    }
}
