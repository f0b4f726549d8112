//! The ways through the typed tree.

use super::tree::*;

impl Access {
    pub(crate) fn operands(&self) -> impl Iterator<Item = &Expr> {
        let pair = match self {
            Self::Field(_) => [None, None],
            Self::Index(index) => [Some(&**index), None],
            Self::Slice(from, to) => [from.as_deref(), to.as_deref()],
        };
        pair.into_iter().flatten()
    }
}

impl Place {
    pub(crate) fn indices(&self) -> impl Iterator<Item = &Expr> {
        self.steps.iter().flat_map(|step| step.access.operands())
    }
}

impl Argument {
    pub(crate) fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Value(value) => vec![value],
            Self::Inout(place) => place.indices().collect(),
        }
    }
}

impl Expr {
    /// Visits this expression and all within it, apart from those in a block's statements.
    pub(crate) fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        let mut inner = |expr: &'a Self| expr.walk(visit);
        match &self.kind {
            ExprKind::Constant(_) | ExprKind::Variable(_) | ExprKind::Current => {}
            ExprKind::Access(base, access) => std::iter::once(&**base).chain(access.operands()).for_each(inner),
            ExprKind::Op(_, operands) | ExprKind::Array(operands) => operands.iter().for_each(inner),
            ExprKind::And(a, b) | ExprKind::Or(a, b) | ExprKind::Compare(_, a, b) | ExprKind::Repeat(a, b) => {
                [&**a, &**b].into_iter().for_each(inner);
            }
            ExprKind::If(arms, otherwise) => {
                arms.iter().flat_map(|(condition, value)| [condition, value]).chain([&**otherwise]).for_each(inner);
            }
            ExprKind::Reshape(value) => inner(value),
            ExprKind::Block(_, value) => value.as_deref().into_iter().for_each(inner),
            ExprKind::Record(fields) => fields.iter().map(|(_, value)| value).for_each(inner),
            ExprKind::Call(_, arguments) | ExprKind::Builtin(_, arguments) => {
                arguments.iter().flat_map(Argument::expressions).for_each(inner);
            }
        }
    }

    /// Adds each variable that it reads, as often as it does.
    pub(crate) fn find_variables(&self, read: &mut Vec<VariableId>) {
        self.walk(&mut |expr| {
            read.extend(if let ExprKind::Variable(variable) = expr.kind { Some(variable) } else { None })
        });
    }

    /// Adds the variables that evaluating it can change.
    pub(crate) fn find_changed(&self, changed: &mut Vec<VariableId>) {
        self.walk(&mut |expr| {
            if let ExprKind::Call(_, arguments) | ExprKind::Builtin(_, arguments) = &expr.kind {
                for argument in arguments {
                    if let Argument::Inout(place) = argument {
                        changed.push(place.variable);
                    }
                }
            }
        });
    }
}

impl Statement {
    /// The expressions that are directly its own.
    pub(crate) fn expressions(&self) -> Vec<&Expr> {
        use StatementKind::*;
        match &self.kind {
            Declare(_) | Free(_) | Break | Continue | Scope(_) => Vec::new(),
            Assign(_, value) | Call(value) | While(value, _) | ForEach { array: value, .. } => vec![value],
            Reassign(place, value) | Update(place, value) => place.indices().chain([value]).collect(),
            Return(value) => value.iter().collect(),
            If(arms, _) => arms.iter().map(|(condition, _)| condition).collect(),
            ForRange { from, to, step, .. } => [from, to].into_iter().chain(step).collect(),
        }
    }

    pub(crate) fn blocks(&self) -> Vec<&[Statement]> {
        use StatementKind::*;
        match &self.kind {
            If(arms, otherwise) => arms.iter().map(|(_, block)| &block[..]).chain([&otherwise[..]]).collect(),
            While(_, body) | ForRange { body, .. } | ForEach { body, .. } | Scope(body) => vec![body],
            Assign(..) | Declare(_) | Reassign(..) | Update(..) | Free(_) | Call(_) | Return(_) | Break | Continue => {
                Vec::new()
            }
        }
    }
}

/// Visits each statement of a block, at any depth.
pub(super) fn walk_statements<'a>(block: &'a [Statement], visit: &mut dyn FnMut(&'a Statement)) {
    for statement in block {
        visit(statement);
        statement.blocks().into_iter().for_each(|inner| walk_statements(inner, visit));
    }
}

/// Visits each expression of a block, at any depth.
pub(super) fn walk_expressions<'a>(block: &'a [Statement], visit: &mut dyn FnMut(&'a Expr)) {
    walk_statements(block, &mut |statement| statement.expressions().into_iter().for_each(|expr| expr.walk(visit)));
}

/// Adds the variables that running a block can change, other than by introducing them.
pub(super) fn find_changed(block: &[Statement], changed: &mut Vec<VariableId>) {
    walk_statements(block, &mut |statement| {
        if let StatementKind::Reassign(place, _) | StatementKind::Update(place, _) = &statement.kind {
            changed.push(place.variable);
        } else if let StatementKind::Free(variable) = statement.kind {
            changed.push(variable);
        }
        statement.expressions().into_iter().for_each(|expr| expr.find_changed(changed));
    });
}

impl Access {
    pub(super) fn operands_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let pair = match self {
            Self::Field(_) => [None, None],
            Self::Index(index) => [Some(&mut **index), None],
            Self::Slice(from, to) => [from.as_deref_mut(), to.as_deref_mut()],
        };
        pair.into_iter().flatten()
    }
}

impl Place {
    pub(super) fn indices_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.steps.iter_mut().flat_map(|step| step.access.operands_mut())
    }
}

impl Expr {
    /// The expressions that are directly its own, in the order that they are written.
    pub(super) fn operands_mut(&mut self) -> Vec<&mut Self> {
        match &mut self.kind {
            ExprKind::Constant(_) | ExprKind::Variable(_) | ExprKind::Current => Vec::new(),
            ExprKind::Access(base, access) => [&mut **base].into_iter().chain(access.operands_mut()).collect(),
            ExprKind::Op(_, operands) | ExprKind::Array(operands) => operands.iter_mut().collect(),
            ExprKind::And(a, b) | ExprKind::Or(a, b) | ExprKind::Compare(_, a, b) | ExprKind::Repeat(a, b) => {
                vec![a, b]
            }
            ExprKind::If(arms, otherwise) => {
                arms.iter_mut().flat_map(|(condition, value)| [condition, value]).chain([&mut **otherwise]).collect()
            }
            ExprKind::Reshape(value) => vec![value],
            ExprKind::Block(_, value) => value.as_deref_mut().into_iter().collect(),
            ExprKind::Record(fields) => fields.iter_mut().map(|(_, value)| value).collect(),
            ExprKind::Call(_, arguments) | ExprKind::Builtin(_, arguments) => {
                let own = arguments.iter_mut().flat_map(|argument| match argument {
                    Argument::Value(value) => vec![value],
                    Argument::Inout(place) => place.indices_mut().collect(),
                });
                own.collect()
            }
        }
    }

    /// The variable and the fields that it reads, if it is no more than that.
    pub(super) fn as_fields(&self) -> Option<(VariableId, Vec<usize>)> {
        if let ExprKind::Access(base, Access::Field(field)) = &self.kind {
            return base.as_fields().map(|(variable, fields)| (variable, [fields, vec![*field]].concat()));
        }
        if let ExprKind::Variable(variable) = self.kind { Some((variable, Vec::new())) } else { None }
    }
}

impl Statement {
    pub(super) fn expressions_mut(&mut self) -> Vec<&mut Expr> {
        use StatementKind::*;
        match &mut self.kind {
            Declare(_) | Free(_) | Break | Continue | Scope(_) => Vec::new(),
            Assign(_, value) | Call(value) | While(value, _) | ForEach { array: value, .. } => vec![value],
            Reassign(place, value) | Update(place, value) => place.indices_mut().chain([value]).collect(),
            Return(value) => value.iter_mut().collect(),
            If(arms, _) => arms.iter_mut().map(|(condition, _)| condition).collect(),
            ForRange { from, to, step, .. } => [from, to].into_iter().chain(step).collect(),
        }
    }

    pub(super) fn blocks_mut(&mut self) -> Vec<&mut Vec<Statement>> {
        use StatementKind::*;
        match &mut self.kind {
            If(arms, otherwise) => arms.iter_mut().map(|(_, block)| block).chain([otherwise]).collect(),
            While(_, body) | ForRange { body, .. } | ForEach { body, .. } | Scope(body) => vec![body],
            Assign(..) | Declare(_) | Reassign(..) | Update(..) | Free(_) | Call(_) | Return(_) | Break | Continue => {
                Vec::new()
            }
        }
    }
}

/// Changes each mention of a variable in a block.
pub(crate) trait Rewrite {
    fn variable(&mut self, id: &mut VariableId);

    fn place(&mut self, place: &mut Place) {
        place.indices_mut().for_each(|index| self.expression(index));
        self.variable(&mut place.variable);
    }

    fn expression(&mut self, expr: &mut Expr) {
        self.within(expr);
    }

    fn within(&mut self, expr: &mut Expr) {
        if let ExprKind::Variable(id) = &mut expr.kind {
            self.variable(id);
        } else if let ExprKind::Call(_, arguments) | ExprKind::Builtin(_, arguments) = &mut expr.kind {
            for argument in arguments {
                match argument {
                    Argument::Value(value) => self.expression(value),
                    Argument::Inout(place) => self.place(place),
                }
            }
        } else {
            expr.operands_mut().into_iter().for_each(|operand| self.expression(operand));
        }
    }

    fn block(&mut self, block: &mut [Statement]) {
        use StatementKind::*;
        for statement in block {
            if let Reassign(place, value) | Update(place, value) = &mut statement.kind {
                self.place(place);
                self.expression(value);
                continue;
            }
            statement.expressions_mut().into_iter().for_each(|expr| self.expression(expr));
            if let Assign(variable, _)
            | Declare(variable)
            | Free(variable)
            | ForRange { variable, .. }
            | ForEach { variable, .. } = &mut statement.kind
            {
                self.variable(variable);
            }
            statement.blocks_mut().into_iter().for_each(|inner| self.block(inner));
        }
    }
}
