// Twins of kernels in chuchu/products.chuchu.

#include "kernels.h"

export i64 dot_i16(const i16 a[], const i16 b[], usize n) {
    int64 acc = 0;
    foreach (i = 0 ... n) acc += (int32)a[i] * (int32)b[i];
    return reduce_add(acc);
}

export i32 dot_u8_i8(const u8 activations[], const i8 weights[], usize n) {
    int32 acc = 0;
    foreach (i = 0 ... n) acc += (int32)activations[i] * (int32)weights[i];
    return reduce_add(acc);
}

export void q15_gain(i16 out[], const i16 samples[], i16 gain, usize n) {
    foreach (i = 0 ... n) out[i] = clamp(((int32)samples[i] * gain + 0x4000) >> 15, -32768, 32767);
}

export void product_f32(i64 side, f32 c[], const f32 a[], const f32 b[]) {
    i32 n = side;
    for (i32 i = 0; i < n; i++) {
        foreach (j = 0 ... n) {
            float acc = 0;
            for (i32 k = 0; k < n; k++) acc += a[i * n + k] * b[k * n + j];
            c[i * n + j] = acc;
        }
    }
}
