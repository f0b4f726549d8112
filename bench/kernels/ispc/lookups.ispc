// Twins of kernels in chuchu/lookups.chuchu.

#include "kernels.h"

export void apply_palette(u32 out[], const u8 indices[], const u32 palette[], usize n) {
    foreach (i = 0 ... n) out[i] = palette[(int32)indices[i]];
}
