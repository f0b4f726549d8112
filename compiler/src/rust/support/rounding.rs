// `core` has no `sqrt`, `floor`, `ceil`, `round`, `trunc` or `mul_add`. Where `std` has them, its own come first.
#[cfg(any(unix, windows, target_os = "wasi"))]
extern crate std;

trait Rounding: Copy {
    fn trunc(self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    fn round(self) -> Self;
    fn sqrt(self) -> Self;
}

macro_rules! rounding {
    ($($float:ty: $integer:ty),*) => {$(
        impl Rounding for $float {
            fn trunc(self) -> Self {
                let has_fraction = self.abs() < ((1 as $integer) << Self::MANTISSA_DIGITS) as Self;
                if has_fraction { (self as $integer as Self).copysign(self) } else { self }
            }

            fn floor(self) -> Self {
                let whole = Rounding::trunc(self);
                if whole > self { whole - 1.0 } else { whole }
            }

            fn ceil(self) -> Self {
                -Rounding::floor(-self)
            }

            fn round(self) -> Self {
                let whole = Rounding::trunc(self);
                if (self - whole).abs() >= 0.5 { whole + (1.0 as Self).copysign(self) } else { whole }
            }

            fn sqrt(self) -> Self {
                exact_sqrt(self.into()) as Self
            }
        }
    )*};
}

rounding!(f32: i32, f64: i64);

/// The root is taken to 55 bits or more, with a last one that says whether it is inexact, and then rounded once.
fn exact_sqrt(x: f64) -> f64 {
    if !(x > 0.0 && x.is_finite()) {
        return if x < 0.0 { f64::NAN } else { x };
    }
    let (biased, fraction) = ((x.to_bits() >> 52) as i32, x.to_bits() & ((1 << 52) - 1));
    let (digits, exponent) = if biased == 0 { (fraction, -1074) } else { (fraction | 1 << 52, biased - 1075) };
    let shift = digits.leading_zeros() as i32 + 50;
    let shift = shift + ((exponent - shift) & 1);
    let scaled = u128::from(digits) << shift;
    let root = scaled.isqrt();
    (root as u64 | u64::from(root * root != scaled)) as f64 * f64::from_bits((((exponent - shift) / 2 + 1023) as u64) << 52)
}
