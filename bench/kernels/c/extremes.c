// The twins of chuchu/extremes.chuchu.

#include "kernels.h"

typedef struct {
    double least, greatest;
} Range;

float peak(const float *samples, size_t n) {
    float loudest = 0;
    for (size_t i = 0; i < n; i++) loudest = fmaxf(loudest, fabsf(samples[i]));
    return loudest;
}

Range float_range(const double *values, size_t n) {
    Range range = {values[0], values[0]};
    for (size_t i = 0; i < n; i++) {
        range.least = fmin(range.least, values[i]);
        range.greatest = fmax(range.greatest, values[i]);
    }
    return range;
}

void running_max(i32 *restrict out, const i32 *values, size_t n) {
    i32 best = INT32_MIN;
    for (size_t i = 0; i < n; i++) {
        best = MAX(best, values[i]);
        out[i] = best;
    }
}

float drawdown(const float *prices, size_t n) {
    float highest = prices[0], worst = 0;
    for (size_t i = 0; i < n; i++) {
        highest = fmaxf(highest, prices[i]);
        worst = fmaxf(worst, highest - prices[i]);
    }
    return worst;
}
