//! `targets` and `doctor`, and what every command says when a tool is missing.

use std::os::unix::fs::symlink;
use std::process::Command;

use chuchu::link::{Rust, tools};
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{ARMV7, Run, Sandbox, has_zig};

const ABSENT: &str = "armv5te-unknown-linux-gnueabi";

pub fn trials() -> Vec<Trial> {
    crate::trials![
        true => targets_shows_a_projects_own, a_mistake_in_the_manifest_shows_its_line, completions_name_the_commands,
            llvm_is_found_where_rustc_loads_it_from;
        has_zig(ARMV7) => doctor_names_each_fix, a_missing_tool_stops_a_build_before_it_starts;
    ]
}

/// The toolchain on a machine that has Rust and its own linker, and nothing else.
fn with_rust_alone(sandbox: &Sandbox, arguments: &str) -> Command {
    let bin = sandbox.path("bin");
    if std::fs::create_dir(&bin).is_ok() {
        symlink(Rust::find().unwrap().program("rustc"), bin.join("rustc")).unwrap();
        symlink(tools::on_path("cc").unwrap(), bin.join("cc")).unwrap();
    }
    let mut command = sandbox.toolchain(arguments);
    command.env("PATH", bin).env_remove("CROSS_CONTAINER_ENGINE");
    command
}

fn project() -> Sandbox {
    let manifest = format!(
        "version: 1\ntargets:\n  screen: {{extends: {ARMV7}-sdl, sysroot: root}}\n  {ABSENT}: {{runtime: arm32}}\n"
    );
    let sandbox = Sandbox::with("chuchu.yaml", manifest);
    sandbox.write("Cargo.toml", "[package]\nname = 'app'\nedition = '2024'\n");
    sandbox.write("src/main.rs", "fn main() {}");
    sandbox.write("a.chuchu", "show 1\n");
    sandbox
}

fn targets_shows_a_projects_own() {
    let sandbox = project();
    sandbox.toolchain("targets").run().succeeds().says("(host)").says("\nscreen ");
    let all: Vec<Value> =
        serde_json::from_str(&with_rust_alone(&sandbox, "targets --json").run().succeeds().stdout).unwrap();
    let host = all.iter().find(|target| target["host"] == true).unwrap();
    assert_eq!(
        host["ready"],
        json!({"standalone": true, "run": true, "cargo": true, "zig": false, "container": false})
    );
    let screen = all.iter().find(|target| target["name"] == "screen").unwrap();
    assert_eq!((&screen["triple"], &screen["sysroot"]), (&json!(ARMV7), &json!(sandbox.path("root"))));
    assert!(screen["missing"].to_string().contains("qemu-user-static"));
}

fn a_mistake_in_the_manifest_shows_its_line() {
    let sandbox = project();
    sandbox.write("chuchu.yaml", format!("version: 1\ntargets:\n  pi:\n    extends: {ARMV7}\n    cpu: cortex-a27\n"));
    for command in ["targets", "doctor", "build a.chuchu", "cross --all", "ci", "dist", "runtime build"] {
        sandbox.toolchain(command).run().fails_with("chuchu.yaml:5:10").says("cpu: cortex-a27").says("did you mean");
    }
}

fn completions_name_the_commands() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        Sandbox::new().toolchain(&format!("completions {shell}")).run().succeeds().says("verify-reproducible");
    }
}

fn doctor_names_each_fix() {
    let sandbox = project();
    sandbox.toolchain(&format!("doctor --target {ARMV7}")).run().succeeds().says("Nothing that is required is missing");
    (with_rust_alone(&sandbox, "doctor").env("CHUCHU_LLVM", "/absent").run().exits(1))
        .says("unset CHUCHU_LLVM")
        .says("apt-get install gcc-arm-linux-gnueabihf libc6-dev-armhf-cross`")
        .says("apt-get install qemu-user-static`")
        .says("apt-get install podman`")
        .says("cargo install cross --version 0.2.5")
        .says(&format!("rustup target add {ABSENT}`"))
        .says("chuchu-toolchain sysroot --target screen`");
}

fn a_missing_tool_stops_a_build_before_it_starts() {
    let sandbox = project();
    sandbox.write("window.chuchu", "use module std.sdl\nsdl.open(\"a\", 8, 8)\n");
    let alone = |arguments: &str| with_rust_alone(&sandbox, arguments).run();
    alone(&format!("cross --target {ARMV7}")).fails_with("apt-get install gcc-arm-linux-gnueabihf");
    alone(&format!("cross test --target {ARMV7}")).exits(1).says("apt-get install qemu-user-static");
    alone(&format!("cross --target {ARMV7} --engine cross"))
        .exits(1)
        .says("apt-get install podman")
        .says("cargo install cross");
    alone(&format!("cross --target {ABSENT} --engine local")).fails_with("rustup target add");
    alone(&format!("build a.chuchu --target {ABSENT}")).fails_with("rustup target add");
    alone(&format!("run a.chuchu --target {ARMV7}")).fails_with("apt-get install qemu-user-static");
    sandbox.toolchain("cross --target screen --engine local").run().fails_with("sysroot --target screen");
    sandbox.toolchain("build window.chuchu --target screen").run().fails_with("sysroot --target screen");
    assert!(!sandbox.path("target").exists());
    // No cross compiler is needed for this one.
    alone(&format!("build a.chuchu --target {ARMV7}")).succeeds();
}

fn llvm_is_found_where_rustc_loads_it_from() {
    let sandbox = Sandbox::with("a.chuchu", "show 1\n");
    // As with Nix: a wrapper, whose sysroot has no LLVM in it.
    let rustc = Rust::find().unwrap().program("rustc");
    let wrapper = sandbox
        .script("rustc", &format!("[ \"$1\" = --print ] && exec echo /nowhere\nexec '{}' \"$@\"", rustc.display()));
    let mut doctor = sandbox.toolchain("doctor");
    let ran = doctor.env("RUSTC", &wrapper).env_remove("CHUCHU_LLVM").env_remove("LD_LIBRARY_PATH").run();
    let line = ran.stdout.lines().find(|line| line.contains(" LLVM ")).unwrap();
    assert!(line.contains(" ok ") && line.contains(Rust::find().unwrap().sysroot.to_str().unwrap()), "{line}");
}
