//! The choice between the two back ends.

use crate::llvm::{self, Machine};

/// What turns a program into code. Both give the same results and the same failures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// The LLVM that rustc ships, which gives the fastest code.
    Llvm,
    /// Stable Rust, which works on any host and for any target.
    Rust,
}

impl Backend {
    /// The variable that names one.
    #[doc(hidden)]
    pub const VARIABLE: &str = "CHUCHU_BACKEND";

    /// # Errors
    /// If the variable names neither.
    #[doc(hidden)]
    pub fn from_environment() -> Result<Option<Self>, String> {
        match &*std::env::var_os(Self::VARIABLE).unwrap_or_default().to_string_lossy() {
            "" => Ok(None),
            "llvm" => Ok(Some(Self::Llvm)),
            "rust" => Ok(Some(Self::Rust)),
            other => Err(format!("{} is `{other}`, but must be `llvm` or `rust`", Self::VARIABLE)),
        }
    }

    /// LLVM if it can be loaded. One that the user has named is chosen whatever is wrong with it, so that this is reported.
    #[doc(hidden)]
    pub fn for_host() -> Self {
        let is_named = std::env::var_os(llvm::library::VARIABLE).is_some_and(|path| !path.is_empty());
        if is_named || llvm::library::load().is_ok() { Self::Llvm } else { Self::Rust }
    }

    /// As [`Self::for_host`], unless LLVM does not know the triple.
    #[doc(hidden)]
    pub fn for_machine(machine: &Machine) -> Self {
        let is_unknown = matches!(llvm::check(machine), Err(llvm::Error::UnknownTriple(_)));
        if is_unknown { Self::Rust } else { Self::for_host() }
    }
}
