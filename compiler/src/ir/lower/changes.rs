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

pub(super) struct Changes<'a> {
    program: &'a Program,
    /// What each function changes of its own parameters. `None` stands for anything.
    known: RefCell<HashMap<FunctionId, Option<BTreeSet<Write>>>>,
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
                let within = match expr.kind {
                    ExprKind::Call(callee, _) if fields.len() == place.steps.len() => {
                        self.in_function(callee, depth + 1)
                    }
                    _ => None,
                };
                let within = within.unwrap_or([(parameter, Vec::new(), Change::Any)].into());
                let writes = within.into_iter().filter(|(changed, ..)| *changed == parameter);
                found.extend(writes.map(|(_, path, change)| (place.variable, [&fields[..], &path].concat(), change)));
            }
        });
    }

    fn in_function(&self, id: FunctionId, depth: usize) -> Option<BTreeSet<Write>> {
        if let Some(known) = self.known.borrow().get(&id) {
            return known.clone();
        }
        let function = &self.program.functions[id.0 as usize];
        let body = function.body.as_deref().filter(|_| depth < MOST)?;
        // This is the answer for a recursive call.
        self.known.borrow_mut().insert(id, None);
        let mut found = BTreeSet::new();
        self.in_block(body, depth, &mut found);
        found.retain(|(variable, ..)| function.variables[variable.0 as usize].inout);
        let found = Some(found).filter(|found| found.len() <= MOST);
        self.known.borrow_mut().insert(id, found.clone());
        found
    }

    fn in_block(&self, block: &[Statement], depth: usize, found: &mut BTreeSet<Write>) {
        for statement in block {
            if let StatementKind::Reassign(place, value) | StatementKind::Update(place, value) = &statement.kind {
                let (fields, mut passed) = (leading_fields(place), Vec::new());
                value.find_changed(&mut passed);
                // If an addition grows the array too, storing the old one back would undo that.
                let grows = fields.len() == place.steps.len()
                    && !passed.contains(&place.variable)
                    && names(Joined::of(value).base, place);
                found.insert((place.variable, fields, if grows { Change::Growth } else { Change::Any }));
            }
            statement.expressions().into_iter().for_each(|expr| self.in_expression(expr, depth, found));
            statement.blocks().into_iter().for_each(|inner| self.in_block(inner, depth, found));
        }
    }
}

/// A write to an element may move the whole array, so it counts as a change of that.
fn leading_fields(place: &Place) -> Vec<usize> {
    let field = |step: &Step| if let Access::Field(field) = step.access { Some(field) } else { None };
    place.steps.iter().map_while(field).collect()
}
