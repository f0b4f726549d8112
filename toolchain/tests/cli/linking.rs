//! From `--emit obj` and `--emit asm` to an executable, and from standard input to a program.

use std::fs::File;

use libtest_mimic::Trial;

use crate::support::{ARMV7, CHEEKU, Run, Sandbox, WASM, has, has_target, target};

const PROGRAM: &str = "function total(values: i32[]) be int {
    assign sum as 0
    for value in values { reassign sum += value }
    return sum
}
show total([1, 2, 39])
";

pub fn trials() -> Vec<Trial> {
    crate::trials![
        has("as") => assembly_links_with_as_and_cc;
        has_target(ARMV7) && has_target(WASM) => objects_link_for_other_targets;
        true => a_dash_is_standard_input;
    ]
}

fn assembly_links_with_as_and_cc() {
    let sandbox = Sandbox::with("a.chuchu", PROGRAM);
    for options in ["-O0 -g", "-O3"] {
        sandbox.toolchain(&format!("build a.chuchu {options} --emit asm -o a.s")).run().succeeds();
        sandbox.command("as", "a.s -o").arg("it's a.o").run().succeeds();
        let line = sandbox.toolchain("link --print -o").args(["my $program", "it's a.o"]).run().succeeds().stdout;
        assert!(line.split(' ').next().unwrap().ends_with("/cc"), "{line}");
        sandbox.command("sh", "-c").arg(line).run().succeeds();
        sandbox.command(sandbox.path("my $program"), "").run().prints("42\n");
    }
    sandbox.toolchain("build a.chuchu --emit obj").run().succeeds();
    sandbox.toolchain("link a.o").run().succeeds();
    sandbox.command(sandbox.path("a"), "").run().prints("42\n");
    for output in ["a.o", "a.chuchu"] {
        sandbox.toolchain("link a.o -o").arg(output).run().fails_with("is a source file");
    }
    sandbox.toolchain("link a.chuchu -o b").run().fails_with("a.chuchu is no object for");
    sandbox.toolchain("link absent.o").run().fails_with("cannot read ./absent.o");
}

fn objects_link_for_other_targets() {
    let sandbox = Sandbox::with("a.chuchu", PROGRAM);
    for options in ["-O3", "-O3 -g"] {
        sandbox.toolchain(&format!("build a.chuchu {options} --emit asm -o a.s --target {ARMV7}")).run().succeeds();
        assert!(sandbox.text("a.s").contains(".neon"));
        assert_eq!(sandbox.command("arm-linux-gnueabihf-as", "a.s -o a.o").run().succeeds().stderr, "");
        sandbox.toolchain(&format!("link a.o --target {ARMV7}")).run().succeeds();
        chuchu::link::tools::start(&target(ARMV7), &sandbox.path("a")).unwrap().run().prints("42\n");
    }
    for (name, program) in [(ARMV7, "a"), (WASM, "a.wasm")] {
        sandbox.toolchain(&format!("build a.chuchu --emit obj --target {name}")).run().succeeds();
        sandbox.toolchain(&format!("link a.o --target {name}")).run().succeeds();
        chuchu::link::tools::start(&target(name), &sandbox.path(program)).unwrap().run().prints("42\n");
        sandbox
            .toolchain("link a.o --target aarch64-unknown-linux-gnu")
            .run()
            .fails_with("is no object for")
            .says("--target");
    }
    sandbox.toolchain(&format!("build a.chuchu --emit obj --target {ARMV7}")).run().succeeds();
    sandbox.toolchain("link a.o --target arm-unknown-linux-gnueabihf").run().fails_with("a.o needs ARMv7");
}

fn a_dash_is_standard_input() {
    let sandbox = Sandbox::with("near.chuchu", "module near\nexport function six() be int { return 6 }\n");
    let piped = |mut command: std::process::Command, text: &str| {
        command.stdin(File::open(sandbox.write("input", text)).unwrap()).run()
    };
    let program = "\u{feff}use module near\r\nshow near.six() * 7\r\ntest \"six\" { assert_equal(near.six(), 6) }\r\n";
    for command in ["run -", "run - --jit", "run - --interpret"] {
        piped(sandbox.toolchain(command), program).prints("42\n");
    }
    piped(sandbox.toolchain("test -"), program).succeeds().says("test six ... ok");
    piped(sandbox.toolchain("verify -"), program).succeeds().says("test six ... ok");
    piped(sandbox.toolchain("build -"), program).succeeds();
    piped(sandbox.command(CHEEKU, "- -o other"), program).succeeds();
    for name in ["main", "other"] {
        sandbox.command(sandbox.path(name), "").run().prints("42\n");
    }
    piped(sandbox.toolchain("check -"), "show 1 + true").fails_with("<stdin>:1:");
}
