//! Calls of generated functions, of the runtime and of the host.

use chuchu_runtime::abi::FailureKind;

use super::frame::{Frame, call_of};
use super::support::Support;
use super::types::scalar;
use crate::check::tree::Origin;
use crate::ir::*;
use crate::llvm::Import;
use crate::source::Span;

impl Frame<'_, '_> {
    /// The address and the length of an array, as the ABI has them.
    pub(super) fn words(&self, part: &Part) -> [String; 2] {
        ["data", "length"].map(|word| format!("{}.{word}", self.buffer(part)))
    }

    /// The runtime calls a closure for each range of iterations, which passes on its share of each array that is written.
    fn call_in_parallel(&mut self, id: FunctionId, outputs: usize, arguments: &[Argument]) {
        let (unit, callee) = (self.unit, self.unit.program.function(id));
        unit.uses(Support::Parallel);
        let mut words = vec!["cx".to_owned()];
        for (argument, parameter) in arguments.iter().zip(&callee.locals) {
            let name = self.fresh("given");
            let (value, word) = match argument {
                Argument::Value(Input::Scalar(operand)) => (self.operand(*operand), name.clone()),
                Argument::Inout(part) => (self.buffer(part), name.clone()),
                // No thread counts the references to a buffer that is only read.
                Argument::Value(Input::Source(source)) if parameter.ty.is_buffer() => {
                    (format!("Array::lent({}.elements())", self.buffer(&source.part)), name.clone())
                }
                Argument::Value(Input::Source(source)) => (self.address(&source.part.place), format!("&*{name}")),
            };
            self.out.push(format!("let {name} = {value};"));
            words.push(word);
        }
        let (limits, status) = (words[1..5].join(", "), self.fresh("status"));
        self.out.push(format!("let {status} = in_parallel(cx, ({limits}), &|cx: Cx, share, from, to| {{"));
        words.splice(1..3, ["from".to_owned(), "to".to_owned()]);
        for [factor, start, array] in (0..outputs).map(|output| [5, 6, 7].map(|first| first + 3 * output)) {
            self.out.push(format!(
                "let ({}, part{array}) = share_of(cx, {}, share, {});",
                words[start], words[array], words[factor]
            ));
            words[array] = format!("&mut *part{array}.elements()");
        }
        self.out.push(call_of(unit, id, &words));
        self.out.push("});");
        self.out.push(format!("if let Err(status) = {status} {{ {} }}", self.leave("status")));
    }

    pub(super) fn call(&mut self, to: Option<LocalId>, id: FunctionId, arguments: &[Argument], site: Span) {
        let (unit, callee) = (self.unit, self.unit.program.function(id));
        if unit.graph.is_recursive_call(self.id, id) {
            self.fail_if("stack_is_full(cx)", FailureKind::StackOverflow, self.site(site));
        }
        if let Some(outputs) = callee.parallel {
            return self.call_in_parallel(id, outputs, arguments);
        }
        let (mut words, mut given_up) = (vec!["cx".to_owned()], Vec::new());
        for (argument, parameter) in arguments.iter().zip(&callee.locals) {
            let (part, is_taken) = match argument {
                Argument::Value(Input::Scalar(operand)) => {
                    words.push(self.operand(*operand));
                    continue;
                }
                Argument::Value(Input::Source(source)) => (&source.part, self.is_movable(source)),
                Argument::Inout(part) => (part, false),
            };
            let is_owned = parameter.role == Role::Value;
            match (Passing::of(parameter), callee.body.is_some()) {
                (Passing::Buffer | Passing::Elements, false) => words.extend(self.words(part)),
                (Passing::Buffer, true) if is_owned && !is_taken && unit.owns_memory(&parameter.ty) => {
                    words.push(self.buffer(part) + ".shared()")
                }
                (Passing::Buffer, true) => words.push(self.buffer(part)),
                (Passing::Elements, true) => words.push(format!("&mut *{}.elements()", self.buffer(part))),
                (_, true) if parameter.role == Role::View => words.push(format!("&*{}", self.address(&part.place))),
                (_, true) if parameter.role == Role::Inout => {
                    words.push(format!("&mut *{}", self.address(&part.place)))
                }
                (Passing::Address | Passing::Scalar(_), _) => words.push(self.address(&part.place)),
            }
            given_up.extend((is_owned && is_taken).then_some(&part.place));
        }
        let (returned, result) = (callee.returns.scalar().filter(|_| to.is_some()), self.fresh("result"));
        words.extend(to.filter(|_| returned.is_none()).map(|to| self.name(to)));

        if callee.body.is_none() {
            if let Some(ty) = returned {
                self.out.push(format!("let mut {result} = MaybeUninit::<{}>::uninit();", scalar(ty)));
                words.push(format!("{result}.as_mut_ptr()"));
            }
            let import = if callee.origin == Origin::User { Import::Extern } else { Import::Runtime };
            self.pass_on(&unit.call_import(import(callee.name.clone()), &words, "u32"), site);
            return to
                .zip(returned)
                .into_iter()
                .for_each(|(to, _)| self.assign(to, &format!("{result}.assume_init()")));
        }
        let mut call = self.call_from_copy(id, &words);
        if given_up.iter().any(|place| unit.owns_memory(self.place(place).1)) {
            self.out.push(format!("let {result} = {call};"));
            given_up.into_iter().for_each(|place| self.forget(place));
            call = result;
        }
        let value = if callee.origin == self.function.origin && self.catches.is_empty() {
            call + "?"
        } else {
            let status = match callee.origin == self.function.origin {
                true => "status".to_owned(),
                false => format!("fail(status.get(), {})", self.site(site)),
            };
            format!("match {call} {{ Ok(value) => value, Err(status) => {{ {} }} }}", self.leave(&status))
        };
        match to.zip(returned) {
            Some((to, _)) => self.assign(to, &value),
            None => self.out.push(value + ";"),
        }
    }
}
