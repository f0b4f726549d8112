//! `--board` with the engine `cross`. A container has no way to the board, so Cargo's runner there only hands each
//! program to this process, through a folder that both see, and waits for its status.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::Command;

use chuchu::link::process::{self, Scratch};
use chuchu::link::{Error, system};

use super::Verb;
use super::job::Job;
use super::launch::Launch;
use super::variants::{self, Pass};
use crate::{Result, shell};

/// A doctest's executable is in the container's own /tmp, so each is copied.
const RUNNER: &str = r#"#!/bin/sh
relay=${0%/*}
own=$(mktemp -d "$relay/XXXXXX") && mkdir "$own/bin" && cp "$1" "$own/bin/" && mkfifo "$own/status" || exit
printf '%s\0' "$@" >"$own/words"
exec 3<>"$own/status"
echo "${own##*/}" >"$relay/requests"
read -r status <&3
rm -rf "$own"
exit "$status"
"#;

pub(super) struct Relay {
    launch: Launch,
    requests: File,
    folder: Scratch,
}

impl Relay {
    pub fn new(job: &Job, launch: Launch) -> Result<Self> {
        let folder = Scratch::new(&job.folder, "relay-").map_err(Error::io("write in", &job.folder))?;
        shell::write_script(folder.path(), "runner", RUNNER)?;
        let path = folder.path().join("requests");
        process::capture(Command::new("mkfifo").arg(&path))?;
        Ok(Self { launch, requests: open_pipe(&path).map_err(Error::io("open", &path))?, folder })
    }

    /// The runner's path in the container, where `cross` mounts the target folder at /target.
    pub fn runner(&self) -> String {
        format!("/target/{}/runner", self.folder.path().file_name().unwrap_or_default().display())
    }

    /// Runs each program that is handed over, until [`Self::stop`].
    pub fn serve(&self, job: &Job, pass: Pass) {
        for name in BufReader::new(&self.requests).lines().map_while(io::Result::ok).take_while(|name| !name.is_empty())
        {
            let own = self.folder.path().join(name);
            let status = self.run(job, pass, &own).unwrap_or_else(|report| {
                crate::terminal::report(&report);
                1
            });
            // The container has gone if it was interrupted.
            let _ = open_pipe(&own.join("status")).and_then(|mut pipe| writeln!(pipe, "{status}"));
        }
    }

    pub fn stop(&self) {
        let _ = writeln!(&self.requests);
    }

    fn run(&self, job: &Job, pass: Pass, own: &Path) -> Result<i32> {
        let words = fs::read(own.join("words")).map_err(Error::io("read", own))?;
        let mut words = words.strip_suffix(b"\0").unwrap_or_default().split(|&byte| byte == 0).map(system::os_string);
        let program = words.next().unwrap_or_default();
        let name = Path::new(&program).file_name().unwrap_or_default();
        let mut command = self.launch.command()?;
        command.arg(own.join("bin").join(name)).args(words).args(held_back(job)).env("CHUCHU_TARGET", &job.target.name);
        let status = command.envs(pass.name().map(|name| (variants::VARIABLE, name))).status();
        let status = status.map_err(Error::io("start", Path::new("this program")))?;
        Ok(status.code().unwrap_or(128 + system::signal(status).unwrap_or(0)))
    }
}

/// The program's arguments that go straight to the board, since `cross` does not pass on every word.
pub(super) fn held_back<'a>(job: &Job<'a>) -> &'a [String] {
    if job.arguments.verb == Verb::Run { job.arguments.for_program() } else { &[] }
}

/// For both reading and writing, which waits for no other end.
fn open_pipe(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).open(path)
}
