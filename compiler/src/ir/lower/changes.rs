//! Which fields of its `inout` arguments a call can change. A value in any other field need not be copied to keep it.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use super::array::Joined;
use super::place::names;
use crate::check::tree::*;

/// A function that changes more fields than this, or that is this deep in a chain of calls, is taken to change all.
const MOST: usize = 64;

/// What happens to a place, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    /// It is an array, and keeps the elements that it has.
    Growth,
    Any,
}

/// A variable, the fields that lead from it to a place, and what happens there.
type Write = (VariableId, Vec<usize>, Change);

/// The writes that answer a [`Question`]. `None` stands for anything.
type Answer = Option<BTreeSet<Write>>;

pub(super) struct Changes<'a> {
    program: &'a Program,
    known: RefCell<HashMap<(FunctionId, Question), Answer>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    /// What a function changes of its `inout` parameters.
    Inout,
    /// How the value that it returns differs from the one that it was given for this parameter.
    Returned(VariableId),
}

impl<'a> Changes<'a> {
    pub(super) fn of(program: &'a Program) -> Self {
        Self { program, known: RefCell::default() }
    }

    /// The most that evaluating `expr` can do to what these fields of a variable hold.
    pub(super) fn to(&self, expr: &Expr, variable: VariableId, fields: &[usize]) -> Option<Change> {
        let mut found = BTreeSet::new();
        self.in_expression(expr, 0, &mut found);
        found.retain(|(changed, path, _)| *changed == variable && path.iter().zip(fields).all(|(a, b)| a == b));
        found.into_iter().map(|(_, path, change)| if path == fields { change } else { Change::Any }).max()
    }

    fn in_expression(&self, expr: &Expr, depth: usize, found: &mut BTreeSet<Write>) {
        expr.walk(&mut |expr| {
            let (ExprKind::Call(_, arguments) | ExprKind::Builtin(_, arguments)) = &expr.kind else { return };
            for (parameter, argument) in (0..).map(VariableId).zip(arguments) {
                let Argument::Inout(place) = argument else { continue };
                let fields = leading_fields(place);
                let within = if let ExprKind::Call(callee, _) = expr.kind
                    && fields.len() == place.steps.len()
                {
                    self.in_function(callee, Question::Inout, depth + 1)
                } else {
                    None
                };
                let within = within.unwrap_or([(parameter, Vec::new(), Change::Any)].into());
                let writes = within.into_iter().filter(|(changed, ..)| *changed == parameter);
                found.extend(writes.map(|(_, path, change)| (place.variable, [&fields[..], &path].concat(), change)));
            }
        });
    }

    fn in_function(&self, id: FunctionId, question: Question, depth: usize) -> Option<BTreeSet<Write>> {
        if let Some(known) = self.known.borrow().get(&(id, question)) {
            return known.clone();
        }
        let function = &self.program.functions[id.0 as usize];
        let body = function.body.as_deref().filter(|_| depth < MOST)?;
        // This is the answer for a recursive call.
        self.known.borrow_mut().insert((id, question), None);
        let mut found = BTreeSet::new();
        self.in_block(body, question, depth, &mut found);
        found.retain(|(variable, ..)| match question {
            Question::Inout => function.variables[variable.0 as usize].inout,
            Question::Returned(parameter) => *variable == parameter,
        });
        let found = Some(found).filter(|found| found.len() <= MOST);
        self.known.borrow_mut().insert((id, question), found.clone());
        found
    }

    /// How a value differs from the old one that `is_old` recognises, by the fields that lead to each difference.
    fn differences(&self, value: &Expr, is_old: &dyn Fn(&Expr) -> bool, depth: usize) -> Vec<(Vec<usize>, Change)> {
        let mut found = None;
        if is_old(Joined::of(value).base) {
            found = Some(Vec::from_iter((!is_old(value)).then_some((Vec::new(), Change::Growth))));
        } else if let ExprKind::Record(fields) = &value.kind {
            let of_field = |(field, new): &(usize, Expr)| {
                let is_old = |old: &Expr| matches!(&old.kind, ExprKind::Access(base, Access::Field(read)) if read == field && base.ty == value.ty && is_old(base));
                let within = self.differences(new, &is_old, depth).into_iter();
                within.map(|(path, change)| ([&[*field], &path[..]].concat(), change)).collect::<Vec<_>>()
            };
            found = Some(fields.iter().flat_map(of_field).collect());
        } else if let ExprKind::Call(callee, arguments) = &value.kind
            && let Some(position) = arguments.iter().position(|it| matches!(it, Argument::Value(it) if is_old(it)))
        {
            let writes = self.in_function(*callee, Question::Returned(VariableId(position as u32)), depth + 1);
            found = writes.map(|writes| writes.into_iter().map(|(_, path, change)| (path, change)).collect());
        }
        found.unwrap_or(vec![(Vec::new(), Change::Any)])
    }

    fn in_block(&self, block: &[Statement], question: Question, depth: usize, found: &mut BTreeSet<Write>) {
        for statement in block {
            if let StatementKind::Reassign(place, value) | StatementKind::Update(place, value) = &statement.kind {
                let (fields, mut passed) = (leading_fields(place), Vec::new());
                value.find_changed(&mut passed);
                // If an addition grows the array too, storing the old one back would undo that.
                let is_plain = fields.len() == place.steps.len() && !passed.contains(&place.variable);
                let any = || vec![(Vec::new(), Change::Any)];
                let differences =
                    if is_plain { self.differences(value, &|old| names(old, place), depth) } else { any() };
                found.extend(
                    differences
                        .into_iter()
                        .map(|(path, change)| (place.variable, [&fields[..], &path].concat(), change)),
                );
            } else if let (StatementKind::Return(Some(value)), Question::Returned(parameter)) =
                (&statement.kind, question)
            {
                let is_old = |old: &Expr| matches!(old.kind, ExprKind::Variable(read) if read == parameter);
                found.extend(
                    self.differences(value, &is_old, depth).into_iter().map(|(path, change)| (parameter, path, change)),
                );
            }
            statement.expressions().into_iter().for_each(|expr| self.in_expression(expr, depth, found));
            statement.blocks().into_iter().for_each(|inner| self.in_block(inner, question, depth, found));
        }
    }
}

/// A write to an element may move the whole array, so it counts as a change of that.
fn leading_fields(place: &Place) -> Vec<usize> {
    let field = |step: &Step| if let Access::Field(field) = step.access { Some(field) } else { None };
    place.steps.iter().map_while(field).collect()
}
