//! The cases about loops, on the vector units that only a project's own manifest turns on.

use std::fs;

use chuchu::llvm::OptLevel;
use libtest_mimic::Trial;

use crate::Program;
use crate::support::{ARMV7, Run, Sandbox, WASM, has_target, repository};

const MANIFEST: &str = "version: 1
targets:
  pi4: { extends: armv7-unknown-linux-gnueabihf, cpu: cortex-a72, features: [+neon], runner: [qemu-arm, -cpu, max] }
  simd: { extends: wasm32-unknown-unknown, features: [+simd128] }
";

pub fn trials() -> Vec<Trial> {
    crate::trials![has_target(ARMV7) => neon_as_the_baseline; has_target(WASM) => webassembly_with_simd]
}

fn neon_as_the_baseline() {
    run_loops_on("pi4");
}

fn webassembly_with_simd() {
    run_loops_on("simd");
}

fn run_loops_on(target: &str) {
    let sandbox = Sandbox::with("chuchu.yaml", MANIFEST);
    let files = repository().join("toolchain/tests/cases/loops").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = files.filter(|path| path.extension().is_some_and(|end| end == "chuchu")).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let copy = sandbox.write(case.file_name().unwrap().to_str().unwrap(), fs::read(&case).unwrap());
        let ran = Program::from_file(&copy, target, OptLevel::O3).command().run();
        let expected = ["stdout", "stderr"].map(|end| fs::read_to_string(case.with_extension(end)).unwrap_or_default());
        assert_eq!([ran.stdout, ran.stderr], expected, "{}", case.display());
    }
}
