//! Runs the tests of a module in the interpreter, and as native code under the runner.

use std::collections::HashMap;
use std::fmt;
use std::fs::{self, File};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use chuchu::diagnostic::{self, Style};
use chuchu::interpret::Settings;
use chuchu::link::{Rust, process, tools};
use chuchu::llvm::{OptLevel, Variant};
use chuchu::source::{MemoryLoader, Sources};
use chuchu::target::{Manifest, Target};
use chuchu::vector::{Plans, Processor, Remark};
use chuchu::{check, interpret, ir, passes};
use chuchu_differential_runner::{END, transcript};

use crate::compile::{self, Library};

/// One run of one of a module's tests.
#[derive(Clone, Debug)]
pub struct Run {
    pub test: usize,
    /// Separated by spaces.
    pub arguments: String,
}

/// A way to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Build {
    O0,
    O1,
    O2,
    O3,
    Size,
    /// At O3, like the three below.
    Armv7,
    /// ARMv7 with NEON in all of its code, as for a Raspberry Pi 4.
    Neon,
    Armv6,
    Aarch64,
    Armv7O0,
    /// With SIMD, under Node.
    Wasm,
    /// The back end that writes Rust, at O3.
    Rust,
    RustO0,
    RustAarch64,
    /// No code at all: the plan interpreter runs the plans of every processor.
    Plans,
}

/// The processors of [`Build::Plans`]. The first is planned as the baseline of the others.
const PROCESSORS: [(&str, Processor); 6] = [
    ("sse2", Processor::SSE2),
    ("avx2", Processor::AVX2),
    ("avx512", Processor::AVX512),
    ("aarch64", Processor::AARCH64),
    ("armv7", Processor::ARM32),
    ("neon", Processor::ARM32_NEON),
];

/// A build, and the vector variant that it runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mode {
    pub build: Build,
    pub variant: &'static str,
}

/// What a build of a module did.
pub struct Executed {
    /// For each variant that this machine can run, the transcript of each run. They also tell of leaks and crashes.
    pub transcripts: Vec<(Mode, Vec<String>)>,
    /// The line of each loop that runs on vectors in the best variant.
    pub vectorised: Vec<usize>,
    /// For each run of [`Build::Plans`], the last line with a loop in which vector code did iterations, or zero.
    pub reached: Vec<usize>,
}

/// A checked program whose starts are its `test` blocks.
pub struct Module {
    text: String,
    sources: Sources,
    program: ir::Program,
}

impl Module {
    /// # Errors
    /// With the compiler's messages, or what it panicked with.
    pub fn new(source: &str) -> Result<Self, String> {
        Self::importing(source, "")
    }

    /// With a module `library` beside it.
    pub(crate) fn importing(source: &str, library: &str) -> Result<Self, String> {
        let path = Path::new("main.chuchu");
        let mut loader = MemoryLoader::default().with(path, source).with("library.chuchu", library);
        unwinding(|| {
            let mut checked = check::check(path, Path::new(""), &mut loader);
            checked.diagnostics.retain(diagnostic::Diagnostic::is_error);
            match checked.program {
                Some(program) => Ok(Self {
                    program: ir::lower(&program, ir::Entry::Tests),
                    sources: checked.sources,
                    text: source.into(),
                }),
                None => Err(diagnostic::render(&checked.diagnostics, &checked.sources, Style::Plain)),
            }
        })
    }

    /// The transcript of a run in the interpreter.
    ///
    /// # Errors
    /// With what the interpreter panicked with.
    pub fn interpret(&self, run: &Run) -> Result<String, String> {
        unwinding(|| {
            Ok(transcript(&run.arguments, |world| interpret::run(&self.program, &self.sources, run.test, world)))
        })
    }

    /// Compiles the module, and makes each run as native code.
    ///
    /// # Errors
    /// If the compiler or the linker fails.
    pub fn execute(&self, build: Build, runs: &[Run]) -> Result<Executed, String> {
        if build == Build::Plans {
            return unwinding(|| Ok(self.run_plans(runs)));
        } else if build == Build::Wasm {
            let (transcripts, remarks) = unwinding(|| crate::webassembly::execute(&self.text, runs))?;
            let transcripts = vec![(Mode { build, variant: "simd128" }, transcripts)];
            return Ok(Executed { transcripts, vectorised: vectorised(&remarks), reached: Vec::new() });
        }
        let (target, folder) = (build.target(), tempfile::tempdir().expect("a temporary folder can be made"));
        let compile = if build.is_rust() { compile::by_rust } else { compile::by_llvm };
        let Library { path: library, imports, remarks } = unwinding(|| {
            let mut program = self.program.clone();
            passes::optimize(&mut program, build.level());
            compile(&program, &self.sources, &target, build.level(), folder.path())
        })?;
        let execute = |mode: Mode| (mode, mode.run(&target, &library, &imports, runs));
        let transcripts = build.modes().into_iter().map(execute).collect();
        Ok(Executed { transcripts, vectorised: vectorised(&remarks), reached: Vec::new() })
    }

    fn run_plans(&self, runs: &[Run]) -> Executed {
        let mut program = self.program.clone();
        passes::optimize(&mut program, OptLevel::O3);
        let (plans, mut reached) =
            (Plans::new(&program, &PROCESSORS.map(|(_, processor)| processor)), vec![0; runs.len()]);
        assert_eq!(plans.faults(), [""; 0]);
        let execute = |(processor, (variant, _))| {
            let one = |(run, reached): (&Run, &mut usize)| {
                transcript(&run.arguments, |world| {
                    let settings = Settings { start: run.test, plans: Some((&plans, processor)), budget: None };
                    let outcome = interpret::run_with(&program, &self.sources, settings, world);
                    let lines = outcome
                        .vectorised
                        .iter()
                        .map(|span| self.sources.line_column(span.file, span.start).0 as usize);
                    *reached = lines.fold(*reached, usize::max);
                    outcome.status.expect("it has no budget")
                })
            };
            (Mode { build: Build::Plans, variant }, runs.iter().zip(&mut reached).map(one).collect())
        };
        let transcripts = PROCESSORS.into_iter().enumerate().map(execute).collect();
        Executed { transcripts, vectorised: vectorised(&plans.remarks(&self.sources)), reached }
    }
}

fn vectorised(remarks: &[Remark]) -> Vec<usize> {
    remarks.iter().filter(|remark| remark.text.starts_with("vectorised")).map(|remark| remark.line as usize).collect()
}

fn unwinding<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("panic: {}", text.unwrap_or_default()))
    })
}

impl Build {
    fn is_rust(self) -> bool {
        matches!(self, Self::Rust | Self::RustO0 | Self::RustAarch64)
    }

    /// Whether the tools to compile and run it are installed.
    pub fn is_available(self) -> bool {
        let target = self.target();
        Rust::find().is_ok_and(|rust| rust.require_target(&target.triple).is_ok())
            && (self == Self::Wasm || tools::linker(&target).is_ok())
            && tools::runner(&target).is_ok()
    }

    fn target(self) -> Target {
        let name = match self {
            Self::O0 | Self::O1 | Self::O2 | Self::O3 | Self::Size | Self::Plans | Self::Rust | Self::RustO0 => "host",
            Self::Armv7 | Self::Neon | Self::Armv7O0 => "armv7-unknown-linux-gnueabihf",
            Self::Wasm => "wasm32-unknown-unknown",
            Self::Armv6 => "arm-unknown-linux-gnueabihf",
            Self::Aarch64 | Self::RustAarch64 => "aarch64-unknown-linux-gnu",
        };
        let mut target = Manifest::built_in().target(name).expect("the target is built in").clone();
        target.features.extend((self == Self::Neon).then(|| "+neon".into()));
        target
    }

    fn level(self) -> OptLevel {
        match self {
            Self::O0 | Self::Armv7O0 | Self::RustO0 => OptLevel::O0,
            Self::Rust | Self::RustAarch64 => OptLevel::O3,
            Self::O1 => OptLevel::O1,
            Self::O2 => OptLevel::O2,
            Self::O3 | Self::Armv7 | Self::Neon | Self::Armv6 | Self::Aarch64 | Self::Wasm | Self::Plans => {
                OptLevel::O3
            }
            Self::Size => OptLevel::Size,
        }
    }

    /// A variant that this processor lacks is left out: asking for it would only run a lesser one again.
    fn modes(self) -> Vec<Mode> {
        let best = chuchu_runtime::variant::choose(0, None);
        let name = |variant: &Variant| match variant {
            Variant::Avx2 if best >= 1 => Some("avx2"),
            Variant::Avx512 if best >= 2 => Some("avx512"),
            Variant::Neon => Some("neon"),
            _ => None,
        };
        let variants = if self.level() == OptLevel::O0 { Vec::new() } else { self.target().variants };
        let names = (self != Self::Neon).then_some("baseline").into_iter().chain(variants.iter().filter_map(name));
        names.map(|variant| Mode { build: self, variant }).collect()
    }
}

impl Mode {
    /// A crash becomes the transcript of its run, and a new process takes the runs after it.
    fn run(self, target: &Target, library: &Path, imports: &[String], runs: &[Run]) -> Vec<String> {
        let mut transcripts = Vec::new();
        while transcripts.len() < runs.len() {
            let list = library.with_file_name("runs");
            let lines = runs[transcripts.len()..].iter().map(|run| format!("{} {}\n", run.test, run.arguments));
            fs::write(&list, lines.collect::<String>()).expect("a temporary file can be written");
            let mut command = self.command(target);
            command.arg(library).args(imports).stdin(File::open(list).expect("it was just written"));
            let ended = command.env("CHUCHU_VARIANT", self.variant).output().expect("the runner starts");
            let [output, errors] = [&ended.stdout, &ended.stderr].map(|bytes| String::from_utf8_lossy(bytes));
            transcripts.extend(output.split_inclusive(END).filter_map(|text| text.strip_suffix(END)).map(String::from));
            if transcripts.len() < runs.len() {
                transcripts.push(format!("the runner {}\n{errors}", process::describe(ended.status)));
            }
        }
        transcripts
    }

    fn command(self, target: &Target) -> Command {
        let emulator = tools::runner(target).unwrap_or_else(|error| panic!("{error}"));
        let processor = |word: String| match (self.build, self.variant) {
            // The manifest's ARMv7 processor has no NEON, so that the baseline cannot use it unseen.
            (_, "neon") => word.replace("neon=off", "neon=on").replace("=baseline", "=neon"),
            // The runner loads Debian's C library, which needs ARMv7.
            (Build::Armv6, _) => word.replace("arm1176", "cortex-a9"),
            _ => word,
        };
        let mut words = emulator.into_iter().map(processor).map(PathBuf::from).chain([runner(target)]);
        let mut command = Command::new(words.next().expect("the runner is among them"));
        let root = tools::library_root(target).unwrap_or_else(|error| panic!("{error}"));
        command.args(words).envs(root.map(|root| ("QEMU_LD_PREFIX", root)));
        command
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?} {}", self.build, self.variant)
    }
}

/// Builds the runner for a target, once in each process. Its folder is not Cargo's own, which a test run keeps locked.
fn runner(target: &Target) -> PathBuf {
    const NAME: &str = "chuchu-differential-runner";
    static BUILT: LazyLock<Mutex<HashMap<String, PathBuf>>> = LazyLock::new(Mutex::default);
    let build = || {
        let folder = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../target/differential"));
        let linker = tools::linker(target).unwrap_or_else(|error| panic!("{error}"));
        let mut command = Command::new(env!("CARGO"));
        command.current_dir(env!("CARGO_MANIFEST_DIR")).args(["build", "--locked", "--release", "--package", NAME]);
        command.args(["--target", &target.triple, "--target-dir"]).arg(folder);
        command.env(format!("CARGO_TARGET_{}_LINKER", target.triple.to_uppercase().replace('-', "_")), linker);
        let built = command.output().expect("Cargo starts");
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        folder.join(&target.triple).join("release").join(NAME)
    };
    let mut built = BUILT.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    built.entry(target.triple.clone()).or_insert_with(build).clone()
}
