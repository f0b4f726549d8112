//! Remembers the innermost `extern` function that is running, for the calls that it makes back into generated code.

/// A running `extern` function.
#[derive(Clone, Copy)]
pub(super) struct Extern {
    /// Where the stack was when it started.
    pub position: usize,
    /// The stack limit of the call that it serves.
    pub limit: usize,
}

impl Extern {
    const NONE: Self = Self { position: 0, limit: 0 };

    #[inline]
    pub(super) fn innermost() -> Option<Self> {
        Some(slot::get()).filter(|running| running.position != 0)
    }
}

/// Marks an `extern` function as running, until it is dropped.
pub(crate) struct InExtern {
    outer: Extern,
}

impl InExtern {
    #[inline(always)]
    pub(crate) fn enter(limit: usize) -> Self {
        let outer = slot::get();
        slot::set(Extern { position: super::pointer(), limit });
        Self { outer }
    }
}

impl Drop for InExtern {
    #[inline]
    fn drop(&mut self) {
        // Coroutines can finish in any order. The mark of one that has finished must not come back.
        let is_outside = self.outer.position > slot::get().position && slot::get().position != 0;
        slot::set(if is_outside { self.outer } else { Extern::NONE });
    }
}

#[cfg(feature = "std")]
mod slot {
    use super::Extern;

    std::thread_local! {
        static INNERMOST: core::cell::Cell<Extern> = const { core::cell::Cell::new(Extern::NONE) };
    }

    #[inline]
    pub(super) fn get() -> Extern {
        INNERMOST.get()
    }

    #[inline]
    pub(super) fn set(running: Extern) {
        INNERMOST.set(running);
    }
}

/// With no thread-local storage, all threads share one mark. Another thread's is on another stack, and so is ignored.
#[cfg(not(feature = "std"))]
mod slot {
    use core::sync::atomic::AtomicUsize;
    use core::sync::atomic::Ordering::Relaxed;

    use super::Extern;

    static POSITION: AtomicUsize = AtomicUsize::new(0);
    /// How far the limit is below the position, so that halves of two threads' marks still describe one stack.
    static DEPTH: AtomicUsize = AtomicUsize::new(0);

    #[inline]
    pub(super) fn get() -> Extern {
        let position = POSITION.load(Relaxed);
        Extern { position, limit: position.wrapping_sub(DEPTH.load(Relaxed)) }
    }

    #[inline]
    pub(super) fn set(Extern { position, limit }: Extern) {
        POSITION.store(position, Relaxed);
        DEPTH.store(position.wrapping_sub(limit), Relaxed);
    }
}
