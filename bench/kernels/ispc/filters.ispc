// Twins of kernels in chuchu/filters.chuchu.

#include "kernels.h"

export i64 keep_above(i32 out[], const i32 values[], i32 limit, usize n) {
    i32 kept = 0;
    foreach (i = 0 ... n) {
        int32 value = values[i];
        if (value > limit) kept += packed_store_active(&out[kept], value);
    }
    return kept;
}
