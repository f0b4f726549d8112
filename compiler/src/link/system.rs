//! What Unix and Windows do in different ways: modes, links, signals and the identity of a file.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::ExitStatus;

#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::windows::*;

#[cfg(unix)]
mod unix {
    use std::fs;
    use std::os::unix::ffi::OsStringExt;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::ExitStatusExt;

    use super::{ExitStatus, OsString, Path, io};

    /// Whether `path` is a file that can be started.
    pub fn is_executable(path: &Path) -> bool {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    }

    pub fn make_executable(path: &Path) -> io::Result<()> {
        fs::set_permissions(path, fs::Permissions::from_mode(0o755))
    }

    pub fn symlink(original: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
        std::os::unix::fs::symlink(original, link)
    }

    /// What all the names of one file share.
    pub fn identity(path: &Path) -> Option<impl PartialEq + use<>> {
        path.metadata().ok().map(|file| (file.dev(), file.ino()))
    }

    /// The signal that ended a program.
    pub fn signal(status: ExitStatus) -> Option<i32> {
        status.signal()
    }

    /// The text that a Unix program means by these bytes.
    pub fn os_string(bytes: impl Into<Vec<u8>>) -> OsString {
        OsString::from_vec(bytes.into())
    }
}

#[cfg(windows)]
mod windows {
    use std::os::windows::fs::{symlink_dir, symlink_file};

    use super::{ExitStatus, OsString, Path, io};

    pub fn is_executable(path: &Path) -> bool {
        let is_program =
            |end| ["exe", "com", "cmd", "bat"].iter().any(|known| OsString::from(known).eq_ignore_ascii_case(end));
        path.extension().is_some_and(is_program) && path.is_file()
    }

    pub fn make_executable(_: &Path) -> io::Result<()> {
        Ok(())
    }

    /// It needs Developer Mode, or an administrator.
    pub fn symlink(original: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
        let is_folder = link.as_ref().with_file_name(original.as_ref()).is_dir();
        if is_folder { symlink_dir(original, link) } else { symlink_file(original, link) }
    }

    /// Hard links differ in this, which does no harm, as an output replaces only its own name.
    pub fn identity(path: &Path) -> Option<impl PartialEq + use<>> {
        path.canonicalize().ok()
    }

    pub fn signal(_: ExitStatus) -> Option<i32> {
        None
    }

    pub fn os_string(bytes: impl Into<Vec<u8>>) -> OsString {
        String::from_utf8_lossy(&bytes.into()).into_owned().into()
    }
}
