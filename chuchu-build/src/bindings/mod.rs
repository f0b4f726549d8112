//! Writes the Rust that `include_module!` includes.
//!
//! The public items come first. A private module then holds what they call, and the tests have another.

mod constants;
mod docs;
mod ffi;
mod functions;
mod lints;
mod names;
mod records;
mod types;
mod wrappers;

use chuchu::interface::{Interface, Passing};
use chuchu::llvm::{Export, Import};
use chuchu::model::Type;
use chuchu::source::{FileId, Sources};

use self::names::{OWN_RUNTIME, RUNTIME, Scope};
pub(crate) use self::names::{can_name_a_module, is_absolute_path, spelling};
use self::types::{LIBRARY_TYPES, Site, Types};

/// Generated code, and how to reach it.
pub(crate) struct Library {
    pub name: String,
    /// Of the code. The bindings hold it, as a compiler cache such as sccache does not look at the archive.
    pub digest: String,
    pub imports: Vec<Import>,
    pub exports: Vec<Export>,
    pub code: Code,
}

/// Where a library's functions are.
pub(crate) enum Code {
    /// In an archive that has the library's name.
    Archive,
    /// In the bindings, which hold this text.
    Module(String),
    /// In the archive if the build script sets a `cfg` of its name, and otherwise in the bindings.
    Either(String),
}

/// Where the bindings go.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Home {
    /// Into `include_module!`.
    Included,
    /// Into a file that holds its own runtime.
    Generated,
}

pub(crate) struct Bindings {
    pub code: String,
    /// The module's own rustdoc, which an included file cannot hold.
    pub doc: String,
    /// Whether any record, constant, argument or returned value may be on the heap.
    pub converts: bool,
    /// Those of the runtime's modules `view` and `error_or` that it names.
    pub extras: Vec<&'static str>,
}

/// What all the parts of one file are written from.
struct Context<'a> {
    interface: &'a Interface,
    sources: &'a Sources,
    types: Types<'a>,
    home: Home,
}

/// A library is absent where there is nothing to call, and when only documentation is built. `home_of` gives the Rust
/// module that already has an imported file's records.
pub(crate) fn write(
    interface: &Interface,
    sources: &Sources,
    exports: Option<&Library>,
    tests: Option<&Library>,
    home: Home,
    home_of: &dyn Fn(FileId) -> Option<String>,
) -> Bindings {
    let entry = sources.files().next().expect("a checked program has an entry file");
    let mut type_names = Scope::reserving([RUNTIME, OWN_RUNTIME]);
    let types = Types::new(interface, sources, entry, &mut type_names, home_of);
    let context = Context { interface, sources, types, home };
    let kinds = type_names.claim("FailureKind");
    let [ffi, test_ffi, test_module] = ["ffi", "test_ffi", "tests"].map(|name| type_names.claim(name));

    // In Rust, functions and constants have one set of names.
    let wanted = interface.exports.iter().map(|it| &*it.name).chain(interface.constants.iter().map(|it| &*it.name));
    let mut value_scope = Scope::default();
    let value_names = value_scope.claim_all(wanted);
    let (export_names, constant_names) = value_names.split_at(interface.exports.len());
    let (mut function_names, mut are_public) = (Vec::new(), Vec::new());
    for (export, name) in interface.exports.iter().zip(export_names) {
        let is_public = !wrappers::is_wrapped(interface, export);
        for &(_, index) in &export.instances {
            let plain = format!("plain_{}", interface.functions[index].name);
            function_names.push(if is_public { name.clone() } else { value_scope.claim(&plain) });
            are_public.push(is_public);
        }
    }
    let (function_names, traits) = (&function_names[..], wrappers::Traits::new(interface, &mut type_names));

    let path = sources.path(entry);
    let digests: String = exports.iter().chain(&tests).map(|library| format!(", {}", library.digest)).collect();
    let constants = interface.constants.iter().zip(constant_names);
    let mut items: Vec<_> = constants.map(|(it, name)| constants::write(&context, it, name)).collect();
    let converts = items.iter().any(|item| item.contains("\npub fn "))
        || interface.records.keys().any(|&id| !context.types.is_copy(&Type::Record(id)))
        || interface.functions.iter().any(|function| functions::converts(&context.types, function));
    let allowance = lints::allowance(interface, &items, exports);
    items.extend(context.types.definitions(sources, &interface.errors));
    items.extend(traits.definitions(&context.types, &ffi));
    let wrapped =
        interface.exports.iter().zip(export_names).filter(|(export, _)| wrappers::is_wrapped(interface, export));
    items.extend(
        wrapped
            .map(|(export, name)| wrappers::write(&context, export, name, (function_names, constant_names), &traits)),
    );
    let calls = ffi::Ffi::new(&context, &ffi, &interface.functions, function_names, exports);
    items.extend(
        calls
            .functions()
            .zip(are_public)
            .map(|(call, is_public)| functions::export(&context, &call, constant_names, is_public)),
    );
    items.push(calls.write(&(context.types.conversions() + &traits.seal())));
    if !interface.tests.is_empty() {
        let names = functions::test_names(&context, entry);
        let calls = ffi::Ffi::new(&context, &test_ffi, &interface.tests, &names, tests);
        let tests: Vec<_> = calls.functions().map(|call| functions::test(&context, &call)).collect();
        let own = if home == Home::Generated { format!(", {OWN_RUNTIME}") } else { String::new() };
        let body = format!("use super::{{{RUNTIME}{own}, {test_ffi}}};\n\n{}", tests.join("\n"));
        items.push(format!("#[cfg(test)]\nmod {test_module} {{\n{}}}\n", indent(&body)));
        items.push(format!("#[cfg(test)]\n{}", calls.write("")));
    }
    let instances = interface
        .exports
        .iter()
        .zip(export_names)
        .map(|(export, name)| context.types.instance(name, &export.instances[0].0));
    let values: Vec<_> = instances.chain(constant_names.iter().cloned()).collect();
    items.push(lints::keep_alive(values.iter(), context.types.public_names()));
    let has_views = interface.functions.iter().flat_map(|it| &it.parameters).any(|it| it.passing == Passing::View);
    let has_errors = interface.functions.iter().any(|it| wrappers::typed_result(interface, &it.returns).is_some());
    let extras = [(has_views, "view", &["View", "ViewMut"][..]), (has_errors, "error_or", &["ErrorOr"])];
    let extras: Vec<_> = extras.into_iter().filter(|extra| extra.0).collect();
    let head = match home {
        Home::Included => {
            format!("// Written by chuchu-build from {path:?}{digests}.\n\n{}", context.types.imports(&LIBRARY_TYPES))
        }
        Home::Generated => {
            let error = context.types.built_in("Error", Site::Public);
            let budget = value_scope.claim("set_stack_budget");
            let mut public = format!("Error as {error}, FailureKind as {kinds}, set_stack_budget as {budget}");
            public.extend(
                extras.iter().flat_map(|extra| extra.2).map(|name| format!(", {name} as {}", type_names.claim(name))),
            );
            format!(
                "use self::{OWN_RUNTIME}::bindings as {RUNTIME};\npub use self::{OWN_RUNTIME}::{{{public}}};\n{}",
                context.types.imports(&LIBRARY_TYPES[1..])
            )
        }
    };
    let allowed =
        |item: &String| if item.starts_with("pub use ") { item.clone() } else { format!("{allowance}{item}") };
    let items: Vec<_> = [head].into_iter().chain(items.iter().map(allowed)).collect();
    let doc = docs::markdown(&interface.doc, || format!("The exports of {}.", docs::code(path)));
    Bindings { code: items.join("\n"), doc, converts, extras: extras.iter().map(|extra| extra.1).collect() }
}

/// An item that stops the build with `message` in a package that the user asked Cargo for, and not in a dependency.
/// Cargo tells only rustc which it is.
pub(crate) fn objection(message: &str) -> String {
    let message = message.trim_start_matches("error: ");
    format!(
        "const _: () = ::core::assert!(::core::option_env!(\"CARGO_PRIMARY_PACKAGE\").is_none(), \"{{}}\", {message:?});\n"
    )
}

/// Each line, one level deeper. No generated literal spans lines, so none is changed.
fn indent(text: &str) -> String {
    text.lines().map(|line| if line.is_empty() { "\n".to_owned() } else { format!("    {line}\n") }).collect()
}
