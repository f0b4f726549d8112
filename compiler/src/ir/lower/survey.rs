//! What lowering must know ahead: where variables change, and which functions have effects.

use crate::check::tree::*;

/// Where a function's variables are used and changed. Statements are numbered in source order.
pub(super) struct Survey {
    variables: Vec<Usage>,
    /// For each statement, the number of the last statement within it.
    ends: Vec<usize>,
    /// The statements that enclose the one being surveyed.
    open: Vec<usize>,
}

#[derive(Clone, Default)]
struct Usage {
    changes: Vec<usize>,
    declaration: usize,
    depth: usize,
    /// The last statement that mentions it, among those of the block that declares it.
    last: usize,
}

impl Survey {
    pub(super) fn of(function: &Function) -> Self {
        let variables = vec![Usage::default(); function.variables.len()];
        let mut survey = Self { variables, ends: Vec::new(), open: Vec::new() };
        survey.block(function.body.as_deref().unwrap_or_default());
        survey
    }

    pub(super) fn is_changed(&self, variable: VariableId) -> bool {
        !self.variables[variable.0 as usize].changes.is_empty()
    }

    /// Whether `source` can change between the declaration of `reader` and its last use.
    pub(super) fn changes_during(&self, source: VariableId, reader: VariableId) -> bool {
        let reader = &self.variables[reader.0 as usize];
        let changes = &self.variables[source.0 as usize].changes;
        let first = changes.partition_point(|&change| change < reader.declaration);
        changes.get(first).is_some_and(|&change| change <= self.ends[reader.last])
    }

    fn block(&mut self, block: &[Statement]) {
        for statement in block {
            let number = self.ends.len();
            self.ends.push(number);
            self.open.push(number);
            let mut changed = Vec::new();
            match &statement.kind {
                StatementKind::Assign(variable, _) | StatementKind::ForEach { variable, .. } => {
                    let depth = self.open.len() - 1;
                    self.variables[variable.0 as usize] =
                        Usage { changes: Vec::new(), declaration: number, depth, last: number };
                }
                StatementKind::Reassign(place, _) | StatementKind::Update(place, _) => changed.push(place.variable),
                StatementKind::Free(variable) => changed.push(*variable),
                StatementKind::Declare(_) | StatementKind::Call(_) | StatementKind::Return(_) => {}
                StatementKind::If(..) | StatementKind::While(..) | StatementKind::ForRange { .. } => {}
                StatementKind::Break | StatementKind::Continue | StatementKind::Scope(_) => {}
            }
            for expr in statement.expressions() {
                expr.find_changed(&mut changed);
                expr.walk(&mut |expr| {
                    if let ExprKind::Variable(variable) = expr.kind {
                        let usage = &mut self.variables[variable.0 as usize];
                        usage.last = self.open[usage.depth];
                    }
                });
            }
            for variable in changed {
                self.variables[variable.0 as usize].changes.push(number);
            }
            statement.blocks().into_iter().for_each(|inner| self.block(inner));
            self.open.pop();
            self.ends[number] = self.ends.len() - 1;
        }
    }
}

/// Which functions are quiet: they finish, and their caller sees only a value, an `inout` change or a failure.
pub(super) struct Effects {
    quiet: Vec<bool>,
}

impl Effects {
    pub(super) fn of(program: &Program) -> Self {
        let count = program.functions.len();
        let (mut callers, mut waiting, mut ready) = (vec![Vec::new(); count], vec![0; count], Vec::new());
        for (index, function) in program.functions.iter().enumerate() {
            let mut callees = Vec::new();
            if function.body.as_ref().is_some_and(|body| is_quiet_but_for_calls(body, &mut callees)) {
                callees.iter().for_each(|callee| callers[callee.0 as usize].push(index));
                waiting[index] = callees.len();
                ready.extend(callees.is_empty().then_some(index));
            }
        }
        // A function in a cycle never becomes ready.
        let mut quiet = vec![false; count];
        while let Some(index) = ready.pop() {
            quiet[index] = true;
            for &caller in &callers[index] {
                waiting[caller] -= 1;
                ready.extend((waiting[caller] == 0).then_some(caller));
            }
        }
        Self { quiet }
    }

    /// Whether the expression can be evaluated early, with only its failure to show for it.
    pub(super) fn is_quiet(&self, expr: &Expr) -> bool {
        let mut changed = Vec::new();
        expr.find_changed(&mut changed);
        let mut quiet = changed.is_empty();
        expr.walk(&mut |expr| {
            if let ExprKind::Call(callee, _) = expr.kind {
                quiet &= self.quiet[callee.0 as usize];
            }
        });
        quiet
    }
}

fn is_quiet_but_for_calls(block: &[Statement], callees: &mut Vec<FunctionId>) -> bool {
    block.iter().all(|statement| {
        let mut quiet = !matches!(statement.kind, StatementKind::While(..));
        for expr in statement.expressions() {
            expr.walk(&mut |expr| {
                if let ExprKind::Call(callee, _) = expr.kind {
                    callees.push(callee);
                }
                quiet &= !expr.kind.writes_text();
            });
        }
        quiet && statement.blocks().into_iter().all(|inner| is_quiet_but_for_calls(inner, callees))
    })
}
