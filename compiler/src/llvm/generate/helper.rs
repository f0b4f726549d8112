//! The functions that are written once for each type that needs them.

use inkwell::attributes::AttributeLoc;
use inkwell::values::{CallSiteValue, FunctionValue};

use super::emit::{Ty, Val};
use super::layout::Buffer;
use super::memory::Counting;
use super::{Job, Unit};
use crate::model::Type;

/// Each takes the context first.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) enum Helper {
    /// For an element type.
    Reallocate,
    /// For an element type.
    Release,
    /// For a record or a `T[N]`.
    CountParts(Counting),
    /// For an element type.
    PutElements,
    PutRecord,
    /// For an element type.
    EqualElements,
    EqualRecords,
}

impl<'c> Unit<'c, '_> {
    pub(super) fn help(
        &self,
        helper: Helper,
        ty: &Type,
        arguments: &[Val<'c>],
        returns: Option<Ty<'c>>,
    ) -> CallSiteValue<'c> {
        let function = self.function_for(Job::Helper(helper, ty.clone()), || {
            let name = format!("{helper:?}.{}", ty.name(&self.program.records));
            let function = self.declare(&name, &arguments.iter().map(Val::get_type).collect::<Vec<_>>(), returns);
            if !matches!(helper, Helper::CountParts(_) | Helper::EqualElements | Helper::EqualRecords) {
                self.mark(function, AttributeLoc::Function, &["noinline"]);
            }
            function
        });
        self.call(function, arguments)
    }

    pub(super) fn write_helper(&self, function: FunctionValue<'c>, helper: Helper, ty: &Type) {
        let given = self.begin(function);
        let cx = given[0];
        let buffer = || Buffer { data: given[1], length: given[2], owner: given[3] };
        match helper {
            Helper::Reallocate => self.write_reallocate(cx, ty, buffer(), given[4]),
            Helper::Release => self.write_release(cx, ty, buffer()),
            Helper::CountParts(counting) => self.write_count_parts(counting, cx, ty, given[1]),
            Helper::PutElements => self.write_put_elements(cx, ty, given[1], given[2], given[3]),
            Helper::PutRecord => self.write_put_record(cx, ty, given[1], given[2]),
            Helper::EqualElements => self.write_equal_elements(cx, ty, [given[1], given[2]], given[3]),
            Helper::EqualRecords => self.write_equal_records(cx, ty, [given[1], given[2]]),
        }
    }
}
