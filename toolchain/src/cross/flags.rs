//! The flags for rustc. Cargo takes them from only one of its sources, so ours must come with the user's.

use std::fs;
use std::path::Path;
use std::process::{Child, Stdio};

use cargo_metadata::Message;
use chuchu::link::Error;
use chuchu::link::process::{self, Reach};
use chuchu::target::Target;

use super::Arguments;
use super::project::{self, Project};

/// A package whose build script hands back the flags that Cargo chose. Cargo has no stable command that prints them.
const PACKAGE: [(&str, &str); 3] = [
    ("Cargo.toml", "[workspace]\n[package]\nname = 'flags'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n"),
    ("lib.rs", "//! Empty.\n#![no_std]\n"),
    (
        "build.rs",
        r#"fn main() { println!("cargo::rustc-env=FLAGS={}.", std::env::var("CARGO_ENCODED_RUSTFLAGS").unwrap()) }"#,
    ),
];

/// What Cargo would do by itself.
pub(super) struct Configured {
    pub flags: Vec<String>,
    /// Whether its rustc finds the target's `core`.
    pub finds_core: bool,
}

/// Asks Cargo, with the user's files, variables and `--config` options. It works in `folder`.
pub(super) fn ask(
    project: &Project,
    target: &Target,
    arguments: &Arguments,
    folder: &Path,
) -> Result<Configured, Error> {
    fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    for (name, text) in PACKAGE.map(|(name, text)| (folder.join(name), text)) {
        if !fs::read(&name).is_ok_and(|old| old == text.as_bytes()) {
            chuchu::write_file(&name, text.as_bytes())?;
        }
    }
    let check = |options: &[&str]| {
        let mut cargo = project::cargo()?;
        cargo.current_dir(&project.folder).args([
            "check",
            "--quiet",
            "--message-format=json",
            "--target",
            &target.triple,
        ]);
        cargo.arg("--manifest-path").arg(folder.join("Cargo.toml")).arg("--target-dir").arg(folder);
        cargo
            .args(arguments.configuration())
            .args(options)
            .env("CARGO_RESOLVER_LOCKFILE_PATH", folder.join("Cargo.lock"));
        cargo.stdout(Stdio::piped()).stderr(Stdio::piped());
        let output = process::supervise(&mut cargo, Reach::Group, Child::wait_with_output)?;
        let encoded = Message::parse_stream(&*output.stdout).flatten().find_map(|message| {
            let Message::BuildScriptExecuted(script) = message else { return None };
            script.env.into_iter().find(|(name, _)| name == "FLAGS").map(|(_, value)| value)
        });
        let Some(encoded) = encoded.as_deref().and_then(|encoded| encoded.strip_suffix('.')) else {
            let mut error = Error::new("Cargo cannot work with its configuration");
            error.output = String::from_utf8_lossy(&output.stderr).lines().map(String::from).collect();
            return Err(error);
        };
        Ok(Configured {
            flags: encoded.split_terminator('\x1f').map(String::from).collect(),
            finds_core: output.status.success(),
        })
    };
    // Only a `[patch]` that has not been downloaded yet needs the network.
    check(&["--offline"]).or_else(|error| {
        if arguments.passes_on("--offline") || arguments.passes_on("--frozen") { Err(error) } else { check(&[]) }
    })
}

/// The target's `cpu` and `features`.
pub(super) fn of_target(target: &Target) -> Vec<String> {
    let cpu = target.cpu.iter().map(|cpu| format!("-Ctarget-cpu={cpu}"));
    let features = (!target.features.is_empty()).then(|| format!("-Ctarget-feature={}", target.features.join(",")));
    cpu.chain(features).collect()
}

/// Those of `flags` that choose the processor.
pub(super) fn for_processor(flags: &[String]) -> Vec<String> {
    let options = rustflags::from_encoded(flags.join("\x1f").as_ref()).filter_map(|flag| match flag {
        rustflags::Flag::Codegen { opt, value } => Some((opt.replace('_', "-"), value?)),
        _ => None,
    });
    let chosen = options.filter(|(name, _)| name == "target-cpu" || name == "target-feature");
    chosen.map(|(name, value)| format!("-C{name}={value}")).collect()
}
