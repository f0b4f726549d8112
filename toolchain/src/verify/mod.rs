//! `verify`: a file's tests, and its exports on generated arguments, in the interpreter and in every variant.

mod arguments;
mod execute;
mod harness;
mod shrink;

use std::path::PathBuf;

use chuchu::interface::Function;
use chuchu::link::{Error, process};
use clap::Args;

use self::arguments::{Argument, Generator};
use self::execute::{Difference, Executor, Rival, Verdict};
use self::harness::{Harness, Subject};
use crate::program::Code;
use crate::terminal::{self, print};
use crate::test::verdict;
use crate::{Result, exit_code};

#[derive(Debug, Args)]
pub struct Arguments {
    /// A module, or an entry file
    file: PathBuf,
    /// How many calls to make of each export
    #[arg(long, default_value_t = 100, value_name = "N")]
    calls: u64,
    /// Another seed gives other arguments
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Run each variant by its plans, with no LLVM and no linker [default where LLVM is not built in]
    #[arg(long)]
    interpret: bool,
    #[command(flatten)]
    code: Code,
}

/// What the runs of one test or export came to.
#[derive(Default)]
struct Tally {
    compared: u64,
    vectorised: u64,
    failed: u64,
    too_costly: u64,
}

pub fn run(arguments: &Arguments) -> Result {
    let verified = chuchu::limits::on_large_stack(|| verify(arguments));
    verified.map_err(|error| Error::new(format!("cannot start a thread: {error}")))?
}

fn verify(arguments: &Arguments) -> Result {
    let harness = Harness::around(&arguments.file)?;
    let rival = if arguments.interpret || !chuchu::llvm::IS_BUILT_IN { Rival::Plans } else { Rival::NativeCode };
    harness.with_executor(&arguments.code.options(), rival, |executor| {
        terminal::status("Verifying", format_args!("{} ({})", arguments.file.display(), executor.describe()));
        let (mut passed, mut all) = (true, Tally::default());
        for subject in &harness.subjects {
            print(&format!("{} {} ... ", if subject.export.is_some() { "export" } else { "test" }, subject.name))?;
            let mut tally = Tally::default();
            let outcome = match (&subject.start, &subject.export) {
                (Err(reason), _) => Ok(format!("skipped: {reason}")),
                (Ok(start), None) => test(executor, *start, &mut tally)?,
                (Ok(start), Some(function)) => {
                    export(executor, (subject, *start, function), &harness, arguments, &mut tally)?
                }
            };
            if process::interrupted() {
                return Ok(exit_code(false));
            }
            passed &= outcome.is_ok();
            print(
                &outcome.map_or_else(|report| format!("{}\n\n{report}\n", verdict(false)), |summary| summary + "\n"),
            )?;
            (all.compared, all.vectorised) = (all.compared + tally.compared, all.vectorised + tally.vectorised);
        }
        let Tally { compared, vectorised, .. } = all;
        if compared == 0 {
            let error = Error::new(format!("nothing in {} could be compared", arguments.file.display()));
            return Err(error.help("add a `test` block that calls its functions on arguments of your choice").into());
        }
        print(&format!(
            "\nverify result: {}. {compared} runs compared; {vectorised} reached vector code\n",
            verdict(passed)
        ))?;
        Ok(exit_code(passed))
    })
}

/// A line that sums a subject up, or the report of what is wrong with it.
type Outcome = Result<std::result::Result<String, String>>;

impl Tally {
    fn add(&mut self, verdict: &Verdict) {
        if let Verdict::Agreed { transcript, is_vectorised } = verdict {
            self.vectorised += u64::from(*is_vectorised);
            self.failed += u64::from(!transcript.succeeded());
        }
        *if matches!(verdict, Verdict::TooCostly) { &mut self.too_costly } else { &mut self.compared } += 1;
    }
}

fn test(executor: &Executor, start: usize, tally: &mut Tally) -> Outcome {
    let found = executor.compare(start, None)?;
    tally.add(&found);
    Ok(match found {
        Verdict::Agreed { transcript, .. } if !transcript.succeeded() => {
            Err(format!("It fails everywhere alike:\n{transcript}"))
        }
        Verdict::Agreed { is_vectorised: true, .. } => Ok(format!("{}, and reached vector code", verdict(true))),
        Verdict::Agreed { .. } => Ok(verdict(true)),
        Verdict::TooCostly => Ok("skipped: it takes too much time or memory to interpret".into()),
        Verdict::Differed(difference) => Err(difference.to_string()),
    })
}

fn export(
    executor: &Executor,
    (subject, start, function): (&Subject, usize, &Function),
    harness: &Harness,
    arguments: &Arguments,
    tally: &mut Tally,
) -> Outcome {
    let compare = |values: &[Argument]| executor.compare(start, Some(&arguments::encode(values)));
    for call in (0..arguments.calls).take_while(|_| !process::interrupted()) {
        let generated = Generator::new(arguments.seed, call, &harness.interface).arguments(function);
        let found = generated.as_deref().map_or(Ok(Verdict::TooCostly), compare)?;
        tally.add(&found);
        if let (Verdict::Differed(first), Some(values)) = (found, generated) {
            let differs = |values: &[Argument]| match compare(values) {
                Ok(Verdict::Differed(difference)) if !process::interrupted() => Some(difference),
                _ => None,
            };
            let (values, difference): (_, Difference) = shrink::run(values, first, differs);
            return Ok(Err(format!("{difference}\n{}", harness.test_block(subject, function, &values, &difference))));
        }
    }
    let Tally { compared, vectorised, failed, too_costly } = *tally;
    let left_out =
        if too_costly > 0 { format!("; {too_costly} more took too much time or memory") } else { String::new() };
    let word = if compared == 0 { "skipped".into() } else { verdict(true) };
    Ok(Ok(format!(
        "{word}: {compared} calls, of which {vectorised} reached vector code and {failed} ended in a failure{left_out}"
    )))
}
