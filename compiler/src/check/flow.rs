//! What can happen before each statement: which variables may lack a value, and whether it can be reached at all.
//!
//! It also removes the statements that follow one which never finishes, and those of a variable that never has a type.

use std::collections::{BTreeMap, HashMap};

use super::lacking::{Lack, Lacking};
use super::scope::Local;
use super::tree::{Access, Argument, Builtin, Expr, ExprKind, FunctionId, Place, Statement, StatementKind, VariableId};
use crate::diagnostic::Diagnostic;
use crate::model::Value;
use crate::source::{Sources, Span};

#[derive(Default)]
pub(super) struct Findings {
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// Whether the end of the body can be reached.
    pub can_finish: bool,
}

/// `exit` is `sys.exit`, if the program has it.
pub(super) fn analyse(
    body: &mut Vec<Statement>,
    locals: &[Local],
    sources: &Sources,
    exit: Option<FunctionId>,
) -> Findings {
    let mut flow = Flow {
        locals,
        sources,
        exit,
        loops: Vec::new(),
        carried: HashMap::new(),
        carried_more: true,
        errors: BTreeMap::new(),
        findings: Findings::default(),
    };
    // A `free` in a loop bears on the statements before it, which takes another pass for each level of loops.
    while std::mem::take(&mut flow.carried_more) {
        flow.findings.can_finish = flow.block(body, Lacking::default()).is_some();
    }
    Findings { errors: flow.errors.into_values().collect(), ..flow.findings }
}

struct Flow<'a> {
    locals: &'a [Local],
    sources: &'a Sources,
    exit: Option<FunctionId>,
    loops: Vec<Jumps>,
    /// For each loop, the variables that one iteration may leave freed for the next.
    carried: HashMap<Span, Vec<(VariableId, Lack)>>,
    carried_more: bool,
    /// The first bad read of each variable.
    errors: BTreeMap<VariableId, Diagnostic>,
    findings: Findings,
}

/// What holds where a loop is left early. `None` is where that never happens.
#[derive(Default)]
struct Jumps {
    at_break: Option<Lacking>,
    at_continue: Option<Lacking>,
}

impl Flow<'_> {
    /// What holds after the block, unless it never finishes.
    fn block(&mut self, statements: &mut Vec<Statement>, mut lacking: Lacking) -> Option<Lacking> {
        statements.retain(|statement| {
            if let StatementKind::Declare(id) | StatementKind::Free(id) = statement.kind {
                self.locals[id.0 as usize].ty.is_some()
            } else {
                true
            }
        });
        for index in 0..statements.len() {
            let Some(after) = self.statement(&mut statements[index], lacking) else {
                if let Some(next) = statements.get(index + 1) {
                    let warning = Diagnostic::warning(next.span, "this can never be reached");
                    self.findings.warnings.push(warning.related(statements[index].span, "nothing runs after this"));
                }
                statements.truncate(index + 1);
                return None;
            };
            lacking = after;
        }
        Some(lacking)
    }

    fn statement(&mut self, statement: &mut Statement, mut lacking: Lacking) -> Option<Lacking> {
        let span = statement.span;
        match &mut statement.kind {
            StatementKind::Assign(id, value) => {
                self.reads(value, &lacking);
                lacking.set(*id, None);
            }
            StatementKind::Declare(id) => lacking.set(*id, Some(Lack::Unassigned)),
            StatementKind::Free(id) => lacking.set(*id, Some(Lack::Freed(span))),
            StatementKind::Reassign(place, value) if place.steps.is_empty() => {
                self.reads(value, &lacking);
                lacking.set(place.variable, None);
            }
            StatementKind::Reassign(place, value) | StatementKind::Update(place, value) => {
                self.place(place, &lacking);
                self.reads(value, &lacking);
            }
            StatementKind::Call(call) => {
                self.reads(call, &lacking);
                let exits = matches!(call.kind, ExprKind::Call(callee, _) if Some(callee) == self.exit);
                if exits || matches!(call.kind, ExprKind::Builtin(Builtin::Fail, _)) {
                    return None;
                }
            }
            StatementKind::Return(value) => {
                value.iter().for_each(|value| self.reads(value, &lacking));
                return None;
            }
            StatementKind::If(arms, otherwise) => {
                let mut after = None;
                for (condition, block) in arms {
                    self.reads(condition, &lacking);
                    after = merge(after, self.block(block, lacking.clone()));
                }
                return merge(after, self.block(otherwise, lacking));
            }
            StatementKind::Scope(block) => return self.block(block, lacking),
            StatementKind::While(condition, body) => return self.repeat(span, Some(condition), body, lacking),
            StatementKind::ForRange { from, to, step, body, .. } => {
                [&*from, to].into_iter().chain(step.as_ref()).for_each(|value| self.reads(value, &lacking));
                return self.repeat(span, None, body, lacking);
            }
            StatementKind::ForEach { array, body, .. } => {
                self.reads(array, &lacking);
                return self.repeat(span, None, body, lacking);
            }
            jump @ (StatementKind::Break | StatementKind::Continue) => {
                let jumps = self.loops.last_mut()?;
                let target =
                    if matches!(jump, StatementKind::Break) { &mut jumps.at_break } else { &mut jumps.at_continue };
                *target = merge(target.take(), Some(lacking));
                return None;
            }
        }
        Some(lacking)
    }

    fn repeat(
        &mut self,
        span: Span,
        condition: Option<&Expr>,
        body: &mut Vec<Statement>,
        before: Lacking,
    ) -> Option<Lacking> {
        let mut at_start = before.clone();
        for &(id, lack) in self.carried.get(&span).into_iter().flatten() {
            at_start.set(id, before.get(id).or(Some(lack)));
        }
        condition.iter().for_each(|condition| self.reads(condition, &at_start));
        self.loops.push(Jumps::default());
        let at_end = self.block(body, at_start.clone());
        let Jumps { at_break, at_continue } = self.loops.pop().unwrap_or_default();

        let mut freed = Vec::new();
        merge(at_end, at_continue).unwrap_or_default().difference(&at_start, &mut freed);
        // The loop's own variables start afresh in each iteration.
        freed.retain(|(id, _)| self.locals[id.0 as usize].name.start < span.start);
        if !freed.is_empty() {
            self.carried.entry(span).or_default().append(&mut freed);
            self.carried_more = true;
        }
        // What the body assigns does not count after the loop.
        match condition {
            Some(Expr { kind: ExprKind::Constant(Value::Number(value)), .. }) if value.is_true() => {
                merge(Some(at_break?), Some(before))
            }
            _ => merge(at_break, Some(at_start)),
        }
    }

    fn reads(&mut self, expr: &Expr, lacking: &Lacking) {
        match &expr.kind {
            ExprKind::Constant(_) | ExprKind::Current => {}
            ExprKind::Variable(id) => self.read(*id, expr.span, lacking),
            ExprKind::Access(base, access) => {
                self.reads(base, lacking);
                self.access(access, lacking);
            }
            ExprKind::Op(_, parts) | ExprKind::Array(parts) => parts.iter().for_each(|part| self.reads(part, lacking)),
            ExprKind::And(a, b) | ExprKind::Or(a, b) | ExprKind::Compare(_, a, b) | ExprKind::Repeat(a, b) => {
                self.reads(a, lacking);
                self.reads(b, lacking);
            }
            ExprKind::If(arms, last) => {
                arms.iter()
                    .flat_map(|arm| [&arm.0, &arm.1])
                    .chain([&**last])
                    .for_each(|part| self.reads(part, lacking));
            }
            ExprKind::Reshape(inner) => self.reads(inner, lacking),
            ExprKind::Block(..) => unreachable!("its statement has been unfolded"),
            ExprKind::Record(fields) => fields.iter().for_each(|field| self.reads(&field.1, lacking)),
            ExprKind::Call(_, arguments) | ExprKind::Builtin(_, arguments) => {
                for argument in arguments {
                    match argument {
                        Argument::Value(value) => self.reads(value, lacking),
                        Argument::Inout(place) => self.place(place, lacking),
                    }
                }
            }
        }
    }

    fn place(&mut self, place: &Place, lacking: &Lacking) {
        self.read(place.variable, place.span, lacking);
        place.steps.iter().for_each(|step| self.access(&step.access, lacking));
    }

    fn access(&mut self, access: &Access, lacking: &Lacking) {
        match access {
            Access::Field(_) => {}
            Access::Index(index) => self.reads(index, lacking),
            Access::Slice(from, to) => from.iter().chain(to).for_each(|bound| self.reads(bound, lacking)),
        }
    }

    fn read(&mut self, id: VariableId, span: Span, lacking: &Lacking) {
        let Some(lack) = lacking.get(id) else { return };
        // One that the checker has added lacks a value only after another error.
        if self.errors.get(&id).is_some_and(|known| known.span <= Some(span))
            || self.locals[id.0 as usize].hidden.is_some()
        {
            return;
        }
        let declared = self.locals[id.0 as usize].name;
        let name = self.sources.slice(declared);
        let error = match lack {
            Lack::Unassigned => Diagnostic::error(span, format!("`{name}` may have no value here"))
                .related(declared, "declared here with none")
                .help("`reassign` it on every path that leads here; what a loop assigns counts only inside the loop"),
            Lack::Freed(at) => Diagnostic::error(span, format!("`{name}` may have been freed"))
                .related(
                    at,
                    if at.start > span.start { "freed here, in an earlier round of the loop" } else { "freed here" },
                )
                .help("`reassign` it first, or free it later"),
        };
        self.errors.insert(id, error);
    }
}

/// What holds where two paths meet.
fn merge(a: Option<Lacking>, b: Option<Lacking>) -> Option<Lacking> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.union(&b)),
        (a, b) => a.or(b),
    }
}
