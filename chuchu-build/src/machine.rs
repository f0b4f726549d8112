//! The processor to generate code for, which is rustc's own for this build.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use chuchu::llvm::{self, Machine, Variant};

use crate::Error;
use crate::cargo::Cargo;
use crate::module::{fingerprint, write};
use crate::rustflags::Rustflags;

const OPTIONS: [&str; 3] = ["target-cpu", "target-feature", "force-frame-pointers"];
const SAMPLE: &str = "#[unsafe(no_mangle)]\npub extern \"C\" fn sample() {}\n";
/// In place of `#![no_std]`, where only Cargo can find `core`, as with `-Zbuild-std`.
const NO_CORE: &str = r#"#![feature(no_core, lang_items)]
#![no_core]
#[lang = "pointee_sized"] pub trait PointeeSized {}
#[lang = "meta_sized"] pub trait MetaSized: PointeeSized {}
#[lang = "sized"] pub trait Sized: MetaSized {}
"#;

/// With no variants yet. As rustc does, it passes over a CPU or a feature of another architecture.
pub(crate) fn of_rustc(triple: &str, rustflags: &Rustflags, work_dir: &Path) -> Result<Machine, Error> {
    let sampled = |options: &[&str]| {
        read_machine(&sample_ir(triple, &rustflags.only(options), work_dir)?)
            .ok_or_else(|| Error::new(format_args!("rustc's output for {triple} names no target")))
    };
    let mut machine = sampled(&OPTIONS)?;
    if let Err(llvm::Error::UnknownCpu { .. }) = machine.validate() {
        machine = sampled(&OPTIONS[1..])?;
    }
    while let Err(llvm::Error::UnknownFeature { feature, .. }) = machine.validate() {
        machine.features.retain(|other| *other != feature);
    }
    Ok(machine)
}

/// The machine's variants that add something to its baseline.
pub(crate) fn distinct_variants(machine: &Machine) -> impl Iterator<Item = Variant> {
    // Cargo lists what a CPU implies too, but nothing for ARM32.
    let enabled = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    let has = move |name| is_on(machine, name) || enabled.split(',').any(|feature| feature == name);
    machine.variants.iter().copied().filter(move |variant| match variant {
        Variant::Avx512 => !["avx512bw", "avx512dq", "avx512vl"].into_iter().all(&has),
        other => !has(other.name()),
    })
}

/// What rustc makes of one empty function. Cargo tells build scripts no CPU, and on ARM32 no features either.
fn sample_ir(triple: &str, flags: &[OsString], work_dir: &Path) -> Result<String, Error> {
    let rustc = Cargo::given("RUSTC")?;
    // Another version of rustc gets another OUT_DIR.
    let saved = work_dir.join(format!("machine-{}.ll", fingerprint((&rustc, triple, flags))));
    if let Ok(ir) = fs::read_to_string(&saved) {
        return Ok(ir);
    }
    let compile = |head: &str, variable: Option<(&str, &str)>| {
        let sample = work_dir.join("machine-sample.rs");
        write(&sample, format!("{head}{SAMPLE}").as_bytes())?;
        let mut command = Command::new(&rustc);
        command.args(["--crate-type=lib", "--emit=llvm-ir=-", "--target", triple]).args(flags).envs(variable);
        let output = command.arg("--out-dir").arg(work_dir).arg(sample).output();
        let output = output.map_err(Error::io("run", rustc.as_ref()))?;
        let reason = String::from_utf8_lossy(&output.stderr);
        let failure = Error::new(format_args!("rustc cannot compile for {triple}:\n{}", reason.trim_end()));
        if output.status.success() { Ok(output.stdout) } else { Err(failure) }
    };
    // The second way rests on unstable features, and so is never the only one.
    let ir = compile("#![no_std]\n", None)
        .or_else(|error| compile(NO_CORE, Some(("RUSTC_BOOTSTRAP", "1"))).or(Err(error)))?;
    write(&saved, &ir)?;
    Ok(String::from_utf8_lossy(&ir).into_owned())
}

fn is_on(machine: &Machine, name: &str) -> bool {
    machine.features.iter().rfind(|feature| feature.get(1..) == Some(name)).is_some_and(|it| it.starts_with('+'))
}

fn read_machine(ir: &str) -> Option<Machine> {
    let quoted_after = |key: &str| ir.split_once(key).and_then(|(_, rest)| rest.split('"').nth(1));
    let mut machine = Machine::new(quoted_after("\ntarget triple =")?, quoted_after("\"target-cpu\"=")?);
    let features = quoted_after("\"target-features\"=").unwrap_or_default();
    machine.features = features.split(',').filter(|feature| !feature.is_empty()).map(str::to_owned).collect();
    machine.abi = quoted_after("!\"target-abi\",").unwrap_or_default().to_owned();
    machine.frame_pointers = quoted_after("\"frame-pointer\"=").unwrap_or_default().to_owned();
    // LLVM gives ARMv7 32 float registers even when NEON is turned off, and some boards have only 16.
    let is_arm32 = ["arm-", "armv", "armeb", "thumb"].iter().any(|start| machine.triple.starts_with(start));
    if is_arm32 && !is_on(&machine, "neon") && !is_on(&machine, "d32") {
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
