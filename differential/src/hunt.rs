//! Runs a batch of generated programs in every mode, and compares each with the interpreter.

use std::collections::BTreeMap;
use std::fmt;

use crate::execute::{Build, Mode, Module, Run};
use crate::generate::{HEADER, INPUTS};
use crate::program::{Family, Program, Spelling};

/// How many inputs a program is usually run on. Compiling costs far more than running.
pub const INPUT_COUNT: usize = 12;

/// A program that has two meanings, or that the compiler cannot take.
#[derive(Clone, Debug)]
pub struct Finding {
    pub program: Program,
    pub(crate) stage: Stage,
    pub(crate) round: usize,
    pub(crate) expected: String,
    pub(crate) found: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Interpreting,
    FlatSpelling,
    Importing,
    Compiling(Build),
    Running(Mode),
}

/// How much has been compared.
#[derive(Debug, Default)]
pub struct Tally {
    pub programs: usize,
    /// How many of their loops and array expressions ran on vectors, summed over the builds.
    pub vectorised: usize,
    /// How many runs the plan interpreter made, and in how many of them vector code did iterations.
    pub planned_runs: usize,
    pub vector_runs: usize,
    /// How many programs ran in each mode.
    pub modes: BTreeMap<Mode, usize>,
    /// How many of the interpreter's runs ended in each way.
    pub endings: BTreeMap<String, usize>,
}

/// A program as a file of its own, whose one test takes the number of a round as its argument.
pub fn source(program: &Program) -> String {
    join(std::slice::from_ref(program), Spelling::Nested)
}

/// Gives at most one finding for each program. Call it on a large stack.
pub fn hunt(programs: &[Program], builds: &[Build], inputs: usize, tally: &mut Tally) -> Vec<Finding> {
    // With few inputs, each batch gets other kinds.
    let first = programs[0].seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
    let rounds: Vec<_> = (first as usize..).take(inputs).map(|round| round % INPUT_COUNT.max(inputs)).collect();
    let respelt = [Stage::FlatSpelling, Stage::Importing]
        .into_iter()
        .filter(|_| matches!(programs[0].family, Family::Loop | Family::FreeForm));
    let stages: Vec<_> = respelt.chain(builds.iter().copied().map(Stage::Compiling)).collect();
    match compare(programs, &rounds, &stages, tally) {
        Ok(findings) => findings,
        // What stops a whole module is narrowed down to the program that causes it, if one does.
        Err(finding) if programs.len() > 1 => {
            let (first, second) = programs.split_at(programs.len() / 2);
            let findings = [first, second].map(|half| hunt(half, builds, inputs, tally)).concat();
            if findings.is_empty() { vec![*finding] } else { findings }
        }
        Err(finding) => vec![*finding],
    }
}

/// The error is for a fault that stops the whole batch.
pub(crate) fn compare(
    programs: &[Program],
    rounds: &[usize],
    stages: &[Stage],
    tally: &mut Tally,
) -> Result<Vec<Finding>, Box<Finding>> {
    let stopped = |stage| {
        move |found| Box::new(Finding { program: programs[0].clone(), stage, round: 0, expected: String::new(), found })
    };
    let runs_of = |test| rounds.iter().map(move |round| Run { test, arguments: round.to_string() });
    let runs: Vec<_> = (0..programs.len()).flat_map(runs_of).collect();
    let interpret = |module: Result<Module, String>| {
        let module = module?;
        let transcripts = runs.iter().map(|run| module.interpret(run)).collect::<Result<Vec<_>, _>>()?;
        Ok((module, transcripts))
    };
    let (module, expected) =
        interpret(Module::new(&join(programs, Spelling::Nested))).map_err(stopped(Stage::Interpreting))?;

    let (mut findings, mut modes) = (BTreeMap::new(), Vec::new());
    let mut check = |stage, transcripts: Vec<String>, essence: fn(&str) -> &str| {
        for (index, (found, expected)) in transcripts.into_iter().zip(&expected).enumerate() {
            if essence(&found) != essence(expected) {
                let (test, round) = (runs[index].test, rounds[index % rounds.len()]);
                let program = programs[test].clone();
                findings.entry(test).or_insert(Finding { program, stage, round, expected: expected.clone(), found });
            }
        }
    };
    for &stage in stages {
        match stage {
            Stage::Interpreting => {}
            Stage::FlatSpelling | Stage::Importing => {
                let module = if stage == Stage::Importing {
                    split(programs)
                } else {
                    Module::new(&join(programs, Spelling::Flat))
                };
                check(stage, interpret(module).map_err(stopped(stage))?.1, without_position);
            }
            Stage::Compiling(build) | Stage::Running(Mode { build, .. }) => {
                let executed = module.execute(build, &runs).map_err(stopped(Stage::Compiling(build)))?;
                let shared = INPUTS.lines().count();
                tally.vectorised += executed.vectorised.iter().filter(|&&line| line > shared).count();
                tally.planned_runs += executed.reached.len();
                tally.vector_runs += executed.reached.iter().filter(|&&line| line > shared).count();
                for (mode, transcripts) in executed.transcripts {
                    check(Stage::Running(mode), transcripts, |whole| whole);
                    modes.push(mode);
                }
            }
        }
    }
    tally.programs += programs.len();
    modes.into_iter().for_each(|mode| *tally.modes.entry(mode).or_default() += programs.len());
    expected.iter().for_each(|transcript| *tally.endings.entry(ending(transcript).into()).or_default() += 1);
    Ok(findings.into_values().collect())
}

fn join(programs: &[Program], spelling: Spelling) -> String {
    programs.iter().fold(INPUTS.clone(), |text, program| text + "\n" + &program.text(spelling))
}

/// With all but the tests in a second file.
fn split(programs: &[Program]) -> Result<Module, String> {
    let (tests, items): (String, String) = programs.iter().map(|program| program.split().into()).unzip();
    Module::importing(&format!("use module library\n{}{tests}", *INPUTS), &format!("module library\n{HEADER}{items}"))
}

/// A transcript up to where its failure happened, if it has one.
pub fn without_position(transcript: &str) -> &str {
    transcript
        .rsplit_once(" at ")
        .filter(|(_, place)| place.contains(".chuchu:"))
        .map_or(transcript, |(before, _)| before)
}

/// The kind of failure, with no details.
fn ending(transcript: &str) -> &str {
    let failure = without_position(transcript).rsplit_once("cheeku runtime: ");
    let kind = failure.and_then(|(_, message)| message.split([':', ';']).next()).unwrap_or("success");
    if kind.parse::<f64>().is_ok() { "stop" } else { kind }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "seed {}, round {}, ", self.program.seed, self.round)?;
        match self.stage {
            Stage::Interpreting => writeln!(formatter, "in the checker or the interpreter")?,
            Stage::FlatSpelling => writeln!(formatter, "with each subexpression in a variable")?,
            Stage::Importing => writeln!(formatter, "with its items in an imported module")?,
            Stage::Compiling(build) => writeln!(formatter, "compiling for {build:?}")?,
            Stage::Running(mode) => writeln!(formatter, "{mode}")?,
        }
        if self.expected.is_empty() {
            return writeln!(formatter, "{}", self.found.lines().take(24).collect::<Vec<_>>().join("\n"));
        }
        let same = self.expected.chars().zip(self.found.chars()).take_while(|(a, b)| a == b).count();
        let excerpt = |text: &str| text.chars().skip(same.saturating_sub(60)).take(180).collect::<String>();
        writeln!(formatter, "  first difference at character {same}")?;
        writeln!(formatter, "  expected {:?}\n  found    {:?}", excerpt(&self.expected), excerpt(&self.found))
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{} programs; {} loops vectorised", self.programs, self.vectorised)?;
        if self.planned_runs > 0 {
            writeln!(formatter, "{:>9} of {} runs reached vector code", self.vector_runs, self.planned_runs)?;
        }
        self.modes.iter().try_for_each(|(mode, count)| writeln!(formatter, "{count:>9} programs in {mode}"))?;
        self.endings.iter().try_for_each(|(ending, count)| writeln!(formatter, "{count:>9} runs ended in {ending}"))
    }
}
