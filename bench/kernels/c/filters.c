// The twins of chuchu/filters.chuchu.

#include "kernels.h"

i64 keep_above(i32 *restrict out, const i32 *values, i32 limit, size_t n) {
    i64 kept = 0;
    for (size_t i = 0; i < n; i++) {
        if (values[i] > limit) out[kept++] = values[i];
    }
    return kept;
}

i64 strip_spaces(u8 *restrict out, const u8 *text, size_t n) {
    i64 kept = 0;
    for (size_t i = 0; i < n; i++) {
        if (text[i] != ' ' && text[i] != '\t' && text[i] != '\n') out[kept++] = text[i];
    }
    return kept;
}

// C has no array that grows, so these two allocate for the worst case.

Allocated positions_of(const u8 *text, u8 wanted, size_t n) {
    i64 *positions = malloc(n * sizeof *positions);
    size_t found = 0;
    for (size_t i = 0; i < n; i++) {
        if (text[i] == wanted) positions[found++] = i;
    }
    return (Allocated){positions, found};
}

Allocated drop_outliers(const float *readings, float limit, size_t n) {
    float *out = malloc(n * sizeof *out);
    size_t kept = 0;
    for (size_t i = 0; i < n; i++) {
        if (fabsf(readings[i]) <= limit) out[kept++] = readings[i];
    }
    return (Allocated){out, kept};
}
