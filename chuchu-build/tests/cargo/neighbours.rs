//! chuchu beside other people's crates, tools and settings.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use crate::project::{ARMV7, Project, Run, WASM, host, package, repository, sysroot};

crate::trials! {
    a_board_passes_over_dependencies_that_do_not_know_it[Arm],
    a_module_runs_at_build_time_on_docs_rs,
    sccache_sees_a_change_of_variants[Sccache, X86],
    core_may_be_anywhere[X86],
    another_architectures_cpu_is_passed_over[Arm, Wasm, X86],
    the_flags_of_make_suit_the_archiver,
    an_llvm_config_is_not_asked,
    any_version_of_sdl2_may_be_beside_it[Sdl],
}

const DOUBLE: &str = "export function double(inout bytes: u8[]) { reassign bytes as u8.saturate(bytes * 2) }
export function two() be int { return 2 }";

fn project(name: &str) -> Project {
    let project = Project::printing(name, DOUBLE, "m::two()");
    project.script(r#"chuchu_build::Build::new().file("src/m.chuchu").opt_level(2).compile()"#);
    project
}

/// An app that calls the library `NAME-lib`, from its build script too.
fn with_library(name: &str) -> Project {
    let library = project(&format!("{name}-lib"));
    fs::remove_file(library.root.join("src/main.rs")).unwrap();
    library.write("src/lib.rs", "chuchu_runtime::include_module!(m);");
    let app = project(name);
    let dependency = format!("dependencies]\nlibrary = {{ package = \"{name}-lib\", path = \"../{name}-lib\" }}\n");
    app.write(
        "Cargo.toml",
        &format!("[workspace]\n{}", package(name, "0.1.0").replace("dependencies]\n", &dependency)),
    );
    app.replace("build.rs", "{ ", r#"{ println!("cargo::rustc-env=EARLY={}", library::m::two().unwrap()); "#);
    app.main(&["m"], r#"(m::two(), library::m::two(), env!("EARLY"))"#);
    app
}

fn symbols(file: &Path) -> String {
    Run::new("readelf").arg("-sW").arg(file).stdout()
}

fn a_board_passes_over_dependencies_that_do_not_know_it() {
    let app = with_library("boarded").for_target(ARMV7);
    app.write("chuchu.yaml", &format!("version: 1\ntargets:\n  pi4: {{extends: {ARMV7}}}\n"));
    for name in ["pi4", ARMV7] {
        assert_eq!(app.cargo("run").env("CHUCHU_TARGET", name).stdout(), r#"(Ok(2), Ok(2), "2")"#);
    }
}

fn a_module_runs_at_build_time_on_docs_rs() {
    with_library("early").cargo("doc --no-deps").env("DOCS_RS", "1").succeeds();
}

fn sccache_sees_a_change_of_variants() {
    let project = project("cached");
    project.write("src/lib.rs", "chuchu_runtime::include_module!(m);").main(&[], "cached::m::double(&mut [1])");
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let own_server = |run: Run| {
        run.env("SCCACHE_SERVER_PORT", &port)
            .env("SCCACHE_DIR", project.root.join("cache"))
            .env("SCCACHE_IDLE_TIMEOUT", "120")
    };
    // So that what it depends on does not go through the cache.
    project.cargo("build").succeeds();
    let has_avx2 = ["[avx2]", "[]", "[avx2]"].map(|variants| {
        project.write("chuchu.yaml", &format!("version: 1\ntargets:\n  {}:\n    variants: {variants}\n", host()));
        own_server(project.cargo_with("incremental=false", "build")).env("RUSTC_WRAPPER", "sccache").succeeds();
        symbols(&project.artifact("cached")).contains(".avx2")
    });
    let statistics = own_server(Run::new("sccache").arg("--stop-server")).stdout();
    assert_eq!(has_avx2, [true, false, true]);
    assert!(statistics.lines().any(|line| line.starts_with("Cache hits") && line.ends_with(" 1")), "{statistics}");
}

fn core_may_be_anywhere() {
    // A triple that is not installed, and that no manifest lists.
    let project = project("rootless").for_target("x86_64-unknown-freebsd");
    project.replace("Cargo.toml", "runtime\" }", "runtime\", optional = true }");
    fs::remove_file(project.root.join("src/main.rs")).unwrap();
    project.write("src/lib.rs", "#![feature(no_core)]\n#![no_core]");
    let wrapper = project.write("unstable", "#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec \"$@\"").root.join("unstable");
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    let work_dir = project.cargo("check").env("RUSTC_WORKSPACE_WRAPPER", wrapper).work_dir();
    let found = symbols(&work_dir.join("m.exports.o"));
    assert!(found.contains(".avx2") && found.contains(".avx512"), "{found}");

    let project = self::project("rerooted");
    symlink(sysroot(), project.root.join("root")).unwrap();
    let flag = format!("--sysroot={}", project.root.join("root").display());
    assert_eq!(project.cargo("run").rustflags(&[&flag]).stdout(), "Ok(2)");
}

fn another_architectures_cpu_is_passed_over() {
    let on_arm = project("foreign").for_target(ARMV7);
    for flags in [&["-Ctarget-cpu=native"][..], &["-Ctarget-cpu=x86-64-v3", "-Ctarget-feature=+avx2"]] {
        assert_eq!(on_arm.cargo("run").rustflags(flags).stdout(), "Ok(2)");
    }
    project("foreign").for_target(WASM).cargo("build").rustflags(&["-Ctarget-cpu=native"]).succeeds();
}

fn the_flags_of_make_suit_the_archiver() {
    let project = project("archived");
    for (variable, flags) in [("ARFLAGS", "rcs"), ("ARFLAGS", "-rv -U"), ("HOST_ARFLAGS", "cr")] {
        assert_eq!(project.cargo("run").env(variable, flags).stdout(), "Ok(2)");
    }
}

fn an_llvm_config_is_not_asked() {
    let project = project("configured");
    project.manifest(&format!(
        "chuchu = {{ path = {:?}, default-features = false, features = [\"llvm\"] }}",
        repository().join("compiler")
    ));
    let script = project
        .write("llvm/bin/llvm-config", "#!/bin/sh\n[ \"$1\" != --version ] || echo 22.1.0")
        .root
        .join("llvm/bin/llvm-config");
    fs::set_permissions(script, fs::Permissions::from_mode(0o755)).unwrap();
    // Only that crate is built, in a folder of its own, as the variable would have the compiler built again.
    let mut check = project.cargo("check --package llvm-sys");
    check = check.env("LLVM_SYS_221_PREFIX", project.root.join("llvm"));
    check.env("CARGO_TARGET_DIR", project.root.join("target")).succeeds();
}

fn any_version_of_sdl2_may_be_beside_it() {
    let module = "use module std.sdl\nexport function pixel() be u32 {
        sdl.open(\"a\", 2, 2)\nsdl.set_color(1, 2, 3)\nsdl.clear()\nreturn sdl.get_pixel(1, 1)\n}";
    for version in ["0.37", "0.39"] {
        let project = Project::printing("beside", module, "(m::pixel(), sdl2::version::version().major)");
        project.manifest(&format!("sdl2 = {version:?}")).replace(
            "Cargo.toml",
            "runtime\" }",
            "runtime\", features = [\"sdl\"] }",
        );
        Run::new(env!("CARGO")).args(["fetch", "--manifest-path"]).arg(project.root.join("Cargo.toml")).succeeds();
        assert_eq!(project.cargo("run").env("CHUCHU_FRAMES", "1").stdout(), "(Ok(66051), 2)");
    }
}
