#[cfg(all(target_arch = "x86", not(target_feature = "sse2")))]
compile_error!("chuchu's floats need SSE2 on this target: the x87 unit would round them twice");

trait Float: Copy {
    /// These two ignore a NaN, and put -0.0 before 0.0.
    fn least(self, other: Self) -> Self;
    fn greatest(self, other: Self) -> Self;
    /// Between a float and an integer with the same order. rustc vectorises a search for the least only among integers.
    fn key(self) -> Self;
}

trait ToInteger<I>: Copy {
    fn fits(self) -> bool;
    /// Zero where it does not fit. Unlike `as`, these two become vector instructions.
    fn truncated(self) -> I;
    fn saturated(self) -> I;
}

macro_rules! float {
    ($float:ty: $($integer:ty),*) => {
        impl Float for $float {
            #[inline(always)]
            fn key(self) -> Self {
                Self::from_bits(self.to_bits() ^ if self.is_sign_negative() { !0 >> 1 } else { 0 })
            }

            #[inline(always)]
            fn least(self, other: Self) -> Self {
                let least = if self < other || other.is_nan() { self } else { other };
                if self == other { Self::from_bits(self.to_bits() | other.to_bits()) } else { least }
            }

            #[inline(always)]
            fn greatest(self, other: Self) -> Self {
                let greatest = if self > other || other.is_nan() { self } else { other };
                if self == other { Self::from_bits(self.to_bits() & other.to_bits()) } else { greatest }
            }
        }

        $(impl ToInteger<$integer> for $float {
            #[inline(always)]
            fn fits(self) -> bool {
                let (least, beyond) = (<$integer>::MIN as Self, (<$integer>::MAX / 2 + 1) as Self * 2.0);
                ((self >= least) | (self > least - 1.0)) & (self < beyond)
            }

            #[inline(always)]
            fn truncated(self) -> $integer {
                unsafe { (if ToInteger::<$integer>::fits(self) { self } else { 0.0 }).to_int_unchecked() }
            }

            #[inline(always)]
            fn saturated(self) -> $integer {
                let (least, greatest) = (<$integer>::MIN, <$integer>::MAX);
                let number = if self.is_nan() { 0.0 } else { self };
                let raised = if number > least as Self { number } else { least as Self };
                if <$integer>::BITS < Self::MANTISSA_DIGITS {
                    return unsafe { (if raised < greatest as Self { raised } else { greatest as Self }).to_int_unchecked() };
                }
                if ToInteger::<$integer>::fits(raised) { raised.truncated() } else { greatest }
            }
        })*
    };
}

float!(f32: i8, i16, i32, i64, u8, u16, u32, u64);
float!(f64: i8, i16, i32, i64, u8, u16, u32, u64);
