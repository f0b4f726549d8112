//! The crates that build.rs makes. They have a package to themselves so that a change to chuchu does not rebuild them.

pub extern crate avx2;
pub extern crate checked;
pub extern crate native;
pub extern crate release;

/// The compiler that built them.
pub const RUSTC: &str = env!("RUSTC_VERSION");

// This is how rustfmt and Clippy come to see the source.
#[cfg(clippy)]
#[path = "../kernels/mod.rs"]
pub mod kernels;
