//! The configuration of the `cross` tool, from the manifest.

use std::env;
use std::path::Path;

use chuchu::link::qemu::Processor;
use chuchu::target::{Manifest, Target};
use toml::{Table, Value};

/// What the compiler and the runtime read, and what a headless SDL or a reproducible build needs.
const VARIABLES: [&str; 8] = [
    "CHUCHU_TARGET",
    "CHUCHU_VARIANT",
    "CHUCHU_FRAMES",
    "CHUCHU_SCREENSHOT",
    "SDL_VIDEODRIVER",
    "SDL_AUDIODRIVER",
    "RUST_BACKTRACE",
    "SOURCE_DATE_EPOCH",
];

/// These name places on this machine.
const HOST_VARIABLES: [&str; 2] = ["CHUCHU_CACHE_DIR", "CHUCHU_LLVM"];

/// The names of the variables that go with a program into a container, or to a board.
pub fn passed_variables() -> impl Iterator<Item = String> {
    let is_plain = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let own = names.filter(move |name| name.starts_with("CHUCHU_") && is_plain(name));
    let others = own.filter(|name| !HOST_VARIABLES.contains(&name.as_str()) && !VARIABLES.contains(&name.as_str()));
    VARIABLES.map(String::from).into_iter().chain(others)
}

/// The `cross` project's own image for the target's triple.
pub fn public_image(target: &Target) -> Option<String> {
    Manifest::built_in().get(&target.triple)?.image.clone()
}

/// The image that the manifest names, if it is not the public one.
pub fn chosen_image(target: &Target) -> Option<&str> {
    target.image.as_deref().filter(|&image| Some(image) != public_image(target).as_deref())
}

/// A Cross.toml.
#[derive(Debug, Default)]
pub struct Config(pub Table);

impl Config {
    /// Passes the usual variables in.
    pub fn pass_the_usual(&mut self) {
        self.pass(VARIABLES.map(String::from));
    }

    /// A setting in the table for the target's triple.
    pub fn of_target(&self, target: &Target, key: &str) -> Option<&Value> {
        self.0.get("target")?.get(&target.triple)?.get(key)
    }

    /// A setting for the target's triple, or else for all.
    pub fn setting(&self, target: &Target, key: &str) -> Option<&Value> {
        self.of_target(target, key).or_else(|| self.0.get("build")?.get(key))
    }

    pub fn set_image(&mut self, target: &Target, image: &str) {
        self.table(&["target", &target.triple]).insert("image".into(), image.into());
    }

    pub fn emulate(&mut self, target: &Target, processor: &Processor) {
        let variable = processor.variable.map(|setting| format!("QEMU_SET_ENV={setting}"));
        self.pass_to(target, [format!("QEMU_CPU={}", processor.cpu)].into_iter().chain(variable));
    }

    /// Each is `NAME`, for this machine's value, or `NAME=value`.
    pub fn pass(&mut self, variables: impl IntoIterator<Item = String>) {
        self.extend(&["build", "env"], "passthrough", variables);
    }

    /// These come last on the engine's command line, and so win.
    pub fn pass_to(&mut self, target: &Target, variables: impl IntoIterator<Item = String>) {
        self.extend(&["target", &target.triple, "env"], "passthrough", variables);
    }

    /// Mounts each folder at its own path.
    pub fn mount(&mut self, folders: impl IntoIterator<Item = impl AsRef<Path>>) {
        let volumes: Vec<_> =
            folders.into_iter().map(|folder| format!("VOLUME={}", folder.as_ref().display())).collect();
        // A target's own list hides the general one.
        let targets = self.0.get("target").and_then(Value::as_table).into_iter().flatten();
        let own = targets.filter(|(_, target)| target.get("env").is_some_and(|env| env.get("volumes").is_some()));
        for triple in own.map(|(triple, _)| triple.clone()).collect::<Vec<_>>() {
            self.extend(&["target", &triple, "env"], "volumes", volumes.clone());
        }
        if !volumes.is_empty() {
            self.extend(&["build", "env"], "volumes", volumes);
        }
    }

    pub fn table(&mut self, path: &[&str]) -> &mut Table {
        path.iter().fold(&mut self.0, |table, &key| {
            let value = table.entry(key).or_insert(Table::new().into());
            if !value.is_table() {
                *value = Table::new().into();
            }
            value.as_table_mut().expect("it has just been made one")
        })
    }

    fn extend(&mut self, path: &[&str], key: &str, items: impl IntoIterator<Item = String>) {
        let table = self.table(path);
        let mut list = table.get(key).and_then(Value::as_array).cloned().unwrap_or_default();
        for item in items.into_iter().map(Value::from) {
            list.retain(|old| *old != item);
            list.push(item);
        }
        table.insert(key.into(), list.into());
    }

    pub fn text(&self) -> String {
        toml::to_string_pretty(&self.0).expect("a table is TOML")
    }
}
