//! What the tests share: a folder to run commands in, and skipping a test whose tool is missing.
// Each test binary uses a part of this.
#![allow(dead_code)]

pub mod heap;

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use chuchu::link::{Rust, tools};
use chuchu::target::{Manifest, Target};
use libtest_mimic::Trial;

pub const TOOLCHAIN: &str = env!("CARGO_BIN_EXE_chuchu-toolchain");
pub const CHEEKU: &str = env!("CARGO_BIN_EXE_cheeku");
pub const ARMV7: &str = "armv7-unknown-linux-gnueabihf";
pub const ARMV6: &str = "arm-unknown-linux-gnueabihf";
pub const WASM: &str = "wasm32-unknown-unknown";
pub const AARCH64: &str = "aarch64-unknown-linux-gnu";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn target(name: &str) -> Target {
    Manifest::built_in().target(name).unwrap().clone()
}

/// Whether a program is on PATH.
pub fn has(program: &str) -> bool {
    tools::on_path(program).is_some()
}

/// Whether the target's programs, standalone and Rust ones, can be built and run here.
pub fn has_target(name: &str) -> bool {
    let target = target(name);
    Rust::find().is_ok_and(|rust| rust.require_target(&target.triple).is_ok())
        && tools::linker(&target).is_ok()
        && tools::runner(&target).is_ok()
}

/// Whether the engine `zig` can build and run the target's programs here.
pub fn has_zig(name: &str) -> bool {
    has("cargo-zigbuild") && has_target(name)
}

/// A test that is skipped unless its tools are `present`. In CI it runs all the same, and so fails.
pub fn trial(name: impl Into<String>, present: bool, test: impl FnOnce() + Send + 'static) -> Trial {
    let run = || {
        test();
        Ok(())
    };
    Trial::test(name, run).with_ignored_flag(!present && env::var_os("CI").is_none())
}

/// [`trial`]s named after their functions: `trials![present => a, b]`.
#[macro_export]
macro_rules! trials {
    ($($present:expr => $($test:ident),+);+ $(;)?) => {{
        let module = module_path!().rsplit("::").next().unwrap();
        let mut trials = Vec::new();
        $(
            let present = $present;
            trials.extend([$($crate::support::trial(format!("{module}::{}", stringify!($test)), present, $test)),+]);
        )+
        trials
    }};
}

/// A folder to work in, removed at the end of the test.
pub struct Sandbox {
    folder: tempfile::TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap() }
    }

    /// With one file in it.
    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let sandbox = Self::new();
        sandbox.write(name, contents);
        sandbox
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name).components().collect()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Writes a shell script. Another process does so: a file that this one had open could be busy in a fork of it.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        let (text, path) = (self.write(&format!("{name}.text"), format!("#!/bin/sh\n{body}\n")), self.path(name));
        Command::new("cp").args([&text, &path]).run().succeeds();
        fs::remove_file(text).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(&name)).unwrap_or_else(|error| panic!("{}: {error}", name.as_ref().display()))
    }

    pub fn text(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The names in a folder, in order.
    pub fn list(&self, name: &str) -> Vec<String> {
        let entries = self.path(name).read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// A program to start here, with `arguments` split at spaces. If it comes to start a container, that is offline.
    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).args(arguments.split_whitespace()).stdin(Stdio::null());
        command.env_remove("CARGO_TARGET_DIR").env_remove("CLICOLOR_FORCE").env_remove("CARGO_TERM_COLOR");
        command.env("CROSS_CONTAINER_ENGINE", "podman").env("CROSS_CONTAINER_OPTS", "--network=none --pull=never");
        command.env("CONTAINERS_CONF", repository().join("ci/containers.conf"));
        command
    }

    pub fn toolchain(&self, arguments: &str) -> Command {
        self.command(TOOLCHAIN, arguments)
    }
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    command: String,
}

pub trait Run {
    fn run(&mut self) -> Ran;

    /// Lets SIGINT and SIGHUP reach the command. Tests inherit the first as ignored in a script's background,
    /// and the second under `nohup`.
    fn interruptible(&mut self) -> &mut Self;
}

impl Run for Command {
    fn run(&mut self) -> Ran {
        let output = self.output().unwrap_or_else(|error| panic!("{self:?}: {error}"));
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran { status: output.status, stdout, stderr, command: format!("{self:?}") }
    }

    fn interruptible(&mut self) -> &mut Self {
        // SAFETY: `signal` is async-signal-safe, and the default action needs no handler.
        unsafe {
            self.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                Ok(())
            })
        }
    }
}

impl Ran {
    #[track_caller]
    fn check(self, holds: bool, expectation: &str) -> Self {
        let Self { status, stdout, stderr, command } = &self;
        assert!(holds, "expected {expectation} from {command}\n{status}\n--- stdout\n{stdout}--- stderr\n{stderr}");
        self
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let holds = self.status.code() == Some(code);
        self.check(holds, &format!("the exit status {code}"))
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    /// It succeeded, and this is all of its stdout.
    #[track_caller]
    pub fn prints(self, stdout: &str) -> Self {
        let holds = self.stdout == stdout;
        self.succeeds().check(holds, &format!("the output {stdout:?}"))
    }

    /// It exited with 1, after one error that holds `text`.
    #[track_caller]
    pub fn fails_with(self, text: &str) -> Self {
        let once = self.stderr.lines().filter(|line| line.starts_with("error")).count() == 1;
        self.exits(1).says(text).check(once, "one error")
    }

    /// One of its streams holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let holds = self.stdout.contains(text) || self.stderr.contains(text);
        self.check(holds, &format!("{text:?}"))
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        let holds = !self.stdout.contains(text) && !self.stderr.contains(text);
        self.check(holds, &format!("no {text:?}"))
    }
}

/// Waits for something that another process does.
#[track_caller]
pub fn wait_until(mut happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !happened() {
        assert!(start.elapsed() < Duration::from_secs(300), "it never happened");
        thread::sleep(Duration::from_millis(10));
    }
}
