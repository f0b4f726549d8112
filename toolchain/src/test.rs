//! `test`: each `test` block in a process of its own or in the interpreter, reported as `cargo test` does.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::Instant;

use chuchu::InterpretedTests;
use chuchu::link::process::{self, Reach};
use chuchu::link::tools;
use chuchu_runtime::platform::Process;
use clap::Args;

use crate::kernel::{Recorder, System};
use crate::program::{Code, Temporary};
use crate::terminal::{self, Tone, paint, print};
use crate::{Result, exit_code};

#[derive(Debug, Args)]
pub struct Arguments {
    /// Entry files or modules. The tests of what they import run too
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Run only the tests whose titles hold this text
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    filter: String,
    /// Show the output of passing tests too
    #[arg(long, alias = "no-capture")]
    nocapture: bool,
    /// Run them in the reference interpreter, which needs no LLVM and no linker
    #[arg(long, conflicts_with = "target")]
    interpret: bool,
    #[command(flatten)]
    code: Code,
}

pub fn run(arguments: &Arguments) -> Result {
    let mut passed = true;
    for file in &arguments.files {
        let run_file = if arguments.interpret { interpret_file } else { run_file };
        passed &= run_file(file, arguments).unwrap_or_else(|report| {
            terminal::report(&report);
            false
        });
    }
    Ok(exit_code(passed))
}

fn run_file(file: &Path, arguments: &Arguments) -> Result<bool> {
    let mut options = arguments.code.options();
    options.tests = true;
    let program = Temporary::build(file, &options)?;
    let built = &program.built;
    terminal::report(&built.warnings);
    terminal::status("Running", format_args!("{} ({})", file.display(), built.target.name));

    let mut command = tools::start(&built.target, &program.path)?;
    let capture = || if arguments.nocapture { Stdio::inherit() } else { Stdio::piped() };
    run_each(&built.tests, arguments, |index| {
        command.env("CHUCHU_TEST", index.to_string()).stdout(capture()).stderr(capture());
        let output = process::supervise(&mut command, Reach::Group, Child::wait_with_output)?;
        let (status, written) = (output.status, [output.stdout, output.stderr].concat());
        Ok(Ended { code: status.code(), description: process::describe(status), written })
    })
}

fn interpret_file(file: &Path, arguments: &Arguments) -> Result<bool> {
    InterpretedTests::with(file, |tests| {
        terminal::report(tests.warnings);
        terminal::status("Running", format_args!("{} (interpreted)", file.display()));
        run_each(&tests.titles, arguments, |index| {
            let written = RefCell::default();
            let code = match arguments.nocapture {
                true => tests.run(index, &Process::new(System::new(&[]))),
                false => tests.run(index, &Process::new(Recorder::new(&[], &written))),
            };
            Ok(Ended {
                code: Some(code),
                description: format!("failed with exit status {code}"),
                written: written.take(),
            })
        })
    })
}

/// How a test ended, and the output that was captured.
struct Ended {
    code: Option<i32>,
    description: String,
    written: Vec<u8>,
}

/// Has `run` run each chosen test by its index, and says whether all passed.
fn run_each(titles: &[String], arguments: &Arguments, mut run: impl FnMut(usize) -> Result<Ended>) -> Result<bool> {
    let start = Instant::now();
    let chosen: Vec<_> = titles.iter().enumerate().filter(|(_, title)| title.contains(&arguments.filter)).collect();
    print(&format!("\nrunning {} test{}\n", chosen.len(), if chosen.len() == 1 { "" } else { "s" }))?;
    let mut failures = Vec::new();
    for &(index, title) in &chosen {
        // Before it runs, so that a test that hangs is named.
        print(&format!("test {title} ... "))?;
        let Ended { code, description, written } = run(index)?;
        if process::interrupted() {
            return Ok(false);
        }
        print(&format!("{}\n", verdict(code == Some(0))))?;
        if code != Some(0) {
            let mut text = String::from_utf8_lossy(&written).into_owned();
            if text.is_empty() || code != Some(1) {
                text += &format!("the test {description}\n");
            }
            failures.push((title, text));
        }
    }

    if !failures.is_empty() {
        let outputs: String =
            failures.iter().map(|(title, text)| format!("---- {title} stdout ----\n{text}\n")).collect();
        let titles: String = failures.iter().map(|(title, _)| format!("    {title}\n")).collect();
        print(&format!("\nfailures:\n\n{outputs}failures:\n{titles}"))?;
    }
    print(&format!(
        "\ntest result: {}. {} passed; {} failed; 0 ignored; 0 measured; {} filtered out; finished in {:.2}s\n\n",
        verdict(failures.is_empty()),
        chosen.len() - failures.len(),
        failures.len(),
        titles.len() - chosen.len(),
        start.elapsed().as_secs_f64(),
    ))?;
    Ok(failures.is_empty())
}

pub fn verdict(passed: bool) -> String {
    if passed { paint(Tone::Good, "ok") } else { paint(Tone::Bad, "FAILED") }
}
