//! An allocator that counts each thread's blocks, and refuses them on request.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct Counts {
    pub requests: usize,
    pub requested_bytes: usize,
    pub live_bytes: isize,
}

#[derive(Clone)]
struct Watch {
    counts: Counts,
    refused: Range<usize>,
}

thread_local!(static WATCH: Cell<Option<Watch>> = const { Cell::new(None) });

/// Runs `work`, refusing the requests that have these numbers.
pub fn watch<T>(refused: Range<usize>, work: impl FnOnce() -> T) -> (T, Counts) {
    WATCH.set(Some(Watch { counts: Counts::default(), refused }));
    let result = work();
    (result, WATCH.take().unwrap().counts)
}

/// For the tests' own allocations, which must also be freed outside a watch.
pub fn uncounted<T>(work: impl FnOnce() -> T) -> T {
    let watch = WATCH.take();
    let result = work();
    WATCH.set(watch);
    result
}

/// Records that a block of `old` bytes becomes one of `new`, unless that is refused.
fn allow(old: usize, new: usize) -> bool {
    let Some(Watch { mut counts, refused }) = WATCH.take() else { return true };
    let allowed = new == 0 || !refused.contains(&counts.requests);
    counts.requests += usize::from(new > 0);
    counts.requested_bytes += new;
    if allowed {
        counts.live_bytes += new as isize - old as isize;
    }
    WATCH.set(Some(Watch { counts, refused }));
    allowed
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every request is the system allocator's, or is refused.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the two have one contract.
        if allow(0, layout.size()) { unsafe { System.alloc(layout) } } else { std::ptr::null_mut() }
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the two have one contract.
        if allow(layout.size(), size) { unsafe { System.realloc(start, layout, size) } } else { std::ptr::null_mut() }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        allow(layout.size(), 0);
        // SAFETY: the two have one contract.
        unsafe { System.dealloc(start, layout) }
    }
}
