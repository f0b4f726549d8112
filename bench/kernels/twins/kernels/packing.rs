//! The twins of chuchu/packing.chuchu.

#[inline(never)]
pub fn to_bitmap(out: &mut [u8], pixels: &[u8], threshold: u8) {
    for (out, eight) in out.iter_mut().zip(pixels.chunks_exact(8)) {
        *out = eight.iter().fold(0, |bits, &pixel| bits << 1 | u8::from(pixel > threshold));
    }
}

#[inline(never)]
pub fn mask_below(mask: &mut [u64], column: &[i32], limit: i32) {
    mask.fill(0);
    for (row, &value) in column.iter().enumerate() {
        if value < limit {
            mask[row / 64] |= 1 << (row % 64);
        }
    }
}

#[inline(never)]
pub fn transpose(rows: i64, columns: i64, out: &mut [f32], matrix: &[f32]) {
    for (row, values) in matrix.chunks_exact(columns as usize).enumerate() {
        for (column, &value) in values.iter().enumerate() {
            out[column * rows as usize + row] = value;
        }
    }
}

#[inline(never)]
pub fn transpose_8x8(out: &mut [[i16; 64]], blocks: &[[i16; 64]]) {
    for (out, block) in out.iter_mut().zip(blocks) {
        for y in 0..8 {
            for x in 0..8 {
                out[8 * y + x] = block[8 * x + y];
            }
        }
    }
}
