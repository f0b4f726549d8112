//! What each use of a target needs on this machine. `targets`, `doctor` and `cross` all ask here.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use chuchu::link::process::{self, Scratch};
use chuchu::link::{Error, Flavor, Rust, tools, trial};
use chuchu::llvm::library;
use chuchu::target::{Runtime, Target};

use crate::cross::{engine, zig};

/// The release of `cross` that generated configuration is written for.
pub const CROSS_VERSION: &str = "0.2.5";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Llvm,
    RustLibrary,
    Runtime,
    StandaloneLinker,
    CargoLinker,
    /// That the Cargo linker's own libraries are not too new for the target.
    FittingLinker,
    Runner,
    /// That the runner starts a program, and that QEMU has a C library for it to load.
    Running,
    Sdl,
    Zig,
    ContainerEngine,
    Cross,
}

impl Need {
    pub const STANDALONE: &[Self] = &[Self::Llvm, Self::Runtime, Self::StandaloneLinker, Self::Sdl];
    pub const LOCAL: &[Self] = &[Self::RustLibrary, Self::CargoLinker, Self::FittingLinker, Self::Sdl];
    pub const ZIG: &[Self] = &[Self::RustLibrary, Self::Zig, Self::Sdl];
    pub const CONTAINER: &[Self] = &[Self::RustLibrary, Self::ContainerEngine, Self::Cross, Self::Sdl];

    pub fn label(self) -> &'static str {
        match self {
            Self::Llvm => "LLVM",
            Self::RustLibrary => "Rust library",
            Self::Runtime => "runtime",
            Self::StandaloneLinker => "linker (standalone)",
            Self::CargoLinker => "linker (Cargo)",
            Self::FittingLinker => "linker's libraries",
            Self::Runner | Self::Running => "runner",
            Self::Zig => "Zig",
            Self::Sdl => "SDL",
            Self::ContainerEngine => "container engine",
            Self::Cross => "cross",
        }
    }

    /// What meets the need, in a few words.
    pub fn check(self, target: &Target) -> Result<String, Error> {
        let shown = |path: PathBuf| path.display().to_string();
        match self {
            Self::Llvm => {
                let library = library::load()?;
                Ok(format!("{} in {}", llvm_version(library), library.path().display()))
            }
            Self::RustLibrary => {
                let rust = Rust::find()?;
                rust.require_target(&target.triple).map(|()| rust.version.clone())
            }
            Self::Runtime => match Flavor::of(target).find()? {
                Some(runtime) => Ok(shown(runtime.folder)),
                None => Self::RustLibrary.check(target).map(|_| "built at its first use".into()),
            },
            Self::CargoLinker if target.is_native() && target.triple.ends_with("-msvc") => Ok("rustc finds it".into()),
            Self::StandaloneLinker if target.runtime == Runtime::Arm32 && !target.sdl => tools::lld().map(shown),
            Self::StandaloneLinker | Self::CargoLinker => tools::linker(target).map(shown),
            Self::Runner if target.runner.is_empty() => tools::runner(target).map(|_| "none needed".into()),
            Self::Runner => Ok(tools::runner(target)?.join(" ")),
            Self::FittingLinker => engine::check_linker(target, target.glibc).map(|()| "suit the target".into()),
            Self::Running => Self::Runner.check(target).and_then(|runner| try_running(target).map(|()| runner)),
            Self::Zig if target.runtime == Runtime::Wasm => {
                Err(Error::new(format!("{} is not linked by Zig", target.name)).help("use `--engine local`"))
            }
            Self::Zig => zig::version(),
            Self::Sdl if target.sdl => tools::sdl(target).map(shown),
            Self::Sdl => Ok("not used".into()),
            Self::ContainerEngine => container_engine().map(shown),
            Self::Cross if target.runtime == Runtime::Wasm => {
                Err(Error::new(format!("{} has no container", target.name)).help("use `--engine local`"))
            }
            Self::Cross => cross().map(shown),
        }
    }

    /// Those of `needs` that are not met.
    pub fn missing(needs: &[Self], target: &Target) -> Vec<Error> {
        needs.iter().filter_map(|need| need.check(target).err()).collect()
    }
}

/// Runs a program that needs nothing, and then the C library, which is a program too.
fn try_running(target: &Target) -> Result<(), Error> {
    let runner = tools::runner(target)?;
    let Some((program, arguments)) = runner.split_first() else { return Ok(()) };
    let scratch = Scratch::temporary()?;
    let ran = trial::run(Command::new(program).args(arguments).arg(trial::write(target.architecture, scratch.path())?));
    ran.map_err(|error| error.help("change the target's `runner` in chuchu.yaml"))?;

    let Some(root) = tools::library_root(target)?.filter(|_| target.has_glibc()) else { return Ok(()) };
    let Some(library) = tools::library_in(&root, target, "libc.so.6") else { return Ok(()) };
    let runner = tools::runner(&engine::emulating_its_libraries(target)?.unwrap_or_else(|| target.clone()))?;
    let mut command = Command::new(program);
    command.args(&runner[1..]).arg(library).env("QEMU_LD_PREFIX", &root);
    process::capture(&mut command).map(drop).map_err(|mut error| {
        let help = match tools::sysroot(target) {
            Ok(Some(_)) => format!("run `chuchu-toolchain sysroot --target {}`", target.name),
            _ => "name a folder with the board's libraries as the target's `sysroot`".into(),
        };
        error.message = format!("no program can load its libraries from {}", root.display());
        error.help(help)
    })
}

/// Podman comes first: it needs no service, whereas a `docker` on PATH may be a client with none behind it.
pub fn container_engine() -> Result<PathBuf, Error> {
    if let Some(chosen) = env::var_os("CROSS_CONTAINER_ENGINE").filter(|name| !name.is_empty()) {
        let message = format!("CROSS_CONTAINER_ENGINE is `{}`, which is not installed", chosen.display());
        return tools::on_path(&chosen).ok_or_else(|| Error::new(message).help(tools::install("podman")));
    }
    let found = tools::on_path("podman").or_else(|| tools::on_path("docker"));
    found.ok_or_else(|| Error::new("neither podman nor docker is installed").help(tools::install("podman")))
}

pub fn cross() -> Result<PathBuf, Error> {
    let help = format!("run `cargo install cross --version {CROSS_VERSION} --locked`");
    tools::on_path("cross").ok_or_else(|| Error::new("`cross` is not installed").help(help))
}

pub fn llvm_version(library: &library::Library) -> String {
    library.version().map(|part| part.to_string()).join(".")
}
