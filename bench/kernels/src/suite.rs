//! The list of kernels, with the arguments of each.

use std::array;
use std::sync::LazyLock;

use chuchu_bench_twins::{avx2, checked, native, release};

use crate::call::call;
use crate::inputs::{Argument, Table};
use crate::kernel::{Build, Class, Kernel};
use crate::{returned, specialists};

/// Each module as both back ends compile it.
macro_rules! modules {
    ($($name:ident $twin:ident,)*) => {
        mod chuchu {
            $(chuchu_runtime::include_module!($name);)*
            chuchu_runtime::include_module!(tuned);
        }

        mod through_rust {
            $(chuchu_runtime::include_module!($twin);)*
            pub use self::{$($twin as $name),*};
        }
    };
}

modules! {
    checksums rust_checksums,
    divergent rust_divergent,
    extremes rust_extremes,
    filters rust_filters,
    float rust_float,
    integer rust_integer,
    layouts rust_layouts,
    lookups rust_lookups,
    maths rust_maths,
    packing rust_packing,
    products rust_products,
    recurrences rust_recurrences,
    scalar rust_scalar,
    searches rust_searches,
    slices rust_slices,
}

/// A group is `Class kind in module { ... }`, and each entry in it has these parts:
///
/// - A call with named arguments, which may use those before them. `this` is the module in the build at hand.
/// - In brackets, the arrays whose lengths the C and ISPC twins take after the other arguments.
/// - Perhaps `beside` and a module of specialists.rs, and then `and tuned` if tuned.chuchu has a second draft.
macro_rules! kernels {
    ($inputs:ident; $($class:ident $kind:ident in $module:ident {
        $($name:ident $arguments:tt $lengths:tt $(beside $specialist:ident $(and $tuned:ident)?)?;)*
    })*) => {
        &[$($(Kernel {
            name: stringify!($name),
            class: Class::$class,
            kind: stringify!($kind),
            module: stringify!($module),
            linked: |build, mode| match build {
                Build::Chuchu => Some(bind!(mode, $inputs, chuchu::$module::$name $arguments .unwrap())),
                Build::ThroughRust => Some(bind!(mode, $inputs, through_rust::$module::$name $arguments .unwrap())),
                Build::Checked => Some(bind!(mode, $inputs, checked::$module::$name $arguments)),
                Build::Release => Some(bind!(mode, $inputs, release::$module::$name $arguments)),
                Build::Native => Some(bind!(mode, $inputs, native::$module::$name $arguments)),
                Build::Avx2 => Some(bind!(mode, $inputs, avx2::$module::$name $arguments)),
                $(
                    Build::Specialist => Some(bind!(mode, $inputs, specialists::$specialist::$name $arguments)),
                    $(Build::Tuned => Some(bind!(mode, $inputs, chuchu::$tuned::$name $arguments .unwrap())),)?
                )?
                _ => None,
            },
            foreign: |function, mode| bind_foreign!(function, mode, $inputs, $module::$name $arguments $lengths),
        },)*)*]
    };
}

macro_rules! bind {
    ($mode:ident, $inputs:ident,
     $build:ident::$module:ident::$name:ident($($argument:ident = $value:expr),* $(,)?) $($then:tt)*) => {{
        use $build::$module as this;
        call($mode, arguments!($inputs, $($argument = $value),*), |($($argument,)*)| {
            this::$name($($argument.pass()),*)$($then)*
        })
    }};
}

macro_rules! bind_foreign {
    ($function:ident, $mode:ident, $inputs:ident,
     $module:ident::$name:ident($($argument:ident = $value:expr),* $(,)?) [$($array:ident),*]) => {{
        use release::$module as this;
        call($mode, arguments!($inputs, $($argument = $value),*), move |($($argument,)*)| {
            let result = returned::like(|| this::$name($($argument.pass()),*));
            // SAFETY: By the rules in c/kernels.h, a twin's signature follows from its Rust twin's in just this way,
            // and it keeps within the same arrays.
            result.is(unsafe {
                let twin: unsafe extern "C" fn($(inferred!($argument),)* $(inferred!($array),)*) -> _ =
                    std::mem::transmute($function);
                twin($($argument.pass_to_c(),)* $($array.length(),)*)
            })
        })
    }};
}

macro_rules! arguments {
    ($inputs:ident, $($argument:ident = $value:expr),*) => {
        |$inputs| {
            $(let $argument = $value;)*
            ($($argument,)*)
        }
    };
}

macro_rules! inferred {
    ($_:ident) => {
        _
    };
}

const HEX: &[u8] = b"0123456789abcdef";
const BASE64: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
/// Drawing from this gives about as many spaces and line breaks as English has.
const PROSE: &[u8] = b"The quick brown fox jumps over the lazy dog, and then it rests.\n";

/// A permutation, so that translating in place again and again keeps the data varied.
static SUBSTITUTION: LazyLock<[u8; 256]> = LazyLock::new(|| array::from_fn(|i| (i * (2 * i + 167) + 13) as u8));
static PALETTE: LazyLock<[u32; 256]> = LazyLock::new(|| array::from_fn(|i| (i as u32).wrapping_mul(0x9E37_79B9)));

pub const KERNELS: &[Kernel] = kernels! {
    x;
    Integer arithmetic in integer {
        add(
            a = x.signed(x.length(1024), 1_000_000, i64::MAX / 2),
            b = x.signed(x.length(1024), 1_000_000, i64::MAX / 2),
        ) [a];
        total(a = x.signed(x.length(1024), 1_000_000, 1 << 57)) [a];
        dot(a = x.signed(x.length(1024), 10_000, 1 << 29), b = x.signed(x.length(1024), 10_000, 1 << 28)) [a];
        add_scaled(
            out = x.zeros(x.length(1024)),
            a = x.signed(x.length(1024), 1_000_000, 1 << 52),
            b = x.signed(x.length(1024), 1_000_000, 1 << 61),
            factor = 1000_i64,
        ) [out];
        fir(
            out = x.zeros(x.length(2048)),
            samples = x.signed(x.length(2048) + x.size(32, 8) - 1, 12_000, 32_767),
            taps = x.signed(x.size(32, 8), 2000, 8000),
        ) [out, taps];
        mix(
            out = x.zeros(x.length(4096)),
            voice = x.signed(x.length(4096), 20_000, 32_767),
            music = x.signed(x.length(4096), 20_000, 32_767),
            voice_gain = x.value(300_i64, 1 << 46),
            music_gain = x.value(120_i64, 1 << 45),
        ) [out];
        brighten(pixels = x.bytes(x.length(16_384)), amount = x.value(40_i16, 32_000)) [pixels];
        blend(
            out = x.zeros(x.length(8192)),
            front = x.bytes(x.length(8192)),
            back = x.bytes(x.length(8192)),
            alpha = x.bytes(x.length(8192)),
        ) [out];
        grey(out = x.zeros(x.length(4096)), rgb = x.bytes(3 * x.length(4096))) [out];
        convolve(
            width = x.length(320),
            height = x.size(24, 3),
            out = x.zeros(width * height),
            image = x.bytes(width * height),
            weights = [-1, -2, -1, -2, 28, -2, -1, -2, -1].map(|weight: i32| weight * x.value(1, 250_000)),
        ) [];
        difference(a = x.bytes(x.length(8192)), b = x.bytes(x.length(8192))) [a];
        matrix_product(n = x.side(64), a = x.signed(n * n, 1000, 10_000), b = x.signed(n * n, 1000, 10_000)) [];
        matrix_vector(
            out = x.zeros(x.size(32, 4)),
            matrix = x.signed(x.size(32, 4) * x.length(200), 10_000, 1 << 29),
            vector = x.signed(x.length(200), 10_000, 1 << 29),
        ) [out, vector];
        summarise(values = x.signed(x.length(2048), 100_000, 100_000_000)) [values];
        ip_checksum(packet = x.bytes(x.length(1500) / 2 * 2)) [packet];
        weighted_checksum(data = x.bytes(x.length(4096))) [data];
        total_above(amounts = x.signed(x.length(2048), 100_000, 1 << 53), limit = 20_000_i64) [amounts];
        count_between(
            readings = x.signed(x.length(4096), 1000, i32::MAX.into()),
            low = x.value(-200_i32, -400_000_000),
            high = x.value(600_i32, 1_200_000_000),
        ) [readings];
        revenue(orders = x.array(x.length(1024), |x| this::Order {
            price: x.int(1..=x.value(100_000, 1 << 48)),
            quantity: x.int(1..=100),
            shipped: x.int(0..=3) > 0,
        })) [orders];
        smooth(
            out = x.zeros(x.length(4096)),
            values = x.signed(x.length(4096), 100_000, (i32::MAX / 4).into()),
        ) [values];
    }
    Float arithmetic in float {
        crossfade(
            out = x.zeros(x.length(2048)),
            from = x.samples(x.length(2048)),
            to = x.samples(x.length(2048)),
            position = 0.3_f32,
        ) [out];
        overdrive(out = x.zeros(x.length(2048)), samples = x.samples(x.length(2048)), gain = 4.0_f32) [out];
        biquad(
            out = x.zeros(x.length(2048)),
            samples = x.samples(x.length(2048)),
            c = [0.0675_f32, 0.135, 0.0675, -1.143, 0.413],
        ) [out];
        standardise(values = x.floats(x.length(1024))) [values];
        distances(
            out = x.zeros(x.length(1024)),
            east = x.floats(x.length(1024)),
            north = x.floats(x.length(1024)),
        ) [out];
        diffuse(
            width = x.length(100),
            height = x.size(50, 3),
            next = x.zeros(width * height),
            plate = x.floats(width * height),
            rate = 0.2_f64,
        ) [];
        float_product(n = x.side(48), a = x.floats(n * n), b = x.floats(n * n)) [] beside matrixmultiply;
        n_body(
            bodies = x.array(x.length(64), |x| {
                this::Body { x: x.float(), y: x.float(), z: x.float(), vx: 0.0, vy: 0.0, vz: 0.0, mass: 1.5 + x.float() }
            }),
            dt = 0.001_f64,
        ) [bodies];
    }
    Scalar plain in scalar {
        fibonacci(n = x.size(20, x.side(0) + 2)) [];
        queens(n = x.size(7, x.side(0) / 2 + 2)) [];
        quicksort(values = x.signed(x.length(2048), 1_000_000, i64::MAX)) [values];
        insertion_sort(values = x.signed(x.length(256), 1_000_000, i32::MAX.into())) [values];
        binary_search(
            ranks = x.zeros(x.length(1024)),
            sorted = x.signed(x.length(4096), 1_000_000, i64::MAX).sorted(),
            keys = x.signed(x.length(1024), 1_000_000, i64::MAX),
        ) [sorted, keys];
        sieve(limit = x.length(20_000)) [];
        collatz(starts = x.within(x.length(128), 1..=x.value(100_000, 1 << 44))) [starts];
        count_coprime(
            a = x.within(x.length(256), 1..=x.value(1_000_000, i64::MAX)),
            b = x.within(x.length(256), 1..=x.value(1_000_000, i64::MAX)),
        ) [a];
        commonest(data = x.bytes(x.length(8192))) [data];
        edit_distance(a = x.within(x.length(100), 97..=104), b = x.within(x.length(100), 97..=104)) [a, b];
        to_csv(values = x.signed(x.length(1024), 1_000_000, i64::MAX), columns = 8_i64) [values];
    }
    Integer lookup in lookups {
        hex_encode(out = x.zeros(2 * x.length(4096)), data = x.bytes(x.length(4096))) [data] beside faster_hex;
        hex_decode(
            out = x.zeros(x.length(8192) / 2),
            text = x.text(x.length(8192) / 2 * 2, HEX),
        ) [out] beside faster_hex;
        base64_encode(
            out = x.zeros(x.length(6144) / 3 * 4),
            data = x.bytes(x.length(6144) / 3 * 3),
        ) [data] beside base64_simd;
        base64_decode(
            out = x.zeros(x.length(8192) / 4 * 3),
            text = x.text(x.length(8192) / 4 * 4, BASE64),
        ) [text] beside base64_simd;
        translate(data = x.bytes(x.length(8192)), table = Table(&SUBSTITUTION)) [data];
        apply_palette(
            out = x.zeros(x.length(4096)),
            indices = x.bytes(x.length(4096)),
            palette = Table(&PALETTE),
        ) [out];
    }
    Integer filter in filters {
        keep_above(
            out = x.zeros(x.length(4096)),
            values = x.signed(x.length(4096), 1000, i32::MAX.into()),
            limit = 0_i32,
        ) [values];
        strip_spaces(out = x.zeros(x.length(8192)), text = x.text(x.length(8192), PROSE)) [text];
        positions_of(text = x.text(x.length(8192), PROSE), wanted = b' ') [text];
    }
    Float filter in filters {
        drop_outliers(readings = x.samples(x.length(4096)), limit = x.value(0.8_f32, 0.8e30)) [readings];
    }
    Float maths in maths {
        softmax(out = x.zeros(x.length(1024)), scores = x.between(x.length(1024), -8.0, x.value(8.0, 60.0))) [out];
        sigmoid(
            out = x.zeros(x.length(1024)),
            values = x.between(x.length(1024), x.value(-8.0, -80.0), x.value(8.0, 80.0)),
        ) [out];
        decibels(out = x.zeros(x.length(1024)), samples = x.samples(x.length(1024))) [out];
        tone(
            out = x.zeros(x.length(1024)),
            start = x.int(0..=100) + x.value(0, 10_000),
            pitch = 0.0627_f32,
            volume = 0.5_f32,
        ) [out];
        gamma_correct(
            out = x.zeros(x.length(1024)),
            levels = x.between(x.length(1024), 0.001, x.value(1.0, 1e30)),
            gamma = 2.2_f32,
        ) [out];
        log_returns(
            out = x.zeros(x.length(1024) - 1),
            prices = x.array(x.length(1024), |x| (100.0 + 5.0 * x.float()) * x.value(1.0, 1e300)),
        ) [prices];
    }
    Float divergent in divergent {
        mandelbrot(width = x.length(96), height = x.size(16, 2), out = x.zeros(width * height), limit = 64_i32) [];
        cube_roots(out = x.zeros(x.length(1024)), values = x.magnitudes(x.length(1024), x.value(2.0, 6.0))) [out];
    }
    Integer divergent in divergent {
        digit_sums(
            out = x.zeros(x.length(2048)),
            numbers = x.array(x.length(2048), |x| x.int(0..=u32::MAX.into()) as u32 >> x.int(0..=x.value(24, 0))),
        ) [out];
        bucket(
            out = x.zeros(x.length(2048)),
            values = x.signed(x.length(2048), 1000, i32::MAX.into()),
            edges = x.signed(12, 1000, i32::MAX.into()).sorted(),
        ) [out, edges];
    }
    Integer checksum in scalar {
        adler32(data = x.bytes(x.length(4096))) [data] beside simd_adler32 and tuned;
    }
    Integer checksum in checksums {
        fletcher16(data = x.bytes(x.length(4096))) [data];
        fletcher32(words = x.within(x.length(4096), x.value(0, 65_000)..=65_535)) [words];
    }
    Integer layout in layouts {
        upsample(out = x.zeros(x.length(8192)), row = x.bytes((x.length(8192) + 1) / 2)) [out];
        yuv_to_rgba(
            out = x.zeros(4 * x.length(1920)),
            luma = x.bytes(x.length(1920)),
            blue = x.bytes((x.length(1920) + 1) / 2),
            red = x.bytes((x.length(1920) + 1) / 2),
        ) [luma];
        rgba_to_rgb(out = x.zeros(3 * x.length(1920)), rgba = x.bytes(4 * x.length(1920))) [rgba];
        to_mono(out = x.zeros(x.length(4096)), stereo = x.signed(2 * x.length(4096), 12_000, 32_767)) [out];
    }
    Float layout in layouts {
        pan(
            stereo = x.zeros(2 * x.length(2048)),
            mono = x.samples(x.length(2048)),
            left = 0.8_f32,
            right = 0.6_f32,
        ) [mono];
        move_particles(
            particles = x.array(x.length(1024), |x| {
                let [x, y, vx, vy] = [(); 4].map(|()| (x.float() * x.value(1.0, 1e20)) as f32);
                this::Particle { x, y, vx, vy }
            }),
            gravity = 9.8_f32,
            dt = 0.01_f32,
        ) [particles];
    }
    Integer recurrence in recurrences {
        png_sub(row = x.bytes(x.length(7680) / 4 * 4)) [row];
        png_average(row = x.bytes(x.length(5760) / 3 * 3), above = x.bytes(x.length(5760) / 3 * 3)) [row];
        png_paeth(row = x.bytes(x.length(7680) / 4 * 4), above = x.bytes(x.length(7680) / 4 * 4)) [row];
    }
    Float extreme in extremes {
        peak(samples = x.samples(x.length(4096))) [samples];
        float_range(values = x.floats(x.length(2048))) [values];
        drawdown(prices = x.between(x.length(4096), 50.0, x.value(150.0, 1e30))) [prices];
    }
    Integer extreme in extremes {
        running_max(out = x.zeros(x.length(2048)), values = x.signed(x.length(2048), 100_000, i32::MAX.into())) [out];
    }
    Integer product in products {
        dot_i16(a = x.signed(x.length(4096), 12_000, 32_767), b = x.signed(x.length(4096), 12_000, 32_767)) [a];
        dot_u8_i8(activations = x.bytes(x.length(4096)), weights = x.signed(x.length(4096), 100, 127)) [weights];
        q15_gain(
            out = x.zeros(x.length(4096)),
            samples = x.signed(x.length(4096), 12_000, 32_767),
            gain = x.value(23_170_i16, i16::MIN),
        ) [out];
    }
    Float product in products {
        product_4x4(out = x.zeros(x.length(128)), a = x.vectors(x.length(128)), b = x.vectors(x.length(128))) [out];
        product_f32(
            n = x.side(64),
            c = x.zeros(n * n),
            a = x.samples(n * n),
            b = x.between(n * n, -1.0, 1.0),
        ) [] beside matrixmultiply;
    }
    Integer bits in packing {
        to_bitmap(
            out = x.zeros(x.length(8192) / 8),
            pixels = x.bytes(x.length(8192) / 8 * 8),
            threshold = x.value(127_u8, 247),
        ) [out];
        mask_below(
            mask = x.zeros((x.length(4096) + 63) / 64),
            column = x.signed(x.length(4096), 1000, i32::MAX.into()),
            limit = 100_i32,
        ) [mask, column];
    }
    Float transposition in packing {
        transpose(
            rows = x.side(48),
            columns = x.side(80),
            out = x.zeros(rows * columns),
            matrix = x.samples(rows * columns),
        ) [];
    }
    Integer transposition in packing {
        transpose_8x8(
            out = x.blocks(x.size(64, x.length(0) / 8), 0),
            blocks = x.blocks(x.size(64, x.length(0) / 8), x.value(1024, 32_767)),
        ) [out];
    }
    Float slices in slices {
        transform_points(
            out = x.zeros(x.length(512)),
            points = x.vectors(x.length(512)),
            m = [(); 16].map(|()| x.float() as f32),
        ) [out];
    }
    Integer slices in slices {
        hadamard(out = x.zeros(x.length(128)), blocks = x.blocks(x.length(128), x.value(255, 1 << 28))) [out];
    }
    Integer search in searches {
        find_byte(text = x.text(x.length(16_384), PROSE).ending_in(b'$'), wanted = b'$') [text] beside memchr;
        count_byte(text = x.text(x.length(16_384), PROSE), wanted = b'\n') [text] beside bytecount;
        is_ascii(text = x.text(x.length(16_384), PROSE)) [text];
        is_utf8(text = x.utf8(x.length(16_384))) [text] beside simdutf8;
    }
};
