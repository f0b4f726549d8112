// The twins of chuchu/maths.chuchu.

#include "kernels.h"

void softmax(float *restrict out, const float *scores, size_t n) {
    float greatest = scores[0], total = 0;
    for (size_t i = 1; i < n; i++) greatest = MAX(greatest, scores[i]);
    for (size_t i = 0; i < n; i++) {
        out[i] = expf(scores[i] - greatest);
        total += out[i];
    }
    for (size_t i = 0; i < n; i++) out[i] /= total;
}

void sigmoid(float *restrict out, const float *values, size_t n) {
    for (size_t i = 0; i < n; i++) out[i] = 1 / (1 + expf(-values[i]));
}

void decibels(float *restrict out, const float *samples, size_t n) {
    for (size_t i = 0; i < n; i++) out[i] = 20 * log10f(fmaxf(fabsf(samples[i]), 1e-6f));
}

void tone(float *out, i64 start, float pitch, float volume, size_t n) {
    for (size_t i = 0; i < n; i++) out[i] = volume * sinf(pitch * (start + (i64)i));
}

void gamma_correct(float *restrict out, const float *levels, float gamma, size_t n) {
    for (size_t i = 0; i < n; i++) out[i] = powf(levels[i], 1 / gamma);
}

void log_returns(double *restrict out, const double *prices, size_t n) {
    for (size_t i = 1; i < n; i++) out[i - 1] = log(prices[i] / prices[i - 1]);
}
