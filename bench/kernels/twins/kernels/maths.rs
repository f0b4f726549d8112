//! The twins of chuchu/maths.chuchu.

#[inline(never)]
pub fn softmax(out: &mut [f32], scores: &[f32]) {
    let greatest = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let mut total = 0.0;
    for (out, score) in out.iter_mut().zip(scores) {
        *out = (score - greatest).exp();
        total += *out;
    }
    for out in out {
        *out /= total;
    }
}

#[inline(never)]
pub fn sigmoid(out: &mut [f32], values: &[f32]) {
    for (out, value) in out.iter_mut().zip(values) {
        *out = 1.0 / (1.0 + (-value).exp());
    }
}

#[inline(never)]
pub fn decibels(out: &mut [f32], samples: &[f32]) {
    for (out, sample) in out.iter_mut().zip(samples) {
        *out = 20.0 * sample.abs().max(1e-6).log10();
    }
}

#[inline(never)]
pub fn tone(out: &mut [f32], start: i64, pitch: f32, volume: f32) {
    for (i, out) in out.iter_mut().enumerate() {
        *out = volume * (pitch * (start + i as i64) as f32).sin();
    }
}

#[inline(never)]
pub fn gamma_correct(out: &mut [f32], levels: &[f32], gamma: f32) {
    for (out, level) in out.iter_mut().zip(levels) {
        *out = level.powf(1.0 / gamma);
    }
}

#[inline(never)]
pub fn log_returns(out: &mut [f64], prices: &[f64]) {
    for (out, pair) in out.iter_mut().zip(prices.windows(2)) {
        *out = (pair[1] / pair[0]).ln();
    }
}
