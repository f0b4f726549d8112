//! The functions of `std.math` that are written in chuchu are within 1 ULP, on special values and on a seeded sample.
//!
//! The reference for `f32` is libm's `f64` function, and for `float` it is computed in 128 bits. Zeros, infinities and
//! NaNs must be exactly libm's. `CHUCHU_SAMPLES` sets the size of the sample, and `--nocapture` shows the greatest errors.

mod sample;

use std::fmt::Write;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use astro_float_num::{BigFloat, Consts, RoundingMode};

use self::sample::Width;

const PRECISION: usize = 128;
const NEAREST: RoundingMode = RoundingMode::ToEven;

/// `apply.chuchu`, compiled once.
static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/accuracy/apply.chuchu");
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("accuracy");
    let mut build = Command::new(env!("CARGO_BIN_EXE_chuchu-toolchain"));
    assert!(build.arg("build").arg(source).arg("-o").arg(&program).status().unwrap().success());
    program
});

fn results(function: &str, arguments: &[[f64; 2]]) -> Vec<f64> {
    let mut input = format!("{function}\n");
    for [x, y] in arguments {
        writeln!(input, "{} {}", x.to_bits().cast_signed(), y.to_bits().cast_signed()).unwrap();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, input).unwrap();
    let output = Command::new(&*PROGRAM).stdin(File::open(&file).unwrap()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lines = String::from_utf8(output.stdout).unwrap();
    assert_eq!(lines.lines().count(), arguments.len());
    lines.lines().map(|line| f64::from_bits(line.parse().unwrap())).collect()
}

/// `from_f64` misreads subnormal numbers, so it is given only normal ones.
fn big(value: f64) -> BigFloat {
    let exact = |value| BigFloat::from_f64(value, PRECISION);
    if value.is_subnormal() {
        exact(value * 2f64.powi(64)).mul(&exact(2f64.powi(-64)), PRECISION, NEAREST)
    } else {
        exact(value)
    }
}

/// How far `found` is from `truth`, which is not zero, in units of the last place of the latter.
fn error_of(found: f64, truth: &BigFloat, width: Width) -> f64 {
    let mut distance = big(found).sub(truth, PRECISION, NEAREST).abs();
    let Some(exponent) = distance.exponent() else { return f64::INFINITY };
    if distance.is_zero() {
        return 0.0;
    }
    let last_place = (truth.exponent().unwrap() - width.digits()).max(width.least_exponent());
    distance.set_exponent(exponent - last_place);
    distance.to_string().parse().unwrap()
}

fn check(name: &str, rough: fn(f64, f64) -> f64, precise: fn(&BigFloat, &BigFloat, &mut Consts) -> BigFloat) {
    let mut constants = Consts::new().unwrap();
    for width in [Width::Single, Width::Double] {
        let (function, arguments) = (format!("{name}_{}", width.name()), sample::arguments(name, width));
        let mut greatest = (0.0, [0.0; 2]);
        for (&[x, y], found) in arguments.iter().zip(results(&function, &arguments)) {
            let expected = width.round(rough(x, y));
            let is_special = |value: f64| value == 0.0 || !value.is_finite();
            if [x, y, expected].into_iter().any(is_special) || name == "pow" && x.abs() == 1.0 {
                let is_same = found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan();
                assert!(is_same, "{function}({x:e}, {y:e}) is {found:e}, not {expected:e}");
                continue;
            }
            let size = match width {
                Width::Single => big(rough(x, y)).abs(),
                Width::Double => precise(&big(x), &big(y), &mut constants).abs(),
            };
            let error = error_of(found * expected.signum(), &size, width);
            if error > greatest.0 {
                greatest = (error, [x, y]);
            }
        }
        let (error, [x, y]) = greatest;
        println!("{error:.3} ULP at {function}({x:e}, {y:e})");
        assert!(error < 1.0, "{function}({x:e}, {y:e}) is out by {error} ULP");
    }
}

macro_rules! of_one_argument {
    ($($name:ident = $method:ident),*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name), |x, _| libm::$name(x), |x, _, constants| x.$method(PRECISION, NEAREST, constants));
        }
    )*};
}

of_one_argument!(exp = exp, log = ln, log2 = log2, log10 = log10, sin = sin, cos = cos);

#[test]
fn tanh() {
    // Beyond 50 it is 1 in all of 128 bits, and exp(x) would be slow to compute.
    check("tanh", |x, _| libm::tanh(x), |x, _, constants| x.abs().min(&big(50.0)).tanh(PRECISION, NEAREST, constants));
}

#[test]
fn pow() {
    check("pow", libm::pow, |x, y, constants| {
        x.abs().ln(PRECISION, NEAREST, constants).mul(y, PRECISION, NEAREST).exp(PRECISION, NEAREST, constants)
    });
}
