//! Start-up and system calls for standalone chuchu programs that have a C library.
//!
//! Built with `--cfg standalone` as a static library, this is a whole runtime: `main`, the allocator and the entry
//! points. As an ordinary crate it has only the system calls, for running a program inside another.
#![no_std]

#[cfg(standalone)]
mod heap;
#[cfg(target_os = "linux")]
mod kernel;
#[cfg(standalone)]
mod start;

#[cfg(target_os = "linux")]
#[doc(hidden)]
pub use kernel::Libc;

/// Where this crate's sources are, for the compiler's build script to embed.
#[cfg(feature = "sources")]
#[doc(hidden)]
pub const FOLDER: &str = env!("CARGO_MANIFEST_DIR");
#[cfg(feature = "sources")]
#[doc(hidden)]
pub use chuchu_runtime::FOLDER as RUNTIME_FOLDER;
