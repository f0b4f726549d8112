//! Statements.

use chuchu_runtime::abi::{FailureKind, INTEGER_TEXT};

use super::Unit;
use super::frame::{Catch, Frame};
use super::operation::{Operation, symbol};
use super::support::Support;
use super::types::scalar;
use crate::ir::*;
use crate::model::{Comparison, Op, Type};
use crate::source::Span;

impl Frame<'_, '_> {
    /// The statements of a block, without its braces.
    pub(super) fn block(&mut self, block: &[Statement]) {
        block.iter().for_each(|statement| self.statement(statement));
    }

    /// `head` opens the block.
    pub(super) fn braced(&mut self, head: impl Into<String>, block: &[Statement]) {
        self.out.push(head);
        self.block(block);
        self.out.push("}");
    }

    fn statement(&mut self, statement: &Statement) {
        let unit = self.unit;
        match statement {
            Statement::Line(span) => {
                self.line = *span;
                self.mark(*span);
            }
            Statement::Set { to, value } => self.assign(*to, &self.operand(*value)),
            Statement::Compute { to, op, operands, check } => self.compute(*to, *op, operands, *check),
            Statement::Require { test, failure, site } => {
                let fails = match *test {
                    Test::Compare(comparison, a, b) => {
                        format!("!({} {} {})", self.operand(a), symbol(comparison), self.operand(b))
                    }
                    Test::Index { index, length, .. } => {
                        format!("{} as u64 >= {} as u64", self.operand(index), self.operand(length))
                    }
                };
                self.fail_if(&fails, *failure, self.site(*site));
            }
            Statement::Load { to, from } => self.assign(*to, &self.place(from).0),
            Statement::Store { to, value } => {
                self.out.push(format!("{} = {};", self.place(to).0, self.operand(*value)))
            }
            Statement::Length { to, of } => self.assign(*to, &format!("{}.length as i64", self.place(of).elements())),
            Statement::Own(local) => self.own(*local),
            Statement::Release(local) if unit.owns_memory(&self.function.local(*local).ty) => {
                self.out.push(format!("Counted::release({}, cx);", self.name(*local)));
                self.forget(&(*local).into());
            }
            Statement::Release(_) => {}
            Statement::Borrow { to, from } => self.borrow(*to, from),
            Statement::Constant { to, value } => {
                let ty = &self.function.local(*to).ty;
                self.assign(*to, &if ty.is_buffer() { unit.literal(ty, value) } else { unit.constant(ty, value) });
            }
            Statement::Copy { to, from, site } => self.copy(&self.address(to), true, from, *site),
            Statement::CopyElements { to, from } => self.copy_elements(to, from),
            Statement::Unshare { array, site } => self.reallocate(array, "unshared(cx)", *site),
            Statement::Allocate { to, length, contents, site } => self.reallocate(
                to,
                &format!("replaced(cx, {}, {})", self.operand(*length), *contents == Contents::Zeros),
                *site,
            ),
            Statement::Grow { array, extra, site } => {
                self.reallocate(array, &format!("grown(cx, {})", self.operand(*extra)), *site)
            }
            Statement::Trim { array, range, site } => self.reallocate(
                array,
                &format!("trimmed(cx, {}, {})", self.operand(range.from), self.operand(range.to)),
                *site,
            ),
            Statement::Swap { array, first, second } => {
                let [a, b] =
                    [first, second].map(|index| format!("{}.at({})", self.buffer(array), self.operand(*index)));
                let [first, second] = [first, second].map(|index| self.operand(*index));
                self.out.push(format!("if {first} != {second} {{ ptr::swap_nonoverlapping({a}, {b}, 1) }}"));
            }
            Statement::Detach { spare: None, .. } => {}
            Statement::Detach { view, target, spare: Some(spare), site } => {
                let (view, spare) = (self.name(*view), self.name(*spare));
                self.out.push(format!("if {view}.trails({}) {{", self.buffer(target)));
                self.out.push(format!(
                    "*{spare} = {};",
                    self.allocated(&format!("Array::lent({view}.elements()).kept(cx)"), *site)
                ));
                self.out.push(format!("{view} = *{spare};"));
                self.out.push("}");
            }
            Statement::Sort(array) => {
                let element = self.place(&array.place).1.element().and_then(Type::scalar);
                let name = format!("sort_{}", element.map_or("string".to_owned(), scalar));
                self.out.push(unit.runtime(&name, &self.words(array), "()") + ";");
            }
            Statement::Compare { to, comparison, left, right } => {
                self.assign(*to, &self.compare(*comparison, left, right))
            }
            Statement::CodePoints { to, of } => {
                unit.uses(Support::Equality);
                self.assign(
                    *to,
                    &format!("bytes({}).iter().filter(|&&byte| byte as i8 >= -64).count() as i64", self.buffer(of)),
                );
            }
            Statement::Show { value, site } => {
                self.show(value, false);
                self.pass_on(&unit.runtime("show_text", &["cx".into()], "u32"), *site);
            }
            Statement::ToString { to, value: Input::Scalar(value), .. }
                if self.function.local(*to).role == Role::View =>
            {
                let (entry, wide) = if self.function.scalar(*value).is_signed() {
                    ("signed_text", "i64")
                } else {
                    ("unsigned_text", "u64")
                };
                let room = format!("{}_digits", self.name(*to));
                let length = unit.runtime(
                    entry,
                    &[format!("{room}.data"), format!("{} as {wide}", self.operand(*value))],
                    "usize",
                );
                self.assign(*to, &format!("{room}.slice({INTEGER_TEXT} - {length} as i64, {INTEGER_TEXT})"));
            }
            Statement::ToString { to, value, site } => {
                self.show(value, true);
                self.pass_on(&unit.runtime("take_text", &["cx".into(), self.name(*to)], "u32"), *site);
            }
            Statement::Ok { to, payload, site } => {
                self.give(&self.address(&Place::from(*to).join(Projection::Payload)), payload, *site);
                self.out.push(format!("{}.code = 0;", self.whole(*to).0));
            }
            Statement::Err { to, code } => {
                self.out.push(format!("ptr::write_bytes({}, 0, 1);", self.name(*to)));
                self.out.push(format!("{}.code = {} as u32;", self.whole(*to).0, self.operand(*code)));
            }
            Statement::ErrorCode { to, of } => self.assign(*to, &format!("{}.code as i64", self.place(of).0)),
            Statement::Call { to, function, arguments, site } => self.call(*to, *function, arguments, *site),
            Statement::Return { value: Some(Input::Scalar(value)), .. } => {
                self.out.push(format!("return Ok({});", self.operand(*value)))
            }
            Statement::Return { value, site } => {
                value.iter().for_each(|value| self.give("out", value, *site));
                self.out.push("return Ok(());");
            }
            Statement::Fail { reason, site } => self.failure(reason, *site),
            Statement::Scope(block) => self.braced("{", block),
            Statement::If { condition, then, otherwise } if then.is_empty() => {
                self.braced(format!("if !{} {{", self.operand(*condition)), otherwise)
            }
            Statement::If { condition, then, otherwise } => {
                self.out.push(format!("if {} {{", self.operand(*condition)));
                self.block(then);
                if otherwise.is_empty() { self.out.push("}") } else { self.braced("} else {", otherwise) }
            }
            Statement::Attempt { body, replay } => self.attempt(body, replay),
            Statement::Loop { label, body } => self.braced(format!("'next{}: loop {{", label.0), body),
            Statement::For(counted) => self.counted_loop(counted),
            Statement::Break(label) => self.out.push(format!("break {};", self.exit_of(*label))),
            Statement::Continue(label) => self.out.push(format!("continue 'next{};", label.0)),
            Statement::Elementwise(_) | Statement::TailCall { .. } => unreachable!("the passes have made it a loop"),
        }
    }

    fn compute(&mut self, to: LocalId, op: Op, operands: &[Operand], check: Option<Span>) {
        let (ty, names): (_, Vec<_>) =
            (self.function.scalar(operands[op.typed_operand()]), operands.iter().map(|&it| self.operand(it)).collect());
        let (operation, site) = (Operation { op, ty, operands: &names }, check.map(|span| self.site(span)));
        if let Some((site, (option, kind))) = site.zip(Unit::checked(operation)) {
            let (name, fail) = (self.name(to), self.fail(kind, site));
            return self.out.push(match self.immutable.contains(&to) {
                true => format!("let Some({name}) = {option} else {{ {fail} }};"),
                false => format!("{name} = match {option} {{ Some(new) => new, None => {{ {fail} }} }};"),
            });
        }
        if let Some(site) = site {
            self.unit
                .failures(operation)
                .into_iter()
                .for_each(|(condition, kind)| self.fail_if(&condition, kind, site));
        }
        self.assign(to, &self.unit.operation(operation, self.copies.variant()));
    }

    /// Replaces a `T[]` by what a method makes of it.
    fn reallocate(&mut self, array: &Place, method: &str, site: Span) {
        let place = self.place(array).0;
        self.out.push(format!("{place} = {};", self.allocated(&format!("{place}.{method}"), site)));
    }

    fn copy_elements(&mut self, to: &Part, from: &Part) {
        let (target, source) = (self.buffer(to), self.buffer(from));
        if self.place(&to.place).1.element().is_some_and(|element| self.unit.owns_memory(element)) {
            let pair = self.fresh("pair");
            self.out.push(format!("let {pair} = ({target}, {source});"));
            return self.out.push(format!(
                "{pair}.1.retain_elements(); {pair}.0.release_elements(cx); {pair}.0.fill_from({pair}.1);"
            ));
        }
        self.out.push(format!("{target}.fill_from({source});"));
    }

    fn compare(&self, comparison: Comparison, left: &Part, right: &Part) -> String {
        self.unit.uses(Support::Equality);
        let (ty, not) = (self.place(&left.place), if comparison == Comparison::NotEqual { "!" } else { "" });
        if *ty.1 == Type::String {
            format!("bytes({}) {} bytes({})", self.buffer(left), symbol(comparison), self.buffer(right))
        } else if ty.has_elements() {
            format!("{not}Same::same_elements({}, {})", self.buffer(left), self.buffer(right))
        } else {
            format!("{not}Same::same({}, {})", self.address(&left.place), self.address(&right.place))
        }
    }

    fn failure(&mut self, reason: &Reason, site: Span) {
        let kind = match reason {
            Reason::Plain(kind) => *kind,
            Reason::Message(text) => {
                self.out.push(
                    self.unit.runtime("put_text", &[vec!["cx".into()], self.words(text).into()].concat(), "()") + ";",
                );
                FailureKind::Failed
            }
            Reason::Unequal(left, right) => {
                self.show(left, false);
                self.out.push("put(cx, \" != \");");
                self.show(right, false);
                FailureKind::AssertionFailed
            }
        };
        self.out.push(self.fail(kind, self.site(site)) + ";");
    }

    fn attempt(&mut self, body: &[Statement], replay: &[Statement]) {
        let name = self.fresh("attempt");
        self.out.push(format!("let {name}: Fallible = '{name}: {{"));
        self.catches.push(Catch::Block(format!("'{name}")));
        self.block(body);
        self.catches.pop();
        self.out.push("Ok(())");
        self.out.push("};");
        self.out.push(format!("if let Err({name}) = {name} {{"));
        self.block(replay);
        self.out.push(self.leave(&name) + ";");
        self.out.push("}");
    }
}
