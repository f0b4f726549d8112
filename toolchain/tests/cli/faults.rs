//! A build that is cut short leaves the old output, no other file, and no process.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use libtest_mimic::Trial;

use crate::support::{Run, Sandbox, TOOLCHAIN, wait_until};

pub fn trials() -> Vec<Trial> {
    let can_mount = || {
        Command::new("unshare")
            .args(["--map-root-user", "--mount", "true"])
            .output()
            .is_ok_and(|it| it.status.success())
    };
    crate::trials![
        true => a_killed_linker, an_interrupted_link, an_interrupted_run, an_interrupted_compilation, a_limit_on_file_size, two_builds_of_one_output,
            an_output_that_was_not_named_replaces_only_a_build;
        can_mount() => a_full_disk, a_read_only_folder;
    ]
}

/// A project whose target `board` links with this script.
fn with_linker(script: &str) -> Sandbox {
    let host = crate::support::target("host").name;
    let sandbox =
        Sandbox::with("chuchu.yaml", format!("version: 1\ntargets:\n  board: {{extends: {host}, linker: ./cc}}\n"));
    sandbox.write("a.chuchu", "show 1\n");
    sandbox.write("out/a", "old");
    sandbox.script("cc", &format!("for output; do :; done\necho half > \"$output\"\n{script}"));
    sandbox
}

fn assert_untouched(sandbox: &Sandbox) {
    assert_eq!((sandbox.list("out"), sandbox.text("out/a")), (vec!["a".into()], "old".into()));
}

/// Interrupts `command` once it has written a process's id to `pid`, and waits for both to end.
fn interrupt(sandbox: &Sandbox, command: &mut Command) {
    let mut child = command.interruptible().env("TMPDIR", sandbox.path("out")).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| std::fs::read(sandbox.path("pid")).is_ok_and(|id| id.ends_with(b"\n")));
    sandbox.command("sh", "-c").arg(format!("kill -INT {}", child.id())).run().succeeds();
    assert_eq!(child.wait().unwrap().signal(), Some(2));
    // One that has ended but not been waited for has no program any more.
    let program = Path::new("/proc").join(sandbox.text("pid").trim()).join("exe");
    wait_until(|| program.read_link().is_err());
}

fn a_killed_linker() {
    let sandbox = with_linker("kill -KILL $$");
    sandbox
        .toolchain("build a.chuchu --target board -o out/a")
        .run()
        .fails_with("cannot link out/a: `cc` was killed by signal 9");
    assert_untouched(&sandbox);
}

fn an_interrupted_link() {
    let sandbox = with_linker("sh -c 'echo $$ > pid; exec sleep 600'\nexit 0");
    interrupt(&sandbox, &mut sandbox.toolchain("build a.chuchu --target board -o out/a"));
    assert_untouched(&sandbox);
}

fn an_interrupted_run() {
    let sandbox = Sandbox::with("out/a", "old");
    let source = "use module std.sys\nuse module std.text\n\
        write_file(\"pid\", text.split(read_file(\"/proc/self/stat\"), \" \")[0] + \"\\n\")\nsys.sleep(600000)\n";
    sandbox.write("a.chuchu", source);
    interrupt(&sandbox, &mut sandbox.toolchain("run a.chuchu"));
    assert_untouched(&sandbox);
}

/// The compiler is held up for ever, reading a source that is a pipe. It has no child, and no process has the id 0.
fn an_interrupted_compilation() {
    let sandbox = Sandbox::with("out/a", "old");
    sandbox.command("mkfifo", "a.chuchu").run().succeeds();
    let mut writer = sandbox.command("sh", "-c");
    let mut writer = writer.arg("exec 3> a.chuchu; echo 0 > pid; read -r line").stdin(Stdio::piped()).spawn().unwrap();
    interrupt(&sandbox, &mut sandbox.toolchain("run a.chuchu"));
    writer.wait().unwrap();
    assert_untouched(&sandbox);
}

fn a_limit_on_file_size() {
    let sandbox = Sandbox::with("out/a", "old");
    sandbox.write("a.chuchu", "show 1.5\n");
    let script = "ulimit -f 1; exec \"$0\" build a.chuchu --emit llvm-ir -o out/a";
    sandbox.command("sh", "-c").args([script, TOOLCHAIN]).run().fails_with("cannot write out/a: File too large");
    assert_untouched(&sandbox);
}

fn an_output_that_was_not_named_replaces_only_a_build() {
    let sandbox = Sandbox::with("notes.chuchu", "show 1\n");
    ["notes", "notes.mjs"].into_iter().for_each(|name| _ = sandbox.write(name, "mine"));
    sandbox.toolchain("build notes.chuchu").run().fails_with("notes is in the way");
    sandbox.toolchain("build notes.chuchu --target wasm32-unknown-unknown").run().fails_with("notes.mjs is in the way");
    assert_eq!([sandbox.text("notes"), sandbox.text("notes.mjs")], ["mine", "mine"]);
    sandbox.write("main", "mine");
    sandbox.command(env!("CARGO_BIN_EXE_cheeku"), "notes.chuchu").run().fails_with("main is in the way");
    sandbox.toolchain("build notes.chuchu -o notes").run().succeeds();
    sandbox.toolchain("build notes.chuchu").run().succeeds();
}

fn two_builds_of_one_output() {
    let sandbox = Sandbox::with("a.chuchu", "show 1\n");
    let builds = [(); 4].map(|()| sandbox.toolchain("build a.chuchu").spawn().unwrap());
    assert!(builds.into_iter().all(|mut build| build.wait().unwrap().success()));
    assert_eq!(sandbox.list(""), ["a", "a.chuchu"]);
    sandbox.command(sandbox.path("a"), "").run().prints("1\n");
}

/// Builds into a small disk that only this build sees, after `preparation`.
fn on_own_disk(kilobytes: u32, preparation: &str, arguments: &str, message: &str) {
    let sandbox = Sandbox::with("a.chuchu", "show 1.5\n");
    let script = format!(
        "mkdir out && mount -t tmpfs -o size={kilobytes}k none out && echo old > out/a && {preparation} || exit 9
        \"$0\" build a.chuchu -o out/a {arguments}; status=$?; ls -A out; cat out/a; exit $status"
    );
    let ran = sandbox
        .command("unshare", "--map-root-user --mount sh -c")
        .args([&script, TOOLCHAIN])
        .run()
        .fails_with(message);
    assert_eq!(ran.stdout, "a\nold\n");
}

fn a_full_disk() {
    on_own_disk(4, "true", "--emit asm", "cannot write out/a: No space left on device");
    // Room for the object, but not for the executable.
    on_own_disk(12, "true", "", "No space left on device");
}

fn a_read_only_folder() {
    on_own_disk(1024, "mount -o remount,bind,ro out", "", "cannot write out/a: Read-only file system");
}
