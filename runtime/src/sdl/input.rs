//! The keyboard and the mouse, as the latest `poll` left them.

use sdl2_sys::{SDL_Event, SDL_EventType, SDL_Scancode};

use super::{Fallible, refuse, with_c_string};
use crate::Context;

const KEYS: usize = SDL_Scancode::SDL_NUM_SCANCODES as usize;

pub(crate) struct Input {
    keys: [Switch; KEYS],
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
        Self { keys: [Switch::default(); _], buttons: Default::default(), pointer: (0, 0), size: (width, height) }
    }

    pub(super) fn forget_taps(&mut self) {
        self.keys.iter_mut().chain(&mut self.buttons).for_each(|switch| switch.tapped = false);
    }

    /// # Safety
    /// SDL must have written the event.
    pub(super) unsafe fn record(&mut self, event: *const SDL_Event) {
        const KEY_DOWN: u32 = SDL_EventType::SDL_KEYDOWN as u32;
        const KEY_UP: u32 = SDL_EventType::SDL_KEYUP as u32;
        const BUTTON_DOWN: u32 = SDL_EventType::SDL_MOUSEBUTTONDOWN as u32;
        const BUTTON_UP: u32 = SDL_EventType::SDL_MOUSEBUTTONUP as u32;
        const MOTION: u32 = SDL_EventType::SDL_MOUSEMOTION as u32;
        // SAFETY: the type says which member SDL wrote. The scancode is read as a number, as SDL may know more of them.
        unsafe {
            match (*event).type_ {
                kind @ (KEY_DOWN | KEY_UP) => {
                    let code = (&raw const (*event).key.keysym.scancode).cast::<u32>().read();
                    if let Some(key) = self.keys.get_mut(code as usize) {
                        key.set(kind == KEY_DOWN);
                    }
                }
                kind @ (BUTTON_DOWN | BUTTON_UP) => {
                    self.point_at((*event).button.x, (*event).button.y);
                    if let Some(button) = self.buttons.get_mut(usize::from((*event).button.button)) {
                        button.set(kind == BUTTON_DOWN);
                    }
                }
                MOTION => self.point_at((*event).motion.x, (*event).motion.y),
                _ => {}
            }
        }
    }

    fn point_at(&mut self, x: i32, y: i32) {
        self.pointer = (x.clamp(0, self.size.0 - 1), y.clamp(0, self.size.1 - 1));
    }

    pub(crate) fn key_down(&self, cx: &mut Context<'_>, name: &str) -> Fallible<bool> {
        // SAFETY: the name ends with a NUL, and the function only searches a constant table.
        match with_c_string(name, |name| unsafe { sdl2_sys::SDL_GetScancodeFromName(name) })? {
            SDL_Scancode::SDL_SCANCODE_UNKNOWN => Err(refuse(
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
