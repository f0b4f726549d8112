//! The kernels in Rust: the one source of every Rust build.
//!
//! Each is `#[inline(never)]`, as rustc would otherwise compile a small one in its caller's crate, with that crate's flags.

pub mod float;
pub mod integer;
pub mod scalar;
