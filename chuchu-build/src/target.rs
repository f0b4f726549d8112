//! The processor to generate code for: rustc's own for this build, with the manifest's vector variants.

use std::fs;
use std::path::Path;
use std::process::Command;

use chuchu::llvm::Machine;
use chuchu::target::Manifest;

use crate::Error;
use crate::cargo::Cargo;
use crate::module::{fingerprint, write};
use crate::rustflags::Rustflags;
use crate::settings::Settings;

pub(crate) fn machine(
    triple: &str,
    rustflags: &Rustflags,
    settings: &Settings,
    cargo: &mut Cargo,
) -> Result<Machine, Error> {
    let manifest = manifest(settings, cargo)?;
    let target = match cargo.variable("CHUCHU_TARGET") {
        Some(name) => Some(manifest.target(&name).map_err(Error::rendered)?),
        None => manifest.get(triple),
    };
    if let Some(target) = target.filter(|target| target.triple != triple) {
        let (name, wanted) = (&target.name, &target.triple);
        let error = Error::new(format_args!("the target `{name}` is for {wanted}, but Cargo is building for {triple}"));
        return Err(error.help(format_args!("pass `--target {wanted}`, or unset CHUCHU_TARGET")));
    }
    let mut machine = read_machine(&sample_ir(triple, rustflags, &settings.work_dir())?)
        .ok_or_else(|| Error::new(format_args!("rustc's output for {triple} names no target")))?;
    machine.variants = target.map(|target| target.variants.clone()).unwrap_or_default();
    Ok(machine)
}

/// The package's `chuchu.yaml`, or else its workspace's.
fn manifest(settings: &Settings, cargo: &mut Cargo) -> Result<Manifest, Error> {
    let folders = [Some(&*settings.root), workspace_root(&settings.root)];
    for folder in folders.iter().flatten() {
        cargo.watch_optional(&folder.join(Manifest::FILE_NAME), &settings.out_dir, &settings.work_dir())?;
    }
    Manifest::find(folders.iter().flatten()).map_err(Error::rendered)
}

/// Cargo does not tell a build script where its workspace is, and a TOML parser would lengthen every cold build.
fn workspace_root(package: &Path) -> Option<&Path> {
    let opens_workspace = |line: &str| {
        let table = line.trim_start_matches('\u{feff}').trim_start().strip_prefix('[');
        table.is_some_and(|table| table.split([']', '.']).next().is_some_and(|name| name.trim() == "workspace"))
    };
    let is_root = |folder: &&Path| {
        fs::read_to_string(folder.join("Cargo.toml")).is_ok_and(|text| text.lines().any(opens_workspace))
    };
    package.ancestors().find(is_root).filter(|&root| root != package)
}

/// What rustc makes of one empty function. Cargo tells build scripts no CPU, and on ARM32 no features either.
fn sample_ir(triple: &str, rustflags: &Rustflags, work_dir: &Path) -> Result<String, Error> {
    let (rustc, flags) = (Cargo::given("RUSTC")?, rustflags.processor_flags());
    // Another version of rustc gets another OUT_DIR.
    let saved = work_dir.join(format!("machine-{}.ll", fingerprint((&rustc, triple, &flags))));
    if let Ok(ir) = fs::read_to_string(&saved) {
        return Ok(ir);
    }
    let sample = work_dir.join("machine-sample.rs");
    write(&sample, b"#![no_std]\n#[unsafe(no_mangle)]\npub extern \"C\" fn sample() {}\n")?;
    let mut command = Command::new(&rustc);
    command.args(["--crate-type=lib", "--emit=llvm-ir=-", "--target", triple]).args(flags);
    let output =
        command.arg("--out-dir").arg(work_dir).arg(sample).output().map_err(Error::io("run", rustc.as_ref()))?;
    if !output.status.success() {
        let reason = String::from_utf8_lossy(&output.stderr);
        return Err(Error::new(format_args!("rustc cannot compile for {triple}:\n{}", reason.trim_end())));
    }
    write(&saved, &output.stdout)?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn read_machine(ir: &str) -> Option<Machine> {
    let quoted_after = |key: &str| ir.split_once(key).and_then(|(_, rest)| rest.split('"').nth(1));
    let mut machine = Machine::new(quoted_after("\ntarget triple =")?, quoted_after("\"target-cpu\"=")?);
    let features = quoted_after("\"target-features\"=").unwrap_or_default();
    machine.features = features.split(',').filter(|feature| !feature.is_empty()).map(str::to_owned).collect();
    machine.abi = quoted_after("!\"target-abi\",").unwrap_or_default().to_owned();
    machine.frame_pointers = quoted_after("\"frame-pointer\"=").unwrap_or_default().to_owned();
    // LLVM gives ARMv7 32 float registers even when NEON is turned off, and some boards have only 16.
    let is_on = |name| {
        machine.features.iter().rfind(|feature| feature.get(1..) == Some(name)).is_some_and(|it| it.starts_with('+'))
    };
    let is_arm32 = ["arm-", "armv", "armeb", "thumb"].iter().any(|start| machine.triple.starts_with(start));
    if is_arm32 && !is_on("neon") && !is_on("d32") {
        machine.features.push("-d32".into());
    }
    Some(machine)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_machine_is_read_from_rustcs_output() {
        let read = |triple: &str, features: &str| {
            let attributes = format!(r#"attributes #0 = {{ nounwind "target-cpu"="generic" {features} }}"#);
            read_machine(&format!(
                "\ntarget triple = \"{triple}\"\n{attributes}\n!0 = !{{i32 1, !\"target-abi\", !\"x\"}}"
            ))
        };
        let features = |triple, features| read(triple, features).unwrap().features.join(" ");
        let armv7 = "armv7-unknown-linux-gnueabihf";
        assert_eq!(features(armv7, r#""target-features"="+v7,-neon""#), "+v7 -neon -d32");
        assert_eq!(features(armv7, r#""target-features"="-neon,+neon""#), "-neon +neon");
        assert_eq!(features("arm64-apple-macosx11.0.0", ""), "");
        let machine = read("riscv64-unknown-linux-gnu", "").unwrap();
        assert_eq!([machine.triple, machine.cpu, machine.abi], ["riscv64-unknown-linux-gnu", "generic", "x"]);
    }
}
