//! Running one of this machine's programs with its heap watched, by `fixtures/counting_malloc.rs`.

use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;

use super::{Ran, Run, Sandbox};

/// Up to this many of a program's allocations are each refused in turn. Of more, this many are chosen evenly.
const REFUSALS: usize = 48;

static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let scratch = tempfile::tempdir_in(folder).unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/counting_malloc.rs");
    let flags = "--edition=2024 --crate-type=cdylib -O -Cpanic=abort -Clto --out-dir";
    Sandbox::new().command("rustc", flags).arg(scratch.path()).arg(source).run().succeeds();
    let name = "libcounting_malloc.so";
    fs::rename(scratch.path().join(name), folder.join(name)).unwrap();
    folder.join(name)
});

pub struct Watched {
    pub ran: Ran,
    pub requests: usize,
    pub requested_bytes: usize,
}

/// Runs a program in an empty folder, refusing the allocations with these numbers. It must not crash or leak.
pub fn watch(program: &Path, input: Option<&Path>, refused: Range<usize>) -> Watched {
    let sandbox = Sandbox::new();
    // The loader splits the variable at spaces, which the path of a checkout may have.
    std::os::unix::fs::symlink(&*LIBRARY, sandbox.path(".heap.so")).unwrap();
    let mut command = sandbox.command(program, "");
    command.env("LD_PRELOAD", "./.heap.so").env("HEAP_REPORT", ".heap");
    command.env("HEAP_REFUSE_FROM", refused.start.to_string()).env("HEAP_REFUSE_TO", refused.end.to_string());
    let ran = command.stdin(input.map_or(Stdio::null(), |path| File::open(path).unwrap().into())).run();
    assert!(ran.status.code().is_some(), "it crashed: {ran:?}");

    let report = sandbox.text(".heap");
    let [requests, bytes, live] = report.split(' ').collect::<Vec<_>>()[..] else { panic!("bad report: {report}") };
    assert_eq!(live, "0", "blocks are left at exit: {ran:?}");
    Watched { ran, requests: requests.parse().unwrap(), requested_bytes: bytes.parse().unwrap() }
}

/// Checks that a case frees all that it allocates, and still does so when memory runs out at any point.
pub fn check(case: &Path, program: &Path) {
    let input = Some(case.with_extension("stdin")).filter(|path| path.exists());
    let normal = watch(program, input.as_deref(), 0..0);
    // These give the status 7 instead, which a program may go on from.
    let source = String::from_utf8_lossy(&fs::read(case).unwrap()).into_owned();
    let may_go_on = source.contains("try_") || source.contains("sys.open");

    for first in (0..normal.requests).step_by(normal.requests.div_ceil(REFUSALS).max(1)) {
        let ran = watch(program, input.as_deref(), first..isize::MAX as usize).ran;
        let gave_up = ran.stderr.contains("cheeku runtime: out of memory") && ran.status.code() == Some(1);
        let unaffected = (&ran.stdout, &ran.stderr) == (&normal.ran.stdout, &normal.ran.stderr);
        assert!(may_go_on || unaffected || (gave_up && normal.ran.stdout.starts_with(&ran.stdout)), "{ran:?}");
    }
}
