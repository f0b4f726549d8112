//! The arguments that each function is tried on.

use std::f64::consts::{FRAC_PI_2, SQRT_2};

use fastrand::Rng;

#[derive(Clone, Copy)]
pub enum Width {
    Single,
    Double,
}

impl Width {
    pub fn name(self) -> &'static str {
        self.either("f32", "f64")
    }

    pub fn digits(self) -> i32 {
        self.either(24, 53)
    }

    /// That of the least subnormal number.
    pub fn least_exponent(self) -> i32 {
        self.either(-149, -1074)
    }

    pub fn round(self, value: f64) -> f64 {
        self.either((value as f32).into(), value)
    }

    fn either<T>(self, single: T, double: T) -> T {
        match self {
            Self::Single => single,
            Self::Double => double,
        }
    }
}

/// Special values, and then the sample. The second argument is 1 for all but `pow`.
pub fn arguments(name: &str, width: Width) -> Vec<[f64; 2]> {
    let specials = specials(width);
    let seconds = if name == "pow" { &specials[..] } else { &[1.0] };
    let mut all: Vec<_> = specials.iter().flat_map(|&x| seconds.iter().map(move |&y| [x, y])).collect();
    let count = std::env::var("CHUCHU_SAMPLES").map_or(600, |count| count.parse().unwrap());
    let mut random = Rng::with_seed(1);
    all.extend((0..count * width.either(10, 1)).map(|_| drawn(name, width, &mut random)));
    all.into_iter().map(|pair| pair.map(|value| width.round(value))).collect()
}

fn specials(width: Width) -> Vec<f64> {
    let limits =
        width.either([1e-45, f32::MIN_POSITIVE.into(), f32::MAX.into()], [5e-324, f64::MIN_POSITIVE, f64::MAX]);
    // The least number whose neighbours are whole, and the nearest to a multiple of pi / 2.
    let whole = 2f64.powi(width.digits() - 1);
    let hardest = width.either(16_367_173.0 * 2f64.powi(72), 6_381_956_970_095_103.0 * 2f64.powi(797));
    let others =
        [0.0, 0.5, 1.0, 1.0 + 1.0 / whole, 2.0, 3.0, whole - 0.5, whole - 1.0, whole + 1.0, 2.0 * whole, hardest];
    let sizes = limits.into_iter().chain(others).chain([f64::INFINITY, f64::NAN]);
    sizes.flat_map(|size| [size, -size]).collect()
}

fn drawn(name: &str, width: Width, random: &mut Rng) -> [f64; 2] {
    let any = width.either(f32::from_bits(random.u32(..)).into(), f64::from_bits(random.u64(..)));
    let (kind, signed) = (random.u8(..4), random.f64() * 2.0 - 1.0);
    // The logarithm of a number a little beyond the least subnormal one.
    let widest = width.either(105.0, 746.0);
    let near_one = SQRT_2.powf(signed * 2.0);
    let x = match (name, kind) {
        ("log" | "log2" | "log10" | "pow", 0) => any.abs(),
        ("log" | "log2" | "log10" | "pow", 1) => 1.0 + signed * 0.5f64.powi(random.i32(1..width.digits())),
        ("log" | "log2" | "log10" | "pow", _) => near_one,
        (_, 0) => any,
        ("exp", 1) => signed * widest,
        ("sin" | "cos", 1) => (signed * 2f64.powi(random.i32(1..26))).round() * FRAC_PI_2,
        ("sin" | "cos", 2) => signed * 2f64.powi(random.i32(1..26)),
        _ => signed * 2f64.powi(random.i32(-3..5)),
    };
    if name != "pow" {
        return [x, 1.0];
    }
    let y = (random.f64() * 2.0 - 1.0) * widest / width.round(x).ln();
    if random.u8(..4) == 0 { [-x, y.round()] } else { [x, y] }
}
