//! Checks that the IR is well formed, so that a faulty pass is caught where it is.

use crate::ir::*;
use crate::model::{Op, Scalar, Type};

pub(super) fn run(program: &Program) -> Result<(), String> {
    program.functions.iter().try_for_each(|function| {
        let mut verifier = Verifier { program, function, loops: Vec::new(), owned: vec![false; function.locals.len()] };
        function.parameters().for_each(|parameter| verifier.owned[parameter.0 as usize] = true);
        verifier
            .block(function.body.as_deref().unwrap_or_default())
            .map_err(|fault| format!("in {}: {fault}", function.name))
    })
}

struct Verifier<'a> {
    program: &'a Program,
    function: &'a Function,
    loops: Vec<Label>,
    owned: Vec<bool>,
}

impl Verifier<'_> {
    fn block(&mut self, block: &[Statement]) -> Result<(), String> {
        for statement in block {
            if let Statement::Own(local) = statement {
                self.owned[local.0 as usize] = true;
            }
            if !self.is_sound(statement) {
                return Err(format!("{statement:?}"));
            }
            let label = if let Statement::Loop { label, .. } | Statement::For(For { label, .. }) = statement {
                Some(*label)
            } else {
                None
            };
            self.loops.extend(label);
            statement.blocks().into_iter().try_for_each(|inner| self.block(inner))?;
            self.loops.truncate(self.loops.len() - usize::from(label.is_some()));
        }
        for statement in block {
            if let Statement::Own(local) = statement {
                self.owned[local.0 as usize] = false;
            }
        }
        Ok(())
    }

    fn is_sound(&self, statement: &Statement) -> bool {
        let function = self.function;
        let place = |place: &Place| function.place_type(place, &self.program.records);
        let part = |part: &Part| function.part_type(part, &self.program.records);
        let input = |input: &Input| match input {
            Input::Scalar(operand) => Type::Scalar(function.scalar(*operand)),
            Input::Source(source) => part(&source.part),
        };
        let is_writable = |local: LocalId| match function.local(local) {
            Local { role: Role::View, .. } => false,
            Local { role, ty, .. } => *role == Role::Inout || ty.scalar().is_some() || self.owned[local.0 as usize],
        };
        let typed = match statement {
            Statement::Set { to, value } => function.scalar(*to) == function.scalar(*value),
            Statement::Compute { to, op, operands, check } => {
                let operands = &operands[op.typed_operand()..];
                let ty = function.scalar(operands[0]);
                let counts = matches!(op, Op::ShiftLeft | Op::ShiftRight | Op::RotateLeft | Op::RotateRight);
                function.scalar(*to) == op.result(ty)
                    && (counts || operands.iter().all(|&operand| function.scalar(operand) == ty))
                    && (check.is_none() || op.can_fail(ty))
            }
            Statement::Require { test: Test::Compare(_, a, b), .. } => function.scalar(*a) == function.scalar(*b),
            Statement::Require { test: Test::Index { index, .. }, .. } => function.scalar(*index) == Scalar::I64,
            Statement::Load { to, from } => function.local(*to).ty == *place(from),
            Statement::Store { to, value } => Some(function.scalar(*value)) == place(to).scalar(),
            Statement::Copy { to, from, .. } => *place(to) == part(&from.part),
            Statement::CopyElements { to, from } => part(to).element() == part(from).element(),
            Statement::Borrow { to, .. } | Statement::Constant { to, .. } => {
                return function.local(*to).role == Role::View;
            }
            Statement::ToString { to, .. } if function.local(*to).role == Role::View => return true,
            Statement::Call { function: callee, arguments, .. } => {
                let callee = self.program.function(*callee);
                arguments.len() == callee.parameter_count
                    && arguments.iter().zip(&callee.locals).all(|(argument, parameter)| match argument {
                        Argument::Value(value) => parameter.role != Role::Inout && input(value) == parameter.ty,
                        Argument::Inout(_) => parameter.role == Role::Inout,
                    })
            }
            Statement::Return { value, .. } => value.as_ref().map_or(Type::Nothing, input) == function.returns,
            Statement::If { condition, .. } => function.scalar(*condition) == Scalar::Bool,
            Statement::For(For { counter, from, to, .. }) => {
                [from, to].iter().all(|&&bound| function.scalar(bound) == function.scalar(*counter))
            }
            Statement::Break(label) | Statement::Continue(label) => self.loops.contains(label),
            Statement::Line(_) | Statement::Length { .. } | Statement::Own(_) => true,
            Statement::Release(_) | Statement::Unshare { .. } | Statement::Allocate { .. } => true,
            Statement::Grow { .. } | Statement::Trim { .. } | Statement::Swap { .. } | Statement::Sort(_) => true,
            Statement::Elementwise(_) | Statement::Compare { .. } | Statement::CodePoints { .. } => true,
            Statement::Show { .. } | Statement::ToString { .. } | Statement::Ok { .. } | Statement::Err { .. } => true,
            Statement::ErrorCode { .. } | Statement::TailCall { .. } | Statement::Fail { .. } => true,
            Statement::Scope(_) | Statement::Loop { .. } | Statement::Attempt { .. } | Statement::Detach { .. } => true,
        };
        typed && statement.changed().iter().map(|place| place.local).chain(statement.defined()).all(is_writable)
    }
}
