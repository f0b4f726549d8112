//! Libraries whose Rust comes from `generate`.

use std::fs;
use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{Run, Sandbox, has, repository};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        true => the_template_can_be_published, stale_output_fails, output_is_the_same_from_anywhere, nothing_else_is_replaced;
        true => the_tutorial_is_right, the_imaging_example_is_up_to_date, every_type_crosses, each_function_of_the_runtime_stands_alone;
        has("valgrind") => no_call_misuses_memory;
    ]
}

fn template() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.toolchain("new library --template lib").run().succeeds();
    sandbox
}

fn within(sandbox: &Sandbox, mut command: Command) -> Command {
    command.current_dir(sandbox.path("library"));
    command
}

/// `ci/other-versions` names the folder of the oldest Rust that a library supports.
fn cargo(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut cargo = within(sandbox, sandbox.command("cargo", arguments));
    cargo.env_remove("CARGO").env_remove("CARGO_TARGET_DIR").env("CARGO_INCREMENTAL", "0");
    if let Ok(folder) = std::env::var("CHUCHU_TEST_LIBRARY_RUST") {
        cargo.env("PATH", format!("{folder}:{}", std::env::var("PATH").unwrap()));
    }
    cargo
}

fn generate(sandbox: &Sandbox, arguments: &str) -> Command {
    within(sandbox, sandbox.toolchain(&format!("generate {arguments}")))
}

fn the_template_can_be_published() {
    let sandbox = template();
    assert_eq!(cargo(&sandbox, "tree --edges all").run().succeeds().stdout.lines().count(), 1);
    cargo(&sandbox, "fmt --check").run().succeeds();
    cargo(&sandbox, "clippy --all-targets -- -Dwarnings").run().succeeds();
    cargo(&sandbox, "doc").run().succeeds().never_says("warning");
    cargo(&sandbox, "package --offline").run().succeeds();
    // The kernels are optimised apart from their unoptimised user.
    cargo(&sandbox, "test --verbose").run().succeeds().says("--cfg chuchu_").says("brighten_stops_at_white ... ok");
    cargo(&sandbox, "test --lib").env("CARGO_PROFILE_DEV_LTO", "true").run().succeeds();
    sandbox.command("cargo", "new --quiet --vcs none user").run().succeeds();
    sandbox.write("user/src/main.rs", "fn main() { print!(\"{:?}\", library::kernels::dot(&[2; 99], &[3; 99])) }");
    let as_user = |arguments| cargo(&sandbox, arguments).current_dir(sandbox.path("user")).run().succeeds();
    as_user("add --path ../library");
    as_user("doc");
    as_user("run --quiet").prints("Ok(594)");
    as_user("run --quiet --config profile.dev.lto=true").prints("Ok(594)");
    as_user("run --quiet --release").prints("Ok(594)");
    // Without the script, they are an ordinary module.
    fs::remove_file(sandbox.path("library/build.rs")).unwrap();
    cargo(&sandbox, "test --lib").run().succeeds().never_says("warning").says("an_overflow_is_an_error ... ok");
}

fn the_tutorial_is_right() {
    let (sandbox, page) = (Sandbox::new(), fs::read_to_string(repository().join("docs/tutorial.md")).unwrap());
    let (mut folder, mut said) = (sandbox.path("."), String::new());
    for (language, block) in page.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        if let Some((path, _)) = block.strip_prefix("// ").and_then(|rest| rest.split_once('\n')) {
            fs::write(folder.join(path), block).unwrap();
        }
        for (program, arguments) in block.lines().filter(|_| language == "sh").filter_map(|line| line.split_once(' ')) {
            let mut command =
                if program == "cargo" { cargo(&sandbox, arguments) } else { sandbox.toolchain(arguments) };
            match program {
                "cd" => folder.push(arguments),
                _ => said += &command.current_dir(&folder).run().succeeds().never_says("warning: unused").stderr,
            }
        }
    }
    assert!(said.contains("remark: vectorised") && said.contains("Doc-tests") && said.contains("Packaged"), "{said}");
}

fn the_imaging_example_is_up_to_date() {
    let (sandbox, example) = (template(), repository().join("examples/imaging"));
    sandbox.toolchain("generate --check").arg(example.join("src/kernels.chuchu")).run().succeeds();
    assert!(fs::read_to_string(example.join("build.rs")).unwrap() == sandbox.text("library/build.rs"));
}

fn stale_output_fails() {
    let (sandbox, advice) = (template(), "run `chuchu-toolchain generate src/kernels.chuchu`");
    let edit = |change: &dyn Fn(String) -> String| {
        sandbox.write("library/src/kernels.chuchu", change(sandbox.text("library/src/kernels.chuchu")));
    };
    edit(&|text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")));
    generate(&sandbox, "--check src/kernels.chuchu").run().succeeds();
    cargo(&sandbox, "test --lib").run().succeeds();

    edit(&|text| text + "\nexport function one() be int { return 1 }\n");
    generate(&sandbox, "--check src/kernels.chuchu").run().exits(1).says(advice);
    cargo(&sandbox, "test --lib").run().exits(101).says(advice);
    generate(&sandbox, "src/kernels.chuchu").run().succeeds();
    generate(&sandbox, "--check src/kernels.chuchu").run().succeeds();
}

fn output_is_the_same_from_anywhere() {
    let (first, second) = (template(), template());
    fs::remove_file(second.path("library/src/kernels.rs")).unwrap();
    let mut elsewhere = second.toolchain("generate");
    elsewhere.arg(second.path("library/src/kernels.chuchu")).env("CHUCHU_VARIANT", "baseline").run().succeeds();
    let text = first.text("library/src/kernels.rs");
    assert!(text == second.text("library/src/kernels.rs"));
    assert!(text.contains("// src/kernels.chuchu:") && !text.contains("libm"));
}

fn nothing_else_is_replaced() {
    let sandbox = Sandbox::with("mine.chuchu", "export function one() be int { return 1 }");
    sandbox.write("mine.rs", "// By hand.");
    sandbox.toolchain("generate mine.chuchu").run().fails_with("mine.rs is not a generated file");
    assert_eq!(sandbox.text("mine.rs"), "// By hand.");
    sandbox.write("wrong.chuchu", "export function one() be int { return true }");
    sandbox.toolchain("generate wrong.chuchu").run().fails_with("wrong.chuchu:1:39");
    assert!(!sandbox.path("wrong.rs").exists());
}

/// The template, with other modules in the place of its own.
fn library(modules: &[(String, String)]) -> Sandbox {
    let sandbox = template();
    let paths = |extension| modules.iter().map(move |(name, _)| format!("src/{name}.{extension}"));
    for ((_, text), path) in modules.iter().zip(paths("chuchu")) {
        sandbox.write(&format!("library/{path}"), text);
    }
    let script = sandbox.text("library/build.rs");
    sandbox.write(
        "library/build.rs",
        script.replace("[\"src/kernels.rs\"]", &format!("{:?}", Vec::from_iter(paths("rs")))),
    );
    sandbox.write("library/Cargo.toml", sandbox.text("library/Cargo.toml") + "[dependencies]\nlibm = \"0.2\"\n");
    sandbox.write("library/Cargo.lock", fs::read(repository().join("Cargo.lock")).unwrap());
    generate(&sandbox, "").args(paths("chuchu")).run().succeeds().never_says("warning");
    sandbox
}

fn fixture() -> Sandbox {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/generated");
    let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
    let shared =
        |path| fs::read_to_string(repository().join("chuchu-build/tests/fixtures/bindings").join(path)).unwrap();
    let own = ["bare", "heap"].map(|name| (name.into(), read(&format!("{name}.chuchu"))));
    let sandbox = library(&[&own[..], &[("library".into(), shared("src/library.chuchu"))]].concat());
    let tests = shared("tests/library.rs")
        .replace("chuchu_runtime::", "::library::library::")
        .replace("fixture::", "::library::");
    sandbox.write("library/tests/library.rs", tests);
    sandbox.write("library/src/lib.rs", read("lib.rs"));
    sandbox.write("library/tests/calls.rs", read("calls.rs"));
    sandbox
}

fn every_type_crosses() {
    let sandbox = fixture();
    assert!(!sandbox.text("library/src/bare.rs").contains("extern crate alloc"));
    cargo(&sandbox, "test --offline").run().succeeds().says("odd_values_are_kept ... ok").says("3 passed");
    // In this profile the code is a module of the crate.
    cargo(&sandbox, "check --offline --release").run().succeeds();
    sandbox.write("library/Cargo.toml", sandbox.text("library/Cargo.toml").replace("2024", "2021"));
    cargo(&sandbox, "clippy --offline --lib").run().succeeds();
}

fn no_call_misuses_memory() {
    let runner = format!("CARGO_TARGET_{}_RUNNER", chuchu::HOST.to_uppercase().replace('-', "_"));
    let valgrind = "valgrind -q --error-exitcode=1 --leak-check=full --errors-for-leak-kinds=definite";
    cargo(&fixture(), "test --offline --test calls").env(runner, valgrind).run().succeeds().says("3 passed");
}

/// A generated file holds only the functions that its module uses, so each must bring all that it needs.
fn each_function_of_the_runtime_stands_alone() {
    let bodies = [
        "show x",
        "print(s)",
        "return length(to_string(x))",
        "return length(to_string(length(s)))",
        "assert_equal(x, 1)",
        "return unwrap(parse_int(s)) + int(unwrap(parse_float(s)))",
        "return length(error_message(parse_int(s)))",
        "return length(input(s))",
        "return write_file(s, read_file(s))",
        "sort(inout a)",
        "assign names as [s, \"a\"]\nsort(inout names)\nreturn length(names[0])",
        "return int(math.hypot(x, x) % x + fma(x, x, x) + math.floor(x))",
        "return text.find(text.replace(s, \"a\", \"b\"), text.trim(s))",
        "return length(text.fixed(x, 2))",
        "return length(unwrap(text.from_bytes(a)))",
        "return sys.now() + length(sys.args())",
        "sys.exit(1)",
    ];
    let module = |(number, body): (usize, &&str)| {
        let imports = ["math", "text", "sys"].into_iter().filter(|name| body.contains(&format!("{name}.")));
        let imports: String = imports.map(|name| format!("use module std.{name}\n")).collect();
        let returns = if body.contains("return") { " be int" } else { "" };
        let uses = "assert(length(s) + length(a) > x)";
        let text =
            format!("{imports}export function f(x: float, s: string, inout a: u8[]){returns} {{\n{uses}\n{body}\n}}\n");
        (format!("m{number}"), text)
    };
    let modules = Vec::from_iter(bodies.iter().enumerate().map(module));
    let sandbox = library(&modules);
    fs::remove_file(sandbox.path("library/build.rs")).unwrap();
    let declared: String = modules.iter().map(|(name, _)| format!("pub mod {name};\n")).collect();
    sandbox.write("library/src/lib.rs", format!("#![no_std]\n#![deny(warnings)]\n{declared}"));
    cargo(&sandbox, "check --offline").run().succeeds();
}
