//! Why no code could be generated, for reasons outside the program.

use std::fmt;
use std::path::PathBuf;

/// The environment variable that names an LLVM library, or its folder. When it is set, no other place is tried.
pub const VARIABLE: &str = "CHUCHU_LLVM";

/// The oldest major version that the generated code is tested with.
pub(super) const OLDEST_VERSION: u32 = 21;

/// LLVM is missing, or cannot do what it was asked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The feature `llvm` is off, or this host cannot load LLVM.
    NotBuiltIn,
    /// No usable library is in any of these places.
    NoLibrary(Vec<Attempt>),
    /// LLVM has no back end for this triple.
    UnknownTriple(String),
    /// `known` is what LLVM offers in its place, and may be empty.
    UnknownCpu { cpu: String, triple: String, known: Vec<String> },
    /// `feature` is as it was written, and the names in `known` have no sign.
    UnknownFeature { feature: String, triple: String, known: Vec<String> },
    /// This triple would compute floats on the x87 unit.
    X87(String),
    /// LLVM rejected the generated code, which is a bug in the compiler.
    Internal(String),
}

/// One place where LLVM was looked for, and what was wrong there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    pub(super) place: Place,
    pub(super) problem: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Variable,
    BesideExecutable,
    Sysroot,
    /// Wherever rustc loads its own from. With Nix, that is a package of its own.
    Rustc,
    System,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Problem {
    /// The place itself could not be worked out.
    Unknown(String),
    NothingIn(Vec<PathBuf>),
    Unusable(PathBuf, String),
    TooOld(PathBuf, u32),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotBuiltIn if cfg!(feature = "llvm") => write!(
                f,
                "this needs LLVM, which chuchu cannot load on {}\n\
                 help: it loads LLVM on x86-64 and AArch64 Linux, when it is linked dynamically with glibc",
                crate::HOST
            ),
            Self::NotBuiltIn => write!(f, "this needs LLVM, and chuchu was built without its feature `llvm`"),
            Self::NoLibrary(attempts) => {
                writeln!(f, "cannot find a usable LLVM library, version {OLDEST_VERSION} or later")?;
                attempts.iter().try_for_each(|attempt| writeln!(f, "  {attempt}"))?;
                if attempts.iter().any(|attempt| attempt.place == Place::Variable) {
                    write!(f, "help: unset {VARIABLE} to use the LLVM that comes with Rust, or set it to a libLLVM.so")
                } else {
                    write!(
                        f,
                        "help: rustup's Rust includes one: run `rustup update`, or set {VARIABLE} to a libLLVM.so"
                    )
                }
            }
            Self::UnknownTriple(triple) => write!(f, "LLVM cannot generate code for `{triple}`"),
            Self::UnknownCpu { cpu, triple, .. } => write!(f, "unknown CPU `{cpu}` for `{triple}`"),
            Self::UnknownFeature { feature, triple, .. } if feature.starts_with(['+', '-']) => {
                write!(f, "unknown feature `{feature}` for `{triple}`")
            }
            Self::UnknownFeature { feature, .. } => write!(f, "the feature `{feature}` must start with `+` or `-`"),
            Self::X87(triple) => write!(
                f,
                "`{triple}` without SSE2 computes floats on the x87 unit, whose results differ from other targets'\n\
                 help: build for a target that has SSE2"
            ),
            Self::Internal(message) => write!(f, "internal compiler error: LLVM says: {}", message.trim_end()),
        }
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.place {
            Place::Variable => VARIABLE,
            Place::BesideExecutable => "beside this program",
            Place::Sysroot => "rustc's sysroot",
            Place::Rustc => "rustc itself",
            Place::System => "the system",
        })?;
        match &self.problem {
            Problem::Unknown(reason) => write!(f, ": {reason}"),
            Problem::NothingIn(folders) => {
                let folders: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
                write!(f, ": no libLLVM in {}", folders.join(", "))
            }
            Problem::Unusable(path, reason) => write!(f, ": cannot use {}: {reason}", path.display()),
            Problem::TooOld(path, major) => write!(f, ": {} is LLVM {major}, which is too old", path.display()),
        }
    }
}
