//! The twins of chuchu/extremes.chuchu.

#[derive(Debug)]
#[repr(C)]
pub struct Range {
    pub least: f64,
    pub greatest: f64,
}

#[inline(never)]
pub fn peak(samples: &[f32]) -> f32 {
    samples.iter().map(|sample| sample.abs()).fold(0.0, f32::max)
}

#[inline(never)]
pub fn float_range(values: &[f64]) -> Range {
    let (mut least, mut greatest) = (values[0], values[0]);
    for &value in values {
        least = least.min(value);
        greatest = greatest.max(value);
    }
    Range { least, greatest }
}

#[inline(never)]
pub fn running_max(out: &mut [i32], values: &[i32]) {
    let mut best = i32::MIN;
    for (out, &value) in out.iter_mut().zip(values) {
        best = best.max(value);
        *out = best;
    }
}

#[inline(never)]
pub fn drawdown(prices: &[f32]) -> f32 {
    let (mut highest, mut worst) = (prices[0], 0.0_f32);
    for &price in prices {
        highest = highest.max(price);
        worst = worst.max(highest - price);
    }
    worst
}
