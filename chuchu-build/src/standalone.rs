//! The bindings and the code of a module that is written into a library's sources, by `chuchu-toolchain generate`.

use chuchu::check::Program;
use chuchu::interface::Interface;
use chuchu::ir::{self, Entry};
use chuchu::llvm::Import;
use chuchu::source::Sources;
use chuchu::{OptLevel, passes, rust};

use crate::bindings::{self, Code, Home, Library};
use crate::module::fingerprint;

/// All of a generated file but its runtime, which must be the module `__runtime` beside these items.
#[derive(Debug)]
pub struct Standalone {
    /// The module's own rustdoc.
    pub doc: String,
    /// The bindings, with the code inside them.
    pub items: String,
    /// The entry points that the exports call.
    pub entry_points: Vec<String>,
    /// Those that the tests call, if there are tests.
    pub test_entry_points: Option<Vec<String>>,
    /// Whether a value needs converting to cross, or a function of Rust's is called.
    pub converts: bool,
    /// Those of the runtime's modules `view` and `error_or` that the items name.
    pub extras: Vec<&'static str>,
}

impl Standalone {
    /// The text is the same on every host.
    pub fn of(program: &Program, interface: &Interface, sources: &Sources) -> Self {
        let library = |entry, level| {
            let mut lowered = ir::lower(program, entry);
            passes::optimize(&mut lowered, level);
            let generated = rust::generate_program(&lowered, sources, rust::Options::new(level));
            let name = format!("chuchu_{}", fingerprint(&generated.code));
            let rust::Generated { code, imports, exports, .. } = generated.prefixed(&format!("{name}_"));
            let code = if entry == Entry::Exports { Code::Either(code) } else { Code::Module(code) };
            Library { name, digest: String::new(), imports, exports, code }
        };
        let exports = (!interface.functions.is_empty()).then(|| library(Entry::Exports, OptLevel::O3));
        let tests = (!interface.tests.is_empty()).then(|| library(Entry::Tests, OptLevel::O1));
        let written = bindings::write(interface, sources, exports.as_ref(), tests.as_ref(), Home::Generated, &|_| None);
        let entry_points = |library: &Library| -> Vec<_> {
            let name = |import: &Import| if let Import::Runtime(name) = import { Some(name.clone()) } else { None };
            library.imports.iter().filter_map(name).collect()
        };
        let calls_rust = exports.iter().flat_map(|it| &it.imports).any(|import| matches!(import, Import::Extern(_)));
        Self {
            doc: written.doc,
            items: written.code,
            extras: written.extras,
            entry_points: exports.as_ref().map(entry_points).unwrap_or_default(),
            test_entry_points: tests.as_ref().map(entry_points),
            converts: written.converts || calls_rust,
        }
    }
}
