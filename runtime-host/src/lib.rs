//! Start-up and system calls for standalone chuchu programs that have a C library.
//!
//! Built with `--cfg standalone` as a static library, this is a whole runtime: `main`, the allocator and the entry
//! points. As an ordinary crate it has only the system calls, for running a program inside another.
#![no_std]
#![cfg(target_os = "linux")]

#[cfg(standalone)]
mod heap;
mod kernel;
#[cfg(standalone)]
mod start;

#[doc(hidden)]
pub use kernel::Libc;
