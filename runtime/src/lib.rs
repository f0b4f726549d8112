//! The runtime that compiled chuchu modules call, on every target.
#![no_std]

#[doc(hidden)]
pub mod abi;
