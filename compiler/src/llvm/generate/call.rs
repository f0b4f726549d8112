//! Signatures, calls, and the choice among a function's variants.

use chuchu_runtime::abi::FailureKind;
use inkwell::IntPredicate;
use inkwell::attributes::AttributeLoc;
use inkwell::values::{CallSiteValue, FunctionValue};

use super::emit::{Memory, Ty, Val};
use super::flow::returned;
use super::frame::Frame;
use super::memory::Counting;
use super::{ContextField, Form, Job, Unit, Version};
use crate::check::tree::Origin;
use crate::ir::*;
use crate::llvm::Import;
use crate::model::Type;
use crate::source::Span;

/// The attribute by which C widens a small integer.
pub(super) fn extension(passing: Passing) -> Option<&'static str> {
    let Passing::Scalar(ty) = passing else { return None };
    (ty.bits() < 32).then_some(if ty.is_signed() { "signext" } else { "zeroext" })
}

impl<'c> Unit<'c, '_> {
    pub(super) fn words(&self, passing: Passing) -> Vec<Ty<'c>> {
        match passing {
            Passing::Scalar(ty) => vec![self.scalar(ty)],
            Passing::Buffer => vec![self.pointer(), self.usize(), self.pointer()],
            Passing::Elements => vec![self.pointer(), self.usize()],
            Passing::Address => vec![self.pointer()],
        }
    }

    fn declare_like(&self, function: &Function, suffix: &str) -> FunctionValue<'c> {
        let (mut types, mut exclusive) = (vec![self.pointer()], Vec::new());
        for parameter in &function.locals[..function.parameter_count] {
            // A buffer that is handed over may also be reached through another argument that shares it.
            match Passing::of(parameter) {
                Passing::Scalar(_) => {}
                Passing::Buffer if parameter.role == Role::Value => {}
                Passing::Buffer | Passing::Elements | Passing::Address => exclusive.push(types.len()),
            }
            types.extend(self.words(Passing::of(parameter)));
        }
        let status = self.integer(32);
        let returns = match &function.returns {
            Type::Scalar(ty) => self.context.struct_type(&[status, self.scalar(*ty)], false).into(),
            Type::Nothing => status,
            Type::String | Type::Array(..) | Type::Record(_) | Type::Result(_) => {
                exclusive.push(types.len());
                types.push(self.pointer());
                status
            }
        };
        let declared = self.declare(&format!("{}{suffix}", function.symbol()), &types, Some(returns));
        exclusive.into_iter().for_each(|index| self.mark(declared, AttributeLoc::Param(index as u32), &["noalias"]));
        declared
    }

    pub(super) fn compile_for(&self, function: FunctionValue<'c>, processor: usize) {
        let processor = &self.processors[processor];
        self.backend.set_features(function, processor.features);
        if processor.unit.vectors.bits() > 256 {
            // Without this, LLVM splits vectors in two for the CPUs that it thinks prefer that.
            let width = self.context.create_string_attribute("min-legal-vector-width", "512");
            function.add_attribute(AttributeLoc::Function, width);
        }
    }

    pub(super) fn version(&self, version: Version) -> FunctionValue<'c> {
        self.function_for(Job::Function(version), || {
            let suffix = self.processors[version.processor].suffix();
            let declared = self.declare_like(self.program.function(version.function), &suffix);
            self.compile_for(declared, version.processor);
            if self.unoptimised == Some(version.function) {
                self.mark(declared, AttributeLoc::Function, &["noinline", "optnone"]);
            }
            if self.unrolls(version.function) {
                self.mark(
                    declared,
                    AttributeLoc::Function,
                    &[if version.form == Form::Unrolled { "alwaysinline" } else { "noinline" }],
                );
            }
            declared
        })
    }

    fn unrolls(&self, id: FunctionId) -> bool {
        self.is_tuned() && is_small_recursion(self.program, id) && !self.has_variants[id.0 as usize]
    }

    pub(super) fn callee(&self, function: FunctionId, caller: Version) -> FunctionValue<'c> {
        let is_unrolled = caller.function == function && caller.form == Form::Usual && self.unrolls(function);
        let form = if is_unrolled { Form::Unrolled } else { Form::Usual };
        if !self.has_variants[function.0 as usize] {
            self.version(Version { function, processor: 0, form })
        } else if self.has_variants[caller.function.0 as usize] {
            self.version(Version { function, processor: caller.processor, form })
        } else {
            self.function_for(Job::Dispatcher(function), || {
                self.declare_like(self.program.function(function), ".dispatch")
            })
        }
    }

    pub(super) fn write_dispatcher(&self, dispatcher: FunctionValue<'c>, function: FunctionId) {
        self.mark(dispatcher, AttributeLoc::Function, &["alwaysinline"]);
        let given = self.begin(dispatcher);
        self.describe_way_into(self.program.function(function), "<dispatch>");
        let version = |processor| self.version(Version { function, processor, form: Form::Usual });
        self.choose_variant(&given, version, &|call| self.give(&[returned(call)]));
    }

    /// Passes the arguments on to the best processor's function that the context allows. `then` must end the block.
    pub(super) fn choose_variant(
        &self,
        given: &[Val<'c>],
        target: impl Fn(usize) -> FunctionValue<'c>,
        then: &dyn Fn(CallSiteValue<'c>),
    ) {
        let level = self.load(self.integer(32), self.context_field(given[0], ContextField::Variant), Memory::Context);
        let forward = |processor| {
            // The baseline is the one that LLVM could inline, and the least likely to run.
            let call = self.call(target(processor), given);
            call.add_attribute(AttributeLoc::Function, self.attribute("noinline", 0));
            then(call);
        };
        for (index, processor) in self.processors.iter().enumerate().skip(1).rev() {
            self.when(self.test(IntPredicate::UGE, level, processor.level.into()), || forward(index));
        }
        forward(0);
    }
}

impl<'c> Frame<'_, 'c, '_> {
    pub(super) fn call(&mut self, to: Option<LocalId>, id: FunctionId, arguments: &[Argument], site: Span) {
        let e = self.unit;
        let callee = e.program.function(id);
        if e.graph.is_recursive_call(self.version.function, id)
            && !(id == self.version.function && e.unrolls(id) && self.version.form == Form::Usual)
        {
            let limit = e.load(e.usize(), e.context_field(self.cx, ContextField::StackLimit), Memory::Context);
            let here = e.address_of(*self.stack_mark.get_or_insert_with(|| e.slot(e.integer(8))));
            self.fail_if(e.compare(IntPredicate::ULT, here, limit), FailureKind::StackOverflow, site);
        }
        let (mut words, mut extensions, mut given_up) = (vec![self.cx], Vec::new(), Vec::new());
        for (argument, parameter) in arguments.iter().zip(&callee.locals) {
            let passing = if callee.body.is_some() { Passing::of(parameter) } else { Passing::of(parameter).foreign() };
            extensions.extend(extension(passing).map(|name| (words.len(), name)));
            let (part, is_taken) = match argument {
                Argument::Value(Input::Scalar(operand)) => {
                    words.push(self.operand(*operand));
                    continue;
                }
                Argument::Value(Input::Source(source)) => (&source.part, self.is_movable(source)),
                Argument::Inout(part) => (part, false),
            };
            if passing == Passing::Address {
                words.push(self.address(&part.place));
            } else {
                let buffer = self.buffer(part);
                words.extend([buffer.data, buffer.length, buffer.owner].into_iter().take(e.words(passing).len()));
                if parameter.role == Role::Value && !is_taken {
                    e.count_buffer(Counting::Retain, self.cx, &parameter.ty, buffer);
                }
            }
            given_up.extend((parameter.role == Role::Value && is_taken).then_some(&part.place));
        }
        // A small result comes back through a slot of its own, so that the variable can stay in registers.
        let returns = &callee.returns;
        let in_registers = returns.scalar().is_some() && callee.body.is_some();
        let by_slot = !in_registers && (returns.scalar().is_some() || returns.is_buffer());
        let out = to
            .filter(|_| !in_registers)
            .map(|to| if by_slot { e.slot(e.layout(returns)) } else { self.address(&to.into()) });
        words.extend(out);
        if callee.parallel.is_some() {
            return self.pass_on(e.call_in_parallel(id, self.version, &words), None);
        }
        let result = returned(if callee.body.is_some() {
            e.call(e.callee(id, self.version), &words)
        } else {
            let import = if callee.origin == Origin::User { Import::Extern } else { Import::Runtime };
            let call = e.call_import(self.cx, import(callee.name.clone()), &words, Some(e.integer(32)));
            extensions
                .into_iter()
                .for_each(|(index, name)| call.add_attribute(AttributeLoc::Param(index as u32), e.attribute(name, 0)));
            call
        });
        given_up.into_iter().for_each(|place| self.forget(place));
        let status = if in_registers { e.extract(result, 0) } else { result };
        let has_position = callee.body.is_some() && callee.origin == self.function.origin;
        self.pass_on(status, (!has_position).then_some(site));
        match (to, out, returns.scalar()) {
            (Some(to), None, _) => self.assign(to, e.extract(result, 1)),
            (Some(to), Some(out), Some(ty)) => self.assign(to, e.load_scalar(ty, out)),
            (Some(to), Some(out), None) if by_slot => e.store_buffer(self.address(&to.into()), e.load_buffer(out)),
            _ => {}
        }
    }
}
