//! A kernel, its builds, and the proof that they agree.

use std::fmt::Debug;
use std::hint::black_box;

use crate::inputs::Mode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Integer,
    Float,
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

/// chuchu, or Rust with one of the sets of flags in twins/build.rs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Build {
    Chuchu,
    Checked,
    Release,
    Native,
    Avx2,
}

impl Build {
    /// The unchecked Rust that has the vectors which chuchu may use in this process.
    pub fn best_vectors() -> Self {
        match std::env::var("CHUCHU_VARIANT").as_deref() {
            Ok("baseline") => Self::Release,
            Ok("avx2") if Vectors::in_use() == Vectors::Avx2 => Self::Avx2,
            _ => Self::Native,
        }
    }

    /// chuchu, and then the three that it is compared with.
    pub fn compared() -> [Self; 4] {
        [Self::Chuchu, Self::Checked, Self::Release, Self::best_vectors()]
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
        #[cfg(target_arch = "x86_64")]
        let (has_avx2, has_avx512) = (is_x86_feature_detected!("avx2"), is_x86_feature_detected!("avx512vl"));
        #[cfg(not(target_arch = "x86_64"))]
        let (has_avx2, has_avx512) = (false, false);
        match std::env::var("CHUCHU_VARIANT").as_deref() {
            Ok("baseline") => Self::Baseline,
            _ if !has_avx2 => Self::Baseline,
            Ok("avx2") => Self::Avx2,
            _ if !has_avx512 => Self::Avx2,
            _ => Self::Avx512,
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
    pub prepare: fn(Build, Mode) -> Box<dyn Call>,
}

impl Kernel {
    /// A call for each of [`Build::compared`], once they have been seen to agree.
    pub fn agreed_calls(&self, mode: Mode) -> [Box<dyn Call>; 4] {
        let builds = Build::compared();
        let mut calls = builds.map(|build| (self.prepare)(build, mode));
        let outcomes = calls.each_mut().map(|call| call.outcome());
        for (build, outcome) in builds.iter().zip(&outcomes) {
            assert!(*outcome == outcomes[1], "{build:?} and checked Rust differ on {} {}", mode.name(), self.name);
        }
        calls
    }
}

/// One build of a kernel, with its arguments.
pub trait Call {
    fn repeat(&mut self, times: u64);

    /// Calls once, and describes the result and what the arguments then hold. Each build has record types of its own,
    /// so text is what can be compared, and `Debug` gives every float different digits.
    fn outcome(&mut self) -> String;
}

pub fn call<A: Debug + 'static, R: Debug>(arguments: A, function: impl Fn(&mut A) -> R + 'static) -> Box<dyn Call> {
    Box::new(Bound { arguments, function })
}

struct Bound<A, F> {
    arguments: A,
    function: F,
}

impl<A: Debug, R: Debug, F: Fn(&mut A) -> R> Call for Bound<A, F> {
    fn repeat(&mut self, times: u64) {
        for _ in 0..times {
            black_box(&(self.function)(black_box(&mut self.arguments)));
        }
    }

    fn outcome(&mut self) -> String {
        let result = (self.function)(&mut self.arguments);
        format!("{result:?} {:?}", self.arguments)
    }
}
