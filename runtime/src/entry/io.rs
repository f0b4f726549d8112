//! The builtins for the standard streams and for whole files.

use super::types::*;
use super::{give, give_result, status};
use crate::failure::{FailureKind, Status, status_message};
use crate::memory::{lent, lent_str};
use crate::platform::{Descriptor, Fault, Mode, Platform};
use crate::text::{Text, validate};

/// Why text could not be read or written.
#[derive(Clone, Copy)]
enum Problem {
    System(Fault),
    Content(Status),
}

const OUT_OF_MEMORY: Problem = Problem::System(Fault::OutOfMemory);

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        Self::System(fault)
    }
}

impl From<Fault> for Status {
    fn from(fault: Fault) -> Self {
        if fault == Fault::OutOfMemory { Self::OutOfMemory } else { Self::Io }
    }
}

impl Problem {
    fn status(self) -> Status {
        match self {
            Self::System(fault) => fault.into(),
            Self::Content(status) => status,
        }
    }

    fn fail(self, cx: Cx, kind: FailureKind, path: &str) -> FailureKind {
        let reason = match self {
            Self::System(Fault::OutOfMemory) => return FailureKind::OutOfMemory,
            Self::System(fault) => fault.message(),
            Self::Content(status) => status_message(status as i64),
        };
        cx.fail(kind, &[reason, ": \"", path, "\""])
    }
}

/// The failure for a fault of the standard output.
fn output_failure(cx: Cx, fault: Fault) -> FailureKind {
    match fault {
        Fault::BrokenPipe => FailureKind::OutputClosed,
        _ => cx.fail(FailureKind::OutputFailed, &[fault.message()]),
    }
}

pub(super) fn write_output(cx: Cx, bytes: &[u8]) -> Result<(), FailureKind> {
    cx.platform().write(Descriptor::Output, bytes).map_err(|fault| output_failure(cx, fault))
}

pub unsafe extern "C" fn print(cx: Cx, s: Bytes, n: usize) -> u32 {
    // SAFETY: generated code lends the string.
    status(write_output(cx, unsafe { lent(s, n) }))
}

pub unsafe extern "C" fn eprint(cx: Cx, s: Bytes, n: usize) -> u32 {
    // SAFETY: generated code lends the string.
    let text = unsafe { lent(s, n) };
    // A lost diagnostic is no reason to stop the work that it is about, unless its reader has gone.
    let is_closed = cx.platform().write(Descriptor::Errors, text) == Err(Fault::BrokenPipe);
    if is_closed { FailureKind::OutputClosed as u32 } else { 0 }
}

/// Turns what `read` puts into the scratch text into a string, and leaves the text empty.
fn read_string(cx: Cx, read: impl FnOnce(&dyn Platform, &mut Text) -> Result<(), Problem>) -> Result<Array, Problem> {
    let (platform, text) = (cx.platform(), cx.text());
    let string = read(platform, text).and_then(|()| {
        validate(text.bytes().ok_or(OUT_OF_MEMORY)?).map_err(Problem::Content)?;
        text.finish().or(Err(OUT_OF_MEMORY))
    });
    text.clear();
    string
}

fn ask(cx: Cx, prompt: &[u8]) -> Result<Result<Array, Status>, FailureKind> {
    let platform = cx.platform();
    platform.prompt(prompt).map_err(|fault| output_failure(cx, fault))?;
    let line = read_string(cx, |platform, line| {
        platform.read_line(line)?;
        let length = match &*line.bytes().ok_or(OUT_OF_MEMORY)? {
            [] => return Err(Problem::Content(Status::EndOfInput)),
            [text @ .., b'\r', b'\n'] | [text @ .., b'\n'] | text => text.len(),
        };
        line.truncate(length);
        Ok(())
    });
    Ok(line.map_err(Problem::status))
}

pub unsafe extern "C" fn input(cx: Cx, prompt: Bytes, n: usize, out: Out<Array>) -> u32 {
    let failure = |status| match status {
        Status::EndOfInput => FailureKind::InputEnded,
        Status::OutOfMemory => FailureKind::OutOfMemory,
        _ => FailureKind::InputFailed,
    };
    // SAFETY: generated code lends the string.
    give(out, ask(cx, unsafe { lent(prompt, n) }).and_then(|line| line.map_err(failure)))
}

pub unsafe extern "C" fn try_input(cx: Cx, prompt: Bytes, n: usize, out: Out<Outcome<Array>>) -> u32 {
    // SAFETY: generated code lends the string.
    match ask(cx, unsafe { lent(prompt, n) }) {
        Ok(line) => give_result(out, line),
        Err(kind) => kind as u32,
    }
}

/// Opens a file for the length of one operation.
fn with_file(
    platform: &dyn Platform,
    path: &str,
    mode: Mode,
    operation: impl FnOnce(Descriptor) -> Result<(), Fault>,
) -> Result<(), Problem> {
    let file = platform.open(path, mode)?;
    let outcome = operation(Descriptor::File(file));
    Ok(outcome.and(platform.close(file))?)
}

fn read_whole(cx: Cx, path: &str) -> Result<Array, Problem> {
    read_string(cx, |platform, text| {
        with_file(platform, path, Mode::Read, |file| {
            let mut length = 0;
            loop {
                text.repeat(0, length.clamp(4 << 10, 256 << 10) as u64);
                let count = platform.read(file, &mut text.bytes().ok_or(Fault::OutOfMemory)?[length..])?;
                // A NUL refuses the file whatever follows, and a device may give them for ever.
                let refused = text.bytes().is_some_and(|bytes| bytes[length..][..count].contains(&0));
                length += count;
                text.truncate(length);
                if count == 0 || refused {
                    return Ok(());
                }
            }
        })
    })
}

pub unsafe extern "C" fn read_file(cx: Cx, path: Bytes, n: usize, out: Out<Array>) -> u32 {
    // SAFETY: generated code lends the string.
    let path = unsafe { lent_str(path, n) };
    give(out, read_whole(cx, path).map_err(|problem| problem.fail(cx, FailureKind::ReadFileFailed, path)))
}

pub unsafe extern "C" fn try_read_file(cx: Cx, path: Bytes, n: usize, out: Out<Outcome<Array>>) -> u32 {
    // SAFETY: generated code lends the string.
    give_result(out, read_whole(cx, unsafe { lent_str(path, n) }).map_err(Problem::status))
}

fn write_whole(cx: Cx, path: &str, bytes: &[u8]) -> Result<i64, Problem> {
    let platform = cx.platform();
    with_file(platform, path, Mode::Write, |file| platform.write(file, bytes))?;
    Ok(bytes.len() as i64)
}

pub unsafe extern "C" fn write_file(cx: Cx, path: Bytes, n: usize, s: Bytes, m: usize, out: Out<i64>) -> u32 {
    // SAFETY: generated code lends both strings.
    let (path, bytes) = unsafe { (lent_str(path, n), lent(s, m)) };
    give(out, write_whole(cx, path, bytes).map_err(|problem| problem.fail(cx, FailureKind::WriteFileFailed, path)))
}

pub unsafe extern "C" fn try_write_file(
    cx: Cx,
    path: Bytes,
    n: usize,
    s: Bytes,
    m: usize,
    out: Out<Outcome<i64>>,
) -> u32 {
    // SAFETY: generated code lends both strings.
    let (path, bytes) = unsafe { (lent_str(path, n), lent(s, m)) };
    give_result(out, write_whole(cx, path, bytes).map_err(Problem::status))
}
