//! The entry file's exports as they are written, for the bindings.

use super::checker::{Checker, Outcome, all};
use super::items::Namespace;
use super::tree::FunctionId;
use crate::interface::{Export, ExportedParameter};
use crate::model::Written;
use crate::syntax::ast::{self, ExprKind, TypeKind};

impl Checker<'_> {
    /// Describes the function of this index, and adds its instances to `functions`.
    pub(super) fn export(&mut self, index: usize, functions: &mut Vec<FunctionId>) -> Outcome<Export> {
        let (syntax, template) = (self.functions[index].declared(), self.template(Namespace::Function, index));
        let generics = all(syntax.generics.iter().map(|it| Ok((self.text(it.name).into(), self.choices(it)?))))?;
        let instances = self.listed_instances(template)?.into_iter().map(|(arguments, index)| {
            functions.push(FunctionId(index as u32));
            (arguments, functions.len() - 1)
        });
        let instances = instances.collect();
        let parameters = syntax.parameters.iter().map(|parameter| {
            let (passing, ty) = self.passing(&parameter.ty);
            ExportedParameter {
                name: self.text(parameter.name).into(),
                passing,
                written: self.written(ty, &syntax.generics),
            }
        });
        Ok(Export {
            name: self.text(syntax.item.name).into(),
            span: syntax.item.name,
            generics,
            parameters: parameters.collect(),
            returns: syntax.returns.as_ref().map_or(Written::Plain, |ty| self.written(ty, &syntax.generics)),
            instances,
        })
    }

    /// Where a type mentions `usize` or one of these parameters.
    pub(super) fn written(&self, ty: &ast::Type, generics: &[ast::Generic]) -> Written {
        let parameter = |name| {
            let is_one = generics.iter().any(|it| self.text(it.name) == self.text(name));
            if is_one { Written::Parameter(self.text(name).into()) } else { Written::Plain }
        };
        let parts: Vec<_> = match &ty.kind {
            TypeKind::Named(_) if self.is_usize(ty) && generics.iter().all(|it| self.text(it.name) != "usize") => {
                return Written::Usize;
            }
            TypeKind::Named(ast::Applied { path, arguments }) if arguments.is_empty() && path.qualifier.is_none() => {
                return parameter(path.name);
            }
            TypeKind::Named(named) => named.arguments.iter().map(|it| self.written(it, generics)).collect(),
            TypeKind::Result(payload, error) => {
                [&**payload].into_iter().chain(error.as_deref()).map(|it| self.written(it, generics)).collect()
            }
            TypeKind::Array(element, length) => {
                let length = if let Some(ExprKind::Name(name)) = length.as_ref().map(|it| &it.kind) {
                    parameter(*name)
                } else {
                    Written::Plain
                };
                vec![self.written(element, generics), length]
            }
            TypeKind::Number(_) | TypeKind::Error => Vec::new(),
        };
        if parts.iter().all(|part| *part == Written::Plain) { Written::Plain } else { Written::Parts(parts) }
    }
}
