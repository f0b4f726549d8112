//! The instructions that each kind of loop must come to, and the plans that `build` shows.

use std::fs;

use libtest_mimic::Trial;

use crate::support::{AARCH64, ARMV7, Run, Sandbox, repository};

const X86_64: &str = "x86_64-unknown-linux-gnu";

pub fn trials() -> Vec<Trial> {
    crate::trials![true => x86_instructions, aarch64_instructions, armv7_instructions, fma_is_an_instruction, masks_and_maths_use_vectors, a_module_shows_its_exports, the_docs_show_real_output]
}

fn loops() -> Sandbox {
    Sandbox::with("loops.chuchu", fs::read(repository().join("compiler/tests/plans/loops.chuchu")).unwrap())
}

fn assembly(target: &str) -> String {
    loops().toolchain(&format!("build loops.chuchu --emit asm --target {target}")).run().succeeds().stdout
}

/// Each export must have the instructions that follow its name, on a register that has one of the `marks`.
fn assert_instructions(assembly: &str, symbol: impl Fn(&str) -> String, marks: &[&str], expected: &[&str]) {
    for (name, instructions) in expected.iter().map(|line| line.split_once(": ").unwrap()) {
        let (_, rest) =
            assembly.split_once(&format!("\n{}:", symbol(name))).unwrap_or_else(|| panic!("{name} is missing"));
        let code = rest.split(".size").next().unwrap();
        for instruction in instructions.split(' ') {
            let is_it =
                |line: &str| line.trim().starts_with(instruction) && marks.iter().any(|mark| line.contains(mark));
            assert!(code.lines().any(is_it), "{} lacks {instruction}:{code}", symbol(name));
        }
    }
}

fn x86_instructions() {
    let assembly = assembly(X86_64);
    let both = [
        "brighten: vpaddusb",
        "add: vpaddd",
        "dot: vpaddq",
        "grey: vpshufb vpaddw",
        "peak_before_zero: vpmaxub",
        "deltas: vpsubw",
        "filter: vmulps vaddps",
        "fall: vsubps",
        "halvings: vpsrld",
        "fletcher: vpsadbw",
        "gain: vpmulhrsw",
        "least: vminps",
        "find: vpcmpeqb",
    ];
    let avx2 = ["dot: vpmaddwd", "digits: vpshufb", "positive: vpermd", "fletcher: vpmaddubsw", "halvings: vtestps"];
    assert_instructions(&assembly, |name| format!("chuchu.enter.{name}.avx2"), &["%ymm"], &avx2);
    assert_instructions(
        &assembly,
        |name| format!("chuchu.enter.{name}.avx2"),
        &["%xmm"],
        &["unfilter: vpslldq vpaddb"],
    );
    let avx512 = ["digits: vpermb", "positive: vpcompressd", "fletcher: vpdpbusd"];
    assert_instructions(&assembly, |name| format!("chuchu.enter.{name}.avx512"), &["%zmm"], &avx512);
    assert_instructions(&assembly, |name| format!("chuchu.enter.{name}.avx2"), &["%ymm"], &both);
    assert_instructions(&assembly, |name| format!("chuchu.enter.{name}.avx512"), &["%zmm"], &both);
    // The tail is masked.
    assert_instructions(
        &assembly,
        |name| format!("chuchu.enter.{name}.avx512"),
        &["{%k"],
        &["brighten: vmovdqu8", "add: vmovdqu32"],
    );
    assert!(!assembly.contains("vfmadd"));
}

fn aarch64_instructions() {
    let assembly = assembly("aarch64-unknown-linux-gnu");
    let expected = [
        "brighten: uqadd",
        "add: add",
        "dot: smull",
        "grey: ld3 uaddw",
        "digits: tbl",
        "positive: tbl",
        "halvings: ushr",
        "fletcher: umull uadalp",
        "unfilter: ext add",
        "gain: sqrdmulh",
        "least: fcmgt",
        "find: cmeq",
        "peak_before_zero: cmeq umax",
        "deltas: ext sub",
        "filter: fmul fadd",
    ];
    assert_instructions(&assembly, |name| format!("chuchu_export_{name}"), &[".16b", ".8h", ".4s"], &expected);
    assert!(!assembly.contains("fmla") && !assembly.contains("fmadd"));
}

fn armv7_instructions() {
    let expected = [
        "brighten: vqadd.u8",
        "add: vadd.i32",
        "dot: vmull.s16",
        "grey: vaddw.u8",
        "halvings: vshr.u32",
        "fletcher: vmull.u8 vpaddl.u8",
        "gain: vqrdmulh.s16",
        "find: vceq.i8",
        "peak_before_zero: vceq.i8 vmax.u8",
        "deltas: vext.16 vsub.i16",
    ];
    let assembly = assembly(ARMV7);
    assert_instructions(&assembly, |name| format!("chuchu.enter.{name}.neon"), &["\tq"], &expected);
    let on_halves = ["grey: vld3.8", "digits: vtbl.8", "positive: vtbl.8"];
    assert_instructions(&assembly, |name| format!("chuchu.enter.{name}.neon"), &["{d"], &on_halves);
    assert!(!assembly.contains(".f32\tq"), "NEON flushes subnormal floats");
}

fn fma_is_an_instruction() {
    let source = "export function one(a: f32, b: f32, c: f32) be f32 { return fma(a, b, c) }\n\
        export function each(inout a: f32[], b: f32[], c: f32) { reassign a as fma(a, b, c) }\n";
    let sandbox = Sandbox::with("a.chuchu", source);
    sandbox.write("chuchu.yaml", format!("version: 1\ntargets:\n  vfp4: {{extends: {ARMV7}, features: [+vfp4]}}\n"));
    let assembly = |target| sandbox.toolchain(&format!("build a.chuchu --emit asm --target {target}")).run().succeeds();
    let (x86, avx2) = (assembly(X86_64).stdout, |name: &str| format!("chuchu.enter.{name}.avx2"));
    assert_instructions(&x86, avx2, &["%xmm"], &["one: vfmadd"]);
    assert_instructions(&x86, avx2, &["%ymm"], &["each: vfmadd"]);
    let export = |name: &str| format!("chuchu_export_{name}");
    assert_instructions(&assembly(AARCH64).stdout, export, &["s"], &["one: fmadd", "each: fmla"]);
    assert_instructions(&assembly("vfp4").stdout, export, &["\ts"], &["one: vfma.f32", "each: vfma.f32"]);
    // Neither the instruction nor a call to the C library.
    assert!(!assembly(ARMV7).stdout.contains("fma"));
}

fn masks_and_maths_use_vectors() {
    let source = "use module std.math\n\
        export function cut(inout a: u8[], level: u8) { reassign a as select(a > level, a, 0) }\n\
        export function has(a: i16[], wanted: i16) be bool { return any(a == wanted) }\n\
        export function matches(a: u8[], b: u8[]) be int { return count(equal(a, b)) }\n\
        export function grow(inout a: f32[]) { reassign a as math.exp(a) }\n\
        export function shrink(inout a: float[]) { for i in 0..length(a) { reassign a[i] as math.log(a[i]) } }\n";
    let sandbox = Sandbox::with("a.chuchu", source);
    let assembly = sandbox.toolchain(&format!("build a.chuchu --emit asm --target {X86_64}")).run().succeeds().stdout;
    let expected = ["cut: vpcmp", "has: vpcmpeqw", "matches: vpcmpeqb", "grow: vmulps", "shrink: vdivpd"];
    assert_instructions(&assembly, |name| format!("chuchu.enter.{name}.avx2"), &["mm"], &expected);
    assert!(!assembly.contains("vfmadd"));
}

/// Each block is of the `chuchu` block before it. Of assembly, only the instructions are compared.
fn the_docs_show_real_output() {
    let pages = ["architecture", "commands"]
        .map(|page| fs::read_to_string(repository().join(format!("docs/{page}.md"))).unwrap());
    let (sandbox, mut file, mut compared) = (Sandbox::new(), String::new(), 0);
    for (language, text) in pages.concat().split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        let run = |command: &str| sandbox.toolchain(&format!("{command} {file} --target {X86_64}")).run().succeeds();
        match language {
            "chuchu" => {
                file = format!("{}.chuchu", text.split([' ', '(']).nth(2).unwrap());
                sandbox.write(&file, text);
                continue;
            }
            "ir" => _ = run("build --emit ir").says(text),
            "plan" => _ = run("build --emit plan --variant avx2").prints(text),
            "remarks" => assert_eq!(run("build --remarks --emit ir").stderr, text),
            "verify" => {
                _ = sandbox
                    .toolchain(&format!("verify {file}"))
                    .run()
                    .succeeds()
                    .says(text.split(" calls").next().unwrap())
            }
            "asm" => {
                _ = text.lines().fold(run("build --emit asm"), |ran, line| ran.says(line.split(' ').next().unwrap()))
            }
            _ => continue,
        }
        compared += 1;
    }
    assert_eq!(compared, 5);
}

fn a_module_shows_its_exports() {
    let (sandbox, build) = (loops(), format!("build loops.chuchu --target {X86_64} --emit"));
    let run = |rest: &str| sandbox.toolchain(&format!("{build} {rest}")).run();
    let snapshot = fs::read_to_string(repository().join("compiler/tests/plans/avx2.snap")).unwrap();
    run("plan --variant avx2").prints(&snapshot);
    run("plan").succeeds().says("in dot, for baseline").says("in dot, for avx512");
    run("llvm-ir").succeeds().says("@chuchu_export_brighten(");
    run("plan --variant neon").fails_with("has no variant `neon`").says("baseline, avx2, avx512");
    run("asm --variant avx2").fails_with("--emit plan");
}
