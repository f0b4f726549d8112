//! The `cheeku` command: one source file to one executable for this machine.

use std::path::PathBuf;
use std::process::ExitCode;

use chuchu::diagnostic::Style;
use chuchu::llvm::OptLevel;
use chuchu::{BuildOptions, Emit, Output};
use clap::Parser;

/// Compiles a chuchu program for this machine
#[derive(Debug, Parser)]
#[command(
    name = "cheeku",
    version,
    args_override_self = true,
    after_help = "Example:\n  cheeku hello.chuchu -O3 -o hello"
)]
struct Cli {
    #[arg(value_name = "FILE.chuchu")]
    file: PathBuf,
    /// Where to write the executable [default: main]
    #[arg(short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// The optimisation level, from 0 to 3 [default: 2]
    #[arg(short = 'O', value_parser = clap::value_parser!(u8).range(0..=3))]
    level: Option<u8>,
    /// Write debug information
    #[arg(short = 'g')]
    debug_information: bool,
    /// As -g, with -O0 unless a level is given
    #[arg(long)]
    debug: bool,
    /// With `native`, the program may not run on other machines
    #[arg(long, value_parser = ["generic", "native"], default_value = "generic")]
    cpu: String,
    /// Write the LLVM IR too
    #[arg(long, value_name = "PATH")]
    emit_ir: Option<PathBuf>,
    /// Write the assembly too
    #[arg(long, value_name = "PATH")]
    emit_assembly: Option<PathBuf>,
    /// Keep every loop scalar
    #[arg(long)]
    no_vectorize: bool,
    /// Write each stage's seconds to stderr, as one line of JSON
    #[arg(long)]
    time_compilation: bool,
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(u8::from(error.use_stderr()));
        }
    };
    chuchu::link::process::handle_signals();

    let mut options = BuildOptions::default();
    let level = cli.level.unwrap_or(if cli.debug { 0 } else { 2 });
    options.level = [OptLevel::O0, OptLevel::O1, OptLevel::O2, OptLevel::O3][usize::from(level)];
    options.debug = cli.debug || cli.debug_information;
    options.native_cpu = cli.cpu == "native";
    options.vectorize = !cli.no_vectorize;
    options.also.extend(cli.emit_ir.map(|path| Output::new(Emit::LlvmIr, path)));
    options.also.extend(cli.emit_assembly.map(|path| Output::new(Emit::Assembly, path)));

    options.output_is_implied = cli.output.is_none();

    match chuchu::compile_file_with_options(&cli.file, cli.output.unwrap_or("main".into()), &options) {
        // Success is silent, so warnings are left to `chuchu-toolchain check`.
        Ok(built) => {
            if cli.time_compilation {
                let times = built.times.named().map(|(stage, time)| format!("\"{stage}_s\":{:.9}", time.as_secs_f64()));
                anstream::eprintln!("{{{}}}", times.join(","));
            }
            ExitCode::SUCCESS
        }
        Err(report) => {
            anstream::eprint!("{}", report.render(Style::Colored));
            ExitCode::FAILURE
        }
    }
}
