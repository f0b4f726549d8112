//! Runs every program in `cases/` in the interpreter and on each target. `cases/README.md` gives the format.
//!
//! The compiler runs in this process, so that LLVM is loaded once, and one executable serves all its vector variants.

mod support;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use chuchu::link::tools;
use chuchu::llvm::OptLevel;
use chuchu::{Backend, BuildOptions};
use libtest_mimic::Arguments;
use support::{AARCH64, ARMV6, ARMV7, Sandbox, TOOLCHAIN, WASM, has_target, heap, trial};
use wait_timeout::ChildExt;

/// Only there to end a program that hangs.
const PATIENCE: Duration = Duration::from_secs(300);

/// The modes that generate code: a name, a target and a level.
const COMPILED: [(&str, &str, OptLevel); 7] = [
    ("O0", "host", OptLevel::O0),
    ("O3", "host", OptLevel::O3),
    ("armv7", ARMV7, OptLevel::O3),
    ("armv7-O0", ARMV7, OptLevel::O0),
    ("armv6", ARMV6, OptLevel::O2),
    ("aarch64", AARCH64, OptLevel::O2),
    ("wasm", WASM, OptLevel::O2),
];

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let modes = COMPILED.map(|mode| (mode, has_target(mode.1)));
    let mut trials = Vec::new();
    for case in entries(&root).iter().flat_map(|folder| entries(folder)) {
        if case.extension().is_none_or(|end| end != "chuchu") {
            continue;
        }
        let name = case.strip_prefix(&root).unwrap().with_extension("");
        let name = |mode| format!("{}::{mode}", name.display());
        if case.with_extension("error").exists() {
            trials.push(trial(name("check"), true, move || is_refused(&case)));
            continue;
        }
        for ((mode, target, level), present) in modes {
            if target == WASM && uses_files(&case) {
                continue;
            }
            let case = case.clone();
            trials.push(trial(name(mode), present, move || compiled(&case, target, level)));
        }
        for (mode, level) in [("rust-O0", OptLevel::O0), ("rust-O3", OptLevel::O3)] {
            let case = case.clone();
            trials.push(trial(name(mode), true, move || through_rust(&case, level)));
        }
        for mode in ["interpret", "jit"] {
            let case = case.clone();
            trials.push(trial(name(mode), true, move || in_process(&case, mode)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn uses_files(case: &Path) -> bool {
    let source = String::from_utf8_lossy(&fs::read(case).unwrap()).into_owned();
    ["read_file(", "write_file(", "sys.open("].iter().any(|call| source.contains(call))
}

fn is_refused(case: &Path) {
    let report = chuchu::check_file(case).expect_err("it must not compile");
    let span =
        report.diagnostics().iter().find(|diagnostic| diagnostic.is_error()).and_then(|error| error.span).unwrap();
    let expected = fs::read_to_string(case.with_extension("error")).unwrap();
    let (line, _) = report.sources().line_column(span.file, span.start);
    assert_eq!(line.to_string(), expected.trim(), "the first error is on another line:\n{report}");
}

fn in_process(case: &Path, mode: &str) {
    compare(case, Command::new(TOOLCHAIN).args(["run", &format!("--{mode}")]).arg(case));
}

fn compiled(case: &Path, target: &str, level: OptLevel) {
    let sandbox = Sandbox::new();
    let program = sandbox.path("program");
    let mut options = BuildOptions::default();
    (options.target, options.level) = (target.into(), level);
    // One mode shows that debug information is always valid, and changes no result.
    options.debug = target == AARCH64;
    let mut target = chuchu::compile_file_with_options(case, &program, &options).unwrap().target;

    let mut command = tools::start(&target, &program).unwrap();
    if level == OptLevel::O0 || target.variants.is_empty() {
        compare(case, &mut command);
    } else if target.name == ARMV7 {
        // The program must find out by itself that the first processor has no NEON, and that the second has.
        compare(case, command.env_remove("CHUCHU_VARIANT"));
        *target.runner.last_mut().unwrap() = "cortex-a9".into();
        compare(case, tools::start(&target, &program).unwrap().env_remove("CHUCHU_VARIANT"));
    } else {
        for variant in x86_variants() {
            compare(case, command.env("CHUCHU_VARIANT", variant));
        }
    }
    if target.is_native() {
        heap::check(case, &program);
    }
}

fn through_rust(case: &Path, level: OptLevel) {
    let sandbox = Sandbox::new();
    let (program, mut options) = (sandbox.path("program"), BuildOptions::default());
    (options.backend, options.level) = (Some(Backend::Rust), level);
    chuchu::compile_file_with_options(case, &program, &options).unwrap_or_else(|report| panic!("{report}"));
    for variant in x86_variants().into_iter().take(if level == OptLevel::O0 { 1 } else { 3 }) {
        compare(case, Command::new(&program).env("CHUCHU_VARIANT", variant));
    }
}

/// Those that this machine can run.
fn x86_variants() -> Vec<&'static str> {
    let mut variants = vec!["baseline"];
    #[cfg(target_arch = "x86_64")]
    {
        variants.extend(is_x86_feature_detected!("avx2").then_some("avx2"));
        variants.extend(is_x86_feature_detected!("avx512bw").then_some("avx512"));
    }
    variants
}

/// Runs the program in an empty folder.
fn compare(case: &Path, command: &mut Command) {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("work")).unwrap();
    let stream = |name| File::create(sandbox.path(name)).unwrap();
    let input = File::open(case.with_extension("stdin")).map_or(Stdio::null(), Stdio::from);
    command.current_dir(sandbox.path("work")).stdin(input).stdout(stream("stdout")).stderr(stream("stderr"));
    let mut child = command.spawn().unwrap();
    let Some(status) = child.wait_timeout(PATIENCE).unwrap() else {
        child.kill().and_then(|()| child.wait()).unwrap();
        panic!("{command:?} hangs");
    };

    let failure = fs::read(case.with_extension("stderr")).ok();
    let output = fs::read(case.with_extension("stdout")).expect("a case needs NAME.stdout or NAME.error");
    for (name, expected) in [("stderr", failure.clone().unwrap_or_default()), ("stdout", output)] {
        let actual = sandbox.read(name);
        let lines = |bytes: &[u8]| {
            bytes.split_inclusive(|&byte| byte == b'\n').map(|line| line.escape_ascii().to_string()).collect()
        };
        let (expected, actual): (Vec<_>, Vec<_>) = (lines(&expected), lines(&actual));
        let same = expected.iter().zip(&actual).take_while(|(a, b)| a == b).count();
        assert!(
            expected == actual,
            "{command:?} ({status})\n{name}, line {}:\n  expected: {}\n    actual: {}\nIf the new text is right, write it in {}",
            same + 1,
            expected.get(same).map_or("(the end)", String::as_str),
            actual.get(same).map_or("(the end)", String::as_str),
            case.with_extension(name).display(),
        );
    }
    assert_eq!(status.code(), Some(i32::from(failure.is_some())), "{command:?} ({status})");
}
