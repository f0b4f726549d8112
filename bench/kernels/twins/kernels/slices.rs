//! The twins of chuchu/slices.chuchu.

#[inline(never)]
pub fn transform_points(out: &mut [[f32; 4]], points: &[[f32; 4]], m: &[f32; 16]) {
    for (out, p) in out.iter_mut().zip(points) {
        *out = std::array::from_fn(|k| m[k] * p[0] + m[4 + k] * p[1] + m[8 + k] * p[2] + m[12 + k] * p[3]);
    }
}

#[inline(never)]
pub fn hadamard(out: &mut [[i32; 16]], blocks: &[[i32; 16]]) {
    for (out, block) in out.iter_mut().zip(blocks) {
        for k in 0..4 {
            let (a, b) = (block[k] + block[4 + k], block[k] - block[4 + k]);
            let (c, d) = (block[8 + k] + block[12 + k], block[8 + k] - block[12 + k]);
            (out[k], out[4 + k], out[8 + k], out[12 + k]) = (a + c, b + d, a - c, b - d);
        }
    }
}
