//! Cargo builds again when it must, only then, and only what has changed.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::time::SystemTime;

use crate::project::{Project, awkward_folder, files, host, package};

crate::trials! {
    a_second_build_does_nothing,
    whatever_was_read_is_watched,
    a_manifest_is_noticed_when_it_appears,
    only_the_edited_module_is_compiled_and_jobs_are_limited,
    features_switch_back_and_forth_and_sources_are_left_alone,
    a_generated_module_is_not_always_stale,
    another_checkout_gives_the_same_bytes,
}

fn returning(value: &str) -> String {
    format!("export function value() be int {{ return {value} }}\n")
}

fn a_second_build_does_nothing() {
    let project = Project::empty("idle");
    project.write("m.chuchu", &returning("1")).main(&["m"], "m::value()");
    for script in [r#"chuchu_build::compile("m.chuchu")"#, r#"chuchu_build::Build::new().dir(".").compile()"#] {
        assert!(project.script(script).cargo("build").rebuilds());
        assert!(!project.cargo("build").rebuilds());
        project.write("README.md", script);
        let path = format!("{}:/nowhere", std::env::var("PATH").unwrap());
        assert!(!project.cargo("build").env("PATH", path).rebuilds());
    }
    project.write("added.chuchu", &returning("2")).main(&["added"], "added::value()");
    assert_eq!(project.cargo("run").stdout(), "Ok(2)");
}

fn whatever_was_read_is_watched() {
    let project = Project::empty("watched");
    project.script(r#"chuchu_build::Build::new().dir("kernels").compile()"#).main(&["top"], "top::value()");
    project.write("kernels/top.chuchu", &format!("use module lib.middle\n{}", returning("middle.value()")));
    project.write("kernels/lib/middle.chuchu", &format!("module middle\nuse module end\n{}", returning("end.value()")));
    project.write("kernels/lib/end.chuchu", &format!("module end\n{}", returning("1")));
    assert_eq!(project.cargo("run").stdout(), "Ok(1)");

    assert!(project.write("kernels/added.chuchu", &returning("3")).cargo("build").rebuilds());
    assert_eq!(project.main(&["added"], "added::value()").cargo("run").stdout(), "Ok(3)");
    fs::remove_file(project.root.join("kernels/added.chuchu")).unwrap();
    assert!(project.cargo("build").fails().contains("there is no chuchu module `added`"));

    project.script(r#"chuchu_build::compile("kernels/top.chuchu")"#).main(&["top"], "top::value()");
    assert_eq!(project.cargo("run").stdout(), "Ok(1)");
    assert_eq!(project.replace("kernels/lib/end.chuchu", "1", "2").cargo("run").stdout(), "Ok(2)");
    assert!(project.cargo("build").env("CHUCHU_TARGET", "host").rebuilds());
    assert!(project.cargo("build").rebuilds());
    project.cargo("build").env("CHUCHU_LLVM", "/nowhere").fails();
}

fn a_manifest_is_noticed_when_it_appears() {
    let project = Project::empty("manifested");
    project.write("Cargo.toml", "workspace = { resolver = \"3\", members = [\"member\"] }");
    project.write("member/Cargo.toml", &package("manifested", "0.1.0"));
    project.write("member/build.rs", r#"fn main() { chuchu_build::compile("m.chuchu") }"#);
    project.write("member/src/lib.rs", "chuchu_runtime::include_module!(m);").write("member/m.chuchu", &returning("1"));
    project.cargo("build").succeeds();
    let work_dir = project.cargo("build").work_dir();
    assert!(files(&work_dir).iter().all(|file| file.exists()), "a dangling link would stop `cp -rL`");
    for path in ["chuchu.yaml", "member/chuchu.yaml"] {
        assert!(!project.cargo("build").rebuilds());
        // As if it had been moved here.
        project.write(path, &format!("version: 1\ntargets:\n  {}:\n    variants: []\n", host()));
        File::open(project.root.join(path)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        assert!(project.cargo("build").rebuilds(), "{path} was not noticed");
        assert!(!project.cargo("build").rebuilds());
        assert!(project.replace(path, "variants", "varients").cargo("build").fails().contains("chuchu.yaml:4:5"));
        fs::remove_file(project.root.join(path)).unwrap();
        assert!(project.cargo("build").rebuilds());
    }
}

fn only_the_edited_module_is_compiled_and_jobs_are_limited() {
    let project = Project::empty("fifty");
    project.script(r#"chuchu_build::Build::new().dir("kernels").compile()"#).main(&["m7"], "m7::value()");
    // An archiver that logs how many of its kind are running.
    let script = "#!/bin/sh\nmkdir \"$0.$$\"\nls -d \"$0\".* | wc -l >>\"$0-log\"\nsleep 0.01\nrmdir \"$0.$$\"\nexec ar \"$@\"\n";
    let archiver = project.write("tools/ar", script).root.join("tools/ar");
    fs::set_permissions(&archiver, fs::Permissions::from_mode(0o755)).unwrap();
    let most_at_once = |jobs: usize, modules: usize| {
        (0..modules)
            .for_each(|n| _ = project.write(&format!("kernels/m{n}.chuchu"), &returning(&format!("{jobs}{n}"))));
        project.write("tools/ar-log", "");
        let work_dir = project.cargo(&format!("build -j{jobs}")).env("AR", &archiver).work_dir();
        let log = fs::read_to_string(project.root.join("tools/ar-log")).unwrap();
        (log.lines().map(|count| count.parse::<usize>().unwrap()).max().unwrap(), work_dir)
    };
    assert!(matches!(most_at_once(3, 50).0, 2..=3));
    let (most, work_dir) = most_at_once(1, 10);
    assert_eq!(most, 1);

    let before = SystemTime::now();
    assert_eq!(project.write("kernels/m7.chuchu", &returning("0")).cargo("run").env("AR", &archiver).stdout(), "Ok(0)");
    let mut objects = files(&work_dir);
    objects.retain(|file| {
        file.extension().is_some_and(|it| it == "o") && file.metadata().unwrap().modified().unwrap() > before
    });
    assert_eq!(objects, [work_dir.join("m7.exports.o")]);
}

fn features_switch_back_and_forth_and_sources_are_left_alone() {
    let project = Project::empty("featured");
    project.manifest("[features]\na = []\nb = []").main(&["m"], "m::value()");
    project.script(r#"chuchu_build::compile(if cfg!(feature = "a") { "a/m.chuchu" } else { "b/m.chuchu" })"#);
    project.write("a/m.chuchu", &returning("1")).write("b/m.chuchu", &returning("2"));
    project.cargo("fetch").succeeds();
    // Permissions would not stop root, so look at the times, the folders' included.
    let state = || {
        let stamp = |path: &std::path::Path| path.metadata().unwrap().modified().unwrap();
        files(&project.root)
            .into_iter()
            .map(|file| (stamp(&file), stamp(file.parent().unwrap()), file))
            .collect::<Vec<_>>()
    };
    let before = state();
    let answers = ["a", "b", "a"].map(|feature| project.cargo(&format!("run --features {feature}")).stdout());
    assert_eq!(answers, ["Ok(1)", "Ok(2)", "Ok(1)"]);
    assert_eq!(state(), before);
}

fn a_generated_module_is_not_always_stale() {
    let project = Project::empty("generating");
    project.main(&["made"], "made::value().unwrap_err().to_string()").script(&format!(
        r#"let file = std::env::var("OUT_DIR").unwrap() + "/made.chuchu";
        std::fs::write(&file, {:?}).unwrap();
        chuchu_build::compile(file)"#,
        returning("1 / 0")
    ));
    assert_eq!(project.cargo("run").stdout(), "\"division by zero at made.chuchu:1:41\"");
    assert!(!project.cargo("build").rebuilds());
}

fn another_checkout_gives_the_same_bytes() {
    let outputs = [("here", "UTC"), ("far/over/there", "Asia/Tokyo")].map(|(folder, zone)| {
        let project = Project::within(folder, "twin");
        let module = "export function scaled(a: i32[], by: i32) be string { return to_string(a * by) }";
        project.script(r#"chuchu_build::compile("src/m.chuchu")"#).write("src/m.chuchu", module);
        project.main(&["m"], "m::scaled(&[1], 2)");
        let remap = format!("--remap-path-prefix={}=/source", project.root.display());
        let remap_target = format!("--remap-path-prefix={}=/target", awkward_folder().join("target").display());
        let build = project.cargo_with("opt-level=3", "build").env("TZ", zone);
        let mut outputs = files(&build.rustflags(&[&remap, &remap_target]).work_dir());
        outputs.retain(|file| file.extension().is_some_and(|it| it == "a" || it == "o" || it == "rs"));
        assert!(outputs.len() >= 3);
        outputs.iter().map(|file| (file.file_name().unwrap().to_owned(), fs::read(file).unwrap())).collect::<Vec<_>>()
    });
    assert!(outputs[0] == outputs[1]);
}
