// The twins of chuchu/packing.chuchu.

#include "kernels.h"

void to_bitmap(u8 *restrict out, const u8 *pixels, u8 threshold, size_t n) {
    for (size_t i = 0; i < n; i++) {
        u8 bits = 0;
        for (int k = 0; k < 8; k++) bits = bits << 1 | (pixels[8 * i + k] > threshold);
        out[i] = bits;
    }
}

void mask_below(u64 *restrict mask, const i32 *column, i32 limit, size_t words, size_t n) {
    memset(mask, 0, words * sizeof *mask);
    for (size_t row = 0; row < n; row++) {
        if (column[row] < limit) mask[row / 64] |= (u64)1 << (row % 64);
    }
}

void transpose(i64 rows, i64 columns, float *restrict out, const float *matrix) {
    for (i64 row = 0; row < rows; row++) {
        for (i64 column = 0; column < columns; column++) out[column * rows + row] = matrix[row * columns + column];
    }
}

void transpose_8x8(i16 (*restrict out)[64], const i16 (*blocks)[64], size_t n) {
    for (size_t block = 0; block < n; block++) {
        for (int y = 0; y < 8; y++) {
            for (int x = 0; x < 8; x++) out[block][8 * y + x] = blocks[block][8 * x + y];
        }
    }
}
