//! Runs the work of each module. Only LLVM takes long enough to repay the crates that threads need.

#[cfg(all(feature = "llvm", target_os = "linux"))]
mod parallel;

use crate::Error;

/// The result of `work` for each item, in order. It runs on stacks that are large enough for the compiler.
pub(crate) fn run<T: Sync, R: Send + Sync>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Result<Vec<R>, Error> {
    #[cfg(all(feature = "llvm", target_os = "linux"))]
    let results = parallel::run(items, work);
    #[cfg(not(all(feature = "llvm", target_os = "linux")))]
    let results = chuchu::limits::on_large_stack(|| items.iter().map(&work).collect());
    results.map_err(|error| Error::new(format_args!("cannot start a thread for the compiler: {error}")))
}
