//! Times the imaging example beside `fast_image_resize` and `yuv`, and a `parallel for` beside the plain loop.

use std::time::Instant;

use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};
use yuv::{YuvChromaSubsampling, YuvConversionMode, YuvPlanarImageMut, YuvRange, YuvStandardMatrix};

chuchu_runtime::include_module!(mod kernels);
chuchu_runtime::include_module!(mod loops);

const WIDTH: usize = 1920;
const HEIGHT: usize = 1080;

/// A view of rows that have no gaps, of the type that `$home` has for one.
macro_rules! rows {
    ($home:ident, mut $samples:expr, $bytes:expr) => {
        &mut {
            let (samples, bytes): (&mut [u8], usize) = ($samples, $bytes);
            $home::ViewMut::new(samples, bytes, samples.len() / bytes, bytes).unwrap()
        }
    };
    ($home:ident, $samples:expr, $bytes:expr) => {
        $home::View::new($samples, $bytes, $samples.len() / ($bytes), $bytes).unwrap()
    };
}

fn noise(length: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..length).map(|_| random.u8(64..192)).collect()
}

/// The least seconds of each, over turns that take about a second in all.
fn race<const N: usize>(repeats: usize, mut runners: [&mut dyn FnMut(); N]) -> [f64; N] {
    let (mut least, started) = ([f64::MAX; N], Instant::now());
    while started.elapsed().as_secs() < 1 {
        for (runner, least) in runners.iter_mut().zip(&mut least) {
            let start = Instant::now();
            (0..repeats).for_each(|_| runner());
            *least = least.min(start.elapsed().as_secs_f64() / repeats as f64);
        }
    }
    least
}

/// Prints and gives the peer's time over each of the other two, once the results agree within rounding.
fn report(name: &str, [peer, generated, llvm]: [f64; 3], results: [&[u8]; 3]) -> [f64; 2] {
    assert!(
        results[1] == results[2] && results[0].iter().zip(results[1]).all(|(a, b)| a.abs_diff(*b) <= 2),
        "{name} differs"
    );
    println!("| {name} | {:.2} | {:.2} | {:.2} |", peer * 1e3, peer / generated, peer / llvm);
    [peer / generated, peer / llvm]
}

fn resize<const C: usize>(pixel: PixelType, width: usize, height: usize) -> [f64; 2] {
    let (source, mut resizer) = (noise(C * WIDTH * HEIGHT), Resizer::new());
    let image = ImageRef::new(WIDTH as u32, HEIGHT as u32, &source, pixel).unwrap();
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Lanczos3)).use_alpha(false);
    let (mut theirs, [mut a, mut b]) =
        (Image::new(width as u32, height as u32, pixel), [0, 1].map(|_| vec![0; C * width * height]));
    let times = race(
        1,
        [
            &mut || resizer.resize(&image, &mut theirs, &options).unwrap(),
            &mut || {
                imaging::resize::<C>(
                    rows!(imaging, &source, C * WIDTH),
                    rows!(imaging, mut &mut a, C * width),
                    imaging::Filter::Lanczos3,
                )
                .unwrap()
            },
            &mut || {
                kernels::resize::<C>(
                    rows!(chuchu_runtime, &source, C * WIDTH),
                    rows!(chuchu_runtime, mut &mut b, C * width),
                    kernels::Filter::Lanczos3,
                )
                .unwrap()
            },
        ],
    );
    report(&format!("resize to {width} by {height}, {C}-byte pixels"), times, [theirs.buffer(), &a, &b])
}

fn to_yuv420<const C: usize>() -> [f64; 2] {
    let (source, convert) = (noise(C * WIDTH * HEIGHT), if C == 3 { yuv::rgb_to_yuv420 } else { yuv::rgba_to_yuv420 });
    let mut theirs = YuvPlanarImageMut::alloc(WIDTH as u32, HEIGHT as u32, YuvChromaSubsampling::Yuv420);
    let [mut a, mut b] = [0, 1].map(|_| [1, 4, 4].map(|share| vec![0; WIDTH * HEIGHT / share]));
    macro_rules! ours {
        ($module:ident, $home:ident, $planes:ident) => {
            &mut || {
                let [y, u, v] = &mut $planes;
                $module::to_yuv420::<C>(
                    rows!($home, &source, C * WIDTH),
                    rows!($home, mut y, WIDTH),
                    rows!($home, mut u, WIDTH / 2),
                    rows!($home, mut v, WIDTH / 2),
                )
                .unwrap()
            }
        };
    }
    let times = race(
        1,
        [
            &mut || {
                convert(
                    &mut theirs,
                    &source,
                    (C * WIDTH) as u32,
                    YuvRange::Limited,
                    YuvStandardMatrix::Bt601,
                    YuvConversionMode::Balanced,
                )
                .unwrap()
            },
            ours!(imaging, imaging, a),
            ours!(kernels, chuchu_runtime, b),
        ],
    );
    let theirs = [theirs.y_plane.borrow(), theirs.u_plane.borrow(), theirs.v_plane.borrow()].concat();
    report(&format!("YUV 4:2:0, {C}-byte pixels"), times, [&theirs, &a.concat(), &b.concat()])
}

fn loops(side: usize) {
    let (source, [mut a, mut b, mut c]) = (noise(side * side), [0, 1, 2].map(|_| vec![0; side * side]));
    let [plain, shared, by_hand] = race(
        1 + 1_000_000 / (side * side),
        [
            &mut || {
                loops::plain(rows!(chuchu_runtime, &source, side), rows!(chuchu_runtime, mut &mut a, side)).unwrap()
            },
            &mut || {
                loops::shared(rows!(chuchu_runtime, &source, side), rows!(chuchu_runtime, mut &mut b, side)).unwrap()
            },
            &mut || loops::by_hand(&source, &mut c, side as i64, side as i64).unwrap(),
        ],
    );
    assert!(a == b && a == c);
    println!("| {side} by {side} | {:.1} | {:.2} | {:.2} |", plain * 1e6, shared / plain, by_hand / plain);
}

fn main() {
    println!("| From {WIDTH} by {HEIGHT} | Peer, ms | Generated | LLVM |\n|---|--:|--:|--:|");
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let ratios = one_thread.install(|| {
        let sizes = [(640, 360), (2560, 1440)].into_iter();
        let resized = sizes.flat_map(|(w, h)| {
            [resize::<1>(PixelType::U8, w, h), resize::<3>(PixelType::U8x3, w, h), resize::<4>(PixelType::U8x4, w, h)]
        });
        [resized.collect(), vec![to_yuv420::<3>(), to_yuv420::<4>()]].concat()
    });
    let [generated, llvm] =
        [0, 1].map(|column| ratios.iter().map(|it| it[column]).product::<f64>().powf(1.0 / ratios.len() as f64));
    println!("| geometric mean | | {generated:.2} | {llvm:.2} |");
    println!("\n| Picture | Plain loop, µs | `parallel for` | Indices by hand |\n|---|--:|--:|--:|");
    [32, 128, 512, 4096].into_iter().for_each(loops);
}
