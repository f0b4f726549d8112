//! Plans as text, for `--emit plan`.

use std::collections::HashMap;
use std::fmt::Write;

use super::Plans;
use super::kernel::Root;
use super::plan::*;
use super::remarks::describe;
use super::schedule::Tail;
use crate::ir::{self, Function, FunctionId, LocalId, Statement};
use crate::model::Type;
use crate::source::Sources;

impl Plans<'_> {
    /// The plan of each loop of the user's, in source order, for the processor of this name or for each.
    pub fn print(&self, sources: &Sources, only: Option<&str>) -> String {
        let mut texts = Vec::new();
        for (id, function) in self.user_functions() {
            let mut loops = Vec::new();
            ir::walk(function.body.as_deref().unwrap_or_default(), &mut |statement| {
                loops.extend(if let Statement::For(counted) = statement { Some(counted) } else { None });
            });
            for (counted, planned) in loops.into_iter().filter_map(|it| Some((it, self.of(id, it.label)?))) {
                let (line, column) = sources.line_column(counted.span.file, counted.span.start);
                let place = format!("loop at {}:{line}:{column} in {}", sources.path(counted.span.file), function.name);
                for (processor, plan) in
                    self.processors.iter().zip(&planned.plans).filter(|(it, _)| only.is_none_or(|name| name == it.name))
                {
                    let body = match plan {
                        Ok(plan) => {
                            let (records, counter, numbers) = (&self.program.records, counted.counter, HashMap::new());
                            Printer { plan, function, counter, records, sources, numbers, text: String::new() }.print()
                        }
                        Err(refusal) => format!("not vectorised: {}\n", refusal.explain(sources).0),
                    };
                    texts.push((counted.span, format!("{place}, for {}: {body}", processor.name)));
                }
            }
        }
        texts.sort_by_key(|(span, _)| *span);
        texts.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn user_functions(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        let all = (0..).map(FunctionId).zip(&self.program.functions);
        all.filter(|(_, function)| function.origin == crate::check::tree::Origin::User)
    }
}

struct Printer<'a> {
    plan: &'a Plan,
    function: &'a Function,
    counter: LocalId,
    records: &'a [crate::model::Record],
    sources: &'a Sources,
    /// Values are numbered as they appear.
    numbers: HashMap<ValueId, usize>,
    text: String,
}

impl Printer<'_> {
    fn print(mut self) -> String {
        let schedule = self.plan.schedule;
        let tail = match schedule.tail {
            Tail::Plain => "a plain tail",
            Tail::Masked => "a masked tail",
            Tail::Shifted => "a shifted tail",
            Tail::Repeated => "a tail that repeats iterations",
        };
        let lanes = format!("{} lane{}", schedule.lanes, if schedule.lanes == 1 { "" } else { "s" });
        let unrolled =
            if schedule.unroll > 1 { format!(", {} vectors at a time", schedule.unroll) } else { String::new() };
        let grouped =
            if schedule.group > 1 { format!(" of {} iterations each", schedule.group) } else { String::new() };
        let lanes = lanes + &grouped + &unrolled + if schedule.skips_to_flag { ", up to the first flag" } else { "" };
        self.line(
            0,
            &format!("{lanes}, blocks of {} to {} iterations, {tail}", schedule.min_block, schedule.max_block),
        );
        if let Some(Plan { schedule, .. }) = self.plan.narrow.as_deref() {
            self.line(
                1,
                &format!(
                    "(the same with {} lanes, for a loop of {} iterations or more)",
                    schedule.lanes, schedule.min_block
                ),
            );
        }
        for (name, block) in self.plan.parts().into_iter().filter(|(_, block)| !block.is_empty()) {
            self.line(1, &format!("{name}:"));
            self.block(block, 2);
        }
        self.text
    }

    fn line(&mut self, depth: usize, line: &str) {
        let _ = writeln!(self.text, "{:1$}{line}", "", 2 * depth);
    }

    fn block(&mut self, block: &Block, depth: usize) {
        for step in block {
            let line = match step {
                Step::Let(value, expr) => format!("{} = {}", self.declare(*value), self.expr(expr)),
                Step::Checked { to, op, operands, .. } => {
                    format!("guard {} = {}", self.declare(*to), ir::operation(*op, self.all(operands)))
                }
                Step::Guard(test, _) => format!("guard {}", self.test(test)),
                Step::Flag { lanes, bits: None, .. } => format!("flag {}", self.operand(*lanes)),
                Step::Flag { lanes, bits: Some(bits), .. } => {
                    let hexadecimal =
                        bits.number().map(|it| format!("{:#x}", it.bits() & u64::MAX >> (64 - it.ty().bits())));
                    format!("flag {} & {}", self.operand(*lanes), hexadecimal.unwrap_or_else(|| self.operand(*bits)))
                }
                Step::Set(variable, value) => format!("{} = {}", self.variable(*variable), self.operand(*value)),
                Step::Store(window, stored) => {
                    let stored =
                        stored.iter().map(|(place, value)| format!("{} = {}", self.place(place), self.operand(*value)));
                    format!("store {}{}", stored.collect::<Vec<_>>().join(", "), stride(window))
                }
                Step::Scatter(place, value) => format!("scatter {} = {}", self.place(place), self.operand(*value)),
                Step::Pack { buffer, at, mask, values } => {
                    let buffer = match buffer {
                        Buffer::Spare(array) => format!("spare {}", self.place(array)),
                        Buffer::Own(number) => format!("buffer{number}"),
                    };
                    format!(
                        "pack {buffer}[{}] = {} where {}",
                        self.operand(*at),
                        self.all(values).join(", "),
                        self.operand(*mask)
                    )
                }
                Step::Extend(array, count) => format!("extend {} by {}", self.place(array), self.operand(*count)),
                Step::Flush(buffer, to, count) => {
                    format!("copy {} of buffer{buffer} to {}", self.operand(*count), self.place(to))
                }
                Step::Write(place, value) => format!("write {} = {}", self.place(place), self.operand(*value)),
                Step::Assign(local, value) => format!("assign {} = {}", self.local(*local), self.operand(*value)),
                Step::Loop(Loop { offset, distance, step, ends_only, .. }) => {
                    let ends = if *ends_only { ", at its ends only" } else { "" };
                    format!("for {} over {} step {step}{ends}:", self.declare(*offset), self.operand(*distance))
                }
            };
            let purpose = step.subject().map(|subject| format!("  // {}", describe(&self.plan.kernel, subject)));
            self.line(depth, &(line + &purpose.unwrap_or_default()));
            if let Step::Loop(inner) = step {
                self.block(&inner.body, depth + 1);
                inner.goes_on.inspect(|&lanes| self.line(depth + 1, &format!("while any {}", self.operand(lanes))));
            }
        }
    }

    fn declare(&mut self, value: ValueId) -> String {
        self.numbers.insert(value, self.numbers.len());
        let ValueType { scalar, lanes } = self.plan.values[value.0];
        let lanes = lanes.map(|lanes| format!(" x {lanes}")).unwrap_or_default();
        format!("{}: {}{lanes}", self.operand(Operand::Value(value)), scalar.name())
    }

    fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Constant(number) => ir::number(number),
            Operand::Value(value) => {
                format!("{}{}", if self.plan.values[value.0].is_vector() { 'v' } else { 's' }, self.numbers[&value])
            }
        }
    }

    fn all(&self, operands: &[Operand]) -> Vec<String> {
        operands.iter().map(|&operand| self.operand(operand)).collect()
    }

    fn variable(&self, variable: VariableId) -> String {
        format!("{}{}", if self.plan.variables[variable.0].is_accumulator { "acc" } else { "var" }, variable.0)
    }

    /// A view of a whole variable goes by that variable's name, and a temporary by its expression.
    fn local(&self, local: LocalId) -> String {
        let (mut viewed, mut measured) = (None, None);
        ir::walk(self.function.body.as_deref().unwrap_or_default(), &mut |statement| {
            if let Statement::Borrow { to, from } = statement
                && *to == local
            {
                viewed = from.whole_local().filter(|&from| self.function.local(from).name.is_some());
            } else if let Statement::Length { to, of } = statement
                && *to == local
            {
                measured = Some(of.local).filter(|_| of.path.is_empty());
            }
        });
        let name =
            [Some(local), viewed].into_iter().flatten().find_map(|local| self.function.local(local).name.as_ref());
        if let Some(array) = measured.filter(|_| name.is_none()) {
            return format!("length {}", self.local(array));
        }
        let expression = self.function.span_of(local.into()).map(|span| self.sources.slice(span));
        match (name, expression.filter(|text| text.len() <= 40 && !text.contains(['\n', '\r']))) {
            (Some((name, _)), _) => name.clone(),
            _ if local == self.counter => "counter".into(),
            (None, Some(text)) => format!("_{} `{text}`", local.0),
            (None, None) => format!("_{}", local.0),
        }
    }

    fn place(&self, place: &Place) -> String {
        let mut text = if let Root::Local(local) = place.root { self.local(local) } else { "constant".to_owned() };
        let mut ty = place.root.ty(self.function);
        for step in &place.path {
            (text, ty) = match (*step, ty) {
                (Projection::Field(field), Type::Record(id)) => {
                    let field = &self.records[id.0 as usize].fields[field];
                    (format!("{text}.{}", field.name), &field.ty)
                }
                (Projection::Index(index, _) | Projection::Lanes(index), Type::Array(element, _)) => {
                    (format!("{text}[{}]", self.operand(index)), &**element)
                }
                _ => unreachable!("{ty:?} has no {step:?}"),
            };
        }
        text
    }

    fn test(&self, test: &Test) -> String {
        match test {
            Test::Compare(comparison, a, b) => {
                ir::operation(crate::model::Op::Compare(*comparison), self.all(&[*a, *b]))
            }
            Test::Index(index, length) => format!("0 <= {} < {}", self.operand(*index), self.operand(*length)),
            Test::Within(value, range) => format!("{} <= {} <= {}", range.least, self.operand(*value), range.greatest),
            Test::Reserve(array, count) => format!("reserve {} in {}", self.operand(*count), self.place(array)),
            Test::IsTrue(condition) => self.operand(*condition),
            Test::Unshared(array) => format!("unshared {}", self.place(array)),
        }
    }

    fn expr(&self, expr: &Expr) -> String {
        let operands = self.all(&expr.operands());
        match expr {
            Expr::Op(op, _) => ir::operation(*op, operands),
            Expr::Try(op, _) => format!("try {}", ir::operation(*op, operands)),
            Expr::Overflows(op, _) => format!("overflows {}", ir::operation(*op, operands)),
            Expr::Reduce(op, _) => format!("reduce {}", ir::operation(*op, operands)),
            Expr::Splat(_) => format!("splat {}", operands[0]),
            Expr::Scan(op, _) => format!("scan {}", ir::operation(*op, operands)),
            Expr::Best(op, _) => format!("best {}", ir::operation(*op, operands)),
            Expr::Bits { is_reversed, .. } => {
                format!("{}bits {}", if *is_reversed { "reversed " } else { "" }, operands[0])
            }
            Expr::Shuffle(.., picks) => format!("shuffle {} by {picks:?}", operands.join(", ")),
            Expr::AddInOrder(..) => format!("add_in_order {}", operands.join(", ")),
            Expr::Pairs(_) => format!("pairs {}", operands[0]),
            Expr::Distances(..) => format!("distances {}", operands.join(", ")),
            Expr::Dot(..) => format!("dot {}", operands.join(", ")),
            Expr::RoundedProduct(..) => format!("rounded_product {}", operands.join(", ")),
            Expr::Slide(..) => format!("slide {}", operands.join(", ")),
            Expr::Lane(..) => format!("lane {} of {}", operands[1], operands[0]),
            Expr::Ramp(stride) => format!("ramp by {}", ir::number(*stride)),
            Expr::Load(window, place, _) => format!("load {}{}", self.place(place), stride(window)),
            Expr::Gather(place) => format!("gather {}", self.place(place)),
            Expr::Table(array) => format!("table {}", self.place(array)),
            Expr::Constants(numbers) => {
                let first: Vec<_> = numbers.iter().take(4).map(|&number| ir::number(number)).collect();
                format!("[{}{}]", first.join(", "), if numbers.len() > 4 { ", ..." } else { "" })
            }
            Expr::Permute(..) => format!("permute {} by {}", operands[0], operands[1]),
            Expr::Read(place) => format!("read {}", self.place(place)),
            Expr::Length(place) => format!("length {}", self.place(place)),
            Expr::Address(place) => format!("address {}", self.place(place)),
            Expr::Local(local) => self.local(*local),
            Expr::Get(variable) => self.variable(*variable),
            Expr::Input(input) => format!("block.{input:?}").to_lowercase(),
        }
    }
}

fn stride(window: &Window) -> String {
    match (window.stride, window.offsets.len()) {
        (1, _) => String::new(),
        (stride, 1) => format!(", stride {stride}"),
        (stride, count) => format!(", stride {stride} in a group of {count}"),
    }
}
