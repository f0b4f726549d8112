//! `std.sdl`: checking its arguments, and passing them to the window.

use super::types::*;
use super::{give, status};
use crate::Context;
use crate::memory::{lent, lent_str};
use crate::sdl::{self, Audio, Fallible, refuse, with_window, within};

fn coordinates(cx: &mut Context<'_>, values: [i64; 4]) -> Fallible<[i32; 4]> {
    let mut checked = [0; 4];
    for (to, value) in checked.iter_mut().zip(values) {
        *to = within(cx, "the coordinate", value, i32::MIN.into()..=i32::MAX.into())?;
    }
    Ok(checked)
}

pub unsafe extern "C" fn sdl_open(cx: Cx, title: Bytes, n: usize, width: i64, height: i64) -> u32 {
    // SAFETY: generated code lends the string.
    status(sdl::open(cx, unsafe { lent_str(title, n) }, width, height))
}

pub extern "C" fn sdl_close(cx: Cx) -> u32 {
    status(with_window(cx, |_, _| Ok(())).and_then(|()| sdl::release(cx)))
}

pub extern "C" fn sdl_poll(cx: Cx, out: Out<bool>) -> u32 {
    give(out, with_window(cx, |_, window| Ok(window.poll())))
}

pub unsafe extern "C" fn sdl_key_down(cx: Cx, name: Bytes, n: usize, out: Out<bool>) -> u32 {
    // SAFETY: generated code lends the string.
    let name = unsafe { lent_str(name, n) };
    give(out, with_window(cx, |cx, window| window.input.key_down(cx, name)))
}

pub extern "C" fn sdl_mouse_x(cx: Cx, out: Out<i64>) -> u32 {
    give(out, with_window(cx, |_, window| Ok(window.input.pointer.0.into())))
}

pub extern "C" fn sdl_mouse_y(cx: Cx, out: Out<i64>) -> u32 {
    give(out, with_window(cx, |_, window| Ok(window.input.pointer.1.into())))
}

pub extern "C" fn sdl_mouse_down(cx: Cx, button: i64, out: Out<bool>) -> u32 {
    give(out, with_window(cx, |cx, window| window.input.button_down(cx, button)))
}

pub extern "C" fn sdl_set_color(cx: Cx, r: i64, g: i64, b: i64) -> u32 {
    status(with_window(cx, |cx, window| {
        let mut part = |value| within(cx, "the colour", value, 0..=255);
        window.canvas.color = (part(r)? << 16 | part(g)? << 8 | part(b)?) as u32;
        Ok(())
    }))
}

pub extern "C" fn sdl_clear(cx: Cx) -> u32 {
    status(with_window(cx, |_, window| {
        window.canvas.clear();
        Ok(())
    }))
}

pub extern "C" fn sdl_line(cx: Cx, x1: i64, y1: i64, x2: i64, y2: i64) -> u32 {
    status(with_window(cx, |cx, window| coordinates(cx, [x1, y1, x2, y2]).map(|ends| window.canvas.line(ends))))
}

pub extern "C" fn sdl_rect(cx: Cx, x: i64, y: i64, w: i64, h: i64) -> u32 {
    status(with_window(cx, |cx, window| coordinates(cx, [x, y, w, h]).map(|area| window.canvas.rect(area))))
}

pub extern "C" fn sdl_fill_rect(cx: Cx, x: i64, y: i64, w: i64, h: i64) -> u32 {
    status(with_window(cx, |cx, window| coordinates(cx, [x, y, w, h]).map(|area| window.canvas.fill_rect(area))))
}

pub unsafe extern "C" fn sdl_blit(cx: Cx, pixels: *const u32, n: usize, width: i64, height: i64) -> u32 {
    // SAFETY: generated code lends the array.
    let pixels = unsafe { lent(pixels, n) };
    status(with_window(cx, |cx, window| {
        within(cx, "the width", width, 1..=i32::MAX.into())?;
        within(cx, "the height", height, 1..=i32::MAX.into())?;
        let needed = width * height;
        if needed != n as i64 {
            return Err(refuse(cx, format_args!("the buffer has {n} pixels, but {width} by {height} is {needed}")));
        }
        window.canvas.blit(pixels, width as usize);
        Ok(())
    }))
}

pub extern "C" fn sdl_get_pixel(cx: Cx, x: i64, y: i64, out: Out<u32>) -> u32 {
    let pixel = with_window(cx, |cx, window| {
        let x = within(cx, "the coordinate", x, 0..=window.canvas.width() as i64 - 1)?;
        let y = within(cx, "the coordinate", y, 0..=window.canvas.height() as i64 - 1)?;
        Ok(window.canvas.pixel(x as usize, y as usize))
    });
    give(out, pixel)
}

pub extern "C" fn sdl_present(cx: Cx) -> u32 {
    status(with_window(cx, |cx, window| window.present(cx)))
}

pub extern "C" fn sdl_delay(cx: Cx, milliseconds: i64) -> u32 {
    status(with_window(cx, |cx, window| {
        window.delay(cx, milliseconds.try_into().unwrap_or(0));
        Ok(())
    }))
}

pub extern "C" fn sdl_ticks(cx: Cx, out: Out<i64>) -> u32 {
    give(out, with_window(cx, |_, window| Ok(window.ticks())))
}

pub extern "C" fn sdl_open_audio(cx: Cx, rate: i64, channels: i64) -> u32 {
    status(with_window(cx, |cx, window| Audio::open(cx, window, rate, channels)))
}

pub unsafe extern "C" fn sdl_queue_audio(cx: Cx, samples: *const i16, n: usize) -> u32 {
    // SAFETY: generated code lends the array.
    let samples = unsafe { lent(samples, n) };
    status(with_window(cx, |cx, window| match &window.audio {
        Some(audio) => audio.queue(cx, samples),
        None => Err(refuse(cx, format_args!("there is no sound yet; call sdl.open_audio first"))),
    }))
}
