//! Writes a program as an LLVM module.
//!
//! A function takes the context first and returns a status, with its value beside it if that is a scalar. A status is
//! zero, or a failure's kind in the low byte and the number of its site above that.

mod arithmetic;
mod call;
mod debug;
mod emit;
mod entry;
mod flow;
mod frame;
mod helper;
mod hoisted;
mod inspect;
mod layout;
mod loops;
mod memory;
mod nest;
mod parallel;
mod parts;
mod processor;
mod stack;
mod statement;
mod value;
mod variants;
mod vector;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::time::Instant;

use inkwell::attributes::AttributeLoc;
use inkwell::context::Context;
use inkwell::module::Linkage;
use inkwell::targets::TargetData;
use inkwell::values::{CallSiteValue, FunctionValue};

use self::debug::Debug;
use self::emit::{Emitter, Memory, Ty, Val};
use self::helper::Helper;
use self::processor::Processor;
use super::machine::Backend;
use super::{Artifact, Error, Generated, Import, Options};
use crate::ir::{self, CallGraph, FunctionId, Label, LocalId, Program};
use crate::model::{Scalar, Type};
use crate::passes::ranges;
use crate::source::{Sources, Span};
use crate::vector::Plans;

/// Generates code for a program that [`optimize`](crate::passes::optimize) has prepared.
///
/// # Errors
/// If LLVM cannot be loaded, or does not know the machine.
pub fn generate_program(program: &Program, sources: &Sources, options: &Options) -> Result<Generated, Error> {
    let mut clock = Instant::now();
    let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed();
    let backend = Backend::new(options)?;
    let context = Context::create();
    let mut unit = Unit::new(&context, &backend, program, sources, options);
    let setup_time = lap();
    let remarks = if options.remarks { unit.plans.remarks(sources) } else { Vec::new() };
    let mut exports = unit.write_entries();
    drop(unit.debug.take());
    let ir_time = lap();
    backend.optimize(&unit.module)?;
    let optimization_time = lap();
    let object = unit.emit_measured(&mut exports)?;
    let emit = |&artifact: &Artifact| match artifact {
        Artifact::Object => Ok(object.clone()),
        Artifact::LlvmIr => backend.emit(&unit.module, artifact),
        Artifact::Assembly | Artifact::ThinBitcode => backend.emit(&unit.module.clone(), artifact),
    };
    let artifacts = options.artifacts.iter().map(emit).collect::<Result<_, _>>()?;
    Ok(Generated {
        artifacts,
        imports: unit.imports.take(),
        exports,
        remarks,
        setup_time,
        ir_time,
        optimization_time,
        emission_time: lap(),
    })
}

/// The processors that loops are planned for: the machine's baseline, and then its variants.
///
/// # Errors
/// As [`generate_program`].
pub fn processors(options: &Options) -> Result<Vec<crate::vector::Processor>, Error> {
    let backend = Backend::new(options)?;
    Ok(Processor::all(&backend, options, &Context::create()).iter().map(|processor| processor.unit).collect())
}

/// The module that is being written.
struct Unit<'c, 'p> {
    debug: Option<Debug<'c>>,
    emitter: Emitter<'c>,
    backend: &'p Backend,
    program: &'p Program,
    sources: &'p Sources,
    options: &'p Options,
    data: TargetData,
    graph: CallGraph,
    /// The baseline first.
    processors: Vec<Processor>,
    plans: Plans<'p>,
    /// For each function, whether it has a copy for each processor.
    has_variants: Vec<bool>,
    /// The function that LLVM is to leave as it is.
    unoptimised: Option<FunctionId>,
    /// The loops that are compiled apart from their functions.
    nests: HashMap<(FunctionId, Label), nest::Nest<'p>>,
    /// The plain loops that are compiled once, for all variants of their functions.
    shared_loops: HashMap<(FunctionId, Label), nest::Nest<'p>>,
    /// For each function, how it is cut into parts if it is huge.
    parts: Vec<Option<parts::Parts<'p>>>,
    /// For each function, the `int` counters that are kept in a narrower type.
    narrow_counters: Vec<HashMap<LocalId, Scalar>>,
    /// For each function, the locals that are too large for its frame.
    boxed: Vec<BTreeSet<LocalId>>,
    functions: RefCell<HashMap<Job, FunctionValue<'c>>>,
    unwritten: RefCell<VecDeque<Job>>,
    globals: RefCell<HashMap<Val<'c>, Val<'c>>>,
    imports: RefCell<Vec<Import>>,
    sites: RefCell<Vec<Span>>,
    site_numbers: RefCell<HashMap<Span, u32>>,
}

/// A function of the module.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Job {
    Function(Version),
    /// Calls the best version that the context allows.
    Dispatcher(FunctionId),
    /// What the runtime calls to run a part of a `parallel for`, for this caller.
    Task(FunctionId, Version),
    Nest(Version, Label),
    SharedLoop(Version, Label),
    Part(parts::Part),
    Helper(Helper, Type),
}

/// One compiled copy of a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Version {
    function: FunctionId,
    /// An index into the unit's processors.
    processor: usize,
    form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Form {
    Usual,
    /// Of a function that calls itself: a copy that is inlined into the function's own, and so saves every second call.
    Unrolled,
}

/// The fields of `abi::ContextHead`.
#[derive(Clone, Copy)]
enum ContextField {
    Table,
    StackLimit,
    Variant,
    Position,
}

impl<'c> std::ops::Deref for Unit<'c, '_> {
    type Target = Emitter<'c>;

    fn deref(&self) -> &Emitter<'c> {
        &self.emitter
    }
}

impl<'c, 'p> Unit<'c, 'p> {
    fn new(
        context: &'c Context,
        backend: &'p Backend,
        program: &'p Program,
        sources: &'p Sources,
        options: &'p Options,
    ) -> Self {
        let (module, data) = (context.create_module("chuchu"), backend.target_data());
        backend.configure(&module);
        let pointer_bits = data.get_pointer_byte_size(None) * 8;
        let widest_alignment = data.get_abi_alignment(&context.i64_type());
        let processors = Processor::all(backend, options, context);
        let units: Vec<_> = processors.iter().map(|processor| processor.unit).collect();
        let mut unit = Self {
            debug: Debug::new(&module, sources, options),
            emitter: Emitter { context, module, builder: context.create_builder(), pointer_bits, widest_alignment },
            backend,
            program,
            sources,
            options,
            data,
            graph: CallGraph::of(program),
            processors,
            plans: if options.vectorizes() { Plans::new(program, &units) } else { Plans::none(program, &units) },
            has_variants: Vec::new(),
            shared_loops: HashMap::new(),
            unoptimised: None,
            nests: HashMap::new(),
            parts: Vec::new(),
            narrow_counters: program
                .functions
                .iter()
                .map(|function| if pointer_bits == 32 { ranges::narrow_counters(function) } else { HashMap::new() })
                .collect(),
            boxed: Vec::new(),
            functions: RefCell::default(),
            unwritten: RefCell::default(),
            globals: RefCell::default(),
            imports: RefCell::default(),
            sites: RefCell::default(),
            site_numbers: RefCell::default(),
        };
        unit.boxed = ir::choose_boxes(program, &unit.graph, |ty| unit.size_of(ty));
        unit.choose_variants();
        unit.cut_huge_functions();
        unit.choose_shared_loops();
        unit
    }

    fn is_tuned(&self) -> bool {
        self.options.level.is_tuned()
    }

    /// Declares a function the first time that it is asked for. Its body is written later.
    fn function_for(&self, job: Job, declare: impl FnOnce() -> FunctionValue<'c>) -> FunctionValue<'c> {
        *self.functions.borrow_mut().entry(job).or_insert_with_key(|job| {
            self.unwritten.borrow_mut().push_back(job.clone());
            declare()
        })
    }

    fn write_functions(&self) {
        while let Some(job) = { self.unwritten.borrow_mut().pop_front() } {
            let function = self.functions.borrow()[&job];
            match job {
                Job::Function(version) => frame::write_function(self, function, version),
                Job::Nest(version, label) => self.write_nest(function, version, label),
                Job::SharedLoop(version, label) => self.write_shared_loop(function, version, label),
                Job::Part(part) => self.write_part(function, part),
                Job::Dispatcher(id) => self.write_dispatcher(function, id),
                Job::Task(id, caller) => self.write_task(function, id, caller),
                Job::Helper(helper, ty) => self.write_helper(function, helper, &ty),
            }
        }
    }

    /// A function that only this module calls. The prefix keeps its name from meaning anything to LLVM or the linker.
    fn declare(&self, name: &str, parameters: &[Ty<'c>], returns: Option<Ty<'c>>) -> FunctionValue<'c> {
        const FAST_CALL: u32 = 8;
        let function = self.module.add_function(
            &format!("chuchu.{name}"),
            self.signature(parameters, returns),
            Some(Linkage::Internal),
        );
        function.set_call_conventions(FAST_CALL);
        self.mark(function, AttributeLoc::Function, &["nounwind"]);
        function
    }

    fn position_layout(&self) -> Ty<'c> {
        let word = self.integer(32);
        self.context.struct_type(&[self.pointer(), word, word, word, word, word], false).into()
    }

    fn context_field(&self, cx: Val<'c>, field: ContextField) -> Val<'c> {
        let fields = [self.pointer(), self.usize(), self.integer(32), self.position_layout()];
        self.field(self.context.struct_type(&fields, false).into(), cx, field as usize)
    }

    /// Calls a function in the context's table.
    fn call_import(
        &self,
        cx: Val<'c>,
        import: Import,
        arguments: &[Val<'c>],
        returns: Option<Ty<'c>>,
    ) -> CallSiteValue<'c> {
        let mut imports = self.imports.borrow_mut();
        let index = imports.iter().position(|known| *known == import).unwrap_or_else(|| {
            imports.push(import);
            imports.len() - 1
        });
        let table = self.load(self.pointer(), self.context_field(cx, ContextField::Table), Memory::Context);
        let address =
            self.load(self.pointer(), self.offset(self.pointer(), table, self.size(index as u64)), Memory::Context);
        let call = self.call_address(address, arguments, returns);
        call.add_attribute(AttributeLoc::Function, self.attribute("nounwind", 0));
        call
    }

    fn runtime(&self, cx: Val<'c>, entry: &str, arguments: &[Val<'c>], returns: Option<Ty<'c>>) -> CallSiteValue<'c> {
        self.call_import(cx, Import::Runtime(entry.to_owned()), arguments, returns)
    }

    /// A site's part of a status, greater than that of every earlier site.
    fn new_site(&self, span: Span) -> u32 {
        let mut sites = self.sites.borrow_mut();
        sites.push(span);
        (sites.len() as u32 - 1) << 8
    }

    fn site(&self, span: Span) -> u32 {
        *self.site_numbers.borrow_mut().entry(span).or_insert_with(|| self.new_site(span))
    }
}
