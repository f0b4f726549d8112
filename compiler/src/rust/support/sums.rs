/// Adds up what `$term` makes of each whole register of `$a` and of `$b`, as 32-bit lanes that wrap around.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
macro_rules! registers {
    ($add:ident, $at:ident, $n:ident, $step:literal, $a:ident, $b:ident => $term:expr) => {{
        let mut sums = [core::mem::zeroed(); 2];
        while $at + 2 * $step <= $n {
            for sum in &mut sums {
                let ($a, $b) = (ptr::read_unaligned($a.add($at).cast()), ptr::read_unaligned($b.add($at).cast()));
                (*sum, $at) = ($add(*sum, $term), $at + $step);
            }
        }
        let lanes = $add(sums[0], sums[1]);
        (0..size_of_val(&lanes) / 4).fold(0, |sum: i32, lane| sum.wrapping_add(*(&raw const lanes).cast::<i32>().add(lane)))
    }};
}

/// The sum of the magnitudes of the differences of at most 1,024 pairs of bytes.
#[inline(always)]
unsafe fn distances_u8(variant: u32, a: *const u8, b: *const u8, n: usize) -> i32 {
    let (mut at, mut sum) = (0, 0);
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    {
        use core::arch::x86_64::*;
        #[cfg(chuchu_avx512)]
        if variant == 2 {
            sum += registers!(_mm512_add_epi32, at, n, 64, a, b => _mm512_sad_epu8(a, b));
        }
        if variant == 1 {
            sum += registers!(_mm256_add_epi32, at, n, 32, a, b => _mm256_sad_epu8(a, b));
        }
    }
    (at..n).fold(sum, |sum, lane| sum.wrapping_add((i32::from(*a.add(lane)) - i32::from(*b.add(lane))).abs()))
}

/// The sum of at most 1,024 products.
#[inline(always)]
unsafe fn dot_u8_i32(variant: u32, a: *const u8, b: *const i8, n: usize) -> i32 {
    let (mut at, mut sum) = (0, 0);
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    {
        use core::arch::x86_64::*;
        #[cfg(chuchu_avx512)]
        if variant == 2 {
            sum += registers!(_mm512_add_epi32, at, n, 64, a, b => _mm512_dpbusd_epi32(_mm512_setzero_si512(), a, b));
        }
        if variant == 1 {
            sum += registers!(_mm256_add_epi32, at, n, 16, a, b => _mm256_madd_epi16(_mm256_cvtepu8_epi16(a), _mm256_cvtepi8_epi16(b)));
        }
    }
    (at..n).fold(sum, |sum, lane| sum.wrapping_add(i32::from(*a.add(lane)) * i32::from(*b.add(lane))))
}

/// The low bits of a sum of products.
#[inline(always)]
unsafe fn dot_i16_i32(variant: u32, a: *const i16, b: *const i16, n: usize) -> i32 {
    let (mut at, mut sum) = (0, 0);
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    {
        use core::arch::x86_64::*;
        #[cfg(chuchu_avx512)]
        if variant == 2 {
            sum = registers!(_mm512_add_epi32, at, n, 32, a, b => _mm512_madd_epi16(a, b));
        }
        if variant == 1 {
            sum = registers!(_mm256_add_epi32, at, n, 16, a, b => _mm256_madd_epi16(a, b));
        }
    }
    (at..n).fold(sum, |sum, lane| sum.wrapping_add(i32::from(*a.add(lane)) * i32::from(*b.add(lane))))
}

/// The sum of at most 1,024 products.
#[inline(always)]
unsafe fn dot_i16_i64(variant: u32, a: *const i16, b: *const i16, n: usize) -> i64 {
    let (mut at, mut high) = (0, 0);
    // Two products less 1 fit 32 bits. Their high halves give the sum to within 2^26, and the low bits give the rest.
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    {
        use core::arch::x86_64::*;
        #[cfg(chuchu_avx512)]
        if variant == 2 {
            let one = _mm512_set1_epi32(1);
            high = registers!(_mm512_add_epi32, at, n, 32, a, b => _mm512_srai_epi32::<16>(_mm512_sub_epi32(_mm512_madd_epi16(a, b), one)));
        }
        if variant == 1 {
            let one = _mm256_set1_epi32(1);
            high = registers!(_mm256_add_epi32, at, n, 16, a, b => _mm256_srai_epi32::<16>(_mm256_sub_epi32(_mm256_madd_epi16(a, b), one)));
        }
    }
    let rough = i64::from(high) << 16;
    let sum = rough + i64::from(dot_i16_i32(variant, a, b, at).wrapping_sub(rough as i32));
    (at..n).fold(sum, |sum, lane| sum.wrapping_add(i64::from(*a.add(lane)) * i64::from(*b.add(lane))))
}
