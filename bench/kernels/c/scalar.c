// The twins of chuchu/scalar.chuchu.

#include "kernels.h"

#include <inttypes.h>
#include <stdio.h>

i64 fibonacci(i64 n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static bool is_safe(const i64 *columns, i64 row, i64 column) {
    for (i64 earlier = 0; earlier < row; earlier++) {
        i64 gap = columns[earlier] - column;
        if (gap == 0 || llabs(gap) == row - earlier) return false;
    }
    return true;
}

static i64 place(i64 *columns, i64 n, i64 row) {
    if (row == n) return 1;
    i64 solutions = 0;
    for (i64 column = 0; column < n; column++) {
        if (is_safe(columns, row, column)) {
            columns[row] = column;
            solutions += place(columns, n, row + 1);
        }
    }
    return solutions;
}

i64 queens(i64 n) {
    i64 *columns = calloc(n, sizeof *columns), solutions = place(columns, n, 0);
    free(columns);
    return solutions;
}

static void swap(i64 *a, i64 *b) {
    i64 kept = *a;
    *a = *b;
    *b = kept;
}

static void sort_part(i64 *values, size_t n) {
    if (n < 2) return;
    i64 pivot = values[n - 1];
    size_t smaller = 0;
    for (size_t i = 0; i < n - 1; i++) {
        if (values[i] < pivot) swap(&values[i], &values[smaller++]);
    }
    swap(&values[smaller], &values[n - 1]);
    sort_part(values, smaller);
    sort_part(values + smaller + 1, n - smaller - 1);
}

Allocated quicksort(const i64 *values, size_t n) {
    i64 *sorted = memcpy(malloc(n * sizeof *values), values, n * sizeof *values);
    sort_part(sorted, n);
    return (Allocated){sorted, n};
}

Allocated insertion_sort(const i32 *values, size_t n) {
    i32 *sorted = memcpy(malloc(n * sizeof *values), values, n * sizeof *values);
    for (size_t i = 1; i < n; i++) {
        i32 value = sorted[i];
        size_t j = i;
        for (; j > 0 && sorted[j - 1] > value; j--) sorted[j] = sorted[j - 1];
        sorted[j] = value;
    }
    return (Allocated){sorted, n};
}

void binary_search(i64 *restrict ranks, const i64 *sorted, const i64 *keys, size_t n, size_t key_count) {
    for (size_t i = 0; i < key_count; i++) {
        size_t low = 0, high = n;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (sorted[middle] < keys[i]) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        ranks[i] = low;
    }
}

i64 sieve(i64 limit) {
    bool *composite = calloc(limit, sizeof *composite);
    i64 primes = 0;
    for (i64 n = 2; n < limit; n++) {
        if (composite[n]) continue;
        primes++;
        for (i64 multiple = n * n; multiple < limit; multiple += n) composite[multiple] = true;
    }
    free(composite);
    return primes;
}

i64 collatz(const i64 *starts, size_t count) {
    i64 steps = 0;
    for (size_t i = 0; i < count; i++) {
        for (i64 n = starts[i]; n != 1; steps++) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    }
    return steps;
}

static i64 gcd(i64 a, i64 b) {
    return b == 0 ? a : gcd(b, a % b);
}

i64 count_coprime(const i64 *a, const i64 *b, size_t n) {
    i64 count = 0;
    for (size_t i = 0; i < n; i++) count += gcd(a[i], b[i]) == 1;
    return count;
}

u32 adler32(const u8 *data, size_t n) {
    u32 a = 1, b = 0;
    for (size_t i = 0; i < n; i++) {
        a = (a + data[i]) % 65521;
        b = (b + a) % 65521;
    }
    return b << 16 | a;
}

i64 commonest(const u8 *data, size_t n) {
    u32 counts[256] = {0};
    for (size_t i = 0; i < n; i++) counts[data[i]]++;
    i64 best = 0;
    for (i64 value = 1; value < 256; value++) {
        if (counts[value] > counts[best]) best = value;
    }
    return best;
}

i64 edit_distance(const u8 *a, const u8 *b, size_t a_length, size_t b_length) {
    i64 *row = malloc((b_length + 1) * sizeof *row);
    for (size_t j = 0; j <= b_length; j++) row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        i64 diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            i64 replaced = diagonal + (a[i] != b[j]);
            diagonal = row[j + 1];
            i64 edited = MIN(row[j], diagonal) + 1;
            row[j + 1] = MIN(replaced, edited);
        }
    }
    i64 distance = row[b_length];
    free(row);
    return distance;
}

Allocated to_csv(const i64 *values, i64 columns, size_t n) {
    char *csv = malloc(n * sizeof "-9223372036854775808,");
    size_t length = 0;
    for (size_t i = 0; i < n; i++) {
        length += sprintf(csv + length, "%" PRId64, values[i]);
        csv[length++] = (i + 1) % columns == 0 ? '\n' : ',';
    }
    return (Allocated){csv, length};
}
