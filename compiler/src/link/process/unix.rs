//! Catching, sending and dying of signals.

use std::os::unix::process::CommandExt;
use std::process::Command;

pub(super) fn install() {
    // SAFETY: no handler is installed. A file that reaches its size limit is then an error like a full disk.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: the handler uses only atomics and calls that POSIX allows in one.
        unsafe {
            // Under `nohup`, or in a script's background, the signal is meant to be ignored.
            if libc::signal(signal, super::on_signal as *const () as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
}

pub(super) fn in_own_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

pub(super) fn send(child: i32, signal: i32) {
    // SAFETY: `kill` touches no memory.
    unsafe { libc::kill(child, signal) };
}

pub(super) fn die(signal: i32) {
    // SAFETY: both calls touch no memory of ours.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
