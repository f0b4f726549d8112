//! A kernel in memory, with one file, that can be as awkward as a real one is allowed to be.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ffi::CStr;

use chuchu_runtime::platform::{Fault, Kernel, Mode};

use crate::allocator::uncounted;

const FILE: i32 = 17;

#[derive(Default)]
pub struct Mock {
    pub input: RefCell<VecDeque<u8>>,
    pub file: RefCell<VecDeque<u8>>,
    /// Each write to the standard output or error.
    pub writes: RefCell<Vec<(i32, Vec<u8>)>>,
    pub open_files: Cell<i32>,
    /// Two calls in three fail for a reason that passes, and the third moves at most three bytes.
    pub awkward: bool,
    pub terminal: bool,
    pub output_fault: Option<Fault>,
    pub calls: Cell<usize>,
}

impl Mock {
    pub fn reading(input: &[u8]) -> Self {
        Self { input: RefCell::new(input.iter().copied().collect()), ..Self::default() }
    }

    pub fn written(&self, stream: i32) -> String {
        let writes = self.writes.borrow();
        String::from_utf8(writes.iter().filter(|(fd, _)| *fd == stream).flat_map(|(_, bytes)| bytes.clone()).collect())
            .unwrap()
    }

    fn allowance(&self, wanted: usize) -> Result<usize, Fault> {
        match self.calls.replace(self.calls.get() + 1) % 3 {
            _ if !self.awkward => Ok(wanted),
            0 => Err(Fault::Interrupted),
            1 => Err(Fault::WouldBlock),
            _ => Ok(wanted.min(3)),
        }
    }
}

impl Kernel for &Mock {
    fn read(&self, fd: i32, buffer: &mut [u8]) -> Result<usize, Fault> {
        let mut source = if fd == FILE { &self.file } else { &self.input }.borrow_mut();
        let count = self.allowance(buffer.len().min(source.len()))?;
        buffer[..count].fill_with(|| source.pop_front().unwrap());
        Ok(count)
    }

    fn write(&self, fd: i32, bytes: &[u8]) -> Result<usize, Fault> {
        let bytes = &bytes[..self.allowance(bytes.len())?];
        match (fd, self.output_fault) {
            (1, Some(fault)) => return Err(fault),
            (FILE, _) => uncounted(|| self.file.borrow_mut().extend(bytes)),
            _ => uncounted(|| self.writes.borrow_mut().push((fd, bytes.to_vec()))),
        }
        Ok(bytes.len())
    }

    fn open(&self, path: &CStr, _: Mode) -> Result<i32, Fault> {
        self.allowance(0)?;
        if path != c"file" {
            return Err(Fault::NotFound);
        }
        self.open_files.set(self.open_files.get() + 1);
        Ok(FILE)
    }

    fn close(&self, fd: i32) -> Result<(), Fault> {
        assert_eq!(fd, FILE);
        self.open_files.set(self.open_files.get() - 1);
        Ok(())
    }

    fn is_terminal(&self, _: i32) -> bool {
        self.terminal
    }

    fn argument(&self, index: usize) -> Option<&[u8]> {
        [&b"one"[..], b"", b"caf\xE9"].get(index).copied()
    }

    fn now(&self) -> i64 {
        0
    }

    fn sleep(&self, _: u32, _: u32) {}
}
