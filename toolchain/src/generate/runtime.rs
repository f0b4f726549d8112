//! Copies the parts of the runtime that a module uses into one Rust module, `__runtime`.

use std::collections::BTreeSet;

use chuchu::link::runtime_source;
use chuchu_build::Standalone;

use super::items::{head, indent, name, split, words};

/// What stands for the runtime's feature `std`, since a generated file cannot know its crate's features.
const HAS_STD: &str = "any(unix, windows, target_os = \"wasi\")";
/// The modules and the macros that only chuchu's own crates need.
const NEVER: [&str; 11] = [
    "constant",
    "standalone",
    "sdl",
    "lookup",
    "process",
    "include_module",
    "__module_file",
    "with_entry_points",
    "with_optional_entry_points",
    "export_entry_points",
    "require_sdl",
];
/// The modules of entry points, each of which is left out unless one of its own is used.
const GROUPS: [&str; 7] = ["format", "io", "math", "parallel", "sort", "sys", "text"];
/// The modules that are left out unless the bindings name their types.
const EXTRAS: [&str; 2] = ["view", "error_or"];

/// A module that allocates nothing gets a runtime with no allocator, except in its tests.
pub(super) fn for_module(module: &Standalone) -> String {
    let is_free =
        |name: &String| ["math", "parallel", "sort"].iter().any(|group| defines(group, name)) && name != "sort_string";
    let all: Vec<_> = module.entry_points.iter().chain(module.test_entry_points.iter().flatten()).collect();
    let whole = Bundle::new(module, &all, true).root();
    if module.converts || !module.entry_points.iter().all(is_free) {
        return whole;
    }
    let bare = Bundle::new(module, &Vec::from_iter(&module.entry_points), false).root();
    if module.test_entry_points.is_some() { format!("#[cfg(not(test))]\n{bare}\n#[cfg(test)]\n{whole}") } else { bare }
}

fn source(path: &str) -> Option<&'static str> {
    runtime_source(&format!("runtime/src/{path}.rs"))
}

/// Whether a module of entry points has this one: as a function, or as a line in a call of a macro.
fn defines(group: &str, entry: &str) -> bool {
    let text = source(&format!("entry/{group}")).expect("each group has a file");
    [format!(" fn {entry}("), format!("\n    {entry} = "), format!("\n    {entry}: ")]
        .iter()
        .any(|it| text.contains(it))
}

struct Bundle {
    /// The entry points that are used.
    wanted: BTreeSet<String>,
    extras: Vec<&'static str>,
    has_heap: bool,
}

impl Bundle {
    fn new(module: &Standalone, entry_points: &[&String], has_heap: bool) -> Self {
        let mut wanted: BTreeSet<_> = entry_points.iter().map(|&name| name.clone()).collect();
        // The module `format` imports this from `io`.
        wanted.extend(entry_points.iter().any(|name| defines("format", name)).then(|| "write_output".to_owned()));
        Self { wanted, extras: module.extras.clone(), has_heap }
    }

    fn root(&self) -> String {
        let text =
            if self.has_heap { source("lib").expect("the runtime has a root") } else { include_str!("bare.rs.in") };
        let mut body = self.module("", text);
        if !self.has_heap {
            let groups = self.module(
                "entry/",
                &["math", "parallel", "sort"].map(|it| format!("mod {it};\npub use {it}::*;\n")).concat(),
            );
            body += &format!("\npub mod entry {{\n{}}}\n", indent(&groups));
        }
        let body: String = body.lines().map(|line| self.with_imports(line)).collect();
        let body = body.replace("$crate::", "__runtime::").replace("crate::", "__runtime::");
        let body = body.replace("feature = \"std\"", HAS_STD).replace("feature = \"sdl\"", "any()");
        let body = body
            .replace("pub use __runtime::{__choice", "pub(crate) use __runtime::{__choice")
            .replace(", require_sdl}", "}");
        let macros = "pub(crate) use {__choice, __prepare, __record, __slot};\n";
        format!("mod __runtime {{\n{}}}\n", indent(&format!("use super::__runtime;\n{body}\n{macros}")))
    }

    fn does_input_or_output(&self) -> bool {
        self.wanted.iter().any(|name| {
            name == "show_text" || name != "write_output" && ["io", "sys"].iter().any(|it| defines(it, name))
        })
    }

    /// The items of a file, with those of its modules. `folder` is where the files of those are.
    fn module(&self, folder: &str, text: &str) -> String {
        let items = split(text);
        let is_unused_group = |group: &str| {
            folder == "entry/" && GROUPS.contains(&group) && !self.wanted.iter().any(|name| defines(group, name))
        };
        let is_unwanted = |word: &str| {
            NEVER.contains(&word)
                || EXTRAS.contains(&word) && !self.extras.contains(&word)
                || is_unused_group(word)
                || word == "hosted" && !self.does_input_or_output()
        };
        let mut out = String::new();
        for item in &items {
            let first = head(item);
            let declared = name(item, "mod").filter(|_| first.ends_with(';'));
            let imported = name(item, if first.contains("use crate::") { "crate" } else { "use" })
                .filter(|_| first.contains("pub"));
            if declared.or(imported).or(name(item, "macro_rules")).is_some_and(is_unwanted) {
                continue;
            }
            // Without input or output, the platform is the one that has none.
            let is_only_platform = folder == "platform/" && !self.does_input_or_output();
            let item =
                if is_only_platform { item.replace("#[cfg(not(feature = \"std\"))]\n", "") } else { item.clone() };
            out += &match declared {
                Some(module) => item.replace(
                    first,
                    &format!("#[macro_use]\n{} {{\n{}}}", first.trim_end_matches(';'), self.file(folder, module)),
                ),
                None => item.replace("#[macro_export]\n", ""),
            };
        }
        out
    }

    fn file(&self, folder: &str, module: &str) -> String {
        let path = format!("{folder}{module}");
        let text = source(&path).or(source(&format!("{path}/mod"))).expect("each module has a file");
        let text = if folder == "entry/" { self.entry_points(text) } else { text.to_owned() };
        indent(self.module(&format!("{path}/"), &text).trim_start_matches('\n'))
    }

    /// The root is not that of a crate, so a line that opens a module is followed by the names of the crates.
    fn with_imports(&self, line: &str) -> String {
        let code = line.trim_start();
        if !line.ends_with('{') || name(code, "mod").is_none() {
            return format!("{line}\n");
        }
        let names = if self.has_heap { "{__runtime, alloc}" } else { "__runtime" };
        let imports = [&format!("use super::{names};"), "#[cfg(feature = \"std\")]", "use super::std;"];
        let margin = line.len() - code.len() + 4;
        format!("{line}\n") + &imports.map(|import| format!("{:margin$}{import}\n", "")).concat()
    }

    /// A file of entry points, without those that nothing uses.
    fn entry_points(&self, text: &str) -> String {
        let mut items = split(text);
        let is_row = |line: &&str| {
            let entry = words(line)
                .next()
                .filter(|entry| line.starts_with("    ") && GROUPS.iter().any(|it| defines(it, entry)));
            entry.is_none_or(|entry| self.wanted.contains(entry))
        };
        for call in items.iter_mut().filter(|item| head(item).ends_with("! {")) {
            *call = call.lines().filter(is_row).map(|line| format!("{line}\n")).collect();
        }
        let is_unused = |item: &String, items: &[String]| {
            let mentions = |function| items.iter().flat_map(|it| words(it)).filter(|word| *word == function).count();
            name(item, "fn").is_some_and(|function| !self.wanted.contains(function) && mentions(function) == 1)
        };
        while let Some(position) = items.iter().position(|item| is_unused(item, &items)) {
            items.remove(position);
        }
        items.concat()
    }
}
