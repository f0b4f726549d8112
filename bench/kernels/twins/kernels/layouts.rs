//! The twins of chuchu/layouts.chuchu.

#[derive(Debug)]
#[repr(C)]
pub struct Particle {
    pub x: f32,
    pub y: f32,
    pub vx: f32,
    pub vy: f32,
}

#[inline(never)]
pub fn upsample(out: &mut [u8], row: &[u8]) {
    for (x, out) in out.iter_mut().enumerate() {
        *out = row[x / 2];
    }
}

#[inline(never)]
pub fn yuv_to_rgba(out: &mut [u8], luma: &[u8], blue: &[u8], red: &[u8]) {
    for (x, (pixel, &luma)) in out.chunks_exact_mut(4).zip(luma).enumerate() {
        let y = 298 * (i32::from(luma) - 16) + 128;
        let (u, v) = (i32::from(blue[x / 2]) - 128, i32::from(red[x / 2]) - 128);
        pixel[0] = ((y + 409 * v) >> 8).clamp(0, 255) as u8;
        pixel[1] = ((y - 100 * u - 208 * v) >> 8).clamp(0, 255) as u8;
        pixel[2] = ((y + 516 * u) >> 8).clamp(0, 255) as u8;
        pixel[3] = 255;
    }
}

#[inline(never)]
pub fn rgba_to_rgb(out: &mut [u8], rgba: &[u8]) {
    for (out, pixel) in out.chunks_exact_mut(3).zip(rgba.chunks_exact(4)) {
        out.copy_from_slice(&pixel[..3]);
    }
}

#[inline(never)]
pub fn to_mono(out: &mut [i16], stereo: &[i16]) {
    for (out, frame) in out.iter_mut().zip(stereo.chunks_exact(2)) {
        *out = ((i32::from(frame[0]) + i32::from(frame[1])) / 2) as i16;
    }
}

#[inline(never)]
pub fn pan(stereo: &mut [f32], mono: &[f32], left: f32, right: f32) {
    for (frame, sample) in stereo.chunks_exact_mut(2).zip(mono) {
        frame[0] = sample * left;
        frame[1] = sample * right;
    }
}

#[inline(never)]
pub fn move_particles(particles: &mut [Particle], gravity: f32, dt: f32) {
    for particle in particles {
        particle.vy -= gravity * dt;
        particle.x += particle.vx * dt;
        particle.y += particle.vy * dt;
    }
}
