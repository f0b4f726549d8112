//! Linux's system calls for the ARM EABI.

use core::arch::naked_asm;

use chuchu_runtime::platform::Fault;

/// The calls that are used, by their numbers.
#[derive(Clone, Copy)]
#[repr(usize)]
pub(crate) enum Call {
    Read = 3,
    Write = 4,
    Open = 5,
    Close = 6,
    Getpid = 20,
    Kill = 37,
    Ioctl = 54,
    Munmap = 91,
    Nanosleep = 162,
    Mremap = 163,
    Sigaction = 174,
    Getrlimit = 191,
    Mmap2 = 192,
    ExitGroup = 248,
    ClockGettime = 263,
    ClockGettime64 = 403,
    ClockNanosleep64 = 407,
}

impl Call {
    /// # Safety
    /// The arguments must be what this call takes, and every address among them exposed and valid for it.
    #[inline(always)]
    pub(crate) unsafe fn with<const N: usize>(self, arguments: [usize; N]) -> Result<usize, Fault> {
        let mut registers = [0; 6];
        registers[..N].copy_from_slice(&arguments);
        // SAFETY: the caller's promise.
        unsafe { self.with_all(&registers) }
    }

    #[inline(never)]
    unsafe fn with_all(self, registers: &[usize; 6]) -> Result<usize, Fault> {
        // SAFETY: the promise of the caller of `with`.
        match unsafe { svc(self, registers) } {
            error @ -4095..0 => Err(Fault::from_errno(-error)),
            value => Ok(value as usize),
        }
    }
}

// A whole function, as inline assembly may not name r7 where that is the frame pointer.
#[unsafe(naked)]
unsafe extern "C" fn svc(call: Call, registers: &[usize; 6]) -> i32 {
    naked_asm!(
        "push {{r4, r5, r7, lr}}",
        "mov r7, r0",
        "mov ip, r1",
        "ldm ip, {{r0-r5}}",
        "svc #0",
        "pop {{r4, r5, r7, pc}}",
    )
}

/// An address, as an argument.
pub(crate) fn address<T: ?Sized>(pointer: *const T) -> usize {
    pointer.expose_provenance()
}

pub(crate) fn exit(status: i32) -> ! {
    loop {
        // SAFETY: it takes a number.
        let _ = unsafe { Call::ExitGroup.with([status as usize]) };
    }
}
