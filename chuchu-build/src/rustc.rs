//! Compiles what the Rust back end has written into an object file. It then has its own level of optimisation, and
//! none of the package's lints.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use chuchu::OptLevel;

use crate::Error;
use crate::cargo::Cargo;
use crate::module::write;
use crate::settings::CodeSettings;

/// Says whether `object` is now there. If not, the code is to be included as a
/// module, and rustc then reports anything that is really wrong with it.
///
/// That is so where only Cargo can find `core`, as with `-Zbuild-std`, and under Miri.
pub(crate) fn compile(code: &str, name: &str, settings: &CodeSettings, object: &Path) -> Result<bool, Error> {
    let (source, listing) = (object.with_extension("rs"), object.with_extension("ll"));
    write(&source, code.as_bytes())?;
    let folder = source.parent().expect("it is in OUT_DIR");
    let wrapper = env::var_os("RUSTC_WRAPPER").filter(|wrapper| !wrapper.is_empty());
    let mut words = wrapper.into_iter().chain([Cargo::given("RUSTC")?.into()]);
    let mut rustc = Command::new(words.next().expect("rustc is among them"));
    rustc.args(words).current_dir(folder).args(source.file_name());
    rustc.args(["--crate-type=rlib", "--crate-name", name, "--edition=2024", "--cap-lints=allow"]);
    let emit = |kind, path: &Path| format!("--emit={kind}={}", path.file_name().unwrap_or_default().display());
    rustc.args(["--target", &Cargo::given("TARGET")?, &emit("obj", object), &emit("llvm-ir", &listing)]);
    rustc.args(Cargo::given("CARGO_ENCODED_RUSTFLAGS")?.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.arg(format!("-Copt-level={}", settings.level.as_rustc()));
    rustc.arg(format!("-Cdebuginfo={}", 2 * u8::from(settings.debug)));
    rustc.args([
        "-Ccodegen-units=1",
        "-Cdebug-assertions=off",
        "-Coverflow-checks=off",
        "-Cpanic=abort",
        "-Cembed-bitcode=no",
    ]);
    rustc.args((!settings.debug).then(|| format!("--remap-path-prefix={}=", folder.display())));
    if env::var_os("CARGO_CFG_MIRI").is_some() || !rustc.output().is_ok_and(|output| output.status.success()) {
        return Ok(false);
    }
    // Link-time optimisation hides the functions of `core` from an object. Unoptimised code always calls some.
    let calls_core = |line: &str| {
        line.starts_with("declare") && (line.contains("@_ZN") || line.contains("@\"_ZN") || line.contains("@_R"))
    };
    let listing = fs::read_to_string(&listing).map_err(Error::io("read", &listing))?;
    Ok(settings.level == OptLevel::O0 || !listing.lines().any(calls_core))
}
