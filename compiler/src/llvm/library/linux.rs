//! All that loading LLVM knows about the build host.

use std::error::Error;
use std::ffi::c_void;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, AsRawFd, FromRawFd};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::NonNull;

/// The body of a naked function that jumps to the address in `$slots[$index]`, with its arguments untouched.
#[cfg(target_arch = "x86_64")]
macro_rules! jump_through {
    ($slots:ident[$index:expr]) => {
        std::arch::naked_asm!("jmp qword ptr [rip + {} + {}]", sym $slots, const 8 * $index)
    };
}

#[cfg(target_arch = "aarch64")]
macro_rules! jump_through {
    ($slots:ident[$index:expr]) => {
        std::arch::naked_asm!(
            "adrp x16, {0} + {1}", "ldr x16, [x16, :lo12:{0} + {1}]", "br x16", sym $slots, const 8 * $index
        )
    };
}

pub(super) use jump_through;

/// An open shared library, which is never closed.
#[derive(Debug)]
pub(super) struct SharedObject(ManuallyDrop<libloading::Library>);

impl SharedObject {
    pub(super) fn open(path: &Path) -> Result<Self, String> {
        // Given a bare name, the loader would search the system's folders.
        let path = path.canonicalize().map_err(|error| error.to_string())?;
        // SAFETY: the library's constructors are trusted as the user's compiler is.
        let library = unsafe { libloading::Library::new(&path) }.map_err(|error| {
            let reason = error.source().map_or_else(|| error.to_string(), ToString::to_string);
            reason.trim_start_matches(&format!("{}: ", path.display())).to_owned()
        })?;
        Ok(Self(ManuallyDrop::new(library)))
    }

    pub(super) fn symbol(&self, name: &str) -> Option<NonNull<c_void>> {
        // SAFETY: any symbol's address is a pointer, and stays valid as the library stays open.
        NonNull::new(*unsafe { self.0.get::<*mut c_void>(name) }.ok()?)
    }
}

/// The LLVM that `rustc` loads. glibc's loader names each library as it starts it, behind any wrapper script too.
pub(super) fn llvm_loaded_by(rustc: &mut Command) -> io::Result<Option<PathBuf>> {
    let log = rustc.arg("-vV").env("LD_DEBUG", "libs").env_remove("LD_DEBUG_OUTPUT").output()?.stderr;
    let log = String::from_utf8_lossy(&log);
    let started = log.lines().filter_map(|line| Some(Path::new(line.split_once("calling init: ")?.1)));
    Ok(started.rev().find(|path| llvm_version_of(path).is_some()).map(Path::to_owned))
}

pub(super) fn system_folders() -> Vec<PathBuf> {
    let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    [&multiarch, "/usr/lib64", "/usr/lib", "/usr/local/lib"].map(PathBuf::from).into()
}

/// If the file is a shared LLVM: the major version in its name, if there is one.
pub(super) fn llvm_version_of(path: &Path) -> Option<Option<u32>> {
    let rest = path.file_name()?.to_str()?.strip_prefix("libLLVM")?;
    let version = rest.strip_prefix(".so").or_else(|| rest.strip_prefix('-').filter(|rest| rest.contains(".so")))?;
    // rustup ships a linker script with a library's name.
    let mut magic = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut magic)).ok()?;
    (&magic == b"\x7fELF").then(|| version.trim_start_matches('.').split(['.', '-']).next()?.parse().ok())
}

/// What C code writes to standard error during `action`. Rust's own writers wait until it is over.
pub(in crate::llvm) fn capture_stderr(action: impl FnOnce()) -> io::Result<String> {
    let redirect = |to: &dyn AsRawFd| {
        // SAFETY: both descriptors are open, and standard error stays open.
        if unsafe { libc::dup2(to.as_raw_fd(), libc::STDERR_FILENO) } < 0 {
            Err(io::Error::last_os_error())
        } else {
            Ok(())
        }
    };
    let stderr = io::stderr().lock();
    let saved = stderr.as_fd().try_clone_to_owned()?;
    // The system call, as the C libraries of old cross images have no wrapper for it.
    // SAFETY: the name ends in NUL.
    let descriptor = unsafe { libc::syscall(libc::SYS_memfd_create, c"llvm".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, so nothing else owns it.
    let mut captured = unsafe { File::from_raw_fd(descriptor as i32) };
    redirect(&captured)?;
    action();
    redirect(&saved)?;
    captured.rewind()?;
    io::read_to_string(captured)
}
