//! Timing the builds side by side.

use std::time::{Duration, Instant};

use crate::inputs::Mode;
use crate::kernel::{Call, Kernel};

/// Long beside the clock's own cost, and short enough that most batches are not interrupted.
const BATCH: Duration = Duration::from_micros(200);
const ROUNDS: usize = 60;

pub struct Timing {
    pub kernel: &'static Kernel,
    /// For one call of each of `Build::compared`.
    pub nanoseconds: [f64; 4],
}

impl Timing {
    /// Each Rust build's time over chuchu's.
    pub fn ratios(&self) -> [f64; 3] {
        let [ours, rust @ ..] = self.nanoseconds;
        rust.map(|theirs| theirs / ours)
    }
}

/// The least time of each build. A round visits every kernel, so that a busy second costs each only a few of its samples.
pub fn measure(kernels: &[&'static Kernel], mode: Mode) -> Vec<Timing> {
    let with_batch_size = |mut call: Box<dyn Call>| (batch_size(&mut *call), call);
    let mut batches: Vec<_> = kernels.iter().map(|kernel| kernel.agreed_calls(mode).map(with_batch_size)).collect();
    let mut timings: Vec<_> = kernels.iter().map(|kernel| Timing { kernel, nanoseconds: [f64::INFINITY; 4] }).collect();
    for _ in 0..ROUNDS {
        for (timing, batches) in timings.iter_mut().zip(&mut batches) {
            for (least, (size, call)) in timing.nanoseconds.iter_mut().zip(batches) {
                // The first batch fills the caches and trains the branch predictor.
                let elapsed = time(&mut **call, *size).min(time(&mut **call, *size));
                *least = least.min(elapsed.as_nanos() as f64 / *size as f64);
            }
        }
    }
    timings
}

fn batch_size(call: &mut dyn Call) -> u64 {
    let mut size = 1;
    while (0..3).any(|_| time(call, size) < BATCH) {
        size *= 2;
    }
    size
}

fn time(call: &mut dyn Call, times: u64) -> Duration {
    let start = Instant::now();
    call.repeat(times);
    start.elapsed()
}

pub fn geometric_mean(ratios: impl Iterator<Item = f64>) -> f64 {
    let logarithms: Vec<f64> = ratios.map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}
