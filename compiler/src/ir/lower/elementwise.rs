//! Array expressions, gathered into statements that one pass over the elements can serve.

use super::builtin::value_of;
use super::place::Unchecked;
use super::*;
use crate::check::tree::{Builtin, Expr, ExprKind};

/// An [`Elementwise`] under construction. What has been emitted since its last stage is its next setup.
struct Gathering<'e> {
    outer: Block,
    stages: Vec<Stage>,
    /// Each array operand, with its view.
    arrays: Vec<(&'e Expr, LocalId)>,
}

/// What is evaluated between an operand and the end of the whole array expression.
#[derive(Clone, Copy, PartialEq)]
enum Following {
    Quiet,
    /// Something that must not happen if an earlier operator fails, so the operand is finished first.
    Effects,
}

/// The operands of an expression that works element by element.
pub(super) fn array_operands(expr: &Expr) -> Option<Vec<&Expr>> {
    expr.ty.element()?;
    if let ExprKind::Op(_, operands) = &expr.kind {
        Some(operands.iter().collect())
    } else if let ExprKind::Builtin(Builtin::Clamp | Builtin::Each(_), arguments) = &expr.kind {
        Some(arguments.iter().map(value_of).collect())
    } else {
        None
    }
}

/// The type of a scalar, or of an array's elements.
fn scalar_of(expr: &Expr) -> Scalar {
    expr.ty.element().unwrap_or(&expr.ty).scalar().expect("the elements are scalars")
}

impl Lowering<'_> {
    pub(super) fn new_array(&mut self, expr: &Expr, home: Option<LocalId>) -> LocalId {
        let to = self.fresh(&expr.ty, home);
        self.elementwise(expr, expr.span, |this, _, length| this.sink_into_new(to.into(), length, expr.span));
        to
    }

    fn sink_into_new(&mut self, to: Place, length: Operand, site: Span) -> Sink {
        if self.is_resizable(&to) {
            self.emit(Statement::Allocate { to: to.clone(), length, contents: Contents::Unwritten, site });
        }
        Sink::Store { target: to.into(), overlapping: Vec::new() }
    }

    pub(super) fn reduce(&mut self, builtin: Builtin, array: &Expr, call: &Expr) -> LocalId {
        let (to, site) = (self.fresh(&call.ty, None), call.span);
        self.elementwise(array, site, |this, _, length| {
            if builtin == Builtin::Sum {
                Sink::Sum { to, check: Op::Add.can_fail(this.function.scalar(to)).then_some(site) }
            } else if builtin == Builtin::LaneSum {
                Sink::LaneSum { to }
            } else if matches!(builtin, Builtin::Any | Builtin::All) {
                Sink::Settle { to, decisive: builtin == Builtin::Any }
            } else {
                assert!(matches!(builtin, Builtin::Least | Builtin::Greatest), "{builtin:?} has no sink");
                this.require(length, Comparison::NotEqual, Operand::int(0), FailureKind::EmptyArray, site);
                Sink::Extreme { to, op: if builtin == Builtin::Least { Op::Min } else { Op::Max } }
            }
        });
        to
    }

    /// `reassign PLACE as` an array expression, with no temporary array where the place's own can serve.
    pub(super) fn store_array(&mut self, place: &tree::Place, unchecked: &Unchecked, expr: &Expr, site: Span) {
        let mut finished_apart = None;
        self.elementwise(expr, site, |this, arrays, length| {
            if let Type::Array(_, Some(fixed)) = place.ty {
                this.require_length(length, Operand::int(fixed as i64), site);
            }
            let target = this.check_place(unchecked);
            let overlaps = |view: &LocalId| this.origin(&(*view).into()).may_overlap(&target.place);
            let overlapping: Vec<_> = arrays.iter().map(|&(_, view)| view).filter(overlaps).collect();
            let keeps_length = arrays.iter().any(|(array, _)| this.is_steady_target(array, place));
            if target.range.is_some() || !this.is_resizable(&target.place) || keeps_length {
                let wanted = this.length(&target);
                this.require_length(length, wanted, site);
                this.unshare_within(&target.place, site);
                return Sink::Store { target, overlapping };
            }
            // After a failure the caller sees an `inout`, which must not hold unwritten elements.
            if overlapping.is_empty() && this.function.local(unchecked.local).role != Role::Inout {
                this.unshare_around(&target.place, site);
                return this.sink_into_new(target.place, length, site);
            }
            let result = this.temporary(&place.ty);
            finished_apart = Some((target.place, result));
            this.sink_into_new(result.into(), length, site)
        });
        if let Some((target, result)) = finished_apart {
            self.unshare_around(&target, site);
            self.write(target, Lowered::Part(result.into()), site);
        }
    }

    fn elementwise<'e>(
        &mut self,
        expr: &'e Expr,
        span: Span,
        sink: impl FnOnce(&mut Self, &[(&'e Expr, LocalId)], Operand) -> Sink,
    ) {
        let mut gathering =
            Gathering { outer: std::mem::take(&mut self.block), stages: Vec::new(), arrays: Vec::new() };
        let (result, length) = self.element(expr, Following::Quiet, &mut gathering);
        let length = length.expect("the expression is an array");
        let sink = sink(self, &gathering.arrays, length);
        self.end_setup(&mut gathering);
        self.block = gathering.outer;
        self.emit(Statement::Elementwise(Elementwise { stages: gathering.stages, result, length, sink, span }));
    }

    fn end_setup(&mut self, gathering: &mut Gathering) {
        if !self.block.is_empty() {
            gathering.stages.push(Stage::Setup(std::mem::take(&mut self.block)));
        }
    }

    /// What stands for each element of `expr`, and its length unless it is a scalar.
    fn element<'e>(
        &mut self,
        expr: &'e Expr,
        following: Following,
        gathering: &mut Gathering<'e>,
    ) -> (Element, Option<Operand>) {
        let Some(operands) = array_operands(expr).filter(|_| following == Following::Quiet) else {
            return self.leaf(expr, following, gathering);
        };
        let mut elements = Vec::new();
        let mut lengths = Vec::new();
        for (position, operand) in operands.iter().enumerate() {
            let quiet = operands[position + 1..].iter().all(|later| self.effects.is_quiet(later));
            let (element, length) =
                self.element(operand, if quiet { following } else { Following::Effects }, gathering);
            elements.push(element);
            lengths.extend(length);
        }
        let length = *lengths.iter().find(|length| length.integer().is_some()).unwrap_or(&lengths[0]);
        for other in lengths.into_iter().filter(|&other| other != length) {
            self.require_length(other, length, expr.span);
        }
        self.end_setup(gathering);
        if let ExprKind::Builtin(Builtin::Each(function), _) = expr.kind {
            let [to, returned] = [(); 2].map(|()| self.function.add_scalar(scalar_of(expr)));
            let function = self.reached.id(function);
            gathering.stages.push(Stage::Call(EachCall { to, returned, function, operands: elements, length }));
            return (Element::Computed(to), Some(length));
        }
        let types: Vec<_> = operands.iter().map(|operand| scalar_of(operand)).collect();
        let mut apply = |op: Op, operands| {
            let ty = types[op.typed_operand()];
            let to = self.function.add_scalar(op.result(ty));
            gathering.stages.push(Stage::Apply {
                to,
                op,
                operands,
                length,
                check: op.can_fail(ty).then_some(expr.span),
            });
            Element::Computed(to)
        };
        let result = if let ExprKind::Op(op, _) = expr.kind {
            apply(op, elements)
        } else {
            let raised = apply(Op::Max, elements[..2].to_vec());
            apply(Op::Min, vec![raised, elements[2]])
        };
        (result, Some(length))
    }

    fn leaf<'e>(
        &mut self,
        expr: &'e Expr,
        following: Following,
        gathering: &mut Gathering<'e>,
    ) -> (Element, Option<Operand>) {
        let mut part = match self.lower(expr) {
            Lowered::Scalar(operand) => return (Element::Scalar(operand), None),
            Lowered::Part(part) => part,
        };
        let root = tree::VariableId(self.origin(&part.place).local.0);
        if following == Following::Effects && self.passed_inout.contains(&root) {
            part = self.copy(Lowered::Part(part), expr.span).part();
        }
        let length = self.length(&part);
        let element = expr.ty.element().expect("an operand is a scalar or an array").clone();
        let view = self.view(&Type::array(element, None), part);
        gathering.arrays.push((expr, view));
        (Element::Array(view), Some(length))
    }
}
