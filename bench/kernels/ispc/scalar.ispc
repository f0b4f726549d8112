// Twins of kernels in chuchu/scalar.chuchu.

#include "kernels.h"

export i64 collatz(const i64 starts[], usize count) {
    int64 steps = 0;
    foreach (i = 0 ... count) {
        for (int64 n = starts[i]; n != 1; steps++) n = (n & 1) == 0 ? n >> 1 : 3 * n + 1;
    }
    return reduce_add(steps);
}
