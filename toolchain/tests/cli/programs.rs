//! `check`, `build`, `run` and `test`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::{ARMV7, Run, Sandbox, TOOLCHAIN, has_target};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        true => each_mistake_is_one_message_and_keeps_the_output, check_reports_a_shared_module_once,
            run_passes_arguments_and_status, build_writes_each_form, outputs_never_replace_inputs,
            links_and_devices_are_written_through, an_extern_cannot_be_called, bad_usage_exits_with_2,
            odd_paths_work, a_script_runs_with_no_linker, the_jit_asks_rustc_for_llvm_only_once;
        has_target(ARMV7) => tests_are_reported_as_cargo_does, the_nearest_manifest_gives_the_target,
            another_folder_gives_the_same_bytes;
    ]
}

fn each_mistake_is_one_message_and_keeps_the_output() {
    let sandbox = Sandbox::with("good.chuchu", "show 1\n");
    sandbox.write("syntax.chuchu", "show (1 +\n");
    sandbox.write("type.chuchu", "show 1\nshow 1 + true\n");
    sandbox.write("out", "old");
    let build = |arguments| sandbox.toolchain(&format!("build -o out {arguments}"));
    build("syntax.chuchu").run().fails_with("syntax.chuchu:1:");
    build("type.chuchu").run().fails_with("show 1 + true");
    build("absent.chuchu").run().fails_with("absent.chuchu");
    build("good.chuchu --target armv7").run().fails_with(&format!("did you mean `{ARMV7}`?"));
    build("good.chuchu").env("CHUCHU_LLVM", "/no/libLLVM.so").run().fails_with("/no/libLLVM.so");
    assert_eq!(sandbox.text("out"), "old");
    assert_eq!(sandbox.list(""), ["good.chuchu", "out", "syntax.chuchu", "type.chuchu"]);
}

fn check_reports_a_shared_module_once() {
    let sandbox = Sandbox::with("shared.chuchu", "module shared\nexport function f() be int { return true }\n");
    for name in ["a.chuchu", "b.chuchu"] {
        sandbox.write(name, "use module shared\nshow shared.f()\n");
    }
    sandbox.toolchain("check a.chuchu b.chuchu").env("CHUCHU_LLVM", "/unused").run().fails_with("shared.chuchu:2:");
    let json = sandbox.toolchain("check a.chuchu b.chuchu --message-format json").run().exits(1).stdout;
    let message: Value = serde_json::from_str(&json).unwrap();
    assert_eq!((message["file"].as_str(), message["line"].as_u64()), (Some("shared.chuchu"), Some(2)));
}

fn run_passes_arguments_and_status() {
    let sandbox =
        Sandbox::with("a.chuchu", "use module std.sys\nassign unused as 1\nshow sys.args()\nsys.exit(2 + 3 * 4)\n");
    for mode in ["", "-O0", "--interpret", "--jit"] {
        let ran = sandbox.toolchain(&format!("run a.chuchu {mode} -- -x")).arg("two words").run().exits(14);
        assert_eq!((&*ran.stdout, &*ran.stderr), ("[\"-x\", \"two words\"]\n", ""));
    }
    sandbox.toolchain("build a.chuchu").run().succeeds().says("warning");
    assert_eq!(sandbox.list(""), ["a", "a.chuchu"]);
}

fn build_writes_each_form() {
    let sandbox = Sandbox::with("src/a.chuchu", "show 6 * 7\n");
    sandbox.toolchain("build src/a.chuchu --timings").run().prints("").says("link");
    sandbox.command(sandbox.path("a"), "").run().prints("42\n");
    sandbox.toolchain("build src/a.chuchu --emit obj").run().prints("");
    assert!(sandbox.read("a.o").starts_with(b"\x7fELF"));
    sandbox.toolchain("build src/a.chuchu --emit llvm-ir").run().succeeds().says("target triple");
    sandbox.toolchain("build src/a.chuchu --emit ir").env("CHUCHU_LLVM", "/unused").run().succeeds().says("42");
    // Assembly needs none of the target's tools.
    sandbox.toolchain(&format!("build src/a.chuchu --emit asm --target {ARMV7} -o a.s")).run().prints("");
    assert!(sandbox.text("a.s").contains(".eabi_attribute"));
}

fn outputs_never_replace_inputs() {
    let sandbox = Sandbox::with("a.chuchu", "use module m\nshow m.f()\n");
    sandbox.write("m.chuchu", "module m\nexport function f() be int { return 1 }\n");
    sandbox.write("chuchu.yaml", "version: 1\n");
    sandbox.write("script", "show 1\n");
    symlink("a.chuchu", sandbox.path("soft")).unwrap();
    fs::hard_link(sandbox.path("m.chuchu"), sandbox.path("hard")).unwrap();
    for output in ["a.chuchu", "./m.chuchu", "soft", "hard", "chuchu.yaml"] {
        sandbox.toolchain(&format!("build a.chuchu -o {output}")).run().fails_with("is a source file");
    }
    sandbox.toolchain("build script").run().fails_with("is a source file");
    sandbox.toolchain("build a.chuchu -o .").run().fails_with("is a folder");
    sandbox.toolchain("build a.chuchu -o no/such").run().fails_with("cannot write no/such");
    sandbox.toolchain("run a.chuchu").run().prints("1\n");
}

fn links_and_devices_are_written_through() {
    let sandbox = Sandbox::with("a.chuchu", "show 1\n");
    sandbox.write("real/a", "old");
    symlink("real/a", sandbox.path("link")).unwrap();
    sandbox.toolchain("build a.chuchu -o link").run().succeeds();
    assert!(sandbox.path("link").is_symlink() && sandbox.read("real/a").starts_with(b"\x7fELF"));

    sandbox.command("mkfifo", "pipe").run().succeeds();
    let mut writer = sandbox.toolchain("build a.chuchu --emit llvm-ir -o pipe").spawn().unwrap();
    sandbox.command("timeout", "60 cat pipe").run().says("target triple");
    assert!(writer.wait().unwrap().success() && !sandbox.path("pipe").is_file());
}

fn an_extern_cannot_be_called() {
    let sandbox = Sandbox::with("a.chuchu", "extern function host(a: int) be int\nshow host(1)\n");
    for command in ["build a.chuchu", "run --interpret a.chuchu"] {
        sandbox.toolchain(command).run().fails_with("cannot call the `extern` function `host`");
    }
}

fn bad_usage_exits_with_2() {
    let sandbox = Sandbox::new();
    let mistakes = [
        "",
        "bulid",
        "build",
        "build a -O4",
        "run a --interpret --target host",
        "cross",
        "cross test --all --verify-reproducible",
    ];
    for arguments in mistakes {
        sandbox.toolchain(arguments).run().exits(2);
    }
}

fn a_script_runs_with_no_linker() {
    let source = "#!/usr/bin/env -S chuchu-toolchain run --jit --\nuse module std.sys\n\
        function down(n: int) be int { return down(n + 1) + down(n) }\nshow sys.args()\nshow down(0)\n";
    let sandbox = Sandbox::with("text", source);
    sandbox.command("install", "text script").run().succeeds();
    let mut script = sandbox.command(sandbox.path("script"), "--help -g");
    script.env("PATH", Path::new(TOOLCHAIN).parent().unwrap()).env("CHUCHU_CACHE_DIR", sandbox.path("cache"));
    script.env("CHUCHU_LLVM", chuchu::llvm::library::load().unwrap().path());
    let ran = script.run().exits(1).says("cheeku runtime: stack overflow at script:3:");
    assert_eq!(ran.stdout, "[\"--help\", \"-g\"]\n");
    assert_eq!(sandbox.list(""), ["script", "text"]);

    sandbox.write("window.chuchu", "use module std.sdl\nsdl.open(\"a\", 8, 8)\n");
    for mode in ["--jit", "--interpret"] {
        sandbox.toolchain(&format!("run window.chuchu {mode}")).run().fails_with("must be built as an executable");
    }
}

fn the_jit_asks_rustc_for_llvm_only_once() {
    let sandbox = Sandbox::with("a.chuchu", "assign a as [3; 100]\nshow sum(a * a)\n");
    let sysroot = chuchu::link::Rust::find().unwrap().sysroot.display();
    let rustc = sandbox.script("rustc", &format!("echo >> asked; echo '{sysroot}'"));
    let times_asked = |variant: &str| {
        let mut command = sandbox.toolchain("run --jit a.chuchu");
        command.env("RUSTC", &rustc).env("CHUCHU_CACHE_DIR", sandbox.path("cache")).env_remove("CHUCHU_LLVM");
        command.env("CHUCHU_VARIANT", variant).run().prints("900\n");
        sandbox.text("asked").lines().count()
    };
    assert_eq!(["", "avx2", "baseline"].map(times_asked), [1; 3]);

    // As after `rustup update`, which renames the library.
    sandbox.command("ln", "-sf libLLVM.so.gone cache/llvm").run().succeeds();
    assert_eq!(["", ""].map(times_asked), [2; 2]);
}

fn odd_paths_work() {
    let sandbox = Sandbox::new();
    let source = sandbox.write("d é \"q\"/@-a b.v2.chuchu", "show 1\n");
    let (cache, output) = (sandbox.path("d é \"q\"/cache"), sandbox.path("d é \"q\"/@-out"));
    sandbox.toolchain("build -g").arg(&source).arg("-o").arg(&output).env("CHUCHU_CACHE_DIR", cache).run().succeeds();
    sandbox.command(output, "").run().prints("1\n");
    sandbox.toolchain("run").arg(source).run().prints("1\n");
}

fn tests_are_reported_as_cargo_does() {
    let source = "show \"main\"\ntest \"adds\" { show \"hidden\" }\ntest \"is wrong\" {\n    show \"clue\"\n    assert_equal(1, 2)\n}\ntest \"goes on\" { }\n";
    let sandbox = Sandbox::with("a.chuchu", source);
    sandbox.write("none.chuchu", "show 1\n");
    for target in ["host", ARMV7] {
        (sandbox.toolchain(&format!("test a.chuchu none.chuchu --target {target}")).run().exits(1))
            .says("running 3 tests\ntest adds ... ok\ntest is wrong ... FAILED\ntest goes on ... ok\n")
            .says("---- is wrong stdout ----\nclue\ncheeku runtime: assertion failed: 1 != 2 at a.chuchu:5:5")
            .says("test result: FAILED. 2 passed; 1 failed;")
            .says("running 0 tests")
            .never_says("hidden")
            .never_says("main");
    }
    sandbox.toolchain("test a.chuchu --filter add --nocapture").run().succeeds().says("hidden").says("2 filtered out");
}

fn the_nearest_manifest_gives_the_target() {
    let board = format!(
        "version: 1\ntargets:\n  pi4:\n    extends: {ARMV7}\n    cpu: cortex-a72\n    features: [+neon]\n    sdl: true\n"
    );
    let sandbox = Sandbox::with("board/chuchu.yaml", board);
    sandbox.write("chuchu.yaml", "not a manifest");
    sandbox.write("board/src/a.chuchu", "use module std.sys\nshow i32(1000) / i32(length(sys.args()) + 8)\n");
    // It has `sdl`, but a program that uses none needs none.
    sandbox.toolchain("run board/src/a.chuchu --target pi4").run().prints("125\n");
    sandbox
        .toolchain("build board/src/a.chuchu --target pi4 --emit asm")
        .run()
        .succeeds()
        .says("cortex-a72")
        .says("div\t");
}

fn another_folder_gives_the_same_bytes() {
    for arguments in ["-O0 -g", &format!("-O3 -g --target {ARMV7}")] {
        let [first, second] = ["UTC", "Asia/Kathmandu"].map(|zone| {
            let sandbox = Sandbox::with("a.chuchu", "record P { x: int }\nassign p as P { x: 1 }\nshow [p, p]\n");
            sandbox
                .toolchain(&format!("build {arguments}"))
                .arg(sandbox.path("a.chuchu"))
                .env("TZ", zone)
                .run()
                .succeeds();
            sandbox.read("a")
        });
        assert!(first == second, "{arguments}");
    }
}
