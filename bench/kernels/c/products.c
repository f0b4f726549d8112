// The twins of chuchu/products.chuchu.

#include "kernels.h"

i64 dot_i16(const i16 *a, const i16 *b, size_t n) {
    i64 acc = 0;
    for (size_t i = 0; i < n; i++) acc += a[i] * b[i];
    return acc;
}

i32 dot_u8_i8(const u8 *activations, const i8 *weights, size_t n) {
    i32 acc = 0;
    for (size_t i = 0; i < n; i++) acc += activations[i] * weights[i];
    return acc;
}

void q15_gain(i16 *restrict out, const i16 *samples, i16 gain, size_t n) {
    for (size_t i = 0; i < n; i++) out[i] = CLAMP((samples[i] * gain + 0x4000) >> 15, INT16_MIN, INT16_MAX);
}

void product_4x4(float (*restrict out)[16], const float (*a)[16], const float (*b)[16], size_t n) {
    for (size_t m = 0; m < n; m++) {
        for (int i = 0; i < 4; i++) {
            for (int j = 0; j < 4; j++) {
                float acc = 0;
                for (int k = 0; k < 4; k++) acc += a[m][4 * i + k] * b[m][4 * k + j];
                out[m][4 * i + j] = acc;
            }
        }
    }
}

void product_f32(i64 n, float *restrict c, const float *a, const float *b) {
    for (i64 i = 0; i < n; i++) {
        for (i64 j = 0; j < n; j++) {
            float acc = 0;
            for (i64 k = 0; k < n; k++) acc += a[i * n + k] * b[k * n + j];
            c[i * n + j] = acc;
        }
    }
}
