//! The families of processors that code can be generated for, and the names that each allows.

use crate::llvm::Variant;

const PROCESSORS: &str = include_str!("processors.txt");

/// A family of processors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Architecture {
    X86_64,
    AArch64,
    Arm,
    Wasm32,
}

/// A feature, by the names that the two tools know it by.
#[derive(Clone, Copy, Debug)]
pub(super) struct FeatureName {
    pub rustc: &'static str,
    pub llvm: &'static str,
    pub carries_float_abi: bool,
}

impl Architecture {
    /// The family that a Rust triple starts with. Big-endian ARM has none.
    pub fn of_triple(triple: &str) -> Option<Self> {
        match triple.split_once('-')?.0 {
            "x86_64" => Some(Self::X86_64),
            "aarch64" => Some(Self::AArch64),
            "arm" => Some(Self::Arm),
            "wasm32" => Some(Self::Wasm32),
            other => (other.starts_with("armv") || other.starts_with("thumbv7neon")).then_some(Self::Arm),
        }
    }

    /// Its name as Rust's `target_arch` has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64",
            Self::AArch64 => "aarch64",
            Self::Arm => "arm",
            Self::Wasm32 => "wasm32",
        }
    }

    /// The processor that rustc assumes.
    pub(super) fn baseline_cpu(self) -> &'static str {
        match self {
            Self::X86_64 => "x86-64",
            Self::AArch64 | Self::Arm | Self::Wasm32 => "generic",
        }
    }

    pub(super) fn variants(self) -> &'static [(&'static str, Variant)] {
        match self {
            Self::X86_64 => &[("avx2", Variant::Avx2), ("avx512", Variant::Avx512)],
            Self::AArch64 | Self::Wasm32 => &[],
            Self::Arm => &[("neon", Variant::Neon)],
        }
    }

    pub(super) fn cpus(self) -> impl Iterator<Item = &'static str> {
        self.listed("cpus")
    }

    pub(super) fn features(self) -> impl Iterator<Item = FeatureName> {
        self.listed("features").map(|entry| {
            let names = entry.trim_end_matches('!');
            let (rustc, llvm) = names.split_once('=').unwrap_or((names, names));
            FeatureName { rustc, llvm, carries_float_abi: entry.ends_with('!') }
        })
    }

    fn listed(self, section: &str) -> impl Iterator<Item = &'static str> + use<> {
        let heading = format!("[{} {section}]", self.name());
        let lines = PROCESSORS.lines().skip_while(move |line| *line != heading).skip(1);
        lines.take_while(|line| !line.is_empty()).flat_map(str::split_whitespace)
    }
}
