//! A real window, which shows the canvas through a texture, scaled to whatever size the user gives it.

use core::ffi::CStr;
use core::mem::MaybeUninit;
use core::ptr::{self, NonNull};

#[cfg(target_os = "linux")]
use super::console::Keyboard;
use super::sys::*;
use super::{Canvas, Fallible, Input, Reason, Subsystem, refuse, variable, with_c_string};
use crate::{Context, FailureKind};

/// The fields are dropped in this order.
pub(super) struct Display {
    texture: Owned<SDL_Texture>,
    renderer: Owned<SDL_Renderer>,
    _window: Owned<SDL_Window>,
    _video: Subsystem,
    #[cfg(target_os = "linux")]
    _keyboard: Option<Keyboard>,
    opened: u64,
    quit: bool,
}

/// Something that SDL made, with the function that destroys it.
struct Owned<T>(NonNull<T>, unsafe extern "C" fn(*mut T));

impl<T> Owned<T> {
    fn new(cx: &mut Context<'_>, made: *mut T, destroy: unsafe extern "C" fn(*mut T)) -> Fallible<Self> {
        let made = NonNull::new(made).ok_or_else(|| refuse(cx, format_args!("cannot open the window: {Reason}")))?;
        Ok(Self(made, destroy))
    }

    fn get(&self) -> *mut T {
        self.0.as_ptr()
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: it is live, and whatever was made from it has been dropped.
        unsafe { self.1(self.get()) }
    }
}

fn no_display(cx: &mut Context<'_>) -> FailureKind {
    refuse(cx, format_args!("no display: {Reason}; to run without one, use --frames or set CHUCHU_FRAMES"))
}

fn start_video(cx: &mut Context<'_>) -> Fallible<Subsystem> {
    let video = Subsystem::start(SDL_INIT_VIDEO).ok_or_else(|| no_display(cx))?;
    // SAFETY: once video has started, its driver has a name.
    let driver = unsafe { CStr::from_ptr(SDL_GetCurrentVideoDriver()) };
    // With no display, newer versions choose a driver that shows nothing, and the program would never be told to quit.
    if [c"offscreen", c"dummy", c"evdev"].contains(&driver) && variable(c"SDL_VIDEODRIVER").is_none() {
        drop(video);
        // SAFETY: unless the rest of the program uses video, it has stopped. The first driver then says why it is not
        // available, or is stopped again.
        unsafe {
            if SDL_WasInit(SDL_INIT_VIDEO) == 0 && SDL_VideoInit(SDL_GetVideoDriver(0)) == 0 {
                SDL_VideoQuit();
            }
        }
        return Err(no_display(cx));
    }
    Ok(video)
}

impl Display {
    pub(super) fn open(cx: &mut Context<'_>, title: &str, canvas: &Canvas) -> Fallible<Self> {
        #[cfg(target_os = "linux")]
        let _keyboard = Keyboard::remember();
        let video = start_video(cx)?;
        let (width, height) = (canvas.width() as i32, canvas.height() as i32);
        // SAFETY: video has started, the title ends with a NUL, and each object is checked before the next is made.
        let display = unsafe {
            let window = with_c_string(title, |title| {
                SDL_CreateWindow(
                    title,
                    SDL_WINDOWPOS_UNDEFINED,
                    SDL_WINDOWPOS_UNDEFINED,
                    width,
                    height,
                    SDL_WINDOW_RESIZABLE,
                )
            })?;
            let window = Owned::new(cx, window, SDL_DestroyWindow)?;
            let renderer = Owned::new(cx, SDL_CreateRenderer(window.get(), -1, 0), SDL_DestroyRenderer)?;
            let texture =
                SDL_CreateTexture(renderer.get(), SDL_PIXELFORMAT_RGB888, SDL_TEXTUREACCESS_STREAMING, width, height);
            let texture = Owned::new(cx, texture, SDL_DestroyTexture)?;
            // This also puts the mouse's events in the canvas's terms.
            SDL_RenderSetLogicalSize(renderer.get(), width, height);
            Self {
                texture,
                renderer,
                _window: window,
                _video: video,
                #[cfg(target_os = "linux")]
                _keyboard,
                opened: SDL_GetPerformanceCounter(),
                quit: false,
            }
        };
        display.present(cx, canvas)?;
        Ok(display)
    }

    pub(super) fn present(&self, cx: &mut Context<'_>, canvas: &Canvas) -> Fallible {
        let (pixels, pitch) = (canvas.pixels().as_ptr().cast(), (canvas.width() * size_of::<u32>()) as i32);
        // SAFETY: the texture is live, and has the canvas's size.
        let updated = unsafe { SDL_UpdateTexture(self.texture.get(), ptr::null(), pixels, pitch) } == 0;
        if updated && self.repaint() {
            Ok(())
        } else {
            Err(refuse(cx, format_args!("cannot show the frame: {Reason}")))
        }
    }

    fn repaint(&self) -> bool {
        // SAFETY: both are live, and the texture is this renderer's.
        unsafe {
            let drawn = SDL_RenderClear(self.renderer.get()) == 0
                && SDL_RenderCopy(self.renderer.get(), self.texture.get(), ptr::null(), ptr::null()) == 0;
            if drawn {
                SDL_RenderPresent(self.renderer.get());
            }
            drawn
        }
    }

    pub(super) fn poll(&mut self, input: &mut Input) -> bool {
        input.forget_taps();
        let mut damaged = false;
        let mut event = MaybeUninit::<SDL_Event>::zeroed();
        let event = event.as_mut_ptr();
        // SAFETY: this thread started video. An event is read only once SDL has written it, and as its type says.
        unsafe {
            while SDL_PollEvent(event) == 1 {
                let kind = (*event).kind;
                self.quit |= kind == SDL_QUIT;
                damaged |= kind == SDL_WINDOWEVENT
                    && matches!((*event).window.event, SDL_WINDOWEVENT_EXPOSED | SDL_WINDOWEVENT_SIZE_CHANGED);
                input.record(event);
            }
        }
        // A program may present once and then only poll. A fault here is reported by its next `present`.
        if damaged {
            self.repaint();
        }
        !self.quit
    }

    /// `SDL_GetTicks` would wrap after 49 days, and its 64-bit form is newer than some boards' SDL.
    pub(super) fn ticks(&self) -> i64 {
        // SAFETY: they may be called at any time.
        let (now, rate) = unsafe { (SDL_GetPerformanceCounter(), SDL_GetPerformanceFrequency()) };
        (u128::from(now.saturating_sub(self.opened)) * 1000 / u128::from(rate.max(1))) as i64
    }
}
