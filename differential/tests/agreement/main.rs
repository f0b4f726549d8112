//! Native code agrees with the interpreter, and both agree with what is worked out here.

mod hoisted;
mod loops;
mod operators;

use std::env;
use std::ops::Range;
use std::path::Path;

use chuchu::limits::on_large_stack;
use chuchu_differential::{
    Build, INPUT_COUNT, Module, Program, Run, Tally, compare_bindings, enumerate, enumerate_terms, generate, hunt,
    idiom, idiom_names, shrink, source, without_position,
};
use libtest_mimic::{Arguments, Failed, Trial};

/// Each build gets programs of its own.
const SEEDS: [(Build, Range<u64>); 13] = [
    (Build::Rust, 560..590),
    (Build::RustO0, 750..780),
    (Build::Wasm, 520..560),
    (Build::Plans, 1000..1100),
    (Build::O3, 0..200),
    (Build::Armv7, 200..300),
    (Build::O0, 300..400),
    (Build::O1, 400..420),
    (Build::O2, 420..440),
    (Build::Size, 440..460),
    (Build::Armv7O0, 460..480),
    (Build::Armv6, 480..500),
    (Build::Aarch64, 500..520),
];

/// The enumerated loops that each build gets, and on how many inputs.
const ENUMERATED: [(Build, Range<u64>, usize); 7] = [
    (Build::Rust, 900..950, 6),
    (Build::Plans, 0..600, 2),
    (Build::O3, 600..700, 6),
    (Build::Armv7, 700..760, 6),
    (Build::Neon, 760..800, 6),
    (Build::Aarch64, 800..850, 6),
    (Build::Wasm, 850..900, 6),
];

/// Which round of programs each build gets, with one from each template.
const IDIOMS: [(Build, Range<u64>); 8] = [
    (Build::Rust, 12..14),
    (Build::RustAarch64, 14..15),
    (Build::Plans, 0..6),
    (Build::O3, 6..8),
    (Build::Armv7, 8..9),
    (Build::Neon, 9..10),
    (Build::Aarch64, 10..11),
    (Build::Wasm, 11..12),
];

fn main() {
    let mut trials = Vec::new();
    for (build, indices, inputs) in ENUMERATED {
        trials.push(trial("enumerated", build, move || enumerated(build, indices, inputs)));
    }
    for (build, rounds) in IDIOMS {
        trials.push(trial("idioms", build, move || idioms(build, rounds)));
    }
    // The native tests leave out a variant that this processor lacks, and this shows it. The plans are run anywhere.
    for (level, variant) in [(1, "avx2"), (2, "avx512")] {
        let is_lacking = !cfg!(target_arch = "x86_64") || chuchu_runtime::variant::choose(0, None) < level;
        let test =
            Trial::test(format!("native_tests_include::{variant}"), move || on_large_stack(|| runs_natively(variant))?);
        trials.push(test.with_ignored_flag(is_lacking));
    }
    for (build, seeds) in SEEDS {
        trials.push(trial("generated", build, move || generated(build, seeds)));
    }
    trials.push(trial("generated::bindings", Build::O2, || {
        assert!(compare_bindings(0..30).unwrap_or_else(|fault| panic!("{fault}")) > 50);
    }));
    trials.push(Trial::test("generated::formatted", || on_large_stack(formatted)?));
    trials.extend([hoisted::trials(), loops::trials(), operators::trials()].into_iter().flatten());
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// A test that is skipped unless the build's tools are present. In CI it runs all the same, and so fails.
fn trial(name: &str, build: Build, test: impl FnOnce() + Send + 'static) -> Trial {
    let trial = Trial::test(format!("{name}::{build:?}"), || Ok(on_large_stack(test)?));
    trial.with_ignored_flag(!build.is_available() && env::var_os("CI").is_none())
}

fn assert_no_fault(programs: &[Program], build: Build, inputs: usize) -> Tally {
    let mut tally = Tally::default();
    for batch in programs.chunks(100) {
        if let Some(finding) = hunt(batch, &[build], inputs, &mut tally).into_iter().next().map(shrink) {
            panic!("{finding}\n{}", source(&finding.program));
        }
    }
    tally
}

fn enumerated(build: Build, indices: Range<u64>, inputs: usize) {
    let tally = assert_no_fault(&Vec::from_iter(indices.clone().map(enumerate)), build, inputs);
    assert_no_fault(&Vec::from_iter(indices.step_by(3).map(enumerate_terms)), build, inputs);
    assert!(tally.vectorised > 0 && 2 * tally.vector_runs >= tally.planned_runs, "{tally}");
}

fn idioms(build: Build, rounds: Range<u64>) {
    let count = idiom_names().len() as u64;
    if build != Build::Plans {
        assert_no_fault(&Vec::from_iter((rounds.start * count..rounds.end * count).map(idiom)), build, 4);
        return;
    }
    for (template, name) in (0..).zip(idiom_names()) {
        let tally =
            assert_no_fault(&Vec::from_iter(rounds.clone().map(|round| idiom(round * count + template))), build, 2);
        // That template is for a pass, which keeps short arrays off the heap.
        assert!(tally.vector_runs > 0 || name == "slices", "no program of `{name}` reached vector code: {tally}");
    }
}

fn runs_natively(variant: &str) -> Result<(), Failed> {
    let tally = assert_no_fault(&[0, 1, 2].map(enumerate), Build::O3, 2);
    if tally.modes.keys().any(|mode| mode.variant == variant) { Ok(()) } else { Err(tally.into()) }
}

fn generated(build: Build, seeds: Range<u64>) {
    let programs: Vec<_> = seeds.map(generate).collect();
    let tally = assert_no_fault(&programs, build, if build == Build::Plans { 6 } else { INPUT_COUNT });
    // Programs that all failed at once, or never did, would test little.
    let share = tally.endings["success"] * 100 / tally.endings.values().sum::<usize>();
    assert!((25..90).contains(&share) && tally.programs == programs.len() && !tally.modes.is_empty(), "{tally}");
    assert!(build != Build::O3 || tally.vectorised > programs.len() / 4, "{tally}");
}

/// Formatting changes no program's meaning, and a second time changes nothing.
fn formatted() -> Result<(), Failed> {
    let format = |text: &str| {
        chuchu::editor::format(Path::new("main.chuchu"), text.into()).unwrap_or_else(|_| panic!("it must parse"))
    };
    for seed in 600..750 {
        let text = source(&generate(seed));
        let formatted = format(&text);
        assert_eq!(format(&formatted), formatted, "seed {seed}");
        let run = Run { test: 0, arguments: "0".into() };
        let [before, after] = [text, formatted].map(|text| Module::new(&text)?.interpret(&run));
        assert_eq!(without_position(&after?), without_position(&before?), "seed {seed}");
    }
    Ok(())
}

/// Checks that each run gives what is `expected` in every variant, once `essence` has been taken of it. Gives the lines
/// of the loops that were vectorised.
fn assert_native(
    module: &Module,
    build: Build,
    runs: &[Run],
    expected: &[String],
    essence: fn(&str) -> &str,
    describe: impl Fn(&Run) -> String,
) -> Vec<usize> {
    let executed = module.execute(build, runs).unwrap_or_else(|error| panic!("{error}"));
    for (mode, transcripts) in executed.transcripts {
        assert_eq!(transcripts.len(), expected.len());
        for ((run, found), expected) in runs.iter().zip(&transcripts).zip(expected) {
            assert!(!found.contains("leaked"), "{} in {mode}: {found}", describe(run));
            assert_eq!(essence(found), expected, "{} in {mode}", describe(run));
        }
    }
    executed.vectorised
}
