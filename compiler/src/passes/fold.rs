//! Constant folding, and propagation through the locals that are assigned only once.
//!
//! Such a local's one assignment comes before every read, so a read can be replaced by what was assigned.

use std::collections::HashMap;

use crate::ir::*;
use crate::model::{Op, Scalar, Type, Value};

/// Says whether anything changed.
pub(super) fn run(function: &mut Function, body: &mut Block) -> bool {
    let mut writes = vec![0u32; function.locals.len()];
    function.parameters().for_each(|parameter| writes[parameter.0 as usize] = 1);
    walk(body, &mut |statement| {
        let resized = match statement {
            Statement::Own(_) => return,
            Statement::Detach { view, .. } => vec![*view],
            Statement::Grow { array, .. } | Statement::Trim { array, .. } => vec![array.local],
            // An `inout` array keeps its length, and only its length is propagated.
            Statement::Store { .. }
            | Statement::Copy { .. }
            | Statement::CopyElements { .. }
            | Statement::Allocate { .. }
            | Statement::Swap { .. }
            | Statement::Sort(_)
            | Statement::Call { .. } => statement
                .changed()
                .iter()
                .map(|place| place.local)
                .filter(|&local| function.local(local).ty.element().is_none())
                .collect(),
            scalar_statement!() | nesting_statement!() | jump_statement!() | Statement::Line(_) => Vec::new(),
            Statement::Require { .. } | Statement::Release(_) | Statement::Borrow { .. } => Vec::new(),
            Statement::Constant { .. } | Statement::Unshare { .. } | Statement::Show { .. } => Vec::new(),
            Statement::ToString { .. } | Statement::Ok { .. } | Statement::Err { .. } => Vec::new(),
        };
        resized.into_iter().chain(statement.defined()).for_each(|local| writes[local.0 as usize] += 1);
    });
    let mut folding = Folding {
        function,
        writes,
        values: HashMap::new(),
        lengths: HashMap::new(),
        constants: HashMap::new(),
        changed: false,
    };
    folding.measure_parameters(body);
    walk_mut(body, &mut |statement| folding.statement(statement));
    folding.changed
}

struct Folding<'a> {
    function: &'a mut Function,
    /// How often a scalar is assigned, or an array's length is.
    writes: Vec<u32>,
    values: HashMap<LocalId, Operand>,
    lengths: HashMap<LocalId, Operand>,
    constants: HashMap<LocalId, Value>,
    changed: bool,
}

impl Folding<'_> {
    fn is_settled(&self, operand: impl Into<Operand>) -> bool {
        match operand.into() {
            Operand::Constant(_) => true,
            Operand::Local(local) => self.writes.get(local.0 as usize).is_none_or(|&writes| writes == 1),
        }
    }

    /// Takes the length of each array parameter once, at the start, so that all its uses are known to be equal.
    fn measure_parameters(&mut self, body: &mut Block) {
        let measured = body.iter().map_while(|statement| {
            if let Statement::Length { to, of } = statement
                && of.path.is_empty()
                && self.is_settled(of.local)
            {
                Some((of.local, (*to).into()))
            } else {
                None
            }
        });
        self.lengths = measured.collect();
        for parameter in self.function.parameters() {
            let is_array = matches!(self.function.local(parameter).ty, Type::Array(_, None));
            if is_array && self.is_settled(parameter) && !self.lengths.contains_key(&parameter) {
                let to = self.function.add_scalar(Scalar::I64);
                body.insert(0, Statement::Length { to, of: parameter.into() });
                self.lengths.insert(parameter, to.into());
            }
        }
    }

    fn statement(&mut self, statement: &mut Statement) {
        statement.visit_reads(&mut |read| {
            if let Read::Operand(operand) = read
                && let Operand::Local(local) = *operand
                && let Some(&value) = self.values.get(&local)
            {
                *operand = value;
                self.changed = true;
            }
        });
        if let Some(simpler) = self.simplify(statement) {
            *statement = simpler;
            self.changed = true;
        }
        let Some(local) = statement.defined().filter(|&local| self.is_settled(local)) else { return };
        let length = match statement {
            Statement::Set { value, .. } if self.is_settled(*value) => return self.values.extend([(local, *value)]),
            Statement::Allocate { length, .. } => Some(*length),
            Statement::Borrow { from: Part { range: Some(range), .. }, .. } => {
                (range.from == Operand::int(0)).then_some(range.to)
            }
            Statement::Borrow { from, .. } | Statement::Copy { from: Source { part: from, .. }, .. } => {
                from.whole_local().and_then(|from| self.length(from))
            }
            Statement::Constant { value, .. } => {
                self.constants.insert(local, value.clone());
                if let Value::Array(elements) = value { Some(Operand::int(elements.len() as i64)) } else { None }
            }
            scalar_statement!() | editing_statement!() | nesting_statement!() | jump_statement!() => None,
            Statement::Line(_) | Statement::Require { .. } | Statement::Own(_) | Statement::Release(_) => None,
            Statement::Unshare { .. } | Statement::Show { .. } | Statement::ToString { .. } => None,
            Statement::Ok { .. } | Statement::Err { .. } | Statement::Call { .. } | Statement::Detach { .. } => None,
        };
        let length = length.filter(|&length| self.is_settled(length));
        self.lengths.extend(length.map(|length| (local, length)));
    }

    fn length(&self, array: LocalId) -> Option<Operand> {
        if let Type::Array(_, Some(length)) = self.function.local(array).ty {
            Some(Operand::int(length as i64))
        } else {
            self.lengths.get(&array).copied()
        }
    }

    fn simplify(&self, statement: &Statement) -> Option<Statement> {
        let number = |operand: &Operand| if let Operand::Constant(number) = operand { Some(*number) } else { None };
        let nothing = Statement::Scope(Vec::new());
        match statement {
            Statement::Compute { to, op, operands, check } => {
                let Some(numbers) = operands.iter().map(number).collect::<Option<Vec<_>>>() else {
                    return self.identity(*op, operands).map(|value| Statement::Set { to: *to, value });
                };
                match op.evaluate(&numbers) {
                    Ok(value) => Some(Statement::Set { to: *to, value: value.into() }),
                    Err(failure) => check.map(|site| Statement::Fail { reason: Reason::Plain(failure), site }),
                }
            }
            Statement::Require { test, failure, site } => {
                let holds = match test {
                    Test::Compare(comparison, a, b) if a == b && !self.function.scalar(*a).is_float() => {
                        comparison.accepts(Some(std::cmp::Ordering::Equal))
                    }
                    Test::Compare(comparison, a, b) => comparison.accepts(number(a)?.compare(number(b)?)),
                    Test::Index { index, length, .. } => (0..length.integer()?).contains(&index.integer()?),
                };
                Some(if holds { nothing } else { Statement::Fail { reason: Reason::Plain(*failure), site: *site } })
            }
            Statement::Length { to, of } if of.path.is_empty() => {
                let value = self.length(of.local).filter(|&length| length != (*to).into())?;
                Some(Statement::Set { to: *to, value })
            }
            Statement::Load { to, from } => {
                if let Value::Number(value) = select(self.constants.get(&from.local)?, &from.path)? {
                    Some(Statement::Set { to: *to, value: (*value).into() })
                } else {
                    None
                }
            }
            editing_statement!() | nesting_statement!() | jump_statement!() | Statement::Line(_) => None,
            Statement::Set { .. } | Statement::Length { .. } | Statement::Own(_) | Statement::Release(_) => None,
            Statement::Borrow { .. } | Statement::Constant { .. } | Statement::Copy { .. } => None,
            Statement::Unshare { .. } | Statement::Allocate { .. } | Statement::Compare { .. } => None,
            Statement::CodePoints { .. } | Statement::Show { .. } | Statement::ToString { .. } => None,
            Statement::Ok { .. } | Statement::Err { .. } | Statement::ErrorCode { .. } | Statement::Call { .. } => None,
            Statement::Detach { .. } => None,
        }
    }

    /// The operand that an operation on integers leaves as it is.
    fn identity(&self, op: Op, operands: &[Operand]) -> Option<Operand> {
        match (op, operands[0].integer(), operands.get(1).and_then(|operand| operand.integer())) {
            (Op::Add | Op::Subtract | Op::ShiftLeft | Op::ShiftRight, _, Some(0))
            | (Op::Multiply | Op::Divide, _, Some(1)) => Some(operands[0]),
            (Op::Add, Some(0), _) | (Op::Multiply, Some(1), _) => Some(operands[1]),
            (Op::Select, Some(condition), _) => Some(operands[2 - condition as usize]),
            (Op::Convert(to), ..) if to == self.function.scalar(operands[0]) => Some(operands[0]),
            _ => None,
        }
    }
}

/// The part of a constant that a path of constants leads to.
pub(crate) fn select<'v>(value: &'v Value, path: &[Projection]) -> Option<&'v Value> {
    path.iter().try_fold(value, |value, projection| match projection {
        Projection::Field(field) => value.parts().get(*field),
        Projection::Index(index) => value.element(index.integer()?),
        Projection::Payload => None,
    })
}
