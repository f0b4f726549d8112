//! Generated code links into whatever Rust can build, beside other generated code.

use std::path::Path;

use crate::project::{ARM_LINKER, ARM_RUNNER, ARMV7, Project, Run, WASM, host, package, sysroot};

crate::trials! {
    two_versions_of_a_crate_keep_their_own_code,
    a_library_and_its_program_both_include_a_module,
    tables_link_into_every_kind_of_crate,
    tables_link_into_every_kind_of_crate_on_armv7[Arm],
    a_rust_dylib_exports_what_its_bindings_call,
    an_app_runs_as_webassembly[Wasm],
    linker_plugin_lto_inlines_an_export[X86],
}

fn two_versions_of_a_crate_keep_their_own_code() {
    let project = Project::empty("versions");
    let crates = [("old", "twice", "1.0.0"), ("new", "twice", "2.0.0"), ("other", "other", "1.0.0")];
    let mut dependencies = String::new();
    for (folder, name, version) in crates {
        let module = format!("export function name() be string {{ return \"{folder} \" + to_string(1) }}");
        project
            .write(&format!("{folder}/Cargo.toml"), &package(name, version))
            .write(&format!("{folder}/m.chuchu"), &module);
        project.write(&format!("{folder}/build.rs"), r#"fn main() { chuchu_build::compile("m.chuchu") }"#);
        project.write(&format!("{folder}/src/lib.rs"), "chuchu_runtime::include_module!(m);");
        dependencies += &format!("{folder} = {{ package = {name:?}, path = {folder:?} }}\n");
    }
    project.manifest(&dependencies).replace("Cargo.toml", "[workspace]", "[workspace]\nexclude = [\"old\", \"new\"]");
    project.replace("old/Cargo.toml", "[package]", "[workspace]\n[package]");
    project.replace("new/Cargo.toml", "[package]", "[workspace]\n[package]");
    project.main(&[], "[old::m::name(), new::m::name(), other::m::name()].map(Result::unwrap)");
    for lto in ["false", "fat"] {
        assert_eq!(project.cargo("run").profile("LTO", lto).stdout(), r#"["old 1", "new 1", "other 1"]"#);
    }
}

fn a_library_and_its_program_both_include_a_module() {
    let project = Project::printing("both", "export function one() be int { return 1 }", "(m::one(), both::m::one())");
    project.write("src/lib.rs", "chuchu_runtime::include_module!(m);");
    assert_eq!(project.cargo("run").stdout(), "(Ok(1), Ok(1))");
}

fn tables_link_into_every_kind_of_crate() {
    link_every_kind(&tables("tables"), "tables", "cc", &[]);
}

fn tables_link_into_every_kind_of_crate_on_armv7() {
    let project = tables("arm_tables").for_target(ARMV7);
    link_every_kind(&project, "arm_tables", ARM_LINKER, &ARM_RUNNER);
    let object = project.cargo("build").work_dir().join("m.exports.o");
    let attributes = Run::new("readelf").arg("-A").arg(&object).stdout();
    assert!(attributes.contains("Tag_ABI_VFP_args: VFP registers") && attributes.contains("VFPv3-D16"), "{attributes}");
    let symbols = Run::new("readelf").arg("-sW").arg(&object).stdout();
    let mut defined = symbols.lines().filter(|line| line.contains("GLOBAL") && !line.contains(" UND "));
    assert!(defined.all(|line| line.contains(" chuchu_")), "{symbols}");
}

fn tables(name: &str) -> Project {
    let module = r#"const SQUARES as [0, 1, 4, 9]
const NAMES: string[] as ["zero", "one", "two", "three"]
export function weigh(i: int) be int { return SQUARES[i] * 100 / i + length(NAMES[i] + "!") }"#;
    let project = Project::printing(name, module, "m::weigh(3).unwrap()");
    project.manifest("[lib]\ncrate-type = [\"cdylib\", \"staticlib\"]");
    let library = "chuchu_runtime::include_module!(m);
        #[unsafe(no_mangle)] extern \"C\" fn weigh(i: i32) -> i32 { m::weigh(i.into()).unwrap() as i32 }";
    let caller = "#include <stdio.h>\nint weigh(int);\nint main(void) { printf(\"%d\", weigh(3)); }\n";
    project.write("src/lib.rs", library).write("caller.c", caller);
    project
}

fn link_every_kind(project: &Project, name: &str, compiler: &str, runner: &[&str]) {
    let lld_folder = format!("-B{}", sysroot().join("lib/rustlib").join(host()).join("bin/gcc-ld").display());
    for linker in [vec!["-fuse-ld=bfd"], vec!["-fuse-ld=lld", &lld_folder]] {
        // Given to the last step alone, these do not have the dependencies built again.
        let flags = || linker.iter().map(|flag| format!("-Clink-arg={flag}"));
        project.cargo(&format!("rustc --bin {name} --")).args(flags()).succeeds();
        project.cargo("rustc --lib --").args(flags()).succeeds();
        let [shared, archive] = ["so", "a"].map(|extension| project.artifact(&format!("lib{name}.{extension}")));
        let caller = |library: &Path, output: &str| {
            let (source, output) = (project.root.join("caller.c"), project.root.join(output));
            Run::new(compiler).args(&linker).args([&source, library]).arg("-o").arg(&output).arg("-lm").succeeds();
            output
        };
        let programs = [project.artifact(name), caller(&shared, "dynamic"), caller(&archive, "static")];
        for program in &programs {
            assert_eq!(Run::new("env").args(runner).arg(program).stdout(), "306", "{program:?} with {linker:?}");
        }
        for file in programs.iter().chain([&shared]) {
            let headers = Run::new("readelf").args(["-dlW"]).arg(file).stdout();
            let stack = headers.lines().find(|line| line.contains("GNU_STACK")).unwrap();
            assert!(!headers.contains("TEXTREL") && stack.contains(" RW "), "{file:?} with {linker:?}: {headers}");
        }
    }
}

fn a_rust_dylib_exports_what_its_bindings_call() {
    let project = Project::printing("dynamic", "export function one() be int { return 1 }", "");
    project.manifest("[lib]\ncrate-type = [\"dylib\"]").write("src/lib.rs", "chuchu_runtime::include_module!(m);");
    project.main(&[], "dynamic::m::one()");
    assert_eq!(project.cargo("run").rustflags(&["-Cprefer-dynamic"]).stdout(), "Ok(1)");
}

fn an_app_runs_as_webassembly() {
    let project = tables("web").for_target(WASM);
    project.cargo_with("opt-level=3", "build --lib").succeeds();
    let script = "WebAssembly.instantiate(fs.readFileSync(process.argv[1])).then(it => console.log(it.instance.exports.weigh(3)))";
    assert_eq!(Run::new("node").args(["-e", script]).arg(project.artifact("web.wasm")).stdout(), "306");
}

fn linker_plugin_lto_inlines_an_export() {
    let module = "export function add(a: int, b: int) be int { return a + b }";
    let project = Project::printing("inlined", module, "m::add(std::env::args().count() as i64, 41)");
    for (flags, calls) in [(&[][..], true), (&["-Clinker-plugin-lto"][..], false)] {
        assert_eq!(project.cargo_with("opt-level=3", "run").rustflags(flags).stdout(), "Ok(42)");
        let symbols = Run::new("nm").arg(project.artifact("inlined")).stdout();
        assert_eq!(symbols.contains(" chuchu_"), calls, "with {flags:?}");
    }
}
