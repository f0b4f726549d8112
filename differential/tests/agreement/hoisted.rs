//! Index checks that are made once, at a call or before a nest of loops, with every length around each bound.

use chuchu_differential::{Build, Module, Run};
use libtest_mimic::Trial;

use crate::{assert_native, trial};

const SOURCE: &str = include_str!("hoisted.chuchu");

pub fn trials() -> Vec<Trial> {
    vec![trial("hoisted", Build::O3, check)]
}

fn check() {
    let module = Module::new(SOURCE).unwrap_or_else(|error| panic!("{error}"));
    let titles: Vec<_> = SOURCE.lines().filter(|line| line.starts_with("test ")).collect();
    let (mut runs, mut expected) = (Vec::new(), Vec::new());
    for (test, title) in titles.iter().enumerate() {
        let lengths =
            [0, 1, 2, 3, 8, 14, 15, 16, 17, 18, 29, 30, 31].map(|rounds| (0..=36).map(move |length| (rounds, length)));
        let own: Vec<_> = lengths
            .into_iter()
            .flatten()
            .map(|(rounds, length)| Run { test, arguments: format!("{rounds} {length}") })
            .collect();
        let transcripts: Vec<_> = own.iter().map(|run| module.interpret(run).unwrap()).collect();
        for ending in ["exit 0", "out of bounds"] {
            assert!(transcripts.iter().any(|it| it.contains(ending)), "{title} never ends in {ending}");
        }
        runs.extend(own);
        expected.extend(transcripts);
    }
    let describe = |run: &Run| format!("{} with {}", titles[run.test], run.arguments);
    assert_native(&module, Build::O3, &runs, &expected, |whole| whole, describe);
}
