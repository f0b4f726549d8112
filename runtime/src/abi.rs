//! The contract between generated code and the runtime: layouts, statuses and the calling convention.
//!
//! # Values
//! Numbers are the Rust numbers, and a `bool` is one byte. `T[N]` is `[T; N]`, a record is a `repr(C)` struct in
//! declared order, `T[]` and `string` (UTF-8 bytes) are an [`Array`], and `result<T>` is an [`Outcome`]. All-zero bytes
//! are a valid value of every type, and own nothing. An enum is a record whose first field numbers its variant, and whose
//! other fields are zero unless they hold that variant's payloads.
//!
//! # Calls
//! Exports, tests, a program's main, `extern` functions and most entry points share one convention:
//! `extern "C" fn(context: *mut Context, arguments.., out: *mut Returned) -> u32`.
//!
//! | Parameter | Passed as |
//! |---|---|
//! | number, `bool` | itself |
//! | `string`, `T[]`, `inout T[]` | the address of the first element, then a `usize` length |
//! | any other, and any other `inout` | its address |
//!
//! Arguments are only lent. `out` is absent when nothing is returned. On success the caller owns the value in it, and
//! on failure it is untouched or all zeros. The status is 0 or a [`FailureKind`]. The address of an empty array may be
//! null or dangling.

pub use crate::failure::FailureKind;

/// Changes whenever anything in this file, or the signature of an entry point, does.
pub const VERSION: u32 = 3;

/// The most elements in an array that Rust hands over. Memory bounds every other array, but elements of no size need
/// none. Generated code relies on a length fitting an `isize`, and on a sum of many lengths fitting an `int`.
pub const LONGEST_ARRAY: usize = isize::MAX as usize >> usize::BITS.saturating_sub(49);

/// The owner of elements that are lent for less than the whole call. Whoever keeps them must copy them.
pub const TRANSIENT: usize = 1;

/// The bytes of generated frames that every stack limit leaves room for. A call that may take more between two tests
/// of the limit needs a higher one.
pub const SPARE_FRAMES: usize = 24 << 10;

/// The bytes in the longest text of an integer.
pub const INTEGER_TEXT: usize = 20;

/// A `T[]` or a `string`. Copies share a buffer until one of them is written to.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Array {
    pub data: *mut u8,
    /// In elements.
    pub length: usize,
    /// Null where the elements are read-only and outlive the outermost call: constants, and what the host lends.
    /// [`TRANSIENT`] where they are lent for less. All the arrays that share any other owner have the same `data` and
    /// `length`, and the last releases those elements.
    pub owner: *mut Owner,
}

impl Array {
    /// Whether `owner` is the address of an [`Owner`].
    #[inline]
    pub fn is_on_heap(&self) -> bool {
        self.owner.addr() > TRANSIENT
    }
}

/// The bookkeeping of a heap buffer, which may be unaligned.
///
/// It follows the elements, so that the buffer starts where its allocation does. The allocation comes from the global
/// allocator, has the element's alignment, and is a whole number of elements long: a `Vec` can take it over.
#[repr(C, packed)]
pub struct Owner {
    /// How many arrays share the buffer. A value never leaves its thread, so this is not atomic.
    pub references: usize,
    /// The bytes from the start of the allocation to this struct.
    pub capacity: usize,
    /// 0 if there is no allocation, and the host lends elements that may be written in place.
    pub allocation_size: usize,
    pub alignment: usize,
}

/// A `result<T>`. The payload is all zeros unless `code` is 0.
#[repr(C)]
pub struct Outcome<T> {
    pub code: u32,
    pub payload: T,
}

/// Where a failure happened. The outermost generated function writes it before it returns a failure.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Position {
    /// A relative path in UTF-8, in the object's constant data.
    pub file: *const u8,
    pub file_length: u32,
    pub line: u32,
    pub column: u32,
    pub start: u32,
    pub end: u32,
}

/// The start of every context, and all of it that generated code touches.
#[repr(C)]
pub struct ContextHead {
    /// The entry points and `extern` functions that the module uses, in the order that the compiler reported.
    pub table: *const *const (),
    /// A call within a cycle fails if the stack pointer is below this.
    pub stack_limit: usize,
    /// The best vector variant to use: 0 for the baseline, 1 for AVX2 or NEON, 2 for AVX-512.
    pub variant: u32,
    pub position: core::mem::MaybeUninit<Position>,
}

/// Runs a `parallel for` with its counter from `from` up to `to`. Of each array that it writes, it touches only the part
/// that `parallel_cut` gives for the two counters in `share`.
pub type Task =
    unsafe extern "C" fn(*mut ContextHead, arguments: *const (), share: &[u64; 2], from: i64, to: i64) -> u32;

/// What a standalone program's object defines as `chuchu_program`. Its table names the runtime library's symbols
/// `chuchu_rt_NAME`, so the linker drops the entry points that are not used.
#[repr(C)]
pub struct Program {
    pub version: u32,
    pub table: *const *const (),
    /// The program's main alone, or each of its tests.
    pub starts: *const unsafe extern "C" fn(*mut ContextHead) -> u32,
    pub start_count: usize,
    /// The bytes of stack that a start may take between two tests of the limit, as a little-endian number.
    pub frames: [u8; 8],
}
