//! Timing the builds side by side.

use std::time::{Duration, Instant};

use crate::call::Call;
use crate::foreign::Libraries;
use crate::inputs::Mode;
use crate::kernel::{Build, Kernel};

/// Long beside the clock's own cost, and short enough that most batches are not interrupted.
const BATCH: Duration = Duration::from_micros(200);
const ROUNDS: usize = 60;

pub struct Timing {
    pub kernel: &'static Kernel,
    /// For one call of each build that was timed.
    nanoseconds: Vec<(Build, f64)>,
}

impl Timing {
    /// The least time among `builds`, unless none of them was timed.
    pub fn fastest(&self, builds: &[Build]) -> Option<f64> {
        self.nanoseconds.iter().filter(|(build, _)| builds.contains(build)).map(|&(_, time)| time).reduce(f64::min)
    }

    /// The least time among `theirs`, over the least among `ours`.
    pub fn ratio(&self, theirs: &[Build], ours: &[Build]) -> Option<f64> {
        Some(self.fastest(theirs)? / self.fastest(ours)?)
    }
}

/// The least time of each build. A round visits every kernel, so that a busy second costs each only a few of its samples.
pub fn measure(
    kernels: &[&'static Kernel],
    builds: &[Build],
    libraries: &Libraries,
    mode: Mode,
) -> Result<Vec<Timing>, String> {
    let (mut timings, mut batches) = (Vec::new(), Vec::new());
    for &kernel in kernels {
        let calls = kernel.agreed_calls(builds, libraries, mode)?;
        timings.push(Timing { kernel, nanoseconds: calls.iter().map(|&(build, _)| (build, f64::INFINITY)).collect() });
        batches.push(Vec::from_iter(calls.into_iter().map(|(_, mut call)| (batch_size(&mut *call), call))));
    }
    for _ in 0..ROUNDS {
        for (timing, batches) in timings.iter_mut().zip(&mut batches) {
            for ((_, least), (passes, call)) in timing.nanoseconds.iter_mut().zip(batches) {
                // The first batch fills the caches and trains the branch predictor.
                let elapsed = time(&mut **call, *passes).min(time(&mut **call, *passes));
                *least = least.min(elapsed.as_nanos() as f64 / (*passes as f64 * mode.pool_size() as f64));
            }
        }
    }
    Ok(timings)
}

fn batch_size(call: &mut dyn Call) -> u64 {
    let mut size = 1;
    while (0..3).any(|_| time(call, size) < BATCH) {
        size *= 2;
    }
    size
}

fn time(call: &mut dyn Call, passes: u64) -> Duration {
    let start = Instant::now();
    call.repeat(passes);
    start.elapsed()
}
