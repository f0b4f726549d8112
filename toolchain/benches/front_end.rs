//! How quickly a large program is checked, and how quickly the language server answers after a keystroke.
//!
//! `cargo bench -p chuchu-toolchain --bench front_end`

#[allow(dead_code)]
#[path = "../tests/support/editor.rs"]
mod editor;

use std::time::{Duration, Instant};

use serde_json::json;

/// One of these is 25 lines. `#` is its number, and `@` that of the one before.
const UNIT: &str = r#"
// The state of filter #.
record State# {
    taps: i16[4]
    history: i32[]
    name: string
}

const GAIN# as 3 * # % 7 + 1

// Filters the samples in place, and gives their peak.
function filter#(inout samples: i16[], scale: float) be int {
    assign state as State# { taps: [1, -2, 3, GAIN#], history: [0; 4], name: "stage " + to_string(#) }
    declare peak
    if length(samples) > 4 && scale >= 0.5 { reassign peak as 0 } else { return GAIN@ }
    for i in 0..length(samples) - 4 step 2 {
        assign total as sum(i32(samples[i..i + 4]) * state.taps) + state.history[i % 4]
        reassign samples[i] as i16.saturate(total * scale / GAIN#)
        reassign peak as max(peak, abs(total >> 2 & 0xFFFF))
    }
    while peak > 1000 {
        reassign peak -= if state.name == "" { 1 } else { peak / 2 }
    }
    return peak + filter@(inout samples[1..], scale - 1)
}
"#;

fn program(lines: usize) -> String {
    let units = lines / UNIT.lines().count();
    let unit =
        |number: usize| UNIT.replace('#', &number.to_string()).replace('@', &number.saturating_sub(1).to_string());
    (0..units).map(unit).collect::<String>()
        + &format!("assign samples: i16[] as []\nshow filter{}(inout samples, 1)\n", units - 1)
}

/// Programs that tempt a checker to take quadratic time. What is between two bars is repeated, with its number for `#`.
const SHAPES: [(&str, &str); 5] = [
    ("unassigned variables", "assign c as true\n|declare v#: int\n||if c { reassign v# as 1 }\n|"),
    ("variables freed in loops", "|assign v# as [1]\n||while false { free v# }\n|"),
    ("wrong calls", "function f(|p#: int, |) {}\n|f(#)\n|"),
    ("fields", "record R { |f#: int, |}\nfunction g(r: R) {\n|show r.f#\n|}\n"),
    ("unclosed brackets", "|show (#\n|"),
];

/// From the quickest.
fn times(runs: usize, mut work: impl FnMut(usize)) -> Vec<Duration> {
    let timed = |run| {
        let started = Instant::now();
        work(run);
        started.elapsed()
    };
    let mut times: Vec<Duration> = (0..runs).map(timed).collect();
    times.sort();
    times
}

/// The median and the worst of several runs, in milliseconds.
fn measure(runs: usize, work: impl FnMut(usize)) -> String {
    let times = times(runs, work);
    let [median, worst] = [times[runs / 2], times[runs - 1]].map(|time| time.as_secs_f64() * 1e3);
    format!("median {median:8.1} ms, worst {worst:8.1} ms")
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("main.chuchu");
    for lines in [10_000, 100_000, 400_000] {
        std::fs::write(&path, program(lines)).unwrap();
        let mut check = std::process::Command::new(env!("CARGO_BIN_EXE_chuchu-toolchain"));
        check.arg("check").arg(&path);
        println!("check, {lines:6} lines:            {}", measure(7, |_| assert!(check.status().unwrap().success())));
    }

    for (name, shape) in SHAPES {
        let [small, large] = [4_000, 40_000].map(|count| {
            let repeated = |piece: &str| (0..count).map(|n| piece.replace('#', &n.to_string())).collect::<String>();
            let pieces = shape.split('|').enumerate();
            let text: String =
                pieces.map(|(at, piece)| if at % 2 == 1 { repeated(piece) } else { piece.into() }).collect();
            std::fs::write(&path, text).unwrap();
            let mut check = std::process::Command::new(env!("CARGO_BIN_EXE_chuchu-toolchain"));
            check.arg("check").arg(&path);
            times(5, |_| assert!(matches!(check.output().unwrap().status.code(), Some(0 | 1))))[0]
        });
        println!("ten times the {:26} {:4.1} times as long", format!("{name}:"), large.div_duration_f64(small));
    }

    let (text, uri) = (program(5_000), editor::uri(&path));
    let last = text.lines().count();
    let mut editor = editor::Editor::start();
    editor.open(&uri, &text);
    for (method, typed) in [
        ("hover", "show filter9"),
        ("completion", "show fil"),
        ("signatureHelp", "show filter9(inout samples, "),
        ("definition", "show filter9"),
        ("references", "show filter9(inout samples, 1) + GAIN9"),
        ("rename", "show GAIN9"),
        ("documentSymbol", ""),
        ("formatting", "show  1"),
    ] {
        let extra = json!({"context": {"includeDeclaration": true, "triggerKind": 1, "isRetrigger": false}, "newName": "LEVEL",
            "options": {"tabSize": 4, "insertSpaces": true}});
        let times = measure(21, |run| {
            editor.change(&uri, &format!("{text}{typed}{}", "\n".repeat(run)));
            assert!(!editor.at(method, &uri, (last, typed.len()), extra.clone()).unwrap().is_null());
        });
        println!("an edit, then {:18} {times}", format!("{method}:"));
    }
}
