/// Whether rustc makes vector code of a loop over lanes. Anywhere else, only the plain loops run.
const HAS_VECTORS: bool = cfg!(any(
    all(target_arch = "x86_64", target_feature = "sse2"),
    all(target_arch = "aarch64", target_feature = "neon"),
    all(target_arch = "wasm32", target_feature = "simd128"),
));

/// Runs a block, compiled for the best variant that the context allows.
#[inline(always)]
unsafe fn on_vectors<R>(cx: Cx, block: impl FnOnce(u32) -> R) -> R {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,fma,lzcnt,popcnt")]
        unsafe fn avx2<R>(block: impl FnOnce(u32) -> R) -> R {
            block(1)
        }
        #[cfg(chuchu_avx512)]
        #[target_feature(enable = "avx2,bmi1,bmi2,fma,lzcnt,popcnt,avx512f,avx512bw,avx512cd,avx512dq,avx512vl")]
        #[target_feature(enable = "avx512vbmi,avx512vbmi2,avx512vnni,avx512bitalg,avx512vpopcntdq")]
        unsafe fn avx512<R>(block: impl FnOnce(u32) -> R) -> R {
            block(2)
        }
        #[inline(never)]
        unsafe fn baseline<R>(block: impl FnOnce(u32) -> R) -> R {
            block(0)
        }
        return match (*cx).variant {
            0 => baseline(block),
            #[cfg(chuchu_avx512)]
            2 => avx512(block),
            _ => avx2(block),
        };
    }
    block(0)
}

/// Runs a block of a function that has been compiled for a variant as a whole.
#[inline(always)]
fn on_same<R>(variant: u32, block: impl FnOnce(u32) -> R) -> R {
    block(variant)
}

/// Alternates between blocks and pauses in the plain loop, which grow while blocks keep failing.
struct Run {
    steps: Steps,
    /// The iterations that a lane does. Blocks are counted in such groups.
    group: u64,
    shortest: u64,
    longest: u64,
    pause: u64,
    is_paused: bool,
}

impl Run {
    /// The length of the next block, if one is to be tried now.
    #[inline(always)]
    fn block(&self) -> Option<u64> {
        Some((self.steps.left / self.group).min(self.longest)).filter(|&count| HAS_VECTORS && !self.is_paused && count >= self.shortest)
    }

    #[inline(always)]
    fn skip(&mut self, iterations: u64) -> Steps {
        let skipped = Steps { left: iterations, ..self.steps };
        self.steps.next = skipped.next.wrapping_add(iterations.wrapping_mul(skipped.step));
        self.steps.left = self.steps.left.wrapping_sub(iterations);
        skipped
    }

    /// After a block of `count` has done `done`. A shorter block allows larger terms in a sum, if it `shrinks`.
    #[inline(always)]
    fn advance(&mut self, count: u64, done: u64, least_pause: u64, shrinks: bool) {
        self.skip(done.wrapping_mul(self.group));
        self.pause = if done >= least_pause { least_pause } else { self.pause.max(least_pause) };
        self.is_paused = done < count;
        if shrinks && self.is_paused {
            self.longest = (self.longest / 8).max(64);
        }
    }

    /// The iterations that the plain loop is to do next. They end where a group starts.
    #[inline(always)]
    fn pause(&mut self) -> Option<Steps> {
        let mut wanted = self.steps.left;
        if HAS_VECTORS && wanted > self.shortest * self.group {
            let pause = self.pause + (self.steps.next.wrapping_add(self.pause).wrapping_neg() as i64).rem_euclid(self.group as i64) as u64;
            wanted = if wanted < pause + self.shortest * self.group { wanted } else { pause };
            (self.pause, self.is_paused) = ((self.pause * 4).min(1 << 16), false);
        }
        Some(self.skip(wanted)).filter(|steps| steps.left > 0)
    }
}

impl Steps {
    /// Only the first and the last.
    #[inline(always)]
    fn ends(self) -> Self {
        Self { step: self.step.wrapping_mul(self.left.wrapping_sub(1)), left: self.left.min(2), ..self }
    }
}

/// An `if` by bits. Of a real one, rustc may make a choice between two addresses, which it does not vectorise.
trait Pick {
    fn pick(condition: bool, a: Self, b: Self) -> Self;
}

macro_rules! pick {
    ($($bits:ty: $($ty:ty),*;)*) => {$($(impl Pick for $ty {
        #[inline(always)]
        fn pick(condition: bool, a: Self, b: Self) -> Self {
            let (mask, bits) = ((condition as $bits).wrapping_neg(), core::mem::transmute::<Self, $bits>);
            unsafe { core::mem::transmute(bits(a) & mask | bits(b) & !mask) }
        }
    })*)*};
}

pick! { u8: u8, i8; u16: u16, i16; u32: u32, i32, f32; u64: u64, i64, f64; }

impl Pick for bool {
    #[inline(always)]
    fn pick(condition: bool, a: bool, b: bool) -> bool {
        condition & a | !condition & b
    }
}

/// Lanes that are read where they lie.
struct InPlace<T>(*mut T);

impl<T: Copy> InPlace<T> {
    #[inline(always)]
    fn start(&self) -> *mut T {
        self.0
    }

    #[inline(always)]
    unsafe fn get(&self, lane: usize) -> T {
        *self.0.add(lane)
    }
}

/// Room for a value in each lane.
#[repr(align(64))]
struct Lanes<T, const N: usize>(MaybeUninit<[T; N]>);

impl<T: Copy, const N: usize> Lanes<T, N> {
    const NEW: Self = Self(MaybeUninit::uninit());

    #[inline(always)]
    fn start(&mut self) -> *mut T {
        self.0.as_mut_ptr().cast()
    }

    #[inline(always)]
    unsafe fn get(&self, lane: usize) -> T {
        *self.0.as_ptr().cast::<T>().add(lane)
    }

    #[inline(always)]
    unsafe fn set(&mut self, lane: usize, value: T) {
        *self.start().add(lane) = value;
    }
}
