//! Keeps a crate's lints quiet about the bindings, with no `allow` that they can do without: each one is an error in a
//! crate that forbids the lint. `include_module!` has those that all bindings need.

use chuchu::interface::Interface;

use super::Library;

/// The attribute for each item of a module, or nothing.
pub(super) fn allowance(interface: &Interface, constants: &[String], library: Option<&Library>) -> String {
    let callable = interface.functions.iter().chain(&interface.externs);
    let parameters = callable.clone().flat_map(|function| &function.parameters).map(|parameter| &parameter.name);
    let fields = interface.records.values().flat_map(|record| &record.fields).map(|field| &field.name);
    let variants =
        || interface.records.values().filter(|record| !record.is_built_in).flat_map(|record| &record.variants);
    let payloads = variants().flat_map(|variant| &variant.payloads).filter_map(|payload| payload.0.as_ref());
    let mut values = callable.map(|function| &function.name).chain(parameters).chain(fields).chain(payloads);
    let generics = interface.exports.iter().flat_map(|it| &it.generics).map(|it| &it.0);
    let generics: Vec<_> =
        generics.chain(interface.records.values().flat_map(|it| &it.generics).map(|it| &it.0)).collect();
    let records = interface.records.values().filter(|record| !record.is_built_in).map(|record| &record.name);
    let mut types = records.chain(variants().map(|variant| &variant.name)).chain(generics.iter().copied());
    let mut numbers = interface.constants.iter().map(|constant| &constant.name).chain(generics.iter().copied());
    // A name that is taken gains a `_`, and a callback's has a word before it.
    let is_snake_case = |name: &String| !name.contains(char::is_uppercase) && !format!("_{name}_").contains("__");
    let is_camel_case = |name: &str| !name.starts_with(char::is_lowercase) && !name.contains('_');
    let needed = [
        ("non_snake_case", !values.all(is_snake_case) || constants.iter().any(|item| item.contains("\npub fn "))),
        ("non_upper_case_globals", numbers.any(|name| name.contains(char::is_lowercase))),
        ("non_camel_case_types", !types.all(|name| is_camel_case(name))),
        ("improper_ctypes", interface.records.values().any(|record| record.fields.is_empty())),
        ("clashing_extern_declarations", library.is_none() && !interface.functions.is_empty()),
    ];
    let names: Vec<_> = needed.into_iter().filter(|(_, is_needed)| *is_needed).map(|(name, _)| name).collect();
    if names.is_empty() { String::new() } else { format!("#[allow({})]\n", names.join(", ")) }
}

/// An item that uses each of the `values` and `types`, since a crate may use as little of a module as it likes.
pub(super) fn keep_alive<'a>(values: impl Iterator<Item = &'a String>, types: impl Iterator<Item = String>) -> String {
    let uses = values
        .map(|name| format!("    let _ = &{name};\n"))
        .chain(types.map(|ty| format!("    let _: ::core::marker::PhantomData<{ty}>;\n")));
    format!("const _: () = {{\n{}}};\n", uses.collect::<String>())
}
