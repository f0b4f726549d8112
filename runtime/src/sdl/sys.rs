//! The part of SDL2's C interface that is used here, which has not changed since 2.0.5.
//!
//! It does not come from `sdl2-sys`. A build can have only one version of that crate, so ours would have to be whichever
//! a program's own `sdl2` needs, and Cargo would otherwise choose 0.39.0, which does not compile for 32-bit ARM.
#![allow(non_camel_case_types)]

use core::ffi::{c_char, c_int, c_ulong, c_void};

pub const SDL_INIT_AUDIO: u32 = 0x10;
pub const SDL_INIT_VIDEO: u32 = 0x20;
pub const SDL_INIT_EVENTS: u32 = 0x4000;

pub const SDL_WINDOWPOS_UNDEFINED: c_int = 0x1fff_0000;
pub const SDL_WINDOW_RESIZABLE: u32 = 0x20;
pub const SDL_PIXELFORMAT_RGB888: u32 = 0x1616_1804;
pub const SDL_TEXTUREACCESS_STREAMING: c_int = 1;

pub const SDL_QUIT: u32 = 0x100;
pub const SDL_WINDOWEVENT: u32 = 0x200;
pub const SDL_KEYDOWN: u32 = 0x300;
pub const SDL_KEYUP: u32 = 0x301;
pub const SDL_MOUSEMOTION: u32 = 0x400;
pub const SDL_MOUSEBUTTONDOWN: u32 = 0x401;
pub const SDL_MOUSEBUTTONUP: u32 = 0x402;
pub const SDL_WINDOWEVENT_EXPOSED: u8 = 3;
pub const SDL_WINDOWEVENT_SIZE_CHANGED: u8 = 6;

pub const SDL_SCANCODE_UNKNOWN: u32 = 0;
pub const SDL_NUM_SCANCODES: usize = 512;

pub const AUDIO_S16SYS: u16 = if cfg!(target_endian = "little") { 0x8010 } else { 0x9010 };

#[repr(C)]
pub struct SDL_Window([u8; 0]);
#[repr(C)]
pub struct SDL_Renderer([u8; 0]);
#[repr(C)]
pub struct SDL_Texture([u8; 0]);

#[repr(C)]
pub union SDL_Event {
    pub kind: u32,
    pub window: WindowEvent,
    pub key: KeyEvent,
    pub mouse: MouseEvent,
    whole: [u64; 7],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct WindowEvent {
    before: [u32; 3],
    pub event: u8,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct KeyEvent {
    before: [u32; 4],
    pub scancode: u32,
}

/// A button's event or, but for `button`, a motion's.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MouseEvent {
    before: [u32; 4],
    pub button: u8,
    pub x: i32,
    pub y: i32,
}

#[repr(C)]
pub struct SDL_AudioSpec {
    pub freq: c_int,
    pub format: u16,
    pub channels: u8,
    pub silence: u8,
    pub samples: u16,
    pub padding: u16,
    pub size: u32,
    pub callback: *const c_void,
    pub userdata: *mut c_void,
}

#[link(name = "SDL2")]
unsafe extern "C" {
    pub fn SDL_InitSubSystem(flags: u32) -> c_int;
    pub fn SDL_QuitSubSystem(flags: u32);
    pub fn SDL_WasInit(flags: u32) -> u32;
    pub fn SDL_GetError() -> *const c_char;
    pub fn SDL_GetHintBoolean(name: *const c_char, otherwise: c_int) -> c_int;
    pub fn SDL_SetHint(name: *const c_char, value: *const c_char) -> c_int;
    pub fn SDL_getenv(name: *const c_char) -> *const c_char;
    pub fn SDL_ThreadID() -> c_ulong;
    pub fn SDL_GetPerformanceCounter() -> u64;
    pub fn SDL_GetPerformanceFrequency() -> u64;

    pub fn SDL_VideoInit(driver: *const c_char) -> c_int;
    pub fn SDL_VideoQuit();
    pub fn SDL_GetVideoDriver(index: c_int) -> *const c_char;
    pub fn SDL_GetCurrentVideoDriver() -> *const c_char;
    pub fn SDL_CreateWindow(
        title: *const c_char,
        x: c_int,
        y: c_int,
        w: c_int,
        h: c_int,
        flags: u32,
    ) -> *mut SDL_Window;
    pub fn SDL_DestroyWindow(window: *mut SDL_Window);
    pub fn SDL_CreateRenderer(window: *mut SDL_Window, index: c_int, flags: u32) -> *mut SDL_Renderer;
    pub fn SDL_DestroyRenderer(renderer: *mut SDL_Renderer);
    pub fn SDL_RenderSetLogicalSize(renderer: *mut SDL_Renderer, w: c_int, h: c_int) -> c_int;
    pub fn SDL_RenderClear(renderer: *mut SDL_Renderer) -> c_int;
    pub fn SDL_RenderCopy(
        renderer: *mut SDL_Renderer,
        texture: *mut SDL_Texture,
        from: *const c_void,
        to: *const c_void,
    ) -> c_int;
    pub fn SDL_RenderPresent(renderer: *mut SDL_Renderer);
    pub fn SDL_CreateTexture(
        renderer: *mut SDL_Renderer,
        format: u32,
        access: c_int,
        w: c_int,
        h: c_int,
    ) -> *mut SDL_Texture;
    pub fn SDL_UpdateTexture(
        texture: *mut SDL_Texture,
        part: *const c_void,
        pixels: *const c_void,
        pitch: c_int,
    ) -> c_int;
    pub fn SDL_DestroyTexture(texture: *mut SDL_Texture);

    pub fn SDL_PollEvent(event: *mut SDL_Event) -> c_int;
    pub fn SDL_GetScancodeFromName(name: *const c_char) -> u32;

    pub fn SDL_OpenAudioDevice(
        name: *const c_char,
        capture: c_int,
        wanted: *const SDL_AudioSpec,
        got: *mut SDL_AudioSpec,
        changes: c_int,
    ) -> u32;
    pub fn SDL_CloseAudioDevice(device: u32);
    pub fn SDL_PauseAudioDevice(device: u32, paused: c_int);
    pub fn SDL_GetQueuedAudioSize(device: u32) -> u32;
    pub fn SDL_QueueAudio(device: u32, data: *const c_void, length: u32) -> c_int;
}
