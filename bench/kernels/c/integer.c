// The twins of chuchu/integer.chuchu.

#include "kernels.h"

typedef struct {
    i64 total, squares, least, greatest;
} Summary;

typedef struct {
    i64 price, quantity;
    bool shipped;
} Order;

Allocated add(const i64 *a, const i64 *b, size_t n) {
    i64 *out = malloc(n * sizeof *out);
    for (size_t i = 0; i < n; i++) out[i] = a[i] + b[i];
    return (Allocated){out, n};
}

i64 total(const i64 *a, size_t n) {
    i64 acc = 0;
    for (size_t i = 0; i < n; i++) acc += a[i];
    return acc;
}

i64 dot(const i64 *a, const i64 *b, size_t n) {
    i64 acc = 0;
    for (size_t i = 0; i < n; i++) acc += a[i] * b[i];
    return acc;
}

void add_scaled(i64 *restrict out, const i64 *x, const i64 *y, i64 factor, size_t n) {
    for (size_t i = 0; i < n; i++) out[i] = factor * x[i] + y[i];
}

void fir(i16 *restrict out, const i16 *samples, const i16 *taps, size_t n, size_t tap_count) {
    for (size_t i = 0; i < n; i++) {
        i32 acc = 0;
        for (size_t k = 0; k < tap_count; k++) acc += samples[i + k] * taps[k];
        out[i] = CLAMP(acc >> 15, INT16_MIN, INT16_MAX);
    }
}

void mix(i16 *restrict out, const i16 *voice, const i16 *music, i64 voice_gain, i64 music_gain, size_t n) {
    for (size_t i = 0; i < n; i++) {
        i64 sample = (voice[i] * voice_gain + music[i] * music_gain) / 256;
        out[i] = CLAMP(sample, INT16_MIN, INT16_MAX);
    }
}

void brighten(u8 *pixels, i16 amount, size_t n) {
    for (size_t i = 0; i < n; i++) {
        i16 level = pixels[i] + amount;
        pixels[i] = CLAMP(level, 0, 255);
    }
}

void blend(u8 *restrict out, const u8 *front, const u8 *back, const u8 *alpha, size_t n) {
    for (size_t i = 0; i < n; i++) {
        u32 a = alpha[i];
        out[i] = (front[i] * a + back[i] * (255 - a) + 127) / 255;
    }
}

void grey(u8 *restrict out, const u8 *rgb, size_t n) {
    for (size_t i = 0; i < n; i++) out[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

void convolve(i64 width, i64 height, u8 *restrict out, const u8 *image, const i32 weights[9]) {
    for (i64 y = 1; y < height - 1; y++) {
        for (i64 x = 1; x < width - 1; x++) {
            i32 acc = 0;
            for (int dy = 0; dy < 3; dy++) {
                for (int dx = 0; dx < 3; dx++) acc += weights[dy * 3 + dx] * image[(y + dy - 1) * width + x + dx - 1];
            }
            out[y * width + x] = CLAMP(acc >> 4, 0, 255);
        }
    }
}

i64 difference(const u8 *a, const u8 *b, size_t n) {
    i64 distance = 0;
    for (size_t i = 0; i < n; i++) distance += abs(a[i] - b[i]);
    return distance;
}

Allocated matrix_product(i64 n, const i32 *a, const i32 *b) {
    i32 *c = calloc(n * n, sizeof *c);
    for (i64 i = 0; i < n; i++) {
        for (i64 k = 0; k < n; k++) {
            for (i64 j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
        }
    }
    return (Allocated){c, n * n};
}

void matrix_vector(i64 *restrict out, const i64 *matrix, const i64 *vector, size_t rows, size_t columns) {
    for (size_t row = 0; row < rows; row++) {
        i64 acc = 0;
        for (size_t column = 0; column < columns; column++) acc += matrix[row * columns + column] * vector[column];
        out[row] = acc;
    }
}

Summary summarise(const i64 *values, size_t n) {
    Summary summary = {0, 0, INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < n; i++) {
        summary.total += values[i];
        summary.squares += values[i] * values[i];
        summary.least = MIN(summary.least, values[i]);
        summary.greatest = MAX(summary.greatest, values[i]);
    }
    return summary;
}

u16 ip_checksum(const u8 *packet, size_t n) {
    u32 acc = 0;
    for (size_t i = 0; i < n; i += 2) acc += packet[i] * 256 + packet[i + 1];
    while (acc > 0xFFFF) acc = (acc & 0xFFFF) + (acc >> 16);
    return ~acc;
}

i64 weighted_checksum(const u8 *data, size_t n) {
    i64 acc = 0;
    for (size_t i = 0; i < n; i++) acc += (i + 1) * data[i];
    return acc % 65521;
}

i64 total_above(const i64 *amounts, i64 limit, size_t n) {
    i64 acc = 0;
    for (size_t i = 0; i < n; i++) {
        if (amounts[i] > limit) acc += amounts[i];
    }
    return acc;
}

i64 count_between(const i32 *readings, i32 low, i32 high, size_t n) {
    i64 count = 0;
    for (size_t i = 0; i < n; i++) count += readings[i] >= low && readings[i] <= high;
    return count;
}

i64 revenue(const Order *orders, size_t n) {
    i64 acc = 0;
    for (size_t i = 0; i < n; i++) {
        if (orders[i].shipped) acc += orders[i].price * orders[i].quantity;
    }
    return acc;
}

void smooth(i32 *restrict out, const i32 *values, size_t n) {
    for (size_t i = 1; i + 1 < n; i++) out[i] = (values[i - 1] + 2 * values[i] + values[i + 1]) / 4;
}
