//! The system calls, through the C library.

use core::ffi::CStr;
use core::mem;

use chuchu_runtime::platform::{Fault, Kernel, Mode};

/// The system of this process.
pub struct Libc<'a> {
    arguments: &'a [&'a [u8]],
}

impl<'a> Libc<'a> {
    /// The arguments are those after the program's name.
    pub fn new(arguments: &'a [&'a [u8]]) -> Self {
        Self { arguments }
    }
}

fn checked(returned: isize) -> Result<usize, Fault> {
    // SAFETY: every thread has an `errno`.
    usize::try_from(returned).map_err(|_| Fault::from_errno(unsafe { *libc::__errno_location() }))
}

fn no_time() -> libc::timespec {
    // SAFETY: it is all integers.
    unsafe { mem::zeroed() }
}

impl Kernel for Libc<'_> {
    fn read(&self, fd: i32, buffer: &mut [u8]) -> Result<usize, Fault> {
        // SAFETY: the address and length are a slice's.
        checked(unsafe { libc::read(fd, buffer.as_mut_ptr().cast(), buffer.len()) })
    }

    fn write(&self, fd: i32, bytes: &[u8]) -> Result<usize, Fault> {
        // SAFETY: the address and length are a slice's.
        checked(unsafe { libc::write(fd, bytes.as_ptr().cast(), bytes.len()) })
    }

    fn open(&self, path: &CStr, mode: Mode) -> Result<i32, Fault> {
        let flags = match mode {
            Mode::Read => libc::O_RDONLY,
            Mode::Write => libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC,
            Mode::Append => libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND,
        };
        // SAFETY: the path ends with a NUL.
        let fd = unsafe { libc::open(path.as_ptr(), flags | libc::O_CLOEXEC | libc::O_LARGEFILE, 0o666) };
        checked(fd as isize).map(|_| fd)
    }

    fn close(&self, fd: i32) -> Result<(), Fault> {
        // SAFETY: a process closes only what it opened, and only once.
        checked(unsafe { libc::close(fd) } as isize).map(drop)
    }

    fn is_terminal(&self, fd: i32) -> bool {
        // SAFETY: any number may be asked about.
        unsafe { libc::isatty(fd) == 1 }
    }

    fn argument(&self, index: usize) -> Option<&[u8]> {
        self.arguments.get(index).copied()
    }

    // The clock counts from boot, so 32 bits of seconds last for 68 years whatever the date is.
    #[allow(clippy::useless_conversion)] // The fields are narrower on 32-bit targets.
    fn now(&self) -> i64 {
        let mut time = no_time();
        // SAFETY: the address is a local's.
        unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
        i64::from(time.tv_sec) * 1_000_000_000 + i64::from(time.tv_nsec)
    }

    fn raise_sigpipe(&self) {
        // SAFETY: no handler is installed, and neither call touches memory.
        unsafe {
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            libc::raise(libc::SIGPIPE);
        }
    }

    fn sleep(&self, seconds: u32, nanoseconds: u32) {
        let mut time = no_time();
        (time.tv_sec, time.tv_nsec) = (seconds as _, nanoseconds as _);
        let left = &raw mut time;
        // SAFETY: the address is a local's, and the two arguments may be the same.
        while checked(unsafe { libc::nanosleep(left, left) } as isize) == Err(Fault::Interrupted) {}
    }
}
