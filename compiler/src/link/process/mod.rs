//! Running other programs, so that Ctrl-C stops them and leaves no temporary files.
//!
//! A signal normally ends this process at once. While a `Shield` lives, it is passed on to the running child instead.
//! The child's failure then unwinds through every clean-up, and the last shield to go raises the signal again. Where
//! there is no child to fail, as in a long run of LLVM, a thread removes the [`Scratch`] folders and raises it.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod signals;

use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use self::signals::die;
use super::{Error, system};

const SHOWN_LINES: usize = 20;

static SHIELDS: AtomicUsize = AtomicUsize::new(0);
static PENDING: AtomicI32 = AtomicI32::new(0);
/// What `kill` takes for the running child, or 0. The commands run one child at a time.
static CHILD: AtomicI32 = AtomicI32::new(0);

fn scratch_folders() -> MutexGuard<'static, Vec<PathBuf>> {
    static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Installs the handlers. It is for a command's `main`: the library leaves its host's signals alone.
pub fn handle_signals() {
    // Without this thread, a signal is only slower to act.
    let _ = std::thread::Builder::new().spawn(watch);
    signals::install();
}

/// Ends the process once a signal has waited with no child running. A handler may not do this work itself.
fn watch() {
    let waits = || interrupted() && CHILD.load(SeqCst) == 0;
    loop {
        let waited = waits();
        std::thread::sleep(Duration::from_millis(100));
        if waited && waits() {
            // The lock is kept, so that no new folder is made.
            let folders = scratch_folders();
            folders.iter().for_each(|folder| _ = std::fs::remove_dir_all(folder));
            die(PENDING.load(SeqCst));
        }
    }
}

extern "C" fn on_signal(signal: i32) {
    PENDING.store(signal, SeqCst);
    if SHIELDS.load(SeqCst) == 0 {
        die(signal);
    }
    pass_on();
}

fn pass_on() {
    let (signal, child) = (PENDING.load(SeqCst), CHILD.load(SeqCst));
    if signal != 0 && child != 0 {
        signals::send(child, signal);
    }
}

/// Whether a signal waits for the shields to go.
pub fn interrupted() -> bool {
    PENDING.load(SeqCst) != 0
}

/// Holds a signal back while there is something to clean up.
#[derive(Debug)]
pub(crate) struct Shield(());

impl Shield {
    pub(crate) fn raise() -> Self {
        SHIELDS.fetch_add(1, SeqCst);
        Self(())
    }
}

impl Drop for Shield {
    fn drop(&mut self) {
        if SHIELDS.fetch_sub(1, SeqCst) == 1 && interrupted() {
            die(PENDING.load(SeqCst));
        }
    }
}

/// A temporary folder, which is removed before a signal ends the process.
#[derive(Debug)]
pub struct Scratch {
    folder: PathBuf,
    _shield: Shield,
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.folder);
        scratch_folders().retain(|folder| *folder != self.folder);
    }
}

impl Scratch {
    pub fn new(parent: &Path, prefix: &str) -> std::io::Result<Self> {
        let (_shield, mut folders) = (Shield::raise(), scratch_folders());
        let folder = tempfile::Builder::new().prefix(prefix).tempdir_in(parent)?.keep();
        folders.push(folder.clone());
        Ok(Self { folder, _shield })
    }

    /// One in the system's temporary folder.
    pub fn temporary() -> Result<Self, Error> {
        let parent = std::env::temp_dir();
        Self::new(&parent, "chuchu-").map_err(Error::io("write in", &parent))
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }
}

/// Who a signal is passed on to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The child alone, which stays in the terminal's foreground and so can read from it.
    Child,
    /// The child and all that it starts, in a process group of their own.
    Group,
}

/// Starts `command`, and gives it to `wait`.
pub fn supervise<T>(
    command: &mut Command,
    reach: Reach,
    wait: impl FnOnce(Child) -> std::io::Result<T>,
) -> Result<T, Error> {
    let _shield = Shield::raise();
    let program = Path::new(command.get_program()).to_owned();
    if reach == Reach::Group {
        signals::in_own_group(command).stdin(Stdio::null());
    }
    let child = command.spawn().map_err(Error::io("start", &program))?;
    let id = child.id().cast_signed();
    CHILD.store(if reach == Reach::Group { -id } else { id }, SeqCst);
    pass_on();
    let result = wait(child);
    CHILD.store(0, SeqCst);
    result.map_err(Error::io("wait for", &program))
}

/// Runs a tool to its end, and gives its standard output.
pub fn capture(command: &mut Command) -> Result<String, Error> {
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let output = supervise(command, Reach::Group, Child::wait_with_output)?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let text = String::from_utf8_lossy(&output.stderr);
    // Cargo tells of its progress before it says what is wrong.
    let text = text
        .match_indices("error")
        .find(|&(at, _)| at == 0 || text[..at].ends_with('\n'))
        .map_or(&*text, |(at, _)| &text[at..]);
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).map(String::from).collect();
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let message = format!("`{}` {}", program.display(), describe(output.status));
    Err(Error { output: lines[lines.len().saturating_sub(SHOWN_LINES)..].to_vec(), ..Error::new(message) })
}

/// How a program ended, to follow its name.
pub fn describe(status: ExitStatus) -> String {
    match (status.code(), system::signal(status)) {
        (Some(code), _) => format!("failed with exit status {code}"),
        (None, signal) => format!("was killed by signal {}", signal.unwrap_or_default()),
    }
}
