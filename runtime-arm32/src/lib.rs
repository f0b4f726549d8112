//! Start-up, system calls and a heap for standalone chuchu programs on ARM32 Linux, with no C library.
//!
//! Built with `--cfg standalone` as a static library, this is a whole runtime. Otherwise it is empty, so that it can
//! never put its symbols into a Rust program. It uses no instruction that ARMv6 lacks.
#![no_std]

#[cfg(all(standalone, not(all(target_arch = "arm", target_os = "linux"))))]
compile_error!("the `arm32` runtime is for 32-bit ARM Linux: use `runtime: host` for this target");

#[cfg(standalone)]
mod bytes;
#[cfg(standalone)]
mod heap;
#[cfg(standalone)]
mod kernel;
#[cfg(standalone)]
mod signal;
#[cfg(standalone)]
mod start;
#[cfg(standalone)]
mod syscall;

/// Where this crate's sources are, for the compiler's build script to embed.
#[cfg(feature = "sources")]
#[doc(hidden)]
pub const FOLDER: &str = env!("CARGO_MANIFEST_DIR");
