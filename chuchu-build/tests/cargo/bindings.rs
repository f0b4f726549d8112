//! The generated bindings, and the hosts that they work in. Most of the assertions are in fixtures/bindings.

use std::fs;
use std::path::Path;

use crate::project::{ARMV7, MUSL, Project, assert_once, files, host, repository};

crate::trials! {
    every_type_crosses_unoptimised,
    every_type_crosses_optimised,
    every_type_crosses_through_rust,
    the_runtime_s_features_work,
    every_type_crosses_on_armv7[Arm],
    no_call_misuses_memory[Valgrind],
    generated_code_passes_pedantic_clippy_in_both_editions,
    a_crate_may_forbid_what_the_bindings_do_not_do,
    docs_need_no_llvm,
    test_blocks_are_cargo_tests,
    show_keeps_its_order_with_println,
    failures_are_errors_when_panics_abort,
    a_host_needs_only_alloc,
    large_frames_stop_short_of_the_stack_s_end,
    recursion_finds_the_end_of_musl_s_main_stack[Musl],
    the_runtime_may_be_renamed_and_the_module_private,
    the_guide_is_right,
}

fn fixture(name: &str) -> Project {
    let project = Project::empty(name);
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/bindings");
    for file in files(&source) {
        project.write(file.strip_prefix(&source).unwrap().to_str().unwrap(), &fs::read_to_string(&file).unwrap());
    }
    project.manifest("[lib]\nname = \"fixture\"");
    project
}

fn every_type_crosses_unoptimised() {
    let output = fixture("unoptimised").cargo("test").succeeds();
    assert_once(&output, &["test values::tests::division_rounds_toward_zero ... ok", "test a_small_stack ... ok"]);
    // No comment has become a doctest.
    assert_once(&output, &["Doc-tests", "running 0 tests"]);
}

fn every_type_crosses_optimised() {
    fixture("optimised").cargo_with("opt-level=3", "test --tests").succeeds();
}

fn every_type_crosses_through_rust() {
    let project = fixture("through-rust");
    project.cargo("test --tests").env("CHUCHU_BACKEND", "rust").succeeds();
    project.cargo("doc --no-deps").env("CHUCHU_BACKEND", "rust").succeeds();
    project.cargo_with("opt-level=2", "test --test calls").env("CHUCHU_BACKEND", "rust").succeeds();
}

fn the_runtime_s_features_work() {
    let project = fixture("features");
    project.write("tests/features.rs", include_str!("../fixtures/features.rs"));
    project.manifest("[lib]\nname = \"fixture\"\n[dev-dependencies]\nimgref = \"1\"\nndarray = \"0.17\"");
    let features = "chuchu-runtime/rayon,chuchu-runtime/imgref,chuchu-runtime/ndarray";
    project.cargo(&format!("test --test library --test features --features {features}")).succeeds();
}

fn every_type_crosses_on_armv7() {
    fixture("on-arm").for_target(ARMV7).cargo_with("opt-level=2", "test --tests").succeeds();
}

fn no_call_misuses_memory() {
    let runner = format!("CARGO_TARGET_{}_RUNNER", host().to_uppercase().replace('-', "_"));
    let valgrind = "valgrind -q --error-exitcode=1 --max-stackframe=16000000";
    fixture("unoptimised")
        .cargo("test --test calls --test heap --test library -- --skip threads")
        .env(&runner, valgrind)
        .succeeds();
}

fn generated_code_passes_pedantic_clippy_in_both_editions() {
    let project = fixture("linted");
    project.cargo("clippy --lib --profile test -- -Dwarnings -Dclippy::pedantic").succeeds();
    // The crate's own code is allowed these, and the modules are not.
    let groups = "clippy::nursery, clippy::restriction";
    let own = fs::read_to_string(project.root.join("src/lib.rs")).unwrap();
    let strict = own.replace(
        "include_module!(",
        &format!(
            "include_module!(#[deny({groups})] #[allow(clippy::blanket_clippy_restriction_lints)] pub(crate) mod "
        ),
    );
    project.write("src/lib.rs", &strict).cargo("clippy --lib --profile test").succeeds();
    project.write("src/lib.rs", &own);
    project.replace("Cargo.toml", "2024", "2021").cargo("clippy -- -Dwarnings -Dclippy::pedantic").succeeds();
}

fn a_crate_may_forbid_what_the_bindings_do_not_do() {
    let module = "extern function gain(channel: int) be i16
export const LIMIT as 3.14159
export record Unused { name: string, values: int[] }
export record Pair { first: int, second: int }
// Scales `samples` as OpenAL does.
export function amplify(inout samples: i16[], pair: Pair) be string {
    reassign samples as samples * gain(pair.first)
    return to_string(samples)
}
extern function fill(inout bytes: u8[], inout count: int)
export function filled(inout bytes: u8[], inout count: int) { fill(inout bytes, inout count) }
export function one() be int { return 1 }
test \"one\" { assert_equal(one(), 1) }";
    let project = Project::printing("forbidding", module, "m::one()");
    let lints = "non_snake_case, non_camel_case_types, non_upper_case_globals, unused_imports, trivial_casts,
        unused_qualifications, improper_ctypes, clashing_extern_declarations, missing_docs, unused_results,
        rustdoc::broken_intra_doc_links, clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::as_conversions,
        clippy::indexing_slicing, clippy::undocumented_unsafe_blocks, clippy::arithmetic_side_effects, clippy::float_cmp,
        clippy::cast_possible_truncation, clippy::missing_errors_doc, clippy::missing_safety_doc, clippy::ptr_as_ptr";
    let main = fs::read_to_string(project.root.join("src/main.rs")).unwrap()
        + "fn gain(_: i64) -> i16 { 2 }\nfn fill(_: &mut [u8], _: &mut i64) {}";
    // The test harness allows this one itself.
    let dead_code = "#![cfg_attr(not(test), forbid(dead_code))]";
    project.write(
        "src/main.rs",
        &format!("//! A test.\n#![forbid({lints})]\n{dead_code}\n{}", main.replace("!(m)", "!(mod m)")),
    );
    let said = project.cargo("clippy --all-targets").succeeds();
    assert!(!said.contains("warning"), "{said}");
    assert_eq!(project.cargo("run").stdout(), "Ok(1)");
    project.write("src/main.rs", &format!("#![forbid(warnings)]\n{main}")).cargo("clippy").succeeds();
}

fn docs_need_no_llvm() {
    let project = fixture("documented");
    project.cargo("doc --no-deps").env("DOCS_RS", "1").env("CHUCHU_LLVM", "/nowhere").succeeds();
    let page = |name: &str| fs::read_to_string(project.artifact("../doc/fixture").join(name)).unwrap();
    let index = page("values/index.html");
    for item in ["Every row of the table", "fn.brighten.html", "struct.Album.html", "constant.LIMIT.html"] {
        assert!(index.contains(item), "no {item} in {index}");
    }
    assert!(page("shapes/struct.Point.html").contains("<p>Rightwards.</p>"));
    assert!(page("type/index.html").contains("[brackets], &lt;b&gt;tags&lt;/b&gt;"));
}

fn test_blocks_are_cargo_tests() {
    let module = "use module helper
test \"It adds up\" { assert_equal(1 + 1, 2) }
test \"it adds up\" { show \"a clue\"
    assert_equal(1 + 1, 3) }";
    let project = Project::printing("tested", module, "()");
    project.write("src/helper.chuchu", "module helper\ntest \"too\" { assert(true) }");
    let expected = [
        "test m::tests::it_adds_up ... ok",
        "test m::tests::helper_too ... ok",
        "test m::tests::it_adds_up_ ... FAILED",
        "a clue\nError: assertion failed: 2 != 3 at src/m.chuchu:4:5",
    ];
    assert_once(&project.cargo("test").fails(), &expected);
    project.cargo("build").succeeds();
    assert!(!String::from_utf8_lossy(&fs::read(project.artifact("tested")).unwrap()).contains("a clue"));
}

fn show_keeps_its_order_with_println() {
    let module = "export function say(n: int) { print(\"<\")\nshow n }";
    let project = Project::printing("ordered", module, r#"(0..2).for_each(|n| { print!("{n}"); m::say(n).unwrap() })"#);
    assert_eq!(project.cargo("run").stdout(), "0<0\n1<1\n()");
}

const RISKY: &str = "extern function limit() be int
export function endless(n: int) be int { return endless(n + 1) % 7 + n }
extern function again(n: int) be int
export function bounce(n: int) be int { return again(n) }
export function repeated(n: int) be string { return to_string([limit() * n; 2]) }";

fn failures_are_errors_when_panics_abort() {
    let calls = "[m::endless(0).unwrap_err(), m::repeated(2).unwrap_err()].map(|error| error.kind())";
    let project = Project::printing("aborting", RISKY, calls);
    project.replace("src/main.rs", "fn main", "fn limit() -> i64 { i64::MAX }\nfn again(n: i64) -> i64 { n }\nfn main");
    assert_eq!(project.cargo("run").profile("PANIC", "abort").stdout(), "[StackOverflow, IntegerOverflow]");
}

fn large_frames_stop_short_of_the_stack_s_end() {
    let steps = |count| {
        let step = |i| format!("reassign t as (t + a[{}] * {} - a[{}]) % 1000003\n", i % 7, i + 2, i % 5);
        (0..count).map(step).collect::<String>()
    };
    let module = format!(
        "export function endless(n: int, a: int[]) be int {{\nassign t as n\n{}return t + endless(n + 1, a)\n}}
        export function once(n: int, a: int[]) be int {{\nassign t as n\n{}return t * 0\n}}",
        steps(1500),
        steps(3000),
    );
    let calls = "[128, 256, 512, 1024, 8192].map(|size| std::thread::Builder::new().stack_size(size << 10)
        .spawn(|| [m::endless(0, &[1; 8]), m::once(0, &[1; 8])].map(|it| it.map_err(|error| error.kind())))
        .unwrap().join().unwrap())";
    let output = Project::printing("framed", &module, calls).cargo("run").stdout();
    assert!(output.starts_with("[[Err(StackOverflow), Err(StackOverflow)], "), "{output}");
    assert!(output.ends_with("[Err(StackOverflow), Ok(0)], [Err(StackOverflow), Ok(0)]]"), "{output}");
}

fn recursion_finds_the_end_of_musl_s_main_stack() {
    let module = "export function down(n: int) be string { return if n == 0 { \"\" } else { down(n - 1) + \".\" } }";
    let calls = "[5_000, i64::MAX].map(|n| m::down(n).map(|dots| dots.len()).map_err(|error| error.kind()))";
    let project = Project::printing("on-musl", module, calls).for_target(MUSL);
    assert_eq!(project.cargo("run").stdout(), "[Ok(5000), Err(StackOverflow)]");
}

fn a_host_needs_only_alloc() {
    let project = Project::printing("bare", RISKY, "");
    project.replace("Cargo.toml", "runtime\" }", "runtime\", default-features = false }");
    project.write("src/main.rs", include_str!("../fixtures/no_std.rs"));
    let output = project.cargo("run").profile("PANIC", "abort").stdout();
    assert_eq!(output, "Ok(\"[6, 6]\") IntegerOverflow StackOverflow StackOverflow");
}

fn the_runtime_may_be_renamed_and_the_module_private() {
    let project = Project::printing("renamed", "export function one() be int { return 1 }", "m::one()");
    project.replace("Cargo.toml", "chuchu-runtime = {", "rt = { package = \"chuchu-runtime\",");
    project.replace("src/main.rs", "chuchu_runtime::include_module!(m)", "rt::include_module!(#[cfg(unix)] mod m)");
    assert_eq!(project.cargo("run").stdout(), "Ok(1)");
}

fn the_guide_is_right() {
    let guide = fs::read_to_string(repository().join("docs/cargo.md")).unwrap();
    let blocks = || guide.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let project = Project::empty("guide");
    for (_, text) in blocks() {
        text.strip_prefix("// ").and_then(|rest| rest.lines().next()).inspect(|path| _ = project.write(path, text));
    }
    let (_, expected) = blocks().find(|(language, _)| *language == "text").unwrap();
    assert_eq!(project.cargo("run").stdout(), expected.trim_end());
    assert_once(&project.cargo("test").succeeds(), &["filters::tests::silence_stays_silent ... ok"]);
}
