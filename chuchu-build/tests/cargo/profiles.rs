//! Generated code follows Cargo's profile and RUSTFLAGS, unless the builder says otherwise.

use std::fs;

use crate::project::{Project, Run, assert_once};

crate::trials! {
    the_level_follows_the_profile,
    the_processor_follows_rustflags[X86],
    remarks_are_warnings,
    debug_information_follows_the_profile,
    gdb_steps_from_rust_into_chuchu[Gdb],
}

const MODULE: &str = "export function bits(values: u32[]) be int {
    assign total as 0
    for value in values {
        reassign total += count_ones(value)
    }
    return total
}";

fn project(name: &str) -> Project {
    Project::printing(name, MODULE, "m::bits(&[3, 7])")
}

fn inspect(build: Run, tool: &str, option: &str) -> String {
    let object = build.work_dir().join("m.exports.o");
    Run::new(tool).arg(option).arg(object).stdout()
}

fn the_level_follows_the_profile() {
    let project = project("levelled");
    let at = |verb, level| project.cargo_with(&format!("opt-level={level}"), verb);
    let object = |build: Run| fs::read(build.work_dir().join("m.exports.o")).unwrap();
    let [none, most, small, smallest] = ["0", "3", "'s'", "'z'"].map(|level| {
        assert_eq!(at("run", level).stdout(), "Ok(5)");
        object(at("build", level))
    });
    assert!(none != most && small != most && small != none && small == smallest);
    assert!(object(project.cargo("build").rustflags(&["-C", "opt-level=s"])) == small);
    project.script(r#"chuchu_build::Build::new().file("src/m.chuchu").opt_level(3).compile()"#);
    assert!(object(at("build", "0")) == most);
}

fn the_processor_follows_rustflags() {
    let project = project("tuned");
    let counts_in_hardware =
        |flags| inspect(project.cargo("build").rustflags(flags), "objdump", "-d").contains("\tpopcnt ");
    assert!(!counts_in_hardware(&[]));
    assert!(counts_in_hardware(&["-Ctarget-cpu=nehalem"]));
    assert!(counts_in_hardware(&["-C", "target-feature=+popcnt"]));
    let framed = inspect(project.cargo("build").rustflags(&["-Cforce-frame-pointers"]), "objdump", "-d");
    assert!(framed.contains("mov    %rsp,%rbp") && !framed.contains("\tpopcnt "));
}

fn remarks_are_warnings() {
    let project = project("remarked");
    project.script(r#"chuchu_build::Build::new().file("src/m.chuchu").opt_level(3).remarks(true).compile()"#);
    for _ in 0..2 {
        assert_once(&project.write("src/m.chuchu", MODULE).cargo("build").succeeds(), &["src/m.chuchu:3"]);
    }
}

fn debug_information_follows_the_profile() {
    let project = project("debuggable");
    let information = |build| inspect(build, "readelf", "--debug-dump=info");
    assert!(information(project.cargo("build")).contains("/debuggable"));
    let without = || project.cargo_with("debug=false", "build");
    assert_eq!(information(without()), "");
    let remap = format!("--remap-path-prefix={}=/elsewhere", project.root.display());
    let remapped = information(project.cargo("build").rustflags(&[&remap]));
    assert!(remapped.contains("/elsewhere") && !remapped.contains("/debuggable"), "{remapped}");
    project.script(r#"chuchu_build::Build::new().file("src/m.chuchu").debug(true).compile()"#);
    assert!(information(without()).contains("m.chuchu"));
}

fn gdb_steps_from_rust_into_chuchu() {
    let project = project("stepped");
    project.cargo("build").succeeds();
    let gdb = |commands: &[&str]| {
        let commands = commands.iter().flat_map(|command| ["-ex", command]);
        Run::new("gdb").args(["--batch", "--nx"]).args(commands).arg(project.artifact("stepped")).stdout()
    };
    let stepped = gdb(&[&["break main.rs:3", "run"][..], &["step"; 10]].concat());
    assert!(stepped.contains("2\t    assign total as 0\n3\t    for value in values {"), "{stepped}");
    let stopped = gdb(&["break m.chuchu:6", "run", "print total", "backtrace"]);
    assert_once(&stopped, &["$1 = 5", "#0  bits (", "stepped::main () at src/main.rs:3"]);
}
