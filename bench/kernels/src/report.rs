//! The timings as Markdown tables, beside the targets.

use crate::inputs::Mode;
use crate::kernel::{Build, Class};
use crate::timing::{Timing, geometric_mean};

/// No kernel should take longer than this many times checked Rust's time, in any mode.
const SLOWEST: f64 = 1.25;

/// The least geometric mean wanted against checked, release and tuned Rust, on typical inputs.
fn targets(class: Class) -> [Option<f64>; 3] {
    #[cfg(target_arch = "x86_64")]
    let has_avx512 = is_x86_feature_detected!("avx512vl");
    #[cfg(not(target_arch = "x86_64"))]
    let has_avx512 = false;
    match (class, Build::best_vectors()) {
        (Class::Integer, Build::Release) => [None; 3],
        (Class::Integer, Build::Native) if has_avx512 => [Some(8.0), Some(2.0), Some(0.75)],
        (Class::Integer, _) => [Some(6.0), Some(1.6), Some(0.75)],
        (Class::Float, _) => [None, None, Some(0.95)],
        (Class::Scalar, _) => [Some(1.0), None, None],
    }
}

pub fn print_kernels(mode: Mode, timings: &[Timing]) {
    println!("| {:<25} | chuchu, ns | checked | release |   tuned |", format!("Kernel, {} inputs", mode.name()));
    println!("|---------------------------|-----------:|--------:|--------:|--------:|");
    for timing in timings {
        let name = format!("{} {}", timing.kernel.class.name(), timing.kernel.name);
        let [checked, release, tuned] = timing.ratios();
        println!("| {name:<25} | {:>10.1} | {checked:>7.2} | {release:>7.2} | {tuned:>7.2} |", timing.nanoseconds[0]);
    }
    println!();
}

pub fn print_means(runs: &[(Mode, Vec<Timing>)]) {
    println!("| Geometric mean   | {:>22} | {:>22} | {:>22} |", "checked", "release", "tuned");
    println!("|------------------|{0:->23}:|{0:->23}:|{0:->23}:|", "");
    for (mode, timings) in runs {
        for class in Class::ALL {
            let timings: Vec<_> = timings.iter().filter(|timing| timing.kernel.class == class).collect();
            if timings.is_empty() {
                continue;
            }
            print!("| {:<16} |", format!("{}, {}", class.name(), mode.name()));
            for (column, target) in targets(class).into_iter().enumerate() {
                let mean = geometric_mean(timings.iter().map(|timing| timing.ratios()[column]));
                let cell = match target.filter(|_| *mode == Mode::Typical) {
                    Some(target) => format!("{mean:.2} ({} {target})", if mean < target { "misses" } else { "meets" }),
                    None => format!("{mean:.2}"),
                };
                print!(" {cell:>22} |");
            }
            println!();
        }
    }
    println!("\nKernels that take over {SLOWEST} times checked Rust's time:\n");
    for (mode, timings) in runs {
        let shares = timings.iter().map(|timing| (timing.kernel.name, timing.ratios()[0].recip()));
        let slow: Vec<_> = shares.filter(|slow| slow.1 > SLOWEST).map(|(name, x)| format!("`{name}` {x:.2}")).collect();
        println!("- {} inputs: {}", mode.name(), if slow.is_empty() { "none".into() } else { slow.join(", ") });
    }
}
