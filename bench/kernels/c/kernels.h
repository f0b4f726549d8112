// What the C twins share.
//
// A twin's signature follows from its Rust twin's, and no compiler checks that it does:
//
// - It takes the same arguments in the same order, with a pointer for each array.
// - Then it takes a `size_t` for each array in the brackets of its entry in src/suite.rs.
// - It returns the same type, or an `Allocated` for a `Vec` or a `String`.
//
// The ISPC twins follow the same rules.

#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

// Elements from `malloc`, which the caller frees.
typedef struct {
    void *elements;
    size_t length;
} Allocated;

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(x, low, high) MIN(MAX(x, low), high)
