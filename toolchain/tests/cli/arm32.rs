//! What must hold of code for 32-bit ARM, whose boards differ in what they have.

use std::fmt::Write;

use chuchu::link::tools;
use libtest_mimic::Trial;

use crate::support::{ARMV6, ARMV7, Run, Sandbox, has_target, repository, target};

const INTEGERS: [&str; 8] = ["i8", "i16", "i32", "int", "u8", "u16", "u32", "u64"];
const FLOATS: [&str; 2] = ["f32", "float"];
/// Gives `one`, which the optimiser cannot know.
const OPAQUE: &str = "use module std.math\nuse module std.sys\nassign one as length(sys.args()) + 1\n";

pub fn trials() -> Vec<Trial> {
    crate::trials![
        has_target(ARMV7) && has_target(ARMV6) => a_small_program_is_static_and_small, everything_is_hard_float,
            the_baseline_uses_no_neon_and_no_upper_registers, armv6_code_is_for_the_arm1176,
            subnormals_are_kept_and_nothing_is_fused, every_operation_links_and_runs_at_every_width;
        has_target(ARMV7) && tools::sdl(&target(&format!("{ARMV7}-sdl"))).is_ok() => sdl_is_linked_from_the_sysroot_alone;
    ]
}

fn binutils(sandbox: &Sandbox, tool: &str, arguments: &str) -> String {
    sandbox.command(format!("arm-linux-gnueabihf-{tool}"), arguments).run().succeeds().stdout
}

/// Runs `a.chuchu` in the interpreter and with each of `ways`, which must all print the same.
fn agrees(sandbox: &Sandbox, ways: &[&str]) -> String {
    let boards = format!("version: 1\ntargets:\n  v6: {{extends: {ARMV6}}}\n  v7: {{extends: {ARMV7}}}\n");
    let neon = "  v7-on-neon: {extends: v7, runner: [qemu-arm, -cpu, cortex-a15]}\n  pi4: {extends: v7, cpu: cortex-a72, features: [+neon]}\n";
    sandbox.write("chuchu.yaml", boards + neon);
    let expected = sandbox.toolchain("run a.chuchu --interpret").run().succeeds().stdout;
    for way in ways {
        sandbox.toolchain(&format!("run a.chuchu {way}")).run().prints(&expected);
    }
    expected
}

fn a_small_program_is_static_and_small() {
    let sandbox = Sandbox::with("a.chuchu", "show 42\n");
    sandbox.toolchain(&format!("build a.chuchu --target {ARMV7}")).run().succeeds();
    assert!(sandbox.read("a").len() <= 17 << 10, "it has {} bytes", sandbox.read("a").len());
    let headers = binutils(&sandbox, "readelf", "--program-headers --wide a");
    assert!(!headers.contains("INTERP") && !headers.contains("DYNAMIC") && !headers.contains("RWE"), "{headers}");
    sandbox.toolchain(&format!("run a.chuchu --target {ARMV7}")).run().prints("42\n");
}

fn everything_is_hard_float() {
    let mixed = "function mix(a: f32, b: int, c: float, d: f32, e: int, f: float) be string {\n\
        return to_string(a) + \" \" + to_string(b) + \" \" + to_string(math.pow(c, f)) + \" \" + to_string(math.hypot(a, d)) + \" \" + to_string(e)\n}\n";
    let sandbox = Sandbox::with("a.chuchu", format!("{OPAQUE}{mixed}show mix(3, one << 40, 1.5, 4, -one << 50, 2)\n"));
    let printed = agrees(&sandbox, &["--target v7 -O0", "--target v6 -O0", "--target v7 -O3"]);
    assert_eq!(printed, "3 1099511627776 2.25 5 -1125899906842624\n");
    for target in [ARMV7, ARMV6] {
        sandbox.toolchain(&format!("build a.chuchu --emit obj --target {target}")).run().succeeds();
        let runtime = sandbox.toolchain(&format!("runtime build --target {target}")).run().succeeds().stdout;
        for file in ["a.o", runtime.trim_end()] {
            sandbox
                .command("arm-linux-gnueabihf-readelf", "-A")
                .arg(file)
                .run()
                .says("Tag_ABI_VFP_args: VFP registers");
        }
    }
}

fn the_baseline_uses_no_neon_and_no_upper_registers() {
    let sandbox = Sandbox::with("chuchu.yaml", format!("version: 1\ntargets:\n  {ARMV7}:\n    variants: []\n"));
    for case in ["nbody", "fft", "box_blur"] {
        sandbox.write(
            "a.chuchu",
            std::fs::read(repository().join(format!("toolchain/tests/cases/programs/{case}.chuchu"))).unwrap(),
        );
        sandbox.toolchain(&format!("build a.chuchu -O3 --emit obj --target {ARMV7}")).run().succeeds();
        let code = binutils(&sandbox, "objdump", "--disassemble --no-show-raw-insn a.o");
        let vector_lines = code
            .lines()
            .filter_map(|line| line.split_once("\tv"))
            .map(|(_, rest)| rest.split(['@', ';']).next().unwrap());
        let words: Vec<_> = vector_lines.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric())).collect();
        let number = |word: &str, bank| word.strip_prefix(bank)?.parse::<u8>().ok();
        assert!(case == "box_blur" || words.iter().any(|word| number(word, 'd').is_some()), "{case} uses no floats");
        let beyond: Vec<_> =
            words.iter().filter(|word| number(word, 'd') > Some(15) || number(word, 'q').is_some()).collect();
        assert!(beyond.is_empty(), "{case} uses {beyond:?}");
    }
}

fn armv6_code_is_for_the_arm1176() {
    let sandbox = Sandbox::with("a.chuchu", format!("{OPAQUE}show [math.sin(one), 1000000007 * one / 3]\n"));
    sandbox.toolchain(&format!("build a.chuchu --target {ARMV6}")).run().succeeds();
    assert!(binutils(&sandbox, "readelf", "-A a").contains("Tag_CPU_arch: v6"));
    sandbox.command("qemu-arm-static", "-cpu arm1176 a").run().prints("[0.841470984807897, 333333335]\n");
}

fn subnormals_are_kept_and_nothing_is_fused() {
    let body = "assign tiny as [f32.from_bits(u32(one) * 12); 64 * one]\n\
        assign half as [f32(0.5); 64 * one]\n\
        assign scaled as tiny * half + tiny\n\
        show [to_bits(scaled[63]), to_bits(lane_sum(scaled)), to_bits(max(tiny)), to_bits(min(tiny, half)[5])]\n\
        for i in 0..length(tiny) { reassign tiny[i] as tiny[i] * half[i] - scaled[i] }\n\
        show to_bits(tiny[40])\n\
        assign near as [1 + float(one) / 134217728; 64 * one]\n\
        show (near * near - (1 + 1.0 / 67108864))[9]\n\
        show to_bits(float.from_bits(u64(one) * 6) * 0.5)\n";
    let sandbox = Sandbox::with("a.chuchu", format!("{OPAQUE}{body}"));
    let ways = [
        "-O3",
        "--target v6 -O3",
        "--target v7 -O0",
        "--target v7 -O3",
        "--target v7-on-neon -O3",
        "--target pi4 -O1",
        "--target pi4 -O2",
        "--target pi4 -O3",
    ];
    assert_eq!(agrees(&sandbox, &ways), "[18, 1152, 12, 12]\n2147483660\n0\n3\n");
    let assembly =
        |target| sandbox.toolchain(&format!("build a.chuchu -O3 --emit asm --target {target}")).run().succeeds();
    assembly("pi4").never_says("vfma").never_says("vfms").never_says("vfnm");
    assembly("aarch64-unknown-linux-gnu").never_says("fmadd").never_says("fmla").never_says("fmsub");
    assembly("x86_64-unknown-linux-gnu").never_says("vfmadd").never_says("vfmsub");
}

/// LLVM calls a helper for whatever the processor lacks, and only the link shows whether there is one.
fn every_operation_links_and_runs_at_every_width() {
    let mut source = OPAQUE.to_owned();
    for ty in INTEGERS.into_iter().chain(FLOATS) {
        let mut operations = vec![
            "a + b",
            "a - b",
            "a * b",
            "a / b",
            "a % b",
            "abs(a)",
            "min(a, b)",
            "max(a, b)",
            "a < b",
            "clamp(a, b, a)",
            "sqrt(a)",
        ];
        let mut owned: Vec<String> = INTEGERS.iter().chain(&FLOATS).map(|to| format!("{to}(a)")).collect();
        owned.extend(INTEGERS.map(|to| format!("{to}.saturate(a * b)")));
        if INTEGERS.contains(&ty) {
            operations.extend(["a << b", "a >> b", "~a & b | a ^ b", "rotate_left(a, b)", "rotate_right(a, b)"]);
            owned.extend(
                ["wrapping_add", "wrapping_sub", "wrapping_mul", "saturating_add", "saturating_sub"]
                    .map(|name| format!("{name}({ty}.max, b)")),
            );
            owned.extend(["count_ones", "leading_zeros", "trailing_zeros"].map(|name| format!("{name}(a)")));
            owned.extend([
                format!("{ty}.max / a"),
                format!("{ty}.max % a"),
                format!("f32({ty}.max - a)"),
                format!("float({ty}.max - a)"),
            ]);
        } else {
            operations.extend([
                "-a",
                "to_bits(a)",
                "math.atan2(a, b)",
                "math.pow(a, b)",
                "math.hypot(a, b)",
                "fma(a, b, a)",
            ]);
            let unary = "sin cos tan asin acos atan tanh exp log log2 log10 floor ceil round trunc is_nan".split(' ');
            owned.extend(unary.map(|name| format!("math.{name}(b / a)")));
        }
        writeln!(source, "function of_{ty}(a: {ty}, b: {ty}) {{").unwrap();
        operations
            .into_iter()
            .chain(owned.iter().map(String::as_str))
            .for_each(|operation| writeln!(source, "show {operation}").unwrap());
        writeln!(source, "}}\nof_{ty}({ty}(one + 10), {ty}(one + 2))").unwrap();
    }
    let sandbox = Sandbox::with("a.chuchu", source);
    agrees(&sandbox, &["--target v6 -O0", "--target v6 -O2", "--target v7 -O0", "--target v7 -O3"]);
}

fn sdl_is_linked_from_the_sysroot_alone() {
    let boards =
        format!("  traced: {{extends: {ARMV7}, linker: ./cc}}\n  leaky: {{extends: {ARMV7}, sysroot: root}}\n");
    let sandbox = Sandbox::with("chuchu.yaml", format!("version: 1\ntargets:\n{boards}"));
    sandbox.write("a.chuchu", "use module std.sdl\nsdl.open(\"a\", 8, 8)\n");
    sandbox.script("cc", "echo \"$@\" > trace; exec arm-linux-gnueabihf-gcc \"$@\" -Wl,--trace >> trace");
    sandbox.toolchain("build a.chuchu --target traced").run().succeeds();
    let (trace, sdl) = (sandbox.text("trace"), tools::sdl(&target(&format!("{ARMV7}-sdl"))).unwrap());
    assert!(trace.lines().skip(1).any(|line| line == sdl.to_str().unwrap()), "{trace}");
    assert!(!trace.contains(" -L") && !trace.contains(&format!("/lib/{}-linux", std::env::consts::ARCH)), "{trace}");

    // A copy of a board's files may hold an absolute link, which here leads to this machine's own.
    std::fs::create_dir_all(sandbox.path("root/usr/lib")).unwrap();
    std::os::unix::fs::symlink(sdl, sandbox.path("root/usr/lib/libSDL2-2.0.so.0")).unwrap();
    sandbox.toolchain("build a.chuchu --target leaky").run().fails_with("SDL2 for leaky is not in");
}
