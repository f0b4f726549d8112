//! What `cross` hands over runs on the board: the engine that is chosen, and the check after each link.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::{env, fs};

use chuchu::link::tools;
use libtest_mimic::Trial;

use crate::cross::plain_project;
use crate::support::{ARMV6, ARMV7, Run, Sandbox, has_zig};

/// Debian's C library for ARMv5. It is the only one at hand that an ARM1176 can run.
const ARMEL: &str = "/usr/arm-linux-gnueabi";
const MAIN: &str = r#"fn main() {
    let third = std::thread::spawn(|| std::env::args().count() as f64 / 3.0);
    println!("{:.3}", third.join().unwrap());
}"#;

pub fn trials() -> Vec<Trial> {
    crate::trials![
        has_zig(ARMV6) && Path::new(ARMEL).exists() => an_armv6_program_runs_on_an_arm1176;
        has_zig(ARMV6) => code_for_a_later_processor_is_refused;
        has_zig(ARMV7) => a_program_needs_no_later_glibc_than_the_board_has, without_zig_the_cure_is_named;
    ]
}

fn board(sandbox: &Sandbox, parent: &str, fields: &str) {
    sandbox.write("chuchu.yaml", format!("version: 1\ntargets:\n  board: {{extends: {parent}, {fields}}}\n"));
}

/// The minor number of the latest glibc that `readelf` finds named in a file.
fn glibc_needed(sandbox: &Sandbox, file: &str) -> u32 {
    let versions = sandbox.command("readelf", "--version-info").arg(file).run().succeeds().stdout;
    let minors = versions.split("Name: GLIBC_2.").skip(1).map(|rest| rest.split(' ').next().unwrap().parse().unwrap());
    minors.max().unwrap()
}

fn an_armv6_program_runs_on_an_arm1176() {
    let sandbox = plain_project(MAIN);
    let ran = sandbox.toolchain(&format!("cross run --target {ARMV6}")).run().prints("0.333\n");
    ran.says("links for ARMv7").says("with the engine `zig`").says("QEMU emulates ARMv7");

    // That library's loader has another name. Nothing else in the program changes.
    let script = format!(
        "sed 's/ld-linux-armhf.so.3/ld-linux.so.3\\x00\\x00\\x00\\x00\\x00\\x00/g' \"$1\" >copy && chmod +x copy
        exec {} -cpu arm1176 -L {ARMEL} copy",
        tools::runner(&crate::support::target(ARMV6)).unwrap()[0]
    );
    let runner = sandbox.script("arm1176", &script);
    sandbox.command(&runner, &format!("target/{ARMV6}/debug/app")).run().prints("0.333\n");

    // What Debian's linker makes is never started, and the emulator does tell the two apart.
    let local = sandbox.toolchain(&format!("cross run --target {ARMV6} --engine local")).run();
    assert_eq!(local.fails_with("app needs ARMv7").says("--engine zig").stdout, "");
    assert!(sandbox.command(&runner, &format!("target/{ARMV6}/debug/app")).run().status.signal().is_some());
}

fn code_for_a_later_processor_is_refused() {
    let sandbox =
        plain_project("unsafe extern \"C\" { safe fn seven() -> i32; }\nfn main() { println!(\"{}\", seven()) }");
    sandbox.write("seven.c", "int seven(void) { return 7; }");
    sandbox.command("arm-linux-gnueabihf-gcc", "-c seven.c").run().succeeds();
    sandbox.command("ar", "rcs libseven.a seven.o").run().succeeds();
    let link =
        r#"println!("cargo::rustc-link-search={}\ncargo::rustc-link-lib=static=seven", env!("CARGO_MANIFEST_DIR"))"#;
    sandbox.write("build.rs", format!("fn main() {{ {link} }}"));
    let cross = |options: &str| sandbox.toolchain(&format!("cross --target {ARMV6} {options}"));
    cross("").run().fails_with("libseven.a needs ARMv7");
    cross("--no-instruction-check").run().succeeds();
    cross("").env("RUSTFLAGS", "-C target-cpu=cortex-a72").run().fails_with("programs need ARMv8").says("set `cpu`");
    let mut armv7 = sandbox.toolchain(&format!("cross --target {ARMV7}"));
    armv7.env("RUSTFLAGS", "-Ctarget-feature=+neon").run().fails_with("programs need NEON");
    armv7.env("RUSTFLAGS", "-Ctarget-feature=+hwdiv-arm").run().fails_with("programs need integer division");
    armv7.env("RUSTFLAGS", "-Ctarget-cpu=native").run().succeeds();
    sandbox.command("arm-linux-gnueabihf-gcc", "-mfpu=neon -c seven.c").run().succeeds();
    sandbox.command("ar", "rcs libseven.a seven.o").run().succeeds();
    armv7.run().fails_with("libseven.a needs NEON");
    sandbox
        .toolchain(&format!("cross test --target {ARMV7}"))
        .env("CHUCHU_VARIANT", "avx2")
        .run()
        .fails_with("baseline, neon");
}

fn a_program_needs_no_later_glibc_than_the_board_has() {
    let sandbox = plain_project(MAIN);
    let (program, cross) = (format!("target/boards/board/{ARMV7}/debug/app"), |rest: &str| {
        sandbox.toolchain(&format!("cross --target board {rest}")).run()
    });
    board(&sandbox, ARMV7, "");
    cross("").succeeds().says("with the engine `zig`");
    assert_eq!(glibc_needed(&sandbox, &program), 28);
    cross("--engine local").succeeds().says("needs glibc 2.34 on the board");
    assert_eq!(glibc_needed(&sandbox, &program), 34);

    board(&sandbox, ARMV7, "glibc: 2.24");
    cross("--engine local").fails_with("needs glibc 2.34, but board has 2.24").says("--engine zig");
    cross("run").prints("0.333\n");
    assert!(glibc_needed(&sandbox, &program) <= 24);
    board(&sandbox, ARMV7, "glibc: 2.99");
    cross("").succeeds().says("with the engine `local`");

    sandbox.write("a.chuchu", "show 1\n");
    board(&sandbox, "x86_64-unknown-linux-gnu", "glibc: 2.24");
    sandbox.toolchain("build a.chuchu --target board").run().fails_with("it would need glibc 2.3");
    assert!(!sandbox.path("a").exists());
}

fn without_zig_the_cure_is_named() {
    let sandbox = plain_project(MAIN);
    fs::create_dir(sandbox.path("bin")).unwrap();
    let programs = env::split_paths(&env::var_os("PATH").unwrap())
        .flat_map(|it| it.read_dir())
        .flatten()
        .flatten()
        .collect::<Vec<_>>();
    let mut taken = BTreeSet::from(["cargo-zigbuild".into(), "cross".into()]);
    for program in programs.into_iter().filter(|program| taken.insert(program.file_name())) {
        symlink(program.path(), sandbox.path("bin").join(program.file_name())).unwrap();
    }
    let without = |arguments: &str| sandbox.toolchain(arguments).env("PATH", sandbox.path("bin")).run();
    let install = "pipx install cargo-zigbuild";
    without(&format!("cross --target {ARMV7}")).fails_with("links for glibc 2.").says(install).says("write `glibc: 2.");
    without(&format!("cross test --target {ARMV6}")).fails_with("links for ARMv7").says(install);
    without(&format!("doctor --target {ARMV7}")).exits(1).says(install);
    // Nothing is handed over here.
    without(&format!("cross run --target {ARMV7}")).prints("0.333\n");
}
