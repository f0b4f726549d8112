//! The maths that is not written in chuchu, from one implementation, so that every target gives the same bits.

macro_rules! from_libm {
    ($($name:ident = $function:ident($($parameter:ident),*): $type:ty;)*) => {$(
        pub extern "C" fn $name($($parameter: $type),*) -> $type {
            libm::$function($($parameter),*)
        }
    )*};
}

from_libm! {
    tan_f32 = tanf(x): f32;
    tan_f64 = tan(x): f64;
    asin_f32 = asinf(x): f32;
    asin_f64 = asin(x): f64;
    acos_f32 = acosf(x): f32;
    acos_f64 = acos(x): f64;
    atan_f32 = atanf(x): f32;
    atan_f64 = atan(x): f64;
    atan2_f32 = atan2f(x, y): f32;
    atan2_f64 = atan2(x, y): f64;
    hypot_f32 = hypotf(x, y): f32;
    hypot_f64 = hypot(x, y): f64;
    remainder_f32 = fmodf(x, y): f32;
    remainder_f64 = fmod(x, y): f64;
    fma_f64 = fma(a, b, c): f64;
}

/// The product is exact as an `f64`. The sum is rounded to odd, so that rounding it again gives the nearest `f32`.
///
/// `libm::fmaf` will not do: in 0.2.16, without the instruction, it rounds some subnormal results twice.
pub extern "C" fn fma_f32(a: f32, b: f32, c: f32) -> f32 {
    let (product, addend) = (f64::from(a) * f64::from(b), f64::from(c));
    let sum = product + addend;
    let added = sum - product;
    let error = (product - (sum - added)) + (addend - added);
    if error == 0.0 || !sum.is_finite() {
        return sum as f32;
    }
    let toward_zero = sum.to_bits() - u64::from((error < 0.0) != (sum < 0.0));
    f64::from_bits(toward_zero | 1) as f32
}
