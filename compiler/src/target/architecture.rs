//! The families of processors that code can be generated for, and the names that each allows.

use crate::llvm::Variant;
use crate::vector::{Processor, Vectors};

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
    pub(crate) fn of_triple(triple: &str) -> Option<Self> {
        match triple.split_once('-')?.0 {
            "x86_64" => Some(Self::X86_64),
            "aarch64" => Some(Self::AArch64),
            "arm" => Some(Self::Arm),
            "wasm32" => Some(Self::Wasm32),
            other => (other.starts_with("armv") || other.starts_with("thumbv7neon")).then_some(Self::Arm),
        }
    }

    /// This machine's, if it runs a built-in target's programs as they are.
    pub(crate) fn of_host() -> Option<Self> {
        Self::of_triple(crate::HOST).filter(|_| crate::HOST.ends_with("-linux-gnu"))
    }

    /// Debian's name for it.
    #[doc(hidden)]
    pub fn debian_name(self) -> Option<&'static str> {
        match self {
            Self::X86_64 => Some("amd64"),
            Self::AArch64 => Some("arm64"),
            Self::Arm => Some("armhf"),
            Self::Wasm32 => None,
        }
    }

    /// The variants of a triple that no manifest gives any.
    #[doc(hidden)]
    pub fn usual_variants(triple: &str) -> &'static [Variant] {
        let Some(family) = Self::of_triple(triple) else { return &[] };
        let can_choose = match family {
            // Kernels and firmware do not save the vector registers, and an enclave cannot ask the processor.
            Self::X86_64 => !["-none", "-uefi", "-sgx"].iter().any(|system| triple.ends_with(system)),
            // Only Linux is asked whether there is NEON, which came with ARMv7.
            Self::Arm => triple.starts_with("armv7") && triple.contains("-linux-") && triple.ends_with("hf"),
            Self::AArch64 | Self::Wasm32 => false,
        };
        if can_choose { family.variants() } else { &[] }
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

    /// The variants that it can have, from the narrowest.
    #[doc(hidden)]
    pub fn variants(self) -> &'static [Variant] {
        match self {
            Self::X86_64 => &[Variant::Avx2, Variant::Avx512],
            Self::AArch64 | Self::Wasm32 => &[],
            Self::Arm => &[Variant::Neon],
        }
    }

    /// Its usual baseline and each variant, for planning loops with no LLVM to ask about a target's own.
    #[doc(hidden)]
    pub fn usual_processors(self) -> &'static [Processor] {
        match self {
            Self::X86_64 => &[Processor::SSE2, Processor::AVX2, Processor::AVX512],
            Self::AArch64 => &[Processor::AARCH64],
            Self::Arm => &[Processor::ARM32, Processor::ARM32_NEON],
            Self::Wasm32 => &[Processor { pointer_bits: 32, vectors: Vectors::Wasm, ..Processor::SSE2 }],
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
