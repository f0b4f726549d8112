//! The workflow and Cross.toml that `ci` writes.

use libtest_mimic::Trial;

use crate::support::{AARCH64, ARMV7, Run, Sandbox, has, repository};

const WORKFLOW: &str = ".github/workflows/chuchu.yml";

pub fn trials() -> Vec<Trial> {
    crate::trials![
        true => check_reports_drift, files_written_by_hand_are_kept, the_examples_own_files_are_in_step,
            a_nightly_is_pinned_by_its_date;
        has("git") => git_ignores_a_linked_target_folder;
        has("actionlint") => workflows_pass_actionlint;
    ]
}

fn project(template: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.toolchain(&format!("new app --template {template}")).run().succeeds();
    sandbox
}

fn ci(sandbox: &Sandbox, arguments: &str) -> crate::support::Ran {
    sandbox.toolchain(&format!("ci {arguments}")).current_dir(sandbox.path("app")).run()
}

fn check_reports_drift() {
    let (sandbox, workflow) = (project("lib"), format!("app/{WORKFLOW}"));
    ci(&sandbox, "--check").fails_with("chuchu.yml is missing").says("Fresh Cross.toml");
    ci(&sandbox, "").succeeds();
    // Neither a checkout with CRLF nor a version of Rust that the project chose is drift.
    let version = chuchu::link::Rust::find().unwrap().version.split([' ', '-']).nth(1).unwrap();
    sandbox.write(&workflow, sandbox.text(&workflow).replace('\n', "\r\n").replace(version, "1.200.0"));
    ci(&sandbox, "--check").succeeds();

    sandbox.write(
        "app/chuchu.yaml",
        format!("version: 1\ntargets:\n  pi5: {{extends: {AARCH64}, image: \"my \\\"image\"}}\n"),
    );
    let before = sandbox.text(&workflow);
    ci(&sandbox, "--check").exits(1).says("Cross.toml is out of date").says("wanted: - target: \"pi5\"");
    assert_eq!(sandbox.text(&workflow), before);
    ci(&sandbox, "").succeeds();
    ci(&sandbox, "--check").succeeds();
    assert_eq!(sandbox.text(&workflow).matches("- target:").count(), 1);
    assert!(sandbox.text(&workflow).contains("\"1.200.0\"") && sandbox.text("app/Cross.toml").contains(AARCH64));
}

fn the_examples_own_files_are_in_step() {
    Sandbox::new().toolchain("ci --check").current_dir(repository().join("examples/filters")).run().succeeds();
}

fn files_written_by_hand_are_kept() {
    let sandbox = project("app");
    sandbox.write("app/Cross.toml", "# mine\n");
    ci(&sandbox, "").succeeds().says("Keeping Cross.toml");
    assert_eq!(sandbox.text("app/Cross.toml"), "# mine\n");
    // The mark counts only as the first line.
    let quoted = format!("# mine\n{}", sandbox.text(format!("app/{WORKFLOW}")));
    sandbox.write(&format!("app/{WORKFLOW}"), &quoted);
    ci(&sandbox, "").succeeds().says("Keeping .github");
    assert_eq!(sandbox.text(format!("app/{WORKFLOW}")), quoted);
    ci(&sandbox, "--check").succeeds();
}

fn workflows_pass_actionlint() {
    for template in ["app", "program"] {
        let sandbox = project(template);
        sandbox.write("app/chuchu.yaml", format!("version: 1\ntargets:\n  {ARMV7}-sdl:\n  {AARCH64}:\n  x86_64-unknown-linux-gnu-sdl:\n  '010': {{extends: {ARMV7}}}\n"));
        let folder = sandbox.path("it's \"a\": #b");
        std::fs::rename(sandbox.path("app"), &folder).unwrap();
        sandbox.command("git", "init --quiet").run().succeeds();
        sandbox.toolchain("ci").current_dir(&folder).run().succeeds();
        sandbox.command("actionlint", WORKFLOW).run().prints("");
        assert_eq!(sandbox.text(WORKFLOW).matches("- target:").count(), 4);
    }
}

fn a_nightly_is_pinned_by_its_date() {
    let sandbox = project("program");
    let answers = format!(
        "[ \"$1\" = --print ] && exec echo '{}'\necho 'rustc 1.97.0-nightly (0123abcde 2026-05-01)'",
        sandbox.path("rust").display()
    );
    let rustc = sandbox.script("rust/bin/rustc", &answers);
    let pinned = || {
        sandbox.toolchain("ci").current_dir(sandbox.path("app")).env("RUSTC", &rustc).run().succeeds();
        let workflow = sandbox.text(format!("app/{WORKFLOW}"));
        workflow.lines().find_map(|line| line.strip_prefix("  RUSTUP_TOOLCHAIN: ")).unwrap().to_owned()
    };
    sandbox.write("rust/lib/rustlib/multirust-channel-manifest.toml", "date = \"2026-05-02\"\n");
    assert_eq!(pinned(), "\"nightly-2026-05-02\"");
    let files =
        [("1.95.0\r\n", "1.95.0"), ("[toolchain]\nchannel = 'nightly'", "nightly-2026-05-02"), ("beta", "beta")];
    for (text, expected) in files {
        sandbox.write("app/rust-toolchain", text);
        assert_eq!(pinned(), format!("\"{expected}\""));
    }
}

fn git_ignores_a_linked_target_folder() {
    let sandbox = project("app");
    std::os::unix::fs::symlink(sandbox.path(""), sandbox.path("app/target")).unwrap();
    let git = |arguments| sandbox.command("git", arguments).current_dir(sandbox.path("app")).run();
    git("init --quiet").succeeds();
    git("check-ignore target").prints("target\n");
}
