//! The twins of chuchu/float.chuchu.

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Body {
    pub x: f64,
    pub y: f64,
    pub z: f64,
    pub vx: f64,
    pub vy: f64,
    pub vz: f64,
    pub mass: f64,
}

#[inline(never)]
pub fn crossfade(out: &mut [f32], from: &[f32], to: &[f32], position: f32) {
    for ((out, from), to) in out.iter_mut().zip(from).zip(to) {
        *out = from * (1.0 - position) + to * position;
    }
}

fn saturate(x: f32) -> f32 {
    x / (1.0 + x.abs())
}

#[inline(never)]
pub fn overdrive(out: &mut [f32], samples: &[f32], gain: f32) {
    for (out, sample) in out.iter_mut().zip(samples) {
        *out = saturate(sample * gain);
    }
}

#[inline(never)]
pub fn biquad(out: &mut [f32], samples: &[f32], c: &[f32; 5]) {
    let (mut z1, mut z2) = (0.0, 0.0);
    for (out, x) in out.iter_mut().zip(samples) {
        let y = c[0] * x + z1;
        z1 = c[1] * x - c[3] * y + z2;
        z2 = c[2] * x - c[4] * y;
        *out = y;
    }
}

#[inline(never)]
pub fn standardise(values: &[f64]) -> Vec<f64> {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let mut centred: Vec<f64> = values.iter().map(|value| value - mean).collect();
    let deviation = (centred.iter().map(|value| value * value).sum::<f64>() / count).sqrt();
    for value in &mut centred {
        *value /= deviation;
    }
    centred
}

#[inline(never)]
pub fn distances(out: &mut [f64], x: &[f64], y: &[f64]) {
    for ((out, x), y) in out.iter_mut().zip(x).zip(y) {
        *out = (x * x + y * y).sqrt();
    }
}

#[inline(never)]
pub fn diffuse(width: i64, height: i64, next: &mut [f64], plate: &[f64], rate: f64) {
    let (width, height) = (width as usize, height as usize);
    for y in 1..height - 1 {
        for x in 1..width - 1 {
            let at = y * width + x;
            let around = plate[at - 1] + plate[at + 1] + plate[at - width] + plate[at + width];
            next[at] = plate[at] + rate * (around - 4.0 * plate[at]);
        }
    }
}

#[inline(never)]
pub fn float_product(n: i64, a: &[f64], b: &[f64]) -> Vec<f64> {
    let n = n as usize;
    let mut c = vec![0.0; n * n];
    for (c_row, a_row) in c.chunks_exact_mut(n).zip(a.chunks_exact(n)) {
        for (a, b_row) in a_row.iter().zip(b.chunks_exact(n)) {
            for (c, b) in c_row.iter_mut().zip(b_row) {
                *c += a * b;
            }
        }
    }
    c
}

#[inline(never)]
pub fn n_body(bodies: &mut [Body], dt: f64) {
    for i in 0..bodies.len() {
        let mut body = bodies[i];
        for other in &mut bodies[i + 1..] {
            let (dx, dy, dz) = (body.x - other.x, body.y - other.y, body.z - other.z);
            let squared = dx * dx + dy * dy + dz * dz + 0.01;
            let pull = dt / (squared * squared.sqrt());
            body.vx -= dx * other.mass * pull;
            body.vy -= dy * other.mass * pull;
            body.vz -= dz * other.mass * pull;
            other.vx += dx * body.mass * pull;
            other.vy += dy * body.mass * pull;
            other.vz += dz * body.mass * pull;
        }
        body.x += dt * body.vx;
        body.y += dt * body.vy;
        body.z += dt * body.vz;
        bodies[i] = body;
    }
}
