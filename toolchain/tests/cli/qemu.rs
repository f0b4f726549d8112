//! Old and new versions of QEMU, and what `doctor` makes of one that does not work.

use std::env;
use std::path::PathBuf;

use chuchu::link::tools;
use libtest_mimic::Trial;

use crate::cross::plain_project;
use crate::support::{AARCH64, ARMV6, ARMV7, Run, Sandbox, WASM, has_target, has_zig, target};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        has_target(ARMV7) && new_qemu().is_some() => floats_work_on_old_and_new_versions;
        [ARMV7, ARMV6, AARCH64, WASM].into_iter().all(has_zig) => doctor_runs_a_program;
    ]
}

/// Version 8.1 or later: the one that `ci/qemu` unpacks, or else this machine's.
fn new_qemu() -> Option<PathBuf> {
    let unpacked =
        env::var_os("CHUCHU_CI_HOME").and_then(|home| tools::on_path(PathBuf::from(home).join("qemu/qemu-arm")));
    unpacked.or_else(|| {
        tools::runner(&target(ARMV7)).ok().filter(|it| it.contains(&"-E".into())).map(|it| it[0].clone().into())
    })
}

fn floats_work_on_old_and_new_versions() {
    // Rust's code for these uses the upper 16 float registers.
    let sandbox = plain_project("fn main() { println!(\"{}\", std::env::args().count() as f64 / 4.0) }");
    sandbox.write("a.chuchu", "use module std.math\nassign x as 0.5\nshow math.sin(x + x)\n");
    let spelled_out = "[qemu-arm, -cpu, 'cortex-a9,neon=off,vfp-d32=off']";
    sandbox
        .write("chuchu.yaml", format!("version: 1\ntargets:\n  strict: {{extends: {ARMV7}, runner: {spelled_out}}}\n"));
    sandbox.write("b.chuchu", "show 6 * 7\n");
    let usual = env::var_os("PATH").unwrap();
    let new = env::join_paths([new_qemu().unwrap().with_file_name("")].into_iter().chain(env::split_paths(&usual)));
    for path in [usual.clone(), new.unwrap()] {
        let run = |arguments: &str| sandbox.toolchain(arguments).env("PATH", &path).run();
        run(&format!("run a.chuchu -O0 --target {ARMV7}")).prints("0.841470984807897\n");
        run(&format!("cross run --engine local --target {ARMV7}")).prints("0.25\n");
        run("run b.chuchu --target strict").prints("42\n");
    }
}

fn doctor_runs_a_program() {
    let sandbox = Sandbox::new();
    sandbox.toolchain("doctor").args([ARMV7, ARMV6, AARCH64, WASM].map(|it| format!("--target={it}"))).run().succeeds();
    // As Debian 13's packages leave it, with nothing in /lib.
    std::fs::create_dir_all(sandbox.path("root/usr")).unwrap();
    sandbox.command("cp", "-r /usr/arm-linux-gnueabihf/lib root/usr").run().succeeds();
    let faults = [
        ("runner: [qemu-arm, -cpu, cortex-a99]", "cannot run a program"),
        ("runner: [qemu-aarch64]", "cannot run a program"),
        ("runner: ['true']", "`true` cannot run a program"),
        ("sysroot: root", "no program can load its libraries"),
    ];
    for (field, message) in faults {
        sandbox.write("chuchu.yaml", format!("version: 1\ntargets:\n  board: {{extends: {ARMV7}, {field}}}\n"));
        sandbox.toolchain("doctor --target board").run().exits(1).says(message).says("1 required check failed");
    }
}
