//! Finding generic arguments from the types of the values that are given.

use super::checker::{Checker, Reported};
use super::generics::Template;
use super::operand::{Guess, leaf};
use crate::diagnostic::Diagnostic;
use crate::model::{GenericArgument, Type};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind, TypeKind};

pub(super) struct Inference<'a> {
    template: Template<'a>,
    /// For each parameter, what it has to be, and else the common type of the values that could be converted to it.
    found: Vec<(Option<GenericArgument>, Guess)>,
}

impl<'a> Inference<'a> {
    pub(super) fn new(template: Template<'a>) -> Self {
        Self { template, found: vec![(None, Guess::UNKNOWN); template.parameters.len()] }
    }

    fn position(&self, checker: &Checker, name: Span) -> Option<usize> {
        self.template.parameters.iter().position(|it| checker.text(it.name) == checker.text(name))
    }

    fn fix(&mut self, checker: &Checker, name: Span, argument: GenericArgument) {
        let is_constant = matches!(argument, GenericArgument::Number(_));
        if let Some(at) =
            self.position(checker, name).filter(|&at| self.template.parameters[at].is_constant == is_constant)
        {
            self.found[at].0.get_or_insert(argument);
        }
    }

    /// Takes note of a value that is given where the type `written` is wanted. Where the two differ, it learns nothing.
    pub(super) fn learn(&mut self, checker: &Checker, written: &ast::Type, given: &Guess, can_widen: bool) {
        let within = |this: &mut Self, written: &ast::Type, ty: &Type| {
            this.learn(checker, written, &given.with_type(ty.clone()), false)
        };
        let arguments: Vec<&ast::Type> = match (&written.kind, &given.ty) {
            (TypeKind::Named(named), ty) if named.arguments.is_empty() => {
                let name =
                    Some(named.path.name).filter(|_| named.path.qualifier.is_none() && *leaf(ty) != Type::Nothing);
                if let Some(name) = name.filter(|_| given.firm && !(can_widen && ty.scalar().is_some())) {
                    self.fix(checker, name, GenericArgument::Type(ty.clone()));
                } else if let Some(at) = name.and_then(|name| self.position(checker, name)) {
                    let common = &mut self.found[at].1;
                    *common = common.join(given).unwrap_or(common.clone());
                }
                return;
            }
            (TypeKind::Array(element, length), Type::Array(ty, count)) => {
                if let (Some(ExprKind::Name(name)), Some(count)) = (length.as_ref().map(|it| &it.kind), *count) {
                    self.fix(checker, *name, GenericArgument::Number(count as u32));
                }
                return within(self, element, ty);
            }
            (TypeKind::Result(payload, _), Type::Result(ty)) => return within(self, payload, ty),
            (TypeKind::Result(payload, error), _) => [&**payload].into_iter().chain(error.as_deref()).collect(),
            (TypeKind::Named(named), _) => named.arguments.iter().collect(),
            (TypeKind::Array(..) | TypeKind::Number(_) | TypeKind::Error, _) => return,
        };
        let Type::Record(id) = given.ty else { return };
        let instance = checker.records[id.0 as usize].instance.iter().flat_map(|instance| &instance.arguments);
        for (written, argument) in arguments.into_iter().zip(instance) {
            if let GenericArgument::Type(ty) = argument {
                within(self, written, ty);
            } else if let TypeKind::Named(ast::Applied { path: ast::Path { qualifier: None, name }, .. }) = written.kind
            {
                self.fix(checker, name, argument.clone());
            }
        }
    }

    /// The arguments, or the position of the first that is not known.
    pub(super) fn finish(&self) -> Result<Vec<GenericArgument>, usize> {
        let argument = |(position, (fixed, common)): (usize, &(Option<GenericArgument>, Guess))| {
            let is_known = common.ty != Type::Nothing && !self.template.parameters[position].is_constant;
            fixed.clone().or(is_known.then(|| GenericArgument::Type(common.clone().widened().ty))).ok_or(position)
        };
        self.found.iter().enumerate().map(argument).collect()
    }

    pub(super) fn refuse(&self, checker: &mut Checker, position: usize, name: Span) -> Reported {
        let parameter = checker.text(self.template.parameters[position].name);
        let error = Diagnostic::error(
            name,
            format!("cannot tell what `{parameter}` is in this use of `{}`", checker.text(name)),
        );
        checker.error(error.help(format!("say so after the name: `{}`", checker.generic_heading(self.template))))
    }
}
