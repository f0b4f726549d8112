//! What became of a file's loops: those that its main, its exports and, in a build of them, its tests can reach.

use super::{BuildOptions, Report};
use crate::diagnostic::Diagnostic;
use crate::ir::{self, Entry};
use crate::source::Sources;
use crate::vector::{Plans, Processor, Remark};
use crate::{Backend, check, llvm, passes};

#[derive(Default)]
pub(super) struct Loops {
    /// If the options ask for them.
    pub remarks: Vec<Remark>,
    pub plans: String,
}

impl Loops {
    pub(super) fn of(
        checked: &check::Program,
        sources: &Sources,
        options: &BuildOptions,
        code: &llvm::Options,
        backend: Backend,
    ) -> Result<Self, Report> {
        let processors = if backend == Backend::Llvm { llvm::processors(code)? } else { vec![Processor::LOOPS] };
        let names: Vec<_> = processors.iter().map(|processor| processor.name()).collect();
        if let Some(variant) = options.variant.as_ref().filter(|variant| !names.contains(&variant.as_str())) {
            let error = Diagnostic::general(format!("the target `{}` has no variant `{variant}`", options.target));
            return Err(error.help(format!("it has {}", names.join(", "))).into());
        }
        let mut program = ir::lower(checked, if options.tests { Entry::Tests } else { Entry::MainAndExports });
        passes::optimize(&mut program, options.level);
        let plans =
            if code.vectorizes() { Plans::new(&program, &processors) } else { Plans::none(&program, &processors) };
        let remarks = if options.remarks { plans.remarks(sources) } else { Vec::new() };
        Ok(Self { remarks, plans: plans.print(sources, options.variant.as_deref()) })
    }
}
