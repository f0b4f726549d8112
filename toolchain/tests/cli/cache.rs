//! The cache of prebuilt runtimes.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use libtest_mimic::Trial;

use crate::support::{ARMV6, ARMV7, Run, Sandbox, TOOLCHAIN, has_target, wait_until};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        true => racing_interrupted_and_damaged_builds_end_well, a_cache_that_cannot_be_written_is_named;
        has_target(ARMV7) && has_target(ARMV6) => a_runtime_for_another_target_or_version_is_refused;
    ]
}

fn racing_interrupted_and_damaged_builds_end_well() {
    let sandbox = Sandbox::with("a.chuchu", "show 1\n");
    let toolchain = |arguments| {
        let mut command = sandbox.toolchain(arguments);
        // None of the user's own settings may reach a runtime.
        command.env("RUSTFLAGS", "--no-such-flag").env("CARGO_PROFILE_RELEASE_STRIP", "symbols");
        command.env("CHUCHU_CACHE_DIR", sandbox.path("cache")).stderr(Stdio::piped()).stdout(Stdio::piped());
        command
    };
    let entries =
        || sandbox.list("cache/runtimes").into_iter().filter(|name| !name.ends_with(".lock")).collect::<Vec<_>>();
    let stop = |signal: &str| {
        let mut build = toolchain("runtime build").spawn().unwrap();
        let started = |entry: &String| sandbox.path("cache/runtimes").join(entry).join("target").exists();
        wait_until(|| sandbox.path("cache/runtimes").exists() && entries().iter().any(started));
        sandbox.command("sh", "-c").arg(format!("kill -{signal} {}", build.id())).run().succeeds();
        assert!(build.wait().unwrap().signal().is_some());
    };
    stop("TERM");
    assert_eq!(entries(), [""; 0]);
    stop("KILL");
    toolchain("runtime list").run().prints("");

    let racers = [(); 3].map(|()| toolchain("runtime build").spawn().unwrap());
    let outputs = racers.map(|racer| racer.wait_with_output().unwrap());
    assert!(outputs.iter().all(|output| output.status.success()));
    assert_eq!(outputs.iter().filter(|output| !output.stderr.is_empty()).count(), 1, "one of them builds");
    assert_eq!(entries().len(), 1, "{:?}", entries());

    let library = Path::new(std::str::from_utf8(&outputs[0].stdout).unwrap().trim_end());
    let whole = fs::read(library).unwrap();
    let shared = sandbox.toolchain("runtime build").run().succeeds().stdout;
    assert!(whole == fs::read(shared.trim_end()).unwrap(), "another cache holds other bytes");
    fs::write(library, &whole[..whole.len() / 2]).unwrap();
    toolchain("runtime list").run().succeeds().says("damaged");
    toolchain("run a.chuchu").run().prints("1\n");
    toolchain("runtime list").run().succeeds().says(" ok ").never_says("damaged");
    sandbox.write("cache/runtimes/mine/notes", "");
    toolchain("runtime clean").run().succeeds().says("Removed 1 runtime");
    assert_eq!(entries(), ["mine"]);
}

fn a_cache_that_cannot_be_written_is_named() {
    let sandbox = Sandbox::with("a.chuchu", "show 1\n");
    let ran = sandbox.toolchain("build a.chuchu").env("CHUCHU_CACHE_DIR", sandbox.path("a.chuchu/cache")).run();
    ran.fails_with("a.chuchu/cache").says("set CHUCHU_CACHE_DIR");
}

fn a_runtime_for_another_target_or_version_is_refused() {
    let sandbox = Sandbox::with("a.chuchu", "show 1\n");
    let folder = format!("lib/chuchu/runtimes/{ARMV7}-arm32");
    let install = |target: &str| {
        let library = sandbox.toolchain(&format!("runtime build --target {target}")).run().succeeds().stdout;
        for file in Path::new(library.trim_end()).parent().unwrap().read_dir().unwrap().flatten() {
            sandbox.write(&format!("{folder}/{}", file.file_name().display()), fs::read(file.path()).unwrap());
        }
    };
    fs::create_dir(sandbox.path("bin")).unwrap();
    Command::new("cp").arg(TOOLCHAIN).arg(sandbox.path("bin")).run().succeeds();
    let build =
        || sandbox.command(sandbox.path("bin/chuchu-toolchain"), &format!("build a.chuchu --target {ARMV7}")).run();

    install(ARMV6);
    build().fails_with(&format!("is for {ARMV6}-arm32, not {ARMV7}-arm32"));
    install(ARMV7);
    let record = format!("{folder}/record.txt");
    sandbox.write(&record, sandbox.text(&record).replace("version: 0", "version: 9"));
    build().fails_with("is version 9.");
    assert!(!sandbox.path("a").exists());
    install(ARMV7);
    build().succeeds();
}
