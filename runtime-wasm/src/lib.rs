//! Start-up for standalone chuchu programs in WebAssembly, over the functions of their JavaScript loader.
//!
//! Built with `--cfg standalone` as a static library, this is a whole runtime, with the standard library's allocator.
//! Otherwise it is empty.

#[cfg(standalone)]
mod start;

/// Where this crate's sources are, for the compiler's build script to embed.
#[cfg(feature = "sources")]
#[doc(hidden)]
pub const FOLDER: &str = env!("CARGO_MANIFEST_DIR");
