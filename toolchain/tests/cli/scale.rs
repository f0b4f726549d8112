//! Large programs. LLVM's time grows faster than a function does, so these bound the functions that it is given.

use libtest_mimic::Trial;

use crate::support::{Run, Sandbox, TOOLCHAIN};

pub fn trials() -> Vec<Trial> {
    crate::trials![true => a_huge_function_runs_in_parts, jumps_share_their_releases, a_long_chain_of_branches, a_table_that_fills_a_file]
}

/// Every way out of a part, with strings, records and views that cross its edges.
fn huge_function(lines: usize) -> String {
    let declare =
        |i| format!("assign s{i} as to_string(n + {i}) + \"x\"\nassign p{i} as Pair {{ a: [n, {i}], b: s{i} }}\n");
    let step = |i| {
        format!(
            "reassign total += length(s{i} + p{i}.b) + p{i}.a[j % 2]\n\
             if total % 9973 == {i} {{ continue }} else if j * 50 + n == {i} + 400 {{ break }}\n\
             if j == 6 && n == {i} {{ return s{i} + to_string(total) }}\n"
        )
    };
    let arm = |i| format!("if total % {lines} == {i} {{ to_string(total + {i}) }} else ");
    let [declarations, steps, arms] =
        [&declare as &dyn Fn(usize) -> String, &step, &arm].map(|line| String::from_iter((0..lines).map(line)));
    format!(
        "record Pair {{ a: int[2], b: string }}
        function huge(n: int, inout total: int) be string {{
            {declarations}for j in 0..12 {{\n{steps}}}
            return \"end \" + {arms}{{ to_string(n) }}
        }}
        assign total as 0
        for n in [-900, 3, 77, 150, 300, int.max - 40] {{ show huge(n, inout total) + \" \" + to_string(total) }}"
    )
}

fn a_huge_function_runs_in_parts() {
    let sandbox = Sandbox::with("a.chuchu", huge_function(100));
    let expected = sandbox.toolchain("run --interpret a.chuchu").run().exits(1).says("integer overflow");
    assert_eq!(expected.stdout.lines().count(), 5);
    for flags in ["-O1", "-O3 -g"] {
        let ran = sandbox.toolchain(&format!("run {flags} a.chuchu")).run();
        assert_eq!((&ran.stdout, &ran.stderr), (&expected.stdout, &expected.stderr), "{flags}");
    }
    let text = sandbox.toolchain("build a.chuchu --emit llvm-ir").run().succeeds().stdout;
    let longest = text.split("\n}\n").map(|function| function.lines().count()).max().unwrap();
    assert!(longest * 8 < text.lines().count(), "one function has {longest} of {} lines", text.lines().count());
}

fn jumps_share_their_releases() {
    let [few, many] = [20, 200].map(|strings| {
        let step = |i: usize| {
            format!(
                "assign s{i} as to_string(j) + \"x\"\nif length(s{i}) == {i} {{ {} }}\n",
                ["break", "continue"][i % 2]
            )
        };
        let sandbox =
            Sandbox::with("a.chuchu", format!("for j in 0..200 {{\n{}}}", String::from_iter((0..strings).map(step))));
        sandbox.toolchain("build a.chuchu -O0 --emit llvm-ir").run().succeeds().stdout.lines().count()
    });
    assert!(many < 12 * few, "{few} lines became {many}");
}

/// An analysis that doubled with each arm would never finish these.
fn a_long_chain_of_branches() {
    let arms: Vec<_> = (0..60).map(|i| format!("if c == {i} {{ reassign kind as {} }}", 3 * i)).collect();
    let nested: String = (0..60).map(|i| format!("if c > {i} {{\nreassign kind as {i}\n")).collect();
    for (body, kind) in [(arms.join(" else "), "150\n"), (nested + &"}\n".repeat(60), "49\n")] {
        let source = format!(
            "function last(a: u8[]) be int {{\nassign kind as 0\nfor c in a {{\n{body}\n}}\nreturn kind\n}}\nshow last([50; 99])"
        );
        Sandbox::with("a.chuchu", source).toolchain("run a.chuchu").run().prints(kind);
    }
}

fn a_table_that_fills_a_file() {
    let source = format!("assign a: u8[] as [{}7]\nshow a[2_000_000]", "1,".repeat(2_000_000));
    let script = "ulimit -d 650000; exec \"$0\" run --interpret a.chuchu";
    Sandbox::with("a.chuchu", source).command("sh", "-c").args([script, TOOLCHAIN]).run().prints("7\n");
}
