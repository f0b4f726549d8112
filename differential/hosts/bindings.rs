// Makes each generated call, and then makes it again with each of its allocations refused in turn. The tester adds
// `CALLS` and the `extern` functions.
#![allow(warnings)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use chuchu_runtime::{Error, FailureKind};

chuchu_runtime::include_module!(m);

/// The bytes that are allocated, and how many allocations come before the one that is refused.
static LIVE: AtomicIsize = AtomicIsize::new(0);
static ALLOWED: AtomicIsize = AtomicIsize::new(-1);

struct Refusing;

// SAFETY: every block is the system allocator's.
unsafe impl GlobalAlloc for Refusing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if ALLOWED.fetch_sub(1, Relaxed) == 0 {
            return std::ptr::null_mut();
        }
        LIVE.fetch_add(layout.size() as isize, Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size() as isize, Relaxed);
        unsafe {
            block.write_bytes(0xDD, layout.size());
            System.dealloc(block, layout);
        }
    }
}

#[global_allocator]
static HEAP: Refusing = Refusing;

/// Rust's own `clone` would abort.
fn unrefused<T>(make: impl FnOnce() -> T) -> T {
    let allowed = ALLOWED.swap(-1, Relaxed);
    let made = make();
    ALLOWED.store(allowed, Relaxed);
    made
}

fn main() {
    let call = CALLS[std::env::args().nth(1).unwrap().parse::<usize>().unwrap()];
    print!("\0");
    let usual = call().err().map(|error| error.kind());
    println!("\0{}\0", usual.is_some());
    for allowed in 0..200 {
        let before = LIVE.load(Relaxed);
        ALLOWED.store(allowed, Relaxed);
        let failure = call().err().map(|error| error.kind());
        let was_refused = ALLOWED.swap(-1, Relaxed) < 0;
        assert!(failure == usual || failure == Some(FailureKind::OutOfMemory), "{failure:?} after {allowed} allocations");
        assert_eq!(LIVE.load(Relaxed), before, "a leak after {allowed} allocations");
        if !was_refused {
            break;
        }
    }
}
