//! A run with no display, for a set number of frames and on a simulated clock, so that each frame is always the same.

use alloc::string::String;

use super::{Canvas, Fallible, png, refuse, variable};
use crate::platform::{Descriptor, Mode};
use crate::{Context, Error, FailureKind};

// The clock counts microseconds. Polling it takes time too, or a loop that waits for it would never end.
const FRAME: u64 = 16_667;
const POLL: u64 = 100;
const READING: u64 = 1;
/// A program that presents nothing for this long is waiting for a user.
const IDLE: u64 = 60_000_000;
/// How many frames a program may present after the last, before it is taken to ignore `poll`.
const SPARE_FRAMES: u64 = 100;

pub(super) struct Headless {
    frames: u64,
    presented: u64,
    now: u64,
    last_presented: u64,
    /// Until it is saved.
    screenshot: Option<Screenshot>,
}

struct Screenshot {
    path: String,
    /// The latest frame, in case the program ends early.
    frame: Canvas,
}

impl Headless {
    pub(super) fn from_environment(cx: &mut Context<'_>, canvas: &Canvas) -> Fallible<Option<Self>> {
        let frames = match (variable(c"CHUCHU_FRAMES"), variable(c"CHUCHU_SCREENSHOT")) {
            (None, None) => return Ok(None),
            (None, Some(_)) => 1,
            (Some(text), _) => {
                let frames = text.to_str().ok().and_then(|text| text.parse().ok()).filter(|&frames| frames > 0);
                frames.ok_or_else(|| refuse(cx, format_args!("CHUCHU_FRAMES is {text:?}, not a number from 1 up")))?
            }
        };
        let mut screenshot = None;
        if let Some(given) = variable(c"CHUCHU_SCREENSHOT") {
            let given = given.to_str().map_err(|_| refuse(cx, format_args!("CHUCHU_SCREENSHOT is not UTF-8")))?;
            let mut path = String::new();
            path.try_reserve(given.len()).or(Err(FailureKind::OutOfMemory))?;
            path.push_str(given);
            screenshot = Some(Screenshot { path, frame: Canvas::new(canvas.width(), canvas.height())? });
        }
        Ok(Some(Self { frames, presented: 0, now: 0, last_presented: 0, screenshot }))
    }

    fn advance(&mut self, microseconds: u64) {
        self.now = self.now.saturating_add(microseconds);
    }

    pub(super) fn poll(&mut self) -> bool {
        self.advance(POLL);
        self.presented < self.frames && self.now - self.last_presented < IDLE
    }

    pub(super) fn delay(&mut self, milliseconds: u64) {
        self.advance(milliseconds.saturating_mul(1000));
    }

    pub(super) fn ticks(&mut self) -> i64 {
        self.advance(READING);
        (self.now / 1000) as i64
    }

    pub(super) fn present(&mut self, cx: &mut Context<'_>, canvas: &Canvas) -> Fallible {
        // As if it waited for a 60 Hz display.
        self.advance(FRAME - self.now % FRAME);
        self.last_presented = self.now;
        self.presented += 1;
        if let Some(screenshot) = &mut self.screenshot {
            screenshot.frame.blit(canvas.pixels(), canvas.width());
        }
        if self.presented > self.frames.saturating_add(SPARE_FRAMES) {
            cx.raise(Error { code: Some(0), ..FailureKind::Exit.into() });
            return Err(FailureKind::Exit);
        }
        if self.presented == self.frames { self.save(cx, canvas) } else { Ok(()) }
    }

    /// Saves the latest frame or, if there has been none, the canvas.
    pub(super) fn save(&mut self, cx: &mut Context<'_>, canvas: &Canvas) -> Fallible {
        let Some(Screenshot { path, frame }) = self.screenshot.take() else { return Ok(()) };
        let bytes = png::encode(if self.presented == 0 { canvas } else { &frame }).ok_or(FailureKind::OutOfMemory)?;
        let platform = cx.platform();
        let written = platform
            .open(&path, Mode::Write)
            .and_then(|file| platform.write(Descriptor::File(file), &bytes).and(platform.close(file)));
        written.map_err(|fault| refuse(cx, format_args!("cannot write the screenshot \"{path}\": {}", fault.message())))
    }
}
