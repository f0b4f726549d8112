//! The loops that people write are vectorised, and `--remarks` says so, or says what stands in the way.

use std::fs;

use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::{ARMV7, Run, Sandbox, repository};

pub fn trials() -> Vec<Trial> {
    crate::trials![true => each_loop_gets_its_remark, processors_that_differ_are_named]
}

fn each_loop_gets_its_remark() {
    let source = fs::read_to_string(repository().join("toolchain/tests/fixtures/remarks.chuchu")).unwrap();
    let command = "build a.chuchu --remarks --emit ir -o a.ir --target x86_64-unknown-linux-gnu --message-format json";
    let printed = Sandbox::with("a.chuchu", &source).toolchain(command).run().succeeds().stdout;
    let remarks: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for (number, line) in (1..).zip(source.lines()).skip(1) {
        let Some((_, wanted)) = line.split_once("// ") else { continue };
        let (text, underlined) = wanted.rsplit_once(" at ").map_or((wanted, None), |(text, at)| (text, Some(at)));
        let here: Vec<_> =
            remarks.iter().filter(|remark| remark["severity"] == "remark" && remark["line"] == number).collect();
        let is_it = |remark: &&Value| {
            let [start, end] = ["start", "end"].map(|key| remark[key].as_u64().unwrap() as usize);
            remark["rendered"].as_str().unwrap().replace(line, "").contains(text)
                && underlined.is_none_or(|it| it == &source[start..end])
        };
        assert!(
            if wanted == "none" { here.is_empty() } else { here.iter().any(is_it) },
            "line {number} lacks `{wanted}`:\n{here:#?}"
        );
    }
}

fn processors_that_differ_are_named() {
    let source = "export function f(inout a: u8[], inout x: f32[]) {\nreassign a as a ^ 1\nreassign x as x * 2\n}";
    let ran = Sandbox::with("a.chuchu", source)
        .toolchain(&format!("build a.chuchu --remarks --emit ir --target {ARMV7}"))
        .run();
    ran.succeeds()
        .says("baseline: not vectorised")
        .says("neon: 32 iterations at once")
        .says("remark: not vectorised: `x * 2` needs floats");
}
