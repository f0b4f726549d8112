// The twins of chuchu/recurrences.chuchu.

#include "kernels.h"

enum { RGB = 3, RGBA = 4 };

void png_sub(u8 *row, size_t n) {
    for (size_t i = RGBA; i < n; i++) row[i] += row[i - RGBA];
}

void png_average(u8 *restrict row, const u8 *above, size_t n) {
    for (size_t i = 0; i < RGB; i++) row[i] += above[i] / 2;
    for (size_t i = RGB; i < n; i++) row[i] += (row[i - RGB] + above[i]) / 2;
}

static u8 paeth(u8 left, u8 up, u8 corner) {
    int estimate = left + up - corner;
    int to_left = abs(estimate - left), to_up = abs(estimate - up), to_corner = abs(estimate - corner);
    if (to_left <= to_up && to_left <= to_corner) return left;
    return to_up <= to_corner ? up : corner;
}

void png_paeth(u8 *restrict row, const u8 *above, size_t n) {
    for (size_t i = 0; i < RGBA; i++) row[i] += above[i];
    for (size_t i = RGBA; i < n; i++) row[i] += paeth(row[i - RGBA], above[i], above[i - RGBA]);
}
