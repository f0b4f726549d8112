//! The twins of chuchu/divergent.chuchu.

fn escape_time(re: f32, im: f32, limit: i32) -> i32 {
    let (mut x, mut y, mut count) = (0.0, 0.0, 0);
    while count < limit && x * x + y * y <= 4.0 {
        (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
        count += 1;
    }
    count
}

#[inline(never)]
pub fn mandelbrot(width: i64, height: i64, out: &mut [i32], limit: i32) {
    for (row, out) in out.chunks_exact_mut(width as usize).enumerate() {
        let im = 2.0 * row as f32 / height as f32 - 1.0;
        for (column, out) in out.iter_mut().enumerate() {
            *out = escape_time(3.0 * column as f32 / width as f32 - 2.0, im, limit);
        }
    }
}

#[inline(never)]
pub fn cube_roots(out: &mut [f32], values: &[f32]) {
    for (out, value) in out.iter_mut().zip(values) {
        let mut root = 1.0_f32;
        while (root * root * root - value).abs() > 1e-4 * value {
            root = (2.0 * root + value / (root * root)) / 3.0;
        }
        *out = root;
    }
}

#[inline(never)]
pub fn digit_sums(out: &mut [u32], numbers: &[u32]) {
    for (out, &number) in out.iter_mut().zip(numbers) {
        let (mut rest, mut total) = (number, 0);
        while rest > 0 {
            total += rest % 10;
            rest /= 10;
        }
        *out = total;
    }
}

#[inline(never)]
pub fn bucket(out: &mut [i32], values: &[i32], edges: &[i32]) {
    for (out, value) in out.iter_mut().zip(values) {
        *out = edges.iter().position(|edge| value < edge).unwrap_or(edges.len()) as i32;
    }
}
