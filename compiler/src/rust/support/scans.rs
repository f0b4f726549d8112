/// Combines two registers lane by lane.
#[inline(always)]
unsafe fn each_lane<R, T: Copy>(mut a: R, b: R, op: impl Fn(T, T) -> T) -> R {
    for lane in 0..size_of::<R>() / size_of::<T>() {
        let to = (&raw mut a).cast::<T>().add(lane);
        *to = op(*to, *(&raw const b).cast::<T>().add(lane));
    }
    a
}

/// Writes each of `n` values combined with all before it. `op` must not depend on the order.
#[inline(always)]
unsafe fn scan<T: Copy>(variant: u32, identity: T, from: *const T, to: *mut T, n: usize, op: impl Fn(T, T) -> T + Copy) {
    let (mut at, size, identities) = (0, size_of::<T>(), [identity; 32]);
    // The places of the bytes of the last lane in 128 bits.
    let last = const {
        let (mut last, mut byte) = ([0u8; 32], 0);
        while byte < 32 {
            last[byte] = (16 - size_of::<T>() + byte % size_of::<T>()) as u8;
            byte += 1;
        }
        last
    };
    macro_rules! within_128_bits {
        ($all:ident, $earlier:ident $operands:tt, $($back:literal $count:literal),*) => {
            $(if size <= $back { $all = each_lane($all, $earlier::<$count> $operands, op) })*
        };
    }
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    if variant > 0 {
        use core::arch::x86_64::*;
        let (none, last) = (_mm256_loadu_si256(identities.as_ptr().cast()), _mm256_loadu_si256(last.as_ptr().cast()));
        let mut before = none;
        while at + 32 / size <= n {
            let mut all = _mm256_loadu_si256(from.add(at).cast());
            within_128_bits!(all, _mm256_alignr_epi8(all, none), 1 15, 2 14, 4 12, 8 8);
            all = each_lane(all, _mm256_permute2x128_si256::<0x02>(_mm256_shuffle_epi8(all, last), none), op);
            _mm256_storeu_si256(to.add(at).cast(), each_lane(all, before, op));
            before = each_lane(before, _mm256_permute2x128_si256::<0x11>(_mm256_shuffle_epi8(all, last), none), op);
            at += 32 / size;
        }
    }
    #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
    {
        use core::arch::aarch64::*;
        let (none, last) = (vld1q_u8(identities.as_ptr().cast()), vld1q_u8(last.as_ptr()));
        let mut before = none;
        while at + 16 / size <= n {
            let mut all = vld1q_u8(from.add(at).cast());
            within_128_bits!(all, vextq_u8(none, all), 1 15, 2 14, 4 12, 8 8);
            vst1q_u8(to.add(at).cast(), each_lane(all, before, op));
            (before, at) = (each_lane(before, vqtbl1q_u8(all, last), op), at + 16 / size);
        }
    }
    let mut before = if at == 0 { identity } else { *to.add(at - 1) };
    for lane in at..n {
        before = op(before, *from.add(lane));
        *to.add(lane) = before;
    }
}
