//! bcryptprimitives.dll, which Wine 8 lacks and every Rust program imports.
#![no_std]
core::arch::global_asm!(".globl ProcessPrng; ProcessPrng: sub rsp, 40; call SystemFunction036; movzx eax, al; add rsp, 40; ret");
