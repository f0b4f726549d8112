//! What values cost, counted in allocations. Every case is also checked for leaks, by the case runner.

use chuchu::llvm::OptLevel;
use libtest_mimic::Trial;

use crate::support::{ARMV7, Run, has, has_target, heap, repository};
use crate::{Program, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        true => growing_and_shrinking_take_linear_space, nothing_is_copied_unless_the_program_could_tell,
            calls_leave_growing_linear;
        has("valgrind") => valgrind_finds_nothing;
        has_target(ARMV7) => arm32_reuses_its_heap_and_reports_its_end;
    ]
}

fn watch(source: &str, level: OptLevel) -> heap::Watched {
    heap::watch(&Program::at_level(source, "host", level).sandbox.path("program"), None, 0..0)
}

fn growing_and_shrinking_take_linear_space() {
    let source = r#"
        record Log { lines: string[], bytes: u8[] }
        function note(inout log: Log) {
            reassign log.bytes as concat(log.bytes, [1])
            reassign log.lines[1] as log.lines[1] + "y"
        }
        assign a: u8[] as []
        assign s as ""
        assign log as Log { lines: ["", ""], bytes: [] }
        for i in 0..10_000_000 {
            reassign a as append(a, u8.wrap(i))
            reassign s as s + "x"
            note(inout log)
        }
        show [length(a), length(s), length(log.bytes), length(log.lines[1])]
        while length(a) > 1 { reassign a as a[..length(a) - 1] }
        show a
    "#;
    for level in [OptLevel::O0, OptLevel::O3] {
        let heap::Watched { ran, requests, requested_bytes } = watch(source, level);
        ran.prints("[10000000, 10000000, 10000000, 10000000]\n[0]\n");
        assert!(requests < 150 && requested_bytes < 4 * 50_000_000, "{requests} requests for {requested_bytes} bytes");
    }
}

/// Each statement would copy a whole array every time, if it held on to that for longer than it must.
fn calls_leave_growing_linear() {
    let statements = [
        "reassign bag as changed(bag, i)",
        "reassign bag as rebuilt(bag, i)",
        "reassign w.bag as rebuilt(changed(w.bag, i), i)",
        "reassign w.rows[1] as pushed(w.rows[1], i)",
        "reassign w.items as append(w.items, advance(inout w))",
        "reassign w.items as append(w.items, seldom(inout w))",
        "reassign w.items[i] as w.items[seldom(inout w)] + w.items[grow(inout w)]",
        "reassign w.items[0] += w.grid[advance(inout w)]",
        "reassign w.rows[w.at * 0] as append(w.rows[w.at * 0], advance(inout w))",
        "reassign w.bag.name += to_string(advance(inout w))",
        "reassign w.at as w.bag.items[refill(inout w)]",
        "reassign w.bag.items as if i < 0 { w.bag.items } else { append(w.bag.items, i) }",
    ];
    let source = r#"
        record Bag { items: int[], count: int, name: string }
        record World { bag: Bag, items: int[], rows: int[][], grid: int[5000], at: int }
        function changed(bag: Bag, v: int) be Bag {
            reassign bag.items as append(bag.items, v)
            return bag
        }
        function rebuilt(bag: Bag, v: int) be Bag {
            return Bag { items: append(bag.items, v), count: length(bag.items), name: bag.name + "x" }
        }
        function pushed(items: int[], v: int) be int[] { return append(items, v) }
        function advance(inout w: World) be int {
            reassign w.at += 1
            return w.at % 10
        }
        function seldom(inout w: World) be int {
            if w.at < 0 { reassign w.items[0] as 1 }
            return 0
        }
        function grow(inout w: World) be int {
            reassign w.items as append(w.items, 1)
            return 0
        }
        function refill(inout w: World) be int {
            reassign w.bag as changed(w.bag, 1)
            reassign w.bag as rebuilt(w.bag, 2)
            return 0
        }
        assign bag as Bag { items: [], count: 0, name: "" }
        assign w as World { bag: bag, items: [0], rows: [[], []], grid: [0; 5000], at: 0 }
    "#;
    let loops = statements.map(|statement| format!("for i in 0..5000 {{ {statement} }}\n")).concat();
    let source = format!("{source}{loops}show [length(bag.items), length(w.bag.items), length(w.items)]");
    for level in [OptLevel::O0, OptLevel::O3] {
        let heap::Watched { ran, requested_bytes, .. } = watch(&source, level);
        ran.prints("[10000, 25000, 15001]\n");
        assert!(requested_bytes < 4_000_000, "{requested_bytes} bytes");
    }
}

fn nothing_is_copied_unless_the_program_could_tell() {
    let source = "
        record Box { items: u8[] }
        function make() be u8[] {
            assign made: u8[] as [1; 1_000_000]
            return made
        }
        function first(items: u8[]) be u8 { return items[0] }
        function bump(inout items: u8[]) { reassign items[0] += 1 }
        assign a as make()
        assign total as 0
        for i in 0..100 {
            reassign total += first(a) + first(a[1..])
            bump(inout a[..10])
        }
        assign box as Box { items: a }
        bump(inout box.items)
        show [total, box.items[0]]
    ";
    for level in [OptLevel::O0, OptLevel::O3] {
        let watched = watch(source, level);
        watched.ran.prints("[5150, 102]\n");
        assert!(watched.requested_bytes < 1_500_000, "{} bytes", watched.requested_bytes);
    }
}

fn valgrind_finds_nothing() {
    let sample = [
        "programs/edit_distance",
        "rules/copies_are_deep",
        "rules/overlapping_slice_store",
        "std/files_as_bytes",
        "std/text_functions",
    ];
    for name in sample {
        let case = repository().join("toolchain/tests/cases").join(name).with_extension("chuchu");
        let program = Program::from_file(&case, "host", OptLevel::O2);
        let flags = "--quiet --error-exitcode=99 --leak-check=full --errors-for-leak-kinds=all ./program";
        let ran = program.sandbox.command("valgrind", flags).run();
        assert_eq!(ran.stdout, std::fs::read_to_string(case.with_extension("stdout")).unwrap(), "{ran:?}");
        ran.exits(case.with_extension("stderr").exists().into());
    }
}

/// Far more than 4 GB passes through the heap, so it would run out if freed blocks were lost.
fn arm32_reuses_its_heap_and_reports_its_end() {
    let source = "
        function fresh(size: int) be u8[] { return [0; size] }
        assign kept: u8[][] as [[], [], []]
        for i in 0..100 { reassign kept[i % 3] as fresh(100_000_000) }
        for i in 0..60_000 { reassign kept[i % 3] as fresh(100_000 + i % 1000) }
        show length(kept[0])
        while true { reassign kept as append(kept, fresh(100_000_000)) }
    ";
    let ran = Program::at_level(source, ARMV7, OptLevel::O0).command().run();
    assert_eq!(ran.stdout, "100997\n", "{ran:?}");
    ran.exits(1).says("cheeku runtime: out of memory at main.chuchu:2:");
}
