//! `verify` compares every variant with the interpreter, and gives a difference as a test.

use libtest_mimic::Trial;

use crate::support::{ARMV7, Run, Sandbox, has_target};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        true => every_kind_of_export, a_difference_becomes_a_test, a_test_that_fails_everywhere_fails,
            the_interpreter_alone_tests_and_verifies;
        has_target(ARMV7) => arm_runs_with_and_without_neon
    ]
}

const TOTAL: &str = "export function total(a: u8[]) be int { return sum(int(a)) }\n";

fn the_interpreter_alone_tests_and_verifies() {
    let tests = "test \"good\" { show \"quiet\" }\ntest \"bad\" {\nshow \"loud\"\nassert_equal(total([1]), 2)\n}\n";
    let sandbox = Sandbox::with("a.chuchu", format!("{TOTAL}{tests}"));
    let run = |line| sandbox.toolchain(line).env("CHUCHU_LLVM", "nowhere").env("PATH", "").run();
    run("test a.chuchu --interpret").exits(1).says("1 passed; 1 failed").says("loud").never_says("quiet");
    run("test a.chuchu --interpret --filter good --nocapture").succeeds().says("quiet").says("1 filtered out");
    sandbox.write("a.chuchu", TOTAL);
    for target in ["host", ARMV7, "aarch64-unknown-linux-gnu", "wasm32-unknown-unknown"] {
        let ran = sandbox.toolchain("verify a.chuchu --interpret --calls 6 --target").arg(target).env("PATH", "").run();
        ran.succeeds().says("baseline by its plans only").says("ok: 6 calls").never_says("which 0 reached");
    }
}

fn every_kind_of_export() {
    let source = format!(
        "\u{FEFF}use module std.math\r\n{TOTAL}\
        export record Item {{ weight: f32, tags: string[], code: u8[3], is_new: bool }}
        extern function ask() be int
        export function keep(items: Item[], inout _random: math.Random, name: string) be result<Item[]> {{
            return if length(name) > 20 {{ ok(items) }} else {{ err<Item[]>(9) }}
        }}
        export function divide(inout a: i8[], by: i8) {{ reassign a as a / (by - 2) }}
        export function greedy(a: u8[]) be int {{ return length([0; length(a) << 40]) }}
        export function answer() be int {{ return ask() }}
        export function save(path: string) be int {{ return write_file(path, \"lost\") }}
        test \"a long total\" {{ assert_equal(total([2; 200]), 400) }} // no line break follows"
    );
    let sandbox = Sandbox::with("a.chuchu", source);
    let ran = sandbox.toolchain("verify a.chuchu --calls 6").run().succeeds();
    let ran = ran.says("test a long total ... ok, and reached vector code").says("export keep ... ok: 6 calls");
    let ran = ran.says("export greedy ... skipped: 0 calls").says("6 more took too much time or memory");
    let ran = ran.says("skipped: it calls `ask`").says("export save ... skipped: it uses files");
    let line = |name: &str| ran.stdout.lines().find(|line| line.contains(name)).unwrap();
    assert!(
        !line("export total").contains("which 0 reached") && !line("export divide").contains(" 0 ended"),
        "{}",
        ran.stdout
    );
    assert_eq!(sandbox.list("."), ["a.chuchu"]);
}

/// The runner stands for a processor that gets every long sum wrong.
fn a_difference_becomes_a_test() {
    let sandbox = Sandbox::with("a.chuchu", TOTAL);
    let runner = sandbox.script(
        "faulty",
        "read -r n\n{ echo \"$n\"; cat; } | \"$1\" | if [ \"$n\" -ge 40 ]; then tr 0-9 1-90; else cat; fi",
    );
    let host = crate::support::target("host").name;
    sandbox.write(
        "chuchu.yaml",
        format!("version: 1\ntargets:\n  faulty:\n    extends: {host}\n    runner: [{runner:?}]\n"),
    );
    let ran = sandbox.toolchain("verify a.chuchu --target faulty").run().exits(1).says("export total ... FAILED");
    let block = &ran.stdout[ran.stdout.find("test \"").unwrap()..ran.stdout.find("\nverify result").unwrap()];
    assert!(block.contains("; 40]\n") && block.lines().count() < 12, "{}", ran.stdout);
    sandbox.write("a.chuchu", format!("{TOTAL}{block}"));
    sandbox.toolchain("test a.chuchu").run().succeeds().says("1 passed");
}

fn a_test_that_fails_everywhere_fails() {
    let sandbox = Sandbox::with("a.chuchu", "test \"wrong\" { assert_equal(1, 2) }");
    sandbox.toolchain("verify a.chuchu").run().exits(1).says("assertion failed: 1 != 2");
    sandbox.write("a.chuchu", "export function f() { while true { } }");
    sandbox.toolchain("verify a.chuchu --calls 1").run().exits(1).says("nothing in a.chuchu could be compared");
    sandbox.write("a.chuchu", "show nothing");
    sandbox.toolchain("verify a.chuchu").run().fails_with("nothing");
}

fn arm_runs_with_and_without_neon() {
    let ran = Sandbox::with("a.chuchu", TOTAL).toolchain(&format!("verify a.chuchu --calls 3 --target {ARMV7}")).run();
    ran.succeeds().says("(baseline, neon)").says("3 calls, of which 3 reached vector code");
}
