//! Each kind of loop, with its first failure at the start, in the middle and at the end of a block of any size.
//!
//! A test in `loops/` takes a length and two iterations, and plants one cause of failure in each iteration that is not -1.

use std::collections::{BTreeSet, HashMap};

use chuchu_differential::{Build, Module, Run};
use libtest_mimic::Trial;

use crate::{assert_native, trial};

const NOWHERE: i64 = -1;

/// What decides how a run with both causes ends.
#[derive(Clone, Copy)]
enum Rule {
    /// The earlier iteration wins, and within an iteration the first cause.
    EarlierIteration,
    /// The first cause is in an earlier operator of an array expression, so it wins wherever it is.
    EarlierOperator,
    /// The first cause makes a sum overflow, unless the second has made room for it.
    SumInOrder,
}

pub fn trials() -> Vec<Trial> {
    let files = [
        ("loops::competing", include_str!("loops/competing.chuchu"), Rule::EarlierIteration),
        ("loops::expressions", include_str!("loops/expressions.chuchu"), Rule::EarlierOperator),
        ("loops::sums", include_str!("loops/sums.chuchu"), Rule::SumInOrder),
    ];
    let trials = files.map(|(name, text, rule)| {
        [Build::O3, Build::Armv7].map(|build| trial(name, build, move || check(text, rule, build)))
    });
    trials.into_iter().flatten().collect()
}

/// A length, and the iterations of the two causes.
fn plantings() -> BTreeSet<[i64; 3]> {
    let lengths: [(i64, &[i64]); 4] = [
        (5, &[0, 4]),
        (64, &[0, 63]),
        (150, &[0, 1, 7, 8, 15, 16, 31, 32, 47, 63, 64, 127, 128, 143, 149]),
        (4200, &[4096]),
    ];
    let mut plantings = BTreeSet::new();
    for (length, firsts) in lengths {
        plantings.insert([length, NOWHERE, NOWHERE]);
        for &first in firsts {
            let distances: &[i64] = if length < 1000 { &[-64, -1, 0, 1, 16] } else { &[-1] };
            for second in distances.iter().map(|distance| first + distance).filter(|it| (0..length).contains(it)) {
                plantings.extend([[length, first, second], [length, first, NOWHERE], [length, NOWHERE, second]]);
            }
        }
    }
    plantings
}

fn check(text: &str, rule: Rule, build: Build) {
    let source = [include_str!("loops/planting.chuchu"), text].concat();
    let module = Module::new(&source).unwrap_or_else(|error| panic!("{error}"));
    let titles: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("test ")?.strip_suffix(" {")).collect();
    assert!(!titles.is_empty());
    let (mut runs, mut expected) = (Vec::new(), Vec::new());
    for (test, title) in titles.iter().enumerate() {
        let mut transcripts = HashMap::new();
        for planting @ [length, first, second] in plantings() {
            let run = Run { test, arguments: format!("{length} {first} {second}") };
            let transcript = module.interpret(&run).unwrap();
            transcripts.insert(planting, transcript.clone());
            expected.push(transcript);
            runs.push(run);
        }
        for &planting in transcripts.keys() {
            let found = &transcripts[&planting];
            assert!(rule.holds(planting, &transcripts), "the interpreter, on {title} with {planting:?}: {found}");
        }
    }
    let describe = |run: &Run| format!("{} with {}", titles[run.test], run.arguments);
    let vectorised = assert_native(&module, build, &runs, &expected, |whole| whole, describe);
    // A loop that stayed plain would pass, and show nothing.
    for (line, text) in (1..).zip(source.lines()).filter(|(_, text)| text.ends_with("// on vectors")) {
        assert!(build != Build::O3 || vectorised.contains(&line), "not vectorised: {text}");
    }
}

impl Rule {
    fn holds(self, [length, first, second]: [i64; 3], transcripts: &HashMap<[i64; 3], String>) -> bool {
        let with = |first, second| &transcripts[&[length, first, second]];
        let (found, calm) = (with(first, second), with(NOWHERE, NOWHERE));
        match (self, first, second) {
            (_, NOWHERE, NOWHERE) => found.ends_with("exit 0\n"),
            (Self::SumInOrder, ..) => {
                found.contains("integer overflow") == (first != NOWHERE && !(0..=first).contains(&second))
            }
            (_, NOWHERE, _) | (_, _, NOWHERE) => found != calm,
            _ if with(first, NOWHERE) == with(NOWHERE, second) => false,
            (Self::EarlierIteration, ..) if second < first => found == with(NOWHERE, second),
            (Self::EarlierIteration | Self::EarlierOperator, ..) => found == with(first, NOWHERE),
        }
    }
}
