//! How large a program may be. Every stage recurses over trees, so these limits are also what bounds its stack.

/// The bytes in one source file.
pub const FILE_SIZE: usize = 16 << 20;
/// Brackets, blocks and prefix operators inside one another, and the levels of a type.
pub const NESTING: usize = 256;
/// The operators between the root of an expression and any leaf, and the `else if` arms before any statement.
pub const CHAIN: usize = 4096;
/// The bytes in one name.
pub const NAME_LENGTH: usize = 1024;
/// The files in one chain of imports.
pub const IMPORT_DEPTH: usize = 256;
/// The bytes in one value of a fixed-size type. It leaves such a value addressable on a 32-bit target.
pub const VALUE_SIZE: u64 = 1 << 30;
/// The elements, at all depths, and the bytes of text in one constant.
pub const CONSTANT_SIZE: u64 = 1 << 20;
/// The elements and bytes that all of a program's constants together may compute or compare.
pub const CONSTANT_WORK: u64 = 1 << 24;
/// The interpreter's steps for all of a program's constants that call functions. An element that is allocated is one.
pub const CONSTANT_STEPS: u64 = 1 << 25;
/// The instances of generic functions, records and enums in a program.
pub const INSTANCES: usize = 1 << 14;
/// The instances in a chain, each of which is first used by the one before.
pub const INSTANCE_DEPTH: usize = 64;
/// The variants of an enum.
pub const VARIANTS: usize = 4096;
/// The errors, and separately the warnings, that one run reports.
pub const DIAGNOSTICS: usize = 100;

/// Enough for the deepest program that the limits allow, in an unoptimised build. Only the pages used are paid for.
const STACK_SIZE: usize = 256 << 20;

/// Runs `work` on a thread whose stack is large enough for any stage on any program, dropping its trees included.
///
/// # Errors
/// If the system refuses the thread.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().name("chuchu".into()).stack_size(STACK_SIZE).spawn_scoped(scope, work)?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
