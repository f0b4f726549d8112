//! The timings and counts as Markdown tables, beside the targets.

use std::fs;

use crate::arm::Count;
use crate::inputs::Mode;
use crate::kernel::{Class, Vectors};
use crate::timing::{Timing, geometric_mean};

/// No kernel should take longer than this many times checked Rust's time, in any mode.
const SLOWEST: f64 = 1.25;

/// The greatest geometric mean wanted of our ARMv7 count over checked Rust's, on integer kernels: with NEON, and without.
const ARM_TARGETS: [f64; 2] = [0.5, 1.0];

/// The least geometric mean wanted against checked, release and tuned Rust, on typical inputs.
fn targets(class: Class) -> [Option<f64>; 3] {
    match (class, Vectors::in_use()) {
        (Class::Integer, Vectors::Baseline) => [None; 3],
        (Class::Integer, Vectors::Avx2) => [Some(6.0), Some(1.6), Some(0.75)],
        (Class::Integer, Vectors::Avx512) => [Some(8.0), Some(2.0), Some(0.75)],
        (Class::Float, _) => [None, None, Some(0.95)],
        (Class::Scalar, _) => [Some(1.0), None, None],
    }
}

/// The processor, its vectors and the version of Rust, as a sentence.
pub fn machine() -> String {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or(std::env::consts::ARCH, |model| model.1);
    format!("Measured on {model} with {}, against {}.", Vectors::in_use().name(), chuchu_bench_twins::RUSTC)
}

/// All three ratios for the first run, and beside them each other run's ratio to checked Rust.
pub fn print_kernels(runs: &[(Mode, Vec<Timing>)]) {
    let Some(((mode, timings), others)) = runs.split_first() else { return };
    print!("| {:<25} | chuchu, ns | checked | release |   tuned |", format!("Kernel, {} inputs", mode.name()));
    others.iter().for_each(|(mode, _)| print!(" {:>16} |", format!("checked, {}", mode.name())));
    print!("\n|---------------------------|-----------:|--------:|--------:|--------:|");
    println!("{}", "-----------------:|".repeat(others.len()));
    for (row, timing) in timings.iter().enumerate() {
        let name = format!("{} {}", timing.kernel.class.name(), timing.kernel.name);
        let [checked, release, tuned] = timing.ratios();
        print!("| {name:<25} | {:>10.1} | {checked:>7.2} | {release:>7.2} | {tuned:>7.2} |", timing.nanoseconds[0]);
        others.iter().for_each(|(_, timings)| print!(" {:>16.2} |", timings[row].ratios()[0]));
        println!();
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
                    Some(target) => verdict(mean, target, mean >= target),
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

pub fn print_counts(mode: Mode, counts: &[Count]) {
    let heading = format!("Kernel, {} inputs", mode.name());
    println!("| {heading:<25} | checked Rust, instructions | {:>18} | {:>18} |", "with NEON", "without");
    println!("|{0:-<27}|{0:->27}:|{0:->19}:|{0:->19}:|", "");
    for class in Class::ALL {
        let counts: Vec<_> = counts.iter().filter(|count| count.kernel.class == class).collect();
        for count in &counts {
            let (name, [neon, plain]) = (format!("{} {}", class.name(), count.kernel.name), count.ratios());
            println!("| {name:<25} | {:>26} | {neon:>18.2} | {plain:>18.2} |", count.instructions[1][1]);
        }
        if !counts.is_empty() {
            let [neon, plain] = [0, 1].map(|column| {
                let (mean, target) = (geometric_mean(counts.iter().map(|it| it.ratios()[column])), ARM_TARGETS[column]);
                match (class, mode) {
                    (Class::Integer, Mode::Typical) => verdict(mean, target, mean <= target),
                    _ => format!("{mean:.2}"),
                }
            });
            println!("| {:<25} | {:>26} | {neon:>18} | {plain:>18} |", format!("**{}, mean**", class.name()), "");
        }
    }
    println!();
}

fn verdict(mean: f64, target: f64, is_met: bool) -> String {
    format!("{mean:.2} ({} {target})", if is_met { "meets" } else { "misses" })
}
