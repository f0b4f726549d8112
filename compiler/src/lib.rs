//! The chuchu compiler: source in, object code out.

pub mod check;
pub mod diagnostic;
pub mod interface;
pub mod ir;
pub mod limits;
pub mod llvm;
pub mod model;
pub mod source;
pub mod target;
