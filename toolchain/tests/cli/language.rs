//! The language's manual is true, and the example programs work.

use std::fs;
use std::path::Path;

use chuchu::editor::{Analysis, Kind};
use chuchu::limits;
use chuchu::source::MemoryLoader;
use libtest_mimic::Trial;

use crate::support::{Run, Sandbox, repository};

pub fn trials() -> Vec<Trial> {
    crate::trials![true => the_manuals_examples_print_what_it_says, the_manual_has_every_builtin_and_limit, the_example_programs_work]
}

fn manual() -> String {
    fs::read_to_string(repository().join("docs/language.md")).unwrap()
}

/// An example is followed by its output, or holds tests, or is a module that opens with a comment giving its path.
fn the_manuals_examples_print_what_it_says() {
    let (manual, sandbox) = (manual() + &fs::read_to_string(repository().join("README.md")).unwrap(), Sandbox::new());
    let blocks: Vec<_> = manual.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')).collect();
    for (at, &(_, code)) in blocks.iter().enumerate().filter(|(_, block)| block.0 == "chuchu") {
        let module =
            code.lines().next().and_then(|line| line.strip_prefix("// ")).filter(|path| path.ends_with(".chuchu"));
        sandbox.write(module.unwrap_or("main.chuchu"), code);
        if let Some(&("text", expected)) = blocks.get(at + 1) {
            let ran = sandbox.toolchain("run --interpret main.chuchu").run();
            assert!(
                (ran.stdout.clone() + &ran.stderr).starts_with(expected) && ran.stdout.len() <= expected.len(),
                "{code}{ran:?}"
            );
        } else if module.is_none() {
            sandbox.toolchain("test main.chuchu").run().succeeds().says("1 passed");
        }
        if let Ok(formatted) = chuchu::editor::format(Path::new(""), code.into()) {
            assert_eq!(formatted, code);
        }
    }
}

fn the_manual_has_every_builtin_and_limit() {
    let manual = manual() + &fs::read_to_string(repository().join("docs/std.md")).unwrap();
    let code = manual.split("```").step_by(2).flat_map(|prose| prose.split('`').skip(1).step_by(2));
    let words: Vec<_> = code.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
    for owner in ["", "math.", "text.", "sys.", "u8.", "f32."] {
        let text = format!("use module std.math\nuse module std.text\nuse module std.sys\nshow {owner}");
        let analysis = Analysis::new(Path::new("main"), &mut MemoryLoader::default().with("main", text.clone()));
        let names = analysis.completions(text.len() as u32);
        assert!(!names.is_empty());
        for name in names.iter().filter(|name| name.kind != Kind::Module).map(|completion| &completion.name) {
            assert!(words.contains(&name.as_str()), "the manual lacks {owner}{name}");
        }
    }

    let table = manual.split("\n## ").find(|section| section.starts_with("Limits")).unwrap();
    let stated: Vec<u64> = table.lines().filter_map(|row| row.rsplit('|').nth(1)?.trim().parse().ok()).collect();
    use limits::*;
    let counts = [FILE_SIZE, NAME_LENGTH, NESTING, CHAIN, INSTANCES, INSTANCE_DEPTH, IMPORT_DEPTH].map(|it| it as u64);
    let sizes = [VALUE_SIZE, CONSTANT_SIZE, CONSTANT_WORK, CONSTANT_STEPS, DIAGNOSTICS as u64];
    assert_eq!(stated, [&counts[..], &sizes].concat());
    assert_eq!(VARIANTS, CHAIN, "they share a row");
}

fn the_example_programs_work() {
    let sandbox = Sandbox::new();
    let run = |name: &str, arguments: &str, input: &str| {
        let program = repository().join("examples/programs").join(name).with_extension("chuchu");
        sandbox.toolchain("test").arg(&program).run().succeeds().never_says("warning").never_says(" 0 passed");
        let input = fs::File::open(sandbox.write("input", input)).unwrap();
        sandbox.toolchain("run").arg(&program).arg("--").args(arguments.split_whitespace()).stdin(input).run()
    };
    run("calculator", "", "2 * (3 + 4) - 1 / 2\n1 +\n").prints("13.5\ncolumn 4: expected a number\n");
    run("words", "2", "The cat, the hat.\nTHE HAT!\n").prints("     3 the\n     2 hat\n");
    let solution =
        "534678912\n672195348\n198342567\n859761423\n426853791\n713924856\n961537284\n287419635\n345286179\n";
    let puzzle = "53..7....\n6..195...\n.98....6.\n8...6...3\n4..8.3..1\n7...2...6\n.6....28.\n...419..5\n....8..79\n";
    run("sudoku", "", puzzle).prints(solution);
    run("mandelbrot", "set.pgm", "").prints("wrote set.pgm\n");
    let (picture, header) = (sandbox.read("set.pgm"), "P5 900 600 255\n");
    assert_eq!((&picture[..header.len()], picture.len()), (header.as_bytes(), header.len() + 900 * 600));
    assert_eq!(picture[header.len() + 300 * 900 + 600], 0, "the origin is in the set");
}
