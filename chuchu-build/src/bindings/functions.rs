//! The safe function for each export, and the `#[test]` for each test.

use chuchu::interface::{Function, Parameter, Passing};
use chuchu::model::Type;
use chuchu::source::FileId;

use super::ffi::Call;
use super::names::{RUNTIME, Scope, snake_case};
use super::types::{Site, Types, stem};
use super::{Context, docs, indent};

/// A parameter of one of these names would be a pattern.
pub(super) const PRELUDE_VARIANTS: [&str; 4] = ["None", "Some", "Ok", "Err"];

/// The bytes in the largest returned value that waits for its conversion on the stack, and not on the heap.
pub(super) const LARGEST_ON_STACK: u64 = 16 << 10;

/// Whether a call does more than lend its arguments in place and read its value.
pub(super) fn converts(types: &Types, Function { parameters, returns, .. }: &Function) -> bool {
    let is_lent = |parameter: &Parameter| {
        parameter.ty == Type::String && !parameter.inout
            || types.is_lent_in_place(parameter)
            || types.has_twin(parameter)
    };
    let value = if let Type::Result(payload) = returns { payload } else { returns };
    let is_read = types.is_copy(value) && types.size(value) <= LARGEST_ON_STACK;
    !(is_read && parameters.iter().all(is_lent))
}

pub(super) fn errors_section(has_own_error: bool, returns: &Type) -> String {
    let errors = match returns {
        _ if has_own_error => "If it returns an error of its own, or if a check fails.",
        Type::Result(_) => "If its result is an error, which then has a `code`, or if a check fails.",
        _ => "If a check fails, such as for overflow.",
    };
    format!("///\n/// # Errors\n/// {errors}\n")
}

/// The function is private if a wrapper stands in front of it.
pub(super) fn export(context: &Context, call: &Call, constants: &[String], is_public: bool) -> String {
    let Call { function, name, .. } = call;
    let types = &context.types;
    let mut locals = Scope::reserving(constants.iter().map(String::as_str).chain(PRELUDE_VARIANTS));
    let names = locals.claim_all(function.parameters.iter().map(|parameter| &*parameter.name));
    let parameters = function.parameters.iter().zip(&names);
    let parameters: Vec<_> =
        parameters.map(|(it, name)| format!("{name}: {}", types.parameter(it, Site::Public))).collect();
    let doc = docs::rustdoc(&function.doc, || format!("Calls the chuchu function `{}`.", function.name));
    let head = if is_public {
        format!("{doc}{}#[inline]\npub ", errors_section(false, &function.returns))
    } else {
        "#[inline]\n".into()
    };
    format!(
        "{head}fn {name}({}) -> {} {{\n{}}}\n",
        parameters.join(", "),
        types.fallible(&function.returns, Site::Public),
        indent(&body(context, call, &names, &mut locals)),
    )
}

pub(super) fn test_names(context: &Context, entry: FileId) -> Vec<String> {
    let names = context.interface.tests.iter().map(|test| match test.span.file {
        file if file == entry => snake_case(&test.name),
        imported => snake_case(&format!("{} {}", stem(context.sources, imported), test.name)),
    });
    Scope::default().claim_all(names.collect::<Vec<_>>().iter().map(String::as_str))
}

pub(super) fn test(context: &Context, call: &Call) -> String {
    let body = indent(&body(context, call, &[], &mut Scope::default()));
    let body = indent(&format!("let run = || {{\n{body}}};\nrun().map_err({RUNTIME}::TestFailure)"));
    format!("#[test]\nfn {}() -> Result<(), {RUNTIME}::TestFailure> {{\n{body}}}\n", call.name)
}

fn body(context: &Context, call: &Call, names: &[String], locals: &mut Scope) -> String {
    let Call { function, module, declared, table, export, .. } = call;
    let [this, cx, out, status] = ["call", "context", "out", "status"].map(|name| locals.claim(name));
    let (mut steps, mut conversions, mut given) = (String::new(), String::new(), String::new());
    let mut arguments = vec![format!("{cx}.cast()")];
    for (parameter, name) in function.parameters.iter().zip(names) {
        let is_slice = matches!(parameter.ty, Type::Array(_, None));
        let is_text = parameter.ty == Type::String && !parameter.inout;
        let is_enum = context.types.is_by_value(parameter) && matches!(parameter.ty, Type::Record(_));
        steps.extend(is_enum.then(|| format!("let {name} = &{name};\n")));
        if context.types.has_twin(parameter) {
            steps += &format!("let {name} = {RUNTIME}::twin({name});\n");
            arguments.push(format!("{name}.as_ptr().cast()"));
        } else if is_text || context.types.is_lent_in_place(parameter) {
            let start = if parameter.inout { "as_mut_ptr" } else { "as_ptr" };
            arguments.push(if is_slice || is_text { format!("{name}.{start}(), {name}.len()") } else { name.clone() });
        } else {
            let method = if parameter.inout { "give" } else { "lend" };
            let kind = if parameter.passing == Passing::Slices {
                "_rows"
            } else if is_slice {
                "_all"
            } else {
                ""
            };
            conversions += &format!("let {name} = {this}.{method}{kind}({name});\n");
            given.extend(parameter.inout.then(|| format!("{name},")));
            arguments.push(if is_slice { format!("{name}.start, {name}.length") } else { format!("{name}.start") });
        }
    }
    arguments.extend((function.returns != Type::Nothing).then(|| format!("{out}.cast()")));
    let is_large = context.types.size(&function.returns) > LARGEST_ON_STACK;
    conversions.extend(is_large.then(|| format!("let {out} = {this}.room();\n")));

    let (line, column) = context.sources.line_column(function.span.file, function.span.start);
    let begin = format!("{RUNTIME}::Call::at({:?}, {line}, {column})", context.sources.path(function.span.file));
    if !conversions.is_empty() {
        steps += &format!("let {this} = {begin};\n{conversions}{this}.ready()?;\n");
    }
    let declared_here = if is_large { cx.clone() } else { format!("{cx}, {out}") };
    steps += &format!("{RUNTIME}::prepare!({declared_here}, {module}::{table});\n");
    steps.extend(export.filter(|it| it.needs_stack_limit).map(|it| {
        format!("if !(*{cx}).limit_stack({}) {{\n    return Err({begin}.stack_overflow());\n}}\n", it.frames)
    }));
    steps.extend(export.filter(|it| it.reads_variant).map(|_| format!("(*{cx}).choose_variant();\n")));
    steps += &format!("let {status} = {module}::{declared}({});\n", arguments.join(", "));
    let method = if matches!(function.returns, Type::Result(_)) { "finish_result" } else { "finish" };
    let needs_no_conversion = function.returns == Type::Nothing || context.types.is_shared(&function.returns);
    steps += &match conversions.as_str() {
        "" if needs_no_conversion => format!("{RUNTIME}::finish_shared({cx}, {status}, {out})"),
        "" => format!("{begin}.{method}({cx}, {status}, {out}, ())"),
        _ => format!("{this}.{method}({cx}, {status}, {out}, ({given}))"),
    };
    format!(
        "// SAFETY: the function, its table and these types come from one compilation.\nunsafe {{\n{}}}",
        indent(&steps)
    )
}
