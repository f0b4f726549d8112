//! The steps and expressions of a plan.

use super::super::operation::{Operation, symbol};
use super::super::place::address_of;
use super::super::support::Support;
use super::super::types::{number, scalar};
use super::access::Access;
use super::passes::Translator;
use crate::model::{Number, Op, Scalar};
use crate::vector::kernel::identity;
use crate::vector::plan::*;

impl<'a> Translator<'a, '_, '_> {
    pub(super) fn steps(&mut self, steps: &'a [Step]) {
        steps.iter().for_each(|step| self.step(step));
    }

    fn step(&mut self, step: &'a Step) {
        let (plan, unit) = (self.plan, self.frame.unit);
        match step {
            Step::Let(value, expr) => self.expression(*value, expr),
            Step::Checked { to, op, operands, .. } => {
                let names: Vec<_> = operands.iter().map(|&operand| self.scalar(operand)).collect();
                let operation = Operation { op: *op, ty: plan.type_of(operands[0]).scalar, operands: &names };
                self.close();
                unit.failures(operation)
                    .into_iter()
                    .for_each(|(fails, _)| self.out.push(format!("if {fails} {{ {} }}", self.escape)));
                self.out.push(format!("let s{} = {};", to.0, unit.operation(operation, "variant")));
            }
            Step::Guard(test, _) => self.guard(test),
            Step::Flag { lanes, bits, .. } => self.flag(*lanes, *bits),
            Step::Set(variable, _)
                if !plan.variables[variable.0].is_accumulator && !self.declared.contains(variable) =>
            {
                self.declare_variable(variable.0, plan.variables[variable.0].ty);
                self.declared.push(*variable);
                self.step(step);
            }
            Step::Set(variable, value) if plan.variables[variable.0].ty.is_vector() => {
                self.wait_for(&[*value]);
                let (held, mut lane) = (self.held_as(*variable), self.lane(*value));
                if held != plan.variables[variable.0].ty.scalar {
                    lane = format!("-({lane} as {})", scalar(held));
                }
                let line = format!("var{}.set(lane, {lane});", variable.0);
                self.pass.effects.push(line);
                self.pass.assigned.push(*variable);
            }
            Step::Set(variable, value) => {
                self.in_order(format!("var{} = {};", variable.0, self.scalar(*value)));
                self.pass.assigned.push(*variable);
            }
            Step::Store(window, stored) => self.store_window(window, stored),
            Step::Scatter(place, value) => self.store(place, *value),
            Step::Pack { buffer, at, mask, values } => self.pack(buffer, *at, *mask, values),
            Step::Extend(array, count) => {
                self.in_order(format!("{}.length += {} as usize;", self.place(array).0, self.scalar(*count)))
            }
            Step::Flush(buffer, to, count) => {
                let (to, count) = (address_of(&self.place(to).0), self.scalar(*count));
                self.in_order(format!(
                    "if {count} > 0 {{ ptr::copy_nonoverlapping(buffer{buffer}.start(), {to}, {count} as usize) }}"
                ));
            }
            Step::Write(place, value) => self.in_order(format!("{} = {};", self.place(place).0, self.scalar(*value))),
            Step::Assign(local, value) => {
                self.in_order(format!("{} = {};", self.frame.name(*local), self.scalar(*value)))
            }
            Step::Loop(inner) => self.inner_loop(inner),
        }
    }

    fn guard(&mut self, test: &'a Test) {
        self.close();
        let holds = match *test {
            Test::Compare(comparison, a, b) => format!("{} {} {}", self.scalar(a), symbol(comparison), self.scalar(b)),
            Test::Index(index, length) => format!("({} as u64) < {} as u64", self.scalar(index), self.scalar(length)),
            Test::Within(value, range) => {
                format!("({}..={}).contains(&({} as i128))", range.least, range.greatest, self.scalar(value))
            }
            Test::IsTrue(condition) => self.scalar(condition),
            Test::Unshared(ref array) => {
                self.frame.unit.uses(Support::Heap);
                format!("{}.is_unshared()", self.place(array).0)
            }
            Test::Reserve(ref array, extra) => {
                self.frame.unit.uses(Support::Heap);
                format!(
                    "{0}.with_room(cx, {1}).map(|new| {0} = new).is_some()",
                    self.place(array).0,
                    self.scalar(extra)
                )
            }
        };
        self.out.push(format!("if !({holds}) {{ {} }}", self.escape));
    }

    /// Flags of one type and the same bits share a variable.
    fn flag(&mut self, lanes: Operand, bits: Option<Operand>) {
        self.wait_for(&Vec::from_iter(bits.into_iter().chain([lanes])));
        if let (Some(&Expr::Splat(condition)), None) = (self.source(lanes), bits) {
            self.has_flags = true;
            return self.out.push(format!("raised |= {};", self.scalar(condition)));
        }
        let (ty, value) = (self.plan.type_of(lanes).scalar, self.lane(lanes));
        let known = self.pass.flags.iter().find(|(kind, _)| *kind == (ty, bits)).map(|(_, name)| name.clone());
        let name = known.unwrap_or_else(|| {
            let name = self.fresh("flag");
            self.out.push(format!("let mut {name} = {};", number(Number::from_bits(ty, 0))));
            self.pass.after.push(format!(
                "raised |= {name}{};",
                bits.map_or(String::new(), |bits| format!(" & {} != 0", self.scalar(bits)))
            ));
            self.pass.flags.push(((ty, bits), name.clone()));
            name
        });
        self.pass.lines.push(format!("{name} |= {value};"));
        self.has_flags = true;
    }

    fn pack(&mut self, buffer: &'a Buffer, at: Operand, mask: Operand, values: &[Operand]) {
        self.frame.unit.uses(Support::Filters);
        let (names, at) = (self.in_buffers(&[&[mask], values].concat()), self.scalar(at));
        let start = match buffer {
            Buffer::Spare(array) => format!("{0}.data.add({0}.length)", self.place(array).0),
            Buffer::Own(number) => format!("buffer{number}.start()"),
        };
        if let [mask, only] = &names[..] {
            return self.out.push(format!(
                "pack(variant, {start}.add({at} as usize), bits(variant, {mask}.start(), n), {only}.start(), n);"
            ));
        }
        self.out.push(format!("let mut to = {start}.add({at} as usize);"));
        self.out.push("for lane in 0..n {");
        names[1..]
            .iter()
            .enumerate()
            .for_each(|(place, name)| self.out.push(format!("*to.add({place}) = {name}.get(lane);")));
        self.out.push(format!("to = to.add({} * {}.get(lane) as usize);", values.len(), names[0]));
        self.out.push("}");
    }

    fn inner_loop(&mut self, inner: &'a Loop) {
        self.close();
        let (distance, step) = (self.scalar(inner.distance), inner.step);
        let steps = format!("Steps::new(0, {distance} as i128 * {}, {step})", step.signum());
        self.out.push(format!("for offset in {steps}{} {{", if inner.ends_only { ".ends()" } else { "" }));
        self.out.push(format!("let s{} = offset as i64;", inner.offset.0));
        self.steps(&inner.body);
        if let Some(lanes) = inner.goes_on {
            let any = self.reduce(Op::Or, lanes);
            self.test_flags();
            self.in_order(format!("if !{any} {{ break }}"));
        }
        self.close();
        self.out.push("}");
    }

    /// Gives the name of a variable that holds the result once the pass has ended.
    fn reduce(&mut self, op: Op, lanes: Operand) -> String {
        self.wait_for(&[lanes]);
        let (name, ty, value) = (self.fresh("total"), self.plan.type_of(lanes).scalar, self.lane(lanes));
        self.out.push(format!("let mut {name} = {};", number(identity(op, ty))));
        let combined = self.frame.unit.operation(Operation { op, ty, operands: &[name.clone(), value] }, "variant");
        self.pass.lines.push(format!("{name} = {combined};"));
        name
    }

    fn operation(&self, op: Op, operands: &[Operand], names: &[String]) -> String {
        let ty = self.plan.type_of(operands[op.typed_operand()]).scalar;
        self.frame.unit.operation(Operation { op, ty, operands: names }, "variant")
    }

    /// The current lane of an expression that works lane by lane.
    pub(super) fn lanewise(&mut self, expr: &'a Expr, ty: Scalar) -> String {
        if let Expr::Op(op, operands) | Expr::Try(op, operands) = expr {
            let names: Vec<_> = operands.iter().map(|&operand| self.lane(operand)).collect();
            if *op == Op::Select {
                format!("Pick::pick({})", names.join(", "))
            } else {
                self.operation(*op, operands, &names)
            }
        } else if let Expr::Load(window, place, offset) = expr {
            self.load(window, place, *offset)
        } else if let Expr::Gather(place) = expr {
            self.lane_place(place, Access::Read)
        } else if let Expr::Splat(value) = expr {
            self.scalar(*value)
        } else if let Expr::Ramp(stride) = expr {
            format!("(lane as {}).wrapping_mul({})", scalar(ty), number(*stride))
        } else if let Expr::Get(variable) = expr {
            format!("var{}.get(lane){}", variable.0, if ty == self.held_as(*variable) { "" } else { " < 0" })
        } else {
            assert_eq!(*expr, Expr::Input(Input::Active));
            "true".to_owned()
        }
    }

    /// The vector that an operation gives, if it only masks the inactive lanes of that one.
    fn without_active(&self, expr: &Expr) -> Option<Operand> {
        let is_active = |operand| self.source(operand) == Some(&Expr::Input(Input::Active));
        let Expr::Op(op, operands) = expr else { return None };
        let other = match (op, &operands[..]) {
            (Op::Select | Op::And, &[mask, other, ..]) if is_active(mask) => other,
            (Op::And, &[other, mask]) if is_active(mask) => other,
            _ => return None,
        };
        self.plan.type_of(other).is_vector().then_some(other)
    }

    fn expression(&mut self, value: ValueId, expr: &'a Expr) {
        let (ty, unit, operands) = (self.plan.values[value.0], self.frame.unit, expr.operands());
        let mut waits = self.is_awaited(&operands);
        if let Expr::Get(variable) = *expr {
            self.variables_read.insert(Operand::Value(value), variable);
        }
        if let Some(other) = self.without_active(expr).filter(|_| !waits) {
            self.same.insert(value, self.simplest(other));
            return;
        }
        let text = match *expr {
            Expr::Load(..) | Expr::Splat(_) | Expr::Ramp(_) | Expr::Input(Input::Active)
                if !self.kept.contains(&value) && !waits =>
            {
                self.cheap.insert(value, expr);
                return;
            }
            Expr::Op(..)
            | Expr::Try(..)
            | Expr::Get(_)
            | Expr::Load(..)
            | Expr::Gather(_)
            | Expr::Splat(_)
            | Expr::Ramp(_)
            | Expr::Input(Input::Active)
                if ty.is_vector() =>
            {
                if waits || matches!(expr, Expr::Get(variable) if self.pass.assigned.contains(variable)) {
                    self.close();
                }
                let text = self.load_word(value).unwrap_or_else(|| self.lanewise(expr, ty.scalar));
                return self.define(value, &text);
            }
            Expr::Slide(before, now) => {
                self.wait_for(&[before]);
                let first = if self.plan.type_of(before).is_vector() {
                    // The vector before this one was whole, even if this one is not. So only its variable has the last lane.
                    format!("var{}.get({})", self.variables_read[&before].0, self.plan.schedule.lanes - 1)
                } else {
                    self.scalar(before)
                };
                let (now, to) = (self.in_buffers(&[now]).concat(), self.declare_result(value));
                self.out.push(format!("{to}.set(0, {first});"));
                return self.out.push(format!("ptr::copy_nonoverlapping({now}.start(), {to}.start().add(1), n - 1);"));
            }
            Expr::Permute(table, index) => {
                let (entries, table) = (self.plan.type_of(table).lanes.unwrap_or(1), self.scalar(table));
                let (index, to) = (self.in_buffers(&[index]).concat(), self.declare_result(value));
                return self
                    .out
                    .push(format!("look_up(variant, &{table}, {entries}, {index}.start(), {to}.start().cast(), n);"));
            }
            Expr::Table(ref array) => {
                unit.uses(Support::Tables);
                format!("table({})", self.place(array).elements())
            }
            Expr::Constants(ref numbers) => {
                unit.uses(Support::Tables);
                format!(
                    "table(text(b\"{}\"))",
                    Vec::from_iter(numbers.iter().map(|number| number.bits() as u8)).escape_ascii()
                )
            }
            Expr::Reduce(op, lanes) => {
                waits = true;
                self.reduce(op, lanes)
            }
            Expr::Best(op, lanes) => {
                unit.uses(Support::Floats);
                let (lanes, float, bits) = (self.in_buffers(&[lanes]).concat(), scalar(ty.scalar), ty.scalar.bits());
                let (start, method) = if op == Op::Min { ("MAX", "min") } else { ("MIN", "max") };
                let key = format!("{lanes}.get(lane).key().to_bits() as i{bits}");
                format!(
                    "{float}::from_bits((0..n).fold(i{bits}::{start}, |best, lane| best.{method}({key})) as u{bits}).key()"
                )
            }
            Expr::Scan(op, steps) => {
                unit.uses(Support::Scans);
                let (steps, to) = (self.in_buffers(&[steps]).concat(), self.declare_result(value));
                let operands = ["a".to_owned(), "b".to_owned()];
                let combined = unit.operation(Operation { op, ty: ty.scalar, operands: &operands }, "variant");
                let (none, op) = (number(identity(op, ty.scalar)), format!("#[inline(always)] |a, b| {combined}"));
                return self.out.push(format!("scan(variant, {none}, {steps}.start(), {to}.start(), n, {op});"));
            }
            Expr::Distances(bytes, b) if matches!(self.source(b), Some(Expr::Splat(Operand::Constant(it))) if it.bits() == 0) =>
            {
                unit.uses(Support::Sums);
                waits = false;
                format!("distances_u8(variant, {}.start(), [0; 1024].as_ptr(), n)", self.in_buffers(&[bytes]).concat())
            }
            Expr::Distances(a, _) | Expr::Dot(a, _) => {
                unit.uses(Support::Sums);
                let (sides, first) = (self.in_buffers(&operands), scalar(self.plan.type_of(a).scalar));
                let name = if let Expr::Dot(..) = expr {
                    format!("dot_{first}_{}", scalar(ty.scalar))
                } else {
                    format!("distances_{first}")
                };
                waits = false;
                format!("{name}(variant, {}.start(), {}.start(), n)", sides[0], sides[1])
            }
            Expr::AddInOrder(start, terms) => {
                let terms = self.in_buffers(&[terms]).concat();
                format!("(0..n).fold({}, |sum, lane| sum + {terms}.get(lane))", self.scalar(start))
            }
            Expr::Bits { mask, is_reversed } => {
                unit.uses(Support::Filters);
                let bits = format!("bits(variant, {}.start(), n)", self.in_buffers(&[mask]).concat());
                if is_reversed { format!("{bits}.reverse_bits() >> {}", 64 - self.plan.schedule.lanes) } else { bits }
            }
            Expr::Lane(lanes, lane) => {
                format!("{}.get(({} as usize).min(n - 1))", self.in_buffers(&[lanes]).concat(), self.scalar(lane))
            }
            Expr::Op(op, _) | Expr::Try(op, _) => {
                self.operation(op, &operands, &operands.iter().map(|&operand| self.scalar(operand)).collect::<Vec<_>>())
            }
            Expr::Get(variable) => {
                waits |= self.pass.assigned.contains(&variable);
                format!("var{}", variable.0)
            }
            Expr::Read(ref place) => {
                waits |= self.pass.stores;
                self.place(place).0
            }
            Expr::Length(ref array) => format!("{}.length as i64", self.place(array).elements()),
            Expr::Address(ref place) => format!("{}.addr() as u64", address_of(&self.place(place).0)),
            Expr::Local(local) => self.frame.name(local),
            Expr::Input(Input::Count) => "count".to_owned(),
            Expr::Input(Input::Position | Input::Done) => "position".to_owned(),
            Expr::Load(..) | Expr::Gather(_) | Expr::Splat(_) | Expr::Ramp(_) | Expr::Input(Input::Active) => {
                unreachable!("{expr:?} is a vector")
            }
            Expr::Overflows(..) | Expr::Shuffle(..) | Expr::Pairs(_) | Expr::RoundedProduct(..) => {
                unreachable!("no plan for loops has {expr:?}")
            }
        };
        let line = format!("let s{} = {text};", value.0);
        if waits && self.pass.is_open() {
            self.pass.after.push(line);
            self.pass.awaited.insert(value);
        } else {
            self.out.push(line);
        }
    }
}
