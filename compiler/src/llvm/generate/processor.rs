//! What the baseline and each vector variant can do.

use crate::llvm::machine::Backend;
use crate::llvm::{Options, Variant};
use crate::model::Scalar;

#[derive(Clone, Debug)]
pub(super) struct Processor {
    /// Ends the names of the functions that are compiled for it.
    pub suffix: &'static str,
    /// The least value of the context's variant that allows it.
    pub level: u32,
    /// What it has beyond the baseline.
    pub features: &'static [&'static str],
    pub word_bits: u32,
    /// Zero where there is no vector unit.
    pub vector_bits: u32,
    /// ARM32's NEON flushes subnormal floats, so it is given only integers.
    pub float_vectors: bool,
    /// Whether lanes of any width can be loaded and stored under a mask.
    pub masks: bool,
    /// Whether it has instructions for `floor`, `ceil` and `trunc`.
    pub rounds: bool,
}

impl Processor {
    /// The baseline, then each variant that improves on it, from the least.
    pub(super) fn all(backend: &Backend, options: &Options, word_bits: u32) -> Vec<Self> {
        let has = |feature| backend.has_feature(feature);
        let scalar = Self {
            suffix: "",
            level: 0,
            features: &[],
            word_bits,
            vector_bits: 0,
            float_vectors: true,
            masks: false,
            rounds: false,
        };
        let vector = |vector_bits| Self { vector_bits, rounds: true, ..scalar.clone() };
        let avx512 = Self { masks: true, ..vector(512) };
        let neon32 = Self { float_vectors: false, rounds: false, ..vector(128) };
        let baseline = match &*backend.architecture() {
            "x86-64" | "x86" if !has("sse4.1") => Self { rounds: false, ..vector(128) },
            "x86-64" | "x86" if !has("avx2") => vector(128),
            "x86-64" | "x86" if has("avx512bw") && has("avx512vl") && has("avx512dq") => avx512.clone(),
            "x86-64" | "x86" => vector(256),
            "aarch64" if has("neon") => vector(128),
            "arm" | "thumb" if has("neon") => neon32.clone(),
            "wasm32" => Self { word_bits: 64, ..vector(if has("simd128") { 128 } else { 0 }) },
            _ => scalar.clone(),
        };
        let variant = |variant: &Variant| {
            let (suffix, unit) = match variant {
                Variant::Avx2 => (".avx2", vector(256)),
                Variant::Avx512 => (".avx512", avx512.clone()),
                Variant::Neon => (".neon", neon32.clone()),
            };
            Self { suffix, level: variant.level(), features: variant.features(), ..unit }
        };
        let mut all: Vec<_> =
            options.machine.variants.iter().map(variant).filter(|it| it.vector_bits > baseline.vector_bits).collect();
        all.push(baseline);
        all.sort_by_key(|processor| processor.level);
        all.dedup_by_key(|processor| processor.level);
        all
    }

    /// Whether a value of this type takes two registers.
    pub(super) fn splits(&self, ty: Scalar) -> bool {
        ty.bits() > self.word_bits
    }
}
