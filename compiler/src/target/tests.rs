//! Manifests as people write them, and what each mistake is told.

use std::path::Path;

use super::*;

const ARMV7: &str = "armv7-unknown-linux-gnueabihf";
const BOARD: &str = "\
version: 1
targets:
  # Zoë’s board
  pi4-sdl:
    extends: armv7-unknown-linux-gnueabihf
    cpu: cortex-a72
    features: [+neon]
    sdl: true
    sysroot: vendor/pi-root
    linker: tools/gcc
";

fn parse(text: impl AsRef<[u8]>) -> Result<Manifest, Error> {
    Manifest::parse(Path::new("/project/chuchu.yaml"), text.as_ref())
}

/// As `line:column: message; help`.
fn mistake(text: impl AsRef<[u8]>) -> String {
    let error = parse(text).expect_err("the manifest has a mistake");
    let (diagnostic, sources) = error.diagnostic();
    let (line, column) = diagnostic.span.map_or((0, 0), |span| sources.line_column(span.file, span.start));
    format!("{line}:{column}: {}; {}", diagnostic.message, diagnostic.help.as_deref().unwrap_or_default())
}

#[test]
fn a_board_inherits_and_overrides() {
    let manifest = parse(BOARD).unwrap();
    let board = manifest.target("pi4-sdl").unwrap();
    assert_eq!((board.triple.as_str(), board.sdl), (ARMV7, true));
    assert_eq!(board.sysroot.as_deref(), Some(Path::new("/project/vendor/pi-root")));
    assert_eq!(board.linker, Path::new("/project/tools/gcc"));
    assert_eq!(board.runner, ["qemu-arm", "-cpu", "max"]);
    let machine = board.machine();
    assert_eq!((machine.cpu.as_str(), machine.features.last().unwrap().as_str()), ("cortex-a72", "+neon"));
    assert_eq!(manifest.project_targets(), [board]);
}

#[test]
fn an_override_reaches_what_extends_it() {
    let manifest =
        parse(format!("version: 1\ntargets:\n  {ARMV7}:\n    variants: []\n    runner: [run, 7]\n")).unwrap();
    let with_sdl = manifest.with_sdl(manifest.target(ARMV7).unwrap());
    assert_eq!(with_sdl.name, format!("{ARMV7}-sdl"));
    assert_eq!((with_sdl.variants, with_sdl.runner), (vec![], vec!["run".to_owned(), "7".to_owned()]));
}

#[test]
fn a_new_triple_needs_no_parent_and_gets_no_neon() {
    let manifest = parse("version: 1\ntargets:\n  armv7-unknown-linux-musleabihf: {runtime: arm32}\n").unwrap();
    let machine = manifest.target("armv7-unknown-linux-musleabihf").unwrap().machine();
    assert_eq!(machine.features, manifest.target(ARMV7).unwrap().machine().features);
}

#[test]
fn glibc_is_read_with_or_without_quotes() {
    let board = |version: &str| format!("{BOARD}    glibc: {version}\n");
    for (written, minor) in [("2.28", 28), ("'2.31'", 31), ("2.30", 30), ("2.40", 40)] {
        assert_eq!(parse(board(written)).unwrap().target("pi4-sdl").unwrap().glibc, Some(Glibc::new(minor)));
    }
    for wrong in ["2.16", "'2.3'", "2.315", "3.10", "28", "bookworm"] {
        let expected = format!("11:12: `{}` is not a version of glibc", wrong.trim_matches('\''));
        assert!(mistake(board(wrong)).starts_with(&expected), "{}", mistake(board(wrong)));
    }
    let musl = format!("{}  static: {{extends: pi4-sdl, triple: armv7-unknown-linux-musleabihf}}", board("2.28"));
    assert_eq!(parse(&musl).unwrap().target("static").unwrap().glibc, None);
    assert!(mistake(musl.replace("hf}", "hf, glibc: 2.28}")).contains("musleabihf has no glibc"));
    assert!(mistake(BOARD.replace("tools/gcc", "1.10")).starts_with("10:13: expected one name, found a fraction"));
}

#[test]
fn variants_follow_the_architecture() {
    let names = |triple| Architecture::usual_variants(triple).iter().map(|it| it.name()).collect::<Vec<_>>().join(" ");
    assert_eq!(["x86_64-unknown-linux-musl", "x86_64-unknown-freebsd"].map(names), ["avx2 avx512"; 2]);
    assert_eq!(names("armv7-unknown-linux-musleabihf"), "neon");
    let without = ["x86_64-unknown-none", "arm-unknown-linux-musleabihf", "armv7-unknown-linux-gnueabi", "riscv64gc-x"];
    assert_eq!(without.map(names), [""; 4]);
}

#[test]
fn features_go_by_either_tools_name() {
    let text = "version: 1\ntargets:\n  fast: {extends: x86_64-unknown-linux-gnu, features: [+bmi1, +pclmul]}\n";
    let manifest = parse(text).unwrap();
    assert_eq!(manifest.target("fast").unwrap().features, ["+bmi1", "+pclmulqdq"]);
    assert_eq!(manifest.target("fast").unwrap().machine().features, ["+bmi", "+pclmul"]);
}

#[test]
fn the_host_needs_no_cross_tools() {
    let manifest = Manifest::built_in();
    let host = manifest.target("host").unwrap();
    assert_eq!((host.linker.as_path(), host.runner.len(), host.sdl), (Path::new("cc"), 0, false));
    assert!(manifest.target("armv7").unwrap_err().to_string().contains(&format!("did you mean `{ARMV7}`?")));
}

#[test]
fn another_host_has_its_own_native_target() {
    let on_arm = Manifest::built_in().for_host(Architecture::AArch64);
    let runners = |manifest: &Manifest| {
        ["x86_64", "aarch64"]
            .map(|name| manifest.target(&format!("{name}-unknown-linux-gnu")).unwrap().runner.join(" "))
    };
    assert_eq!(runners(&on_arm), ["qemu-x86_64", ""]);
    assert_eq!(runners(&on_arm.for_host(Architecture::X86_64)), ["", "qemu-aarch64 -cpu cortex-a53"]);
}

#[test]
fn files_as_people_save_them_mean_the_same() {
    let saved = |text: &str| {
        [
            format!("\u{feff}{text}"),
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', " \t\n"),
            text.replace("  ", "\t"),
            text.replace(": ", ":\t"),
            text.trim_end().to_owned(),
            format!("---\n{text}...\n"),
        ]
    };
    for text in saved(BOARD) {
        assert_eq!(parse(&text).unwrap().targets(), parse(BOARD).unwrap().targets(), "{text:?}");
    }
    let places = saved(&BOARD.replace("a72", "a27")).map(|text| mistake(text).split(": ").next().unwrap().to_owned());
    assert_eq!(places, ["6:10", "6:10", "6:10", "6:10", "6:8", "6:10", "6:10", "7:10"]);
    for mixed in [BOARD.replace("    cpu", "\tcpu"), BOARD.replace("  ", "    ").replace("        cpu", "\tcpu")] {
        assert_eq!(parse(&mixed).unwrap().targets(), parse(BOARD).unwrap().targets(), "{mixed:?}");
    }
    assert!(mistake(format!("```yaml\n{BOARD}```\n")).ends_with("closes the Markdown block"));
    assert!(mistake(BOARD.replace("    cpu", "   cpu")).contains("indent the keys of one level alike"));
    for empty in ["", "# nothing yet\n", "version: 1", "version: 1\ntargets:\n"] {
        assert_eq!(parse(empty).unwrap().targets(), Manifest::built_in().targets());
    }
}

#[test]
fn each_mistake_has_its_place_and_a_suggestion() {
    let cases = [
        ("features:", "feature:", "7:5: unknown field `feature`; did you mean `features`?"),
        ("targets:", "target:", "2:1: unknown key `target`; did you mean `targets`?"),
        ("sdl: true", "cpu: cortex-a7", "8:5: duplicate key `cpu`; join the two, or remove one"),
        ("cortex-a72", "cortex_a72", "6:10: unknown arm CPU `cortex_a72`; did you mean `cortex-a72`?"),
        ("cortex-a72", "a72", "6:10: unknown arm CPU `a72`; did you mean `cortex-a72`?"),
        ("+neon", "+noen", "7:16: unknown arm feature `noen`; did you mean `neon`?"),
        ("+neon", "neon", "7:16: `neon` has no sign; write `+neon` or `-neon`"),
        ("+neon", "-vfp2", "7:16: `vfp2` cannot be turned off; remove it: floats are passed in its registers"),
        ("[+neon]", "+neon", "7:15: expected a list, found `+neon`; write `[+neon]`"),
        (
            "sdl: true",
            "sdl: yes",
            "8:10: expected `true` or `false`, found `yes`; write one of the two, with no quotes",
        ),
        ("sdl: true", "variants: [avx2]", "8:16: unknown arm variant `avx2`; use one of neon"),
        ("sdl: true", "runtime: arm", "8:14: unknown runtime `arm`; did you mean `arm32`?"),
        (
            "eabihf",
            "eabi",
            "5:14: unknown target `armv7-unknown-linux-gnueabi`; did you mean `armv7-unknown-linux-gnueabihf`?",
        ),
        (
            ARMV7,
            "pi4-sdl",
            "5:14: `extends` goes in a cycle: pi4-sdl -> pi4-sdl; make one of them extend a built-in target",
        ),
        (
            "version: 1",
            "boards: 1\nversion: 2",
            "2:10: version 2 is later than this toolchain reads; update chuchu, or write the file as `version: 1`",
        ),
        ("version: 1\n", "", "1:1: no `version`; start the file with `version: 1`"),
        ("pi4-sdl", "host", "4:3: `host` always means this machine's target; choose another name"),
        ("cpu: ", "cpu:\u{a0}", "6:9: a no-break space, which YAML does not take as a space; use a plain space"),
        ("cortex-a72", "“cortex-a72”", "6:10: a curly quote; use straight quotes: \" or '"),
        ("[+neon]", "[+neon", "8:8: did not find expected ',' or ']'; "),
    ];
    for (from, to, expected) in cases {
        assert_eq!(mistake(BOARD.replace(from, to)), expected);
    }
    assert!(mistake(BOARD.replace("pi4-sdl", "../up")).starts_with("4:3: `../up` cannot be a target's name"));
    let slip = mistake("version: 1\ntargets:\n  armv7-unknown-linux-gnueabifh:\n    variants: []\n");
    assert!(slip.starts_with("3:3: ") && slip.ends_with(&format!("did you mean `{ARMV7}`?")), "{slip}");
    assert!(mistake(b"version: 1\n# caf\xe9\n").starts_with("2:6: this is not UTF-8"));
    assert!(mistake(BOARD.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).contains("UTF-16"));
}

#[test]
fn aliases_and_tags_mean_what_yaml_says() {
    let twice = format!("{}  pi5: *pi\n", BOARD.replace("pi4-sdl:", "pi4-sdl: &pi"));
    assert_eq!(parse(&twice).unwrap().target("pi5").unwrap().cpu.as_deref(), Some("cortex-a72"));
    let cases = [
        ("cortex-a72", "*cpu", "6:10: unknown anchor"),
        ("cortex-a72", "!cpu cortex-a72", "6:10: expected a value with no `!` tag, found `!cpu`"),
        ("[+neon]", "&a [*a]", "7:19: recursion limit exceeded"),
        ("sdl: true", "sdl: !!str true", "8:10: expected `true` or `false`, found `true`"),
        ("sdl: true", "sdl: true\n---\nversion: 1", "9:1: more than one document"),
        ("cortex-a72", "é\u{1}", "6:12: control characters are not allowed"),
    ];
    for (from, to, expected) in cases {
        let found = mistake(BOARD.replace(from, to));
        assert!(found.starts_with(expected), "{found}");
    }
}

#[test]
fn a_native_target_has_the_hosts_system_too() {
    let runs = |triple, host| Target::of_other_host(triple).unwrap().runs_on(host);
    let [gnu, musl] = ["x86_64-unknown-linux-gnu", "x86_64-unknown-linux-musl"];
    let [windows, mac] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];
    for (triple, host) in [(gnu, gnu), (musl, gnu), (musl, musl), (windows, windows), (mac, mac)] {
        assert!(runs(triple, host), "{triple} on {host}");
    }
    let arm = "aarch64-unknown-linux-gnu";
    for (triple, host) in [(gnu, windows), (gnu, musl), (arm, mac), (arm, gnu), ("aarch64-linux-android", arm)] {
        assert!(!runs(triple, host), "{triple} on {host}");
    }
}

#[test]
fn what_is_past_a_limit_is_refused() {
    assert!(mistake("#".repeat(300_000)).contains("larger than the limit of 256 KB"));
    assert!(mistake("[".repeat(200_000)).contains("more than 4000 brackets"));
    assert!(mistake("- ".repeat(100_000)).contains("recursion limit"));
    let doubling: String = (0..40).map(|n| format!("k{}: &a{} [*a{n}, *a{n}]\n", n + 1, n + 1)).collect();
    assert!(mistake(format!("k0: &a0 [{}]\n{doubling}", "x,".repeat(100))).contains("with aliases expanded"));
    let long = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(20_000));
    assert!(mistake(long).contains("with aliases expanded"));
    let chain: String = (0..5_000).map(|n| format!("  t{n}:\n    extends: t{}\n", n + 1)).collect();
    assert!(mistake(format!("version: 1\ntargets:\n{chain}")).contains("more than 64 `extends`"));
}

#[test]
#[cfg(llvm)]
fn llvm_knows_every_listed_name() {
    for target in Manifest::built_in().targets().iter().filter(|target| !target.sdl) {
        let mut target = target.clone();
        target.features = target.architecture.features().map(|feature| format!("+{}", feature.rustc)).collect();
        target.machine().validate().unwrap();
        target.features.clear();
        for cpu in target.architecture.cpus() {
            Target { cpu: Some(cpu.into()), ..target.clone() }.machine().validate().unwrap();
        }
    }
}
