//! The record that a build leaves beside its outputs: what built them, for what, and their hashes. It holds no clock.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use chuchu::link::elf::Needs;
use chuchu::link::{Error, Rust, process, sha256, tools};
use serde_json::{Value, json};

use super::container::Container;
use super::engine::Engine;
use super::job::Job;
use super::{Verb, messages, zig};
use crate::{Result, needs, targets};

const FILE_NAME: &str = "chuchu-build.json";

pub(super) fn write(job: &Job, artefacts: &[PathBuf]) -> Result<()> {
    let Some(first) = artefacts.first() else { return Ok(()) };
    let Some(folder) = messages::profile_folder(job, first) else { return Ok(()) };

    let mut entries = Vec::new();
    for path in artefacts {
        let bytes = fs::read(path).map_err(Error::io("read", path))?;
        let name = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
        let glibc = Needs::read(path)?.glibc.map(|version| version.to_string());
        entries.push(json!({"path": name, "size": bytes.len(), "sha256": sha256(&bytes), "glibc": glibc}));
    }
    let record = json!({
        "tools": tool_versions(job)?,
        "engine": job.engine.name(),
        "target": targets::to_json(job.target),
        "command": job.arguments.verb.name(),
        "profile": folder.file_name().map(|profile| profile.to_string_lossy()),
        "cargo_arguments": job.arguments.cargo,
        "rustflags": job.flags,
        "lockfile_sha256": fs::read(job.project.root().join("Cargo.lock")).ok().map(|bytes| sha256(&bytes)),
        "artefacts": entries,
    });
    // Tests have a record of their own, so that running them does not replace that of what is shipped.
    let path = if job.arguments.verb == Verb::Test { first.with_file_name(FILE_NAME) } else { folder.join(FILE_NAME) };
    Ok(chuchu::write_file(&path, format!("{record:#}\n").as_bytes())?)
}

fn tool_versions(job: &Job) -> Result<Value> {
    // Inside a project, `cross --version` would ask rustup to install things.
    let ask = |program: &Path, arguments: &[&str]| {
        process::capture(Command::new(program).args(arguments).current_dir("/")).ok()
    };
    let version = |program: &Path| Some(ask(program, &["--version"])?.lines().next()?.to_owned());
    let rust = Rust::find()?;
    let mut tools = json!({
        "chuchu-toolchain": env!("CARGO_PKG_VERSION"),
        "rustc": rust.version,
        "cargo": version(&rust.program("cargo")),
        "llvm": chuchu::llvm::library::load().ok().map(needs::llvm_version),
    });
    match job.engine {
        Engine::Local => tools["linker"] = version(&tools::linker(job.target)?).into(),
        Engine::Zig => tools["linker"] = zig::version()?.into(),
        Engine::Cross => {
            let (engine, image) = (needs::container_engine()?, Container::image(job));
            let id = image.as_ref().and_then(|image| ask(&engine, &["image", "inspect", "--format={{.Id}}", image]));
            tools["cross"] = version(&needs::cross()?).into();
            tools["container_engine"] = version(&engine).into();
            tools["image"] = image.into();
            tools["image_id"] = id.as_deref().map(str::trim).into();
        }
    }
    Ok(tools)
}
