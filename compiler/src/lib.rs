//! The chuchu compiler: source in, object code out.

pub mod check;
pub mod diagnostic;
pub mod interface;
#[cfg(feature = "interpret")]
pub mod interpret;
pub mod ir;
pub mod limits;
pub mod llvm;
pub mod model;
pub mod source;
pub mod target;
