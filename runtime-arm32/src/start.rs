//! `_start`, and the rest of what a program without a C library must define.

use core::arch::{global_asm, naked_asm};
use core::ffi::{CStr, c_char};
use core::slice;

use chuchu_runtime::abi::Program;
use chuchu_runtime::platform::{Kernel, Process};
use chuchu_runtime::standalone::{self, Start};
use chuchu_runtime::{stack, variant};

use crate::kernel::Linux;
use crate::signal;
use crate::syscall::{Call, address, exit};

unsafe extern "C" {
    safe static chuchu_program: Program;
}

chuchu_runtime::export_entry_points!();

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn _start() -> ! {
    // The zeros end a debugger's backtrace.
    naked_asm!("mov r0, sp", "mov r11, #0", "mov lr, #0", "b {}", sym start)
}

/// The kernel leaves on the stack: a count, that many arguments, a null, the environment, a null, and pairs of a key
/// and a value up to the key 0.
unsafe extern "C" fn start(words: *const usize) -> ! {
    let mut start = Start { stack_limit: 0, hardware: 0, variant: None, test: None };
    let mut executable = words.addr();
    // SAFETY: each read stays within that layout, whose strings live as long as the process.
    let arguments = unsafe {
        let arguments = slice::from_raw_parts(words.add(1).cast::<*const c_char>(), *words);
        let mut variable = arguments.as_ptr_range().end.add(1);
        while !(*variable).is_null() {
            let text = CStr::from_ptr(*variable).to_bytes();
            start.variant = start.variant.or(text.strip_prefix(b"CHUCHU_VARIANT="));
            start.test = start.test.or(text.strip_prefix(b"CHUCHU_TEST="));
            variable = variable.add(1);
        }
        let mut pair = variable.add(1).cast::<[usize; 2]>();
        while let [key @ (1..), value] = *pair {
            match key {
                variant::AT_HWCAP => start.hardware = value,
                stack::AT_EXECFN => executable = value,
                _ => {}
            }
            pair = pair.add(1);
        }
        arguments.get(1..).unwrap_or_default()
    };
    start.stack_limit = stack::limit_within(stack::main_bounds(executable, stack_size()));
    // A closed pipe, or a file that reaches its size limit, is then an error, and the program can clean up.
    signal::ignore(signal::SIGPIPE);
    signal::ignore(signal::SIGXFSZ);

    let process = Process::new(Linux { arguments });
    // SAFETY: the compiler defined the program, and the limit is this stack's.
    exit(unsafe { standalone::run(&chuchu_program, &process, &start) })
}

fn stack_size() -> usize {
    const RLIMIT_STACK: usize = 3;
    let mut limits = [usize::MAX; 2];
    // SAFETY: the address is of an `rlimit`.
    let _ = unsafe { Call::Getrlimit.with([RLIMIT_STACK, address(&raw mut limits)]) };
    limits[0]
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    let _ = Linux { arguments: &[] }.write(2, standalone::PANIC_MESSAGE);
    exit(101)
}

// The prebuilt `core` and `alloc`, and the tables that debuggers unwind by, name these. Nothing calls them. As Rust
// functions, link-time optimisation would see them, and LLVM 22 then crashes.
global_asm!(
    ".pushsection .text.never_called, \"ax\"",
    ".balign 4",
    ".irp name, rust_eh_personality, _Unwind_Resume, __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1",
    ".globl \\name",
    ".type \\name, %function",
    "\\name:",
    ".endr",
    "udf #0",
    ".popsection",
);
