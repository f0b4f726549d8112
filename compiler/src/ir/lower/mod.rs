//! From the typed tree to IR, in plain left-to-right order with every check in place.

mod array;
mod builtin;
mod changes;
mod elementwise;
mod expression;
mod indexing;
mod mutual;
mod place;
mod statement;
mod survey;

use std::collections::HashMap;

use chuchu_runtime::abi::FailureKind;

use self::changes::Changes;
use self::survey::{Effects, Survey};
use super::*;
use crate::check::tree;
use crate::model::{Comparison, Op};

/// Lowers the functions that `entry` can reach.
pub fn lower(program: &tree::Program, entry: Entry) -> Program {
    let program = &*mutual::merge(program);
    let starts = match entry {
        Entry::Main => &vec![program.main],
        Entry::Exports => &program.exports,
        Entry::MainAndExports => &[&[program.main], &program.exports[..]].concat(),
        Entry::Tests => &program.tests,
        Entry::Test(index) => &vec![program.tests[index]],
    };
    let mut reached = Reached::default();
    let starts = starts.iter().map(|&start| reached.id(start)).collect();
    let (effects, changes) = (Effects::of(program), Changes::of(program));
    let mut functions = Vec::new();
    while let Some(&id) = reached.order.get(functions.len()) {
        functions.push(lower_function(program, id, (&effects, &changes), &mut reached));
    }
    Program { records: program.records.clone(), functions, entry, starts }
}

/// Numbers functions in the order that they are first called.
#[derive(Default)]
struct Reached {
    ids: HashMap<tree::FunctionId, FunctionId>,
    order: Vec<tree::FunctionId>,
}

impl Reached {
    fn id(&mut self, function: tree::FunctionId) -> FunctionId {
        *self.ids.entry(function).or_insert_with(|| {
            self.order.push(function);
            FunctionId(self.order.len() as u32 - 1)
        })
    }
}

fn lower_function(
    program: &tree::Program,
    id: tree::FunctionId,
    (effects, changes): (&Effects, &Changes),
    reached: &mut Reached,
) -> Function {
    let source = &program.functions[id.0 as usize];
    let survey = Survey::of(source);
    let local = |(index, variable): (usize, &tree::Variable)| {
        let lent = index < source.parameter_count
            && variable.ty.scalar().is_none()
            && !survey.is_changed(tree::VariableId(index as u32));
        let role = match (variable.inout, lent) {
            (true, _) => Role::Inout,
            (false, true) => Role::View,
            (false, false) => Role::Value,
        };
        Local { ty: variable.ty.clone(), role, name: Some((variable.name.clone(), variable.span)), expression: None }
    };
    let function = Function {
        name: source.name.clone(),
        span: source.span,
        origin: source.origin,
        locals: source.variables.iter().enumerate().map(local).collect(),
        parameter_count: source.parameter_count,
        returns: source.returns.clone(),
        body: None,
        label_count: 0,
        parallel: source.parallel,
    };
    let mut lowering = Lowering {
        records: &program.records,
        effects,
        changes,
        reached,
        survey,
        id,
        function,
        block: Vec::new(),
        temporaries: Vec::new(),
        loops: Vec::new(),
        origins: HashMap::new(),
        passed_inout: Vec::new(),
        current: None,
        overwritten: None,
    };
    let body = source.body.as_ref().map(|body| lowering.lower_block(body, statement::Position::Last));
    Function { body, ..lowering.function }
}

/// The state of lowering one function. A variable and its local have the same number.
struct Lowering<'a> {
    records: &'a [Record],
    effects: &'a Effects,
    changes: &'a Changes<'a>,
    reached: &'a mut Reached,
    survey: Survey,
    id: tree::FunctionId,
    function: Function,
    block: Block,
    /// What the innermost scope must own.
    temporaries: Vec<LocalId>,
    loops: Vec<Label>,
    /// For each view, a place that holds all that it sees, and that starts at no view made here.
    origins: HashMap<LocalId, Place>,
    /// The variables that the current statement's expressions can change.
    passed_inout: Vec<tree::VariableId>,
    /// The place of the current `reassign PLACE += v`.
    current: Option<Part>,
    /// The argument, if any, that is the last reading of the place which the current statement replaces.
    overwritten: Option<*const tree::Expr>,
}

/// The result of an expression. A part has not been read yet: see [`Lowering::hold`].
#[derive(Clone)]
enum Lowered {
    Scalar(Operand),
    Part(Part),
}

impl Lowered {
    fn input(self) -> Input {
        match self {
            Self::Scalar(operand) => Input::Scalar(operand),
            Self::Part(part) => Input::Source(part.into()),
        }
    }

    fn operand(self) -> Operand {
        let Self::Scalar(operand) = self else { unreachable!("the checker wants a scalar here") };
        operand
    }

    fn part(self) -> Part {
        let Self::Part(part) = self else { unreachable!("the checker allows no scalar here") };
        part
    }
}

fn local_of(variable: tree::VariableId) -> LocalId {
    LocalId(variable.0)
}

impl Lowering<'_> {
    fn emit(&mut self, statement: Statement) {
        self.block.push(statement);
    }

    /// The statements that `build` emits.
    fn collect(&mut self, build: impl FnOnce(&mut Self)) -> Block {
        let outer = std::mem::take(&mut self.block);
        build(self);
        std::mem::replace(&mut self.block, outer)
    }

    /// Runs `build`, and releases its temporaries straight afterwards.
    fn scope<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::take(&mut self.temporaries);
        let start = self.block.len();
        let result = build(self);
        let temporaries = std::mem::replace(&mut self.temporaries, outer);
        if !temporaries.is_empty() {
            let scope = temporaries.into_iter().map(Statement::Own).chain(self.block.drain(start..)).collect();
            self.emit(Statement::Scope(scope));
        }
        result
    }

    fn temporary(&mut self, ty: &Type) -> LocalId {
        let local = self.function.add_local(ty.clone(), Role::Value);
        self.temporaries.push(local);
        local
    }

    fn compute(&mut self, op: Op, operands: Vec<Operand>, check: Option<Span>) -> Operand {
        let ty = self.function.scalar(operands[op.typed_operand()]);
        let to = self.function.add_scalar(op.result(ty));
        self.emit(Statement::Compute { to, op, operands, check: check.filter(|_| op.can_fail(ty)) });
        to.into()
    }

    fn require(&mut self, left: Operand, comparison: Comparison, right: Operand, failure: FailureKind, site: Span) {
        let holds = match (left.integer(), right.integer()) {
            (Some(left), Some(right)) => comparison.accepts(Some(left.cmp(&right))),
            _ => false,
        };
        if !holds {
            self.emit(Statement::Require { test: Test::Compare(comparison, left, right), failure, site });
        }
    }

    /// A scalar that keeps its value whatever is assigned later.
    fn snapshot(&mut self, value: Operand) -> Operand {
        if let Operand::Local(local) = value
            && self.function.local(local).name.is_some()
        {
            let to = self.function.add_scalar(self.function.scalar(local));
            self.emit(Statement::Set { to, value });
            to.into()
        } else {
            value
        }
    }

    /// A loop whose counter runs from `from` up to `to`.
    fn count(&mut self, from: Operand, to: Operand, span: Span, build: impl FnOnce(&mut Self, LocalId)) {
        let (label, counter) = (self.function.add_label(), self.function.add_scalar(Scalar::I64));
        self.loops.push(label);
        let body = self.collect(|this| build(this, counter));
        self.loops.pop();
        let (step, kind) = (Operand::int(1), LoopKind::Plain);
        self.emit(Statement::For(For { label, counter, from, to, step, body, kind, span, longest: u64::MAX }));
    }

    fn part_type(&self, part: &Part) -> Type {
        self.function.part_type(part, self.records)
    }
}
