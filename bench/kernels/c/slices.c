// The twins of chuchu/slices.chuchu.

#include "kernels.h"

void transform_points(float (*restrict out)[4], const float (*points)[4], const float m[16], size_t n) {
    for (size_t i = 0; i < n; i++) {
        const float *p = points[i];
        for (int k = 0; k < 4; k++) out[i][k] = m[k] * p[0] + m[4 + k] * p[1] + m[8 + k] * p[2] + m[12 + k] * p[3];
    }
}

void hadamard(i32 (*restrict out)[16], const i32 (*blocks)[16], size_t n) {
    for (size_t i = 0; i < n; i++) {
        const i32 *block = blocks[i];
        for (int k = 0; k < 4; k++) {
            i32 a = block[k] + block[4 + k], b = block[k] - block[4 + k];
            i32 c = block[8 + k] + block[12 + k], d = block[8 + k] - block[12 + k];
            out[i][k] = a + c;
            out[i][4 + k] = b + d;
            out[i][8 + k] = a - c;
            out[i][12 + k] = b - d;
        }
    }
}
