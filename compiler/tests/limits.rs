//! A program just inside each limit is accepted, and one past it gets one clear error. Damaged text never panics.

use std::path::Path;

use chuchu::check::{Checked, check};
use chuchu::diagnostic::{Style, render};
use chuchu::limits::{self, CHAIN, NESTING};
use chuchu::source::MemoryLoader;

/// What is printed, unless the program is accepted.
fn refusal(mut loader: MemoryLoader) -> Option<String> {
    let work = || {
        let Checked { sources, diagnostics, program, .. } = check(Path::new("main.chuchu"), Path::new(""), &mut loader);
        assert_eq!(program.is_none(), diagnostics.iter().any(|diagnostic| diagnostic.is_error()));
        diagnostics.iter().for_each(|diagnostic| drop(diagnostic.to_json(&sources)));
        program.is_none().then(|| render(&diagnostics, &sources, Style::Plain))
    };
    limits::on_large_stack(work).unwrap()
}

fn file(text: impl Into<Vec<u8>>) -> MemoryLoader {
    MemoryLoader::default().with("main.chuchu", text)
}

#[track_caller]
fn assert_limit(inside: usize, past: usize, program: impl Fn(usize) -> MemoryLoader) {
    assert_eq!(refusal(program(inside)), None);
    let printed = refusal(program(past)).expect("it is past the limit");
    assert!(printed.starts_with("error: ") && printed.lines().next().unwrap().contains("the limit of"), "{printed}");
    assert!(printed.matches("error: ").count() == 1 && printed.len() < 2000, "{printed}");
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

#[test]
fn nesting() {
    for (start, open, middle, close) in [
        ("show ", "(", "1", ")"),
        ("show ", "[", "1", "]"),
        ("show ", "abs(", "1", ")"),
        ("show ", "!", "true", ""),
        ("show ", "if true { ", "1", " } else { 2 }"),
        ("show ", "if ", "true", " { true } else { false }"),
        ("", "while false {\n", "", "}\n"),
        ("declare x: ", "result<", "int", ">"),
        ("declare x: ", "", "int", "[]"),
    ] {
        let program = |depth| file(format!("{start}{}{middle}{}", open.repeat(depth), close.repeat(depth)));
        assert_limit(NESTING, NESTING + 1, program);
        assert_limit(1, 50_000, program);
    }
}

#[test]
fn nesting_of_types_that_are_not_written_out() {
    let arrays = |depth| numbered(depth, |n| format!("assign a{} as [a{n}]", n + 1));
    assert_limit(NESTING, NESTING + 1, |depth| file(format!("assign a0 as 1\n{}", arrays(depth))));
    let records = |depth| numbered(depth, |n| format!("record R{n} {{ inner: R{} }}", n + 1));
    assert_limit(NESTING - 1, NESTING, |depth| file(format!("{}record R{depth} {{ x: int }}", records(depth))));
}

#[test]
fn chains() {
    for (start, link) in
        [("show 1", " + 1"), ("const C as 1", " + 1"), ("show [1]", "[0..]"), ("assign b as true\nshow b", " && b")]
    {
        assert_limit(CHAIN - 1, CHAIN + 1, |length| file(format!("{start}{}", link.repeat(length))));
    }
    assert_limit(CHAIN, CHAIN + 1, |arms| file(format!("if true {{}}{}", " else if true {}".repeat(arms))));
    assert_limit(CHAIN - 1, CHAIN, |arms| {
        file(format!("show if true {{ 1 }}{} else {{ 1 }}", " else if true { 1 }".repeat(arms)))
    });
}

#[test]
fn constants_may_be_chained_without_limit_only_in_order() {
    let forward =
        |count| numbered(count, |n| format!("const C{n} as C{} + 1", n + 1)) + &format!("const C{count} as 0");
    assert_limit(1000, 2000, |count| file(forward(count)));
    assert_eq!(refusal(file(forward(10_000).lines().rev().collect::<Vec<_>>().join("\n"))), None);
}

#[test]
fn sizes() {
    assert_limit(limits::FILE_SIZE, limits::FILE_SIZE + 1, |size| file(format!("//{}", "x".repeat(size - 2))));
    assert_limit(limits::NAME_LENGTH, limits::NAME_LENGTH + 1, |length| {
        file(format!("declare {}", "x".repeat(length)))
    });
    let bytes = limits::VALUE_SIZE as usize;
    assert_limit(bytes, bytes + 1, |length| file(format!("declare x: u8[{length}]")));
    assert_limit(1, i64::MAX as usize, |length| file(format!("declare x: int[{length}][0]")));
    assert_limit(1024, 1025, |rows| file(format!("const TABLE as [[0; 1024]; {rows}]")));
    assert_limit(0, i64::MAX as usize, |length| file(format!("const TABLE as [0; {length}]")));
    let doubled = |count| numbered(count, |n| format!("const S{} as S{n} + S{n}", n + 1));
    assert_limit(20, 64, |count| file(format!("const S0 as \"x\"\n{}", doubled(count))));
    assert_limit(8, 17, |count| file(numbered(count, |n| format!("const T{n} as [0; 1 << 20]"))));
}

#[test]
fn import_depth() {
    assert_limit(limits::IMPORT_DEPTH, limits::IMPORT_DEPTH + 1, |files| {
        (1..files).fold(file("use module m1"), |loader, n| {
            let import = if n + 1 < files { format!("use module m{}", n + 1) } else { String::new() };
            loader.with(format!("m{n}.chuchu"), format!("module m\n{import}"))
        })
    });
}

#[test]
fn the_number_and_the_width_of_errors() {
    for line in ["show missing\n", "show )\n", "@\n", "x = 1;\n", "use module gone\n", "missing + "] {
        let printed = refusal(file(line.repeat(20_000))).unwrap();
        assert!(printed.matches("error: ").count() <= limits::DIAGNOSTICS + 1 && printed.len() < 50_000, "{line}");
    }
    for padding in [2_000, 200_000] {
        let printed = refusal(file(format!("show \"{}\" + 1 {}", "é".repeat(padding), " ".repeat(padding)))).unwrap();
        assert!(
            printed.contains("main.chuchu:1:") && printed.lines().all(|line| line.chars().count() < 200),
            "{printed}"
        );
    }
}

#[test]
fn a_program_with_any_piece_missing_or_doubled_is_reported_without_a_panic() {
    let text = "use module std.math\nexport record P { x: u8[N], s: result<string> }\nconst N as 1 << 1 /* é */\n\
        function f(inout p: P, q: float) be int {\n    declare d\n    for i in 0..N step 1 { reassign p.x[i..] += 'a' }\n    \
        if q > math.pi { reassign d as [1; 2] } else if !true { return -1 } else { fail(\"\\u{e9}\") }\n    free q\n    \
        return if d == [] { 1 } else { sum(append(d, u8.max)) }\n}\ntest \"t\" { assign p as P { x: [1, 2], s: err<string>(1) }\n\
        while true { assert_equal(f(inout p, 1.5e3), 0x1) } }\n";
    assert_eq!(refusal(file(text)), None);
    let cuts: Vec<_> = text.char_indices().map(|(at, _)| at).collect();
    for width in [1, 2, 5, 13] {
        for window in cuts.windows(width + 1) {
            let (start, end) = (window[0], window[width]);
            refusal(file(format!("{}{}", &text[..start], &text[end..])));
            refusal(file(format!("{}{}", &text[..end], &text[start..])));
        }
    }
}
