//! Compiles the generated kernels with optimisation, so that they are fast in debug builds too.
//!
//! If that cannot be done, as under Miri or `-Zbuild-std`, they are compiled with the rest of the crate.

use std::process::Command;
use std::{env, fs};

fn main() {
    for file in ["src/kernels.rs"] {
        println!("cargo::rerun-if-changed={file}");
        if let Some(name) = optimise(file).filter(|_| env::var_os("CARGO_CFG_MIRI").is_none()) {
            println!("cargo::rustc-cfg={name}");
        }
    }
}

/// Gives the name of the crate that it has made.
fn optimise(file: &str) -> Option<String> {
    let var = |name| env::var(name).unwrap_or_default();
    let text = fs::read_to_string(file).ok()?;
    let marked = text.split_once("// BEGIN CRATE ")?.1;
    let (name, code) = marked.rsplit_once("// END CRATE")?.0.split_once('\n')?;
    let (name, out) = (name.trim(), var("OUT_DIR"));
    fs::write(format!("{out}/{name}.rs"), format!("#![no_std]\n{code}")).ok()?;

    let version = Command::new(var("RUSTC")).arg("-V").output().ok()?.stdout;
    let version = String::from_utf8(version).ok()?;
    let has_avx512 = version.split('.').nth(1)?.parse::<u32>().ok()? >= 89;
    let words = [var("RUSTC_WRAPPER"), var("RUSTC")].join("\x1f");
    let words = format!("{words}\x1f{}", var("CARGO_ENCODED_RUSTFLAGS"));
    let mut words = words.split('\x1f').filter(|word| !word.is_empty());
    let status = Command::new(words.next()?)
        .args(words)
        .args([&format!("{name}.rs"), "--target", &var("TARGET")])
        .args(["--crate-type=rlib", "--edition=2024", "--cap-lints=allow"])
        .args(["-Copt-level=3", "-Ccodegen-units=1", "--out-dir=."])
        .arg(format!("--remap-path-prefix={out}="))
        .args(has_avx512.then_some("--cfg=chuchu_avx512"))
        .current_dir(&out)
        .status();
    println!("cargo::rustc-link-search={out}");
    status.ok()?.success().then(|| name.to_owned())
}
