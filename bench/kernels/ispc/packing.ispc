// Twins of kernels in chuchu/packing.chuchu.

#include "kernels.h"

// Each gang's comparisons are `programCount` bits of the mask, which is little-endian.
export void mask_below(uniform unsigned int64 mask[], const i32 column[], i32 limit, usize words, usize n) {
    for (i32 word = 0; word < (i32)words; word++) {
        uniform unsigned int64 bits = 0;
        foreach (bit = 0 ... min(64, (i32)n - 64 * word)) {
            bits |= (uniform unsigned int64)packmask(column[64 * word + bit] < limit) << extract(bit, 0);
        }
        mask[word] = bits;
    }
}
