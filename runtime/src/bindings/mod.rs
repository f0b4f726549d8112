//! What the bindings that `chuchu-build` writes are made of. They know this module as `__chuchu`, or as `rt`.

mod callback;
mod export;
mod rows;
mod transfer;

pub use alloc::string::String;
pub use alloc::vec::Vec;
use core::fmt;
pub use core::option::Option;
pub use core::result::Result;

pub use callback::{NOWHERE, Reply, answer, answer_with_result, text};
pub use export::{Call, finish_shared};
pub use transfer::Memory;

pub use crate::context::BlankContext;
pub use crate::error_or::ErrorOr;
pub use crate::value::{Record, Value, Way, expect_shape, fetch, resize, same, transfer, twin};
pub use crate::view::{View, ViewMut};
pub use crate::{__choice as choice, __prepare as prepare, __record as record, __slot as slot};
pub use crate::{Error, entry, require_sdl};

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
        // A crate cannot forbid what is allowed here, so no group is. `warnings` lowers no lint that is denied.
        #[allow(warnings, unsafe_code, unreachable_pub)]
        // The names, comments, constants and signatures are the module's own.
        #[allow(
            clippy::absolute_paths, clippy::approx_constant, clippy::decimal_literal_representation,
            clippy::derive_partial_eq_without_eq, clippy::disallowed_names, clippy::doc_lazy_continuation,
            clippy::doc_link_with_quotes, clippy::doc_markdown, clippy::doc_overindented_list_items,
            clippy::doc_paragraphs_missing_punctuation, clippy::duplicate_underscore_argument,
            clippy::enum_variant_names, clippy::exhaustive_enums, clippy::large_enum_variant, clippy::result_large_err,
            clippy::excessive_precision, clippy::exhaustive_structs, clippy::fn_params_excessive_bools,
            clippy::invisible_characters, clippy::just_underscores_and_digits, clippy::large_const_arrays,
            clippy::large_stack_arrays, clippy::large_stack_frames, clippy::lossy_float_literal,
            clippy::many_single_char_names, clippy::min_ident_chars, clippy::module_inception,
            clippy::module_name_repetitions, clippy::non_ascii_literal, clippy::pub_underscore_fields,
            clippy::similar_names, clippy::struct_excessive_bools, clippy::struct_field_names,
            clippy::tabs_in_doc_comments, clippy::too_long_first_doc_paragraph, clippy::too_many_arguments,
            clippy::too_many_lines, clippy::trailing_empty_array, clippy::trivially_copy_pass_by_ref,
            clippy::type_complexity, clippy::unicode_not_nfc, clippy::unreadable_literal,
            clippy::upper_case_acronyms, clippy::used_underscore_binding, clippy::used_underscore_items,
            rustdoc::bare_urls
        )]
        // Generated code has one style.
        #[allow(
            clippy::allow_attributes, clippy::allow_attributes_without_reason, clippy::arbitrary_source_item_ordering,
            clippy::default_numeric_fallback, clippy::deref_by_slicing, clippy::implicit_return,
            clippy::let_underscore_untyped, clippy::missing_docs_in_private_items,
            clippy::missing_inline_in_public_items, clippy::missing_trait_methods,
            clippy::multiple_unsafe_ops_per_block, clippy::pattern_type_mismatch, clippy::pub_use,
            clippy::pub_with_shorthand, clippy::question_mark_used, clippy::renamed_function_params,
            clippy::shadow_reuse, clippy::shadow_same, clippy::single_call_fn, clippy::use_debug, clippy::use_self
        )]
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

/// A function's address. The cast is written here, where the lints of the crate that has the bindings do not see it.
#[doc(hidden)]
#[macro_export]
macro_rules! __slot {
    ($function:path) => {
        $function as *const ()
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
