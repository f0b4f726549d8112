//! How far down the stack a call into generated code may go.

mod bounds;
mod reentry;

use core::ops::Range;
use core::sync::atomic::{AtomicUsize, Ordering};

pub use self::bounds::{AT_EXECFN, main_bounds, thread_bounds};
use self::reentry::Extern;
pub(crate) use self::reentry::InExtern;
use crate::abi::SPARE_FRAMES;

/// With no limit on the stack, runaway recursion would otherwise take all of the machine's memory first.
const DEEPEST: usize = 1 << 30;
/// The least margin below a limit: generated frames, and as much again for the runtime, `extern` functions and signal
/// handlers.
const MARGIN: usize = 2 * SPARE_FRAMES;

static BUDGET: AtomicUsize = AtomicUsize::new(64 << 10);

/// Sets how many bytes of stack a call may use where the thread's real bounds are unknown.
///
/// That is without `std`, outside Linux, macOS and Windows, and on a stack that the thread has switched to, such as a
/// coroutine's.
///
/// The default is 64 KiB. Past the budget a call fails with [`StackOverflow`](crate::FailureKind::StackOverflow), so
/// every caller must have that much stack left, and 48 KiB to spare.
pub fn set_stack_budget(bytes: usize) {
    BUDGET.store(bytes, Ordering::Relaxed);
}

/// About where the stack pointer is.
#[inline(always)]
pub fn pointer() -> usize {
    let marker = core::mem::MaybeUninit::<u8>::uninit();
    marker.as_ptr().expose_provenance()
}

/// The limit for a stack at these addresses.
pub fn limit_within(stack: Range<usize>) -> usize {
    let margin = (stack.len() / 8).clamp(MARGIN, 256 << 10);
    stack.start.saturating_add(margin).max(stack.end.saturating_sub(DEEPEST))
}

/// Raises a limit for a call that takes up to `frames` bytes between two tests of it. Gives nothing if the stack is
/// already past the raised limit.
#[inline]
pub(crate) fn make_room(limit: usize, frames: usize) -> Option<usize> {
    if frames <= SPARE_FRAMES {
        return Some(limit);
    }
    limit.checked_add(frames - SPARE_FRAMES).filter(|&raised| pointer() >= raised)
}

/// The limit for a call made from here, or nothing if there is no room to start it.
#[inline]
pub(crate) fn limit(frames: usize) -> Option<usize> {
    match Extern::innermost() {
        None => make_room(outermost_limit(pointer()), frames),
        Some(outer) => nested_limit(outer, frames),
    }
}

#[inline]
fn outermost_limit(here: usize) -> usize {
    thread::around(here).map_or_else(|| here.saturating_sub(BUDGET.load(Ordering::Relaxed)), |stack| stack.limit)
}

/// A call from within an `extern` function may be one step of a recursion through Rust, whose frames nothing else
/// tests. So it needs room for one more such step, and it shares the budget of the call around it.
#[cold]
#[inline(never)]
fn nested_limit(outer: Extern, frames: usize) -> Option<usize> {
    let here = pointer();
    let (stack, limit) = match thread::around(here) {
        Some(stack) => (stack.start..stack.end, stack.limit),
        // The outer call's budget and margin are all that is known to be on its stack.
        None => (outer.limit.saturating_sub(MARGIN)..outer.position + 1, outer.limit),
    };
    // A coroutine may have left the `extern` function for another stack.
    if !(stack.contains(&here) && stack.contains(&outer.position)) {
        return make_room(outermost_limit(here), frames);
    }
    let step = outer.position.saturating_sub(here);
    make_room(limit, frames).filter(|&limit| here.saturating_sub(step) >= limit)
}

/// This thread's own stack.
mod thread {
    #[derive(Clone, Copy)]
    pub(super) struct Stack {
        pub start: usize,
        pub end: usize,
        pub limit: usize,
    }

    #[cfg(not(all(feature = "std", any(target_os = "linux", target_os = "macos", windows))))]
    #[inline]
    pub(super) fn around(_: usize) -> Option<Stack> {
        None
    }

    /// The stack, if it is known and holds this address.
    #[cfg(all(feature = "std", any(target_os = "linux", target_os = "macos", windows)))]
    #[inline]
    pub(super) fn around(here: usize) -> Option<Stack> {
        std::thread_local! {
            static KNOWN: core::cell::Cell<Option<Stack>> = const { core::cell::Cell::new(None) };
        }
        #[cold]
        fn find() -> Stack {
            let bounds = super::thread_bounds().unwrap_or(0..0);
            let stack = Stack { start: bounds.start, end: bounds.end, limit: super::limit_within(bounds) };
            KNOWN.set(Some(stack));
            stack
        }
        Some(KNOWN.get().unwrap_or_else(find)).filter(|stack| (stack.start..stack.end).contains(&here))
    }
}
