//! `sysroot`: Debian's or Ubuntu's SDL for another processor, unpacked into a folder.
//!
//! apt is given a state of its own. Installing foreign packages instead would need root, and can upgrade this machine's
//! C library and break the cross compiler's.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{fs, io};

use chuchu::link::process::{self, Scratch};
use chuchu::link::system::symlink;
use chuchu::link::{Error, tools};
use clap::Args;

use crate::{Result, nearest_manifest, terminal};

const PACKAGE: &str = "libsdl2-2.0-0";
/// The package that lists Ubuntu's archives, and its file that does.
const ARCHIVE_LIST: [&str; 2] = ["python-apt-common", "usr/share/python-apt/templates/Ubuntu.info"];
const UBUNTU_KEYS: &str = "/usr/share/keyrings/ubuntu-archive-keyring.gpg";
const BY_HAND: &str =
    "copy /lib and /usr/lib from the board into a folder, and name it as the target's `sysroot` in chuchu.yaml";

#[derive(Debug, Args)]
pub struct Arguments {
    /// The target. SDL goes into its `sysroot` or, if it has none, into the cache
    #[arg(long)]
    target: String,
}

pub fn run(arguments: &Arguments) -> Result {
    tools::require_linux("`sysroot`", "it unpacks Debian's packages with APT").map_err(|error| error.help(BY_HAND))?;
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
        let Some(architecture) = target.architecture.debian_name() else {
            return Err(Error::new(format!("there is no SDL for {}", target.name)).into());
        };
        terminal::status("Downloading", format_args!("{PACKAGE} for {architecture}, with all that it loads"));
        unpack(architecture, &root)?;
        tools::sdl(&target)?;
    }
    link_top_folders(&root).map_err(Error::io("write in", &root))?;
    terminal::print(&format!("{}\n", root.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn unpack(architecture: &str, root: &Path) -> std::result::Result<(), Error> {
    let parent = root.parent().unwrap_or(root);
    let scratch = fs::create_dir_all(parent).and_then(|()| Scratch::new(parent, ".sysroot-"));
    let scratch = scratch.map_err(Error::io("write in", parent))?;
    let state = |name| scratch.path().join(name);
    let archives = match (download(PACKAGE, Some(architecture), &state("usual"), None), ubuntu_release()) {
        (Err(_), Some(release)) => {
            let sources = ubuntu_sources(&release, architecture, &state("list"))?;
            download(PACKAGE, Some(architecture), &state("ubuntu"), Some(&sources))?
        }
        (archives, _) => archives?,
    };
    let unpacked = scratch.path().join("root");
    for archive in archives {
        process::capture(Command::new("dpkg-deb").arg("--extract").arg(archive).arg(&unpacked))?;
    }
    make_links_relative(&unpacked, Path::new("")).map_err(Error::io("write in", parent))?;
    fs::rename(unpacked, root).map_err(Error::io("write", root))
}

/// Has apt download a package and all that it needs into `state`. The architecture and the sources are this machine's,
/// unless others are given.
fn download(
    package: &str,
    architecture: Option<&str>,
    state: &Path,
    sources: Option<&str>,
) -> std::result::Result<Vec<PathBuf>, Error> {
    for folder in ["lists/partial", "cache/archives/partial", "empty"] {
        fs::create_dir_all(state.join(folder)).map_err(Error::io("write in", state))?;
    }
    for (file, text) in [("status", ""), ("sources.list", sources.unwrap_or_default())] {
        fs::write(state.join(file), text).map_err(Error::io("write in", state))?;
    }
    let mut places = vec![("State::Lists", "lists"), ("State::status", "status"), ("Cache", "cache")];
    places.extend(sources.iter().flat_map(|_| [("Etc::SourceList", "sources.list"), ("Etc::SourceParts", "empty")]));

    let apt = |arguments: &[&str]| {
        let mut command = Command::new("apt-get");
        command.arg("-qq");
        command.args(
            architecture.iter().flat_map(|it| ["", "s"].map(|plural| format!("-oAPT::Architecture{plural}={it}"))),
        );
        command.args(places.iter().map(|(key, name)| format!("-oDir::{key}={}", state.join(name).display())));
        process::capture(command.args(arguments))
            .map_err(|error| error.help(format!("without Debian's packages, {BY_HAND}")))
    };
    // One source that fails is no reason to stop, if another has the package.
    let updated = apt(&["update"]);
    apt(&["install", "--yes", "--download-only", "--no-install-recommends", package])
        .map_err(|error| updated.err().unwrap_or(error))?;
    let files = state.join("cache/archives").read_dir().map_err(Error::io("read", state))?.flatten();
    Ok(files.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|end| end == "deb")).collect())
}

/// On Ubuntu and its relatives.
fn ubuntu_release() -> Option<String> {
    let system = fs::read_to_string("/etc/os-release").ok()?;
    Some(system.lines().find_map(|line| line.strip_prefix("UBUNTU_CODENAME="))?.trim_matches(['"', '\'']).into())
}

/// apt's sources for `architecture`. Ubuntu keeps ARM's packages apart from those for PCs, and one of its packages says where.
fn ubuntu_sources(release: &str, architecture: &str, state: &Path) -> std::result::Result<String, Error> {
    for archive in download(ARCHIVE_LIST[0], None, state, None)? {
        process::capture(Command::new("dpkg-deb").arg("--extract").arg(archive).arg(state))?;
    }
    let list = fs::read_to_string(state.join(ARCHIVE_LIST[1])).map_err(Error::io("read", ARCHIVE_LIST[1].as_ref()))?;
    let value = |key: String| list.lines().find_map(|line| line.strip_prefix(&key));
    let archive = value(format!("BaseURI-{architecture}: ")).or_else(|| value("BaseURI: ".into()));
    let archive =
        archive.ok_or_else(|| Error::new(format!("Ubuntu names no archive for {architecture}")).help(BY_HAND))?;
    let line = |pocket| format!("deb [signed-by={UBUNTU_KEYS}] {archive} {release}{pocket} main universe\n");
    Ok(["", "-updates"].map(line).concat())
}

/// Keeps inside `root` the links in its `folder`. An absolute one would lead to this machine's own file.
fn make_links_relative(root: &Path, folder: &Path) -> io::Result<()> {
    for entry in root.join(folder).read_dir()? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            make_links_relative(root, &folder.join(entry.file_name()))?;
        } else if let Ok(link) = entry.path().read_link()
            && let Ok(from_root) = link.strip_prefix("/")
        {
            fs::remove_file(entry.path())?;
            symlink(folder.iter().map(|_| "..").collect::<PathBuf>().join(from_root), entry.path())?;
        }
    }
    Ok(())
}

/// Programs name their loader in /lib. Since Debian 13 and Ubuntu 24.04 it is in /usr/lib, and no library has the link.
fn link_top_folders(root: &Path) -> io::Result<()> {
    for name in ["lib", "lib64"] {
        let (top, merged) = (root.join(name), Path::new("usr").join(name));
        if top.symlink_metadata().is_err() && root.join(&merged).is_dir() {
            symlink(merged, top)?;
        } else if !top.is_symlink() && top.is_dir() {
            // Some package has not moved yet, so only the loader can be linked.
            for entry in root.join(&merged).read_dir().into_iter().flatten().flatten() {
                let (file, link) = (entry.file_name(), top.join(entry.file_name()));
                if file.as_encoded_bytes().starts_with(b"ld-linux") && link.symlink_metadata().is_err() {
                    symlink(Path::new("..").join(&merged).join(file), link)?;
                }
            }
        }
    }
    Ok(())
}
