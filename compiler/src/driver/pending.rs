//! Stand-ins for the stages that are not in the tree yet.

use crate::{check, ir, llvm, source};

pub fn lower(_: &check::Program, entry: ir::Entry) -> ir::Program {
    ir::Program { records: Vec::new(), functions: Vec::new(), entry, starts: Vec::new() }
}

pub fn optimize(_: &mut ir::Program, _: llvm::OptLevel) {}

pub fn generate_program(
    _: &ir::Program,
    _: &source::Sources,
    _: &llvm::Options,
) -> Result<llvm::Generated, llvm::Error> {
    Err(llvm::Error::Internal("this build has no code generator".into()))
}
