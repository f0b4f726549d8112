//! The system calls through the standard library, where the standalone runtime's are not to be had.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::time::{Duration, Instant};

use chuchu_runtime::platform::{Fault, Kernel, Mode};

pub struct System<'a> {
    arguments: &'a [&'a [u8]],
    /// By their numbers, which start after those of the three streams.
    files: RefCell<BTreeMap<i32, File>>,
    origin: Instant,
}

impl<'a> System<'a> {
    /// The arguments are those after the program's name.
    pub fn new(arguments: &'a [&'a [u8]]) -> Self {
        Self { arguments, files: RefCell::default(), origin: Instant::now() }
    }
}

impl Kernel for System<'_> {
    fn read(&self, fd: i32, buffer: &mut [u8]) -> Result<usize, Fault> {
        Ok(match fd {
            0 => io::stdin().read(buffer),
            _ => self.files.borrow().get(&fd).ok_or(Fault::Other)?.read(buffer),
        }?)
    }

    fn write(&self, fd: i32, bytes: &[u8]) -> Result<usize, Fault> {
        Ok(match fd {
            1 => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()).map(|()| bytes.len()),
            2 => io::stderr().write(bytes),
            _ => self.files.borrow().get(&fd).ok_or(Fault::Other)?.write(bytes),
        }?)
    }

    fn open(&self, path: &CStr, mode: Mode) -> Result<i32, Fault> {
        let file = mode.open(&path.to_string_lossy())?;
        let mut files = self.files.borrow_mut();
        let fd = files.last_key_value().map_or(3, |(last, _)| last + 1);
        files.insert(fd, file);
        Ok(fd)
    }

    fn close(&self, fd: i32) -> Result<(), Fault> {
        self.files.borrow_mut().remove(&fd).map(drop).ok_or(Fault::Other)
    }

    fn is_terminal(&self, fd: i32) -> bool {
        fd == 1 && io::stdout().is_terminal()
    }

    fn argument(&self, index: usize) -> Option<&[u8]> {
        self.arguments.get(index).copied()
    }

    fn now(&self) -> i64 {
        self.origin.elapsed().as_nanos() as i64
    }

    fn sleep(&self, seconds: u32, nanoseconds: u32) {
        std::thread::sleep(Duration::new(seconds.into(), nanoseconds));
    }

    #[cfg(unix)]
    fn raise_sigpipe(&self) {
        // SAFETY: no handler is installed, and neither call touches memory.
        unsafe {
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            libc::raise(libc::SIGPIPE);
        }
    }
}
