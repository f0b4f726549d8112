//! The targets that code is built for: the built-in manifest, and what a project's `chuchu.yaml` adds to it.

mod architecture;
mod entry;
mod glibc;
mod manifest;
mod resolve;
#[cfg(test)]
mod tests;
mod yaml;

use std::path::{Path, PathBuf};

pub use architecture::Architecture;
pub use glibc::Glibc;
#[doc(hidden)]
pub use manifest::{Error, Manifest};

use crate::llvm::{Machine, Variant};

/// The variable in which `cross` tells build scripts the manifest that `CHUCHU_TARGET` is a name in.
#[doc(hidden)]
pub const MANIFEST_VARIABLE: &str = "__CHUCHU_MANIFEST";
/// The variable in which a build script tells `cross` its triple and then its modules' variants, with spaces between.
#[doc(hidden)]
pub const VARIANTS_VARIABLE: &str = "__CHUCHU_VARIANTS";

/// All that is known of one target.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    pub name: String,
    /// What Cargo's `--target` takes.
    pub triple: String,
    pub architecture: Architecture,
    /// For standalone programs that do not use SDL.
    pub runtime: Runtime,
    /// The features that rustc gives the triple, which Cargo need not be told.
    pub baseline: Vec<String>,
    pub cpu: Option<String>,
    /// What goes over the baseline, by rustc's names.
    pub features: Vec<String>,
    pub variants: Vec<Variant>,
    /// The oldest glibc that its programs must run with.
    pub glibc: Option<Glibc>,
    /// A C compiler that links for the target.
    pub linker: PathBuf,
    /// The command that starts one of the target's programs here. Empty where it runs as it is.
    pub runner: Vec<String>,
    pub sdl: bool,
    /// A folder with the target's shared libraries.
    pub sysroot: Option<PathBuf>,
    /// The container image for `cross`.
    pub image: Option<String>,
    /// The Debian packages that supply the linker.
    pub packages: Vec<String>,
}

/// What a standalone program starts from and calls the system through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Runtime {
    /// The target's C library.
    Host,
    /// Bare system calls of 32-bit ARM Linux.
    Arm32,
    /// The functions of a JavaScript loader.
    Wasm,
}

impl Runtime {
    const ALL: [Self; 3] = [Self::Host, Self::Arm32, Self::Wasm];

    /// Its name in a manifest.
    pub fn name(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Arm32 => "arm32",
            Self::Wasm => "wasm",
        }
    }
}

impl Target {
    /// The processor that standalone programs are generated for.
    #[doc(hidden)]
    pub fn machine(&self) -> Machine {
        let cpu = self.cpu.as_deref().unwrap_or(self.architecture.baseline_cpu());
        let mut machine = Machine::new(&self.triple, cpu);
        for feature in self.baseline.iter().chain(&self.features) {
            let (sign, name) = feature.split_at(feature.ceil_char_boundary(1));
            let known = self.architecture.features().find(|known| known.rustc == name);
            machine.features.push(format!("{sign}{}", known.map_or(name, |known| known.llvm)));
        }
        machine.variants.clone_from(&self.variants);
        machine
    }

    /// Whether this machine runs its programs with no emulator.
    #[doc(hidden)]
    pub fn is_native(&self) -> bool {
        self.runs_on(crate::HOST)
    }

    fn runs_on(&self, host: &str) -> bool {
        // A program for musl is static, so any Linux runs it. One for another C library or ABI needs its own loader.
        let is_static = self.triple.ends_with("-linux-musl") && host.contains("-linux-");
        let is_same_system = self.triple.splitn(3, '-').nth(2) == host.splitn(3, '-').nth(2);
        Architecture::of_triple(host) == Some(self.architecture) && (is_same_system || is_static)
    }

    /// The target of a `host` that no built-in one runs on, as under Windows, macOS or musl.
    fn of_other_host(host: &str) -> Option<Self> {
        let architecture = Architecture::of_triple(host)?;
        Some(Self {
            name: host.into(),
            triple: host.into(),
            architecture,
            runtime: Runtime::Host,
            baseline: Vec::new(),
            cpu: None,
            features: Vec::new(),
            variants: Architecture::usual_variants(host).to_vec(),
            glibc: None,
            linker: "cc".into(),
            runner: Vec::new(),
            sdl: false,
            sysroot: None,
            image: None,
            packages: Vec::new(),
        })
    }

    /// Whether its C library is glibc.
    #[doc(hidden)]
    pub fn has_glibc(&self) -> bool {
        self.triple.contains("-linux-gnu")
    }

    /// Whether the runner is QEMU.
    #[doc(hidden)]
    pub fn is_emulated(&self) -> bool {
        let program = self.runner.first().and_then(|program| Path::new(program).file_name());
        program.is_some_and(|name| name.as_encoded_bytes().starts_with(b"qemu-"))
    }

    /// The processor that the runner has QEMU emulate.
    #[doc(hidden)]
    pub fn emulated_cpu(&self) -> Option<&str> {
        self.emulated_cpu_index().map(|at| self.runner[at].as_str())
    }

    /// Has QEMU emulate another processor, if the runner names one.
    #[doc(hidden)]
    pub fn emulate(&mut self, cpu: &str) {
        if let Some(at) = self.emulated_cpu_index() {
            self.runner[at] = cpu.into();
        }
    }

    fn emulated_cpu_index(&self) -> Option<usize> {
        let at = self.runner.iter().position(|word| word == "-cpu")? + 1;
        (self.is_emulated() && at < self.runner.len()).then_some(at)
    }
}

/// A line of help for a `name` that is none of those `known`.
fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 16;
    let known: Vec<_> = known.into_iter().collect();
    // People shorten long names, as in `armv7` and `a72`.
    let part = name.to_ascii_lowercase();
    let holds = || known.iter().copied().find(|known| part.len() > 2 && known.contains(&part));
    match crate::diagnostic::closest(name, known.iter().copied()).or_else(holds) {
        Some(closest) => format!("did you mean `{closest}`?"),
        None if known.is_empty() => "there are none".into(),
        None if known.len() <= MOST_LISTED => format!("use one of {}", known.join(", ")),
        None => format!("use one of {} and others", known[..MOST_LISTED].join(", ")),
    }
}
