//! Times one frame of the fire demo's update beside the same code in Rust. It needs no SDL.
//!
//! Run it with `cargo run --release -p chuchu-bench-fire`.

use std::hint::black_box;
use std::time::Instant;

chuchu_runtime::include_module!(flames);

const WIDTH: usize = flames::WIDTH as usize;
const HEIGHT: usize = flames::HEIGHT as usize;
const FUEL: usize = flames::FUEL as usize;
const FRAMES: u32 = 1000;

fn noise(n: u32) -> u32 {
    let mixed = n.wrapping_mul(0x9E37_79B1);
    (mixed ^ mixed >> 15).wrapping_mul(0x85EB_CA77)
}

#[inline(never)]
fn spread(heat: &mut [u8], seed: u32) {
    for i in 0..FUEL {
        let chance = noise((i as u32).wrapping_add(seed));
        let (here, below) = (heat[i], heat[i + WIDTH]);
        let (left, right) = (heat[i + 4 * WIDTH - 1], heat[i + 4 * WIDTH + 1]);
        let drift = chance >> 30;
        let source = if drift == 0 {
            here
        } else if drift == 1 {
            below
        } else if drift == 2 {
            left
        } else {
            right
        };
        heat[i] = source.saturating_sub(u8::from(chance >> 26 & 15 < 5));
    }
}

#[inline(never)]
fn colors(heat: &[u8]) -> Vec<u32> {
    let glow = |heat: u8, start: i16, rate: i16| ((i16::from(heat) - start) * rate).clamp(0, 255) as u32;
    heat.iter().map(|&heat| glow(heat, 0, 16) << 16 | glow(heat, 8, 11) << 8 | glow(heat, 26, 26)).collect()
}

/// Keeps the least time that `work` has taken, in microseconds.
fn time<T>(best: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = black_box(work());
    *best = best.min(start.elapsed().as_secs_f64() * 1e6);
    result
}

fn main() -> Result<(), chuchu_runtime::Error> {
    let mut theirs = vec![0; WIDTH * HEIGHT];
    theirs[FUEL..].fill(flames::WHITE_HOT as u8);
    let mut ours = theirs.clone();
    let (mut rust, mut chuchu) = ([f64::INFINITY; 2], [f64::INFINITY; 2]);
    for frame in 0..FRAMES {
        let seed = black_box(noise(frame));
        time(&mut rust[0], || spread(&mut theirs, seed));
        time(&mut chuchu[0], || flames::spread(&mut ours, seed))?;
        // Each picture is dropped before the next is made, as in the demo. Two at once would time the kernel's paging.
        time(&mut rust[1], || colors(&theirs));
        time(&mut chuchu[1], || flames::colors(&ours))?;
        assert!(theirs == ours, "frame {frame} differs");
    }
    assert!(colors(&theirs) == flames::colors(&ours)?, "the colours differ");

    println!("{:<8}{:>10}{:>10}{:>8}  (microseconds, best of {FRAMES} frames)", "", "Rust", "chuchu", "ratio");
    let total = ("frame", rust.iter().sum(), chuchu.iter().sum());
    for (name, rust, chuchu) in [("spread", rust[0], chuchu[0]), ("colors", rust[1], chuchu[1]), total] {
        println!("{name:<8}{rust:>10.1}{chuchu:>10.1}{:>8.2}", rust / chuchu);
    }
    Ok(())
}
