//! What an editor asks of the compiler: formatting, and what the names in a program mean, even while it has errors.

mod analysis;
mod completion;
mod format;

pub use analysis::{Analysis, Description, Kind, Symbol, is_name};
pub use completion::{Completion, Signature};
pub use format::{Unparsed, format};
