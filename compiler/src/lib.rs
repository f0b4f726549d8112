//! The chuchu compiler: source in, object code out.

#[doc(hidden)]
pub mod cache;
pub mod check;
pub mod diagnostic;
#[cfg(feature = "standalone")]
mod driver;
#[cfg(feature = "editor")]
pub mod editor;
pub mod interface;
#[cfg(feature = "interpret")]
pub mod interpret;
pub mod ir;
pub mod limits;
#[cfg(feature = "standalone")]
pub mod link;
pub mod llvm;
pub mod model;
pub mod passes;
pub mod source;
mod syntax;
pub mod target;
pub mod vector;

#[cfg(feature = "standalone")]
pub use driver::*;
