//! Installs the toolchain as users do, and has it make projects that depend on the crates in the same way.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use libtest_mimic::Trial;

use crate::support::{ARMV7, Run, Sandbox, has, has_target, repository};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PACKAGES: [&str; 7] = [
    "chuchu-runtime",
    "chuchu-runtime-host",
    "chuchu-runtime-arm32",
    "chuchu-runtime-wasm",
    "chuchu",
    "chuchu-build",
    "chuchu-toolchain",
];

pub fn trials() -> Vec<Trial> {
    crate::trials![has_target(ARMV7) && has("git") && repository().join(".git").exists() => from_git, from_packages]
}

fn from_git() {
    let sandbox = Sandbox::new();
    // A repository of the files as they are now, committed or not.
    sandbox.command("git", "init --quiet source").run().succeeds();
    let git = |arguments: &str| {
        let mut git = sandbox.command("git", "-c user.name=test -c user.email=test@localhost -c commit.gpgsign=false");
        git.env("GIT_DIR", sandbox.path("source/.git")).env("GIT_WORK_TREE", repository()).current_dir(repository());
        git.args(arguments.split(' ')).run().succeeds().stdout
    };
    git("add --all");
    git("commit --quiet --message=test");
    let url = format!("file://{}", sandbox.path("source").display());
    install(&sandbox, &["--locked", "--git", &url, "chuchu-toolchain"]);

    try_template(&sandbox, "app");
    let manifest = sandbox.text("my-app/Cargo.toml");
    assert!(manifest.contains(&format!("git = \"{url}\", rev = \"{}\"", git("rev-parse HEAD").trim())), "{manifest}");
}

fn from_packages() {
    let sandbox = Sandbox::new();
    // Building them is left to the steps below.
    let mut package = command(&sandbox, "cargo package --no-verify --allow-dirty --offline");
    package.current_dir(repository()).args(PACKAGES.map(|name| format!("--package={name}")));
    package.run().succeeds().never_says("warning");

    // The unpacked packages stand in for the registry.
    let mut patches = String::from("[patch.crates-io]\n");
    for name in PACKAGES {
        let archive = target_folder().join(format!("package/{name}-{VERSION}.crate"));
        sandbox.command("tar", "--one-top-level=crates -xmf").arg(archive).run().succeeds();
        assert!(sandbox.path(format!("crates/{name}-{VERSION}/LICENSE-MIT")).is_file(), "{name} has no licence");
        patches += &format!("{name} = {{ path = \"crates/{name}-{VERSION}\" }}\n");
    }
    sandbox.write(".cargo/config.toml", patches);
    install(&sandbox, &["--offline", "--path", &format!("crates/chuchu-toolchain-{VERSION}")]);

    try_template(&sandbox, "app");
    assert!(sandbox.text("my-app/Cargo.toml").contains(&format!("chuchu-build = \"{VERSION}\"")));
    // A library and a standalone program need nothing of what the toolchain was built from.
    ["crates", ".cargo"].iter().for_each(|folder| fs::remove_dir_all(sandbox.path(folder)).unwrap());
    try_template(&sandbox, "lib");
    try_template(&sandbox, "program");
}

/// Kept between runs, as other people's crates are most of the building.
fn target_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("installed")
}

/// A command line, with what is installed in the sandbox first on PATH.
fn command(sandbox: &Sandbox, line: &str) -> Command {
    let (program, arguments) = line.split_once(' ').unwrap();
    let usual = env::var_os("PATH").unwrap();
    let mut command = sandbox.command(program, arguments);
    command
        .env("PATH", env::join_paths([sandbox.path("root/bin")].into_iter().chain(env::split_paths(&usual))).unwrap());
    command
        .env("CARGO_TARGET_DIR", target_folder())
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_INCREMENTAL", "0");
    command
}

fn install(sandbox: &Sandbox, source: &[&str]) {
    command(sandbox, "cargo install --debug --root root").args(source).run().succeeds();
}

/// Makes a project, and runs every command that its README gives.
fn try_template(sandbox: &Sandbox, template: &str) {
    let name = format!("my-{template}");
    command(sandbox, &format!("chuchu-toolchain new {name} --template {template}")).run().succeeds();
    // The versions that are downloaded and built already.
    sandbox.write(&format!("{name}/Cargo.lock"), fs::read(repository().join("Cargo.lock")).unwrap());
    let readme = sandbox.text(format!("{name}/README.md"));
    let lines: Vec<_> = readme.split("```").nth(1).unwrap().lines().skip(1).collect();
    assert!(lines.iter().any(|line| line.contains(" test ") && line.ends_with(ARMV7)));
    for line in lines {
        let ran = command(sandbox, line).current_dir(sandbox.path(&name)).run().succeeds().never_says("warning: my-");
        ran.says(if line.contains(" test") { " ... ok" } else { "" });
    }
}
