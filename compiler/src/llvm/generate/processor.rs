//! What the baseline and each vector variant can do.

use inkwell::context::Context;

use crate::llvm::machine::Backend;
use crate::llvm::{Options, Variant};
use crate::model::Scalar;
use crate::vector::{self, Vectors};

#[derive(Clone, Debug)]
pub(super) struct Processor {
    /// What the vectoriser plans for.
    pub unit: vector::Processor,
    /// The least value of the context's variant that allows it.
    pub level: u32,
    /// What it has beyond the baseline.
    pub features: &'static [&'static str],
    /// Whether it has instructions for `floor`, `ceil` and `trunc`.
    pub has_rounding: bool,
    /// Whether it has an instruction for `fma`.
    pub has_fma: bool,
}

impl Processor {
    /// The baseline, then each variant that improves on it, from the least.
    pub(super) fn all(backend: &Backend, options: &Options, context: &Context) -> Vec<Self> {
        use vector::Processor as Unit;
        let data = backend.target_data();
        let (pointer_bits, wide_alignment) =
            (data.get_pointer_byte_size(None) * 8, data.get_abi_alignment(&context.i64_type()));
        let (has, architecture) = (|feature| backend.has_feature(feature), backend.architecture());
        let (vectors, has_rounding) = match &*architecture {
            "x86-64" | "x86" if !has("avx2") => (Vectors::Sse2, has("sse4.1")),
            "x86-64" | "x86" if Variant::Avx512.features().iter().all(|it| has(&it[1..])) => (Vectors::Avx512, true),
            "x86-64" | "x86" => (Vectors::Avx2, true),
            "aarch64" if has("neon") => (Vectors::Neon64 { dots: has("dotprod") }, true),
            "arm" | "thumb" if has("neon") => (Vectors::Neon32, false),
            "wasm32" => (if has("simd128") { Vectors::Wasm } else { Vectors::None }, true),
            _ => (Vectors::None, false),
        };
        let has_fma = match &*architecture {
            "x86-64" | "x86" => has("fma") && !has("soft-float"),
            "aarch64" => has("neon"),
            "arm" | "thumb" => has("vfp4d16") && !has("soft-float"),
            _ => false,
        };
        let word_bits = if architecture == "wasm32" { 64 } else { pointer_bits };
        let here = |unit| Unit { word_bits, pointer_bits, wide_alignment: wide_alignment.into(), ..unit };
        let baseline =
            Self { unit: here(Unit { vectors, ..Unit::SSE2 }), level: 0, features: &[], has_rounding, has_fma };
        let variant = |&variant: &Variant| {
            let unit = match variant {
                Variant::Avx2 => Unit::AVX2,
                Variant::Avx512 => Unit::AVX512,
                Variant::Neon => Unit::ARM32_NEON,
            };
            Self {
                unit: here(unit),
                level: variant.level(),
                features: variant.features(),
                has_rounding: variant != Variant::Neon,
                has_fma: has_fma || variant != Variant::Neon,
            }
        };
        let is_better = |it: &Self| it.unit.vectors.bits() > baseline.unit.vectors.bits();
        let mut all: Vec<_> = options.machine.variants.iter().map(variant).filter(is_better).collect();
        all.push(baseline);
        all.sort_by_key(|processor| processor.level);
        all.dedup_by_key(|processor| processor.level);
        all
    }

    /// Ends the names of the functions that are compiled for it.
    pub(super) fn suffix(&self) -> String {
        if self.level == 0 { String::new() } else { format!(".{}", self.unit.name) }
    }

    /// Whether a value of this type takes two registers.
    pub(super) fn splits(&self, ty: Scalar) -> bool {
        ty.bits() > self.unit.word_bits
    }
}
