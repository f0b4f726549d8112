//! How far down the stack recursive code may go.

use core::ops::Range;
use core::sync::atomic::{AtomicUsize, Ordering};

/// With no limit on the stack, runaway recursion would otherwise take all of the machine's memory first.
const DEEPEST: usize = 1 << 30;

static BUDGET: AtomicUsize = AtomicUsize::new(64 << 10);

/// Sets how many bytes of stack a recursive call may use where the thread's real bounds are unknown.
///
/// That is without `std`, outside Linux, and on a stack that the thread has switched to, such as a coroutine's.
/// The default is 64 KiB. Past the budget a call fails with [`StackOverflow`](crate::FailureKind::StackOverflow), so
/// every caller must have that much stack left, and some to spare.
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
///
/// The margin is for what runs below the last check: a few frames, the runtime, `extern` functions and signal handlers.
pub fn limit_within(stack: Range<usize>) -> usize {
    let margin = (stack.len() / 8).clamp(48 << 10, 256 << 10);
    stack.start.saturating_add(margin).max(stack.end.saturating_sub(DEEPEST))
}

/// The limit for a call made from here.
#[inline]
pub(crate) fn limit() -> usize {
    let here = pointer();
    #[cfg(all(feature = "std", target_os = "linux"))]
    if let Some(limit) = thread::limit(here) {
        return limit;
    }
    here.saturating_sub(BUDGET.load(Ordering::Relaxed))
}

#[cfg(all(feature = "std", target_os = "linux"))]
mod thread {
    use core::cell::Cell;

    #[derive(Clone, Copy)]
    struct Known {
        start: usize,
        end: usize,
        limit: usize,
    }

    std::thread_local! {
        static KNOWN: Cell<Option<Known>> = const { Cell::new(None) };
    }

    #[inline]
    pub(super) fn limit(here: usize) -> Option<usize> {
        let known = KNOWN.get().unwrap_or_else(find);
        (known.start..known.end).contains(&here).then_some(known.limit)
    }

    #[cold]
    fn find() -> Known {
        let stack = super::thread_bounds().unwrap_or(0..0);
        let known = Known { start: stack.start, end: stack.end, limit: super::limit_within(stack) };
        KNOWN.set(Some(known));
        known
    }
}

/// The addresses of this thread's stack, according to the C library.
#[cfg(target_os = "linux")]
#[inline] // So that only a program that calls it needs a C library.
pub fn thread_bounds() -> Option<Range<usize>> {
    use core::ffi::c_int;

    /// Larger than the `pthread_attr_t` of any C library for Linux.
    type Attributes = [u64; 16];
    unsafe extern "C" {
        safe fn pthread_self() -> usize;
        fn pthread_getattr_np(thread: usize, attributes: *mut Attributes) -> c_int;
        fn pthread_attr_getstack(attributes: *const Attributes, start: *mut usize, size: *mut usize) -> c_int;
        fn pthread_attr_destroy(attributes: *mut Attributes) -> c_int;
    }

    let (mut attributes, mut start, mut size) = ([0; 16], 0, 0);
    // SAFETY: every pointer is to a local, and the attributes are used only once they are filled in.
    unsafe {
        if pthread_getattr_np(pthread_self(), &mut attributes) != 0 {
            return None;
        }
        let status = pthread_attr_getstack(&attributes, &mut start, &mut size);
        pthread_attr_destroy(&mut attributes);
        (status == 0).then(|| start..start + size)
    }
}
