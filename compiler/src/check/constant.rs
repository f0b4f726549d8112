//! Constants: checking each when it is first needed, and what a use of one is.

use super::checker::{Checker, Outcome};
use super::evaluate::{Evaluator, Stop};
use super::items::{Lazy, Namespace};
use super::operand::Operand;
use super::symbols::Kind;
use super::tree::{Constant, Expr, ExprKind};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::model::{Scalar, Type, Value};
use crate::source::Span;
use crate::syntax::ast;

pub(super) struct ConstantItem<'a> {
    pub syntax: &'a ast::Constant,
    pub state: Lazy<Outcome<(Value, Type)>>,
}

pub(super) fn too_large(span: Span) -> Diagnostic {
    let message = format!("this constant is larger than the limit of {} elements", limits::CONSTANT_SIZE);
    Diagnostic::error(span, message).help("build it at run time, with `assign`")
}

impl Checker<'_> {
    /// A use at `span` of the constant with this index.
    pub(super) fn constant(&mut self, index: usize, span: Span) -> Outcome<Operand> {
        let ConstantItem { syntax, state } = &self.constants[index];
        let (name, is_annotated) = (syntax.item.name, syntax.ty.is_some());
        let (value, ty) = match state {
            Lazy::Done(known) => known.clone()?,
            Lazy::Waiting => self.detour(span, None, |checker| checker.check_constant(index))??,
            Lazy::Checking => {
                let error = Diagnostic::error(span, format!("the constant `{}` depends on itself", self.text(name)));
                return Err(self.error(error.related(name, "defined here")));
            }
        };
        if let Value::Number(number) = value
            && !is_annotated
            && number.ty() != Scalar::Bool
        {
            return Ok(Operand::literal(number, span));
        }
        Ok(Operand::new(ExprKind::Constant(value), ty, span))
    }

    /// The constant that a path names.
    pub(super) fn constant_at(&mut self, path: ast::Path) -> Outcome<Operand> {
        let Some(module) = path.qualifier else { return self.name(path.name, path.name) };
        let file = self.imported(module).unwrap_or_else(|| Err(self.unknown_module(module)))?;
        let index = self.exported(module, file, Namespace::Constant, path.name)?;
        self.constant(index, path.span())
    }

    fn check_constant(&mut self, index: usize) -> Outcome<(Value, Type)> {
        let constant = &mut self.constants[index];
        constant.state = Lazy::Checking;
        let ast::Constant { item, ty, value } = constant.syntax;
        let checked = match ty {
            Some(annotation) => self.initial_value(Some(annotation), value).1,
            None => self.value(value).and_then(|operand| self.settle(operand.or_unsigned())),
        };
        let known = checked.and_then(|expr| {
            self.check_visible(*item, &expr.ty, ty.as_ref().map_or(expr.span, |ty| ty.span));
            let ty = expr.ty.clone();
            Ok((if self.is_simple(&expr) { self.evaluate(&expr)? } else { self.compute(expr)? }, ty))
        });
        self.note_item(*item, Kind::Constant, |checker| {
            let ty =
                known.as_ref().map(|known| format!(": {}", checker.type_name(&known.1, item.name))).unwrap_or_default();
            let text = Some(checker.text(value.span)).filter(|text| text.len() <= 60 && !text.contains(['\n', '\r']));
            format!("{}{ty} as {}", checker.text(item.name), text.unwrap_or("..."))
        });
        self.constants[index].state = Lazy::Done(known.clone());
        known
    }

    pub(super) fn evaluate(&mut self, expr: &Expr) -> Outcome<Value> {
        let mut evaluator = Evaluator { checker: self, work: self.constant_work };
        let (value, work) = (evaluator.value(expr), evaluator.work);
        self.constant_work = work;
        value.map_err(|(stop, span)| {
            let at_run_time = "build it at run time, with `assign`";
            self.error(match stop {
                Stop::Failure(kind) => Diagnostic::error(span, format!("this constant fails: {}", kind.message())),
                Stop::TooLarge => too_large(span),
                Stop::TooMuchWork => {
                    let message = format!(
                        "the constants together compute more than the limit of {} elements",
                        limits::CONSTANT_WORK
                    );
                    Diagnostic::error(span, message).help(at_run_time)
                }
            })
        })
    }

    pub(super) fn finished_constant(&self, constant: &ConstantItem) -> Option<Constant> {
        let (item, Lazy::Done(Ok((value, ty)))) = (constant.syntax.item, &constant.state) else { return None };
        let (name, doc) = (self.text(item.name).into(), self.doc(item.span));
        Some(Constant { name, span: item.name, doc, ty: ty.clone(), value: value.clone() })
    }
}
