//! Choosing what links a target's programs: the first engine that is installed, and that makes programs the board runs.

use chuchu::link::elf::{self, Needs};
use chuchu::link::process::Scratch;
use chuchu::link::{Error, tools};
use chuchu::target::{Architecture, Glibc, Manifest, Target};
use clap::ValueEnum;

use super::project::Project;
use super::{Arguments, Verb, container, fit, flags, only_builds};
use crate::needs::Need;
use crate::terminal;

/// That of Debian 10, and so of Raspberry Pi OS since 2019.
pub const OLD_GLIBC: Glibc = Glibc::new(28);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(super) enum Choice {
    /// The first of the others that is installed, and makes programs that the target runs
    #[default]
    Auto,
    /// With this machine's cross linker
    Local,
    /// With Zig's linker and C libraries, through cargo-zigbuild
    Zig,
    /// With the `cross` tool, in a container
    Cross,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Engine {
    Local,
    Zig,
    Cross,
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Zig => "zig",
            Self::Cross => "cross",
        }
    }

    fn tools(self) -> &'static [Need] {
        match self {
            Self::Local => &[Need::CargoLinker],
            Self::Zig => &[Need::Zig],
            Self::Cross => &[Need::ContainerEngine, Need::Cross],
        }
    }
}

/// The engine to use.
///
/// # Errors
/// All that is missing.
pub(super) fn choose(arguments: &Arguments, project: &Project, target: &Target) -> Result<Engine, Vec<Error>> {
    if only_builds(target) && arguments.verb != Verb::Build {
        let error = Error::new(format!("Cargo cannot run or test a program for {}", target.name));
        return Err(vec![error.help("run `cross build`, and call the module from JavaScript")]);
    }
    let chosen = match arguments.engine {
        Choice::Auto => first_fitting(arguments, project, target),
        Choice::Local => Ok(Engine::Local),
        Choice::Zig => Ok(Engine::Zig),
        Choice::Cross => Ok(Engine::Cross),
    };
    // With `--sysroot` among its flags, say, Cargo finds a library that is not installed.
    let cargo_finds_it = || {
        Scratch::temporary()
            .is_ok_and(|it| flags::ask(project, target, arguments, it.path()).is_ok_and(|it| it.finds_core))
    };
    let mut missing: Vec<_> = Need::RustLibrary.check(target).err().filter(|_| !cargo_finds_it()).into_iter().collect();
    missing.extend(chosen.as_ref().map_or_else(|error| vec![error.clone()], |it| Need::missing(it.tools(), target)));
    missing.extend(Need::Sdl.check(target).err());
    if arguments.runs_here() && chosen != Ok(Engine::Cross) {
        missing.extend(Need::Runner.check(target).err());
    }
    if missing.is_empty() { chosen.map_err(|error| vec![error]) } else { Err(missing) }
}

fn first_fitting(arguments: &Arguments, project: &Project, target: &Target) -> Result<Engine, Error> {
    let is_ready = |engine: Engine| {
        let can_run = match engine {
            Engine::Local | Engine::Zig => !arguments.runs_here() || Need::Runner.check(target).is_ok(),
            Engine::Cross => true,
        };
        can_run && Need::missing(engine.tools(), target).is_empty()
    };
    let fault = Need::CargoLinker.check(target).and_then(|_| check_linker(target, default_glibc(target))).err();
    if fault.is_none() && is_ready(Engine::Local) {
        return Ok(Engine::Local);
    }
    // An image of the user's own has what the project needs to build, which Zig may lack.
    let prefers_its_image = !is_ready(Engine::Local) && container::has_own_image(project, target);
    // What runs only under an emulator meets no board's C library.
    let local_will_do = arguments.runs_here() && Need::FittingLinker.check(target).is_ok();
    let order = [
        prefers_its_image.then_some(Engine::Cross),
        Some(Engine::Zig),
        local_will_do.then_some(Engine::Local),
        Some(Engine::Cross),
    ];
    match (order.into_iter().flatten().find(|&engine| is_ready(engine)), fault) {
        (Some(Engine::Local), _) | (None, None) => Ok(Engine::Local),
        (Some(engine), fault) => {
            let reason = fault.or_else(|| Need::Runner.check(target).err());
            reason.iter().for_each(|reason| terminal::status("Note", &reason.message));
            Ok(engine)
        }
        // Only a runner is missing, which the caller reports.
        (None, Some(_)) if Need::Zig.check(target).is_ok() => Ok(Engine::Zig),
        (None, Some(fault)) => Err(fault),
    }
}

/// The oldest glibc that the default engine's programs run with.
pub fn default_glibc(target: &Target) -> Option<Glibc> {
    // A linker of the user's own comes with the board's C library, and this machine's programs are for this machine.
    let has_usual_linker = Manifest::built_in().targets().iter().any(|usual| usual.linker == target.linker);
    target.glibc.or((target.has_glibc() && !target.is_native() && has_usual_linker).then_some(OLD_GLIBC))
}

/// Checks that what the target's `linker` adds to every program runs on the target, and with `glibc`.
pub fn check_linker(target: &Target, glibc: Option<Glibc>) -> Result<(), Error> {
    if !target.has_glibc() || tools::linker(target).is_err() {
        return Ok(());
    }
    let (linker, cure) = (target.linker.display(), format!("{}, for the engine `zig`", super::zig::INSTALL));
    if let Some(start_up) =
        tools::linker_library(target, "crt1.o")?.filter(|_| target.architecture == Architecture::Arm)
    {
        let allowed = fit::instructions_with(target, &flags::of_target(target))?;
        if let Some(excess) = Needs::read(&start_up)?.instructions.beyond(allowed) {
            return Err(Error::new(format!("`{linker}` links for {excess}, which {} lacks", target.name)).help(cure));
        }
    }
    let Some(allowed) = glibc else { return Ok(()) };
    let Some(library) = tools::linker_library(target, "libc.so.6")? else { return Ok(()) };
    match elf::newest_glibc_in(&library)?.filter(|&linked| linked > allowed) {
        None => Ok(()),
        Some(linked) => Err(Error::new(format!(
            "`{linker}` links for glibc {linked}, and a board may have only {allowed}"
        ))
        .help(format!("{cure}; or, if the board has it, write `glibc: {linked}` for the target in chuchu.yaml"))),
    }
}

/// The target with a later emulated processor, if the C library that QEMU loads needs one. Debian's all need ARMv7.
pub fn emulating_its_libraries(target: &Target) -> Result<Option<Target>, Error> {
    if !target.emulated_cpu().is_some_and(|cpu| cpu.starts_with("arm1")) {
        return Ok(None);
    }
    let library = tools::library_root(target)?.and_then(|root| tools::library_in(&root, target, "libc.so.6"));
    let Some(library) = library.filter(|_| target.has_glibc()) else { return Ok(None) };
    let allowed = fit::instructions_with(target, &flags::of_target(target))?;
    Ok(Needs::read(&library)?.instructions.beyond(allowed).map(|_| {
        let mut raised = target.clone();
        raised.emulate("cortex-a9");
        raised
    }))
}
