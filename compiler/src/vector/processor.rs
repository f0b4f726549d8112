//! What the vectoriser knows of a processor.

use crate::model::Scalar;

/// One instruction set: a target's baseline, or one of its vector variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Processor {
    /// As in `CHUCHU_VARIANT`.
    pub(crate) name: &'static str,
    /// The widest integer that one register holds.
    pub(crate) word_bits: u32,
    pub(crate) pointer_bits: u32,
    /// The alignment of a 64-bit number, in bytes.
    pub(crate) wide_alignment: u64,
    pub(crate) vectors: Vectors,
}

/// A processor's vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vectors {
    None,
    Sse2,
    Avx2,
    /// With VBMI, VBMI2 and VNNI.
    Avx512,
    Neon32,
    /// `dots` is for the instructions that add up products of bytes.
    Neon64 {
        dots: bool,
    },
    Wasm,
    /// Those that rustc finds for a loop over the lanes, which are as many as the plan likes.
    Loops,
}

impl Processor {
    /// The baseline of x86-64.
    pub const SSE2: Self =
        Self { name: "baseline", word_bits: 64, pointer_bits: 64, wide_alignment: 8, vectors: Vectors::Sse2 };
    pub const AVX2: Self = Self { name: "avx2", vectors: Vectors::Avx2, ..Self::SSE2 };
    pub const AVX512: Self = Self { name: "avx512", vectors: Vectors::Avx512, ..Self::SSE2 };
    pub const AARCH64: Self = Self { vectors: Vectors::Neon64 { dots: false }, ..Self::SSE2 };
    /// ARMv6, and ARMv7 without NEON.
    pub const ARM32: Self = Self { word_bits: 32, pointer_bits: 32, vectors: Vectors::None, ..Self::SSE2 };
    pub const ARM32_NEON: Self = Self { name: "neon", vectors: Vectors::Neon32, ..Self::ARM32 };
    /// Any processor, for the back end that writes Rust.
    pub const LOOPS: Self = Self { name: "rust", vectors: Vectors::Loops, ..Self::SSE2 };

    /// The name of its variant, or `baseline`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The type of counts of iterations.
    pub(crate) fn word(&self) -> Scalar {
        Scalar::unsigned(self.word_bits)
    }

    pub(crate) fn address(&self) -> Scalar {
        Scalar::unsigned(self.pointer_bits)
    }
}

impl Vectors {
    /// In a register.
    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::None => 0,
            Self::Sse2 | Self::Neon32 | Self::Neon64 { .. } | Self::Wasm => 128,
            Self::Avx2 | Self::Loops => 256,
            Self::Avx512 => 512,
        }
    }

    /// ARM32's NEON flushes subnormal floats, so it is given only integers.
    pub(crate) fn has_floats(self) -> bool {
        !matches!(self, Self::None | Self::Neon32)
    }

    /// Whether lanes of any width can be loaded and stored under a mask.
    pub(crate) fn has_masks(self) -> bool {
        self == Self::Avx512
    }

    pub(crate) fn is_x86(self) -> bool {
        matches!(self, Self::Sse2 | Self::Avx2 | Self::Avx512)
    }

    /// For the instruction that picks bytes from a table: the most bytes in that table, and how many it picks.
    pub(crate) fn shuffle(self) -> Option<(u32, u32)> {
        match self {
            Self::None | Self::Sse2 => None,
            Self::Avx2 | Self::Loops => Some((16, 32)),
            Self::Avx512 => Some((128, 64)),
            Self::Neon32 => Some((32, 8)),
            Self::Neon64 { .. } => Some((64, 16)),
            Self::Wasm => Some((16, 16)),
        }
    }
}
