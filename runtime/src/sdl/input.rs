//! The keyboard and the mouse, as the latest `poll` left them.

use super::sys::*;
use super::{Fallible, refuse, with_c_string};
use crate::Context;

pub(crate) struct Input {
    keys: [Switch; SDL_NUM_SCANCODES],
    /// By SDL's numbers, which start at 1.
    buttons: [Switch; 6],
    /// Always a pixel of the canvas.
    pub pointer: (i32, i32),
    size: (i32, i32),
}

/// A key or a button. A press and a release between two polls would be lost without `tapped`.
#[derive(Clone, Copy, Default)]
struct Switch {
    held: bool,
    tapped: bool,
}

impl Switch {
    fn set(&mut self, down: bool) {
        self.held = down;
        self.tapped |= down;
    }

    fn is_down(&self) -> bool {
        self.held || self.tapped
    }
}

impl Input {
    pub(super) fn new(width: i32, height: i32) -> Self {
        Self {
            keys: [Switch::default(); SDL_NUM_SCANCODES],
            buttons: Default::default(),
            pointer: (0, 0),
            size: (width, height),
        }
    }

    pub(super) fn forget_taps(&mut self) {
        self.keys.iter_mut().chain(&mut self.buttons).for_each(|switch| switch.tapped = false);
    }

    /// # Safety
    /// SDL must have written the event.
    pub(super) unsafe fn record(&mut self, event: *const SDL_Event) {
        // SAFETY: the type says which member SDL wrote.
        unsafe {
            match (*event).kind {
                kind @ (SDL_KEYDOWN | SDL_KEYUP) => {
                    if let Some(key) = self.keys.get_mut((*event).key.scancode as usize) {
                        key.set(kind == SDL_KEYDOWN);
                    }
                }
                kind @ (SDL_MOUSEBUTTONDOWN | SDL_MOUSEBUTTONUP) => {
                    self.point_at((*event).mouse.x, (*event).mouse.y);
                    if let Some(button) = self.buttons.get_mut(usize::from((*event).mouse.button)) {
                        button.set(kind == SDL_MOUSEBUTTONDOWN);
                    }
                }
                SDL_MOUSEMOTION => self.point_at((*event).mouse.x, (*event).mouse.y),
                _ => {}
            }
        }
    }

    fn point_at(&mut self, x: i32, y: i32) {
        self.pointer = (x.clamp(0, self.size.0 - 1), y.clamp(0, self.size.1 - 1));
    }

    pub(crate) fn key_down(&self, cx: &mut Context<'_>, name: &str) -> Fallible<bool> {
        // SAFETY: the name ends with a NUL, and the function only searches a constant table.
        match with_c_string(name, |name| unsafe { SDL_GetScancodeFromName(name) })? {
            SDL_SCANCODE_UNKNOWN => Err(refuse(
                cx,
                format_args!(
                    "no key is named \"{name}\"; SDL's names are like \"Left\", \"Space\", \"Return\" and \"A\""
                ),
            )),
            code => Ok(self.keys.get(code as usize).is_some_and(Switch::is_down)),
        }
    }

    pub(crate) fn button_down(&self, cx: &mut Context<'_>, button: i64) -> Fallible<bool> {
        let button = super::within(cx, "the button", button, 1..=self.buttons.len() as i64 - 1)?;
        Ok(self.buttons[button as usize].is_down())
    }
}
