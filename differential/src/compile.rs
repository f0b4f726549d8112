//! Makes the shared library that the runner loads, by either back end.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use chuchu::link::{Rust, tools};
use chuchu::llvm::{self, Import, Linkage, OptLevel};
use chuchu::source::Sources;
use chuchu::target::Target;
use chuchu::{Remark, ir, rust};

pub(crate) struct Library {
    pub path: PathBuf,
    /// The entry points that its table must hold.
    pub imports: Vec<String>,
    pub remarks: Vec<Remark>,
}

pub(crate) fn by_llvm(
    program: &ir::Program,
    sources: &Sources,
    target: &Target,
    level: OptLevel,
    folder: &Path,
) -> Result<Library, String> {
    let mut options = llvm::Options::new(target.machine(), Linkage::Standalone);
    (options.level, options.remarks) = (level, true);
    let code = llvm::generate_program(program, sources, &options).map_err(|error| error.to_string())?;
    let (object, imports) = (folder.join("module.o"), names(&code.imports));
    fs::write(&object, &code.artifacts[0]).expect("a temporary file can be written");
    let mut command = Command::new(tools::lld().map_err(|error| error.to_string())?);
    command.args(["-flavor", "gnu", "-shared", "--threads=1"]).arg(object);
    // The runner makes a table of its own, so the module's is never read.
    command.args(imports.iter().map(|name| format!("--defsym=chuchu_rt_{name}=0")));
    Ok(Library { path: link(&mut command, folder)?, imports, remarks: code.remarks })
}

pub(crate) fn by_rust(
    program: &ir::Program,
    sources: &Sources,
    target: &Target,
    level: OptLevel,
    folder: &Path,
) -> Result<Library, String> {
    let mut options = rust::Options::new(level);
    (options.remarks, options.has_ranges, options.has_avx512) = (true, true, true);
    let rust::Generated { code, imports, exports, remarks, .. } = rust::generate_program(program, sources, options);
    let starts: String = exports.iter().map(|export| format!("{}, ", export.symbol)).collect();
    let frames = exports.iter().map(|export| export.frames).max().unwrap_or(0).to_le_bytes();
    let root = format!(
        "#![allow({})]\n{code}
        #[repr(C)]
        pub struct Program(u32, usize, &'static [unsafe extern \"C\" fn(*mut ()) -> u32; {count}], usize, [u8; 8]);
        #[unsafe(no_mangle)]
        pub static chuchu_program: Program = Program(0, 0, &[{starts}], {count}, {frames:?});",
        rust::LINTS,
        count = exports.len(),
    );
    let source = folder.join("module.rs");
    fs::write(&source, root).expect("a temporary file can be written");
    let mut command = Command::new(Rust::find().map_err(|error| error.to_string())?.program("rustc"));
    command.arg(source).args([
        "--edition=2024",
        "--crate-type=cdylib",
        "-Ccodegen-units=1",
        "--target",
        &target.triple,
    ]);
    command.arg(format!("-Clinker={}", tools::linker(target).map_err(|error| error.to_string())?.display()));
    // Unoptimised, it also has the standard library's checks of what unsafe code assumes.
    command.arg(format!("-Copt-level={}", level.as_rustc()));
    Ok(Library { path: link(&mut command, folder)?, imports: names(&imports), remarks })
}

fn names(imports: &[Import]) -> Vec<String> {
    let name = |import: &Import| match import {
        Import::Runtime(name) => name.clone(),
        _ => panic!("a test cannot call {import:?}"),
    };
    imports.iter().map(name).collect()
}

fn link(command: &mut Command, folder: &Path) -> Result<PathBuf, String> {
    let library = folder.join("module.so");
    let linked = command.arg("-o").arg(&library).output().expect("the linker starts");
    if linked.status.success() { Ok(library) } else { Err(String::from_utf8_lossy(&linked.stderr).into_owned()) }
}
