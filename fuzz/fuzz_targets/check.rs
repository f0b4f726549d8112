//! The checker, and the stages that trust its tree. The input is also the module `lib`, so that it can import itself.
#![no_main]

use std::path::Path;

use chuchu::editor::Analysis;
use chuchu::source::MemoryLoader;
use chuchu::{check, ir, llvm, passes};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = Path::new("main.chuchu");
    let mut loader = MemoryLoader::default().with(path, bytes).with("lib.chuchu", bytes);
    let checked = check::check(path, Path::new(""), &mut loader);
    assert_eq!(checked.program.is_none(), checked.diagnostics.iter().any(|diagnostic| diagnostic.is_error()));
    checked.diagnostics.iter().for_each(|diagnostic| drop(diagnostic.to_json(&checked.sources)));
    if let Some(program) = &checked.program {
        passes::optimize(&mut ir::lower(program, ir::Entry::Main), llvm::OptLevel::O2);
    }

    let analysis = Analysis::new(path, &mut loader);
    let text = analysis.sources().text(Analysis::FILE);
    let offset = text.floor_char_boundary(text.len() * 3 / 4) as u32;
    drop((analysis.outline(), analysis.completions(offset), analysis.signature(offset)));
    drop(analysis.name_at(offset).map(|name| analysis.describe(name)));
});
