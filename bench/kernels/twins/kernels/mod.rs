//! The kernels in Rust: the one source of every Rust build.
//!
//! Each is `#[inline(never)]`, as rustc would otherwise compile a small one in its caller's crate, with that crate's flags.
//! Records are `#[repr(C)]`, so that the C and ISPC twins can take the same ones.

pub mod checksums;
pub mod divergent;
pub mod extremes;
pub mod filters;
pub mod float;
pub mod integer;
pub mod layouts;
pub mod lookups;
pub mod maths;
pub mod packing;
pub mod products;
pub mod recurrences;
pub mod scalar;
pub mod searches;
pub mod slices;
