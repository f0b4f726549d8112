//! The engine `zig`: Cargo with the linker and the C compilers that cargo-zigbuild sets up.
//!
//! cargo-zigbuild is only asked for its variables. If it started Cargo too, it would keep signals from the program,
//! lose the status of one that is killed, and refuse Cargo's options that are newer than itself.

use std::env;
use std::process::Command;

use chuchu::link::{Error, Rust, process, system, tools};
use chuchu::target::{Glibc, Target};

use super::engine::OLD_GLIBC;
use super::flags;
use super::job::Job;
use crate::shell;

/// The releases that generated workflows install.
pub const PACKAGES: &str = "cargo-zigbuild==0.24.1 ziglang==0.17.1";
pub const INSTALL: &str = "run `pipx install cargo-zigbuild`";
const PYTHON: &str = "CARGO_ZIGBUILD_PYTHON_PATH";

/// Saves its environment where Cargo would have built, and passes other questions on.
const CARGO: &str = r#"#!/bin/sh
[ "$1" = build ] || exec "$CHUCHU_CARGO" "$@"
exec env -0 >"$CHUCHU_SAVED"
"#;

fn command() -> Result<Command, Error> {
    if cfg!(windows) {
        let error = Error::new("the engine `zig` does not work on Windows, as it asks cargo-zigbuild through `sh`");
        return Err(error.help("use `--engine cross`"));
    }
    let program = tools::on_path("cargo-zigbuild");
    let program = program.ok_or_else(|| Error::new("cargo-zigbuild is not installed").help(INSTALL))?;
    let mut command = Command::new(&program);
    // pipx puts Zig's package in an environment of its own, which only the Python beside the program sees.
    let python = program.canonicalize().ok().and_then(|real| tools::on_path(real.with_file_name("python3")));
    command.envs(python.filter(|_| env::var_os(PYTHON).is_none()).map(|python| (PYTHON, python)));
    Ok(command)
}

/// The versions of cargo-zigbuild, and of the C compiler in the Zig that it finds.
pub fn version() -> Result<String, Error> {
    let found = process::capture(command()?.args(["zig", "cc", "--", "--version"]));
    let compiler =
        found.map_err(|_| Error::new("cargo-zigbuild finds no Zig").help(format!("{INSTALL}, which brings it")))?;
    let own = process::capture(command()?.arg("--version"))?;
    Ok(format!("{}, {}", own.trim(), compiler.lines().next().unwrap_or_default()))
}

/// The glibc that the target's programs are linked for.
pub(super) fn glibc(target: &Target) -> Option<Glibc> {
    target.has_glibc().then(|| target.glibc.unwrap_or(OLD_GLIBC))
}

/// Gives `cargo` the variables that cargo-zigbuild would.
pub(super) fn set_up(job: &Job, cargo: &mut Command) -> Result<(), Error> {
    let scratch = process::Scratch::temporary()?;
    let (target, saved) = (job.target, scratch.path().join("environment"));
    let suffix = glibc(target).map(|version| format!(".{version}")).unwrap_or_default();
    let rust = Rust::find()?;
    let own = [
        ("CARGO", shell::write_script(&job.folder.join("chuchu/zig"), "cargo", CARGO)?.into_os_string()),
        ("CHUCHU_CARGO", rust.program("cargo").into()),
        ("CHUCHU_SAVED", saved.clone().into()),
        ("RUSTC", rust.program("rustc").into()),
        ("CARGO_ENCODED_RUSTFLAGS", flags::of_target(target).join("\x1f").into()),
    ];
    let mut zigbuild = command()?;
    zigbuild.args(["zigbuild", &format!("--target={}{suffix}", target.triple)]).current_dir(&job.project.folder);
    process::capture(zigbuild.envs(own.clone()).env_remove(job.variable("CARGO", "LINKER")))?;

    let saved = std::fs::read(&saved).map_err(Error::io("read", &saved))?;
    let variables = saved.split(|&byte| byte == 0).filter_map(|entry| {
        let (name, value) = entry.split_at(entry.iter().position(|&byte| byte == b'=')?);
        Some((system::os_string(name), system::os_string(&value[1..])))
    });
    cargo.envs(variables.filter(|(name, _)| own.iter().all(|(own, _)| name != own)));
    Ok(())
}
