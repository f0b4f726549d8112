//! The loops that people write are vectorised, and `--remarks` says so.

use std::fs;

use libtest_mimic::Trial;

use crate::support::{Run, Sandbox, repository};

pub fn trials() -> Vec<Trial> {
    crate::trials![true => each_loop_gets_its_remark]
}

fn each_loop_gets_its_remark() {
    let source = fs::read_to_string(repository().join("toolchain/tests/fixtures/remarks.chuchu")).unwrap();
    let sandbox = Sandbox::new();
    sandbox.write("a.chuchu", &source);
    let command = "build a.chuchu --remarks --emit obj --target x86_64-unknown-linux-gnu";
    let remarks = sandbox.toolchain(command).run().succeeds().stderr;
    for (number, line) in (1..).zip(source.lines()).skip(1) {
        let Some((_, wanted)) = line.split_once("// ") else { continue };
        let is_it = |remark: &str| remark.starts_with(&format!("a.chuchu:{number}:")) && remark.contains(wanted);
        assert!(remarks.lines().any(is_it), "line {number} lacks `{wanted}`:\n{remarks}");
    }
}
