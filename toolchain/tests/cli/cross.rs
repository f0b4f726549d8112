//! `cross` with the linkers on this machine.

use std::fs;
use std::path::{Path, PathBuf};

use chuchu::link::{sha256, tools};
use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::{AARCH64, ARMV6, ARMV7, Run, Sandbox, TOOLCHAIN, has, has_target, has_zig, repository, target};

pub const APP_OUTPUT: &str =
    "brightened: [40, 140, 240, 255]\ndot product: 11\nno dot product: integer overflow at src/kernels.chuchu:";

pub fn trials() -> Vec<Trial> {
    crate::trials![
        has_zig(ARMV7) && has("unshare") => an_app_runs_and_is_the_same_wherever_it_is_built;
        has_zig(ARMV7) => a_board_reaches_libraries_and_each_variant_is_tested, a_difference_between_builds_is_named;
        [ARMV7, ARMV6, AARCH64].into_iter().all(has_target) => one_failure_does_not_hide_the_others,
            a_board_has_its_own_flags_and_folder;
        true => flags_come_from_wherever_cargo_takes_them, any_folder_layout_of_cargos_will_do;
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
    cross("run").succeeds().says("with the engine `zig`").says(APP_OUTPUT);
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
    assert_eq!(rows[4][..2], [ARMV6, "failed"]);
    assert!(ran.stderr.contains(&format!("release/app needs ARMv7, which {ARMV6} lacks")), "{}", ran.stderr);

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
    let ran = sandbox.toolchain("cross run --target pi4 --engine local -- -- -x").run().exits(7);
    assert_eq!(ran.stdout, "through the runner\npi4 true Some(\"-x\")\n");
    sandbox.toolchain("cross --all --engine local").run().succeeds();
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

fn a_board_reaches_libraries_and_each_variant_is_tested() {
    let sandbox = Sandbox::new();
    for command in ["new app", "new kernels --template lib"] {
        sandbox.toolchain(command).run().succeeds();
    }
    sandbox.write("app/Cargo.lock", fs::read(repository().join("Cargo.lock")).unwrap());
    let manifest =
        sandbox.text("app/Cargo.toml").replace("dependencies]\n", "dependencies]\nkernels.path = '../kernels'\n");
    sandbox.write("app/Cargo.toml", manifest);
    let test = r#"#[test] fn processor() {
        unsafe extern "C" { safe fn getauxval(key: usize) -> usize; }
        println!("NEON {}, variant {}", getauxval(16) >> 12 & 1, chuchu_runtime::variant::chosen());
        assert!(std::env::var("FAIL_ON").ok() != std::env::var("CHUCHU_VARIANT").ok());
    }"#;
    sandbox.write("app/src/main.rs", sandbox.text("app/src/main.rs") + test);
    let cross = |fields: &str, fail_on: &str| {
        sandbox.write("app/chuchu.yaml", format!("version: 1\ntargets:\n  pi: {{extends: {ARMV7}, {fields}}}\n"));
        let mut command = sandbox.toolchain("cross test --target pi -- -- --nocapture");
        let ran = command.current_dir(sandbox.path("app")).env("FAIL_ON", fail_on).run();
        let runs: Vec<_> = ran.stdout.lines().filter_map(|line| Some(line[line.find("NEON ")?..].to_owned())).collect();
        (ran, runs)
    };
    // QEMU 8.1 and later cannot take NEON away from Rust's code.
    let has_neon = u8::from(!tools::runner(&target(ARMV7)).unwrap().iter().any(|word| word.contains("neon=off")));
    let (ran, runs) = cross("", "");
    ran.succeeds().says("ok (baseline, neon)");
    assert_eq!(runs, [format!("NEON {has_neon}, variant 0"), "NEON 1, variant 1".into()]);
    cross("", "neon").0.exits(1).says("tests failed (neon)");
    cross("", "baseline").0.exits(1).says("tests failed (baseline)");
    // The library's own manifest has NEON, but the board's word goes over it.
    assert_eq!(cross("variants: []", "").1, [format!("NEON {has_neon}, variant 0")]);
    assert_eq!(cross("features: [+neon]", "").1.len(), 1);
}

fn flags_come_from_wherever_cargo_takes_them() {
    let main = r#"fn main() { print!("{:?}", [cfg!(file), cfg!(option), cfg!(variable), cfg!(debug_assertions)]) }"#;
    let sandbox = plain_project(main);
    sandbox.write(".cargo/config.toml", "build.rustflags = ['--cfg=file']");
    sandbox.write("more.toml", "[target.'cfg(unix)']\nrustflags = '--cfg option -Cdebug-assertions=no'");
    let run = |options: &str| sandbox.toolchain(&format!("cross run --target host -- {options}"));
    run("").run().prints("[true, false, false, true]");
    run("--config build.rustflags=['--cfg=option']").run().prints("[true, true, false, true]");
    run("--config=more.toml").run().prints("[false, true, false, false]");
    run("--config more.toml").env("RUSTFLAGS", "--cfg variable").run().prints("[false, false, true, true]");
    run("--config build.rustflags=[").run().fails_with("Cargo cannot work with its configuration");
}

fn any_folder_layout_of_cargos_will_do() {
    let sandbox = plain_project("fn main() { inner::f() }\n#[test] fn passes() {}");
    let workspace = "[workspace]\n[dependencies]\ninner.path = 'inner'\n";
    sandbox.write("Cargo.toml", sandbox.text("Cargo.toml") + workspace);
    sandbox.write("inner/Cargo.toml", "[package]\nname = 'inner'\nedition = '2024'\n");
    sandbox.write("inner/src/lib.rs", "pub fn f() {}");
    sandbox.write("src/lib.rs", "");
    let host = target("host").triple;
    for (folder, is_new, build_folder) in [("old", false, "old"), ("new", true, "new"), ("apart", true, "work")] {
        let cross = |verb: &str| {
            let mut command = sandbox.toolchain(&format!("cross {verb}"));
            command.env("RUSTC_BOOTSTRAP", "1").env("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", is_new.to_string());
            command.env("CARGO_TARGET_DIR", folder).env("CARGO_BUILD_BUILD_DIR", sandbox.path(build_folder)).run()
        };
        for format in ["", "-- --message-format short"] {
            let table = cross(&format!("build --target host {format}")).succeeds().stdout;
            let listed: Vec<_> = table.split_whitespace().filter(|word| word.contains('/')).collect();
            assert_eq!(listed, ["app", "libapp.rlib"].map(|name| format!("{folder}/{host}/debug/{name}")));
        }
        cross("test --target host").succeeds().says("test passes ... ok");
        let record = sandbox.read(format!("{folder}/{host}/debug/chuchu-build.json"));
        assert_eq!(serde_json::from_slice::<Value>(&record).unwrap()["command"], "build");
    }
}
