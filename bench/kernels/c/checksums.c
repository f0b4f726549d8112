// The twins of chuchu/checksums.chuchu.

#include "kernels.h"

u16 fletcher16(const u8 *data, size_t n) {
    u16 low = 0, high = 0;
    for (size_t i = 0; i < n; i++) {
        low = (low + data[i]) % 255;
        high = (high + low) % 255;
    }
    return high << 8 | low;
}

u32 fletcher32(const u16 *words, size_t n) {
    u32 low = 0, high = 0;
    for (size_t start = 0; start < n; start += 359) {
        for (size_t i = start; i < MIN(start + 359, n); i++) {
            low += words[i];
            high += low;
        }
        low %= 65535;
        high %= 65535;
    }
    return high << 16 | low;
}
