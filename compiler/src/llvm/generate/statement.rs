//! Statements.

use chuchu_runtime::abi::{FailureKind, INTEGER_TEXT};
use inkwell::IntPredicate;

use super::emit::{Memory, Val};
use super::flow::returned;
use super::frame::{Cleanup, Frame};
use super::inspect::Held;
use super::layout::{Buffer, element_of};
use super::memory::Counting;
use super::parts::Exit;
use super::value::Previous;
use crate::ir::*;
use crate::model::{Comparison, Op, Scalar, Type};
use crate::source::Span;
use crate::vector::hoist::is_among;

impl<'c> Frame<'_, 'c, '_> {
    /// A block, and the release of what it owns.
    pub(super) fn block(&mut self, block: &[Statement]) {
        let (depth, outer) = (self.cleanups.len(), self.resume_statement());
        for statement in block {
            if !self.unit.is_open() || self.call_part(statement) {
                break;
            }
            self.statement(statement);
        }
        if self.unit.is_open() {
            self.release_to(depth);
        }
        self.cleanups.truncate(depth);
        self.leave_scope(outer);
    }

    fn statement(&mut self, statement: &Statement) {
        let (e, cx) = (self.unit, self.cx);
        match statement {
            Statement::Line(span) => {
                self.line = *span;
                self.move_to(*span);
            }
            Statement::Set { to, value } => {
                let value = self.operand(*value);
                self.assign(*to, value);
            }
            Statement::Compute { to, op, operands, check } => {
                self.compute(*to, *op, operands, check.filter(|_| !is_among(statement, self.hoisted)))
            }
            Statement::Require { .. } if is_among(statement, self.hoisted) => {}
            Statement::Require { test, failure, site } => {
                let fails = match *test {
                    Test::Compare(comparison, a, b) => e.not(self.arithmetic().compare(
                        comparison,
                        self.function.scalar(a),
                        self.operand(a),
                        self.operand(b),
                    )),
                    // A signed comparison can merge with the program's own, such as a loop's condition.
                    Test::Index { index, length, is_natural } => {
                        let predicate =
                            if is_natural && e.pointer_bits == 64 { IntPredicate::SGE } else { IntPredicate::UGE };
                        e.compare(predicate, self.operand(index), self.operand(length))
                    }
                };
                self.fail_if(fails, *failure, *site);
            }
            Statement::Load { to, from } => {
                let value = e.load_scalar(self.function.scalar(*to), self.address(from));
                self.assign(*to, value);
            }
            Statement::Store { to, value } => {
                e.store_scalar(self.function.scalar(*value), self.address(to), self.operand(*value))
            }
            Statement::Length { to, of } => {
                let length = e.elements(self.type_of(of), self.address(of)).length;
                self.assign(*to, e.widen(length));
            }
            Statement::Own(local) => self.own(*local),
            Statement::Release(local) => {
                e.count(Counting::Release, cx, &self.function.local(*local).ty, self.address(&(*local).into()));
                self.forget(&(*local).into());
            }
            Statement::Borrow { to, from } => self.borrow(*to, from),
            Statement::Constant { to, value } => self.constant(*to, value),
            Statement::Copy { to, from, site } => {
                let address = self.address(to);
                self.copy(address, Previous::Value, from, *site);
            }
            Statement::CopyElements { to, from } => self.copy_elements(to, from),
            Statement::Unshare { array, site } => self.unshare(array, *site),
            Statement::Allocate { to, length, contents, site } => self.allocate(to, *length, *contents, *site),
            Statement::Grow { array, extra, site } => self.grow(array, *extra, *site),
            Statement::Trim { array, range, site } => self.trim(array, *range, *site),
            Statement::Swap { array, first, second } => self.swap(array, [*first, *second]),
            Statement::Detach { spare: None, .. } => {}
            Statement::Detach { view, target, spare: Some(spare), site } => self.detach(*view, target, *spare, *site),
            Statement::Sort(array) => {
                let (element, buffer) = (element_of(self.type_of(&array.place)), self.buffer(array));
                let name = element.scalar().map_or("string".to_owned(), |ty| format!("{ty:?}").to_lowercase());
                e.runtime(cx, &format!("sort_{name}"), &[buffer.data, buffer.length], None);
            }
            Statement::Compare { to, comparison, left, right } => {
                let answer = self.compare(*comparison, left, right);
                self.assign(*to, answer);
            }
            Statement::CodePoints { to, of } => {
                let text = self.buffer(of);
                self.assign(
                    *to,
                    e.widen(returned(e.runtime(cx, "text_length", &[text.data, text.length], Some(e.usize())))),
                );
            }
            Statement::Show { value, site } => {
                self.put(value);
                self.pass_on(returned(e.runtime(cx, "show_text", &[cx], Some(e.integer(32)))), Some(*site));
            }
            Statement::ToString { to, value: Input::Scalar(value), .. }
                if self.function.local(*to).role == Role::View =>
            {
                self.digits(*to, *value);
            }
            Statement::ToString { to, value, site } => {
                let ((ty, value), text) = (self.hold(value), e.slot(e.layout(&Type::String)));
                e.put(cx, &ty, value, e.int(e.integer(1), 1));
                self.pass_on(returned(e.runtime(cx, "take_text", &[cx, text], Some(e.integer(32)))), Some(*site));
                e.store_buffer(self.address(&(*to).into()), e.load_buffer(text));
            }
            Statement::Ok { to, payload, site } => {
                let result = Place::from(*to);
                let address = self.address(&result.join(Projection::Payload));
                self.give_input(address, payload, *site);
                e.store_scalar(Scalar::U32, self.address(&result), e.i32(0));
            }
            Statement::Err { to, code } => {
                let address = self.address(&(*to).into());
                e.zero_values(&self.function.local(*to).ty, address, e.size(1));
                e.store_scalar(Scalar::U32, address, e.resize(self.operand(*code), Scalar::I64, 32));
            }
            Statement::ErrorCode { to, of } => {
                let code = e.load(e.integer(32), self.address(of), Memory::Scalar(Scalar::U32));
                self.assign(*to, e.widen(code));
            }
            Statement::Call { to, function, arguments, site } => self.call(*to, *function, arguments, *site),
            Statement::Return { value, site } => {
                if let Some((value, out)) = value.as_ref().zip(self.out) {
                    self.give_input(out, value, *site);
                }
                self.take_exit(Exit::Return);
            }
            Statement::Fail { reason, site } => self.fail(reason, *site),
            Statement::Scope(block) => self.block(block),
            Statement::If { condition, then, otherwise } => {
                let (starts, next) = ([e.block(), e.block()], e.block());
                e.branch(self.operand(*condition), starts[0], starts[1]);
                for (start, block) in starts.into_iter().zip([then, otherwise]) {
                    e.enter(start);
                    self.block(block);
                    e.jump(next);
                }
                e.enter(next);
            }
            Statement::Attempt { body, replay } => {
                let failed = e.block();
                self.cleanups.push(Cleanup::Catch(failed));
                self.block(body);
                self.cleanups.pop();
                let here = e.current();
                e.enter(failed);
                let status = e.get(self.status);
                self.replay(replay);
                self.leave(status);
                e.enter(here);
            }
            Statement::Loop { label, .. } | Statement::For(For { label, .. }) if self.call_nest(*label) => {}
            Statement::Loop { label, body } => self.endless_loop(*label, body),
            Statement::For(counted) => self.tested_loop(counted),
            Statement::Break(label) => self.take_exit(Exit::Break(*label)),
            Statement::Continue(label) => self.take_exit(Exit::Continue(*label)),
            Statement::Elementwise(_) | Statement::TailCall { .. } => unreachable!("the passes have made it a loop"),
        }
    }

    fn compute(&mut self, to: LocalId, op: Op, operands: &[Operand], check: Option<Span>) {
        let (e, arithmetic, ty) = (self.unit, self.arithmetic(), self.function.scalar(operands[0]));
        let operands: Vec<_> = operands.iter().map(|&operand| self.operand(operand)).collect();
        let result = match check.map(|span| self.site(span)) {
            Some(site) => arithmetic
                .checked(op, ty, &operands, &mut |fails, kind| self.leave_if(fails, || e.i32(site | kind as u32))),
            None => arithmetic.plain(op, ty, &operands),
        };
        self.assign(to, result);
    }

    fn compare(&mut self, comparison: Comparison, left: &Part, right: &Part) -> Val<'c> {
        let (e, (ty, a), (_, b)) = (self.unit, self.hold_part(left), self.hold_part(right));
        match (comparison, a, b) {
            (Comparison::Equal, ..) => e.equal(self.cx, &ty, a, b),
            (Comparison::NotEqual, ..) => e.not(e.equal(self.cx, &ty, a, b)),
            (_, Held::Elements(a), Held::Elements(b)) => {
                self.arithmetic().compare(comparison, Scalar::I32, e.order(self.cx, a, b), e.i32(0))
            }
            _ => unreachable!("only strings have an order"),
        }
    }

    /// Points a view at an integer's text, in the frame.
    fn digits(&mut self, view: LocalId, value: Operand) {
        let (e, ty) = (self.unit, self.function.scalar(value));
        let (room, size) = (self.shared_text(view).unwrap_or_else(|| e.text_slot()), e.size(INTEGER_TEXT as u64));
        let entry = if ty.is_signed() { "signed_text" } else { "unsigned_text" };
        let length =
            returned(e.runtime(self.cx, entry, &[room, e.resize(self.operand(value), ty, 64)], Some(e.usize())));
        let data = e.offset(e.integer(8), room, e.sub(size, length));
        e.store_buffer(self.address(&view.into()), Buffer { data, length, owner: e.transient() });
    }

    /// Adds a value to the context's text, as `show` writes it.
    fn put(&mut self, value: &Input) {
        let (e, (ty, value)) = (self.unit, self.hold(value));
        e.put(self.cx, &ty, value, e.int(e.integer(1), 0));
    }

    fn fail(&mut self, reason: &Reason, site: Span) {
        let failure = match reason {
            Reason::Plain(failure) => *failure,
            Reason::Message(text) => {
                self.put(&Input::Source(text.clone().into()));
                FailureKind::Failed
            }
            Reason::Unequal(left, right) => {
                self.put(left);
                self.unit.put_text(self.cx, " != ");
                self.put(right);
                FailureKind::AssertionFailed
            }
        };
        self.leave(self.unit.i32(self.site(site) | failure as u32));
    }
}
