//! The `cheeku` command.

use libtest_mimic::Trial;
use serde_json::{Map, Value};

use crate::support::{CHEEKU, Run, Sandbox};

const PROGRAM: &str = "assign unused as 1\nshow 6 * 7\n";

pub fn trials() -> Vec<Trial> {
    crate::trials![true => success_is_silent, every_flag_is_taken, every_failure_exits_with_1]
}

fn success_is_silent() {
    let sandbox = Sandbox::with("a.chuchu", PROGRAM);
    assert_eq!(sandbox.command(CHEEKU, "a.chuchu").run().prints("").stderr, "");
    sandbox.command(sandbox.path("main"), "").run().prints("42\n");
    sandbox.command(CHEEKU, "--version").run().prints(concat!("cheeku ", env!("CARGO_PKG_VERSION"), "\n"));
    sandbox.command(CHEEKU, "--help").run().succeeds().says("--time-compilation");
}

fn every_flag_is_taken() {
    let sandbox = Sandbox::with("a.chuchu", PROGRAM);
    let flags = "-O1 -O3 --debug --cpu native --no-vectorize --emit-ir a.ll --emit-assembly a.s --time-compilation";
    let ran = sandbox.command(CHEEKU, &format!("a.chuchu -o a {flags}")).run().prints("");
    sandbox.command(sandbox.path("a"), "").run().prints("42\n");
    assert!(sandbox.text("a.ll").contains("!DICompileUnit") && sandbox.text("a.s").contains(".text"));

    let times: Map<String, Value> = serde_json::from_str(&ran.stderr).unwrap();
    let keys: Vec<_> = times.keys().map(String::as_str).collect();
    assert_eq!(keys.join(" "), "lex_s parse_s type_s ir_s target_setup_s optimization_s object_s link_s total_s");
    let total = times["total_s"].as_f64().unwrap();
    assert!(total > 0.0 && times.values().map(|time| time.as_f64().unwrap()).sum::<f64>() <= 2.0 * total + 1e-6);
}

fn every_failure_exits_with_1() {
    let sandbox = Sandbox::with("a.chuchu", PROGRAM);
    sandbox.write("main", "old");
    let cheeku = |arguments| sandbox.command(CHEEKU, arguments).run();
    cheeku("").exits(1);
    cheeku("a.chuchu -O7").exits(1);
    cheeku("absent.chuchu").fails_with("absent.chuchu");
    cheeku("a.chuchu --emit-ir ./main").fails_with("named twice");
    cheeku("a.chuchu --emit-assembly a.chuchu").fails_with("is a source file");
    cheeku("a.chuchu --emit-assembly no/a.s").fails_with("no/a.s");
    assert_eq!((sandbox.text("main"), sandbox.list("").len()), ("old".into(), 2));
}
