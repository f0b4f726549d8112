//! The command that tries a range of seeds, and saves each fault that it finds.

use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, io};

use chuchu_differential::{
    Build, Family, INPUT_COUNT, Program, Tally, compare_bindings, enumerate, enumerate_terms, generate, hunt, shrink,
    source,
};
use clap::Parser;

/// Generates chuchu programs, and checks that native code agrees with the interpreter.
#[derive(Parser)]
struct Arguments {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// How many programs to try
    #[arg(long, default_value_t = 1000)]
    count: usize,
    /// Try only this family [default: `loop` and `free-form`]
    #[arg(long)]
    family: Option<Family>,
    /// What to compare with the interpreter
    #[arg(long, value_delimiter = ',', num_args = 0.., default_value = "o0,o3,armv7")]
    builds: Vec<Build>,
    /// How many inputs each program is run on
    #[arg(long, default_value_t = INPUT_COUNT)]
    inputs: usize,
    /// How many programs share a module
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u16).range(1..))]
    batch: u16,
    /// How many findings to shrink; later ones are saved as they are
    #[arg(long, default_value_t = 10)]
    shrink: usize,
    /// The folder for each finding's program, as SEED.chuchu
    #[arg(long, default_value = "target/differential/findings")]
    findings: PathBuf,
    /// Call generated exports through the real bindings instead, and refuse each allocation in turn
    #[arg(long)]
    bindings: bool,
    /// Print the first seed's program, and run nothing
    #[arg(long)]
    print: bool,
}

impl Arguments {
    fn program(&self, seed: u64) -> Program {
        match self.family {
            Some(Family::Enumerated) => enumerate(seed),
            Some(Family::Idioms) => chuchu_differential::idiom(seed),
            Some(Family::Terms) => enumerate_terms(seed),
            Some(Family::Loop | Family::FreeForm) | None => generate(seed),
        }
    }
}

fn main() -> io::Result<ExitCode> {
    let arguments = Arguments::parse();
    if arguments.print {
        print!("{}", source(&arguments.program(arguments.from)));
        return Ok(ExitCode::SUCCESS);
    }
    if arguments.bindings {
        let seeds = arguments.from..arguments.from.saturating_add(arguments.count as u64);
        let calls = chuchu::limits::on_large_stack(|| compare_bindings(seeds))?;
        println!("{}", calls.as_ref().map_or_else(Clone::clone, |calls| format!("{calls} calls\n0 faults")));
        return Ok(ExitCode::from(u8::from(calls.is_err())));
    }
    let faults = chuchu::limits::on_large_stack(|| search(&arguments))??;
    Ok(ExitCode::from(u8::from(faults != 0)))
}

fn search(arguments: &Arguments) -> io::Result<usize> {
    let (mut tally, mut faults) = (Tally::default(), 0);
    let is_wanted = |program: &Program| arguments.family.is_none_or(|family| family == program.family);
    let mut programs =
        (arguments.from..=u64::MAX).map(|seed| arguments.program(seed)).filter(is_wanted).take(arguments.count);
    while let batch = Vec::from_iter(programs.by_ref().take(arguments.batch.into()))
        && let Some(first) = batch.first()
    {
        // A crash inside LLVM ends this process, and leaves only this line to say where.
        eprintln!("from seed {}", first.seed);
        for finding in hunt(&batch, &arguments.builds, arguments.inputs, &mut tally) {
            let finding = if faults < arguments.shrink { shrink(finding) } else { finding };
            let path = arguments.findings.join(format!("{}.chuchu", finding.program.seed));
            fs::create_dir_all(&arguments.findings)?;
            fs::write(&path, source(&finding.program))?;
            println!("{finding}  saved as {}", path.display());
            faults += 1;
        }
    }
    println!("{tally}{faults} faults");
    Ok(faults)
}
