//! Finding what a target needs on this machine. Whatever is missing comes with the command that installs it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Error, Rust, cache_folder, process, qemu, system};
use crate::target::{Architecture, Runtime, Target};

/// Where a library may be in a sysroot: in one of these, or in a folder there that is named after the architecture.
const LIBRARY_FOLDERS: [&str; 4] = ["usr/lib", "usr/lib64", "usr/local/lib", "lib"];

/// The program that a shell would start for `name`.
pub fn on_path(name: impl AsRef<Path>) -> Option<PathBuf> {
    let name = name.as_ref();
    let found = |path: PathBuf| {
        let with_ending = path.with_added_extension(env::consts::EXE_EXTENSION);
        [path, with_ending].into_iter().find(|path| system::is_executable(path))
    };
    if name.components().count() > 1 {
        return found(name.to_owned());
    }
    env::split_paths(&env::var_os("PATH")?).find_map(|folder| found(folder.join(name)))
}

/// A line of help that installs Debian packages.
#[cfg(target_os = "linux")]
pub fn install(packages: &str) -> String {
    // SAFETY: `geteuid` has no preconditions.
    let sudo = if unsafe { libc::geteuid() } == 0 { "" } else { "sudo " };
    format!("run `{sudo}apt-get install {packages}`")
}

/// A line of help that names Debian packages, whose like must be found here.
#[cfg(not(target_os = "linux"))]
pub fn install(packages: &str) -> String {
    format!("install what Debian calls `{packages}`")
}

/// Refuses, on any other system, the `feature` that works only on Linux for this `reason`.
pub fn require_linux(feature: &str, reason: &str) -> Result<(), Error> {
    if cfg!(target_os = "linux") {
        return Ok(());
    }
    Err(Error::new(format!("{feature} works only on Linux, as {reason}")))
}

/// The folder above the running program's, where an unpacked `dist` archive has `bin` and `lib`.
pub(super) fn prefix() -> Option<PathBuf> {
    Some(env::current_exe().ok()?.parent()?.parent()?.to_owned())
}

/// The linker of programs that have no C library.
pub fn lld() -> Result<PathBuf, Error> {
    if let Some(beside) = prefix().and_then(|prefix| on_path(prefix.join("libexec/rust-lld"))) {
        return Ok(beside);
    }
    let rust = Rust::find()?;
    let shipped = rust.sysroot.join("lib/rustlib").join(&rust.host).join("bin/rust-lld");
    // A distribution's Rust leaves it to the `lld` package.
    on_path(&shipped)
        .or_else(|| on_path("lld"))
        .ok_or_else(|| Error::new(format!("the linker {} is missing", shipped.display())).help(install("lld")))
}

/// The C compiler that links the target's Rust programs, and its standalone ones that have a C library.
pub fn linker(target: &Target) -> Result<PathBuf, Error> {
    if target.linker == Path::new("rust-lld") {
        return lld();
    }
    on_path(&target.linker).ok_or_else(|| {
        let error =
            Error::new(format!("the linker `{}` for {} is not installed", target.linker.display(), target.name));
        match target.packages.as_slice() {
            [] => error.help("install it, or change the target's `linker` in chuchu.yaml"),
            packages => error.help(install(&packages.join(" "))),
        }
    })
}

/// A file that the linker finds by itself.
pub fn linker_library(target: &Target, name: &str) -> Result<Option<PathBuf>, Error> {
    let answer = process::capture(Command::new(linker(target)?).arg(format!("-print-file-name={name}")))?;
    Ok(Some(Path::new(answer.trim_end())).filter(|path| path.is_absolute()).and_then(|path| path.canonicalize().ok()))
}

/// The folder with the target's shared libraries: the manifest's, or for SDL the one that the `sysroot` command fills.
pub fn sysroot(target: &Target) -> Result<Option<PathBuf>, Error> {
    match &target.sysroot {
        None if target.sdl && !target.is_native() => Ok(Some(cache_folder()?.join("sysroots").join(&target.triple))),
        given => Ok(given.clone()),
    }
}

/// The SDL library to link with.
pub fn sdl(target: &Target) -> Result<PathBuf, Error> {
    let Some(root) = sysroot(target)? else {
        let missing = || Error::new("SDL2 is not installed").help(install("libsdl2-dev"));
        return linker_library(target, "libSDL2.so")?.ok_or_else(missing);
    };
    library_in(&root, target, "libSDL2-2.0.so.0").ok_or_else(|| {
        Error::new(format!("SDL2 for {} is not in {}", target.name, root.display()))
            .help(format!("run `chuchu-toolchain sysroot --target {}`", target.name))
    })
}

/// One of the target's libraries in the sysroot `root`.
pub fn library_in(root: &Path, target: &Target, name: &str) -> Option<PathBuf> {
    let folders = LIBRARY_FOLDERS.iter().map(|folder| root.join(folder)).flat_map(|folder| {
        let inside = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let prefix = target.architecture.name().as_bytes();
        let named =
            inside.filter(|path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(prefix)));
        named.chain([folder.clone()]).collect::<Vec<_>>()
    });
    // An absolute link in a sysroot leads to this machine's own library.
    let stays_inside = |path: &PathBuf| {
        path.canonicalize().is_ok_and(|path| root.canonicalize().is_ok_and(|root| path.starts_with(root)))
    };
    folders.map(|folder| folder.join(name)).find(stays_inside)
}

/// The words that go before one of the target's programs to start it here.
pub fn runner(target: &Target) -> Result<Vec<String>, Error> {
    let Some(name) = target.runner.first() else {
        let error = Error::new(format!("{} has no runner, and its programs do not run here", target.name));
        return if target.is_native() { Ok(Vec::new()) } else { Err(error.help("give it a `runner` in chuchu.yaml")) };
    };
    let twin = || name.strip_suffix("-static").map_or_else(|| format!("{name}-static"), String::from);
    let Some(program) = on_path(name).or_else(|| on_path(twin()).filter(|_| target.is_emulated())) else {
        let error = Error::new(format!("the runner `{name}` for {} is not installed", target.name));
        let otherwise = "install it, or change the target's `runner` in chuchu.yaml".into();
        let package =
            if target.is_emulated() { Some("qemu-user-static") } else { (name == "node").then_some("nodejs") };
        return Err(error.help(package.map_or(otherwise, install)));
    };
    let mut here = target.clone();
    here.runner[0] = program.to_string_lossy().into_owned();
    if let Some(cpu) = target.emulated_cpu().filter(|_| target.architecture == Architecture::Arm) {
        let processor = qemu::nearest(cpu, |cpu| qemu::accepts(&program, cpu));
        here.emulate(&processor.cpu);
        here.runner.splice(1..1, processor.variable.into_iter().flat_map(|setting| ["-E".into(), setting.into()]));
    }
    Ok(here.runner)
}

/// For `QEMU_LD_PREFIX`: the folder where QEMU finds a program's shared libraries.
pub fn library_root(target: &Target) -> Result<Option<PathBuf>, Error> {
    if !target.is_emulated() {
        return Ok(None);
    }
    if let Some(root) = sysroot(target)?.filter(|root| root.is_dir()) {
        return Ok(Some(root));
    }
    if linker(target).is_ok() {
        let library = linker_library(target, "libc.so.6")?;
        if let Some(root) = library.as_deref().and_then(|library| library.parent()?.parent()) {
            return Ok(Some(root.into()));
        }
    }
    let Some(debian) = target.architecture.debian_name().filter(|_| target.has_glibc()) else { return Ok(None) };
    // Zig links with no C library for the target on this machine, and Debian has one apart from its cross compiler.
    let system = target.triple.rsplit('-').next().unwrap_or_default();
    let root = PathBuf::from(format!("/usr/{}-linux-{system}", target.architecture.name()));
    match root.join("lib/libc.so.6").exists() {
        true => Ok(Some(root)),
        false if env::var_os("QEMU_LD_PREFIX").is_some() || target.runner.iter().any(|word| word == "-L") => Ok(None),
        false => Err(Error::new(format!("QEMU has no C library for {}", target.name))
            .help(install(&format!("libc6-{debian}-cross libgcc-s1-{debian}-cross")))),
    }
}

/// The command that starts a standalone program.
pub fn start(target: &Target, program: &Path) -> Result<Command, Error> {
    let runner = runner(target)?;
    let Some((first, rest)) = runner.split_first() else { return Ok(Command::new(program)) };
    let mut command = Command::new(first);
    command.args(rest).arg(if target.runtime == Runtime::Wasm { super::loader::path(program) } else { program.into() });
    if super::Flavor::of(target).runtime() == Runtime::Host {
        command.envs(library_root(target)?.map(|root| ("QEMU_LD_PREFIX", root)));
    }
    Ok(command)
}
