//! A call of a `parallel for`: its arguments go into memory, and the runtime calls back with each range of iterations.

use inkwell::attributes::AttributeLoc;
use inkwell::values::FunctionValue;

use super::emit::{Memory, Ty, Val};
use super::flow::returned;
use super::layout::element_of;
use super::{Job, Unit, Version};
use crate::ir::{FunctionId, Passing};

/// The bounds, the step and the size.
const LIMITS: usize = 4;

impl<'c> Unit<'c, '_> {
    /// The types of the words that a function is called with, after the context.
    fn packed(&self, id: FunctionId) -> (Vec<Ty<'c>>, Ty<'c>) {
        let function = self.program.function(id);
        let words: Vec<_> = function.parameters().flat_map(|it| self.words(Passing::of(function.local(it)))).collect();
        let layout = self.context.struct_type(&words, false).into();
        (words, layout)
    }

    /// Gives the status. `words` are those of an ordinary call.
    pub(super) fn call_in_parallel(&self, id: FunctionId, caller: Version, words: &[Val<'c>]) -> Val<'c> {
        let (cx, layout) = (words[0], self.packed(id).1);
        let arguments = self.slot(layout);
        for (index, &word) in words[1..].iter().enumerate() {
            self.store(self.field(layout, arguments, index), word, Memory::Slot);
        }
        let task = self.function_for(Job::Task(id, caller), || {
            let (pointer, word) = (self.pointer(), self.integer(64));
            let task = self.declare("task", &[pointer, pointer, pointer, word, word], Some(self.integer(32)));
            task.set_call_conventions(0);
            self.mark(task, AttributeLoc::Function, &["noinline"]);
            self.compile_for(task, caller.processor);
            task
        });
        let given =
            [cx, task.as_global_value().as_pointer_value().into(), arguments, words[1], words[2], words[3], words[4]];
        returned(self.runtime(cx, "parallel_for", &given, Some(self.integer(32))))
    }

    /// Writes an `abi::Task`.
    pub(super) fn write_task(&self, task: FunctionValue<'c>, id: FunctionId, caller: Version) {
        let (given, function, (types, layout)) = (self.begin(task), self.program.function(id), self.packed(id));
        self.describe_way_into(function, "<task>");
        let (cx, word) = (given[0], self.integer(64));
        let mut words: Vec<_> =
            (0..).zip(types).map(|(at, ty)| self.load(ty, self.field(layout, given[1], at), Memory::Slot)).collect();
        (words[0], words[1]) = (given[3], given[4]);
        let outputs = function.parallel.unwrap_or_default();
        for output in 0..outputs {
            let [unit, start, data, length] = [0, 1, 2, 3].map(|offset| LIMITS + 4 * output + offset);
            let [from, to] = [0, 1].map(|end| {
                let counter = self.load(word, self.offset(word, given[2], self.i32(end)), Memory::Slot);
                returned(self.runtime(cx, "parallel_cut", &[counter, words[unit], words[length]], Some(self.usize())))
            });
            words[start] = self.widen(from);
            words[data] = self.nth(element_of(&function.locals[LIMITS + 3 * output + 2].ty), words[data], from);
            words[length] = self.sub(to, from);
        }
        // No thread counts the references to a buffer that is only read.
        let mut next = 0;
        for passing in function.parameters().map(|it| Passing::of(function.local(it))) {
            next += self.words(passing).len();
            if passing == Passing::Buffer {
                words[next - 1] = self.transient();
            }
        }
        words.insert(0, cx);
        self.give(&[returned(self.call(self.callee(id, caller), &words))]);
    }
}
