//! Runs loops at the edge of what a plan may assume, by the plans of each processor and without them.
#![cfg(feature = "interpret")]

use std::path::Path;

use chuchu::interpret::{self, Settings};
use chuchu::source::MemoryLoader;
use chuchu::vector::{Plans, Processor};
use chuchu::{check, ir, passes};
use chuchu_differential_runner::transcript;

const SOURCE: &str = include_str!("plans/edges.chuchu");

#[test]
fn plans_change_nothing() {
    let checked = check::check(
        Path::new("edges.chuchu"),
        Path::new(""),
        &mut MemoryLoader::default().with("edges.chuchu", SOURCE),
    );
    let reference = ir::lower(&checked.program.expect("it has no errors"), ir::Entry::Tests);
    let mut optimised = reference.clone();
    passes::optimize(&mut optimised, passes::OptLevel::O2);
    let processors = [
        Processor::SSE2,
        Processor::AARCH64,
        Processor::AVX2,
        Processor::AVX512,
        Processor::ARM32,
        Processor::ARM32_NEON,
    ];
    let (plans, mut vectorised) = (Plans::new(&optimised, &processors), 0);
    for (start, title) in SOURCE.lines().filter(|line| line.starts_with("test ")).enumerate() {
        let mut run = |program, plans| {
            transcript("", |platform| {
                let settings = Settings { start, plans, budget: None };
                let outcome = interpret::run_with(program, &checked.sources, settings, platform);
                vectorised += outcome.vectorised.len();
                outcome.status.expect("it has no budget to run out of")
            })
        };
        let expected = run(&reference, None);
        for (index, processor) in processors.iter().enumerate() {
            assert_eq!(run(&optimised, Some((&plans, index))), expected, "{title} on {processor:?}");
        }
    }
    assert!(vectorised > 50, "only {vectorised} loops ran on vectors");
}
