//! Firmware that calls a generated library, and tells QEMU how that went through semihosting.
#![no_std]
#![no_main]

use core::arch::{asm, global_asm};
use core::fmt::{self, Write};
use core::hint::black_box;

use ::kernels::{FailureKind, kernels};

// Coprocessors 10 and 11 are the float unit, which starts switched off.
global_asm!(
    ".globl on_reset",
    ".thumb_func",
    "on_reset:",
    "ldr r1, =0xE000ED88",
    "mov r0, #(15 << 20)",
    "str r0, [r1]",
    "dsb",
    "isb",
    "b {run}",
    run = sym run,
);

extern "C" fn run() -> ! {
    let mut pixels = [250; 100];
    pixels[99] = 1;
    kernels::brighten(black_box(&mut pixels), 40).unwrap();
    assert_eq!(pixels[98..], [255, 41]);
    assert_eq!(kernels::loudness(black_box(&[3.0, -3.0, 3.0, 3.0])), Ok(3.0));
    assert_eq!(kernels::depth(black_box(20)), Ok(20));

    let overflow = kernels::dot(black_box(&[i32::MAX]), &[2]).unwrap_err();
    assert_eq!((overflow.kind(), overflow.file()), (FailureKind::IntegerOverflow, "src/kernels.chuchu"));
    assert_eq!(kernels::loudness(black_box(&[])).unwrap_err().kind(), FailureKind::DivisionByZero);
    let runaway = kernels::depth(black_box(-1)).unwrap_err();
    assert_eq!(runaway.kind(), FailureKind::StackOverflow);
    _ = writeln!(Debugger, "{overflow}\n{runaway}");
    Debugger::exit(Debugger::SUCCESS)
}

#[unsafe(no_mangle)]
extern "C" fn on_fault() -> ! {
    panic!("the processor faulted")
}

#[panic_handler]
fn on_panic(panic: &core::panic::PanicInfo) -> ! {
    _ = writeln!(Debugger, "{panic}");
    Debugger::exit(Debugger::FAILURE)
}

struct Debugger;

impl Debugger {
    const WRITE_BYTE: usize = 0x03;
    const EXIT: usize = 0x18;
    const SUCCESS: usize = 0x2_0026;
    const FAILURE: usize = 0x2_0023;

    fn request(operation: usize, parameter: usize) {
        // SAFETY: neither operation writes to memory.
        unsafe { asm!("bkpt #0xAB", inout("r0") operation => _, in("r1") parameter) }
    }

    fn exit(reason: usize) -> ! {
        loop {
            Self::request(Self::EXIT, reason);
        }
    }
}

impl Write for Debugger {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.as_bytes() {
            Self::request(Self::WRITE_BYTE, core::ptr::from_ref(byte).expose_provenance());
        }
        Ok(())
    }
}
