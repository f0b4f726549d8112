//! The platform of a standalone program: buffered streams over a few system calls.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::ffi::CStr;

use super::slots::Slots;
use super::{Descriptor, Fault, Mode, Platform, first_line};
use crate::text::Text;

/// The size of each stream's buffer. Where there is no memory for one, the stream still works, slowly.
const BUFFER: usize = 32 << 10;

/// The system calls, as they are: a read or a write may be short or interrupted.
pub trait Kernel {
    fn read(&self, fd: i32, buffer: &mut [u8]) -> Result<usize, Fault>;

    fn write(&self, fd: i32, bytes: &[u8]) -> Result<usize, Fault>;

    fn open(&self, path: &CStr, mode: Mode) -> Result<i32, Fault>;

    fn close(&self, fd: i32) -> Result<(), Fault>;

    fn is_terminal(&self, fd: i32) -> bool;

    /// Counts from 0, after the program's name.
    fn argument(&self, index: usize) -> Option<&[u8]>;

    /// Monotonic nanoseconds.
    fn now(&self) -> i64;

    /// Waits for the whole time, even if it is interrupted.
    fn sleep(&self, seconds: u32, nanoseconds: u32);

    /// Ends the process by SIGPIPE. It returns where there are no signals, or that one is blocked.
    fn raise_sigpipe(&self) {}
}

// Every standalone program holds all of this, so its parts are kept from being inlined into each other.

/// A program's streams and files. The output is flushed before anything that could wait, or be seen beside it.
pub struct Process<K: Kernel> {
    kernel: K,
    input: RefCell<Input>,
    output: RefCell<Vec<u8>>,
    /// The output stays failed, as the write that first meets a fault may have nobody to tell.
    output_state: Cell<Result<(), Fault>>,
    output_is_terminal: bool,
    files: RefCell<Slots<i32>>,
}

#[derive(Default)]
struct Input {
    buffer: Vec<u8>,
    start: usize,
    end: usize,
}

impl<K: Kernel> Process<K> {
    pub fn new(kernel: K) -> Self {
        Self {
            input: RefCell::default(),
            output: RefCell::default(),
            output_state: Cell::new(Ok(())),
            output_is_terminal: kernel.is_terminal(1),
            files: RefCell::new(Slots::new()),
            kernel,
        }
    }

    #[inline(never)]
    fn retry(&self, call: &mut dyn FnMut() -> Result<usize, Fault>) -> Result<usize, Fault> {
        loop {
            match call() {
                Err(Fault::Interrupted) => {}
                // Another program may have left a shared stream non-blocking.
                Err(Fault::WouldBlock) => self.kernel.sleep(0, 1_000_000),
                outcome => return outcome,
            }
        }
    }

    #[inline(never)]
    fn read_some(&self, fd: i32, buffer: &mut [u8]) -> Result<usize, Fault> {
        self.drain();
        self.retry(&mut || self.kernel.read(fd, buffer))
    }

    #[inline(never)]
    fn write_all(&self, fd: i32, mut bytes: &[u8]) -> Result<(), Fault> {
        while !bytes.is_empty() {
            let count = self.retry(&mut || self.kernel.write(fd, bytes))?;
            bytes = bytes.get(count..).filter(|_| count > 0).ok_or(Fault::Other)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn send(&self, bytes: &[u8]) {
        self.output_state.set(self.output_state.get().and_then(|()| self.write_all(1, bytes)));
    }

    #[inline(never)]
    fn drain(&self) {
        let mut output = self.output.borrow_mut();
        self.send(&output);
        output.clear();
    }

    fn write_output(&self, bytes: &[u8]) -> Result<(), Fault> {
        if bytes.len() > BUFFER - self.output.borrow().len() {
            self.drain();
        }
        let mut output = self.output.borrow_mut();
        if bytes.len() > BUFFER || self.output_is_terminal || !has_buffer(&mut output) {
            self.send(bytes);
        } else {
            output.extend_from_slice(bytes);
        }
        self.output_state.get()
    }
}

#[inline(never)]
fn has_buffer(buffer: &mut Vec<u8>) -> bool {
    buffer.try_reserve(BUFFER - buffer.len()).is_ok()
}

impl<K: Kernel> Platform for Process<K> {
    fn read(&self, from: Descriptor, buffer: &mut [u8]) -> Result<usize, Fault> {
        match from {
            Descriptor::Input => {
                let input = &mut *self.input.borrow_mut();
                if input.start == input.end {
                    return self.read_some(0, buffer);
                }
                let count = buffer.len().min(input.end - input.start);
                buffer[..count].copy_from_slice(&input.buffer[input.start..][..count]);
                input.start += count;
                Ok(count)
            }
            Descriptor::File(number) => self.read_some(*self.files.borrow().get(number)?, buffer),
            Descriptor::Output | Descriptor::Errors => Err(Fault::Other),
        }
    }

    fn read_line(&self, line: &mut Text) -> Result<(), Fault> {
        let input = &mut *self.input.borrow_mut();
        let mut one_byte = [0];
        let buffer = if has_buffer(&mut input.buffer) {
            input.buffer.resize(BUFFER, 0);
            &mut input.buffer[..]
        } else {
            &mut one_byte
        };
        loop {
            if input.start == input.end {
                (input.start, input.end) = (0, self.read_some(0, buffer)?);
            }
            let available = &buffer[input.start..input.end];
            let (length, ended) = first_line(available);
            line.push(&available[..length]);
            input.start += length;
            if ended {
                return Ok(());
            }
        }
    }

    fn write(&self, to: Descriptor, bytes: &[u8]) -> Result<(), Fault> {
        match to {
            Descriptor::Output => self.write_output(bytes),
            Descriptor::Errors => {
                self.drain();
                self.write_all(2, bytes)
            }
            Descriptor::File(number) => self.write_all(*self.files.borrow().get(number)?, bytes),
            Descriptor::Input => Err(Fault::Other),
        }
    }

    fn flush(&self) -> Result<(), Fault> {
        self.drain();
        self.output_state.get()
    }

    // A filter then writes once for each buffer of input, and not once for each line.
    fn prompt(&self, prompt: &[u8]) -> Result<(), Fault> {
        self.write_output(prompt)?;
        if prompt.is_empty() { Ok(()) } else { self.flush() }
    }

    fn open(&self, path: &str, mode: Mode) -> Result<usize, Fault> {
        self.drain();
        let mut terminated = Text::default();
        terminated.push_str(path);
        terminated.push(&[0]);
        let terminated = terminated.bytes().ok_or(Fault::OutOfMemory)?;
        if path.bytes().any(|byte| byte == 0) {
            return Err(Fault::Other);
        }
        // SAFETY: its only NUL is its last byte.
        let path = unsafe { CStr::from_bytes_with_nul_unchecked(terminated) };
        let mut files = self.files.borrow_mut();
        let (number, slot) = files.vacant()?;
        *slot = Some(self.retry(&mut || self.kernel.open(path, mode).map(|fd| fd as usize))? as i32);
        Ok(number)
    }

    fn close(&self, file: usize) -> Result<(), Fault> {
        match self.kernel.close(self.files.borrow_mut().remove(file)?) {
            // Linux has closed the file all the same.
            Err(Fault::Interrupted) => Ok(()),
            outcome => outcome,
        }
    }

    fn argument(&self, index: usize) -> Option<&[u8]> {
        self.kernel.argument(index)
    }

    fn now(&self) -> i64 {
        self.kernel.now()
    }

    fn raise_sigpipe(&self) {
        self.kernel.raise_sigpipe();
    }

    fn sleep(&self, milliseconds: u64) {
        self.drain();
        // In steps of at most 49 days, which fit the 32-bit time of any system.
        let mut left = milliseconds;
        while left > 0 {
            let step = u32::try_from(left).unwrap_or(u32::MAX);
            self.kernel.sleep(step / 1000, step % 1000 * 1_000_000);
            left -= u64::from(step);
        }
    }
}

impl<K: Kernel> Drop for Process<K> {
    fn drop(&mut self) {
        for &fd in self.files.get_mut().iter() {
            // The program left the file open, so it did not ask how closing went.
            let _ = self.kernel.close(fd);
        }
    }
}
