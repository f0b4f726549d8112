// The twins of chuchu/lookups.chuchu.

#include "kernels.h"

static const u8 DIGITS[] = "0123456789abcdef";
static const u8 ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static const u8 SEXTETS[256] = {
    255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255,
    255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255,
    255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 62, 255, 255, 255, 63,
    52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 255, 255, 255, 255, 255, 255,
    255, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14,
    15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 255, 255, 255, 255, 255,
    255, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40,
    41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 255, 255, 255, 255, 255,
    255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255,
    255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255,
    255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255,
    255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255,
    255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255,
    255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255,
    255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255,
    255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255,
};

void hex_encode(u8 *restrict out, const u8 *data, size_t n) {
    for (size_t i = 0; i < n; i++) {
        out[2 * i] = DIGITS[data[i] >> 4];
        out[2 * i + 1] = DIGITS[data[i] & 15];
    }
}

static int nibble(u8 digit) {
    if (digit >= '0' && digit <= '9') return digit - '0';
    if (digit >= 'a' && digit <= 'f') return digit - 'a' + 10;
    if (digit >= 'A' && digit <= 'F') return digit - 'A' + 10;
    return -1;
}

bool hex_decode(u8 *restrict out, const u8 *text, size_t n) {
    for (size_t i = 0; i < n; i++) {
        int high = nibble(text[2 * i]), low = nibble(text[2 * i + 1]);
        if (high < 0 || low < 0) return false;
        out[i] = high * 16 + low;
    }
    return true;
}

void base64_encode(u8 *restrict out, const u8 *data, size_t n) {
    for (size_t i = 0; i < n / 3; i++) {
        u32 group = data[3 * i] << 16 | data[3 * i + 1] << 8 | data[3 * i + 2];
        out[4 * i] = ALPHABET[group >> 18];
        out[4 * i + 1] = ALPHABET[group >> 12 & 63];
        out[4 * i + 2] = ALPHABET[group >> 6 & 63];
        out[4 * i + 3] = ALPHABET[group & 63];
    }
}

bool base64_decode(u8 *restrict out, const u8 *text, size_t n) {
    for (size_t i = 0; i < n; i += 4) {
        u8 a = SEXTETS[text[i]], b = SEXTETS[text[i + 1]], c = SEXTETS[text[i + 2]], d = SEXTETS[text[i + 3]];
        if (a == 255 || b == 255 || c == 255 || d == 255) return false;
        *out++ = a << 2 | b >> 4;
        *out++ = b << 4 | c >> 2;
        *out++ = c << 6 | d;
    }
    return true;
}

void translate(u8 *restrict data, const u8 table[256], size_t n) {
    for (size_t i = 0; i < n; i++) data[i] = table[data[i]];
}

void apply_palette(u32 *restrict out, const u8 *indices, const u32 palette[256], size_t n) {
    for (size_t i = 0; i < n; i++) out[i] = palette[indices[i]];
}
