//! Runs loops at the edge of what a plan may assume, by the plans of each processor and without them.
#![cfg(feature = "interpret")]

use std::cell::RefCell;
use std::ffi::CStr;
use std::path::Path;

use chuchu::interpret::{self, Settings};
use chuchu::source::MemoryLoader;
use chuchu::vector::{Plans, Processor};
use chuchu::{check, ir, passes};
use chuchu_runtime::platform::{Fault, Kernel, Mode, Process};

const SOURCE: &str = include_str!("plans/edges.chuchu");

struct Output<'a>(&'a RefCell<Vec<u8>>);

impl Kernel for Output<'_> {
    fn write(&self, _: i32, bytes: &[u8]) -> Result<usize, Fault> {
        self.0.borrow_mut().extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn read(&self, _: i32, _: &mut [u8]) -> Result<usize, Fault> {
        Ok(0)
    }

    fn open(&self, _: &CStr, _: Mode) -> Result<i32, Fault> {
        Err(Fault::Denied)
    }

    fn close(&self, _: i32) -> Result<(), Fault> {
        Ok(())
    }

    fn is_terminal(&self, _: i32) -> bool {
        false
    }

    fn argument(&self, _: usize) -> Option<&[u8]> {
        None
    }

    fn now(&self) -> i64 {
        0
    }

    fn sleep(&self, _: u32, _: u32) {}
}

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
    let processors =
        [Processor::VECTORS_128, Processor::AVX2, Processor::AVX512, Processor::ARM32, Processor::ARM32_NEON];
    let (plans, mut vectorised) = (Plans::new(&optimised, &processors), 0);
    for (start, title) in SOURCE.lines().filter(|line| line.starts_with("test ")).enumerate() {
        let mut run = |program, plans| {
            let (written, settings) = (RefCell::default(), Settings { start, plans, budget: None });
            let outcome = interpret::run_with(program, &checked.sources, settings, &Process::new(Output(&written)));
            vectorised += outcome.vectorised.len();
            (String::from_utf8(written.into_inner()).unwrap(), outcome.status)
        };
        let expected = run(&reference, None);
        for (index, processor) in processors.iter().enumerate() {
            assert_eq!(run(&optimised, Some((&plans, index))), expected, "{title} on {processor:?}");
        }
    }
    assert!(vectorised > 50, "only {vectorised} loops ran on vectors");
}
