//! The twins of chuchu/integer.chuchu.

#[derive(Debug)]
#[repr(C)]
pub struct Summary {
    pub total: i64,
    pub squares: i64,
    pub least: i64,
    pub greatest: i64,
}

#[derive(Debug)]
#[repr(C)]
pub struct Order {
    pub price: i64,
    pub quantity: i64,
    pub shipped: bool,
}

#[inline(never)]
pub fn add(a: &[i64], b: &[i64]) -> Vec<i64> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

#[inline(never)]
pub fn total(a: &[i64]) -> i64 {
    a.iter().sum()
}

#[inline(never)]
pub fn dot(a: &[i64], b: &[i64]) -> i64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[inline(never)]
pub fn add_scaled(out: &mut [i64], x: &[i64], y: &[i64], factor: i64) {
    for ((out, x), y) in out.iter_mut().zip(x).zip(y) {
        *out = factor * x + y;
    }
}

#[inline(never)]
pub fn fir(out: &mut [i16], samples: &[i16], taps: &[i16]) {
    for (out, window) in out.iter_mut().zip(samples.windows(taps.len())) {
        let acc: i32 = window.iter().zip(taps).map(|(&sample, &tap)| i32::from(sample) * i32::from(tap)).sum();
        *out = (acc >> 15).clamp(-32768, 32767) as i16;
    }
}

#[inline(never)]
pub fn mix(out: &mut [i16], voice: &[i16], music: &[i16], voice_gain: i64, music_gain: i64) {
    for ((out, &voice), &music) in out.iter_mut().zip(voice).zip(music) {
        *out = ((i64::from(voice) * voice_gain + i64::from(music) * music_gain) / 256).clamp(-32768, 32767) as i16;
    }
}

#[inline(never)]
pub fn brighten(pixels: &mut [u8], amount: i16) {
    for pixel in pixels {
        *pixel = (i16::from(*pixel) + amount).clamp(0, 255) as u8;
    }
}

#[inline(never)]
pub fn blend(out: &mut [u8], front: &[u8], back: &[u8], alpha: &[u8]) {
    for (((out, &front), &back), &alpha) in out.iter_mut().zip(front).zip(back).zip(alpha) {
        let a = u32::from(alpha);
        *out = ((u32::from(front) * a + u32::from(back) * (255 - a) + 127) / 255) as u8;
    }
}

fn luma(red: i64, green: i64, blue: i64) -> i64 {
    (77 * red + 150 * green + 29 * blue) >> 8
}

#[inline(never)]
pub fn grey(out: &mut [u8], rgb: &[u8]) {
    for (out, pixel) in out.iter_mut().zip(rgb.chunks_exact(3)) {
        *out = luma(pixel[0].into(), pixel[1].into(), pixel[2].into()) as u8;
    }
}

#[inline(never)]
pub fn convolve(width: i64, height: i64, out: &mut [u8], image: &[u8], weights: &[i32; 9]) {
    let (width, height) = (width as usize, height as usize);
    for y in 1..height - 1 {
        for x in 1..width - 1 {
            let mut acc = 0;
            for dy in 0..3 {
                for dx in 0..3 {
                    acc += weights[dy * 3 + dx] * i32::from(image[(y + dy - 1) * width + x + dx - 1]);
                }
            }
            out[y * width + x] = (acc >> 4).clamp(0, 255) as u8;
        }
    }
}

#[inline(never)]
pub fn difference(a: &[u8], b: &[u8]) -> i64 {
    a.iter().zip(b).map(|(&a, &b)| (i64::from(a) - i64::from(b)).abs()).sum()
}

#[inline(never)]
pub fn matrix_product(n: i64, a: &[i32], b: &[i32]) -> Vec<i32> {
    let n = n as usize;
    let mut c = vec![0; n * n];
    for (c_row, a_row) in c.chunks_exact_mut(n).zip(a.chunks_exact(n)) {
        for (factor, b_row) in a_row.iter().zip(b.chunks_exact(n)) {
            for (c, b) in c_row.iter_mut().zip(b_row) {
                *c += factor * b;
            }
        }
    }
    c
}

#[inline(never)]
pub fn matrix_vector(out: &mut [i64], matrix: &[i64], vector: &[i64]) {
    for (out, row) in out.iter_mut().zip(matrix.chunks_exact(vector.len())) {
        *out = row.iter().zip(vector).map(|(a, b)| a * b).sum();
    }
}

#[inline(never)]
pub fn summarise(values: &[i64]) -> Summary {
    let mut summary = Summary { total: 0, squares: 0, least: i64::MAX, greatest: i64::MIN };
    for &value in values {
        summary.total += value;
        summary.squares += value * value;
        summary.least = summary.least.min(value);
        summary.greatest = summary.greatest.max(value);
    }
    summary
}

#[inline(never)]
pub fn ip_checksum(packet: &[u8]) -> u16 {
    let mut acc: u32 = packet.chunks_exact(2).map(|pair| u32::from(pair[0]) * 256 + u32::from(pair[1])).sum();
    while acc > 0xFFFF {
        acc = (acc & 0xFFFF) + (acc >> 16);
    }
    !(acc as u16)
}

#[inline(never)]
pub fn weighted_checksum(data: &[u8]) -> i64 {
    data.iter().enumerate().map(|(i, &byte)| (i as i64 + 1) * i64::from(byte)).sum::<i64>() % 65521
}

#[inline(never)]
pub fn total_above(amounts: &[i64], limit: i64) -> i64 {
    amounts.iter().filter(|&&amount| amount > limit).sum()
}

#[inline(never)]
pub fn count_between(readings: &[i32], low: i32, high: i32) -> i64 {
    readings.iter().filter(|&&reading| reading >= low && reading <= high).count() as i64
}

#[inline(never)]
pub fn revenue(orders: &[Order]) -> i64 {
    orders.iter().filter(|order| order.shipped).map(|order| order.price * order.quantity).sum()
}

#[inline(never)]
pub fn smooth(out: &mut [i32], values: &[i32]) {
    for (out, window) in out[1..].iter_mut().zip(values.windows(3)) {
        *out = (window[0] + 2 * window[1] + window[2]) / 4;
    }
}
