//! The private module that meets generated code: its functions' declarations, its table, and the way back into Rust.

use chuchu::interface::{Function, Parameter};
use chuchu::llvm::{Export, Import};
use chuchu::model::Type;
use chuchu::rust::LINTS;

use super::functions::PRELUDE_VARIANTS;
use super::names::{OWN_RUNTIME, RUNTIME, Scope};
use super::types::{LIBRARY_TYPES, Site};
use super::{Code, Context, Home, Library, indent, lints};

/// What the linker reports if bindings that were written for documentation are linked.
const ABSENT_SYMBOL: &str = "chuchu_modules_are_not_compiled_while_DOCS_RS_is_set";

pub(super) struct Ffi<'a> {
    context: &'a Context<'a>,
    module: &'a str,
    functions: &'a [Function],
    names: &'a [String],
    library: Option<&'a Library>,
    /// The names within the module.
    declared: Vec<String>,
    table: String,
    callbacks: Vec<(&'a Function, String)>,
}

/// How a safe function reaches generated code.
pub(super) struct Call<'a> {
    pub function: &'a Function,
    /// The safe function's name.
    pub name: &'a str,
    pub module: &'a str,
    pub declared: &'a str,
    pub table: &'a str,
    pub export: Option<&'a Export>,
}

impl<'a> Ffi<'a> {
    pub(super) fn new(
        context: &'a Context<'a>,
        module: &'a str,
        functions: &'a [Function],
        names: &'a [String],
        library: Option<&'a Library>,
    ) -> Self {
        let mut scope = Scope::reserving(PRELUDE_VARIANTS);
        let table = scope.claim("TABLE");
        let declared = names.iter().map(|name| scope.claim(name)).collect();
        let is_called = |function: &&Function| {
            library.is_some_and(|library| library.imports.contains(&Import::Extern(function.name.clone())))
        };
        let called = context.interface.externs.iter().filter(is_called);
        let callbacks = called.map(|function| (function, scope.claim(&format!("call_{}", function.name)))).collect();
        Self { context, module, functions, names, library, declared, table, callbacks }
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = Call<'_>> {
        self.functions.iter().enumerate().map(|(index, function)| Call {
            function,
            name: &self.names[index],
            module: self.module,
            declared: &self.declared[index],
            table: &self.table,
            export: self.library.map(|library| &library.exports[index]),
        })
    }

    pub(super) fn write(&self, conversions: &str) -> String {
        let mut items = vec![
            format!("use super::{RUNTIME}::{{self as rt, {}}};\n", LIBRARY_TYPES.join(", ")),
            match self.context.home {
                Home::Included => {
                    format!("const _: () = rt::expect_abi({});\n{conversions}", chuchu_runtime::abi::VERSION)
                }
                Home::Generated => format!("use super::{OWN_RUNTIME};\n{conversions}"),
            },
            lints::keep_alive([].iter(), ["Result<Option<Vec<String>>, Error>".to_owned()].into_iter()),
        ];
        if !self.functions.is_empty() {
            items.extend([self.table(), self.declarations()]);
            items.extend(self.callbacks.iter().map(|(function, name)| self.callback(function, name)));
        }
        format!("mod {} {{\n{}}}\n", self.module, indent(&items.join("\n")))
    }

    fn table(&self) -> String {
        let imports = self.library.map_or(&[][..], |library| &library.imports);
        let slot = |import: &Import| match import {
            Import::Runtime(name) => format!("rt::slot!(rt::entry::{name}),\n"),
            Import::Extern(name) => {
                let callback = self.callbacks.iter().find(|(function, _)| function.name == *name);
                format!("rt::slot!({}),\n", callback.expect("the interface has every extern").1)
            }
            _ => unreachable!("chuchu-build depends on one exact version of the compiler"),
        };
        let slots = indent(&imports.iter().map(slot).collect::<String>());
        let uses_sdl = imports.iter().any(|import| matches!(import, Import::Runtime(name) if name.starts_with("sdl_")));
        let table = format!("rt::Table([\n{slots}])");
        let table = if uses_sdl { format!("rt::require_sdl!({table})") } else { table };
        format!("pub(super) static {}: rt::Table<{}> = {table};\n", self.table, imports.len())
    }

    fn declarations(&self) -> String {
        let Some(Library { name, code, .. }) = self.library else { return self.foreign_declarations() };
        let forward = |Call { function, declared, export, .. }| {
            let (raw, symbol) = (Signature::of(self, function).raw, &export.expect("there is a library").symbol);
            let argument = |parameter: &String| match parameter.split_once(": ").expect("it has a type") {
                (name, ty) if ty.starts_with("*const") => format!("{name}.cast_mut().cast()"),
                (name, ty) if ty.starts_with("*mut") => format!("{name}.cast()"),
                (name, _) => name.to_owned(),
            };
            let arguments = raw.iter().map(argument).collect::<Vec<_>>().join(", ");
            let body = format!("// SAFETY: the caller's promise.\nunsafe {{ code::{symbol}({arguments}) }}");
            format!("#[inline]\npub(super) unsafe fn {declared}({}) -> u32 {{\n{}}}\n\n", raw.join(", "), indent(&body))
        };
        // `up` leads from the module that holds it to the public one.
        let as_module = |text: &str, up: &str| {
            let forwards = self.functions().map(forward).collect::<String>().replace("super::", up);
            format!("{forwards}#[allow({LINTS})]\nmod code {{\n{}}}\n", indent(text))
        };
        match code {
            Code::Archive => self.foreign_declarations(),
            Code::Module(text) => as_module(text, "super::"),
            Code::Either(text) => {
                let inside = as_module(&format!("// BEGIN LIBRARY {name}\n{text}// END LIBRARY\n"), "super::super::");
                let inside = format!(
                    "use super::*;\n\n{}",
                    inside.replace("pub(super) unsafe fn", "pub(in super::super) unsafe fn")
                );
                let (with, without) = (format!("#[cfg({name})]"), format!("#[cfg(not({name}))]"));
                let outside = self.foreign_declarations();
                format!(
                    "{with}\n{outside}\n{without}\npub(super) use self::inline::*;\n\n{without}\nmod inline {{\n{}}}\n",
                    indent(&inside)
                )
            }
        }
    }

    fn foreign_declarations(&self) -> String {
        let declaration = |Call { function, declared, export, .. }| {
            let symbol = export.map_or(ABSENT_SYMBOL, |export| &export.symbol);
            // To generated code, the context is not a Rust type.
            let parameters = Signature::of(self, function).raw.join(", ").replacen("rt::Context", "rt::Raw", 1);
            format!("#[link_name = {symbol:?}]\npub(super) fn {declared}({parameters}) -> u32;\n")
        };
        let link = self.library.map(|library| format!("#[link(name = {:?}, kind = \"static\")]\n", library.name));
        let declarations: String = self.functions().map(declaration).collect();
        format!("{}unsafe extern \"C\" {{\n{}}}\n", link.unwrap_or_default(), indent(&declarations))
    }

    /// What generated code calls for an `extern function`.
    fn callback(&self, function: &Function, name: &str) -> String {
        let types = &self.context.types;
        let Signature { raw, names, lengths, context, out, mut scope } = Signature::of(self, function);
        let [this, host, reply] = ["call", "host", "reply"].map(|name| scope.claim(name));
        let mut steps = String::new();
        let mut arguments = Vec::new();
        for ((parameter, name), length) in function.parameters.iter().zip(&names).zip(&lengths) {
            let (binding, reference, suffix) = if parameter.inout { ("mut ", "&mut ", "_mut") } else { ("", "&", "") };
            arguments.push(match (&parameter.ty, length) {
                (Type::Scalar(_), _) if !parameter.inout => name.clone(),
                (Type::String, Some(length)) => format!("rt::text({name}, {length})"),
                (ty, length) => {
                    let element = types.owned(pointee(parameter), Site::Private);
                    let count = length.as_deref().unwrap_or("1");
                    steps +=
                        &format!("let {binding}{name} = {this}.view{suffix}::<{element}>({name}.cast(), {count});\n");
                    if matches!(ty, Type::Array(_, None)) {
                        format!("{reference}{name}")
                    } else {
                        format!("{}{name}.only{suffix}()", if types.is_by_value(parameter) { "*" } else { "" })
                    }
                }
            });
        }
        let safe = function.parameters.iter().zip(&names);
        let safe: String = safe.map(|(it, name)| format!("{name}: {}, ", types.parameter(it, Site::Private))).collect();
        let target = Scope::default().claim(&function.name);
        let returned = types.owned(&function.returns, Site::Private);
        // The runtime measures a recursion through Rust from the frame above this one.
        let is_large = types.size(&function.returns) > super::functions::LARGEST_ON_STACK;
        let attribute = if is_large { "#[inline(never)]\n" } else { "" };
        let adapter = format!(
            "{attribute}fn {host}({safe}{reply}: rt::Reply<'_, {returned}>) -> Result<(), Error> {{\n    \
             {reply}.give(&mut super::super::{target}({}))\n}}\n",
            names.join(", "),
        );
        arguments.push(reply.clone());
        steps += &format!("{this}.ready()?;\n{host}({})\n", arguments.join(", "));
        let method = if matches!(function.returns, Type::Result(_)) { "answer_with_result" } else { "answer" };
        let out = out.unwrap_or_else(|| "rt::NOWHERE".to_owned());
        let answer = format!("rt::{method}({context}, {out}, |{this}, {reply}| {{\n{}}})", indent(&steps));
        let body = format!("{adapter}// SAFETY: generated code passes these types.\nunsafe {{\n{}}}", indent(&answer));
        format!("unsafe extern \"C\" fn {name}({}) -> u32 {{\n{}}}\n", raw.join(", "), indent(&body))
    }
}

/// A function's parameters by the calling convention.
struct Signature {
    raw: Vec<String>,
    /// For each of the function's own parameters, its name, and that of its length if it has one.
    names: Vec<String>,
    lengths: Vec<Option<String>>,
    context: String,
    out: Option<String>,
    scope: Scope,
}

impl Signature {
    fn of(ffi: &Ffi, function: &Function) -> Self {
        let types = &ffi.context.types;
        let mut scope = Scope::reserving(PRELUDE_VARIANTS.into_iter().chain([&*ffi.table]));
        let names = scope.claim_all(function.parameters.iter().map(|parameter| &*parameter.name));
        let context = scope.claim("context");
        let mut raw = vec![format!("{context}: *mut rt::Context")];
        let mut lengths = Vec::new();
        for (parameter, name) in function.parameters.iter().zip(&names) {
            let is_text = parameter.ty == Type::String && !parameter.inout;
            let pointer = if parameter.inout { "*mut" } else { "*const" };
            raw.push(match pointee(parameter) {
                _ if is_text => format!("{name}: *const u8"),
                _ if matches!(parameter.ty, Type::Scalar(_)) && !parameter.inout => {
                    format!("{name}: {}", types.owned(&parameter.ty, Site::Private))
                }
                ty if types.is_lent_in_place(parameter) => {
                    format!("{name}: {pointer} {}", types.owned(ty, Site::Private))
                }
                _ => format!("{name}: {pointer} rt::Raw"),
            });
            let has_length = is_text || matches!(parameter.ty, Type::Array(_, None));
            let length = has_length.then(|| scope.claim(&format!("{}_length", parameter.name)));
            raw.extend(length.iter().map(|length| format!("{length}: usize")));
            lengths.push(length);
        }
        let out = (function.returns != Type::Nothing).then(|| scope.claim("out"));
        raw.extend(out.iter().map(|out| format!("{out}: *mut rt::Raw")));
        Self { raw, names, lengths, context, out, scope }
    }
}

/// What a parameter's address is the address of.
pub(super) fn pointee(parameter: &Parameter) -> &Type {
    match &parameter.ty {
        Type::Array(element, None) => element,
        ty => ty,
    }
}
