//! Each function against the `png` crate, or against its definition in floats.

use imaging::{ErrorOr, Filter, Problem, View, ViewMut};

const SIZES: [(usize, usize); 5] = [(1, 1), (2, 3), (7, 5), (67, 70), (130, 131)];

/// Smooth enough for resampling not to clip, with a gap of three bytes after each row.
fn picture(bytes: usize, rows: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed((bytes * rows) as u64);
    (0..(bytes + 3) * rows).map(|_| random.u8(64..192)).collect()
}

fn padded(samples: &[u8], bytes: usize) -> View<'_, u8> {
    View::new(samples, bytes, samples.len() / (bytes + 3), bytes + 3).unwrap()
}

fn packed(samples: &mut [u8], bytes: usize) -> ViewMut<'_, u8> {
    ViewMut::new(samples, bytes, samples.len() / bytes, bytes).unwrap()
}

fn assert_near(found: &[u8], wanted: impl Fn(usize) -> f64, most: f64) {
    for (at, &sample) in found.iter().enumerate() {
        assert!(
            (f64::from(sample) - wanted(at).clamp(0.0, 255.0)).abs() <= most,
            "{sample} at {at}, not {}",
            wanted(at)
        );
    }
}

fn unfilters<const C: usize>(colour: png::ColorType) {
    use png::Filter::{Adaptive, Avg, NoFilter, Paeth, Sub, Up};
    for ((width, height), filter) in
        SIZES.into_iter().flat_map(|size| [NoFilter, Sub, Up, Avg, Paeth, Adaptive].map(|it| (size, it)))
    {
        let (pixels, mut file) = (Vec::from_iter((0..C * width * height).map(|_| fastrand::u8(..))), Vec::new());
        let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
        encoder.set_color(colour);
        encoder.set_filter(filter);
        encoder.write_header().unwrap().write_image_data(&pixels).unwrap();

        let (mut rest, mut compressed) = (&file[8..], Vec::new());
        while let Some((length, chunk)) = rest.split_first_chunk() {
            let length = u32::from_be_bytes(*length) as usize;
            compressed.extend(chunk.strip_prefix(b"IDAT").map_or(&[][..], |data| &data[..length]));
            rest = &chunk[length + 8..];
        }
        let mut rows = miniz_oxide::inflate::decompress_to_vec_zlib(&compressed).unwrap();
        imaging::unfilter::<C>(&mut packed(&mut rows, C * width + 1)).unwrap();
        assert!(rows.chunks(C * width + 1).flat_map(|row| &row[1..]).eq(&pixels), "{width} by {height}, {filter:?}");
    }
}

#[test]
fn unfiltering_undoes_the_png_crate() {
    unfilters::<1>(png::ColorType::Grayscale);
    unfilters::<2>(png::ColorType::GrayscaleAlpha);
    unfilters::<3>(png::ColorType::Rgb);
    unfilters::<4>(png::ColorType::Rgba);
}

fn resizes<const C: usize>(filter: Filter, support: f64, profile: fn(f64) -> f64) {
    let taps = |out: usize, inputs: usize, outputs: usize| {
        let ratio = inputs as f64 / outputs as f64;
        let distances =
            (0..inputs).map(|at| (at, (at as f64 + 0.5 - (out as f64 + 0.5) * ratio).abs() / ratio.max(1.0)));
        let weights = Vec::from_iter(distances.filter(|it| it.1 < support).map(|(at, x)| (at, profile(x))));
        let total: f64 = weights.iter().map(|it| it.1).sum();
        Vec::from_iter(weights.into_iter().map(|(at, weight)| (at, weight / total)))
    };
    for ((width, height), (across, down)) in SIZES.into_iter().zip([(3, 2), (70, 66), (3, 9), (20, 131), (66, 7)]) {
        let (source, mut target) = (picture(C * width, height), vec![0; C * across * down]);
        let source = padded(&source, C * width);
        imaging::resize::<C>(source, &mut packed(&mut target, C * across), filter).unwrap();
        let columns = Vec::from_iter((0..across).map(|x| taps(x, width, across)));
        let rows = Vec::from_iter((0..down).map(|y| taps(y, height, down)));
        let wanted = |at: usize| {
            let row = |y| {
                columns[at / C % across]
                    .iter()
                    .map(|(x, weight)| weight * f64::from(source.row(y).unwrap()[C * x + at % C]))
                    .sum::<f64>()
            };
            rows[at / C / across].iter().map(|&(y, weight)| weight * row(y)).sum()
        };
        assert_near(&target, wanted, 1.5);
    }
}

#[test]
fn resizing_follows_its_filter() {
    use std::f64::consts::PI;
    resizes::<1>(Filter::Triangle, 1.0, |x| 1.0 - x);
    resizes::<3>(Filter::CatmullRom, 2.0, |x| {
        if x < 1.0 { 1.5 * x.powi(3) - 2.5 * x * x + 1.0 } else { (2.0 - x).powi(2) * (1.0 - x) / 2.0 }
    });
    resizes::<4>(Filter::Lanczos3, 3.0, |x| {
        if x == 0.0 { 1.0 } else { 3.0 * (PI * x).sin() * (PI * x / 3.0).sin() / (PI * x).powi(2) }
    });
}

#[test]
fn convolution_repeats_the_edges() {
    let kernel = [[1, -2, 0], [-3, 15, 4], [2, 0, -1]];
    for (width, height) in SIZES {
        let (source, mut target) = (picture(3 * width, height), vec![0; 3 * width * height]);
        let source = padded(&source, 3 * width);
        imaging::convolve::<3>(source, &mut packed(&mut target, 3 * width), &kernel, 4).unwrap();
        let wanted = |at: usize| {
            let near = |centre: usize, offset: usize, size: usize| (centre + offset).clamp(1, size) - 1;
            let sample = |i, j| {
                source.row(near(at / 3 / width, i, height)).unwrap()[3 * near(at / 3 % width, j, width) + at % 3]
            };
            (0..9).map(|tap| f64::from(kernel[tap / 3][tap % 3]) * f64::from(sample(tap / 3, tap % 3)) / 16.0).sum()
        };
        assert_near(&target, wanted, 0.5);
    }
}

#[test]
fn yuv_is_bt601() {
    for (width, height) in SIZES {
        let (source, half) = (picture(4 * width, height), width.div_ceil(2));
        let source = padded(&source, 4 * width);
        let [mut y, mut u, mut v] =
            [width * height, half * height.div_ceil(2), half * height.div_ceil(2)].map(|size| vec![0; size]);
        imaging::to_yuv420::<4>(
            source,
            &mut packed(&mut y, width),
            &mut packed(&mut u, half),
            &mut packed(&mut v, half),
        )
        .unwrap();
        let mix = |x: usize, y: usize, weights: [f64; 3]| {
            let pixel = &source.row(y.min(height - 1)).unwrap()[4 * x.min(width - 1)..];
            pixel.iter().zip(weights).map(|(&sample, weight)| f64::from(sample) * weight / 255.0).sum::<f64>()
        };
        assert_near(&y, |at| 16.0 + mix(at % width, at / width, [65.481, 128.553, 24.966]), 0.55);
        for (plane, weights) in [(u, [-37.797, -74.203, 112.0]), (v, [112.0, -93.786, -18.214])] {
            let corner =
                |at: usize, corner: usize| mix(at % half * 2 + corner % 2, at / half * 2 + corner / 2, weights) / 4.0;
            assert_near(&plane, |at| 128.0 + (0..4).map(|it| corner(at, it)).sum::<f64>(), 0.55);
        }
    }
}

#[test]
fn bad_pictures_say_why() {
    let unfilter = |bytes: &mut [u8], width| imaging::unfilter::<3>(&mut packed(bytes, width)).unwrap_err();
    assert_eq!(
        unfilter(&mut [0, 1, 2, 3, 9, 1, 2, 3], 4),
        ErrorOr::Returned(Problem::UnknownFilter { row: 1, found: 9 })
    );
    assert_eq!(unfilter(&mut [0; 5], 5).to_string(), "partial pixel (bytes: 4, channels: 3)");
    assert_eq!(unfilter(&mut [], 4), ErrorOr::Returned(Problem::Empty));
    let error = imaging::convolve::<1>(padded(&[0; 10], 2), &mut packed(&mut [0; 2], 2), &[[0; 3]; 3], 0).unwrap_err();
    assert_eq!(error, ErrorOr::Returned(Problem::WrongSize { width: 2, height: 2 }));
}
