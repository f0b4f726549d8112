// Twins of kernels in chuchu/float.chuchu.

#include "kernels.h"

export void crossfade(f32 out[], const f32 from[], const f32 to[], f32 position, usize n) {
    foreach (i = 0 ... n) out[i] = from[i] * (1 - position) + to[i] * position;
}

export void overdrive(f32 out[], const f32 samples[], f32 gain, usize n) {
    foreach (i = 0 ... n) {
        float x = samples[i] * gain;
        out[i] = x / (1 + abs(x));
    }
}

export void distances(f64 out[], const f64 x[], const f64 y[], usize n) {
    foreach (i = 0 ... n) out[i] = sqrt(x[i] * x[i] + y[i] * y[i]);
}

export void diffuse(i64 width, i64 height, f64 next[], const f64 plate[], f64 rate) {
    i32 w = width;
    for (i32 y = 1; y < height - 1; y++) {
        foreach (at = y * w + 1 ... y * w + w - 1) {
            double around = plate[at - 1] + plate[at + 1] + plate[at - w] + plate[at + w];
            next[at] = plate[at] + rate * (around - 4 * plate[at]);
        }
    }
}
