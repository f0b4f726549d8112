//! Makes a program smaller for as long as it shows the same fault.
//!
//! An edit need not keep the program well typed, as the checker cheaply refuses those that do not. It does keep it
//! finite: what steps a loop or ends a recursion is part of a template, which goes whole or not at all.

use crate::hunt::{Finding, Stage, Tally, compare};
use crate::program::{Block, Expression, Form, Program};

/// The same fault in a program from which no one statement or operator can be taken. Call it on a large stack.
pub fn shrink(mut finding: Finding) -> Finding {
    finding.program = reduce(finding.program.clone(), |candidate| {
        let candidates = std::slice::from_ref(candidate);
        let again = compare(candidates, &[finding.round], &[finding.stage], &mut Tally::default());
        let again = again.map_or_else(|stopped| Some(*stopped), |findings| findings.into_iter().next());
        again.filter(|again| is_same_fault(&finding, again)).map(|again| finding = again).is_some()
    });
    finding
}

fn is_same_fault(first: &Finding, second: &Finding) -> bool {
    let opening = |finding: &Finding| finding.found.lines().next().unwrap_or("").replace(char::is_numeric, "");
    match (first.stage, second.stage) {
        (Stage::Running(first), Stage::Running(second)) => first.build == second.build,
        _ if first.expected.is_empty() => first.stage == second.stage && opening(first) == opening(second),
        _ => first.stage == second.stage && !second.expected.is_empty(),
    }
}

fn reduce(mut program: Program, mut keeps_the_fault: impl FnMut(&Program) -> bool) -> Program {
    let mut shrank = true;
    while std::mem::take(&mut shrank) {
        // Statements go first, so that few of the many edits to expressions are left to try.
        for scale in [Scale::Statements, Scale::Expressions] {
            let mut skipped = 0;
            loop {
                let mut candidate = program.clone();
                if !(Editor { scale, skip: skipped }).block(&mut candidate.items) {
                    break;
                }
                if has_test(&candidate) && keeps_the_fault(&candidate) {
                    (program, shrank) = (candidate, true);
                } else {
                    skipped += 1;
                }
            }
        }
    }
    program
}

fn has_test(program: &Program) -> bool {
    program.items.iter().any(|item| item.template.starts_with("test "))
}

#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Statements,
    Expressions,
}

/// Makes one of the possible edits, each of which leaves the tree smaller. Its methods say whether they made it.
struct Editor {
    scale: Scale,
    /// How many possible edits to pass first.
    skip: usize,
}

impl Editor {
    fn takes(&mut self, scale: Scale) -> bool {
        if scale != self.scale {
            return false;
        }
        self.skip = self.skip.wrapping_sub(1);
        self.skip == usize::MAX
    }

    /// Goes backward, so that the uses of a name go before its declaration.
    fn block(&mut self, block: &mut Block) -> bool {
        for index in (0..block.len()).rev() {
            for replacement in [Vec::new()].into_iter().chain(block[index].blocks.clone()) {
                if self.takes(Scale::Statements) {
                    block.splice(index..=index, replacement);
                    return true;
                }
            }
            let statement = &mut block[index];
            if statement.blocks.iter_mut().any(|inner| self.block(inner))
                || statement.operands.iter_mut().any(|operand| self.expression(operand))
            {
                return true;
            }
        }
        false
    }

    fn expression(&mut self, expression: &mut Expression) -> bool {
        if !matches!(expression.form, Form::Place | Form::Fixed) && !expression.operands.is_empty() {
            let one = expression.ty.number().map(|ty| Expression::leaf(ty, format!("{ty}(1)")));
            let mut simpler = Vec::from_iter(one);
            descendants(expression, &mut simpler);
            simpler
                .retain(|simpler| simpler.ty == expression.ty && !matches!(simpler.form, Form::Place | Form::Literal));
            if let Some(simpler) = simpler.into_iter().find(|_| self.takes(Scale::Expressions)) {
                *expression = simpler;
                return true;
            }
        }
        expression.operands.iter_mut().any(|operand| self.expression(operand))
    }
}

/// The operands, and in place of those of another type, theirs.
fn descendants(expression: &Expression, found: &mut Vec<Expression>) {
    let mut pending: Vec<_> = expression.operands.iter().collect();
    while let Some(inner) = pending.pop() {
        if inner.ty == expression.ty { found.push(inner.clone()) } else { pending.extend(&inner.operands) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Module, generate, source};

    #[test]
    fn only_what_a_fault_needs_is_left() {
        let has_fault = |program: &Program| source(program).contains("swap(") && Module::new(&source(program)).is_ok();
        let length = |program: &Program| program.text(crate::program::Spelling::Nested).lines().count();
        let large = (0..).map(generate).find(|program| length(program) > 50 && has_fault(program)).unwrap();
        let small = chuchu::limits::on_large_stack(|| reduce(large, has_fault)).unwrap();
        assert!(has_fault(&small) && length(&small) <= 12, "{}", source(&small));
    }
}
