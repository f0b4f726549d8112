//! The one window of `std.sdl`, and the thread that it belongs to.
//!
//! Drawing happens on a [`Canvas`] of our own, so a frame has the same pixels under every driver and version of SDL.

mod audio;
mod canvas;
#[cfg(target_os = "linux")]
mod console;
mod display;
mod headless;
mod input;
mod png;
mod sys;

use core::cell::UnsafeCell;
use core::ffi::CStr;
use core::fmt::{self, Write};
use core::ops::RangeInclusive;
use core::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use self::audio::Audio;
use self::canvas::Canvas;
use self::display::Display;
use self::headless::Headless;
use self::input::Input;
use crate::text::Text;
use crate::{Context, FailureKind};

pub(crate) type Fallible<T = ()> = Result<T, FailureKind>;

const SIZES: RangeInclusive<i64> = 1..=16384;

pub(crate) struct Window {
    pub canvas: Canvas,
    pub input: Input,
    pub audio: Option<Audio>,
    output: Output,
}

enum Output {
    Display(Display),
    Headless(Headless),
}

struct Shared {
    /// SDL's number for the thread that has the window, or 0.
    owner: AtomicUsize,
    window: UnsafeCell<Option<Window>>,
}

// SAFETY: only the thread that `owner` names touches `window`, and it passes from one to the next by release and acquire.
unsafe impl Sync for Shared {}

static SHARED: Shared = Shared { owner: AtomicUsize::new(0), window: UnsafeCell::new(None) };

fn this_thread() -> usize {
    // SAFETY: it may be called at any time.
    unsafe { sys::SDL_ThreadID() as usize }
}

pub(crate) fn open(cx: &mut Context<'_>, title: &str, width: i64, height: i64) -> Fallible {
    let (width, height) = (within(cx, "the width", width, SIZES)?, within(cx, "the height", height, SIZES)?);
    match SHARED.owner.compare_exchange(0, this_thread(), Ordering::Acquire, Ordering::Relaxed) {
        Ok(_) => {}
        Err(owner) if owner == this_thread() => return Err(refuse(cx, format_args!("the window is already open"))),
        Err(_) => return Err(not_ours(cx)),
    }
    let window = Window::new(cx, title, width, height).inspect_err(|_| SHARED.owner.store(0, Ordering::Release))?;
    // SAFETY: this thread is the owner.
    unsafe { *SHARED.window.get() = Some(window) };
    #[cfg(feature = "std")]
    close_when_this_thread_ends();
    Ok(())
}

/// Gives the open window to `work`, which must not come back here.
pub(crate) fn with_window<T>(
    cx: &mut Context<'_>,
    work: impl FnOnce(&mut Context<'_>, &mut Window) -> Fallible<T>,
) -> Fallible<T> {
    // SAFETY: it is read only if this thread is the owner, and no entry point runs inside another.
    match (SHARED.owner.load(Ordering::Acquire) == this_thread()).then(|| unsafe { &mut *SHARED.window.get() }) {
        Some(Some(window)) => work(cx, window),
        _ => Err(not_ours(cx)),
    }
}

#[cold]
fn not_ours(cx: &mut Context<'_>) -> FailureKind {
    match SHARED.owner.load(Ordering::Relaxed) {
        0 => refuse(cx, format_args!("no window is open; call sdl.open first")),
        _ => refuse(cx, format_args!("the window belongs to another thread")),
    }
}

/// Closes the window, if this thread has it.
pub(crate) fn release(cx: &mut Context<'_>) -> Fallible {
    if SHARED.owner.load(Ordering::Acquire) != this_thread() {
        return Ok(());
    }
    // SAFETY: this thread is the owner.
    let window = unsafe { (*SHARED.window.get()).take() };
    let closed = window.map_or(Ok(()), |window| window.close(cx));
    SHARED.owner.store(0, Ordering::Release);
    closed
}

/// Otherwise a thread that failed, such as a test's, would keep the window from all the others.
#[cfg(feature = "std")]
fn close_when_this_thread_ends() {
    struct Guard;
    impl Drop for Guard {
        fn drop(&mut self) {
            // There is no caller left to tell.
            let _ = release(&mut Context::new(core::ptr::null()));
        }
    }
    std::thread_local!(static GUARD: Guard = const { Guard });
    // It fails only if the thread is already ending.
    let _ = GUARD.try_with(|_| ());
}

impl Window {
    fn new(cx: &mut Context<'_>, title: &str, width: i32, height: i32) -> Fallible<Self> {
        let canvas = Canvas::new(width as usize, height as usize)?;
        let output = match Headless::from_environment(cx, &canvas)? {
            Some(headless) => Output::Headless(headless),
            None => Output::Display(Display::open(cx, title, &canvas)?),
        };
        Ok(Self { canvas, input: Input::new(width, height), audio: None, output })
    }

    fn close(mut self, cx: &mut Context<'_>) -> Fallible {
        match &mut self.output {
            Output::Display(_) => Ok(()),
            Output::Headless(headless) => headless.save(cx, &self.canvas),
        }
    }

    pub(crate) fn is_headless(&self) -> bool {
        matches!(self.output, Output::Headless(_))
    }

    pub(crate) fn poll(&mut self) -> bool {
        match &mut self.output {
            Output::Display(display) => display.poll(&mut self.input),
            Output::Headless(headless) => headless.poll(),
        }
    }

    pub(crate) fn present(&mut self, cx: &mut Context<'_>) -> Fallible {
        // Someone may be reading the output beside the window. Its next write reports any fault.
        let _ = cx.platform().flush();
        match &mut self.output {
            Output::Display(display) => display.present(cx, &self.canvas),
            Output::Headless(headless) => headless.present(cx, &self.canvas),
        }
    }

    pub(crate) fn delay(&mut self, cx: &Context<'_>, milliseconds: u64) {
        match &mut self.output {
            Output::Display(_) => cx.platform().sleep(milliseconds),
            Output::Headless(headless) => headless.delay(milliseconds),
        }
    }

    pub(crate) fn ticks(&mut self) -> i64 {
        match &mut self.output {
            Output::Display(display) => display.ticks(),
            Output::Headless(headless) => headless.ticks(),
        }
    }
}

#[cold]
pub(crate) fn refuse(cx: &mut Context<'_>, reason: fmt::Arguments<'_>) -> FailureKind {
    let text = cx.text();
    text.clear();
    // A text remembers its own failure.
    let _ = text.write_fmt(reason);
    FailureKind::Sdl
}

/// Checks an argument against a range that an `i32` can hold.
pub(crate) fn within(cx: &mut Context<'_>, what: &str, value: i64, range: RangeInclusive<i64>) -> Fallible<i32> {
    if range.contains(&value) {
        return Ok(value as i32);
    }
    Err(refuse(cx, format_args!("{what} {value} is out of range ({} to {})", range.start(), range.end())))
}

/// Lends a string to SDL.
fn with_c_string<T>(string: &str, work: impl FnOnce(*const core::ffi::c_char) -> T) -> Fallible<T> {
    let mut text = Text::default();
    text.push_str(string);
    text.push(&[0]);
    Ok(work(text.bytes().ok_or(FailureKind::OutOfMemory)?.as_ptr().cast()))
}

/// A variable of the environment that is not empty, which must be copied before the environment next changes.
fn variable(name: &CStr) -> Option<&CStr> {
    // SAFETY: the name ends with a NUL, and so does the value.
    let value = unsafe { sys::SDL_getenv(name.as_ptr()).as_ref().map(|value| CStr::from_ptr(value)) };
    value.filter(|value| !value.is_empty())
}

/// Displays as SDL's own words for this thread's latest error.
struct Reason;

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: SDL always gives a string, which lives until this thread's next call of SDL.
        let reason = unsafe { CStr::from_ptr(sys::SDL_GetError()) };
        reason.to_bytes().utf8_chunks().try_for_each(|chunk| f.write_str(chunk.valid()))
    }
}

/// One use of a part of SDL, which counts them, so that a Rust program's own uses go on.
struct Subsystem(u32);

impl Subsystem {
    fn start(flag: u32) -> Option<Self> {
        const HINT: &CStr = c"SDL_NO_SIGNAL_HANDLERS";
        // SAFETY: the strings end with NULs. Only the window's owner starts or stops a subsystem.
        unsafe {
            let start = |flag| (sys::SDL_InitSubSystem(flag) == 0).then(|| Self(flag));
            // The events would make Ctrl-C one of theirs, and a program that does not poll could not be stopped. The
            // hint holds only while they start: with it, video would not restore the console after a crash.
            let before = if sys::SDL_GetHintBoolean(HINT.as_ptr(), 0) == 0 { c"0" } else { c"1" };
            sys::SDL_SetHint(HINT.as_ptr(), c"1".as_ptr());
            let _events = start(sys::SDL_INIT_EVENTS);
            sys::SDL_SetHint(HINT.as_ptr(), before.as_ptr());
            start(flag)
        }
    }
}

impl Drop for Subsystem {
    fn drop(&mut self) {
        // SAFETY: it was started, and what was made with it has been dropped.
        unsafe { sys::SDL_QuitSubSystem(self.0) }
    }
}
