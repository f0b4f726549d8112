//! `cross` with the engine `local`.

use std::fs;
use std::path::{Path, PathBuf};

use chuchu::link::sha256;
use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::{AARCH64, ARMV6, ARMV7, Run, Sandbox, TOOLCHAIN, has, has_target};

pub const APP_OUTPUT: &str =
    "brightened: [40, 140, 240, 255]\ndot product: 11\nno dot product: integer overflow at src/kernels.chuchu:";

pub fn trials() -> Vec<Trial> {
    crate::trials![
        has_target(ARMV7) && has("unshare") => an_app_runs_and_is_the_same_wherever_it_is_built;
        [ARMV7, ARMV6, AARCH64].into_iter().all(has_target) => one_failure_does_not_hide_the_others,
            a_board_has_its_own_flags_and_folder, a_difference_between_builds_is_named;
    ]
}

/// A Cargo project with no chuchu in it, which builds in a second.
pub fn plain_project(main: &str) -> Sandbox {
    let sandbox = Sandbox::with("Cargo.toml", "[package]\nname = 'app'\nedition = '2024'\n");
    sandbox.write("src/main.rs", main);
    sandbox
}

/// What the app's build script wrote, by name.
fn generated(target_folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let entries = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let builds = entries(target_folder.join(ARMV7).join("debug/build"));
    let mut pending: Vec<_> = builds
        .filter(|folder| folder.file_name().unwrap().as_encoded_bytes().starts_with(b"app-"))
        .map(|folder| folder.join("out"))
        .collect();
    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        if path.extension().is_some_and(|end| end == "o" || end == "a" || end == "rs") {
            files.push((path.strip_prefix(target_folder).unwrap().to_owned(), fs::read(&path).unwrap()));
        }
        pending.extend(entries(path));
    }
    files.sort();
    files
}

fn an_app_runs_and_is_the_same_wherever_it_is_built() {
    let (first, second) = (Sandbox::new(), Sandbox::new());
    first.toolchain("new app").run().succeeds();
    // The hard-float ABI fills gaps among the float registers, and starts an `i64` at an even one of the others.
    let export = "export function mix(a: f32, b: int, c: float, d: f32, e: i8, f: int) be float[6] { return [a, b, c, d, e, f] }";
    let call = "#[test] fn mix() { assert_eq!(kernels::mix(0.5, 1 << 40, 0.1, 1.5, -3, -1 << 33).unwrap(), [0.5, 2f64.powi(40), 0.1, 1.5, -3.0, -2f64.powi(33)]) }";
    for (file, text) in [("app/src/kernels.chuchu", export), ("app/src/main.rs", call)] {
        first.write(file, first.text(file) + text);
    }
    let cross =
        |verb| first.toolchain(&format!("cross {verb} --target {ARMV7}")).current_dir(first.path("app/src")).run();
    cross("run").succeeds().says("with the engine `local`").says(APP_OUTPUT);
    cross("test").succeeds().says("test mix ... ok\n");
    let executable = first.read(format!("app/target/{ARMV7}/debug/app"));

    let outputs = generated(&first.path("app/target"));
    let (archive, _) = outputs.iter().find(|(path, _)| path.extension().unwrap() == "a").unwrap();
    let runtime = first
        .list(&format!("app/target/{ARMV7}/debug/deps"))
        .into_iter()
        .find(|name| name.starts_with("libchuchu_runtime") && name.ends_with(".rlib"));
    // These are the C library's and the compiler's to define, and a second copy could replace theirs.
    for library in [archive.clone(), Path::new(ARMV7).join("debug/deps").join(runtime.unwrap())] {
        let symbols = first
            .command("arm-linux-gnueabihf-readelf", "--symbols --wide")
            .arg(first.path("app/target").join(library))
            .run()
            .stdout;
        let defined: Vec<_> =
            symbols.lines().filter(|line| line.contains(" FUNC ") && !line.contains(" UND ")).collect();
        assert!(
            !defined.is_empty() && !defined.iter().any(|line| line.contains(" __aeabi_") || line.contains(" mem")),
            "{symbols}"
        );
    }

    // Another path, target folder, user, time zone and time.
    let copy = second.path("deeper down/é");
    fs::create_dir_all(&copy).unwrap();
    first
        .command("cp", "-r app/Cargo.toml app/Cargo.lock app/build.rs app/chuchu.yaml app/src")
        .arg(&copy)
        .run()
        .succeeds();
    let mut again = second.command("unshare", "--map-user=4321 --map-group=4321");
    again
        .args([TOOLCHAIN, "cross", "--target", ARMV7])
        .current_dir(&copy)
        .env("CARGO_TARGET_DIR", second.path("elsewhere"));
    again.env("TZ", "Asia/Kathmandu").env("USER", "other").run().succeeds();
    let others = generated(&second.path("elsewhere"));
    assert_eq!(outputs.len(), others.len());
    outputs.iter().zip(&others).for_each(|(one, other)| assert!(one == other, "{} differs", one.0.display()));
    assert!(executable == second.read(format!("elsewhere/{ARMV7}/debug/app")), "the executables differ");
}

fn one_failure_does_not_hide_the_others() {
    let sandbox = plain_project("#[cfg(target_arch = \"aarch64\")]\ncompile_error!(\"not here\");\nfn main() {}");
    let ran =
        sandbox.toolchain("cross --all --engine local --release").run().exits(1).says("[2/4] aarch64").says("not here");
    let rows: Vec<Vec<_>> = ran
        .stdout
        .trim()
        .lines()
        .map(|line| line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect())
        .collect();
    assert_eq!(rows[0], ["target", "result", "artefact", "size", "time"]);
    assert_eq!(rows[2][..3], [AARCH64, "build failed", "-"]);
    assert_eq!(rows[3][..3], [ARMV7, "ok", &format!("target/{ARMV7}/release/app")]);
    assert_eq!(rows[4][..2], [ARMV6, "ok, as ARMv7"]);
    sandbox.toolchain(&format!("cross test --target {ARMV6}")).run().succeeds().says("will not run on ARMv6");

    let record: Value =
        serde_json::from_slice(&sandbox.read(format!("target/{ARMV7}/release/chuchu-build.json"))).unwrap();
    assert_eq!(record["artefacts"][0]["sha256"], sha256(&sandbox.read(format!("target/{ARMV7}/release/app"))));
    assert_eq!(record["target"]["linker"], "arm-linux-gnueabihf-gcc");
    assert!(record["tools"]["rustc"].as_str().unwrap().starts_with("rustc 1."));
}

fn a_board_has_its_own_flags_and_folder() {
    let main = "fn main() {
        println!(\"{} {} {:?}\", env!(\"CHUCHU_TARGET\"), cfg!(mine), std::env::args().nth(1));
        std::process::exit(7)
    }";
    let sandbox = plain_project(main);
    sandbox.write(".cargo/config.toml", "build.rustflags = ['--cfg=mine']");
    sandbox.script("my tools/run", "echo through the runner\nexec qemu-arm-static -L /usr/arm-linux-gnueabihf \"$@\"");
    let board = format!("  pi4: {{extends: {ARMV7}, cpu: cortex-a72, features: [+neon], runner: [my tools/run]}}");
    sandbox.write("chuchu.yaml", format!("version: 1\ntargets:\n  {ARMV7}:\n{board}\n"));
    let ran = sandbox.toolchain("cross run --target pi4 -- -- -x").run().exits(7);
    assert_eq!(ran.stdout, "through the runner\npi4 true Some(\"-x\")\n");
    sandbox.toolchain("cross --all").run().succeeds();
    let attributes =
        |folder| sandbox.command("arm-linux-gnueabihf-readelf", &format!("-A {folder}/{ARMV7}/debug/app")).run();
    attributes("target/boards/pi4").says("Tag_CPU_arch: v8").says("NEON");
    attributes("target").says("Tag_CPU_arch: v7");
}

fn a_difference_between_builds_is_named() {
    let sandbox = Sandbox::with(
        "app/Cargo.toml",
        "[package]\nname = 'app'\nedition = '2024'\n[dependencies]\nnear.path = '../near'\n",
    );
    sandbox.write("near/Cargo.toml", "[package]\nname = 'near'\nedition = '2024'\n");
    sandbox.write("near/src/lib.rs", "pub fn f() {}");
    sandbox.write("app/src/lib.rs", "pub use near::f;");
    sandbox.write("app/src/main.rs", "fn main() { app::f() }");
    let verify = || {
        sandbox
            .toolchain(&format!("cross --verify-reproducible --target {ARMV7}"))
            .current_dir(sandbox.path("app"))
            .run()
    };
    verify().succeeds().says("ok, reproducible");
    sandbox.write("app/src/bin/leaky.rs", "fn main() { print!(env!(\"CARGO_MANIFEST_DIR\")) }");
    verify().fails_with("debug/leaky differs between the two builds").says("not reproducible");
    assert!(!sandbox.list("app/target").iter().any(|name| name.starts_with("verify-")));
}
