//! Counting instructions on ARMv7. This program builds itself for ARM, and reads QEMU's log of that copy's run.

use std::collections::HashMap;
use std::error::Error;
use std::hint::black_box;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, thread};

use crate::inputs::Mode;
use crate::kernel::{Build, Kernel};

const TRIPLE: &str = "armv7-unknown-linux-gnueabihf";
const VARIANTS: [&str; 2] = ["neon", "baseline"];
const BUILDS: [Build; 2] = [Build::Chuchu, Build::Checked];
const SET_UP: &str = "`ci/setup` installs QEMU, the cross linker and Rust's library for ARMv7";

pub struct Count {
    pub kernel: &'static Kernel,
    /// For one call of chuchu and one of checked Rust: with NEON, and without.
    pub instructions: [[u64; 2]; 2],
}

impl Count {
    /// chuchu's count over checked Rust's: with NEON, and without.
    pub fn ratios(&self) -> [f64; 2] {
        self.instructions.map(|[ours, theirs]| ours as f64 / theirs as f64)
    }
}

/// QEMU's log names the symbol of each block that it runs, so calls of this divide the log.
#[inline(never)]
#[unsafe(no_mangle)]
extern "C" fn chuchu_bench_mark() {
    // A body like no other function's, which could otherwise lend it its name.
    black_box("mark");
}

/// The ARM copy's part: one call of each build between two marks.
pub fn call_between_marks(kernels: &[&Kernel], mode: Mode) {
    for kernel in kernels {
        for build in BUILDS {
            let mut call = (kernel.prepare)(build, mode);
            // A first call may choose the variant, find the stack's limit, or grow the heap.
            call.repeat(1);
            chuchu_bench_mark();
            call.repeat(1);
            chuchu_bench_mark();
        }
    }
}

/// Builds the ARM copy, and gives its path.
pub fn build() -> Result<PathBuf, Box<dyn Error>> {
    let program = env::current_exe()?;
    let target_dir = program.ancestors().nth(2).ok_or("this program is not in Cargo's target folder")?;
    let status = Command::new(env!("CARGO"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args(["build", "--release", "--target", TRIPLE, "--target-dir"])
        .arg(target_dir)
        .args(["--config", &format!("target.{TRIPLE}.linker='arm-linux-gnueabihf-gcc'")])
        .status()?;
    if !status.success() {
        return Err(format!("the build for {TRIPLE} failed; {SET_UP}").into());
    }
    Ok(target_dir.join(TRIPLE).join("release").join(env!("CARGO_PKG_NAME")))
}

/// `filters` are those that chose `kernels`.
pub fn count(program: &Path, filters: &[String], kernels: &[&'static Kernel], mode: Mode) -> io::Result<Vec<Count>> {
    let [neon, plain] = thread::scope(|scope| {
        let runs = VARIANTS.map(|variant| scope.spawn(move || count_in(variant, program, filters, mode)));
        runs.map(|run| run.join().expect("counting does not panic"))
    });
    let (neon, plain) = (neon?, plain?);
    if [neon.len(), plain.len()] != [BUILDS.len() * kernels.len(); 2] {
        return Err(io::Error::other("QEMU's log lacks the marks; is the program stripped?"));
    }
    let pairs = neon.as_chunks().0.iter().zip(plain.as_chunks().0);
    Ok(kernels
        .iter()
        .zip(pairs)
        .map(|(kernel, (&neon, &plain))| Count { kernel, instructions: [neon, plain] })
        .collect())
}

fn count_in(variant: &str, program: &Path, filters: &[String], mode: Mode) -> io::Result<Vec<u64>> {
    let start = |task: &str, options: &[&str], stderr: Stdio| {
        Command::new("qemu-arm-static")
            .args(["-L", "/usr/arm-linux-gnueabihf", "-cpu", "cortex-a9"])
            .args(options)
            .arg(program)
            .args([task, "--inputs", mode.name()])
            .args(filters)
            .env("CHUCHU_VARIANT", variant)
            .stderr(stderr)
            .spawn()
            .map_err(|error| io::Error::other(format!("cannot start qemu-arm-static: {error}; {SET_UP}")))
    };
    let finish = |mut child: std::process::Child| match child.wait()? {
        status if status.success() => Ok(()),
        status => Err(io::Error::other(format!("the run of the variant {variant} ended with {status}"))),
    };
    // Comparing takes far more instructions than the kernels do, so it has a run of its own, with no log.
    finish(start("--compare", &[], Stdio::inherit())?)?;
    let mut traced = start("--marked", &["-d", "nochain,exec,in_asm"], Stdio::piped())?;
    let counts = between_marks(BufReader::new(traced.stderr.take().expect("it is piped")));
    let finished = finish(traced);
    counts.and_then(|counts| finished.map(|()| counts))
}

/// The log lists a block's instructions once, just before its first run, and has a `Trace` line for every run.
fn between_marks(log: impl BufRead) -> io::Result<Vec<u64>> {
    let mut sizes: HashMap<String, u64> = HashMap::new();
    let (mut counts, mut open, mut listed) = (Vec::new(), None, 0);
    for line in log.lines() {
        let line = line?;
        if line.starts_with("0x") {
            listed += 1;
        } else if line.starts_with("Trace ") {
            let block = line.split(' ').nth(2).unwrap_or_default();
            if listed > 0 {
                sizes.insert(block.to_owned(), std::mem::take(&mut listed));
            }
            if line.ends_with(" chuchu_bench_mark") {
                match open.take() {
                    Some(count) => counts.push(count),
                    None => open = Some(0),
                }
            } else if let Some(count) = &mut open {
                *count += sizes.get(block).ok_or_else(|| io::Error::other("this QEMU has no disassembler for ARM"))?;
            }
        }
    }
    Ok(counts)
}

#[test]
fn only_the_blocks_between_two_marks_are_counted() {
    let run = |block, symbol| format!("Trace 0: {block} [00800480/0000000040001000/00000000/00000200] {symbol}\n");
    let (mark, body) = (run("0x7f01", "chuchu_bench_mark"), run("0x7f02", "main"));
    let listing = |size| format!("----------------\nIN: \n{}\n", "0x40001000:  e1a00000  mov r0, r0\n".repeat(size));
    let log = format!("{}{body}{}{mark}{body}{body}{mark}{body}{mark}{body}{mark}", listing(3), listing(1));
    assert_eq!(between_marks(log.as_bytes()).unwrap(), [6, 3]);
}
