//! Runs a `parallel for`: on rayon's threads if there is that feature and the loop is long enough, and else in order.

use crate::abi::{ContextHead, Task};

/// The first piece has about one iteration in this many. Its time tells whether the others are worth any threads.
const SAMPLE: u64 = 16;

/// One run of a loop.
#[derive(Clone, Copy)]
struct Loop {
    task: Task,
    arguments: *const (),
    from: i64,
    to: i64,
    step: u64,
    count: u64,
}

impl Loop {
    /// Runs the iterations that have these numbers, from 0.
    unsafe fn run(self, context: *mut ContextHead, first: u64, end: u64) -> u32 {
        let counter = |number: u64| self.from.wrapping_add(number.wrapping_mul(self.step) as i64);
        let (is_last, from) = (end == self.count, counter(first));
        let share = [if first == 0 { 0 } else { from as u64 }, if is_last { u64::MAX } else { counter(end) as u64 }];
        // SAFETY: the caller's promise, and no two pieces have the same share.
        unsafe { (self.task)(context, self.arguments, &share, from, if is_last { self.to } else { counter(end) }) }
    }
}

/// Where a thread's share of an array starts or ends.
pub extern "C" fn parallel_cut(counter: u64, unit: i64, length: usize) -> usize {
    if counter == u64::MAX { length } else { counter.saturating_mul(unit as u64).min(length as u64) as usize }
}

/// Gives the status of the first iteration that fails, or 0. `size` is the length of the arrays that the loop writes, or
/// negative if it may not be split.
pub unsafe extern "C" fn parallel_for(
    context: *mut ContextHead,
    task: *const (),
    arguments: *const (),
    from: i64,
    to: i64,
    step: i64,
    size: i64,
) -> u32 {
    #[cfg(feature = "rayon")]
    let shape = (task.addr() as u64, to.wrapping_sub(from) as u64, size as u64);
    #[cfg(feature = "rayon")]
    let is_wanted = !threads::was_short(shape);
    // With no threads, a debug build splits it all the same, which tests the code for a part.
    #[cfg(not(feature = "rayon"))]
    let is_wanted = cfg!(debug_assertions);
    let splits = is_wanted && size >= 0 && 0 <= from && from < to && step > 0;
    let count = if splits { (to.abs_diff(from) - 1) / step as u64 + 1 } else { 1 };
    // SAFETY: generated code passes one of its tasks.
    let task = unsafe { core::mem::transmute::<*const (), Task>(task) };
    let whole = Loop { task, arguments, from, to, step: step as u64, count };
    let sample = count.div_ceil(SAMPLE);
    #[cfg(feature = "rayon")]
    let started = splits.then(std::time::Instant::now);
    // SAFETY: the arguments are the task's.
    unsafe {
        let status = whole.run(context, 0, sample);
        if status != 0 || sample == count {
            return status;
        }
        #[cfg(feature = "rayon")]
        match started.map_or(0, |it| it.elapsed().as_nanos()) * u128::from(count - sample) / u128::from(sample) {
            threads::WORTHWHILE.. => return threads::run(whole, context, sample),
            _ => threads::note_short(shape),
        }
        whole.run(context, sample, count)
    }
}

#[cfg(feature = "rayon")]
mod threads {
    use core::cell::Cell;
    use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
    use std::sync::{Mutex, PoisonError};

    use super::Loop;
    use crate::abi::{ContextHead, SPARE_FRAMES};
    use crate::bindings::Context;
    use crate::{FailureKind, stack};

    /// The nanoseconds of work that pay for waking another thread.
    pub(super) const WORTHWHILE: u128 = 100_000;
    /// The pieces for each thread. With more than one, a thread that starts late or runs slowly does fewer.
    const PIECES: u64 = 8;

    /// How often a loop that was short is run again before it is timed again.
    const TRUSTED: u32 = 64;

    /// A loop, the distance between its bounds, and the size of what it writes.
    type Shape = (u64, u64, u64);

    std::thread_local! {
        /// Reading the clock would slow a very short loop, so this thread remembers a few, and how long to trust that.
        static SHORT: [Cell<(Shape, u32)>; 16] = const { [const { Cell::new(((0, 0, 0), 0)) }; 16] };
    }

    fn slot((task, count, size): Shape) -> usize {
        ((task ^ count << 20 ^ size << 40).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 60) as usize
    }

    pub(super) fn note_short(shape: Shape) {
        SHORT.with(|short| short[slot(shape)].set((shape, TRUSTED)));
    }

    #[inline]
    pub(super) fn was_short(shape: Shape) -> bool {
        SHORT.with(|short| {
            let (known, runs) = short[slot(shape)].get();
            let is_trusted = known == shape && runs > 0;
            short[slot(shape)].set((known, runs - u32::from(is_trusted)));
            is_trusted
        })
    }

    struct Shared {
        whole: Loop,
        table: *const *const (),
        variant: u32,
        /// The stack that a call may take between two tests, if it tests any limit.
        frames: Option<usize>,
        next: AtomicU64,
        /// The earliest piece that has failed, with its status and its context.
        failure: Mutex<Option<(u64, u32, Context)>>,
    }

    // SAFETY: the threads write different parts of the arrays, count no references to what they share, and call nothing
    // that does input or output.
    unsafe impl Sync for Shared {}

    impl Shared {
        /// Takes pieces in order, so every piece before one that fails has been taken.
        fn work(&self, size: u64) {
            let mut context = Context::new(self.table);
            context.head.variant = self.variant;
            let has_room = self.frames.is_none_or(|frames| context.limit_stack(frames));
            let count = self.whole.count;
            while let Ok(first) = self.next.fetch_update(Relaxed, Relaxed, |next| (next < count).then(|| next + size)) {
                // SAFETY: `run`'s promise, and no other thread has these iterations.
                let run =
                    |context: *mut Context| unsafe { self.whole.run(context.cast(), first, count.min(first + size)) };
                let status = if has_room { run(&raw mut context) } else { FailureKind::StackOverflow as u32 };
                if status != 0 {
                    self.next.store(count, Relaxed);
                    let mut failure = self.failure.lock().unwrap_or_else(PoisonError::into_inner);
                    if failure.as_ref().is_none_or(|earliest| first < earliest.0) {
                        *failure = Some((first, status, context));
                    }
                    return;
                }
            }
        }
    }

    /// Runs the iterations from `first` on, here and on the pool's other threads.
    pub(super) unsafe fn run(whole: Loop, context: *mut ContextHead, first: u64) -> u32 {
        // SAFETY: generated code is given a whole context.
        let context = unsafe { &mut *context.cast::<Context>() };
        let ContextHead { table, stack_limit, variant, .. } = context.head;
        let frames = (stack_limit != 0)
            .then(|| SPARE_FRAMES + stack_limit.saturating_sub(stack::limit(0).unwrap_or(stack_limit)));
        let shared = Shared { whole, table, variant, frames, next: AtomicU64::new(first), failure: Mutex::new(None) };
        let threads = ::rayon::current_num_threads() as u64;
        let size = (whole.count - first).div_ceil(PIECES * threads);
        ::rayon::in_place_scope(|scope| {
            (1..threads.min(whole.count - first)).for_each(|_| scope.spawn(|_| shared.work(size)));
            shared.work(size);
        });
        let failure = shared.failure.into_inner().unwrap_or_else(PoisonError::into_inner);
        failure.map_or(0, |(_, status, mut failed)| {
            context.adopt_failure(&mut failed);
            status
        })
    }
}
