//! Pins the plan of each kind of loop. `UPDATE_EXPECT=1` rewrites the snapshots.

use std::path::Path;

use chuchu::source::MemoryLoader;
use chuchu::vector::{Plans, Processor};
use chuchu::{check, ir, passes};
use expect_test::expect_file;

/// The plans for the last of a target's processors.
fn plans(processors: &[Processor]) -> String {
    let mut loader = MemoryLoader::default().with("loops.chuchu", include_str!("plans/loops.chuchu"));
    let checked = check::check(Path::new("loops.chuchu"), Path::new(""), &mut loader);
    let mut program = ir::lower(&checked.program.expect("it has no errors"), ir::Entry::Exports);
    passes::optimize(&mut program, passes::OptLevel::O2);
    let plans = Plans::new(&program, processors);
    assert_eq!(plans.faults(), [""; 0]);
    plans.print(&checked.sources, processors.last().map(Processor::name))
}

#[test]
fn avx2() {
    expect_file!["plans/avx2.snap"].assert_eq(&plans(&[Processor::SSE2, Processor::AVX2]));
}

#[test]
fn avx512() {
    expect_file!["plans/avx512.snap"].assert_eq(&plans(&[Processor::SSE2, Processor::AVX512]));
}

#[test]
fn aarch64() {
    expect_file!["plans/aarch64.snap"].assert_eq(&plans(&[Processor::AARCH64]));
}

#[test]
fn armv7() {
    expect_file!["plans/armv7.snap"].assert_eq(&plans(&[Processor::ARM32, Processor::ARM32_NEON]));
}
