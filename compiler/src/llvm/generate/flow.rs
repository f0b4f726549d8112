//! LLVM's calls, blocks and branches.

use inkwell::IntPredicate;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::intrinsics::Intrinsic;
use inkwell::types::{BasicType, FunctionType};
use inkwell::values::{
    AsValueRef, BasicMetadataValueEnum, CallSiteValue, FunctionValue, InstructionValue, MetadataValue,
};

use super::emit::{Emitter, Ty, Val, built};

impl<'c> Emitter<'c> {
    pub(super) fn signature(&self, parameters: &[Ty<'c>], returns: Option<Ty<'c>>) -> FunctionType<'c> {
        let parameters: Vec<_> = parameters.iter().map(|&ty| ty.into()).collect();
        returns
            .map_or_else(|| self.context.void_type().fn_type(&parameters, false), |ty| ty.fn_type(&parameters, false))
    }

    pub(super) fn call(&self, function: FunctionValue<'c>, arguments: &[Val<'c>]) -> CallSiteValue<'c> {
        let call = built(self.builder.build_call(function, &as_arguments(arguments), ""));
        call.set_call_convention(function.get_call_conventions());
        call
    }

    pub(super) fn call_address(
        &self,
        address: Val<'c>,
        arguments: &[Val<'c>],
        returns: Option<Ty<'c>>,
    ) -> CallSiteValue<'c> {
        let signature = self.signature(&arguments.iter().map(Val::get_type).collect::<Vec<_>>(), returns);
        built(self.builder.build_indirect_call(signature, address.into_pointer_value(), &as_arguments(arguments), ""))
    }

    pub(super) fn call_intrinsic(&self, name: &str, overloads: &[Ty<'c>], arguments: &[Val<'c>]) -> CallSiteValue<'c> {
        let intrinsic =
            Intrinsic::find(&format!("llvm.{name}")).and_then(|found| found.get_declaration(&self.module, overloads));
        self.call(intrinsic.unwrap_or_else(|| unreachable!("LLVM has no intrinsic {name}")), arguments)
    }

    /// An intrinsic that is overloaded on its first argument's type alone.
    pub(super) fn intrinsic(&self, name: &str, arguments: &[Val<'c>]) -> Val<'c> {
        returned(self.call_intrinsic(name, &[arguments[0].get_type()], arguments))
    }

    pub(super) fn attribute(&self, name: &str, value: u64) -> Attribute {
        self.context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), value)
    }

    pub(super) fn mark(&self, function: FunctionValue<'c>, location: AttributeLoc, names: &[&str]) {
        names.iter().for_each(|name| function.add_attribute(location, self.attribute(name, 0)));
    }

    pub(super) fn current(&self) -> BasicBlock<'c> {
        self.builder.get_insert_block().expect("a function has begun")
    }

    pub(super) fn function(&self) -> FunctionValue<'c> {
        self.current().get_parent().expect("a block is in a function")
    }

    /// Starts a function's body, and gives its parameters.
    pub(super) fn begin(&self, function: FunctionValue<'c>) -> Vec<Val<'c>> {
        self.builder.unset_current_debug_location();
        self.enter(self.context.append_basic_block(function, ""));
        function.get_params()
    }

    pub(super) fn block(&self) -> BasicBlock<'c> {
        self.context.append_basic_block(self.function(), "")
    }

    pub(super) fn enter(&self, block: BasicBlock<'c>) {
        self.builder.position_at_end(block);
    }

    /// Whether control can reach the point that is being written.
    pub(super) fn is_open(&self) -> bool {
        self.current().get_terminator().is_none()
    }

    pub(super) fn jump(&self, to: BasicBlock<'c>) {
        if self.is_open() {
            built(self.builder.build_unconditional_branch(to));
        }
    }

    /// Jumps to a block, and goes on writing there.
    pub(super) fn go_on(&self, block: BasicBlock<'c>) {
        self.jump(block);
        self.enter(block);
    }

    pub(super) fn branch(
        &self,
        condition: Val<'c>,
        then: BasicBlock<'c>,
        otherwise: BasicBlock<'c>,
    ) -> InstructionValue<'c> {
        built(self.builder.build_conditional_branch(condition.into_int_value(), then, otherwise))
    }

    /// Leaves for `rare` if the condition holds, and otherwise goes on.
    pub(super) fn escape_if(&self, condition: Val<'c>, rare: BasicBlock<'c>) {
        let next = self.context.insert_basic_block_after(self.current(), "");
        let weights =
            [self.context.metadata_string("branch_weights").into(), self.i32(1).into(), self.i32(2000).into()];
        self.annotate(self.branch(condition, rare, next), "prof", self.context.metadata_node(&weights));
        self.enter(next);
    }

    /// Writes a block aside, without moving from the current one.
    pub(super) fn aside(&self, write: impl FnOnce()) -> BasicBlock<'c> {
        let (here, block) = (self.current(), self.block());
        self.enter(block);
        write();
        self.enter(here);
        block
    }

    pub(super) fn when(&self, condition: Val<'c>, write: impl FnOnce()) {
        let (then, next) = (self.block(), self.block());
        self.branch(condition, then, next);
        self.enter(then);
        write();
        self.go_on(next);
    }

    pub(super) fn when_rare(&self, condition: Val<'c>, write: impl FnOnce()) {
        let rare = self.block();
        self.escape_if(condition, rare);
        let next = self.current();
        self.enter(rare);
        write();
        self.go_on(next);
    }

    /// A loop from zero up to `count`.
    pub(super) fn repeat(&self, count: Val<'c>, write: impl FnOnce(Val<'c>)) {
        let (index, head) = (self.variable(self.like(count, 0)), self.block());
        self.go_on(head);
        let current = self.get(index);
        self.when(self.compare(IntPredicate::ULT, current, count), || {
            write(current);
            self.set(index, self.add(current, self.like(count, 1)));
            self.jump(head);
        });
    }

    /// Gives LLVM hints, each a name and perhaps a number, about the loop that this branch closes.
    pub(super) fn hint_loop(&self, latch: InstructionValue<'c>, hints: &[(&str, Option<u32>)]) {
        use llvm_sys::{core, debuginfo};
        let context = self.context;
        let hint = |&(name, number): &(&str, Option<u32>)| {
            let name = context.metadata_string(&format!("llvm.loop.{name}")).into();
            context.metadata_node(
                &[name].into_iter().chain(number.map(|number| self.i32(number).into())).collect::<Vec<_>>(),
            )
        };
        // SAFETY: all are nodes of this context. A loop's node must start with itself, which takes a stand-in.
        let node = unsafe {
            let stand_in = debuginfo::LLVMTemporaryMDNode(context.raw(), std::ptr::null_mut(), 0);
            let hints = hints.iter().map(|each| core::LLVMValueAsMetadata(hint(each).as_value_ref()));
            let mut parts: Vec<_> = [stand_in].into_iter().chain(hints).collect();
            let node = core::LLVMMDNodeInContext2(context.raw(), parts.as_mut_ptr(), parts.len());
            debuginfo::LLVMMetadataReplaceAllUsesWith(stand_in, node);
            MetadataValue::new(core::LLVMMetadataAsValue(context.raw(), node))
        };
        self.annotate(latch, "llvm.loop", node);
    }

    /// Returns no value, one, or several in a struct.
    pub(super) fn give(&self, values: &[Val<'c>]) {
        built(match values {
            [] => self.builder.build_return(None),
            [only] => self.builder.build_return(Some(only)),
            _ => self.builder.build_aggregate_return(values),
        });
    }

    pub(super) fn unreachable(&self) {
        built(self.builder.build_unreachable());
    }
}

pub(super) fn returned(call: CallSiteValue) -> Val {
    call.try_as_basic_value().basic().expect("the function returns a value")
}

fn as_arguments<'c>(arguments: &[Val<'c>]) -> Vec<BasicMetadataValueEnum<'c>> {
    arguments.iter().map(|&argument| argument.into()).collect()
}
