//! `main`, and the rest of what a program without Rust's standard library must define.

extern crate alloc;

use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int};

use chuchu_runtime::abi::Program;
use chuchu_runtime::platform::{Kernel, Process};
use chuchu_runtime::standalone::{self, Start};
use chuchu_runtime::{stack, variant};

use crate::Libc;

/// What is assumed of the stack where the C library cannot find it, for lack of `/proc` or of memory.
const LEAST_STACK: usize = 1 << 20;

unsafe extern "C" {
    safe static chuchu_program: Program;
}

chuchu_runtime::export_entry_points!();

fn variable(name: &CStr) -> Option<&'static [u8]> {
    // SAFETY: there is one thread so far, and a value lives until it is changed, which ours are not.
    unsafe { libc::getenv(name.as_ptr()).as_ref().map(|value| CStr::from_ptr(value).to_bytes()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: c_int, words: *const *const c_char) -> c_int {
    let mut arguments = Vec::new();
    if arguments.try_reserve_exact((count as usize).saturating_sub(1)).is_err() {
        let _ = Libc::new(&[]).write(2, b"cheeku runtime: out of memory\n");
        return 1;
    }
    // SAFETY: the C library passes `count` strings that live as long as the process.
    arguments.extend((1..count as usize).map(|index| unsafe { CStr::from_ptr(*words.add(index)) }.to_bytes()));

    // A closed pipe, or a file that reaches its size limit, is then an error, and the program can clean up.
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        // SAFETY: no handler is installed.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    let here = stack::pointer();
    let start = Start {
        stack_limit: stack::limit_within(stack::thread_bounds().unwrap_or(here - LEAST_STACK..here)),
        // SAFETY: any key may be asked for.
        hardware: unsafe { libc::getauxval(variant::AT_HWCAP as _) } as usize,
        variant: variable(c"CHUCHU_VARIANT"),
        test: variable(c"CHUCHU_TEST"),
    };
    // SAFETY: the compiler defined the program, and the limit is this stack's.
    unsafe { standalone::run(&chuchu_program, &Process::new(Libc::new(&arguments)), &start) }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    let _ = Libc::new(&[]).write(2, standalone::PANIC_MESSAGE);
    // SAFETY: it has no preconditions.
    unsafe { libc::abort() }
}

// The prebuilt `core` and `alloc` name this, though nothing unwinds. As a Rust function, link-time optimisation would
// see it, and LLVM 22 then crashes on ARM.
core::arch::global_asm!(
    ".pushsection .text.never_called, \"ax\"",
    ".balign 4",
    ".globl rust_eh_personality",
    ".hidden rust_eh_personality",
    "rust_eh_personality: .4byte 0",
    ".popsection",
);
