//! Ctrl-C as a signal. The console sends it to all of its processes, so there is nothing to pass on.

use std::process::Command;

const SIGINT: i32 = 2;
const CTRL_BREAK_EVENT: u32 = 1;
const STATUS_CONTROL_C_EXIT: u32 = 0xc000_013a;

#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn SetConsoleCtrlHandler(handler: extern "system" fn(u32) -> i32, add: i32) -> i32;
}

pub(super) fn install() {
    extern "system" fn handle(event: u32) -> i32 {
        // The later events close the console, and end the process whatever is answered.
        let is_key = event <= CTRL_BREAK_EVENT;
        if is_key {
            super::on_signal(SIGINT);
        }
        is_key.into()
    }
    SetConsoleCtrlHandler(handle, 1);
}

/// A group of its own would not get Ctrl-C.
pub(super) fn in_own_group(command: &mut Command) -> &mut Command {
    command
}

pub(super) fn send(_: i32, _: i32) {}

pub(super) fn die(_: i32) {
    std::process::exit(STATUS_CONTROL_C_EXIT.cast_signed());
}
