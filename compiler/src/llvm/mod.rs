//! From IR to machine code. This is the only stage that names LLVM.

mod options;

pub use options::{Artifact, Entry, Export, Generated, Import, Linkage, Machine, OptLevel, Options, Variant};
