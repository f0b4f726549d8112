// The twins of chuchu/divergent.chuchu.

#include "kernels.h"

static i32 escape_time(float re, float im, i32 limit) {
    float x = 0, y = 0;
    i32 count = 0;
    for (; count < limit && x * x + y * y <= 4; count++) {
        float next = x * x - y * y + re;
        y = 2 * x * y + im;
        x = next;
    }
    return count;
}

void mandelbrot(i64 width, i64 height, i32 *out, i32 limit) {
    for (i64 row = 0; row < height; row++) {
        float im = 2.0f * row / height - 1;
        for (i64 column = 0; column < width; column++) {
            out[row * width + column] = escape_time(3.0f * column / width - 2, im, limit);
        }
    }
}

void cube_roots(float *restrict out, const float *values, size_t n) {
    for (size_t i = 0; i < n; i++) {
        float value = values[i], root = 1;
        while (fabsf(root * root * root - value) > 1e-4f * value) root = (2 * root + value / (root * root)) / 3;
        out[i] = root;
    }
}

void digit_sums(u32 *restrict out, const u32 *numbers, size_t n) {
    for (size_t i = 0; i < n; i++) {
        u32 total = 0;
        for (u32 rest = numbers[i]; rest > 0; rest /= 10) total += rest % 10;
        out[i] = total;
    }
}

void bucket(i32 *restrict out, const i32 *values, const i32 *edges, size_t n, size_t edge_count) {
    for (size_t i = 0; i < n; i++) {
        size_t place = 0;
        while (place < edge_count && values[i] >= edges[place]) place++;
        out[i] = place;
    }
}
