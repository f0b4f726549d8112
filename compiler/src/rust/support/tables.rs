/// The first 256 bytes of an array, with zeros for any that it lacks.
#[inline(always)]
unsafe fn table<T>(array: Array<T>) -> [u8; 256] {
    let mut table = [0; 256];
    Array::lasting(table.as_mut_ptr().cast::<T>(), array.length.min(256)).fill_from(array);
    table
}

/// Looks `n` bytes up among the first `entries` of a table. An index beyond those gives any entry, or zero.
#[inline(always)]
unsafe fn look_up(variant: u32, table: &[u8; 256], entries: usize, indices: *const u8, out: *mut u8, n: usize) {
    let mut at = 0;
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    {
        use core::arch::x86_64::*;
        #[cfg(chuchu_avx512)]
        while variant == 2 && at < n {
            let active = u64::MAX >> 64usize.saturating_sub(n - at);
            let index = _mm512_maskz_loadu_epi8(active, indices.add(at).cast());
            let parts = table.as_ptr().cast::<__m512i>();
            let mut found = _mm512_permutex2var_epi8(parts.read_unaligned(), index, parts.add(1).read_unaligned());
            if entries > 128 {
                let upper = _mm512_permutex2var_epi8(parts.add(2).read_unaligned(), index, parts.add(3).read_unaligned());
                found = _mm512_mask_blend_epi8(_mm512_movepi8_mask(index), found, upper);
            }
            _mm512_mask_storeu_epi8(out.add(at).cast(), active, found);
            at += 64;
        }
        while variant > 0 && at + 32 <= n {
            let (mut index, mut found) = (_mm256_loadu_si256(indices.add(at).cast()), _mm256_setzero_si256());
            for part in 0..entries.div_ceil(16) {
                let part = _mm256_broadcastsi128_si256(_mm_loadu_si128(table.as_ptr().add(16 * part).cast()));
                // An index of 16 or more gets its top bit, and so picks zero.
                found = _mm256_or_si256(found, _mm256_shuffle_epi8(part, _mm256_adds_epu8(index, _mm256_set1_epi8(0x70))));
                index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
            }
            _mm256_storeu_si256(out.add(at).cast(), found);
            at += 32;
        }
    }
    #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
    while at + 16 <= n {
        use core::arch::aarch64::*;
        let (mut index, mut found) = (vld1q_u8(indices.add(at)), vdupq_n_u8(0));
        for part in 0..entries.div_ceil(64) {
            found = vqtbx4q_u8(found, vld1q_u8_x4(table.as_ptr().add(64 * part)), index);
            index = vsubq_u8(index, vdupq_n_u8(64));
        }
        vst1q_u8(out.add(at), found);
        at += 16;
    }
    for lane in at..n {
        *out.add(lane) = table[usize::from(*indices.add(lane))];
    }
}
