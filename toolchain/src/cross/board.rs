//! `--board`: running programs on another machine, over `ssh`.
//!
//! One connection serves the whole command, so a password is asked for once. Its first session owns a temporary folder
//! on the board. When that session's input ends, however this process does, it stops the programs and removes it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::{env, io};

use chuchu::link::process::{self, Reach, Scratch};
use chuchu::link::{Error, system, tools};
use serde::{Deserialize, Serialize};

use super::config;
use crate::shell;

/// With no single quote, backslash or newline, so that any login shell hands it to `sh` as it is.
const KEEPER: [&str; 8] = [
    r#"folder=$(mktemp -d "${TMPDIR:-/tmp}/chuchu.XXXXXX") || exit"#,
    r#"trap "" HUP PIPE"#,
    r#"echo; echo "chuchu-features $(grep -E "^(Features|flags)" /proc/cpuinfo | head -n 1)""#,
    r#"echo "chuchu-folder $folder""#,
    "cat >/dev/null",
    r#"running=$(cat "$folder"/*/pid 2>/dev/null)"#,
    r#"kill $running 2>/dev/null && sleep 1 && kill -9 $(cat "$folder"/*/pid 2>/dev/null) 2>/dev/null"#,
    r#"rm -rf "$folder""#,
];

/// Follows the lines that set `own`, `name` and the arguments. The outer shell stays, to turn a signal into a status.
const START: &str = r#"mkdir "$own" "$own/bin" "$own/work" && mv "$own.program" "$own/bin/$name" || exit
chmod +x "$own/bin/$name" && cd "$work" || exit
sh -c 'echo $$ >"$0/pid" && exec "$@"' "$own" "$own/bin/$name" "$@"
status=$?
cd / && rm -rf "$own" "$own.sh"
exit $status
"#;

/// An open connection.
pub(super) struct Board {
    pub session: Session,
    /// The names in its /proc/cpuinfo.
    pub features: String,
    keeper: Mutex<Child>,
    _control: Scratch,
}

/// What another process needs to use the connection.
#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Session {
    ssh: PathBuf,
    host: String,
    /// The folder here that has the connection's socket.
    control: PathBuf,
    /// The temporary folder there.
    folder: String,
}

/// Where on the board a program starts.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(super) enum Folder {
    Home,
    /// One that is removed afterwards.
    Empty,
}

impl Board {
    pub fn connect(host: &str) -> Result<Self, Error> {
        if cfg!(windows) {
            let error = Error::new("`--board` does not work on Windows, whose `ssh` cannot share a connection");
            return Err(error.help("run `cross build` and copy the program over, or use WSL"));
        }
        let missing = || Error::new("`ssh` is not installed").help(tools::install("openssh-client"));
        let ssh = tools::on_path("ssh").and_then(|ssh| std::path::absolute(ssh).ok()).ok_or_else(missing)?;
        let control = Scratch::temporary()?;
        let mut session = Session { ssh, host: host.into(), control: control.path().into(), folder: String::new() };
        let mut command = session.ssh("yes", format!("sh -c '{}'", KEEPER.join("; ")).into());
        let keeper = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut keeper = keeper.map_err(Error::io("start", &session.ssh))?;

        let mut features = String::new();
        // The login shell may print things of its own first.
        for line in BufReader::new(keeper.stdout.take().expect("it is piped")).split(b'\n').map_while(io::Result::ok) {
            match String::from_utf8_lossy(&line).split_once(' ') {
                Some(("chuchu-features", names)) => features = names.into(),
                Some(("chuchu-folder", folder)) => {
                    session.folder = folder.into();
                    return Ok(Self { session, features, keeper: Mutex::new(keeper), _control: control });
                }
                _ => {}
            }
        }
        let _ = keeper.wait();
        Err(Error::new(format!("cannot start a shell on the board `{host}`"))
            .help("see that `ssh` reaches it under that name; a port or a key goes in ~/.ssh/config"))
    }

    /// Stops what still runs there, and waits until the folder has gone.
    pub fn close(&self) {
        // `wait` ends its input first.
        let _ = self.keeper.lock().unwrap_or_else(PoisonError::into_inner).wait();
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        self.close();
    }
}

impl Session {
    /// Copies a program over, and gives the command that runs it there.
    pub fn prepare(
        &self,
        name: &OsStr,
        program: File,
        arguments: &[OsString],
        folder: Folder,
    ) -> Result<Command, Error> {
        let own = format!("{}/{}", self.folder, std::process::id());
        // The user's words go in a file for `sh`, as the login shell may read quotes in another way.
        let assignment = |name: &str, value: &OsStr| [name.as_bytes(), b"=", &shell::line([value]), b"\n"].concat();
        let work = match folder {
            Folder::Home => ".".into(),
            Folder::Empty => format!("{own}/work"),
        };
        let mut script = [("own", own.as_ref()), ("name", name), ("work", work.as_ref())]
            .map(|(name, value)| assignment(name, value))
            .concat();
        for (name, value) in config::passed_variables().filter_map(|name| Some((name.clone(), env::var_os(name)?))) {
            script.extend([&b"export "[..], &assignment(&name, &value)].concat());
        }
        script.extend([&b"set -- "[..], &shell::line(arguments), b"\n", START.as_bytes()].concat());

        self.copy(&format!("{own}.program"), program)?;
        self.copy(&format!("{own}.sh"), &*script)?;
        Ok(self.ssh("no", system::os_string(shell::line(["sh", &format!("{own}.sh")]))))
    }

    fn copy(&self, path: &str, mut contents: impl io::Read) -> Result<(), Error> {
        let mut command = self.ssh("no", system::os_string(shell::line(["sh", "-c", r#"cat >"$0""#, path])));
        let copied =
            process::supervise(command.stdin(Stdio::piped()).stdout(Stdio::null()), Reach::Child, |mut ssh| {
                let mut input = ssh.stdin.take().expect("it is piped");
                let written = io::copy(&mut contents, &mut input).and_then(|_| input.flush());
                drop(input);
                Ok(ssh.wait()?.success() && written.is_ok())
            })?;
        if copied { Ok(()) } else { Err(Error::new(format!("cannot copy the program to the board `{}`", self.host))) }
    }

    /// `master` is ssh's word for whether this command makes the connection.
    fn ssh(&self, master: &str, remote: OsString) -> Command {
        let mut ssh = Command::new(&self.ssh);
        // The socket is named from its own folder, as its path may have only about 100 bytes.
        ssh.current_dir(&self.control).args(["-T", "-S", "./socket", &format!("-oControlMaster={master}")]);
        ssh.args(["-oControlPersist=no", "-oRemoteCommand=none", "-oClearAllForwardings=yes", "--", &self.host])
            .arg(remote);
        ssh
    }
}
