// Twins of kernels in chuchu/maths.chuchu.

#include "kernels.h"

export void softmax(f32 out[], const f32 scores[], usize n) {
    float greatest_in_lane = scores[0], total_in_lane = 0;
    foreach (i = 0 ... n) greatest_in_lane = max(greatest_in_lane, scores[i]);
    f32 greatest = reduce_max(greatest_in_lane);
    foreach (i = 0 ... n) {
        float weight = exp(scores[i] - greatest);
        out[i] = weight;
        total_in_lane += weight;
    }
    f32 total = reduce_add(total_in_lane);
    foreach (i = 0 ... n) out[i] /= total;
}

export void sigmoid(f32 out[], const f32 values[], usize n) {
    foreach (i = 0 ... n) out[i] = 1 / (1 + exp(-values[i]));
}

// ISPC has no `log10`.
export void decibels(f32 out[], const f32 samples[], usize n) {
    foreach (i = 0 ... n) out[i] = 20 * 0.43429448f * log(max(abs(samples[i]), 1e-6f));
}

export void tone(f32 out[], i64 start, f32 pitch, f32 volume, usize n) {
    foreach (i = 0 ... n) out[i] = volume * sin(pitch * ((i32)start + i));
}

export void gamma_correct(f32 out[], const f32 levels[], f32 gamma, usize n) {
    foreach (i = 0 ... n) out[i] = pow(levels[i], 1 / gamma);
}
