//! Start-up, system calls and a heap for standalone chuchu programs on ARM32 Linux, with no C library.
//!
//! Built with `--cfg standalone` as a static library, this is a whole runtime. Otherwise it is empty, so that it can
//! never put its symbols into a Rust program. It uses no instruction that ARMv6 lacks.
#![no_std]
#![cfg(standalone)]

#[cfg(not(all(target_arch = "arm", target_os = "linux")))]
compile_error!("the `arm32` runtime is for 32-bit ARM Linux: use `runtime: host` for this target");

mod bytes;
mod heap;
mod kernel;
mod signal;
mod start;
mod syscall;
