//! Ignoring a signal, and ending by one.

use crate::syscall::{Call, address};

pub(crate) const SIGPIPE: usize = 13;
pub(crate) const SIGXFSZ: usize = 25;

#[derive(Clone, Copy)]
enum Action {
    Default = 0,
    Ignore = 1,
}

fn set(signal: usize, action: Action) {
    const MASK_SIZE: usize = 8;
    let action = [action as usize, 0, 0, 0, 0];
    // SAFETY: the address is of a handler, flags, a restorer and a mask.
    let _ = unsafe { Call::Sigaction.with([signal, address(&action), 0, MASK_SIZE]) };
}

pub(crate) fn ignore(signal: usize) {
    set(signal, Action::Ignore);
}

/// Returns only if the signal is blocked.
pub(crate) fn die(signal: usize) {
    set(signal, Action::Default);
    // SAFETY: both calls take only numbers.
    let _ = unsafe { Call::Getpid.with([]).and_then(|process| Call::Kill.with([process, signal])) };
}
