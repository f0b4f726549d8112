//! Makes one function of those that end by calling one another. Their tail calls are then that function's of itself.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::mem;

use crate::check::tree::*;
use crate::check::walk::Rewrite;
use crate::ir::{self, CallGraph};
use crate::model::{Comparison, Number, Op, Record, Type, Value};
use crate::source::Span;

/// Whether a call passes each `inout` parameter on whole and in its own position, and no other place.
pub(super) fn keeps_places(arguments: &[Argument]) -> bool {
    arguments.iter().enumerate().all(|(position, argument)| match argument {
        Argument::Value(_) => true,
        Argument::Inout(place) => place.variable.0 as usize == position && place.steps.is_empty(),
    })
}

/// Adds the calls after which a function has nothing left to do, with their callees. `is_last` says so of the block.
fn tail_calls<'p>(function: &Function, block: &'p [Statement], is_last: bool, found: &mut Vec<(FunctionId, &'p Expr)>) {
    for (index, statement) in block.iter().enumerate() {
        let is_last = block.get(index + 1).map_or(is_last, |next| matches!(next.kind, StatementKind::Return(None)));
        let mut values = Vec::new();
        if let StatementKind::Return(Some(value)) = &statement.kind {
            values.push(value);
        } else if let StatementKind::Call(call) = &statement.kind {
            values.extend(
                Some(call).filter(|call| is_last && call.ty == Type::Nothing && function.returns == Type::Nothing),
            );
        }
        while let Some(value) = values.pop() {
            if let ExprKind::If(arms, otherwise) = &value.kind {
                values.extend(arms.iter().map(|arm| &arm.1).chain([&**otherwise]));
            } else if let ExprKind::Call(callee, arguments) = &value.kind {
                let is_inout = |argument: &Argument| {
                    if let Argument::Inout(place) = argument {
                        function.variables[place.variable.0 as usize].inout
                    } else {
                        true
                    }
                };
                found.extend((keeps_places(arguments) && arguments.iter().all(is_inout)).then_some((*callee, value)));
            }
        }
        let stays_last = is_last && matches!(statement.kind, StatementKind::If(..) | StatementKind::Scope(_));
        statement.blocks().into_iter().for_each(|inner| tail_calls(function, inner, stays_last, found));
    }
}

fn tail_calls_of(function: &Function) -> Vec<(FunctionId, &Expr)> {
    let mut found = Vec::new();
    tail_calls(function, function.body.as_deref().unwrap_or_default(), true, &mut found);
    found
}

pub(super) fn merge(program: &Program) -> Cow<'_, Program> {
    let callees = |function| tail_calls_of(function).into_iter().map(|(callee, _)| callee.0 as usize).collect();
    let graph = CallGraph::new(program.functions.iter().map(callees).collect());
    let mut program = Cow::Borrowed(program);
    for group in graph.cycles() {
        merge_group(program.to_mut(), &group);
    }
    program
}

/// What stands for a parameter in the merged function. Slots are in the order of their positions, so that arguments are
/// still evaluated from left to right. The members share a slot where they can, and an `inout` one always.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Slot(usize, String);

fn slots_of(function: &Function) -> impl Iterator<Item = (Slot, &Variable)> {
    let parameters = function.variables[..function.parameter_count].iter().enumerate();
    parameters.map(move |(position, it)| {
        (Slot(position, if it.inout { String::new() } else { format!("{}: {:?}", it.name, it.ty) }), it)
    })
}

struct Group<'p> {
    id: FunctionId,
    records: &'p [Record],
    /// The first says which member runs.
    variables: Vec<Variable>,
    parameter_count: usize,
    /// For each member, its number and the variable for each of its own.
    members: HashMap<FunctionId, (usize, Vec<VariableId>)>,
}

fn merge_group(program: &mut Program, ids: &[ir::FunctionId]) {
    let Program { functions, records, .. } = program;
    let (first, members) = (&functions[ids[0].0 as usize], || ids.iter().map(|id| &functions[id.0 as usize]));
    let slots: BTreeMap<_, _> = members().flat_map(slots_of).collect();
    let which = Variable { name: String::new(), ty: Type::INT, inout: false, span: first.span };
    let variables: Vec<_> = [which].into_iter().chain(slots.values().map(|&it| it.clone())).collect();
    let numbers: BTreeMap<_, _> = slots.into_keys().zip((1..).map(VariableId)).collect();
    let id = FunctionId(functions.len() as u32);
    let mut group = Group { id, records, parameter_count: variables.len(), variables, members: HashMap::new() };
    for (number, (id, member)) in ids.iter().zip(members()).enumerate() {
        let (own, next) = (&member.variables[member.parameter_count..], group.variables.len() as u32);
        let renamed = slots_of(member).map(|(slot, _)| numbers[&slot]).chain((next..).map(VariableId).take(own.len()));
        group.members.insert(FunctionId(id.0), (number, renamed.collect()));
        group.variables.extend_from_slice(own);
    }
    let name = format!("{}_or_{}", first.name, functions[ids[1].0 as usize].name);
    let mut merged = Function {
        parameter_count: group.parameter_count,
        returns: first.returns.clone(),
        ..Function::empty(&name, first.span, first.origin)
    };

    let mut bodies = Vec::new();
    for id in ids.iter().map(|id| FunctionId(id.0)) {
        let function = &mut functions[id.0 as usize];
        let calls = tail_calls_of(function).into_iter().filter(|call| group.members.contains_key(&call.0));
        let calls = calls.map(|call| std::ptr::from_ref(call.1)).collect();
        let mut body = function.body.take().unwrap_or_default();
        Member { group: &group, id, calls }.block(&mut body);
        bodies.push(body);

        let span = function.span;
        function.variables.truncate(function.parameter_count);
        let own = (0..).map(VariableId).zip(&function.variables).map(|(id, it)| match it.inout {
            true => Argument::Inout(Place::whole(id, it.ty.clone(), span)),
            false => Argument::Value(Expr::variable(id, it.ty.clone(), span)),
        });
        let call = Expr { kind: group.call(id, own.collect(), false, span), ty: function.returns.clone(), span };
        let statement =
            if call.ty == Type::Nothing { StatementKind::Call(call) } else { StatementKind::Return(Some(call)) };
        function.body = Some(vec![statement.at(span)]);
    }
    (merged.body, merged.variables) = (Some(choose(&mut bodies, 0, merged.span)), group.variables);
    functions.push(merged);
}

/// Runs one of the bodies, of which the first has this number.
fn choose(bodies: &mut [Vec<Statement>], first: usize, span: Span) -> Vec<Statement> {
    if let [only] = bodies {
        return mem::take(only);
    }
    let half = bodies.len() / 2;
    let operands = vec![Expr::variable(VariableId(0), Type::INT, span), Expr::int((first + half) as i64, span)];
    let early = (Expr::op(Op::Compare(Comparison::Less), operands, span), choose(&mut bodies[..half], first, span));
    vec![StatementKind::If(vec![early], choose(&mut bodies[half..], first + half, span)).at(span)]
}

impl Group<'_> {
    /// A call of a member. The other members' slots are emptied or, if they own nothing, are left as they are.
    fn call(&self, callee: FunctionId, arguments: Vec<Argument>, is_within: bool, span: Span) -> ExprKind {
        let (number, slots) = &self.members[&callee];
        let mut given: HashMap<_, _> = slots.iter().copied().zip(arguments).collect();
        given.insert(VariableId(0), Argument::Value(Expr::int(*number as i64, span)));
        let arguments =
            (0..).map(VariableId).zip(&self.variables[..self.parameter_count]).map(|(id, Variable { ty, .. })| {
                let stays = is_within && !ty.owns_memory(self.records);
                given.remove(&id).unwrap_or_else(|| {
                    Argument::Value(if stays { Expr::variable(id, ty.clone(), span) } else { self.blank(ty, span) })
                })
            });
        ExprKind::Call(self.id, arguments.collect())
    }

    /// A value that owns nothing.
    fn blank(&self, ty: &Type, span: Span) -> Expr {
        let kind = match ty {
            Type::Scalar(scalar) => return Expr::number(Number::from_bits(*scalar, 0), span),
            Type::Result(_) | Type::Nothing => {
                return Expr::builtin(Builtin::Err, [Expr::int(1, span)], ty.clone(), span);
            }
            Type::String => ExprKind::Constant(Value::String(Default::default())),
            Type::Array(_, None) => ExprKind::Constant(Value::Array(Default::default())),
            Type::Array(element, Some(length)) => {
                ExprKind::Repeat(Box::new(self.blank(element, span)), Box::new(Expr::int(*length as i64, span)))
            }
            Type::Record(id) => {
                let record = &self.records[id.0 as usize];
                let fields = record.fields.iter().take(if record.is_enum() { 1 } else { usize::MAX });
                ExprKind::Record(fields.map(|field| self.blank(&field.ty, span)).enumerate().collect())
            }
        };
        Expr { kind, ty: ty.clone(), span }
    }
}

/// Moves one function's body into its group.
struct Member<'g> {
    group: &'g Group<'g>,
    id: FunctionId,
    /// Its tail calls of members.
    calls: std::collections::HashSet<*const Expr>,
}

impl Rewrite for Member<'_> {
    fn variable(&mut self, id: &mut VariableId) {
        *id = self.group.members[&self.id].1[id.0 as usize];
    }

    fn expression(&mut self, expr: &mut Expr) {
        self.within(expr);
        if self.calls.contains(&std::ptr::from_ref(expr))
            && let ExprKind::Call(callee, arguments) = &mut expr.kind
        {
            expr.kind = self.group.call(*callee, mem::take(arguments), true, expr.span);
        }
    }
}
