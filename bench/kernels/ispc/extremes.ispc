// Twins of kernels in chuchu/extremes.chuchu.

#include "kernels.h"

export f32 peak(const f32 samples[], usize n) {
    float loudest = 0;
    foreach (i = 0 ... n) loudest = max(loudest, abs(samples[i]));
    return reduce_max(loudest);
}
