//! What the bindings that `chuchu-build` writes are made of. They know this module as `__chuchu`, or as `rt`.

mod callback;
mod export;
mod transfer;
mod value;

pub use alloc::string::String;
pub use alloc::vec::Vec;
use core::fmt;
pub use core::result::Result;

pub use callback::{NOWHERE, Reply, answer, answer_with_result, text};
pub use export::{Call, finish_shared};
pub use transfer::{Memory, Way, transfer};
pub use value::{Record, Value, expect_shape};

pub use crate::context::BlankContext;
pub use crate::{__prepare as prepare, __record as record, Error, entry, require_sdl};

/// Defines `pub mod NAME`, with the bindings that `chuchu-build` wrote for `NAME.chuchu`.
///
/// An `extern function` of the module is the Rust function of that name beside this line.
///
/// ```text
/// chuchu_runtime::include_module!(filters);
///
/// filters::brighten(&mut pixels, 40)?;
/// ```
///
/// It also takes attributes and a visibility: `include_module!(pub(crate) mod filters);`, or `mod filters` for none.
#[macro_export]
macro_rules! include_module {
    ($(#[$attribute:meta])* $visibility:vis mod $name:ident) => {
        $(#[$attribute])*
        #[doc = ::core::include_str!($crate::__module_file!($name, ".md"))]
        // The names and comments are the module's own, and a crate may use as little of it as it likes.
        #[allow(nonstandard_style, dead_code, unused_imports, unreachable_pub, unused_qualifications, unsafe_code)]
        #[allow(clashing_extern_declarations, improper_ctypes, trivial_casts, rustdoc::all)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
        $visibility mod $name {
            use $crate::bindings as __chuchu;
            ::core::include!($crate::__module_file!($name, ".rs"));
        }
    };
    ($(#[$attribute:meta])* $name:ident) => {
        $crate::include_module!($(#[$attribute])* pub mod $name);
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __module_file {
    ($name:ident, $extension:literal) => {
        ::core::concat!(
            ::core::env!(
                ::core::concat!("__CHUCHU_MODULE_", ::core::stringify!($name)),
                ::core::concat!(
                    "there is no chuchu module `",
                    ::core::stringify!($name),
                    "`: add its file in build.rs, as in `chuchu_build::compile(\"src/",
                    ::core::stringify!($name),
                    ".chuchu\")`"
                )
            ),
            $extension
        )
    };
}

pub type Context = crate::Context<'static>;

/// A value in generated code's layout, where that is not Rust's.
#[repr(C)]
pub struct Raw(u8);

/// The functions that a module calls, in the compiler's order.
pub struct Table<const N: usize>(pub [*const (); N]);

// SAFETY: nothing writes through these addresses, which are those of functions.
unsafe impl<const N: usize> Sync for Table<N> {}

/// Stops the build if the module was compiled for another runtime.
pub const fn expect_abi(version: u32) {
    assert!(version == crate::abi::VERSION, "chuchu-build and chuchu-runtime differ: use the same version of both");
}

/// What a `#[test]` returns, so that the test harness prints the plain message.
pub struct TestFailure(pub Error);

impl fmt::Debug for TestFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}
