// The twins of chuchu/searches.chuchu.

#include "kernels.h"

i64 find_byte(const u8 *text, u8 wanted, size_t n) {
    for (size_t i = 0; i < n; i++) {
        if (text[i] == wanted) return i;
    }
    return -1;
}

i64 count_byte(const u8 *text, u8 wanted, size_t n) {
    i64 found = 0;
    for (size_t i = 0; i < n; i++) found += text[i] == wanted;
    return found;
}

bool is_ascii(const u8 *text, size_t n) {
    for (size_t i = 0; i < n; i++) {
        if (text[i] > 127) return false;
    }
    return true;
}

bool is_utf8(const u8 *text, size_t n) {
    for (size_t i = 0; i < n;) {
        u8 first = text[i];
        if (first < 0x80) {
            i++;
            continue;
        }
        if (first < 0xC2 || first > 0xF4) return false;
        size_t size = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
        if (i + size > n) return false;
        u8 low = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
        u8 high = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
        if (text[i + 1] < low || text[i + 1] > high) return false;
        for (size_t k = 2; k < size; k++) {
            if ((text[i + k] & 0xC0) != 0x80) return false;
        }
        i += size;
    }
    return true;
}
