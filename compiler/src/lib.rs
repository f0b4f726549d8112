//! The chuchu compiler: source in, object code out.
//!
//! `compile_file`, `compile_source` and their `_with_options` forms build an executable. They need the feature
//! `standalone`, which is on by default. To call chuchu from Rust, use the crate `chuchu-build` instead.
//!
//! The public API is what these pages show. Hidden items serve chuchu's own crates, and may change in any release.

// A new operation or statement must not get a silent default, such as "cannot fail" or "changes nothing".
#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]
#![cfg_attr(not(llvm), allow(dead_code, reason = "the stages work out some things for LLVM alone"))]

mod backend;
#[doc(hidden)]
pub mod cache;
#[doc(hidden)]
pub mod check;
pub mod diagnostic;
#[cfg(feature = "standalone")]
mod driver;
#[cfg(feature = "editor")]
#[doc(hidden)]
pub mod editor;
#[doc(hidden)]
pub mod interface;
#[doc(hidden)]
pub mod interpret;
#[doc(hidden)]
pub mod ir;
#[doc(hidden)]
pub mod limits;
#[cfg(feature = "standalone")]
#[doc(hidden)]
pub mod link;
#[doc(hidden)]
pub mod llvm;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod passes;
#[doc(hidden)]
pub mod rust;
pub mod source;
mod syntax;
pub mod target;
#[doc(hidden)]
pub mod vector;

#[cfg(feature = "standalone")]
pub use driver::*;
#[cfg(feature = "standalone")]
#[doc(inline)]
pub use link::Flavor;
#[doc(inline)]
pub use {backend::Backend, llvm::Variant, passes::OptLevel, vector::Remark};

/// The triple that this compiler runs on.
#[doc(hidden)]
pub const HOST: &str = env!("CHUCHU_HOST");
