//! All that decides a module's output besides its sources: Cargo's profile and flags, under the builder's own choices.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chuchu::llvm::{self, Artifact, Linkage, Machine, OptLevel, Variant};
use chuchu::target::VARIANTS_VARIABLE;
use chuchu::{Backend, rust};

use crate::archive::Archiver;
use crate::cargo::Cargo;
use crate::rustflags::Rustflags;
use crate::target::{self, Choice};
use crate::{Error, bindings, machine};

/// What the builder was told.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overrides {
    pub opt_level: Option<u32>,
    pub debug: Option<bool>,
    pub remarks: bool,
    pub backend: Option<Backend>,
    /// A file, and the Rust module that has its records.
    pub shared_records: Vec<(PathBuf, String)>,
}

/// Its `Debug` form is part of each module's fingerprint, so a field that is added here invalidates what it should.
#[derive(Debug)]
pub(crate) struct Settings {
    /// The package's name and version.
    pub package: String,
    pub root: PathBuf,
    pub out_dir: PathBuf,
    /// As in [`Overrides`], but each file by its canonical path.
    pub shared_records: Vec<(PathBuf, String)>,
    /// May be absent on docs.rs, which needs only the bindings.
    pub code: Option<CodeSettings>,
}

#[derive(Debug)]
pub(crate) struct CodeSettings {
    machine: Machine,
    pub level: OptLevel,
    pub debug: bool,
    pub remarks: bool,
    rustflags: Rustflags,
    pub archiver: Archiver,
    /// Why the package must not be built, if it is one that the user asked for.
    pub objection: Option<String>,
    /// The path and the version of the LLVM that generates the code. With none, the Rust back end does.
    pub llvm: Option<(PathBuf, [u32; 3])>,
}

impl Settings {
    pub(crate) fn read(cargo: &mut Cargo, overrides: &Overrides) -> Result<Self, Error> {
        let mut settings = Self {
            package: format!("{} {}", Cargo::given("CARGO_PKG_NAME")?, Cargo::given("CARGO_PKG_VERSION")?),
            root: Cargo::given("CARGO_MANIFEST_DIR")?.into(),
            out_dir: Cargo::given("OUT_DIR")?.into(),
            shared_records: Vec::new(),
            code: None,
        };
        let work_dir = settings.work_dir();
        fs::create_dir_all(&work_dir).map_err(Error::io("create", &work_dir))?;
        for (file, rust_path) in &overrides.shared_records {
            if !bindings::is_absolute_path(rust_path) {
                let error = Error::new(format_args!("`{rust_path}` is not the whole path of a Rust module"));
                return Err(
                    error.help("give `share_records` a path such as `crate::shapes` or `::other_crate::shapes`")
                );
            }
            let canonical = settings.root.join(file).canonicalize().map_err(Error::io("read", file))?;
            settings.shared_records.push((canonical, rust_path.clone()));
        }
        if cargo.variable("DOCS_RS").is_none() {
            settings.code = Some(CodeSettings::read(cargo, overrides, &settings)?);
        } else if Cargo::given("TARGET")? == Cargo::given("HOST")? {
            // A build script or a macro may call the module, even there.
            settings.code = CodeSettings::read(cargo, overrides, &settings).ok();
        }
        Ok(settings)
    }

    /// The one folder that is written to.
    pub(crate) fn work_dir(&self) -> PathBuf {
        self.out_dir.join("chuchu")
    }

    /// When the build script was linked. The compiler is part of it.
    pub(crate) fn compiler_stamp() -> Option<SystemTime> {
        std::env::current_exe().and_then(fs::metadata).and_then(|metadata| metadata.modified()).ok()
    }
}

impl CodeSettings {
    fn read(cargo: &mut Cargo, overrides: &Overrides, settings: &Settings) -> Result<Self, Error> {
        let rustflags = Rustflags::parse(&Cargo::given("CARGO_ENCODED_RUSTFLAGS")?);
        let chosen =
            |option, variable| rustflags.option(option).map_or_else(|| Cargo::given(variable), |it| Ok(it.into()));
        let level = overrides.opt_level.map_or_else(|| chosen("opt-level", "OPT_LEVEL"), |it| Ok(it.to_string()))?;
        let level = match level.as_str() {
            "0" => OptLevel::O0,
            "1" => OptLevel::O1,
            "2" => OptLevel::O2,
            "3" => OptLevel::O3,
            "s" | "z" => OptLevel::Size,
            _ => {
                return Err(Error::new(format_args!("there is no optimisation level {level}")).help("use 0, 1, 2 or 3"));
            }
        };
        let debug = overrides.debug.unwrap_or(!matches!(&*chosen("debuginfo", "DEBUG")?, "0" | "none" | "false"));
        let triple = Cargo::given("TARGET")?;
        let Choice { variants, objection } = target::choose(&triple, settings, cargo)?;
        cargo.variable(llvm::library::VARIABLE);
        cargo.variable(Backend::VARIABLE);
        let asked = overrides.backend.map_or_else(Backend::from_environment, |it| Ok(Some(it))).map_err(Error::new)?;
        let (mut machine, mut llvm) = (Machine::new(&triple, ""), None);
        if asked.unwrap_or_else(Backend::for_host) == Backend::Llvm {
            let library = llvm::library::load().map_err(Error::new)?;
            machine = machine::of_rustc(&triple, &rustflags, &settings.work_dir())?;
            let is_used = asked.unwrap_or_else(|| Backend::for_machine(&machine)) == Backend::Llvm;
            llvm = is_used.then(|| (library.path().to_owned(), library.version()));
        }
        // Stable Rust cannot ask for NEON on a 32-bit target.
        machine.variants = variants.into_iter().filter(|&variant| llvm.is_some() || variant != Variant::Neon).collect();
        let names: Vec<_> =
            [&*triple].into_iter().chain(machine::distinct_variants(&machine).map(|it| it.name())).collect();
        cargo.set_variable(VARIANTS_VARIABLE, names.join(" "));
        let archiver = Archiver::read(cargo, &triple);
        Ok(Self { machine, level, debug, remarks: overrides.remarks, rustflags, archiver, objection, llvm })
    }

    /// For the Rust back end.
    pub(crate) fn rust_options(&self) -> rust::Options {
        let mut options = rust::Options::new(self.level);
        options.remarks = self.remarks;
        options.has_variants = !self.machine.variants.is_empty();
        options.has_avx512 = self.machine.variants.contains(&Variant::Avx512);
        options
    }

    /// For a module whose files are named from `root`, and whose symbols start with `prefix`.
    pub(crate) fn options(&self, root: &Path, prefix: String) -> llvm::Options {
        let mut options = llvm::Options::new(self.machine.clone(), Linkage::Hosted(prefix));
        options.level = self.level;
        options.remarks = self.remarks;
        options.debug_root = self.debug.then(|| self.rustflags.remap(root));
        // LLVM ends the process if it is asked for this form in Mach-O or COFF.
        let has_bitcode = !["apple", "windows", "uefi"].iter().any(|system| self.machine.triple.contains(system));
        if self.rustflags.has_linker_plugin_lto() && has_bitcode {
            options.artifacts = vec![Artifact::ThinBitcode];
        }
        options
    }
}
