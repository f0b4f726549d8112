//! Gives Linux's console its keyboard back when SIGINT or SIGTERM ends a program.
//!
//! SDL turns that keyboard off while it has the screen, and turns it on again for other fatal signals. These two it
//! would make into events, which stop no program that does not poll, so they are kept from it.

use core::sync::atomic::{AtomicI32, Ordering};
use core::{mem, ptr};

use libc::{c_int, sighandler_t};

const SIGNALS: [c_int; 2] = [libc::SIGINT, libc::SIGTERM];
// From linux/kd.h.
const KDGKBMODE: u16 = 0x4b44;
const KDSKBMODE: u16 = 0x4b45;

static TERMINAL: AtomicI32 = AtomicI32::new(-1);
static MODE: AtomicI32 = AtomicI32::new(0);

/// The mode that the keyboard had when this was made. Only the window's owner has one.
pub(super) struct Keyboard(());

impl Keyboard {
    /// Nothing if the program's terminal is not the console.
    pub(super) fn remember() -> Option<Self> {
        let mut mode: c_int = 0;
        // SAFETY: the path ends with a NUL, and the request writes one `int`.
        unsafe {
            let terminal = libc::open(c"/dev/tty".as_ptr(), libc::O_RDONLY | libc::O_CLOEXEC);
            if terminal < 0 {
                return None;
            }
            if libc::ioctl(terminal, KDGKBMODE.into(), &raw mut mode) != 0 {
                libc::close(terminal);
                return None;
            }
            TERMINAL.store(terminal, Ordering::SeqCst);
        }
        MODE.store(mode, Ordering::SeqCst);
        // A program that handles or ignores a signal goes on, and closes its window in the end.
        replace_handlers(libc::SIG_DFL, restore_and_end as *const () as sighandler_t);
        Some(Self(()))
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        replace_handlers(restore_and_end as *const () as sighandler_t, libc::SIG_DFL);
        // SAFETY: `remember` opened it, and nothing else closes it.
        unsafe { libc::close(TERMINAL.swap(-1, Ordering::SeqCst)) };
    }
}

fn handler(signal: c_int) -> sighandler_t {
    // SAFETY: zeros are a valid action, and the call only reads the present one into it.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &raw mut action);
        action.sa_sigaction
    }
}

fn replace_handlers(old: sighandler_t, new: sighandler_t) {
    for signal in SIGNALS.into_iter().filter(|&signal| handler(signal) == old) {
        // SAFETY: `new` is the default, or a handler that may run at any time.
        unsafe { libc::signal(signal, new) };
    }
}

extern "C" fn restore_and_end(signal: c_int) {
    // A handler that was installed later, as Tokio's is, may call this one, and means the program to go on.
    if handler(signal) != restore_and_end as *const () as sighandler_t {
        return;
    }
    // SAFETY: these are bare system calls, which touch no memory of ours.
    unsafe {
        libc::ioctl(TERMINAL.load(Ordering::SeqCst), KDSKBMODE.into(), MODE.load(Ordering::SeqCst) as libc::c_ulong);
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
