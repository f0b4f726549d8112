//! The real `cross` tool under podman, on the image that `ci/images` makes, with no network.

use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use chuchu::link::Rust;
use libtest_mimic::Trial;
use serde_json::Value;

use crate::cross::{APP_OUTPUT, plain_project};
use crate::support::{AARCH64, ARMV7, Run, Sandbox, has, has_target, repository, wait_until};

pub const IMAGE: &str = "localhost/chuchu-armv7:1";

pub fn trials() -> Vec<Trial> {
    crate::trials![
        has("cross") && has_target(ARMV7) && has_image(IMAGE) => an_app_builds_tests_and_runs,
            plain_cross_takes_turns_with_the_host, settings_reach_the_container, an_interrupt_leaves_no_container,
            a_dockerfile_replaces_no_image;
        has("cross") && has_target(ARMV7) && has_image(IMAGE) && cfg!(target_arch = "x86_64") =>
            another_host_needs_the_rust_that_the_image_runs;
    ]
}

pub fn has_image(name: &str) -> bool {
    has("podman") && Sandbox::new().command("podman", "image exists").arg(name).run().status.success()
}

fn manifest() -> String {
    format!("version: 1\ntargets:\n  {ARMV7}:\n    image: {IMAGE}\n")
}

/// A project from `new`, whose dependencies are in this checkout and so outside itself.
fn app() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.toolchain("new app").run().succeeds();
    sandbox.write("app/chuchu.yaml", manifest());
    // The container has no network, so the crates are downloaded here, at the versions that are tested.
    sandbox.write("app/Cargo.lock", std::fs::read(repository().join("Cargo.lock")).unwrap());
    sandbox.command("cargo", "fetch").current_dir(sandbox.path("app")).run().succeeds();
    sandbox
}

fn in_app(sandbox: &Sandbox, mut command: Command) -> Command {
    command.current_dir(sandbox.path("app")).env("CARGO_NET_OFFLINE", "true");
    command
}

fn an_app_builds_tests_and_runs() {
    let sandbox = app();
    let cross =
        |verb| in_app(&sandbox, sandbox.toolchain(&format!("cross {verb} --engine cross --target {ARMV7}"))).run();
    cross("build").succeeds().says(&format!("target/cross/{ARMV7}/{ARMV7}/debug/app"));
    let record: Value =
        serde_json::from_slice(&sandbox.read(format!("app/target/cross/{ARMV7}/{ARMV7}/debug/chuchu-build.json")))
            .unwrap();
    assert_eq!((&record["tools"]["image"], &record["tools"]["cross"]), (&IMAGE.into(), &"cross 0.2.5".into()));
    cross("test").succeeds().says("... ok\n").says("ok (baseline, neon)");
    cross("run").succeeds().says(APP_OUTPUT);

    let outside = sandbox.write("shared/outside.chuchu", "module outside\n");
    symlink(outside, sandbox.path("app/src/outside.chuchu")).unwrap();
    sandbox
        .write("app/src/kernels.chuchu", "use module outside\n".to_owned() + &sandbox.text("app/src/kernels.chuchu"));
    cross("build").exits(1).says("src/outside.chuchu").says("this build is in a container").says("build failed");
    sandbox
        .write("app/Cross.toml", format!("[build.env]\nvolumes = [\"MODULES={}\"]", sandbox.path("shared").display()));
    cross("build").succeeds();
}

fn plain_cross_takes_turns_with_the_host() {
    let sandbox = app();
    let on_host = || in_app(&sandbox, sandbox.command("cargo", "run")).run().succeeds().says(APP_OUTPUT);
    on_host();
    let mut cross = in_app(&sandbox, sandbox.command("cross", &format!("test --target {ARMV7}")));
    // So that `cross` does not try to download Rust.
    cross.env("RUSTUP_TOOLCHAIN", &Rust::find().unwrap().sysroot).env("CROSS_CUSTOM_TOOLCHAIN", "1");
    cross.env("CROSS_TARGET_ARMV7_UNKNOWN_LINUX_GNUEABIHF_IMAGE", IMAGE).run().succeeds().says("... ok\n");
    on_host().never_says("Compiling");
}

fn settings_reach_the_container() {
    let main = r#"fn main() {
        for name in ["CHUCHU_TARGET", "CHUCHU_VARIANT", "CHUCHU_NEW", "CHUCHU_CACHE_DIR", "QEMU_CPU", "MINE"] {
            print!("{} ", std::env::var(name).unwrap_or("-".into()));
        }
        print!("{}", std::io::read_to_string(std::io::stdin()).unwrap());
        std::process::exit(5)
    }"#;
    let sandbox = plain_project(main);
    let own = format!("[build.env]\npassthrough = ['MINE=1']\n[target.{ARMV7}]\nimage = '{IMAGE}'\n");
    sandbox.write("Cross.toml", &own);
    let board = format!("board: {{extends: {ARMV7}, linker: absent-gcc, runner: [qemu-arm, -cpu, cortex-a7]}}");
    sandbox.write("chuchu.yaml", format!("version: 1\ntargets:\n  {board}\n"));
    let mut run = sandbox.toolchain("cross run --target board");
    run.env("CHUCHU_VARIANT", "baseline").env("CHUCHU_NEW", "2").env("CHUCHU_CACHE_DIR", sandbox.path("cache"));
    run.env("CARGO_TARGET_ARMV7_UNKNOWN_LINUX_GNUEABIHF_RUNNER", "only-on-the-host");
    let ran = run
        .stdin(std::fs::File::open(sandbox.write("input", "typed")).unwrap())
        .run()
        .exits(5)
        .says("with the engine `cross`");
    assert_eq!(ran.stdout, "board baseline 2 - cortex-a7 1 typed");
    assert_eq!(sandbox.text("Cross.toml"), own);
    sandbox.toolchain("cross run --target board -- -- +1").run().fails_with("cannot pass on the argument `+1`");
    sandbox.toolchain("cross --target board --verify-reproducible").run().succeeds().says("ok, reproducible");
}

fn an_interrupt_leaves_no_container() {
    let main = "fn main() { std::fs::write(\"started\", \"\").unwrap(); std::thread::sleep(std::time::Duration::from_secs(600)) }";
    let sandbox = plain_project(main);
    sandbox.write("chuchu.yaml", manifest());
    let mut run =
        sandbox.toolchain(&format!("cross run --engine cross --target {ARMV7}")).stderr(Stdio::null()).spawn().unwrap();
    let containers =
        |id| sandbox.command("podman", &format!("ps --all --quiet --filter name=chuchu-{id}$")).run().succeeds().stdout;
    wait_until(|| sandbox.path("started").exists() || run.try_wait().unwrap().is_some());
    assert_ne!(containers(run.id()), "");
    sandbox.command("sh", "-c").arg(format!("kill -TERM {}", run.id())).run().succeeds();
    assert!(!run.wait().unwrap().success());
    assert_eq!(containers(run.id()), "");
}

fn a_dockerfile_replaces_no_image() {
    let sandbox = plain_project("fn main() {}");
    sandbox.write("Dockerfile", format!("FROM {IMAGE}\n"));
    // It only tells what it was asked to build.
    sandbox.script("bin/podman", "[ \"$1\" != build ] || { echo \"asked to $*\" >&2; exit 1; }\necho podman");
    let public = format!("ghcr.io/cross-rs/{ARMV7}:0.2.5");
    let files = [
        format!("[target.{ARMV7}]\ndockerfile = 'Dockerfile'"),
        format!("[target.{ARMV7}]\nimage = '{public}'\ndockerfile.file = 'Dockerfile'"),
        "[build]\ndockerfile = 'Dockerfile'".into(),
    ];
    for file in files {
        sandbox.write("Cross.toml", file);
        let mut cross = sandbox.toolchain(&format!("cross --engine cross --target {ARMV7}"));
        let ran = cross.env("CROSS_CONTAINER_ENGINE", sandbox.path("bin/podman")).run().exits(1);
        ran.says("asked to build").says("--tag cross-custom-").never_says(&format!("--tag {public}"));
    }
}

fn another_host_needs_the_rust_that_the_image_runs() {
    let sandbox = plain_project("fn main() { print!(\"ran\") }");
    sandbox.write("chuchu.yaml", manifest());
    // A Rust that says it is for AArch64, and is this machine's in all else.
    let (real, own) = (&Rust::find().unwrap().sysroot, format!("rust/stable-{AARCH64}"));
    let script = format!(
        "case $* in\n'--print sysroot') echo '{}' ;;\n-vV) '{1}/bin/rustc' -vV | sed 's/^host: .*/host: {AARCH64}/' ;;\n\
         *) exec '{1}/bin/rustc' \"$@\" ;;\nesac",
        sandbox.path(&own).display(),
        real.display()
    );
    let rustc = sandbox.script(&format!("{own}/bin/rustc"), &script);
    symlink(real.join("lib"), sandbox.path(&own).join("lib")).unwrap();
    let run = || sandbox.toolchain(&format!("cross run --engine cross --target {ARMV7}")).env("RUSTC", &rustc).run();
    run().fails_with("the image is for x86-64").says("install stable-x86_64-unknown-linux-gnu --force-non-host");
    symlink(real, sandbox.path("rust/stable-x86_64-unknown-linux-gnu")).unwrap();
    run().prints("ran");
}
