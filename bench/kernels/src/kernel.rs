//! A kernel, its builds, and the proof that they agree.

use crate::call::Call;
use crate::foreign::{Function, Libraries};
use crate::inputs::Mode;
use crate::outcome::{self, Tolerance};

/// What a kernel computes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Integer,
    Float,
    /// Code that is not meant to become vector code.
    Scalar,
}

impl Class {
    pub const ALL: [Self; 3] = [Self::Integer, Self::Float, Self::Scalar];

    pub fn name(self) -> &'static str {
        match self {
            Self::Integer => "integer",
            Self::Float => "float",
            Self::Scalar => "scalar",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Build {
    Chuchu,
    /// A second draft in chuchu, from tuned.chuchu.
    Tuned,
    /// The first draft, compiled by the Rust back end.
    ThroughRust,
    // These four are Rust, with the flags in twins/build.rs.
    Checked,
    Release,
    Native,
    Avx2,
    Clang,
    Ispc,
    /// A crate that is written for this one job.
    Specialist,
}

impl Build {
    /// The unchecked Rust that has the vectors which chuchu may use in this process.
    pub fn native_rust() -> Self {
        match Vectors::limit() {
            Some(Vectors::Baseline) => Self::Release,
            Some(Vectors::Avx2) => Self::Avx2,
            Some(Vectors::Avx512) | None => Self::Native,
        }
    }

    /// Every build that a kernel may have in this process.
    pub fn all() -> Vec<Self> {
        let mut builds = vec![Self::Chuchu, Self::Tuned, Self::ThroughRust];
        builds.extend([Self::Checked, Self::Release, Self::native_rust()]);
        builds.dedup();
        builds.extend([Self::Clang, Self::Ispc, Self::Specialist]);
        builds
    }
}

/// The widest vectors that chuchu's code uses in this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vectors {
    Baseline,
    Avx2,
    Avx512,
}

impl Vectors {
    pub fn in_use() -> Self {
        Self::limit().unwrap_or_else(Self::widest)
    }

    /// What `CHUCHU_VARIANT` holds chuchu to, and so its peers too.
    pub fn limit() -> Option<Self> {
        match std::env::var("CHUCHU_VARIANT").as_deref() {
            Ok("baseline") => Some(Self::Baseline),
            Ok("avx2") if Self::widest() != Self::Baseline => Some(Self::Avx2),
            _ => None,
        }
    }

    fn widest() -> Self {
        #[cfg(target_arch = "x86_64")]
        let (has_avx2, has_avx512) = (is_x86_feature_detected!("avx2"), is_x86_feature_detected!("avx512vl"));
        #[cfg(not(target_arch = "x86_64"))]
        let (has_avx2, has_avx512) = (false, false);
        match (has_avx2, has_avx512) {
            (false, _) => Self::Baseline,
            (true, false) => Self::Avx2,
            (true, true) => Self::Avx512,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline vectors",
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
        }
    }
}

pub struct Kernel {
    pub name: &'static str,
    pub class: Class,
    /// The kind of loop, such as `lookup`.
    pub kind: &'static str,
    /// The name of its files in chuchu/, twins/kernels/, c/ and ispc/.
    pub module: &'static str,
    /// Binds a build that is linked into this program, if the kernel has it.
    pub linked: fn(Build, Mode) -> Option<Box<dyn Call>>,
    /// Binds the kernel's twin in C or ISPC.
    pub foreign: fn(Function, Mode) -> Box<dyn Call>,
}

/// The builds that one kernel has, each with its arguments.
pub type Calls = Vec<(Build, Box<dyn Call>)>;

impl Kernel {
    /// Those of `builds` that this kernel has, once each has been seen to agree with checked Rust.
    pub fn agreed_calls(&self, builds: &[Build], libraries: &Libraries, mode: Mode) -> Result<Calls, String> {
        let expected = (self.linked)(Build::Checked, mode).expect("every kernel has a Rust twin").outcome();
        let mut calls = Vec::new();
        for &build in builds {
            let twin = libraries.function(build, self).map(|function| (self.foreign)(function, mode));
            let Some(mut call) = twin.or_else(|| (self.linked)(build, mode)) else { continue };
            if let Some(difference) = outcome::difference(&call.outcome(), &expected, self.tolerance(build)) {
                let (name, mode) = (self.name, mode.name());
                return Err(format!("{build:?} and checked Rust differ on `{name}` with {mode} inputs: {difference}"));
            }
            calls.push((build, call));
        }
        Ok(calls)
    }

    fn tolerance(&self, build: Build) -> Tolerance {
        match build {
            Build::Chuchu | Build::Tuned | Build::ThroughRust if self.kind == "maths" => Tolerance::LastBits,
            Build::Chuchu | Build::ThroughRust => Tolerance::Exact,
            Build::Checked | Build::Release | Build::Native | Build::Avx2 => Tolerance::Exact,
            Build::Tuned | Build::Clang | Build::Ispc | Build::Specialist => Tolerance::Reordered,
        }
    }
}
