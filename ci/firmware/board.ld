/* QEMU's MPS2 board. It loads each section where it runs, so start-up copies nothing. */
MEMORY {
    FLASH : ORIGIN = 0, LENGTH = 1M
    RAM : ORIGIN = 0x20000000, LENGTH = 128K
}
ENTRY(on_reset)
SECTIONS {
    .vectors : { LONG(ORIGIN(RAM) + LENGTH(RAM)) LONG(on_reset | 1) LONG(on_fault | 1) LONG(on_fault | 1) } > FLASH
    .text : { *(.text .text.* .rodata .rodata.*) } > FLASH
    .data : { *(.data .data.* .bss .bss.*) } > RAM
    /DISCARD/ : { *(.ARM.exidx .ARM.exidx.*) }
}
