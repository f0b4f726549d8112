//! Keeps a scalar `min` or `max` free of branches on x86.
//!
//! LLVM turns a conditional move in a loop into a branch if it guesses that the data is easy to predict. A clamp of samples
//! or pixels then takes four times as long. It spares only a `select` that is marked, and its passes drop the mark.

use inkwell::module::Module;
use inkwell::values::AsValueRef;
use llvm_sys::LLVMIntPredicate::{LLVMIntSGT, LLVMIntSLT, LLVMIntUGT, LLVMIntULT};
use llvm_sys::core;

use super::inspect::instructions;

/// Replaces each call of those intrinsics by a marked `select`. It comes after the passes.
pub(super) fn keep_branchless(module: &Module) {
    let context = module.get_context();
    let (builder, kind, mark) =
        (context.create_builder(), context.get_kind_id("unpredictable"), context.metadata_node(&[]));
    let mut intrinsics = Vec::new();
    for (name, predicate) in [("smin", LLVMIntSLT), ("smax", LLVMIntSGT), ("umin", LLVMIntULT), ("umax", LLVMIntUGT)] {
        let declared = [16, 32, 64].into_iter().filter_map(|bits| module.get_function(&format!("llvm.{name}.i{bits}")));
        intrinsics.extend(declared.map(|function| (function.as_value_ref(), predicate)));
    }
    for call in module.get_functions().flat_map(instructions).collect::<Vec<_>>() {
        // SAFETY: only a call is asked what it calls, and a call of one of these has two integer operands.
        unsafe {
            let called = (!core::LLVMIsACallInst(call).is_null()).then(|| core::LLVMGetCalledValue(call));
            let Some(&(_, predicate)) = intrinsics.iter().find(|(function, _)| Some(*function) == called) else {
                continue;
            };
            let (builder, [a, b]) = (builder.as_mut_ptr(), [0, 1].map(|side| core::LLVMGetOperand(call, side)));
            core::LLVMPositionBuilderBefore(builder, call);
            let is_first = core::LLVMBuildICmp(builder, predicate, a, b, c"".as_ptr());
            let chosen = core::LLVMBuildSelect(builder, is_first, a, b, c"".as_ptr());
            if !core::LLVMIsAInstruction(chosen).is_null() {
                core::LLVMSetMetadata(chosen, kind, mark.as_value_ref());
            }
            core::LLVMReplaceAllUsesWith(call, chosen);
            core::LLVMInstructionEraseFromParent(call);
        }
    }
}
