//! The public function for an export that is generic, or has a view, a `usize` or an error of its own. It calls the plain
//! function of one instance.

use std::collections::BTreeMap;

use chuchu::interface::{Export, Function, Interface, Parameter, Passing};
use chuchu::model::{GenericArgument, Scalar, Type, Written, angled};

use super::functions::PRELUDE_VARIANTS;
use super::names::{RUNTIME, Scope};
use super::types::{Site, Types, primitive};
use super::{Context, docs, indent};

/// The payload and the error of a `result<T, E>`.
pub(super) fn typed_result<'a>(interface: &'a Interface, ty: &Type) -> Option<(&'a Type, &'a Type)> {
    let Type::Record(id) = ty else { return None };
    let record = Some(&interface.records[id]).filter(|record| record.is_built_in)?;
    let [(_, GenericArgument::Type(payload)), (_, GenericArgument::Type(error))] = &record.generics[..] else {
        return None;
    };
    Some((payload, error))
}

pub(super) fn is_wrapped(interface: &Interface, export: &Export) -> bool {
    !export.generics.is_empty()
        || export.returns != Written::Plain
        || export.parameters.iter().any(|it| it.passing == Passing::View || it.written == Written::Usize)
        || typed_result(interface, &interface.functions[export.instances[0].1].returns).is_some()
}

/// The number types among a parameter's choices, in a fixed order.
fn scalars(choices: &[GenericArgument]) -> Vec<Scalar> {
    let scalar =
        |choice: &GenericArgument| if let GenericArgument::Type(Type::Scalar(it)) = choice { Some(*it) } else { None };
    let mut scalars: Vec<_> = choices.iter().filter_map(scalar).collect();
    scalars.sort();
    scalars
}

/// The sealed trait for each set of types that a generic parameter lists.
pub(super) struct Traits(BTreeMap<Vec<Scalar>, String>);

impl Traits {
    pub(super) fn new(interface: &Interface, scope: &mut Scope) -> Self {
        let mut names = BTreeMap::new();
        for set in
            interface.exports.iter().flat_map(|it| &it.generics).map(|it| scalars(&it.1)).filter(|set| !set.is_empty())
        {
            let words: Vec<_> = set.iter().map(|&scalar| super::names::camel_case(primitive(scalar))).collect();
            names.entry(set).or_insert_with(|| scope.claim(&words.join("Or")));
        }
        Self(names)
    }

    pub(super) fn definitions(&self, types: &Types, ffi: &str) -> Vec<String> {
        let definition = |(set, name): (&Vec<Scalar>, &String)| {
            let listed = set.iter().map(|&it| format!("`{}`", primitive(it))).collect::<Vec<_>>().join(", ");
            let uses =
                set.iter().map(|&it| format!("impl {name} for {} {{}}\n", types.built_in(primitive(it), Site::Public)));
            let bounds =
                "::core::marker::Copy + ::core::default::Default + ::core::fmt::Debug + ::core::cmp::PartialOrd";
            format!(
                "/// One of these types: {listed}.\npub trait {name}: {ffi}::Sealed + {bounds} {{}}\n{}",
                uses.collect::<String>()
            )
        };
        self.0.iter().map(definition).collect()
    }

    /// For the private module: what tells the types apart, and keeps others out.
    pub(super) fn seal(&self) -> String {
        let all: std::collections::BTreeSet<_> = self.0.keys().flatten().collect();
        let each = all
            .iter()
            .map(|&&it| format!("impl Sealed for {} {{\n    const NUMBER: u8 = {};\n}}\n", primitive(it), it as u8));
        let sealed = "pub trait Sealed: Send + Sync + 'static {\n    const NUMBER: u8;\n}\n";
        if all.is_empty() { String::new() } else { sealed.to_owned() + &each.collect::<String>() }
    }
}

/// `instances` names the plain function for each of the interface's.
pub(super) fn write(
    context: &Context,
    export: &Export,
    name: &str,
    (instances, constants): (&[String], &[String]),
    traits: &Traits,
) -> String {
    let (types, function) = (&context.types, &context.interface.functions[export.instances[0].1]);
    let generics: Vec<_> = export.generics.iter().map(|(name, _)| types.generic_name(name)).collect();
    let taken = constants.iter().chain(&generics).chain(export.instances.iter().map(|it| &instances[it.1]));
    let mut locals = Scope::reserving(taken.map(String::as_str).chain(PRELUDE_VARIANTS));
    let names = locals.claim_all(export.parameters.iter().map(|parameter| &*parameter.name));
    let (line, column) = context.sources.line_column(export.span.file, export.span.start);
    let at = format!("({:?}, {line}, {column})", context.sources.path(export.span.file));

    let (mut parameters, mut steps, mut arguments) = (Vec::new(), String::new(), Vec::new());
    let mut lowered = function.parameters.iter();
    for (written, name) in export.parameters.iter().zip(&names) {
        let parameter =
            lowered.nth(if written.passing == Passing::View { 3 } else { 0 }).expect("each has a parameter");
        parameters.push(format!("{name}: {}", types.written_parameter(parameter, &written.written, Site::Public)));
        if let Parameter { passing: Passing::View, .. } = parameter {
            let sides = locals.claim(&format!("{}_sides", written.name));
            steps += &format!("let ({sides}, {name}) = {name}.parts();\n");
            arguments.extend((0..3).map(|side| (format!("{sides}[{side}]"), false)));
        } else if written.written == Written::Usize {
            steps += &format!("let {name} = {RUNTIME}::resize({name}, {at})?;\n");
        }
        arguments.push((name.clone(), !matches!(written.written, Written::Plain | Written::Usize)));
    }

    let call = |instance: usize| {
        let arguments = arguments
            .iter()
            .map(|(it, is_generic)| if *is_generic { format!("{RUNTIME}::same({it})") } else { it.clone() });
        format!("{}({})", instances[instance], arguments.collect::<Vec<_>>().join(", "))
    };
    let value = locals.claim("value");
    if generics.is_empty() {
        steps += &format!("let {value} = {}?;\n", call(export.instances[0].1));
    } else {
        steps += &dispatch(types, export, function, &value, call);
    }
    let typed = typed_result(context.interface, &function.returns);
    steps.extend(typed.map(|_| format!("let {value} = {value}.map_err({RUNTIME}::ErrorOr::Returned)?;\n")));
    let (has_size, is_optional) =
        (*export.returns.part(0) == Written::Usize, typed.is_none() && matches!(function.returns, Type::Record(_)));
    steps += &match (export.returns == Written::Usize || has_size, is_optional, typed) {
        (true, true, _) => format!("{value}.map(|{value}| {RUNTIME}::resize({value}, {at})).transpose()"),
        (true, false, None) => format!("{RUNTIME}::resize({value}, {at})"),
        (true, false, Some(_)) => format!("Ok({RUNTIME}::resize({value}, {at})?)"),
        (false, ..) => format!("Ok({value})"),
    };

    let part = |ty, index| types.written(ty, export.returns.part(index), Site::Public);
    let (payload, error) = match typed {
        Some((payload, error)) => (part(payload, 0), format!("{RUNTIME}::ErrorOr<{}>", part(error, 1))),
        None => (
            types.written(&function.returns, &export.returns, Site::Public),
            types.built_in("Error", Site::Public).to_owned(),
        ),
    };
    let mut doc = docs::rustdoc(&function.doc, || format!("Calls the chuchu function `{}`.", export.name));
    let mut bounds = Vec::new();
    for ((_, choices), generic) in export.generics.iter().zip(&generics) {
        bounds.push(match traits.0.get(&scalars(choices)) {
            Some(bound) => format!("{generic}: {bound}"),
            None => format!("const {generic}: {}", types.built_in("usize", Site::Public)),
        });
        doc.extend(
            listed_numbers(choices).map(|listed| format!("///\n/// `{generic}` must be {}.\n", listed.join(" or "))),
        );
    }
    format!(
        "{doc}{}#[inline]\npub fn {}({}) -> {}<{payload}, {error}> {{\n{}}}\n",
        super::functions::errors_section(typed.is_some(), &function.returns),
        angled(name, bounds.into_iter()),
        parameters.join(", "),
        types.built_in("Result", Site::Public),
        indent(&steps),
    )
}

fn listed_numbers(choices: &[GenericArgument]) -> Option<Vec<String>> {
    choices
        .iter()
        .map(|choice| if let GenericArgument::Number(number) = choice { Some(number.to_string()) } else { None })
        .collect()
}

/// Statements that call the instance which the generic arguments choose. The optimiser leaves only that call.
fn dispatch(
    types: &Types,
    export: &Export,
    function: &Function,
    value: &str,
    call: impl Fn(usize) -> String,
) -> String {
    let (mut steps, mut subjects) = (String::new(), String::new());
    for (name, choices) in &export.generics {
        let (generic, numbers) = (types.generic_name(name), listed_numbers(choices));
        subjects += &format!("{generic}{}, ", if numbers.is_some() { "" } else { "::NUMBER" });
        steps.extend(numbers.map(|listed| {
            let message = format!("`{generic}` of `{}` must be {}", export.name, listed.join(" or "));
            format!("const {{ ::core::assert!(::core::matches!({generic}, {}), {message:?}) }};\n", listed.join(" | "))
        }));
    }
    let arms = export.instances.iter().map(|(arguments, instance)| {
        let numbers = arguments.iter().map(|argument| match argument {
            GenericArgument::Number(number) => format!("{number}, "),
            GenericArgument::Type(_) => format!("{}, ", scalars(std::slice::from_ref(argument))[0] as u8),
        });
        format!("({}) => {RUNTIME}::same({}?),\n", numbers.collect::<String>().trim_end(), call(*instance))
    });
    let arms = indent(&(arms.collect::<String>() + "_ => ::core::hint::unreachable_unchecked(),"));
    let ty = types.written(&function.returns, &export.returns.without_sizes(), Site::Public);
    let choice = indent(&format!("match ({}) {{\n{arms}}}", subjects.trim_end()));
    format!(
        "{steps}// SAFETY: there is an arm for every choice, and in it each type is its instance's.\nlet {value}: {ty} = unsafe {{\n{choice}}};\n"
    )
}
