// Twins of kernels in chuchu/divergent.chuchu.

#include "kernels.h"

static inline int32 escape_time(float re, float im, i32 limit) {
    float x = 0, y = 0;
    int32 count = 0;
    for (; and(count < limit, x * x + y * y <= 4); count++) {
        float next = x * x - y * y + re;
        y = 2 * x * y + im;
        x = next;
    }
    return count;
}

export void mandelbrot(i64 width, i64 height, i32 out[], i32 limit) {
    i32 w = width, h = height;
    for (i32 row = 0; row < h; row++) {
        f32 im = 2.0f * row / h - 1;
        foreach (column = 0 ... w) out[row * w + column] = escape_time(3.0f * column / w - 2, im, limit);
    }
}

export void cube_roots(f32 out[], const f32 values[], usize n) {
    foreach (i = 0 ... n) {
        float value = values[i], root = 1;
        while (abs(root * root * root - value) > 1e-4f * value) root = (2 * root + value / (root * root)) / 3;
        out[i] = root;
    }
}

export void digit_sums(u32 out[], const u32 numbers[], usize n) {
    foreach (i = 0 ... n) {
        unsigned int32 total = 0;
        for (unsigned int32 rest = numbers[i]; rest > 0; rest /= 10) total += rest % 10;
        out[i] = total;
    }
}

export void bucket(i32 out[], const i32 values[], const i32 edges[], usize n, usize edge_count) {
    foreach (i = 0 ... n) {
        int32 value = values[i], place = edge_count;
        for (i32 k = 0; k < (i32)edge_count; k++) {
            if (value < edges[k]) {
                place = k;
                break;
            }
        }
        out[i] = place;
    }
}
