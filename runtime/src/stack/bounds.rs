//! Finds the addresses of a thread's stack on Linux, macOS and Windows.

use core::ops::Range;

/// The key of the executable's path in the auxiliary vector. That path is the last thing on the main thread's stack.
pub const AT_EXECFN: usize = 31;

/// The main thread's stack, from the value of [`AT_EXECFN`] and the soft `RLIMIT_STACK`.
#[inline]
pub fn main_bounds(executable: usize, size_limit: usize) -> Range<usize> {
    const LONGEST_PATH: usize = 4096;
    /// What QEMU gives a program whose stack has no limit.
    const USUAL_SIZE: usize = 8 << 20;
    let top = executable.saturating_add(LONGEST_PATH);
    top.saturating_sub(if size_limit == usize::MAX { USUAL_SIZE } else { size_limit })..top
}

/// The addresses of this thread's stack.
#[cfg(target_os = "linux")]
#[inline] // So that only a program that calls it needs a C library.
pub fn thread_bounds() -> Option<Range<usize>> {
    let reported = reported_bounds()?;
    #[cfg(target_env = "musl")]
    if let Some(main) = musl_main_bounds().filter(|main| main.contains(&reported.start)) {
        return Some(main);
    }
    Some(reported)
}

/// The addresses of this thread's stack.
#[cfg(target_os = "macos")]
#[inline]
pub fn thread_bounds() -> Option<Range<usize>> {
    unsafe extern "C" {
        safe fn pthread_self() -> usize;
        fn pthread_get_stackaddr_np(thread: usize) -> usize;
        fn pthread_get_stacksize_np(thread: usize) -> usize;
    }

    // SAFETY: the thread is this one, and so is live.
    let (top, size) = unsafe { (pthread_get_stackaddr_np(pthread_self()), pthread_get_stacksize_np(pthread_self())) };
    Some(top.checked_sub(size)?..top)
}

/// The addresses of this thread's stack, less what the system keeps for reporting an overflow.
#[cfg(windows)]
#[inline]
pub fn thread_bounds() -> Option<Range<usize>> {
    /// The last page, which is never committed, and the guard pages above it.
    const GUARD: usize = 4 * 4096;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetCurrentThreadStackLimits(low: &mut usize, high: &mut usize);
        safe fn SetThreadStackGuarantee(bytes: &mut u32) -> i32;
    }

    let (mut low, mut high, mut guarantee) = (0, 0, 0);
    GetCurrentThreadStackLimits(&mut low, &mut high);
    // Given zero, it only reads the size.
    SetThreadStackGuarantee(&mut guarantee);
    Some(low + GUARD + guarantee as usize..high).filter(|stack| !stack.is_empty())
}

/// On any other system, the addresses are not known.
#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
#[inline]
pub fn thread_bounds() -> Option<Range<usize>> {
    None
}

#[cfg(target_os = "linux")]
#[inline]
fn reported_bounds() -> Option<Range<usize>> {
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

/// For the main thread, musl reports only the pages that are mapped so far, and not how far the stack may grow.
#[cfg(all(target_os = "linux", target_env = "musl"))]
#[inline]
fn musl_main_bounds() -> Option<Range<usize>> {
    use core::ffi::c_int;

    const RLIMIT_STACK: c_int = 3;
    unsafe extern "C" {
        safe fn getpid() -> c_int;
        safe fn gettid() -> c_int;
        safe fn getauxval(key: usize) -> usize;
        safe fn getrlimit(resource: c_int, limits: &mut [u64; 2]) -> c_int;
    }

    let mut limits = [0; 2];
    (gettid() == getpid() && getrlimit(RLIMIT_STACK, &mut limits) == 0)
        .then(|| main_bounds(getauxval(AT_EXECFN), limits[0].try_into().unwrap_or(usize::MAX)))
}
