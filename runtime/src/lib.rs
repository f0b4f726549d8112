//! The runtime that compiled chuchu modules call, on every target.
//!
//! A Rust program needs little of it by name: every export of a module returns a `Result` whose error is [`Error`].
//!
//! | Feature | |
//! |---|---|
//! | `std` (default) | `show`, input, files and the clock, and each thread's real stack limit. Without it, only `alloc` is needed |
//! | `sdl` | `std.sdl`, linked with the system's SDL2 |
//! | `rayon` | A long `parallel for` runs on rayon's threads |
//! | `imgref`, `ndarray` | [`View`] and [`ViewMut`] convert from those crates' types, with `try_from` |
#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

// The hidden modules are for generated code and the chuchu crates of the same version.
#[doc(hidden)]
pub mod abi;
#[doc(hidden)]
pub mod bindings;
#[doc(hidden)]
pub mod constant;
mod context;
#[doc(hidden)]
pub mod entry;
mod error;
mod error_or;
mod failure;
mod memory;
mod number;
#[doc(hidden)]
pub mod platform;
#[cfg(feature = "sdl")]
mod sdl;
#[doc(hidden)]
pub mod stack;
#[doc(hidden)]
pub mod standalone;
mod text;
mod value;
#[doc(hidden)]
pub mod variant;
mod view;

#[doc(hidden)]
pub use context::Context;
pub use error::Error;
pub use error_or::ErrorOr;
pub use failure::FailureKind;
pub use stack::set_stack_budget;
pub use view::{View, ViewMut};

/// Where this crate's sources are, for the compiler's build script to embed.
#[cfg(feature = "sources")]
#[doc(hidden)]
pub const FOLDER: &str = env!("CARGO_MANIFEST_DIR");
