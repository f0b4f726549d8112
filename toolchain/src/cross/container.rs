//! The engine `cross`: the real tool, with a configuration of its own that is made afresh for each run.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use chuchu::link::{Error, Rust, tools};
use chuchu::target::Manifest;

use super::Verb;
use super::config::Config;
use super::job::Job;
use crate::{Result, ci, needs};

/// These name places on this machine.
const HOST_VARIABLES: [&str; 2] = ["CHUCHU_CACHE_DIR", "CHUCHU_LLVM"];

/// Answers the two questions that `cross` 0.2.5 has for rustup. It misreads the real one: it overlooks the toolchain
/// that is listed as "active", and so updates it, and with a linked toolchain it loses a failing program's status.
/// The target's library has been checked for by then.
const RUSTUP: &str = r#"#!/bin/sh
case "$*" in
*"toolchain list"*) basename "$RUSTUP_TOOLCHAIN" ;;
*"component list"*) echo "rust-std-$TRIPLE (installed)" ;;
*) exit 1 ;;
esac
"#;

pub(super) struct Container {
    engine: PathBuf,
    name: String,
    config: PathBuf,
}

impl Container {
    pub fn prepare(job: &Job) -> Result<Self> {
        let (target, mut config) = (job.target, users_config(job)?);
        // An image that chuchu.yaml chose goes over the user's Cross.toml, which goes over the built-in one.
        let built_in = Manifest::built_in().get(&target.triple).and_then(|plain| plain.image.clone());
        if target.image.is_some() && target.image != built_in {
            config.table(&["target", &target.triple]).remove("image");
        }
        config.add_target(target);
        let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        config.pass(names.filter(|name| name.starts_with("CHUCHU_") && !HOST_VARIABLES.contains(&name.as_str())));

        let mut folders = job.project.outside_workspaces(&job.project.resolved()?)?;
        // With any volume, `cross` mounts the workspace at its own path rather than at /project.
        folders.insert(job.folder.clone());
        if let Some(root) = tools::sysroot(target)?.and_then(|root| root.canonicalize().ok()) {
            config.pass_to(target, [format!("QEMU_LD_PREFIX={}", root.display())]);
            folders.insert(root);
        }
        if let Some(llvm) = env::var_os("CHUCHU_LLVM").filter(|path| !path.is_empty()) {
            let llvm = Path::new(&llvm).canonicalize().map_err(Error::io("find CHUCHU_LLVM's", llvm.as_ref()))?;
            config.pass([format!("CHUCHU_LLVM={}", llvm.display())]);
            // What it loads lies beside it, but a folder of the system's would cover the container's own.
            let beside = llvm.parent().filter(|folder| llvm.is_file() && !folder.starts_with("/usr/lib"));
            folders.insert(beside.unwrap_or(&llvm).to_owned());
        }
        config.mount(folders);

        let path = job.folder.join("Cross.toml");
        chuchu::write_file(&path, config.text().as_bytes())?;
        Ok(Self { engine: needs::container_engine()?, name: format!("chuchu-{}", std::process::id()), config: path })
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
        let input = if job.arguments.verb == Verb::Run { "--interactive" } else { "" };
        cross.env_remove("DOCKER_OPTS").env("CROSS_CONTAINER_OPTS", format!("{options} --name={} {input}", self.name));
        cross.env("CROSS_CONFIG", &self.config).env("CROSS_CONTAINER_ENGINE", &self.engine);
        let sysroot = &Rust::find()?.sysroot;
        cross.env("RUSTUP_TOOLCHAIN", sysroot).env("CROSS_CUSTOM_TOOLCHAIN", "1");
        cross.env("PATH", path_with_rustup_stand_in(job)?).env("TRIPLE", &job.target.triple);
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

/// PATH, with [`RUSTUP`] in front.
fn path_with_rustup_stand_in(job: &Job) -> Result<OsString> {
    let folder = job.folder.join("bin");
    let script = folder.join("rustup");
    fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
    chuchu::write_file(&script, RUSTUP.as_bytes())?;
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).map_err(Error::io("write", &script))?;
    let path = env::var_os("PATH").unwrap_or_default();
    let joined = env::join_paths([folder].into_iter().chain(env::split_paths(&path)));
    Ok(joined.map_err(|_| Error::new(format!("a container cannot mount {}: it has a colon", job.folder.display())))?)
}

/// What `cross` would have read by itself.
fn users_config(job: &Job) -> Result<Config> {
    let named = env::var_os("CROSS_CONFIG").map(PathBuf::from);
    let path = named.clone().unwrap_or_else(|| job.project.root().join("Cross.toml"));
    if named.is_some() || path.exists() {
        let text = fs::read_to_string(&path).map_err(Error::io("read", &path))?;
        // One that `ci` wrote adds nothing to the manifest, and may lag behind it.
        if !ci::is_generated(&text) {
            return Ok(Config(
                text.parse().map_err(|error| Error::new(format!("cannot read {}: {error}", path.display())))?,
            ));
        }
    }
    let in_package = job.project.metadata.root_package().and_then(|package| package.metadata.get("cross"));
    Ok(Config(in_package.and_then(|cross| toml::Table::try_from(cross).ok()).unwrap_or_default()))
}
