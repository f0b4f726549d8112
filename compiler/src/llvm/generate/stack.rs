//! Measures how much stack each export can take between two tests of the limit, from the frames of its machine code.
//!
//! Every call within a cycle is tested first. So the most is the caller's frame, and the deepest chain of frames from
//! its callee on that passes no other such call.

use std::hash::{DefaultHasher, Hash, Hasher};

use chuchu_runtime::abi::SPARE_FRAMES;
use inkwell::attributes::AttributeLoc;
use inkwell::values::{AsValueRef, FunctionValue};

use super::Unit;
use crate::ir::{CallGraph, FunctionId};
use crate::llvm::{Artifact, Error, Export, Linkage, inspect};

/// The symbol of `abi::Program`.
pub(super) const PROGRAM: &str = "chuchu_program";
/// The attribute of a loop or a part that is compiled apart from its function, and is called with no test.
const PIECE: &str = "chuchu-piece";
/// What LLVM does not count in a frame: the return address, and its alignment.
const CALL_BYTES: u64 = 64;

impl<'c> Unit<'c, '_> {
    pub(super) fn mark_as_piece(&self, function: FunctionValue<'c>) {
        function.add_attribute(AttributeLoc::Function, self.context.create_string_attribute(PIECE, ""));
    }

    /// Stands for `Program::frames` until the code is measured. It is a hash of the sources, which cannot then hold it.
    pub(super) fn frames_placeholder(&self) -> [u8; 8] {
        let mut hasher = DefaultHasher::new();
        self.sources.files().for_each(|file| self.sources.text(file).hash(&mut hasher));
        hasher.finish().to_le_bytes()
    }

    /// Generates the object, and completes the exports, the object and the module with the sizes of its frames.
    pub(super) fn emit_measured(&self, exports: &mut [Export]) -> Result<Vec<u8>, Error> {
        let copy = (self.options.artifacts != [Artifact::Object]).then(|| self.module.clone());
        let module = copy.as_ref().unwrap_or(&self.module);
        let (mut object, sizes) = inspect::with_frame_sizes(module, || self.backend.emit(module, Artifact::Object))?;

        let functions: Vec<_> = module.get_functions().collect();
        let frame =
            |function: &FunctionValue| sizes.get(&*function.get_name().to_string_lossy()).unwrap_or(&0) + CALL_BYTES;
        let is_piece =
            |function: &FunctionValue| function.get_string_attribute(AttributeLoc::Function, PIECE).is_some();
        let (frames, pieces): (Vec<_>, Vec<_>) = functions.iter().map(|it| (frame(it), is_piece(it))).unzip();
        let needs = needs(&inspect::callees(&functions), &frames, &pieces);
        let need_of: std::collections::HashMap<_, _> = functions.iter().map(|it| it.get_name()).zip(needs).collect();
        for export in &mut *exports {
            export.frames += module.get_function(&export.symbol).map_or(0, |function| need_of[function.get_name()]);
            export.needs_stack_limit |= export.frames > SPARE_FRAMES as u64;
        }
        if self.options.linkage == Linkage::Standalone {
            self.record_frames(exports.iter().map(|export| export.frames).max().unwrap_or(0), &mut object)?;
        }
        Ok(object)
    }

    /// Writing the number into the finished object saves generating all the code again.
    fn record_frames(&self, frames: u64, object: &mut [u8]) -> Result<(), Error> {
        let (placeholder, bytes) = (self.frames_placeholder(), frames.to_le_bytes());
        let at = object.windows(bytes.len()).rposition(|window| window == placeholder);
        let at = at.ok_or_else(|| Error::Internal(format!("the object has no {PROGRAM}")))?;
        object[at..][..bytes.len()].copy_from_slice(&bytes);

        let global = self.module.get_global(PROGRAM).expect("a standalone module defines it");
        let program = global.get_initializer().expect("it has a value").into_struct_value();
        let mut fields: Vec<_> = (0..4).map(|index| self.constant_field(program.as_value_ref(), index)).collect();
        fields.push(self.context.const_string(&bytes, false).into());
        global.set_initializer(&self.context.const_struct(&fields, false));
        Ok(())
    }

    fn constant_field(&self, record: llvm_sys::prelude::LLVMValueRef, index: u32) -> super::Val<'c> {
        // SAFETY: it is a constant struct that has this field.
        unsafe { super::Val::new(llvm_sys::core::LLVMGetAggregateElement(record, index)) }
    }
}

/// For each function, the most stack that a call of it takes before its first test, or between any two.
fn needs(callees: &[Vec<usize>], frames: &[u64], pieces: &[bool]) -> Vec<u64> {
    let (calls, id) = (CallGraph::new(callees.to_vec()), |function: usize| FunctionId(function as u32));
    let is_tested = |caller, callee: usize| calls.is_recursive_call(id(caller), id(callee)) && !pieces[callee];
    let untested = callees
        .iter()
        .enumerate()
        .map(|(caller, callees)| callees.iter().copied().filter(|&callee| !is_tested(caller, callee)).collect());
    let depths = CallGraph::new(untested.collect()).accumulate(|function, below| frames[function.0 as usize] + below);
    calls.accumulate(|function, below| {
        let caller = function.0 as usize;
        let deepest = callees[caller].iter().map(|&callee| depths[callee]).max().unwrap_or(0);
        below.max(frames[caller] + deepest)
    })
}

#[cfg(test)]
mod tests {
    use super::needs;

    #[test]
    fn a_cycle_is_counted_from_one_test_to_the_next() {
        // 0 calls 1, which is recursive by way of 2. That also calls the leaf 3.
        let (callees, frames) = ([vec![1], vec![2], vec![1, 3], vec![]], [1, 10, 100, 1000]);
        assert_eq!(needs(&callees, &frames, &[false; 4]), [1110, 1110, 1110, 1000]);
        // As a piece of 1, it is entered with no test, and its own call of 1 comes back to it.
        assert_eq!(needs(&callees, &frames, &[false, false, true, false]), [1210, 1210, 1210, 1000]);
    }
}
