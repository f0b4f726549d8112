// Twins of kernels in chuchu/integer.chuchu.

#include "kernels.h"

export i64 total(const i64 a[], usize n) {
    int64 acc = 0;
    foreach (i = 0 ... n) acc += a[i];
    return reduce_add(acc);
}

export i64 dot(const i64 a[], const i64 b[], usize n) {
    int64 acc = 0;
    foreach (i = 0 ... n) acc += a[i] * b[i];
    return reduce_add(acc);
}

export void add_scaled(i64 out[], const i64 x[], const i64 y[], i64 factor, usize n) {
    foreach (i = 0 ... n) out[i] = factor * x[i] + y[i];
}

export void fir(i16 out[], const i16 samples[], const i16 taps[], usize n, usize tap_count) {
    foreach (i = 0 ... n) {
        int32 acc = 0;
        for (i32 k = 0; k < (i32)tap_count; k++) acc += (int32)samples[i + k] * taps[k];
        out[i] = clamp(acc >> 15, -32768, 32767);
    }
}

export void brighten(u8 pixels[], i16 amount, usize n) {
    foreach (i = 0 ... n) pixels[i] = clamp((int16)((int16)pixels[i] + amount), (i16)0, (i16)255);
}

export void blend(u8 out[], const u8 front[], const u8 back[], const u8 alpha[], usize n) {
    foreach (i = 0 ... n) {
        unsigned int32 a = alpha[i];
        out[i] = (front[i] * a + back[i] * (255 - a) + 127) / 255;
    }
}

export void convolve(i64 width, i64 height, u8 out[], const u8 image[], const i32 weights[]) {
    i32 w = width;
    for (i32 y = 1; y < height - 1; y++) {
        foreach (x = 1 ... w - 1) {
            int32 acc = 0;
            for (i32 dy = 0; dy < 3; dy++) {
                for (i32 dx = 0; dx < 3; dx++) acc += weights[dy * 3 + dx] * image[(y + dy - 1) * w + dx - 1 + x];
            }
            out[y * w + x] = clamp(acc >> 4, 0, 255);
        }
    }
}

export i64 difference(const u8 a[], const u8 b[], usize n) {
    int64 distance = 0;
    foreach (i = 0 ... n) distance += abs((int32)a[i] - (int32)b[i]);
    return reduce_add(distance);
}

export void matrix_vector(i64 out[], const i64 matrix[], const i64 vector[], usize rows, usize columns) {
    for (i32 row = 0; row < (i32)rows; row++) {
        int64 acc = 0;
        foreach (column = 0 ... columns) acc += matrix[row * (i32)columns + column] * vector[column];
        out[row] = reduce_add(acc);
    }
}

export i64 total_above(const i64 amounts[], i64 limit, usize n) {
    int64 acc = 0;
    foreach (i = 0 ... n) {
        int64 amount = amounts[i];
        if (amount > limit) acc += amount;
    }
    return reduce_add(acc);
}

export i64 count_between(const i32 readings[], i32 low, i32 high, usize n) {
    int32 count = 0;
    foreach (i = 0 ... n) {
        int32 reading = readings[i];
        if (and(reading >= low, reading <= high)) count++;
    }
    return reduce_add(count);
}

export void smooth(i32 out[], const i32 values[], usize n) {
    foreach (i = 1 ... n - 1) out[i] = (values[i - 1] + 2 * values[i] + values[i + 1]) / 4;
}
