//! The C library's heap, as the global allocator.

use core::alloc::{GlobalAlloc, Layout};
use core::ptr;

/// What `malloc` gives on every target. No chuchu value needs more.
const ALIGNMENT: usize = 8;

struct Malloc;

#[global_allocator]
static HEAP: Malloc = Malloc;

// SAFETY: each method is the C function with the same contract, and a larger alignment than theirs is refused.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: any size may be asked for.
        if layout.align() > ALIGNMENT { ptr::null_mut() } else { unsafe { libc::malloc(layout.size()).cast() } }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: any size may be asked for.
        if layout.align() > ALIGNMENT { ptr::null_mut() } else { unsafe { libc::calloc(layout.size(), 1).cast() } }
    }

    unsafe fn realloc(&self, start: *mut u8, _: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises that the block is from here.
        unsafe { libc::realloc(start.cast(), size).cast() }
    }

    unsafe fn dealloc(&self, start: *mut u8, _: Layout) {
        // SAFETY: the caller promises that the block is from here.
        unsafe { libc::free(start.cast()) }
    }
}
