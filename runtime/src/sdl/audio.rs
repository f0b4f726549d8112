//! Queued sound.

use core::fmt::Write;
use core::{mem, ptr};

use super::sys::*;
use super::{Fallible, Reason, Subsystem, Window, refuse, within};
use crate::Context;
use crate::platform::Descriptor;

/// While more than this is waiting, new samples are dropped.
const MOST_SECONDS: u32 = 10;

pub(crate) struct Audio {
    /// `None` where nothing can be heard.
    device: Option<Device>,
    channels: usize,
    most_bytes: u32,
}

struct Device {
    id: u32,
    _audio: Subsystem,
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: the device is open.
        unsafe { SDL_CloseAudioDevice(self.id) }
    }
}

impl Device {
    fn open(cx: &mut Context<'_>, rate: i32, channels: u8) -> Option<Self> {
        let Some(audio) = Subsystem::start(SDL_INIT_AUDIO) else { return warn(cx) };
        // SAFETY: zeros are a valid specification, which has no callback. SDL converts to what the device needs.
        unsafe {
            let wanted = SDL_AudioSpec { freq: rate, format: AUDIO_S16SYS, channels, samples: 1024, ..mem::zeroed() };
            let id = SDL_OpenAudioDevice(ptr::null(), 0, &wanted, ptr::null_mut(), 0);
            if id == 0 {
                return warn(cx);
            }
            SDL_PauseAudioDevice(id, 0);
            Some(Self { id, _audio: audio })
        }
    }
}

/// A program cannot catch a failure, and a game is still worth playing on a board with no sound card.
fn warn(cx: &mut Context<'_>) -> Option<Device> {
    let (platform, text) = (cx.platform(), cx.text());
    let _ = writeln!(text, "cheeku runtime: sdl: going on without sound: {Reason}");
    let _ = platform.write(Descriptor::Errors, text.bytes().unwrap_or_default());
    text.clear();
    None
}

impl Audio {
    pub(crate) fn open(cx: &mut Context<'_>, window: &mut Window, rate: i64, channels: i64) -> Fallible {
        let rate = within(cx, "the sample rate", rate, 1000..=384_000)?;
        let channels = within(cx, "the number of channels", channels, 1..=8)? as u8;
        // Some devices can be opened only once.
        window.audio = None;
        let device = if window.is_headless() { None } else { Device::open(cx, rate, channels) };
        let most_bytes = MOST_SECONDS * rate as u32 * u32::from(channels) * size_of::<i16>() as u32;
        window.audio = Some(Self { device, channels: channels.into(), most_bytes });
        Ok(())
    }

    pub(crate) fn queue(&self, cx: &mut Context<'_>, samples: &[i16]) -> Fallible {
        let (count, channels) = (samples.len(), self.channels);
        if count % channels != 0 {
            return Err(refuse(cx, format_args!("{count} samples do not divide among {channels} channels")));
        }
        let bytes = 2 * within(cx, "the number of samples", count as i64, 0..=1 << 29)? as u32;
        let Some(Device { id, .. }) = self.device else { return Ok(()) };
        // SAFETY: the device is open, and SDL copies the bytes of the slice.
        let failed = unsafe {
            SDL_GetQueuedAudioSize(id) <= self.most_bytes && SDL_QueueAudio(id, samples.as_ptr().cast(), bytes) != 0
        };
        if failed { Err(refuse(cx, format_args!("cannot queue the sound: {Reason}"))) } else { Ok(()) }
    }
}
