//! The README's chart: each build's speed in each class, as a multiple of checked Rust's.

use crate::kernel::Class;
use crate::timing::{Timing, geometric_mean};

const WIDTH: usize = 720;
const BARS_START: usize = 260;
const LONGEST_BAR: f64 = 400.0;
const ROW: usize = 22;

/// Labels and colours, in the order of `Build::compared`.
const BUILDS: [(&str, &str); 4] = [
    ("chuchu, checked", "#d9480f"),
    ("Rust, checked", "#495057"),
    ("Rust, unchecked", "#adb5bd"),
    ("Rust, unchecked, tuned to this CPU", "#adb5bd"),
];

pub fn svg(timings: &[Timing], caption: &str) -> String {
    let groups: Vec<_> = Class::ALL.into_iter().filter_map(|class| speeds(class, timings)).collect();
    let fastest = groups.iter().flat_map(|group| group.1).fold(1.0, f64::max);
    let title = "Speed, as a multiple of Rust with overflow checks on";
    let mut shapes = vec![format!(r#"<text x="20" y="32" font-size="17" font-weight="bold">{title}</text>"#)];
    let mut y = 32;
    for (heading, speeds) in groups {
        y += ROW * 3 / 2;
        shapes.push(format!(r#"<text x="20" y="{y}" font-weight="bold">{heading}</text>"#));
        for ((label, colour), speed) in BUILDS.into_iter().zip(speeds) {
            y += ROW;
            let (top, length) = (y - 13, (speed / fastest * LONGEST_BAR).round() as usize);
            shapes.extend([
                format!(r#"<text x="{}" y="{y}" text-anchor="end">{label}</text>"#, BARS_START - 8),
                format!(r#"<rect x="{BARS_START}" y="{top}" width="{length}" height="17" fill="{colour}"/>"#),
                format!(r#"<text x="{}" y="{y}">{speed:.2}×</text>"#, BARS_START + length + 6),
            ]);
        }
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

/// A class's heading and its builds' speeds, unless none of its kernels was timed.
fn speeds(class: Class, timings: &[Timing]) -> Option<(String, [f64; 4])> {
    let times: Vec<_> = timings.iter().filter(|timing| timing.kernel.class == class).map(|it| it.nanoseconds).collect();
    let heading = match class {
        Class::Integer => "Integer loops",
        Class::Float => "Float loops",
        Class::Scalar => "Scalar code and recursion",
    };
    let speeds = std::array::from_fn(|build| geometric_mean(times.iter().map(|times| times[1] / times[build])));
    (!times.is_empty()).then(|| (format!("{heading} ({} kernels)", times.len()), speeds))
}
