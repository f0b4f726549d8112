// What the ISPC twins share. Their signatures follow the rules in c/kernels.h.
//
// A kernel has a twin here if it suits ISPC: its iterations are independent, or reduce or pack, and it needs no gather
// or scatter of anything narrower than 32 bits.

#pragma once

typedef uniform int8 i8;
typedef uniform int16 i16;
typedef uniform int32 i32;
typedef uniform int64 i64;
typedef uniform unsigned int8 u8;
typedef uniform unsigned int32 u32;
typedef uniform float f32;
typedef uniform double f64;
typedef uniform size_t usize;
