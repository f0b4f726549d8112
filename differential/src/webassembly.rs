//! Builds a module's tests as WebAssembly with SIMD, and makes all the runs in one process of Node.

use std::fs::{self, File};
use std::process::Command;

use chuchu::BuildOptions;
use chuchu::llvm::OptLevel;
use chuchu::vector::Remark;
use chuchu_differential_runner::END;

use crate::execute::Run;

const MANIFEST: &str = "version: 1\ntargets:\n  simd: { extends: wasm32-unknown-unknown, features: [+simd128] }\n";

/// The transcripts, and the remarks of the build.
pub(crate) fn execute(source: &str, runs: &[Run]) -> Result<(Vec<String>, Vec<Remark>), String> {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        fs::write(&path, text).map(|()| path).expect("a temporary file can be written")
    };
    write("chuchu.yaml", MANIFEST);
    let (program, mut options) = (folder.path().join("main.wasm"), BuildOptions::default());
    (options.target, options.level, options.tests, options.remarks) = ("simd".into(), OptLevel::O3, true, true);
    let built = chuchu::compile_file_with_options(write("main.chuchu", source), &program, &options);
    let remarks = built.map_err(|report| report.to_string())?.remarks;

    let list = write("runs", &runs.iter().map(|run| format!("{} {}\n", run.test, run.arguments)).collect::<String>());
    let mut node = Command::new("node");
    node.arg(write("host.mjs", include_str!("../hosts/webassembly.mjs"))).arg(program);
    let ended = node.stdin(File::open(list).expect("it was just written")).output().expect("Node starts");
    let mut transcripts: Vec<_> =
        String::from_utf8_lossy(&ended.stdout).split_terminator(END).map(String::from).collect();
    transcripts.resize(runs.len(), String::from_utf8_lossy(&ended.stderr).into_owned());
    Ok((transcripts, remarks))
}
