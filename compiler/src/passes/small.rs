//! Keeps small arrays off the heap. A `T[]` local that always has one constant length becomes a `T[N]`.

use std::collections::{BTreeMap, HashMap};

use crate::ir::*;
use crate::model::{Comparison, Number, Op, Scalar, Type};

const MOST_BYTES: u64 = 512;

/// Says whether anything changed.
pub(super) fn run(function: &mut Function, body: &mut Block) -> bool {
    let mut survey = Survey { function, lengths: BTreeMap::new(), copies: Vec::new(), changed: false };
    survey.block(body);
    let (changed, fixed) = (survey.changed, survey.settle());
    walk_mut(body, &mut |statement| rewrite(function, &fixed, statement));
    for (local, &length) in &fixed {
        let Type::Array(_, fixed) = &mut function.locals[local.0 as usize].ty else { unreachable!("it is an array") };
        *fixed = Some(length);
    }
    changed || !fixed.is_empty()
}

/// `factor * base + offset`, where the base is a local as one of a block's statements left it.
#[derive(Clone, Copy, PartialEq)]
struct Linear {
    base: Option<(LocalId, usize)>,
    factor: i128,
    offset: i128,
}

/// The `int`s that a run of statements has computed.
#[derive(Default)]
struct Sums(HashMap<LocalId, Linear>);

impl Sums {
    fn get(&self, operand: Operand) -> Linear {
        match operand {
            Operand::Local(local) => {
                self.0.get(&local).copied().unwrap_or(Linear { base: Some((local, 0)), factor: 1, offset: 0 })
            }
            Operand::Constant(_) => Linear { base: None, factor: 0, offset: operand.integer().unwrap_or(0) },
        }
    }

    fn distance(&self, from: Operand, to: Operand) -> Option<i128> {
        let (from, to) = (self.get(from), self.get(to));
        ((from.base, from.factor) == (to.base, to.factor)).then_some(to.offset - from.offset)
    }

    fn apply(&self, op: Op, operands: &[Operand]) -> Option<Linear> {
        let &[a, b] = operands else { return None };
        let (sum, constant) = if op != Op::Subtract && a.integer().is_some() { (b, a) } else { (a, b) };
        let (sum, constant) = (self.get(sum), constant.integer()?);
        let result = if op == Op::Multiply {
            Linear { factor: sum.factor * constant, offset: sum.offset * constant, ..sum }
        } else {
            let (_, sign) = [(Op::Add, 1), (Op::Subtract, -1)].into_iter().find(|&(known, _)| known == op)?;
            Linear { offset: sum.offset + sign * constant, ..sum }
        };
        (result.factor.abs().max(result.offset.abs()) < 1 << 62).then_some(result)
    }
}

struct Survey<'a> {
    function: &'a Function,
    /// The length that each array has wherever it is given a value, or None if it must stay as it is.
    lengths: BTreeMap<LocalId, Option<u64>>,
    /// The pairs of whole locals of which one is copied to the other.
    copies: Vec<[LocalId; 2]>,
    changed: bool,
}

impl Survey<'_> {
    fn block(&mut self, block: &mut Block) {
        let mut sums = Sums::default();
        for (position, statement) in block.iter_mut().enumerate() {
            self.fold(statement, &sums);
            self.statement(statement, &sums);
            let is_int = |local: &LocalId| self.function.local(*local).ty == Type::INT;
            if !statement.blocks().is_empty() || matches!(statement, Statement::Call { .. }) {
                statement.blocks_mut().into_iter().for_each(|inner| self.block(inner));
                sums = Sums::default();
            } else if let Some(local) = statement.defined().filter(is_int) {
                let sum = if let Statement::Compute { op, operands, .. } = statement {
                    sums.apply(*op, operands)
                } else if let Statement::Set { value, .. } = statement {
                    Some(sums.get(*value))
                } else {
                    None
                };
                sums.0.insert(local, sum.unwrap_or(Linear { base: Some((local, position + 1)), factor: 1, offset: 0 }));
            }
        }
    }

    /// Finds that a slice such as `a[i..i + 4]` has a constant length.
    fn fold(&mut self, statement: &mut Statement, sums: &Sums) {
        if let Statement::Compute { to, op: Op::Subtract, operands, .. } = statement
            && self.function.scalar(*to) == Scalar::I64
            && let Some(length) =
                sums.distance(operands[1], operands[0]).and_then(|it| Number::integer(Scalar::I64, it))
        {
            (*statement, self.changed) = (Statement::Set { to: *to, value: length.into() }, true);
        } else if let Statement::Require { test: Test::Compare(Comparison::LessOrEqual, from, to), .. } = *statement
            && self.function.scalar(from) == Scalar::I64
            && sums.distance(from, to) >= Some(0)
        {
            (*statement, self.changed) = (Statement::Scope(Vec::new()), true);
        }
    }

    fn give(&mut self, array: LocalId, length: Option<i128>) {
        let length = length.and_then(|length| u64::try_from(length).ok());
        self.lengths.entry(array).and_modify(|known| *known = known.filter(|&it| Some(it) == length)).or_insert(length);
    }

    fn statement(&mut self, statement: &mut Statement, sums: &Sums) {
        if let Statement::Allocate { to, length, .. } = statement
            && to.path.is_empty()
        {
            self.give(to.local, length.integer());
        } else if let Statement::Copy { to, from: Source { part, .. }, .. } = statement {
            match (to.path.is_empty(), part.whole_local(), part.range) {
                (true, Some(from), _) => self.copies.push([to.local, from]),
                (true, None, range) => self.give(to.local, range.and_then(|range| sums.distance(range.from, range.to))),
                (false, from, _) => from.into_iter().for_each(|from| self.give(from, None)),
            }
        } else if let Statement::Call { to, .. } = statement {
            to.iter().for_each(|&to| self.give(to, None));
        } else if !matches!(
            statement,
            Statement::Load { .. }
                | Statement::Store { .. }
                | Statement::Length { .. }
                | Statement::Borrow { .. }
                | Statement::CopyElements { .. }
                | Statement::Unshare { .. }
                | Statement::Swap { .. }
                | Statement::Sort(_)
                | Statement::Own(_)
                | Statement::Detach { .. }
        ) {
            let is_list = |local: &LocalId| matches!(self.function.local(*local).ty, Type::Array(_, None));
            let lists: Vec<_> =
                statement.locals_read().into_iter().chain(statement.defined()).filter(is_list).collect();
            lists.into_iter().for_each(|list| self.give(list, None));
        }
    }

    /// Arrays that are copied to one another are fixed together, or not at all.
    fn settle(mut self) -> BTreeMap<LocalId, u64> {
        let function = self.function;
        let can_fix = |id: LocalId, length: u64| {
            let (local, bytes) = (function.local(id), |element: &Type| element.scalar().map(Scalar::bytes));
            let is_small = matches!(&local.ty, Type::Array(element, None) if bytes(element).is_some_and(|it| length <= MOST_BYTES / it));
            is_small && length > 0 && local.role == Role::Value && !function.is_parameter(id)
        };
        loop {
            self.lengths.iter_mut().for_each(|(&id, length)| *length = length.filter(|&length| can_fix(id, length)));
            let before = self.lengths.clone();
            for [a, b] in self.copies.clone().into_iter().flat_map(|[a, b]| [[a, b], [b, a]]) {
                self.lengths.get(&a).copied().inspect(|length| self.give(b, length.map(i128::from)));
            }
            if before == self.lengths {
                return self.lengths.into_iter().filter_map(|(local, length)| Some((local, length?))).collect();
            }
        }
    }
}

fn rewrite(function: &mut Function, fixed: &BTreeMap<LocalId, u64>, statement: &mut Statement) {
    let length =
        |place: &Place| fixed.get(&place.local).filter(|_| place.path.is_empty()).map(|&it| Operand::int(it as i64));
    if let Statement::Allocate { to, contents: Contents::Zeros, site, .. } = statement
        && let Some(length) = length(to)
    {
        let ty = function.local(to.local).ty.element().and_then(Type::scalar).expect("it holds numbers");
        let (label, counter, kind) = (function.add_label(), function.add_scalar(Scalar::I64), LoopKind::Plain);
        let body = vec![Statement::Store { to: to.at(counter), value: Number::from_bits(ty, 0).into() }];
        let (from, step) = (Operand::int(0), Operand::int(1));
        *statement =
            Statement::For(For { label, counter, from, to: length, step, body, kind, span: *site, longest: u64::MAX });
    } else if matches!(statement, Statement::Allocate { to: array, .. } | Statement::Unshare { array, .. } if length(array).is_some())
    {
        *statement = Statement::Scope(Vec::new());
    } else if let Statement::Copy { to, from, .. } = statement
        && length(to).is_some()
    {
        *statement = Statement::CopyElements { to: to.clone().into(), from: from.part.clone() };
    } else if let Statement::Call { arguments, .. } = statement {
        for argument in arguments {
            if let Argument::Value(Input::Source(Source { part, .. })) = argument
                && let Some(to) = length(&part.place)
            {
                part.range.get_or_insert(Range { from: Operand::int(0), to });
            }
        }
    }
}
