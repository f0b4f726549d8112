//! Builds generated exports into a Cargo project, and compares calls through the real bindings with the interpreter.

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use crate::execute::{Module, Run};
use crate::generate::{Exports, HEADER};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Gives the number of calls that agreed. Call it on a large stack.
///
/// # Errors
/// With the first call that differs, crashes or leaks. The project stays in `target/differential/bindings`.
pub fn compare_bindings(seeds: Range<u64>) -> Result<usize, String> {
    let mut exports = Exports { shared: HEADER.into(), ..Exports::default() };
    seeds.for_each(|seed| exports.add(seed));
    let Exports { shared, externs, reference, hosts, calls } = exports;
    let module = Module::new(&(shared.clone() + &reference))?;

    let folder = Path::new(ROOT).join("target/differential/bindings");
    let manifest = "[package]\nname = \"generated\"\nedition = \"2024\"\n[workspace]\n[profile.dev]\ndebug = false\n\
        [dependencies]\nchuchu-runtime.path = \"../../../runtime\"\n[build-dependencies]\nchuchu-build.path = \"../../../chuchu-build\"\n";
    let list = format!("const CALLS: &[fn() -> Result<(), Error>] = &[{}];", calls.join(",\n"));
    let files = [
        ("Cargo.toml", manifest.to_owned()),
        ("Cargo.lock", include_str!("../../Cargo.lock").to_owned()),
        (
            "build.rs",
            "fn main() { chuchu_build::Build::new().file(\"src/m.chuchu\").opt_level(2).compile() }".to_owned(),
        ),
        ("src/m.chuchu", shared + &externs),
        ("src/main.rs", [include_str!("../hosts/bindings.rs"), &hosts, &list].concat()),
    ];
    let written = fs::create_dir_all(folder.join("src"));
    written
        .and_then(|()| files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text)))
        .map_err(|it| it.to_string())?;
    output(Command::new(env!("CARGO")).args(["build", "--offline", "--target-dir", "target"]).current_dir(&folder))?;

    for (test, call) in calls.iter().enumerate() {
        let printed = output(Command::new(folder.join("target/debug/generated")).arg(test.to_string()));
        let printed = printed.map_err(|error| format!("{call}\n{error}"))?;
        let transcript = module.interpret(&Run { test, arguments: String::new() })?;
        let expected = match transcript.rsplit_once("cheeku runtime: ") {
            Some((before, _)) => [before, "true"],
            None => [transcript.strip_suffix("exit 0\n").unwrap_or(&transcript), "false"],
        };
        let found: Vec<_> = printed.split('\0').skip(1).take(2).collect();
        if found != expected {
            return Err(format!("{call}\nexpected {expected:?}\nfound    {found:?}"));
        }
    }
    Ok(calls.len())
}

fn output(command: &mut Command) -> Result<String, String> {
    let ended = command.output().map_err(|error| error.to_string())?;
    let [output, errors] = [ended.stdout, ended.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if ended.status.success() { Ok(output) } else { Err(format!("{}\n{errors}", ended.status)) }
}
