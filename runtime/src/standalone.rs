//! Running a whole program: choosing where it starts, and turning how it ends into a message and an exit status.

use crate::abi::{Program, VERSION};
use crate::number::decimal;
use crate::platform::{Descriptor, Fault, Platform};
use crate::{Context, FailureKind, stack, variant};

/// The exit status that a shell gives a program which SIGPIPE ended.
const CLOSED_PIPE: i32 = 128 + 13;

/// What a standalone runtime says if it panics. Formatting the reason would double the size of a small program.
pub const PANIC_MESSAGE: &[u8] = b"cheeku runtime: internal error; please report it\n";

/// What start-up code has found out.
pub struct Start<'a> {
    pub stack_limit: usize,
    /// The kernel's `AT_HWCAP`.
    pub hardware: usize,
    /// The value of `CHUCHU_VARIANT`.
    pub variant: Option<&'a [u8]>,
    /// The value of `CHUCHU_TEST`: which start to run, of a program that has several. Without it, all run in turn.
    pub test: Option<&'a [u8]>,
}

/// Runs a program, and gives its exit status.
///
/// # Safety
/// `program` must be what the compiler generated, and the stack must reach below `start.stack_limit`.
pub unsafe fn run(program: &Program, platform: &dyn Platform, start: &Start<'_>) -> i32 {
    if program.version != VERSION {
        return complain(platform, &[b"the program was compiled for another version of the runtime"]);
    }
    // SAFETY: the caller's promise.
    let mut starts = unsafe { crate::memory::lent(program.starts, program.start_count) };
    if let (Some(test), 2..) = (start.test, starts.len()) {
        let Some(chosen) = index(test).and_then(|index| starts.get(index)) else {
            return complain(platform, &[b"CHUCHU_TEST is not the number of a test"]);
        };
        starts = core::slice::from_ref(chosen);
    }

    let frames = usize::try_from(u64::from_le_bytes(program.frames)).unwrap_or(usize::MAX);
    let Some(limit) = stack::make_room(start.stack_limit, frames) else {
        return complain(platform, &[FailureKind::StackOverflow.message().as_bytes()]);
    };
    let mut context = Context::on(platform, program.table);
    context.head.stack_limit = limit;
    context.head.variant = variant::choose(start.hardware, start.variant);
    // SAFETY: the context starts with its head, and has the program's own table.
    let failure = starts.iter().map(|start| unsafe { start((&raw mut context).cast()) }).find(|&status| status != 0);
    // SAFETY: generated code wrote the position if it failed.
    unsafe { finish(&mut context, failure.unwrap_or(0)) }
}

/// Runs a program on the standard library's platform, and ends the process. Its thread has as much stack as Linux gives.
///
/// # Safety
/// The arguments must be what the compiler generated.
#[cfg(feature = "std")]
pub unsafe fn main(table: &[*const ()], starts: &[unsafe extern "C" fn(*mut ()) -> u32], frames: u64) -> ! {
    const STACK: usize = 8 << 20;
    struct Shared(Program);
    // SAFETY: only one thread uses it at a time.
    unsafe impl Sync for Shared {}

    let (table, start_count, frames) = (table.as_ptr(), starts.len(), frames.to_le_bytes());
    let program = &Shared(Program { version: VERSION, table, starts: starts.as_ptr().cast(), start_count, frames });
    let work = || {
        let [variant, test] = ["CHUCHU_VARIANT", "CHUCHU_TEST"].map(std::env::var_os);
        let [variant, test] = [&variant, &test].map(|value| value.as_ref().map(|value| value.as_encoded_bytes()));
        let start = Start {
            stack_limit: stack::limit_within(stack::pointer() - STACK..stack::pointer()),
            hardware: 0,
            variant,
            test,
        };
        // SAFETY: the caller's promise, and the margin has room for what the thread has used so far.
        unsafe { run(&{ program }.0, &crate::platform::Host, &start) }
    };
    let status = std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work).ok()?.join().ok()
    });
    std::process::exit(status.unwrap_or_else(|| complain(&crate::platform::Host, &[b"cannot start a thread"])))
}

fn index(digits: &[u8]) -> Option<usize> {
    let digit = |byte: &u8| byte.is_ascii_digit().then(|| usize::from(byte - b'0'));
    digits.iter().try_fold(0usize, |index, byte| index.checked_mul(10)?.checked_add(digit(byte)?))
}

/// Flushes the output, reports a failure, and gives the exit status. If nobody reads the output any more and nothing
/// else has failed, the process ends here by SIGPIPE, where the platform has signals.
///
/// # Safety
/// Unless `status` is 0, the context's position must be written, and its path must be live.
pub unsafe fn finish(context: &mut Context<'_>, status: u32) -> i32 {
    let platform = context.platform();
    // SAFETY: the caller's promise.
    let code = unsafe { report(context, status) };

    // On a board with no desktop, this gives the screen and the keyboard back.
    #[cfg(feature = "sdl")]
    if let Err(kind) = crate::sdl::release(context) {
        let error = context.take_error(kind as u32);
        return complain(platform, &error.kind.describe(&error.detail).map(str::as_bytes));
    }
    code.unwrap_or_else(|ClosedPipe| {
        platform.raise_sigpipe();
        CLOSED_PIPE
    })
}

struct ClosedPipe;

/// # Safety
/// As for [`finish`].
unsafe fn report(context: &mut Context<'_>, status: u32) -> Result<i32, ClosedPipe> {
    let platform = context.platform();
    let flushed = platform.flush();
    let error = (status != 0).then(|| context.take_error(status));
    let code = match &error {
        None => 0,
        Some(error) if error.kind == FailureKind::OutputClosed => return Err(ClosedPipe),
        Some(error) if error.kind == FailureKind::Exit => error.code.unwrap_or(0),
        Some(error) => {
            // SAFETY: the caller's promise.
            let (position, file) = unsafe {
                let position = context.head.position.assume_init();
                (position, position.file())
            };
            let [message, colon, detail] = error.kind.describe(&error.detail).map(str::as_bytes);
            let [a, b, c, d] = &mut [[0; 20]; 4];
            let (line, column) = (decimal(position.line.into(), a), decimal(position.column.into(), b));
            let (start, end) = (decimal(position.start.into(), c), decimal(position.end.into(), d));
            let file = file.as_bytes();
            return Ok(complain(
                platform,
                &[message, colon, detail, b" at ", file, b":", line, b":", column, b" (", start, b"..", end, b")"],
            ));
        }
    };
    match flushed {
        Ok(()) => Ok(code),
        Err(Fault::BrokenPipe) => Err(ClosedPipe),
        Err(fault) => Ok(complain(platform, &FailureKind::OutputFailed.describe(fault.message()).map(str::as_bytes))),
    }
}

/// Writes one line to the standard error, with no allocation, and gives the exit status of a failure.
#[cold]
#[inline(never)]
fn complain(platform: &dyn Platform, pieces: &[&[u8]]) -> i32 {
    // There is nowhere left to report a fault.
    let write = |piece: &[u8]| _ = platform.write(Descriptor::Errors, piece);
    write(b"cheeku runtime: ");
    pieces.iter().for_each(|piece| write(piece));
    write(b"\n");
    1
}
