//! The C library's functions on bytes, which LLVM calls by itself.
//!
//! They are assembly because LLVM would turn their loops back into calls of themselves. From ARMv6 on, `ldr` and `str`
//! take any address; `ldm` and `stm` need a multiple of four.

use core::arch::naked_asm;

/// Copies upwards, and reads each piece before it writes it, which `memmove` relies on.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn memcpy(to: *mut u8, from: *const u8, count: usize) -> *mut u8 {
    naked_asm!(
        "   push {{r0, r4, r5, lr}}",
        "   subs r2, #16",
        "   blo 4f",
        "   orr r3, r0, r1",
        "   tst r3, #3",
        "   bne 3f",
        "2: ldm r1!, {{r3-r5, ip}}",
        "   stm r0!, {{r3-r5, ip}}",
        "   subs r2, #16",
        "   bhs 2b",
        "   b 4f",
        "3: ldr r3, [r1], #4",
        "   ldr r4, [r1], #4",
        "   ldr r5, [r1], #4",
        "   ldr ip, [r1], #4",
        "   str r3, [r0], #4",
        "   str r4, [r0], #4",
        "   str r5, [r0], #4",
        "   str ip, [r0], #4",
        "   subs r2, #16",
        "   bhs 3b",
        "4: adds r2, #16",
        "   beq 6f",
        "5: ldrb r3, [r1], #1",
        "   strb r3, [r0], #1",
        "   subs r2, #1",
        "   bne 5b",
        "6: pop {{r0, r4, r5, pc}}",
    )
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn memmove(to: *mut u8, from: *const u8, count: usize) -> *mut u8 {
    naked_asm!(
        "   sub r3, r0, r1",
        "   cmp r3, r2",
        "   bhs {upwards}",
        "2: cmp r2, #4",
        "   blo 3f",
        "   sub r2, #4",
        "   ldr r3, [r1, r2]",
        "   str r3, [r0, r2]",
        "   b 2b",
        "3: subs r2, #1",
        "   blo 4f",
        "   ldrb r3, [r1, r2]",
        "   strb r3, [r0, r2]",
        "   b 3b",
        "4: bx lr",
        upwards = sym memcpy,
    )
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn memset(to: *mut u8, byte: i32, count: usize) -> *mut u8 {
    naked_asm!(
        "   mov ip, r0",
        "   and r1, #255",
        "   orr r1, r1, r1, lsl #8",
        "   orr r1, r1, r1, lsl #16",
        "   subs r2, #16",
        "   blo 3f",
        "2: str r1, [ip], #4",
        "   str r1, [ip], #4",
        "   str r1, [ip], #4",
        "   str r1, [ip], #4",
        "   subs r2, #16",
        "   bhs 2b",
        "3: adds r2, #16",
        "   beq 5f",
        "4: strb r1, [ip], #1",
        "   subs r2, #1",
        "   bne 4b",
        "5: bx lr",
    )
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(a: *const u8, b: *const u8, count: usize) -> i32 {
    naked_asm!(
        "2: subs r2, #1",
        "   blo 3f",
        "   ldrb r3, [r0], #1",
        "   ldrb ip, [r1], #1",
        "   subs r3, ip",
        "   beq 2b",
        "   mov r0, r3",
        "   bx lr",
        "3: mov r0, #0",
        "   bx lr",
    )
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn bcmp(a: *const u8, b: *const u8, count: usize) -> i32 {
    naked_asm!("b {}", sym memcmp)
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn strlen(text: *const u8) -> usize {
    naked_asm!("   add r1, r0, #1", "2: ldrb r2, [r0], #1", "   cmp r2, #0", "   bne 2b", "   sub r0, r1", "   bx lr",)
}
