//! What stands for the back end where LLVM is not built in. Every function gives [`Error::NotBuiltIn`].

use super::{Error, Generated, Machine, Options};
use crate::ir::Program;
use crate::source::Sources;
use crate::vector::Processor;

pub fn check(_: &Machine) -> Result<(), Error> {
    Err(Error::NotBuiltIn)
}

pub fn generate_program(_: &Program, _: &Sources, _: &Options) -> Result<Generated, Error> {
    Err(Error::NotBuiltIn)
}

pub fn processors(_: &Options) -> Result<Vec<Processor>, Error> {
    Err(Error::NotBuiltIn)
}

impl Machine {
    pub fn validate(&self) -> Result<(), Error> {
        Err(Error::NotBuiltIn)
    }
}

pub mod library {
    use std::path::Path;

    use super::Error;
    pub use crate::llvm::error::VARIABLE;

    #[derive(Debug)]
    pub enum Library {}

    pub fn load() -> Result<&'static Library, Error> {
        load_by(None)
    }

    pub(crate) fn load_by(_: Option<&Path>) -> Result<&'static Library, Error> {
        Err(Error::NotBuiltIn)
    }

    impl Library {
        pub fn path(&self) -> &Path {
            match *self {}
        }

        pub fn version(&self) -> [u32; 3] {
            match *self {}
        }
    }
}

#[cfg(feature = "jit")]
pub(crate) mod jit {
    use super::{Error, Machine};

    pub(crate) enum Loaded {}

    impl Loaded {
        pub fn new(_: &[u8], _: &Machine) -> Result<Self, Error> {
            Err(Error::NotBuiltIn)
        }

        pub fn address(&self, _: &str) -> Result<*const (), Error> {
            match *self {}
        }
    }
}
