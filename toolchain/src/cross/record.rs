//! The record that a build leaves beside its outputs: what built them, for what, and their hashes. It holds no clock.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use chuchu::link::{Error, Rust, process, sha256, tools};
use object::read::elf::{ElfFile32, SectionHeader};
use object::{LittleEndian, elf};
use serde_json::{Value, json};

use super::Engine;
use super::container::Container;
use super::job::Job;
use crate::{Result, needs, targets, terminal};

const FILE_NAME: &str = "chuchu-build.json";

pub(super) fn write(job: &Job, artefacts: &[PathBuf]) -> Result<()> {
    let target_folder = job.folder.join(&job.target.triple);
    let profile = artefacts.first().and_then(|first| first.strip_prefix(&target_folder).ok()?.iter().next());
    let Some(folder) = profile.map(|profile| target_folder.join(profile)) else { return Ok(()) };

    let mut entries = Vec::new();
    for path in artefacts {
        let bytes = fs::read(path).map_err(Error::io("read", path))?;
        warn_of_later_architecture(job, path, &bytes);
        let name = path.strip_prefix(&folder).unwrap_or(path).to_string_lossy();
        entries.push(json!({"path": name, "size": bytes.len(), "sha256": sha256(&bytes)}));
    }
    let record = json!({
        "tools": tool_versions(job)?,
        "engine": job.engine.name(),
        "target": targets::to_json(job.target),
        "command": job.arguments.verb.name(),
        "profile": profile.map(|profile| profile.to_string_lossy()),
        "cargo_arguments": job.arguments.cargo,
        "rustflags": job.flags,
        "lockfile_sha256": fs::read(job.project.root().join("Cargo.lock")).ok().map(|bytes| sha256(&bytes)),
        "artefacts": entries,
    });
    // Tests have a record of their own, so that running them does not replace that of what is shipped.
    let path = if job.arguments.verb == super::Verb::Test { folder.join("deps") } else { folder }.join(FILE_NAME);
    Ok(chuchu::write_file(&path, format!("{record:#}\n").as_bytes())?)
}

fn tool_versions(job: &Job) -> Result<Value> {
    let ask = |program: &Path, arguments: &[&str]| process::capture(Command::new(program).args(arguments)).ok();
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

/// Debian's cross linker takes ARMv6 code without complaint, and adds start-up code that an ARMv6 board cannot run.
fn warn_of_later_architecture(job: &Job, path: &Path, bytes: &[u8]) {
    const ARMV7: u64 = 10;
    if job.target.baseline.contains(&"+v6".into()) && arm_architecture(bytes) == Some(ARMV7) {
        let message = format!("{} will not run on ARMv6: it was linked with code for ARMv7", terminal::short(path));
        terminal::warn(
            Error::new(message).help("use `--engine cross`, or give the target a `linker` for ARMv6 in chuchu.yaml"),
        );
    }
}

/// The `Tag_CPU_arch` of ARM's build attributes.
fn arm_architecture(bytes: &[u8]) -> Option<u64> {
    const CPU_NAMES: [u64; 2] = [4, 5];
    const CPU_ARCH: u64 = 6;
    let file = ElfFile32::<LittleEndian>::parse(bytes).ok()?;
    let section =
        file.elf_section_table().iter().find(|section| section.sh_type(LittleEndian) == elf::SHT_ARM_ATTRIBUTES)?;
    let vendor = section.attributes(LittleEndian, bytes).ok()?.subsections().ok()?.next().ok()??;
    let mut attributes = vendor.subsubsections().next().ok()??.attributes();
    loop {
        match attributes.read_tag().ok()?? {
            CPU_ARCH => return attributes.read_integer().ok(),
            tag if CPU_NAMES.contains(&tag) || tag > 32 && tag % 2 == 1 => attributes.read_string().ok().map(drop)?,
            _ => attributes.read_integer().ok().map(drop)?,
        }
    }
}
