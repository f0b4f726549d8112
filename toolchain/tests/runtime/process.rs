//! How a program meets its surroundings, on each standalone runtime: arguments, pipes, limits and exit statuses.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use libc::SIGPIPE;
use libtest_mimic::Trial;

use crate::Program;
use crate::support::{ARMV7, Run, Sandbox, has_target, trial};

type Test = fn(&str);

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, Test); 7] = [
        ("a_large_frame_stops_within_any_stack", a_large_frame_stops_within_any_stack),
        ("arguments_and_exit_status", arguments_and_exit_status),
        ("a_closed_pipe_is_quiet", a_closed_pipe_is_quiet),
        ("lost_output_is_a_failure", lost_output_is_a_failure),
        ("a_question_is_seen_before_its_answer_is_needed", a_question_is_seen_before_its_answer_is_needed),
        ("recursion_stops_within_any_stack", recursion_stops_within_any_stack),
        ("a_file_can_pass_4_gb", a_file_can_pass_4_gb),
    ];
    let on = |label, target, present| {
        tests.map(|(name, test)| trial(format!("process::{name}::{label}"), present, move || test(target)))
    };
    let mut trials = Vec::from(on("host", "host", true));
    trials.extend(on("armv7", ARMV7, has_target(ARMV7)));
    trials.extend(crate::trials![true => every_way_to_run_ends_by_sigpipe; has_target(ARMV7) => arm32_asks_for_64_bit_offsets_and_time]);
    trials
}

fn arguments_and_exit_status(target: &str) {
    let program = Program::new("use module std.sys\nshow sys.args()\neprint(\"aside\")\nsys.exit(2 + 3 * 4)", target);
    let ran = program.command().args(["a b", "", "ñ"]).arg(OsStr::from_bytes(b"caf\xE9")).run().exits(14);
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("[\"a b\", \"\", \"ñ\", \"caf\u{FFFD}\"]\n", "aside"));
}

fn a_closed_pipe_is_quiet(target: &str) {
    let program = Program::new("while true { show 1 }", target);
    let ran = program.in_shell(r#"{ "$@"; echo "status $?" >&2; } | head -n 1"#).run().prints("1\n");
    assert_eq!(ran.stderr, "status 141\n");

    // Here only the last flush finds that the pipe is closed, and a failure before that is still reported.
    let program = Program::new("use module std.sys\nshow 1\nassert(length(sys.args()) == 0)", target);
    let ran = program.command().stdout(closed_pipe()).run();
    assert_eq!((ran.status.signal(), ran.stderr.as_str()), (Some(SIGPIPE), ""));
    program.command().arg("fail").stdout(closed_pipe()).run().exits(1).says("assertion failed");

    for write in ["eprint(\"a\")", "assign _sent as sys.write(2, [1])"] {
        let program = Program::new(&format!("use module std.sys\n{write}\nsys.exit(3)"), target);
        assert_eq!(program.command().stderr(closed_pipe()).run().status.signal(), Some(SIGPIPE), "{write}");
    }
}

fn closed_pipe() -> std::io::PipeWriter {
    std::io::pipe().unwrap().1
}

fn every_way_to_run_ends_by_sigpipe() {
    let sandbox = Sandbox::with("a.chuchu", "while true { show 1 }");
    for way in ["", "--jit", "--interpret"] {
        let ran = sandbox.toolchain(&format!("run {way} a.chuchu")).stdout(closed_pipe()).run();
        assert_eq!((ran.status.signal(), ran.stderr.as_str()), (Some(SIGPIPE), ""), "{way}");
    }
}

fn a_large_frame_stops_within_any_stack(target: &str) {
    let step = |i| format!("reassign t as (t + a[{}] * {i}) % 1000003\n", i % 7);
    let steps: String = (0..2000).map(step).collect();
    let source = format!(
        "function walk(n: int, a: int[]) be int {{\nassign t as n\n{steps}return t + walk(n + 1, a)\n}}\nshow walk(0, [1; 8])"
    );
    let program = Program::at_level(&source, target, chuchu::llvm::OptLevel::O0);
    for kilobytes in [128, 400, 512, 1000] {
        program.in_shell(&format!(r#"ulimit -s {kilobytes}; exec "$@""#)).run().exits(1).says("stack overflow");
    }
}

fn lost_output_is_a_failure(target: &str) {
    let program = Program::new("show 1\nwrite_file(\"big\", to_string([0; 9000]))", target);
    let full = File::options().write(true).open("/dev/full").unwrap();
    program.command().stdout(full).run().exits(1).says("cannot write the output: No space left on device");
    program.in_shell(r#"ulimit -f 1; exec "$@""#).run().exits(1).says("write_file failed: ").says("main.chuchu:2:1");
}

fn a_question_is_seen_before_its_answer_is_needed(target: &str) {
    let program = Program::new("show \"Name?\"\nshow \"Hello, \" + input()", target);
    let mut child = program.command().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "Name?");
    child.stdin.take().unwrap().write_all(b"Ada\r\n").unwrap();
    assert_eq!(lines.next().unwrap(), "Hello, Ada");
    assert!(child.wait().unwrap().success());
}

fn recursion_stops_within_any_stack(target: &str) {
    let source = "function down(n: int) be string { return to_string(n / 7.0) + down(n + 1) }\nshow down(0)";
    let program = Program::new(source, target);
    for kilobytes in [256, 8192] {
        let mut shell = program.in_shell(&format!(r#"ulimit -s {kilobytes}; exec "$@""#));
        // The environment takes its share of the stack.
        shell
            .env("BALLAST", "x".repeat(60_000))
            .run()
            .exits(1)
            .says("cheeku runtime: stack overflow at main.chuchu:1:");
    }
}

const APPEND: &str = r#"use module std.sys
sys.sleep(min(1, sys.now() + 1))
show unwrap(sys.write(unwrap(sys.open("sparse", "a")), [1, 2, 3]))"#;

fn a_file_can_pass_4_gb(target: &str) {
    let program = Program::new(APPEND, target);
    let file = File::create(program.sandbox.path("sparse")).unwrap();
    file.set_len(5 << 30).unwrap();
    program.command().run().prints("3\n");
    assert_eq!(file.metadata().unwrap().len(), (5 << 30) + 3);
}

/// QEMU on a 64-bit machine would work either way, so this reads its trace of the system calls.
fn arm32_asks_for_64_bit_offsets_and_time() {
    let ran = Program::new(APPEND, ARMV7).command().env("QEMU_STRACE", "1").run().prints("3\n");
    ran.says("clock_gettime64(").says("O_LARGEFILE");
}
