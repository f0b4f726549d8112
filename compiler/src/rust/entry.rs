//! What the outside sees: a function for each export, test or main, by the runtime's calling convention.

use chuchu_runtime::abi::SPARE_FRAMES;

use super::frame::{Needs, call_of};
use super::lines::Lines;
use super::{EXPORT, Unit};
use crate::ir::{Entry, FunctionId, Passing, Role};
use crate::llvm::Export;
use crate::model::Type;

impl Unit<'_> {
    pub(super) fn write_exports(&self, needs: &[Needs]) -> (Lines, Vec<Export>) {
        let (graph, own) = (&self.graph, |id: FunctionId| needs[id.0 as usize]);
        // Between two tests of the limit, a recursion has the frames of a caller and of its callee.
        let frames = graph.accumulate(|id, below| below + own(id).stack * (1 + u64::from(graph.is_recursive(id))));
        let (recurses, dispatches) = (graph.may_recurse(self.program), graph.reaches(|id| own(id).reads_variant));
        let extern_frames = graph.extern_frames(self.program, |ty| self.layout.size(ty));
        let (mut out, mut exports) = (Lines::default(), Vec::new());
        for (position, &start) in self.program.starts.iter().enumerate() {
            let symbol = match self.program.entry {
                Entry::Main => "main".to_owned(),
                Entry::Exports | Entry::MainAndExports => format!("export_{}_", self.program.function(start).name),
                Entry::Tests | Entry::Test(_) => format!("test{position}"),
            };
            self.write_export(&symbol, start, &mut out);
            let index = start.0 as usize;
            let frames = frames[index] + extern_frames[index];
            let needs_stack_limit = recurses[index] || frames > SPARE_FRAMES as u64;
            exports.push(Export { symbol, needs_stack_limit, frames, reads_variant: dispatches[index] });
        }
        (out, exports)
    }

    /// Every address is a `*mut ()`, so that no type of this module's is needed outside it.
    fn write_export(&self, symbol: &str, id: FunctionId, out: &mut Lines) {
        let function = self.program.function(id);
        let (mut parameters, mut arguments) = (vec!["cx: *mut ()".to_owned()], vec!["cx.cast()".to_owned()]);
        for (position, local) in function.locals[..function.parameter_count].iter().enumerate() {
            let (name, passing) = (format!("a{position}"), Passing::of(local));
            let elements = format!("Array::lasting({name}.cast(), n{position})");
            parameters.push(match passing.foreign() {
                Passing::Scalar(_) => format!("{name}: {}", self.ty(&local.ty)),
                Passing::Buffer | Passing::Elements => format!("{name}: *mut (), n{position}: usize"),
                Passing::Address => format!("{name}: *mut ()"),
            });
            arguments.push(match (passing, local.role) {
                (Passing::Scalar(_), _) => name,
                (Passing::Buffer, _) => elements,
                (Passing::Elements, _) => format!("&mut *{elements}.elements()"),
                (Passing::Address, Role::Value) => format!("{name}.cast()"),
                (Passing::Address, Role::View) => format!("&*{name}.cast()"),
                (Passing::Address, Role::Inout) => format!("&mut *{name}.cast()"),
            });
        }
        let is_scalar = function.returns.scalar().is_some();
        parameters.extend((function.returns != Type::Nothing).then(|| "out: *mut ()".to_owned()));
        arguments.extend((function.returns != Type::Nothing && !is_scalar).then(|| "out.cast()".to_owned()));
        out.push("/// An export, by the runtime's calling convention.");
        out.push(format!("{EXPORT}{symbol}({}) -> u32 {{", parameters.join(", ")));
        out.push(format!("match {} {{", call_of(self, id, &arguments)));
        out.push(if is_scalar { "Ok(value) => { *out.cast() = value; 0 }" } else { "Ok(()) => 0," });
        out.push("Err(status) => report(cx.cast(), status),");
        ["}", "}", ""].into_iter().for_each(|line| out.push(line));
    }
}
