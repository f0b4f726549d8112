//! Builds kernels/mod.rs as one crate for each set of flags.
//!
//! Cargo cannot give one package its own `-Ctarget-cpu`, and `#[target_feature]` would leave out both the tuning and any
//! iterator that is not inlined, which would be unfair to Rust. So this runs rustc itself.

use std::env;
use std::process::Command;

fn main() {
    let given = |name| env::var(name).expect("Cargo sets it");
    let (out_dir, target, level) = (given("OUT_DIR"), given("TARGET"), given("OPT_LEVEL"));
    // A test only compares results, and may be run from a cache on another processor.
    let tuned = level != "0" && target == given("HOST");
    let is_x86 = given("CARGO_CFG_TARGET_ARCH") == "x86_64";
    let builds = [
        ("checked", Some("-Coverflow-checks=on")),
        ("release", None),
        ("native", tuned.then_some("-Ctarget-cpu=native")),
        ("avx2", (tuned && is_x86).then_some("-Ctarget-cpu=x86-64-v3")),
    ];
    for (name, flag) in builds {
        let status = Command::new(given("RUSTC"))
            .args(["kernels/mod.rs", "--edition=2024", "--crate-type=rlib", "--crate-name", name])
            .args(["--target", &target, "--out-dir", &out_dir, &format!("-Copt-level={level}")])
            .args(["-Ccodegen-units=1", "-Coverflow-checks=off"])
            .args(flag)
            .status()
            .expect("rustc starts");
        assert!(status.success(), "rustc could not build `{name}`");
    }
    let version = Command::new(given("RUSTC")).arg("--version").output().expect("rustc starts").stdout;
    println!("cargo::rustc-env=RUSTC_VERSION={}", String::from_utf8_lossy(&version).trim_end());
    println!("cargo::rustc-link-search={out_dir}");
    println!("cargo::rerun-if-changed=kernels");
}
