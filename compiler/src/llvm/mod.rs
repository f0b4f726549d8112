//! From IR to machine code. This is the only stage that names LLVM.
//!
//! LLVM is built in with the feature `llvm`, on a host that can load it, and build.rs then sets `cfg(llvm)`. The types and
//! functions here are the same either way.

#[cfg(not(llvm))]
mod absent;
#[cfg(llvm)]
mod assembly;
mod error;
#[cfg(llvm)]
mod generate;
#[cfg(llvm)]
mod inspect;
#[cfg(all(llvm, feature = "jit"))]
pub(crate) mod jit;
#[cfg(llvm)]
pub mod library;
#[cfg(llvm)]
mod machine;
mod options;
#[cfg(llvm)]
mod pipeline;
#[cfg(llvm)]
mod processor;
#[cfg(llvm)]
mod selections;

#[cfg(all(not(llvm), feature = "jit"))]
pub(crate) use absent::jit;
#[cfg(not(llvm))]
pub use absent::{check, generate_program, library, processors};
pub use error::{Attempt, Error};
pub use options::{Artifact, Export, Generated, Import, Linkage, Machine, Options, Variant};
#[cfg(llvm)]
pub use {
    generate::{generate_program, processors},
    machine::check,
};

pub use crate::passes::OptLevel;
pub use crate::vector::Remark;

/// Whether this build of the compiler can use LLVM at all. If not, all that would use it gives [`Error::NotBuiltIn`].
pub const IS_BUILT_IN: bool = cfg!(llvm);
