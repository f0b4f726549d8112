//! The runner that Cargo is given: this program again, which looks at each executable before it starts it.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use chuchu::link::Error;
use serde::{Deserialize, Serialize};

use super::board::{self, Session};
use super::fit::Limits;
use crate::Result;

const VARIABLE: &str = "__CHUCHU_LAUNCH";

#[derive(Deserialize, Serialize)]
pub(super) struct Launch {
    pub limits: Limits,
    pub place: Place,
}

#[derive(Deserialize, Serialize)]
pub(super) enum Place {
    /// This machine, behind these words.
    Here(Vec<String>),
    Board(Session, board::Folder),
}

impl Launch {
    /// The command that starts in this way the executable that is its next argument.
    pub fn command(&self) -> Result<Command> {
        let mut command = Command::new(env::current_exe().map_err(Error::io("find", Path::new("this program")))?);
        command.args(["launch", "--"]);
        command.env(VARIABLE, serde_json::to_string(self).map_err(|error| Error::new(error.to_string()))?);
        Ok(command)
    }

    /// Has `cargo` start the programs for `triple` in this way. `variable` is the one that names their runner.
    pub fn give_to(&self, cargo: &mut Command, triple: &str, variable: &str) -> Result<()> {
        let command = self.command()?;
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let runner: Vec<_> = words.map(|word| word.to_string_lossy().into_owned()).collect();
        // Cargo splits the variable at spaces. `--config` has no such limit, but clashes with a runner in a file.
        if runner[0].contains(char::is_whitespace) {
            cargo.env_remove(variable).arg(format!("--config=target.{triple}.runner={}", toml::Value::from(runner)));
        } else {
            cargo.env(variable, runner.join(" "));
        }
        cargo.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Ok(())
    }
}

/// Starts the executable that `words` begins with.
pub fn run(words: &[OsString]) -> Result {
    let launch = env::var(VARIABLE).ok().and_then(|text| serde_json::from_str::<Launch>(&text).ok());
    let (Some(launch), [program, arguments @ ..]) = (launch, words) else {
        return Err(Error::new("only Cargo starts `launch`").help("run `chuchu-toolchain cross run`").into());
    };
    let program = Path::new(program);
    if launch.limits.excess(program)?.is_some() {
        // `cross` says why, once Cargo has ended.
        return Ok(ExitCode::FAILURE);
    }
    let mut command = match &launch.place {
        Place::Here(runner) => {
            let mut command = Command::new(&runner[0]);
            command.args(&runner[1..]).args(words);
            command
        }
        Place::Board(session, folder) => {
            let bytes = fs::File::open(program).map_err(Error::io("read", program))?;
            session.prepare(program.file_name().unwrap_or_default(), bytes, arguments, *folder)?
        }
    };
    command.env_remove(VARIABLE);
    #[cfg(unix)]
    let ended = Err(std::os::unix::process::CommandExt::exec(&mut command));
    #[cfg(not(unix))]
    let ended = command.status().map(crate::program::passed_on);
    Ok(ended.map_err(Error::io("start", Path::new(command.get_program())))?)
}
