//! Counting instructions on ARM. This program builds itself for each target, and reads QEMU's log of that copy's run.

use std::collections::HashMap;
use std::error::Error;
use std::hint::black_box;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, thread};

use crate::inputs::Mode;
use crate::kernel::{Build, Kernel};

pub struct Target {
    triple: &'static str,
    /// Debian's name for it, which starts the linker's name and ends the path of its libraries.
    debian: &'static str,
    qemu: &'static str,
    cpu: &'static str,
    /// The heading of each of its columns, and the `CHUCHU_VARIANT` for it.
    variants: &'static [(&'static str, &'static str)],
}

const TARGETS: [Target; 2] = [
    Target {
        triple: "armv7-unknown-linux-gnueabihf",
        debian: "arm-linux-gnueabihf",
        qemu: "qemu-arm-static",
        cpu: "cortex-a9",
        variants: &[("ARMv7 with NEON", "neon"), ("ARMv7 without", "baseline")],
    },
    Target {
        triple: "aarch64-unknown-linux-gnu",
        debian: "aarch64-linux-gnu",
        qemu: "qemu-aarch64-static",
        cpu: "cortex-a76",
        variants: &[("AArch64", "")],
    },
];

const BUILDS: [Build; 2] = [Build::Chuchu, Build::Checked];
const SET_UP: &str = "`ci/setup` installs QEMU, the cross linkers and Rust's libraries for ARM";

/// This program, built for a target.
pub struct Program {
    target: &'static Target,
    path: PathBuf,
}

/// The counts of one variant on one target.
pub struct Counts {
    pub heading: &'static str,
    /// For each kernel, chuchu's instructions over checked Rust's.
    pub ratios: Vec<f64>,
}

/// QEMU's log names the symbol of each block that it runs, so calls of this divide the log.
#[inline(never)]
#[unsafe(no_mangle)]
extern "C" fn chuchu_bench_mark() {
    // A body like no other function's, which could otherwise lend it its name.
    black_box("mark");
}

/// The ARM copy's part: one pass of each build between two marks.
pub fn call_between_marks(kernels: &[&Kernel], mode: Mode) {
    for kernel in kernels {
        for build in BUILDS {
            let mut call = (kernel.linked)(build, mode).expect("every kernel has these builds");
            // A first call may choose the variant, find the stack's limit, or grow the heap.
            call.repeat(1);
            chuchu_bench_mark();
            call.repeat(1);
            chuchu_bench_mark();
        }
    }
}

pub fn build() -> Result<Vec<Program>, Box<dyn Error>> {
    let program = env::current_exe()?;
    let target_dir = program.ancestors().nth(2).ok_or("this program is not in Cargo's target folder")?;
    let mut programs = Vec::new();
    for target @ Target { triple, debian, .. } in &TARGETS {
        let status = Command::new(env!("CARGO"))
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .args(["build", "--release", "--target", triple, "--target-dir"])
            .arg(target_dir)
            .args(["--config", &format!("target.{triple}.linker='{debian}-gcc'")])
            .status()?;
        if !status.success() {
            return Err(format!("the build for {triple} failed; {SET_UP}").into());
        }
        programs.push(Program { target, path: target_dir.join(triple).join("release").join(env!("CARGO_PKG_NAME")) });
    }
    Ok(programs)
}

/// `filters` are those that chose `kernels`.
pub fn count(programs: &[Program], filters: &[String], kernels: &[&Kernel], mode: Mode) -> io::Result<Vec<Counts>> {
    let column = |program, heading, variant| {
        let counts = count_in(variant, program, filters, mode)?;
        if counts.len() != BUILDS.len() * kernels.len() {
            return Err(io::Error::other("QEMU's log lacks the marks; is the program stripped?"));
        }
        let ratios = counts.as_chunks().0.iter().map(|&[ours, theirs]| ours as f64 / theirs as f64).collect();
        Ok(Counts { heading, ratios })
    };
    thread::scope(|scope| {
        let mut runs = Vec::new();
        for program in programs {
            for &(heading, variant) in program.target.variants {
                runs.push(scope.spawn(move || column(program, heading, variant)));
            }
        }
        runs.into_iter().map(|run| run.join().expect("counting does not panic")).collect()
    })
}

fn count_in(variant: &str, program: &Program, filters: &[String], mode: Mode) -> io::Result<Vec<u64>> {
    let Target { triple, debian, qemu, cpu, .. } = program.target;
    let start = |task: &str, options: &[&str], stderr: Stdio| {
        Command::new(qemu)
            .args(["-L", &format!("/usr/{debian}"), "-cpu", cpu])
            .args(options)
            .arg(&program.path)
            .args([task, "--no-peers", "--inputs", mode.name()])
            .args(filters)
            .env("CHUCHU_VARIANT", variant)
            .stderr(stderr)
            .spawn()
            .map_err(|error| io::Error::other(format!("cannot start {qemu}: {error}; {SET_UP}")))
    };
    let finish = |mut child: std::process::Child| match child.wait()? {
        status if status.success() => Ok(()),
        status => Err(io::Error::other(format!("the run on {triple} ended with {status}"))),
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
