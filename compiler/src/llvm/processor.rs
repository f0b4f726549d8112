//! Checks a CPU and its features against LLVM's own tables.
//!
//! The C API only warns of an unknown name, on standard error, and carries on without it. So that is where we listen.

use std::sync::{Mutex, OnceLock, PoisonError};

use inkwell::OptimizationLevel;
use inkwell::targets::{RelocMode, TargetMachine, TargetMachineOptions, TargetTriple};

use super::library::{self, capture_stderr};
use super::{Error, Machine, OptLevel};

impl Machine {
    /// Loads LLVM, and checks that it knows the triple, the CPU and each feature.
    pub fn validate(&self) -> Result<(), Error> {
        resolve(self).map(drop)
    }
}

/// A machine that LLVM accepts, with the CPU `native` spelled out.
pub(super) fn resolve(machine: &Machine) -> Result<Machine, Error> {
    static ACCEPTED: Mutex<Vec<Machine>> = Mutex::new(Vec::new());
    library::load()?.target(&machine.triple)?;
    let mut machine = machine.clone();
    if machine.cpu == "native" && machine.triple.starts_with(std::env::consts::ARCH) {
        machine.cpu = TargetMachine::get_host_cpu_name().to_string();
        let host = TargetMachine::get_host_cpu_features().to_string();
        machine.features.splice(..0, host.split_terminator(',').map(str::to_owned));
    }
    let mut accepted = ACCEPTED.lock().unwrap_or_else(PoisonError::into_inner);
    if !accepted.contains(&machine) {
        check_names(&machine)?;
        accepted.push(machine.clone());
    }
    Ok(machine)
}

pub(super) fn target_machine(machine: &Machine, level: OptLevel) -> Result<TargetMachine, Error> {
    let options = TargetMachineOptions::new()
        .set_cpu(&machine.cpu)
        .set_features(&machine.features.join(","))
        .set_abi(&machine.abi)
        .set_reloc_mode(if machine.triple.starts_with("wasm") { RelocMode::Static } else { RelocMode::PIC })
        .set_level(match level {
            OptLevel::O0 => OptimizationLevel::None,
            OptLevel::O1 => OptimizationLevel::Less,
            OptLevel::O2 | OptLevel::Size => OptimizationLevel::Default,
            OptLevel::O3 => OptimizationLevel::Aggressive,
        });
    let target = library::load()?.target(&machine.triple)?;
    let created = target.create_target_machine_from_options(&TargetTriple::create(&machine.triple), options);
    created.ok_or_else(|| Error::UnknownTriple(machine.triple.clone()))
}

fn check_names(machine: &Machine) -> Result<(), Error> {
    let triple = || machine.triple.clone();
    let unknown_cpu =
        || Error::UnknownCpu { cpu: machine.cpu.clone(), triple: triple(), known: known(machine, "CPUs") };
    let unknown_feature = |feature: &String| Error::UnknownFeature {
        feature: feature.clone(),
        triple: triple(),
        known: known(machine, "features"),
    };
    // LLVM reads `help` as a request, and a comma as the start of another name.
    let is_name = |name: &str| {
        !name.is_empty()
            && !name.ends_with("help")
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
    };
    if !is_name(&machine.cpu) {
        return Err(unknown_cpu());
    }
    if let Some(feature) = machine.features.iter().find(|name| !name.strip_prefix(['+', '-']).is_some_and(is_name)) {
        return Err(unknown_feature(feature));
    }
    let warnings = warnings(machine)?;
    if warnings.contains("is not a recognized processor") {
        return Err(unknown_cpu());
    }
    let is_unknown = |feature: &&String| warnings.contains(&format!("'{feature}' is not a recognized feature"));
    machine.features.iter().find(is_unknown).map_or(Ok(()), |feature| Err(unknown_feature(feature)))
}

fn warnings(machine: &Machine) -> Result<String, Error> {
    let mut created = Ok(());
    let warnings = capture_stderr(|| created = target_machine(machine, OptLevel::O0).map(drop));
    created?;
    warnings.map_err(|error| Error::Internal(format!("cannot read its warnings: {error}")))
}

/// The names under a heading of LLVM's help. It gives that once in a process, so only for the first triple to ask.
fn known(machine: &Machine, heading: &str) -> Vec<String> {
    static HELP: OnceLock<(String, String)> = OnceLock::new();
    let (triple, help) = HELP
        .get_or_init(|| (machine.triple.clone(), warnings(&Machine::new(&machine.triple, "help")).unwrap_or_default()));
    let heading = format!("Available {heading}");
    let section = help.lines().skip_while(|line| !line.starts_with(&heading) || *triple != machine.triple).skip(2);
    section.map_while(|line| line.split_whitespace().next()).map(str::to_owned).collect()
}
