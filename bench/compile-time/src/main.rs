//! Times the compiler beside rustc on three modules of bench/kernels, and on ten times the source.
//!
//! Each build is a process of its own, so that loading LLVM counts and the peak of memory is that build's alone.

mod sources;

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use chuchu::ir::{self, Entry};
use chuchu::llvm::{self, Linkage};
use chuchu::source::DiskLoader;
use chuchu::target::Manifest;
use chuchu::{check, passes};
use wait4::Wait4;

const ROUNDS: usize = 3;

/// The least that a build took.
#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    megabytes: f64,
}

fn main() -> Result<(), Box<dyn Error>> {
    match env::args_os().nth(1) {
        Some(file) => compile(file.as_ref()),
        None => compare(),
    }
}

/// Makes an object of a file's exports, as `chuchu-build` does at level 2.
fn compile(file: &Path) -> Result<(), Box<dyn Error>> {
    let checked = check::check(file, "".as_ref(), &mut DiskLoader::default());
    let program = checked.program.ok_or_else(|| format!("{:?}", checked.diagnostics))?;
    let machine = Manifest::built_in().target("host")?.machine();
    let options = llvm::Options::new(machine, Linkage::Hosted("bench_".into()));
    llvm::library::load()?;
    let mut lowered = ir::lower(&program, Entry::Exports);
    passes::optimize(&mut lowered, options.level);
    let generated = llvm::generate_program(&lowered, &checked.sources, &options)?;
    Ok(fs::write(file.with_extension("o"), &generated.artifacts[0])?)
}

fn compare() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let chuchu = |name: &str, source: String| -> Result<Command, Box<dyn Error>> {
        let file = folder.path().join(name).with_extension("chuchu");
        fs::write(&file, source)?;
        let mut command = Command::new(env::current_exe()?);
        command.arg(file);
        Ok(command)
    };
    // Beside Cargo is the real rustc, and not rustup's slower stand-in.
    let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"));
    let twins = folder.path().join("twins.rs");
    fs::write(&twins, sources::twins())?;
    rustc.arg(twins);
    rustc.args(["--crate-name=kernels", "--crate-type=lib", "--edition=2024", "--emit=obj", "--out-dir"]);
    rustc.arg(folder.path()).args(["-Copt-level=2", "-Coverflow-checks=on", "-Ccodegen-units=1"]);

    let [theirs, ours, ours_by_ten, short, long] = measure([
        rustc,
        chuchu("kernels", sources::kernels(1))?,
        chuchu("many", sources::kernels(10))?,
        chuchu("short", sources::long_function(10))?,
        chuchu("long", sources::long_function(100))?,
    ])?;
    println!("| Build                      | CPU, s | memory, MB | time ratio | memory ratio | Ratio to  |");
    println!("|----------------------------|-------:|-----------:|-----------:|-------------:|-----------|");
    print_row("rustc, the kernels", theirs, None);
    print_row("chuchu, the kernels", ours, Some((theirs, "rustc")));
    print_row("ten copies of the kernels", ours_by_ten, Some((ours, "one copy")));
    print_row("one function of 10 loops", short, None);
    print_row("one function of 100 loops", long, Some((short, "10 loops")));
    Ok(())
}

fn measure<const N: usize>(mut commands: [Command; N]) -> Result<[Cost; N], Box<dyn Error>> {
    let mut costs = [Cost { seconds: f64::INFINITY, megabytes: f64::INFINITY }; N];
    for _ in 0..ROUNDS {
        for (command, least) in commands.iter_mut().zip(&mut costs) {
            let used = command.spawn().map_err(|error| format!("cannot start {command:?}: {error}"))?.wait4()?;
            if !used.status.success() {
                return Err(format!("{command:?} ended with {}", used.status).into());
            }
            least.seconds = least.seconds.min((used.rusage.utime + used.rusage.stime).as_secs_f64());
            least.megabytes = least.megabytes.min(used.rusage.maxrss as f64 / 1e6);
        }
    }
    Ok(costs)
}

fn print_row(name: &str, cost: Cost, against: Option<(Cost, &str)>) {
    let ratio = |of: fn(Cost) -> f64| against.map_or(String::new(), |(peer, _)| format!("{:.2}", of(cost) / of(peer)));
    let (time, memory) = (ratio(|cost| cost.seconds), ratio(|cost| cost.megabytes));
    let peer = against.map_or("", |against| against.1);
    println!(
        "| {name:<26} | {:>6.2} | {:>10.0} | {time:>10} | {memory:>12} | {peer:<9} |",
        cost.seconds, cost.megabytes
    );
}
