//! What code generation is asked for, and what it gives back.

use std::path::PathBuf;
use std::time::Duration;

use crate::passes::OptLevel;
use crate::vector::Remark;

/// A processor and its ABI, in LLVM's terms.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Machine {
    pub triple: String,
    pub cpu: String,
    /// Such as `+vfp3` and `-d32`.
    pub features: Vec<String>,
    /// Empty where the triple settles it. RISC-V's does not, and has names such as `lp64d`.
    pub abi: String,
    /// Which functions keep a frame pointer: `all`, `non-leaf`, or empty for none.
    pub frame_pointers: String,
    /// The extra copies to make of functions with vector loops.
    pub variants: Vec<Variant>,
}

impl Machine {
    /// A CPU with its usual features, and no variants. The CPU `native` is this machine's.
    pub fn new(triple: impl Into<String>, cpu: impl Into<String>) -> Self {
        Self {
            triple: triple.into(),
            cpu: cpu.into(),
            features: Vec::new(),
            abi: String::new(),
            frame_pointers: String::new(),
            variants: Vec::new(),
        }
    }

    /// Makes the baseline of the best variant that `level` allows, and drops the others.
    #[cfg(feature = "jit")]
    pub(crate) fn only_variant(mut self, level: u32) -> Self {
        let best = self.variants.drain(..).filter(|variant| variant.level() <= level).max();
        self.features.extend(best.iter().flat_map(|variant| variant.features()).map(|&feature| feature.to_owned()));
        self
    }
}

/// A set of vector instructions that is chosen at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Variant {
    Avx2,
    Avx512,
    Neon,
}

impl Variant {
    /// Its name in a manifest, and in `CHUCHU_VARIANT`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
        }
    }

    /// The least value of the context's variant that allows it.
    pub(super) fn level(self) -> u32 {
        match self {
            Self::Avx2 | Self::Neon => 1,
            Self::Avx512 => 2,
        }
    }

    /// What it has beyond the baseline.
    pub(super) fn features(self) -> &'static [&'static str] {
        const X86: &[&str] = &[
            "+avx2",
            "+fma",
            "+bmi",
            "+bmi2",
            "+lzcnt",
            "+popcnt",
            "+avx512f",
            "+avx512bw",
            "+avx512cd",
            "+avx512dq",
            "+avx512vl",
            "+avx512vbmi",
            "+avx512vbmi2",
            "+avx512vnni",
            "+avx512bitalg",
            "+avx512vpopcntdq",
        ];
        match self {
            Self::Avx2 => &X86[..6],
            Self::Avx512 => X86,
            Self::Neon => &["+neon"],
        }
    }
}

/// How the outside finds the functions that it can call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// Through `chuchu_program`, whose table names the symbols of a prebuilt runtime.
    Standalone,
    /// By symbols that start with this prefix. The caller fills the table.
    Hosted(String),
}

/// A form of the generated code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Artifact {
    Object,
    Assembly,
    LlvmIr,
    /// For `-Clinker-plugin-lto`.
    ThinBitcode,
}

/// The settings of code generation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    pub machine: Machine,
    pub linkage: Linkage,
    pub level: OptLevel,
    pub vectorize: bool,
    /// Whether to say what became of each loop.
    pub remarks: bool,
    /// To write debug information: the folder that it says the files' paths start from.
    pub debug_root: Option<PathBuf>,
    pub artifacts: Vec<Artifact>,
}

impl Options {
    /// For one vectorised object at the default level, with no debug information.
    pub fn new(machine: Machine, linkage: Linkage) -> Self {
        let level = OptLevel::default();
        Self {
            machine,
            linkage,
            level,
            vectorize: true,
            remarks: false,
            debug_root: None,
            artifacts: vec![Artifact::Object],
        }
    }

    pub(crate) fn vectorizes(&self) -> bool {
        self.vectorize && self.level.is_tuned()
    }
}

/// The result of code generation.
#[derive(Debug)]
#[non_exhaustive]
pub struct Generated {
    /// The bytes of each of [`Options::artifacts`].
    pub artifacts: Vec<Vec<u8>>,
    /// What the context's table must hold.
    pub imports: Vec<Import>,
    /// One for each export or test, in the program's order.
    pub exports: Vec<Export>,
    /// In source order, if [`Options::remarks`] asks for them.
    pub remarks: Vec<Remark>,
    pub setup_time: Duration,
    pub ir_time: Duration,
    pub optimization_time: Duration,
    pub emission_time: Duration,
}

/// A slot of the context's table.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Import {
    /// The runtime's entry point of this name.
    Runtime(String),
    /// The host's function of this name.
    Extern(String),
}

/// A function that can be called from outside.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Export {
    pub symbol: String,
    /// Whether a call can run out of stack: by recursion, through an `extern` function, or by large frames.
    pub needs_stack_limit: bool,
    /// The most bytes of stack that a call takes between two tests of the limit.
    pub frames: u64,
    /// Whether a call can read the context's variant.
    pub reads_variant: bool,
}
