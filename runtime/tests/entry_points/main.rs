//! The entry points, called as generated code calls them.

mod allocator;
mod hosted;
mod memory;
mod mock;
// It compares with the C library, and others print and parse in ways of their own.
#[cfg(target_os = "linux")]
mod numbers;
mod stack;
mod streams;
mod text;

use std::mem::MaybeUninit;

use chuchu_runtime::abi::{Array, Outcome};
use chuchu_runtime::{FailureKind, entry};

/// What an entry point writes to its last argument, or its failure.
fn returned<T>(call: impl FnOnce(&mut MaybeUninit<T>) -> u32) -> Result<T, FailureKind> {
    let mut out = MaybeUninit::uninit();
    match call(&mut out) {
        // SAFETY: an entry point that succeeds has written it.
        0 => Ok(unsafe { out.assume_init() }),
        status => Err(FailureKind::from_status(status)),
    }
}

fn payload<T>(outcome: Outcome<T>) -> Result<T, u32> {
    if outcome.code == 0 { Ok(outcome.payload) } else { Err(outcome.code) }
}

fn free(array: Array) {
    if !array.owner.is_null() {
        // SAFETY: the tests free only what an entry point gave them, and only once.
        unsafe { entry::deallocate(array.owner) }
    }
}

/// Copies and frees a string that an entry point returned.
fn string(array: Array) -> String {
    // SAFETY: it is live until it is freed below.
    let bytes = allocator::uncounted(|| unsafe { std::slice::from_raw_parts(array.data, array.length) }.to_vec());
    free(array);
    String::from_utf8(bytes).unwrap()
}
