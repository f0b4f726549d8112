//! `sysroot`: Debian's SDL for another processor, unpacked into a folder.
//!
//! apt is given a state of its own. Installing foreign packages instead would need root, and can upgrade this machine's
//! C library and break the cross compiler's.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use chuchu::link::process::{self, Scratch};
use chuchu::link::{Error, tools};
use chuchu::target::Architecture;
use clap::Args;

use crate::{Result, nearest_manifest, terminal};

const PACKAGE: &str = "libsdl2-2.0-0";
const BY_HAND: &str =
    "copy /lib and /usr/lib from the board into a folder, and name it as the target's `sysroot` in chuchu.yaml";

#[derive(Debug, Args)]
pub struct Arguments {
    /// The target. SDL goes into its `sysroot` or, if it has none, into the cache
    #[arg(long)]
    target: String,
}

pub fn run(arguments: &Arguments) -> Result {
    let manifest = nearest_manifest()?;
    let target = manifest.with_sdl(manifest.target(&arguments.target)?);
    let Some(root) = tools::sysroot(&target)? else {
        return Err(Error::new(format!("{} uses this machine's own SDL", target.name))
            .help(tools::install("libsdl2-dev"))
            .into());
    };
    if tools::sdl(&target).is_err() {
        if root.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            let message = format!("{} has no SDL2, but is not empty", root.display());
            return Err(Error::new(message).help("add SDL2 to it, or remove it and run this again").into());
        }
        let architecture = match target.architecture {
            Architecture::Arm => "armhf",
            Architecture::AArch64 => "arm64",
            _ => "amd64",
        };
        terminal::status("Downloading", format_args!("{PACKAGE} for {architecture}, with all that it loads"));
        unpack(architecture, &root)?;
        tools::sdl(&target)?;
    }
    terminal::print(&format!("{}\n", root.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn unpack(architecture: &str, root: &Path) -> std::result::Result<(), Error> {
    let parent = root.parent().unwrap_or(root);
    let scratch = fs::create_dir_all(parent).and_then(|()| Scratch::new(parent, ".sysroot-"));
    let scratch = scratch.map_err(Error::io("write in", parent))?;
    let inside = |name| scratch.path().join(name);
    for folder in ["lists/partial", "cache/archives/partial"] {
        fs::create_dir_all(inside(folder)).map_err(Error::io("write in", parent))?;
    }
    fs::write(inside("status"), "").map_err(Error::io("write in", parent))?;

    let apt = |arguments: &[&str]| {
        let mut command = Command::new("apt-get");
        command.args([
            "-qq",
            &format!("-oAPT::Architecture={architecture}"),
            &format!("-oAPT::Architectures={architecture}"),
        ]);
        for (key, name) in [("State::Lists", "lists"), ("State::status", "status"), ("Cache", "cache")] {
            command.arg(format!("-oDir::{key}={}", inside(name).display()));
        }
        process::capture(command.args(arguments))
            .map_err(|error| error.help(format!("without Debian's packages, {BY_HAND}")))
    };
    // One source that fails is no reason to stop, if another has the package.
    let updated = apt(&["update"]);
    apt(&["install", "--yes", "--download-only", "--no-install-recommends", PACKAGE])
        .map_err(|error| updated.err().unwrap_or(error))?;

    let archives = inside("cache/archives").read_dir().map_err(Error::io("read", parent))?;
    for archive in archives.flatten().map(|entry| entry.path()).filter(|path| path.is_file() && !path.ends_with("lock"))
    {
        process::capture(Command::new("dpkg-deb").arg("--extract").arg(archive).arg(inside("root")))?;
    }
    fs::rename(inside("root"), root).map_err(Error::io("write", root))
}
