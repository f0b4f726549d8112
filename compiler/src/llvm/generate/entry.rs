//! What the outside sees: a C function for each export, test or main, and a standalone program's table.

use std::collections::{BTreeMap, BTreeSet};

use chuchu_runtime::abi;
use inkwell::attributes::AttributeLoc;
use inkwell::module::Linkage as Visibility;
use inkwell::values::FunctionValue;
use inkwell::{GlobalVisibility, IntPredicate};
use llvm_sys::LLVMTailCallKind;

use super::call::extension;
use super::emit::{Memory, Ty, Val};
use super::flow::returned;
use super::{ContextField, Form, Unit, Version};
use crate::ir::{Entry, FunctionId, Passing};
use crate::llvm::{Export, Import, Linkage};
use crate::model::Type;

impl<'c> Unit<'c, '_> {
    /// Writes the whole module, starting from what can be called from outside.
    pub(super) fn write_entries(&self) -> Vec<Export> {
        let report = self.declare("report", &[self.pointer(), self.integer(32)], Some(self.integer(32)));
        self.mark(report, AttributeLoc::Function, &["cold", "noinline"]);
        let recurses = self.graph.may_recurse(self.program);
        let extern_frames = self.graph.extern_frames(self.program, |ty| self.size_of(ty));
        let has_nests: BTreeSet<_> = self.nests.keys().map(|&(function, _)| function).collect();
        let dispatches =
            self.graph.reaches(|function| self.has_variants[function.0 as usize] || has_nests.contains(&function));
        let (mut exports, mut starts) = (Vec::new(), Vec::new());
        for (position, &start) in self.program.starts.iter().enumerate() {
            let prefix = if let Linkage::Hosted(prefix) = &self.options.linkage { prefix } else { "chuchu" };
            let symbol = match self.program.entry {
                Entry::Main => format!("{prefix}_main"),
                Entry::Exports | Entry::MainAndExports => {
                    format!("{prefix}_export_{}", self.program.function(start).name)
                }
                Entry::Tests | Entry::Test(_) => format!("{prefix}_test_{position}"),
            };
            starts.push(self.write_start(&symbol, start, report).as_global_value().as_pointer_value().into());
            let index = start.0 as usize;
            exports.push(Export {
                symbol,
                needs_stack_limit: recurses[index],
                frames: extern_frames[index],
                reads_variant: dispatches[index],
            });
        }
        self.write_functions();
        self.write_report(report);
        if self.options.linkage == Linkage::Standalone {
            self.write_program(&starts);
        }
        exports
    }

    /// A function with variants gets a way in for each, so that the choice among them is only a jump.
    fn write_start(&self, symbol: &str, id: FunctionId, report: FunctionValue<'c>) -> FunctionValue<'c> {
        let (function, start) = (self.program.function(id), self.declare_start(symbol, id));
        // A binding may be inlined into a crate on the other side of a Rust dylib, so a hosted symbol stays visible.
        if self.options.linkage == Linkage::Standalone {
            start.as_global_value().set_visibility(GlobalVisibility::Hidden);
        }
        let version = |processor| Version { function: id, processor, form: Form::Usual };
        let begin = |way| {
            let given = self.begin(way);
            self.describe_way_into(function, "<entry>");
            given
        };
        if !self.has_variants[id.0 as usize] {
            self.call_from_outside(&begin(start), version(0), report);
            return start;
        }
        let ways: Vec<_> = (0..self.processors.len())
            .map(|processor| {
                let way = self.declare_start(
                    &format!("chuchu.enter.{}{}", function.symbol(), self.processors[processor].suffix()),
                    id,
                );
                way.set_linkage(Visibility::Internal);
                self.mark(way, AttributeLoc::Function, &["noinline"]);
                self.compile_for(way, processor);
                self.call_from_outside(&begin(way), version(processor), report);
                way
            })
            .collect();
        let given = begin(start);
        self.choose_variant(&given, |processor| ways[processor], &|call| {
            // Otherwise LLVM gives the ways a convention of their own, and copies the arguments that are on the stack.
            if self.pointer_bits == 64 {
                call.set_tail_call_kind(LLVMTailCallKind::LLVMTailCallKindMustTail);
            }
            self.give(&[returned(call)]);
        });
        start
    }

    fn declare_start(&self, symbol: &str, id: FunctionId) -> FunctionValue<'c> {
        let function = self.program.function(id);
        let (mut types, mut extensions) = (vec![self.pointer()], Vec::new());
        for parameter in &function.locals[..function.parameter_count] {
            let passing = Passing::of(parameter).foreign();
            extensions.extend(extension(passing).map(|name| (types.len(), name)));
            types.extend(self.words(passing));
        }
        types.extend((function.returns != Type::Nothing).then(|| self.pointer()));
        let start = self.module.add_function(symbol, self.signature(&types, Some(self.integer(32))), None);
        self.mark(start, AttributeLoc::Function, &["nounwind"]);
        extensions.into_iter().for_each(|(index, name)| self.mark(start, AttributeLoc::Param(index as u32), &[name]));
        start
    }

    fn call_from_outside(&self, given: &[Val<'c>], version: Version, report: FunctionValue<'c>) {
        let function = self.program.function(version.function);
        let mut given = given.iter().copied();
        let cx = given.next().expect("the context comes first");
        let mut arguments = vec![cx];
        for parameter in &function.locals[..function.parameter_count] {
            let passing = Passing::of(parameter);
            arguments.extend(given.by_ref().take(self.words(passing.foreign()).len()));
            // What the host lends outlives the call.
            arguments.extend((passing == Passing::Buffer).then(|| self.pointer().const_zero()));
        }
        let (out, scalar) = (given.next(), function.returns.scalar());
        arguments.extend(out.filter(|_| scalar.is_none()));
        let call = self.call(self.version(version), &arguments);
        // LLVM would inline it anyway, but only after optimising it, and would then optimise it again.
        if self.is_tuned() && !self.graph.is_called(version.function) && self.unoptimised != Some(version.function) {
            call.add_attribute(AttributeLoc::Function, self.attribute("alwaysinline", 0));
        }
        let result = returned(call);
        let status = if scalar.is_some() { self.extract(result, 0) } else { result };
        self.when_rare(self.test(IntPredicate::NE, status, 0), || {
            self.give(&[returned(self.call(report, &[cx, status]))])
        });
        if let Some((out, ty)) = out.zip(scalar) {
            self.store_scalar(ty, out, self.extract(result, 1));
        }
        self.give(&[self.i32(0)]);
    }

    /// Turns a status into the context's position and a bare kind. The table holds no address, so needs no relocation.
    fn write_report(&self, report: FunctionValue<'c>) {
        let (mut paths, mut offsets) = (String::new(), BTreeMap::new());
        let mut table = Vec::new();
        for span in self.sites.borrow().iter() {
            let path = self.sources.path(span.file);
            let offset = *offsets.entry(span.file).or_insert_with(|| {
                paths += path;
                paths.len() - path.len()
            });
            let (line, column) = self.sources.line_column(span.file, span.start);
            table.extend(
                [offset as u32, path.len() as u32, line, column, span.start, span.end].map(|word| self.i32(word)),
            );
        }
        let (given, word) = (self.begin(report), self.integer(32));
        let position = self.context_field(given[0], ContextField::Position);
        let first = self.mul(self.binary(super::emit::Opcode::LShr, given[1], self.i32(8)), self.i32(6));
        let row = self.offset(word, self.global(self.constant_array(word, &table)), first);
        for field in 0..6 {
            let value = self.load(word, self.offset(word, row, self.i32(field)), Memory::Slot);
            let value = if field == 0 { self.offset(self.integer(8), self.text(&paths)[0], value) } else { value };
            self.store(self.field(self.position_layout(), position, field as usize), value, Memory::Slot);
        }
        self.give(&[self.and(given[1], self.i32(0xFF))]);
    }

    /// Defines `abi::Program`.
    fn write_program(&self, starts: &[Val<'c>]) {
        let address = |import: &Import| {
            let (Import::Runtime(name) | Import::Extern(name)) = import;
            let function =
                self.module.add_function(&format!("chuchu_rt_{name}"), self.signature(&[], None::<Ty>), None);
            function.set_linkage(Visibility::External);
            function.as_global_value().as_pointer_value().into()
        };
        let table: Vec<_> = self.imports.borrow().iter().map(address).collect();
        let [table, list] =
            [&table[..], starts].map(|addresses| self.global(self.constant_array(self.pointer(), addresses)));
        let frames = self.context.const_string(&self.frames_placeholder(), false).into();
        let fields = [self.i32(abi::VERSION), table, list, self.size(starts.len() as u64), frames];
        let program = self.context.const_struct(&fields, false);
        let global = self.module.add_global(program.get_type(), None, super::stack::PROGRAM);
        global.set_initializer(&program);
        global.set_constant(true);
    }
}
