//! The engine `cross`: the real tool, with a configuration of its own that is made afresh for each run.

use std::path::{Component, Path, PathBuf, Prefix};
use std::process::{Command, Stdio};
use std::{env, fs};

use chuchu::link::process::{self, Scratch};
use chuchu::link::{Error, Rust, qemu, system, tools, trial};
use chuchu::target::{Architecture, MANIFEST_VARIABLE, Target};

use super::Verb;
use super::config::{self, Config};
use super::job::Job;
use super::project::Project;
use super::relay::Relay;
use crate::{Result, ci, needs, shell};

/// The one machine that the public images are made for.
const X86_64: &str = "x86_64-unknown-linux-gnu";

/// Tells `cross` which toolchain to mount.
const RUSTC: &str = r#"#!/bin/sh
[ "$*" = "--print sysroot" ] || exec "$REAL_RUSTC" "$@"
printf '%s\n' "$MOUNTED_TOOLCHAIN"
"#;

/// Answers the two questions that `cross` 0.2.5 has for rustup. It misreads the real one: it overlooks the toolchain
/// that is listed as "active", and so updates it, and with a linked toolchain it loses a failing program's status.
/// The target's library has been checked for by then.
const RUSTUP: &str = r#"#!/bin/sh
case "$*" in
*"toolchain list"*) basename "$MOUNTED_TOOLCHAIN" ;;
*"component list"*) echo "rust-std-$TRIPLE (installed)" ;;
*) exit 1 ;;
esac
"#;

pub(super) struct Container {
    engine: PathBuf,
    name: String,
    config: PathBuf,
    /// The Rust that is mounted.
    toolchain: PathBuf,
    /// What runs its programs, if they are for a board.
    pub relay: Option<Relay>,
    _scratch: Scratch,
}

impl Container {
    /// `target` is the job's, with the processor to emulate in this run.
    pub fn prepare(job: &Job, target: &Target, relay: Option<Relay>) -> Result<Self> {
        let (engine, scratch, mut config) =
            (needs::container_engine()?, Scratch::temporary()?, users_config(job.project)?);
        let image = choose_image(job, &mut config);
        config.pass(config::passed_variables().chain([MANIFEST_VARIABLE.into()]));
        if let Some(cpu) = target.emulated_cpu().filter(|_| job.arguments.runs_here()) {
            let accepts = |cpu: &str| match &image {
                // Its QEMU is older than 8.1, and it may not have been pulled yet.
                _ if image == config::public_image(target) => !cpu.contains("vfp-d32"),
                Some(image) => emulates(&engine, image, cpu, scratch.path()).is_ok(),
                None => false,
            };
            config.emulate(target, &qemu::nearest(cpu, accepts));
        }
        relay.iter().for_each(|relay| {
            config.pass_to(target, [format!("{}={}", job.variable("CARGO", "RUNNER"), relay.runner())])
        });
        let toolchain = toolchain_for(&engine, image.as_deref(), target, scratch.path())?;

        let mut folders = job.project.outside_workspaces(&job.project.resolved()?)?;
        // With any volume, `cross` mounts the workspace at its own path rather than at /project.
        folders.insert(job.folder.clone());
        if let Some(root) = tools::sysroot(target)?.and_then(|root| dunce::canonicalize(root).ok()) {
            config.pass_to(target, [format!("QEMU_LD_PREFIX={}", mounted(&root).display())]);
            folders.insert(root);
        }
        if let Some(llvm) = env::var_os("CHUCHU_LLVM").filter(|path| !path.is_empty()) {
            let llvm = dunce::canonicalize(&llvm).map_err(Error::io("find CHUCHU_LLVM's", llvm.as_ref()))?;
            config.pass([format!("CHUCHU_LLVM={}", mounted(&llvm).display())]);
            // What it loads lies beside it, but a folder of the system's would cover the container's own.
            let beside = llvm.parent().filter(|folder| llvm.is_file() && !folder.starts_with("/usr/lib"));
            folders.insert(beside.unwrap_or(&llvm).to_owned());
        }
        config.mount(folders);

        let path = job.folder.join("Cross.toml");
        chuchu::write_file(&path, config.text().as_bytes())?;
        // The folder's name is random, so no other container has this one.
        let random = scratch.path().file_name().unwrap_or_default().display();
        let name = format!("{random}.chuchu-{}", std::process::id());
        Ok(Self { engine, name, config: path, toolchain, relay, _scratch: scratch })
    }

    pub fn command(&self, job: &Job) -> Result<Command> {
        let mut cross = Command::new(needs::cross()?);
        // `cross` passes these in, where they would replace the image's own.
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            let is_tool = text.starts_with("CARGO_TARGET_") && (text.ends_with("_LINKER") || text.ends_with("_RUNNER"));
            if is_tool || text == "CARGO_BUILD_BUILD_DIR" {
                cross.env_remove(&name);
            }
        }
        let options = env::var("CROSS_CONTAINER_OPTS").or_else(|_| env::var("DOCKER_OPTS")).unwrap_or_default();
        // Without a terminal, `cross` gives the program no input.
        let input = if job.arguments.verb == Verb::Run && self.relay.is_none() { "--interactive" } else { "" };
        cross.env_remove("DOCKER_OPTS").env("CROSS_CONTAINER_OPTS", format!("{options} --name={} {input}", self.name));
        cross.env("CROSS_CONFIG", &self.config).env("CROSS_CONTAINER_ENGINE", &self.engine);

        if cfg!(windows) {
            // Scripts cannot stand in here, and need not: `cross` finds the toolchain for Linux, which is not the active one.
            return Ok(cross);
        }
        let (rust, stand_ins) = (Rust::find()?, job.folder.join("bin"));
        cross.env("RUSTUP_TOOLCHAIN", &rust.sysroot).env("CROSS_CUSTOM_TOOLCHAIN", "1");
        cross.env("MOUNTED_TOOLCHAIN", &self.toolchain).env("TRIPLE", &job.target.triple);
        cross
            .env("REAL_RUSTC", rust.program("rustc"))
            .env("RUSTC", shell::write_script(&stand_ins, "rustc-for-cross", RUSTC)?);
        shell::write_script(&stand_ins, "rustup", RUSTUP)?;
        let path = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([stand_ins].into_iter().chain(env::split_paths(&path)));
        let colon = |_| Error::new(format!("a container cannot mount {}: it has a colon", job.folder.display()));
        cross.env("PATH", path.map_err(colon)?);
        Ok(cross)
    }

    /// Stops and removes it, if it is still there.
    pub fn remove(&self) {
        for action in [&["kill"][..], &["rm", "--force"]] {
            let _ = Command::new(&self.engine)
                .args(action)
                .arg(&self.name)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .status();
        }
    }

    /// The image that a finished `job` ran in.
    pub fn image(job: &Job) -> Option<String> {
        env::var(job.variable("CROSS", "IMAGE")).ok().or_else(|| {
            let config: toml::Table = fs::read_to_string(job.folder.join("Cross.toml")).ok()?.parse().ok()?;
            Some(config.get("target")?.get(&job.target.triple)?.get("image")?.as_str()?.to_owned())
        })
    }
}

/// Where `cross` mounts a path of this machine's. It makes `/mnt/c/a` of `C:\a`.
pub(super) fn mounted(path: &Path) -> PathBuf {
    let Some(Component::Prefix(prefix)) = path.components().next() else { return path.into() };
    let (Prefix::Disk(drive) | Prefix::VerbatimDisk(drive)) = prefix.kind() else { return path.into() };
    let names = path.components().skip(2).map(|name| format!("/{}", name.as_os_str().display()));
    format!("/mnt/{}{}", char::from(drive).to_ascii_lowercase(), names.collect::<String>()).into()
}

/// Refuses a word that `cross` 0.2.5 would drop, change or crash on, even after `--`.
pub(super) fn check_arguments(words: &[&String]) -> Result<()> {
    let is_lost = |word: &str| {
        !word.starts_with(|first: char| first.is_ascii() && first != '+')
            || ["-V", "--version", "--target-dir", "--manifest-path", "--target"]
                .contains(&word.split('=').next().unwrap_or_default())
    };
    match words.iter().find(|word| is_lost(word)) {
        None => Ok(()),
        Some(word) => Err(Error::new(format!("the `cross` tool cannot pass on the argument `{word}`"))
            .help("use `--engine zig`")
            .into()),
    }
}

/// Whether the project says what its container holds, rather than taking the public image as it is.
pub(super) fn has_own_image(project: &Project, target: &Target) -> bool {
    let is_set =
        |config: Config| ["image", "dockerfile", "pre-build"].iter().any(|key| config.setting(target, key).is_some());
    config::chosen_image(target).is_some() || users_config(project).is_ok_and(is_set)
}

/// Settles the image in `config`, and gives its name, unless it is built from a Dockerfile.
fn choose_image(job: &Job, config: &mut Config) -> Option<String> {
    let target = job.target;
    let in_variables = [job.variable("CROSS", "DOCKERFILE"), "CROSS_BUILD_DOCKERFILE".into()].map(env::var_os);
    let in_files =
        [&*config, &packages_config(job.project)].map(|config| config.setting(target, "dockerfile").is_some());
    let users = config.of_target(target, "image").and_then(toml::Value::as_str).map(String::from);
    if in_files.contains(&true) || in_variables.iter().any(Option::is_some) {
        // `cross` tags what it builds as the `image`, and so would replace that image for every project.
        if users == config::public_image(target) {
            config.table(&["target", &target.triple]).remove("image");
        }
        return None;
    }
    let image = config::chosen_image(target).map(String::from).or(users).or(target.image.clone());
    image.iter().for_each(|image| config.set_image(target, image));
    env::var(job.variable("CROSS", "IMAGE")).ok().or(image)
}

/// Checks that the image's QEMU runs a program on `cpu`.
fn emulates(engine: &Path, image: &str, cpu: &str, scratch: &Path) -> std::result::Result<(), Error> {
    let program = trial::write(Architecture::Arm, scratch)?;
    let mut run = Command::new(engine);
    run.args(["run", "--rm", "--network=none", "--pull=never", "--entrypoint=qemu-arm"]);
    trial::run(run.arg(format!("--volume={}:/trial:z", program.display())).args(["--", image, "-cpu", cpu, "/trial"]))
}

/// The Rust that runs in `image`, by a path that `cross` leaves as it is.
///
/// On another host than x86-64, `cross` 0.2.5 replaces the host's triple in that path, whatever the image is for.
fn toolchain_for(engine: &Path, image: Option<&str>, target: &Target, scratch: &Path) -> Result<PathBuf> {
    let rust = Rust::find()?;
    if rust.host == X86_64 {
        return Ok(rust.sysroot.clone());
    }
    let inspect = |image| {
        process::capture(Command::new(engine).args(["image", "inspect", "--format={{.Architecture}}", "--", image]))
    };
    // A Dockerfile most often starts from the public image.
    let is_x86 = image.is_none_or(|image| {
        inspect(image).map_or(Some(image) == config::public_image(target).as_deref(), |found| found.trim() == "amd64")
    });
    let linked = |toolchain: &Path| {
        let link = scratch.join("toolchain");
        Ok(system::symlink(toolchain, &link).map_err(Error::io("write", &link)).map(|()| link.clone())?)
    };
    if !is_x86 && cfg!(target_os = "linux") {
        return linked(&rust.sysroot);
    }
    let inside = if is_x86 || cfg!(windows) { X86_64 } else { "aarch64-unknown-linux-gnu" };
    let own = rust.sysroot.file_name().unwrap_or_default().to_string_lossy();
    let channel = own.strip_suffix(&format!("-{}", rust.host)).or(rust.version.split(' ').nth(1)).unwrap_or_default();
    let twin = rust.sysroot.with_file_name(format!("{channel}-{inside}"));
    if !twin.join("lib/rustlib").join(&target.triple).is_dir() {
        let install =
            format!("rustup toolchain install {channel}-{inside} --force-non-host --target {}", target.triple);
        if cfg!(not(target_os = "linux")) {
            let error =
                Error::new(format!("a container needs a Rust for Linux, and this machine's is for {}", rust.host));
            return Err(error.help(format!("run `{install}`")).into());
        }
        return Err(Error::new(format!("the image is for x86-64, and this machine's Rust is for {}", rust.host))
            .help(format!("use `--engine zig`; or, if the container engine emulates x86-64, run `{install}`"))
            .into());
    }
    Ok(twin)
}

/// What `cross` would have read by itself.
fn users_config(project: &Project) -> Result<Config> {
    let named = env::var_os("CROSS_CONFIG").map(PathBuf::from);
    let path = named.clone().unwrap_or_else(|| project.root().join("Cross.toml"));
    if named.is_some() || path.exists() {
        let text = fs::read_to_string(&path).map_err(Error::io("read", &path))?;
        // One that `ci` wrote adds nothing to the manifest, and may lag behind it.
        if !ci::is_generated(&text) {
            return Ok(Config(
                text.parse().map_err(|error| Error::new(format!("cannot read {}: {error}", path.display())))?,
            ));
        }
    }
    Ok(packages_config(project))
}

/// The settings in Cargo.toml, which `cross` adds to those of any file.
fn packages_config(project: &Project) -> Config {
    let in_package = project.metadata.root_package().and_then(|package| package.metadata.get("cross"));
    Config(in_package.and_then(|cross| toml::Table::try_from(cross).ok()).unwrap_or_default())
}
