//! Compiles the generated kernels with optimisation, so that they are fast in debug builds too.
//!
//! If that cannot be done, as under Miri or `-Zbuild-std`, they are compiled with the rest of the crate.

use std::process::Command;
use std::{env, fs};

/// What `chuchu-toolchain generate` has written.
const FILES: &[&str] = &["src/kernels.rs"];

fn main() {
    let version = Command::new(var("RUSTC")).arg("-V").output();
    let version = version.map_or(Vec::new(), |output| output.stdout);
    let minor = version.split(|&byte| byte == b'.').nth(1);
    let has_avx512 = minor.is_some_and(|minor| (minor.len(), minor) >= (2, b"89"));
    if has_avx512 {
        println!("cargo::rustc-cfg=chuchu_avx512");
    }
    let is_slow = var("PROFILE") == "debug" || matches!(&*var("OPT_LEVEL"), "0" | "1");
    for file in FILES {
        println!("cargo::rerun-if-changed={file}");
        if is_slow && env::var_os("CARGO_CFG_MIRI").is_none() {
            optimise(file, has_avx512);
        }
    }
}

fn var(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// Makes a static library of the marked part of a file, and sets the `cfg` that uses it.
fn optimise(file: &str, has_avx512: bool) -> Option<()> {
    let text = fs::read_to_string(file).ok()?;
    let marked = text.split_once("// BEGIN LIBRARY ")?.1;
    let (name, code) = marked.rsplit_once("// END LIBRARY")?.0.split_once('\n')?;
    let (name, out) = (name.trim(), var("OUT_DIR"));
    let export = "pub unsafe extern \"C\" fn ";
    let code = code.replace(export, &format!("#[unsafe(no_mangle)] {export}"));
    fs::write(format!("{out}/{name}.rs"), format!("#![no_std]\n{code}")).ok()?;

    let words = ["RUSTC_WRAPPER", "RUSTC", "CARGO_ENCODED_RUSTFLAGS"].map(var);
    let words = words.iter().flat_map(|words| words.split('\x1f'));
    let mut words = words.filter(|word| !word.is_empty());
    let status = Command::new(words.next()?)
        .args(words)
        .args([&format!("{name}.rs"), "--target", &var("TARGET")])
        .args(["--crate-type=rlib", "--edition=2024", "--cap-lints=allow"])
        .args(["-Copt-level=3", "-Ccodegen-units=1", "-Cpanic=abort"])
        .args(has_avx512.then_some("--cfg=chuchu_avx512"))
        .arg(format!("--remap-path-prefix={out}="))
        .current_dir(&out)
        .status();
    status.ok()?.success().then_some(())?;

    // An rlib is an archive. Its metadata is renamed, so that it does not pass for this crate's.
    let mut archive = fs::read(format!("{out}/lib{name}.rlib")).ok()?;
    while let Some(name) = archive.windows(9).position(|it| it == b"lib.rmeta") {
        archive[name] = b'_';
    }
    let file = match &*var("CARGO_CFG_TARGET_ENV") {
        "msvc" => format!("{out}/{name}.lib"),
        _ => format!("{out}/lib{name}.a"),
    };
    fs::write(file, archive).ok()?;
    println!("cargo::rustc-link-search=native={out}");
    println!("cargo::rustc-cfg={name}");
    Some(())
}
