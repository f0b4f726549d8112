//! The list of kernels, with the arguments of each.

use chuchu_bench_twins::{avx2, checked, native, release};

use crate::inputs::{Argument, Inputs};
use crate::kernel::{Build, Class, Kernel, call};

mod chuchu {
    chuchu_runtime::include_module!(integer);
    chuchu_runtime::include_module!(float);
    chuchu_runtime::include_module!(scalar);
}

/// Each entry is a call with named arguments, which may use those before them. `this` is the module in the build at hand.
macro_rules! kernels {
    ($inputs:ident; $($class:ident in $module:ident { $($name:ident $arguments:tt)* })*) => {
        &[$($(Kernel {
            name: stringify!($name),
            class: Class::$class,
            prepare: |build, mode| {
                let $inputs = &mut Inputs::new(mode);
                match build {
                    Build::Chuchu => bind!(chuchu::$module::$name $arguments .unwrap()),
                    Build::Checked => bind!(checked::$module::$name $arguments),
                    Build::Release => bind!(release::$module::$name $arguments),
                    Build::Native => bind!(native::$module::$name $arguments),
                    Build::Avx2 => bind!(avx2::$module::$name $arguments),
                }
            },
        },)*)*]
    };
}

macro_rules! bind {
    ($build:ident::$module:ident::$name:ident($($argument:ident = $value:expr),* $(,)?) $($then:tt)*) => {{
        use $build::$module as this;
        $(let $argument = $value;)*
        call(($($argument,)*), |($($argument,)*)| this::$name($($argument.pass()),*)$($then)*)
    }};
}

pub const KERNELS: &[Kernel] = kernels! {
    x;
    Integer in integer {
        add(a = x.signed(x.length(1024), 1_000_000, i64::MAX / 2), b = x.signed(x.length(1024), 1_000_000, i64::MAX / 2))
        total(a = x.signed(x.length(1024), 1_000_000, 1 << 57))
        dot(a = x.signed(x.length(1024), 10_000, 1 << 29), b = x.signed(x.length(1024), 10_000, 1 << 28))
        add_scaled(
            out = x.zeros(x.length(1024)),
            a = x.signed(x.length(1024), 1_000_000, 1 << 52),
            b = x.signed(x.length(1024), 1_000_000, 1 << 61),
            factor = 1000_i64,
        )
        fir(
            out = x.zeros(x.length(2048)),
            samples = x.signed(x.length(2048) + x.length(32) - 1, 12_000, 32_767),
            taps = x.signed(x.length(32), 2000, 8000),
        )
        mix(
            out = x.zeros(x.length(4096)),
            voice = x.signed(x.length(4096), 20_000, 32_767),
            music = x.signed(x.length(4096), 20_000, 32_767),
            voice_gain = x.value(300_i64, 1 << 46),
            music_gain = x.value(120_i64, 1 << 45),
        )
        brighten(pixels = x.bytes(x.length(16_384)), amount = x.value(40_i16, 32_000))
        blend(
            out = x.zeros(x.length(8192)),
            front = x.bytes(x.length(8192)),
            back = x.bytes(x.length(8192)),
            alpha = x.bytes(x.length(8192)),
        )
        grey(out = x.zeros(x.length(4096)), rgb = x.bytes(3 * x.length(4096)))
        convolve(
            width = x.length(320),
            height = x.size(24, 3),
            out = x.zeros(width * height),
            image = x.bytes(width * height),
            weights = [-1, -2, -1, -2, 28, -2, -1, -2, -1].map(|weight: i32| weight * x.value(1, 250_000)),
        )
        difference(a = x.bytes(x.length(8192)), b = x.bytes(x.length(8192)))
        matrix_product(n = x.length(64), a = x.signed(n * n, 1000, 10_000), b = x.signed(n * n, 1000, 10_000))
        matrix_vector(
            out = x.zeros(x.length(32)),
            matrix = x.signed(x.length(32) * x.length(200), 10_000, 1 << 29),
            vector = x.signed(x.length(200), 10_000, 1 << 29),
        )
        summarise(values = x.signed(x.length(2048), 100_000, 100_000_000))
        ip_checksum(packet = x.bytes(x.length(1500)))
        weighted_checksum(data = x.bytes(x.length(4096)))
        total_above(amounts = x.signed(x.length(2048), 100_000, 1 << 53), limit = 20_000_i64)
        count_between(
            readings = x.signed(x.length(4096), 1000, i32::MAX.into()),
            low = x.value(-200_i32, -400_000_000),
            high = x.value(600_i32, 1_200_000_000),
        )
        revenue(orders = x.array(x.length(1024), |x| this::Order {
            price: x.int(1..=x.value(100_000, 1 << 48)),
            quantity: x.int(1..=100),
            shipped: x.int(0..=3) > 0,
        }))
        smooth(out = x.zeros(x.length(4096)), values = x.signed(x.length(4096), 100_000, (i32::MAX / 4).into()))
    }
    Float in float {
        crossfade(out = x.zeros(x.length(2048)), from = x.samples(x.length(2048)), to = x.samples(x.length(2048)), position = 0.3_f32)
        overdrive(out = x.zeros(x.length(2048)), samples = x.samples(x.length(2048)), gain = 4.0_f32)
        biquad(out = x.zeros(x.length(2048)), samples = x.samples(x.length(2048)), c = [0.0675_f32, 0.135, 0.0675, -1.143, 0.413])
        standardise(values = x.floats(x.length(1024)))
        distances(out = x.zeros(x.length(1024)), east = x.floats(x.length(1024)), north = x.floats(x.length(1024)))
        diffuse(
            width = x.length(100),
            height = x.size(50, 3),
            next = x.zeros(width * height),
            plate = x.floats(width * height),
            rate = 0.2_f64,
        )
        float_product(n = x.length(48), a = x.floats(n * n), b = x.floats(n * n))
        n_body(
            bodies = x.array(x.length(64), |x| {
                this::Body { x: x.float(), y: x.float(), z: x.float(), vx: 0.0, vy: 0.0, vz: 0.0, mass: 1.5 + x.float() }
            }),
            dt = 0.001_f64,
        )
    }
    Scalar in scalar {
        fibonacci(n = x.length(20))
        queens(n = x.size(7, 4))
        quicksort(values = x.signed(x.length(2048), 1_000_000, i64::MAX))
        insertion_sort(values = x.signed(x.length(256), 1_000_000, i32::MAX.into()))
        binary_search(
            ranks = x.zeros(x.length(1024)),
            sorted = x.signed(x.length(4096), 1_000_000, i64::MAX).sorted(),
            keys = x.signed(x.length(1024), 1_000_000, i64::MAX),
        )
        sieve(limit = x.length(20_000))
        collatz(starts = x.within(x.length(128), 1..=x.value(100_000, 1 << 44)))
        count_coprime(
            a = x.within(x.length(256), 1..=x.value(1_000_000, i64::MAX)),
            b = x.within(x.length(256), 1..=x.value(1_000_000, i64::MAX)),
        )
        adler32(data = x.bytes(x.length(4096)))
        commonest(data = x.bytes(x.length(8192)))
        edit_distance(a = x.within(x.length(100), 97..=104), b = x.within(x.length(100), 97..=104))
        to_csv(values = x.signed(x.length(1024), 1_000_000, i64::MAX), columns = 8_i64)
    }
};
