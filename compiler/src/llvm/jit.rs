//! Loading a generated object into this process, with LLVM's ORC in place of a linker.

use std::ffi::{CStr, CString};
use std::ptr;

use llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use llvm_sys::error::{LLVMConsumeError, LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::orc2::lljit::{
    LLVMOrcCreateLLJIT, LLVMOrcDisposeLLJIT, LLVMOrcLLJITAddObjectFile, LLVMOrcLLJITGetMainJITDylib,
    LLVMOrcLLJITLookup, LLVMOrcLLJITRef,
};

use super::{Error, Machine, library};

/// An object's code in memory, until this is dropped. What it calls by name, such as `memcpy`, is this process's.
pub(crate) struct Loaded(LLVMOrcLLJITRef);

impl Loaded {
    /// `object` was generated for `machine`, which is this one.
    pub fn new(object: &[u8], machine: &Machine) -> Result<Self, Error> {
        library::load()?.target(&machine.triple)?;
        let mut jit = ptr::null_mut();
        // SAFETY: LLVM is loaded, with this machine's back end started. A null builder asks for the defaults.
        checked(unsafe { LLVMOrcCreateLLJIT(&mut jit, ptr::null_mut()) })?;
        let loaded = Self(jit);
        // SAFETY: the buffer is a copy of the slice, and the JIT takes it over.
        checked(unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(object.as_ptr().cast(), object.len(), c"".as_ptr());
            LLVMOrcLLJITAddObjectFile(jit, LLVMOrcLLJITGetMainJITDylib(jit), buffer)
        })?;
        Ok(loaded)
    }

    /// The address of one of the object's symbols.
    pub fn address(&self, symbol: &str) -> Result<*const (), Error> {
        let name = CString::new(symbol).map_err(|error| Error::Internal(error.to_string()))?;
        let mut address = 0;
        // SAFETY: the JIT is live, and the name ends in NUL.
        checked(unsafe { LLVMOrcLLJITLookup(self.0, &mut address, name.as_ptr()) })?;
        Ok(ptr::with_exposed_provenance(address as usize))
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: the JIT is live and not used again, and an error that is null may be consumed too.
        unsafe { LLVMConsumeError(LLVMOrcDisposeLLJIT(self.0)) }
    }
}

fn checked(error: LLVMErrorRef) -> Result<(), Error> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: taking the message consumes the error, and the message is ours to free once it is copied.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(Error::Internal(text))
    }
}
