//! The twins of chuchu/products.chuchu.

#[inline(never)]
pub fn dot_i16(a: &[i16], b: &[i16]) -> i64 {
    a.iter().zip(b).map(|(&a, &b)| i64::from(i32::from(a) * i32::from(b))).sum()
}

#[inline(never)]
pub fn dot_u8_i8(activations: &[u8], weights: &[i8]) -> i32 {
    activations.iter().zip(weights).map(|(&activation, &weight)| i32::from(activation) * i32::from(weight)).sum()
}

#[inline(never)]
pub fn q15_gain(out: &mut [i16], samples: &[i16], gain: i16) {
    for (out, &sample) in out.iter_mut().zip(samples) {
        *out = ((i32::from(sample) * i32::from(gain) + 0x4000) >> 15).clamp(-32768, 32767) as i16;
    }
}

#[inline(never)]
pub fn product_4x4(out: &mut [[f32; 16]], a: &[[f32; 16]], b: &[[f32; 16]]) {
    for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
        for i in 0..4 {
            for j in 0..4 {
                out[4 * i + j] = (0..4).fold(0.0, |acc, k| acc + a[4 * i + k] * b[4 * k + j]);
            }
        }
    }
}

#[inline(never)]
pub fn product_f32(n: i64, c: &mut [f32], a: &[f32], b: &[f32]) {
    let n = n as usize;
    for (c_row, a_row) in c.chunks_exact_mut(n).zip(a.chunks_exact(n)) {
        for (j, c) in c_row.iter_mut().enumerate() {
            *c = a_row.iter().zip(b.chunks_exact(n)).fold(0.0, |acc, (a, b_row)| acc + a * b_row[j]);
        }
    }
}
