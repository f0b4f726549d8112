//! Functions whose body rustc compiles more than once. Such a body is always inlined, into a function that only calls it.

use super::Unit;
use super::frame::{Frame, call_by_name, call_of, name_of};
use crate::ir::{FunctionId, Statement, is_small_recursion, size, walk};

/// The statements in the largest function that is compiled for each variant.
const LARGEST: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Copies {
    One,
    /// A loop holds a plan, whose blocks may be too short to repay a call each.
    ForVariants,
    /// It is inlined into itself, which saves every second call.
    InItself,
}

impl Copies {
    pub(super) fn of(unit: &Unit, id: FunctionId) -> Self {
        let body = unit.program.function(id).body.as_deref().unwrap_or_default();
        let has_plan = |id, block: &[Statement]| {
            let mut found = false;
            walk(block, &mut |it| found |= matches!(it, Statement::For(it) if unit.plan_of(id, it.label).is_some()));
            found
        };
        // A callee with a plan is too large to be inlined twice.
        let (mut repeats_a_plan, mut calls_a_plan) = (false, false);
        walk(body, &mut |statement| {
            let is_loop = matches!(statement, Statement::For(_) | Statement::Loop { .. });
            repeats_a_plan |= is_loop && statement.blocks().into_iter().any(|block| has_plan(id, block));
            if let &Statement::Call { function, .. } = statement {
                calls_a_plan |= has_plan(function, unit.program.function(function).body.as_deref().unwrap_or_default());
            }
        });
        if repeats_a_plan && size(body) <= LARGEST {
            Self::ForVariants
        } else if unit.options.level.is_tuned() && is_small_recursion(unit.program, id) && !calls_a_plan {
            Self::InItself
        } else {
            Self::One
        }
    }

    /// An expression for the variant that the plain code is compiled for.
    pub(super) fn variant(self) -> &'static str {
        if self == Self::ForVariants { "variant" } else { "0" }
    }
}

impl Frame<'_, '_> {
    /// Opens the function's body, given the name and the type of each parameter.
    pub(super) fn heading(&mut self, parameters: &[(String, String)], returns: &str) {
        let name = name_of(self.function, self.id);
        let declared = Vec::from_iter(parameters.iter().map(|(name, ty)| format!("mut {name}: {ty}"))).join(", ");
        let passed = Vec::from_iter(parameters.iter().map(|(name, _)| name.as_str())).join(", ");
        self.out.push(format!("unsafe fn {name}({declared}) -> {returns} {{"));
        let (call, opening) = match self.copies {
            Copies::One => return,
            Copies::ForVariants => (
                format!("on_vectors(cx, #[inline(always)] move |variant| {name}_body(variant, {passed}))"),
                "(variant: u32, ",
            ),
            Copies::InItself => (format!("{name}_body::<true>({passed})"), "<const IS_OUTER: bool>("),
        };
        [&call, "}", "", "#[inline(always)]"].into_iter().for_each(|line| self.out.push(line));
        self.out.push(format!("unsafe fn {name}_body{opening}{declared}) -> {returns} {{"));
    }

    pub(super) fn call_from_copy(&self, id: FunctionId, arguments: &[String]) -> String {
        let call = call_of(self.unit, id, arguments);
        if self.copies != Copies::InItself || id != self.id {
            return call;
        }
        let inner = call_by_name(self.unit, id, &format!("{}_body::<false>", name_of(self.function, id)), arguments);
        format!("(if IS_OUTER {{ {inner} }} else {{ {call} }})")
    }
}
