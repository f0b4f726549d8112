/// A bit for each of up to 64 lanes.
#[inline(always)]
unsafe fn bits(variant: u32, mask: *const bool, n: usize) -> u64 {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    if n == 64 {
        use core::arch::x86_64::*;
        #[cfg(chuchu_avx512)]
        if variant == 2 {
            return _mm512_test_epi8_mask(mask.cast::<__m512i>().read_unaligned(), _mm512_set1_epi8(1));
        }
        if variant > 0 {
            let low = _mm256_movemask_epi8(_mm256_slli_epi16::<7>(_mm256_loadu_si256(mask.cast())));
            let high = _mm256_movemask_epi8(_mm256_slli_epi16::<7>(_mm256_loadu_si256(mask.add(32).cast())));
            return low as u32 as u64 | (high as u64) << 32;
        }
        let part = |at| (_mm_movemask_epi8(_mm_slli_epi16::<7>(_mm_loadu_si128(mask.add(at).cast()))) as u64) << at;
        return part(0) | part(16) | part(32) | part(48);
    }
    // The product gathers the low bit of each byte in the top one.
    let eight = |at: usize| u64::from_le(mask.add(at).cast::<u64>().read_unaligned()).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let whole = (0..n / 8).fold(0, |bits, part| bits | eight(8 * part) << (8 * part));
    (n / 8 * 8..n).fold(whole, |bits, lane| bits | u64::from(*mask.add(lane)) << lane)
}

/// For each mask of 8 lanes, the numbers of those that are set.
static KEPT_LANES: [u64; 256] = {
    let (mut table, mut mask) = ([0; 256], 1usize);
    while mask < 256 {
        table[mask] = table[mask & (mask - 1)] << 8 | mask.trailing_zeros() as u64;
        mask += 1;
    }
    table
};

/// Writes the values whose bits are set, one after another. It may write anything in the rest of `n` elements.
#[inline(always)]
unsafe fn pack<T: Copy>(variant: u32, mut to: *mut T, mask: u64, values: *const T, n: usize) {
    let (mut at, mut left) = (0, mask);
    // A few wide values are quicker to pick one by one.
    if size_of::<T>() >= 4 && mask.count_ones() <= 4 {
        while left != 0 {
            *to = *values.add(left.trailing_zeros() as usize);
            (to, left) = (to.add(1), left & (left - 1));
        }
        return;
    }
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    {
        use core::arch::x86_64::*;
        #[cfg(chuchu_avx512)]
        while variant == 2 && at + 64 / size_of::<T>() <= n {
            let (all, marks) = (values.add(at).cast::<__m512i>().read_unaligned(), mask >> at & u64::MAX >> (64 - 64 / size_of::<T>()));
            to.cast::<__m512i>().write_unaligned(match size_of::<T>() {
                1 => _mm512_mask_compress_epi8(all, marks, all),
                2 => _mm512_mask_compress_epi16(all, marks as u32, all),
                4 => _mm512_mask_compress_epi32(all, marks as u16, all),
                _ => _mm512_mask_compress_epi64(all, marks as u8, all),
            });
            (to, at) = (to.add(marks.count_ones() as usize), at + 64 / size_of::<T>());
        }
        let lanes = (32 / size_of::<T>()).min(8);
        while variant > 0 && at + lanes <= n {
            let (marks, from) = ((mask >> at) as u8 & u8::MAX >> (8 - lanes), values.add(at));
            let picks = _mm_cvtsi64_si128(KEPT_LANES[usize::from(marks)] as i64);
            // The numbers of the two halves of each lane.
            let even = _mm_add_epi8(picks, picks);
            let halves = _mm_unpacklo_epi8(even, _mm_or_si128(even, _mm_set1_epi8(1)));
            match size_of::<T>() {
                1 => _mm_storel_epi64(to.cast(), _mm_shuffle_epi8(_mm_loadl_epi64(from.cast()), picks)),
                2 => _mm_storeu_si128(to.cast(), _mm_shuffle_epi8(_mm_loadu_si128(from.cast()), halves)),
                size => {
                    let picks = _mm256_cvtepu8_epi32(if size == 4 { picks } else { halves });
                    _mm256_storeu_si256(to.cast(), _mm256_permutevar8x32_epi32(_mm256_loadu_si256(from.cast()), picks));
                }
            }
            (to, at) = (to.add(marks.count_ones() as usize), at + lanes);
        }
    }
    for lane in at..n {
        *to = *values.add(lane);
        to = to.add((mask >> lane & 1) as usize);
    }
}
