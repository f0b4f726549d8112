//! Reads facts off LLVM's IR and its code generator.
//!
//! These use the C API itself, since inkwell knows the opcodes of only one version of LLVM.

use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

use inkwell::attributes::AttributeLoc;
use inkwell::module::Module;
use inkwell::types::AsTypeRef;
use inkwell::values::{AsValueRef, FunctionValue};
use llvm_sys::core;
use llvm_sys::prelude::{LLVMDiagnosticInfoRef, LLVMValueRef};

use super::Error;

pub(super) fn instructions(function: FunctionValue<'_>) -> impl Iterator<Item = LLVMValueRef> {
    function.get_basic_block_iter().flat_map(|block| {
        // SAFETY: the block, and so each instruction of it, lives as long as the function.
        let first = NonNull::new(unsafe { core::LLVMGetFirstInstruction(block.as_mut_ptr()) });
        // SAFETY: likewise.
        std::iter::successors(first, |it| NonNull::new(unsafe { core::LLVMGetNextInstruction(it.as_ptr()) }))
            .map(NonNull::as_ptr)
    })
}

/// Whether any instruction gives a scalar float. Before LLVM's passes, each use of a float starts with such a load.
pub(super) fn holds_floats(function: FunctionValue<'_>) -> bool {
    let context = function.get_type().get_context();
    let floats = [context.f32_type(), context.f64_type()].map(|ty| ty.as_type_ref());
    // SAFETY: an instruction is a value.
    instructions(function).any(|instruction| floats.contains(&unsafe { core::LLVMTypeOf(instruction) }))
}

/// For each of these functions, the positions of those among them that it calls.
pub(super) fn callees(functions: &[FunctionValue<'_>]) -> Vec<Vec<usize>> {
    let positions: HashMap<_, _> = functions.iter().map(AsValueRef::as_value_ref).zip(0..).collect();
    // A function that is passed to the runtime is called too.
    let callees = |instruction| {
        // SAFETY: an instruction is a value, and a call has this many operands.
        let count = NonNull::new(unsafe { core::LLVMIsACallInst(instruction) })
            .map_or(0, |_| unsafe { core::LLVMGetNumOperands(instruction) });
        // SAFETY: likewise.
        (0..count as u32).map(move |index| unsafe { core::LLVMGetOperand(instruction, index) })
    };
    functions
        .iter()
        .map(|&function| {
            instructions(function).flat_map(callees).filter_map(|it| positions.get(&it).copied()).collect()
        })
        .collect()
}

/// Runs `emit`, which generates the module's machine code, and gives the size of each function's frame by its name.
///
/// The C API has no other way to ask than to have LLVM warn of every frame that is not empty.
pub(super) fn with_frame_sizes<T>(
    module: &Module<'_>,
    emit: impl FnOnce() -> Result<T, Error>,
) -> Result<(T, HashMap<String, u64>), Error> {
    extern "C" fn collect(diagnostic: LLVMDiagnosticInfoRef, messages: *mut c_void) {
        // SAFETY: `messages` is the vector below, and the description is a C string that is ours to free.
        unsafe {
            let text = core::LLVMGetDiagInfoDescription(diagnostic);
            let is_error = core::LLVMGetDiagInfoSeverity(diagnostic) == llvm_sys::LLVMDiagnosticSeverity::LLVMDSError;
            (*messages.cast::<Vec<(bool, String)>>()).push((is_error, CStr::from_ptr(text).to_string_lossy().into()));
            core::LLVMDisposeMessage(text);
        }
    }

    let (context, mut messages) = (module.get_context(), Vec::<(bool, String)>::new());
    let warn = context.create_string_attribute("warn-stack-size", "0");
    module.get_functions().for_each(|function| function.add_attribute(AttributeLoc::Function, warn));
    // SAFETY: the handler is removed before the vector is used again.
    let emitted = unsafe {
        core::LLVMContextSetDiagnosticHandler(context.raw(), Some(collect), (&raw mut messages).cast());
        let emitted = emit();
        core::LLVMContextSetDiagnosticHandler(context.raw(), None, std::ptr::null_mut());
        emitted
    };
    let mut sizes = HashMap::new();
    for (is_error, text) in messages {
        match frame_size(&text) {
            Some((name, size)) => _ = sizes.insert(name.to_owned(), size),
            None if is_error || text.contains("stack frame size") => return Err(Error::Internal(text)),
            None => {}
        }
    }
    Ok((emitted?, sizes))
}

/// Reads `PLACE: stack frame size (40) exceeds limit (0) in function 'f'`.
fn frame_size(warning: &str) -> Option<(&str, u64)> {
    let (size, rest) = warning.rsplit_once("stack frame size (")?.1.split_once(')')?;
    Some((rest.split_once('\'')?.1.rsplit_once('\'')?.0, size.parse().ok()?))
}
