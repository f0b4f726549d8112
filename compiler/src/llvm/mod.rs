//! From IR to machine code. This is the only stage that names LLVM.

mod assembly;
mod error;
mod generate;
mod inspect;
#[cfg(feature = "jit")]
pub(crate) mod jit;
pub mod library;
mod machine;
mod options;
mod pipeline;
mod processor;
mod selections;

pub use error::{Attempt, Error};
pub use generate::{generate_program, processors};
pub use options::{Artifact, Export, Generated, Import, Linkage, Machine, Options, Variant};

pub use crate::passes::OptLevel;
pub use crate::vector::Remark;
