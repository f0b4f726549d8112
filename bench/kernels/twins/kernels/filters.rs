//! The twins of chuchu/filters.chuchu.

#[inline(never)]
pub fn keep_above(out: &mut [i32], values: &[i32], limit: i32) -> i64 {
    let mut kept = 0;
    for &value in values {
        if value > limit {
            out[kept] = value;
            kept += 1;
        }
    }
    kept as i64
}

#[inline(never)]
pub fn strip_spaces(out: &mut [u8], text: &[u8]) -> i64 {
    let mut kept = 0;
    for &letter in text {
        if !matches!(letter, b' ' | b'\t' | b'\n') {
            out[kept] = letter;
            kept += 1;
        }
    }
    kept as i64
}

#[inline(never)]
pub fn positions_of(text: &[u8], wanted: u8) -> Vec<i64> {
    text.iter().enumerate().filter(|&(_, &letter)| letter == wanted).map(|(i, _)| i as i64).collect()
}

#[inline(never)]
pub fn drop_outliers(readings: &[f32], limit: f32) -> Vec<f32> {
    readings.iter().copied().filter(|reading| reading.abs() <= limit).collect()
}
