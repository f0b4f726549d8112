//! Generic functions, records and enums. Each is checked once for every list of arguments that it is used with.

use std::rc::Rc;

use super::checker::{Checker, Outcome, Reported, all, counted};
use super::items::{FunctionItem, Lazy, Namespace};
use super::records::RecordItem;
use super::symbols::{Definition, Kind, Owner};
use super::tree::FunctionId;
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::model::{GenericArgument, RecordId, Type, angled};
use crate::source::Span;
use crate::syntax::ast::{self, TypeKind};

/// A generic item, as it is declared.
#[derive(Clone, Copy)]
pub(super) struct Template<'a> {
    pub namespace: Namespace,
    /// Into the checker's items of that kind.
    pub index: usize,
    pub item: ast::Item,
    pub parameters: &'a [ast::Generic],
}

pub(super) struct Instance<'a> {
    pub template: Template<'a>,
    pub arguments: Vec<GenericArgument>,
    /// Its first use, and the instance that holds that use.
    pub used_at: Span,
    pub within: Option<Rc<Self>>,
}

impl<'a> Checker<'a> {
    /// The function or the record of this index, whose parameters are none unless it is generic.
    pub(super) fn template(&self, namespace: Namespace, index: usize) -> Template<'a> {
        let (item, parameters) = match self.functions.get(index).filter(|_| namespace == Namespace::Function) {
            Some(function) => (function.declared().item, &function.declared().generics),
            None => (self.records[index].syntax.item, &self.records[index].syntax.generics),
        };
        Template { namespace, index, item, parameters }
    }

    /// What `name` stands for, if it is a generic parameter of what is being checked.
    pub(super) fn generic(&self, name: Span) -> Option<(Span, GenericArgument)> {
        let instance = self.body.instance.as_ref()?;
        let mut pairs = instance.template.parameters.iter().zip(&instance.arguments);
        pairs.find(|(it, _)| self.text(it.name) == self.text(name)).map(|(it, argument)| (it.name, argument.clone()))
    }

    pub(super) fn generic_type(&mut self, name: Span) -> Option<Type> {
        let (declared, GenericArgument::Type(ty)) = self.generic(name)? else { return None };
        self.note_reference(name, declared);
        Some(ty)
    }

    /// Reports names that are used twice, and lets an editor find the others.
    pub(super) fn declare_generics(&mut self, item: ast::Item, parameters: &[ast::Generic]) {
        for (position, parameter) in parameters.iter().enumerate().take(limits::NESTING) {
            let (name, text) = (parameter.name, self.text(parameter.name));
            if let Some(first) = parameters[..position].iter().find(|it| self.text(it.name) == text) {
                let error = Diagnostic::error(name, format!("the parameter `{text}` is already defined"));
                self.error(error.related(first.name, "first defined here"));
            }
            let kind = if parameter.is_constant { Kind::Constant } else { Kind::Generic };
            let (owner, signature) = (Owner::Scope(item.span), text.into());
            self.note_definition(|_| Definition { name, kind, owner, exported: false, signature, extent: name });
        }
    }

    fn generic_argument(&mut self, parameter: &ast::Generic, written: &ast::Type) -> Outcome<GenericArgument> {
        if !parameter.is_constant {
            return self.resolve_type(written).map(GenericArgument::Type);
        }
        let value = match &written.kind {
            &TypeKind::Number(value) => Some(value),
            TypeKind::Named(ast::Applied { path, arguments }) if arguments.is_empty() && !self.names_a_type(*path) => {
                let constant = self.constant_at(*path)?;
                self.settle(constant)?.integer()
            }
            TypeKind::Named(_) | TypeKind::Result(..) | TypeKind::Array(..) => None,
            TypeKind::Error => return Err(Reported),
        };
        let number = value.and_then(|value| i32::try_from(value).ok()?.try_into().ok());
        number.map(GenericArgument::Number).ok_or_else(|| {
            let message = format!("`{}` is a constant from 0 to {}", self.text(parameter.name), i32::MAX);
            self.error(Diagnostic::error(written.span, message).help("write an integer, or the name of a constant"))
        })
    }

    /// The arguments that are written after the name at `name`.
    pub(super) fn generic_arguments(
        &mut self,
        template: Template<'a>,
        written: &[ast::Type],
        name: Span,
    ) -> Outcome<Vec<GenericArgument>> {
        if written.len() == template.parameters.len() {
            return all(template
                .parameters
                .iter()
                .zip(written)
                .map(|(it, written)| self.generic_argument(it, written)));
        } else if template.parameters.is_empty() {
            return Err(self.not_generic(name));
        }
        let wanted = counted(template.parameters.len() as u64, "generic argument");
        let message = format!("`{}` takes {wanted}, but is given {}", self.text(name), written.len());
        Err(self.error(Diagnostic::error(name, message).help(format!("write `{}`", self.generic_heading(template)))))
    }

    pub(super) fn not_generic(&mut self, name: Span) -> Reported {
        let error = Diagnostic::error(name, format!("`{}` is not generic", self.text(name)));
        self.error(error.help("remove what stands between `<` and `>`"))
    }

    /// `name<T, N>`.
    pub(super) fn generic_heading(&self, template: Template) -> String {
        angled(self.text(template.item.name), template.parameters.iter().map(|it| self.text(it.name).to_owned()))
    }

    /// `name<u8, 3>`, with its types as they would be written at `place`.
    pub(super) fn instance_name(&self, instance: &Instance, place: Span) -> String {
        let name = |ty: &Type| if *ty == Type::Nothing { "nothing".into() } else { self.type_name(ty, place) };
        // An argument may hold another instance twice, and so on, which would double the name at each level.
        let short = |name: String| if name.len() > 100 { "...".into() } else { name };
        let arguments = instance
            .arguments
            .iter()
            .map(|it| it.name(|ty| if self.measure(ty).depth > 8 { "...".into() } else { short(name(ty)) }));
        angled(self.text(instance.template.item.name), arguments)
    }

    /// What a parameter lists.
    pub(super) fn choices(&mut self, parameter: &ast::Generic) -> Outcome<Vec<GenericArgument>> {
        let mut choices = Vec::new();
        for written in &parameter.choices {
            if let TypeKind::Named(named) = &written.kind
                && !parameter.is_constant
                && !self.names_a_type(named.path)
                && self.text(written.span).starts_with(char::is_uppercase)
            {
                let error = Diagnostic::error(
                    written.span,
                    format!("`{}` is no type, and there are no traits", self.text(written.span)),
                );
                return Err(self
                    .error(error.help("write only the name, or list the types that it may be, as in `T: u8 | f32`")));
            }
            let choice = self.detour(written.span, None, |checker| checker.generic_argument(parameter, written))??;
            choices.extend((!choices.contains(&choice)).then_some(choice));
        }
        Ok(choices)
    }

    /// The first parameter that does not list its argument.
    pub(super) fn unlisted(&mut self, template: Template<'a>, arguments: &[GenericArgument]) -> Outcome<Option<usize>> {
        for (position, (parameter, argument)) in template.parameters.iter().zip(arguments).enumerate() {
            if !parameter.choices.is_empty() && !self.choices(parameter)?.contains(argument) {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    /// The index of the function or the record that a template is with these arguments.
    pub(super) fn instance(
        &mut self,
        template: Template<'a>,
        arguments: Vec<GenericArgument>,
        used_at: Span,
    ) -> Outcome<usize> {
        let key = (template.namespace, template.index, arguments);
        if template.parameters.is_empty() {
            return Ok(template.index);
        } else if let Some(&known) = self.instances.get(&key) {
            return Ok(known);
        }
        if let Some(position) = self.unlisted(template, &key.2)? {
            let (parameter, found) =
                (&template.parameters[position], key.2[position].name(|ty| self.type_name(ty, used_at)));
            let message = format!(
                "`{}` is `{found}` here, which `{}` does not list",
                self.text(parameter.name),
                self.text(template.item.name)
            );
            let listed = parameter.choices[0].span.to(parameter.choices[parameter.choices.len() - 1].span);
            let error = Diagnostic::error(used_at, message).related(listed, "it can be one of these");
            return Err(self.error(error.help(format!("add `| {found}` to that list, or use one that is in it"))));
        }
        let instance =
            Rc::new(Instance { template, arguments: key.2.clone(), used_at, within: self.body.instance.clone() });
        let depth = std::iter::successors(Some(&*instance), |it| it.within.as_deref()).count();
        if depth > limits::INSTANCE_DEPTH || self.instances.len() >= limits::INSTANCES {
            let message = match depth > limits::INSTANCE_DEPTH {
                true => format!("this makes a chain of more than the limit of {} instances", limits::INSTANCE_DEPTH),
                false => format!("this makes more than the limit of {} generic instances", limits::INSTANCES),
            };
            return Err(
                self.error(Diagnostic::error(used_at, message).help("pass a value in place of a generic argument"))
            );
        }
        let index = if template.namespace == Namespace::Function {
            self.functions.push(FunctionItem::new(self.functions[template.index].syntax, Some(instance)));
            self.functions.len() - 1
        } else {
            self.records.push(RecordItem {
                syntax: self.records[template.index].syntax,
                instance: Some(instance),
                state: Lazy::Waiting,
            });
            self.records.len() - 1
        };
        self.instances.insert(key, index);
        Ok(index)
    }

    /// The instance for each combination of what a template lists. There are none if some parameter lists nothing.
    pub(super) fn listed_instances(&mut self, template: Template<'a>) -> Outcome<Vec<(Vec<GenericArgument>, usize)>> {
        let mut lists = vec![Vec::new()];
        for parameter in template.parameters {
            let choices = self.choices(parameter)?;
            let longer = lists
                .iter()
                .flat_map(|list| choices.iter().map(move |it| [&list[..], std::slice::from_ref(it)].concat()));
            lists = longer.take(limits::INSTANCES + 1).collect();
        }
        lists.into_iter().map(|list| Ok((list.clone(), self.instance(template, list, template.item.name)?))).collect()
    }

    /// Looks for unknown names in each generic item that has no instance, and notes what its other names mean. Any other
    /// error might depend on the arguments, which are made up.
    pub(super) fn try_unused_templates(&mut self) {
        let (functions, records) = (self.functions.len(), self.records.len());
        let used: std::collections::HashSet<_> = self.instances.keys().map(|key| (key.0, key.1)).collect();
        let declared =
            (0..functions).filter(|&index| self.functions[index].is_template()).map(|it| (Namespace::Function, it));
        let declared = declared
            .chain((0..records).filter(|&index| self.records[index].is_template()).map(|it| (Namespace::Record, it)));
        for (namespace, index) in declared.filter(|key| !used.contains(key)).collect::<Vec<_>>() {
            let template = self.template(namespace, index);
            let sample = |checker: &mut Self, parameter: &ast::Generic| {
                let any =
                    if parameter.is_constant { GenericArgument::Number(1) } else { GenericArgument::Type(Type::INT) };
                Ok(checker.choices(parameter)?.into_iter().next().unwrap_or(any))
            };
            let arguments = all(template.parameters.iter().map(|parameter| sample(self, parameter)));
            self.is_trial = true;
            match arguments.and_then(|arguments| self.instance(template, arguments, template.item.name)) {
                Ok(index) if namespace == Namespace::Function => self.check_function(FunctionId(index as u32)),
                Ok(index) => drop(self.fields(RecordId(index as u32), template.item.name)),
                Err(Reported) => {}
            }
            self.is_trial = false;
        }
        self.functions.truncate(functions);
        self.records.truncate(records);
    }
}
