//! `std.sys`.

use super::types::*;
use super::{give, give_result};
use crate::failure::Status;
use crate::memory::{collect, lent, lent_mut, lent_str};
use crate::platform::{Descriptor, Fault, Mode};
use crate::{Error, FailureKind};

/// The descriptor of the first file that is opened.
const FIRST_FILE: i64 = 3;

fn descriptor(fd: i64) -> Result<Descriptor, Fault> {
    match fd {
        0 => Ok(Descriptor::Input),
        1 => Ok(Descriptor::Output),
        2 => Ok(Descriptor::Errors),
        _ => usize::try_from(fd.saturating_sub(FIRST_FILE)).map(Descriptor::File).or(Err(Fault::Other)),
    }
}

/// Bytes that are not UTF-8 become U+FFFD.
pub extern "C" fn sys_args(cx: Cx, out: Out<Array>) -> u32 {
    let (platform, text) = (cx.platform(), cx.text());
    let arguments = (0..).map_while(|index| platform.argument(index));
    let count = arguments.clone().count();
    let strings = arguments.map(|argument| {
        for chunk in argument.utf8_chunks() {
            text.push_str(chunk.valid());
            text.push_str(if chunk.invalid().is_empty() { "" } else { "\u{FFFD}" });
        }
        text.finish()
    });
    give(out, collect(count, strings))
}

pub extern "C" fn sys_exit(cx: Cx, code: i64) -> u32 {
    cx.raise(Error { code: Some(code as i32), ..FailureKind::Exit.into() })
}

pub extern "C" fn sys_now(cx: Cx, out: Out<i64>) -> u32 {
    give(out, Ok(cx.platform().now()))
}

pub extern "C" fn sys_sleep(cx: Cx, milliseconds: i64) -> u32 {
    cx.platform().sleep(milliseconds.try_into().unwrap_or(0));
    0
}

pub unsafe extern "C" fn sys_open(cx: Cx, path: Bytes, n: usize, mode: Bytes, m: usize, out: Out<Outcome<i64>>) -> u32 {
    // SAFETY: generated code lends both strings.
    let (path, mode) = unsafe { (lent_str(path, n), lent(mode, m)) };
    let mode = match mode {
        b"r" => Mode::Read,
        b"w" => Mode::Write,
        b"a" => Mode::Append,
        _ => return give_result(out, Err(Status::Io)),
    };
    give_result(out, cx.platform().open(path, mode).map(|file| file as i64 + FIRST_FILE).map_err(Status::from))
}

pub unsafe extern "C" fn sys_read(cx: Cx, fd: i64, buffer: *mut u8, n: usize, out: Out<Outcome<i64>>) -> u32 {
    // SAFETY: generated code lends the array.
    let buffer = unsafe { lent_mut(buffer, n) };
    let count = descriptor(fd).and_then(|from| cx.platform().read(from, buffer));
    give_result(out, count.map(|count| count as i64).map_err(Status::from))
}

pub unsafe extern "C" fn sys_write(cx: Cx, fd: i64, data: Bytes, n: usize, out: Out<Outcome<i64>>) -> u32 {
    // SAFETY: generated code lends the array.
    let data = unsafe { lent(data, n) };
    match descriptor(fd).and_then(|to| cx.platform().write(to, data)) {
        Err(Fault::BrokenPipe) if matches!(fd, 1 | 2) => FailureKind::OutputClosed as u32,
        written => give_result(out, written.map(|()| n as i64).map_err(Status::from)),
    }
}

pub extern "C" fn sys_close(cx: Cx, fd: i64) -> u32 {
    if let Ok(Descriptor::File(file)) = descriptor(fd) {
        // `close` returns nothing: one that is not open stays so, and every write has reported its own fault.
        let _ = cx.platform().close(file);
    }
    0
}
