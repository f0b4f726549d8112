//! Compiles what the Rust back end has written as a crate of its own. It then has its own level of optimisation, and
//! none of the package's lints.

use std::env;
use std::path::Path;
use std::process::Command;

use chuchu::OptLevel;
use chuchu::rust::LINTS;

use crate::Error;
use crate::cargo::Cargo;
use crate::module::write;

/// Says whether `libNAME.rlib` is now in `folder`. It is not where only Cargo can find `core`, as with `-Zbuild-std`, or
/// under Miri. The code is then included as a module, and rustc reports anything that is really wrong with it.
pub(crate) fn make_crate(code: &str, name: &str, level: OptLevel, debug: bool, folder: &Path) -> Result<bool, Error> {
    let file = format!("{name}.rs");
    write(&folder.join(&file), format!("#![no_std]\n#![allow({LINTS})]\n{code}").as_bytes())?;
    let wrapper = env::var_os("RUSTC_WRAPPER").filter(|wrapper| !wrapper.is_empty());
    let mut words = wrapper.into_iter().chain([Cargo::given("RUSTC")?.into()]);
    let mut rustc = Command::new(words.next().expect("rustc is among them"));
    rustc.args(words).current_dir(folder).args([&file, "--crate-type=rlib", "--edition=2024", "--cap-lints=allow"]);
    rustc.args(["--target", &Cargo::given("TARGET")?, "--out-dir=.", "-Ccodegen-units=1"]);
    rustc.args(Cargo::given("CARGO_ENCODED_RUSTFLAGS")?.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.arg(format!("-Copt-level={}", level.as_rustc())).arg(format!("-Cdebuginfo={}", 2 * u8::from(debug)));
    rustc.arg("-Cdebug-assertions=off").args((!debug).then(|| format!("--remap-path-prefix={}=", folder.display())));
    Ok(env::var_os("CARGO_CFG_MIRI").is_none() && rustc.output().is_ok_and(|output| output.status.success()))
}
