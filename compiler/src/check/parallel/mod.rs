//! `parallel for`: the proof that its iterations write apart, and the function that each thread calls.
//!
//! An iteration with the counter `i` may touch a written array only from `i * k` up to `(i + step) * k`, for one `k`. A
//! thread is then given just the part of the array that its iterations cover, so no two threads can reach one element.

mod bounds;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use self::bounds::{Bounds, Polynomial, Range, Unknown};
use super::checker::Checker;
use super::tree::*;
use super::views::as_int;
use super::walk::{Rewrite, find_changed, walk_expressions, walk_statements};
use crate::diagnostic::Diagnostic;
use crate::model::{Comparison, Number, Op, Type};
use crate::source::Span;

/// A variable from outside the loop, and the fields that lead to a part of it.
type Root = (VariableId, Vec<usize>);

/// An array that the loop writes.
struct Output {
    /// The parameters for `k`, for where the thread's part starts, and for that part.
    parameters: [VariableId; 3],
    /// `k`, and the use that gave it.
    unit: Option<(Polynomial, Span)>,
    span: Span,
}

/// Checks a loop's body, and makes it name only its own variables and new ones, which will be its parameters.
struct Outliner<'c, 'a> {
    checker: &'c mut Checker<'a>,
    variables: &'c mut Vec<Variable>,
    bounds: Bounds,
    step: Range,
    outputs: BTreeMap<Root, Output>,
    inputs: BTreeMap<Unknown, VariableId>,
    assumed: BTreeSet<Unknown>,
    span: Span,
}

impl Checker<'_> {
    /// Makes a call of each `parallel for` in a block that has no errors, the inner ones first.
    pub(super) fn outline_parallel_loops(
        &mut self,
        block: &mut [Statement],
        variables: &mut Vec<Variable>,
        name: &str,
    ) {
        for statement in block {
            statement.blocks_mut().into_iter().for_each(|inner| self.outline_parallel_loops(inner, variables, name));
            if let StatementKind::ForRange { is_parallel: true, .. } = statement.kind {
                statement.kind = StatementKind::Call(self.outline(statement.clone(), variables, name));
            }
        }
    }

    fn outline(&mut self, statement: Statement, variables: &mut Vec<Variable>, name: &str) -> Expr {
        let StatementKind::ForRange { variable, from, to, step, mut body, .. } = statement.kind else {
            unreachable!("it is a loop")
        };
        let (span, step) = (statement.span, as_int(step.unwrap_or(Expr::int(1, statement.span))));
        self.refuse_exits(&body, false);
        let bounds = own_variables(variable, &body);
        let (outputs, inputs, assumed) = Default::default();
        let mut outliner =
            Outliner { step: bounds.of(&step), checker: self, variables, bounds, outputs, inputs, assumed, span };
        let limits = [Type::INT; 4].map(|ty| outliner.parameter(String::new(), ty, false));
        if outliner.step.exact().is_none_or(|step| !step.is_natural()) {
            let message = "a `parallel for` counts up, by a step that is a constant or a variable".into();
            outliner.refuse(step.span, message, "count up, and put any other step in a variable first");
            return Expr::int(0, span);
        }
        outliner.find_outputs(&body);
        outliner.block(&mut body);

        let [first, last, stride] = [0, 1, 2].map(|at| Expr::variable(limits[at], Type::INT, step.span));
        // The passes do more with a step that they know.
        let stride = if step.integer().is_some() { step.clone() } else { stride };
        let body = vec![
            StatementKind::ForRange { variable, from: first, to: last, step: Some(stride), is_parallel: false, body }
                .at(span),
        ];
        let arguments = [from, to, step].map(Argument::Value).into_iter().chain(outliner.arguments()).collect();
        let Outliner { outputs, inputs, .. } = outliner;
        let parameters =
            limits.into_iter().chain(outputs.values().flat_map(|it| it.parameters)).chain(inputs.into_values());
        let mut function =
            Function { parallel: Some(outputs.len()), ..Function::empty(&format!("{name}_loop"), span, Origin::User) };
        let mut numbers = Renumbering { old: variables, new: &mut function.variables, known: HashMap::new() };
        function.parameter_count = parameters.map(|mut id| numbers.variable(&mut id)).count();
        numbers.block(function.body.insert(body));
        Expr { kind: ExprKind::Call(self.add_function(function), arguments), ty: Type::Nothing, span }
    }

    fn refuse_exits(&mut self, block: &[Statement], is_in_inner_loop: bool) {
        for statement in block {
            if matches!(statement.kind, StatementKind::Return(_))
                || matches!(statement.kind, StatementKind::Break) && !is_in_inner_loop
            {
                let error = Diagnostic::error(
                    statement.span,
                    "a `parallel for` cannot be left early, since later iterations may have run",
                );
                self.error(error.help("store each iteration's outcome in an array, and look at that after the loop"));
            }
            let is_loop = matches!(
                statement.kind,
                StatementKind::While(..) | StatementKind::ForRange { .. } | StatementKind::ForEach { .. }
            );
            statement.blocks().into_iter().for_each(|inner| self.refuse_exits(inner, is_in_inner_loop || is_loop));
        }
    }

    /// Reports each loop that prints, or calls what does. Every function must have been checked.
    pub(super) fn refuse_parallel_effects(&mut self) {
        let mut quiet = BTreeSet::new();
        for id in (0..self.functions.len() as u32).map(FunctionId) {
            if self.tree(id).is_some_and(|function| function.parallel.is_some())
                && let Err(effect) = self.reach(id, &mut quiet)
            {
                quiet.clear();
                self.error(
                    effect
                        .refusal("a `parallel for`")
                        .help("store each iteration's result in an array, and use that after the loop"),
                );
            }
        }
    }
}

fn own_variables(counter: VariableId, body: &[Statement]) -> Bounds {
    let mut changed = Vec::new();
    find_changed(body, &mut changed);
    let changed: BTreeSet<_> = changed.into_iter().collect();
    let own = [(counter, Range::exactly(Polynomial::unknown(Unknown::Counter)))].into();
    let mut bounds = Bounds { own, view_indices: HashMap::new() };
    walk_statements(body, &mut |statement| {
        if let StatementKind::Assign(variable, value) = &statement.kind {
            bounds.own.insert(*variable, if changed.contains(variable) { Range::default() } else { bounds.of(value) });
            // Only the checker makes these, and it never changes them.
            if let index @ Expr { kind: ExprKind::Builtin(Builtin::Offset | Builtin::Edge(false), _), .. } =
                bounds.origin(value)
            {
                bounds.view_indices.insert(*variable, index.clone());
            }
        } else if let StatementKind::ForRange { variable, from, to, step, .. } = &statement.kind {
            let counts_up = step.as_ref().is_none_or(|step| step.integer() > Some(0));
            bounds.own.insert(*variable, if counts_up { bounds.between(from, to) } else { Range::default() });
        } else if let StatementKind::Declare(variable) | StatementKind::ForEach { variable, .. } = statement.kind {
            bounds.own.insert(variable, Range::default());
        }
    });
    bounds
}

fn root_of(place: &Place) -> Root {
    let field = |step: &Step| if let Access::Field(field) = step.access { Some(field) } else { None };
    (place.variable, place.steps.iter().map_while(field).collect())
}

/// The arguments of a builtin that makes an index into a view.
fn view_operands(index: &Expr, wanted: Builtin) -> Option<Vec<&Expr>> {
    let ExprKind::Builtin(builtin, arguments) = &index.kind else { return None };
    (*builtin == wanted).then(|| arguments.iter().flat_map(Argument::expressions).collect())
}

impl Outliner<'_, '_> {
    fn parameter(&mut self, name: String, ty: Type, inout: bool) -> VariableId {
        self.variables.push(Variable { name, ty, inout, span: self.span });
        VariableId(self.variables.len() as u32 - 1)
    }

    fn place_of(&self, (variable, fields): &Root) -> Place {
        let whole = Place::whole(*variable, self.variables[variable.0 as usize].ty.clone(), self.span);
        fields.iter().fold(whole, |place, &field| {
            let Type::Record(id) = place.ty else { unreachable!("only a record has fields") };
            place.then(
                Access::Field(field),
                self.checker.checked_fields(id).types[field].clone().unwrap_or(Type::Nothing),
                self.span,
            )
        })
    }

    fn value_of(&self, unknown: &Unknown) -> Expr {
        let (Unknown::Value(root) | Unknown::Length(root)) = unknown else { return Expr::int(0, self.span) };
        let value = self.place_of(root).read(self.variables[root.0.0 as usize].ty.clone());
        if let Unknown::Length(_) = unknown {
            Expr::builtin(Builtin::Length, [value], Type::INT, self.span)
        } else {
            value
        }
    }

    fn name_of(&self, root: &Root) -> String {
        self.variables[root.0.0 as usize].name.clone()
    }

    fn refuse(&mut self, span: Span, message: String, help: &str) {
        let word = Span { end: self.span.start + "parallel".len() as u32, ..self.span };
        self.checker.error(Diagnostic::error(span, message).related(word, "in this loop").help(help));
    }

    fn find_outputs(&mut self, body: &[Statement]) {
        let mut places = Vec::new();
        walk_statements(body, &mut |statement| {
            if let StatementKind::Reassign(place, _) | StatementKind::Update(place, _) = &statement.kind {
                places.push(place.clone());
            } else if let StatementKind::Free(variable) = statement.kind {
                places.push(Place::whole(variable, Type::Nothing, statement.span));
            }
        });
        walk_expressions(body, &mut |expr| {
            if let ExprKind::Builtin(Builtin::Write(_), arguments) = &expr.kind
                && let Argument::Inout(bytes) = &arguments[0]
            {
                places.push(bytes.clone().then(Access::Slice(None, None), bytes.ty.clone(), expr.span));
            } else if let ExprKind::Call(_, arguments) | ExprKind::Builtin(_, arguments) = &expr.kind {
                places.extend(
                    arguments
                        .iter()
                        .filter_map(|it| if let Argument::Inout(place) = it { Some(place.clone()) } else { None }),
                );
            }
        });
        places.retain(|place| !self.bounds.own.contains_key(&place.variable));
        for place in places {
            let (root, span) = (root_of(&place), place.span);
            let (name, ty) = (self.name_of(&root), self.place_of(&root).ty);
            let Some(element) = ty.element().filter(|_| place.steps.len() > root.1.len()) else {
                let help = match ty.element() {
                    Some(_) => "change only the iteration's own element, row or chunk",
                    None => "give each iteration an element of an array, and combine those after the loop",
                };
                self.refuse(
                    span,
                    format!("every iteration changes `{}`", self.checker.text(span).trim_start_matches("free ")),
                    help,
                );
                continue;
            };
            if !self.outputs.contains_key(&root) {
                self.check_shareable(element, span);
                let parameters = [
                    (String::new(), Type::INT),
                    (String::new(), Type::INT),
                    (name, Type::array(element.clone(), None)),
                ];
                let parameters = parameters.map(|(name, ty)| self.parameter(name, ty.clone(), ty != Type::INT));
                self.outputs.insert(root, Output { parameters, unit: None, span });
            }
        }
    }

    /// The references to a buffer are counted by one thread alone.
    fn check_shareable(&mut self, ty: &Type, span: Span) {
        if self.checker.measure(ty).owns_memory {
            let message =
                format!("threads cannot share {}, which holds memory of its own", self.checker.describe(ty, span));
            let help = "use flat arrays or a view, name a record's arrays as its fields, or `assign` each of a list of slices before the loop";
            self.refuse(span, message, help);
        }
    }

    /// Proves that an index or a slice of a written array is the iteration's own, and makes it one of the thread's part.
    fn confine(&mut self, root: &Root, access: &mut Access, span: Span) {
        let (name, output) = (self.name_of(root), &self.outputs[root]);
        let (start, written) = (Expr::variable(output.parameters[1], Type::INT, span), output.span);
        let known = output.unit.clone();
        match (self.unit(access), known) {
            (Some(unit), None) => _ = self.outputs.get_mut(root).map(|output| output.unit = Some((unit, span))),
            (Some(unit), Some((first, _))) if unit == first => {}
            (Some(_), Some((_, first))) => {
                let message = format!(
                    "this and `{}` divide `{name}` among the iterations in different ways",
                    self.checker.text(first)
                );
                self.refuse(span, message, "multiply the counter by the same amount in both");
            }
            (None, _) => {
                let is_read = self.checker.text(span) != self.checker.text(written);
                let help = "for the counter `i`, use `a[i]`, the rows `v[i]` or `v[2 * i + 1]`, or the chunk `a[i * n..(i + 1) * n]` for a variable or a constant `n`";
                let help = if is_read { &format!("{help}; read anything else from a copy") } else { help };
                self.refuse(span, format!("another iteration may write this part of `{name}`"), help);
            }
        }
        for (position, index) in access.operands_mut().enumerate() {
            self.expression(index);
            let (whole, start) = (as_int(index.clone()), start.clone());
            // Only a slice's end can be less than the start of the part, and it then fails anyway.
            *index = match position {
                0 => Expr::builtin(Builtin::Rebased, [whole, start], Type::INT, span),
                _ => Expr::op(Op::SaturatingSubtract, vec![whole, start], span),
            };
        }
    }

    /// Confines the bytes of `T.read_le` or one of its like, if it is given all of a written array.
    fn confine_number(&mut self, call: &mut Expr) -> Option<()> {
        let ExprKind::Builtin(Builtin::Read(_) | Builtin::Write(_), arguments) = &mut call.kind else { return None };
        let [bytes, Argument::Value(at), value @ ..] = &mut arguments[..] else { return None };
        let root = match &*bytes {
            Argument::Value(array) => array.as_fields()?,
            Argument::Inout(place) => Some(root_of(place)).filter(|root| root.1.len() == place.steps.len())?,
        };
        let array = self.outputs.get(&root)?.parameters[2];
        let part = Place::whole(array, self.variables[array.0 as usize].ty.clone(), call.span);
        let number = if let [Argument::Value(value)] = value {
            self.expression(value);
            *bytes = Argument::Inout(part);
            &value.ty
        } else {
            *bytes = Argument::Value(part.read(part.ty.clone()));
            &call.ty
        };
        let (first, size) = (as_int(at.clone()), Expr::int(number.scalar()?.bytes() as i64, call.span));
        let end = Expr::op(Op::Add, vec![first.clone(), size], call.span);
        let mut range = Access::Slice(Some(Box::new(first)), Some(Box::new(end)));
        self.confine(&root, &mut range, call.span);
        *at = range.operands_mut().next()?.clone();
        Some(())
    }

    /// The `k` for which an access lies within its iteration's share.
    fn unit(&mut self, access: &Access) -> Option<Polynomial> {
        let (first, end) = match access {
            Access::Index(index) => (&**index, None),
            Access::Slice(from, to) => (from.as_deref()?, Some(to.as_deref()?)),
            Access::Field(_) => return None,
        };
        let first = self.bounds.origin(first);
        let (first, end, stride) =
            match (view_operands(first, Builtin::Offset), view_operands(first, Builtin::Edge(false))) {
                (Some(row), _) => (row[0], None, Some(row[1])),
                (_, Some(rectangle)) => (rectangle[0], Some(rectangle[1]), Some(rectangle[4])),
                _ => (first, end, None),
            };
        let (low, high) = (self.bounds.of(first), self.bounds.of(end.unwrap_or(first)));
        let stride = stride.map_or(Range::exactly(Polynomial::constant(1)), |stride| self.bounds.of(stride));
        let counter = Polynomial::unknown(Unknown::Counter);
        // The loop is split only if its step is at least 1.
        let nexts = [counter.plus(self.step.exact()?)?, counter.plus(&Polynomial::constant(1))?];
        let proves = |least: &Polynomial| {
            let unit = Some(least.slope()).filter(|unit| unit.is_natural() && !unit.0.is_empty())?;
            let limit = |next: &Polynomial| next.times(&unit)?.minus(&Polynomial::constant(end.is_none().into()));
            let fits = |limit: Polynomial| {
                high.high.iter().any(|most| limit.minus(most).is_some_and(|room| room.is_natural()))
            };
            let is_below = nexts.iter().filter_map(limit).any(fits);
            (is_below && least.minus(&counter.times(&unit)?)?.is_natural()).then_some(unit)
        };
        let unit = low.low.iter().find_map(proves)?.times(stride.exact()?)?;
        self.assumed.extend([low, high, stride, self.step.clone()].into_iter().flat_map(|range| range.assumed));
        Some(unit)
    }

    fn input(&mut self, unknown: Unknown, expr: &mut Expr) {
        if !self.inputs.contains_key(&unknown) {
            let name = if let Unknown::Value(root @ (_, fields)) = &unknown
                && fields.is_empty()
            {
                self.name_of(root)
            } else {
                String::new()
            };
            if expr.ty != Type::String {
                self.check_shareable(expr.ty.element().unwrap_or(&expr.ty), expr.span);
            }
            let parameter = self.parameter(name, expr.ty.clone(), false);
            self.inputs.insert(unknown.clone(), parameter);
        }
        expr.kind = ExprKind::Variable(self.inputs[&unknown]);
    }

    /// Those after the bounds and the step.
    fn arguments(&self) -> Vec<Argument> {
        let span = self.span;
        let is_natural = |it| {
            Expr::op(Op::Compare(Comparison::GreaterOrEqual), vec![as_int(self.value_of(it)), Expr::int(0, span)], span)
        };
        let both = |a, b| Expr::op(Op::And, vec![a, b], span);
        let may_split = self.assumed.iter().map(is_natural).fold(Expr::number(Number::bool(true), span), both);
        let lengths = self.outputs.keys().map(|root| self.value_of(&Unknown::Length(root.clone())));
        let size = lengths.fold(Expr::int(0, span), |a, b| Expr::op(Op::WrappingAdd, vec![a, b], span));
        let mut arguments =
            vec![Argument::Value(Expr::op(Op::Select, vec![may_split, size, Expr::int(-1, span)], span))];
        for (root, output) in &self.outputs {
            let times =
                |a, b| self.checker.prelude_call("capped_product", vec![a, as_int(self.value_of(b))], Type::INT, span);
            let terms = output
                .unit
                .iter()
                .flat_map(|unit| &unit.0.0)
                .map(|(product, &factor)| product.iter().fold(Expr::int(factor, span), times));
            let unit = terms.reduce(|a, b| Expr::op(Op::SaturatingAdd, vec![a, b], span)).unwrap_or(Expr::int(0, span));
            arguments.extend([
                Argument::Value(unit),
                Argument::Value(Expr::int(0, span)),
                Argument::Inout(self.place_of(root)),
            ]);
        }
        arguments.into_iter().chain(self.inputs.keys().map(|unknown| Argument::Value(self.value_of(unknown)))).collect()
    }
}

impl Rewrite for Outliner<'_, '_> {
    fn variable(&mut self, _: &mut VariableId) {}

    fn place(&mut self, place: &mut Place) {
        let root = root_of(place);
        let Some(output) = self.outputs.get(&root).filter(|_| place.steps.len() > root.1.len()) else {
            return place.indices_mut().for_each(|index| self.expression(index));
        };
        place.variable = output.parameters[2];
        place.steps.drain(..root.1.len());
        let (first, rest) = place.steps.split_first_mut().expect("it is a part of the array");
        self.confine(&root, &mut first.access, first.span);
        rest.iter_mut().flat_map(|step| step.access.operands_mut()).for_each(|index| self.expression(index));
    }

    fn expression(&mut self, expr: &mut Expr) {
        let written = |array: &Expr| array.as_fields().filter(|root| self.outputs.contains_key(root));
        if let Some(root) = expr.as_fields().filter(|root| !self.bounds.own.contains_key(&root.0)) {
            if self.outputs.keys().any(|(variable, fields)| *variable == root.0 && fields.starts_with(&root.1)) {
                let message =
                    format!("this reads all of `{}`, which other iterations write", self.checker.text(expr.span));
                return self.refuse(expr.span, message, "read only the iteration's own part, or read from a copy");
            }
            self.input(Unknown::Value(root), expr);
        } else if let Some(root) = view_operands(expr, Builtin::Length).and_then(|operands| written(operands[0])) {
            self.input(Unknown::Length(root), expr);
        } else if let ExprKind::Access(base, access) = &mut expr.kind
            && let Some(root) = written(base)
        {
            let array = self.outputs[&root].parameters[2];
            **base = Expr::variable(array, self.variables[array.0 as usize].ty.clone(), base.span);
            self.confine(&root, access, expr.span);
        } else if self.confine_number(expr).is_none() {
            self.within(expr);
        }
    }
}

/// Gives the variables of a loop numbers of their own, in the order that it meets them.
struct Renumbering<'v> {
    old: &'v [Variable],
    new: &'v mut Vec<Variable>,
    known: HashMap<VariableId, VariableId>,
}

impl Rewrite for Renumbering<'_> {
    fn variable(&mut self, id: &mut VariableId) {
        *id = *self.known.entry(*id).or_insert_with(|| {
            self.new.push(self.old[id.0 as usize].clone());
            VariableId(self.new.len() as u32 - 1)
        });
    }
}
