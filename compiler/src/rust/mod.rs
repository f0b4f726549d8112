//! The back end that writes stable Rust, from the same IR and plans as the one for LLVM.
//!
//! Its functions keep to the runtime's ABI, and name no crate but `core` and, for some float operations, `std`. So they
//! can be a module of any crate, or an object file that is optimised while its user is not.

mod call;
mod copies;
mod entry;
mod frame;
mod lines;
mod loops;
mod operation;
mod place;
mod statement;
mod support;
mod types;
mod vector;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use chuchu_runtime::abi::FailureKind;

use self::lines::Lines;
use self::support::Support;
use crate::ir::{self, CallGraph, FunctionId, LocalId, Program};
use crate::llvm::{Export, Import};
use crate::model::{RecordId, Type, Value};
use crate::passes::OptLevel;
use crate::source::{Sources, Span};
use crate::vector::layout::Layout;
use crate::vector::{Plans, Processor, Remark};

/// The lints that generated code trips, whatever crate it is in.
pub const LINTS: &str = "warnings, unsafe_code, unsafe_op_in_unsafe_fn, unreachable_pub, unexpected_cfgs, unused, \
    nonstandard_style, overflowing_literals, missing_docs, missing_debug_implementations, rust_2018_idioms, trivial_casts, \
    trivial_numeric_casts, unused_qualifications, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction";

/// What starts each export, and nothing else. A string's quotes are escaped, so it cannot hold this.
const EXPORT: &str = "pub unsafe extern \"C\" fn ";

/// The settings of code generation.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// That for which the program was optimised.
    pub level: OptLevel,
    pub vectorize: bool,
    /// Whether to say what became of each loop.
    pub remarks: bool,
    /// Whether positions have ranges of bytes, which only a standalone program prints.
    pub has_ranges: bool,
    /// Whether the exports ask for the best variant, on x86-64.
    pub has_variants: bool,
    /// Whether the AVX-512 variant is always there. It needs Rust 1.89, so otherwise it waits for `--cfg chuchu_avx512`.
    pub has_avx512: bool,
}

impl Options {
    /// For a library that any Rust from 1.85 on can build.
    pub fn new(level: OptLevel) -> Self {
        Self { level, vectorize: true, remarks: false, has_ranges: false, has_variants: true, has_avx512: false }
    }
}

/// The result of code generation.
#[derive(Debug)]
#[non_exhaustive]
pub struct Generated {
    /// The items of a module. Each export is a public function that is named by its symbol.
    pub code: String,
    /// What the context's table must hold.
    pub imports: Vec<Import>,
    /// One for each export or test, in the program's order.
    pub exports: Vec<Export>,
    pub remarks: Vec<Remark>,
}

impl Generated {
    /// Puts a prefix before the name of each export.
    #[must_use]
    pub fn prefixed(mut self, prefix: &str) -> Self {
        self.code = self.code.replace(&format!("\n{EXPORT}"), &format!("\n{EXPORT}{prefix}"));
        self.exports.iter_mut().for_each(|export| export.symbol.insert_str(0, prefix));
        self
    }

    /// The root of a crate, in which each export's name is its symbol.
    pub fn as_crate(&self) -> String {
        format!("#![no_std]\n{}", self.code.replace(EXPORT, &format!("#[unsafe(no_mangle)] {EXPORT}")))
    }
}

/// Writes a program that [`optimize`](crate::passes::optimize) has prepared. The text is the same on every host.
pub fn generate_program(program: &Program, sources: &Sources, options: Options) -> Generated {
    let processors = [Processor::LOOPS];
    let vectorizes = options.vectorize && options.level.is_tuned();
    let plans = if vectorizes { Plans::new(program, &processors) } else { Plans::none(program, &processors) };
    let (graph, layout) = (CallGraph::of(program), Layout::new(&program.records, Processor::LOOPS));
    let boxed = ir::choose_boxes(program, &graph, |ty| layout.size(ty));
    let unit = Unit { program, sources, options, plans, graph, layout, boxed, used: RefCell::default() };

    let (mut functions, mut frames) = (Lines::default(), Vec::new());
    for (id, function) in (0..).map(FunctionId).zip(&program.functions) {
        frames.push(
            function.body.as_ref().map_or_else(frame::Needs::default, |_| frame::write(&unit, id, &mut functions)),
        );
    }
    let (mut code, exports) = unit.write_exports(&frames);
    code.append(functions);
    let code = code.text() + &unit.write_support() + "\n" + &unit.write_data().text();
    let remarks = if options.remarks { unit.plans.remarks(sources) } else { Vec::new() };
    Generated { code, imports: unit.used.take().imports, exports, remarks }
}

/// The module that is being written.
struct Unit<'p> {
    program: &'p Program,
    sources: &'p Sources,
    options: Options,
    plans: Plans<'p>,
    graph: CallGraph,
    /// Only for judging sizes. The target's own come from `repr(C)`.
    layout: Layout<'p>,
    /// For each function, the locals that are too large for its frame.
    boxed: Vec<BTreeSet<LocalId>>,
    used: RefCell<Used>,
}

/// What the functions so far refer to.
#[derive(Default)]
struct Used {
    support: BTreeSet<Support>,
    imports: Vec<Import>,
    records: BTreeSet<RecordId>,
    kinds: BTreeMap<u32, FailureKind>,
    sites: Vec<Span>,
    site_numbers: HashMap<Span, usize>,
    /// The type and the value of each static.
    constants: Vec<(String, String)>,
    constant_numbers: HashMap<(Type, Value), usize>,
}

impl Unit<'_> {
    fn uses(&self, support: Support) {
        if self.used.borrow_mut().support.insert(support) {
            support.entry_points().iter().for_each(|&name| _ = self.slot(Import::Runtime(name.into())));
        }
    }

    /// The path of the constant that says where a function is in the context's table.
    fn slot(&self, import: Import) -> String {
        let (path, imports) = (format!("slot::{}", slot_name(&import)), &mut self.used.borrow_mut().imports);
        imports.extend((!imports.contains(&import)).then_some(import));
        path
    }

    /// A call of a function in the table, whose parameters have the types of the arguments.
    fn call_import(&self, import: Import, arguments: &[String], returns: &str) -> String {
        let (slot, parameters) = (self.slot(import), vec!["_"; arguments.len()].join(", "));
        format!("entry::<unsafe extern \"C\" fn({parameters}) -> {returns}>(cx, {slot})({})", arguments.join(", "))
    }

    fn runtime(&self, name: &str, arguments: &[String], returns: &str) -> String {
        self.call_import(Import::Runtime(name.into()), arguments, returns)
    }

    /// The name of a kind's constant.
    fn kind(&self, kind: FailureKind) -> String {
        self.used.borrow_mut().kinds.insert(kind as u32, kind);
        format!("{kind:?}")
    }

    /// A number that is greater than that of every earlier site.
    fn new_site(&self, span: Span) -> usize {
        let sites = &mut self.used.borrow_mut().sites;
        sites.push(span);
        sites.len() - 1
    }

    fn site(&self, span: Span) -> usize {
        let known = self.used.borrow().site_numbers.get(&span).copied();
        let number = known.unwrap_or_else(|| self.new_site(span));
        *self.used.borrow_mut().site_numbers.entry(span).or_insert(number)
    }

    fn write_support(&self) -> String {
        self.uses(Support::Base);
        let text: String = self.used.borrow().support.iter().map(|part| format!("\n{}", part.text())).collect();
        if self.options.has_avx512 { text.replace("#[cfg(chuchu_avx512)]", "#[cfg(all())]") } else { text }
    }
}

fn slot_name(import: &Import) -> String {
    match import {
        Import::Runtime(name) => name.clone(),
        Import::Extern(name) => format!("extern_{name}"),
    }
}
