//! Runs one test of a harness in every way, within bounds of time and memory, and compares what each way wrote.

use std::cell::RefCell;
use std::fmt;
use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;
use std::process::Command;

use chuchu::interpret::{self, Settings};
use chuchu::link::process::{self, Reach, Scratch};
use chuchu::link::{Error, qemu, tools};
use chuchu::llvm::{self, Linkage};
use chuchu::target::{Architecture, Manifest, Target};
use chuchu::vector::{Plans, Processor};
use chuchu::{BuildOptions, ir, passes};
use chuchu_runtime::platform::Process;

use super::harness::Harness;
use crate::Result;
use crate::kernel::Recorder;

/// The interpreter's steps for a call and for a test. An element that is allocated counts as one.
const CALL_BUDGET: u64 = 4_000_000;
const TEST_BUDGET: u64 = 100_000_000;

/// All that a run wrote, and how it ended.
#[derive(Clone, PartialEq)]
pub struct Transcript {
    pub text: String,
    ending: String,
}

pub enum Verdict {
    Agreed { transcript: Transcript, is_vectorised: bool },
    Differed(Difference),
    TooCostly,
}

pub struct Difference {
    pub mode: String,
    pub expected: Transcript,
    found: Transcript,
}

pub struct Executor<'a> {
    harness: &'a Harness,
    reference: &'a ir::Program,
    optimised: &'a ir::Program,
    plans: &'a Plans<'a>,
    /// For each of the plans' processors, its name and, if it can be run here, the target that runs it.
    variants: Vec<(&'static str, Option<Target>)>,
    executable: PathBuf,
}

/// What is compared with the interpreter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rival {
    /// Each variant's machine code where it can be run, and its plans.
    NativeCode,
    /// The optimised program with each variant's plans, in the interpreter too.
    Plans,
}

impl Harness {
    pub fn with_executor<T>(
        &self,
        options: &BuildOptions,
        rival: Rival,
        work: impl FnOnce(&Executor) -> Result<T>,
    ) -> Result<T> {
        let manifest = Manifest::nearest(self.path.parent().unwrap_or(&self.path))?;
        let asked = manifest.target(&options.target)?;
        let scratch = Scratch::temporary()?;
        let executable = scratch.path().join("harness");
        let (processors, target) = match rival {
            Rival::NativeCode => {
                tools::runner(asked)?;
                let target = chuchu::compile_tests(&self.path, &self.text, &self.chosen, &executable, options)?.target;
                (llvm::processors(&llvm::Options::new(target.machine(), Linkage::Standalone))?, Some(target))
            }
            Rival::Plans => (asked.architecture.usual_processors().to_vec(), None),
        };
        let variant = |it: &Processor| (it.name(), target.as_ref().and_then(|target| running(target, it.name())));
        let variants = processors.iter().map(variant).collect();

        let reference = ir::lower(&self.program, ir::Entry::Tests);
        let mut optimised = reference.clone();
        passes::optimize(&mut optimised, options.level);
        let plan = if options.level.is_tuned() { Plans::new } else { Plans::none };
        work(&Executor {
            harness: self,
            reference: &reference,
            optimised: &optimised,
            plans: &plan(&optimised, &processors),
            variants,
            executable,
        })
    }
}

/// The target as it runs a variant, unless its processor lacks that.
fn running(target: &Target, variant: &str) -> Option<Target> {
    let mut target = target.clone();
    let level = chuchu_runtime::variant::choose(0, None);
    match (variant, target.emulated_cpu().map(qemu::with_neon)) {
        ("neon", Some(cpu)) if target.architecture == Architecture::Arm => target.emulate(&cpu),
        ("avx2", _) if target.is_native() && level < 1 => return None,
        ("avx512", _) if target.is_emulated() || target.is_native() && level < 2 => return None,
        _ => {}
    }
    Some(target)
}

impl Executor<'_> {
    /// Such as "baseline, avx2; avx512 by its plans only".
    pub fn describe(&self) -> String {
        let describe = |(name, target): &(&str, Option<Target>)| {
            format!("{name}{}", if target.is_some() { "" } else { " by its plans only" })
        };
        self.variants.iter().map(describe).collect::<Vec<_>>().join(", ")
    }

    /// A call of an export has `input`, and a test of the user's has none.
    pub fn compare(&self, start: usize, input: Option<&str>) -> Result<Verdict> {
        let budget = if input.is_some() { CALL_BUDGET } else { TEST_BUDGET };
        let (input, settings) = (input.unwrap_or_default(), Settings { start, plans: None, budget: Some(budget) });
        let Some((expected, _)) = self.interpret(self.reference, settings, input) else {
            return Ok(Verdict::TooCostly);
        };
        let mut is_vectorised = false;
        for (processor, (name, target)) in self.variants.iter().enumerate() {
            let native = target.as_ref().map(|target| self.run(target, name, start, input)).transpose()?;
            if [Some(&expected), native.as_ref()].into_iter().flatten().any(Transcript::ran_out) {
                return Ok(Verdict::TooCostly);
            }
            // Once native code is known to have run vectors, there is nothing more to learn from a plan.
            let wants_plan = native.is_none() || !is_vectorised;
            let settings = Settings { start, plans: Some((self.plans, processor)), budget: Some(4 * budget) };
            let planned = wants_plan.then(|| self.interpret(self.optimised, settings, input)).flatten();
            is_vectorised |= planned.as_ref().is_some_and(|(_, is_vectorised)| *is_vectorised);
            let runs = native
                .map(|it| (name.to_string(), it))
                .into_iter()
                .chain(planned.map(|(it, _)| (format!("the plan for {name}"), it)));
            if let Some((mode, found)) = runs.into_iter().find(|(_, found)| *found != expected) {
                return Ok(Verdict::Differed(Difference { mode, expected, found }));
            }
        }
        Ok(Verdict::Agreed { transcript: expected, is_vectorised })
    }

    /// Also says whether a loop of the user's ran on vectors.
    fn interpret(&self, program: &ir::Program, settings: Settings, input: &str) -> Option<(Transcript, bool)> {
        let (written, sources) = (RefCell::default(), &self.harness.sources);
        let recorder = Recorder::new(input.as_bytes(), &written);
        let outcome = interpret::run_with(program, sources, settings, &Process::new(recorder));
        let is_added = |span: &chuchu::source::Span| {
            sources.location(span.file) == Some(&self.harness.path) && span.range().start >= self.harness.own_length
        };
        let text = String::from_utf8_lossy(&written.borrow()).into_owned();
        Some((
            Transcript { text, ending: format!("exited with {}", outcome.status?) },
            !outcome.vectorised.iter().all(is_added),
        ))
    }

    fn run(&self, target: &Target, variant: &str, start: usize, input: &str) -> Result<Transcript> {
        let [given, written] = ["input", "output"].map(|name| self.executable.with_file_name(name));
        let files = || {
            fs::write(&given, input)?;
            let output = File::create(&written)?;
            Ok((File::open(&given)?, output.try_clone()?, output))
        };
        let (stdin, stdout, stderr) = files().map_err(Error::io("write", &given))?;
        let mut command = tools::start(target, &self.executable)?;
        command
            .env("CHUCHU_TEST", start.to_string())
            .env("CHUCHU_VARIANT", variant)
            .stdin(stdin)
            .stdout(stdout)
            .stderr(stderr);
        limit(&mut command, target);
        let status = process::supervise(&mut command, Reach::Child, |mut child| child.wait())?;
        let ending = status.code().map_or_else(|| process::describe(status), |code| format!("exited with {code}"));
        let mut bytes = Vec::new();
        File::open(&written)
            .and_then(|file| file.take(1 << 28).read_to_end(&mut bytes))
            .map_err(Error::io("read", &written))?;
        Ok(Transcript { text: String::from_utf8_lossy(&bytes).into_owned(), ending })
    }
}

/// Native code does no more than the interpreter did, so it meets these limits only if it is wrong.
#[cfg(unix)]
fn limit(command: &mut Command, target: &Target) {
    use std::os::unix::process::CommandExt;

    const SECONDS: libc::rlim_t = 20;
    const BYTES: libc::rlim_t = 1 << 31;
    // An emulator reserves its guest's whole address space.
    let memory = if target.runner.is_empty() { BYTES } else { libc::RLIM_INFINITY };
    let limit = move || {
        for (resource, most) in [
            (libc::RLIMIT_CPU, SECONDS),
            (libc::RLIMIT_FSIZE, BYTES),
            (libc::RLIMIT_DATA, memory),
            (libc::RLIMIT_CORE, 0),
        ] {
            // SAFETY: the address is of an `rlimit`. If a limit is lower already, it stays.
            unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most }) };
        }
        Ok(())
    };
    // SAFETY: it makes only system calls.
    unsafe { command.pre_exec(limit) };
}

#[cfg(not(unix))]
fn limit(_: &mut Command, _: &Target) {}

impl Transcript {
    pub fn succeeded(&self) -> bool {
        self.ending == "exited with 0"
    }

    /// Where the stack or memory ends is allowed to differ.
    fn ran_out(&self) -> bool {
        let says = |kind| self.text.lines().last().is_some_and(|line| line.contains(&format!("runtime: {kind} at ")));
        !self.succeeded() && ["stack overflow", "out of memory"].into_iter().any(says)
    }
}

impl fmt::Display for Transcript {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.text)
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let same = self.expected.text.chars().zip(self.found.text.chars()).take_while(|(a, b)| a == b).count();
        let width = self.mode.len().max("the interpreter".len());
        for (name, Transcript { text, ending }) in [("the interpreter", &self.expected), (&self.mode, &self.found)] {
            let excerpt: String =
                text.chars().skip(same.saturating_sub(30)).take(100).filter(|&it| it != '\u{1}').collect();
            writeln!(out, "{name:width$} wrote {}{excerpt:?} and {ending}", if same > 30 { "..." } else { "" })?;
        }
        Ok(())
    }
}
