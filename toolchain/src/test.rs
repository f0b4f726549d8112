//! `test`: each `test` block in a process of its own, reported as `cargo test` does.

use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::Instant;

use chuchu::link::process::{self, Reach};
use chuchu::link::tools;
use clap::Args;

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
    #[command(flatten)]
    code: Code,
}

pub fn run(arguments: &Arguments) -> Result {
    let mut passed = true;
    for file in &arguments.files {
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

    let start = Instant::now();
    let chosen: Vec<_> =
        built.tests.iter().enumerate().filter(|(_, title)| title.contains(&arguments.filter)).collect();
    print(&format!("\nrunning {} test{}\n", chosen.len(), if chosen.len() == 1 { "" } else { "s" }))?;
    let mut command = tools::start(&built.target, &program.path)?;
    let capture = || if arguments.nocapture { Stdio::inherit() } else { Stdio::piped() };
    let mut failures = Vec::new();
    for &(index, title) in &chosen {
        // Before it runs, so that a test that hangs is named.
        print(&format!("test {title} ... "))?;
        command.env("CHUCHU_TEST", index.to_string()).stdout(capture()).stderr(capture());
        let output = process::supervise(&mut command, Reach::Group, Child::wait_with_output)?;
        if process::interrupted() {
            return Ok(false);
        }
        print(&format!("{}\n", verdict(output.status.success())))?;
        if !output.status.success() {
            let mut text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            if text.is_empty() || output.status.code() != Some(1) {
                text += &format!("the test {}\n", process::describe(output.status));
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
        built.tests.len() - chosen.len(),
        start.elapsed().as_secs_f64(),
    ))?;
    Ok(failures.is_empty())
}

pub fn verdict(passed: bool) -> String {
    if passed { paint(Tone::Good, "ok") } else { paint(Tone::Bad, "FAILED") }
}
