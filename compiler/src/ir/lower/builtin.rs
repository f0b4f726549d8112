//! The builtins that are no operator.

use super::*;
use crate::check::tree::{Builtin, Expr};
use crate::model::Number;

/// The expression of an argument that is not `inout`.
pub(super) fn value_of(argument: &tree::Argument) -> &Expr {
    let tree::Argument::Value(value) = argument else { unreachable!("the checker allows no `inout` here") };
    value
}

impl Lowering<'_> {
    /// A builtin that gives a value.
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        arguments: &[tree::Argument],
        call: &Expr,
        home: Option<LocalId>,
    ) -> Lowered {
        let (first, site) = (value_of(&arguments[0]), call.span);
        let built = match builtin {
            Builtin::Clamp => {
                let [x, low, high] = [0, 1, 2].map(|at| self.lower(value_of(&arguments[at])).operand());
                let raised = self.compute(Op::Max, vec![x, low], None);
                return Lowered::Scalar(self.compute(Op::Min, vec![raised, high], None));
            }
            Builtin::Each(function) => {
                let to = self.fresh(&call.ty, home);
                self.call(Some(to), function, arguments, site);
                to
            }
            Builtin::Sum | Builtin::LaneSum | Builtin::Least | Builtin::Greatest | Builtin::Any | Builtin::All => {
                self.reduce(builtin, first, call)
            }
            Builtin::Length => {
                let of = self.lower(first).part();
                if first.ty != Type::String {
                    return Lowered::Scalar(self.length(&of));
                }
                let to = self.function.add_scalar(Scalar::I64);
                self.emit(Statement::CodePoints { to, of });
                to
            }
            Builtin::Append | Builtin::Concat => self.join(call, home),
            Builtin::ToString => {
                let (value, to) = (self.lower(first).input(), self.fresh(&call.ty, home));
                self.emit(Statement::ToString { to, value, site });
                to
            }
            Builtin::Ok => {
                let (payload, to) = (self.lower(first).input(), self.fresh(&call.ty, home));
                self.emit(Statement::Ok { to, payload, site });
                to
            }
            Builtin::Err => {
                let (code, to) = (self.lower(first).operand(), self.fresh(&call.ty, home));
                let failure = FailureKind::InvalidErrorCode;
                self.require(code, Comparison::Greater, Operand::int(0), failure, site);
                self.require(code, Comparison::LessOrEqual, Operand::int(i32::MAX.into()), failure, site);
                self.emit(Statement::Err { to, code });
                to
            }
            Builtin::ErrorCode => {
                let result = self.lower(first).part().place;
                return Lowered::Scalar(self.error_code(&result));
            }
            Builtin::Unwrap => {
                let result = self.lower(first).part().place;
                let code = self.error_code(&result);
                self.require(code, Comparison::Equal, Operand::int(0), FailureKind::UnwrapError, site);
                return self.read(result.join(Projection::Payload).into());
            }
            Builtin::Below(_) | Builtin::Offset | Builtin::Rebased | Builtin::Edge(_) => {
                return Lowered::Scalar(self.view_index(builtin, arguments, site));
            }
            Builtin::Read(order) => return Lowered::Scalar(self.read_number(order, arguments, call)),
            Builtin::Swap
            | Builtin::Sort
            | Builtin::Show
            | Builtin::Require(_)
            | Builtin::AssertEqual
            | Builtin::Fail
            | Builtin::Write(_) => {
                unreachable!("{builtin:?} gives no value")
            }
        };
        self.read(built.into())
    }

    /// A builtin that stands as a statement.
    pub(super) fn builtin_statement(&mut self, builtin: Builtin, arguments: &[tree::Argument], call: &Expr) {
        let site = call.span;
        match (builtin, &arguments[0]) {
            (Builtin::Swap, tree::Argument::Inout(place)) => {
                let place = self.evaluate_place(place);
                let [first, second] = [1, 2].map(|at| self.index(value_of(&arguments[at])));
                let array = self.check_place(&place);
                let length = self.length(&array);
                for index in [first, second] {
                    let failure = FailureKind::IndexOutOfBounds;
                    self.emit(Statement::Require {
                        test: Test::Index { index, length, is_natural: false },
                        failure,
                        site,
                    });
                }
                self.unshare_within(&array.place, site);
                self.emit(Statement::Swap { array, first, second });
            }
            (Builtin::Sort, tree::Argument::Inout(place)) => {
                let place = self.evaluate_place(place);
                let array = self.check_place(&place);
                self.unshare_within(&array.place, site);
                self.emit(Statement::Sort(array));
            }
            (Builtin::Show, tree::Argument::Value(value)) => {
                let value = self.lower(value).input();
                self.emit(Statement::Show { value, site });
            }
            (Builtin::Write(order), tree::Argument::Inout(place)) => self.write_number(order, place, arguments, site),
            (Builtin::Require(failure), tree::Argument::Value(condition)) => {
                let condition = self.lower(condition).operand();
                self.require(condition, Comparison::NotEqual, Number::bool(false).into(), failure, site);
            }
            (Builtin::AssertEqual, tree::Argument::Value(left)) => {
                let [left, right] = self.lower_pair(left, value_of(&arguments[1]));
                let condition = self.compare(Comparison::NotEqual, left.clone(), right.clone());
                let then = vec![Statement::Fail { reason: Reason::Unequal(left.input(), right.input()), site }];
                self.emit(Statement::If { condition, then, otherwise: Vec::new() });
            }
            (Builtin::Fail, tree::Argument::Value(message)) => {
                let reason = Reason::Message(self.lower(message).part());
                self.emit(Statement::Fail { reason, site });
            }
            _ => drop(self.lower(call)),
        }
    }

    pub(super) fn error_code(&mut self, result: &Place) -> Operand {
        let to = self.function.add_scalar(Scalar::I64);
        self.emit(Statement::ErrorCode { to, of: result.clone() });
        to.into()
    }
}
