//! The timings and counts as Markdown tables.

use std::fs;

use crate::arm::Counts;
use crate::inputs::Mode;
use crate::kernel::{Build, Class, Kernel, Vectors};
use crate::timing::Timing;

/// The report names each kernel whose speed is under this share of checked Rust's.
const SLOW: f64 = 0.9;

/// The processor, its vectors and the compilers' versions, as a sentence.
pub fn machine(compilers: &[String]) -> String {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or(std::env::consts::ARCH, |model| model.1);
    let rustc = chuchu_bench_twins::RUSTC.split(" (").next().unwrap_or_default();
    let others: String = compilers.iter().map(|version| format!(", {version}")).collect();
    format!("Measured on {model} with {}, against {rustc}{others}.", Vectors::in_use().name())
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// The first run against every peer, and each other run against checked Rust.
pub fn print_timings(runs: &[(Mode, Vec<Timing>)]) {
    let columns = columns(runs);
    print_kernels(runs[0].0, &runs[0].1, &columns);
    print_means(&columns);
    print_slow(runs);
}

/// A peer's time over chuchu's, for each kernel that has that peer.
struct Column {
    /// In the table of kernels.
    heading: String,
    /// In the table of means.
    description: String,
    ratios: Vec<Option<f64>>,
}

fn columns(runs: &[(Mode, Vec<Timing>)]) -> Vec<Column> {
    let column = |timings: &[Timing], heading: &str, description: &str, theirs: &[Build], ours: &[Build]| Column {
        heading: heading.into(),
        description: description.into(),
        ratios: timings.iter().map(|timing| timing.ratio(theirs, ours)).collect(),
    };
    let (first, ours) = (&runs[0].1, &[Build::Chuchu]);
    let was_timed = |build| first.iter().any(|timing| timing.fastest(&[build]).is_some());
    let (heading, description) = if was_timed(Build::Clang) {
        ("native or clang", "the faster of native Rust and clang")
    } else {
        ("native", "native Rust")
    };
    let mut columns = vec![
        column(first, "checked", "checked Rust", &[Build::Checked], ours),
        column(first, "release", "release Rust", &[Build::Release], ours),
        column(first, heading, description, &[Build::native_rust(), Build::Clang], ours),
        column(first, "ISPC", "ISPC", &[Build::Ispc], ours),
        column(first, "crate", "the specialist crate", &[Build::Specialist], ours),
        column(
            first,
            "crate, tuned",
            "the specialist crate, with a tuned draft",
            &[Build::Specialist],
            &[Build::Tuned],
        ),
        column(first, "Rust back end", "its own Rust back end", &[Build::ThroughRust], ours),
    ];
    for (mode, timings) in &runs[1..] {
        let (heading, description) = (mode.name(), format!("checked Rust, on {} inputs", mode.name()));
        columns.push(column(timings, heading, &description, &[Build::Checked], ours));
    }
    columns.retain(|column| column.ratios.iter().any(Option::is_some));
    columns
}

fn print_kernels(mode: Mode, timings: &[Timing], columns: &[Column]) {
    let mut rows = vec![vec![format!("Kernel, {} inputs", mode.name()), "Kind".into(), "chuchu, ns".into()]];
    rows[0].extend(columns.iter().map(|column| column.heading.clone()));
    for (index, timing) in timings.iter().enumerate() {
        let time = timing.fastest(&[Build::Chuchu]).expect("chuchu is always timed");
        let mut row = vec![timing.kernel.name.into(), timing.kernel.kind.into(), format!("{time:.1}")];
        row.extend(columns.iter().map(|column| column.ratios[index].map(figure).unwrap_or_default()));
        rows.push(row);
    }
    print_table(2, &rows);
}

fn print_means(columns: &[Column]) {
    let mut rows = vec![["chuchu's speed against", "Kernels", "Geometric mean", "Least", "Greatest"].map(String::from)];
    for column in columns {
        let mut ratios: Vec<f64> = column.ratios.iter().flatten().copied().collect();
        ratios.sort_by(f64::total_cmp);
        let [mean, least, greatest] = [geometric_mean(&ratios), ratios[0], ratios[ratios.len() - 1]].map(figure);
        rows.push([column.description.clone(), ratios.len().to_string(), mean, least, greatest]);
    }
    print_table(1, &rows);
}

fn print_slow(runs: &[(Mode, Vec<Timing>)]) {
    println!("Kernels under {SLOW} of checked Rust's speed:\n");
    for (mode, timings) in runs {
        let entry = |timing: &Timing| {
            let ratio = timing.ratio(&[Build::Checked], &[Build::Chuchu])?;
            (ratio < SLOW).then(|| format!("`{}` {ratio:.3}", timing.kernel.name))
        };
        let slow: Vec<_> = timings.iter().filter_map(entry).collect();
        println!("- {} inputs: {}", mode.name(), if slow.is_empty() { "none".into() } else { slow.join(", ") });
    }
    println!();
}

pub fn print_counts(mode: Mode, kernels: &[&Kernel], columns: &[Counts]) {
    let row = |name: String, kind: &str, is_included: &dyn Fn(&Kernel) -> bool| {
        let mean = |column: &Counts| {
            let included = kernels.iter().zip(&column.ratios).filter(|(kernel, _)| is_included(kernel));
            figure(geometric_mean(&Vec::from_iter(included.map(|(_, &ratio)| ratio))))
        };
        Vec::from_iter([name, kind.into()].into_iter().chain(columns.iter().map(mean)))
    };
    let mut rows = vec![vec![format!("Instructions over checked Rust's, {} inputs", mode.name()), "Kind".into()]];
    rows[0].extend(columns.iter().map(|column| column.heading.into()));
    rows.extend(kernels.iter().map(|kernel| row(kernel.name.into(), kernel.kind, &|other| other.name == kernel.name)));
    for class in Class::ALL.into_iter().filter(|&class| kernels.iter().any(|kernel| kernel.class == class)) {
        rows.push(row(format!("**mean of {} kernels**", class.name()), "", &|kernel| kernel.class == class));
    }
    rows.push(row("**mean of all**".into(), "", &|_| true));
    print_table(2, &rows);
}

fn figure(ratio: f64) -> String {
    if ratio < 0.1 { format!("{ratio:.3}") } else { format!("{ratio:.2}") }
}

/// The first row is the headings. The first `labels` columns hold text, and the others numbers.
fn print_table(labels: usize, rows: &[impl AsRef<[String]>]) {
    let width = |column: usize| rows.iter().map(|row| row.as_ref()[column].len()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows[0].as_ref().len()).map(width).collect();
    for (index, row) in rows.iter().enumerate() {
        for (column, (cell, &width)) in row.as_ref().iter().zip(&widths).enumerate() {
            if column < labels { print!("| {cell:<width$} ") } else { print!("| {cell:>width$} ") }
        }
        println!("|");
        if index == 0 {
            for (column, width) in widths.iter().enumerate() {
                print!("|{}{}", "-".repeat(width + 1), if column < labels { '-' } else { ':' });
            }
            println!("|");
        }
    }
    println!();
}
