//! The static part of Windows' C runtime: start-up, thread-local storage and stack probes.
#![no_std]
core::arch::global_asm!(r#"
.section .drectve,"yn"
.ascii " /defaultlib:ucrtbase.lib /alternatename:main=no_main"
.text
.globl mainCRTStartup, _DllMainCRTStartup, no_main, __chkstk, atexit, _tls_used, _tls_index, _fltused, "??_7type_info@@6B@"
mainCRTStartup: sub rsp, 40; xor ecx, ecx; xor edx, edx; call main; mov ecx, eax; call exit
no_main: _DllMainCRTStartup: mov eax, 1; ret
atexit: xor eax, eax; ret
__chkstk: mov r10, rsp; mov r11, rsp; sub r11, rax
2: sub r10, 4096; cmp r10, r11; jb 3f; test [r10], al; jmp 2b
3: test [r11], al; ret
.section .tls,"dw"
.p2align 4
tls_start: .quad 0
.section .tls$ZZZ,"dw"
tls_end: .quad 0
.section .CRT$XLA,"dr"
.p2align 3
callbacks: .quad 0
.section .CRT$XLZ,"dr"
.p2align 3
.quad 0
.data
.p2align 3
_tls_used: .quad tls_start, tls_end, _tls_index, callbacks + 8, 0
_tls_index: .quad 0
_fltused: "??_7type_info@@6B@": .quad 0
"#, options(raw));
