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
    /// Zero where there is no vector unit.
    pub(crate) vector_bits: u32,
    /// ARM32's NEON flushes subnormal floats, so it is given only integers.
    pub(crate) float_vectors: bool,
    /// Whether lanes of any width can be loaded and stored under a mask.
    pub(crate) masks: bool,
}

impl Processor {
    /// SSE2 on x86-64, and NEON on AArch64.
    pub const VECTORS_128: Self = Self {
        name: "baseline",
        word_bits: 64,
        pointer_bits: 64,
        wide_alignment: 8,
        vector_bits: 128,
        float_vectors: true,
        masks: false,
    };
    pub const AVX2: Self = Self { name: "avx2", vector_bits: 256, ..Self::VECTORS_128 };
    pub const AVX512: Self = Self { name: "avx512", vector_bits: 512, masks: true, ..Self::VECTORS_128 };
    /// ARMv6, and ARMv7 without NEON.
    pub const ARM32: Self = Self { word_bits: 32, pointer_bits: 32, vector_bits: 0, ..Self::VECTORS_128 };
    pub const ARM32_NEON: Self = Self { name: "neon", vector_bits: 128, float_vectors: false, ..Self::ARM32 };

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
