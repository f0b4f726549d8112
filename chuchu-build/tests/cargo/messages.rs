//! What Cargo shows when something is wrong: one message, with the place and the cure.

use std::os::unix::fs::symlink;

use crate::project::{ARMV7, Project, Run, WASM, assert_once, sysroot};

crate::trials! {
    errors_and_warnings_appear_once,
    modules_of_one_name_are_told_apart,
    mistakes_in_the_script_are_named,
    what_cannot_cross_is_named,
    a_missing_or_unusable_llvm_is_explained,
    a_wrong_target_is_explained[Wasm],
    a_missing_sdl_feature_is_named,
}

const ONE: &str = "export function one() be int { return 1 }\n";

#[track_caller]
fn assert_fails_with(run: Run, parts: &[&str]) {
    let output = run.fails();
    assert_once(&output, parts);
    assert!(!output.contains("panicked") && !output.contains("stack backtrace"), "{output}");
}

fn errors_and_warnings_appear_once() {
    let project = Project::empty("noisy");
    project.script(r#"chuchu_build::Build::new().dir("src").compile()"#).main(&["a", "b"], "(a::one(), b::one())");
    let importer = "use module common\nexport function one() be int { return common.one() }";
    project.write("src/a.chuchu", importer).write("src/b.chuchu", importer);
    project.write(
        "src/common.chuchu",
        "module common\nexport function one() be int {\n    assign spare as 2\n    return 1\n}",
    );
    assert_once(&project.cargo("build").succeeds(), &["src/common.chuchu:3:12", "assign spare as 2"]);
    project.replace("src/common.chuchu", "assign spare as 2", "show 1 + true");
    assert_fails_with(project.cargo("build"), &["src/common.chuchu:3:", "show 1 + true"]);
    project.replace("src/common.chuchu", "1 + true", "1").write("src/b.chuchu", &format!("{ONE}show 1"));
    assert_once(&project.cargo("build").succeeds(), &["top-level statements never run", "src/b.chuchu:2:1"]);
}

fn modules_of_one_name_are_told_apart() {
    let project = Project::empty("namesakes");
    project
        .write("a/m.chuchu", ONE)
        .write("b/m.chuchu", &ONE.replace('1', "2"))
        .main(&["m", "m2"], "(m::one(), m2::one())");
    project.script(r#"chuchu_build::compile("a/m.chuchu"); chuchu_build::compile("b/m.chuchu")"#);
    let help = r#".file_as("b/m.chuchu", "m2")"#;
    assert_fails_with(project.cargo("build"), &["a/m.chuchu and b/m.chuchu would both be the module `m`", help]);
    project.script(&format!(r#"chuchu_build::Build::new().file("./a/m.chuchu").dir("a"){help}.compile()"#));
    assert_eq!(project.cargo("run").stdout(), "(Ok(1), Ok(2))");
}

fn mistakes_in_the_script_are_named() {
    let project = Project::printing("mistaken", ONE, "()");
    project.write("src/3d.chuchu", ONE).script(
        r#"use chuchu_build::Build;
        let errors = [
            Build::new().try_compile(),
            Build::new().file("src/absent.chuchu").try_compile(),
            Build::new().dir("nowhere").try_compile(),
            Build::new().file("src/3d.chuchu").try_compile(),
            Build::new().file("src/m.chuchu").opt_level(4).try_compile(),
            Build::new().file("src/m.chuchu").share_records("src/m.chuchu", "m; fn f() {}").try_compile(),
        ];
        errors.into_iter().for_each(|error| eprintln!("{}", error.unwrap_err()));
        std::process::exit(1)"#,
    );
    let output = project.cargo("build").fails();
    let expected = [
        "there is nothing to compile",
        "src/absent.chuchu",
        "cannot read the folder nowhere",
        "`3d` cannot be the name",
        "there is no optimisation level 4",
        "is not the whole path of a Rust module",
    ];
    assert_once(output.split_once("--- stderr").unwrap().1, &expected);
}

fn what_cannot_cross_is_named() {
    let project =
        Project::printing("uncrossable", "export function f(r: result<int>) be int { return unwrap(r) }", "()");
    assert_fails_with(project.cargo("build"), &["only as a function's whole return type", "src/m.chuchu:1:19"]);
    project.write("src/m.chuchu", "extern function level() be int\nexport function f() be int { return level() }");
    assert!(project.cargo("build").fails().contains("cannot find function `level`"));
    project.replace("src/main.rs", "fn main", "fn level() -> f64 { 0.0 }\nfn main");
    assert_fails_with(project.cargo("build"), &["it must return `i64` or `Result<i64, chuchu_runtime::Error>`"]);
    project.replace("src/main.rs", "fn level() -> f64 { 0.0 }", "unsafe fn level() -> i64 { 0 }");
    assert_fails_with(project.cargo("build"), &["call to unsafe function `level`"]);
}

fn a_missing_or_unusable_llvm_is_explained() {
    let project = Project::printing("no-llvm", ONE, "m::one()");
    project.write("old/libLLVM-14.so.1", "\x7fELF").write("text/libLLVM.so", "INPUT(nothing)");
    let problems = [
        ("absent", "No such file"),
        ("text", "no libLLVM in"),
        ("text/libLLVM.so", "cannot use"),
        ("old", "is LLVM 14, which is too old"),
    ];
    for (path, problem) in problems {
        let build = project.cargo("build").env("CHUCHU_LLVM", project.root.join(path));
        assert_fails_with(build, &["cannot find a usable LLVM", problem, "help: unset CHUCHU_LLVM"]);
    }
    symlink(sysroot(), project.root.join("llvm")).unwrap();
    assert_eq!(project.cargo("run").env("CHUCHU_LLVM", project.root.join("llvm")).stdout(), "Ok(1)");
}

fn a_wrong_target_is_explained() {
    let project = Project::printing("mistargeted", ONE, "m::one()");
    assert_fails_with(project.cargo("build").env("AR", "/nowhere/ar"), &["cannot archive"]);
    assert!(project.cargo("build").env("CHUCHU_TARGET", "pi9").fails().contains("unknown target `pi9`"));
    let for_another = project.for_target(WASM).cargo("check").env("CHUCHU_TARGET", ARMV7).fails();
    assert!(for_another.contains(&format!("pass `--target {ARMV7}`")), "{for_another}");
}

fn a_missing_sdl_feature_is_named() {
    let project = Project::printing("windowless", "use module std.sdl\nexport function f() { sdl.close() }", "()");
    assert_fails_with(project.cargo("build"), &["needs the `sdl` feature", "due to 1 previous error"]);
}
