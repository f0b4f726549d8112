//! The README's chart: each build's speed over all the kernels, as a multiple of checked Rust's.

use crate::kernel::Build;
use crate::report::geometric_mean;
use crate::timing::Timing;

const WIDTH: usize = 720;
const BARS_START: usize = 280;
const LONGEST_BAR: f64 = 380.0;
const ROW: usize = 24;

pub fn svg(timings: &[Timing], caption: &str) -> String {
    // ISPC and the crates have only some of the kernels, so their means would not compare with these.
    let builds = [
        (Build::Chuchu, "chuchu, checked", "#d9480f"),
        (Build::Checked, "Rust, checked", "#495057"),
        (Build::Release, "Rust, unchecked", "#adb5bd"),
        (Build::native_rust(), "Rust, unchecked, built for this CPU", "#adb5bd"),
        (Build::Clang, "C by clang, unchecked, built for this CPU", "#adb5bd"),
    ];
    let bar = |(build, label, colour)| Some((label, colour, speed(build, timings)?));
    let bars: Vec<_> = builds.into_iter().filter_map(bar).collect();
    let fastest = bars.iter().map(|bar| bar.2).fold(1.0, f64::max);
    let title = format!("Speed on {} kernels, as a multiple of Rust with overflow checks on", timings.len());
    let mut shapes = vec![format!(r#"<text x="20" y="32" font-size="17" font-weight="bold">{title}</text>"#)];
    let mut y = 32 + ROW / 2;
    for (label, colour, speed) in bars {
        y += ROW;
        let (top, length) = (y - 13, (speed / fastest * LONGEST_BAR).round() as usize);
        shapes.extend([
            format!(r#"<text x="{}" y="{y}" text-anchor="end">{label}</text>"#, BARS_START - 8),
            format!(r#"<rect x="{BARS_START}" y="{top}" width="{length}" height="17" fill="{colour}"/>"#),
            format!(r#"<text x="{}" y="{y}">{speed:.2}×</text>"#, BARS_START + length + 6),
        ]);
    }
    y += ROW * 3 / 2;
    let caption = caption.replace('&', "&amp;").replace('<', "&lt;");
    shapes.push(format!(r#"<text x="20" y="{y}" font-size="11">Geometric means. {caption}</text>"#));
    let (height, shapes) = (y + 16, shapes.join("\n"));
    // A background of its own keeps it legible on a dark page.
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="#212529">
<title>{title}</title>
<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>
{shapes}
</svg>
"##
    )
}

/// A build's mean speed, if it was timed.
fn speed(build: Build, timings: &[Timing]) -> Option<f64> {
    let speeds: Option<Vec<_>> = timings.iter().map(|timing| timing.ratio(&[Build::Checked], &[build])).collect();
    Some(geometric_mean(&speeds?))
}
